-- Where these jobs or batches stand, in one snapshot. An id that is neither gives no row.
CREATE FUNCTION parent_states(p_tenant int, p_ids bigint[])
RETURNS TABLE (id bigint, is_batch boolean, state text, result text, error text) LANGUAGE sql STABLE AS $$
  SELECT id, true, storejobs.batch_state(b),
         json_build_object('total', total, 'succeeded', succeeded, 'failed', failed, 'cancelled', cancelled)::text, NULL
  FROM unnest(p_ids) AS wanted(no), LATERAL (
    SELECT b, b.* FROM storejobs.batches b WHERE tenant = p_tenant AND id = wanted.no LIMIT 1
  ) batch
  UNION ALL
  SELECT id, false, state, result, error FROM storejobs.finished_jobs(p_tenant, p_ids)
  UNION ALL
  SELECT (job).id, false, state, NULL, NULL FROM storejobs.live_jobs(p_tenant, p_ids)
$$;

-- "job", "batch", or null if the store has neither.
CREATE FUNCTION parent_kind(p_tenant_id text, p_id bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN (SELECT to_json(CASE WHEN is_batch THEN 'batch' ELSE 'job' END) FROM parent_states(v_tenant, ARRAY[p_id]) LIMIT 1);
END $$;

-- Whether a job or a batch waits for any id in this range.
CREATE FUNCTION is_awaited(p_first bigint, p_last bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM awaiting WHERE parent BETWEEN p_first AND p_last)
    OR EXISTS (SELECT FROM batches WHERE parent BETWEEN p_first AND p_last);
END $$;

-- For settle, once it holds its rows: asks for the children of these jobs to be looked at. Ids that are settled
-- together lie close together, so one probe usually shows that none has any.
CREATE FUNCTION note_parents(p_tenants int[], p_ids bigint[]) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  IF (SELECT is_awaited(min(id), max(id)) FROM unnest(p_ids) id) THEN
    INSERT INTO follow_ups (tenant, kind, ids)
    SELECT tenant, 'parent', array_agg(id) FROM unnest(p_tenants, p_ids) AS j(tenant, id)
    WHERE is_awaited(id, id)
    GROUP BY tenant;
    IF FOUND THEN
      RETURN follow_up_in(0);
    END IF;
  END IF;
  RETURN '[]';
END $$;

-- Deals with whatever waits for these jobs or batches, if they have ended. A child that runs however its parent
-- ends is released. The others are released by success, go on waiting after a failure, since the parent can be
-- retried, and are cancelled if the parent was cancelled or deleted.
CREATE FUNCTION release_children(p_tenant int, p_parents bigint[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  c_most CONSTANT int := 500;
  v_unsettled bigint[];
  v_children job[];
  v_released job[] := '{}';
  v_more bigint[] := '{}';
  v_locked bigint[] := '{}';
  v_hints jsonb := '[]';
  p record;
BEGIN
  p_parents := ARRAY(SELECT id FROM unnest(p_parents) id WHERE is_awaited(id, id));
  v_more := p_parents[c_most + 1:];
  p_parents := p_parents[:c_most];
  -- A running parent that can be locked is not being settled, so its settle will come later and see the child.
  v_unsettled := ARRAY(
    SELECT j.id FROM unnest(p_parents) AS wanted(id), LATERAL (
      SELECT id FROM running WHERE tenant = p_tenant AND id = wanted.id FOR KEY SHARE SKIP LOCKED
    ) j
  );

  FOR p IN
    SELECT DISTINCT ON (id) id, is_batch, coalesce(state, 'deleted') AS state, result, error
    FROM (
      SELECT * FROM parent_states(p_tenant, p_parents)
      UNION ALL
      SELECT unnest(p_parents), NULL, NULL, NULL, NULL
    ) s
    ORDER BY id, s.state NULLS LAST
  LOOP
    IF p.state = 'processing' AND NOT p.is_batch AND p.id <> ALL (v_unsettled) THEN
      v_locked := v_locked || p.id;
    END IF;
    CONTINUE WHEN p.state NOT IN ('succeeded', 'failed', 'cancelled', 'deleted');
    IF cardinality(v_released) >= c_most THEN
      v_more := v_more || p.id;
      CONTINUE;
    END IF;

    WITH taken AS (
      DELETE FROM awaiting
      WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM awaiting
        WHERE parent = p.id AND NOT key_unchecked AND (p.state <> 'failed' OR meta ? 'always')
        ORDER BY id LIMIT c_most FOR UPDATE SKIP LOCKED
      ))
      RETURNING *
    )
    SELECT ARRAY(
      SELECT (
        id, created_at, CASE WHEN meta ? 'schedule' THEN run_at ELSE greatest(run_at, now()) END,
        tenant, type, attempts, priority, data,
        CASE WHEN p.state <> 'succeeded' AND NOT meta ? 'always' THEN meta
          ELSE meta || jsonb_build_object('parent', jsonb_build_object('state', p.state, 'result', p.result, 'error', p.error))
        END
      )::job
      FROM taken
    ) INTO v_children;

    IF p.state = 'succeeded' THEN
      v_released := v_released || v_children;
    ELSE
      v_released := v_released || ARRAY(SELECT j FROM unnest(v_children) j WHERE j.meta ? 'always');
      v_hints := v_hints || end_cancelled(
        p_tenant, ARRAY(SELECT j FROM unnest(v_children) j WHERE NOT j.meta ? 'always'),
        format('It was waiting for %s, which was %s.', p.id, p.state)
      );
    END IF;

    CONTINUE WHEN NOT is_awaited(p.id, p.id);
    v_hints := v_hints || release_batches(p_tenant, p.id, p.state);
    IF cardinality(v_children) = c_most THEN
      v_more := v_more || p.id;
    ELSIF EXISTS (
      SELECT FROM awaiting WHERE parent = p.id AND NOT key_unchecked AND (p.state <> 'failed' OR meta ? 'always')
      UNION ALL
      SELECT FROM batches WHERE parent = p.id AND (p.state <> 'failed' OR meta ? 'always')
    ) THEN
      v_locked := v_locked || p.id;
    END IF;
  END LOOP;

  RETURN v_hints || admit(v_released, NULL)
    || ask_follow_up(p_tenant, 'parent', v_more, NULL, 0) || ask_again(p_tenant, 'parent', v_locked, NULL);
END $$;
