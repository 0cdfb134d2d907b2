-- How many jobs a store has in each state, counted up to p_most.
CREATE FUNCTION count_jobs(p_tenant_id text, p_most int) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN json_build_object(
    'scheduled', (SELECT count(*) FROM (SELECT FROM scheduled WHERE tenant = v_tenant LIMIT p_most) job),
    'awaiting', (SELECT count(*) FROM (SELECT FROM awaiting WHERE tenant = v_tenant LIMIT p_most) job),
    'enqueued', (SELECT count(*) FROM (SELECT FROM ready WHERE tenant = v_tenant LIMIT p_most) job),
    'processing', (SELECT count(*) FROM (SELECT FROM running WHERE tenant = v_tenant LIMIT p_most) job),
    'succeeded', (SELECT count(*) FROM (SELECT FROM history_succeeded WHERE tenant = v_tenant LIMIT p_most) job),
    'failed', (SELECT count(*) FROM (SELECT FROM history_failed WHERE tenant = v_tenant LIMIT p_most) job),
    'cancelled', (SELECT count(*) FROM (SELECT FROM history_cancelled WHERE tenant = v_tenant LIMIT p_most) job)
  );
END $$;

-- The types whose jobs have failed in the last week, for good or with attempts left, and have not succeeded
-- since. They are found among the latest failures only; "since" looks further back.
CREATE FUNCTION failing_types(p_tenant_id text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_week_ago timestamptz := now() - interval '168 hours';
  v_unrolled timestamptz := (SELECT until FROM roll_up);
BEGIN
  RETURN to_json(ARRAY(
    WITH latest_error AS MATERIALIZED (
      SELECT job, at FROM attempt_errors
      WHERE tenant = v_tenant AND at > v_week_ago AND error ->> 'code' IS DISTINCT FROM 'job_interrupted'
      ORDER BY at DESC LIMIT 200
    ), lane AS MATERIALIZED (
      SELECT * FROM lanes_of(v_tenant)
    ), failure AS MATERIALIZED (
      (
        SELECT type, id, finished_at AS at FROM history_failed
        WHERE tenant = v_tenant AND finished_at > v_week_ago
        ORDER BY finished_at DESC LIMIT 1000
      )
      UNION ALL
      SELECT live.type, e.job, e.at
      FROM latest_error e, LATERAL (
        SELECT type FROM scheduled WHERE tenant = v_tenant AND id = e.job
        UNION ALL
        SELECT type FROM running WHERE tenant = v_tenant AND id = e.job
        UNION ALL
        SELECT lane.type FROM lane, LATERAL (
          SELECT FROM ready
          WHERE tenant = v_tenant AND type = lane.type AND priority = lane.priority AND id = e.job
          LIMIT 1
        ) enqueued
        LIMIT 1
      ) live
    ), latest_failure AS MATERIALIZED (
      SELECT latest.*, coalesce(
        (
          SELECT finished_at FROM history_succeeded
          WHERE tenant = v_tenant AND type = latest.type AND finished_at >= v_unrolled
          ORDER BY finished_at DESC LIMIT 1
        ),
        (SELECT at FROM last_successes WHERE tenant = v_tenant AND type = latest.type),
        '-infinity'
      ) AS succeeded_at
      FROM (SELECT DISTINCT ON (type) * FROM failure ORDER BY type, at DESC) latest
    )
    SELECT json_build_object(
      'jobTypeId', t.id, 'name', t.name, 'jobId', s.id::text,
      'error', (
        SELECT error ->> 'message' FROM attempt_errors WHERE tenant = v_tenant AND job = s.id ORDER BY no DESC LIMIT 1
      ),
      'since', epoch_ms(coalesce(first_error.at, s.at))
    )
    FROM latest_failure s,
      LATERAL (SELECT id, name FROM job_types WHERE no = s.type LIMIT 1) t,
      LATERAL (
        SELECT min(at) FILTER (WHERE at > s.succeeded_at) AS at FROM attempt_errors
        WHERE tenant = v_tenant AND job = ANY (ARRAY[
          (SELECT id FROM failure WHERE type = s.type AND at > s.succeeded_at ORDER BY at LIMIT 1),
          (
            SELECT id FROM history_failed
            WHERE tenant = v_tenant AND type = s.type AND finished_at > s.succeeded_at
            ORDER BY finished_at LIMIT 1
          )
        ])
      ) first_error
    WHERE s.at > s.succeeded_at AND NOT EXISTS (SELECT FROM disabled_plugins WHERE tenant = v_tenant AND type = s.type)
    ORDER BY s.at DESC
  ));
END $$;

-- For each enabled type with enqueued jobs, when the first in line became due.
CREATE FUNCTION queue_heads(p_tenant_id text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object('jobTypeId', t.id, 'name', t.name, 'served', is_served(t.no), 'since', epoch_ms(head.due))
    FROM (
      SELECT lane.type, min(greatest(job.run_at, job.created_at)) AS due
      FROM lanes_of(v_tenant) lane, LATERAL (
        SELECT run_at, created_at FROM ready
        WHERE tenant = lane.tenant AND type = lane.type AND priority = lane.priority AND id = lane.first_id
        LIMIT 1
      ) job
      GROUP BY lane.type
    ) head, LATERAL (SELECT * FROM job_types WHERE no = head.type LIMIT 1) t
    WHERE NOT EXISTS (SELECT FROM disabled_plugins WHERE tenant = v_tenant AND type = head.type)
    ORDER BY head.due
  ));
END $$;

-- A store's scheduled jobs that are due first. They must all be read and sorted, since no index has that order, so a
-- store that has more than p_most gets none.
CREATE FUNCTION soonest_jobs(p_tenant_id text, p_limit int, p_most int)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN to_json(ARRAY(
    WITH job AS MATERIALIZED (SELECT id, type, run_at FROM scheduled WHERE tenant = v_tenant LIMIT p_most + 1)
    SELECT json_build_object('id', id::text, 'name', (SELECT name FROM job_types WHERE no = type), 'at', epoch_ms(run_at))
    FROM job
    WHERE (SELECT count(*) FROM job) <= p_most
      AND type <> ALL (ARRAY(SELECT type FROM disabled_plugins WHERE tenant = v_tenant))
    ORDER BY run_at, job.id
    LIMIT p_limit
  ));
END $$;

-- What tells one cause of failure from another: the start of the message, without the words that
-- differ from job to job, which are those with a digit or an @.
CREATE FUNCTION cause_of(p_error text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT md5(regexp_replace(left(coalesce(p_error, ''), 200), '[!-~]*[0-9@][!-~]*', '#', 'g'))
$$;

-- A store's latest p_most failed jobs, by type and cause, the most frequent first.
CREATE FUNCTION failure_groups(p_tenant_id text, p_most int) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'jobTypeId', t.id, 'name', t.name, 'cause', g.cause, 'error', g.error, 'count', g.count,
      'firstAt', epoch_ms(g.first_at), 'lastAt', epoch_ms(g.last_at)
    )
    FROM (
      SELECT type, cause_of(error) AS cause, count(*), min(finished_at) AS first_at, max(finished_at) AS last_at,
             (array_agg(error ORDER BY finished_at DESC))[1] AS error
      FROM (
        SELECT type, error, finished_at FROM history_failed
        WHERE tenant = v_tenant ORDER BY finished_at DESC LIMIT p_most
      ) latest
      GROUP BY 1, 2
    ) g, LATERAL (SELECT id, name FROM job_types WHERE no = g.type LIMIT 1) t
    ORDER BY g.count DESC, g.last_at DESC
  ));
END $$;
