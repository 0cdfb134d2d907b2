-- The ids of a store's unfinished jobs of these types, but for those that are already being cancelled.
CREATE FUNCTION unfinished_jobs_of(p_tenant int, p_types int[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT id FROM (
      SELECT id, meta FROM awaiting WHERE tenant = p_tenant AND type = ANY (p_types)
      UNION ALL
      SELECT id, meta FROM scheduled WHERE tenant = p_tenant AND type = ANY (p_types)
      UNION ALL
      SELECT id, meta FROM ready WHERE tenant = p_tenant AND type = ANY (p_types)
      UNION ALL
      SELECT id, meta FROM running WHERE tenant = p_tenant AND type = ANY (p_types) AND NOT cancelling
    ) job
    WHERE meta -> 'undoing' IS NULL
    ORDER BY id
  ));
END $$;

-- Cancels these jobs, saying why. Those that are running or locked are cancelled once the transaction has committed.
CREATE FUNCTION cancel_uninstalled(p_tenant int, p_ids bigint[]) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_jobs job[];
  v_rest bigint[];
BEGIN
  v_jobs := ARRAY(SELECT j FROM take_awaiting(p_tenant, p_ids) j);
  v_jobs := v_jobs || ARRAY(SELECT j FROM take_scheduled(p_tenant, p_ids) j);
  v_jobs := v_jobs || ARRAY(SELECT j FROM take_ready(p_tenant, p_ids) j);
  v_rest := ARRAY(SELECT unnest(p_ids) EXCEPT SELECT id FROM unnest(v_jobs));
  v_rest := ARRAY(SELECT (job).id FROM live_jobs(p_tenant, v_rest));
  RETURN json_build_object(
    'cancelled', cardinality(v_jobs) + cardinality(v_rest),
    'hints', end_cancelled(p_tenant, v_jobs, 'Its integration was uninstalled.')
      || ask_follow_up(p_tenant, 'cancel', v_rest, NULL, 0)
  );
END $$;

-- Uninstalls an integration, and deletes its named schedules. The plugins' own schedules go back to their defaults.
-- The settings stay while any of its jobs has yet to end. Returns the hints, or null if it was not installed.
CREATE FUNCTION remove_installation(p_tenant_id text, p_integration int) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int;
  v_types int[] := ARRAY(SELECT no FROM job_types WHERE integration = p_integration);
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  SELECT no INTO v_tenant FROM tenants WHERE id = p_tenant_id FOR NO KEY UPDATE;
  UPDATE installations SET uninstalled_at = now(), version = DEFAULT, lacks_key = false
  WHERE tenant = v_tenant AND integration = p_integration AND uninstalled_at IS NULL;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  DELETE FROM installations i WHERE tenant = v_tenant AND integration = p_integration AND NOT is_kept_for_undos(i);
  DELETE FROM disabled_plugins WHERE tenant = v_tenant AND type = ANY (v_types);
  DELETE FROM schedules WHERE tenant = v_tenant AND type + 0 = ANY (v_types) AND base IS NOT NULL;
  UPDATE schedules SET override = NULL, paused_until = NULL, error = NULL, revision = revision + 1
  WHERE tenant = v_tenant AND type + 0 = ANY (v_types);
  RETURN replan_integration(v_tenant, p_integration) || coalesce(release_integration(v_tenant, p_integration), '[]');
END $$;

-- Whether an uninstalled integration's settings are still needed. A running job counts even if it has no step yet,
-- since its first may be under way.
CREATE FUNCTION is_kept_for_undos(i installations) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_types int[] := types_of_integration(i.integration);
BEGIN
  RETURN i.uninstalled_at > now() - interval '7 days' AND EXISTS (
    SELECT FROM running WHERE tenant = i.tenant AND type = ANY (v_types)
    UNION ALL
    SELECT FROM ready WHERE tenant = i.tenant AND type = ANY (v_types)
    UNION ALL
    SELECT FROM scheduled WHERE tenant = i.tenant AND type = ANY (v_types)
    UNION ALL
    SELECT FROM awaiting WHERE tenant = i.tenant AND type = ANY (v_types)
  );
END $$;

-- Deletes the settings that are no longer kept for undos, and ends any hold, so that the undos still left fail openly.
CREATE FUNCTION forget_uninstalled() RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v record;
  v_hints jsonb := '[]';
BEGIN
  FOR v IN
    DELETE FROM installations WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM installations i WHERE uninstalled_at IS NOT NULL AND NOT is_kept_for_undos(i) FOR UPDATE SKIP LOCKED
    ))
    RETURNING tenant, integration
  LOOP
    v_hints := v_hints || release_integration(v.tenant, v.integration);
  END LOOP;
  RETURN v_hints;
END $$;
