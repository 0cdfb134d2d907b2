-- A store's integration can be held, which keeps its jobs where they are with their attempts unspent:
--
--   outage          many different jobs have failed in a row; one at a time probes (breaker.sql)
--   settings        the other side has refused the store's settings
--   encryptionKey   its secrets cannot be decrypted
--
-- Claims and outcomes change a store's rows under its limit lock, so they never find each other's row locks. A row that
-- is locked all the same is being changed by a caller's transaction, and they pass over it.

CREATE FUNCTION types_of_integration(p_integration int) RETURNS int[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(SELECT no FROM storejobs.job_types WHERE integration = p_integration)
$$;

-- Whether a row keeps any job from starting.
CREATE FUNCTION restrains(h integration_holds) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT h.reason IS NOT NULL OR h.put_off_until > statement_timestamp() OR storejobs.ramp_wave(h.ramp_from) IS NOT NULL
$$;

-- How many more jobs a store's integration may start, why no more, and when that will change by itself. All null if
-- nothing restrains it. A probe that waits for a reply lets the job that will give it probe in its place.
CREATE FUNCTION room_in_hold(
  p_tenant int, p_integration int, p_priority int, OUT jobs bigint, OUT reason text, OUT until timestamptz
) LANGUAGE plpgsql /* inner */ STABLE AS $$
DECLARE
  h storejobs.integration_holds;
BEGIN
  SELECT * INTO h FROM storejobs.integration_holds
  WHERE tenant = p_tenant AND integration = p_integration AND storejobs.restrains(integration_holds);
  IF NOT FOUND THEN
    RETURN;
  END IF;
  jobs := 0;
  reason := h.reason;
  IF reason = 'outage' THEN
    IF NOT EXISTS (
      SELECT FROM storejobs.running
      WHERE tenant = p_tenant AND id = h.probe AND NOT (awaits_reply AND p_priority = storejobs.reply_priority())
    ) THEN
      until := greatest(h.probe_at, h.put_off_until);
      jobs := (until <= statement_timestamp())::int;
    END IF;
  ELSIF reason IS NULL AND h.put_off_until > statement_timestamp() THEN
    reason := 'putOff';
    until := h.put_off_until;
  ELSIF reason IS NULL THEN
    reason := 'recovering';
    jobs := greatest(storejobs.starts_by_wave(storejobs.ramp_wave(h.ramp_from)) - h.ramp_started, 0);
    until := h.ramp_from + (storejobs.ramp_wave(h.ramp_from) + 1) * storejobs.wave_length();
  END IF;
END $$;

-- Holds a store's integration until release_integration, and returns the hints. Holding it again changes nothing.
CREATE FUNCTION hold_integration(p_tenant int, p_integration int, p_reason text) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO integration_holds VALUES (p_tenant, p_integration) ON CONFLICT DO NOTHING;
  RETURN begin_hold(p_tenant, p_integration, p_reason, NULL);
END $$;

-- One trouble may turn out to be another, as when a probe has its settings refused. That asks something new of the
-- merchant, so it has an alert too. Pauses go on growing if an outage returns within a minute.
CREATE FUNCTION begin_hold(p_tenant int, p_integration int, p_reason text, p_error text)
RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  h integration_holds;
BEGIN
  UPDATE integration_holds
  SET reason = p_reason, since = coalesce(since, statement_timestamp()), failed_jobs = '{}', ramp_from = NULL,
      probe = NULL, probes = CASE WHEN ended_at > statement_timestamp() - interval '1 minute' THEN probes ELSE 0 END,
      culprit = CASE WHEN p_error IS NOT NULL THEN culprit END,
      culprit_type = CASE WHEN p_error IS NOT NULL THEN culprit_type END
  WHERE tenant = p_tenant AND integration = p_integration AND reason IS DISTINCT FROM p_reason
  RETURNING * INTO h;
  IF NOT FOUND THEN
    RETURN '[]';
  END IF;
  RETURN held_hint(p_tenant, p_integration) || alert_hold(h, 'integration.held', p_error);
END $$;

-- The hint that has nodes give back the jobs that they have claimed and not started.
CREATE FUNCTION held_hint(p_tenant int, p_integration int) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_array(jsonb_build_array('held', p_tenant, p_integration))
$$;

-- Ends whatever hold there is, because the settings have been saved or deleted, and returns the hints. New settings
-- may mend an outage too. A time that the other side has asked for stands.
CREATE FUNCTION release_integration(p_tenant int, p_integration int) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  h integration_holds;
BEGIN
  SELECT * INTO h FROM integration_holds WHERE tenant = p_tenant AND integration = p_integration FOR UPDATE;
  IF NOT FOUND THEN
    RETURN '[]';
  END IF;
  UPDATE integration_holds SET failed_jobs = '{}', probes = 0 WHERE tenant = p_tenant AND integration = p_integration;
  RETURN CASE WHEN h.reason IS NULL THEN '[]' ELSE end_hold(h, NULL) END;
END $$;

CREATE FUNCTION end_hold(h integration_holds, p_ramp_from timestamptz) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  UPDATE integration_holds
  SET reason = NULL, since = NULL, ended_at = statement_timestamp(), ramp_from = p_ramp_from, ramp_started = 0
  WHERE tenant = h.tenant AND integration = h.integration;
  RETURN jsonb_build_array(jsonb_build_array('resumed', h.tenant, h.integration))
    || alert_hold(h, 'integration.resumed', NULL);
END $$;

-- Why a store's jobs of a type are held, or null.
CREATE FUNCTION hold_reason(p_tenant int, p_type int) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT reason FROM storejobs.integration_holds
  WHERE tenant = p_tenant AND integration = (SELECT integration FROM storejobs.job_types WHERE no = p_type)
$$;

-- Whether a type's jobs are held, or were until so lately that this is why they are late.
CREATE FUNCTION is_delayed_by_hold(p_tenant int, p_type int) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (
    SELECT FROM storejobs.integration_holds
    WHERE tenant = p_tenant AND integration = (SELECT integration FROM storejobs.job_types WHERE no = p_type)
      AND (reason IS NOT NULL OR ended_at > storejobs.late_before())
  )
$$;
