-- Whatever commits a change that others may be waiting for also appends a follow-up, and takes no lock for it.
-- A pass carries them out afterwards, for many stores at once, under each store's workflow lock. Nothing waits for
-- that lock. A pass skips locked rows and asks to be repeated, so an open transaction delays only its own jobs.
--
--   cancel           ids: cancel these running jobs
--   return, retake,  ids: these jobs want to wait under their key; see check_keys
--   keep, replace
--   key              ids: these jobs had a key, and have ended
--   count            ids: one batch; counts: how many more of its jobs succeeded, failed and were cancelled
--   parent           ids: these jobs or batches may have ended
--   order            keys: it may be the next job's turn
--   event            ids: these events have been published; see steps/event-waits.sql
--   steps            ids: these jobs' waits may have been answered; see steps/parking.sql
--   join             ids: only for the trigger; see join_line_at_commit

CREATE FUNCTION workflow_lock() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT hashtext('storejobs.workflow')
$$;

-- The hint that asks for a pass over the follow-ups.
CREATE FUNCTION follow_up_in(p_ms int) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_array(jsonb_build_array('follow-up', p_ms))
$$;

-- Appends a follow-up unless it is about nothing, and returns the hints.
CREATE FUNCTION ask_follow_up(p_tenant int, p_kind text, p_ids bigint[], p_keys text[], p_in_ms int)
RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  IF coalesce(cardinality(p_ids), cardinality(p_keys), 0) = 0 THEN
    RETURN '[]';
  END IF;
  INSERT INTO follow_ups (tenant, kind, ids, keys) VALUES (p_tenant, p_kind, p_ids, p_keys);
  RETURN follow_up_in(p_in_ms);
END $$;

-- How long until a follow-up whose rows were locked is tried again.
CREATE FUNCTION locked_pause_ms() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT 20
$$;

-- ask_follow_up for several stores: p_tenants has an entry for each id, or for each key.
CREATE FUNCTION ask_follow_ups(p_tenants int[], p_kind text, p_ids bigint[], p_keys text[], p_in_ms int)
RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  IF p_tenants IS NULL THEN
    RETURN '[]';
  END IF;
  INSERT INTO follow_ups (tenant, kind, ids, keys)
  SELECT tenant, p_kind, array_agg(id) FILTER (WHERE id IS NOT NULL), array_agg(key) FILTER (WHERE key IS NOT NULL)
  FROM unnest(p_tenants, p_ids, p_keys) AS entry(tenant, id, key)
  GROUP BY tenant;
  RETURN follow_up_in(p_in_ms);
END $$;

-- Tells batches, keys, ordering keys, open waits and callers of "request" about jobs that have just gone to history.
CREATE FUNCTION jobs_ended(p_ended ending[]) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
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
  PERFORM close_steps(tenant, id, false) FROM unnest(p_ended) WHERE meta ? 'waits';
  RETURN v_hints || to_jsonb(ARRAY(SELECT jsonb_build_array('ended', id) FROM unnest(p_ended) WHERE meta ? 'reply'));
END $$;

-- Carries out the first p_most entries of each of these follow-ups, one kind at a time. What a call to keep or
-- replace does depends on the calls before it, so those go one by one, in the order in which they were made.
CREATE FUNCTION carry_out(p_taken follow_ups[], p_most int) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v record;
  v_hints jsonb := '[]';
BEGIN
  FOR v IN
    SELECT kind, array_agg(tenant) AS tenants, array_agg(id) AS ids, array_agg(key) AS keys
    FROM (
      SELECT DISTINCT kind, tenant, unnest(ids[:p_most]) AS id, unnest(keys[:p_most]) AS key
      FROM unnest(p_taken) WHERE kind <> 'join'
    ) entry
    GROUP BY kind, CASE WHEN kind IN ('keep', 'replace') THEN id END
    ORDER BY CASE WHEN kind IN ('keep', 'replace') THEN id END, kind
  LOOP
    v_hints := v_hints || CASE v.kind
      WHEN 'parent' THEN release_children(v.tenants, v.ids) || answer_invocations(v.tenants, v.ids)
      WHEN 'event' THEN mark_events(v.tenants, v.ids, NULL)
      WHEN 'steps' THEN answer_waits(v.tenants, v.ids)
      WHEN 'order' THEN give_turns(v.tenants, v.keys)
      WHEN 'count' THEN add_counts(p_taken)
      WHEN 'key' THEN free_keys(v.tenants, v.ids)
      WHEN 'cancel' THEN cancel_committed(v.tenants, v.ids)
      ELSE check_keys(v.tenants, v.ids, v.kind)
    END;
  END LOOP;
  RETURN v_hints;
