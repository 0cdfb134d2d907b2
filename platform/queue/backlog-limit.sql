-- How many of a store's jobs are waiting, counted up to p_most in each stage.
CREATE FUNCTION count_backlog(p_tenant_id text, p_most bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no_or_null(p_tenant_id);
BEGIN
  RETURN to_json(
    (SELECT count(*) FROM (SELECT FROM ready WHERE tenant = v_tenant LIMIT p_most) job)
    + (SELECT count(*) FROM (SELECT FROM scheduled WHERE tenant = v_tenant LIMIT p_most) job)
    + (SELECT count(*) FROM (SELECT FROM awaiting WHERE tenant = v_tenant LIMIT p_most) job)
  );
END $$;
