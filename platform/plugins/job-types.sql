CREATE FUNCTION describe_type(t job_types) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
    'no', t.no, 'id', t.id, 'name', t.name, 'description', t.description, 'dataSchema', t.data_schema,
    'dataVersion', t.data_version, 'secretFields', t.secret_fields, 'merchantsMay', t.merchants_may,
    'minIntervalMs', t.min_interval_ms,
    'files', t.files, 'recurring', t.recurring, 'integration', storejobs.describe_integration(t.integration)
  )
$$;

CREATE FUNCTION find_type(p_id uuid) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT describe_type(t) FROM job_types t WHERE id = p_id);
END $$;

-- The advisory lock that registering types takes exclusively, and changing a store takes shared, so that every pair of
-- store and type gets its schedule, in the right state.
CREATE FUNCTION catalogue_lock() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT hashtext('storejobs.catalogue')
$$;

CREATE FUNCTION schema_digest(p_schema json) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT md5(coalesce(p_schema::text, ''))
$$;

-- Whether a plugin seems to be an older copy than the stored one. Its dataVersion decides, if that differs. Otherwise
-- it has another dataSchema, which was seen first, or it does not know of a secret field.
CREATE FUNCTION is_older_copy(p_stored job_types, p_version int, p_digest text, p_secret_fields text[])
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_version < p_stored.data_version OR p_version = p_stored.data_version AND p_digest <> stored.digest AND (
    array_position(p_stored.schema_digests, p_digest) < array_position(p_stored.schema_digests, stored.digest)
    OR NOT p_secret_fields @> p_stored.secret_fields
  )
  FROM (SELECT storejobs.schema_digest(p_stored.data_schema) AS digest) stored
$$;

-- These fields, but for those that have ever been secret.
CREATE FUNCTION without_secrets(p_fields text[], p_secret_fields text[]) RETURNS text[] LANGUAGE sql IMMUTABLE AS $$
  SELECT ARRAY(SELECT field FROM unnest(p_fields) field WHERE field <> ALL (p_secret_fields))
$$;

