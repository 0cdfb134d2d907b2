-- The steps of an import, or of a move in the database that the store comes to. All are in one transaction.

-- Tells this database from any other, whatever address it is reached at. A standby that takes over keeps it.
CREATE FUNCTION database_id() RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(concat(
    (SELECT system_identifier FROM pg_control_system()), '/', (SELECT oid FROM pg_database WHERE datname = current_database())
  ));
END $$;

-- Waits until no other transaction is bringing this store, and so until it is known whether an earlier one has.
CREATE FUNCTION lock_arrival(p_id text) RETURNS void LANGUAGE plpgsql SET lock_timeout = '10s' AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(hashtextextended('storejobs.arrival ' || p_id, 0));
END $$;

CREATE FUNCTION has_arrived(p_move uuid) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(EXISTS (SELECT FROM arrivals WHERE move = p_move));
END $$;

-- Adds the row of a store that is to get this id, and returns its number. Null if a store has the id.
CREATE FUNCTION begin_arrival(p_id text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int;
BEGIN
  IF EXISTS (SELECT FROM departures WHERE store_id = p_id AND state = 'paused') THEN
    PERFORM refuse_if_moved(p_id);
  ELSIF NOT EXISTS (SELECT FROM tenants WHERE id = p_id) THEN
    INSERT INTO tenants (name, time_zone, suspended) VALUES ('', 'UTC', true) RETURNING no INTO v_tenant;
  END IF;
  RETURN to_json(v_tenant);
END $$;

-- This database's numbers for these job types and integrations, in their order. One that it lacks gets a number
-- but no row yet, since a node that registers it would have to wait for the whole import.
CREATE FUNCTION local_numbers(p_types text[], p_integrations text[]) RETURNS json LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  PERFORM check_caller();
  RETURN json_build_object(
    'types', ARRAY(
      SELECT coalesce((SELECT no FROM job_types WHERE id = wanted::uuid), nextval(pg_get_serial_sequence('job_types', 'no')))
      FROM unnest(p_types) wanted
    ),
    'integrations', ARRAY(
      SELECT coalesce((SELECT no FROM integrations WHERE id = wanted), nextval(pg_get_serial_sequence('integrations', 'no')))
      FROM unnest(p_integrations) wanted
    )
  );
END $$;

-- Adds those of a store's job types and integrations that this database lacks, under the numbers from local_numbers.
-- A field that was secret in either database is secret here. False if one has since been registered under another number.
CREATE FUNCTION adopt_catalogue(p_types json, p_integrations json) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  c_every_job CONSTANT bigint := 9007199254740991;
  g integrations;
  t job_types;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  PERFORM pg_advisory_xact_lock(hashtext('storejobs.arrivals'), 0);
  FOR g IN SELECT * FROM json_populate_recordset(NULL::integrations, p_integrations) LOOP
    INSERT INTO integrations OVERRIDING SYSTEM VALUE SELECT g.* ON CONFLICT DO NOTHING;
    IF NOT EXISTS (SELECT FROM integrations WHERE no = g.no) THEN
      RETURN 'false';
    END IF;
    UPDATE integrations SET secret_fields = secret_fields || without_secrets(g.secret_fields, secret_fields)
    WHERE no = g.no AND NOT secret_fields @> g.secret_fields;
  END LOOP;

  FOR t IN SELECT * FROM json_populate_recordset(NULL::job_types, p_types) LOOP
    -- These act on every store, so they wait until a node here registers the type.
    t.recurring := NULL;
    t.lookup_fields := '{}';
    INSERT INTO job_types OVERRIDING SYSTEM VALUE SELECT t.* ON CONFLICT DO NOTHING;
    IF NOT EXISTS (SELECT FROM job_types WHERE no = t.no) THEN
      RETURN 'false';
    END IF;
    UPDATE job_types SET secret_fields = secret_fields || without_secrets(t.secret_fields, secret_fields)
    WHERE no = t.no AND NOT secret_fields @> t.secret_fields;
    PERFORM set_lookup_fields(stored, lookup_fields) FROM job_types stored WHERE no = t.no;
    -- The store's jobs may have been checked against another schema than the one that they will run with.
    UPDATE job_types SET check_below = c_every_job
    WHERE no = t.no AND check_below < c_every_job
      AND (t.check_below > 0 OR schema_digest(data_schema) <> schema_digest(t.data_schema));
  END LOOP;
  RETURN 'true';
END $$;

-- Takes each sequence past the ids that a store has brought. setval cannot say "at least", so it leaves a gap that is
-- far wider than what other sessions could draw between the reading and the setting.
CREATE FUNCTION advance_sequences(p_reached json) RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  c_gap CONSTANT bigint := 1000000;
BEGIN
  PERFORM check_caller();
  PERFORM setval(format('storejobs.%I', sequencename), (p_reached ->> sequencename)::bigint + c_gap)
  FROM pg_sequences
  WHERE schemaname = 'storejobs' AND data_type = 'bigint'::regtype
    AND coalesce(last_value, 0) < (p_reached ->> sequencename)::bigint;
END $$;

-- A store's run_counts cover the runs before its old database's watermark. This makes them cover those before ours.
CREATE FUNCTION align_run_counts(p_tenant int, p_counted_until timestamptz) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_hidden int[] := hidden_types();
  v_until timestamptz := (SELECT until FROM roll_up FOR SHARE);
  v_sign int := CASE WHEN v_until > p_counted_until THEN 1 ELSE -1 END;
BEGIN
  WITH run AS MATERIALIZED (
    SELECT * FROM runs_between(p_tenant, least(v_until, p_counted_until), greatest(v_until, p_counted_until))
  ), counted AS (
    INSERT INTO run_counts AS c (tenant, minutes, starts_at, hidden_type, succeeded, failed)
    SELECT p_tenant, minutes, date_bin(minutes * interval '1 minute', minute, 'epoch'),
           CASE WHEN type = ANY (v_hidden) THEN type ELSE 0 END, v_sign * sum(succeeded), v_sign * sum(failed)
    FROM run, unnest('{1, 15}'::int[]) minutes
    GROUP BY 1, 2, 3, 4
    ON CONFLICT (tenant, minutes, starts_at, hidden_type) DO UPDATE
    SET succeeded = c.succeeded + excluded.succeeded, failed = c.failed + excluded.failed
  )
  INSERT INTO last_successes AS known
  SELECT p_tenant, type, max(last_at) FROM run WHERE last_at IS NOT NULL GROUP BY type
  ON CONFLICT (tenant, type) DO UPDATE SET at = greatest(known.at, excluded.at);
  DELETE FROM run_counts WHERE tenant = p_tenant AND (succeeded < 0 OR failed < 0);
END $$;

-- The id of a key that some of the store's secrets need, if there are job servers here and none has it.
CREATE FUNCTION missing_key(p_tenant int) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    WITH server AS (SELECT key_ids FROM nodes WHERE NOT gone AND beat_at + timeout > now() AND key_ids IS NOT NULL)
    SELECT to_json(key_id) FROM installations
    WHERE tenant = p_tenant AND key_id IS NOT NULL
      AND EXISTS (TABLE server) AND NOT EXISTS (SELECT FROM server WHERE key_id = ANY (key_ids))
    LIMIT 1
  );
END $$;

-- Gives a store whose rows are all here its id, and returns it. p_move is null for an import.
CREATE FUNCTION finish_arrival(
  p_tenant int, p_store json, p_sequences json, p_counted_until timestamptz, p_move uuid
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_store tenants;
BEGIN
  PERFORM commit_durably(), advance_sequences(p_sequences), align_run_counts(p_tenant, p_counted_until);
  UPDATE tenants
  SET id = p_store ->> 'id', name = p_store ->> 'name', time_zone = p_store ->> 'timeZone',
      suspended = p_move IS NULL OR (p_store ->> 'suspended')::boolean, weight = (p_store ->> 'weight')::int,
      max_concurrency = (p_store ->> 'maxConcurrency')::int
  WHERE no = p_tenant
  RETURNING * INTO v_store;
  DELETE FROM departures WHERE store_id = v_store.id AND state = 'moved';
  PERFORM refuse_if_moved(v_store.id);
  INSERT INTO arrivals (move) SELECT p_move WHERE p_move IS NOT NULL;
  PERFORM restart_schedules(p_tenant);
  -- The jobs that were running when an export was taken have come as those of node 0.
  PERFORM take_back(0, NULL, false), announce_store();
  RETURN describe_tenant(v_store);
END $$;
