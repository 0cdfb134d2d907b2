-- Stores jobs that have keys, each key at most once in a call. A key that a waiting job holds keeps that job; see
-- take_in. A new job waits for the one that is running under its key. Returns each key's job, or null if its store
-- is unknown.
CREATE FUNCTION store_under_keys(p_jobs job[], p_large text[], p_replace boolean[]) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  j job;
  k job_keys;
  n int := 0;
  v_holder job;
  v_free job[] := '{}';
  v_behind job[] := '{}';
  v_changed job[] := '{}';
  v_ids bigint[] := '{}';
  v_hints jsonb;
BEGIN
  FOREACH j IN ARRAY p_jobs LOOP
    n := n + 1;
    v_ids[n] := NULL;
    CONTINUE WHEN j.tenant IS NULL;
    INSERT INTO job_keys VALUES (j.tenant, j.type, j.meta ->> 'key', j.id, j.priority)
    ON CONFLICT (tenant, type, key) DO UPDATE SET used_at = now()
    RETURNING * INTO k;
    v_holder := CASE WHEN k.job <> j.id THEN lock_key_holder(k) END;
    v_ids[n] := coalesce(v_holder.id, j.id);
    IF v_holder.id IS NOT NULL THEN
      v_changed := v_changed || take_in(k, v_holder, CASE WHEN p_replace[n] THEN j END, p_large[n]);
      CONTINUE;
    END IF;

    IF k.job <> j.id THEN
      UPDATE job_keys SET job = j.id, priority = j.priority, ahead = job_ahead(k, j.id)
      WHERE tenant = k.tenant AND type = k.type AND key = k.key
      RETURNING * INTO k;
    END IF;
    IF k.ahead IS NULL THEN
      v_free := v_free || j;
    ELSE
      v_behind := v_behind || j;
    END IF;
    IF p_large[n] IS NOT NULL THEN
      PERFORM store_data(ARRAY[j.tenant], ARRAY[j.id], j.created_at, p_large[n:n]);
    END IF;
  END LOOP;

  v_hints := admit_new(v_free, NULL) || place(v_changed);
  IF v_behind <> '{}' THEN
    v_hints := v_hints || admit_new(v_behind, 'return');
  END IF;
  PERFORM join_line_at_commit(v_free || v_behind);
  RETURN json_build_object('ids', v_ids, 'hints', v_hints);
END $$;

-- Outside a caller's transaction (p_waits_for_keys), it gives up quickly on a key that such a transaction holds. A transaction
-- that keeps to one snapshot cannot touch a key that has changed since. Its one job is then stored without the
-- key, and check_keys deals with it after the commit.
CREATE FUNCTION add_keyed_jobs(
  p_tenants text[], p_ids bigint[], p_types int[], p_priorities int[], p_run_at float8[], p_delays float8[],
  p_data text, p_metas text, p_large text[], p_replace boolean[], p_waits_for_keys boolean
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_jobs job[] := ARRAY(
    SELECT (coalesce(id, nextval('job_ids')), created_at, run_at, tenant, type, attempts, priority, data, meta)::job
    FROM jobs_from(p_tenants, p_ids, p_types, p_priorities, p_run_at, p_delays, p_data, p_metas)
  );
  j job := v_jobs[1];
BEGIN
  IF NOT p_waits_for_keys THEN
    SET LOCAL lock_timeout = '5ms';
  END IF;
  IF NOT keeps_snapshot() THEN
    RETURN store_under_keys(v_jobs, p_large, p_replace);
  END IF;
  BEGIN
    RETURN store_under_keys(v_jobs, p_large, p_replace);
  EXCEPTION WHEN serialization_failure THEN
    PERFORM store_data(ARRAY[j.tenant], ARRAY[j.id], j.created_at, p_large), join_line_at_commit(v_jobs);
    RETURN json_build_object(
      'ids', ARRAY[j.id], 'hints', admit_new(v_jobs, CASE WHEN p_replace[1] THEN 'replace' ELSE 'keep' END)
    );
  END;
END $$;

-- Locks the key's job if it is waiting, so that it cannot start before the caller commits. Null if it is not.
CREATE FUNCTION lock_key_holder(k job_keys) RETURNS job LANGUAGE plpgsql AS $$
DECLARE
  j job;
BEGIN
  -- If the job moves on while we wait for its row, look again.
  WHILE is_waiting(k) LOOP
    SELECT * INTO j FROM scheduled WHERE tenant = k.tenant AND id = k.job AND NOT meta ? 'steps' FOR UPDATE;
    EXIT WHEN FOUND;
    SELECT * INTO j FROM ready
    WHERE tenant = k.tenant AND type = k.type AND priority = k.priority AND id = k.job AND NOT meta ? 'steps' FOR UPDATE;
    EXIT WHEN FOUND;
    SELECT * INTO j FROM awaiting WHERE tenant = k.tenant AND id = k.job AND NOT meta ? 'parked' FOR UPDATE;
    EXIT WHEN FOUND;
  END LOOP;
  RETURN j;
END $$;

-- A job that has begun its steps cannot stand for a later call, so it counts as running.
CREATE FUNCTION is_waiting(k job_keys) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM scheduled WHERE tenant = k.tenant AND id = k.job AND NOT meta ? 'steps'
    UNION ALL
    SELECT FROM ready
    WHERE tenant = k.tenant AND type = k.type AND priority = k.priority AND id = k.job AND NOT meta ? 'steps'
    UNION ALL
    SELECT FROM awaiting WHERE tenant = k.tenant AND id = k.job AND NOT meta ? 'parked'
  );
