-- Only the rows of p_actions, unless that is null, and none that is about a type in p_hidden.
CREATE FUNCTION latest_audit_rows(p_tenant_id text, p_before bigint, p_limit int, p_actions text[], p_hidden int[])
RETURNS SETOF audit_trail LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN QUERY
    SELECT * FROM audit_trail
    WHERE tenant = v_tenant AND id < coalesce(p_before, 9223372036854775807)
      AND (p_actions IS NULL OR action = ANY (p_actions)) AND NOT types && p_hidden
    ORDER BY id DESC LIMIT p_limit;
END $$;
