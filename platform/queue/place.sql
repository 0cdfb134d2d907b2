-- When a new job is due: at a time in milliseconds since the epoch, or else after a delay.
CREATE FUNCTION due_time(p_run_at float8, p_delay float8) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT coalesce(to_timestamp(p_run_at / 1000), statement_timestamp() + p_delay * interval '1 ms')
$$;

-- The hint that tells workers about a job that has just been put in ready or scheduled.
CREATE FUNCTION hint_for(
  p_tenant int, p_type int, p_priority int, p_id bigint, p_run_at timestamptz
) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN p_run_at <= statement_timestamp()
    THEN jsonb_build_array('ready', p_tenant, p_type, p_priority, p_id)
    ELSE jsonb_build_array('due', storejobs.ms_until(p_run_at))
  END
$$;

-- Puts each job in ready or scheduled, as its time says. Returns the hints.
CREATE FUNCTION place(p_jobs job[]) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  IF coalesce(cardinality(p_jobs), 0) = 0 THEN
    RETURN '[]';
  END IF;
  INSERT INTO ready SELECT * FROM unnest(p_jobs) WHERE run_at <= statement_timestamp();
  INSERT INTO scheduled SELECT * FROM unnest(p_jobs) WHERE run_at > statement_timestamp();
  RETURN to_jsonb(ARRAY(
    SELECT hint_for(tenant, type, priority, min(id), min(run_at))
    FROM unnest(p_jobs)
    GROUP BY tenant, type, priority, run_at <= statement_timestamp()
  ));
END $$;
