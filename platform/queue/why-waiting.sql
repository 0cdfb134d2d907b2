-- What stands between a job and a slot, as a WaitReason without its message. Null unless the job is waiting.
CREATE FUNCTION why_waiting(p_tenant int, p_id bigint, p_most_ahead int, p_hidden int[] DEFAULT '{}')
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  t tenants := (SELECT t FROM tenants t WHERE no = (SELECT p_tenant));
  v_found record;
  j job;
  v_parent bigint;
  v_allowed record;
  v_step json;
  v_integration int;
  v_hold record;
BEGIN
  SELECT * INTO v_found FROM live_jobs(t.no, ARRAY[p_id]) WHERE state <> 'processing';
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  j := v_found.job;
  v_integration := (SELECT integration FROM job_types WHERE no = j.type);
  v_hold := room_in_hold(t.no, v_integration, j.priority);

  -- The time of a retry would be a false promise, since only a person can end these holds.
  IF v_hold.reason IN ('settings', 'encryptionKey') AND v_found.state = 'scheduled' AND is_backing_off(j.attempts, j.meta) THEN
    RETURN hold_wait_cause(v_integration, v_hold.reason, NULL);
  END IF;

  IF j.meta ? 'parked' AND j.run_at > now() THEN
    v_step := step_wait_cause(t.no, p_id);
    IF v_step IS NOT NULL THEN
      RETURN v_step;
    END IF;
  END IF;

  IF v_found.state = 'awaiting' AND j.meta -> 'parked' IS NULL THEN
    v_parent := (SELECT parent FROM awaiting WHERE tenant = t.no AND id = p_id);
    IF v_parent IS NOT NULL THEN
      RETURN json_build_object(
        'reason', CASE WHEN j.meta ? 'afterBatch' THEN 'batch' ELSE 'parent' END,
        'parentId', v_parent::text,
        'parentState', coalesce((SELECT state FROM parent_state(t.no, v_parent)), 'deleted')
      );
    END IF;
    v_parent := (
      SELECT job_ahead(k, p_id) FROM job_keys k
      WHERE tenant = t.no AND type = j.type AND key = j.meta ->> 'key' AND job = p_id
    );
    IF v_parent IS NOT NULL THEN
      RETURN json_build_object('reason', 'key', 'key', j.meta ->> 'key', 'behindJobId', v_parent::text);
    END IF;
    v_parent := (SELECT h.id FROM order_turns o, holding_job(t.no, o.job) h WHERE o.tenant = t.no AND o.key = j.meta ->> 'order');
    IF v_parent IS NOT NULL THEN
      RETURN json_build_object('reason', 'order', 'orderKey', j.meta ->> 'order', 'behindJobId', v_parent::text, 'hasFailed', true);
    END IF;
    v_parent := coalesce(
      (SELECT (l.job).id FROM order_turns o, live_jobs(t.no, ARRAY[o.job]) l WHERE o.tenant = t.no AND o.key = j.meta ->> 'order'),
      (SELECT id FROM first_in_line(t.no, j.meta ->> 'order', 0))
    );
    IF v_parent <> p_id THEN
      RETURN json_build_object('reason', 'order', 'orderKey', j.meta ->> 'order', 'behindJobId', v_parent::text);
    END IF;
  END IF;

  IF j.run_at > now() AND j.meta -> 'parked' IS NULL THEN
    RETURN json_build_object(
      'reason', CASE WHEN is_backing_off(j.attempts, j.meta) THEN 'backoff' ELSE 'time' END,
      'until', epoch_ms(j.run_at)
    );
  ELSIF t.suspended THEN
    RETURN '{"reason": "suspended"}';
  ELSIF EXISTS (SELECT FROM disabled_plugins WHERE tenant = t.no AND type = j.type) THEN
    RETURN '{"reason": "disabled"}';
  ELSIF NOT is_served(j.type) THEN
    RETURN '{"reason": "unserved"}';
  ELSIF NOT is_served_for(j.type, j.meta) THEN
    RETURN json_build_object('reason', 'version', 'dataVersion', data_version_of(j.meta));
  END IF;

  IF v_hold.jobs = 0 OR v_hold.reason = 'outage' THEN
    RETURN hold_wait_cause(v_integration, v_hold.reason, v_hold.until);
  END IF;
  v_allowed := allowance(t.no, j.type, j.priority);
  IF v_allowed.jobs <= 0 THEN
    RETURN json_strip_nulls(json_build_object(
      'reason', 'limit', 'limit', v_allowed.name, 'integration', name_integration(v_allowed.integration)
    ));
  END IF;

  -- Other types of the same priority take turns with this one, so they are not ahead of it.
  RETURN json_build_object('reason', 'queue', 'ahead', (
    SELECT count(*) FROM (
      SELECT FROM lanes_of(t.no) lane, LATERAL (
        SELECT FROM ready
        WHERE tenant = t.no AND type = lane.type AND priority = lane.priority
          AND id < CASE WHEN lane.priority = j.priority THEN p_id ELSE 9223372036854775807 END
        OFFSET 0
      ) r
      WHERE lane.type <> ALL (p_hidden)
        AND (lane.priority > j.priority OR (lane.priority = j.priority AND lane.type = j.type))
      LIMIT p_most_ahead
    ) ahead
  ));
END $$;

CREATE FUNCTION name_integration(p_integration int) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object('id', id, 'name', name) FROM storejobs.integrations WHERE no = p_integration
$$;

CREATE FUNCTION hold_wait_cause(p_integration int, p_reason text, p_until timestamptz) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_strip_nulls(json_build_object(
    'reason', p_reason, 'integration', storejobs.name_integration(p_integration),
    'until', CASE WHEN p_until > now() THEN storejobs.epoch_ms(p_until) END
  ))
$$;
