-- Deletes finished jobs, with what was kept about them. Children first get to see how their parent ended.
-- A batch counts a failed job that is deleted as cancelled, since it can no longer be retried.
CREATE FUNCTION delete_jobs(p_tenant_id text, p_ids bigint[]) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_owed bigint[];
  v_endings ending[];
  v_deleted bigint[];
  v_hints jsonb;
  b record;
BEGIN
  SELECT release_children(array_agg(tenant), array_agg(id)) || answer_invocations(array_agg(tenant), array_agg(id))
  INTO v_hints FROM finished_jobs(v_tenant, p_ids);
  v_owed := ARRAY(SELECT id FROM finished_jobs(v_tenant, p_ids) WHERE state = 'succeeded' AND is_awaited(tenant, id));

  WITH deleted AS (
    DELETE FROM history WHERE id = ANY (p_ids) AND tenant + 0 = v_tenant AND id <> ALL (v_owed)
    RETURNING (tenant, id, state, meta)::ending AS ending, id,
      CASE WHEN is_stored_apart(data) THEN forget_data(tenant, data_id(id, meta), created_at) END
  )
  SELECT array_agg(ending), coalesce(array_agg(id), '{}') INTO v_endings, v_deleted FROM deleted;
  PERFORM forget_jobs(v_tenant, v_deleted);

  FOR b IN SELECT * FROM count_by_batch(v_endings) WHERE failed > 0 ORDER BY id LOOP
    v_hints := v_hints || recount(v_tenant, b.id, 0, -b.failed, b.failed);
  END LOOP;

  RETURN json_build_object(
    'changed', v_deleted,
    'moving', v_owed,
    'hints', v_hints || ask_follow_up(v_tenant, 'parent', v_deleted, NULL, 0)
      || ask_follow_up(v_tenant, 'order', NULL, ARRAY(SELECT meta ->> 'order' FROM unnest(v_endings) WHERE meta ? 'hold'), 0)
  );
END $$;

CREATE FUNCTION forget_jobs(p_tenant int, p_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_id bigint;
BEGIN
  FOREACH v_id IN ARRAY p_ids LOOP
    DELETE FROM attempt_errors WHERE tenant = p_tenant AND job = v_id;
    DELETE FROM job_progress WHERE tenant = p_tenant AND job = v_id;
    DELETE FROM job_checkpoints WHERE tenant = p_tenant AND job = v_id;
    DELETE FROM job_logs WHERE tenant = p_tenant AND job = v_id;
    DELETE FROM job_steps WHERE tenant = p_tenant AND job = v_id;
    -- A row that the indexer holds is left to retention.
    DELETE FROM job_lookups
    WHERE ctid = (SELECT ctid FROM job_lookups WHERE tenant = p_tenant AND job = v_id FOR UPDATE SKIP LOCKED);
    DELETE FROM continuations WHERE tenant = p_tenant AND parent = v_id;
  END LOOP;
  PERFORM forget_files(p_tenant, p_ids);
END $$;
