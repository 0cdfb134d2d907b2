-- Moves up to p_counts jobs from each lane to running. The worker says where each lane starts, so that the scan
-- does not walk the index entries of jobs already taken.
-- Each job comes back as [lane, id, attempt, due time, data, meta], with lanes counted from p_first_lane. Large
-- data is left out, to be read when the job starts, so that prefetching takes little memory.
CREATE FUNCTION take_jobs(
  p_node int, p_claim bigint, p_limited boolean, p_first_lane int,
  p_tenants int[], p_types int[], p_priorities int[], p_from bigint[], p_counts int[],
  OUT jobs text, OUT count int
) LANGUAGE plpgsql AS $$
BEGIN
  WITH taken AS (
    DELETE FROM ready
    USING unnest(p_tenants, p_types, p_priorities, p_from, p_counts)
            WITH ORDINALITY AS lane(tenant, type, priority, first_id, wanted, n),
          LATERAL (
            SELECT r.ctid
            FROM ready r
            WHERE r.tenant = lane.tenant AND r.type = lane.type AND r.priority = lane.priority
              AND r.id >= lane.first_id
            ORDER BY r.id
            LIMIT lane.wanted
            FOR UPDATE SKIP LOCKED
          ) picked
    WHERE ready.ctid = picked.ctid
    RETURNING ready.*, lane.n
  ), started AS (
    INSERT INTO running
    SELECT id, created_at, run_at, tenant, type, attempts + 1, priority, data, meta, p_node, p_claim,
           statement_timestamp(), p_limited
    FROM taken
  )
  SELECT '[' || string_agg(
           CASE WHEN octet_length(data) > 4096 OR octet_length(meta #>> '{parent,result}') > 4096
             THEN concat_ws(',', p_first_lane + n - 1, id, attempts + 1, epoch_ms(run_at), 'null', meta - 'parent')
             ELSE concat_ws(',', p_first_lane + n - 1, id, attempts + 1, epoch_ms(run_at), data, meta)
           END,
           '],['
         ) || ']',
         count(*)
  INTO jobs, count
  FROM taken;
END $$;

-- Claims from the lanes that a worker has chosen for fairness. A lane of a suspended store or a disabled plugin
-- gives nothing. Returns null if the node may no longer claim.
CREATE FUNCTION claim(
  p_node int, p_claim bigint,
  p_tenants int[], p_types int[], p_priorities int[], p_from bigint[], p_counts int[]
) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  v_limited_types int[];
  v_types text;
  v_stores text;
  v_free_counts int[];
  v_limited_lanes int[];
  v_jobs text[];
  v_limits json[];
BEGIN
  PERFORM pg_advisory_xact_lock_shared(node_lock(), p_node);
  SELECT types.* INTO v_limited_types, v_types
  FROM nodes, LATERAL (
    SELECT array_agg(no) FILTER (WHERE limits IS NOT NULL),
           string_agg(json_build_array(no, check_below, secret_fields)::text, ',')
    FROM job_types WHERE no = ANY (p_types) AND (limits IS NOT NULL OR check_below > 0 OR secret_fields <> '{}')
  ) types
  WHERE id = p_node AND NOT gone AND void_claim < p_claim;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  SELECT concat('"tenantIds":', json_agg(id), ',"weights":', json_agg(weight)),
         array_agg(CASE WHEN stopped OR limited THEN 0 ELSE wanted END),
         array_agg(n) FILTER (WHERE limited AND NOT stopped)
  INTO v_stores, v_free_counts, v_limited_lanes
  FROM (
    SELECT lane.n, lane.wanted, t.id, t.weight,
           t.suspended IS NOT FALSE OR d.disabled IS NOT NULL AS stopped,
           t.max_concurrency IS NOT NULL OR lane.type = ANY (coalesce(v_limited_types, '{}')) AS limited
    FROM unnest(p_tenants, p_types, p_counts) WITH ORDINALITY AS lane(tenant, type, wanted, n)
    LEFT JOIN LATERAL (SELECT * FROM tenants WHERE no = lane.tenant LIMIT 1) t ON true
    LEFT JOIN LATERAL (
      SELECT true AS disabled FROM disabled_plugins WHERE tenant = lane.tenant AND type = lane.type LIMIT 1
    ) d ON true
  ) lanes;

  IF v_limited_lanes IS NOT NULL THEN
    SELECT * INTO v_jobs, v_limits
    FROM claim_limited(p_node, p_claim, v_limited_lanes, p_tenants, p_types, p_priorities, p_from, p_counts);
  END IF;
  v_jobs := v_jobs || (take_jobs(p_node, p_claim, false, 0, p_tenants, p_types, p_priorities, p_from, v_free_counts)).jobs;

  RETURN concat(
    '{', v_stores, ',"types":[', v_types, '],"limits":[', array_to_string(v_limits, ','),
    '],"jobs":[', array_to_string(v_jobs, ','), ']}'
  );
END $$;

-- What a claim left out, as [data, meta].
CREATE FUNCTION claimed_data(p_tenant int, p_id bigint) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT '[' || concat_ws(',', data, meta) || ']' FROM running WHERE tenant = p_tenant AND id = p_id);
END $$;

-- Stores one job and claims it in the same transaction, for a caller whose own node is idle. The claim is like any
-- other, so limits and holds apply.
CREATE FUNCTION add_and_claim(
  p_node int, p_claim bigint,
  p_tenants text[], p_types int[], p_priorities int[], p_run_at float8[], p_delays float8[], p_metas jsonb[],
  p_data text
) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  v_added json := add_jobs(p_tenants, p_types, p_priorities, p_run_at, p_delays, p_metas, p_data);
  v_tenant int := v_added #>> '{tenants,0}';
  v_id bigint := v_added #>> '{ids,0}';
  v_claimed text;
BEGIN
  IF v_tenant IS NOT NULL THEN
    v_claimed := claim(p_node, p_claim, ARRAY[v_tenant], p_types, p_priorities, ARRAY[v_id], '{1}');
  END IF;
  RETURN concat('[', v_added, ',', coalesce(v_claimed, 'null'), ']');
END $$;
