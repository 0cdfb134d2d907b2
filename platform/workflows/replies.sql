-- Those of these jobs that have ended, each as [id, state, result, error].
CREATE FUNCTION read_replies(p_ids bigint[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(SELECT json_build_array(id, state, result, error) FROM history WHERE id = ANY (p_ids)));
END $$;
