-- An erasure's own record: its lease, what it has found, and its end. One process at a time has the lease and renews it.

-- False once a store has been removed, or a move has paused it. Its erasure then goes on wherever the store does.
CREATE FUNCTION is_present(p_tenant int) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT (SELECT id FROM storejobs.tenants WHERE no = p_tenant) IS NOT NULL
$$;

-- "owned" is what earlier runs have found to be the customer's, and may no longer have a value to show it.
CREATE FUNCTION leased_erasure(e erasures) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
    'tenant', e.tenant, 'tenantId', (SELECT id FROM storejobs.tenants WHERE no = e.tenant), 'id', e.id, 'lease', e.lease,
    'wanted', e.wanted, 'byMerchant', e.by_merchant,
    'owned', ARRAY(
      SELECT json_build_object('kind', kind, 'ref', ref) FROM storejobs.erasure_findings
      WHERE tenant = e.tenant AND erasure = e.id AND (
        kind IN ('events', 'keys') OR kind LIKE 'form %' OR kind = 'jobs' AND EXISTS (
          SELECT FROM storejobs.finished_jobs(e.tenant, ARRAY[ref]) WHERE state = 'succeeded' OR meta ? 'erased'
        )
      )
    )
  )
$$;

-- Stores an erasure with its audit entry. The answers to the store's forms are encrypted and cannot be searched, so all
-- are emptied. The forms themselves stay, so that none can act twice.
CREATE FUNCTION start_erasure(p_tenant_id text, p_wanted json, p_by_merchant boolean, p_actor text, p_lease_ms float8)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  e erasures;
BEGIN
  INSERT INTO erasures (tenant, id, wanted, by_merchant, lease, leased_until)
  SELECT no, gen_random_uuid(), p_wanted, p_by_merchant, gen_random_uuid(), now() + p_lease_ms * interval '1 ms'
  FROM tenants WHERE id = p_tenant_id
  RETURNING * INTO e;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  INSERT INTO audit_trail (tenant, actor, action, subject) VALUES (e.tenant, p_actor, 'store.erase', e.id);
  UPDATE sent_forms SET answer = '' WHERE tenant = e.tenant AND answer <> '';
  RETURN leased_erasure(e);
END $$;

CREATE FUNCTION take_erasure(p_lease_ms float8) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  e erasures;
BEGIN
  UPDATE erasures SET lease = gen_random_uuid(), leased_until = now() + p_lease_ms * interval '1 ms'
  WHERE ctid = (
    SELECT ctid FROM erasures
    WHERE finished_at IS NULL AND leased_until <= now() AND is_present(tenant)
    ORDER BY leased_until LIMIT 1 FOR UPDATE SKIP LOCKED
  )
  RETURNING * INTO e;
  RETURN CASE WHEN FOUND THEN leased_erasure(e) END;
END $$;

CREATE FUNCTION renew_erasure(p_tenant int, p_id uuid, p_lease uuid, p_lease_ms float8, p_percent int)
RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  UPDATE erasures SET leased_until = now() + p_lease_ms * interval '1 ms', percent = greatest(percent, p_percent)
  WHERE tenant = p_tenant AND id = p_id AND lease = p_lease AND is_present(tenant);
  RETURN to_json(FOUND);
END $$;

-- Records findings, and cancels jobs. "stopping" is those of them that have not ended. Null if the lease has been lost.
CREATE FUNCTION note_findings(p_tenant int, p_id uuid, p_lease uuid, p_findings json, p_to_cancel json)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_ids bigint[] := ARRAY(SELECT DISTINCT id FROM json_to_recordset(p_to_cancel) AS job(id bigint));
  v_tried record;
  v_stopping bigint[];
BEGIN
  PERFORM FROM erasures WHERE tenant = p_tenant AND id = p_id AND lease = p_lease AND is_present(tenant) FOR KEY SHARE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  v_tried := try_cancel(p_tenant, v_ids, true);
  v_stopping := ARRAY(SELECT (job).id FROM live_jobs(p_tenant, v_ids));

  INSERT INTO erasure_findings AS earlier (tenant, erasure, kind, ref, amount, hidden)
  SELECT p_tenant, p_id, kind, ref, coalesce(amount, 1), hidden
  FROM json_to_recordset(p_findings) AS finding(kind text, ref bigint, amount int, hidden boolean)
  UNION
  SELECT p_tenant, p_id, fate.kind, job.id, 1, job.hidden
  FROM json_to_recordset(p_to_cancel) AS job(id bigint, hidden boolean),
    (VALUES ('cancelled', v_tried.changed), ('stopping', ARRAY(SELECT unnest(v_stopping) EXCEPT SELECT unnest(v_tried.moving))))
      AS fate(kind, ids)
  WHERE job.id = ANY (fate.ids)
  ON CONFLICT (tenant, erasure, kind, ref) DO UPDATE SET amount = excluded.amount WHERE earlier.amount < excluded.amount;
  RETURN json_build_object('stopping', v_stopping, 'hints', v_tried.hints);
END $$;

-- The cancelled jobs that an erasure is waiting for.
CREATE FUNCTION stopping_jobs(p_tenant int, p_id uuid) RETURNS SETOF erasure_findings LANGUAGE sql STABLE AS $$
  SELECT * FROM storejobs.erasure_findings
  WHERE tenant = p_tenant AND erasure = p_id AND kind = 'stopping' AND storejobs.is_live(p_tenant, ref)
$$;

CREATE FUNCTION count_stopping_jobs(p_tenant int, p_id uuid) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT to_json(count(*)) FROM stopping_jobs(p_tenant, p_id));
END $$;

