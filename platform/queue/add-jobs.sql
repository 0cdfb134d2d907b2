-- Stores the plain jobs of several calls. p_data has one JSON text a line, and a record separator between calls.
-- p_large, if given, has an entry for each job.
-- A call for an unknown store stores nothing, and its entry in "tenants" is null.
CREATE FUNCTION add_jobs(
  p_tenants text[], p_types int[], p_priorities int[], p_run_at float8[], p_delays float8[], p_metas jsonb[],
  p_data text, p_large text[]
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  answer json;
  v_ids bigint[];
  v_tenants int[];
  v_types int[];
BEGIN
  WITH call AS MATERIALIZED (
    SELECT (SELECT no FROM tenants WHERE id = c.tenant) AS tenant, c.type, c.priority, c.meta, c.data,
           due_time(c.run_at, c.delay) AS run_at
    FROM (
      -- In a select list, arrays are read in step without being copied first.
      SELECT unnest(p_tenants), unnest(p_types), unnest(p_priorities), unnest(p_run_at), unnest(p_delays),
             unnest(p_metas), unnest(string_to_array(p_data, E'\x1e'))
    ) c(tenant, type, priority, run_at, delay, meta, data)
  ), job AS MATERIALIZED (
    SELECT nextval('job_ids') AS id, statement_timestamp() AS created_at, run_at, tenant, type, 0 AS attempts,
           priority, unnest(string_to_array(data, E'\n')) AS data, meta
    FROM call
  ), due AS (
    INSERT INTO ready SELECT * FROM job WHERE tenant IS NOT NULL AND run_at <= statement_timestamp()
  ), later AS (
    INSERT INTO scheduled SELECT * FROM job WHERE tenant IS NOT NULL AND run_at > statement_timestamp()
  )
  SELECT ids, CASE WHEN p_large IS NOT NULL OR has_lookups THEN ARRAY(SELECT tenant FROM job) END,
         CASE WHEN has_lookups THEN ARRAY(SELECT type FROM job) END,
         json_build_object('ids', ids, 'tenants', tenants, 'dueInMs', due_in)
  INTO v_ids, v_tenants, v_types, answer
  FROM (
    SELECT ARRAY(SELECT id FROM job), array_agg(tenant), array_agg(ms_until(run_at)),
           p_types && ARRAY(SELECT * FROM lookup_types())
    FROM call
  ) a(ids, tenants, due_in, has_lookups);
  IF v_types IS NOT NULL THEN
    PERFORM index_later(v_tenants, v_types, v_ids);
  END IF;
  IF p_large IS NOT NULL THEN
    PERFORM store_data(v_tenants, v_ids, statement_timestamp(), p_large);
  END IF;
  RETURN answer;
END $$;
