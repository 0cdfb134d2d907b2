-- The approvals that can still be decided in a store, after a job's step, in the order of their jobs.
CREATE FUNCTION open_approvals(p_tenant int, p_hidden int[], p_after_job bigint, p_after_no int)
RETURNS TABLE (step job_steps, job job) LANGUAGE sql STABLE AS $$
  SELECT s, live.job
  FROM storejobs.job_steps s, LATERAL (SELECT job FROM storejobs.live_jobs(p_tenant, ARRAY[s.job]) LIMIT 1) live
  WHERE s.tenant = p_tenant AND s.state = 'waiting' AND s.kind = 'approval' AND storejobs.is_open_approval(s)
    AND (s.job, s.no) > (p_after_job, p_after_no) AND (live.job).type <> ALL (p_hidden)
  ORDER BY s.job, s.no
$$;

CREATE FUNCTION count_approvals(p_tenant int, p_hidden int[], p_most int) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(count(*)) FROM (SELECT FROM open_approvals(p_tenant, p_hidden, 0, 0) LIMIT p_most) approval;
END $$;

-- See ApprovalRow in approvals.ts. A job's data comes along only if it has secrets, which the question may repeat.
CREATE FUNCTION list_approvals(p_tenant int, p_hidden int[], p_after_job bigint, p_after_no int, p_limit int)
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'jobId', (job).id::text, 'jobTypeId', t.id, 'name', t.name, 'no', (step).no, 'step', (step).name,
      'question', (step).asked -> 'question', 'askedAt', epoch_ms((step).started_at), 'until', epoch_ms((step).wake_at),
      'secretFields', secret.fields, 'stepSecrets', step_secrets(p_tenant, (job).id, secret.fields),
      'data', (
        SELECT * FROM data_of(p_tenant, (job).id, (job).created_at, (job).data, (job).meta) WHERE secret.fields <> '[]'
      )
    )
    FROM (SELECT * FROM open_approvals(p_tenant, p_hidden, p_after_job, p_after_no) LIMIT p_limit) approval,
      LATERAL (SELECT id, name, secret_fields FROM job_types WHERE no = (job).type LIMIT 1) t,
      LATERAL (SELECT to_jsonb(t.secret_fields) || coalesce((job).meta -> 'secretFields', '[]') AS fields) secret
    ORDER BY (job).id, (step).no
  ));
END $$;
