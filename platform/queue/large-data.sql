-- Small data travels in its job's row, as JSON. Large data stays in job_data, in the form that large-data.ts gives it,
-- and the job's row has only its length.

CREATE FUNCTION is_stored_apart(p_data text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  -- The length is known without reading a value that has been compressed.
  SELECT CASE WHEN octet_length(p_data) < 9 THEN NOT starts_with(p_data, '{') ELSE false END
$$;

CREATE FUNCTION day_of(p_time timestamptz) RETURNS int LANGUAGE sql STABLE AS $$
  SELECT floor(date_part('epoch', p_time) / 86400)::int
$$;

-- An event and all its jobs share one row of job_data.
CREATE FUNCTION data_id(p_id bigint, p_meta jsonb) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce(-(p_meta ->> 'event')::bigint, p_id)
$$;

CREATE FUNCTION data_apart(p_tenant int, p_data_id bigint, p_created_at timestamptz)
RETURNS SETOF text LANGUAGE sql STABLE AS $$
  SELECT data FROM storejobs.job_data WHERE tenant = p_tenant AND id = p_data_id AND day = storejobs.day_of(p_created_at)
  UNION ALL
  SELECT data FROM storejobs.job_data_kept WHERE tenant = p_tenant AND id = p_data_id
  LIMIT 1
$$;

-- The data of a job or an event, wherever it is, from the columns of its row.
CREATE FUNCTION data_of(p_tenant int, p_id bigint, p_created_at timestamptz, p_data text, p_meta jsonb)
RETURNS SETOF text LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN storejobs.is_stored_apart(p_data)
    THEN (SELECT * FROM storejobs.data_apart(p_tenant, storejobs.data_id(p_id, p_meta), p_created_at))
    ELSE p_data
  END
$$;

-- The fields of what data_of gives. PostgreSQL's JSON functions refuse an escaped NUL or half of a surrogate pair.
CREATE FUNCTION fields_of(p_data text) RETURNS TABLE (name text, value text) LANGUAGE sql IMMUTABLE AS $$
  SELECT key, CASE json_typeof(value) WHEN 'number' THEN parts[value::text::int + 1] ELSE value #>> '{}' END
  FROM string_to_array(p_data, E'\x1f') parts,
    json_each(regexp_replace(parts[1], E'\\\\u(0000|d[89a-f][0-9a-f]{2})', E'\\\\ufffd', 'g')::json)
$$;

-- The partition for the data of something made at this time. Only today's takes new rows, so that retention can
-- know all of an older one's.
CREATE FUNCTION day_for_data(p_created_at timestamptz) RETURNS int LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_day int := day_of(p_created_at);
BEGIN
  RETURN coalesce((SELECT day FROM data_days WHERE day = v_day AND v_day = day_of(clock_timestamp())), 0);
END $$;

-- Stores jobs' large data. An entry that has no data or no store is passed over.
CREATE FUNCTION store_data(p_tenants int[], p_ids bigint[], p_created_at timestamptz, p_large text[])
RETURNS void LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_day int := day_for_data(p_created_at);
BEGIN
  INSERT INTO job_data (tenant, id, day, data)
  SELECT tenant, id, v_day, data
  FROM (SELECT unnest(p_tenants), unnest(p_ids), unnest(p_large)) AS job(tenant, id, data)
  WHERE tenant IS NOT NULL AND data IS NOT NULL;
END $$;

-- Whether the job that owns a row of job_data still exists, or its event, or any job of that.
CREATE FUNCTION is_data_needed(p_tenant int, p_data_id bigint, p_jobs bigint[])
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM events WHERE tenant = p_tenant AND id = -p_data_id)
    OR EXISTS (SELECT FROM unnest(coalesce(p_jobs, ARRAY[p_data_id])) AS job(id) WHERE job_exists(p_tenant, job.id));
END $$;

-- Deletes a job's large data, or an event's once nothing has it any more.
CREATE FUNCTION forget_data(p_tenant int, p_data_id bigint, p_created_at timestamptz) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_day int;
BEGIN
  -- In two statements, so that the second sees a copy that retention was making during the first.
  FOREACH v_day IN ARRAY ARRAY[day_of(p_created_at), 0] LOOP
    DELETE FROM job_data
    WHERE tenant = p_tenant AND id = p_data_id AND day = v_day AND (jobs IS NULL OR NOT is_data_needed(tenant, id, jobs));
  END LOOP;
END $$;
