-- The one rule of health. The overview asks it about one store, and health-watch.sql asks it about all of them, for
-- the list of stores, the metrics, the command "doctor" and the alerts.

-- What has been due since before this is late.
CREATE FUNCTION late_before() RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT now() - interval '5 minutes'
$$;

-- Since when a job could have started.
CREATE FUNCTION due_since(p_run_at timestamptz, p_created_at timestamptz, p_meta jsonb)
RETURNS timestamptz LANGUAGE sql IMMUTABLE AS $$
  SELECT greatest(p_run_at, p_created_at, to_timestamp((p_meta ->> 'ranUntil')::float8 / 1000))
$$;

-- Since when a job has kept putting itself off. Null until it has done so three times: one long wait is its own choice.
CREATE FUNCTION put_off_since(p_meta jsonb) RETURNS timestamptz LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN p_meta ? 'notBefore' AND (p_meta #>> '{putOff,times}')::int >= 3
    THEN to_timestamp((p_meta #>> '{putOff,since}')::float8 / 1000) END
$$;

-- A store's types whose jobs do not get on, each with the job that has waited longest. Only the front of each lane is
-- read: its jobs are the oldest, unless they have only just become due.
CREATE FUNCTION late_types(p_tenant int)
RETURNS TABLE (type int, kind text, since timestamptz, job bigint, meta jsonb) LANGUAGE sql STABLE AS $$
  WITH unfinished AS MATERIALIZED (
    SELECT lane.type, front.id, front.meta, storejobs.due_since(front.run_at, front.created_at, front.meta) AS due
    FROM storejobs.lanes_of(p_tenant) lane, LATERAL (
      SELECT id, run_at, created_at, meta FROM storejobs.ready
      WHERE tenant = p_tenant AND type = lane.type AND priority = lane.priority AND id >= lane.first_id
      ORDER BY id LIMIT 500
    ) front
    UNION ALL
    -- Job servers enqueue what is due at once, so a store's scheduled jobs are read only while they do not.
    -- "IS TRUE" keeps the planner off the index of due times, which has every store's jobs.
    SELECT type, id, meta, storejobs.due_since(run_at, created_at, meta) FROM storejobs.scheduled
    WHERE tenant = p_tenant AND (run_at < storejobs.late_before()) IS TRUE
      AND (SELECT min(run_at) FROM storejobs.scheduled) < storejobs.late_before()
    UNION ALL
    (
      SELECT type, id, meta, NULL FROM storejobs.scheduled
      WHERE tenant = p_tenant AND meta -> 'putOff' IS NOT NULL ORDER BY id LIMIT 2000
    )
    UNION ALL
    SELECT type, id, meta, NULL FROM storejobs.running WHERE tenant = p_tenant AND started_at >= storejobs.late_before()
  )
  SELECT oldest.type, why.kind, oldest.due, oldest.id, oldest.meta
  FROM (SELECT DISTINCT ON (type) * FROM unfinished WHERE due IS NOT NULL ORDER BY type, due, id) oldest, LATERAL (
    SELECT CASE
      WHEN EXISTS (SELECT FROM storejobs.disabled_plugins WHERE tenant = p_tenant AND type = oldest.type OFFSET 0)
        THEN 'disabled'
      WHEN storejobs.is_served_for(oldest.type, oldest.meta) THEN 'late'
      ELSE 'unserved'
    END AS kind
    OFFSET 0
  ) why
  WHERE why.kind = 'unserved' OR oldest.due < storejobs.late_before()
  UNION ALL
  (
    SELECT DISTINCT ON (type) type, 'putOff', storejobs.put_off_since(meta) AS since, id, meta FROM unfinished
    WHERE storejobs.put_off_since(meta) < storejobs.late_before()
    ORDER BY type, since, id
  )
$$;

-- A store's enabled types whose jobs have failed in the last week, for good or with attempts left, and have not
-- succeeded since. They are found among the latest failures only; "since" looks further back.
CREATE FUNCTION failing_types(p_tenant int)
RETURNS TABLE (failing_type int, since timestamptz, latest_job bigint) LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_week_ago timestamptz := now() - interval '168 hours';
  v_unrolled timestamptz := (SELECT until FROM roll_up);
BEGIN
  RETURN QUERY
  WITH latest_error AS MATERIALIZED (
    SELECT job, at FROM attempt_errors
    WHERE tenant = p_tenant AND at > v_week_ago AND error ->> 'code' IS DISTINCT FROM 'job_interrupted'
    ORDER BY at DESC LIMIT 200
  ), failed AS MATERIALIZED (
    SELECT type, id, finished_at AS at FROM history_failed
    WHERE tenant = p_tenant AND finished_at > v_week_ago
    ORDER BY finished_at DESC LIMIT 1000
  ), failure AS MATERIALIZED (
    TABLE failed
    UNION ALL
    SELECT (live.job).type, (live.job).id, (SELECT max(at) FROM latest_error WHERE job = (live.job).id)
    FROM (SELECT ARRAY(SELECT job FROM latest_error EXCEPT SELECT id FROM failed) AS ids OFFSET 0) unfinished,
      LATERAL (SELECT job FROM live_jobs(p_tenant, unfinished.ids) WHERE unfinished.ids <> '{}' OFFSET 0) live
    WHERE NOT is_past_errors(p_tenant, (live.job).id, (live.job).meta)
  ), latest_failure AS MATERIALIZED (
    SELECT latest.*, coalesce(
      (
        SELECT finished_at FROM history_succeeded
        WHERE tenant = p_tenant AND type = latest.type AND finished_at >= v_unrolled
        ORDER BY finished_at DESC LIMIT 1
      ),
      (SELECT at FROM last_successes WHERE tenant = p_tenant AND type = latest.type),
      '-infinity'
    ) AS succeeded_at
    FROM (SELECT DISTINCT ON (type) * FROM failure ORDER BY type, at DESC) latest
  )
  SELECT s.type, coalesce(first_error.at, s.at), s.id
  FROM latest_failure s, LATERAL (
    SELECT min(at) FILTER (WHERE at > s.succeeded_at) AS at FROM attempt_errors
    WHERE tenant = p_tenant AND job = ANY (ARRAY[
      (SELECT id FROM failure WHERE type = s.type AND at > s.succeeded_at ORDER BY at LIMIT 1),
      (
        SELECT id FROM history_failed
        WHERE tenant = p_tenant AND type = s.type AND finished_at > s.succeeded_at
        ORDER BY finished_at LIMIT 1
      )
    ])
  ) first_error
  WHERE s.at > s.succeeded_at AND NOT EXISTS (SELECT FROM disabled_plugins WHERE tenant = p_tenant AND type = s.type)
    AND has_type(p_tenant, s.type);
END $$;

-- A store's schedules that cannot be read, that no job server has attended to, or whose in-process run has failed.
-- One that is held on purpose has no due time.
CREATE FUNCTION troubled_schedules(p_tenant int)
RETURNS TABLE (type int, kind text, since timestamptz, schedule text, error text) LANGUAGE sql STABLE AS $$
  SELECT type, 'broken', NULL::timestamptz, id, error FROM storejobs.schedules WHERE tenant = p_tenant AND error IS NOT NULL
  UNION ALL
  SELECT type, 'overdue', due_at, id, NULL FROM storejobs.schedules s
  WHERE tenant = p_tenant AND error IS NULL AND (due_at < storejobs.late_before()) IS TRUE
    AND (base IS NOT NULL OR (SELECT recurring ->> 'context' FROM storejobs.job_types WHERE no = s.type) <> 'InProcess')
  UNION ALL
  SELECT run.type, 'failing', run.started_at, s.id, run.error
  FROM storejobs.in_process_runs run, LATERAL (
    SELECT id FROM storejobs.schedules
    WHERE tenant = p_tenant AND type + 0 = run.type AND base IS NULL AND due_at IS NOT NULL LIMIT 1
  ) s
  WHERE run.tenant = p_tenant AND run.error IS NOT NULL
$$;

-- A store's enabled types whose integration is held.
CREATE FUNCTION held_types(p_tenant int)
RETURNS TABLE (type int, kind text, since timestamptz, job bigint) LANGUAGE sql STABLE AS $$
  SELECT t.no, h.reason, h.since, CASE WHEN h.culprit_type = t.no AND storejobs.is_live(p_tenant, h.culprit) THEN h.culprit END
  FROM storejobs.integration_holds h, unnest(storejobs.types_of_integration(h.integration)) t(no)
  WHERE h.tenant = p_tenant AND h.reason IS NOT NULL
    AND NOT EXISTS (SELECT FROM storejobs.disabled_plugins WHERE tenant = p_tenant AND type = t.no OFFSET 0)
$$;

-- What is wrong in a store that is not suspended: a row for each type and kind, with the job or schedule to look at.
-- "may_alert" says that the job is late, and that neither an alert nor a hold led to it. A hold stands for the failures
-- and the lateness that come with it.
CREATE FUNCTION concerns_of(p_tenant int)
RETURNS TABLE (type int, kind text, since timestamptz, job bigint, schedule text, error text, may_alert boolean)
LANGUAGE sql STABLE AS $$
  SELECT DISTINCT ON (type, kind) *
  FROM (
    SELECT type, kind, since, job, NULL AS schedule, NULL AS error,
           since < storejobs.late_before() AND NOT storejobs.comes_from_alert(meta)
             AND NOT (kind IN ('late', 'putOff') AND storejobs.is_delayed_by_hold(p_tenant, type))
    FROM storejobs.late_types(p_tenant)
    UNION ALL
    SELECT type, kind, since, job, NULL, NULL, false FROM storejobs.held_types(p_tenant)
    UNION ALL
    SELECT failing_type, 'failing', since, latest_job, NULL, NULL, false FROM storejobs.failing_types(p_tenant)
    UNION ALL
    SELECT type, kind, since, NULL, schedule, error, false FROM storejobs.troubled_schedules(p_tenant)
  ) concern
  WHERE kind NOT IN ('failing', 'late', 'putOff') OR storejobs.hold_reason(p_tenant, type) IS NULL
  ORDER BY type, kind, since
$$;

-- A store's concerns for its overview, the oldest first, but for those about the types in p_hidden. A hold is
-- listed once, under its integration's name.
CREATE FUNCTION list_concerns(p_tenant int, p_hidden int[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'kind', c.kind, 'name', coalesce(c.integration ->> 'name', (SELECT name FROM job_types WHERE no = c.type)),
      'integrationId', c.integration ->> 'id', 'since', epoch_ms(c.since),
      'jobId', c.job::text, 'scheduleId', c.schedule, 'scheduleError', c.error,
      'jobError', CASE WHEN (c.kind = 'failing' OR c.integration IS NOT NULL) AND c.job IS NOT NULL
        THEN error_to_mask(p_tenant, c.job, retried_error(p_tenant, c.job, NULL)) END
    )
    FROM (
      SELECT DISTINCT ON (kind, coalesce(-held.integration, type)) concern.*, name_integration(held.integration) AS integration
      FROM concerns_of(p_tenant) concern
      LEFT JOIN LATERAL (
        SELECT integration FROM job_types WHERE no = concern.type AND concern.kind = hold_reason(p_tenant, no) LIMIT 1
      ) held ON true
      WHERE type <> ALL (p_hidden)
      ORDER BY kind, coalesce(-held.integration, type), job
    ) c
    ORDER BY c.since, c.type
  ));
END $$;
