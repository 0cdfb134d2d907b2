-- A job's steps, in the order in which they began; see StepRow. Given p_nos, only the steps with those numbers. A
-- result of more than p_longest bytes is left out, unless its step has the number p_whole.
CREATE FUNCTION list_steps(
  p_tenant int, p_id bigint, p_nos int[] DEFAULT NULL, p_longest int DEFAULT NULL, p_whole int DEFAULT NULL
) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'name', name, 'kind', kind, 'state', state, 'attempts', attempts, 'no', no, 'resultBytes', bytes,
      'result', CASE WHEN is_given THEN result END, 'data', CASE WHEN is_given THEN data END,
      'error', error ->> 'message', 'undo', undo, 'asked', asked, 'child', child::text,
      'startedAt', epoch_ms(started_at), 'endedAt', epoch_ms(ended_at), 'wakeAt', epoch_ms(wake_at),
      'undoEndedAt', epoch_ms(undo_ended_at)
    )
    FROM job_steps,
      LATERAL (SELECT coalesce(octet_length(result), 0) + coalesce(octet_length(data), 0) AS bytes) size,
      LATERAL (SELECT p_longest IS NULL OR bytes <= p_longest OR no = p_whole AS is_given) given
    WHERE tenant = p_tenant AND job = p_id AND name <> '' AND state <> 'reset' AND (p_nos IS NULL OR no = ANY (p_nos))
    ORDER BY no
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

-- Whether a job that has had errors has got past them, to steps that merely wait.
CREATE FUNCTION is_past_errors(p_tenant int, p_id bigint, p_meta jsonb) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce(p_meta ->> 'parked', 'retry') <> 'retry'
    AND NOT EXISTS (SELECT FROM job_steps WHERE tenant = p_tenant AND job = p_id AND state = 'retrying');
END $$;
