-- Moves jobs whose time has come from scheduled to ready, oldest first. If that leaves some behind, it also
-- takes those that have only just become due, so that one store's burst does not make other stores late.
-- It starts after the given time and id, and "reached" is where the next call can.
CREATE FUNCTION promote(p_limit int, p_run_at timestamptz, p_id bigint)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_oldest tid[];
  v_newest tid[];
  v_reached timestamptz;
  v_reached_id bigint;
  v_hints jsonb;
BEGIN
  SELECT array_agg(ctid), max(run_at), (array_agg(id))[p_limit] INTO v_oldest, v_reached, v_reached_id
  FROM (
    SELECT ctid, run_at, id FROM scheduled WHERE (run_at, id) > (p_run_at, p_id) AND run_at <= now()
    ORDER BY run_at, id LIMIT p_limit FOR UPDATE SKIP LOCKED
  ) due;

  IF cardinality(v_oldest) = p_limit THEN
    v_newest := ARRAY(
      SELECT ctid FROM scheduled WHERE run_at <= now() AND run_at > greatest(v_reached, now() - interval '1 s')
      ORDER BY run_at DESC, id DESC LIMIT p_limit / 10 FOR UPDATE SKIP LOCKED
    );
  ELSE
    SELECT now(), 0 INTO v_reached, v_reached_id;
  END IF;

  IF v_oldest IS NOT NULL THEN
    WITH due AS (
      DELETE FROM scheduled WHERE ctid = ANY (v_oldest || v_newest)
      RETURNING id, created_at, run_at, tenant, type, attempts, priority, data, meta
    ), moved AS (
      INSERT INTO ready SELECT * FROM due
    )
    SELECT to_jsonb(ARRAY(
      SELECT hint_for(tenant, type, priority, min(id), now()) FROM due GROUP BY tenant, type, priority
    )) INTO v_hints;
  END IF;

  RETURN json_build_object(
    'hints', coalesce(v_hints, '[]') || note_overdue(p_limit),
    'reached', json_build_array(v_reached, v_reached_id),
    'nextInMs', CASE WHEN cardinality(v_oldest) = p_limit THEN 0
      ELSE ms_until(least(
        (SELECT min(run_at) FROM scheduled WHERE run_at > now()),
        (SELECT min(run_at) FROM awaiting WHERE meta ->> 'parked' = 'answer' AND run_at > now())
      )) END
  );
END $$;
