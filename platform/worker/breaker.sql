-- The breaker: what attempts show of the other side, which job probes it, and how the backlog comes back.

CREATE FUNCTION probe_pause(p_probes int) RETURNS interval LANGUAGE sql IMMUTABLE AS $$
  SELECT least(2 ^ least(p_probes, 10), 120) * interval '1 s'
$$;

CREATE FUNCTION wave_length() RETURNS interval LANGUAGE sql IMMUTABLE AS $$
  SELECT interval '500 ms'
$$;

-- After an outage jobs start in ten waves, each twice the one before. This is the current one from 0, or null.
CREATE FUNCTION ramp_wave(p_from timestamptz) RETURNS int LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN statement_timestamp() < p_from + 10 * storejobs.wave_length()
    THEN greatest(floor(date_part('epoch', statement_timestamp() - p_from) / date_part('epoch', storejobs.wave_length())), 0)::int
  END
$$;

CREATE FUNCTION starts_by_wave(p_wave int) RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT 5 * ((2 << p_wave) - 1)
$$;

-- Takes a node's verdicts (execution/verdict.ts) in the order in which the attempts ended, before those are settled.
-- Returns the hints. Successes where there is no trouble cost one index probe, and take no lock.
CREATE FUNCTION take_verdicts(p_node int, p_verdicts jsonb) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v record;
  h integration_holds;
  v_tenants int[];
  v_is_stale boolean;
  v_hints jsonb := '[]';
BEGIN
  v_tenants := ARRAY(
    SELECT DISTINCT tenant FROM jsonb_to_recordset(p_verdicts) AS e(tenant int, integration int, kind text)
    WHERE kind <> 'worked' OR EXISTS (
      SELECT FROM integration_holds
      WHERE tenant = e.tenant AND integration = e.integration AND (reason = 'outage' OR failed_jobs <> '{}')
      OFFSET 0
    )
  );
  IF v_tenants = '{}' OR NOT EXISTS (SELECT FROM nodes WHERE id = p_node AND NOT gone) THEN
    RETURN v_hints;
  END IF;
  PERFORM lock_limits(v_tenants, '{}');

  FOR v IN
    SELECT e.*, r.type, r.started_at
    FROM jsonb_to_recordset(p_verdicts) AS e(
      tenant int, integration int, job bigint, claim bigint, kind text, error text, "delayMs" float8, failures int
    )
    LEFT JOIN LATERAL (
      SELECT type, started_at FROM running WHERE tenant = e.tenant AND id = e.job AND node = p_node AND claim = e.claim LIMIT 1
    ) r ON true
    -- A job that has completed itself in its own transaction is no longer running.
    WHERE e.tenant = ANY (v_tenants) AND (r.type IS NOT NULL OR e.kind = 'worked')
  LOOP
    IF v.kind = 'rejected' THEN
      -- The lock makes a save that comes later see the hold. One that is under way makes the rejection moot.
      SELECT saved_at > v.started_at INTO v_is_stale FROM installations WHERE tenant = v.tenant AND integration = v.integration
      FOR SHARE SKIP LOCKED;
      CONTINUE WHEN NOT FOUND;
    END IF;
    IF v.kind <> 'worked' AND NOT EXISTS (SELECT FROM integration_holds WHERE tenant = v.tenant AND integration = v.integration) THEN
      INSERT INTO integration_holds VALUES (v.tenant, v.integration) ON CONFLICT DO NOTHING;
    END IF;
    SELECT * INTO h FROM integration_holds WHERE tenant = v.tenant AND integration = v.integration FOR UPDATE SKIP LOCKED;
    CONTINUE WHEN NOT FOUND;

    v_hints := v_hints || CASE v.kind
      WHEN 'worked' THEN note_success(h, v.job)
      WHEN 'failed' THEN note_failure(h, v.job, v.type, v.started_at, v.error, v.failures)
      WHEN 'rejected' THEN note_rejection(h, v.job, v.type, v.error, v_is_stale)
      WHEN 'putOff' THEN put_off_integration(h, v."delayMs")
    END;
  END LOOP;
  RETURN v_hints;
END $$;

-- Only a probe ends an outage: another job that ends now may have made its call before the outage began.
CREATE FUNCTION note_success(h integration_holds, p_job bigint) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  IF h.reason = 'outage' AND h.probe = p_job THEN
    RETURN end_hold(h, statement_timestamp());
  END IF;
  UPDATE integration_holds SET failed_jobs = '{}' WHERE tenant = h.tenant AND integration = h.integration AND failed_jobs <> '{}';
  RETURN '[]';
END $$;

