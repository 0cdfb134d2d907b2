-- Enqueues scheduled jobs now, and brings failed or cancelled ones back. "spent" in meta is how many of a job's
-- attempts came before this fresh allowance. A job is refused if a later one under its ordering key has had its turn.
CREATE FUNCTION retry_jobs(p_tenant_id text, p_ids bigint[]) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_refused bigint[];
  v_hurried job[];
  v_revived job[];
  v_endings ending[];
  b record;
BEGIN
  v_hurried := ARRAY(
    SELECT (id, created_at, now(), tenant, type, attempts, priority, data, meta - 'notBefore')::job
    FROM take_scheduled(v_tenant, p_ids)
  );
  v_refused := ARRAY(
    SELECT id FROM finished_jobs(v_tenant, p_ids)
    WHERE CASE WHEN state <> 'succeeded' AND meta ? 'order' THEN is_overtaken(v_tenant, id, meta) END
  );

  WITH revived AS (
    DELETE FROM history
    WHERE state IN ('failed', 'cancelled') AND id = ANY (p_ids) AND tenant + 0 = v_tenant AND id <> ALL (v_refused)
    RETURNING *
  )
  SELECT array_agg((
           id, created_at, now(), tenant, type, attempts, priority, data,
           coalesce(meta - 'crashes' - 'notBefore', '{}') || jsonb_build_object('spent', attempts)
         )::job),
         array_agg((tenant, id, state, meta)::ending)
  INTO v_revived, v_endings
  FROM revived;

  FOR b IN SELECT * FROM count_by_batch(v_endings) ORDER BY id LOOP
    UPDATE batches SET cancel_asked = false WHERE tenant = v_tenant AND id = b.id;
    PERFORM recount(v_tenant, b.id, 0, -b.failed, -b.cancelled);
  END LOOP;

  RETURN json_build_object(
    'changed', ARRAY(SELECT id FROM unnest(v_hurried || v_revived)),
    'refused', v_refused,
    'moving', ARRAY(
      SELECT id FROM unnest(p_ids) AS wanted(id)
      WHERE EXISTS (SELECT FROM scheduled WHERE tenant = v_tenant AND id = wanted.id OFFSET 0)
    ),
    'hints', place(v_hurried) || admit(v_revived, 'retake')
  );
END $$;
