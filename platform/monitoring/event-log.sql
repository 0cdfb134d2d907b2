-- Writes lines to their stores' event logs, and returns for each whether its store exists.
CREATE FUNCTION write_event_log(
  p_tenants text[], p_jobs bigint[], p_event_types text[], p_categories text[], p_messages text[]
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_known json;
BEGIN
  WITH line AS MATERIALIZED (
    SELECT (SELECT no FROM tenants WHERE id = l.tenant) AS tenant, job, event_type, category, message
    FROM unnest(p_tenants, p_jobs, p_event_types, p_categories, p_messages)
      AS l(tenant, job, event_type, category, message)
  ), written AS (
    INSERT INTO event_log (tenant, job, event_type, category, message) SELECT * FROM line WHERE tenant IS NOT NULL
  )
  SELECT json_agg(tenant IS NOT NULL) INTO v_known FROM line;
  RETURN v_known;
END $$;

-- A page of a store's event log, newest first, of one event type or all.
CREATE FUNCTION latest_log_lines(p_tenant_id text, p_event_type text, p_before bigint, p_limit int)
RETURNS SETOF event_log LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN QUERY
    SELECT * FROM event_log
    WHERE tenant = v_tenant AND id < coalesce(p_before, 9223372036854775807)
      AND event_type = coalesce(p_event_type, event_type)
    ORDER BY id DESC LIMIT p_limit;
END $$;
