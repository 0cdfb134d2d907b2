-- Whether a row is a schedule at all. A plugin's own row stays, dormant, if the plugin stops recurring or
-- changes its scope, so that rolling the plugin back loses no store's override.
CREATE FUNCTION in_force(s schedules, p_recurring jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT s.base IS NOT NULL
    OR coalesce(p_recurring ->> 'scope' = CASE s.tenant WHEN 0 THEN 'platform' ELSE 'tenant' END, false)
$$;

-- What stops a store's schedules of a type, apart from a pause.
CREATE FUNCTION stopped_by(p_tenant int, p_type int) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN CASE
    WHEN (SELECT suspended FROM tenants WHERE no = p_tenant) THEN 'suspended'
    WHEN EXISTS (SELECT FROM disabled_plugins WHERE tenant = p_tenant AND type = p_type) THEN 'disabled'
    WHEN NOT has_type(p_tenant, p_type) THEN 'disabled'
  END;
END $$;

-- What stops one schedule, apart from a pause.
CREATE FUNCTION schedule_stopped_by(s schedules) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN CASE
    WHEN s.owner = 'store' AND NOT merchants_may_run(s.type) THEN 'forbidden'
    ELSE stopped_by(s.tenant, s.type)
  END;
END $$;

-- The due time of a schedule after a change: null if it is stopped, otherwise this moment or the end of its pause, with
-- "planned" false so that a scheduler computes the next run after it. With p_keep_owed, an occurrence that is already
-- due still runs, as does one that a change of zone has brought forward.
CREATE FUNCTION replan(s schedules, p_keep_owed boolean)
RETURNS TABLE (due_at timestamptz, planned boolean, past_spans jsonb) LANGUAGE plpgsql AS $$
DECLARE
  -- Not now(): an occurrence that has fired since the transaction began would be planned a second time.
  v_moment timestamptz := date_trunc('milliseconds', clock_timestamp());
BEGIN
  planned := false;
  -- The platform's own zone never changes.
  IF s.tenant <> 0 AND is_in_process(s) THEN
    past_spans := in_process_spans(s, v_moment, false);
  END IF;
  IF s.paused_until = 'infinity' OR schedule_stopped_by(s) IS NOT NULL
    OR NOT in_force(s, (SELECT recurring FROM job_types WHERE no = s.type))
  THEN
    due_at := NULL;
  ELSIF p_keep_owed AND s.due_at <= v_moment THEN
    due_at := s.due_at;
    planned := s.planned;
    past_spans := s.past_spans;
  ELSIF p_keep_owed AND s.planned AND s.past_spans IS NOT NULL THEN
    due_at := to_timestamp((s.past_spans -> 0 ->> 'from')::float8 / 1000);
    past_spans := s.past_spans;
  ELSE
    due_at := greatest(v_moment, s.paused_until - interval '1 ms');
  END IF;
  RETURN NEXT;
END $$;

-- Gives every store the type's schedule, and plans them all again. That leaves the next run of an override
-- where it was, unless the plugin now rules the override out.
CREATE FUNCTION recurrence_changed(p_type int, p_before jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  t job_types := (SELECT t FROM job_types t WHERE no = p_type);
  -- In-process runs leave no mark on the row, so nothing is owed from before a change of context.
  v_keep_owed boolean := coalesce(p_before -> 'context' = t.recurring -> 'context', true);
BEGIN
  INSERT INTO schedules (tenant, type, id)
  SELECT no, p_type, t.id FROM tenants
  WHERE id IS NOT NULL AND t.recurring ->> 'scope' = CASE no WHEN 0 THEN 'platform' ELSE 'tenant' END
  ON CONFLICT DO NOTHING;

  UPDATE schedules s SET (due_at, planned, past_spans) = (SELECT * FROM replan(s, v_keep_owed)), error = NULL
  WHERE type = p_type;
END $$;

-- Plans again those of a type's named schedules that its rights or its least interval can stop or change.
CREATE FUNCTION replan_named_schedules(p_type int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE schedules s SET (due_at, planned, past_spans) = (SELECT * FROM replan(s, true)), error = NULL
  WHERE type = p_type AND base IS NOT NULL AND (owner IS NOT NULL OR override IS NOT NULL);
END $$;

-- The job that a schedule made last. Runs that make up for an outage each wait for the one before, and of those it is
-- the one whose turn it is.
CREATE FUNCTION current_run(s schedules) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_job bigint := s.last_job;
  v_before bigint;
BEGIN
  LOOP
    SELECT parent INTO v_before FROM awaiting WHERE tenant = s.tenant AND id = v_job;
    EXIT WHEN v_before IS NULL;
    v_job := v_before;
  END LOOP;
  RETURN v_job;
END $$;

-- Everything that is known about a schedule, for lists and for nodes that run it in process.
CREATE FUNCTION describe_schedule(s schedules, t job_types) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
    'id', s.id, 'tenant', s.tenant, 'type', s.type, 'jobTypeId', t.id, 'name', t.name,
    'description', t.description, 'recurring', t.recurring, 'base', s.base, 'override', s.override,
    'data', s.data, 'dataVersion', s.data_version,
    'secretFields', t.secret_fields, 'revision', s.revision, 'triggers', s.triggers,
    'triggeredMsAgo', -storejobs.ms_until(s.triggered_at), 'stoppedBy', storejobs.schedule_stopped_by(s),
    'owner', s.owner, 'label', s.label, 'minIntervalMs', t.min_interval_ms, 'files', t.files,
    'paused', coalesce(s.paused_until > now(), false),
    'pausedUntil', CASE WHEN s.paused_until > now() AND isfinite(s.paused_until)
      THEN storejobs.epoch_ms(s.paused_until) END,
    'dueAt', storejobs.epoch_ms(s.due_at), 'planned', s.planned,
    'zoneOffsetMs', s.zone_offset_ms, 'lastWallTime', s.last_wall_time, 'pastSpans', s.past_spans,
    'lastRunAt', storejobs.epoch_ms(s.last_run_at), 'lastJobId', s.last_job::text,
    'skips', s.skips, 'lastSkippedAt', storejobs.epoch_ms(s.last_skipped_at), 'lastSkipCause', s.last_skip_cause,
    'error', s.error, 'tenantId', store.id, 'timeZone', store.time_zone
  )
  FROM storejobs.tenants store
  WHERE store.no = s.tenant
$$;

-- A store's schedules, or only the one with p_id, each with its latest runs. Null for an unknown store.
CREATE FUNCTION list_schedules(p_tenant int, p_id text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_ids text[] := CASE WHEN p_id IS NULL THEN ARRAY(SELECT id FROM schedules WHERE tenant = p_tenant)
                       ELSE ARRAY[p_id] END;
BEGIN
  IF p_tenant IS NULL THEN
    RETURN NULL;
  END IF;
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'row', describe_schedule(s, t.t),
      'now', epoch_ms(now()),
      'served', is_served(s.type),
      'lastJob', CASE WHEN s.last_job IS NOT NULL THEN (
        SELECT json_build_object(
          'id', j.id::text, 'state', j.state, 'retryAt', epoch_ms(j.retry_at),
          'error', CASE WHEN j.state <> 'succeeded' THEN coalesce(j.error, latest_error(p_tenant, j.id)) END
        )
        FROM current_run(s) run, LATERAL (
          SELECT id, state, error, NULL AS retry_at FROM finished_jobs(p_tenant, ARRAY[run])
          UNION ALL
          SELECT (job).id, state, NULL,
                 CASE WHEN state <> 'processing' AND is_backing_off((job).attempts, (job).meta) THEN (job).run_at END
          FROM live_jobs(p_tenant, ARRAY[run])
          LIMIT 1
        ) j
      ) END,
      'nodeRuns', ARRAY(
        SELECT json_build_object(
          'node', (SELECT name FROM nodes WHERE id = r.node), 'startedAt', epoch_ms(r.started_at),
          'finishedAt', epoch_ms(r.finished_at), 'skips', r.skips, 'error', r.error
        )
        FROM in_process_runs r WHERE r.tenant = p_tenant AND r.type = s.type ORDER BY r.node
      )
    )
    FROM schedules s, LATERAL (SELECT t FROM job_types t WHERE no = s.type LIMIT 1) t
    WHERE s.tenant = p_tenant AND s.id = ANY (v_ids) AND in_force(s, (t.t).recurring)
      AND ((t.t).integration IS NULL OR has_type(p_tenant, s.type))
    ORDER BY (t.t).name, s.id
  ));
END $$;
