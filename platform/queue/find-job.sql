-- A store's unfinished jobs with these ids. Jobs move between tables, so all are read in one statement.
-- Here and elsewhere, each id gets its own lateral probe. Given "tenant = … AND id = ANY (…)", a planner that
-- expects a small store reads all of the store's rows and filters them.
CREATE FUNCTION live_jobs(p_tenant int, p_ids bigint[])
RETURNS TABLE (job job, state text, started_at timestamptz) LANGUAGE sql STABLE AS $$
  SELECT found.* FROM unnest(p_ids) AS wanted(id), LATERAL (
    SELECT (id, created_at, run_at, tenant, type, attempts, priority, data, meta)::storejobs.job, 'processing', started_at
    FROM storejobs.running WHERE tenant = p_tenant AND id = wanted.id
    UNION ALL
    SELECT (id, created_at, run_at, tenant, type, attempts, priority, data, meta)::storejobs.job, 'scheduled', NULL
    FROM storejobs.scheduled WHERE tenant = p_tenant AND id = wanted.id
    UNION ALL
    SELECT (id, created_at, run_at, tenant, type, attempts, priority, data, meta)::storejobs.job, 'awaiting', NULL
    FROM storejobs.awaiting WHERE tenant = p_tenant AND id = wanted.id
    LIMIT 1
  ) found
  UNION ALL
  SELECT (id, created_at, run_at, tenant, type, attempts, priority, data, meta)::storejobs.job, 'enqueued', NULL
  FROM storejobs.find_ready(p_tenant, p_ids) at, LATERAL (SELECT * FROM storejobs.ready WHERE ctid = at LIMIT 1) r
$$;

-- "+ 0" keeps the planner from reading all of a store's history through the other index.
CREATE FUNCTION finished_jobs(p_tenant int, p_ids bigint[])
RETURNS SETOF history LANGUAGE sql STABLE AS $$
  SELECT * FROM storejobs.history WHERE id = ANY (p_ids) AND tenant + 0 = p_tenant
$$;

CREATE FUNCTION find_job(p_tenant_id text, p_id bigint, p_steps boolean DEFAULT true) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN (
    SELECT json_build_object(
      'jobTypeId', t.id, 'name', t.name, 'state', j.state, 'meta', j.meta,
      'data', (SELECT * FROM data_of(v_tenant, p_id, j.created_at, j.data, j.meta)),
      'priority', j.priority, 'attempts', attempts_of(j.attempts, j.meta, j.state), 'result', j.result, 'error', j.error,
      'createdAt', epoch_ms(j.created_at), 'scheduledAt', epoch_ms(j.run_at),
      'startedAt', epoch_ms(j.started_at), 'finishedAt', epoch_ms(j.finished_at),
      'stopRequested', j.state = 'processing'
        AND EXISTS (SELECT FROM running WHERE tenant = v_tenant AND id = p_id AND cancelling IS TRUE),
      'errors', ARRAY(
        SELECT json_build_object('attempt', attempt, 'at', epoch_ms(at), 'error', error)
        FROM attempt_errors WHERE tenant = v_tenant AND job = p_id ORDER BY no DESC LIMIT 1000
      ),
      'logs', ARRAY(
        SELECT json_build_object('attempt', attempt, 'at', epoch_ms(at), 'message', message)
        FROM job_logs WHERE tenant = v_tenant AND job = p_id ORDER BY no DESC LIMIT 1000
      ),
      'steps', CASE WHEN p_steps AND j.meta ? 'steps' THEN list_steps(v_tenant, p_id) END,
      'files', ARRAY(SELECT * FROM files_of(v_tenant, p_id)),
      'progress', (SELECT progress FROM job_progress WHERE tenant = v_tenant AND job = p_id),
      'childIds', ARRAY(SELECT job::text FROM continuations WHERE tenant = v_tenant AND parent = p_id ORDER BY continuations.job LIMIT 1000)
    )
    FROM (
      SELECT id, created_at, run_at, tenant, type, attempts, priority, data, meta, state, started_at, finished_at, result, error
      FROM finished_jobs(v_tenant, ARRAY[p_id])
      UNION ALL
      SELECT (job).*, state, started_at, NULL, NULL, NULL FROM live_jobs(v_tenant, ARRAY[p_id])
      LIMIT 1
    ) j, LATERAL (SELECT * FROM job_types WHERE no = j.type LIMIT 1) t
  );
END $$;

-- Those of these ids that are jobs of the store.
CREATE FUNCTION existing_jobs(p_tenant int, p_ids bigint[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT id::text FROM finished_jobs(p_tenant, p_ids) UNION ALL SELECT (job).id::text FROM live_jobs(p_tenant, p_ids)
  ));
END $$;

-- The message of a job's latest failed or interrupted attempt.
CREATE FUNCTION latest_error(p_tenant int, p_id bigint) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT error ->> 'message' FROM attempt_errors WHERE tenant = p_tenant AND job = p_id ORDER BY no DESC LIMIT 1);
END $$;
