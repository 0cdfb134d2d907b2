-- The error of a job with steps as it is stored: without that of a hidden job which it has invoked. Lists, searches and
-- alerts all copy what is stored. The stack stays whole, since only operators see it.
CREATE FUNCTION without_hidden_error(p_tenant int, p_id bigint, p_type int, p_error json)
RETURNS json LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  v_hidden int[] := hidden_types();
  v_error jsonb;
  v_step record;
BEGIN
  IF v_hidden = '{}' OR p_type = ANY (v_hidden) THEN
    RETURN p_error;
  END IF;
  FOR v_step IN
    SELECT s.name, left(s.error ->> 'message', 100) AS message FROM job_steps s
    WHERE s.tenant = p_tenant AND s.job = p_id AND s.kind = 'invoke' AND s.state = 'failed'
      -- An invoked job that has gone may have been hidden.
      AND NOT EXISTS (SELECT FROM any_jobs(p_tenant, ARRAY[s.child]) WHERE type <> ALL (v_hidden))
  LOOP
    v_error := coalesce(v_error, p_error::jsonb);
    -- The step's error was thrown as it is, or is quoted. Otherwise it can only be among the causes.
    IF (p_error ->> 'step' = v_step.name AND p_error -> 'causes' IS NULL) OR strpos(p_error ->> 'message', v_step.message) > 0 THEN
      v_error := v_error - 'code' || jsonb_build_object('name', 'Error', 'message', format('The step "%s" failed.', v_step.name));
    END IF;
    v_error := v_error - 'causes';
  END LOOP;
  RETURN coalesce(v_error::json, p_error);
END $$;