CREATE FUNCTION count_findings(p_tenant int, p_id uuid, p_for_merchant boolean) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT coalesce(jsonb_object_agg(kind, amount), '{}') FROM (
      SELECT kind, sum(amount) AS amount FROM erasure_findings
      WHERE tenant = p_tenant AND erasure = p_id AND kind NOT IN ('stopping', 'keys') AND kind NOT LIKE 'form %'
        AND NOT (hidden AND p_for_merchant)
      GROUP BY kind
    ) counted
  );
END $$;

-- Forgets the values, and writes the counts, also to the audit entry. The record of a request to the API has a hash of the
-- values, so it goes too. p_left has the work that was left for the operator. p_unsure counts the keys that were left, and
-- p_unsure_hidden those of them that merchants may not know of. Null if the lease has been lost.
CREATE FUNCTION finish_erasure(
  p_tenant int, p_id uuid, p_lease uuid, p_left json, p_unsure int, p_unsure_hidden int, p_forms_left text[]
) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  e erasures;
BEGIN
  UPDATE erasures
  SET wanted = NULL, lease = NULL, finished_at = now(), percent = 100, forms_left = p_forms_left,
      counts = count_findings(p_tenant, p_id, false) || jsonb_build_object(
        'left', json_array_length(p_left), 'unsure', p_unsure
      ),
      merchant_counts = count_findings(p_tenant, p_id, true) || jsonb_build_object(
        'left', (SELECT count(*) FROM json_to_recordset(p_left) AS work(hidden boolean) WHERE NOT hidden),
        'unsure', p_unsure - p_unsure_hidden
      )
  WHERE tenant = p_tenant AND id = p_id AND lease = p_lease AND is_present(tenant)
  RETURNING * INTO e;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  -- A job that has overwritten its only value while it was stopping has not been found again.
  PERFORM forget_files(p_tenant, ARRAY(
    SELECT ref FROM erasure_findings WHERE tenant = p_tenant AND erasure = p_id AND kind = 'stopping' AND NOT is_live(tenant, ref)
  ));
  UPDATE audit_trail SET after = json_build_object('erased', e.merchant_counts)
  WHERE tenant = p_tenant AND action = 'store.erase' AND subject = p_id::text;
  DELETE FROM idempotency_keys
  WHERE created_at BETWEEN e.started_at - interval '1 minute' AND e.started_at + interval '1 minute'
    AND tenant + 0 = p_tenant AND starts_with(answer::text, '{"id":"' || p_id);
  IF e.by_merchant AND p_unsure_hidden > 0 THEN
    INSERT INTO event_log (tenant, event_type, category, message)
    SELECT 0, 'Warning', 'Erasure', format(
      'Erasure %s in the store %s has left keys that may be the customer''s, and that its merchant may not see. Keys: %s. '
      'To list them, preview the same values as an operator.', e.id, id, p_unsure_hidden
    )
    FROM tenants WHERE no = p_tenant;
  END IF;
  RETURN report_left_work(e, p_left);
END $$;

CREATE FUNCTION list_forms_left(p_tenant int) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(SELECT DISTINCT unnest(forms_left) FROM erasures WHERE tenant = p_tenant));
END $$;

-- Tells the operator of the work that a merchant's erasure has left, type by type: in the platform's event log, and by an alert.
CREATE FUNCTION report_left_work(e erasures, p_left json) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  WITH work AS MATERIALIZED (
    SELECT t.id, t.name, by_type.*
    FROM (
      SELECT type, count(job) AS jobs, count(*) - count(job) AS schedules,
             array_to_string((array_agg(job ORDER BY job))[:50], ',') AS ids
      FROM json_to_recordset(p_left) AS work(job bigint, type int) GROUP BY type
    ) by_type, LATERAL (SELECT id, name FROM job_types WHERE no = by_type.type LIMIT 1) t
  ), logged AS (
    INSERT INTO event_log (tenant, event_type, category, message)
    SELECT 0, 'Warning', 'Erasure', format(
      'Erasure %s in the store %s has left work of "%s" that its merchant may not cancel. Jobs: %s%s. Schedules: %s.',
      e.id, (SELECT id FROM tenants WHERE no = e.tenant), name, jobs, ' (' || nullif(ids, '') || ')', schedules
    )
    FROM work
  )
  INSERT INTO alerts (tenant, routing_key, data)
  SELECT e.tenant, 'erasure.incomplete', json_build_object(
    'erasureId', e.id, 'jobTypeId', id, 'name', name, 'jobs', jobs::text, 'jobIds', ids, 'schedules', schedules::text
  )
  FROM work WHERE alerts_wanted();
  RETURN CASE WHEN FOUND THEN '[["alerts"]]' ELSE '[]' END;
END $$;

CREATE FUNCTION drop_findings(p_tenant int, p_id uuid, p_most int) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM erasure_findings
  WHERE ctid = ANY (ARRAY(SELECT ctid FROM erasure_findings WHERE tenant = p_tenant AND erasure = p_id LIMIT p_most));
  RETURN to_json(FOUND);
END $$;

CREATE FUNCTION read_erasures(p_tenant int, p_id uuid, p_for_merchant boolean) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'id', id, 'percent', percent, 'startedAt', epoch_ms(started_at), 'finishedAt', epoch_ms(finished_at),
      'stopping', (SELECT count(*) FROM stopping_jobs(latest.tenant, latest.id) WHERE finished_at IS NULL AND NOT (hidden AND p_for_merchant)),
      'counts', coalesce(CASE WHEN p_for_merchant THEN merchant_counts ELSE counts END, count_findings(tenant, id, p_for_merchant))
    )
    FROM (
      SELECT * FROM erasures WHERE tenant = p_tenant AND id = coalesce(p_id, id) ORDER BY started_at DESC LIMIT 50
    ) latest
  ));
END $$;
