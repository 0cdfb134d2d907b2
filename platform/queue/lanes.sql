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

-- Where a store's ready jobs with these ids are. Each lane is read through the range of the ids, unless that has more
-- jobs than there are ids: then each id is looked up. So neither many lanes nor long ones make it slow.
CREATE FUNCTION find_ready(p_tenant int, p_ids bigint[]) RETURNS SETOF tid LANGUAGE sql STABLE AS $$
  SELECT job.at
  FROM (SELECT min(id) AS first, max(id) AS last, count(*) FROM unnest(p_ids) id OFFSET 0) wanted,
    LATERAL (SELECT * FROM storejobs.lanes_of(p_tenant) WHERE first_id <= wanted.last OFFSET 0) lane,
    LATERAL (
      SELECT ARRAY(
        SELECT id FROM storejobs.ready
        WHERE tenant = lane.tenant AND type = lane.type AND priority = lane.priority
          AND id BETWEEN greatest(wanted.first, lane.first_id) AND wanted.last
        ORDER BY id LIMIT wanted.count + 1
      ) AS ids
      OFFSET 0
    ) near,
    unnest(CASE WHEN cardinality(near.ids) > wanted.count THEN p_ids ELSE near.ids END) AS candidate(id),
    LATERAL (
      SELECT ctid AS at FROM storejobs.ready
      WHERE tenant = lane.tenant AND type = lane.type AND priority = lane.priority AND id = candidate.id
      LIMIT 1
    ) job
  WHERE candidate.id = ANY (p_ids)
$$;
