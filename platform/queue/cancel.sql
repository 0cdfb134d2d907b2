-- Removes these jobs from awaiting, and returns them. Those that are locked, or due after p_due_by, stay.
CREATE FUNCTION take_awaiting(p_tenant int, p_ids bigint[], p_due_by timestamptz DEFAULT 'infinity')
RETURNS SETOF job LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  RETURN QUERY DELETE FROM awaiting
    WHERE ctid = ANY (ARRAY(
      SELECT j.ctid FROM unnest(p_ids) AS wanted(id), LATERAL (
        SELECT ctid, run_at FROM awaiting WHERE tenant = p_tenant AND id = wanted.id LIMIT 1 FOR UPDATE SKIP LOCKED
      ) j
      WHERE j.run_at <= p_due_by
    ))
    RETURNING id, created_at, run_at, tenant, type, attempts, priority, data, meta;
END $$;

CREATE FUNCTION take_scheduled(p_tenant int, p_ids bigint[], p_due_by timestamptz DEFAULT 'infinity')
RETURNS SETOF job LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  RETURN QUERY DELETE FROM scheduled
    WHERE ctid = ANY (ARRAY(
      SELECT j.ctid FROM unnest(p_ids) AS wanted(id), LATERAL (
        SELECT ctid, run_at FROM scheduled WHERE tenant = p_tenant AND id = wanted.id LIMIT 1 FOR UPDATE SKIP LOCKED
      ) j
      WHERE j.run_at <= p_due_by
    ))
    RETURNING id, created_at, run_at, tenant, type, attempts, priority, data, meta;
END $$;

CREATE FUNCTION take_ready(p_tenant int, p_ids bigint[], p_due_by timestamptz DEFAULT 'infinity')
RETURNS SETOF job LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  RETURN QUERY DELETE FROM ready
    WHERE ctid = ANY (ARRAY(
      SELECT r.ctid FROM find_ready(p_tenant, p_ids) at,
        LATERAL (SELECT ctid, run_at FROM ready WHERE ctid = at LIMIT 1 FOR UPDATE SKIP LOCKED) r
      WHERE r.run_at <= p_due_by
    ))
    RETURNING id, created_at, run_at, tenant, type, attempts, priority, data, meta;
END $$;

-- Writes jobs that have been taken from where they waited to history, as cancelled. Their children are always
-- looked at: one may be attaching right now, unseen. A job with steps may first have to be undone.
CREATE FUNCTION end_cancelled(p_tenant int, p_jobs job[], p_reason text) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  IF p_jobs = '{}' THEN
    RETURN '[]';
  END IF;
  IF EXISTS (SELECT FROM unnest(p_jobs) WHERE meta ? 'steps') THEN
    RETURN cancel_stepped(ARRAY(SELECT j FROM unnest(p_jobs) j WHERE meta ? 'steps'), p_reason)
      || end_cancelled(p_tenant, ARRAY(SELECT j FROM unnest(p_jobs) j WHERE meta -> 'steps' IS NULL), p_reason);
  END IF;
  INSERT INTO history SELECT *, 'cancelled', NULL, statement_timestamp(), NULL, p_reason FROM unnest(p_jobs);
  RETURN jobs_ended(ARRAY(SELECT (tenant, id, 'cancelled', meta)::ending FROM unnest(p_jobs)))
    || ask_follow_up(p_tenant, 'parent', ARRAY(SELECT id FROM unnest(p_jobs)), NULL, 0);
END $$;

-- Ends the waiting jobs as cancelled, and with p_running, marks the running ones for their nodes to abort.
-- It waits for no row. "moving" is the jobs that it could not get hold of, and "undoing" the changed ones that end only
-- when their steps have been undone. A job that was being undone already is left to that.
CREATE FUNCTION try_cancel(
  p_tenant int, p_ids bigint[], p_running boolean, OUT changed bigint[], OUT moving bigint[], OUT undoing bigint[],
  OUT hints jsonb
) LANGUAGE plpgsql AS $$
DECLARE
  v_jobs job[];
  v_marked bigint[] := '{}';
  v_id bigint;
