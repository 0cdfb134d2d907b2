-- What an erasure asks about jobs and events, and what it does to them beside rewriting their texts.

-- The unfinished jobs that are cancelled if this one never succeeds: those that dependants_of gives, those that it has
-- invoked for itself alone, and so on.
CREATE FUNCTION cancelled_with(p_tenant int, p_id bigint, p_meta jsonb) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    WITH RECURSIVE ending(id, batch, type) AS (
      SELECT p_id, (p_meta ->> 'batch')::bigint, NULL::int
      UNION
      SELECT next.* FROM ending, LATERAL (
        SELECT ending.batch, NULL::bigint, NULL::int WHERE ending.batch IS NOT NULL
        UNION ALL
        SELECT id, NULL, NULL FROM batches WHERE parent = ending.id AND tenant + 0 = p_tenant AND NOT meta ? 'always'
        UNION ALL
        SELECT id, (meta ->> 'batch')::bigint, type FROM awaiting
        WHERE parent = ending.id AND tenant + 0 = p_tenant AND NOT meta ? 'always'
        UNION ALL
        SELECT (invoked.job).id, NULL, (invoked.job).type FROM job_steps s, live_jobs(p_tenant, ARRAY[s.child]) invoked
        WHERE s.tenant = p_tenant AND s.job = ending.id AND s.state = 'waiting' AND s.child IS NOT NULL AND s.asked ->> 'key' IS NULL
      ) next
    )
    SELECT json_build_object('id', id, 'type', type) FROM ending WHERE type IS NOT NULL
  ));
END $$;

CREATE FUNCTION describe_for_erasure(p_tenant int, p_ids bigint[], p_checks_live boolean) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'id', j.id, 'type', j.type, 'isLive', j.state IS NULL, 'order', j.meta ->> 'order',
      'event', j.meta -> 'event', 'hasSucceeded', j.state IS NOT DISTINCT FROM 'succeeded',
      'files', (SELECT count(*) FROM job_files WHERE tenant = p_tenant AND job = j.id),
      'holdsLine', CASE WHEN j.state = 'failed' AND j.meta ? 'hold'
        THEN EXISTS (SELECT FROM holding_job(p_tenant, j.id), first_in_line(p_tenant, j.meta ->> 'order', 0)) ELSE false END,
      'dependants', CASE WHEN coalesce(j.state = 'failed', p_checks_live) THEN cancelled_with(p_tenant, j.id, j.meta) ELSE '[]' END
    )
    FROM (
      SELECT id, type, meta, state FROM finished_jobs(p_tenant, p_ids)
      UNION ALL
      SELECT (job).id, (job).type, (job).meta, NULL FROM live_jobs(p_tenant, p_ids)
    ) j
  ));
END $$;

