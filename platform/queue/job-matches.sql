-- The texts of these jobs in which a pattern occurs, with the secret fields that are needed to mask them.
CREATE FUNCTION texts_to_search(p_tenant int, p_ids bigint[], p_pattern text) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'id', j.id, 'name', t.name, 'secretFields', secret.fields,
      'data', CASE WHEN NOT is_stored_apart(j.data) THEN j.data ELSE (
        SELECT coalesce(json_object_agg(field.name, field.value)::text, '{}')
        FROM data_of(p_tenant, j.id, j.created_at, j.data, j.meta) AS whole(text), fields_of(whole.text) field
        WHERE secret.fields ? field.name OR field.value ~ p_pattern
      ) END,
      'keys', array_remove(ARRAY[j.meta ->> 'key', j.meta ->> 'order'], NULL),
      'result', CASE WHEN j.result ~ p_pattern THEN j.result END,
      'error', j.error,
      'errors', ARRAY(
        SELECT error::jsonb - 'stack' FROM attempt_errors e
        WHERE e.tenant = p_tenant AND e.job = j.id AND e.error::text ~ p_pattern ORDER BY e.no DESC LIMIT 100
      ),
      'steps', CASE WHEN j.meta ? 'steps' THEN list_steps(p_tenant, j.id, ARRAY(
        -- An invoked job is found by its own result and error, by those who may see it.
        SELECT no FROM job_steps s
        WHERE s.tenant = p_tenant AND s.job = j.id AND s.kind <> 'invoke'
          AND (s.result ~ p_pattern OR s.data ~ p_pattern OR s.error ->> 'message' ~ p_pattern)
        ORDER BY s.no DESC LIMIT 100
      )) END,
      'stepSecrets', CASE WHEN j.meta ? 'steps' THEN step_secrets(p_tenant, j.id, secret.fields) END,
      'logs', ARRAY(
        SELECT message FROM job_logs l
        WHERE l.tenant = p_tenant AND l.job = j.id AND l.message ~ p_pattern ORDER BY l.no DESC LIMIT 100
      )
    )
    FROM any_jobs(p_tenant, p_ids) j,
      LATERAL (SELECT * FROM job_types WHERE no = j.type LIMIT 1) t,
      LATERAL (SELECT to_jsonb(t.secret_fields) || coalesce(j.meta -> 'secretFields', '[]') AS fields) secret
  ));
END $$;
