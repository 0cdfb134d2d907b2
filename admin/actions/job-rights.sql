-- Notes that a merchant has cancelled these jobs in this transaction. A running job that someone had asked to stop
-- before is not theirs.
CREATE FUNCTION note_merchant_cancellations(p_tenant_id text, p_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  INSERT INTO merchant_cancellations (tenant, job, run_at)
  SELECT v_tenant, id, run_at FROM finished_jobs(v_tenant, p_ids) WHERE state = 'cancelled' AND finished_at >= now()
  UNION ALL
  SELECT v_tenant, j.id, j.run_at FROM (SELECT DISTINCT unnest(p_ids)) AS wanted(id), LATERAL (
    SELECT id, run_at FROM running WHERE tenant = v_tenant AND id = wanted.id AND NOT cancelling LIMIT 1
  ) j
  ON CONFLICT (tenant, job) DO UPDATE SET run_at = excluded.run_at;
END $$;

-- Those of these jobs that a merchant cancelled before they could have done all their work.
CREATE FUNCTION cancelled_by_merchants(p_tenant_id text, p_ids bigint[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN to_json(ARRAY(
    SELECT id::text FROM finished_jobs(v_tenant, p_ids) j
    WHERE state = 'cancelled' AND coalesce(meta ->> 'workDone', 'part') = 'part'
      AND EXISTS (SELECT FROM merchant_cancellations WHERE tenant = v_tenant AND job = j.id AND run_at = j.run_at OFFSET 0)
  ));
END $$;
