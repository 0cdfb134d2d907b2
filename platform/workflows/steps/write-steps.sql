-- What a running job writes about its steps. A job that has any has "steps" in its meta, and one that has begun a
-- wait also has "waits", so other jobs cost no look at job_steps.

-- The times of steps are whole milliseconds, so that a node can give one back exactly.
CREATE FUNCTION whole_ms_now() RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT storejobs.epoch_ms(date_trunc('milliseconds', statement_timestamp()))
$$;

-- Holds each attempt's row until the commit, so that no other node replays the job before it can see what is written.
-- An entry of p_marks is added to the job's meta, with the time that the job first became due. For each attempt it says
-- "held", "cancelled" (held, but asked to stop), "lost", or "locked" (by an open transaction, which it does not wait for).
CREATE FUNCTION hold_attempts(p_tenants int[], p_ids bigint[], p_nodes int[], p_claims bigint[], p_marks text[])
RETURNS text[] LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_fences text[];
BEGIN
  v_fences := ARRAY(
    SELECT CASE
      WHEN r.cancelling THEN 'cancelled'
      WHEN r.at IS NOT NULL THEN 'held'
      WHEN EXISTS (SELECT FROM running WHERE tenant = a.tenant AND id = a.id AND node = a.node AND claim = a.claim) THEN 'locked'
      ELSE 'lost'
    END
    FROM (SELECT unnest(p_tenants), unnest(p_ids), unnest(p_nodes), unnest(p_claims), unnest(p_marks))
      AS a(tenant, id, node, claim, mark)
    LEFT JOIN LATERAL (
      SELECT * FROM (
        SELECT ctid AS at, cancelling FROM running
        WHERE a.mark IS NULL AND tenant = a.tenant AND id = a.id AND node = a.node AND claim = a.claim
        FOR KEY SHARE SKIP LOCKED
      ) to_keep
      UNION ALL
      SELECT * FROM (
        SELECT ctid, cancelling FROM running
        WHERE a.mark IS NOT NULL AND tenant = a.tenant AND id = a.id AND node = a.node AND claim = a.claim
        FOR NO KEY UPDATE SKIP LOCKED
      ) to_mark
      LIMIT 1
    ) r ON true
  );

  IF p_marks IS NOT NULL THEN
    UPDATE running r
    SET meta = jsonb_build_object(a.mark, true, 'steps', epoch_ms(r.run_at)) || coalesce(r.meta, '{}')
    FROM (SELECT unnest(p_tenants), unnest(p_ids), unnest(p_marks), unnest(v_fences)) AS a(tenant, id, mark, state)
    WHERE a.mark IS NOT NULL AND a.state IN ('held', 'cancelled') AND probe(r.tenant, a.tenant) AND r.id = a.id
      AND r.meta -> a.mark IS NULL;
  END IF;
  RETURN v_fences;
END $$;

