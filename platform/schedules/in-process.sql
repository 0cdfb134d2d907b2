-- Each schedule of these in-process types as [tenant, type, version], or null if all are as they were at p_stamp.
-- No scheduler writes these rows, so any new version is an edit.
CREATE FUNCTION in_process_versions(p_types int[], p_stamp text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_stamp text := (SELECT concat(count(*), ':', sum(xmin::text::bigint)) FROM schedules WHERE type = ANY (p_types));
BEGIN
  IF v_stamp = p_stamp THEN
    RETURN NULL;
  END IF;
  RETURN json_build_object('stamp', v_stamp, 'versions', ARRAY(
    SELECT json_build_array(s.tenant, s.type, s.xmin)
    FROM job_types t, LATERAL (SELECT xmin, s AS whole, tenant, type FROM schedules s WHERE type = t.no OFFSET 0) s
    WHERE t.no = ANY (p_types) AND (s.whole).base IS NULL AND in_force(s.whole, t.recurring)
      AND s.tenant <> ALL (ARRAY(SELECT * FROM paused_tenants()))
  ));
END $$;

-- The plugins' own schedules of these pairs of store and type, each with its version.
CREATE FUNCTION in_process_schedules(p_tenants int[], p_types int[])
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object('version', s.xmin, 'row', describe_schedule(s.whole, t.whole))
    FROM unnest(p_tenants, p_types) AS wanted(tenant, type),
      LATERAL (SELECT t AS whole, id::text FROM job_types t WHERE no = wanted.type LIMIT 1) t,
      LATERAL (SELECT xmin, s AS whole FROM schedules s WHERE tenant = wanted.tenant AND id = t.id LIMIT 1) s
    WHERE in_force(s.whole, (t.whole).recurring) AND wanted.tenant <> ALL (ARRAY(SELECT * FROM paused_tenants()))
  ));
END $$;

-- Records a node's latest in-process runs. Those of a store that has been removed meanwhile are dropped.
CREATE FUNCTION record_in_process_runs(p_node int, p_runs json) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM nodes WHERE id = p_node FOR KEY SHARE;
  IF FOUND THEN
    INSERT INTO in_process_runs
    SELECT p_node, tenant, type, to_timestamp("startedAt" / 1000), to_timestamp("finishedAt" / 1000), skips, error
    FROM json_to_recordset(p_runs)
      AS run(tenant int, type int, "startedAt" float8, "finishedAt" float8, skips int, error text)
    WHERE (SELECT id FROM tenants WHERE no = run.tenant) IS NOT NULL
    ON CONFLICT (tenant, type, node) DO UPDATE
    SET started_at = excluded.started_at, finished_at = excluded.finished_at, skips = excluded.skips,
        error = excluded.error;
  END IF;
END $$;
