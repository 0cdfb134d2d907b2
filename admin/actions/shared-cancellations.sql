-- Cancels those of these jobs that are waiting, not locked and have no steps, each with an audit entry in the name of its actor, and
-- says of each whether it did. It waits for nobody, since the requests of many stores share the statement.
CREATE FUNCTION cancel_waiting_jobs(p_tenants text[], p_ids bigint[], p_actors text[], p_by_merchant boolean[])
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v record;
  v_tried record;
  v_done boolean[] := array_fill(false, ARRAY[cardinality(p_ids)]);
  v_hints jsonb := '[]';
BEGIN
  FOR v IN
    SELECT wanted.*, store.no AS tenant, live.state, (live.job).type, (SELECT name FROM job_types WHERE no = (live.job).type)
    FROM unnest(p_tenants, p_ids, p_actors) WITH ORDINALITY AS wanted(tenant_id, id, actor, place),
      LATERAL (SELECT no, ARRAY[wanted.id] AS ids FROM tenants WHERE id = wanted.tenant_id LIMIT 1) store,
      LATERAL (SELECT * FROM live_jobs(store.no, store.ids) LIMIT 1) live
    WHERE live.state <> 'processing' AND (live.job).meta -> 'steps' IS NULL
  LOOP
    v_tried := try_cancel(v.tenant, ARRAY[v.id], false);
    CONTINUE WHEN v_tried.changed = '{}';
    INSERT INTO audit_trail (tenant, actor, action, subject, before, after, types)
    VALUES (
      v.tenant, v.actor, 'job.cancel', left(v.name, 280) || ' #' || v.id, json_build_object('state', v.state), '{"jobs":1}',
      ARRAY[v.type]
    );
    IF p_by_merchant[v.place] THEN
      PERFORM note_merchant_cancellations(v.tenant_id, ARRAY[v.id]);
    END IF;
    v_done[v.place] := true;
    v_hints := v_hints || v_tried.hints;
  END LOOP;
  RETURN json_build_object('done', v_done, 'hints', v_hints);
END $$;
