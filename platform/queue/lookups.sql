-- Whatever stores a job of a type with lookup fields, or changes its data, adds its id to lookup_backlog in the same
-- transaction. Job servers move it from there to job_lookups. A search reads both, so it never misses a job.

CREATE FUNCTION lookup_types() RETURNS SETOF int LANGUAGE sql STABLE AS $$
  SELECT no FROM storejobs.job_types WHERE lookup_fields <> '{}'
$$;

-- Adds to the backlog those of these jobs whose types have lookup fields. One that has no store is passed over.
CREATE FUNCTION index_later(p_tenants int[], p_types int[], p_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO lookup_backlog
  SELECT tenant, array_agg(id) FROM (SELECT unnest(p_tenants), unnest(p_types), unnest(p_ids)) AS job(tenant, type, id)
  WHERE tenant IS NOT NULL AND type = ANY (ARRAY(SELECT * FROM lookup_types()))
  GROUP BY tenant;
END $$;

-- A store's jobs with these ids, in any state.
CREATE FUNCTION any_jobs(p_tenant int, p_ids bigint[])
RETURNS TABLE (id bigint, created_at timestamptz, type int, data text, meta jsonb, result text, error text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_count int;
BEGIN
  RETURN QUERY SELECT j.id, j.created_at, j.type, j.data, j.meta, j.result, j.error FROM finished_jobs(p_tenant, p_ids) j;
  GET DIAGNOSTICS v_count = ROW_COUNT;
  IF v_count < cardinality(p_ids) THEN
    RETURN QUERY SELECT (job).id, (job).created_at, (job).type, (job).data, (job).meta, NULL, NULL
    -- A few at a time, since live_jobs compares each job that it finds with all the ids.
    FROM generate_series(1, cardinality(p_ids), 200) n,
      LATERAL (SELECT p_ids[n:n + 199] AS ids OFFSET 0) part, live_jobs(p_tenant, part.ids);
  END IF;
END $$;

-- Each job as [id, time made, type, its event's secret fields, data]. Of large data, only the lookup fields are sent.
CREATE FUNCTION lookup_rows(p_tenant int, p_ids bigint[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT coalesce(json_agg(json_build_array(
      j.id, epoch_ms(j.created_at), j.type, j.meta -> 'secretFields',
      CASE WHEN NOT is_stored_apart(j.data) THEN j.data ELSE (
        SELECT coalesce(json_object_agg(field.name, field.value)::text, '{}')
        FROM data_of(p_tenant, j.id, j.created_at, j.data, j.meta) AS whole(text), fields_of(whole.text) field
        WHERE field.name = ANY ((SELECT lookup_fields FROM job_types WHERE no = j.type)::text[])
          AND length(field.value) <= 1000
      ) END
    )), '[]')
    FROM any_jobs(p_tenant, p_ids) j
  );
END $$;

-- Each type that has lookup fields, by its number.
CREATE FUNCTION describe_lookups() RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT coalesce(json_object_agg(no, json_build_object('id', id, 'fields', lookup_fields)), '{}')
    FROM job_types WHERE lookup_fields <> '{}'
  );
END $$;

CREATE FUNCTION read_lookups(p_tenant int, p_ids bigint[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object('types', describe_lookups(), 'jobs', lookup_rows(p_tenant, p_ids));
END $$;

-- The ids of a store's jobs that may have a value with this hash: those indexed under it, and those not yet indexed.
-- Null if there are more than p_most, or if the index lacks the earlier jobs of some type.
CREATE FUNCTION lookup_candidates(p_tenant int, p_hash int, p_most int) RETURNS json LANGUAGE plpgsql STABLE
SET enable_bitmapscan = on AS $$
DECLARE
  v_ids bigint[];
BEGIN
  IF NOT EXISTS (SELECT FROM lookup_types()) THEN
    RETURN '[]';
  ELSIF EXISTS (SELECT FROM lookup_changes) THEN
    RETURN NULL;
  END IF;
  -- "+ 0" keeps the planner from reading all of the store's rows through the other index.
  v_ids := ARRAY(
    SELECT job FROM job_lookups WHERE hashes @> ARRAY[p_hash] AND tenant + 0 = p_tenant
    UNION ALL
    SELECT unnest(jobs) FROM lookup_backlog WHERE tenant = p_tenant
    LIMIT p_most + 1
  );
  RETURN CASE WHEN cardinality(v_ids) <= p_most THEN to_json(ARRAY(SELECT DISTINCT unnest(v_ids) ORDER BY 1)) END;
END $$;

-- Takes about p_most jobs out of the backlog, of the stores after p_after, and gives each store's as [store,
-- lookup_rows]. Null if another node is indexing: with two at once, a job's older data could be written last.
CREATE FUNCTION take_lookup_backlog(p_after int, p_most int) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_rows tid[] := '{}';
  v_count int := 0;
  v record;
  v_stores json[] := '{}';
BEGIN
  IF NOT pg_try_advisory_xact_lock(hashtext('storejobs.lookups'), 0) THEN
    RETURN NULL;
  END IF;
  FOR v IN SELECT ctid AS at, cardinality(jobs) AS size FROM lookup_backlog WHERE tenant > p_after ORDER BY tenant LOOP
    v_rows := v_rows || v.at;
    v_count := v_count + v.size;
    EXIT WHEN v_count >= p_most;
  END LOOP;
  FOR v IN
    WITH taken AS (DELETE FROM lookup_backlog WHERE ctid = ANY (v_rows) RETURNING tenant, jobs)
    SELECT tenant, array_agg(DISTINCT id) AS ids FROM taken, unnest(jobs) AS id GROUP BY tenant ORDER BY tenant
  LOOP
    v_stores := v_stores || json_build_array(v.tenant, lookup_rows(v.tenant, v.ids));
  END LOOP;
  RETURN json_build_object('types', describe_lookups(), 'stores', v_stores);
END $$;

-- Writes jobs' rows of the index. p_hashes has an array on a line for each job; an empty one removes the row.
CREATE FUNCTION store_lookups(p_tenants int[], p_ids bigint[], p_created_at float8[], p_hashes text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM job_lookups
  WHERE ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM job_lookups WHERE tenant = given.tenant AND job = given.id)
    FROM unnest(p_tenants, p_ids) AS given(tenant, id)
  ));
  INSERT INTO job_lookups (tenant, job, created_at, hashes)
  SELECT tenant, id, to_timestamp(created_at / 1000), hashes::int[]
  FROM (
    SELECT unnest(p_tenants), unnest(p_ids), unnest(p_created_at), unnest(string_to_array(p_hashes, E'\n'))
  ) AS given(tenant, id, created_at, hashes)
  WHERE hashes <> '{}';
END $$;

-- The changes of lookup fields that are still to be applied, and the transactions that are open, if there are any.
CREATE FUNCTION pending_lookup_changes() RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_changes int[] := ARRAY(SELECT no FROM lookup_changes);
BEGIN
  IF v_changes = '{}' THEN
    RETURN NULL;
  END IF;
  RETURN json_build_object('changes', v_changes, 'transactions', ARRAY(
    SELECT virtualxid FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE virtualxid = virtualtransaction AND datname = current_database() AND usesysid IS NOT NULL
      AND pid <> pg_backend_pid()
  ));
END $$;

-- Puts every job of the changed types in the backlog. Jobs move between tables, so all are read in one statement.
CREATE FUNCTION apply_lookup_changes(p_changes int[]) RETURNS void LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
  v_types int[];
BEGIN
  WITH taken AS (
    DELETE FROM lookup_changes
    WHERE no IN (SELECT no FROM lookup_changes WHERE no = ANY (p_changes) FOR UPDATE SKIP LOCKED)
    RETURNING type
  )
  SELECT array_agg(type) INTO v_types FROM taken;
  IF v_types IS NULL THEN
    RETURN;
  END IF;
  INSERT INTO lookup_backlog
  SELECT tenant, array_agg(id)
  FROM (
    SELECT tenant, id, row_number() OVER (PARTITION BY tenant ORDER BY id) / 1000 AS part
    FROM (
      SELECT tenant, type, id FROM history
      UNION ALL SELECT tenant, type, id FROM ready
      UNION ALL SELECT tenant, type, id FROM scheduled
      UNION ALL SELECT tenant, type, id FROM awaiting
      UNION ALL SELECT tenant, type, id FROM running
    ) job
    WHERE type = ANY (v_types)
  ) numbered
  GROUP BY tenant, part;
END $$;
