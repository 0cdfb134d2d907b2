-- Everything that a publisher needs to route, as of one moment.
CREATE FUNCTION read_routing() RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object(
    'version', (SELECT version FROM routing WHERE one),
    'exchanges', ARRAY(SELECT json_build_object('name', name, 'kind', kind) FROM exchanges ORDER BY name),
    'subscribers', ARRAY(
      SELECT json_build_object(
        'type', s.type, 'jobTypeId', t.id, 'name', t.name, 'bindings', s.bindings, 'secretFields', s.secret_fields
      )
      FROM subscriptions s, LATERAL (SELECT * FROM job_types WHERE no = s.type LIMIT 1) t
      WHERE s.active AND s.bindings <> '[]'
      ORDER BY s.type, s.digest
    )
  );
END $$;

-- Locks the routing, so that changes to it take turns. Publishers only read the row, so they never wait.
CREATE FUNCTION lock_routing() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM routing WHERE one FOR UPDATE;
END $$;

-- Gives the routing a new version. It follows the clock, so a failover that loses commits repeats no version.
CREATE FUNCTION routing_changed() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE routing SET version = greatest(version + 1, epoch_ms(clock_timestamp())) WHERE one;
END $$;

-- Adds the exchanges that are new. If one exists with another kind, it adds none and returns that one.
CREATE FUNCTION declare_exchanges(p_exchanges json) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_clash json;
BEGIN
  PERFORM lock_routing();
  SELECT to_json(stored) INTO v_clash
  FROM json_populate_recordset(NULL::exchanges, p_exchanges) wanted JOIN exchanges stored USING (name)
  WHERE stored.kind <> wanted.kind;
  IF FOUND THEN
    RETURN v_clash;
  END IF;
  INSERT INTO exchanges SELECT * FROM json_populate_recordset(NULL::exchanges, p_exchanges) ON CONFLICT DO NOTHING;
  IF FOUND THEN
    PERFORM routing_changed();
  END IF;
  RETURN NULL;
END $$;

-- Removes an exchange unless something subscribes to it.
CREATE FUNCTION remove_exchange(p_name text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_subscribers text[];
BEGIN
  PERFORM lock_routing();
  v_subscribers := ARRAY(
    SELECT DISTINCT t.name FROM subscriptions s JOIN job_types t ON t.no = s.type
    WHERE s.active AND s.bindings @> jsonb_build_array(jsonb_build_object('exchange', p_name))
  );
  DELETE FROM exchanges WHERE name = p_name AND v_subscribers = '{}';
  IF NOT FOUND THEN
    RETURN json_build_object('removed', false, 'subscribers', v_subscribers);
  END IF;
  PERFORM routing_changed();
  RETURN json_build_object('removed', true, 'subscribers', v_subscribers);
END $$;
