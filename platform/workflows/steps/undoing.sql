-- A job that fails for good or is cancelled with steps to undo does not end yet. It becomes ready again, with how it is
-- to end under "undoing" in its meta, and a node replays it to run each undo.

-- Deals with jobs that have steps and are not simply to be tried again: parks them, starts their undoing, or ends them.
CREATE FUNCTION settle_stepped(p_endings step_ending[]) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_parked step_ending[] := ARRAY(SELECT e FROM unnest(p_endings) e WHERE outcome LIKE 'parked:%');
  v_ending step_ending;
  v_hints jsonb := CASE WHEN v_parked = '{}' THEN '[]' ELSE park(v_parked) END;
BEGIN
  FOR v_ending IN SELECT * FROM unnest(p_endings) WHERE outcome NOT LIKE 'parked:%' LOOP
    v_hints := v_hints || end_stepped(v_ending);
  END LOOP;
  RETURN v_hints;
END $$;

-- Ends a job with steps as failed or cancelled, once they have been undone.
CREATE FUNCTION end_stepped(p step_ending) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  j job := p.job;
  v_undoing jsonb := j.meta -> 'undoing';
  v_ending ending[];
  v_hints jsonb := '[]';
BEGIN
  j.meta := j.meta - 'parked' - 'crashes' - 'notBefore' - 'undoing';
  IF v_undoing IS NULL THEN
    v_hints := close_steps(j.tenant, j.id, true);
    IF EXISTS (SELECT FROM job_steps WHERE tenant = j.tenant AND job = j.id AND undo = 'pending') THEN
      RETURN v_hints || begin_undoing(j, p.outcome, p.error, p.started_at);
    END IF;
  ELSE
    -- Undos are left over if the run that was to do them has itself failed for good.
    UPDATE job_steps
    SET undo = 'failed', undo_ended_at = statement_timestamp(), wake_at = NULL,
        error = json_build_object('name', 'Error', 'message', coalesce(p.error, 'Its store was removed.'))
    WHERE tenant = j.tenant AND job = j.id AND undo = 'pending';
    j.attempts := v_undoing ->> 'attempts';
    p := (j, v_undoing ->> 'state', NULL, v_undoing ->> 'startedAt', NULL, v_undoing ->> 'error', NULL, NULL);
    v_hints := alert_failed_undos(j);
  END IF;

  INSERT INTO history SELECT (j).*, p.outcome, p.started_at, statement_timestamp(), p.result, p.error;
  v_ending := ARRAY[(j.tenant, j.id, p.outcome, j.meta - 'waits')::ending];
  RETURN v_hints || jobs_ended(v_ending) || alert_failures(v_ending) || ask_follow_up(j.tenant, 'parent', ARRAY[j.id], NULL, 0);
END $$;

-- Makes a job ready to run its undos, after which it ends in p_state.
CREATE FUNCTION begin_undoing(j job, p_state text, p_error text, p_started_at timestamptz) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  j.run_at := statement_timestamp();
  j.meta := j.meta || jsonb_build_object('spent', j.attempts, 'undoing', jsonb_build_object(
    'state', p_state, 'error', p_error, 'attempts', j.attempts, 'startedAt', p_started_at
  ));
  RETURN place(ARRAY[j]);
END $$;

-- Cancels the steps that a job leaves unfinished, and with p_children, the jobs that it has invoked for itself alone.
CREATE FUNCTION close_steps(p_tenant int, p_id bigint, p_children boolean) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  s job_steps;
  v_children bigint[];
BEGIN
  FOR s IN
    UPDATE job_steps SET state = 'cancelled', ended_at = statement_timestamp()
    WHERE tenant = p_tenant AND job = p_id AND state IN ('running', 'waiting', 'retrying')
    RETURNING *
  LOOP
    PERFORM forget_wait(s);
    IF p_children AND s.child IS NOT NULL AND s.asked ->> 'key' IS NULL THEN
      v_children := v_children || s.child;
    END IF;
  END LOOP;
  RETURN ask_follow_up(p_tenant, 'cancel', v_children, NULL, 0);
END $$;

