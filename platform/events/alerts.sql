-- Alerts wait in a table until a job server has published them as events, so that none is lost. None is
-- written while nothing subscribes.
CREATE FUNCTION alerts_wanted() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM subscriptions WHERE type > 0 AND active AND bindings @> '[{"exchange": "storejobs"}]');
END $$;

-- Raises an alert for each of these jobs that has failed, unless an alert led to the job: a broken mail server would
-- otherwise turn each alert into another.
CREATE FUNCTION alert_failures(p_ended ending[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_ids bigint[] := ARRAY(
    SELECT id FROM unnest(p_ended)
    WHERE state = 'failed' AND strpos(coalesce(meta ->> 'context', ''), '"storejobs.alert":') = 0
  );
BEGIN
  IF v_ids = '{}' OR NOT alerts_wanted() THEN
    RETURN '[]';
  END IF;
  INSERT INTO alerts (tenant, routing_key, data)
  SELECT h.tenant, 'job.failed', json_build_object(
    'jobId', h.id::text, 'jobTypeId', t.id, 'name', t.name, 'attempts', h.attempts::text, 'error', coalesce(h.error, '')
  )
  FROM history_failed h, LATERAL (SELECT id, name FROM job_types WHERE no = h.type LIMIT 1) t
  WHERE h.id = ANY (v_ids) AND h.tenant + 0 = ANY (ARRAY(SELECT DISTINCT tenant FROM unnest(p_ended)));
  RETURN '[["alerts"]]';
END $$;

-- Raises one alert for each occurrence that has had no job made for it, or whose job has not started, after
-- p_late. An occurrence that is held on purpose has no due time, and so is not late.
CREATE FUNCTION alert_overdue(p_late interval) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF NOT alerts_wanted() THEN
    RETURN;
  END IF;
  WITH late AS MATERIALIZED (
    SELECT s.*, t.id AS type_id, t.name
    FROM job_types t, LATERAL (
      SELECT ctid AS at, tenant, id, occurrence
      FROM schedules, LATERAL (
        SELECT CASE
          WHEN planned AND due_at < now() - p_late THEN due_at
          WHEN last_run_at < now() - p_late AND last_run_at IS DISTINCT FROM alerted_for AND EXISTS (
            SELECT FROM ready
            WHERE tenant = schedules.tenant AND type = t.no AND priority = 0 AND id = last_job AND attempts = 0
            OFFSET 0
          ) THEN last_run_at
        END AS occurrence
        OFFSET 0
      ) o
      WHERE type = t.no AND due_at IS NOT NULL AND occurrence > coalesce(alerted_for, '-infinity')
      FOR UPDATE OF schedules SKIP LOCKED
    ) s
    WHERE t.no > 0 AND t.recurring ->> 'context' IS DISTINCT FROM 'InProcess'
  ), marked AS (
    UPDATE schedules SET alerted_for = late.occurrence FROM late WHERE schedules.ctid = late.at
    RETURNING late.*
  )
  INSERT INTO alerts (tenant, routing_key, data)
  SELECT tenant, 'schedule.overdue', json_build_object(
    'scheduleId', id, 'jobTypeId', type_id, 'name', name,
    'dueAt', to_char(occurrence AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
  )
  FROM marked;
END $$;
