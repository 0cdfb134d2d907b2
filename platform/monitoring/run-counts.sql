-- A store's runs that ended in a span of time, by the minute. A failed run is a failed attempt, whether or
-- not its job goes on to succeed. Its type is 0 if 0.1.0 stored it.
CREATE FUNCTION runs_between(p_tenant int, p_from timestamptz, p_until timestamptz)
RETURNS TABLE (minute timestamptz, type int, succeeded bigint, failed bigint, last_at timestamptz)
LANGUAGE sql STABLE AS $$
  SELECT date_bin('1 minute', finished_at, 'epoch'), type, count(*), 0, max(finished_at)
  FROM storejobs.history_succeeded
  WHERE tenant = p_tenant AND finished_at >= p_from AND finished_at < p_until
  GROUP BY 1, 2
  UNION ALL
  SELECT date_bin('1 minute', at, 'epoch'), coalesce(type, 0), 0, count(*), NULL
  FROM storejobs.attempt_errors
  WHERE tenant = p_tenant AND at >= p_from AND at < p_until
    AND error ->> 'code' IS DISTINCT FROM 'job_interrupted'
  GROUP BY 1, 2
$$;

-- A store's runs since a time, as [start, succeeded, failed] for each p_minutes (1 or 15) that had any, leaving
-- out the types in p_hidden. A type that merchants could see when its runs were rolled up cannot be left out.
-- What has not been rolled up yet is read from history, so a run counts as soon as it has ended.
CREATE FUNCTION count_runs(p_tenant_id text, p_minutes int, p_since timestamptz, p_hidden int[])
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_unrolled timestamptz := greatest(p_since, (SELECT until FROM roll_up));
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_array(epoch_ms(starts_at), succeeded, failed)
    FROM (
      SELECT starts_at, succeeded, failed FROM run_counts
      WHERE tenant = v_tenant AND minutes = p_minutes AND starts_at >= p_since AND hidden_type <> ALL (p_hidden)
      UNION ALL
      SELECT minute, succeeded, failed FROM runs_between(v_tenant, v_unrolled, 'infinity') WHERE type <> ALL (p_hidden)
    ) counted
  ));
END $$;
