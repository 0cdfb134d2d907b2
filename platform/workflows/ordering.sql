-- A job's place in line under its ordering key. The index awaiting_order has the same expression.
CREATE FUNCTION turn_of(p_id bigint, p_meta jsonb) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce((p_meta ->> 'turn')::bigint, p_id)
$$;

-- Has the trigger join_line give new jobs their places when the transaction commits, which may be long after they
-- got their ids.
CREATE FUNCTION join_line_at_commit(p_jobs job[]) RETURNS void LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  INSERT INTO follow_ups (tenant, kind, ids)
  SELECT tenant, 'join', array_agg(id ORDER BY id) FROM unnest(p_jobs) WHERE meta ? 'order' GROUP BY tenant;
END $$;

-- The first job under an ordering key from a place on. Asking for a range of keys keeps the planner to their index.
CREATE FUNCTION first_in_line(p_tenant int, p_key text, p_from bigint)
RETURNS TABLE (at tid, writer xid, id bigint, turn bigint, run_at timestamptz, parent bigint, key_unchecked boolean)
LANGUAGE sql STABLE AS $$
  SELECT ctid, xmin, id, storejobs.turn_of(id, meta), run_at, parent, key_unchecked FROM storejobs.awaiting
  WHERE tenant = p_tenant AND order_key BETWEEN p_key AND p_key AND storejobs.turn_of(id, meta) >= p_from
  ORDER BY order_key, storejobs.turn_of(id, meta) LIMIT 1
$$;

-- Whether a job that came after this one under its ordering key has had its turn. If not, none gets it until the
-- transaction ends.
CREATE FUNCTION is_overtaken(p_tenant int, p_id bigint, p_meta jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  v_last order_turns;
BEGIN
  UPDATE order_turns SET used_at = now() WHERE tenant = p_tenant AND key = p_meta ->> 'order' RETURNING * INTO v_last;
  RETURN FOUND AND v_last.job <> p_id AND v_last.turn >= turn_of(p_id, p_meta);
END $$;

-- For each key whose turn is free, lets the first job in line go. A job keeps the turn through its retries, and
-- one that is still waiting for something else holds up those behind it.
--
-- Of two commits that overlap, the one with the earlier place can be seen second, so a line must be searched from its
-- start. That walks the dead rows which an old snapshot keeps. But whatever such a search missed was committed after
-- the jobs that it could see, so those may go first, and they are found from the last turn on. "seen" is that search's
-- snapshot. "seen_to" is the newest place at that time, since a snapshot means nothing in a restored dump.
CREATE FUNCTION give_turns(p_tenants int[], p_keys text[]) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_newest_place bigint := (SELECT last_value FROM job_ids);
  v_jobs job[];
  v_locked_tenants int[];
  v_locked_keys text[];
BEGIN
  WITH next AS MATERIALIZED (
    -- A key's row is locked or has just changed while a retry is bringing one of its jobs back to the front.
    SELECT line.tenant, line.key, last.at AS last_at, first.at, first.turn, first.seen_to, first.seen,
           (last.at IS NULL OR EXISTS (
             SELECT FROM order_turns WHERE ctid = last.at AND xmin = last.writer FOR UPDATE SKIP LOCKED
           )) AND (SELECT ctid FROM awaiting WHERE ctid = first.at FOR UPDATE SKIP LOCKED) IS NOT DISTINCT FROM first.at
             AS is_held
    FROM unnest(p_tenants, p_keys) AS line(tenant, key)
    LEFT JOIN LATERAL (
      SELECT ctid AS at, xmin AS writer, * FROM order_turns
      WHERE tenant = line.tenant AND key = line.key ORDER BY turn DESC LIMIT 1
    ) last ON true
    CROSS JOIN LATERAL (
      SELECT *, last.seen_to, last.seen FROM first_in_line(line.tenant, line.key, last.turn)
      -- Its writer had ended by that snapshot. pg_visible_in_snapshot does not take a row's xmin.
      WHERE turn <= last.seen_to AND age(writer) > age(pg_snapshot_xmax(last.seen)::xid)
        AND writer NOT IN (SELECT pg_snapshot_xip(last.seen)::xid)
      UNION ALL
      SELECT *, v_newest_place, pg_current_snapshot() FROM first_in_line(line.tenant, line.key, 0)
      LIMIT 1
    ) first
    WHERE first.parent IS NULL AND NOT first.key_unchecked AND NOT EXISTS (
      SELECT FROM running WHERE tenant = line.tenant AND id = last.job
      UNION ALL
      SELECT FROM ready WHERE tenant = line.tenant AND type = last.type AND priority = last.priority AND id = last.job
      UNION ALL
      SELECT FROM scheduled WHERE tenant = line.tenant AND id = last.job
      UNION ALL
      SELECT FROM awaiting WHERE tenant = line.tenant AND id = last.job AND meta ? 'parked'
      UNION ALL
      SELECT FROM holding_job(line.tenant, last.job)
      OFFSET 0
    )
  ), taken AS (
    DELETE FROM awaiting a USING next WHERE is_held AND a.ctid = next.at
    RETURNING id, created_at, run_at, a.tenant, type, attempts, priority, data, meta, key, last_at, turn, seen_to, seen
  ), passed_on AS (
    UPDATE order_turns last
    SET job = taken.id, type = taken.type, priority = taken.priority, used_at = now(), seen = taken.seen,
        turn = greatest(taken.turn, last.turn), seen_to = CASE WHEN taken.turn >= last.turn THEN taken.seen_to END
    FROM taken WHERE last.ctid = taken.last_at
  ), begun AS (
    INSERT INTO order_turns (tenant, key, job, type, priority, turn, seen_to, seen)
    SELECT tenant, key, id, type, priority, turn, seen_to, seen FROM taken WHERE last_at IS NULL
  )
  SELECT ARRAY(SELECT (id, created_at, run_at, tenant, type, attempts, priority, data, meta)::job FROM taken),
         array_agg(tenant), array_agg(key)
  INTO v_jobs, v_locked_tenants, v_locked_keys
  FROM next WHERE NOT is_held;

  RETURN place(v_jobs) || ask_follow_ups(v_locked_tenants, 'order', NULL, v_locked_keys, locked_pause_ms());
END $$;
