CREATE FUNCTION data_partition(p_day int) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT 'job_data_' || to_char(timestamp 'epoch' + p_day * interval '1 day', 'YYYYMMDD')
$$;

-- Gives the coming days their own partitions of job_data, unless that would hold up claims, and closes past days.
-- A statement locks every partition, so their number is capped. The data of a day without one goes to job_data_kept.
CREATE FUNCTION add_data_partitions(p_days int) RETURNS void LANGUAGE plpgsql
SET lock_timeout = '100ms' SECURITY DEFINER AS $$
DECLARE
  c_most_partitions constant int := 40;
  v_day int;
BEGIN
  PERFORM check_caller();
  IF NOT pg_try_advisory_xact_lock(hashtext('storejobs.partitions'), 1) THEN
    RETURN;
  END IF;
  UPDATE data_days SET last_job = (SELECT last_value FROM job_ids)
  WHERE day < day_of(now() - interval '1 hour') AND last_job IS NULL;
  FOR v_day IN
    INSERT INTO data_days
    SELECT coming FROM generate_series(day_of(now()), day_of(now()) + p_days) coming
    WHERE coming NOT IN (SELECT day FROM data_days)
    ORDER BY coming LIMIT greatest(c_most_partitions - (SELECT count(*) FROM data_days), 0)
    ON CONFLICT DO NOTHING RETURNING day
  LOOP
    EXECUTE format('CREATE TABLE %I PARTITION OF job_data FOR VALUES IN (%s)', data_partition(v_day), v_day);
  END LOOP;
EXCEPTION WHEN lock_not_available THEN
  RETURN;
END $$;

-- The oldest day of job_data that is older than p_days and whose day of successes is gone, as [day, last job], or
-- null. It first waits out transactions that have written to it. No new rows go to a past day.
CREATE FUNCTION expired_data_day(p_days float8) RETURNS json LANGUAGE plpgsql
SET lock_timeout = '100ms' SECURITY DEFINER AS $$
DECLARE
  v data_days;
BEGIN
  PERFORM check_caller();
  SELECT * INTO v FROM data_days
  WHERE day < day_of(now() - p_days * interval '1 day') AND last_job IS NOT NULL
    AND to_regclass('history_succeeded_' || right(data_partition(day), 8)) IS NULL
  ORDER BY day LIMIT 1;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  EXECUTE format('LOCK TABLE %I IN SHARE MODE', data_partition(v.day));
  RETURN json_build_array(v.day, v.last_job);
END $$;

-- Copies rows of a day that is about to be dropped to the partition that stays.
CREATE FUNCTION keep_data(p_day int, p_tenants int[], p_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO job_data_kept (tenant, id, day, jobs, data)
  SELECT wanted.tenant, wanted.id, 0, d.jobs, d.data
  FROM unnest(p_tenants, p_ids) AS wanted(tenant, id), LATERAL (
    SELECT jobs, data FROM job_data WHERE tenant = wanted.tenant AND id = wanted.id AND day = p_day FOR SHARE
  ) d
  ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION drop_data_partition(p_day int) RETURNS void LANGUAGE plpgsql
SET lock_timeout = '100ms' SECURITY DEFINER AS $$
BEGIN
  PERFORM check_caller();
  DELETE FROM data_days WHERE day = p_day;
  IF FOUND THEN
    EXECUTE format('DROP TABLE %I', data_partition(p_day));
  END IF;
END $$;
