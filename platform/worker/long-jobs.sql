-- Stores progress reports and log lines, each only if its attempt is still the current one.
CREATE FUNCTION write_job_notes(
  p_tenants int[], p_ids bigint[], p_nodes int[], p_claims bigint[], p_progress text[], p_messages text[]
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  WITH note AS MATERIALIZED (
    SELECT n.*, r.attempts
    FROM unnest(p_tenants, p_ids, p_nodes, p_claims, p_progress, p_messages)
           WITH ORDINALITY AS n(tenant, id, node, claim, progress, message, no),
         LATERAL (
           SELECT attempts FROM running WHERE tenant = n.tenant AND id = n.id AND node = n.node AND claim = n.claim LIMIT 1
         ) r
  ), logged AS (
    INSERT INTO job_logs (tenant, job, attempt, message)
    SELECT tenant, id, attempts, message FROM note WHERE message IS NOT NULL
  )
  INSERT INTO job_progress
  SELECT DISTINCT ON (tenant, id) tenant, id, progress::json FROM note WHERE progress IS NOT NULL ORDER BY tenant, id, no DESC
  ON CONFLICT (tenant, job) DO UPDATE SET progress = excluded.progress;
END $$;

-- Makes sure that the attempt is the current one, and stays so until the transaction ends. Otherwise it raises an
-- error, after which the transaction cannot commit. The job's row is now held, so the transaction may not sit idle.
CREATE FUNCTION hold_attempt(p_tenant int, p_id bigint, p_node int, p_claim bigint)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  SET LOCAL idle_in_transaction_session_timeout = '15s';
  PERFORM FROM running WHERE tenant = p_tenant AND id = p_id AND node = p_node AND claim = p_claim FOR KEY SHARE;
  IF NOT FOUND THEN
    RAISE 'Job % is no longer held by this attempt', p_id USING ERRCODE = 'SJ001';
  END IF;
END $$;

CREATE FUNCTION save_checkpoint(p_tenant int, p_id bigint, p_node int, p_claim bigint, p_checkpoint text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM hold_attempt(p_tenant, p_id, p_node, p_claim);
  INSERT INTO job_checkpoints VALUES (p_tenant, p_id, p_checkpoint)
  ON CONFLICT (tenant, job) DO UPDATE SET checkpoint = excluded.checkpoint;
END $$;

CREATE FUNCTION load_checkpoint(p_tenant int, p_id bigint) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT '[' || checkpoint || ']' FROM job_checkpoints WHERE tenant = p_tenant AND job = p_id);
END $$;

-- Records a success inside the job's own transaction. Returns the hints.
CREATE FUNCTION complete_job(p_tenant int, p_id bigint, p_node int, p_claim bigint, p_result text)
RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  PERFORM hold_attempt(p_tenant, p_id, p_node, p_claim);
  IF (SELECT cancelling OR meta ? 'undoing' FROM running WHERE tenant = p_tenant AND id = p_id FOR UPDATE) THEN
    RAISE 'Job % has been cancelled', p_id USING ERRCODE = 'SJ001';
  END IF;
  -- With an older snapshot, settle would miss children that have been attached since.
  RETURN settle(p_node, ARRAY[p_tenant], ARRAY[p_id], ARRAY[p_claim], '{succeeded}', NULL, p_result, NULL)
    || ask_follow_up(p_tenant, 'parent', CASE WHEN keeps_snapshot() THEN ARRAY[p_id] END, NULL, 0);
END $$;
