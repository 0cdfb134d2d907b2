-- The type of the job that wrote a line, which is nearly always still running. Null if there is no such job.
CREATE FUNCTION type_of_writer(p_tenant int, p_job bigint) RETURNS int LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
  RETURN coalesce(
    (SELECT type FROM running WHERE tenant = p_tenant AND id = p_job),
    (SELECT type FROM any_jobs(p_tenant, ARRAY[p_job]) LIMIT 1)
  );
END $$;

-- Whether one of the types in p_hidden wrote a line. 0.1.0 stored no type, so there it goes by the job, if that is left.
CREATE FUNCTION is_line_hidden(p_tenant int, p_job bigint, p_type int, p_hidden int[])
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN p_hidden = '{}' THEN false
    ELSE coalesce(p_type, storejobs.type_of_writer(p_tenant, p_job), 0) = ANY (p_hidden) END
$$;

-- Writes lines to their stores' event logs, and returns for each whether its store exists. p_types is for in-process
-- runs, which have no job.
CREATE FUNCTION write_event_log(
  p_tenants text[], p_jobs bigint[], p_types int[], p_event_types text[], p_categories text[], p_messages text[]
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_known json;
BEGIN
  WITH line AS MATERIALIZED (
    SELECT (SELECT no FROM tenants WHERE id = l.tenant) AS tenant, job, type, event_type, category, message
    FROM unnest(p_tenants, p_jobs, p_types, p_event_types, p_categories, p_messages)
      AS l(tenant, job, type, event_type, category, message)
  ), written AS (
    INSERT INTO event_log (tenant, job, type, event_type, category, message)
    SELECT tenant, job, coalesce(type, type_of_writer(tenant, job)), event_type, category, message
    FROM line WHERE tenant IS NOT NULL
  )
  SELECT json_agg(tenant IS NOT NULL) INTO v_known FROM line;
  RETURN v_known;
END $$;

-- A page of a store's event log, newest first, of one event type or all.
CREATE FUNCTION latest_log_lines(p_tenant_id text, p_event_type text, p_before bigint, p_limit int, p_hidden int[])
RETURNS SETOF event_log LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN QUERY
    SELECT * FROM event_log
    WHERE tenant = v_tenant AND id < coalesce(p_before, 9223372036854775807)
      AND event_type = coalesce(p_event_type, event_type) AND NOT is_line_hidden(tenant, job, type, p_hidden)
    ORDER BY id DESC LIMIT p_limit;
END $$;
