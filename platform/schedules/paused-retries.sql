-- A pause also stops the retries of a run that has failed: the run ends as failed, and can be retried by hand. A job that
-- someone starts or retries during the pause keeps its retries, and so does one that has begun its steps.

-- The revision of a job's schedule if that is paused at a time, and otherwise null.
CREATE FUNCTION paused_revision(p_tenant int, p_meta jsonb, p_at timestamptz) RETURNS int LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT revision FROM schedules WHERE tenant = p_tenant AND id = p_meta ->> 'schedule' AND paused_until > p_at);
END $$;

-- The meta for a job that someone starts or retries. The revision tells this pause from a later one.
CREATE FUNCTION started_by_hand(p_tenant int, p_meta jsonb) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN p_meta ? 'schedule'
    THEN p_meta || jsonb_strip_nulls(jsonb_build_object('despitePause', storejobs.paused_revision(p_tenant, p_meta, now())))
    ELSE p_meta
  END
$$;

-- Ends those of these waiting jobs whose retry falls in a pause. One that a node is claiming gets that attempt.
CREATE FUNCTION end_paused_retries(p_jobs job[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  j job;
  v_taken job;
  v_ending ending[];
  v_hints jsonb := '[]';
BEGIN
  FOREACH j IN ARRAY p_jobs LOOP
    CONTINUE WHEN j.meta ? 'steps' OR NOT is_backing_off(j.attempts, j.meta) OR (
      paused_revision(j.tenant, j.meta, greatest(j.run_at, now())) <> coalesce((j.meta ->> 'despitePause')::int, -1)
    ) IS NOT TRUE;
    SELECT * INTO v_taken FROM take_scheduled(j.tenant, ARRAY[j.id]);
    IF NOT FOUND THEN
      SELECT * INTO v_taken FROM take_ready(j.tenant, ARRAY[j.id]);
    END IF;
    CONTINUE WHEN NOT FOUND;

    INSERT INTO history SELECT (v_taken).*, 'failed', NULL, statement_timestamp(), NULL, latest_error(j.tenant, j.id);
    INSERT INTO job_logs (tenant, job, attempt, message)
    VALUES (j.tenant, j.id, j.attempts, 'It was not tried again, because its schedule was paused.');
    v_ending := ARRAY[(j.tenant, j.id, 'failed', j.meta)::ending];
    v_hints := v_hints || jobs_ended(v_ending) || alert_failures(v_ending)
      || ask_follow_up(j.tenant, 'parent', ARRAY[j.id], NULL, 0);
  END LOOP;
  RETURN v_hints;
END $$;
