-- A job with "hold" in its meta keeps its turn under its ordering key after it has failed for good, until someone retries,
-- skips or deletes it.

-- The failed job with this id, if it keeps its turn.
CREATE FUNCTION holding_job(p_tenant int, p_id bigint) RETURNS SETOF history_failed LANGUAGE sql STABLE AS $$
  SELECT * FROM storejobs.history_failed
  WHERE id = p_id AND tenant + 0 = p_tenant AND meta ? 'hold' AND NOT meta ? 'skipped'
$$;

-- Lets the jobs behind a failed one go on without it. Returns the hints, or null if it holds up no line.
CREATE FUNCTION skip_job(p_tenant int, p_id bigint) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_key text;
BEGIN
  UPDATE history_failed SET meta = meta || '{"skipped": true}'
  WHERE id = p_id AND tenant + 0 = p_tenant AND meta ? 'hold' AND NOT meta ? 'skipped'
  RETURNING meta ->> 'order' INTO v_key;
  RETURN CASE WHEN FOUND THEN ask_follow_up(p_tenant, 'order', NULL, ARRAY[v_key], 0) END;
END $$;
