-- Moves up to p_counts jobs from each lane to running. The worker has chosen the lanes for fairness, and
-- says where each starts, so that the scan does not walk the index entries of jobs already taken.
-- Each job comes back as [lane, id, attempt, due time, data, meta]. Large data is left out, to be read when
-- the job starts, so that prefetching takes little memory. Returns null if the node may no longer claim.
CREATE OR REPLACE FUNCTION claim(
  p_node int, p_claim bigint,
  p_tenants int[], p_types int[], p_priorities int[], p_from bigint[], p_counts int[]
) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  v_stores json;
  v_jobs text;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(node_lock(), p_node);
  PERFORM FROM nodes WHERE id = p_node AND NOT gone AND void_claim < p_claim;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  SELECT json_agg(t.id),
         array_agg(CASE WHEN t.suspended IS NOT FALSE OR d.disabled THEN 0 ELSE lane.count END)
  INTO v_stores, p_counts
  FROM unnest(p_tenants, p_types, p_counts) AS lane(tenant, type, count)
  LEFT JOIN LATERAL (SELECT * FROM tenants WHERE no = lane.tenant LIMIT 1) t ON true
  LEFT JOIN LATERAL (
    SELECT true AS disabled FROM disabled_plugins WHERE tenant = lane.tenant AND type = lane.type LIMIT 1
  ) d ON true;

  WITH taken AS (
    DELETE FROM ready
    USING unnest(p_tenants, p_types, p_priorities, p_from, p_counts)
            WITH ORDINALITY AS lane(tenant, type, priority, first_id, count, n),
          LATERAL (
            SELECT r.ctid
            FROM ready r
            WHERE r.tenant = lane.tenant AND r.type = lane.type AND r.priority = lane.priority
              AND r.id >= lane.first_id
            ORDER BY r.id
            LIMIT lane.count
            FOR UPDATE SKIP LOCKED
          ) picked
    WHERE ready.ctid = picked.ctid
    RETURNING ready.*, lane.n
  ), started AS (
    INSERT INTO running
    SELECT id, created_at, run_at, tenant, type, attempts + 1, priority, data, meta, p_node, p_claim, now()
    FROM taken
  )
  SELECT string_agg(
    concat_ws(',', n - 1, id, attempts + 1, epoch_ms(run_at),
      CASE WHEN octet_length(data) > 4096 THEN 'null' ELSE data END, meta),
    '],['
  ) INTO v_jobs
  FROM taken;

  RETURN concat('{"tenantIds":', v_stores, ',"jobs":[', '[' || v_jobs || ']', ']}');
END $$;

CREATE OR REPLACE FUNCTION claimed_data(p_tenant int, p_id bigint) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT data FROM running WHERE tenant = p_tenant AND id = p_id);
END $$;
