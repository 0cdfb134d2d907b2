-- The priority of a job that a running job is waiting for. Callers cannot give it.
CREATE FUNCTION reply_priority() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT 1001
$$;

-- How many more jobs a lane may start, by the tightest of its limits; which limit that is; and for a rate, how
-- long until it eases. Jobs that wait for a reply leave their room to the jobs that will give it.
CREATE FUNCTION allowance(p_tenant int, p_type int, p_priority int, p_cap int, p_limits jsonb)
RETURNS TABLE (jobs bigint, name text, wait_ms bigint) LANGUAGE sql STABLE AS $$
  SELECT * FROM (
    SELECT (p_limits #>> '{rate,max}')::int - coalesce(sum(jobs), 0), 'rate', storejobs.ms_until(min(counts_until))
    FROM storejobs.rate_starts
    WHERE p_limits ? 'rate' AND tenant = p_tenant AND type = p_type AND counts_until > statement_timestamp()
    UNION ALL
    SELECT (p_limits ->> 'concurrency')::int - count(*), 'concurrency', NULL
    FROM storejobs.running
    WHERE p_limits ? 'concurrency' AND limited AND type = p_type AND tenant = p_tenant
      AND NOT (awaits_reply AND p_priority = storejobs.reply_priority())
    UNION ALL
    SELECT p_cap - count(*), 'storeCap', NULL
    FROM storejobs.running
    WHERE p_cap IS NOT NULL AND tenant = p_tenant
      AND NOT (awaits_reply AND p_priority = storejobs.reply_priority())
    UNION ALL
    SELECT (p_limits ->> 'globalConcurrency')::int - count(*), 'globalConcurrency', NULL
    FROM storejobs.running
    WHERE p_limits ? 'globalConcurrency' AND limited AND type = p_type
      AND NOT (awaits_reply AND p_priority = storejobs.reply_priority())
  ) l(jobs, name, wait_ms)
  ORDER BY jobs NULLS LAST, wait_ms NULLS LAST
  LIMIT 1
$$;

-- Claims for the lanes that have limits, one at a time, so that each sees what the last one took. Counting and
-- taking happen under locks that every node takes in the same order. "limits" gives, for each of these lanes,
-- [lane, the limit that held it back or null, how long that will last or null].
CREATE FUNCTION claim_limited(
  p_node int, p_claim bigint, p_versions jsonb, p_lanes int[],
  p_tenants int[], p_types int[], p_priorities int[], p_from bigint[], p_counts int[],
  OUT jobs text[], OUT limits json[], OUT large large_job[]
) LANGUAGE plpgsql AS $$
DECLARE
  n int;
  v_limits jsonb;
  v_cap int;
  v_allowed record;
  v_count int;
  v_taken record;
  v_window interval;
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('storejobs.limit'), key)
  FROM (
    SELECT -t.no AS key FROM job_types t WHERE t.no = ANY (p_types) AND t.limits ? 'globalConcurrency'
    UNION
    SELECT p_tenants[lane] % 256 FROM unnest(p_lanes) lane
    ORDER BY 1
  ) keys;

  FOREACH n IN ARRAY p_lanes LOOP
    v_limits := (SELECT t.limits FROM job_types t WHERE no = p_types[n]);
    v_cap := (SELECT max_concurrency FROM tenants WHERE no = p_tenants[n]);
    SELECT * INTO v_allowed FROM allowance(p_tenants[n], p_types[n], p_priorities[n], v_cap, v_limits);
    v_count := greatest(least(p_counts[n], v_allowed.jobs), 0);
    v_window := (v_limits #>> '{rate,perMs}')::float8 * interval '1 ms';

    IF v_count > 0 THEN
      v_taken := take_jobs(
        p_node, p_claim, p_versions, v_limits IS NOT NULL, n - 1,
        p_tenants[n:n], p_types[n:n], p_priorities[n:n], p_from[n:n], ARRAY[v_count]
      );
      jobs := jobs || v_taken.jobs;
      large := large || v_taken.large;
      IF v_window IS NOT NULL AND v_taken.count > 0 THEN
        DELETE FROM rate_starts WHERE tenant = p_tenants[n] AND type = p_types[n] AND counts_until <= statement_timestamp();
        -- A job starts a moment after it is claimed, so it counts for a little longer than the window.
        INSERT INTO rate_starts
        VALUES (p_tenants[n], p_types[n], clock_timestamp() + v_window + least(v_window / 20, '100 ms'), v_taken.count);
      END IF;
      IF v_taken.count < v_count THEN
        v_count := p_counts[n];
      END IF;
    END IF;

    limits := limits || json_build_array(
      n - 1,
      CASE WHEN v_count < p_counts[n] THEN v_allowed.name END,
      CASE WHEN v_allowed.name = 'rate' THEN coalesce(v_allowed.wait_ms, ms_until(clock_timestamp() + v_window)) END
    );
  END LOOP;
END $$;

-- Marks a running job as waiting for a reply, or as working again.
CREATE FUNCTION await_reply(p_tenant int, p_id bigint, p_node int, p_claim bigint, p_awaits boolean)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE running SET awaits_reply = p_awaits WHERE tenant = p_tenant AND id = p_id AND node = p_node AND claim = p_claim;
END $$;