-- An attempt that began before the last hold ended belongs to that trouble, and does not count towards another.
CREATE FUNCTION note_failure(
  h integration_holds, p_job bigint, p_type int, p_claimed_at timestamptz, p_error text, p_failures int
) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_hints jsonb := '[]';
BEGIN
  IF h.reason IS NULL THEN
    IF p_job = ANY (h.failed_jobs) OR p_claimed_at < h.ended_at THEN
      RETURN v_hints;
    END IF;
    UPDATE integration_holds SET failed_jobs = failed_jobs || p_job, culprit = p_job, culprit_type = p_type
    WHERE tenant = h.tenant AND integration = h.integration;
    IF cardinality(h.failed_jobs) + 1 < p_failures THEN
      RETURN v_hints;
    END IF;
    v_hints := begin_hold(h.tenant, h.integration, 'outage', p_error);
  ELSIF h.reason <> 'outage' OR h.probe IS DISTINCT FROM p_job THEN
    RETURN v_hints;
  END IF;

  -- The jobs that began the outage may be at fault themselves, so the others probe first.
  UPDATE integration_holds
  SET probe_at = statement_timestamp() + probe_pause(probes), culprit = p_job, culprit_type = p_type,
      probed = CASE WHEN h.reason IS NULL THEN h.failed_jobs || p_job ELSE probed END
  WHERE tenant = h.tenant AND integration = h.integration;
  RETURN v_hints;
END $$;

-- A job that was claimed before the settings last changed gets one more run. No more than that, since it may be changing
-- them itself, by renewing a token that is then refused too.
CREATE FUNCTION note_rejection(h integration_holds, p_job bigint, p_type int, p_error text, p_is_stale boolean)
RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  IF h.reason <> 'outage' THEN
    RETURN '[]';
  END IF;
  IF p_is_stale AND p_job <> ALL (h.failed_jobs) THEN
    UPDATE integration_holds SET failed_jobs = failed_jobs || p_job WHERE tenant = h.tenant AND integration = h.integration;
    RETURN '[]';
  END IF;
  UPDATE integration_holds SET culprit = p_job, culprit_type = p_type WHERE tenant = h.tenant AND integration = h.integration;
  RETURN begin_hold(h.tenant, h.integration, 'settings', p_error);
END $$;

CREATE FUNCTION put_off_integration(h integration_holds, p_delay float8) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  UPDATE integration_holds SET put_off_until = greatest(put_off_until, statement_timestamp() + p_delay * interval '1 ms')
  WHERE tenant = h.tenant AND integration = h.integration;
  RETURN CASE WHEN h.put_off_until > statement_timestamp() THEN '[]' ELSE held_hint(h.tenant, h.integration) END;
END $$;

-- The job that is to probe next, of those in these lanes, and the index of its lane. One that has not probed lately
-- goes first, and types take turns. Rounds of probes take the front and the back of the lanes in turn, so that a run of
-- bad jobs at one end does not keep the breaker open.
CREATE FUNCTION choose_probe(
  p_tenant int, p_integration int, p_versions jsonb, p_lanes int[], p_types int[], p_priorities int[],
  OUT lane int, OUT job bigint
) LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  h integration_holds := (SELECT i FROM integration_holds i WHERE tenant = p_tenant AND integration = p_integration);
  v_from_front boolean := h.probes / greatest(cardinality(p_lanes), 1) % 2 = 0;
BEGIN
  SELECT n, candidate.id INTO lane, job
  FROM unnest(p_lanes) n, LATERAL (
    (
      SELECT id FROM ready
      WHERE v_from_front AND tenant = p_tenant AND type = p_types[n] AND priority = p_priorities[n]
        AND can_read(p_versions, type, meta)
      ORDER BY id LIMIT cardinality(h.probed) + 1
    ) UNION ALL (
      SELECT id FROM ready
      WHERE NOT v_from_front AND tenant = p_tenant AND type = p_types[n] AND priority = p_priorities[n]
        AND can_read(p_versions, type, meta)
      ORDER BY id DESC LIMIT cardinality(h.probed) + 1
    )
  ) candidate
  ORDER BY array_position(h.probed, candidate.id) NULLS FIRST, p_types[n] <= h.probe_type, p_types[n],
           CASE WHEN v_from_front THEN candidate.id ELSE -candidate.id END
  LIMIT 1;
END $$;

-- A queue of bad jobs looks like an outage that never ends. So once an outage has outlasted a long weekend, a probe
-- that fails uses an attempt.
CREATE FUNCTION is_probe_free(p_tenant int, p_integration int) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT since > statement_timestamp() - interval '72 hours'
  FROM storejobs.integration_holds WHERE tenant = p_tenant AND integration = p_integration
$$;

-- The next probe is timed here as well as when this one fails, since this one may end without a verdict.
CREATE FUNCTION note_probe(p_tenant int, p_integration int, p_type int, p_job bigint)
RETURNS void LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  c_most_remembered CONSTANT int := 200;
BEGIN
  UPDATE integration_holds
  SET probes = probes + 1, probe_at = statement_timestamp() + probe_pause(probes + 1), probe = p_job, probe_type = p_type,
      probed = (array_remove(probed, p_job) || p_job)[greatest(cardinality(probed) + 2 - c_most_remembered, 1):]
  WHERE tenant = p_tenant AND integration = p_integration;
END $$;
