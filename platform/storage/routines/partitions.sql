-- Gives the coming days their own partitions of history. A day that already has rows in the catch-all
-- partition stays there. Attaching must lock that partition, so it gives up rather than hold up outcomes.
CREATE OR REPLACE FUNCTION add_history_partitions(p_days int) RETURNS void LANGUAGE plpgsql
SET lock_timeout = '200ms' SET timezone = 'UTC' SECURITY DEFINER AS $$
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
    EXECUTE format('CREATE TABLE %I (LIKE history)', v_name);
    EXECUTE format(
      'ALTER TABLE history_succeeded ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
      v_name, v_day, v_day + interval '1 day'
    );
  END LOOP;
EXCEPTION WHEN lock_not_available OR check_violation THEN
  RETURN;
END $$;
