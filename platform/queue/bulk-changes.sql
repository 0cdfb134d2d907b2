-- Deletes waiting and finished jobs in one step, and leaves running ones alone. "moving" is the jobs to try again.
-- A job with steps to undo is only cancelled, and is listed in "undoing".
CREATE FUNCTION delete_jobs_unless_running(p_tenant_id text, p_ids bigint[]) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_cancelled record := try_cancel(v_tenant, p_ids, false);
  v_deleted jsonb := delete_jobs(p_tenant_id, p_ids);
BEGIN
  RETURN json_build_object(
    'changed', (v_deleted -> 'changed') || to_jsonb(v_cancelled.undoing),
    'stopping', v_cancelled.undoing,
    'undoing', v_cancelled.undoing,
    'moving', (v_deleted -> 'moving') || to_jsonb(ARRAY(
      SELECT id FROM unnest(v_cancelled.moving) AS wanted(id)
      WHERE NOT EXISTS (SELECT FROM running WHERE tenant = v_tenant AND id = wanted.id OFFSET 0)
    )),
    'hints', v_cancelled.hints || (v_deleted -> 'hints')
  );
END $$;
