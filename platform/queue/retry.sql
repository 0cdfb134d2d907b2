-- Why a job cannot wait for its parent again: it would be cancelled at once. Null if it can, or need not.
CREATE FUNCTION parent_refusal(p_tenant int, p_meta jsonb) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF p_meta ->> 'after' IS NULL OR p_meta ?| '{parent,always}' THEN
    RETURN NULL;
  END IF;
  RETURN CASE coalesce((SELECT state FROM parent_state(p_tenant, (p_meta ->> 'after')::bigint)), 'deleted')
    WHEN 'cancelled' THEN 'parentCancelled'
    WHEN 'deleted' THEN 'parentDeleted'
  END;
END $$;

CREATE FUNCTION find_parent_refusal(p_tenant int, p_id bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT to_json(parent_refusal(p_tenant, meta)) FROM finished_jobs(p_tenant, ARRAY[p_id]));
END $$;

-- Those of these jobs that were cancelled while they ran, and did all of their work or may have.
CREATE FUNCTION jobs_with_work_done(p_tenant int, p_ids bigint[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT id FROM finished_jobs(p_tenant, p_ids) WHERE state = 'cancelled' AND meta ->> 'workDone' IN ('all', 'unknown')
  ));
END $$;

-- Enqueues scheduled jobs now, and brings failed or cancelled ones back. "spent" in meta is how many of a job's
-- attempts came before this fresh allowance. A job is refused if a later one under its ordering key has had its turn,
-- if its parent is gone, or if something that it works from has been erased.
CREATE FUNCTION retry_jobs(p_tenant_id text, p_ids bigint[]) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_refusals json;
  v_refused bigint[];
  v_hurried job[];
  v_revived job[];
  v_endings ending[];
  b record;
BEGIN
  v_hurried := ARRAY(
    SELECT (id, created_at, now(), tenant, type, attempts, priority, data, started_by_hand(tenant, meta) - 'notBefore')::job
    FROM take_scheduled(v_tenant, p_ids)
  );
  SELECT coalesce(json_agg(r), '[]'), coalesce(array_agg(id), '{}') INTO v_refusals, v_refused
  FROM (
    SELECT id, meta ->> 'after' AS "parentId", meta ? 'afterBatch' AS "parentIsBatch",
           CASE WHEN meta ? 'erased' THEN 'erased'
                WHEN CASE WHEN meta ? 'order' THEN is_overtaken(v_tenant, id, meta) END THEN 'overtaken'
                ELSE parent_refusal(v_tenant, meta) END AS reason
    FROM finished_jobs(v_tenant, p_ids) WHERE state <> 'succeeded' AND meta ?| '{order,after,erased}'
    OFFSET 0
  ) r
  WHERE reason IS NOT NULL;

  WITH revived AS (
    DELETE FROM history
    WHERE state IN ('failed', 'cancelled') AND id = ANY (p_ids) AND tenant + 0 = v_tenant AND id <> ALL (v_refused)
    RETURNING *
  )
  SELECT array_agg((
           id, created_at, now(), tenant, type, attempts, priority, data,
           coalesce(started_by_hand(tenant, meta) - 'crashes' - 'notBefore' - 'workDone' - 'parked' - 'skipped', '{}')
             || jsonb_build_object('spent', attempts)
         )::job),
         array_agg((tenant, id, state, meta)::ending)
  INTO v_revived, v_endings
  FROM revived;

  DELETE FROM merchant_cancellations c USING unnest(v_revived) j WHERE probe(c.tenant, v_tenant) AND c.job = j.id;
  PERFORM hurry_steps(tenant, id) FROM unnest(v_hurried) WHERE meta ? 'parked';
  PERFORM reset_steps(tenant, id, NULL) FROM unnest(v_revived) WHERE meta ? 'steps';

  FOR b IN SELECT * FROM count_by_batch(v_endings) ORDER BY id LOOP
    UPDATE batches SET cancel_asked = false WHERE tenant = v_tenant AND id = b.id;
    PERFORM recount(v_tenant, b.id, 0, -b.failed, -b.cancelled);
  END LOOP;

  RETURN json_build_object(
    'changed', ARRAY(SELECT id FROM unnest(v_hurried || v_revived)),
    'refused', v_refusals,
    'moving', ARRAY(
      SELECT id FROM unnest(p_ids) AS wanted(id)
      WHERE EXISTS (SELECT FROM scheduled WHERE tenant = v_tenant AND id = wanted.id OFFSET 0)
    ),
    'hints', place(v_hurried) || admit(v_revived, 'retake')
  );
END $$;
