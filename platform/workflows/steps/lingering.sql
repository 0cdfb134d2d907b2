-- A job can be parked while its code is busy with something that is no step, as after a race whose loser still waits.
-- Only the node that parked it can hear of that. What is known of it is noted as a step without a name.

-- Wakes a job that called a step after it had been parked, and has its later runs stay for p_ms before they park.
CREATE FUNCTION wake_to_linger(p_tenant int, p_id bigint, p_ms float8) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO job_steps (tenant, job, name, no, kind, state, attempts, started_at, ended_at, result)
  VALUES (p_tenant, p_id, '', 0, 'linger', 'succeeded', 0, now(), now(), p_ms::text)
  ON CONFLICT (tenant, job, name) DO UPDATE SET turn = NULL, result = excluded.result;
  RETURN ask_follow_up(p_tenant, 'steps', ARRAY[p_id], NULL, 0);
END $$;

-- Notes that a node is parking a job whose code may go on there for up to p_ms.
CREATE FUNCTION watch_parked(p_tenant int, p_id bigint, p_node int, p_ms float8) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO job_steps (tenant, job, name, no, kind, state, attempts, turn, started_at, ended_at, node, wake_at)
  VALUES (p_tenant, p_id, '', 0, 'linger', 'succeeded', 0, 0, now(), now(), p_node, now() + p_ms * interval '1 ms')
  ON CONFLICT (tenant, job, name) DO UPDATE SET node = excluded.node, wake_at = excluded.wake_at;
END $$;

-- Wakes the watched jobs whose nodes have gone, and stops watching those whose nodes have outlived that time.
CREATE FUNCTION wake_unwatched() RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_hints jsonb;
BEGIN
  WITH ended AS (
    UPDATE job_steps s
    SET wake_at = NULL, turn = (SELECT s.turn FROM nodes WHERE id = s.node AND NOT gone)
    WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM job_steps w
      WHERE kind = 'linger' AND wake_at IS NOT NULL
        AND NOT EXISTS (SELECT FROM nodes WHERE id = w.node AND NOT gone AND beat_at < w.wake_at OFFSET 0)
      FOR UPDATE SKIP LOCKED
    ))
    RETURNING tenant, job, turn
  )
  SELECT ask_follow_ups(array_agg(tenant), 'steps', array_agg(job), NULL, 0) INTO v_hints FROM ended WHERE turn IS NULL;
  RETURN v_hints;
END $$;
