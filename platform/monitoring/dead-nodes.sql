-- The latest p_most_nodes that died in the last day, each with p_most_jobs of the jobs that it held.
CREATE FUNCTION list_dead_nodes(p_most_nodes int, p_most_jobs int) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_ids int[] := ARRAY(
    SELECT id FROM dead_nodes WHERE given_up_at > now() - interval '24 hours' ORDER BY given_up_at DESC, id DESC
  );
BEGIN
  RETURN json_build_object('unshown', greatest(cardinality(v_ids) - p_most_nodes, 0), 'nodes', ARRAY(
    SELECT json_build_object(
      'name', n.name, 'contexts', n.contexts, 'hung', n.hung,
      'startedAt', epoch_ms(n.started_at), 'lastBeatAt', epoch_ms(n.beat_at), 'givenUpAt', epoch_ms(n.given_up_at),
      'outcomes', ARRAY(
        SELECT json_build_object('outcome', outcome, 'count', count(*))
        FROM dead_node_jobs WHERE node = n.id GROUP BY outcome ORDER BY outcome
      ),
      'unlistedJobs', (SELECT greatest(count(*) - p_most_jobs, 0) FROM dead_node_jobs WHERE node = n.id),
      'jobs', ARRAY(
        SELECT json_build_object(
          'id', held.job::text, 'name', (SELECT name FROM job_types WHERE no = held.type), 'outcome', held.outcome,
          'tenantId', store.id,
          'state', coalesce(
            (SELECT state FROM finished_jobs(held.tenant, ARRAY[held.job])),
            (SELECT state FROM live_jobs(held.tenant, ARRAY[held.job]))
          )
        )
        FROM (SELECT * FROM dead_node_jobs WHERE node = n.id ORDER BY outcome = 'returned', job LIMIT p_most_jobs) held,
          LATERAL (SELECT id FROM tenants WHERE no = held.tenant AND id IS NOT NULL LIMIT 1) store
        ORDER BY held.outcome = 'returned', held.job
      )
    )
    FROM dead_nodes n
    WHERE n.id = ANY (v_ids[:p_most_nodes])
    ORDER BY n.given_up_at DESC, n.id DESC
  ));
END $$;
