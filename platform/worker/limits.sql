-- The priority of a job that a running job is waiting for. Callers cannot give it.
CREATE FUNCTION reply_priority() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT 1001
$$;

-- The room under the tightest of these limits, which count the jobs of p_types, and for a rate how long until it eases.
-- p_owner is whose they are in rate_starts: a type's number, or minus an integration's. Starts that count over all
-- stores are there under the store -1. Jobs that wait for a reply leave their room to the jobs that will give it.
CREATE FUNCTION room_under(
  p_limits jsonb, p_owner int, p_types int[], p_tenant int, p_priority int,
  OUT jobs bigint, OUT name text, OUT wait_ms bigint
) LANGUAGE plpgsql /* inner */ STABLE AS $$
DECLARE
  v_is_reply boolean := p_priority = storejobs.reply_priority();
  v_name text;
  v_jobs bigint;
  v_wait_ms bigint;
BEGIN
  FOREACH v_name IN ARRAY '{concurrency,globalConcurrency,rate,globalRate}'::text[] LOOP
    CONTINUE WHEN NOT p_limits ? v_name;
    IF v_name = 'concurrency' THEN
      SELECT (p_limits ->> v_name)::int - count(*) INTO v_jobs FROM storejobs.running
      WHERE limited AND type = ANY (p_types) AND tenant = p_tenant AND NOT (awaits_reply AND v_is_reply);
    ELSIF v_name = 'globalConcurrency' THEN
      SELECT (p_limits ->> v_name)::int - count(*) INTO v_jobs FROM storejobs.running
      WHERE limited AND type = ANY (p_types) AND NOT (awaits_reply AND v_is_reply);
    ELSE
      SELECT (p_limits -> v_name ->> 'max')::int - coalesce(sum(s.jobs), 0),
             coalesce(storejobs.ms_until(min(counts_until)), ceil((p_limits -> v_name ->> 'perMs')::float8)::bigint)
      INTO v_jobs, v_wait_ms FROM storejobs.rate_starts s
      WHERE tenant = CASE v_name WHEN 'rate' THEN p_tenant ELSE -1 END AND type = p_owner
        AND counts_until > statement_timestamp();
    END IF;
    IF jobs IS NULL OR v_jobs < jobs OR (v_jobs = jobs AND v_wait_ms > coalesce(wait_ms, -1)) THEN
      jobs := v_jobs;
      name := v_name;
      wait_ms := v_wait_ms;
    END IF;
  END LOOP;
END $$;

-- How many more jobs a lane may start, by the tightest of its limits; which limit that is; for a rate, how long
-- until it eases; and the integration, if the limit is its. All null if it has no limit.
CREATE FUNCTION allowance(
  p_tenant int, p_type int, p_priority int,
  OUT jobs bigint, OUT name text, OUT wait_ms bigint, OUT integration int
) LANGUAGE plpgsql /* inner */ STABLE AS $$
DECLARE
  v record;
  v_types int[];
  v_room record;
  v_under_cap bigint;
BEGIN
  SELECT t.limits, t.integration, (SELECT limits FROM storejobs.integrations WHERE no = t.integration) AS shared,
         (SELECT max_concurrency FROM storejobs.tenants WHERE no = p_tenant) AS cap
  INTO v FROM storejobs.job_types t WHERE no = p_type;

  IF v.limits IS NOT NULL THEN
    v_room := storejobs.room_under(v.limits, p_type, ARRAY[p_type], p_tenant, p_priority);
    jobs := v_room.jobs;
    name := v_room.name;
    wait_ms := v_room.wait_ms;
  END IF;
  IF v.shared IS NOT NULL THEN
    v_types := storejobs.types_of_integration(v.integration);
    v_room := storejobs.room_under(v.shared, -v.integration, v_types, p_tenant, p_priority);
    IF jobs IS NULL OR v_room.jobs < jobs THEN
      SELECT v_room.jobs, v_room.name, v_room.wait_ms, v.integration INTO jobs, name, wait_ms, integration;
    END IF;
  END IF;
  IF v.cap IS NOT NULL THEN
    SELECT v.cap - count(*) INTO v_under_cap FROM storejobs.running
    WHERE tenant = p_tenant AND NOT (awaits_reply AND p_priority = storejobs.reply_priority());
    IF jobs IS NULL OR v_under_cap < jobs OR (v_under_cap = jobs AND name = 'globalConcurrency') THEN
      SELECT v_under_cap, 'storeCap', NULL, NULL INTO jobs, name, wait_ms, integration;
    END IF;
  END IF;
END $$;

-- Takes the locks of these stores, and of what these types count over all stores, in the order that every node does.
CREATE FUNCTION lock_limits(p_tenants int[], p_types int[]) RETURNS void LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  c_global CONSTANT text[] := '{globalConcurrency,globalRate}';
  c_integrations CONSTANT int := -1000000000;
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('storejobs.limit'), key)
  FROM (
    SELECT c_integrations - t.integration AS key FROM job_types t
    WHERE t.no = ANY (p_types) AND (SELECT limits FROM integrations WHERE no = t.integration) ?| c_global
    UNION
    SELECT -t.no FROM job_types t WHERE t.no = ANY (p_types) AND t.limits ?| c_global
    UNION
    SELECT tenant % 256 FROM unnest(p_tenants) tenant
    ORDER BY 1
  ) keys;
END $$;

-- Counts jobs that have been claimed against the rates among these limits.
CREATE FUNCTION count_starts(p_limits jsonb, p_owner int, p_tenant int, p_jobs int)
RETURNS void LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v record;
BEGIN
  FOR v IN
    SELECT tenant, (p_limits -> name ->> 'perMs')::float8 * interval '1 ms' AS period
    FROM (VALUES ('rate', p_tenant), ('globalRate', -1)) rate(name, tenant) WHERE p_limits ? name
  LOOP
    DELETE FROM rate_starts WHERE tenant = v.tenant AND type = p_owner AND counts_until <= statement_timestamp();
    -- A job starts a moment after it is claimed, so it counts for a little longer than the period.
    INSERT INTO rate_starts VALUES (v.tenant, p_owner, clock_timestamp() + v.period + least(v.period / 20, '100 ms'), p_jobs);
  END LOOP;
END $$;

-- Marks a running job as waiting for a reply, or as working again.
CREATE FUNCTION await_reply(p_tenant int, p_id bigint, p_node int, p_claim bigint, p_awaits boolean)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE running SET awaits_reply = p_awaits WHERE tenant = p_tenant AND id = p_id AND node = p_node AND claim = p_claim;
END $$;
