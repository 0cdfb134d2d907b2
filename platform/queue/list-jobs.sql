-- What stands for data that is too large for a list: the start of its first fields, with the lookup fields in front.
-- Secret fields come whole, since the job's error is masked by their values.
CREATE FUNCTION preview_data(p_data text, p_lookup_fields text[], p_secret_fields jsonb)
RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT json_object_agg(
      name, CASE WHEN is_secret OR length(value) <= 100 THEN value ELSE left(value, 99) || '…' END ORDER BY place
    )
    FROM (
      SELECT name, value, p_secret_fields ? name AS is_secret,
             row_number() OVER (ORDER BY name <> ALL (p_lookup_fields), no) AS place
      FROM fields_of(p_data) WITH ORDINALITY AS field(name, value, no)
    ) field
    WHERE is_secret OR place <= 10
  );
END $$;

-- A job in a list, in the order of ListedRow in list-jobs.ts. Without p_details it lacks its data and its error.
CREATE FUNCTION listed_job(
  p_tenant int, p_id bigint, p_state text, p_type int, p_created_at timestamptz, p_data text, p_meta jsonb,
  p_attempts int, p_run_at timestamptz, p_at timestamptz, p_error text, p_details boolean
) RETURNS SETOF json LANGUAGE sql STABLE AS $$
  SELECT json_build_array(
    p_id, p_state, t.id, t.name, storejobs.attempts_of(p_attempts, p_meta, p_state),
    storejobs.epoch_ms(p_run_at), (extract(epoch FROM p_at) * 1000000)::bigint,
    CASE WHEN t.secret_fields <> '{}' OR p_meta ? 'secretFields'
      THEN to_jsonb(t.secret_fields) || coalesce(p_meta -> 'secretFields', '[]') END,
    CASE WHEN octet_length(data.text) <= 8192 THEN data.text END,
    CASE WHEN octet_length(data.text) > 8192 THEN storejobs.preview_data(
      data.text, t.lookup_fields, to_jsonb(t.secret_fields) || coalesce(p_meta -> 'secretFields', '[]')
    ) END,
    error.text,
    p_meta #>> '{undoing,state}',
    CASE WHEN p_meta ? 'steps' THEN EXISTS (
      SELECT FROM storejobs.job_steps s WHERE s.tenant = p_tenant AND s.job = p_id AND s.undo = 'failed' OFFSET 0
    ) END,
    CASE WHEN error.text IS NOT NULL AND p_meta ? 'waits' THEN storejobs.step_secrets(p_tenant, p_id, to_jsonb(t.secret_fields)) END
  )
  FROM (SELECT id, name, secret_fields, lookup_fields FROM storejobs.job_types WHERE no = p_type LIMIT 1) t, (
    SELECT CASE WHEN p_details THEN (SELECT * FROM storejobs.data_of(p_tenant, p_id, p_created_at, p_data, p_meta)) END
    OFFSET 0
  ) AS data(text), (
    SELECT CASE
      WHEN NOT p_details THEN NULL
      WHEN p_state IN ('succeeded', 'failed', 'cancelled') THEN p_error
      WHEN p_meta #>> '{undoing,error}' IS NOT NULL THEN p_meta #>> '{undoing,error}'
      WHEN coalesce(p_meta ->> 'parked' <> 'retry', p_attempts = 0) THEN NULL
      ELSE (
        SELECT e.error ->> 'message' FROM storejobs.attempt_errors e
        WHERE e.tenant = p_tenant AND e.job = p_id ORDER BY e.no DESC LIMIT 1
      )
    END
    OFFSET 0
  ) AS error(text)
$$;

-- What list-jobs.ts gives for a filter of states alone. Most lists are such, and planning the general statement each
-- time would take longer than running it.
CREATE FUNCTION latest_jobs(
  p_tenant int, p_states text[], p_live_before bigint, p_finished_micros text, p_finished_before bigint,
  p_limit int, p_details boolean, p_hidden int[]
) RETURNS json LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
  v_id bigint := coalesce(p_live_before, 9223372036854775807);
  v_time timestamptz := coalesce(timestamptz 'epoch' + (p_finished_micros || ' microseconds')::interval, 'infinity');
BEGIN
  RETURN to_json(ARRAY(
    SELECT listed
    FROM (
      (SELECT id, created_at, run_at, type, attempts, data, meta, 'scheduled' AS state FROM scheduled
       WHERE 'scheduled' = ANY (p_states) AND tenant = p_tenant AND id < v_id AND type <> ALL (p_hidden)
       ORDER BY id DESC LIMIT p_limit)
      UNION ALL
      (SELECT id, created_at, run_at, type, attempts, data, meta, 'awaiting' FROM awaiting
       WHERE 'awaiting' = ANY (p_states) AND tenant = p_tenant AND id < v_id AND type <> ALL (p_hidden)
       ORDER BY id DESC LIMIT p_limit)
      UNION ALL
      (SELECT id, created_at, run_at, type, attempts, data, meta, 'processing' FROM running
       WHERE 'processing' = ANY (p_states) AND tenant = p_tenant AND id < v_id AND type <> ALL (p_hidden)
       ORDER BY id DESC LIMIT p_limit)
      UNION ALL
      SELECT newest.*, 'enqueued' FROM (SELECT * FROM lanes_of(p_tenant) WHERE type <> ALL (p_hidden) OFFSET 0) lane, LATERAL (
        SELECT id, created_at, run_at, type, attempts, data, meta FROM ready
        WHERE tenant = p_tenant AND type = lane.type AND priority = lane.priority AND id < v_id
        ORDER BY id DESC LIMIT p_limit
      ) newest
      WHERE 'enqueued' = ANY (p_states)
      ORDER BY id DESC LIMIT p_limit
    ) j, listed_job(
      p_tenant, j.id, j.state, j.type, j.created_at, j.data, j.meta, j.attempts, j.run_at, j.created_at, NULL, p_details
    ) listed
    UNION ALL
    SELECT listed
    FROM (
      SELECT newest.* FROM unnest(p_states) AS wanted(state), LATERAL (
        SELECT * FROM history
        WHERE state = wanted.state AND tenant = p_tenant AND type <> ALL (p_hidden)
          AND finished_at <= v_time AND (finished_at < v_time OR id < p_finished_before)
        ORDER BY finished_at DESC, id DESC LIMIT p_limit
      ) newest
      WHERE wanted.state IN ('succeeded', 'failed', 'cancelled')
      ORDER BY finished_at DESC, id DESC LIMIT p_limit
    ) j, listed_job(
      p_tenant, j.id, j.state, j.type, j.created_at, j.data, j.meta, j.attempts, j.run_at, j.finished_at, j.error, p_details
    ) listed
  ));
END $$;
