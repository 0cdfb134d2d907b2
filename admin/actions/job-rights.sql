-- Notes that a merchant has cancelled these jobs in this transaction: they have ended, begun to be undone, or are about
-- to be asked to stop. A running job that someone had asked to stop before is not theirs.
CREATE FUNCTION note_merchant_cancellations(p_tenant_id text, p_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  INSERT INTO merchant_cancellations (tenant, job)
  SELECT v_tenant, id FROM finished_jobs(v_tenant, p_ids) WHERE state = 'cancelled' AND finished_at >= now()
  UNION ALL
  SELECT v_tenant, (job).id FROM live_jobs(v_tenant, p_ids)
  WHERE CASE
    WHEN (job).meta ? 'undoing' THEN (job).meta #>> '{undoing,state}' = 'cancelled' AND (job).run_at >= now()
    ELSE EXISTS (SELECT FROM running WHERE tenant = v_tenant AND id = (job).id AND NOT cancelling OFFSET 0)
  END
  ON CONFLICT DO NOTHING;
END $$;

-- Those of these jobs that a merchant cancelled before they could have done all their work.
CREATE FUNCTION cancelled_by_merchants(p_tenant_id text, p_ids bigint[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN to_json(ARRAY(
    SELECT id::text FROM finished_jobs(v_tenant, p_ids) j
    WHERE state = 'cancelled' AND coalesce(meta ->> 'workDone', 'part') = 'part'
      AND EXISTS (SELECT FROM merchant_cancellations WHERE tenant = v_tenant AND job = j.id OFFSET 0)
  ));
END $$;
