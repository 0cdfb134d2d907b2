-- A store's runs that ended in a span of time, by the minute. A failed run is a failed attempt, whether or
-- not its job goes on to succeed; it has no type here, because attempt_errors keeps none.
CREATE OR REPLACE FUNCTION runs_between(p_tenant int, p_from timestamptz, p_until timestamptz)
RETURNS TABLE (minute timestamptz, type int, succeeded bigint, failed bigint, last_at timestamptz)
LANGUAGE sql STABLE AS $$
  SELECT date_bin('1 minute', finished_at, 'epoch'), type, count(*), 0, max(finished_at)
  FROM storejobs.history_succeeded
  WHERE tenant = p_tenant AND finished_at >= p_from AND finished_at < p_until
  GROUP BY 1, 2
  UNION ALL
  SELECT date_bin('1 minute', at, 'epoch'), NULL, 0, count(*), NULL
  FROM storejobs.attempt_errors
  WHERE tenant = p_tenant AND at >= p_from AND at < p_until
    AND error ->> 'code' IS DISTINCT FROM 'job_interrupted'
  GROUP BY 1
$$;

-- Adds the runs since the watermark to run_counts and last_successes, unless that was done in the last
-- p_every. Returns whether it is still behind. The watermark's row lock lets one node do it at a time.
CREATE OR REPLACE FUNCTION roll_up_runs(p_every interval) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  c_longest_span CONSTANT interval := '6 hours';
  v_from timestamptz;
  v_settled timestamptz;
  v_until timestamptz;
BEGIN
  SELECT until INTO v_from FROM roll_up WHERE until < now() - p_every FOR UPDATE SKIP LOCKED;
  IF NOT FOUND THEN
    RETURN 'false';
  END IF;

  -- A run is stamped before it is committed, so the watermark stays behind every open transaction, for up
  -- to ten minutes. The five seconds are for those of other roles, whose start we may not see.
  SELECT greatest(least(now() - interval '5 seconds', min(xact_start)), now() - interval '10 minutes')
  INTO v_settled
  FROM pg_stat_activity
  WHERE datname = current_database() AND backend_type = 'client backend';
  v_until := least(v_settled, v_from + c_longest_span);
  IF v_until <= v_from THEN
    RETURN 'false';
  END IF;

  WITH run AS MATERIALIZED (
    SELECT store.no AS tenant, r.*
    FROM tenants store, LATERAL runs_between(store.no, v_from, v_until) r
    WHERE store.id IS NOT NULL
  ), kept(minutes, since) AS (
    VALUES (1, now() - interval '2 hours'), (15, now() - interval '192 hours')
  ), counted AS (
    INSERT INTO run_counts AS c
    SELECT tenant, minutes, date_bin(minutes * interval '1 minute', minute, 'epoch'), sum(succeeded), sum(failed)
    FROM run JOIN kept ON minute >= since + interval '15 minutes'
    GROUP BY 1, 2, 3
    ON CONFLICT (tenant, minutes, starts_at) DO UPDATE
    SET succeeded = c.succeeded + excluded.succeeded, failed = c.failed + excluded.failed
  ), expired AS (
    -- A store's counts grow only when it runs something, so that is when they are trimmed.
    DELETE FROM run_counts
    WHERE ctid = ANY (ARRAY(
      SELECT old.ctid
      FROM (SELECT DISTINCT tenant FROM run) busy, kept, LATERAL (
        SELECT ctid FROM run_counts
        WHERE tenant = busy.tenant AND minutes = kept.minutes AND starts_at < kept.since - interval '15 minutes'
        OFFSET 0
      ) old
    ))
  )
  INSERT INTO last_successes
  SELECT tenant, type, max(last_at) FROM run WHERE type IS NOT NULL GROUP BY 1, 2
  ON CONFLICT (tenant, type) DO UPDATE SET at = excluded.at;

  UPDATE roll_up SET until = v_until;
  RETURN to_json(v_until < v_settled);
END $$;

-- A store's runs since a time, as [start, succeeded, failed] for each p_minutes (1 or 15) that had any.
-- What has not been rolled up yet is read from history, so a run counts as soon as it has ended.
CREATE OR REPLACE FUNCTION count_runs(p_tenant_id text, p_minutes int, p_since timestamptz)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_unrolled timestamptz := greatest(p_since, (SELECT until FROM roll_up));
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_array(epoch_ms(starts_at), succeeded, failed)
    FROM (
      SELECT starts_at, succeeded, failed FROM run_counts
      WHERE tenant = v_tenant AND minutes = p_minutes AND starts_at >= p_since
      UNION ALL
      SELECT minute, succeeded, failed FROM runs_between(v_tenant, v_unrolled, 'infinity')
    ) counted
  ));
END $$;
