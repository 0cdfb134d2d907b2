-- Small pieces that the other routines share. Those in plain SQL are inlined where they are used.

CREATE OR REPLACE FUNCTION epoch_ms(p_time timestamptz) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT (date_part('epoch', p_time) * 1000)::bigint
$$;

CREATE OR REPLACE FUNCTION ms_until(p_time timestamptz) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT ceil(date_part('epoch', p_time - statement_timestamp()) * 1000)::bigint
$$;

-- When a new job is due: at a time in milliseconds since the epoch, or else after a delay.
CREATE OR REPLACE FUNCTION due_time(p_run_at float8, p_delay float8) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT coalesce(to_timestamp(p_run_at / 1000), statement_timestamp() + p_delay * interval '1 ms')
$$;

-- Null for an unknown store, which then matches no row.
CREATE OR REPLACE FUNCTION tenant_no(p_id text) RETURNS int LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT no FROM tenants WHERE id = p_id);
END $$;

-- Equality for the first column of an index in a join. The planner cannot merge on it, so even when it
-- takes the table for empty it probes the index for each row instead of reading all of it.
CREATE OR REPLACE FUNCTION probe(p_column int, p_value int) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_column = ANY (ARRAY[p_value])
$$;

-- The hint that tells workers about a job that has just been put in ready or scheduled.
CREATE OR REPLACE FUNCTION hint_for(
  p_tenant int, p_type int, p_priority int, p_id bigint, p_run_at timestamptz
) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN p_run_at <= statement_timestamp()
    THEN jsonb_build_array('ready', p_tenant, p_type, p_priority, p_id)
    ELSE jsonb_build_array('due', storejobs.ms_until(p_run_at))
  END
$$;

-- Puts each job in ready or scheduled, as its time says. Returns the hints.
CREATE OR REPLACE FUNCTION place(p_jobs job[]) RETURNS jsonb LANGUAGE plpgsql AS $$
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
