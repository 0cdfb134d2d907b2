-- Alerts wait in a table until a job server has published them as events, so that none is lost. None is
-- written while nothing subscribes.
CREATE FUNCTION alerts_wanted() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM subscriptions WHERE type > 0 AND active AND bindings @> '[{"exchange": "storejobs"}]');
END $$;

-- Whether an alert led to a job. Such a job raises none: a broken mail server would otherwise turn each alert into another.
CREATE FUNCTION comes_from_alert(p_meta jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT strpos(coalesce(p_meta ->> 'context', ''), '"storejobs.alert":') > 0
$$;

-- Raises an alert for each of these jobs that has failed.
CREATE FUNCTION alert_failures(p_ended ending[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_ids bigint[] := ARRAY(
    SELECT id FROM unnest(p_ended)
    WHERE state = 'failed' AND NOT comes_from_alert(meta)
  );
BEGIN
  IF v_ids = '{}' OR NOT alerts_wanted() THEN
    RETURN '[]';
  END IF;
  INSERT INTO alerts (tenant, routing_key, data)
  SELECT h.tenant, 'job.failed', json_build_object(
    'jobId', h.id::text, 'jobTypeId', t.id, 'name', t.name, 'attempts', h.attempts::text, 'error', coalesce(h.error, '')
  )
  FROM history_failed h, LATERAL (SELECT id, name FROM job_types WHERE no = h.type LIMIT 1) t
  WHERE h.id = ANY (v_ids) AND h.tenant + 0 = ANY (ARRAY(SELECT DISTINCT tenant FROM unnest(p_ended)));
  RETURN '[["alerts"]]';
END $$;
