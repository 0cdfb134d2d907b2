-- How far each sequence of ids has got. Those that count in int number things that a new database numbers anew.
CREATE FUNCTION read_sequences() RETURNS json LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  PERFORM check_caller();
  RETURN (
    SELECT json_object_agg(sequencename, coalesce(last_value, 0))
    FROM pg_sequences WHERE schemaname = 'storejobs' AND data_type = 'bigint'::regtype
  );
END $$;

-- A store's own row, and what its other rows refer to outside the store. Null if the store has been removed.
CREATE FUNCTION describe_snapshot(p_tenant int) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  RETURN (
    SELECT json_build_object(
      'takenAt', now(),
      'store', describe_tenant(t)::jsonb || coalesce((
        SELECT jsonb_build_object('id', store_id, 'suspended', was_suspended)
        FROM departures WHERE store_no = p_tenant AND state = 'paused'
      ), '{}'),
      'jobTypes', ARRAY(SELECT to_json(each) FROM job_types each ORDER BY no),
      'integrations', ARRAY(SELECT to_json(each) FROM integrations each ORDER BY no),
      'exchanges', ARRAY(
        SELECT to_json(each) FROM exchanges each WHERE name IN (SELECT exchange FROM wait_shapes WHERE tenant = p_tenant)
      ),
      'sequences', read_sequences(),
      'countedUntil', (SELECT until FROM roll_up),
      'busyDays', ARRAY(
        SELECT day
        FROM (SELECT min(finished_at) AS at FROM history_succeeded WHERE tenant = p_tenant) first,
          generate_series(date_trunc('day', greatest(first.at, now() - interval '35 days')), now(), '1 day') day
        WHERE first.at IS NOT NULL AND EXISTS (
          SELECT FROM history_succeeded
          WHERE tenant = p_tenant AND finished_at >= day AND finished_at < day + interval '1 day'
          OFFSET 1000
        )
      )
    )
    FROM tenants t WHERE no = p_tenant AND removed_at IS NULL
  );
END $$;