-- Records how attempts at steps have gone. p_details has a line for each: the result's JSON if it succeeded, and
-- otherwise the error's. A state of "none" writes only the mark. Once a step has had its turn it stays as it is, and a
-- write that disagrees is listed in "outdated".
CREATE FUNCTION write_steps(
  p_tenants int[], p_ids bigint[], p_nodes int[], p_claims bigint[], p_marks text[],
  p_names text, p_nos int[], p_turns int[], p_states text[], p_attempts int[], p_ran_ms float8[], p_delays float8[],
  p_undoable boolean[], p_details text
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_fences text[] := hold_attempts(p_tenants, p_ids, p_nodes, p_claims, p_marks);
  v_names text[] := string_to_array(p_names, E'\n');
  v_now bigint := whole_ms_now();
  v_written int;
  v_outdated int[];
BEGIN
  INSERT INTO job_steps AS s (
    tenant, job, name, no, kind, state, attempts, turn, started_at, ended_at, wake_at, undo, result, error
  )
  SELECT tenant, id, name, no, 'run', state, attempts, turn, statement_timestamp() - ran_ms * interval '1 ms',
         CASE WHEN turn IS NOT NULL THEN statement_timestamp() END,
         to_timestamp((v_now + delay) / 1000),
         CASE WHEN undoable THEN 'pending' END,
         CASE WHEN state = 'succeeded' THEN detail END,
         CASE WHEN state <> 'succeeded' THEN detail::json END
  FROM (
    SELECT unnest(p_tenants), unnest(p_ids), unnest(v_names), unnest(p_nos), unnest(p_turns), unnest(p_states),
           unnest(p_attempts), unnest(p_ran_ms), unnest(p_delays), unnest(p_undoable),
           unnest(string_to_array(p_details, E'\n', '')), unnest(v_fences)
  ) AS w(tenant, id, name, no, turn, state, attempts, ran_ms, delay, undoable, detail, fence)
  WHERE fence IN ('held', 'cancelled') AND state <> 'none'
  ON CONFLICT (tenant, job, name) DO UPDATE
  SET no = excluded.no, kind = 'run', state = excluded.state, attempts = excluded.attempts, turn = excluded.turn,
      started_at = CASE WHEN s.state = 'reset' THEN excluded.started_at ELSE s.started_at END,
      ended_at = excluded.ended_at, wake_at = excluded.wake_at, undo = excluded.undo, result = excluded.result,
      error = CASE WHEN excluded.state = 'running' THEN s.error ELSE excluded.error END
  WHERE s.turn IS NULL;
  GET DIAGNOSTICS v_written = ROW_COUNT;

  IF v_written < cardinality(p_ids) THEN
    v_outdated := ARRAY(
      SELECT w.place - 1
      FROM unnest(p_tenants, p_ids, v_names, p_turns, p_states) WITH ORDINALITY AS w(tenant, id, name, turn, state, place)
      WHERE w.state IN ('succeeded', 'failed', 'retrying') AND (
        SELECT s.turn <> coalesce(w.turn, 0) FROM job_steps s WHERE tenant = w.tenant AND job = w.id AND name = w.name
      )
    );
  END IF;
  RETURN json_build_object('now', v_now, 'fences', v_fences, 'outdated', v_outdated);
END $$;

-- Records how attempts at undoing steps have gone. p_undos has each step's new "undo".
CREATE FUNCTION write_undos(
  p_tenants int[], p_ids bigint[], p_nodes int[], p_claims bigint[],
  p_names text[], p_undos text[], p_attempts int[], p_delays float8[], p_errors text[]
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_fences text[] := hold_attempts(p_tenants, p_ids, p_nodes, p_claims, NULL);
  v_now bigint := whole_ms_now();
BEGIN
  UPDATE job_steps s
  SET undo = w.undo, undo_attempts = w.attempts, error = w.error::json, wake_at = to_timestamp((v_now + w.delay) / 1000),
      undo_ended_at = CASE WHEN w.undo <> 'pending' THEN statement_timestamp() END
  FROM unnest(p_tenants, p_ids, p_names, p_undos, p_attempts, p_delays, p_errors, v_fences)
    AS w(tenant, id, name, undo, attempts, delay, error, fence)
  WHERE w.fence IN ('held', 'cancelled') AND probe(s.tenant, w.tenant) AND s.job = w.id AND s.name = w.name;
  RETURN json_build_object('now', v_now, 'fences', v_fences);
END $$;

-- Records that jobs have begun to wait. Each entry of p_waits has a "delay" or an "until", in milliseconds. One for
-- events has "wanted", with the digest of a shape and the values for it. "wakeAt" has each wait's end. One that would
-- last too long is not stored.
CREATE FUNCTION begin_waits(
  p_tenants int[], p_ids bigint[], p_nodes int[], p_claims bigint[], p_waits json, p_longest_ms bigint
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_fences text[] := hold_attempts(p_tenants, p_ids, p_nodes, p_claims, array_fill('waits'::text, ARRAY[cardinality(p_ids)]));
  v_now bigint := whole_ms_now();
  v_wake_at float8[];
BEGIN
  WITH wait AS MATERIALIZED (
    SELECT *, coalesce(until, v_now + delay) AS wake_ms
    FROM ROWS FROM (
      unnest(p_tenants), unnest(p_ids), unnest(v_fences),
      json_to_recordset(p_waits) AS (
        name text, no int, kind text, "beganAfter" int, delay float8, until float8, asked json, wanted json, child bigint
      )
    ) AS w(tenant, id, fence, name, no, kind, began_after, delay, until, asked, wanted, child)
  ), begun AS (
    INSERT INTO job_steps AS s (
      tenant, job, name, no, kind, state, attempts, started_at, wake_at, began_after, asked, child, keys
    )
    SELECT tenant, id, name, no, kind, 'waiting', 1, statement_timestamp(), to_timestamp(wake_ms / 1000),
           began_after, asked, child,
           (SELECT array_agg(DISTINCT event_key(digest, "values")) FROM json_to_recordset(wanted) AS each(digest text, "values" text[]))
    FROM wait WHERE fence IN ('held', 'cancelled') AND wake_ms <= v_now + p_longest_ms
    ON CONFLICT (tenant, job, name) DO UPDATE
    SET no = excluded.no, kind = excluded.kind, state = 'waiting', attempts = 1, started_at = excluded.started_at,
        wake_at = excluded.wake_at, began_after = excluded.began_after, asked = excluded.asked, child = excluded.child,
        keys = excluded.keys
    WHERE s.state = 'reset'
    RETURNING tenant, job, no, keys
  ), indexed AS (
    INSERT INTO event_waits (tenant, key, job, no) SELECT tenant, unnest(keys), job, no FROM begun
  )
  SELECT ARRAY(SELECT wake_ms FROM wait) INTO v_wake_at;
  RETURN json_build_object('now', v_now, 'fences', v_fences, 'wakeAt', v_wake_at);
END $$;

-- Whether each of these steps is yet to begin. The attempts are held, so the answer stands until the commit.
CREATE FUNCTION hold_new_steps(p_tenants int[], p_ids bigint[], p_nodes int[], p_claims bigint[], p_names text[])
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_fences text[] := hold_attempts(p_tenants, p_ids, p_nodes, p_claims, array_fill('waits'::text, ARRAY[cardinality(p_ids)]));
BEGIN
  RETURN json_build_object('now', whole_ms_now(), 'fences', v_fences, 'isNew', ARRAY(
    SELECT w.fence IN ('held', 'cancelled') AND NOT EXISTS (
      SELECT FROM job_steps WHERE tenant = w.tenant AND job = w.id AND name = w.name AND state <> 'reset' OFFSET 0
    )
    FROM unnest(p_tenants, p_ids, p_names, v_fences) AS w(tenant, id, name, fence)
  ));
END $$;

-- A step as the job that replays it needs it; see StoredStep.
CREATE FUNCTION step_for_replay(s job_steps) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_array(
    s.name, s.kind, s.no, s.turn, s.round, s.state, s.attempts, s.result, s.error, storejobs.epoch_ms(s.wake_at),
    s.undo, s.undo_attempts, s.data
  )
$$;

-- Gives a turn to the waits that have been answered, and to the sleeps that are over. A null in p_turns is for a run
-- that is just starting: it takes the next free turn, and gets all of the job's steps instead of only those. A run that is
-- under way also has its other waits looked at. Steps come in the order of their turns.
CREATE FUNCTION collect_steps(p_tenants int[], p_ids bigint[], p_nodes int[], p_claims bigint[], p_turns int[])
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_fences text[] := hold_attempts(p_tenants, p_ids, p_nodes, p_claims, NULL);
  v_hints jsonb;
BEGIN
  -- The next turn is found once for a job, and not for each of its waits.
  WITH a AS MATERIALIZED (
    SELECT tenant, id, coalesce(turn, (SELECT max(turn) + 1 FROM job_steps WHERE tenant = a.tenant AND job = a.id), 1) AS turn
    FROM unnest(p_tenants, p_ids, p_turns, v_fences) AS a(tenant, id, turn, fence)
    WHERE fence IN ('held', 'cancelled')
  )
  UPDATE job_steps s
  SET turn = a.turn,
      state = CASE WHEN s.state = 'waiting' THEN 'succeeded' ELSE s.state END,
      ended_at = coalesce(s.ended_at, greatest(s.wake_at, s.started_at))
  FROM a
  WHERE probe(s.tenant, a.tenant) AND s.job = a.id
    AND (is_uncollected(s) OR (s.kind = 'sleep' AND s.state = 'waiting' AND s.wake_at <= statement_timestamp()));

  SELECT ask_follow_ups(array_agg(tenant), 'steps', array_agg(id), NULL, 0) INTO v_hints
  FROM unnest(p_tenants, p_ids, p_turns) AS a(tenant, id, turn) WHERE turn IS NOT NULL;

  RETURN json_build_object(
    'now', whole_ms_now(), 'fences', v_fences, 'hints', v_hints,
    'steps', ARRAY(
      SELECT to_json(ARRAY(
        SELECT step_for_replay(s) FROM job_steps s
        WHERE tenant = a.tenant AND job = a.id AND (a.turn IS NULL OR turn = a.turn)
        ORDER BY turn, ended_at, event, no
      ))
      FROM unnest(p_tenants, p_ids, p_turns) AS a(tenant, id, turn)
    )
  );
END $$;
