-- Claims hold this advisory lock shared, with the node's id. Taking it alone waits for any claim in flight.
CREATE OR REPLACE FUNCTION node_lock() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT hashtext('storejobs.node')
$$;

-- Returns null if the node has been given up for dead.
CREATE OR REPLACE FUNCTION beat(p_node int, p_busy int) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  UPDATE nodes SET beat_at = now(), busy = coalesce(p_busy, busy) WHERE id = p_node AND NOT gone;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  RETURN json_build_object(
    'cancelling', ARRAY(SELECT id FROM running WHERE node = p_node AND cancelling),
    'hasFollowUps', EXISTS (SELECT FROM follow_ups WHERE tenant >= 0),
    -- While the server was down nobody could beat, so silence counts only from its start.
    'silent', ARRAY(
      SELECT id FROM nodes WHERE gone OR greatest(beat_at, pg_postmaster_start_time()) + timeout < now()
    )
  );
END $$;

-- Settles a node's running jobs on its behalf: those of one claim, or all. Rows that are locked are left.
CREATE OR REPLACE FUNCTION take_back(p_node int, p_claim bigint, p_died boolean)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  c_most_crashes CONSTANT int := 5;
  c_interrupted CONSTANT text := json_build_object('name', 'StoreJobsError', 'code', 'job_interrupted',
    'message', 'The process that held the job died. The attempt was not counted.');
  c_crashed CONSTANT text := json_build_object('name', 'StoreJobsError', 'code', 'job_crashed',
    'message', format('The process died %s times while running the job, so it was given up.', c_most_crashes));
  v_on_trial bigint := (SELECT on_trial FROM nodes WHERE id = p_node);
  v record;
BEGIN
  SELECT array_agg(tenant) AS tenants, array_agg(id) AS ids, array_agg(claim) AS claims,
         array_agg(outcome) AS outcomes,
         string_agg(
           CASE outcome WHEN 'released' THEN '' WHEN 'failed' THEN c_crashed ELSE c_interrupted END, E'\n'
         ) AS details
  INTO v
  FROM (
    SELECT tenant, id, claim,
           CASE WHEN NOT p_died THEN 'released'
                WHEN id IS DISTINCT FROM v_on_trial THEN 'lost'
                WHEN (meta ->> 'crashes')::int + 1 >= c_most_crashes THEN 'failed'
                ELSE 'crashed' END AS outcome
    FROM running
    WHERE node = p_node AND claim = coalesce(p_claim, claim)
    FOR UPDATE SKIP LOCKED
  ) held;
  RETURN settle(p_node, v.tenants, v.ids, v.claims, v.outcomes, NULL, v.details);
END $$;

-- For a claim whose answer never arrived: undoes it if it was committed, and forbids it if it is yet to run.
CREATE OR REPLACE FUNCTION void_claim(p_node int, p_claim bigint) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(node_lock(), p_node);
  UPDATE nodes SET void_claim = greatest(void_claim, p_claim) WHERE id = p_node;
  RETURN take_back(p_node, p_claim, false);
END $$;

-- Ends a node, which has either died or is leaving, and takes back its jobs. A node that has beaten since it
-- was seen silent is left alone. Its row stays, marked gone, for as long as any job of its is left.
CREATE OR REPLACE FUNCTION retire_node(p_node int, p_died boolean) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_hints jsonb;
BEGIN
  PERFORM pg_advisory_xact_lock(node_lock(), p_node);
  UPDATE nodes SET gone = true WHERE id = p_node AND (gone OR NOT p_died OR beat_at + timeout < now());
  IF NOT FOUND THEN
    RETURN '[]';
  END IF;
  v_hints := take_back(p_node, NULL, p_died);
  DELETE FROM nodes WHERE id = p_node AND NOT EXISTS (SELECT FROM running WHERE node = p_node);
  RETURN v_hints;
END $$;
