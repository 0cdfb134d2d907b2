CREATE FUNCTION describe_tenant(t tenants) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
    'id', t.id, 'name', t.name, 'timeZone', t.time_zone, 'suspended', t.suspended, 'weight', t.weight,
    'maxConcurrency', t.max_concurrency
  )
$$;

-- The zone of each of these stores, or null for one that is unknown.
CREATE FUNCTION time_zones_of(p_ids text[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT (SELECT time_zone FROM tenants WHERE id = asked.id)
    FROM unnest(p_ids) WITH ORDINALITY AS asked(id, place)
    ORDER BY place
  ));
END $$;

-- Adds a store with its schedules, unless its id is taken. Returns the store that has the id.
CREATE FUNCTION add_tenant(p_id text, p_name text, p_time_zone text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_no int;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  INSERT INTO tenants (id, name, time_zone) VALUES (p_id, p_name, p_time_zone)
  ON CONFLICT (id) DO NOTHING
  RETURNING no INTO v_no;
  IF FOUND THEN
    -- A host that adds its stores at each start must not get an empty twin of one that has moved.
    PERFORM refuse_if_moved(p_id);
    INSERT INTO schedules (tenant, type, id, due_at)
    SELECT v_no, no, id, CASE WHEN integration IS NULL THEN now() END FROM job_types WHERE recurring ->> 'scope' = 'tenant';
  END IF;
  RETURN (SELECT describe_tenant(t) FROM tenants t WHERE id = p_id);
END $$;

-- Sets the columns of a store that p_change has, and returns the store. Null for an unknown store.
CREATE FUNCTION change_tenant(p_id text, p_change jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_before tenants;
  v_after tenants;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  SELECT * INTO v_before FROM tenants WHERE id = p_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  v_after := jsonb_populate_record(v_before, p_change);
  IF v_before.time_zone <> v_after.time_zone THEN
    UPDATE schedules s SET (due_at, zone_rules, past_spans) = (SELECT * FROM leave_zone(s)) WHERE tenant = v_before.no;
  END IF;
  UPDATE tenants
  SET name = v_after.name, time_zone = v_after.time_zone, suspended = v_after.suspended, weight = v_after.weight,
      max_concurrency = v_after.max_concurrency
  WHERE no = v_before.no;

  IF v_before.suspended <> v_after.suspended THEN
    UPDATE schedules s SET (due_at, planned, past_spans) = (SELECT * FROM replan(s, true)) WHERE tenant = v_before.no;
  END IF;
  RETURN describe_tenant(v_after);
END $$;

-- Makes the store unknown at once, and returns its number for purge_tenant. Of one that has moved, it forgets that.
CREATE FUNCTION remove_tenant(p_id text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_no int;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  UPDATE tenants SET id = NULL, name = '', suspended = true, removed_at = now() WHERE id = p_id
  RETURNING no INTO v_no;
  DELETE FROM schedules WHERE tenant = v_no;
  DELETE FROM departures WHERE store_id = p_id AND state <> 'paused';
  PERFORM refuse_if_moved(p_id);
  RETURN to_json(v_no);
END $$;

-- Deletes some of a removed store's rows from each table that has a "tenant" column, and says whether more may
-- be left. Running jobs are cancelled instead, so that their signals abort; a later purge takes their remains.
CREATE FUNCTION purge_tenant(p_no int, p_limit int) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_table regclass;
  v_limit int;
  v_count int;
  v_more boolean := false;
BEGIN
  UPDATE running SET cancelling = true
  WHERE tenant = p_no
    AND id = ANY (ARRAY(SELECT id FROM running WHERE tenant = p_no AND NOT cancelling FOR NO KEY UPDATE SKIP LOCKED));

  FOR v_table IN
    SELECT c.oid FROM pg_class c
    WHERE c.relnamespace = 'storejobs'::regnamespace AND c.relkind = 'r' AND c.relname <> 'running'
      AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant')
  LOOP
    v_limit := CASE WHEN v_table = 'file_chunks'::regclass THEN chunks_per_drop() ELSE p_limit END;
    EXECUTE format(
      'DELETE FROM %1$s WHERE ctid = ANY (ARRAY(SELECT ctid FROM %1$s WHERE tenant = $1 LIMIT $2 FOR UPDATE SKIP LOCKED))',
      v_table
    ) USING p_no, v_limit;
    GET DIAGNOSTICS v_count = ROW_COUNT;
    v_more := v_more OR v_count = v_limit;
  END LOOP;
  RETURN to_json(v_more);
END $$;

-- The number by which other tables name a store. Null for an unknown store, which then matches no row. It fails for a
-- store that a move has paused or taken away.
CREATE FUNCTION tenant_no(p_id text) RETURNS int LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_no int := (SELECT no FROM tenants WHERE id = p_id);
BEGIN
  IF v_no IS NULL THEN
    PERFORM refuse_if_moved(p_id);
  END IF;
  RETURN v_no;
END $$;

-- The same with null for a moved store too, where failing would take a caller's transaction or other stores' calls
-- with it. The caller then finds out why, with move_refusal.
CREATE FUNCTION tenant_no_or_null(p_id text) RETURNS int LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT no FROM tenants WHERE id = p_id);
END $$;
