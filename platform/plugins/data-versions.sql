-- The version of a job's data.
CREATE FUNCTION data_version_of(p_meta jsonb) RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce((p_meta ->> 'dataVersion')::int, 1)
$$;

-- A job's meta with this version, which is left out if it is 1 or null.
CREATE FUNCTION with_data_version(p_meta jsonb, p_version int) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN p_version > 1 THEN p_meta || jsonb_build_object('dataVersion', p_version) ELSE p_meta END
$$;

-- Whether a node with these data_versions can read a job's data.
CREATE FUNCTION can_read(p_versions jsonb, p_type int, p_meta jsonb) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT p_meta -> 'dataVersion' IS NULL
    OR storejobs.data_version_of(p_meta) <= coalesce((p_versions ->> p_type::text)::int, 1)
$$;

-- Whether a live node runs this type, in a version that can read the data of a job with this meta.
CREATE FUNCTION is_served_for(p_type int, p_meta jsonb) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (
    SELECT FROM storejobs.nodes
    WHERE p_type = ANY (types) AND NOT gone AND beat_at + timeout >= now()
      AND storejobs.can_read(data_versions, p_type, p_meta)
  )
$$;

CREATE FUNCTION is_served(p_type int) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT storejobs.is_served_for(p_type, NULL)
$$;
