-- The steps of a move in the database that the store leaves. Each names its move, and does nothing once a later
-- move has taken over.

-- A crash of the server must not take back a step that the other database relies on.
CREATE FUNCTION commit_durably() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF current_setting('synchronous_commit') = 'off' THEN
    SET LOCAL synchronous_commit = on;
  END IF;
END $$;

-- Has every node look for a store's work. A move may have no platform on the database to send hints through.
CREATE FUNCTION announce_store() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('storejobs', '["", [["sweep"], ["due", 0], ["schedules"], ["alerts"], ["erasures"], ["follow-up", 0]]]');
END $$;

-- Plans the schedules that have started or stopped while their store had no id, and leaves the others' due times.
-- Each row is written all the same, so that nodes read their in-process schedules again.
CREATE FUNCTION restart_schedules(p_tenant int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO schedules (tenant, type, id)
  SELECT p_tenant, no, id FROM job_types WHERE recurring ->> 'scope' = 'tenant'
  ON CONFLICT DO NOTHING;
  UPDATE schedules s SET (due_at, planned, past_spans) = (
    SELECT CASE WHEN goes_on THEN s.due_at ELSE fresh.due_at END, goes_on AND s.planned,
           CASE WHEN goes_on THEN s.past_spans ELSE fresh.past_spans END
    FROM replan(s, false) fresh, LATERAL (SELECT s.due_at IS NOT NULL AND fresh.due_at IS NOT NULL) kept(goes_on)
  )
  WHERE tenant = p_tenant;
END $$;

-- A move that is running holds this advisory lock, shared, with its store's number.
CREATE FUNCTION move_lock() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT hashtext('storejobs.move')
$$;

CREATE FUNCTION show_move_running(p_tenant int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(move_lock(), p_tenant);
END $$;

CREATE FUNCTION is_move_running(p_tenant int) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  RETURN to_json(NOT pg_try_advisory_xact_lock(move_lock(), p_tenant));
END $$;

-- Notes that a store is being copied, and returns its number. Null for an unknown store.
CREATE FUNCTION begin_move(p_id text, p_move uuid, p_destination text, p_destination_id text)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int;
BEGIN
  SELECT no INTO v_tenant FROM tenants WHERE id = p_id FOR NO KEY UPDATE;
  IF FOUND THEN
    DELETE FROM departures WHERE store_id = p_id;
    INSERT INTO departures (store_id, store_no, move, state, destination, destination_id)
    VALUES (p_id, v_tenant, p_move, 'copying', p_destination, p_destination_id);
  END IF;
  RETURN to_json(v_tenant);
END $$;

-- Keeps a store's jobs from starting for some time. The hold runs out by itself if the move dies. Returns the ids of
-- some jobs that are running, and the nodes that have such jobs and are long dead.
CREATE FUNCTION hold_jobs(p_tenant int, p_for interval) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  UPDATE tenants SET held_until = now() + p_for
  WHERE no = p_tenant AND (held_until > now() + p_for / 2) IS NOT TRUE;
  RETURN json_build_object(
    'running', ARRAY(SELECT id::text FROM running WHERE tenant = p_tenant ORDER BY id LIMIT 5),
    'deadNodes', ARRAY(
      SELECT id FROM nodes
      WHERE beat_at + timeout * 2 < now() AND id = ANY (ARRAY(SELECT DISTINCT node FROM running WHERE tenant = p_tenant))
    )
  );
END $$;

-- Takes the store's id away, so that calls are refused. False if the store or the move is gone.
CREATE FUNCTION pause_store(p_tenant int, p_move uuid) RETURNS json LANGUAGE plpgsql SET lock_timeout = '500ms' AS $$
DECLARE
  v_was_suspended boolean;
BEGIN
  PERFORM commit_durably(), pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  SELECT suspended INTO v_was_suspended FROM tenants WHERE no = p_tenant AND id IS NOT NULL FOR UPDATE;
  UPDATE departures
  SET state = 'paused', since = now(), was_suspended = v_was_suspended,
      token_hashes = ARRAY(SELECT secret_hash FROM api_tokens WHERE tenant = p_tenant)
  WHERE move = p_move AND v_was_suspended IS NOT NULL;
  IF NOT FOUND THEN
    RETURN 'false';
  END IF;
  UPDATE tenants SET id = NULL, suspended = true WHERE no = p_tenant;
  -- Nodes stop an in-process schedule when they see a new version of its row.
  UPDATE schedules SET revision = revision WHERE tenant = p_tenant;
  RETURN 'true';
END $$;

-- Ends a store's pause and hold. With p_give_up the move is over; without, it goes back to copying.
CREATE FUNCTION unpause_store(p_tenant int, p_move uuid, p_give_up boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  d departures;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  PERFORM FROM tenants WHERE no = p_tenant FOR NO KEY UPDATE;
  SELECT * INTO d FROM departures WHERE move = p_move AND state <> 'moved' FOR UPDATE;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  UPDATE tenants SET held_until = NULL WHERE no = p_tenant;
  IF d.state = 'paused' THEN
    UPDATE tenants SET id = d.store_id, suspended = d.was_suspended WHERE no = p_tenant;
    PERFORM restart_schedules(p_tenant);
  END IF;
  IF p_give_up THEN
    DELETE FROM departures WHERE move = p_move;
  ELSE
    UPDATE departures SET state = 'copying', since = now(), token_hashes = '{}' WHERE move = p_move;
  END IF;
  PERFORM announce_store();
END $$;

-- For a store that has arrived elsewhere: leaves its rows here to be purged. Its users and tokens go at once, since
-- their names are unique and it may come back. False if that has been done already.
CREATE FUNCTION finish_move(p_move uuid) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int;
BEGIN
  UPDATE departures SET state = 'moved', since = now() WHERE move = p_move AND state = 'paused'
  RETURNING store_no INTO v_tenant;
  UPDATE tenants SET name = '', removed_at = now() WHERE no = v_tenant;
  DELETE FROM schedules WHERE tenant = v_tenant;
  DELETE FROM users WHERE tenant = v_tenant;
  DELETE FROM api_tokens WHERE tenant = v_tenant;
  RETURN to_json(v_tenant IS NOT NULL);
END $$;

-- The open transactions that could still commit something for a store that has just been paused, each as [id, process].
-- Those have written to our tables, or have a snapshot in which the store still has its id. Sessions are read before
-- locks, so a statement that ends in between is seen by its locks.
CREATE FUNCTION open_writers(p_ignored_applications text[]) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_database oid := (SELECT oid FROM pg_database WHERE datname = current_database());
  v_ignored int[] := ARRAY(SELECT pid FROM pg_stat_activity WHERE application_name = ANY (p_ignored_applications));
  v_with_snapshots int[] := ARRAY(
    SELECT pid FROM pg_stat_activity WHERE datid = v_database AND usesysid IS NOT NULL AND backend_xmin IS NOT NULL
  );
  v_tables oid[] := ARRAY(SELECT oid FROM pg_class WHERE relnamespace = 'storejobs'::regnamespace AND relkind = 'r');
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_array(virtualtransaction, pid) FROM pg_locks
    WHERE (pid = ANY (v_with_snapshots) OR mode = 'RowExclusiveLock' AND database = v_database AND relation = ANY (v_tables))
      AND (pid IS NULL OR pid <> ALL (v_ignored || pg_backend_pid()))
    GROUP BY virtualtransaction, pid
  ));
END $$;
