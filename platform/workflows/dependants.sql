-- The waiting jobs that would be cancelled if these jobs or batches were cancelled or deleted: their children, what
-- follows the batches that could then no longer succeed, and so on. A child that runs however its parent ends is
-- not among them.
CREATE FUNCTION dependants_of(p_tenant int, p_ids bigint[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    WITH RECURSIVE ending(id, batch, dependant_type) AS (
      SELECT (job).id, ((job).meta ->> 'batch')::bigint, NULL::int FROM live_jobs(p_tenant, p_ids)
      UNION ALL
      SELECT id, (meta ->> 'batch')::bigint, NULL FROM finished_jobs(p_tenant, p_ids) WHERE state = 'failed'
      UNION ALL
      SELECT id, NULL, NULL FROM batches WHERE tenant = p_tenant AND id = ANY (p_ids)
      UNION
      SELECT next.* FROM ending, LATERAL (
        SELECT id, (meta ->> 'batch')::bigint, type FROM awaiting
        WHERE parent = ending.id AND tenant + 0 = p_tenant AND NOT meta ? 'always'
        UNION ALL
        SELECT id, NULL, NULL FROM batches
        WHERE parent = ending.id AND tenant + 0 = p_tenant AND NOT meta ? 'always'
        UNION ALL
        SELECT ending.batch, NULL, NULL WHERE ending.batch IS NOT NULL
      ) next
    )
    SELECT json_build_object('id', id, 'name', (SELECT name FROM job_types WHERE no = dependant_type))
    FROM ending WHERE dependant_type IS NOT NULL
  ));
END $$;
