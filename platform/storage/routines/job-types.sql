CREATE OR REPLACE FUNCTION describe_type(t job_types) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
    'no', t.no, 'id', t.id, 'name', t.name, 'description', t.description, 'dataSchema', t.data_schema,
    'secretFields', t.secret_fields, 'recurring', t.recurring
  )
$$;

CREATE OR REPLACE FUNCTION find_type(p_id uuid) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT describe_type(t) FROM job_types t WHERE id = p_id);
END $$;

-- Registering types holds this advisory lock alone, and changing a store holds it shared, so that every
-- pair of store and type gets its schedule, in the right state.
CREATE OR REPLACE FUNCTION catalogue_lock() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT hashtext('storejobs.catalogue')
$$;

-- Stores what a process has loaded, and returns each type's number. Schedules are touched only if the
-- type's recurrence has changed.
CREATE OR REPLACE FUNCTION register_types(p_types json) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  t record;
  v_before job_types;
  v_no int;
  v_numbers int[] := '{}';
BEGIN
  PERFORM pg_advisory_xact_lock(catalogue_lock(), 0);
  FOR t IN
    SELECT * FROM json_to_recordset(p_types) AS t(
      id uuid, name text, description text, "dataSchema" json, "secretFields" text[], recurring jsonb, limits jsonb
    )
  LOOP
    SELECT * INTO v_before FROM job_types WHERE id = t.id;
    v_no := v_before.no;
    IF v_no IS NULL THEN
      INSERT INTO job_types (id, name, description, secret_fields) VALUES (t.id, '', '', '{}')
      RETURNING no INTO v_no;
    END IF;
    UPDATE job_types
    SET name = t.name, description = t.description, data_schema = t."dataSchema",
        secret_fields = t."secretFields", recurring = t.recurring, limits = t.limits
    WHERE no = v_no;
    INSERT INTO registrations VALUES (v_no, now()) ON CONFLICT (type) DO UPDATE SET renewed_at = now();

    IF v_before.recurring IS DISTINCT FROM t.recurring THEN
      PERFORM recurrence_changed(v_no, v_before.recurring);
    END IF;
    v_numbers := v_numbers || v_no;
  END LOOP;
  RETURN to_json(v_numbers);
END $$;

-- Vouches for the types whose stored recurrence and limits are the caller's. Returns the numbers of those that differ and
-- that nobody has vouched for in p_lapse_ms.
CREATE OR REPLACE FUNCTION renew_registrations(p_types json, p_lapse_ms int) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_same int[];
  v_different int[];
BEGIN
  SELECT array_agg(no) FILTER (WHERE (t.recurring, t.limits) IS NOT DISTINCT FROM (mine.recurring, mine.limits)),
         array_agg(no) FILTER (WHERE (t.recurring, t.limits) IS DISTINCT FROM (mine.recurring, mine.limits))
  INTO v_same, v_different
  FROM json_to_recordset(p_types) AS mine(no int, recurring jsonb, limits jsonb) JOIN job_types t USING (no);

  -- A locked row is being renewed by someone else, and waiting for it could deadlock.
  UPDATE registrations SET renewed_at = now()
  WHERE type = ANY (ARRAY(SELECT type FROM registrations WHERE type = ANY (v_same) FOR UPDATE SKIP LOCKED));

  RETURN to_json(ARRAY(
    SELECT type FROM registrations
    WHERE type = ANY (v_different) AND renewed_at < now() - p_lapse_ms * interval '1 ms'
  ));
END $$;

CREATE OR REPLACE FUNCTION is_served(p_type int) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (
    SELECT FROM storejobs.nodes WHERE p_type = ANY (types) AND NOT gone AND beat_at + timeout >= now()
  )
$$;
