-- A claim in which some lanes belong to integrations. p_integrations and p_versions have, for each lane, its
-- integration and the version of the settings that the node has. A lane whose secrets are under a key that the node
-- lacks gives nothing, which leaves its jobs to other nodes. A last row has [store, integration, state] for each
-- installation: "same", "locked", or its row. It is read after the jobs, so no job gets settings from before it was made.
CREATE FUNCTION claim_with_settings(
  p_node int, p_claim bigint,
  p_tenants int[], p_types int[], p_priorities int[], p_from bigint[], p_counts int[],
  p_integrations int[], p_versions bigint[], p_key_ids text[]
) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  v_counts int[];
BEGIN
  v_counts := ARRAY(
    SELECT CASE WHEN (
      SELECT key_id <> ALL (p_key_ids) AND key_id IS NOT NULL FROM installations
      WHERE tenant = lane.tenant AND integration = lane.integration
    ) THEN 0 ELSE lane.wanted END
    FROM unnest(p_tenants, p_integrations, p_counts) AS lane(tenant, integration, wanted)
  );
  RETURN QUERY SELECT claim(p_node, p_claim, p_tenants, p_types, p_priorities, p_from, v_counts);
  IF FOUND THEN
    RETURN NEXT to_json(ARRAY(
      SELECT json_build_array(lane.tenant, lane.integration, CASE
        WHEN (own.i).key_id <> ALL (p_key_ids) AND (own.i).key_id IS NOT NULL THEN '"locked"'
        WHEN (own.i).version = lane.version THEN '"same"'
        ELSE describe_installation(own.i)
      END)
      FROM (SELECT DISTINCT * FROM unnest(p_tenants, p_integrations, p_versions)) AS lane(tenant, integration, version),
        LATERAL (SELECT i FROM installations i WHERE tenant = lane.tenant AND integration = lane.integration LIMIT 1) own
    ));
  END IF;
END $$;

-- Records a node's keys, and ends the holds that were for lack of one of them. Of the installations that the node could
-- not read, it holds those that no live node can. A version in p_damaged did not open although its key is there.
CREATE FUNCTION watch_keys(
  p_node int, p_key_ids text[], p_served int[], p_tenants int[], p_integrations int[], p_damaged bigint[]
) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v record;
  v_hints jsonb := '[]';
BEGIN
  UPDATE nodes SET key_ids = p_key_ids WHERE id = p_node AND key_ids IS DISTINCT FROM p_key_ids;

  FOR v IN
    SELECT tenant, integration FROM installations
    WHERE lacks_key AND key_id = ANY (p_key_ids) AND integration + 0 = ANY (p_served)
    FOR NO KEY UPDATE SKIP LOCKED
  LOOP
    UPDATE installations SET lacks_key = false WHERE tenant = v.tenant AND integration = v.integration;
    v_hints := v_hints || coalesce(release_integration(v.tenant, v.integration), '[]') || '[["sweep"]]';
  END LOOP;

  FOR v IN
    SELECT i.tenant, i.integration, CASE WHEN i.version = unread.damaged THEN 'damaged' ELSE i.key_id END AS key_id
    FROM unnest(p_tenants, p_integrations, p_damaged) AS unread(tenant, integration, damaged), LATERAL (
      SELECT * FROM installations WHERE tenant = unread.tenant AND integration = unread.integration AND NOT lacks_key
      FOR NO KEY UPDATE SKIP LOCKED
    ) i
  LOOP
    CONTINUE WHEN v.key_id IS NULL OR EXISTS (
      SELECT FROM nodes
      WHERE v.key_id = ANY (key_ids) AND NOT gone AND beat_at + timeout >= now()
        AND types && ARRAY(SELECT no FROM job_types WHERE integration = v.integration)
    );
    UPDATE installations SET lacks_key = true, key_id = v.key_id WHERE tenant = v.tenant AND integration = v.integration;
    PERFORM hold_integration(v.tenant, v.integration, 'encryptionKey');
    v_hints := v_hints || '[["alerts"]]';
  END LOOP;
  RETURN v_hints;
END $$;
