-- Claims hold this advisory lock shared, with the node's id. Taking it alone waits for any claim in flight.
CREATE FUNCTION node_lock() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT hashtext('storejobs.node')
$$;

-- Waits until no claim of the node is in flight. A claim whose answer is not being read, because its process is
-- frozen or its connection is silent, would hold its locks until TCP gives up, so its backend is ended.
CREATE FUNCTION end_claims(p_node int) RETURNS void LANGUAGE plpgsql SET lock_timeout = '1s' AS $$
DECLARE
  v_lock int := node_lock();
  v_role text := current_setting('role');
BEGIN
  IF pg_try_advisory_xact_lock(v_lock, p_node) THEN
    RETURN;
  END IF;
  -- Under a role that the host has set, the login's own backends can be neither seen nor ended.
  PERFORM set_config('role', 'none', true);
  PERFORM pg_terminate_backend(pid)
  FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (v_lock::oid, p_node::oid, 2) AND granted
    AND datname = current_database() AND usename = session_user AND wait_event_type = 'Client';
  PERFORM set_config('role', v_role, true);
  PERFORM pg_advisory_xact_lock(v_lock, p_node);
END $$;

-- A node whose heartbeat thread cannot connect holds this advisory lock instead, for as long as its process lives.
CREATE FUNCTION lease_lock() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT hashtext('storejobs.lease')
$$;

