-- The state of a job or batch, in one snapshot. An id that is neither gives no row.
CREATE FUNCTION parent_state(p_tenant int, p_id bigint)
RETURNS TABLE (is_batch boolean, state text) LANGUAGE sql STABLE AS $$
  SELECT false, state FROM storejobs.live_jobs(p_tenant, ARRAY[p_id])
  UNION ALL
  SELECT true, storejobs.batch_state(b) FROM storejobs.batches b WHERE tenant = p_tenant AND id = p_id
  UNION ALL
  SELECT false, state FROM storejobs.finished_jobs(p_tenant, ARRAY[p_id])
  LIMIT 1
$$;

-- "job", "batch", null if the store has neither, or "noStore".
CREATE FUNCTION parent_kind(p_tenant_id text, p_id bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no_or_null(p_tenant_id);
BEGIN
  IF v_tenant IS NULL THEN
    RETURN '"noStore"';
  END IF;
  RETURN (SELECT to_json(CASE WHEN is_batch THEN 'batch' ELSE 'job' END) FROM parent_state(v_tenant, p_id));
END $$;

-- The meta of each job and batch that waits for a parent. "+ 0" keeps the planner to the indexes of parents.
CREATE FUNCTION children_of(p_tenant int, p_parent bigint)
RETURNS TABLE (key_unchecked boolean, meta jsonb) LANGUAGE sql STABLE AS $$
  SELECT key_unchecked, meta FROM storejobs.awaiting WHERE parent = p_parent AND tenant + 0 = p_tenant
  UNION ALL
  SELECT false, meta FROM storejobs.batches WHERE parent = p_parent AND tenant + 0 = p_tenant
  OFFSET 0
$$;

CREATE FUNCTION is_awaited(p_tenant int, p_id bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM children_of(p_tenant, p_id));
END $$;

-- For settle, once it holds its rows: asks for the children of these jobs to be looked at. Ids that are settled
-- together lie close together, so one probe over all stores usually shows that none has any.
CREATE FUNCTION note_parents(p_tenants int[], p_ids bigint[]) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  PERFORM FROM (SELECT min(id) AS first, max(id) AS last FROM unnest(p_ids) id) ids
  WHERE EXISTS (SELECT FROM awaiting WHERE parent BETWEEN first AND last)
     OR EXISTS (SELECT FROM batches WHERE parent BETWEEN first AND last)
     OR EXISTS (SELECT FROM job_steps WHERE child BETWEEN first AND last AND state = 'waiting');
  IF FOUND THEN
    INSERT INTO follow_ups (tenant, kind, ids)
    SELECT tenant, 'parent', array_agg(id) FROM unnest(p_tenants, p_ids) AS j(tenant, id)
    WHERE EXISTS (
      SELECT FROM children_of(j.tenant, j.id)
      UNION ALL
      SELECT FROM job_steps WHERE child = j.id AND state = 'waiting' AND tenant + 0 = j.tenant
    )
    GROUP BY tenant;
  END IF;
  RETURN CASE WHEN FOUND THEN follow_up_in(0) ELSE '[]' END;
END $$;

-- Those of these jobs and batches that have ended, and how. A job is "settling" if its outcome may be on its way:
-- that settle could miss a child that has just been attached. One that can be locked will see the child.
CREATE FUNCTION parent_endings(p_tenants int[], p_ids bigint[])
RETURNS TABLE (tenant int, id bigint, state text, result text, error text) LANGUAGE plpgsql /* inner */ AS $$
#variable_conflict use_column
DECLARE
  v_stores int[] := ARRAY(SELECT DISTINCT unnest(p_tenants));
BEGIN
  RETURN QUERY
    WITH finished AS MATERIALIZED (
      SELECT tenant, id, state, result, error FROM history WHERE id = ANY (p_ids) AND tenant + 0 = ANY (v_stores)
    )
    TABLE finished
    UNION ALL
    SELECT other.tenant, other.id, found.state, found.result, NULL
    FROM (SELECT unnest(p_tenants) AS tenant, unnest(p_ids) AS id EXCEPT SELECT tenant, id FROM finished) other,
      LATERAL (
        SELECT CASE WHEN EXISTS (SELECT FROM running WHERE ctid = r.ctid FOR KEY SHARE SKIP LOCKED)
                 THEN 'processing' ELSE 'settling' END AS state, NULL AS result
        FROM running r WHERE tenant = other.tenant AND id = other.id
        UNION ALL
        SELECT batch_state(b),
               json_build_object('total', total, 'succeeded', succeeded, 'failed', failed, 'cancelled', cancelled)::text
        FROM batches b WHERE tenant = other.tenant AND id = other.id
        UNION ALL
        SELECT 'deleted', NULL WHERE NOT EXISTS (SELECT FROM live_jobs(other.tenant, ARRAY[other.id]))
        LIMIT 1
      ) found
    WHERE found.state NOT IN ('awaiting', 'processing');
END $$;

-- Whether a parent's end lets a child go, to run or to be cancelled. After a failure most children go on waiting,
-- since the parent can be retried.
CREATE FUNCTION lets_go(p_parent_state text, p_child_meta jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_parent_state <> 'failed' OR p_child_meta ? 'always'
$$;

-- Deals with whatever waits for these jobs or batches, if they have ended. A child that runs however its parent
-- ends is released. The others are released by success, and cancelled if the parent was cancelled or deleted.
CREATE FUNCTION release_children(p_tenants int[], p_parents bigint[]) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  c_most_of_a_parent CONSTANT int := 500;
  c_most CONSTANT int := 3000;
  -- Each child gets a copy of its parent's result.
  c_most_result_bytes CONSTANT int := 8000000;
  v_ended ending[];
  v_released job[];
  v_cancelled job[];
  v record;
  v_hints jsonb;
BEGIN
  WITH parent AS MATERIALIZED (
    SELECT * FROM parent_endings(p_tenants, p_parents)
  ), child AS MATERIALIZED (
    SELECT *, sum(octet_length(result)) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
    FROM (
      SELECT c.at, p.state, p.result, p.error
      FROM parent p, LATERAL (
        SELECT ctid AS at FROM awaiting
        WHERE parent = p.id AND tenant + 0 = p.tenant AND NOT key_unchecked AND lets_go(p.state, meta)
        ORDER BY id LIMIT c_most_of_a_parent FOR UPDATE SKIP LOCKED
      ) c
      WHERE p.state <> 'settling'
      LIMIT c_most
    ) found
  ), taken AS (
    DELETE FROM awaiting USING child WHERE ctid = child.at AND coalesce(bytes_before, 0) < c_most_result_bytes
    RETURNING state = 'succeeded' OR meta ? 'always' AS runs, (
      id, created_at, CASE WHEN meta ? 'schedule' THEN run_at ELSE greatest(run_at, now()) END,
      tenant, type, attempts, priority, data,
      meta || jsonb_build_object('parent', jsonb_build_object('state', state, 'result', result, 'error', error))
    )::job AS job
  )
  SELECT ARRAY(SELECT (tenant, id, state, NULL)::ending FROM parent),
         array_agg(job) FILTER (WHERE runs), array_agg(job) FILTER (WHERE NOT runs)
  INTO v_ended, v_released, v_cancelled
  FROM taken;
  v_hints := admit(v_released, NULL);

  FOR v IN
    SELECT tenant, format('It was waiting for %s, which was %s.', meta ->> 'after', meta #>> '{parent,state}') AS reason,
           array_agg((id, created_at, run_at, tenant, type, attempts, priority, data, meta - 'parent')::job) AS jobs
    FROM unnest(v_cancelled) GROUP BY 1, 2
  LOOP
    v_hints := v_hints || end_cancelled(v.tenant, v.jobs, v.reason);
  END LOOP;

  FOR v IN
    SELECT p.tenant, p.id, p.state FROM unnest(v_ended) p
    WHERE EXISTS (SELECT FROM children_of(p.tenant, p.id) c WHERE NOT c.key_unchecked AND lets_go(p.state, c.meta))
  LOOP
    v_hints := v_hints || release_rest(v.tenant, v.id, v.state, v_released IS NOT NULL OR v_cancelled IS NOT NULL);
  END LOOP;
  RETURN v_hints;
END $$;

-- For a parent that still has children to let go: releases its batches, and asks again for the others. Those did not
-- fit in the pass if that made progress, and otherwise they are locked or the parent is settling.
CREATE FUNCTION release_rest(p_tenant int, p_parent bigint, p_state text, p_made_progress boolean)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_hints jsonb := CASE WHEN p_state = 'settling' THEN '[]' ELSE release_batches(p_tenant, p_parent, p_state) END;
BEGIN
  IF EXISTS (SELECT FROM children_of(p_tenant, p_parent) WHERE NOT key_unchecked AND lets_go(p_state, meta)) THEN
    v_hints := v_hints
      || ask_follow_up(p_tenant, 'parent', ARRAY[p_parent], NULL, CASE WHEN p_made_progress THEN 0 ELSE locked_pause_ms() END);
  END IF;
  RETURN v_hints;
END $$;
