-- Whether the caller is to check every store now. Up to p_few stores are always checked, since that is quick. More are
-- checked by one caller, once nobody has checked any for p_rest.
CREATE FUNCTION begin_health_check(p_few int, p_rest interval) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM tenants WHERE no >= 0 ORDER BY no OFFSET p_few) THEN
    RETURN '"few"';
  END IF;
  UPDATE health_check SET checked_at = now()
  WHERE one AND EXISTS (SELECT FROM health_check WHERE one AND checked_at <= now() - p_rest FOR UPDATE SKIP LOCKED);
  RETURN CASE WHEN FOUND THEN '"many"' ELSE 'null' END;
END $$;

-- Checks the health of p_limit stores from number p_first on, stores their concerns and raises their alerts.
-- "next" is where to go on, or null after the last store.
CREATE FUNCTION check_stores(p_first int, p_limit int) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_next int := (SELECT no FROM tenants WHERE no >= p_first ORDER BY no OFFSET p_limit LIMIT 1);
  v_last int := coalesce(v_next - 1, 2147483647);
  v_late jsonb;
BEGIN
  -- The row's lock makes checks take turns.
  UPDATE health_check SET checked_at = now() WHERE one;
  DELETE FROM concerns WHERE tenant BETWEEN p_first AND v_last;

  WITH concern AS MATERIALIZED (
    SELECT store.no AS tenant, c.*
    FROM (SELECT no FROM tenants WHERE no BETWEEN p_first AND v_last AND NOT suspended OFFSET 0) store,
      LATERAL concerns_of(store.no) c
  ), stored AS (
    INSERT INTO concerns SELECT tenant, type, kind, since FROM concern
  )
  SELECT coalesce(jsonb_agg(late), '[]') INTO v_late
  FROM (
    SELECT DISTINCT ON (tenant, type) tenant, type, kind, since, job FROM concern WHERE may_alert ORDER BY tenant, type, since
  ) late;

  PERFORM forget_late_alerts(p_first, v_last);
  RETURN json_build_object(
    'next', v_next,
    'hints', CASE WHEN alerts_wanted() THEN alert_late(v_late) || alert_overdue(p_first, v_last) ELSE '[]' END
  );
END $$;

-- Lets a type be alerted to again once it has been on time for five minutes. One that hovers about the limit
-- therefore raises a single alert.
CREATE FUNCTION forget_late_alerts(p_first int, p_last int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM late_alerts WHERE tenant BETWEEN p_first AND p_last AND on_time_since < late_before();
  UPDATE late_alerts a SET on_time_since = CASE WHEN on_time_since IS NULL THEN now() END
  WHERE tenant BETWEEN p_first AND p_last AND (on_time_since IS NOT NULL) = EXISTS (
    SELECT FROM concerns
    WHERE tenant = a.tenant AND type = a.type AND kind IN ('unserved', 'disabled', 'late', 'putOff') AND since < late_before()
    OFFSET 0
  );
END $$;

CREATE FUNCTION iso_time(p_time timestamptz) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT to_char(p_time AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
$$;

-- Raises an alert for each of these stores and types that has not had one yet, and returns the hints.
CREATE FUNCTION alert_late(p_late jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  WITH late AS MATERIALIZED (
    SELECT * FROM jsonb_to_recordset(p_late) AS late(tenant int, type int, kind text, since timestamptz, job bigint)
    WHERE NOT EXISTS (SELECT FROM late_alerts WHERE tenant = late.tenant AND type = late.type OFFSET 0)
  ), marked AS (
    INSERT INTO late_alerts SELECT tenant, type FROM late
  )
  INSERT INTO alerts (tenant, routing_key, data)
  SELECT tenant, 'job.late', json_build_object(
    'jobId', job::text, 'jobTypeId', t.id, 'name', t.name, 'reason', kind, 'since', iso_time(since)
  )
  FROM late, LATERAL (SELECT id, name FROM job_types WHERE no = late.type LIMIT 1) t;
  RETURN CASE WHEN FOUND THEN '[["alerts"]]' ELSE '[]' END;
END $$;

-- Raises one alert for each late occurrence in these stores that has had no job made for it, or whose job has not
-- started, and returns the hints. An occurrence that is held on purpose has no due time, and so is not late.
CREATE FUNCTION alert_overdue(p_first int, p_last int) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  WITH late AS MATERIALIZED (
    SELECT s.ctid AS at, s.tenant, s.id, occurrence, t.id AS type_id, t.name
    FROM schedules s,
      LATERAL (SELECT id, name, recurring FROM job_types WHERE no = s.type LIMIT 1) t,
      LATERAL (
        SELECT CASE
          WHEN s.due_at IS NULL THEN NULL
          WHEN s.planned AND s.due_at < late_before() THEN s.due_at
          WHEN s.last_run_at < late_before() AND s.last_run_at IS DISTINCT FROM s.alerted_for
            AND NOT is_delayed_by_hold(s.tenant, s.type) AND EXISTS (
            SELECT FROM ready
            WHERE tenant = s.tenant AND type = s.type AND priority = 0 AND id = s.last_job AND attempts = 0
            OFFSET 0
          ) THEN s.last_run_at
        END AS occurrence
        OFFSET 0
      ) o
    WHERE s.tenant BETWEEN p_first AND p_last AND occurrence > coalesce(s.alerted_for, '-infinity')
      AND (s.base IS NOT NULL OR t.recurring ->> 'context' <> 'InProcess')
    FOR UPDATE OF s SKIP LOCKED
  ), marked AS (
    UPDATE schedules SET alerted_for = late.occurrence FROM late WHERE schedules.ctid = late.at
    RETURNING late.*
  )
  INSERT INTO alerts (tenant, routing_key, data)
  SELECT tenant, 'schedule.overdue', json_build_object(
    'scheduleId', id, 'jobTypeId', type_id, 'name', name, 'dueAt', iso_time(occurrence)
  )
  FROM marked;
  RETURN CASE WHEN FOUND THEN '[["alerts"]]' ELSE '[]' END;
END $$;
