-- How many jobs the nth lane of a claim may take, and from which id. "answer" is its entry in the claim's "limits", if
-- it has that many jobs. "hold" is the reason for a hold on its integration.
CREATE FUNCTION lane_ration(
  n int, p_versions jsonb, p_lanes int[], p_integrations int[],
  p_tenants int[], p_types int[], p_priorities int[], p_from bigint[], p_counts int[],
  OUT wanted int, OUT first_id bigint, OUT hold text, OUT answer jsonb
) LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_allowed record := allowance(p_tenants[n], p_types[n], p_priorities[n]);
  v_hold record;
  v_probe record;
  v_is_probe boolean := false;
BEGIN
  first_id := p_from[n];

  -- What is left of a rate that all stores share is divided among those that have yet to be served in this claim.
  IF v_allowed.name = 'globalRate' AND v_allowed.jobs > 0 THEN
    SELECT ceil(v_allowed.jobs::float8 / count(DISTINCT p_tenants[lane])) INTO v_allowed.jobs
    FROM unnest(p_lanes[array_position(p_lanes, n):]) lane
    WHERE p_types[lane] = p_types[n] OR p_integrations[lane] = v_allowed.integration;
  END IF;

  IF p_integrations[n] IS NOT NULL THEN
    v_hold := room_in_hold(p_tenants[n], p_integrations[n], p_priorities[n]);
    hold := v_hold.reason;
  END IF;
  IF hold IS NOT NULL THEN
    IF v_hold.jobs > 0 AND NOT EXISTS (
      SELECT FROM integration_holds WHERE tenant = p_tenants[n] AND integration = p_integrations[n] FOR UPDATE SKIP LOCKED
    ) THEN
      v_hold.jobs := 0;
    END IF;
    IF hold = 'outage' AND v_hold.jobs > 0 THEN
      v_probe := choose_probe(p_tenants[n], p_integrations[n], p_versions, ARRAY(
        SELECT lane FROM unnest(p_lanes) lane
        WHERE p_tenants[lane] = p_tenants[n] AND p_integrations[lane] = p_integrations[n] AND p_counts[lane] > 0
          AND coalesce((allowance(p_tenants[lane], p_types[lane], p_priorities[lane])).jobs, 1) > 0
          AND (room_in_hold(p_tenants[lane], p_integrations[lane], p_priorities[lane])).jobs > 0
      ), p_types, p_priorities);
      v_is_probe := v_probe.lane IS NOT DISTINCT FROM n;
      v_hold.jobs := v_is_probe::int;
      first_id := v_probe.job;
    END IF;
    IF v_allowed.jobs IS NULL OR v_hold.jobs <= v_allowed.jobs THEN
      v_allowed.jobs := v_hold.jobs;
      v_allowed.name := 'hold';
      v_allowed.wait_ms := CASE WHEN v_hold.until > statement_timestamp() THEN ms_until(v_hold.until) END;
      v_allowed.integration := p_integrations[n];
    END IF;
  END IF;

  wanted := greatest(least(p_counts[n], v_allowed.jobs), 0);
  answer := jsonb_build_array(
    n - 1, CASE WHEN wanted < p_counts[n] OR v_is_probe THEN v_allowed.name END, v_allowed.wait_ms,
    v_allowed.integration, CASE WHEN v_is_probe THEN is_probe_free(p_tenants[n], p_integrations[n]) END
  );
END $$;

-- Claims for the lanes that have limits or a hold. Counting and taking happen under locks, in rounds, so that each
-- lane sees what was taken before it under the same limit. A round has at most one lane of each store. The lanes of a
-- store that has a hold, or a limit over all stores, each go alone.
-- "limits" gives, for each of these lanes: [lane, the limit that held it back or "hold" or null, how long that will
-- last or null, the integration if that is its doing, null unless the job taken is a probe and then whether it is free].
CREATE FUNCTION claim_limited(
  p_node int, p_claim bigint, p_versions jsonb, p_lanes int[],
  p_tenants int[], p_types int[], p_priorities int[], p_from bigint[], p_counts int[],
  OUT jobs text[], OUT limits jsonb[], OUT large large_job[]
) LANGUAGE plpgsql AS $$
DECLARE
  n int;
  v_integrations int[];
  v_own jsonb[];
  v_shared jsonb[];
  v_round record;
  v_ration record;
  v_from bigint[];
  v_wanted int[];
  v_holds text[];
  v_answers jsonb[];
  v_taken record;
  v_lanes_taken int[];
  v_count int;
  v_is_probe boolean;
