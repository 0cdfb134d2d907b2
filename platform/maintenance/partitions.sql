-- The partitions of succeeded jobs, and their first and last day as YYYYMMDD. The name has the one day, or both.
CREATE FUNCTION history_partitions() RETURNS TABLE (name text, first_day text, last_day text) LANGUAGE sql STABLE AS $$
  SELECT relname::text, substr(relname, length('history_succeeded_') + 1, 8), right(relname, 8)
  FROM pg_class
  WHERE relnamespace = 'storejobs'::regnamespace AND relname ~ '^history_succeeded_([0-9]{8}_)?[0-9]{8}$'
$$;

-- Gives the coming days partitions of history, each of p_span days. A day that already has rows in the catch-all
-- partition stays there. Attaching must lock that partition, so it gives up rather than hold up outcomes.
CREATE FUNCTION add_history_partitions(p_days int, p_span int DEFAULT 1) RETURNS void LANGUAGE plpgsql
SET lock_timeout = '200ms' SET timezone = 'UTC' SET datestyle = 'ISO' SECURITY DEFINER AS $$
DECLARE
  v_day timestamptz;
  v_first text;
  v_until timestamptz;
BEGIN
  PERFORM check_caller();
  IF NOT pg_try_advisory_xact_lock(hashtext('storejobs.partitions'), 0) THEN
    RETURN;
  END IF;
  FOR v_day IN SELECT date_trunc('day', now()) + n * interval '1 day' FROM generate_series(0, p_days) n LOOP
    v_first := to_char(v_day, 'YYYYMMDD');
    CONTINUE WHEN EXISTS (SELECT FROM history_partitions() WHERE v_first BETWEEN first_day AND last_day)
      OR EXISTS (SELECT FROM history_succeeded_other WHERE finished_at >= v_day);
    SELECT least(v_day + p_span * interval '1 day', to_date(min(first_day), 'YYYYMMDD')) INTO v_until
    FROM history_partitions() WHERE first_day > v_first;
    PERFORM attach_history(v_day, v_until);
  END LOOP;
EXCEPTION WHEN lock_not_available OR check_violation THEN
  RETURN;
END $$;

-- The same for one past day, on which a store that is arriving has many jobs.
CREATE FUNCTION add_past_partition(p_day timestamptz) RETURNS void LANGUAGE plpgsql
SET lock_timeout = '50ms' SET timezone = 'UTC' SET datestyle = 'ISO' SECURITY DEFINER AS $$
BEGIN
  PERFORM check_caller();
  IF pg_try_advisory_xact_lock(hashtext('storejobs.partitions'), 0)
    AND NOT EXISTS (SELECT FROM history_partitions() WHERE to_char(p_day, 'YYYYMMDD') BETWEEN first_day AND last_day)
  THEN
    PERFORM attach_history(date_trunc('day', p_day), date_trunc('day', p_day) + interval '1 day');
  END IF;
EXCEPTION WHEN lock_not_available OR check_violation THEN
  RETURN;
END $$;

CREATE FUNCTION attach_history(p_from timestamptz, p_until timestamptz) RETURNS void LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_first text := to_char(p_from, 'YYYYMMDD');
  v_name text := concat_ws('_', 'history_succeeded', v_first, nullif(to_char(p_until - interval '1 day', 'YYYYMMDD'), v_first));
BEGIN
  -- Attaching alone lets a reader keep a plan that lacks the new partition, and so miss its jobs.
  LOCK TABLE ONLY history_succeeded;
  EXECUTE format('CREATE TABLE %I (LIKE history)', v_name);
  EXECUTE format('ALTER TABLE %I REPLICA IDENTITY FULL', v_name);
  EXECUTE format('ALTER TABLE history_succeeded ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)', v_name, p_from, p_until);
END $$;

-- Drops the oldest partition of succeeded jobs if all of it is older than p_days, and says whether it did. A day
-- stays while a continuation has yet to read a result in it. The drop must lock history_succeeded for a moment, so it
-- gives up rather than hold up the writing of outcomes.
CREATE FUNCTION drop_history_partition(p_days float8) RETURNS json LANGUAGE plpgsql
SET lock_timeout = '100ms' SET timezone = 'UTC' SECURITY DEFINER AS $$
DECLARE
  v_name text;
  v_needed boolean;
BEGIN
  PERFORM check_caller();
  FOR v_name IN
    SELECT name FROM history_partitions() WHERE last_day < to_char(now() - p_days * interval '1 day', 'YYYYMMDD')
    ORDER BY name
  LOOP
    EXECUTE format(
      'SELECT EXISTS (
         SELECT FROM (SELECT tenant, parent FROM awaiting UNION ALL SELECT tenant, parent FROM batches) child
         WHERE parent BETWEEN (SELECT min(id) FROM %1$I) AND (SELECT max(id) FROM %1$I)
           AND EXISTS (SELECT FROM %1$I WHERE id = child.parent AND tenant + 0 = child.tenant OFFSET 0)
       )', v_name
    ) INTO v_needed;
    CONTINUE WHEN v_needed;
    -- The parent table is locked first, as it is by the writing of outcomes, so that the two cannot deadlock.
    LOCK TABLE ONLY history_succeeded;
    EXECUTE format('DROP TABLE %I', v_name);
    RETURN 'true';
  END LOOP;
  RETURN 'false';
END $$;

-- Deletes up to p_most successes of the days before p_days ago, if a partition of several days has any such day. Gives
-- their number. So a success is kept no longer than it would be in a partition of its own day.
CREATE FUNCTION trim_history(p_days float8, p_most int) RETURNS json LANGUAGE plpgsql SET timezone = 'UTC' AS $$
DECLARE
  v_until timestamptz := date_trunc('day', now() - p_days * interval '1 day');
  v_from timestamptz;
  v_job record;
  v_count int := 0;
BEGIN
  SELECT to_date(min(first_day), 'YYYYMMDD') INTO v_from FROM history_partitions() WHERE first_day < last_day;
  FOR v_job IN
    SELECT expired.* FROM tenants store, LATERAL (
      SELECT tenant, id, finished_at, created_at, data, meta FROM history_succeeded
      WHERE tenant = store.no AND finished_at >= v_from AND finished_at < v_until AND NOT is_awaited(tenant, id)
      LIMIT p_most FOR UPDATE SKIP LOCKED
    ) expired
    WHERE v_from < v_until LIMIT p_most
  LOOP
    DELETE FROM history_succeeded WHERE id = v_job.id AND tenant + 0 = v_job.tenant AND finished_at = v_job.finished_at;
    IF is_stored_apart(v_job.data) THEN
      PERFORM forget_data(v_job.tenant, data_id(v_job.id, v_job.meta), v_job.created_at);
    END IF;
    v_count := v_count + 1;
  END LOOP;
  RETURN to_json(v_count);
END $$;
