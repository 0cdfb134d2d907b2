-- Whether a store has a job type. It has every type that belongs to no integration.
CREATE FUNCTION has_type(p_tenant int, p_type int) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN NOT EXISTS (
    SELECT FROM job_types t
    WHERE t.no = p_type AND t.integration IS NOT NULL
      AND NOT EXISTS (
        SELECT FROM installations WHERE tenant = p_tenant AND integration = t.integration AND uninstalled_at IS NULL OFFSET 0
      )
  );
END $$;

CREATE FUNCTION integration_types() RETURNS SETOF int LANGUAGE sql STABLE AS $$
  SELECT no FROM storejobs.job_types WHERE integration IS NOT NULL
$$;

-- For each pair, whether the store has the type. Null for an unknown store.
CREATE FUNCTION have_types(p_tenant_ids text[], p_types int[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT (SELECT has_type(no, asked.type) FROM tenants WHERE id = asked.tenant_id)
    FROM unnest(p_tenant_ids, p_types) AS asked(tenant_id, type)
  ));
END $$;

-- The settings travel as text, because they may hold an escaped NUL.
CREATE FUNCTION describe_installation(i installations) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
    'tenant', i.tenant, 'integration', i.integration, 'version', i.version, 'settings', i.settings::text,
    'secrets', i.secrets, 'secretFields', i.secret_fields, 'savedAt', storejobs.epoch_ms(i.saved_at),
    'isUninstalled', i.uninstalled_at IS NOT NULL,
    'tenantId', (SELECT id FROM storejobs.tenants WHERE no = i.tenant),
    'integrationId', (SELECT id FROM storejobs.integrations WHERE no = i.integration)
  )
$$;

-- The integrations that have job types or that the store has installed, or only the one with p_id. Null for an
-- unknown store.
CREATE FUNCTION list_integrations(p_tenant int, p_id text) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF p_tenant IS NULL THEN
    RETURN NULL;
  END IF;
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'integration', describe_integration(g.no), 'types', own.types, 'row', own.installation, 'keptForUndos', own.kept
    )
    FROM integrations g, LATERAL (
      SELECT ARRAY(
               SELECT json_build_object('no', no, 'id', id, 'name', name, 'hidden', coalesce('see' <> ALL (merchants_may), false))
               FROM job_types WHERE integration = g.no ORDER BY name, no
             ) AS types,
             json_agg(describe_installation(i)) FILTER (WHERE uninstalled_at IS NULL) -> 0 AS installation,
             json_agg(describe_installation(i)) FILTER (WHERE uninstalled_at IS NOT NULL) -> 0 AS kept
      FROM installations i WHERE tenant = p_tenant AND integration = g.no
    ) own
    WHERE g.id = coalesce(p_id, g.id) AND (cardinality(own.types) > 0 OR own.installation IS NOT NULL)
    ORDER BY g.name, g.id
  ));
END $$;

-- Starts or stops a store's schedules of an integration's types, as it is now installed or not.
CREATE FUNCTION replan_integration(p_tenant int, p_integration int) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  UPDATE schedules s SET (due_at, planned, past_spans) = (SELECT * FROM replan(s, false))
  WHERE tenant = p_tenant AND type + 0 = ANY (ARRAY(SELECT no FROM job_types WHERE integration = p_integration));
  RETURN '[["schedules"]]';
END $$;

-- Stores settings if they are still at p_version, which is null for an integration that is not installed. Returns the
-- new row and the hints, or null if someone else came first. With p_release, it ends any hold on the jobs.
CREATE FUNCTION save_installation(
  p_tenant_id text, p_integration int, p_version bigint, p_settings text, p_secrets text, p_secret_fields text[],
  p_release boolean
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int;
  v_saved installations;
  v_hints jsonb := '[]';
BEGIN
  IF p_version IS NULL THEN
    PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
    SELECT no INTO v_tenant FROM tenants WHERE id = p_tenant_id FOR NO KEY UPDATE;
    DELETE FROM installations WHERE tenant = v_tenant AND integration = p_integration AND uninstalled_at IS NOT NULL;
    INSERT INTO installations (tenant, integration, settings, secrets, secret_fields, key_id)
    SELECT v_tenant, p_integration, p_settings::json, p_secrets, p_secret_fields, split_part(p_secrets, '.', 1)
    WHERE v_tenant IS NOT NULL
    ON CONFLICT DO NOTHING
    RETURNING * INTO v_saved;
  ELSE
    v_tenant := tenant_no(p_tenant_id);
    UPDATE installations
    SET settings = p_settings::json, secrets = p_secrets, secret_fields = p_secret_fields,
        key_id = split_part(p_secrets, '.', 1), version = DEFAULT, saved_at = DEFAULT, lacks_key = lacks_key AND NOT p_release
    WHERE tenant = v_tenant AND integration = p_integration AND version = p_version
    RETURNING * INTO v_saved;
  END IF;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  IF p_version IS NULL THEN
    v_hints := replan_integration(v_tenant, p_integration);
  END IF;
  IF p_release THEN
    v_hints := v_hints || coalesce(release_integration(v_tenant, p_integration), '[]') || '[["sweep"]]';
  END IF;
  RETURN json_build_object('row', describe_installation(v_saved), 'hints', v_hints);
END $$;

-- Gives p_renewer the sole right to renew a store's settings for a while, unless another has it. A lease of null ends
-- p_renewer's own. Returns whether it now has the right.
CREATE FUNCTION lease_renewal(p_tenant int, p_integration int, p_renewer uuid, p_lease interval)
RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  UPDATE installations SET renewer = p_renewer, renewing_until = now() + p_lease
  WHERE tenant = p_tenant AND integration = p_integration
    AND (renewer = p_renewer OR p_lease IS NOT NULL AND coalesce(renewing_until < now(), true));
  RETURN to_json(FOUND);
END $$;

-- A page of the installations whose secrets are under another key than p_key_id, after the given one.
CREATE FUNCTION under_other_keys(p_key_id text, p_tenant int, p_integration int, p_limit int)
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT describe_installation(i) FROM installations i
    WHERE (tenant, integration) > (p_tenant, p_integration) AND key_id <> p_key_id
    ORDER BY tenant, integration LIMIT p_limit
  ));
END $$;

-- Replaces secrets by the same ones under another key, where they have not changed. Returns how many it replaced.
CREATE FUNCTION reseal_secrets(p_tenants int[], p_integrations int[], p_versions bigint[], p_secrets text[])
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_count int;
BEGIN
  UPDATE installations i SET secrets = given.secrets, key_id = split_part(given.secrets, '.', 1)
  FROM unnest(p_tenants, p_integrations, p_versions, p_secrets) AS given(tenant, integration, version, secrets)
  WHERE i.tenant = given.tenant AND i.integration = given.integration AND i.version = given.version;
  GET DIAGNOSTICS v_count = ROW_COUNT;
  RETURN to_json(v_count);
END $$;