-- Gives a type its lookup fields. Its jobs are indexed again if it gains a field, or if one has become secret.
CREATE FUNCTION set_lookup_fields(p_stored job_types, p_fields text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_fields text[] := without_secrets(p_fields, p_stored.secret_fields);
BEGIN
  UPDATE job_types SET lookup_fields = v_fields WHERE no = p_stored.no AND lookup_fields <> v_fields;
  IF NOT v_fields <@ p_stored.lookup_fields OR p_stored.lookup_fields && p_stored.secret_fields THEN
    INSERT INTO lookup_changes (type) VALUES (p_stored.no);
  END IF;
END $$;

-- Stores the job types that a process has loaded, and returns their numbers. A field that has been secret stays so. An
-- older copy of a plugin replaces the stored one only if no node has renewed that in p_lapse_ms. Schedules are touched
-- only if the type's recurrence, rights or least interval have changed.
CREATE FUNCTION register_types(p_types json, p_lapse_ms int) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  c_every_job CONSTANT bigint := 9007199254740991;
  t record;
  v_stored job_types;
  v_is_outranked boolean;
  v_numbers int[] := '{}';
BEGIN
  PERFORM pg_advisory_xact_lock(catalogue_lock(), 0);
  FOR t IN
    SELECT *, schema_digest("dataSchema") AS digest FROM json_to_recordset(p_types) AS t(
      id uuid, name text, description text, "dataSchema" json, "secretFields" text[], recurring jsonb, limits jsonb,
      "dataVersion" int, "lookupFields" text[], "merchantsMay" text[], integration json, files json,
      "minIntervalMs" float8
    )
  LOOP
    IF NOT EXISTS (SELECT FROM job_types WHERE id = t.id) THEN
      INSERT INTO job_types (id, name, description, data_schema, secret_fields, schema_digests, lookup_fields)
      VALUES (t.id, '', '', t."dataSchema", '{}', ARRAY[t.digest], coalesce(t."lookupFields", '{}'));
    END IF;
    UPDATE job_types SET schema_digests = schema_digests || t.digest, check_below = c_every_job
    WHERE id = t.id AND t.digest <> ALL (schema_digests);
    UPDATE job_types
    SET secret_fields = secret_fields || ARRAY(SELECT f FROM unnest(t."secretFields") f WHERE f <> ALL (secret_fields))
    WHERE id = t.id
    RETURNING * INTO v_stored;
    v_numbers := v_numbers || v_stored.no;

    v_is_outranked := is_older_copy(v_stored, t."dataVersion", t.digest, t."secretFields")
      AND (SELECT renewed_at >= now() - p_lapse_ms * interval '1 ms' FROM registrations WHERE type = v_stored.no);
    PERFORM set_lookup_fields(v_stored, CASE WHEN v_is_outranked THEN v_stored.lookup_fields ELSE t."lookupFields" END);
    CONTINUE WHEN v_is_outranked;
    UPDATE job_types
    SET name = t.name, description = t.description, data_schema = t."dataSchema", recurring = t.recurring,
        data_version = t."dataVersion", limits = t.limits, merchants_may = t."merchantsMay", files = t.files,
        min_interval_ms = t."minIntervalMs",
        integration = store_integration(t.integration)
    WHERE no = v_stored.no;
    INSERT INTO registrations VALUES (v_stored.no, now()) ON CONFLICT (type) DO UPDATE SET renewed_at = now();
    IF (v_stored.recurring, v_stored.integration) IS DISTINCT FROM (t.recurring, (t.integration ->> 'no')::int) THEN
      PERFORM recurrence_changed(v_stored.no, v_stored.recurring);
    ELSIF (v_stored.merchants_may, v_stored.min_interval_ms) IS DISTINCT FROM (t."merchantsMay", t."minIntervalMs") THEN
      PERFORM replan_named_schedules(v_stored.no);
    END IF;
  END LOOP;
  RETURN to_json(v_numbers);
END $$;

-- Renews the registrations whose schema, files, recurrence, limits, lookup fields and rights are the caller's. Returns the
-- numbers of the types that are stored in another version, which no node has renewed in p_lapse_ms.
CREATE FUNCTION renew_registrations(p_types json, p_lapse_ms int) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_same int[];
  v_different int[];
BEGIN
  SELECT array_agg(no) FILTER (WHERE is_same), array_agg(no) FILTER (WHERE NOT is_same)
  INTO v_same, v_different
  FROM (
    SELECT no, (t.data_schema::text, t.data_version, t.recurring, t.limits, t.merchants_may)
               IS NOT DISTINCT FROM
               (mine."dataSchema"::text, mine."dataVersion", mine.recurring, mine.limits, mine."merchantsMay")
               AND t.files::text IS NOT DISTINCT FROM mine.files::text
               AND t.min_interval_ms IS NOT DISTINCT FROM mine."minIntervalMs"
               AND is_same_integration(t.integration, mine.integration)
               AND t.lookup_fields = without_secrets(mine."lookupFields", t.secret_fields) AS is_same
    FROM json_to_recordset(p_types)
      AS mine(
        no int, "dataSchema" json, "dataVersion" int, recurring jsonb, limits jsonb, "lookupFields" text[],
        "merchantsMay" text[], integration json, files json,
        "minIntervalMs" float8
      )
    JOIN job_types t USING (no)
  ) compared;

  -- A locked row is being renewed by someone else, and waiting for it could deadlock.
  UPDATE registrations SET renewed_at = now()
  WHERE type = ANY (ARRAY(SELECT type FROM registrations WHERE type = ANY (v_same) FOR UPDATE SKIP LOCKED));

  RETURN to_json(ARRAY(
    SELECT type FROM registrations
    WHERE type = ANY (v_different) AND renewed_at < now() - p_lapse_ms * interval '1 ms'
  ));
END $$;

-- Enables or disables a plugin for a store, and says whether that was a change. Null for an unknown store.
CREATE FUNCTION enable_plugin(p_tenant_id text, p_type int, p_enabled boolean)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  SELECT no INTO v_tenant FROM tenants WHERE id = p_tenant_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  IF p_enabled THEN
    DELETE FROM disabled_plugins WHERE tenant = v_tenant AND type = p_type;
  ELSE
    INSERT INTO disabled_plugins VALUES (v_tenant, p_type) ON CONFLICT DO NOTHING;
  END IF;
  IF NOT FOUND THEN
    RETURN 'false';
  END IF;
  UPDATE schedules s SET (due_at, planned, past_spans) = (SELECT * FROM replan(s, false))
  WHERE tenant = v_tenant AND type + 0 = p_type;
  RETURN 'true';
END $$;