END $$;

-- Makes one short pass over the follow-ups from the number p_from on. Stores take turns in it, and what does not
-- fit is left for the next. "reached" is the number before which it left nothing, and "scanMs" how long it searched.
CREATE FUNCTION follow_up(p_from bigint) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  c_most_read CONSTANT int := 1000;
  -- Each row may be another store's, and each store takes a lock.
  c_most_rows CONSTANT int := 200;
  c_most_bytes CONSTANT int := 32000;
  c_most_of_a_row CONSTANT int := 1000;
  v_began timestamptz := clock_timestamp();
  v_found record;
  v_scan_ms float8;
  v_tenants int[];
  v_taken follow_ups[];
  v_hints jsonb := '[]';
BEGIN
  SELECT count(*), max(no) AS last, min(no) FILTER (WHERE NOT fits) AS first_left,
         array_agg(at) FILTER (WHERE fits) AS rows, array_agg(DISTINCT tenant) FILTER (WHERE fits) AS tenants
  INTO v_found
  FROM (
    SELECT *, row_number() OVER in_turn <= c_most_rows AND sum(bytes) OVER in_turn - bytes < c_most_bytes AS fits
    FROM (
      SELECT *, row_number() OVER (PARTITION BY tenant ORDER BY no) AS round
      FROM (
        SELECT ctid AS at, no, tenant,
               least(coalesce(pg_column_size(keys), pg_column_size(ids)), c_most_of_a_row * 8) AS bytes
        FROM follow_ups WHERE no >= p_from ORDER BY no LIMIT c_most_read
      ) oldest
    ) by_store
    WINDOW in_turn AS (ORDER BY round, no)
  ) sized;
  v_scan_ms := date_part('epoch', clock_timestamp() - v_began) * 1000;

  v_tenants := ARRAY(SELECT no FROM unnest(v_found.tenants) no WHERE pg_try_advisory_xact_lock(workflow_lock(), no));
  IF v_tenants <> '{}' THEN
    WITH taken AS (
      DELETE FROM follow_ups WHERE ctid = ANY (v_found.rows) AND tenant + 0 = ANY (v_tenants) RETURNING follow_ups AS f
    ), rest AS (
      INSERT INTO follow_ups (tenant, kind, ids, keys)
      SELECT (f).tenant, (f).kind, (f).ids[c_most_of_a_row + 1:], (f).keys[c_most_of_a_row + 1:] FROM taken
      WHERE (f).kind <> 'join' AND coalesce(cardinality((f).keys), cardinality((f).ids)) > c_most_of_a_row
      RETURNING no
    )
    SELECT ARRAY(SELECT f FROM taken), CASE WHEN EXISTS (SELECT FROM rest) THEN follow_up_in(0) ELSE '[]' END
    INTO v_taken, v_hints;
    v_hints := v_hints || carry_out(v_taken, c_most_of_a_row);
  END IF;

  IF cardinality(v_tenants) < cardinality(v_found.tenants) THEN
    v_found.first_left := p_from;
    v_hints := v_hints || follow_up_in(5);
  ELSIF v_found.first_left IS NOT NULL THEN
    v_hints := v_hints || follow_up_in(0);
  END IF;
  RETURN json_build_object(
    'reached', coalesce(v_found.first_left, v_found.last + 1, p_from), 'scanMs', v_scan_ms, 'hints', v_hints
  );
END $$;
