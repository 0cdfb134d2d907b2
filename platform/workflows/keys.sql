-- Stores jobs that have keys, each key at most once in a call. A key that a waiting job holds keeps that job, which
-- starts over if it had begun; with p_replace, it also takes the new data, time and priority. A new job waits for
-- the one that is running under its key. Returns each key's job, or null if its store is unknown. Unless it is in
-- a caller's transaction, it gives up quickly on a key that such a transaction holds.
CREATE FUNCTION add_keyed_jobs(
  p_tenants text[], p_ids bigint[], p_types int[], p_priorities int[], p_run_at float8[], p_delays float8[],
  p_data text, p_metas text, p_replace boolean[], p_patient boolean
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  j job;
  k job_keys;
  v_holder job;
  v_replaces boolean;
  v_free job[] := '{}';
  v_behind job[] := '{}';
  v_replaced job[] := '{}';
  v_ids bigint[] := '{}';
  v_hints jsonb;
BEGIN
  IF NOT p_patient THEN
    SET LOCAL lock_timeout = '50ms';
  END IF;

  FOR j IN SELECT * FROM jobs_from(p_tenants, p_ids, p_types, p_priorities, p_run_at, p_delays, p_data, p_metas) LOOP
    IF j.tenant IS NOT NULL THEN
      j.id := nextval('job_ids');
      INSERT INTO job_keys VALUES (j.tenant, j.type, j.meta ->> 'key', j.id, j.priority)
      ON CONFLICT (tenant, type, key) DO UPDATE SET used_at = now()
      RETURNING * INTO k;
      v_holder := CASE WHEN k.job <> j.id THEN lock_key_holder(k) END;
      v_replaces := p_replace[cardinality(v_ids) + 1];

      IF v_holder.id IS NULL THEN
        k.ahead := CASE WHEN k.job <> j.id THEN job_ahead(k, j.id) END;
        IF k.ahead IS NULL THEN
          v_free := v_free || j;
        ELSE
          v_behind := v_behind || j;
        END IF;
      ELSIF v_replaces OR has_begun(v_holder) THEN
        j := replacement(v_holder, CASE WHEN v_replaces THEN j ELSE v_holder END);
        v_replaced := v_replaced || replace_waiting(v_holder, j);
      ELSE
        j := v_holder;
      END IF;
      IF (k.job, k.priority) <> (j.id, j.priority) THEN
        UPDATE job_keys SET job = j.id, priority = j.priority, ahead = k.ahead
        WHERE tenant = k.tenant AND type = k.type AND key = k.key;
      END IF;
    END IF;
    v_ids := v_ids || j.id;
  END LOOP;

  v_hints := admit_new(v_free, NULL) || place(v_replaced);
  IF v_behind <> '{}' THEN
    v_hints := v_hints || admit_new(v_behind, 'return');
  END IF;
  PERFORM join_line_at_commit(v_free || v_behind);
  RETURN json_build_object('ids', v_ids, 'hints', v_hints);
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
      LIMIT 1
    ) live
    WHERE other.id <> p_job
    LIMIT 1
  );
END $$;

-- An attempt that was cut short or put off is not counted, but may have left a checkpoint.
CREATE FUNCTION has_begun(j job) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN j.attempts > coalesce((j.meta ->> 'spent')::int, 0)
    OR EXISTS (SELECT FROM job_checkpoints WHERE tenant = j.tenant AND job = j.id);
END $$;

-- Locks the key's job if it is waiting, so that it cannot start before the caller commits. Null if it is not.
CREATE FUNCTION lock_key_holder(k job_keys) RETURNS job LANGUAGE plpgsql AS $$
DECLARE
  j job;
BEGIN
  -- If the job moves on while we wait for its row, look again.
  WHILE is_waiting(k) LOOP
    SELECT * INTO j FROM scheduled WHERE tenant = k.tenant AND id = k.job FOR UPDATE;
    EXIT WHEN FOUND;
    SELECT * INTO j FROM ready
    WHERE tenant = k.tenant AND type = k.type AND priority = k.priority AND id = k.job FOR UPDATE;
    EXIT WHEN FOUND;
    SELECT * INTO j FROM awaiting WHERE tenant = k.tenant AND id = k.job FOR UPDATE;
    EXIT WHEN FOUND;
  END LOOP;
  RETURN j;
END $$;

CREATE FUNCTION is_waiting(k job_keys) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM scheduled WHERE tenant = k.tenant AND id = k.job)
    OR EXISTS (SELECT FROM ready WHERE tenant = k.tenant AND type = k.type AND priority = k.priority AND id = k.job)
    OR EXISTS (SELECT FROM awaiting WHERE tenant = k.tenant AND id = k.job);
END $$;

-- The waiting job keeps its id, its parent and its place in line, and starts afresh with the new data, but not
-- before a time that it has asked for.
CREATE FUNCTION replacement(p_old job, p_new job) RETURNS job LANGUAGE plpgsql AS $$
BEGIN
  p_new.id := p_old.id;
  p_new.created_at := p_old.created_at;
  p_new.attempts := p_old.attempts;
  p_new.run_at := greatest(p_new.run_at, not_before(p_old.meta));
  p_new.meta := jsonb_strip_nulls(
    p_old.meta - 'crashes' || jsonb_build_object('spent', nullif(p_old.attempts, 0), 'context', p_new.meta -> 'context')
  );
  RETURN p_new;
