-- Moves jobs whose time has come from scheduled to ready, oldest first. If that leaves some behind, it also
-- takes those that have only just become due, so that one store's burst does not make other stores late.
CREATE OR REPLACE FUNCTION promote(p_limit int) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_oldest tid[];
  v_newest tid[];
  v_reached timestamptz;
  v_hints jsonb;
BEGIN
  SELECT array_agg(ctid), max(run_at) INTO v_oldest, v_reached
  FROM (
    SELECT ctid, run_at FROM scheduled WHERE run_at <= now()
    ORDER BY run_at, id LIMIT p_limit FOR UPDATE SKIP LOCKED
  ) due;

  IF cardinality(v_oldest) = p_limit THEN
    v_newest := ARRAY(
      SELECT ctid FROM scheduled WHERE run_at <= now() AND run_at > greatest(v_reached, now() - interval '1 s')
      ORDER BY run_at DESC, id DESC LIMIT p_limit / 10 FOR UPDATE SKIP LOCKED
    );
  END IF;

  IF v_oldest IS NOT NULL THEN
    WITH due AS (
      DELETE FROM scheduled WHERE ctid = ANY (v_oldest || v_newest) RETURNING *
    ), moved AS (
      INSERT INTO ready SELECT * FROM due
    )
    SELECT to_jsonb(ARRAY(
      SELECT hint_for(tenant, type, priority, min(id), now()) FROM due GROUP BY tenant, type, priority
    )) INTO v_hints;
  END IF;

  RETURN json_build_object(
    'hints', coalesce(v_hints, '[]'),
    'nextInMs', CASE WHEN cardinality(v_oldest) = p_limit THEN 0
      ELSE (SELECT ms_until(min(run_at)) FROM scheduled WHERE run_at > now()) END
  );
END $$;
