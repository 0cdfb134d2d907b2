-- Whether a job that a schedule made has yet to end. Such jobs always have priority 0.
CREATE FUNCTION still_going(p_tenant int, p_type int, p_job bigint)
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT p_job IS NOT NULL AND (
    EXISTS (SELECT FROM storejobs.running WHERE tenant = p_tenant AND id = p_job)
    OR EXISTS (SELECT FROM storejobs.scheduled WHERE tenant = p_tenant AND id = p_job)
    OR EXISTS (SELECT FROM storejobs.awaiting WHERE tenant = p_tenant AND id = p_job)
    OR EXISTS (SELECT FROM storejobs.ready WHERE tenant = p_tenant AND type = p_type AND priority = 0 AND id = p_job)
  )
$$;

-- A page of the schedules of p_types that a node has to plan: those that are due, and those whose due time comes from
-- older zone rules than its own. A due time from newer rules is left for ten seconds to the nodes that have them. With
-- nothing to plan, it costs two index probes for each type. It takes no locks: fire_schedules checks by ctid and xmin
-- that a row is unchanged.
CREATE FUNCTION due_schedules(p_types int[], p_limit int, p_zone_rules text)
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object(
    'now', floor(date_part('epoch', now()) * 1000)::bigint,
    'types', (
      SELECT json_object_agg(no, json_build_object('recurring', recurring, 'minIntervalMs', min_interval_ms, 'files', files))
      FROM job_types WHERE no = ANY (p_types)
    ),
    'due', ARRAY(
      SELECT json_build_array(
        s.ctid, s.xmin, s.type, s.id, store.id, store.time_zone, s.base::text, s.override::text,
        epoch_ms(s.due_at), s.planned, s.zone_rules, s.zone_offset_ms, epoch_ms(s.last_run_at), s.owner, s.last_wall_time,
        s.past_spans -> 0
      )
      FROM (
          SELECT due.* FROM unnest(p_types) AS served(no), LATERAL (
            SELECT ctid, xmin, * FROM schedules
            WHERE type = served.no AND due_at <= now()
              AND (planned AND zone_rules > p_zone_rules AND due_at > now() - interval '10 s') IS NOT TRUE
            ORDER BY due_at LIMIT p_limit
          ) due
          UNION ALL
          SELECT outdated.* FROM unnest(p_types) AS served(no), LATERAL (
            -- "IS TRUE" keeps the planner off the index of due times, through which it would read every row.
            SELECT ctid, xmin, * FROM schedules
            WHERE type = served.no AND planned AND zone_rules < p_zone_rules AND (due_at > now()) IS TRUE
            ORDER BY zone_rules LIMIT p_limit
          ) outdated
        ) s,
        LATERAL (SELECT id, time_zone FROM tenants WHERE no = s.tenant LIMIT 1) store
      LIMIT p_limit
    ),
    'nextInMs', (
      SELECT ms_until(min(next.due_at))
      FROM unnest(p_types) AS type(no),
        LATERAL (SELECT due_at FROM schedules WHERE type = type.no AND due_at > now() ORDER BY due_at LIMIT 1) next
    )
  );
END $$;

-- Makes each schedule's jobs and sets its next due time, in one statement. A row that has changed since it was read, or
-- that another scheduler is firing, is left alone, so each occurrence makes one job. If the last job is waiting for a
-- retry, the occurrence makes no job but brings that retry forward, unless the job chose its time. p_runs holds an
-- array of occurrences for each schedule. A schedule with an error is left unplanned.
CREATE FUNCTION fire_schedules(
  p_rows tid[], p_writers xid[], p_runs text[], p_next float8[], p_missed boolean[], p_errors text[],
  p_zone_rules text[], p_offsets int[], p_wall_times float8[]
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_fired int;
  v_hints jsonb;
  v_further job[];
BEGIN
  WITH checked AS MATERIALIZED (
    SELECT s.*, plan.runs::float8[] AS runs, plan.next, plan.missed, plan.error, plan.zone_rules, plan.offset_ms, plan.wall_time,
           plan.runs <> '{}' AND still_going(s.tenant, s.type, s.last_job) AS overlapping
    FROM unnest(p_rows, p_writers, p_runs, p_next, p_missed, p_errors, p_zone_rules, p_offsets, p_wall_times)
           AS plan(at, writer, runs, next, missed, error, zone_rules, offset_ms, wall_time),
         LATERAL (
           SELECT ctid AS at, tenant, type, id, data, data_version, last_job
           FROM schedules WHERE ctid = plan.at AND xmin = plan.writer FOR UPDATE SKIP LOCKED
         ) s
  ), fired AS MATERIALIZED (
    SELECT *, ARRAY(SELECT nextval('job_ids') FROM unnest(runs) WHERE NOT overlapping) AS ids FROM checked
  ), moved AS (
    UPDATE schedules s
    SET due_at = to_timestamp(f.next / 1000), planned = f.error IS NULL, error = f.error, past_spans = NULL,
        zone_rules = f.zone_rules, zone_offset_ms = f.offset_ms, last_wall_time = coalesce(f.wall_time, s.last_wall_time),
        last_job = coalesce(f.ids[cardinality(f.ids)], s.last_job),
        last_run_at = coalesce(to_timestamp(f.runs[cardinality(f.ids)] / 1000), s.last_run_at),
        skips = s.skips + (f.overlapping OR f.missed)::int,
        last_skipped_at = CASE WHEN f.overlapping OR f.missed THEN now() ELSE s.last_skipped_at END,
        last_skip_cause = CASE WHEN f.overlapping THEN 'overlap' WHEN f.missed THEN 'missed' ELSE s.last_skip_cause END
    FROM fired f
    WHERE s.ctid = f.at
  ), enqueued AS (
    INSERT INTO ready
    SELECT ids[1], now(), to_timestamp(runs[1] / 1000), tenant, type, 0, 0, data,
           with_data_version(jsonb_build_object('schedule', id), data_version)
    FROM fired
    WHERE ids <> '{}'
  ), to_index AS (
    INSERT INTO lookup_backlog
    SELECT tenant, ids[1:1] FROM fired WHERE ids <> '{}' AND type = ANY (ARRAY(SELECT * FROM lookup_types()))
  ), retry_brought_forward AS (
    UPDATE scheduled SET run_at = now()
    WHERE ctid = ANY (ARRAY(
      SELECT j.ctid FROM checked c, LATERAL (
        SELECT ctid FROM scheduled
        WHERE tenant = c.tenant AND id = c.last_job AND is_backing_off(attempts, meta)
        FOR UPDATE SKIP LOCKED
      ) j
      WHERE c.overlapping
    ))
    RETURNING id
  )
  SELECT count(*),
         coalesce(jsonb_agg(jsonb_build_array('ready', tenant, type, 0, ids[1])) FILTER (WHERE ids <> '{}'), '[]')
           || CASE WHEN EXISTS (SELECT FROM retry_brought_forward) THEN '[["due", 0]]' ELSE '[]' END::jsonb,
         -- Further runs that make up for an outage each follow the one before.
         ARRAY(
           SELECT (
             ids[n], now(), to_timestamp(runs[n] / 1000), tenant, type, 0, 0, data,
             with_data_version(jsonb_build_object('schedule', id, 'after', ids[n - 1], 'always', true), data_version)
           )::job
           FROM fired, generate_series(2, cardinality(ids)) n
         )
  INTO v_fired, v_hints, v_further
  FROM fired;
  RETURN json_build_object('fired', v_fired, 'hints', v_hints || admit_new(v_further, NULL));
END $$;