-- For finished jobs that have lost something that they worked from. They cannot be retried, so none goes on holding up its
-- line. Their files go. So do the hashes of their values, from their waits and from the index of lookup fields, which is
-- then written again. p_orders has their ordering keys, which their rows may just have lost while other jobs wait under them.
CREATE FUNCTION mark_jobs_erased(p_tenant int, p_ids bigint[], p_orders text[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_lines text[];
BEGIN
  WITH marked AS (
    UPDATE history
    SET meta = coalesce(meta, '{}') || CASE WHEN meta ? 'hold' THEN '{"erased": true, "skipped": true}' ELSE '{"erased": true}' END::jsonb
    WHERE state IN ('failed', 'cancelled') AND id = ANY (p_ids) AND tenant + 0 = p_tenant AND meta -> 'erased' IS NULL
    RETURNING id, state, meta
  )
  SELECT array_agg(line) INTO v_lines
  FROM marked JOIN unnest(p_ids, p_orders) AS given(id, line) USING (id)
  WHERE state = 'failed' AND meta ? 'hold';

  PERFORM forget_files(p_tenant, p_ids);
  DELETE FROM job_lookups l USING unnest(p_ids) AS j(id) WHERE probe(l.tenant, p_tenant) AND l.job = j.id;
  PERFORM index_later(array_agg(p_tenant), array_agg(type), array_agg(id)) FROM finished_jobs(p_tenant, p_ids);
  UPDATE job_steps s SET keys = NULL FROM unnest(p_ids) AS j(id)
  WHERE probe(s.tenant, p_tenant) AND s.job = j.id AND s.keys IS NOT NULL;
  RETURN ask_follow_up(p_tenant, 'order', NULL, v_lines, 0);
END $$;

-- Call it just before events are rewritten. Their marks are hashes of their values, so those are deleted and made again.
CREATE FUNCTION unmark_events(p_tenant int, p_ids bigint[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_events bigint[];
BEGIN
  WITH mark AS MATERIALIZED (
    SELECT key, (found.e).last_job, wanted.id AS event
    FROM (SELECT s FROM wait_shapes s WHERE tenant = p_tenant OFFSET 0) shape,
      unnest(p_ids) AS wanted(id),
      LATERAL (SELECT e FROM events e WHERE tenant = (shape.s).tenant AND id = wanted.id LIMIT 1) found,
      key_in_shape(found.e, shape.s) key
  ), deleted AS (
    DELETE FROM event_marks m USING mark
    WHERE probe(m.tenant, p_tenant) AND m.key = mark.key AND m.last_job = mark.last_job AND m.event = mark.event
    RETURNING m.event
  )
  SELECT array_agg(DISTINCT event) INTO v_events FROM deleted;
  RETURN ask_follow_up(p_tenant, 'event', v_events, NULL, 0);
END $$;

-- What is needed to mask the secrets of a job, or else of an event, in one of its keys. Null if there is neither.
CREATE FUNCTION secrets_for_key(p_tenant int, p_job bigint, p_event bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF p_job IS NULL THEN
    RETURN (SELECT describe_event(e) FROM events e WHERE tenant = p_tenant AND id = p_event);
  END IF;
  RETURN (
    SELECT json_build_object(
      'data', (SELECT * FROM data_of(p_tenant, j.id, j.created_at, j.data, j.meta)),
      'secretFields', secret.fields,
      'stepSecrets', step_secrets(p_tenant, j.id, secret.fields)
    )
    FROM any_jobs(p_tenant, ARRAY[p_job]) j, LATERAL (
      SELECT to_jsonb(secret_fields) || coalesce(j.meta -> 'secretFields', '[]') AS fields FROM job_types WHERE no = j.type
    ) secret
  );
END $$;

-- The jobs that an answer of the API names.
CREATE FUNCTION jobs_in_answer(p_answer json) RETURNS bigint[] LANGUAGE sql IMMUTABLE AS $$
  SELECT ARRAY(
    SELECT job[1]::bigint
    FROM regexp_matches(p_answer::text, '"(?:id|ids|jobId|jobIds)":(\[[^]]*|"[^"]*)', 'g') member,
      regexp_matches(member[1], '"(\d{1,18})(?:"|$)', 'g') job
  )
$$;

-- Puts a job's data in its own row, wherever that is. False if the job is locked or on its way between tables.
CREATE FUNCTION give_own_data(p_tenant int, p_id bigint, p_data text) RETURNS json LANGUAGE plpgsql
SET lock_timeout = '10ms' AS $$
BEGIN
  UPDATE scheduled SET data = p_data WHERE tenant = p_tenant AND id = p_id;
  IF NOT FOUND THEN
    UPDATE awaiting SET data = p_data WHERE tenant = p_tenant AND id = p_id;
  END IF;
  IF NOT FOUND THEN
    UPDATE ready SET data = p_data WHERE ctid = (SELECT * FROM find_ready(p_tenant, ARRAY[p_id]));
  END IF;
  IF NOT FOUND THEN
    UPDATE running SET data = p_data WHERE tenant = p_tenant AND id = p_id;
  END IF;
  IF NOT FOUND THEN
    UPDATE history SET data = p_data WHERE id = p_id AND tenant + 0 = p_tenant;
  END IF;
  RETURN to_json(FOUND);
EXCEPTION WHEN lock_not_available THEN
  RETURN 'false';
END $$;
