-- Whatever commits a change that others may be waiting for also appends a follow-up, and takes no lock for it.
-- Follow-ups are carried out afterwards, one store at a time under that store's workflow lock, which nothing else
-- takes. They skip rows that are locked and ask to be repeated, so an open transaction delays only its own jobs.
--
--   cancel           ids: cancel these running jobs
--   return, retake   ids: these jobs want to wait under their key; see check_keys
--   key              ids: these jobs had a key, and have ended
--   count            ids: one batch; counts: how many more of its jobs succeeded, failed and were cancelled
--   parent           ids: these jobs or batches may have ended
--   order            keys: it may be the next job's turn; ids: see join_line_at_commit

CREATE FUNCTION workflow_lock() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT hashtext('storejobs.workflow')
$$;

-- The hint that asks for a pass over the follow-ups.
CREATE FUNCTION follow_up_in(p_ms int) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_array(jsonb_build_array('follow-up', p_ms))
$$;

-- Appends a follow-up unless it is about nothing, and returns the hints.
CREATE FUNCTION ask_follow_up(p_tenant int, p_kind text, p_ids bigint[], p_keys text[], p_in_ms int)
RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  IF coalesce(cardinality(p_ids), cardinality(p_keys), 0) = 0 THEN
    RETURN '[]';
  END IF;
  INSERT INTO follow_ups (tenant, kind, ids, keys) VALUES (p_tenant, p_kind, p_ids, p_keys);
  RETURN follow_up_in(p_in_ms);
END $$;

CREATE FUNCTION locked_pause_ms() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT 20
$$;

-- Appends a follow-up for what was locked.
CREATE FUNCTION ask_again(p_tenant int, p_kind text, p_ids bigint[], p_keys text[])
RETURNS jsonb LANGUAGE sql AS $$
  SELECT storejobs.ask_follow_up(p_tenant, p_kind, p_ids, p_keys, storejobs.locked_pause_ms())
$$;

-- Tells batches, keys, ordering keys and callers of "request" about jobs that have just gone to history.
CREATE FUNCTION jobs_ended(p_ended ending[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_hints jsonb := '[]';
BEGIN
  INSERT INTO follow_ups (tenant, kind, ids, keys, counts)
  SELECT tenant, 'count', ARRAY[id], NULL::text[], ARRAY[succeeded, failed, cancelled] FROM count_by_batch(p_ended)
  UNION ALL
  SELECT tenant, 'key', array_agg(id), NULL, NULL FROM unnest(p_ended) WHERE meta ? 'key' GROUP BY tenant
  UNION ALL
  SELECT tenant, 'order', NULL, array_agg(meta ->> 'order'), NULL
  FROM unnest(p_ended) WHERE meta ? 'order' GROUP BY tenant;
  IF FOUND THEN
    v_hints := follow_up_in(0);
  END IF;
  RETURN v_hints || to_jsonb(ARRAY(SELECT jsonb_build_array('ended', id) FROM unnest(p_ended) WHERE meta ? 'reply'));
END $$;

-- Each kind can give rise to the kinds after it, so one call carries most changes to their end.
CREATE FUNCTION follow_up_tenant(p_tenant int) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  c_rows CONSTANT int := 100;
  v_kind text;
  v_taken follow_ups[];
  v_ids bigint[];
  v_hints jsonb := '[]';
BEGIN
  FOREACH v_kind IN ARRAY '{cancel,return,retake,key,count,parent,order}'::text[] LOOP
    CONTINUE WHEN NOT EXISTS (SELECT FROM follow_ups WHERE tenant = p_tenant AND kind = v_kind);
    WITH taken AS (
      DELETE FROM follow_ups f
      WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM follow_ups WHERE tenant = p_tenant AND kind = v_kind ORDER BY no LIMIT c_rows
      ))
      RETURNING f
    )
    SELECT array_agg(f) INTO v_taken FROM taken;
    v_ids := ARRAY(SELECT DISTINCT unnest(ids) FROM unnest(v_taken));

    CASE v_kind
      WHEN 'cancel' THEN v_hints := v_hints || cancel_committed(p_tenant, v_ids);
      WHEN 'key' THEN v_hints := v_hints || check_keys(p_tenant, jobs_behind(p_tenant, v_ids), 'return');
      WHEN 'count' THEN v_hints := v_hints || add_counts(p_tenant, v_taken);
      WHEN 'parent' THEN v_hints := v_hints || release_children(p_tenant, v_ids);
      WHEN 'order' THEN
        v_hints := v_hints || give_turns(p_tenant, ARRAY(SELECT DISTINCT unnest(keys) FROM unnest(v_taken)));
      ELSE v_hints := v_hints || check_keys(p_tenant, v_ids, v_kind);
    END CASE;
    IF cardinality(v_taken) = c_rows THEN
      v_hints := v_hints || follow_up_in(0);
    END IF;
  END LOOP;
  RETURN v_hints;
END $$;

-- Gives a turn to each store after p_after that has follow-ups, until it runs out of stores or of time.
-- "after" is where to go on, or null at the end.
CREATE FUNCTION follow_up(p_after int) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := p_after;
  v_hints jsonb := '[]';
BEGIN
  LOOP
    v_tenant := (SELECT tenant FROM follow_ups WHERE tenant > v_tenant ORDER BY tenant LIMIT 1);
    EXIT WHEN v_tenant IS NULL;
    IF pg_try_advisory_xact_lock(workflow_lock(), v_tenant) THEN
      v_hints := v_hints || follow_up_tenant(v_tenant);
    ELSE
      v_hints := v_hints || follow_up_in(5);
    END IF;
    EXIT WHEN clock_timestamp() > statement_timestamp() + interval '20 ms';
  END LOOP;
  RETURN json_build_object('after', v_tenant, 'hints', v_hints);
END $$;
