-- The secrets that a job's steps have brought in, as pairs of a field and its value, if it has one. They are those of
-- the events that answered it, where the job's own p_fields count too, and those of the jobs that it invoked.
CREATE FUNCTION step_secrets(p_tenant int, p_id bigint, p_fields jsonb) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_children bigint[];
BEGIN
  IF EXISTS (SELECT FROM job_types WHERE secret_fields <> '{}') THEN
    v_children := ARRAY(SELECT child FROM job_steps WHERE tenant = p_tenant AND job = p_id AND child IS NOT NULL);
  END IF;
  RETURN to_json(ARRAY(
    WITH source AS MATERIALIZED (
      SELECT data, ARRAY(SELECT jsonb_array_elements_text(p_fields || coalesce(result::jsonb -> 'secretFields', '[]'))) AS fields
      FROM job_steps WHERE tenant = p_tenant AND job = p_id AND kind = 'event' AND result IS NOT NULL
      UNION ALL
      SELECT (SELECT * FROM data_of(p_tenant, j.id, j.created_at, j.data, j.meta)), t.secret_fields
      FROM any_jobs(p_tenant, coalesce(v_children, '{}')) j,
        LATERAL (SELECT secret_fields FROM job_types WHERE no = j.type AND secret_fields <> '{}' LIMIT 1) t
    )
    SELECT ARRAY[field, value]
    FROM source, unnest(fields, values_of(data, fields)) AS secret(field, value)
    WHERE fields <> '{}'
    GROUP BY field, value
  ));
END $$;