BEGIN
  PERFORM lock_limits(ARRAY(SELECT p_tenants[lane] FROM unnest(p_lanes) lane), p_types);
  SELECT array_agg(t.integration), array_agg(t.limits), array_agg((SELECT i.limits FROM integrations i WHERE no = t.integration))
  INTO v_integrations, v_own, v_shared
  FROM unnest(p_types) type LEFT JOIN LATERAL (SELECT * FROM job_types WHERE no = type LIMIT 1) t ON true;

  FOR v_round IN
    SELECT array_agg(lane) AS lanes, array_agg(p_tenants[lane]) AS tenants, array_agg(p_types[lane]) AS types,
           array_agg(p_priorities[lane]) AS priorities
    FROM (
      SELECT lane, CASE WHEN bool_or(
               coalesce(v_own[lane], '{}') || coalesce(v_shared[lane], '{}') ?| '{globalConcurrency,globalRate}'
               OR EXISTS (
                 SELECT FROM integration_holds h
                 WHERE tenant = p_tenants[lane] AND integration = v_integrations[lane] AND restrains(h) OFFSET 0
               )
             ) OVER store THEN -lane ELSE row_number() OVER (store ORDER BY lane) END AS round
      FROM unnest(p_lanes) lane
      WINDOW store AS (PARTITION BY p_tenants[lane])
    ) lanes
    GROUP BY round ORDER BY min(lane)
  LOOP
    v_from := '{}';
    v_wanted := '{}';
    FOR i IN 1 .. cardinality(v_round.lanes) LOOP
      v_ration := lane_ration(
        v_round.lanes[i], p_versions, p_lanes, v_integrations, p_tenants, p_types, p_priorities, p_from, p_counts
      );
      v_from[i] := v_ration.first_id;
      v_wanted[i] := v_ration.wanted;
      v_holds[i] := v_ration.hold;
      v_answers[i] := v_ration.answer;
    END LOOP;

    v_lanes_taken := '{}';
    IF 0 < ANY (v_wanted) THEN
      v_taken := take_jobs(
        p_node, p_claim, p_versions, v_round.lanes, v_round.tenants, v_round.types, v_round.priorities, v_from, v_wanted
      );
      jobs := jobs || v_taken.jobs;
      large := large || v_taken.large;
      v_lanes_taken := v_lanes_taken || v_taken.lanes;
    END IF;

    FOR i IN 1 .. cardinality(v_round.lanes) LOOP
      n := v_round.lanes[i];
      v_count := cardinality(array_positions(v_lanes_taken, n));
      IF v_count > 0 AND v_own[n] ?| '{rate,globalRate}' THEN
        PERFORM count_starts(v_own[n], p_types[n], p_tenants[n], v_count);
      END IF;
      IF v_count > 0 AND v_shared[n] ?| '{rate,globalRate}' THEN
        PERFORM count_starts(v_shared[n], -v_integrations[n], p_tenants[n], v_count);
      END IF;

      v_is_probe := v_answers[i] ->> 4 IS NOT NULL;
      IF v_count > 0 AND v_is_probe THEN
        PERFORM note_probe(p_tenants[n], v_integrations[n], p_types[n], split_part(v_taken.jobs, ',', 2)::bigint);
      ELSIF v_count > 0 AND v_holds[i] = 'recovering' THEN
        UPDATE integration_holds SET ramp_started = ramp_started + v_count
        WHERE tenant = p_tenants[n] AND integration = v_integrations[n];
      END IF;

      -- Nothing holds back a lane that has run out. A hold can last for months, so a node must hear of that under one too.
      IF v_count < v_wanted[i] AND NOT v_is_probe THEN
        v_answers[i] := jsonb_set(v_answers[i], '{1}', 'null');
      ELSIF v_wanted[i] = 0 AND v_holds[i] IS NOT NULL AND NOT v_is_probe THEN
        IF NOT EXISTS (
          SELECT FROM ready WHERE tenant = p_tenants[n] AND type = p_types[n] AND priority = p_priorities[n] AND id >= p_from[n]
        ) THEN
          v_answers[i] := jsonb_set(v_answers[i], '{1}', 'null');
        END IF;
      END IF;
      limits := limits || v_answers[i];
    END LOOP;
  END LOOP;
END $$;
