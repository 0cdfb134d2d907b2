-- Puts jobs where they must wait: in awaiting if they have a parent to wait for, an ordering key or a key to
-- check, and otherwise in ready or scheduled. p_key_check is the follow-up that is to check the jobs' keys,
-- or null if they are known to be free to start under them. Returns the hints.
CREATE FUNCTION admit(p_jobs job[], p_key_check text) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_free job[];
BEGIN
  IF coalesce(cardinality(p_jobs), 0) = 0 THEN
    RETURN '[]';
  END IF;

  WITH gate AS (
    SELECT j AS job, j.tenant, j.id,
           CASE WHEN NOT j.meta ? 'parent' THEN (j.meta ->> 'after')::bigint END AS parent,
           j.meta ->> 'order' AS order_key,
           p_key_check IS NOT NULL AND j.meta ->> 'key' IS NOT NULL AS key_unchecked
    FROM unnest(p_jobs) j
  ), held AS (
    INSERT INTO awaiting
    SELECT (job).*, parent, order_key, key_unchecked FROM gate
    WHERE parent IS NOT NULL OR order_key IS NOT NULL OR key_unchecked
  ), asked AS (
    INSERT INTO follow_ups (tenant, kind, ids, keys)
    SELECT tenant, p_key_check, array_agg(id), NULL::text[] FROM gate WHERE key_unchecked GROUP BY tenant
    UNION ALL
    SELECT tenant, 'parent', array_agg(DISTINCT parent), NULL FROM gate WHERE parent IS NOT NULL GROUP BY tenant
    UNION ALL
    SELECT tenant, 'order', NULL, array_agg(DISTINCT order_key) FROM gate WHERE order_key IS NOT NULL GROUP BY tenant
  )
  SELECT ARRAY(SELECT job FROM gate WHERE parent IS NULL AND order_key IS NULL AND NOT key_unchecked) INTO v_free;

  IF cardinality(v_free) = cardinality(p_jobs) THEN
    RETURN place(v_free);
  END IF;
  RETURN place(v_free) || follow_up_in(0);
END $$;

-- Admits new jobs, and records whose children and members they are.
CREATE FUNCTION admit_new(p_jobs job[], p_key_check text) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  INSERT INTO continuations SELECT tenant, (meta ->> 'after')::bigint, id FROM unnest(p_jobs) WHERE meta ? 'after';
  INSERT INTO batch_members SELECT tenant, (meta ->> 'batch')::bigint, id FROM unnest(p_jobs) WHERE meta ? 'batch';
  PERFORM index_later(array_agg(tenant), array_agg(type), array_agg(id))
  FROM unnest(p_jobs) WHERE type = ANY (ARRAY(SELECT * FROM lookup_types())) HAVING count(*) > 0;
  RETURN admit(p_jobs, p_key_check);
END $$;

-- Jobs from arrays with an entry for each. An unknown store gives a null tenant.
CREATE FUNCTION jobs_from(
  p_tenants text[], p_ids bigint[], p_types int[], p_priorities int[], p_run_at float8[], p_delays float8[],
  p_data text, p_metas text
) RETURNS SETOF job LANGUAGE sql STABLE AS $$
  SELECT j.id, statement_timestamp(), storejobs.due_time(j.run_at, j.delay),
         (SELECT no FROM storejobs.tenants WHERE id = j.tenant), j.type, 0, j.priority, j.data, nullif(j.meta, 'null')::jsonb
  FROM unnest(
    p_tenants, p_ids, p_types, p_priorities, p_run_at, p_delays,
    string_to_array(p_data, E'\n'), string_to_array(p_metas, E'\n')
  ) AS j(tenant, id, type, priority, run_at, delay, data, meta)
$$;

-- Stores jobs that have a parent, an ordering key or a batch. A batch's members bring their ids.
-- Returns each job's id, or null if its store is unknown. p_commits_later says that more statements may follow.
CREATE FUNCTION add_linked_jobs(
  p_tenants text[], p_ids bigint[], p_types int[], p_priorities int[], p_run_at float8[], p_delays float8[],
  p_data text, p_metas text, p_large text[], p_commits_later boolean
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenants int[];
  v_ids bigint[];
  v_jobs job[];
  v_hints jsonb;
BEGIN
  SELECT array_agg(tenant), array_agg(CASE WHEN tenant IS NOT NULL THEN id END),
         array_agg(j::job) FILTER (WHERE tenant IS NOT NULL)
  INTO v_tenants, v_ids, v_jobs
  FROM (
    SELECT coalesce(id, nextval('job_ids')) AS id, created_at, run_at, tenant, type, attempts, priority, data, meta
    FROM jobs_from(p_tenants, p_ids, p_types, p_priorities, p_run_at, p_delays, p_data, p_metas)
  ) j;
  IF p_large IS NOT NULL THEN
    PERFORM store_data(v_tenants, v_ids, statement_timestamp(), p_large);
  END IF;
  v_hints := admit_new(v_jobs, NULL);
  IF p_commits_later THEN
    PERFORM join_line_at_commit(v_jobs);
  END IF;
  RETURN json_build_object('ids', v_ids, 'hints', v_hints);
END $$;
