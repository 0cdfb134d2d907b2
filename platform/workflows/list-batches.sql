-- Pages of a store's rows, newest first. As plain queries these would be planned for the average store, which is
-- small enough to read through and sort; as routines they walk the index and stop when the page is full.

CREATE FUNCTION latest_batches(p_tenant int, p_before bigint, p_limit int, p_hidden int[])
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT describe_batch(b) FROM batches b
    WHERE tenant = p_tenant AND id < coalesce(p_before, 9223372036854775807) AND NOT types && p_hidden
    ORDER BY id DESC LIMIT p_limit
  ));
END $$;

-- A batch's first members, and the first jobs and batches that continue it. No index leads to a batch that has
-- stopped waiting for its parent, so those are looked for among the next 10,000.
CREATE FUNCTION relatives_of_batch(p_tenant int, p_id bigint, p_limit int)
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object(
    'members', ARRAY(SELECT job FROM batch_members WHERE tenant = p_tenant AND batch = p_id ORDER BY job LIMIT p_limit),
    'nextJobs', ARRAY(SELECT job FROM continuations WHERE tenant = p_tenant AND parent = p_id ORDER BY job LIMIT p_limit),
    'nextBatches', ARRAY(
      SELECT describe_batch(b)
      FROM (SELECT b FROM batches b WHERE tenant = p_tenant AND id > p_id ORDER BY id LIMIT 10000) later
      WHERE (b).meta -> 'after' = to_jsonb(p_id)
      LIMIT p_limit
    )
  );
END $$;