END $$;

-- The job with this key that p_job must wait for: one that is running, or has just come back and is yet to be
-- cancelled by check_keys.
CREATE FUNCTION job_ahead(k job_keys, p_job bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT other.id FROM (VALUES (k.job), (k.ahead)) AS other(id), LATERAL (
      SELECT FROM running WHERE tenant = k.tenant AND id = other.id
      UNION ALL
      SELECT FROM awaiting WHERE tenant = k.tenant AND id = other.id
      UNION ALL
      SELECT WHERE is_midway(k.tenant, other.id)
      LIMIT 1
    ) live
    WHERE other.id <> p_job
    LIMIT 1
  );
END $$;

-- Lets a key's waiting job, which is locked, stand for a later call. With p_new it takes that job's data, files, time and
-- priority, but keeps its id, its parent, its place in line and a time that it has asked for. If it had begun, it
-- starts over. An awaiting job changes where it is; any other that changes is returned, to be placed by its time.
CREATE FUNCTION take_in(k job_keys, p_holder job, p_new job, p_large text) RETURNS job[] LANGUAGE plpgsql AS $$
DECLARE
  j job := p_holder;
BEGIN
  IF j.meta ? 'steps' THEN
    PERFORM reset_steps(j.tenant, j.id, 0);
  END IF;
  -- An attempt that was cut short or put off is not counted, but may have left a checkpoint.
  DELETE FROM job_checkpoints WHERE tenant = j.tenant AND job = j.id;
  IF NOT FOUND AND p_new.id IS NULL AND j.attempts <= coalesce((j.meta ->> 'spent')::int, 0) THEN
    RETURN '{}';
  END IF;
  DELETE FROM job_progress WHERE tenant = j.tenant AND job = j.id;
  j.meta := j.meta - 'crashes' || jsonb_strip_nulls(jsonb_build_object('spent', nullif(j.attempts, 0)));

  IF p_new.id IS NOT NULL THEN
    j.data := p_new.data;
    j.priority := p_new.priority;
    j.run_at := greatest(p_new.run_at, not_before(j.meta));
    j.meta := jsonb_strip_nulls(j.meta || jsonb_build_object(
      'context', p_new.meta -> 'context', 'dataVersion', p_new.meta -> 'dataVersion', 'replacedBy', p_new.id
    ));
    INSERT INTO lookup_backlog SELECT j.tenant, ARRAY[j.id] WHERE j.type IN (SELECT * FROM lookup_types());
    PERFORM replace_files(j.tenant, j.id, p_new.id);
    IF is_stored_apart(p_holder.data) THEN
      PERFORM forget_data(j.tenant, j.id, j.created_at);
    END IF;
    IF p_large IS NOT NULL THEN
      PERFORM store_data(ARRAY[j.tenant], ARRAY[j.id], j.created_at, ARRAY[p_large]);
    END IF;
  END IF;
  IF j.priority <> p_holder.priority THEN
    UPDATE job_keys SET priority = j.priority WHERE tenant = k.tenant AND type = k.type AND key = k.key;
    UPDATE order_turns SET priority = j.priority WHERE tenant = j.tenant AND key = j.meta ->> 'order' AND job = j.id;
  END IF;

  DELETE FROM scheduled WHERE tenant = j.tenant AND id = j.id;
  IF NOT FOUND THEN
    DELETE FROM ready WHERE tenant = j.tenant AND type = j.type AND priority = p_holder.priority AND id = j.id;
  END IF;
  IF FOUND THEN
    RETURN ARRAY[j];
  END IF;
  UPDATE awaiting SET data = j.data, run_at = j.run_at, priority = j.priority, meta = j.meta
  WHERE tenant = j.tenant AND id = j.id;
  RETURN '{}';
END $$;

-- The newest job that was given a key. In a transaction, nobody else can use the key until it ends, unless the
-- transaction keeps to one snapshot: locking a key that has changed since would fail it.
CREATE FUNCTION key_holder(p_tenant_id text, p_type int, p_key text, p_lock boolean)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no_or_null(p_tenant_id);
BEGIN
  IF p_lock AND NOT keeps_snapshot() THEN
    PERFORM FROM job_keys WHERE tenant = v_tenant AND type = p_type AND key = p_key FOR UPDATE;
  END IF;
  RETURN (SELECT to_json(job) FROM job_keys WHERE tenant = v_tenant AND type = p_type AND key = p_key);
END $$;