-- For cancelling: ends waiting jobs that have steps, or starts their undoing. One that is being undone goes on with that.
CREATE FUNCTION cancel_stepped(p_jobs job[], p_reason text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  j job;
  v_hints jsonb := '[]';
BEGIN
  FOREACH j IN ARRAY p_jobs LOOP
    IF j.meta ? 'undoing' AND EXISTS (SELECT FROM job_steps WHERE tenant = j.tenant AND job = j.id AND undo = 'pending') THEN
      v_hints := v_hints || place(ARRAY[j]);
    ELSE
      j.attempts := attempts_of(j.attempts, j.meta, 'scheduled');
      v_hints := v_hints || end_stepped((j, 'cancelled', NULL, NULL, NULL, p_reason, NULL, NULL));
    END IF;
  END LOOP;
  RETURN v_hints;
END $$;

-- How many attempts a job has started. A parked job is in the middle of one, and undoing is none.
CREATE FUNCTION attempts_of(p_attempts int, p_meta jsonb, p_state text) RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE
    WHEN p_meta ? 'undoing' THEN (p_meta #>> '{undoing,attempts}')::int
    WHEN p_meta ? 'parked' AND p_state IN ('scheduled', 'awaiting', 'enqueued') THEN p_attempts + 1
    ELSE p_attempts
  END
$$;

-- Readies the steps of a job that is retried. These are done again: those that were undone or left unfinished, the one
-- whose error failed the job, those that went wrong with no work finished since, and all from the number p_from on.
-- One that had finished gets a new idempotency key. One that had not keeps its own, since it may have had its effect.
CREATE FUNCTION reset_steps(p_tenant int, p_id bigint, p_from int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_culprit text := (SELECT error ->> 'step' FROM attempt_errors WHERE tenant = p_tenant AND job = p_id ORDER BY no DESC LIMIT 1);
  v_last_work int := (
    SELECT max(began.no) FROM job_steps began
    WHERE tenant = p_tenant AND job = p_id AND kind IN ('run', 'invoke') AND state = 'succeeded'
  );
BEGIN
  UPDATE job_steps
  SET state = 'reset', round = round + (state = 'succeeded' OR undo IS NOT NULL)::int, attempts = 0, turn = NULL, ended_at = NULL,
      wake_at = NULL, result = NULL, error = NULL, undo = NULL, undo_attempts = NULL, undo_ended_at = NULL,
      event = NULL, data = NULL, child = NULL, asked = NULL, keys = NULL
  WHERE tenant = p_tenant AND job = p_id AND name <> '' AND state <> 'reset' AND (
    no >= p_from OR undo = 'done' OR state = 'cancelled' OR (state = 'failed' AND name = v_culprit)
    OR (no > coalesce(v_last_work, 0) AND (
      state IN ('failed', 'timedOut') OR (kind = 'approval' AND starts_with(result, '{"approved":false'))
    ))
  );
  PERFORM reset_failed_undos(p_tenant, p_id);
END $$;

CREATE FUNCTION reset_failed_undos(p_tenant int, p_id bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE job_steps SET undo = 'pending', undo_attempts = NULL, undo_ended_at = NULL, error = NULL
  WHERE tenant = p_tenant AND job = p_id AND undo = 'failed';
END $$;

-- Brings a finished job back only to try its failed undos again. It does no new work, so it waits for no key or turn.
CREATE FUNCTION retry_undos(p_tenant int, p_id bigint) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  h history;
BEGIN
  IF EXISTS (SELECT FROM finished_jobs(p_tenant, ARRAY[p_id]) WHERE meta ? 'erased') THEN
    RETURN json_build_object(
      'changed', '[]'::json, 'hints', '[]'::json, 'refused', ARRAY[json_build_object('id', p_id, 'reason', 'erased')]
    );
  END IF;
  DELETE FROM history
  WHERE state IN ('failed', 'cancelled') AND id = p_id AND tenant + 0 = p_tenant AND NOT meta ? 'erased'
    AND EXISTS (SELECT FROM job_steps WHERE tenant = p_tenant AND job = p_id AND undo = 'failed')
  RETURNING * INTO h;
  IF NOT FOUND THEN
    RETURN '{"changed": [], "hints": []}';
  END IF;
  PERFORM reset_failed_undos(p_tenant, p_id);
  PERFORM recount(p_tenant, id, 0, -failed, -cancelled) FROM count_by_batch(ARRAY[(p_tenant, p_id, h.state, h.meta)::ending]);
  RETURN json_build_object('changed', ARRAY[p_id], 'hints', begin_undoing(
    (h.id, h.created_at, h.run_at, h.tenant, h.type, h.attempts, h.priority, h.data, h.meta), h.state, h.error, h.started_at
  ));
END $$;

-- For "run now": ends a parked job's sleeps, and makes the next attempts of its steps and undos due.
CREATE FUNCTION hurry_steps(p_tenant int, p_id bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE job_steps SET wake_at = date_trunc('milliseconds', now())
  WHERE tenant = p_tenant AND job = p_id AND wake_at > now()
    AND (state = 'retrying' OR undo = 'pending' OR (kind = 'sleep' AND state = 'waiting'));
END $$;

-- retry_jobs for one failed or cancelled job, which also does a step and all that began after it again.
-- Null if the job has no such step.
CREATE FUNCTION retry_from_step(p_tenant_id text, p_id bigint, p_name text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_from int := (SELECT no FROM job_steps WHERE tenant = v_tenant AND job = p_id AND name = p_name AND state <> 'reset');
  v_retried jsonb := '{"changed": [], "hints": []}';
BEGIN
  IF v_from IS NULL AND job_exists(v_tenant, p_id) THEN
    RETURN NULL;
  END IF;
  IF EXISTS (SELECT FROM finished_jobs(v_tenant, ARRAY[p_id])) THEN
    v_retried := retry_jobs(p_tenant_id, ARRAY[p_id]);
  END IF;
  IF v_retried -> 'changed' <> '[]' THEN
    PERFORM reset_steps(v_tenant, p_id, v_from);
  END IF;
  RETURN v_retried;
END $$;

-- Gives up the undos of a job type that is being purged, since no code is left to run them.
CREATE FUNCTION forgo_undos(p_tenant_id text, p_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  UPDATE job_steps s SET undo = NULL FROM unnest(p_ids) AS j(id)
  WHERE probe(s.tenant, v_tenant) AND s.job = j.id AND s.undo = 'pending';
END $$;
