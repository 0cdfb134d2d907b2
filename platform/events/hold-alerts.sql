-- How many of a store's jobs of these types are waiting to get through: all that are unfinished, but for those that
-- are scheduled and have not yet been tried. It runs inside a write that stores share, so it reads only so much.
CREATE FUNCTION count_jobs_behind_hold(p_tenant int, p_types int[]) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  c_most CONSTANT int := 10000;
BEGIN
  RETURN (
    SELECT least(count(*), c_most) FROM (
      (SELECT type FROM ready WHERE tenant = p_tenant AND type = ANY (p_types) LIMIT c_most)
      UNION ALL
      SELECT type FROM running WHERE tenant = p_tenant
      UNION ALL
      (SELECT type FROM awaiting WHERE tenant = p_tenant LIMIT c_most)
      UNION ALL
      SELECT type FROM (SELECT type, attempts, meta FROM scheduled WHERE tenant = p_tenant ORDER BY id DESC LIMIT c_most) s
      WHERE attempts > 0 OR meta ->> 'parked' = 'retry' OR meta ? 'notBefore'
    ) job
    WHERE type = ANY (p_types)
  );
END $$;

-- Raises the alert that a hold has begun or ended, and returns the hints. It tells of the types that merchants may
-- see. If there is none it tells of the others, and "jobTypeId" then keeps it from merchants.
CREATE FUNCTION alert_hold(h integration_holds, p_routing_key text, p_error text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_all int[] := types_of_integration(h.integration);
  v_types int[];
BEGIN
  IF NOT alerts_wanted() THEN
    RETURN '[]';
  END IF;
  v_types := coalesce(nullif(ARRAY(SELECT unnest(v_all) EXCEPT SELECT unnest(hidden_types())), '{}'), v_all);
  INSERT INTO alerts (tenant, routing_key, data)
  SELECT h.tenant, p_routing_key, json_strip_nulls(json_build_object(
    'integrationId', i.id, 'name', i.name, 'reason', h.reason, 'since', iso_time(h.since),
    'jobs', count_jobs_behind_hold(h.tenant, v_types)::text,
    'jobTypeId', (SELECT id FROM job_types WHERE no = ANY (v_types) ORDER BY no = h.culprit_type DESC, no LIMIT 1),
    'error', CASE WHEN h.culprit_type = ANY (v_types) THEN p_error END
  ))
  FROM integrations i WHERE no = h.integration;
  RETURN '[["alerts"]]';
END $$;
