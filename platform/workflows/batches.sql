CREATE FUNCTION batch_state(b batches) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE
    WHEN b.parent IS NOT NULL AND NOT b.cancel_asked AND (b.total = 0 OR b.cancelled < b.total) THEN 'awaiting'
    WHEN b.succeeded + b.failed + b.cancelled < b.total THEN 'processing'
    WHEN b.cancel_asked THEN 'cancelled'
    WHEN b.failed > 0 THEN 'failed'
    WHEN b.cancelled > 0 THEN 'cancelled'
    ELSE 'succeeded'
  END
$$;

CREATE FUNCTION describe_batch(b batches) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
    'id', b.id::text, 'name', b.name, 'state', storejobs.batch_state(b), 'meta', b.meta, 'total', b.total,
    -- A retry is counted at once, and so can overtake the count of the failure.
    'succeeded', b.succeeded, 'failed', greatest(b.failed, 0), 'cancelled', greatest(b.cancelled, 0),
    'createdAt', storejobs.epoch_ms(b.created_at), 'finishedAt', storejobs.epoch_ms(b.finished_at)
  )
$$;

CREATE FUNCTION find_batch(p_tenant int, p_id bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT describe_batch(b) FROM batches b WHERE tenant = p_tenant AND id = p_id);
END $$;

-- The type IDs of a batch's members.
CREATE FUNCTION types_of_batch(p_tenant int, p_id bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_types int[] := (SELECT types FROM batches WHERE tenant = p_tenant AND id = p_id);
BEGIN
  RETURN to_json(ARRAY(SELECT id FROM job_types WHERE no = ANY (v_types)));
END $$;

-- These ids outlive the transaction, and after a crash a sequence repeats values that had not reached the disk.
-- Locking a row is a write, so the commit waits for the disk.
CREATE FUNCTION reserve_ids(p_count int) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM tenants WHERE no = 0 FOR KEY SHARE;
  RETURN to_json(ARRAY(SELECT nextval('job_ids') FROM generate_series(1, p_count)));
END $$;

-- Returns the hints, or null for an unknown store.
CREATE FUNCTION add_batch(p_tenant int, p_id bigint, p_name text, p_total int, p_meta jsonb, p_types int[])
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_parent bigint := p_meta ->> 'after';
BEGIN
  IF p_tenant IS NULL THEN
    RETURN NULL;
  END IF;
  INSERT INTO batches (tenant, id, name, total, meta, types, parent, finished_at)
  VALUES (
    p_tenant, p_id, p_name, p_total, p_meta, p_types, v_parent, CASE WHEN p_total = 0 AND v_parent IS NULL THEN now() END
  );
  RETURN ask_follow_up(p_tenant, 'parent', array_remove(ARRAY[v_parent], NULL), NULL, 0);
END $$;

-- Adds to a batch's counts, and if it has ended, asks for its continuations to be looked at.
CREATE FUNCTION recount(p_tenant int, p_id bigint, p_succeeded int, p_failed int, p_cancelled int)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_ended boolean;
  v_was_ended boolean;
BEGIN
  UPDATE batches b
  SET succeeded = succeeded + p_succeeded, failed = failed + p_failed, cancelled = cancelled + p_cancelled
  WHERE tenant = p_tenant AND id = p_id
  RETURNING batch_state(b) NOT IN ('awaiting', 'processing'), finished_at IS NOT NULL INTO v_ended, v_was_ended;
  IF v_ended <> v_was_ended THEN
    UPDATE batches SET finished_at = CASE WHEN v_ended THEN now() END WHERE tenant = p_tenant AND id = p_id;
  END IF;
  RETURN ask_follow_up(p_tenant, 'parent', CASE WHEN v_ended THEN ARRAY[p_id] END, NULL, 0);
END $$;

-- Adds up "count" follow-ups. Those of a batch that an open transaction holds are put back.
CREATE FUNCTION add_counts(p_taken follow_ups[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  c record;
  v_hints jsonb := '[]';
BEGIN
  FOR c IN
    SELECT tenant, ids[1] AS id, ARRAY[sum(counts[1]), sum(counts[2]), sum(counts[3])]::int[] AS counts
    FROM unnest(p_taken) WHERE kind = 'count' GROUP BY 1, 2
  LOOP
    PERFORM FROM batches WHERE tenant = c.tenant AND id = c.id FOR UPDATE SKIP LOCKED;
    IF FOUND THEN
      v_hints := v_hints || recount(c.tenant, c.id, c.counts[1], c.counts[2], c.counts[3]);
    ELSIF EXISTS (SELECT FROM batches WHERE tenant = c.tenant AND id = c.id) THEN
      INSERT INTO follow_ups (tenant, kind, ids, counts) VALUES (c.tenant, 'count', ARRAY[c.id], c.counts);
      v_hints := v_hints || follow_up_in(locked_pause_ms());
    END IF;
  END LOOP;
  RETURN v_hints;
END $$;

-- The batches that wait for a parent follow the same rule as jobs; see release_children.
CREATE FUNCTION release_batches(p_tenant int, p_parent bigint, p_state text)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_id bigint;
  v_hints jsonb := '[]';
BEGIN
  FOR v_id IN
    UPDATE batches SET parent = NULL, cancel_asked = cancel_asked OR (p_state <> 'succeeded' AND NOT meta ? 'always')
    WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM batches WHERE parent = p_parent AND tenant + 0 = p_tenant AND lets_go(p_state, meta)
      FOR UPDATE SKIP LOCKED
    ))
    RETURNING id
  LOOP
    v_hints := v_hints || recount(p_tenant, v_id, 0, 0, 0);
  END LOOP;
  RETURN v_hints;
END $$;

-- Marks a batch to end as cancelled. Returns the hints, or null if it has already ended or is unknown.
CREATE FUNCTION cancel_batch(p_tenant int, p_id bigint) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  UPDATE batches SET cancel_asked = true WHERE tenant = p_tenant AND id = p_id AND finished_at IS NULL;
  RETURN CASE WHEN FOUND THEN recount(p_tenant, p_id, 0, 0, 0) END;
END $$;

-- One page of a batch's jobs, in order of id.
CREATE FUNCTION members_of(p_tenant int, p_id bigint, p_after bigint, p_limit int, p_only_failed boolean)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_page bigint[] := ARRAY(
    SELECT job FROM batch_members WHERE tenant = p_tenant AND batch = p_id AND job > p_after ORDER BY job LIMIT p_limit
  );
BEGIN
  RETURN json_build_object(
    'last', v_page[p_limit],
    'ids', CASE WHEN p_only_failed THEN ARRAY(SELECT id FROM finished_jobs(p_tenant, v_page) WHERE state = 'failed')
                ELSE v_page END
  );
END $$;

CREATE FUNCTION count_by_batch(p_ended ending[])
RETURNS TABLE (tenant int, id bigint, succeeded int, failed int, cancelled int) LANGUAGE sql IMMUTABLE AS $$
  SELECT tenant, (meta -> 'batch')::bigint,
         count(*) FILTER (WHERE state = 'succeeded')::int,
         count(*) FILTER (WHERE state = 'failed')::int,
         count(*) FILTER (WHERE state = 'cancelled')::int
  FROM unnest(p_ended)
  WHERE meta ? 'batch'
  GROUP BY 1, 2
$$;
