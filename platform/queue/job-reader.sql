-- What find_job gives for each store and id.
CREATE FUNCTION find_each_job(p_tenants text[], p_ids bigint[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT CASE WHEN tenant_no_or_null(tenant) IS NOT NULL THEN find_job(tenant, id) END
    FROM unnest(p_tenants, p_ids) AS wanted(tenant, id)
  ));
END $$;
