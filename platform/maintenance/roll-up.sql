-- Adds the runs since the watermark, roll_up.until, to run_counts and last_successes, unless that was done in the last
-- p_every. Returns whether it is still behind. The watermark's row lock lets one node do it at a time.
CREATE FUNCTION roll_up_runs(p_every interval) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  c_longest_span CONSTANT interval := '6 hours';
  v_hidden int[] := hidden_types();
  v_from timestamptz;
  v_settled timestamptz;
  v_until timestamptz;
BEGIN
  SELECT until INTO v_from FROM roll_up WHERE until < now() - p_every FOR UPDATE SKIP LOCKED;
  IF NOT FOUND THEN
    RETURN 'false';
  END IF;

  -- A run gets its time before it is committed, so the watermark stays behind every open transaction, for up to ten
  -- minutes. The five seconds allow for transactions of other roles, which pg_stat_activity may hide.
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
    INSERT INTO run_counts AS c (tenant, minutes, starts_at, hidden_type, succeeded, failed)
    SELECT tenant, minutes, date_bin(minutes * interval '1 minute', minute, 'epoch'),
           CASE WHEN type = ANY (v_hidden) THEN type ELSE 0 END, sum(succeeded), sum(failed)
    FROM run JOIN kept ON minute >= since + interval '15 minutes'
    GROUP BY 1, 2, 3, 4
    ON CONFLICT (tenant, minutes, starts_at, hidden_type) DO UPDATE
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
  SELECT tenant, type, max(last_at) FROM run WHERE last_at IS NOT NULL GROUP BY 1, 2
  ON CONFLICT (tenant, type) DO UPDATE SET at = excluded.at;

  UPDATE roll_up SET until = v_until;
  RETURN to_json(v_until < v_settled);
END $$;
