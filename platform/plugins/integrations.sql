CREATE FUNCTION describe_integration(p_no int) RETURNS json LANGUAGE sql STABLE STRICT AS $$
  SELECT json_build_object(
    'no', no, 'id', id, 'name', name, 'description', description, 'settingsSchema', settings_schema,
    'secretFields', secret_fields, 'limits', limits
  )
  FROM storejobs.integrations WHERE no = p_no
$$;

-- The numbers of these integrations, by their ids. One that is new is described when its job types are registered.
CREATE FUNCTION number_integrations(p_ids text[]) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(catalogue_lock(), 0);
  INSERT INTO integrations (id, name)
  SELECT wanted, wanted FROM unnest(p_ids) wanted WHERE NOT EXISTS (SELECT FROM integrations WHERE id = wanted);
  RETURN (SELECT json_object_agg(id, no) FROM integrations WHERE id = ANY (p_ids));
END $$;

-- Stores the integration of a type that is being registered, and returns its number. A setting that has been secret
-- stays so.
CREATE FUNCTION store_integration(p_integration json) RETURNS int LANGUAGE plpgsql STRICT AS $$
BEGIN
  UPDATE integrations stored
  SET name = given.name, description = given.description, settings_schema = given."settingsSchema",
      limits = given.limits,
      secret_fields = stored.secret_fields || without_secrets(given."secretFields", stored.secret_fields)
  FROM json_to_record(p_integration)
    AS given(no int, name text, description text, "settingsSchema" json, "secretFields" text[], limits jsonb)
  WHERE stored.no = given.no;
  RETURN p_integration ->> 'no';
END $$;

-- Whether a type's stored integration is the one that a node describes. Both may be null.
CREATE FUNCTION is_same_integration(p_no int, p_integration json) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT storejobs.describe_integration(p_no)::jsonb - 'secretFields'
    IS NOT DISTINCT FROM p_integration::jsonb - 'secretFields'
$$;
