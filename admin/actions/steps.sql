-- One page of a job's steps; see StepPage in step-pages.ts. It is the page that has the step numbered p_whole, or else
-- page p_page, or else the last. Only that step comes with a result of more than p_longest bytes.
CREATE FUNCTION page_of_steps(
  p_tenant int, p_id bigint, p_only_unsettled boolean, p_page int, p_whole int, p_size int, p_longest int
) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    WITH step AS MATERIALIZED (
      SELECT no, undo, started_at, is_kept_work(kind, state, undo) AS is_kept,
             state <> 'succeeded' OR (undo IS NOT NULL AND error IS NOT NULL) AS is_unsettled
      FROM job_steps WHERE tenant = p_tenant AND job = p_id AND name <> '' AND state <> 'reset'
    ), listed AS MATERIALIZED (
      SELECT no, (row_number() OVER (ORDER BY no) - 1) / p_size + 1 AS page FROM step WHERE is_unsettled OR NOT p_only_unsettled
    ), shown AS MATERIALIZED (
      SELECT coalesce(max(page), 1) AS pages, coalesce(max(page) FILTER (WHERE no = p_whole), least(p_page, max(page)), 1) AS page
      FROM listed
    )
    SELECT json_build_object(
      'total', count(*),
      'unsettled', count(*) FILTER (WHERE is_unsettled),
      'undone', count(*) FILTER (WHERE undo = 'done'),
      'undosFailed', count(*) FILTER (WHERE undo = 'failed'),
      'lastKeptWork', coalesce(max(no) FILTER (WHERE is_kept), 0),
      'firstAt', epoch_ms(min(started_at)),
      'page', (SELECT page FROM shown),
      'pages', (SELECT pages FROM shown),
      'rows', list_steps(p_tenant, p_id, ARRAY(SELECT no FROM listed JOIN shown USING (page)), p_longest, p_whole)
    )
    FROM step
  );
END $$;

-- Whether a step has done work that still stands.
CREATE FUNCTION is_kept_work(p_kind text, p_state text, p_undo text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_kind IN ('run', 'invoke') AND p_state = 'succeeded' AND p_undo IS DISTINCT FROM 'done'
$$;

-- The step with this number or name, and how many steps from it on have done work that still stands.
CREATE FUNCTION find_step(p_tenant int, p_id bigint, p_no int, p_name text) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT json_build_object('name', name, 'kind', kind, 'question', asked -> 'question', 'keptWork', (
      SELECT count(*) FROM job_steps
      WHERE tenant = p_tenant AND job = p_id AND no >= s.no AND is_kept_work(kind, state, undo)
    ))
    FROM job_steps s
    WHERE tenant = p_tenant AND job = p_id AND (no = p_no OR name = p_name) AND name <> '' AND state <> 'reset'
    LIMIT 1
  );
END $$;

-- The latest p_limit of a store's jobs that have a step whose undo has failed for good.
CREATE FUNCTION jobs_not_undone(p_tenant int, p_hidden int[], p_limit int) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT job FROM (SELECT DISTINCT job FROM job_steps WHERE tenant = p_tenant AND undo = 'failed' ORDER BY job DESC) s
    WHERE EXISTS (SELECT FROM any_jobs(p_tenant, ARRAY[s.job]) WHERE type <> ALL (p_hidden))
    ORDER BY job DESC LIMIT p_limit
  ));
END $$;

CREATE FUNCTION secrets_of_steps(p_tenant int, p_id bigint, p_fields text[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN step_secrets(p_tenant, p_id, to_jsonb(p_fields));
END $$;
