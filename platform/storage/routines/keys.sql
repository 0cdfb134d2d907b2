-- Stores jobs that have keys, each key at most once in a call. A key that a waiting job holds keeps that job;
-- with p_replace, the job takes the new data, time and priority. Returns each key's job, or null if its store
-- is unknown. Unless it is in a caller's transaction, it gives up quickly on a key that such a transaction holds.
CREATE OR REPLACE FUNCTION add_keyed_jobs(
  p_tenants text[], p_ids bigint[], p_types int[], p_priorities int[], p_run_at float8[], p_delays float8[],
  p_data text, p_metas text, p_replace boolean[], p_patient boolean
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  j job;
  k job_keys;
  v_holder job;
  v_new job[] := '{}';
  v_replaced job[] := '{}';
  v_ids bigint[] := '{}';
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

      IF v_holder.id IS NULL THEN
        v_new := v_new || j;
      ELSIF p_replace[cardinality(v_ids) + 1] THEN
        j := replacement(v_holder, j);
        v_replaced := v_replaced || replace_waiting(v_holder, j);
      ELSE
        j := v_holder;
      END IF;
      IF (k.job, k.priority) <> (j.id, j.priority) THEN
        UPDATE job_keys SET job = j.id, priority = j.priority WHERE tenant = k.tenant AND type = k.type AND key = k.key;
      END IF;
    END IF;
    v_ids := v_ids || j.id;
  END LOOP;

  RETURN json_build_object('ids', v_ids, 'hints', admit_new(v_new) || place(v_replaced));
END $$;

-- Locks the key's job if it is waiting, so that it cannot start before the caller commits. Null if it is not.
CREATE OR REPLACE FUNCTION lock_key_holder(k job_keys) RETURNS job LANGUAGE plpgsql AS $$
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

CREATE OR REPLACE FUNCTION is_waiting(k job_keys) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM scheduled WHERE tenant = k.tenant AND id = k.job)
    OR EXISTS (SELECT FROM ready WHERE tenant = k.tenant AND type = k.type AND priority = k.priority AND id = k.job)
    OR EXISTS (SELECT FROM awaiting WHERE tenant = k.tenant AND id = k.job);
END $$;

-- The waiting job keeps its id, its parent and its place in line, and starts afresh with the new data.
CREATE OR REPLACE FUNCTION replacement(p_old job, p_new job) RETURNS job LANGUAGE plpgsql AS $$
BEGIN
  p_new.id := p_old.id;
  p_new.created_at := p_old.created_at;
  p_new.attempts := p_old.attempts;
  p_new.meta := jsonb_strip_nulls(
    p_old.meta - 'crashes' || jsonb_build_object('spent', nullif(p_old.attempts, 0), 'context', p_new.meta -> 'context')
  );
  RETURN p_new;
END $$;

-- Changes an awaiting job where it is. Any other is taken out and returned, to be placed by its new time.
CREATE OR REPLACE FUNCTION replace_waiting(p_old job, p_new job) RETURNS job[] LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM job_checkpoints WHERE tenant = p_old.tenant AND job = p_old.id;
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

-- Decides about jobs that want to wait again under their key. If a newer job has been given the key, that one
-- wins, and the older is cancelled. A manual retry ("retake") gets the key back unless the newer is still waiting.
CREATE OR REPLACE FUNCTION check_keys(p_tenant int, p_ids bigint[], p_kind text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  j job;
  k job_keys;
  v_taken job[];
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
    v_taken := CASE WHEN FOUND THEN ARRAY(SELECT t FROM take_awaiting(p_tenant, ARRAY[j.id]) t) ELSE '{}' END;

    IF v_taken = '{}' THEN
      v_locked := v_locked || j.id;
    ELSIF k.job = j.id OR (p_kind = 'retake' AND NOT is_waiting(k)) THEN
      UPDATE job_keys SET job = j.id, priority = (v_taken[1]).priority, used_at = now()
      WHERE tenant = p_tenant AND type = k.type AND key = k.key;
      v_hints := v_hints || admit(v_taken, NULL);
    ELSE
      v_hints := v_hints || end_cancelled(p_tenant, v_taken, format('Job %s has taken its key, and replaces it.', k.job));
    END IF;
  END LOOP;
  RETURN v_hints || ask_again(p_tenant, p_kind, v_locked, NULL);
END $$;

-- The newest job that was given a key. In a transaction, nobody else can use the key until it ends.
CREATE OR REPLACE FUNCTION key_holder(p_tenant_id text, p_type int, p_key text, p_lock boolean)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  IF p_lock THEN
    PERFORM FROM job_keys WHERE tenant = v_tenant AND type = p_type AND key = p_key FOR UPDATE;
  END IF;
  RETURN (SELECT to_json(job) FROM job_keys WHERE tenant = v_tenant AND type = p_type AND key = p_key);
END $$;
