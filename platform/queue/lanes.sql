-- A lane is the ready jobs of one store, type and priority. These walk the lanes with one index probe
-- each, however many jobs are in them.

CREATE FUNCTION lanes_after(p_tenant int, p_type int, p_priority int, p_last_tenant int)
RETURNS TABLE (tenant int, type int, priority int, first_id bigint) LANGUAGE sql STABLE AS $$
  WITH RECURSIVE lane(tenant, type, priority, id) AS (
    SELECT p_tenant, p_type, p_priority, NULL::bigint
    UNION ALL
    SELECT next.*
    FROM lane, LATERAL (
      SELECT r.tenant, r.type, r.priority, r.id
      FROM storejobs.ready r
      WHERE (r.tenant, r.type, r.priority) > (lane.tenant, lane.type, lane.priority)
        AND r.tenant <= p_last_tenant
      ORDER BY r.tenant, r.type, r.priority, r.id
      LIMIT 1
    ) next
  )
  SELECT * FROM lane WHERE id IS NOT NULL
$$;

CREATE FUNCTION lanes_of(p_tenant int)
RETURNS TABLE (tenant int, type int, priority int, first_id bigint) LANGUAGE sql STABLE AS $$
  SELECT * FROM storejobs.lanes_after(p_tenant, 0, 0, p_tenant)
$$;

-- One page of all lanes, each as [tenant, type, priority, first id].
CREATE FUNCTION sweep(p_tenant int, p_type int, p_priority int, p_limit int)
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_array(tenant, type, priority, first_id)
    FROM lanes_after(p_tenant, p_type, p_priority, 2147483647)
    LIMIT p_limit
  ));
END $$;
