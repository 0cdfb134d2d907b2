-- A disabled plugin's held jobs are those that enabling it would start: all that are due, unless they wait for a
-- parent, or behind a job with their ordering key that cannot start either.

-- Whether the job at the front of an ordering key's line is due and waits for no parent.
CREATE FUNCTION line_can_move(p_tenant int, p_key text, p_due_by timestamptz)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce(
    (
      SELECT (holder.job).run_at <= p_due_by
      FROM order_turns turn, live_jobs(p_tenant, ARRAY[turn.job]) holder
      WHERE turn.tenant = p_tenant AND turn.key = p_key AND holder.state <> 'awaiting'
    ),
    (SELECT parent IS NULL AND run_at <= p_due_by FROM first_in_line(p_tenant, p_key, 0))
  );
END $$;

-- The held jobs of each plugin that a store has disabled, counted up to p_most. Only ready has an index by type, so
-- just the store's first p_most_read rows of scheduled and awaiting are read. "capped" says that there may be more.
CREATE FUNCTION count_held_jobs(p_tenant int, p_most int, p_most_read int)
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    WITH first_scheduled AS MATERIALIZED (
      SELECT type, run_at FROM scheduled WHERE tenant = p_tenant ORDER BY id LIMIT p_most_read
    ), first_awaiting AS MATERIALIZED (
      SELECT type, run_at, parent, order_key FROM awaiting WHERE tenant = p_tenant ORDER BY id LIMIT p_most_read
    )
    SELECT json_build_object(
      'type', plugin.type,
      'count', least(due.held, p_most),
      'capped', due.seen > p_most
        OR (SELECT count(*) FROM first_awaiting) = p_most_read
        -- While a job server is up, jobs leave scheduled as soon as they are due.
        OR ((SELECT count(*) FROM first_scheduled) = p_most_read AND NOT is_served(plugin.type))
    )
    FROM disabled_plugins plugin, LATERAL (
      SELECT count(*) AS seen,
             count(*) FILTER (WHERE order_key IS NULL OR line_can_move(p_tenant, order_key, now())) AS held
      FROM (
        SELECT NULL AS order_key FROM ready WHERE tenant = p_tenant AND type = plugin.type
        UNION ALL
        SELECT NULL FROM first_scheduled WHERE type = plugin.type AND run_at <= now()
        UNION ALL
        SELECT order_key FROM first_awaiting WHERE type = plugin.type AND run_at <= now() AND parent IS NULL
        LIMIT p_most + 1
      ) job
    ) due
    WHERE plugin.tenant = p_tenant
  ));
END $$;

-- Marks this moment, so that a discard can leave out the jobs that are made or become due while it is at work.
-- Null unless the store has the plugin disabled.
CREATE FUNCTION begin_discard(p_tenant int, p_type int) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  RETURN (
    SELECT json_build_object('tenant', p_tenant, 'lastId', nextval('job_ids'), 'dueBy', statement_timestamp())
    FROM disabled_plugins WHERE tenant = p_tenant AND type = p_type
  );
END $$;

-- Up to p_limit held jobs from one stage's table, after a place in its index. It reads at most p_most_read rows.
-- "next" is the place to go on from, as [priority, id], or null at the end. Only ready is in order of priority.
CREATE FUNCTION find_held_jobs(
  p_tenant int, p_type int, p_last_id bigint, p_due_by timestamptz,
  p_stage text, p_priority int, p_after bigint, p_limit int, p_most_read int
) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_ids bigint[];
  v_priority int := p_priority;
  v_last_read bigint;
BEGIN
  CASE p_stage
    WHEN 'awaiting' THEN
      v_ids := ARRAY(
        SELECT id FROM (
          SELECT id, type, run_at, parent, order_key FROM awaiting
          WHERE tenant = p_tenant AND id > p_after AND id <= p_last_id ORDER BY id LIMIT p_most_read
        ) job
        WHERE type = p_type AND run_at <= p_due_by AND parent IS NULL
          AND (order_key IS NULL OR line_can_move(p_tenant, order_key, p_due_by))
        ORDER BY id LIMIT p_limit
      );
      v_last_read := coalesce(v_ids[p_limit], (
        SELECT id FROM awaiting WHERE tenant = p_tenant AND id > p_after AND id <= p_last_id
        ORDER BY id OFFSET p_most_read - 1 LIMIT 1
      ));
    WHEN 'scheduled' THEN
      v_ids := ARRAY(
        SELECT id FROM (
          SELECT id, type, run_at FROM scheduled
          WHERE tenant = p_tenant AND id > p_after AND id <= p_last_id ORDER BY id LIMIT p_most_read
        ) job
        WHERE type = p_type AND run_at <= p_due_by
        ORDER BY id LIMIT p_limit
      );
      v_last_read := coalesce(v_ids[p_limit], (
        SELECT id FROM scheduled WHERE tenant = p_tenant AND id > p_after AND id <= p_last_id
        ORDER BY id OFFSET p_most_read - 1 LIMIT 1
      ));
    WHEN 'ready' THEN
      SELECT array_agg(id) FILTER (WHERE id <= p_last_id AND run_at <= p_due_by),
             (array_agg(priority))[p_limit], (array_agg(id))[p_limit]
      INTO v_ids, v_priority, v_last_read
      FROM (
        SELECT id, priority, run_at FROM ready
        WHERE tenant = p_tenant AND type = p_type AND (priority, id) > (p_priority, p_after)
        ORDER BY priority, id LIMIT p_limit
      ) job;
  END CASE;
  RETURN json_build_object(
    'ids', coalesce(v_ids, '{}'),
    'next', CASE WHEN v_last_read IS NOT NULL THEN json_build_array(v_priority, v_last_read) END
  );
END $$;

-- Cancels those of these jobs that still wait and are still due by p_due_by: a later call under a job's key may
-- have given it new work. It waits for no job's row, and "moving" is the jobs that it could not get hold of.
-- Null if the plugin has been enabled meanwhile.
CREATE FUNCTION discard_jobs(p_tenant int, p_type int, p_due_by timestamptz, p_ids bigint[])
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_jobs job[];
  v_rest bigint[];
  v_hints jsonb;
BEGIN
  -- Enabling waits for this lock, so nothing is discarded after it.
  PERFORM FROM disabled_plugins WHERE tenant = p_tenant AND type = p_type FOR KEY SHARE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  v_jobs := ARRAY(SELECT j FROM take_awaiting(p_tenant, p_ids, p_due_by) j);
  v_jobs := v_jobs || ARRAY(SELECT j FROM take_scheduled(p_tenant, p_ids, p_due_by) j);
  v_jobs := v_jobs || ARRAY(SELECT j FROM take_ready(p_tenant, p_ids, p_due_by) j);
  v_hints := end_cancelled(p_tenant, v_jobs, 'It was held while its plugin was disabled, and was discarded.');
  v_rest := ARRAY(SELECT unnest(p_ids) EXCEPT SELECT id FROM unnest(v_jobs));
  RETURN json_build_object(
    'discarded', cardinality(v_jobs),
    'moving', ARRAY(
      SELECT (job).id FROM live_jobs(p_tenant, v_rest) WHERE state <> 'processing' AND (job).run_at <= p_due_by
    ),
    'hints', v_hints
  );
END $$;