END $$;

-- Changes an awaiting job where it is. Any other is taken out and returned, to be placed by its new time.
CREATE FUNCTION replace_waiting(p_old job, p_new job) RETURNS job[] LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM job_checkpoints WHERE tenant = p_old.tenant AND job = p_old.id;
  DELETE FROM job_progress WHERE tenant = p_old.tenant AND job = p_old.id;
  DELETE FROM scheduled WHERE tenant = p_old.tenant AND id = p_old.id;
  IF NOT FOUND THEN
    DELETE FROM ready WHERE tenant = p_old.tenant AND type = p_old.type AND priority = p_old.priority AND id = p_old.id;
  END IF;
  IF FOUND THEN
    RETURN ARRAY[p_new];
  END IF;
  UPDATE awaiting SET data = p_new.data, run_at = p_new.run_at, priority = p_new.priority, meta = p_new.meta
  WHERE tenant = p_old.tenant AND id = p_old.id;
  RETURN '{}';
END $$;

-- Decides about jobs that want to wait under their key. If a newer job has been given the key, that one wins, and
-- the older is cancelled. A manual retry ("retake") gets the key back unless the newer is still waiting. The winner
-- stays in awaiting until the job ahead of it has ended.
CREATE FUNCTION check_keys(p_tenant int, p_ids bigint[], p_kind text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  j job;
  k job_keys;
  v_locked bigint[] := '{}';
  v_hints jsonb := '[]';
BEGIN
  FOR j IN
    SELECT a.* FROM unnest(p_ids) AS wanted(id), LATERAL (
      SELECT * FROM awaiting WHERE tenant = p_tenant AND id = wanted.id AND key_unchecked LIMIT 1
    ) a
    ORDER BY a.id DESC
  LOOP
    -- A key that has gone unused for long is forgotten.
    IF NOT EXISTS (SELECT FROM job_keys WHERE tenant = p_tenant AND type = j.type AND key = j.meta ->> 'key') THEN
      INSERT INTO job_keys VALUES (p_tenant, j.type, j.meta ->> 'key', j.id, j.priority) ON CONFLICT DO NOTHING;
    END IF;
    SELECT * INTO k FROM job_keys
    WHERE tenant = p_tenant AND type = j.type AND key = j.meta ->> 'key' FOR UPDATE SKIP LOCKED;
    IF FOUND THEN
      PERFORM FROM awaiting WHERE tenant = p_tenant AND id = j.id FOR UPDATE SKIP LOCKED;
    END IF;

    IF NOT FOUND THEN
      v_locked := v_locked || j.id;
    ELSIF k.job = j.id OR (p_kind = 'retake' AND NOT is_waiting(k)) THEN
      v_hints := v_hints || win_key(k, j.id);
    ELSE
      v_hints := v_hints || lose_key(k, j.id);
    END IF;
  END LOOP;
  RETURN v_hints || ask_again(p_tenant, p_kind, v_locked, NULL);
END $$;

-- Gives the key to an awaiting job, and lets that go on unless another is ahead of it. The caller holds both rows.
CREATE FUNCTION win_key(k job_keys, p_id bigint) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_ahead bigint := job_ahead(k, p_id);
BEGIN
  UPDATE job_keys
  SET job = p_id, ahead = v_ahead, used_at = now(),
      priority = (SELECT priority FROM awaiting WHERE tenant = k.tenant AND id = p_id)
  WHERE tenant = k.tenant AND type = k.type AND key = k.key;
  IF v_ahead IS NOT NULL THEN
    RETURN '[]';
  END IF;
  RETURN admit(ARRAY(SELECT j FROM take_awaiting(k.tenant, ARRAY[p_id]) j), NULL);
END $$;

-- Cancels an awaiting job whose key a newer one has. If it had asked to be run later, the newer keeps that time.
CREATE FUNCTION lose_key(k job_keys, p_id bigint) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_older job := (SELECT j FROM take_awaiting(k.tenant, ARRAY[p_id]) j);
BEGIN
  IF not_before(v_older.meta) > now() THEN
    UPDATE awaiting
    SET run_at = greatest(run_at, v_older.run_at), meta = meta || jsonb_build_object('notBefore', v_older.meta -> 'notBefore')
    WHERE ctid = (SELECT ctid FROM awaiting WHERE tenant = k.tenant AND id = k.job FOR UPDATE SKIP LOCKED);
  END IF;
  RETURN end_cancelled(k.tenant, ARRAY[v_older], format('Job %s has taken its key, and replaces it.', k.job));
END $$;

-- The jobs that have been waiting under their keys for these to end.
CREATE FUNCTION jobs_behind(p_tenant int, p_ended bigint[]) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT k.job FROM unnest(p_ended) AS ended(id), LATERAL (
      SELECT job FROM job_keys WHERE tenant = p_tenant AND ahead = ended.id LIMIT 1
    ) k
  );
END $$;

-- The newest job that was given a key. In a transaction, nobody else can use the key until it ends.
CREATE FUNCTION key_holder(p_tenant_id text, p_type int, p_key text, p_lock boolean)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  IF p_lock THEN
    PERFORM FROM job_keys WHERE tenant = v_tenant AND type = p_type AND key = p_key FOR UPDATE;
  END IF;
  RETURN (SELECT to_json(job) FROM job_keys WHERE tenant = v_tenant AND type = p_type AND key = p_key);
END $$;
