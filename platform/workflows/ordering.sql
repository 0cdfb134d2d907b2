-- A job's place in line under its ordering key. The index awaiting_order has the same expression.
CREATE FUNCTION turn_of(p_id bigint, p_meta jsonb) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce((p_meta ->> 'turn')::bigint, p_id)
$$;

-- Has the trigger join_line give new jobs their places when the transaction commits, which may be long after they
-- got their ids.
CREATE FUNCTION join_line_at_commit(p_jobs job[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO follow_ups (tenant, kind, ids)
  SELECT tenant, 'order', array_agg(id ORDER BY id) FROM unnest(p_jobs) WHERE meta ? 'order' GROUP BY tenant;
END $$;

-- The job that is next under an ordering key. Asking for a range of keys keeps the planner to their index.
CREATE FUNCTION first_in_line(p_tenant int, p_key text) RETURNS SETOF awaiting LANGUAGE sql STABLE AS $$
  SELECT * FROM storejobs.awaiting
  WHERE tenant = p_tenant AND order_key BETWEEN p_key AND p_key
  ORDER BY order_key, storejobs.turn_of(id, meta) LIMIT 1
$$;

-- Whether a job that came after this one under its ordering key has had its turn. If not, none gets it until the
-- transaction ends.
CREATE FUNCTION is_overtaken(p_tenant int, p_id bigint, p_meta jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  v_last order_turns;
BEGIN
  SELECT * INTO v_last FROM order_turns WHERE tenant = p_tenant AND key = p_meta ->> 'order' FOR SHARE;
  RETURN FOUND AND v_last.job <> p_id AND coalesce(v_last.turn, v_last.job) >= turn_of(p_id, p_meta);
END $$;

-- For each key whose turn is free, lets the first job in line go. A job keeps the turn through its retries, and
-- one that is still waiting for something else holds up those behind it.
CREATE FUNCTION give_turns(p_tenant int, p_keys text[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  c_most CONSTANT int := 500;
  v_keys text[];
  v_holders bigint[];
  v_locked text[];
  v_next bigint[];
  v_jobs job[];
BEGIN
  -- A key is locked while a retry is bringing one of its jobs back to the front.
  WITH turn AS MATERIALIZED (
    SELECT key, (SELECT job FROM order_turns WHERE tenant = p_tenant AND key = wanted.key FOR UPDATE SKIP LOCKED)
    FROM unnest(p_keys[:c_most]) AS wanted(key)
  )
  SELECT array_agg(key) FILTER (WHERE NOT is_locked), array_agg(job), array_agg(key) FILTER (WHERE is_locked)
  INTO v_keys, v_holders, v_locked
  FROM (
    SELECT *, job IS NULL AND EXISTS (SELECT FROM order_turns WHERE tenant = p_tenant AND key = turn.key OFFSET 0)
    FROM turn OFFSET 0
  ) checked(key, job, is_locked);

  v_next := ARRAY(
    SELECT next.id
    FROM (
      SELECT unnest(v_keys) AS key
      EXCEPT
      SELECT (job).meta ->> 'order' FROM live_jobs(p_tenant, v_holders) WHERE state <> 'awaiting'
    ) free, first_in_line(p_tenant, free.key) next
    WHERE next.parent IS NULL AND NOT next.key_unchecked
  );

  IF v_next <> '{}' THEN
    v_jobs := ARRAY(SELECT j FROM take_awaiting(p_tenant, v_next) j);
    -- Of two commits that overlap, the one with the earlier place can be seen second.
    INSERT INTO order_turns AS last (tenant, key, job, turn)
    SELECT p_tenant, meta ->> 'order', id, turn_of(id, meta) FROM unnest(v_jobs)
    ON CONFLICT (tenant, key) DO UPDATE
    SET job = excluded.job, turn = greatest(excluded.turn, coalesce(last.turn, last.job)), used_at = now();
    IF cardinality(v_jobs) < cardinality(v_next) THEN
      v_locked := v_locked || v_keys;
    END IF;
  END IF;

  RETURN place(v_jobs)
    || ask_follow_up(p_tenant, 'order', NULL, p_keys[c_most + 1:], 0) || ask_again(p_tenant, 'order', NULL, v_locked);
END $$;
