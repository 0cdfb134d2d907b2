-- How many jobs a store has in each state, but for those of the types in p_hidden, counted up to p_most.
CREATE FUNCTION count_jobs(p_tenant int, p_most int, p_hidden int[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object(
    'scheduled', (
      SELECT count(*) FROM (SELECT FROM scheduled WHERE tenant = p_tenant AND type <> ALL (p_hidden) LIMIT p_most) job
    ),
    'awaiting', (
      SELECT count(*) FROM (SELECT FROM awaiting WHERE tenant = p_tenant AND type <> ALL (p_hidden) LIMIT p_most) job
    ),
    'enqueued', (
      SELECT count(*) FROM (
        SELECT FROM (SELECT * FROM lanes_of(p_tenant) WHERE type <> ALL (p_hidden) OFFSET 0) lane, LATERAL (
          SELECT FROM ready WHERE tenant = p_tenant AND type = lane.type AND priority = lane.priority OFFSET 0
        ) r
        LIMIT p_most
      ) job
    ),
    'processing', (
      SELECT count(*) FROM (SELECT FROM running WHERE tenant = p_tenant AND type <> ALL (p_hidden) LIMIT p_most) job
    ),
    'succeeded', (
      SELECT count(*) FROM (SELECT FROM history_succeeded WHERE tenant = p_tenant AND type <> ALL (p_hidden) LIMIT p_most) job
    ),
    'failed', (
      SELECT count(*) FROM (SELECT FROM history_failed WHERE tenant = p_tenant AND type <> ALL (p_hidden) LIMIT p_most) job
    ),
    'cancelled', (
      SELECT count(*) FROM (SELECT FROM history_cancelled WHERE tenant = p_tenant AND type <> ALL (p_hidden) LIMIT p_most) job
    )
  );
END $$;

-- A store's scheduled jobs that are due first. They must all be read and sorted, since no index has that order, so a
-- store that has more than p_most gets none.
CREATE FUNCTION soonest_jobs(p_tenant int, p_limit int, p_most int, p_hidden int[])
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    WITH job AS MATERIALIZED (
      SELECT id, type, run_at FROM scheduled WHERE tenant = p_tenant AND type <> ALL (p_hidden) LIMIT p_most + 1
    )
    SELECT json_build_object('id', id::text, 'name', (SELECT name FROM job_types WHERE no = type), 'at', epoch_ms(run_at))
    FROM job
    WHERE (SELECT count(*) FROM job) <= p_most
      AND type <> ALL (ARRAY(SELECT type FROM disabled_plugins WHERE tenant = p_tenant))
    ORDER BY run_at, job.id
    LIMIT p_limit
  ));
END $$;
