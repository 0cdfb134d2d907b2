-- The schedules of in-process types, unless they are still as they were at p_stamp.
CREATE OR REPLACE FUNCTION in_process_schedules(p_types int[], p_stamp text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  -- No scheduler writes these rows, so any new row version is an edit.
  v_stamp text := (SELECT concat(count(*), ':', sum(xmin::text::bigint)) FROM schedules WHERE type = ANY (p_types));
BEGIN
  IF v_stamp = p_stamp THEN
    RETURN NULL;
  END IF;
  RETURN json_build_object('stamp', v_stamp, 'rows', ARRAY(
    SELECT describe_schedule(s, t.t)
    FROM schedules s, LATERAL (SELECT t FROM job_types t WHERE no = s.type LIMIT 1) t
    WHERE s.type = ANY (p_types) AND s.base IS NULL AND in_force(s, (t.t).recurring)
  ));
END $$;

CREATE OR REPLACE FUNCTION record_in_process_runs(p_node int, p_runs json) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM nodes WHERE id = p_node FOR KEY SHARE;
  IF FOUND THEN
    INSERT INTO in_process_runs
    SELECT p_node, tenant, type, to_timestamp("startedAt" / 1000), to_timestamp("finishedAt" / 1000), skips, error
    FROM json_to_recordset(p_runs)
      AS run(tenant int, type int, "startedAt" float8, "finishedAt" float8, skips int, error text)
    ON CONFLICT (tenant, type, node) DO UPDATE
    SET started_at = excluded.started_at, finished_at = excluded.finished_at, skips = excluded.skips,
        error = excluded.error;
  END IF;
END $$;
