-- Applies the fields that p_change has: "override", and "pausedUntil" (a time, "infinity", or null to resume).
-- Returns the hints, or null if the schedule is gone, or is no longer at p_revision.
CREATE FUNCTION change_schedule(p_tenant_id text, p_id text, p_revision int, p_change jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_before schedules;
  s schedules;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  SELECT * INTO v_before FROM schedules WHERE tenant = tenant_no(p_tenant_id) AND id = p_id FOR UPDATE;
  IF NOT FOUND OR v_before.revision <> p_revision THEN
    RETURN NULL;
  END IF;

  IF v_before.paused_until <= now() THEN
    v_before.paused_until := NULL;
  END IF;
  s := v_before;
  IF p_change ? 'override' THEN
    s.override := nullif(p_change -> 'override', 'null');
  END IF;
  IF p_change ? 'pausedUntil' THEN
    s.paused_until := p_change ->> 'pausedUntil';
  END IF;

  -- Saving what is already there must not drop an occurrence that is due. A schedule with an error has none.
  IF s IS DISTINCT FROM v_before OR (s.error IS NOT NULL AND p_change ? 'override') THEN
    -- The span that ends here had the old override.
    v_before.paused_until := s.paused_until;
    UPDATE schedules
    SET override = s.override, paused_until = s.paused_until, revision = revision + 1, error = NULL,
        (due_at, planned, past_spans) = (SELECT * FROM replan(v_before, false))
    WHERE tenant = s.tenant AND id = s.id;
  END IF;
  RETURN '[["schedules"]]' || end_paused_retries(ARRAY(
    SELECT job FROM live_jobs(s.tenant, ARRAY[current_run(s)]) WHERE state <> 'processing'
  ));
END $$;

-- Adds or updates a named schedule. Its due time stays unless its job or its default has changed.
-- Code gives no owner, and so takes over a schedule that had one. Null for an unknown store.
CREATE FUNCTION put_schedule(
  p_tenant_id text, p_id text, p_type int, p_base jsonb, p_data text, p_data_version int, p_owner text, p_label text
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int;
  v_before schedules;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  -- Without this lock, resuming the store or enabling the plugin could miss the new row, and leave it stopped.
  SELECT no INTO v_tenant FROM tenants WHERE id = p_tenant_id FOR SHARE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  INSERT INTO schedules (tenant, type, id) VALUES (v_tenant, p_type, p_id) ON CONFLICT DO NOTHING;
  SELECT * INTO v_before FROM schedules WHERE tenant = v_tenant AND id = p_id FOR UPDATE;

  UPDATE schedules
  SET type = p_type, base = p_base, data = p_data, data_version = p_data_version, owner = p_owner, label = p_label,
      revision = revision + 1
  WHERE tenant = v_tenant AND id = p_id
    AND (type, base, data, data_version, owner, label)
      IS DISTINCT FROM (p_type, p_base, p_data, p_data_version, p_owner, p_label);

  IF (v_before.type, v_before.base, v_before.owner) IS DISTINCT FROM (p_type, p_base, p_owner) THEN
    UPDATE schedules s SET (due_at, planned, past_spans) = (SELECT * FROM replan(s, override IS NOT NULL)), error = NULL
    WHERE tenant = v_tenant AND id = p_id;
  END IF;
  RETURN 'true';
END $$;

CREATE FUNCTION remove_schedule(p_tenant_id text, p_id text) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM schedules WHERE tenant = tenant_no(p_tenant_id) AND id = p_id AND base IS NOT NULL;
  RETURN to_json(FOUND);
END $$;

-- Runs a schedule now, unless its last run is still going or its count of triggers is no longer p_triggers. A run that
-- waits for a retry is hurried. Returns the new job, or else the last one, and what it did.
-- An in-process schedule has no job: its nodes see the count change.
CREATE FUNCTION trigger_schedule(p_tenant_id text, p_id text, p_triggers int, p_in_process boolean)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  s schedules;
  v_job bigint;
  v_retried json;
  v_did text := 'nothing';
  v_hints jsonb := '[]';
BEGIN
  SELECT * INTO s FROM schedules WHERE tenant = tenant_no(p_tenant_id) AND id = p_id FOR UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  v_job := current_run(s);
  IF s.triggers <> p_triggers THEN
    NULL;
  ELSIF p_in_process THEN
    UPDATE schedules SET triggers = triggers + 1, triggered_at = now() WHERE tenant = s.tenant AND id = s.id;
    v_did := 'started';
    v_hints := '[["schedules"]]';
  ELSIF still_going(s.tenant, s.type, s.last_job) THEN
    IF EXISTS (SELECT FROM scheduled WHERE tenant = s.tenant AND id = v_job) THEN
      v_retried := retry_jobs(p_tenant_id, ARRAY[v_job]);
      v_did := CASE WHEN json_array_length(v_retried -> 'changed') > 0 THEN 'hurried' ELSE 'nothing' END;
      v_hints := v_retried -> 'hints';
    END IF;
  ELSE
    UPDATE schedules SET triggers = triggers + 1, last_job = nextval('job_ids'), last_run_at = now()
    WHERE tenant = s.tenant AND id = s.id
    RETURNING * INTO s;
    v_job := s.last_job;
    PERFORM index_later(ARRAY[s.tenant], ARRAY[s.type], ARRAY[v_job]);
    v_did := 'started';
    v_hints := place(ARRAY[(
      v_job, now(), now(), s.tenant, s.type, 0, 0, s.data,
      started_by_hand(s.tenant, with_data_version(jsonb_build_object('schedule', s.id), s.data_version))
    )::job]);
  END IF;
  RETURN json_build_object('jobId', v_job::text, 'did', v_did, 'hints', v_hints);
END $$;
