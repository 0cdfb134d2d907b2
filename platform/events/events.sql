-- An event, without its jobs of the types in p_hidden. Their secret fields are secret all the same.
CREATE FUNCTION describe_event(e events, p_hidden int[] DEFAULT '{}') RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object(
    'publishedAt', epoch_ms(e.created_at), 'meta', e.meta,
    'data', (SELECT * FROM data_of(e.tenant, e.id, e.created_at, e.data, e.meta)),
    'secretFields', ARRAY(SELECT unnest(secret_fields) FROM job_types WHERE no = ANY (e.types)),
    'jobs', ARRAY(
      SELECT json_build_object('id', job.id::text, 'jobTypeId', t.id, 'name', t.name)
      FROM unnest(e.jobs, e.types) AS job(id, type), LATERAL (SELECT * FROM job_types WHERE no = job.type LIMIT 1) t
      WHERE job.type <> ALL (p_hidden)
    )
  );
END $$;

-- An event that has made only hidden jobs is hidden too, since its data is theirs.
CREATE FUNCTION is_event_hidden(p_types int[], p_hidden int[]) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_types <> '{}' AND p_types <@ p_hidden
$$;

-- A store's events with ids in a range, newest first.
CREATE FUNCTION list_events(p_tenant int, p_from bigint, p_before bigint, p_limit int, p_hidden int[])
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT describe_event(e, p_hidden) FROM events e
    WHERE tenant = p_tenant AND id >= p_from AND id < p_before AND NOT is_event_hidden(types, p_hidden)
    ORDER BY id DESC
    LIMIT p_limit
  ));
END $$;

-- By type number, the version for an event's job, for the types that have come past 1: that of the publisher's own copy
-- of the plugin, which is as old as the code that made the data, or else the stored one.
CREATE FUNCTION versions_for_events(p_own text) RETURNS SETOF jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_object_agg(no, coalesce((p_own::jsonb ->> no::text)::int, data_version))
  FROM storejobs.job_types WHERE data_version > 1
$$;

