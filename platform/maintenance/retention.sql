CREATE FUNCTION is_live(p_tenant int, p_id bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM live_jobs(p_tenant, ARRAY[p_id]));
END $$;

CREATE FUNCTION job_exists(p_tenant int, p_id bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM finished_jobs(p_tenant, ARRAY[p_id])) OR is_live(p_tenant, p_id);
END $$;

-- Whether something still waits that a retry of this finished job could release: its own children, whatever
-- follows its batch, or the line that it holds up.
CREATE FUNCTION is_needed(p_tenant int, p_id bigint, p_meta jsonb) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN is_awaited(p_tenant, p_id) OR EXISTS (
    SELECT FROM batches
    WHERE tenant = p_tenant AND id = (p_meta ->> 'batch')::bigint AND (finished_at IS NULL OR is_awaited(tenant, id))
  ) OR (p_meta ? 'hold' AND EXISTS (SELECT FROM holding_job(p_tenant, p_id), first_in_line(p_tenant, p_meta ->> 'order', 0))) IS TRUE;
END $$;

-- Lets one node at a time remove old records. p_held is the lease that the caller has, if any. Returns the new lease,
-- which lasts for p_ms, or null if no pass is due or another node has taken over.
CREATE FUNCTION lease_retention(p_held text, p_ms float8) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_lease timestamptz;
BEGIN
  UPDATE retention_lease SET until = clock_timestamp() + p_ms * interval '1 ms'
  WHERE one AND CASE WHEN p_held IS NULL THEN until <= now() ELSE until = p_held::timestamptz END
  RETURNING until INTO v_lease;
  RETURN to_json(v_lease);
END $$;
