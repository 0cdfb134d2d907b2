-- A job's steps, in the order in which they began; see StepRow.
CREATE FUNCTION list_steps(p_tenant int, p_id bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'name', name, 'kind', kind, 'state', state, 'attempts', attempts, 'result', result, 'data', data,
      'error', error ->> 'message', 'undo', undo, 'asked', asked, 'child', child::text,
      'startedAt', epoch_ms(started_at), 'endedAt', epoch_ms(ended_at), 'wakeAt', epoch_ms(wake_at),
      'undoEndedAt', epoch_ms(undo_ended_at)
    )
    FROM job_steps WHERE tenant = p_tenant AND job = p_id AND name <> '' AND state <> 'reset' ORDER BY no
  ));
END $$;

-- What a parked job waits for, as a WaitReason without its message. An answer from outside comes before a time.
CREATE FUNCTION step_wait_cause(p_tenant int, p_id bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT json_strip_nulls(json_build_object(
      'reason', CASE WHEN undo IS NOT NULL THEN 'undoRetry' WHEN kind = 'run' THEN 'stepRetry' ELSE kind END,
      'step', name, 'until', CASE WHEN kind <> 'invoke' THEN epoch_ms(wake_at) END,
      'otherSteps', count(*) OVER () - 1,
      'question', asked -> 'question', 'wanted', asked -> 'wanted', 'jobId', child::text
    ))
    FROM job_steps
    WHERE tenant = p_tenant AND job = p_id AND (state IN ('waiting', 'retrying') OR (undo = 'pending' AND wake_at IS NOT NULL))
    ORDER BY kind <> 'approval', kind IN ('run', 'sleep'), wake_at, no
    LIMIT 1
  );
END $$;
