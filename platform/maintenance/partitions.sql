-- Gives the coming days their own partitions of history. A day that already has rows in the catch-all
-- partition stays there. Attaching must lock that partition, so it gives up rather than hold up outcomes.
CREATE FUNCTION add_history_partitions(p_days int) RETURNS void LANGUAGE plpgsql
SET lock_timeout = '200ms' SET timezone = 'UTC' SET datestyle = 'ISO' SECURITY DEFINER AS $$
DECLARE
  v_day timestamptz;
  v_name text;
BEGIN
  IF NOT pg_try_advisory_xact_lock(hashtext('storejobs.partitions'), 0) THEN
    RETURN;
  END IF;
  FOR v_day IN SELECT date_trunc('day', now()) + n * interval '1 day' FROM generate_series(0, p_days) n LOOP
    v_name := 'history_succeeded_' || to_char(v_day, 'YYYYMMDD');
    CONTINUE WHEN to_regclass(v_name) IS NOT NULL
      OR EXISTS (SELECT FROM history_succeeded_other WHERE finished_at >= v_day);
    -- Attaching alone lets a reader keep a plan that lacks the new partition, and so miss its jobs.
    LOCK TABLE ONLY history_succeeded;
    EXECUTE format('CREATE TABLE %I (LIKE history)', v_name);
    EXECUTE format('ALTER TABLE %I REPLICA IDENTITY FULL', v_name);
    EXECUTE format(
      'ALTER TABLE history_succeeded ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
      v_name, v_day, v_day + interval '1 day'
    );
  END LOOP;
EXCEPTION WHEN lock_not_available OR check_violation THEN
  RETURN;
END $$;

-- Drops the oldest daily partition of succeeded jobs if all of it is older than p_days, and says whether it did. A day
-- stays while a continuation has yet to read a result in it. The drop must lock history_succeeded for a moment, so it
-- gives up rather than hold up the writing of outcomes.
CREATE FUNCTION drop_history_partition(p_days float8) RETURNS json LANGUAGE plpgsql
SET lock_timeout = '100ms' SET timezone = 'UTC' SECURITY DEFINER AS $$
DECLARE
  v_name text;
  v_needed boolean;
BEGIN
  FOR v_name IN
    SELECT relname FROM pg_class
    WHERE relnamespace = 'storejobs'::regnamespace AND relname ~ '^history_succeeded_[0-9]{8}$'
      AND right(relname, 8) < to_char(now() - p_days * interval '1 day', 'YYYYMMDD')
    ORDER BY relname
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
