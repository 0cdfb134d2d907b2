-- Only what a check of rights needs, since most requests of a merchant read it.
CREATE FUNCTION list_type_rights() RETURNS json LANGUAGE plpgsql STABLE SET enable_seqscan = on AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'no', no, 'id', id, 'name', name, 'merchantsMay', merchants_may,
      'recurring', CASE WHEN recurring IS NOT NULL THEN json_build_object('editable', recurring -> 'editable') END
    )
    FROM job_types
  ));
END $$;

-- The same rule as merchantRightsOf, for the one right that the scheduler goes by.
CREATE FUNCTION merchants_may_run(p_type int) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT coalesce(merchants_may @> '{see,run}', (recurring ->> 'editable')::boolean, false)
    FROM job_types WHERE no = p_type
  );
END $$;

-- The types that merchants may not see. Every default lets them.
CREATE FUNCTION hidden_types() RETURNS int[] LANGUAGE plpgsql STABLE SET enable_seqscan = on AS $$
BEGIN
  RETURN ARRAY(SELECT no FROM job_types WHERE 'see' <> ALL (merchants_may));
END $$;
