-- Claims for the lanes that have limits or a hold, one at a time, so that each sees what the last one took. Counting
-- and taking happen under locks. "limits" gives, for each of these lanes: [lane, the limit that held it back or "hold"
-- or null, how long that will last or null, the integration if that is its doing, whether the job taken is a free probe].
CREATE FUNCTION claim_limited(
  p_node int, p_claim bigint, p_versions jsonb, p_lanes int[],
  p_tenants int[], p_types int[], p_priorities int[], p_from bigint[], p_counts int[],
  OUT jobs text[], OUT limits json[], OUT large large_job[]
) LANGUAGE plpgsql AS $$
DECLARE
  n int;
  v_integrations int[] := ARRAY(SELECT (SELECT integration FROM job_types WHERE no = type) FROM unnest(p_types) type);
  v_own jsonb;
  v_shared jsonb;
  v_allowed record;
  v_hold record;
  v_reason text;
  v_probe record;
  v_from bigint;
  v_count int;
  v_taken record;
  v_is_probe boolean;
BEGIN
  PERFORM lock_limits(ARRAY(SELECT p_tenants[lane] FROM unnest(p_lanes) lane), p_types);

  FOREACH n IN ARRAY p_lanes LOOP
    v_allowed := allowance(p_tenants[n], p_types[n], p_priorities[n]);
    v_from := p_from[n];
    v_reason := NULL;
    v_is_probe := false;

    -- What is left of a rate that all stores share is divided among those that have yet to be served in this claim.
    IF v_allowed.name = 'globalRate' AND v_allowed.jobs > 0 THEN
      SELECT ceil(v_allowed.jobs::float8 / count(DISTINCT p_tenants[lane])) INTO v_allowed.jobs
      FROM unnest(p_lanes[array_position(p_lanes, n):]) lane
      WHERE p_types[lane] = p_types[n] OR v_integrations[lane] = v_allowed.integration;
    END IF;

    IF v_integrations[n] IS NOT NULL THEN
      v_hold := room_in_hold(p_tenants[n], v_integrations[n], p_priorities[n]);
      v_reason := v_hold.reason;
    END IF;
    IF v_reason IS NOT NULL THEN
      IF v_hold.jobs > 0 AND NOT EXISTS (
        SELECT FROM integration_holds WHERE tenant = p_tenants[n] AND integration = v_integrations[n] FOR UPDATE SKIP LOCKED
      ) THEN
        v_hold.jobs := 0;
      END IF;
      IF v_reason = 'outage' AND v_hold.jobs > 0 THEN
        v_probe := choose_probe(p_tenants[n], v_integrations[n], p_versions, ARRAY(
          SELECT lane FROM unnest(p_lanes) lane
          WHERE p_tenants[lane] = p_tenants[n] AND v_integrations[lane] = v_integrations[n] AND p_counts[lane] > 0
            AND coalesce((allowance(p_tenants[lane], p_types[lane], p_priorities[lane])).jobs, 1) > 0
            AND (room_in_hold(p_tenants[lane], v_integrations[lane], p_priorities[lane])).jobs > 0
        ), p_types, p_priorities);
        v_is_probe := v_probe.lane IS NOT DISTINCT FROM n;
        v_hold.jobs := v_is_probe::int;
        v_from := v_probe.job;
      END IF;
      IF v_allowed.jobs IS NULL OR v_hold.jobs <= v_allowed.jobs THEN
        v_allowed.jobs := v_hold.jobs;
        v_allowed.name := 'hold';
        v_allowed.wait_ms := CASE WHEN v_hold.until > statement_timestamp() THEN ms_until(v_hold.until) END;
        v_allowed.integration := v_integrations[n];
      END IF;
    END IF;

    v_count := greatest(least(p_counts[n], v_allowed.jobs), 0);
    IF v_count > 0 THEN
      SELECT t.limits, (SELECT i.limits FROM integrations i WHERE no = t.integration) INTO v_own, v_shared
      FROM job_types t WHERE no = p_types[n];
      v_taken := take_jobs(
        p_node, p_claim, p_versions, coalesce(v_own, v_shared) IS NOT NULL, n - 1,
        p_tenants[n:n], p_types[n:n], p_priorities[n:n], ARRAY[v_from], ARRAY[v_count]
      );
      jobs := jobs || v_taken.jobs;
      large := large || v_taken.large;
      IF v_taken.count > 0 THEN
        IF v_own ?| '{rate,globalRate}' THEN
          PERFORM count_starts(v_own, p_types[n], p_tenants[n], v_taken.count);
        END IF;
        IF v_shared ?| '{rate,globalRate}' THEN
          PERFORM count_starts(v_shared, -v_integrations[n], p_tenants[n], v_taken.count);
        END IF;
        IF v_is_probe THEN
          PERFORM note_probe(p_tenants[n], v_integrations[n], p_types[n], split_part(v_taken.jobs, ',', 2)::bigint);
        ELSIF v_reason = 'recovering' THEN
          UPDATE integration_holds SET ramp_started = ramp_started + v_taken.count
          WHERE tenant = p_tenants[n] AND integration = v_integrations[n];
        END IF;
      END IF;
      IF v_taken.count < v_count THEN
        v_count := p_counts[n];
      END IF;
    ELSIF v_reason IS NOT NULL AND NOT EXISTS (
      SELECT FROM ready WHERE tenant = p_tenants[n] AND type = p_types[n] AND priority = p_priorities[n] AND id >= p_from[n]
    ) THEN
      -- A hold can last for months, and a node need not keep asking about a lane whose jobs have gone.
      v_count := p_counts[n];
    END IF;

    limits := limits || json_build_array(
      n - 1, CASE WHEN v_count < p_counts[n] OR v_is_probe THEN v_allowed.name END, v_allowed.wait_ms,
      v_allowed.integration, CASE WHEN v_is_probe THEN is_probe_free(p_tenants[n], v_integrations[n]) ELSE false END
    );
  END LOOP;
END $$;
