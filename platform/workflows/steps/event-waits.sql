-- How events find the jobs that wait for them, and waits the events that came first, each by one index probe.
--
-- A wait is a shape and values. The shape has the form: an exchange, a pattern whose groups capture words of the routing
-- key, and the names of headers and data fields. A store has few shapes, however many jobs wait. After its commit, an event
-- gets a mark for each shape that it fits, whose key is made from the values that it has there. A wait makes its key from
-- the values that it wants. They match exactly when the keys are equal.

CREATE FUNCTION event_key(p_digest text, p_values text[]) RETURNS uuid LANGUAGE sql STABLE AS $$
  SELECT encode(substr(sha256(convert_to(p_digest || p_values::text, 'UTF8')), 1, 16), 'hex')::uuid
$$;

-- The key that an event has for a shape. No row if it does not fit.
CREATE FUNCTION key_in_shape(e events, s wait_shapes) RETURNS SETOF uuid LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_key text := e.meta ->> 'routingKey';
  v_values text[];
BEGIN
  IF coalesce(e.meta ->> 'exchange', 'default') = s.exchange THEN
    v_values := regexp_match(CASE WHEN v_key = '' THEN '' ELSE '.' || v_key END, s.pattern);
  END IF;
  IF v_values IS NULL THEN
    RETURN;
  END IF;
  IF s.headers <> '{}' THEN
    v_values := v_values || values_of(coalesce(e.meta ->> 'headers', '{}'), s.headers);
  END IF;
  IF s.fields <> '{}' THEN
    v_values := v_values || values_of((SELECT * FROM data_of(e.tenant, e.id, e.created_at, e.data, e.meta)), s.fields);
  END IF;
  IF array_position(v_values, NULL) IS NULL THEN
    RETURN NEXT event_key(s.digest, v_values);
  END IF;
END $$;

-- The values of some fields of stored data, with null for one that it lacks.
CREATE FUNCTION values_of(p_data text, p_names text[]) RETURNS text[] LANGUAGE plpgsql /* inner */ STABLE AS $$
BEGIN
  RETURN (
    WITH field AS MATERIALIZED (SELECT * FROM fields_of(p_data) WHERE name = ANY (p_names))
    SELECT array_agg((SELECT value FROM field WHERE name = wanted LIMIT 1)) FROM unnest(p_names) wanted
  );
END $$;

-- Publishing outside a caller's transaction holds this lock, shared, and goes by the shapes that it sees. A new shape waits
-- for it, so every event is either committed before that, or sees the shape.
CREATE FUNCTION shapes_lock() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT hashtext('storejobs.shapes')
$$;

-- For add_events: asks for its events to be marked. A caller's transaction may commit long after, so it always asks.
-- A lone event with no follow-up ahead of it is dealt with at once, under the lock that a pass would take.
CREATE FUNCTION ask_for_marks(p_calls json[], p_commits_later boolean) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  c_most_woken CONSTANT int := 10;
  v_lone_tenant int := CASE WHEN cardinality(p_calls) = 1 THEN p_calls[1] ->> 0 END;
  v_is_idle boolean;
BEGIN
  IF NOT p_commits_later THEN
    SELECT v_lone_tenant IS NOT NULL
      AND NOT EXISTS (SELECT FROM follow_ups WHERE no > (SELECT last_value - 200 FROM follow_ups_no_seq))
    INTO v_is_idle
    FROM wait_shapes WHERE tenant BETWEEN coalesce(v_lone_tenant, 0) AND coalesce(v_lone_tenant, 2147483647) LIMIT 1;
    IF NOT FOUND THEN
      RETURN '[]';
    ELSIF v_is_idle AND pg_try_advisory_xact_lock(workflow_lock(), v_lone_tenant) THEN
      RETURN mark_events(ARRAY[v_lone_tenant], ARRAY[(p_calls[1] ->> 1)::bigint], c_most_woken);
    END IF;
  END IF;
  INSERT INTO follow_ups (tenant, kind, ids)
  SELECT tenant, 'event', array_agg(id)
  FROM (SELECT (call ->> 0)::int AS tenant, (call ->> 1)::bigint AS id FROM unnest(p_calls) call) e
  WHERE tenant IS NOT NULL
  GROUP BY tenant
  HAVING p_commits_later OR EXISTS (SELECT FROM wait_shapes WHERE tenant = e.tenant OFFSET 0);
  RETURN CASE WHEN FOUND THEN follow_up_in(0) ELSE '[]' END;
END $$;

-- Marks committed events, and has the jobs that wait for them looked at: the first few at once, and the rest in later passes.
-- If they answer p_most waits or more, it leaves them all to a follow-up.
CREATE FUNCTION mark_events(p_tenants int[], p_ids bigint[], p_most int) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  c_jobs_at_once CONSTANT int := 300;
  v record;