BEGIN
  v_jobs := ARRAY(SELECT j FROM take_awaiting(p_tenant, p_ids) j);
  v_jobs := v_jobs || ARRAY(SELECT j FROM take_scheduled(p_tenant, p_ids) j);
  IF cardinality(v_jobs) < cardinality(p_ids) THEN
    v_jobs := v_jobs || ARRAY(SELECT j FROM take_ready(p_tenant, p_ids) j);
  END IF;
  hints := end_cancelled(p_tenant, v_jobs, NULL);

  IF p_running THEN
    v_marked := ARRAY(
      SELECT j.id FROM unnest(p_ids) AS wanted(id), LATERAL (
        SELECT id FROM running WHERE tenant = p_tenant AND id = wanted.id AND meta -> 'undoing' IS NULL
        FOR NO KEY UPDATE SKIP LOCKED
      ) j
    );
  END IF;
  FOREACH v_id IN ARRAY v_marked LOOP
    UPDATE running SET cancelling = true WHERE tenant = p_tenant AND id = v_id AND NOT cancelling;
  END LOOP;
  IF v_marked <> '{}' THEN
    hints := hints || '[["cancel"]]';
  END IF;

  changed := ARRAY(SELECT id FROM unnest(v_jobs) WHERE meta -> 'undoing' IS NULL) || v_marked;
  undoing := ARRAY(SELECT id FROM unnest(v_jobs) WHERE meta ? 'steps' AND NOT meta ? 'undoing' AND is_live(tenant, id));
  moving := ARRAY(SELECT unnest(p_ids) EXCEPT SELECT unnest(changed));
  IF moving <> '{}' THEN
    moving := ARRAY(SELECT (job).id FROM live_jobs(p_tenant, moving) WHERE (job).meta -> 'undoing' IS NULL);
  END IF;
END $$;

CREATE FUNCTION cancel_jobs(p_tenant_id text, p_ids bigint[]) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  RETURN to_json(try_cancel(tenant_no(p_tenant_id), p_ids, true));
END $$;

-- A caller's transaction must not hold a running job's row, or outcomes would queue behind it. So such jobs are
-- cancelled once it has committed, as are those that have moved since a snapshot that it has to keep to.
CREATE FUNCTION cancel_jobs_on_commit(p_tenant_id text, p_ids bigint[]) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no_or_null(p_tenant_id);
  v record;
BEGIN
  IF keeps_snapshot() THEN
    BEGIN
      v := try_cancel(v_tenant, p_ids, false);
    EXCEPTION WHEN serialization_failure THEN
      SELECT '{}'::bigint[] AS changed, ARRAY(SELECT (job).id FROM live_jobs(v_tenant, p_ids)) AS moving,
             '{}'::bigint[] AS undoing, '[]'::jsonb AS hints
      INTO v;
    END;
  ELSE
    v := try_cancel(v_tenant, p_ids, false);
  END IF;
  RETURN json_build_object(
    'changed', v.changed || v.moving,
    'stopping', v.moving || v.undoing,
    'undoing', v.undoing,
    'hints', v.hints || ask_follow_up(v_tenant, 'cancel', v.moving, NULL, 0)
  );
END $$;

CREATE FUNCTION cancel_committed(p_tenants int[], p_ids bigint[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v record;
  v_hints jsonb := '[]';
BEGIN
  FOR v IN
    SELECT store.tenant, tried.*
    FROM (SELECT tenant, array_agg(id) AS ids FROM unnest(p_tenants, p_ids) AS j(tenant, id) GROUP BY tenant) store,
      try_cancel(store.tenant, store.ids, true) tried
  LOOP
    v_hints := v_hints || v.hints || ask_follow_up(v.tenant, 'cancel', v.moving, NULL, locked_pause_ms());
  END LOOP;
  RETURN v_hints;
END $$;