-- Holds the node's lease until the transaction ends, has been idle for p_longest_ms, or loses its client's machine.
CREATE FUNCTION hold_lease(p_node int, p_longest_ms int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM set_config('idle_in_transaction_session_timeout', p_longest_ms::text, true);
  SET LOCAL tcp_keepalives_idle = 4;
  SET LOCAL tcp_keepalives_interval = 2;
  SET LOCAL tcp_keepalives_count = 3;
  PERFORM pg_advisory_xact_lock_shared(lease_lock(), p_node);
END $$;

-- Beats for the nodes that are late but still hold their lease: a job is blocking their main thread.
CREATE FUNCTION beat_for_leases() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE nodes SET beat_at = now()
  WHERE id = ANY (ARRAY(
    SELECT id FROM nodes
    WHERE NOT gone AND CASE WHEN beat_at + timeout / 3 < now() THEN id::oid IN (
      SELECT objid FROM pg_locks
      WHERE locktype = 'advisory' AND classid = lease_lock()::oid AND objsubid = 2
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    ) END
    FOR NO KEY UPDATE SKIP LOCKED
  ));
END $$;

-- Returns null if the node has been given up for dead. While commits are stalled, later beats give up on the
-- row instead of taking up one more connection each.
CREATE FUNCTION beat(p_node int, p_busy int) RETURNS json LANGUAGE plpgsql SET lock_timeout = '1s' AS $$
DECLARE
  v_may_judge boolean;
BEGIN
  -- What kept this node from the database may have kept the others too, so after a gap they get time to come back.
  UPDATE nodes
  SET beat_at = now(), busy = coalesce(p_busy, busy),
      steady_at = CASE WHEN beat_at + timeout / 2 < now() THEN now() ELSE steady_at END
  WHERE id = p_node AND NOT gone
  RETURNING steady_at + timeout / 3 <= now() INTO v_may_judge;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  PERFORM beat_for_leases();
  RETURN json_build_object(
    'cancelling', ARRAY(SELECT json_build_array(tenant, id) FROM running WHERE node = p_node AND cancelling),
    'hasFollowUps', EXISTS (SELECT FROM follow_ups WHERE no > 0),
    'silent', ARRAY(SELECT id FROM nodes WHERE gone OR (v_may_judge AND beat_at + timeout < now()))
  );
END $$;

-- Settles a node's running jobs on its behalf: those of one claim, or all. Rows that are locked are left.
CREATE FUNCTION take_back(p_node int, p_claim bigint, p_died boolean)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  c_most_crashes CONSTANT int := 5;
  c_interrupted CONSTANT text := json_build_object('name', 'StoreJobsError', 'code', 'job_interrupted',
    'message', 'The process that held the job died. The attempt was not counted.');
  c_crashed CONSTANT text := json_build_object('name', 'StoreJobsError', 'code', 'job_crashed',
    'message', format('The process died %s times while running the job, so it was given up.', c_most_crashes));
  c_hung CONSTANT text := json_build_object('name', 'StoreJobsError', 'code', 'job_timed_out',
    'message', 'The job timed out. It blocked the event loop until its grace time was over, and was abandoned.');
  v_on_trial bigint := (SELECT on_trial FROM nodes WHERE id = p_node);
  v_hung_on bigint := (SELECT hung_on FROM nodes WHERE id = p_node);
  v record;
BEGIN
  -- The node's row names a job by its id alone, which an imported store may share. Then neither job is blamed.
  IF coalesce(v_hung_on, v_on_trial) IS NOT NULL THEN
    SELECT CASE WHEN count(*) FILTER (WHERE id = v_hung_on) < 2 THEN v_hung_on END,
           CASE WHEN count(*) FILTER (WHERE id = v_on_trial) < 2 THEN v_on_trial END
    INTO v_hung_on, v_on_trial
    FROM running WHERE node = p_node;
  END IF;
  SELECT array_agg(tenant) AS tenants, array_agg(id) AS ids, array_agg(claim) AS claims,
         array_agg(outcome) AS outcomes, array_agg(CASE WHEN p_died THEN 'unknown' END) AS work_done,
         string_agg(
           CASE WHEN id = v_hung_on THEN c_hung
                WHEN outcome = 'released' THEN ''
                WHEN outcome = 'failed' THEN c_crashed
                ELSE c_interrupted END,
           E'\n'
         ) AS details
  INTO v
  FROM (
    SELECT tenant, id, claim,
           CASE WHEN id = v_hung_on THEN 'failed'
                WHEN NOT p_died OR v_hung_on IS NOT NULL THEN 'released'
                WHEN id IS DISTINCT FROM v_on_trial THEN 'lost'
                WHEN (meta ->> 'crashes')::int + 1 >= c_most_crashes THEN 'failed'
                ELSE 'crashed' END AS outcome
    FROM running
    WHERE node = p_node AND claim = coalesce(p_claim, claim)
    FOR UPDATE SKIP LOCKED
  ) held;
  RETURN settle(p_node, v.tenants, v.ids, v.claims, v.outcomes, NULL, v.details, v.work_done);
END $$;

-- For a claim whose answer never arrived: undoes it if it was committed, and forbids it if it is yet to run.
CREATE FUNCTION void_claim(p_node int, p_claim bigint) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  PERFORM end_claims(p_node);
  UPDATE nodes SET void_claim = greatest(void_claim, p_claim) WHERE id = p_node;
  RETURN take_back(p_node, p_claim, false);
END $$;

-- Notes that a node has died, and what became of those of its jobs that have just been taken from it.
CREATE FUNCTION record_death(p_node int, p_held job[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO dead_nodes
  SELECT id, name, contexts, started_at, beat_at, now(), hung_on IS NOT NULL FROM nodes WHERE id = p_node
  ON CONFLICT DO NOTHING;

  INSERT INTO dead_node_jobs
  SELECT p_node, held.tenant, held.id, held.type,
         coalesce((SELECT state FROM finished_jobs(held.tenant, ARRAY[held.id])), 'returned')
  FROM unnest(p_held) held
  WHERE NOT EXISTS (SELECT FROM running WHERE tenant = held.tenant AND id = held.id OFFSET 0)
  ON CONFLICT DO NOTHING;
END $$;

-- Ends a node, which has either died or is leaving, and takes back its jobs. A node that has beaten since it
-- was seen silent is left alone. Its row stays, marked gone, for as long as any job of its is left.
CREATE FUNCTION retire_node(p_node int, p_died boolean) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_has_left boolean;
  v_held job[];
  v_hints jsonb;
BEGIN
  PERFORM end_claims(p_node);
  -- A node that left while a job's row was locked is found again by the others, as if it had died.
  v_has_left := NOT p_died OR EXISTS (
    SELECT FROM nodes WHERE id = p_node AND gone AND hung_on IS NULL AND NOT EXISTS (SELECT FROM dead_nodes WHERE id = p_node)
  );
  UPDATE nodes SET gone = true WHERE id = p_node AND (gone OR NOT p_died OR beat_at + timeout < now());
  IF NOT FOUND THEN
    RETURN '[]';
  END IF;
  v_held := ARRAY(
    SELECT (id, created_at, run_at, tenant, type, attempts, priority, '', NULL)::job FROM running WHERE node = p_node
  );
  v_hints := take_back(p_node, NULL, p_died);
  IF NOT v_has_left THEN
    PERFORM record_death(p_node, v_held);
  END IF;
  DELETE FROM nodes WHERE id = p_node AND NOT EXISTS (SELECT FROM running WHERE node = p_node);
  RETURN v_hints;
EXCEPTION WHEN lock_not_available THEN
  -- Its claim may be waiting behind that of another silent node. The next beat names it again.
  RETURN '[]';
END $$;

-- For a node whose event loop a job has blocked past its timeout and grace time. That job fails, and the others go
-- back with nothing held against them. The node cannot pass hints on, so the other nodes are told here to look.
CREATE FUNCTION give_up_node(p_node int, p_job bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE nodes SET gone = true, hung_on = p_job WHERE id = p_node;
  PERFORM retire_node(p_node, true);
  PERFORM pg_notify('storejobs', '["", [["sweep"]]]');
END $$;