-- Stores events with their jobs. The caller has routed them by the table of p_version; if there is a later
-- table, nothing is stored and that table is the answer.
--
-- p_types, p_data and p_metas have a line for each event. In the answer, "calls" has [store, event id, job ids,
-- job types] for each, and "stored" has the ids of those that were stored. One is not if its store is unknown,
-- if it is mandatory and has no jobs, or if its key is taken: "earlier" then has the event that took it.
-- Unless it is in a caller's transaction, it gives up quickly on a key that such a transaction holds.
CREATE FUNCTION add_events(
  p_version bigint, p_tenants text[], p_types text, p_data text, p_large text[], p_metas text,
  p_mandatory boolean[], p_keys text[], p_in_transaction boolean, p_data_versions text
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_calls json[];
  v_stored bigint[];
  v_earlier json;
  v_ordered job[];
  v_hints jsonb := '[]';
BEGIN
  IF (SELECT version FROM routing WHERE one) > p_version THEN
    RETURN json_build_object('routing', read_routing());
  END IF;
  IF NOT p_in_transaction THEN
    PERFORM pg_advisory_xact_lock_shared(shapes_lock(), 0);
    IF p_keys IS NOT NULL THEN
      SET LOCAL lock_timeout = '5ms';
    END IF;
  END IF;

  WITH call AS MATERIALIZED (
    SELECT nextval('event_ids') AS id, store.no AS tenant, delivery.jobs, delivery.types,
           c.data, c.meta, c.mandatory, c.key
    FROM unnest(
           p_tenants, string_to_array(p_types, E'\n'), string_to_array(p_data, E'\n'),
           string_to_array(p_metas, E'\n'), p_mandatory, p_keys
         ) AS c(tenant, types, data, meta, mandatory, key)
    LEFT JOIN LATERAL (SELECT no FROM tenants WHERE id = c.tenant LIMIT 1) store ON true
    CROSS JOIN LATERAL (
      SELECT coalesce(array_agg(nextval('job_ids')), '{}') AS jobs, coalesce(array_agg(type), '{}') AS types
      FROM unnest(c.types::int[]) AS type
      WHERE type <> ALL (ARRAY(SELECT * FROM integration_types())) OR has_type(store.no, type)
    ) delivery
  ), event AS (
    -- Every process takes keys in the same order.
    INSERT INTO events
    SELECT id, statement_timestamp(), tenant, jobs, types, data, meta::jsonb || jsonb_build_object('event', id), key,
           (SELECT greatest(last_value - (NOT is_called)::int, (SELECT max(jobs[cardinality(jobs)]) FROM call)) FROM job_ids)
    FROM call
    WHERE tenant IS NOT NULL AND (mandatory IS NOT TRUE OR jobs <> '{}')
    ORDER BY key COLLATE "C", tenant, id
    ON CONFLICT (idempotency_key, tenant) WHERE idempotency_key IS NOT NULL DO NOTHING
    RETURNING *
  ), job AS MATERIALIZED (
    SELECT id, created_at, created_at AS run_at, tenant, type, 0 AS attempts, 0 AS priority, data, with_data_version(
             CASE WHEN meta ? 'orders' THEN meta - 'orders' || coalesce(meta -> 'orders' -> type::text, '{}') ELSE meta END,
             ((SELECT * FROM versions_for_events(p_data_versions)) ->> type::text)::int
           ) AS meta
    FROM (SELECT unnest(jobs) AS id, created_at, tenant, unnest(types) AS type, data, meta FROM event) made
  ), unordered AS (
    INSERT INTO ready SELECT * FROM job WHERE NOT meta ? 'order'
  ), to_index AS (
    INSERT INTO lookup_backlog
    SELECT tenant, array_agg(job.id)
    FROM (SELECT * FROM event WHERE types && ARRAY(SELECT * FROM lookup_types()) OFFSET 0) event,
      unnest(jobs, types) AS job(id, type)
    WHERE job.type = ANY (ARRAY(SELECT * FROM lookup_types()))
    GROUP BY tenant
  )
  SELECT ARRAY(SELECT json_build_array(tenant, id, jobs, types) FROM call), ARRAY(SELECT id FROM event),
         ARRAY(SELECT j::job FROM job j WHERE meta ? 'order')
  INTO v_calls, v_stored, v_ordered;

  IF v_ordered <> '{}' THEN
    v_hints := admit(v_ordered, NULL);
    IF p_in_transaction THEN
      PERFORM join_line_at_commit(v_ordered);
    END IF;
  END IF;

  IF p_large IS NOT NULL THEN
    INSERT INTO job_data (tenant, id, day, jobs, data)
    SELECT e.tenant, data_id(e.id, e.meta), (SELECT day_for_data(statement_timestamp())), e.jobs, c.large
    FROM (SELECT unnest(v_calls), unnest(p_large)) AS c(call, large), LATERAL (
      SELECT * FROM events WHERE tenant = (c.call ->> 0)::int AND id = (c.call ->> 1)::bigint LIMIT 1
    ) e
    WHERE c.large IS NOT NULL;
  END IF;

  -- A statement of its own, so that it sees an event whose commit the insert has waited for.
  -- "+ 0" keeps the planner from reading all of a store's events through the other index.
  IF p_keys IS NOT NULL AND cardinality(v_stored) < cardinality(p_tenants) THEN
    v_earlier := to_json(ARRAY(
      SELECT (
        SELECT describe_event(e) FROM events e
        WHERE idempotency_key = c.key AND tenant + 0 = (c.call ->> 0)::int AND id <> (c.call ->> 1)::bigint
      )
      FROM unnest(p_keys, v_calls) AS c(key, call)
    ));
  END IF;
  RETURN json_build_object(
    'calls', v_calls, 'stored', v_stored, 'earlier', v_earlier, 'hints', v_hints || ask_for_marks(v_calls, p_in_transaction)
  );
END $$;