BEGIN
  WITH mark AS MATERIALIZED (
    SELECT w.tenant, key, (found.e).last_job, w.id AS event
    FROM unnest(p_tenants, p_ids) AS w(tenant, id),
      LATERAL (SELECT s FROM wait_shapes s WHERE tenant = w.tenant OFFSET 0) shape,
      LATERAL (SELECT e FROM events e WHERE tenant = (shape.s).tenant AND id = w.id LIMIT 1) found,
      key_in_shape(found.e, shape.s) key
  ), marked AS (
    INSERT INTO event_marks (tenant, key, last_job, event) SELECT * FROM mark ON CONFLICT DO NOTHING
  ), waiting AS MATERIALIZED (
    SELECT tenant, job, waits, (row_number() OVER () - 1) / c_jobs_at_once AS part
    FROM (
      SELECT m.tenant, w.job, count(*) AS waits FROM (SELECT tenant, key, max(last_job) AS last_job FROM mark GROUP BY 1, 2) m,
        LATERAL (SELECT job FROM event_waits WHERE tenant = m.tenant AND key = m.key AND job <= m.last_job LIMIT p_most) w
      GROUP BY 1, 2
    ) found
  ), later AS (
    INSERT INTO follow_ups (tenant, kind, ids)
    SELECT tenant, 'steps', array_agg(job) FROM waiting WHERE part > 0 GROUP BY tenant, part
  )
  SELECT array_agg(tenant) FILTER (WHERE part = 0) AS tenants, array_agg(job) FILTER (WHERE part = 0) AS ids,
         max(part) > 0 AS has_more, sum(waits) AS waits
  INTO v FROM waiting;
  IF v.ids IS NULL THEN
    RETURN '[]';
  ELSIF v.waits >= p_most THEN
    RETURN ask_follow_ups(p_tenants, 'event', p_ids, NULL, 0);
  END IF;
  RETURN answer_waits(v.tenants, v.ids) || CASE WHEN v.has_more THEN follow_up_in(0) ELSE '[]' END;
END $$;

-- The earliest event that can answer a wait. The event that made the job cannot, nor one that has answered another of its waits.
-- The search starts at the mark that p_last_job and p_event name.
CREATE FUNCTION first_event_for(s job_steps, p_last_job bigint, p_event bigint)
RETURNS SETOF events LANGUAGE sql STABLE AS $$
  SELECT e.* FROM unnest(s.keys) AS wanted(key), LATERAL (
    SELECT e.* FROM storejobs.event_marks m, LATERAL (
      SELECT * FROM storejobs.events WHERE tenant = m.tenant AND id = m.event LIMIT 1
    ) e
    WHERE m.tenant = s.tenant AND m.key = wanted.key AND (m.last_job, m.event) >= (p_last_job, p_event)
      AND m.event > coalesce((s.asked ->> 'afterEvent')::bigint, 0)
      AND NOT EXISTS (SELECT FROM storejobs.job_steps WHERE event = m.event AND job = s.job AND tenant + 0 = s.tenant OFFSET 0)
    ORDER BY m.last_job, m.event LIMIT 1
  ) e
  ORDER BY e.id LIMIT 1
$$;

-- Takes a wait that has ended out of the events' way.
CREATE FUNCTION forget_wait(s job_steps) RETURNS void LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_key uuid;
BEGIN
  FOREACH v_key IN ARRAY coalesce(s.keys, '{}') LOOP
    DELETE FROM event_waits WHERE tenant = s.tenant AND key = v_key AND job = s.job AND no = s.no;
  END LOOP;
END $$;

-- Adds a shape to a store, or notes that it is still in use. Naming an exchange declares it. Gives "coversJob", or else
-- "clash" with an exchange of another kind, or "tooMany".
CREATE FUNCTION add_wait_shape(
  p_tenant int, p_type int, p_digest text, p_exchange text, p_kind text, p_pattern text, p_headers text[], p_fields text[],
  p_most int
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  c_none CONSTANT bigint := 9007199254740991;
  v_shapes int;
  v_clash json;
  v_covers bigint;
BEGIN
  IF NOT EXISTS (SELECT FROM exchanges WHERE name = p_exchange AND kind = p_kind) THEN
    v_clash := declare_exchanges(json_build_array(json_build_object('name', p_exchange, 'kind', p_kind)));
    IF v_clash IS NOT NULL THEN
      RETURN json_build_object('clash', v_clash);
    END IF;
  END IF;
  v_shapes := (SELECT count(*) FROM wait_shapes WHERE tenant = p_tenant AND digest <> p_digest);
  IF v_shapes >= p_most THEN
    RETURN '{"tooMany": true}';
  END IF;

  INSERT INTO wait_shapes AS s
  VALUES (p_tenant, p_digest, p_exchange, p_pattern, p_headers, p_fields, ARRAY[p_type], now(), c_none, c_none)
  ON CONFLICT (tenant, digest) DO UPDATE SET used_at = now(), types = array_remove(s.types, p_type) || p_type
  RETURNING covers_job INTO v_covers;
  IF v_covers = c_none THEN
    PERFORM pg_advisory_xact_lock(shapes_lock(), 0);
  END IF;
  RETURN json_build_object('coversJob', v_covers);
END $$;

-- Marks some more of the events from before a shape was added, going back in time. Gives the first job for which
-- none is left.
CREATE FUNCTION mark_earlier_events(p_tenant int, p_digest text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  c_most CONSTANT int := 1000;
  s wait_shapes;
BEGIN
  SELECT * INTO s FROM wait_shapes WHERE tenant = p_tenant AND digest = p_digest FOR UPDATE;
  WITH earlier AS MATERIALIZED (
    SELECT e, id, coalesce(last_job, 0) AS last_job FROM events e
    WHERE tenant = p_tenant AND id < s.marked_from ORDER BY id DESC LIMIT c_most
  ), marked AS (
    INSERT INTO event_marks (tenant, key, last_job, event)
    SELECT p_tenant, key, last_job, id FROM earlier, key_in_shape(e, s) key ORDER BY id ON CONFLICT DO NOTHING
  )
  UPDATE wait_shapes SET (marked_from, covers_job) = (
    SELECT coalesce(min(id), 0), CASE WHEN count(*) < c_most THEN 0 ELSE max(last_job) + 1 END FROM earlier
  )
  WHERE tenant = p_tenant AND digest = p_digest
  RETURNING * INTO s;
  RETURN to_json(coalesce(s.covers_job, 0));
END $$;
