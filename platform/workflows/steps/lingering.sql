-- A job can be parked while its code is busy with something that is no step, and only the process that it ran in can
-- hear that code go on. So each park is watched, until the node knows that the code cannot go on. If the process goes
-- first, the job is replayed. This is noted in a step without a name:
--
--   node, claim   the run that is watched. "claim" is null if none is. A store that has moved has no "node".
--   turn          null while the job is to be woken, as for a wait that has been answered
--   result        how many milliseconds the job's runs stay before they park
--   attempts      how many processes in a row have died while the job was watched in them

-- Begins to watch jobs that are being parked. One that is to be woken anyway needs no watch.
CREATE FUNCTION watch_parked(p_parked step_ending[]) RETURNS void LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  INSERT INTO job_steps AS s (tenant, job, name, no, kind, state, attempts, turn, started_at, ended_at, node, claim)
  SELECT (job).tenant, (job).id, '', 0, 'linger', 'succeeded', 0, 0, now(), now(), node, claim FROM unnest(p_parked)
  ON CONFLICT (tenant, job, name) DO UPDATE SET node = excluded.node, claim = excluded.claim WHERE s.turn IS NOT NULL;
END $$;

-- Stops watching these runs, whose code cannot go on. The note of a job that it has never woken goes altogether.
CREATE FUNCTION unwatch_parked(p_tenants int[], p_ids bigint[], p_nodes int[], p_claims bigint[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  WITH note AS MATERIALIZED (
    SELECT s.* FROM unnest(p_tenants, p_ids, p_nodes, p_claims) AS a(tenant, id, node, claim), LATERAL (
      SELECT ctid AS at, turn = 0 AS is_unused FROM job_steps
      WHERE tenant = a.tenant AND job = a.id AND name = ''
        -- With "=", the planner could go through all that the node watches instead of using the key.
        AND (node, claim) IS NOT DISTINCT FROM (a.node, a.claim)
      FOR UPDATE SKIP LOCKED
    ) s
  ), deleted AS (
    DELETE FROM job_steps WHERE ctid = ANY (ARRAY(SELECT at FROM note WHERE is_unused))
  )
  UPDATE job_steps SET node = NULL, claim = NULL, attempts = 0
  WHERE ctid = ANY (ARRAY(SELECT at FROM note WHERE NOT is_unused));
END $$;

-- Wakes a parked job whose code has gone on, and has its later runs stay for p_ms before they park. A null is for one
-- whose code has died with its isolated process instead.
CREATE FUNCTION wake_to_linger(p_tenant int, p_id bigint, p_ms float8) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO job_steps AS s (tenant, job, name, no, kind, state, attempts, started_at, ended_at, result)
  VALUES (p_tenant, p_id, '', 0, 'linger', 'succeeded', (p_ms IS NULL)::int, now(), now(), p_ms::text)
  ON CONFLICT (tenant, job, name) DO UPDATE
  SET turn = NULL, node = NULL, claim = NULL, result = coalesce(excluded.result, s.result),
      attempts = CASE WHEN p_ms IS NULL THEN s.attempts + 1 ELSE 0 END;
  RETURN ask_follow_up(p_tenant, 'steps', ARRAY[p_id], NULL, 0);
END $$;

-- Wakes the watched jobs whose nodes have gone.
CREATE FUNCTION wake_cut_off() RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_hints jsonb;
BEGIN
  WITH woken AS (
    UPDATE job_steps s
    SET turn = NULL, node = NULL, claim = NULL,
        attempts = attempts + (EXISTS (SELECT FROM dead_nodes WHERE id = s.node OFFSET 0))::int
    WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM job_steps
      WHERE claim IS NOT NULL AND (node = ANY (ARRAY(SELECT id FROM nodes WHERE NOT gone))) IS NOT TRUE
      FOR UPDATE SKIP LOCKED
    ))
    RETURNING tenant, job
  )
  SELECT ask_follow_ups(array_agg(tenant), 'steps', array_agg(job), NULL, 0) INTO v_hints FROM woken;
  RETURN v_hints;
END $$;
