-- Decides about awaiting jobs that want to wait under their key. p_kind says how they came:
--
--   return          back from an attempt, or new behind a running job. If a newer job has the key, that one wins.
--   retake          by a manual retry. It gets the key back unless the newer job is still waiting.
--   keep, replace   from a call that could not touch the key. It is merged into the job that is waiting, if any.
CREATE FUNCTION check_keys(p_tenants int[], p_ids bigint[], p_kind text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  j job;
  k job_keys;
  v_done jsonb;
  v_hints jsonb := '[]';
BEGIN
  FOR j IN
    SELECT a.* FROM unnest(p_tenants, p_ids) AS wanted(tenant, id), LATERAL (
      SELECT * FROM awaiting WHERE tenant = wanted.tenant AND id = wanted.id AND key_unchecked LIMIT 1
    ) a
    ORDER BY a.id DESC
  LOOP
    -- A key that has gone unused for long is forgotten.
    IF NOT EXISTS (SELECT FROM job_keys WHERE tenant = j.tenant AND type = j.type AND key = j.meta ->> 'key') THEN
      INSERT INTO job_keys VALUES (j.tenant, j.type, j.meta ->> 'key', j.id, j.priority) ON CONFLICT DO NOTHING;
    END IF;
    SELECT * INTO k FROM job_keys
    WHERE tenant = j.tenant AND type = j.type AND key = j.meta ->> 'key' FOR UPDATE SKIP LOCKED;
    IF FOUND THEN
      PERFORM FROM awaiting WHERE tenant = j.tenant AND id = j.id FOR UPDATE SKIP LOCKED;
    END IF;

    IF NOT FOUND THEN
      v_done := NULL;
    ELSIF k.job = j.id OR (p_kind <> 'return' AND NOT is_waiting(k)) THEN
      v_done := win_key(k, j.id);
    ELSIF p_kind IN ('keep', 'replace') THEN
      v_done := merge_late_call(k, j, p_kind = 'replace');
    ELSE
      v_done := lose_key(k, j.id);
    END IF;
    v_hints := v_hints || coalesce(v_done, ask_follow_up(j.tenant, p_kind, ARRAY[j.id], NULL, locked_pause_ms()));
  END LOOP;
  RETURN v_hints;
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

-- Does what the call that made an awaiting job would have done to the key's waiting job, and cancels the spare one.
-- Its children go to the job that stays. Null if that job is locked.
CREATE FUNCTION merge_late_call(k job_keys, j job, p_replace boolean) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_holder job;
  v_hints jsonb;
BEGIN
  PERFORM FROM awaiting WHERE tenant = k.tenant AND id = k.job FOR UPDATE SKIP LOCKED;
  IF NOT FOUND THEN
    PERFORM FROM scheduled WHERE tenant = k.tenant AND id = k.job FOR UPDATE SKIP LOCKED;
  END IF;
  IF NOT FOUND THEN
    PERFORM FROM ready
    WHERE tenant = k.tenant AND type = k.type AND priority = k.priority AND id = k.job FOR UPDATE SKIP LOCKED;
  END IF;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  -- Ids rise with each call, so a later call's data is not overwritten.
  v_holder := lock_key_holder(k);
  p_replace := p_replace AND j.id > coalesce((v_holder.meta ->> 'replacedBy')::bigint, v_holder.id);
  v_hints := place(take_in(
    k, v_holder, CASE WHEN p_replace THEN j END, (SELECT * FROM data_apart(j.tenant, j.id, j.created_at))
  ));

  UPDATE awaiting SET parent = k.job, meta = meta || jsonb_build_object('after', k.job)
  WHERE parent = j.id AND tenant + 0 = j.tenant;
  UPDATE batches SET parent = k.job, meta = meta || jsonb_build_object('after', k.job)
  WHERE parent = j.id AND tenant + 0 = j.tenant;
  UPDATE continuations SET parent = k.job WHERE tenant = j.tenant AND parent = j.id;
  RETURN v_hints || end_cancelled(
    j.tenant, ARRAY(SELECT t FROM take_awaiting(j.tenant, ARRAY[j.id]) t),
    format('Job %s was already waiting under its key, and stands for it.', k.job)
  );
END $$;

-- Looks at the jobs that have been waiting under their keys for these to end.
CREATE FUNCTION free_keys(p_tenants int[], p_ended bigint[]) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  RETURN (
    SELECT check_keys(array_agg(ended.tenant), array_agg(k.job), 'return')
    FROM unnest(p_tenants, p_ended) AS ended(tenant, id),
      LATERAL (SELECT job FROM job_keys WHERE tenant = ended.tenant AND ahead = ended.id LIMIT 1) k
  );
END $$;
