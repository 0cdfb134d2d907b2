-- Those of these jobs that have ended, each as [id, state, result, error]. p_tenants has each job's store.
CREATE FUNCTION read_replies(p_tenants text[], p_ids bigint[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_array(id, state, result, error) FROM history h
    WHERE id = ANY (p_ids) AND tenant + 0 = (SELECT no FROM tenants WHERE id = p_tenants[array_position(p_ids, h.id)])
  ));
END $$;
