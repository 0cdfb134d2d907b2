-- Those of these ids that are jobs of a type in p_hidden, or batches with such a member.
CREATE FUNCTION hidden_among(p_tenant int, p_ids bigint[], p_hidden int[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT id::text FROM any_jobs(p_tenant, p_ids) WHERE type = ANY (p_hidden)
    UNION ALL
    SELECT b.id::text FROM unnest(p_ids) AS wanted(id), LATERAL (
      SELECT id FROM batches WHERE tenant = p_tenant AND id = wanted.id AND types && p_hidden LIMIT 1
    ) b
  ));
END $$;

-- Those of these invoked jobs whose outcomes are not for someone who may not see the types in p_hidden.
CREATE FUNCTION hidden_among_invoked(p_tenant int, p_ids bigint[], p_hidden int[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT unnest(p_ids)::text EXCEPT SELECT id::text FROM any_jobs(p_tenant, p_ids) WHERE type <> ALL (p_hidden)
  ));
END $$;
