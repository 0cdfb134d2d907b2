-- Moves up to p_counts jobs from each lane to running. The worker says where each lane starts, so that the scan
-- does not walk the index entries of jobs already taken. It passes over data that is newer than the node's p_versions.
-- Each job comes back as [lane, id, attempt, due time, data, meta], with lanes counted from 0. A job with
-- large data, or a large result from its parent, has its size in place of its data, and is also listed in "large".
-- "is_simple" says that all of those fit in a claim, and none has a parent.
-- Limited lanes give their places in the claim as p_lanes, and "lanes" then has the place of each job taken.
CREATE FUNCTION take_jobs(
  p_node int, p_claim bigint, p_versions jsonb, p_lanes int[],
  p_tenants int[], p_types int[], p_priorities int[], p_from bigint[], p_counts int[],
  OUT jobs text, OUT count int, OUT lanes int[], OUT large large_job[], OUT is_simple boolean
) LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  WITH taken AS (
    DELETE FROM ready
    USING unnest(p_tenants, p_types, p_priorities, p_from, p_counts, p_lanes)
            WITH ORDINALITY AS lane(tenant, type, priority, first_id, wanted, place, n),
          LATERAL (
            SELECT r.ctid
            FROM ready r
            WHERE r.tenant = lane.tenant AND r.type = lane.type AND r.priority = lane.priority
              AND r.id >= lane.first_id AND can_read(p_versions, r.type, r.meta)
            ORDER BY r.id
            LIMIT lane.wanted
            FOR UPDATE SKIP LOCKED
          ) picked
    WHERE ready.ctid = picked.ctid
    RETURNING ready.*, coalesce(lane.place, lane.n)::int AS n, CASE
      WHEN is_stored_apart(data) THEN data::int + coalesce(octet_length(meta #>> '{parent,result}'), 0)
      -- The data of schedules, and of jobs that 0.1.0 stored, is in the row whatever its size.
      WHEN octet_length(data) > 4096 OR octet_length(meta #>> '{parent,result}') > 1000
        THEN octet_length(data) + coalesce(octet_length(meta #>> '{parent,result}'), 0)
    END AS size
  ), started AS (
    INSERT INTO running
    SELECT id, created_at, run_at, tenant, type, attempts + 1, priority, data, meta, p_node, p_claim,
           statement_timestamp(), p_lanes IS NOT NULL
    FROM taken
  )
  SELECT '[' || string_agg(
           CASE WHEN size IS NULL
             THEN concat_ws(',', n - 1, id, attempts + 1, epoch_ms(run_at), data, meta)
             ELSE concat_ws(',', n - 1, id, attempts + 1, epoch_ms(run_at), size, meta - 'parent')
           END,
           '],['
         ) || ']',
         count(*),
         array_agg(n) FILTER (WHERE p_lanes IS NOT NULL),
         array_agg(
           (tenant, id, data_id(id, meta), created_at, size, is_stored_apart(data), meta ? 'parent')::large_job
         ) FILTER (WHERE size IS NOT NULL),
         sum(size) < most_claimed_bytes() AND bool_and(meta -> 'parent' IS NULL)
  INTO jobs, count, lanes, large, is_simple
  FROM taken;
END $$;

CREATE FUNCTION most_claimed_bytes() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT 12000000
$$;

-- Claims from the lanes that a worker has chosen for fairness. A lane of a suspended or held store, or of a disabled
-- plugin, gives nothing. The first row of the answer is JSON, and those after it are the data of the jobs that have a size in
-- its place, in their order. Jobs past the budget of bytes get none, and must be handed back. No row if the node may no longer claim.
CREATE FUNCTION claim(
  p_node int, p_claim bigint,
  p_tenants int[], p_types int[], p_priorities int[], p_from bigint[], p_counts int[]
) RETURNS SETOF text LANGUAGE plpgsql SET work_mem = '32MB' AS $$
DECLARE
  v_taken record;
  v_large large_job[];
  v_parents text;
  v_day int;
  v_versions jsonb;
  v_limited_types int[];
  v_integrated_types int[];
  v_types text;
  v_stores text;
  v_free_counts int[];
  v_limited_lanes int[];
  v_jobs text[];
  v_limits jsonb[];
  v_steps json;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(node_lock(), p_node);
  SELECT data_versions, types.* INTO v_versions, v_limited_types, v_integrated_types, v_types
  FROM nodes, LATERAL (
    SELECT array_agg(no) FILTER (WHERE limits IS NOT NULL), array_agg(no) FILTER (WHERE integration IS NOT NULL),
           string_agg(json_build_array(no, check_below, secret_fields)::text, ',')
    FROM job_types
    WHERE no = ANY (p_types) AND (limits IS NOT NULL OR integration IS NOT NULL OR check_below > 0 OR secret_fields <> '{}')
  ) types
  WHERE id = p_node AND NOT gone AND void_claim < p_claim;
  IF NOT FOUND THEN
    RETURN;
  END IF;

  SELECT concat('"tenantIds":', json_agg(id), ',"weights":', json_agg(weight)),
         array_agg(CASE WHEN stopped OR limited THEN 0 ELSE wanted END),
         array_agg(n) FILTER (WHERE limited AND NOT stopped)
  INTO v_stores, v_free_counts, v_limited_lanes
  FROM (
    SELECT lane.n, lane.wanted, t.id, t.weight,
           t.suspended IS NOT FALSE OR (t.held_until > now()) IS TRUE OR d.disabled IS NOT NULL AS stopped,
           t.max_concurrency IS NOT NULL OR lane.type = ANY (coalesce(v_limited_types, '{}')) AS limited
    FROM unnest(p_tenants, p_types, p_counts) WITH ORDINALITY AS lane(tenant, type, wanted, n)
    LEFT JOIN LATERAL (SELECT * FROM tenants WHERE no = lane.tenant LIMIT 1) t ON true
    LEFT JOIN LATERAL (
      SELECT true AS disabled FROM disabled_plugins WHERE tenant = lane.tenant AND type = lane.type LIMIT 1
    ) d ON true
  ) lanes;

  IF v_integrated_types IS NOT NULL THEN
    SELECT array_agg(CASE WHEN is_restrained THEN 0 ELSE wanted END),
           array_agg(n) FILTER (WHERE is_restrained OR n = ANY (v_limited_lanes))
    INTO v_free_counts, v_limited_lanes
    FROM (
      SELECT n, wanted, wanted > 0 AND type = ANY (v_integrated_types) AND EXISTS (
        SELECT FROM job_types t WHERE no = lane.type AND (
          (SELECT limits IS NOT NULL FROM integrations WHERE no = t.integration)
          OR (SELECT restrains(h) FROM integration_holds h WHERE tenant = lane.tenant AND integration = t.integration)
        )
        OFFSET 0
      ) AS is_restrained
      FROM unnest(p_tenants, p_types, v_free_counts) WITH ORDINALITY AS lane(tenant, type, wanted, n)
      OFFSET 0
    ) lanes;
  END IF;

  IF v_limited_lanes IS NOT NULL THEN
    SELECT * INTO v_jobs, v_limits, v_large
    FROM claim_limited(
      p_node, p_claim, v_versions, v_limited_lanes, p_tenants, p_types, p_priorities, p_from, p_counts
    );
  END IF;
  v_taken := take_jobs(p_node, p_claim, v_versions, NULL, p_tenants, p_types, p_priorities, p_from, v_free_counts);
  v_large := CASE WHEN v_large IS NULL THEN v_taken.large ELSE v_large || v_taken.large END;

  -- A lone job that has been woken gets its steps now, which saves it a round trip.
  IF v_taken.count = 1 AND strpos(v_taken.jobs, '"parked": "') > 0 AND v_limited_lanes IS NULL THEN
    v_steps := collect_steps(
      ARRAY[p_tenants[substr(split_part(v_taken.jobs, ',', 1), 2)::int + 1]], ARRAY[split_part(v_taken.jobs, ',', 2)::bigint],
      ARRAY[p_node], ARRAY[p_claim], '{NULL}'
    );
  END IF;

  IF v_large IS NOT NULL AND (v_taken.is_simple AND v_limited_lanes IS NULL) IS NOT TRUE THEN
    SELECT v_large[:count(*)],
           string_agg(
             coalesce((SELECT meta -> 'parent' FROM running WHERE has_parent AND tenant = j.tenant AND id = j.id)::text, 'null'),
             ',' ORDER BY bytes_before
           )
    INTO v_large, v_parents
    FROM (SELECT *, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS bytes_before FROM unnest(v_large)) j
    WHERE bytes_before < most_claimed_bytes();
  END IF;

  RETURN NEXT concat(
    '{', v_stores, ',"types":[', v_types, '],"limits":[', array_to_string(v_limits, ','), '],"parents":[', v_parents,
    '],"jobs":[', array_to_string(v_jobs || v_taken.jobs, ','), ']', ',"steps":' || v_steps, '}'
  );
  IF v_large IS NOT NULL THEN
    -- Most of a claim's jobs are of one day, whose partition is then chosen once instead of for each.
    v_day := day_of(v_large[1].created_at);
    RETURN QUERY
      SELECT CASE WHEN is_apart THEN coalesce(
                    (SELECT data FROM job_data WHERE tenant = j.tenant AND id = j.data_id AND day = v_day),
                    (SELECT * FROM data_apart(j.tenant, j.data_id, j.created_at))
                  )
                  ELSE (SELECT data FROM running WHERE tenant = j.tenant AND id = j.id) END
      FROM unnest(v_large) j;
  END IF;
END $$;

-- Stores one job and claims it in the same transaction, for a caller whose own node is idle. The claim is like any
-- other, so limits and holds apply.
CREATE FUNCTION add_and_claim(
  p_node int, p_claim bigint,
  p_tenants text[], p_types int[], p_priorities int[], p_run_at float8[], p_delays float8[], p_metas jsonb[],
  p_data text, p_large text[]
) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  v_added json := add_jobs(p_tenants, p_types, p_priorities, p_run_at, p_delays, p_metas, p_data, p_large);
  v_tenant int := v_added #>> '{tenants,0}';
  v_id bigint := v_added #>> '{ids,0}';
BEGIN
  RETURN NEXT v_added;
  IF v_tenant IS NOT NULL THEN
    RETURN QUERY SELECT claim(p_node, p_claim, ARRAY[v_tenant], p_types, p_priorities, ARRAY[v_id], '{1}');
  END IF;
END $$;
