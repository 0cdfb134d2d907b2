-- Alerts wait in a table until a job server has published them as events, so that none is lost. None is
-- written while nothing subscribes.
CREATE FUNCTION alerts_wanted() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN has_subscribers('storejobs') OR has_subscribers('storejobs.platform');
END $$;

CREATE FUNCTION has_subscribers(p_exchange text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM subscriptions
    WHERE type > 0 AND active AND bindings @> jsonb_build_array(jsonb_build_object('exchange', p_exchange))
  );
END $$;

-- Replaces up to p_most new alerts with a row for each exchange that has subscribers, and counts them. The platform's
-- copy is a row of its own, so it does not wait for a store whose alerts are held.
CREATE FUNCTION address_alerts(p_most int) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_new bigint[] := ARRAY(
    SELECT no FROM alerts WHERE exchange IS NULL AND tenant <> ALL (ARRAY(SELECT * FROM paused_tenants()))
    ORDER BY no LIMIT p_most FOR UPDATE SKIP LOCKED
  );
BEGIN
  IF has_subscribers('storejobs.platform') THEN
    INSERT INTO alerts (tenant, exchange, routing_key, data)
    SELECT 0, 'storejobs.platform', routing_key, (data::jsonb || jsonb_build_object('tenantId', store.id))::json
    FROM alerts a, LATERAL (SELECT id FROM tenants WHERE no = a.tenant LIMIT 1) store
    WHERE a.no = ANY (v_new) AND store.id IS NOT NULL
    ORDER BY a.no;
  END IF;
  IF has_subscribers('storejobs') THEN
    UPDATE alerts SET exchange = 'storejobs' WHERE no = ANY (v_new);
  ELSE
    DELETE FROM alerts WHERE no = ANY (v_new);
  END IF;
  RETURN to_json(cardinality(v_new));
END $$;

-- Whether an alert led to a job. Such a job raises none: a broken mail server would otherwise turn each alert into another.
CREATE FUNCTION comes_from_alert(p_meta jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT strpos(coalesce(p_meta ->> 'context', ''), '"storejobs.alert":') > 0
$$;

-- Raises an alert for each of these jobs that has failed.
CREATE FUNCTION alert_failures(p_ended ending[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_failed ending[] := ARRAY(SELECT e FROM unnest(p_ended) e WHERE state = 'failed' AND NOT comes_from_alert(meta));
BEGIN
  IF v_failed = '{}' OR NOT alerts_wanted() THEN
    RETURN '[]';
  END IF;
  INSERT INTO alerts (tenant, routing_key, data)
  SELECT h.tenant, 'job.failed', json_build_object(
    'jobId', h.id::text, 'jobTypeId', t.id, 'name', t.name, 'attempts', h.attempts::text, 'error', coalesce(h.error, '')
  )
  FROM unnest(v_failed) failed,
    LATERAL (SELECT * FROM history_failed WHERE id = failed.id AND tenant + 0 = failed.tenant LIMIT 1) h,
    LATERAL (SELECT id, name FROM job_types WHERE no = h.type LIMIT 1) t
  ORDER BY h.id;
  RETURN '[["alerts"]]';
END $$;

-- Raises an alert for each step of a job whose undo has failed for good.
CREATE FUNCTION alert_failed_undos(j job) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO alerts (tenant, routing_key, data)
  SELECT j.tenant, 'job.undo_failed', json_build_object(
    'jobId', j.id::text, 'jobTypeId', t.id, 'name', t.name, 'step', s.name, 'error', s.error ->> 'message'
  )
  FROM job_steps s, LATERAL (SELECT id, name FROM job_types WHERE no = j.type LIMIT 1) t
  WHERE s.tenant = j.tenant AND s.job = j.id AND s.undo = 'failed' AND NOT comes_from_alert(j.meta) AND alerts_wanted();
  RETURN CASE WHEN FOUND THEN '[["alerts"]]' ELSE '[]' END;
END $$;
