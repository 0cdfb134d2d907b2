-- Dumped from database version 15.20 (Debian 15.20-0+deb12u1)
-- Dumped by pg_dump version 15.20 (Debian 15.20-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA storejobs;

CREATE TYPE storejobs.ending AS (
	tenant integer,
	id bigint,
	state text,
	meta jsonb
);

CREATE TYPE storejobs.job AS (
	id bigint,
	created_at timestamp with time zone,
	run_at timestamp with time zone,
	tenant integer,
	type integer,
	attempts integer,
	priority integer,
	data text,
	meta jsonb
);

CREATE FUNCTION storejobs.add_and_claim(p_node integer, p_claim bigint, p_tenants text[], p_types integer[], p_priorities integer[], p_run_at double precision[], p_delays double precision[], p_metas jsonb[], p_data text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_added json := add_jobs(p_tenants, p_types, p_priorities, p_run_at, p_delays, p_metas, p_data);
  v_tenant int := v_added #>> '{tenants,0}';
  v_id bigint := v_added #>> '{ids,0}';
  v_claimed text;
BEGIN
  IF v_tenant IS NOT NULL THEN
    v_claimed := claim(p_node, p_claim, ARRAY[v_tenant], p_types, p_priorities, ARRAY[v_id], '{1}');
  END IF;
  RETURN concat('[', v_added, ',', coalesce(v_claimed, 'null'), ']');
END $$;

CREATE FUNCTION storejobs.add_batch(p_tenant_id text, p_id bigint, p_name text, p_total integer, p_meta jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_parent bigint := p_meta ->> 'after';
BEGIN
  IF v_tenant IS NULL THEN
    RETURN NULL;
  END IF;
  INSERT INTO batches (tenant, id, name, total, meta, parent, finished_at)
  VALUES (v_tenant, p_id, p_name, p_total, p_meta, v_parent, CASE WHEN p_total = 0 AND v_parent IS NULL THEN now() END);
  RETURN ask_follow_up(v_tenant, 'parent', array_remove(ARRAY[v_parent], NULL), NULL, 0);
END $$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE storejobs.follow_ups (
    tenant integer NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    no bigint NOT NULL,
    ids bigint[],
    keys text[],
    counts integer[]
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='5000', autovacuum_vacuum_cost_delay='1', vacuum_truncate='false');

CREATE FUNCTION storejobs.add_counts(p_tenant integer, p_counts storejobs.follow_ups[]) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN (
    SELECT coalesce(jsonb_agg(DISTINCT hint), '[]')
    FROM (
      SELECT ids[1] AS id, sum(counts[1])::int AS succeeded, sum(counts[2])::int AS failed, sum(counts[3])::int AS cancelled
      FROM unnest(p_counts) GROUP BY 1
    ) c, jsonb_array_elements(recount(p_tenant, c.id, c.succeeded, c.failed, c.cancelled)) hint
  );
END $$;

CREATE FUNCTION storejobs.add_events(p_version bigint, p_tenants text[], p_types text, p_data text, p_metas text, p_mandatory boolean[], p_keys text[], p_patient boolean) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_calls json[];
  v_stored bigint[];
  v_earlier json;
BEGIN
  IF (SELECT version FROM routing WHERE one) > p_version THEN
    RETURN json_build_object('routing', read_routing());
  END IF;
  IF p_keys IS NOT NULL AND NOT p_patient THEN
    SET LOCAL lock_timeout = '50ms';
  END IF;

  WITH call AS MATERIALIZED (
    SELECT nextval('event_ids') AS id, store.no AS tenant, delivery.jobs, delivery.types,
           c.data, c.meta, c.mandatory, c.key
    FROM unnest(
           p_tenants, string_to_array(p_types, E'\n'), string_to_array(p_data, E'\n'),
           string_to_array(p_metas, E'\n'), p_mandatory, p_keys
         ) AS c(tenant, types, data, meta, mandatory, key)
    LEFT JOIN LATERAL (
      SELECT no, ARRAY(SELECT type FROM disabled_plugins WHERE tenant = no) AS disabled
      FROM tenants WHERE id = c.tenant LIMIT 1
    ) store ON true
    CROSS JOIN LATERAL (
      SELECT coalesce(array_agg(nextval('job_ids')), '{}') AS jobs, coalesce(array_agg(type), '{}') AS types
      FROM unnest(c.types::int[]) AS type
      WHERE type <> ALL (store.disabled)
    ) delivery
  ), event AS (
    -- Every process takes keys in the same order.
    INSERT INTO events
    SELECT id, statement_timestamp(), tenant, jobs, types, data, meta::jsonb || jsonb_build_object('event', id), key
    FROM call
    WHERE tenant IS NOT NULL AND (mandatory IS NOT TRUE OR jobs <> '{}')
    ORDER BY key COLLATE "C", tenant, id
    ON CONFLICT (idempotency_key, tenant) WHERE idempotency_key IS NOT NULL DO NOTHING
    RETURNING *
  ), job AS (
    INSERT INTO ready
    SELECT unnest(jobs), created_at, created_at, tenant, unnest(types), 0, 0, data, meta FROM event
  )
  SELECT ARRAY(SELECT json_build_array(tenant, id, jobs, types) FROM call), ARRAY(SELECT id FROM event)
  INTO v_calls, v_stored;

  -- A statement of its own, so that it sees an event whose commit the insert has waited for.
  -- "+ 0" keeps the planner from reading all of a store's events through the other index.
  IF p_keys IS NOT NULL AND cardinality(v_stored) < cardinality(p_tenants) THEN
    v_earlier := to_json(ARRAY(
      SELECT (
        SELECT describe_event(e) FROM events e
        WHERE idempotency_key = c.key AND tenant + 0 = (c.call ->> 0)::int AND id <> (c.call ->> 1)::bigint
      )
      FROM unnest(p_keys, v_calls) AS c(key, call)
    ));
  END IF;
  RETURN json_build_object('calls', v_calls, 'stored', v_stored, 'earlier', v_earlier);
END $$;

CREATE FUNCTION storejobs.add_history_partitions(p_days integer) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '200ms'
    SET "TimeZone" TO 'UTC'
    AS $$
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

CREATE FUNCTION storejobs.add_jobs(p_tenants text[], p_types integer[], p_priorities integer[], p_run_at double precision[], p_delays double precision[], p_metas jsonb[], p_data text) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  answer json;
BEGIN
  WITH call AS MATERIALIZED (
    SELECT (SELECT no FROM tenants WHERE id = c.tenant) AS tenant, c.type, c.priority, c.meta, c.data,
           due_time(c.run_at, c.delay) AS run_at
    FROM (
      -- In a select list, arrays are read in step without being copied first.
      SELECT unnest(p_tenants), unnest(p_types), unnest(p_priorities), unnest(p_run_at), unnest(p_delays),
             unnest(p_metas), unnest(string_to_array(p_data, E'\x1e'))
    ) c(tenant, type, priority, run_at, delay, meta, data)
  ), job AS MATERIALIZED (
    SELECT nextval('job_ids') AS id, statement_timestamp() AS created_at, run_at, tenant, type, 0 AS attempts,
           priority, unnest(string_to_array(data, E'\n')) AS data, meta
    FROM call
    WHERE tenant IS NOT NULL
  ), due AS (
    INSERT INTO ready SELECT * FROM job WHERE run_at <= statement_timestamp()
  ), later AS (
    INSERT INTO scheduled SELECT * FROM job WHERE run_at > statement_timestamp()
  )
  SELECT json_build_object(
    'ids', ARRAY(SELECT id FROM job), 'tenants', array_agg(tenant), 'dueInMs', array_agg(ms_until(run_at))
  ) INTO answer
  FROM call;
  RETURN answer;
END $$;

CREATE FUNCTION storejobs.add_keyed_jobs(p_tenants text[], p_ids bigint[], p_types integer[], p_priorities integer[], p_run_at double precision[], p_delays double precision[], p_data text, p_metas text, p_replace boolean[], p_patient boolean) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  j job;
  k job_keys;
  v_holder job;
  v_new job[] := '{}';
  v_replaced job[] := '{}';
  v_ids bigint[] := '{}';
BEGIN
  IF NOT p_patient THEN
    SET LOCAL lock_timeout = '50ms';
  END IF;

  FOR j IN SELECT * FROM jobs_from(p_tenants, p_ids, p_types, p_priorities, p_run_at, p_delays, p_data, p_metas) LOOP
    IF j.tenant IS NOT NULL THEN
      j.id := nextval('job_ids');
      INSERT INTO job_keys VALUES (j.tenant, j.type, j.meta ->> 'key', j.id, j.priority)
      ON CONFLICT (tenant, type, key) DO UPDATE SET used_at = now()
      RETURNING * INTO k;
      v_holder := CASE WHEN k.job <> j.id THEN lock_key_holder(k) END;

      IF v_holder.id IS NULL THEN
        v_new := v_new || j;
      ELSIF p_replace[cardinality(v_ids) + 1] THEN
        j := replacement(v_holder, j);
        v_replaced := v_replaced || replace_waiting(v_holder, j);
      ELSE
        j := v_holder;
      END IF;
      IF (k.job, k.priority) <> (j.id, j.priority) THEN
        UPDATE job_keys SET job = j.id, priority = j.priority WHERE tenant = k.tenant AND type = k.type AND key = k.key;
      END IF;
    END IF;
    v_ids := v_ids || j.id;
  END LOOP;

  RETURN json_build_object('ids', v_ids, 'hints', admit_new(v_new) || place(v_replaced));
END $$;

CREATE FUNCTION storejobs.add_linked_jobs(p_tenants text[], p_ids bigint[], p_types integer[], p_priorities integer[], p_run_at double precision[], p_delays double precision[], p_data text, p_metas text) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_ids bigint[];
  v_jobs job[];
BEGIN
  SELECT array_agg(CASE WHEN tenant IS NOT NULL THEN id END), array_agg(j::job) FILTER (WHERE tenant IS NOT NULL)
  INTO v_ids, v_jobs
  FROM (
    SELECT coalesce(id, nextval('job_ids')) AS id, created_at, run_at, tenant, type, attempts, priority, data, meta
    FROM jobs_from(p_tenants, p_ids, p_types, p_priorities, p_run_at, p_delays, p_data, p_metas)
  ) j;
  RETURN json_build_object('ids', v_ids, 'hints', admit_new(v_jobs));
END $$;

CREATE FUNCTION storejobs.add_tenant(p_id text, p_name text, p_time_zone text) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_no int;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  INSERT INTO tenants (id, name, time_zone) VALUES (p_id, p_name, p_time_zone)
  ON CONFLICT (id) DO NOTHING
  RETURNING no INTO v_no;
  IF FOUND THEN
    INSERT INTO schedules (tenant, type, id, due_at)
    SELECT v_no, no, id, now() FROM job_types WHERE recurring ->> 'scope' = 'tenant';
  END IF;
  RETURN (SELECT describe_tenant(t) FROM tenants t WHERE id = p_id);
END $$;

CREATE FUNCTION storejobs.admit(p_jobs storejobs.job[], p_key_check text) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_free job[];
BEGIN
  IF coalesce(cardinality(p_jobs), 0) = 0 THEN
    RETURN '[]';
  END IF;

  WITH gate AS (
    SELECT j AS job, j.tenant, j.id,
           CASE WHEN NOT j.meta ? 'parent' THEN (j.meta ->> 'after')::bigint END AS parent,
           j.meta ->> 'order' AS order_key,
           p_key_check IS NOT NULL AND j.meta ->> 'key' IS NOT NULL AS key_unchecked
    FROM unnest(p_jobs) j
  ), held AS (
    INSERT INTO awaiting
    SELECT (job).*, parent, order_key, key_unchecked FROM gate
    WHERE parent IS NOT NULL OR order_key IS NOT NULL OR key_unchecked
  ), asked AS (
    INSERT INTO follow_ups (tenant, kind, ids, keys)
    SELECT tenant, p_key_check, array_agg(id), NULL::text[] FROM gate WHERE key_unchecked GROUP BY tenant
    UNION ALL
    SELECT tenant, 'parent', array_agg(DISTINCT parent), NULL FROM gate WHERE parent IS NOT NULL GROUP BY tenant
    UNION ALL
    SELECT tenant, 'order', NULL, array_agg(DISTINCT order_key) FROM gate WHERE order_key IS NOT NULL GROUP BY tenant
  )
  SELECT ARRAY(SELECT job FROM gate WHERE parent IS NULL AND order_key IS NULL AND NOT key_unchecked) INTO v_free;

  IF cardinality(v_free) = cardinality(p_jobs) THEN
    RETURN place(v_free);
  END IF;
  RETURN place(v_free) || follow_up_in(0);
END $$;

CREATE FUNCTION storejobs.admit_new(p_jobs storejobs.job[]) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  INSERT INTO continuations SELECT tenant, (meta ->> 'after')::bigint, id FROM unnest(p_jobs) WHERE meta ? 'after';
  INSERT INTO batch_members SELECT tenant, (meta ->> 'batch')::bigint, id FROM unnest(p_jobs) WHERE meta ? 'batch';
  RETURN admit(p_jobs, NULL);
END $$;

CREATE FUNCTION storejobs.alert_failures(p_ended storejobs.ending[]) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_ids bigint[] := ARRAY(
    SELECT id FROM unnest(p_ended)
    WHERE state = 'failed' AND strpos(coalesce(meta ->> 'context', ''), '"storejobs.alert":') = 0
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
  WHERE h.id = ANY (v_ids);
  RETURN '[["alerts"]]';
END $$;

CREATE FUNCTION storejobs.alert_overdue(p_late interval) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  IF NOT alerts_wanted() THEN
    RETURN;
  END IF;
  WITH late AS MATERIALIZED (
    SELECT s.*, t.id AS type_id, t.name
    FROM job_types t, LATERAL (
      SELECT ctid AS at, tenant, id, occurrence
      FROM schedules, LATERAL (
        SELECT CASE
          WHEN planned AND due_at < now() - p_late THEN due_at
          WHEN last_run_at < now() - p_late AND last_run_at IS DISTINCT FROM alerted_for AND EXISTS (
            SELECT FROM ready
            WHERE tenant = schedules.tenant AND type = t.no AND priority = 0 AND id = last_job AND attempts = 0
            OFFSET 0
          ) THEN last_run_at
        END AS occurrence
        OFFSET 0
      ) o
      WHERE type = t.no AND due_at IS NOT NULL AND occurrence > coalesce(alerted_for, '-infinity')
      FOR UPDATE OF schedules SKIP LOCKED
    ) s
    WHERE t.no > 0 AND t.recurring ->> 'context' IS DISTINCT FROM 'InProcess'
  ), marked AS (
    UPDATE schedules SET alerted_for = late.occurrence FROM late WHERE schedules.ctid = late.at
    RETURNING late.*
  )
  INSERT INTO alerts (tenant, routing_key, data)
  SELECT tenant, 'schedule.overdue', json_build_object(
    'scheduleId', id, 'jobTypeId', type_id, 'name', name,
    'dueAt', to_char(occurrence AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
  )
  FROM marked;
END $$;

CREATE FUNCTION storejobs.alerts_wanted() RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN EXISTS (SELECT FROM subscriptions WHERE type > 0 AND active AND bindings @> '[{"exchange": "storejobs"}]');
END $$;

CREATE FUNCTION storejobs.allowance(p_tenant integer, p_type integer, p_priority integer, p_cap integer, p_limits jsonb) RETURNS TABLE(jobs bigint, name text, wait_ms bigint)
    LANGUAGE sql STABLE
    AS $$
  SELECT * FROM (
    SELECT (p_limits #>> '{rate,max}')::int - coalesce(sum(jobs), 0), 'rate', storejobs.ms_until(min(counts_until))
    FROM storejobs.rate_starts
    WHERE p_limits ? 'rate' AND tenant = p_tenant AND type = p_type AND counts_until > statement_timestamp()
    UNION ALL
    SELECT (p_limits ->> 'concurrency')::int - count(*), 'concurrency', NULL
    FROM storejobs.running
    WHERE p_limits ? 'concurrency' AND limited AND type = p_type AND tenant = p_tenant
      AND NOT (awaits_reply AND p_priority = storejobs.reply_priority())
    UNION ALL
    SELECT p_cap - count(*), 'storeCap', NULL
    FROM storejobs.running
    WHERE p_cap IS NOT NULL AND tenant = p_tenant
      AND NOT (awaits_reply AND p_priority = storejobs.reply_priority())
    UNION ALL
    SELECT (p_limits ->> 'globalConcurrency')::int - count(*), 'globalConcurrency', NULL
    FROM storejobs.running
    WHERE p_limits ? 'globalConcurrency' AND limited AND type = p_type
      AND NOT (awaits_reply AND p_priority = storejobs.reply_priority())
  ) l(jobs, name, wait_ms)
  ORDER BY jobs NULLS LAST, wait_ms NULLS LAST
  LIMIT 1
$$;

CREATE FUNCTION storejobs.ask_again(p_tenant integer, p_kind text, p_ids bigint[], p_keys text[]) RETURNS jsonb
    LANGUAGE sql
    AS $$
  SELECT storejobs.ask_follow_up(p_tenant, p_kind, p_ids, p_keys, 20)
$$;

CREATE FUNCTION storejobs.ask_follow_up(p_tenant integer, p_kind text, p_ids bigint[], p_keys text[], p_in_ms integer) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  IF coalesce(cardinality(p_ids), cardinality(p_keys), 0) = 0 THEN
    RETURN '[]';
  END IF;
  INSERT INTO follow_ups (tenant, kind, ids, keys) VALUES (p_tenant, p_kind, p_ids, p_keys);
  RETURN follow_up_in(p_in_ms);
END $$;

CREATE FUNCTION storejobs.await_reply(p_tenant integer, p_id bigint, p_node integer, p_claim bigint, p_awaits boolean) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  UPDATE running SET awaits_reply = p_awaits WHERE tenant = p_tenant AND id = p_id AND node = p_node AND claim = p_claim;
END $$;

CREATE TABLE storejobs.batches (
    tenant integer NOT NULL,
    id bigint NOT NULL,
    name text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    total integer NOT NULL,
    succeeded integer DEFAULT 0 NOT NULL,
    failed integer DEFAULT 0 NOT NULL,
    cancelled integer DEFAULT 0 NOT NULL,
    cancel_asked boolean DEFAULT false NOT NULL,
    meta jsonb,
    parent bigint
)
WITH (fillfactor='80');

CREATE FUNCTION storejobs.batch_state(b storejobs.batches) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE
    WHEN b.parent IS NOT NULL AND NOT b.cancel_asked AND (b.total = 0 OR b.cancelled < b.total) THEN 'awaiting'
    WHEN b.succeeded + b.failed + b.cancelled < b.total THEN 'processing'
    WHEN b.cancel_asked THEN 'cancelled'
    WHEN b.failed > 0 THEN 'failed'
    WHEN b.cancelled > 0 THEN 'cancelled'
    ELSE 'succeeded'
  END
$$;

CREATE FUNCTION storejobs.beat(p_node integer, p_busy integer) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '1s'
    AS $$
DECLARE
  v_may_judge boolean;
BEGIN
  -- What kept this node from the database may have kept the others too, so after a gap they get time to come back.
  UPDATE nodes
  SET beat_at = now(), busy = coalesce(p_busy, busy),
      steady_at = CASE WHEN beat_at + timeout / 2 < now() THEN now() ELSE steady_at END
  WHERE id = p_node AND NOT gone
  RETURNING steady_at + timeout / 3 <= now() INTO v_may_judge;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  RETURN json_build_object(
    'cancelling', ARRAY(SELECT id FROM running WHERE node = p_node AND cancelling),
    'hasFollowUps', EXISTS (SELECT FROM follow_ups WHERE tenant >= 0),
    'silent', ARRAY(SELECT id FROM nodes WHERE gone OR (v_may_judge AND beat_at + timeout < now()))
  );
END $$;

CREATE FUNCTION storejobs.cancel_batch(p_tenant_id text, p_id bigint) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  PERFORM pg_advisory_xact_lock(workflow_lock(), v_tenant);
  UPDATE batches SET cancel_asked = true WHERE tenant = v_tenant AND id = p_id AND finished_at IS NULL;
  RETURN CASE WHEN FOUND THEN recount(v_tenant, p_id, 0, 0, 0) END;
END $$;

CREATE FUNCTION storejobs.cancel_committed(p_tenant integer, p_ids bigint[]) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v record := try_cancel(p_tenant, p_ids, true);
BEGIN
  RETURN v.hints || ask_again(p_tenant, 'cancel', v.moving, NULL);
END $$;

CREATE FUNCTION storejobs.cancel_jobs(p_tenant_id text, p_ids bigint[]) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN to_json(try_cancel(tenant_no(p_tenant_id), p_ids, true));
END $$;

CREATE FUNCTION storejobs.cancel_jobs_on_commit(p_tenant_id text, p_ids bigint[]) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v record := try_cancel(v_tenant, p_ids, false);
BEGIN
  RETURN json_build_object(
    'changed', v.changed || v.moving,
    'hints', v.hints || ask_follow_up(v_tenant, 'cancel', v.moving, NULL, 0)
  );
END $$;

CREATE FUNCTION storejobs.catalogue_lock() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT hashtext('storejobs.catalogue')
$$;

CREATE FUNCTION storejobs.cause_of(p_error text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT md5(regexp_replace(left(coalesce(p_error, ''), 200), '[!-~]*[0-9@][!-~]*', '#', 'g'))
$$;

CREATE FUNCTION storejobs.change_schedule(p_tenant_id text, p_id text, p_revision integer, p_change jsonb) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_before schedules;
  s schedules;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  SELECT * INTO v_before FROM schedules WHERE tenant = tenant_no(p_tenant_id) AND id = p_id FOR UPDATE;
  IF NOT FOUND OR v_before.revision <> p_revision THEN
    RETURN 'false';
  END IF;

  IF v_before.paused_until <= now() THEN
    v_before.paused_until := NULL;
  END IF;
  s := v_before;
  IF p_change ? 'override' THEN
    s.override := nullif(p_change -> 'override', 'null');
  END IF;
  IF p_change ? 'pausedUntil' THEN
    s.paused_until := p_change ->> 'pausedUntil';
  END IF;

  -- Saving what is already there must not drop an occurrence that is due.
  IF s IS DISTINCT FROM v_before THEN
    UPDATE schedules
    SET override = s.override, paused_until = s.paused_until, revision = revision + 1, error = NULL,
        (due_at, planned) = (SELECT * FROM replan(s, false))
    WHERE tenant = s.tenant AND id = s.id;
  END IF;
  RETURN 'true';
END $$;

CREATE FUNCTION storejobs.change_tenant(p_id text, p_change jsonb) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_before tenants;
  v_after tenants;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  SELECT * INTO v_before FROM tenants WHERE id = p_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  v_after := jsonb_populate_record(v_before, p_change);
  UPDATE tenants
  SET name = v_after.name, time_zone = v_after.time_zone, suspended = v_after.suspended, weight = v_after.weight,
      max_concurrency = v_after.max_concurrency
  WHERE no = v_before.no;

  IF (v_before.time_zone, v_before.suspended) <> (v_after.time_zone, v_after.suspended) THEN
    UPDATE schedules s SET (due_at, planned) = (SELECT * FROM replan(s, true)) WHERE tenant = v_before.no;
  END IF;
  RETURN describe_tenant(v_after);
END $$;

CREATE FUNCTION storejobs.check_keys(p_tenant integer, p_ids bigint[], p_kind text) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  j job;
  k job_keys;
  v_taken job[];
  v_locked bigint[] := '{}';
  v_hints jsonb := '[]';
BEGIN
  FOR j IN
    SELECT a.* FROM unnest(p_ids) AS wanted(id), LATERAL (
      SELECT * FROM awaiting WHERE tenant = p_tenant AND id = wanted.id AND key_unchecked LIMIT 1
    ) a
    ORDER BY a.id DESC
  LOOP
    -- A key that has gone unused for long is forgotten.
    IF NOT EXISTS (SELECT FROM job_keys WHERE tenant = p_tenant AND type = j.type AND key = j.meta ->> 'key') THEN
      INSERT INTO job_keys VALUES (p_tenant, j.type, j.meta ->> 'key', j.id, j.priority) ON CONFLICT DO NOTHING;
    END IF;
    SELECT * INTO k FROM job_keys
    WHERE tenant = p_tenant AND type = j.type AND key = j.meta ->> 'key' FOR UPDATE SKIP LOCKED;
    v_taken := CASE WHEN FOUND THEN ARRAY(SELECT t FROM take_awaiting(p_tenant, ARRAY[j.id]) t) ELSE '{}' END;

    IF v_taken = '{}' THEN
      v_locked := v_locked || j.id;
    ELSIF k.job = j.id OR (p_kind = 'retake' AND NOT is_waiting(k)) THEN
      UPDATE job_keys SET job = j.id, priority = (v_taken[1]).priority, used_at = now()
      WHERE tenant = p_tenant AND type = k.type AND key = k.key;
      v_hints := v_hints || admit(v_taken, NULL);
    ELSE
      v_hints := v_hints || end_cancelled(p_tenant, v_taken, format('Job %s has taken its key, and replaces it.', k.job));
    END IF;
  END LOOP;
  RETURN v_hints || ask_again(p_tenant, p_kind, v_locked, NULL);
END $$;

CREATE FUNCTION storejobs.claim(p_node integer, p_claim bigint, p_tenants integer[], p_types integer[], p_priorities integer[], p_from bigint[], p_counts integer[]) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_limited_types int[];
  v_stores text;
  v_free_counts int[];
  v_limited_lanes int[];
  v_jobs text[];
  v_limits json[];
BEGIN
  PERFORM pg_advisory_xact_lock_shared(node_lock(), p_node);
  SELECT ARRAY(SELECT no FROM job_types WHERE no = ANY (p_types) AND limits IS NOT NULL) INTO v_limited_types
  FROM nodes WHERE id = p_node AND NOT gone AND void_claim < p_claim;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  SELECT concat('"tenantIds":', json_agg(id), ',"weights":', json_agg(weight)),
         array_agg(CASE WHEN stopped OR limited THEN 0 ELSE wanted END),
         array_agg(n) FILTER (WHERE limited AND NOT stopped)
  INTO v_stores, v_free_counts, v_limited_lanes
  FROM (
    SELECT lane.n, lane.wanted, t.id, t.weight,
           t.suspended IS NOT FALSE OR d.disabled IS NOT NULL AS stopped,
           t.max_concurrency IS NOT NULL OR lane.type = ANY (v_limited_types) AS limited
    FROM unnest(p_tenants, p_types, p_counts) WITH ORDINALITY AS lane(tenant, type, wanted, n)
    LEFT JOIN LATERAL (SELECT * FROM tenants WHERE no = lane.tenant LIMIT 1) t ON true
    LEFT JOIN LATERAL (
      SELECT true AS disabled FROM disabled_plugins WHERE tenant = lane.tenant AND type = lane.type LIMIT 1
    ) d ON true
  ) lanes;

  IF v_limited_lanes IS NOT NULL THEN
    SELECT * INTO v_jobs, v_limits
    FROM claim_limited(p_node, p_claim, v_limited_lanes, p_tenants, p_types, p_priorities, p_from, p_counts);
  END IF;
  v_jobs := v_jobs || (take_jobs(p_node, p_claim, false, 0, p_tenants, p_types, p_priorities, p_from, v_free_counts)).jobs;

  RETURN concat('{', v_stores, ',"limits":[', array_to_string(v_limits, ','), '],"jobs":[', array_to_string(v_jobs, ','), ']}');
END $$;

CREATE FUNCTION storejobs.claim_idempotency_keys(p_tenants text[], p_keys text[]) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_locked boolean[];
BEGIN
  v_locked := ARRAY(
    SELECT pg_try_advisory_xact_lock(hashtextextended(concat_ws(' ', 'storejobs.idempotency', tenant, key), 0))
    FROM unnest(p_tenants, p_keys) AS wanted(tenant, key)
  );
  -- A statement of its own, so that it sees what the lock's last holder committed.
  RETURN to_json(ARRAY(
    SELECT wanted.locked AND (
      SELECT k.key FROM idempotency_keys k
      WHERE k.tenant = (SELECT no FROM tenants WHERE id = wanted.tenant) AND k.key = wanted.key
    ) IS NULL
    FROM unnest(p_tenants, p_keys, v_locked) AS wanted(tenant, key, locked)
  ));
END $$;

CREATE FUNCTION storejobs.claim_limited(p_node integer, p_claim bigint, p_lanes integer[], p_tenants integer[], p_types integer[], p_priorities integer[], p_from bigint[], p_counts integer[], OUT jobs text[], OUT limits json[]) RETURNS record
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  n int;
  v_limits jsonb;
  v_cap int;
  v_allowed record;
  v_count int;
  v_taken record;
  v_window interval;
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('storejobs.limit'), key)
  FROM (
    SELECT -t.no AS key FROM job_types t WHERE t.no = ANY (p_types) AND t.limits ? 'globalConcurrency'
    UNION
    SELECT p_tenants[lane] % 256 FROM unnest(p_lanes) lane
    ORDER BY 1
  ) keys;

  FOREACH n IN ARRAY p_lanes LOOP
    v_limits := (SELECT t.limits FROM job_types t WHERE no = p_types[n]);
    v_cap := (SELECT max_concurrency FROM tenants WHERE no = p_tenants[n]);
    SELECT * INTO v_allowed FROM allowance(p_tenants[n], p_types[n], p_priorities[n], v_cap, v_limits);
    v_count := greatest(least(p_counts[n], v_allowed.jobs), 0);
    v_window := (v_limits #>> '{rate,perMs}')::float8 * interval '1 ms';

    IF v_count > 0 THEN
      v_taken := take_jobs(
        p_node, p_claim, v_limits IS NOT NULL, n - 1,
        p_tenants[n:n], p_types[n:n], p_priorities[n:n], p_from[n:n], ARRAY[v_count]
      );
      jobs := jobs || v_taken.jobs;
      IF v_window IS NOT NULL AND v_taken.count > 0 THEN
        DELETE FROM rate_starts WHERE tenant = p_tenants[n] AND type = p_types[n] AND counts_until <= statement_timestamp();
        -- A job starts a moment after it is claimed, so it counts for a little longer than the window.
        INSERT INTO rate_starts
        VALUES (p_tenants[n], p_types[n], clock_timestamp() + v_window + least(v_window / 20, '100 ms'), v_taken.count);
      END IF;
      IF v_taken.count < v_count THEN
        v_count := p_counts[n];
      END IF;
    END IF;

    limits := limits || json_build_array(
      n - 1,
      CASE WHEN v_count < p_counts[n] THEN v_allowed.name END,
      CASE WHEN v_allowed.name = 'rate' THEN coalesce(v_allowed.wait_ms, ms_until(clock_timestamp() + v_window)) END
    );
  END LOOP;
END $$;

CREATE FUNCTION storejobs.claimed_data(p_tenant integer, p_id bigint) RETURNS text
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN (SELECT '[' || concat_ws(',', data, meta) || ']' FROM running WHERE tenant = p_tenant AND id = p_id);
END $$;

CREATE FUNCTION storejobs.complete_job(p_tenant integer, p_id bigint, p_node integer, p_claim bigint, p_result text) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM hold_attempt(p_tenant, p_id, p_node, p_claim);
  IF (SELECT cancelling FROM running WHERE tenant = p_tenant AND id = p_id FOR UPDATE) THEN
    RAISE 'Job % has been cancelled', p_id USING ERRCODE = 'SJ001';
  END IF;
  -- With an older snapshot, settle would miss children that have been attached since.
  RETURN settle(p_node, ARRAY[p_tenant], ARRAY[p_id], ARRAY[p_claim], '{succeeded}', NULL, p_result)
    || ask_follow_up(
      p_tenant, 'parent', CASE WHEN current_setting('transaction_isolation') <> 'read committed' THEN ARRAY[p_id] END, NULL, 0
    );
END $$;

CREATE FUNCTION storejobs.count_backlog(p_tenant_id text, p_most bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN to_json(
    (SELECT count(*) FROM (SELECT FROM ready WHERE tenant = v_tenant LIMIT p_most) job)
    + (SELECT count(*) FROM (SELECT FROM scheduled WHERE tenant = v_tenant LIMIT p_most) job)
    + (SELECT count(*) FROM (SELECT FROM awaiting WHERE tenant = v_tenant LIMIT p_most) job)
  );
END $$;

CREATE FUNCTION storejobs.count_by_batch(p_ended storejobs.ending[]) RETURNS TABLE(tenant integer, id bigint, succeeded integer, failed integer, cancelled integer)
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT tenant, (meta -> 'batch')::bigint,
         count(*) FILTER (WHERE state = 'succeeded')::int,
         count(*) FILTER (WHERE state = 'failed')::int,
         count(*) FILTER (WHERE state = 'cancelled')::int
  FROM unnest(p_ended)
  WHERE meta ? 'batch'
  GROUP BY 1, 2
$$;

CREATE FUNCTION storejobs.count_crash(p_meta jsonb, p_outcome text) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE
    WHEN p_outcome = 'retry' THEN nullif(p_meta - 'crashes', '{}')
    WHEN p_outcome = 'crashed' OR (p_outcome = 'lost' AND coalesce((p_meta ->> 'crashes')::int, 0) < 2)
      THEN coalesce(p_meta, '{}') || jsonb_build_object('crashes', coalesce((p_meta ->> 'crashes')::int, 0) + 1)
    ELSE p_meta
  END
$$;

CREATE FUNCTION storejobs.count_jobs(p_tenant_id text, p_most integer) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN json_build_object(
    'scheduled', (SELECT count(*) FROM (SELECT FROM scheduled WHERE tenant = v_tenant LIMIT p_most) job),
    'awaiting', (SELECT count(*) FROM (SELECT FROM awaiting WHERE tenant = v_tenant LIMIT p_most) job),
    'enqueued', (SELECT count(*) FROM (SELECT FROM ready WHERE tenant = v_tenant LIMIT p_most) job),
    'processing', (SELECT count(*) FROM (SELECT FROM running WHERE tenant = v_tenant LIMIT p_most) job),
    'succeeded', (SELECT count(*) FROM (SELECT FROM history_succeeded WHERE tenant = v_tenant LIMIT p_most) job),
    'failed', (SELECT count(*) FROM (SELECT FROM history_failed WHERE tenant = v_tenant LIMIT p_most) job),
    'cancelled', (SELECT count(*) FROM (SELECT FROM history_cancelled WHERE tenant = v_tenant LIMIT p_most) job)
  );
END $$;

CREATE FUNCTION storejobs.count_runs(p_tenant_id text, p_minutes integer, p_since timestamp with time zone) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_unrolled timestamptz := greatest(p_since, (SELECT until FROM roll_up));
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_array(epoch_ms(starts_at), succeeded, failed)
    FROM (
      SELECT starts_at, succeeded, failed FROM run_counts
      WHERE tenant = v_tenant AND minutes = p_minutes AND starts_at >= p_since
      UNION ALL
      SELECT minute, succeeded, failed FROM runs_between(v_tenant, v_unrolled, 'infinity')
    ) counted
  ));
END $$;

CREATE FUNCTION storejobs.declare_exchanges(p_exchanges json) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_clash json;
BEGIN
  PERFORM lock_routing();
  SELECT to_json(stored) INTO v_clash
  FROM json_populate_recordset(NULL::exchanges, p_exchanges) wanted JOIN exchanges stored USING (name)
  WHERE stored.kind <> wanted.kind;
  IF FOUND THEN
    RETURN v_clash;
  END IF;
  INSERT INTO exchanges SELECT * FROM json_populate_recordset(NULL::exchanges, p_exchanges) ON CONFLICT DO NOTHING;
  IF FOUND THEN
    PERFORM routing_changed();
  END IF;
  RETURN NULL;
END $$;

CREATE FUNCTION storejobs.delete_jobs(p_tenant_id text, p_ids bigint[]) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_owed bigint[];
  v_endings ending[];
  v_deleted bigint[];
  v_hints jsonb;
  b record;
BEGIN
  PERFORM pg_advisory_xact_lock(workflow_lock(), v_tenant);
  v_hints := release_children(v_tenant, ARRAY(SELECT id FROM finished_jobs(v_tenant, p_ids)));
  v_owed := ARRAY(SELECT id FROM finished_jobs(v_tenant, p_ids) WHERE state = 'succeeded' AND is_awaited(id, id));

  WITH deleted AS (
    DELETE FROM history WHERE id = ANY (p_ids) AND tenant + 0 = v_tenant AND id <> ALL (v_owed)
    RETURNING tenant, id, state, meta
  )
  SELECT array_agg(d::ending), coalesce(array_agg(id), '{}') INTO v_endings, v_deleted FROM deleted d;
  PERFORM forget_jobs(v_tenant, v_deleted);

  FOR b IN SELECT * FROM count_by_batch(v_endings) WHERE failed > 0 LOOP
    v_hints := v_hints || recount(v_tenant, b.id, 0, -b.failed, b.failed);
  END LOOP;

  RETURN json_build_object(
    'changed', v_deleted,
    'moving', v_owed,
    'hints', v_hints || ask_follow_up(v_tenant, 'parent', v_deleted, NULL, 0)
  );
END $$;

CREATE FUNCTION storejobs.deploy_window() RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT interval '15 minutes'
$$;

CREATE FUNCTION storejobs.describe_batch(b storejobs.batches) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  SELECT json_build_object(
    'id', b.id::text, 'name', b.name, 'state', storejobs.batch_state(b), 'meta', b.meta, 'total', b.total,
    -- A retry is counted at once, and so can overtake the count of the failure.
    'succeeded', b.succeeded, 'failed', greatest(b.failed, 0), 'cancelled', greatest(b.cancelled, 0),
    'createdAt', storejobs.epoch_ms(b.created_at), 'finishedAt', storejobs.epoch_ms(b.finished_at)
  )
$$;

CREATE TABLE storejobs.events (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    jobs bigint[] NOT NULL,
    types integer[] NOT NULL,
    data text NOT NULL,
    meta jsonb NOT NULL,
    idempotency_key text COLLATE pg_catalog."C"
);

CREATE FUNCTION storejobs.describe_event(e storejobs.events) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN json_build_object(
    'publishedAt', epoch_ms(e.created_at), 'data', e.data, 'meta', e.meta,
    'jobs', ARRAY(
      SELECT json_build_object('id', job.id::text, 'jobTypeId', t.id, 'name', t.name, 'secretFields', t.secret_fields)
      FROM unnest(e.jobs, e.types) AS job(id, type), LATERAL (SELECT * FROM job_types WHERE no = job.type LIMIT 1) t
    )
  );
END $$;

CREATE TABLE storejobs.job_types (
    no integer NOT NULL,
    id uuid NOT NULL,
    name text NOT NULL,
    description text NOT NULL,
    data_schema json,
    secret_fields text[] NOT NULL,
    recurring jsonb,
    limits jsonb
);

CREATE TABLE storejobs.schedules (
    tenant integer NOT NULL,
    type integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    base jsonb,
    override jsonb,
    data text DEFAULT '{}'::text NOT NULL,
    paused_until timestamp with time zone,
    revision integer DEFAULT 0 NOT NULL,
    triggers integer DEFAULT 0 NOT NULL,
    triggered_at timestamp with time zone,
    due_at timestamp with time zone,
    planned boolean DEFAULT false NOT NULL,
    last_job bigint,
    last_run_at timestamp with time zone,
    skips integer DEFAULT 0 NOT NULL,
    last_skipped_at timestamp with time zone,
    last_skip_cause text,
    alerted_for timestamp with time zone,
    error text
)
WITH (autovacuum_vacuum_scale_factor='0.05');

CREATE FUNCTION storejobs.describe_schedule(s storejobs.schedules, t storejobs.job_types) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  SELECT json_build_object(
    'id', s.id, 'tenant', s.tenant, 'type', s.type, 'jobTypeId', t.id, 'name', t.name,
    'description', t.description, 'recurring', t.recurring, 'base', s.base, 'override', s.override,
    'data', s.data, 'secretFields', t.secret_fields, 'revision', s.revision, 'triggers', s.triggers,
    'triggeredMsAgo', -storejobs.ms_until(s.triggered_at), 'stoppedBy', storejobs.stopped_by(s.tenant, s.type),
    'paused', coalesce(s.paused_until > now(), false),
    'pausedUntil', CASE WHEN s.paused_until > now() AND isfinite(s.paused_until)
      THEN storejobs.epoch_ms(s.paused_until) END,
    'dueAt', storejobs.epoch_ms(s.due_at), 'planned', s.planned,
    'lastRunAt', storejobs.epoch_ms(s.last_run_at), 'lastJobId', s.last_job::text,
    'skips', s.skips, 'lastSkippedAt', storejobs.epoch_ms(s.last_skipped_at), 'lastSkipCause', s.last_skip_cause,
    'error', s.error, 'tenantId', store.id, 'timeZone', store.time_zone
  )
  FROM storejobs.tenants store
  WHERE store.no = s.tenant
$$;

CREATE TABLE storejobs.tenants (
    no integer NOT NULL,
    id text COLLATE pg_catalog."C",
    name text NOT NULL,
    time_zone text NOT NULL,
    suspended boolean DEFAULT false NOT NULL,
    weight integer DEFAULT 1 NOT NULL,
    max_concurrency integer,
    removed_at timestamp with time zone
);

CREATE FUNCTION storejobs.describe_tenant(t storejobs.tenants) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  SELECT json_build_object(
    'id', t.id, 'name', t.name, 'timeZone', t.time_zone, 'suspended', t.suspended, 'weight', t.weight,
    'maxConcurrency', t.max_concurrency
  )
$$;

CREATE FUNCTION storejobs.describe_type(t storejobs.job_types) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  SELECT json_build_object(
    'no', t.no, 'id', t.id, 'name', t.name, 'description', t.description, 'dataSchema', t.data_schema,
    'secretFields', t.secret_fields, 'recurring', t.recurring
  )
$$;

CREATE FUNCTION storejobs.drop_history_partition(p_days double precision) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '100ms'
    SET "TimeZone" TO 'UTC'
    AS $_$
DECLARE
  v_name text;
  v_needed boolean;
BEGIN
  FOR v_name IN
    SELECT relname FROM pg_class
    WHERE relnamespace = 'storejobs'::regnamespace AND relname ~ '^history_succeeded_\d{8}$'
      AND right(relname, 8) < to_char(now() - p_days * interval '1 day', 'YYYYMMDD')
    ORDER BY relname
  LOOP
    EXECUTE format(
      'SELECT EXISTS (
         SELECT FROM (SELECT parent FROM awaiting UNION ALL SELECT parent FROM batches) child
         WHERE parent BETWEEN (SELECT min(id) FROM %1$I) AND (SELECT max(id) FROM %1$I)
           AND EXISTS (SELECT FROM %1$I WHERE id = child.parent OFFSET 0)
       )', v_name
    ) INTO v_needed;
    CONTINUE WHEN v_needed;
    -- In the order that outcomes take their locks, so as not to deadlock with them.
    LOCK TABLE ONLY history_succeeded;
    EXECUTE format('DROP TABLE %I', v_name);
    RETURN 'true';
  END LOOP;
  RETURN 'false';
END $_$;

CREATE FUNCTION storejobs.due_schedules(p_types integer[], p_limit integer) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN json_build_object(
    'now', floor(date_part('epoch', now()) * 1000),
    'recurring', (SELECT json_object_agg(no, recurring) FROM job_types WHERE no = ANY (p_types)),
    'due', ARRAY(
      SELECT json_build_array(
        s.ctid, s.xmin, type.no, s.id, store.id, store.time_zone, s.base::text, s.override::text,
        epoch_ms(s.due_at), s.planned
      )
      FROM unnest(p_types) AS type(no),
        LATERAL (
          SELECT ctid, xmin, * FROM schedules WHERE type = type.no AND due_at <= now() ORDER BY due_at LIMIT p_limit
        ) s,
        LATERAL (SELECT id, time_zone FROM tenants WHERE no = s.tenant LIMIT 1) store
      LIMIT p_limit
    ),
    'nextInMs', (
      SELECT ms_until(min(next.due_at))
      FROM unnest(p_types) AS type(no),
        LATERAL (SELECT due_at FROM schedules WHERE type = type.no AND due_at > now() ORDER BY due_at LIMIT 1) next
    )
  );
END $$;

CREATE FUNCTION storejobs.due_time(p_run_at double precision, p_delay double precision) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(to_timestamp(p_run_at / 1000), statement_timestamp() + p_delay * interval '1 ms')
$$;

CREATE FUNCTION storejobs.enable_plugin(p_tenant_id text, p_type integer, p_enabled boolean) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  SELECT no INTO v_tenant FROM tenants WHERE id = p_tenant_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN 'false';
  END IF;
  IF p_enabled THEN
    DELETE FROM disabled_plugins WHERE tenant = v_tenant AND type = p_type;
  ELSE
    INSERT INTO disabled_plugins VALUES (v_tenant, p_type) ON CONFLICT DO NOTHING;
  END IF;
  IF FOUND THEN
    UPDATE schedules s SET (due_at, planned) = (SELECT * FROM replan(s, false))
    WHERE tenant = v_tenant AND type + 0 = p_type;
  END IF;
  RETURN 'true';
END $$;

CREATE FUNCTION storejobs.end_cancelled(p_tenant integer, p_jobs storejobs.job[], p_reason text) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  IF p_jobs = '{}' THEN
    RETURN '[]';
  END IF;
  INSERT INTO history SELECT *, 'cancelled', NULL, statement_timestamp(), NULL, p_reason FROM unnest(p_jobs);
  RETURN jobs_ended(ARRAY(SELECT (tenant, id, 'cancelled', meta)::ending FROM unnest(p_jobs)))
    || ask_follow_up(p_tenant, 'parent', ARRAY(SELECT id FROM unnest(p_jobs)), NULL, 0);
END $$;

CREATE FUNCTION storejobs.end_claims(p_node integer) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '1s'
    AS $$
BEGIN
  IF pg_try_advisory_xact_lock(node_lock(), p_node) THEN
    RETURN;
  END IF;
  PERFORM pg_terminate_backend(pid)
  FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (node_lock()::oid, p_node::oid, 2) AND granted
    AND datname = current_database() AND usename = session_user AND wait_event_type = 'Client';
  PERFORM pg_advisory_xact_lock(node_lock(), p_node);
END $$;

CREATE FUNCTION storejobs.epoch_ms(p_time timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    AS $$
  SELECT (date_part('epoch', p_time) * 1000)::bigint
$$;

CREATE FUNCTION storejobs.failing_types(p_tenant_id text) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_week_ago timestamptz := now() - interval '7 days';
  v_unrolled timestamptz := (SELECT until FROM roll_up);
BEGIN
  RETURN to_json(ARRAY(
    WITH latest_error AS MATERIALIZED (
      SELECT job, at FROM attempt_errors
      WHERE tenant = v_tenant AND at > v_week_ago AND error ->> 'code' IS DISTINCT FROM 'job_interrupted'
      ORDER BY at DESC LIMIT 200
    ), lane AS MATERIALIZED (
      SELECT * FROM lanes_of(v_tenant)
    ), failure AS MATERIALIZED (
      (
        SELECT type, id, finished_at AS at FROM history_failed
        WHERE tenant = v_tenant AND finished_at > v_week_ago
        ORDER BY finished_at DESC LIMIT 1000
      )
      UNION ALL
      SELECT live.type, e.job, e.at
      FROM latest_error e, LATERAL (
        SELECT type FROM scheduled WHERE tenant = v_tenant AND id = e.job
        UNION ALL
        SELECT type FROM running WHERE tenant = v_tenant AND id = e.job
        UNION ALL
        SELECT lane.type FROM lane, LATERAL (
          SELECT FROM ready
          WHERE tenant = v_tenant AND type = lane.type AND priority = lane.priority AND id = e.job
          LIMIT 1
        ) enqueued
        LIMIT 1
      ) live
    ), suspect AS MATERIALIZED (
      SELECT latest.*, coalesce(
        (
          SELECT finished_at FROM history_succeeded
          WHERE tenant = v_tenant AND type = latest.type AND finished_at >= v_unrolled
          ORDER BY finished_at DESC LIMIT 1
        ),
        (SELECT at FROM last_successes WHERE tenant = v_tenant AND type = latest.type),
        '-infinity'
      ) AS succeeded_at
      FROM (SELECT DISTINCT ON (type) * FROM failure ORDER BY type, at DESC) latest
    )
    SELECT json_build_object(
      'jobTypeId', t.id, 'name', t.name, 'jobId', s.id::text,
      'error', (
        SELECT error ->> 'message' FROM attempt_errors WHERE tenant = v_tenant AND job = s.id ORDER BY no DESC LIMIT 1
      ),
      'since', epoch_ms(coalesce(first_error.at, s.at))
    )
    FROM suspect s,
      LATERAL (SELECT id, name FROM job_types WHERE no = s.type LIMIT 1) t,
      LATERAL (
        SELECT min(at) FILTER (WHERE at > s.succeeded_at) AS at FROM attempt_errors
        WHERE tenant = v_tenant AND job = ANY (ARRAY[
          (SELECT id FROM failure WHERE type = s.type AND at > s.succeeded_at ORDER BY at LIMIT 1),
          (
            SELECT id FROM history_failed
            WHERE tenant = v_tenant AND type = s.type AND finished_at > s.succeeded_at
            ORDER BY finished_at LIMIT 1
          )
        ])
      ) first_error
    WHERE s.at > s.succeeded_at AND NOT EXISTS (SELECT FROM disabled_plugins WHERE tenant = v_tenant AND type = s.type)
    ORDER BY s.at DESC
  ));
END $$;

CREATE FUNCTION storejobs.failure_groups(p_tenant_id text, p_most integer) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'jobTypeId', t.id, 'name', t.name, 'cause', g.cause, 'error', g.error, 'count', g.count,
      'firstAt', epoch_ms(g.first_at), 'lastAt', epoch_ms(g.last_at)
    )
    FROM (
      SELECT type, cause_of(error) AS cause, count(*), min(finished_at) AS first_at, max(finished_at) AS last_at,
             (array_agg(error ORDER BY finished_at DESC))[1] AS error
      FROM (
        SELECT type, error, finished_at FROM history_failed
        WHERE tenant = v_tenant ORDER BY finished_at DESC LIMIT p_most
      ) latest
      GROUP BY 1, 2
    ) g, LATERAL (SELECT id, name FROM job_types WHERE no = g.type LIMIT 1) t
    ORDER BY g.count DESC, g.last_at DESC
  ));
END $$;

CREATE FUNCTION storejobs.find_answers(p_tenants text[], p_keys text[]) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT (
      SELECT json_build_object('fingerprint', k.fingerprint, 'answer', k.answer)
      FROM idempotency_keys k
      WHERE k.tenant = (SELECT no FROM tenants WHERE id = wanted.tenant) AND k.key = wanted.key
    )
    FROM unnest(p_tenants, p_keys) AS wanted(tenant, key)
  ));
END $$;

CREATE FUNCTION storejobs.find_batch(p_tenant_id text, p_id bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN (SELECT describe_batch(b) FROM batches b WHERE tenant = tenant_no(p_tenant_id) AND id = p_id);
END $$;

CREATE FUNCTION storejobs.find_each_job(p_tenants text[], p_ids bigint[]) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN to_json(ARRAY(SELECT find_job(tenant, id) FROM unnest(p_tenants, p_ids) AS wanted(tenant, id)));
END $$;

CREATE FUNCTION storejobs.find_job(p_tenant_id text, p_id bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN (
    SELECT json_build_object(
      'jobTypeId', t.id, 'name', t.name, 'state', j.state, 'data', j.data, 'meta', j.meta,
      'priority', j.priority, 'attempts', j.attempts, 'result', j.result, 'error', j.error,
      'createdAt', epoch_ms(j.created_at), 'scheduledAt', epoch_ms(j.run_at),
      'startedAt', epoch_ms(j.started_at), 'finishedAt', epoch_ms(j.finished_at),
      'errors', ARRAY(
        SELECT json_build_object('attempt', attempt, 'at', epoch_ms(at), 'error', error)
        FROM attempt_errors WHERE tenant = v_tenant AND job = p_id ORDER BY no DESC LIMIT 1000
      ),
      'logs', ARRAY(
        SELECT json_build_object('attempt', attempt, 'at', epoch_ms(at), 'message', message)
        FROM job_logs WHERE tenant = v_tenant AND job = p_id ORDER BY no DESC LIMIT 1000
      ),
      'progress', (SELECT progress FROM job_progress WHERE tenant = v_tenant AND job = p_id),
      'childIds', ARRAY(SELECT job::text FROM continuations WHERE tenant = v_tenant AND parent = p_id ORDER BY continuations.job LIMIT 1000)
    )
    FROM (
      SELECT * FROM finished_jobs(v_tenant, ARRAY[p_id])
      UNION ALL
      SELECT (job).*, state, started_at, NULL, NULL, NULL FROM live_jobs(v_tenant, ARRAY[p_id])
      LIMIT 1
    ) j, LATERAL (SELECT * FROM job_types WHERE no = j.type LIMIT 1) t
  );
END $$;

CREATE FUNCTION storejobs.find_type(p_id uuid) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN (SELECT describe_type(t) FROM job_types t WHERE id = p_id);
END $$;

CREATE TABLE storejobs.history (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    attempts integer NOT NULL,
    priority integer NOT NULL,
    data text NOT NULL,
    meta jsonb,
    state text NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone NOT NULL,
    result text,
    error text
)
PARTITION BY LIST (state);

CREATE FUNCTION storejobs.finished_jobs(p_tenant integer, p_ids bigint[]) RETURNS SETOF storejobs.history
    LANGUAGE sql STABLE
    AS $$
  SELECT * FROM storejobs.history WHERE id = ANY (p_ids) AND tenant + 0 = p_tenant
$$;

CREATE FUNCTION storejobs.fire_schedules(p_rows tid[], p_writers xid[], p_runs text[], p_next double precision[], p_missed boolean[], p_errors text[]) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_fired int;
  v_hints jsonb;
  v_further job[];
BEGIN
  WITH checked AS MATERIALIZED (
    SELECT s.*, plan.runs::float8[] AS runs, plan.next, plan.missed, plan.error,
           plan.runs <> '{}' AND still_going(s.tenant, s.type, s.last_job) AS overlapping
    FROM unnest(p_rows, p_writers, p_runs, p_next, p_missed, p_errors)
           AS plan(at, writer, runs, next, missed, error),
         LATERAL (
           SELECT ctid AS at, tenant, type, id, data, last_job
           FROM schedules WHERE ctid = plan.at AND xmin = plan.writer FOR UPDATE SKIP LOCKED
         ) s
  ), fired AS MATERIALIZED (
    SELECT *, ARRAY(SELECT nextval('job_ids') FROM unnest(runs) WHERE NOT overlapping) AS ids FROM checked
  ), moved AS (
    UPDATE schedules s
    SET due_at = to_timestamp(f.next / 1000), planned = f.error IS NULL, error = f.error,
        last_job = coalesce(f.ids[cardinality(f.ids)], s.last_job),
        last_run_at = coalesce(to_timestamp(f.runs[cardinality(f.ids)] / 1000), s.last_run_at),
        skips = s.skips + (f.overlapping OR f.missed)::int,
        last_skipped_at = CASE WHEN f.overlapping OR f.missed THEN now() ELSE s.last_skipped_at END,
        last_skip_cause = CASE WHEN f.overlapping THEN 'overlap' WHEN f.missed THEN 'missed' ELSE s.last_skip_cause END
    FROM fired f
    WHERE s.ctid = f.at
  ), enqueued AS (
    INSERT INTO ready
    SELECT ids[1], now(), to_timestamp(runs[1] / 1000), tenant, type, 0, 0, data, jsonb_build_object('schedule', id)
    FROM fired
    WHERE ids <> '{}'
  ), hurried AS (
    UPDATE scheduled SET run_at = now()
    WHERE ctid = ANY (ARRAY(
      SELECT j.ctid FROM checked c, LATERAL (
        SELECT ctid FROM scheduled
        WHERE tenant = c.tenant AND id = c.last_job AND attempts > coalesce((meta ->> 'spent')::int, 0)
        FOR UPDATE SKIP LOCKED
      ) j
      WHERE c.overlapping
    ))
    RETURNING id
  )
  SELECT count(*),
         coalesce(jsonb_agg(jsonb_build_array('ready', tenant, type, 0, ids[1])) FILTER (WHERE ids <> '{}'), '[]')
           || CASE WHEN EXISTS (SELECT FROM hurried) THEN '[["due", 0]]' ELSE '[]' END::jsonb,
         -- Further runs that make up for an outage each follow the one before.
         ARRAY(
           SELECT (
             ids[n], now(), to_timestamp(runs[n] / 1000), tenant, type, 0, 0, data,
             jsonb_build_object('schedule', id, 'after', ids[n - 1], 'always', true)
           )::job
           FROM fired, generate_series(2, cardinality(ids)) n
         )
  INTO v_fired, v_hints, v_further
  FROM fired;
  RETURN json_build_object('fired', v_fired, 'hints', v_hints || admit_new(v_further));
END $$;

CREATE TABLE storejobs.awaiting (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    attempts integer NOT NULL,
    priority integer NOT NULL,
    data text NOT NULL,
    meta jsonb,
    parent bigint,
    order_key text COLLATE pg_catalog."C",
    key_unchecked boolean NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='5000', autovacuum_vacuum_cost_delay='1', vacuum_truncate='false');

CREATE FUNCTION storejobs.first_in_line(p_tenant integer, p_key text) RETURNS SETOF storejobs.awaiting
    LANGUAGE sql STABLE
    AS $$
  SELECT * FROM storejobs.awaiting
  WHERE tenant = p_tenant AND order_key BETWEEN p_key AND p_key
  ORDER BY order_key, id LIMIT 1
$$;

CREATE FUNCTION storejobs.follow_up(p_after integer) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := p_after;
  v_hints jsonb := '[]';
BEGIN
  LOOP
    v_tenant := (SELECT tenant FROM follow_ups WHERE tenant > v_tenant ORDER BY tenant LIMIT 1);
    EXIT WHEN v_tenant IS NULL;
    IF pg_try_advisory_xact_lock(workflow_lock(), v_tenant) THEN
      v_hints := v_hints || follow_up_tenant(v_tenant);
    ELSE
      v_hints := v_hints || follow_up_in(5);
    END IF;
    EXIT WHEN clock_timestamp() > statement_timestamp() + interval '20 ms';
  END LOOP;
  RETURN json_build_object('after', v_tenant, 'hints', v_hints);
END $$;

CREATE FUNCTION storejobs.follow_up_in(p_ms integer) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_array(jsonb_build_array('follow-up', p_ms))
$$;

CREATE FUNCTION storejobs.follow_up_tenant(p_tenant integer) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  c_rows CONSTANT int := 100;
  v_kind text;
  v_taken follow_ups[];
  v_ids bigint[];
  v_hints jsonb := '[]';
BEGIN
  FOREACH v_kind IN ARRAY '{cancel,return,retake,count,parent,order}'::text[] LOOP
    CONTINUE WHEN NOT EXISTS (SELECT FROM follow_ups WHERE tenant = p_tenant AND kind = v_kind);
    WITH taken AS (
      DELETE FROM follow_ups f
      WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM follow_ups WHERE tenant = p_tenant AND kind = v_kind ORDER BY no LIMIT c_rows
      ))
      RETURNING f
    )
    SELECT array_agg(f) INTO v_taken FROM taken;
    v_ids := ARRAY(SELECT DISTINCT unnest(ids) FROM unnest(v_taken));

    CASE v_kind
      WHEN 'cancel' THEN v_hints := v_hints || cancel_committed(p_tenant, v_ids);
      WHEN 'count' THEN v_hints := v_hints || add_counts(p_tenant, v_taken);
      WHEN 'parent' THEN v_hints := v_hints || release_children(p_tenant, v_ids);
      WHEN 'order' THEN
        v_hints := v_hints || give_turns(p_tenant, ARRAY(SELECT DISTINCT unnest(keys) FROM unnest(v_taken)));
      ELSE v_hints := v_hints || check_keys(p_tenant, v_ids, v_kind);
    END CASE;
    IF cardinality(v_taken) = c_rows THEN
      v_hints := v_hints || follow_up_in(0);
    END IF;
  END LOOP;
  RETURN v_hints;
END $$;

CREATE FUNCTION storejobs.forget_jobs(p_tenant integer, p_ids bigint[]) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_id bigint;
BEGIN
  FOREACH v_id IN ARRAY p_ids LOOP
    DELETE FROM attempt_errors WHERE tenant = p_tenant AND job = v_id;
    DELETE FROM job_progress WHERE tenant = p_tenant AND job = v_id;
    DELETE FROM job_checkpoints WHERE tenant = p_tenant AND job = v_id;
    DELETE FROM job_logs WHERE tenant = p_tenant AND job = v_id;
    DELETE FROM continuations WHERE tenant = p_tenant AND parent = v_id;
  END LOOP;
END $$;

CREATE FUNCTION storejobs.give_turns(p_tenant integer, p_keys text[]) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  c_most CONSTANT int := 500;
  v_keys text[] := p_keys[:c_most];
  v_holders bigint[] := ARRAY(
    SELECT (SELECT job FROM order_turns WHERE tenant = p_tenant AND key = wanted.key) FROM unnest(v_keys) AS wanted(key)
  );
  v_next bigint[];
  v_jobs job[];
  v_locked text[];
BEGIN
  v_next := ARRAY(
    SELECT next.id
    FROM (
      SELECT unnest(v_keys) AS key
      EXCEPT
      SELECT (job).meta ->> 'order' FROM live_jobs(p_tenant, v_holders) WHERE state <> 'awaiting'
    ) free, first_in_line(p_tenant, free.key) next
    WHERE next.parent IS NULL AND NOT next.key_unchecked
  );

  IF v_next <> '{}' THEN
    v_jobs := ARRAY(SELECT j FROM take_awaiting(p_tenant, v_next) j);
    INSERT INTO order_turns SELECT p_tenant, meta ->> 'order', id FROM unnest(v_jobs)
    ON CONFLICT (tenant, key) DO UPDATE SET job = excluded.job, used_at = now();
    IF cardinality(v_jobs) < cardinality(v_next) THEN
      v_locked := v_keys;
    END IF;
  END IF;

  RETURN place(v_jobs)
    || ask_follow_up(p_tenant, 'order', NULL, p_keys[c_most + 1:], 0) || ask_again(p_tenant, 'order', NULL, v_locked);
END $$;

CREATE FUNCTION storejobs.hint_for(p_tenant integer, p_type integer, p_priority integer, p_id bigint, p_run_at timestamp with time zone) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN p_run_at <= statement_timestamp()
    THEN jsonb_build_array('ready', p_tenant, p_type, p_priority, p_id)
    ELSE jsonb_build_array('due', storejobs.ms_until(p_run_at))
  END
$$;

CREATE FUNCTION storejobs.hold_attempt(p_tenant integer, p_id bigint, p_node integer, p_claim bigint) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  SET LOCAL idle_in_transaction_session_timeout = '15s';
  PERFORM FROM running WHERE tenant = p_tenant AND id = p_id AND node = p_node AND claim = p_claim FOR KEY SHARE;
  IF NOT FOUND THEN
    RAISE 'Job % is no longer held by this attempt', p_id USING ERRCODE = 'SJ001';
  END IF;
END $$;

CREATE FUNCTION storejobs.in_force(s storejobs.schedules, p_recurring jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT s.base IS NOT NULL
    OR coalesce(p_recurring ->> 'scope' = CASE s.tenant WHEN 0 THEN 'platform' ELSE 'tenant' END, false)
$$;

CREATE FUNCTION storejobs.in_process_schedules(p_tenants integer[], p_types integer[]) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object('version', s.xmin, 'row', describe_schedule(s.whole, t.whole))
    FROM unnest(p_tenants, p_types) AS wanted(tenant, type),
      LATERAL (SELECT t AS whole, id::text FROM job_types t WHERE no = wanted.type LIMIT 1) t,
      LATERAL (SELECT xmin, s AS whole FROM schedules s WHERE tenant = wanted.tenant AND id = t.id LIMIT 1) s
    WHERE in_force(s.whole, (t.whole).recurring)
  ));
END $$;

CREATE FUNCTION storejobs.in_process_versions(p_types integer[], p_stamp text) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_stamp text := (SELECT concat(count(*), ':', sum(xmin::text::bigint)) FROM schedules WHERE type = ANY (p_types));
BEGIN
  IF v_stamp = p_stamp THEN
    RETURN NULL;
  END IF;
  RETURN json_build_object('stamp', v_stamp, 'versions', ARRAY(
    SELECT json_build_array(s.tenant, s.type, s.xmin)
    FROM job_types t, LATERAL (SELECT xmin, s AS whole, tenant, type FROM schedules s WHERE type = t.no OFFSET 0) s
    WHERE t.no = ANY (p_types) AND (s.whole).base IS NULL AND in_force(s.whole, t.recurring)
  ));
END $$;

CREATE FUNCTION storejobs.is_awaited(p_first bigint, p_last bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN EXISTS (SELECT FROM awaiting WHERE parent BETWEEN p_first AND p_last)
    OR EXISTS (SELECT FROM batches WHERE parent BETWEEN p_first AND p_last);
END $$;

CREATE FUNCTION storejobs.is_live(p_tenant integer, p_id bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN EXISTS (SELECT FROM live_jobs(p_tenant, ARRAY[p_id]));
END $$;

CREATE FUNCTION storejobs.is_needed(p_tenant integer, p_id bigint, p_meta jsonb) RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN is_awaited(p_id, p_id) OR EXISTS (
    SELECT FROM batches
    WHERE tenant = p_tenant AND id = (p_meta ->> 'batch')::bigint AND (finished_at IS NULL OR is_awaited(id, id))
  );
END $$;

CREATE FUNCTION storejobs.is_served(p_type integer) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT EXISTS (
    SELECT FROM storejobs.nodes WHERE p_type = ANY (types) AND NOT gone AND beat_at + timeout >= now()
  )
$$;

CREATE TABLE storejobs.job_keys (
    tenant integer NOT NULL,
    type integer NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    job bigint,
    priority integer,
    used_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='80');

CREATE FUNCTION storejobs.is_waiting(k storejobs.job_keys) RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN EXISTS (SELECT FROM scheduled WHERE tenant = k.tenant AND id = k.job)
    OR EXISTS (SELECT FROM ready WHERE tenant = k.tenant AND type = k.type AND priority = k.priority AND id = k.job)
    OR EXISTS (SELECT FROM awaiting WHERE tenant = k.tenant AND id = k.job);
END $$;

CREATE FUNCTION storejobs.job_exists(p_tenant integer, p_id bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN EXISTS (SELECT FROM finished_jobs(p_tenant, ARRAY[p_id])) OR is_live(p_tenant, p_id);
END $$;

CREATE FUNCTION storejobs.jobs_ended(p_ended storejobs.ending[]) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_hints jsonb := '[]';
BEGIN
  INSERT INTO follow_ups (tenant, kind, ids, keys, counts)
  SELECT tenant, 'count', ARRAY[id], NULL::text[], ARRAY[succeeded, failed, cancelled] FROM count_by_batch(p_ended)
  UNION ALL
  SELECT tenant, 'order', NULL, array_agg(meta ->> 'order'), NULL
  FROM unnest(p_ended) WHERE meta ? 'order' GROUP BY tenant;
  IF FOUND THEN
    v_hints := follow_up_in(0);
  END IF;
  RETURN v_hints || to_jsonb(ARRAY(SELECT jsonb_build_array('ended', id) FROM unnest(p_ended) WHERE meta ? 'reply'));
END $$;

CREATE FUNCTION storejobs.jobs_from(p_tenants text[], p_ids bigint[], p_types integer[], p_priorities integer[], p_run_at double precision[], p_delays double precision[], p_data text, p_metas text) RETURNS SETOF storejobs.job
    LANGUAGE sql STABLE
    AS $$
  SELECT j.id, statement_timestamp(), storejobs.due_time(j.run_at, j.delay),
         (SELECT no FROM storejobs.tenants WHERE id = j.tenant), j.type, 0, j.priority, j.data, j.meta::jsonb
  FROM unnest(
    p_tenants, p_ids, p_types, p_priorities, p_run_at, p_delays,
    string_to_array(p_data, E'\n'), string_to_array(p_metas, E'\n')
  ) AS j(tenant, id, type, priority, run_at, delay, data, meta)
$$;

CREATE FUNCTION storejobs.key_holder(p_tenant_id text, p_type integer, p_key text, p_lock boolean) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  IF p_lock THEN
    PERFORM FROM job_keys WHERE tenant = v_tenant AND type = p_type AND key = p_key FOR UPDATE;
  END IF;
  RETURN (SELECT to_json(job) FROM job_keys WHERE tenant = v_tenant AND type = p_type AND key = p_key);
END $$;

CREATE FUNCTION storejobs.lanes_after(p_tenant integer, p_type integer, p_priority integer, p_last_tenant integer) RETURNS TABLE(tenant integer, type integer, priority integer, first_id bigint)
    LANGUAGE sql STABLE
    AS $$
  WITH RECURSIVE lane(tenant, type, priority, id) AS (
    SELECT p_tenant, p_type, p_priority, NULL::bigint
    UNION ALL
    SELECT next.*
    FROM lane, LATERAL (
      SELECT r.tenant, r.type, r.priority, r.id
      FROM storejobs.ready r
      WHERE (r.tenant, r.type, r.priority) > (lane.tenant, lane.type, lane.priority)
        AND r.tenant <= p_last_tenant
      ORDER BY r.tenant, r.type, r.priority, r.id
      LIMIT 1
    ) next
  )
  SELECT * FROM lane WHERE id IS NOT NULL
$$;

CREATE FUNCTION storejobs.lanes_of(p_tenant integer) RETURNS TABLE(tenant integer, type integer, priority integer, first_id bigint)
    LANGUAGE sql STABLE
    AS $$
  SELECT * FROM storejobs.lanes_after(p_tenant, 0, 0, p_tenant)
$$;

CREATE TABLE storejobs.audit_trail (
    tenant integer NOT NULL,
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    before json,
    after json
);

CREATE FUNCTION storejobs.latest_audit_rows(p_tenant_id text, p_before bigint, p_limit integer) RETURNS SETOF storejobs.audit_trail
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN QUERY
    SELECT * FROM audit_trail WHERE tenant = v_tenant AND id < coalesce(p_before, 9223372036854775807)
    ORDER BY id DESC LIMIT p_limit;
END $$;

CREATE FUNCTION storejobs.latest_batches(p_tenant_id text, p_before bigint, p_limit integer) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN to_json(ARRAY(
    SELECT describe_batch(b) FROM batches b WHERE tenant = v_tenant AND id < coalesce(p_before, 9223372036854775807)
    ORDER BY id DESC LIMIT p_limit
  ));
END $$;

CREATE TABLE storejobs.event_log (
    tenant integer NOT NULL,
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    job bigint,
    event_type text NOT NULL,
    category text NOT NULL,
    message text NOT NULL
);

CREATE FUNCTION storejobs.latest_log_lines(p_tenant_id text, p_event_type text, p_before bigint, p_limit integer) RETURNS SETOF storejobs.event_log
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN QUERY
    SELECT * FROM event_log
    WHERE tenant = v_tenant AND id < coalesce(p_before, 9223372036854775807)
      AND event_type = coalesce(p_event_type, event_type)
    ORDER BY id DESC LIMIT p_limit;
END $$;

CREATE FUNCTION storejobs.lease_retention(p_held text, p_ms double precision) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_lease timestamptz;
BEGIN
  UPDATE retention_lease SET until = clock_timestamp() + p_ms * interval '1 ms'
  WHERE one AND CASE WHEN p_held IS NULL THEN until <= now() ELSE until = p_held::timestamptz END
  RETURNING until INTO v_lease;
  RETURN to_json(v_lease);
END $$;

CREATE FUNCTION storejobs.list_events(p_tenant_id text, p_from bigint, p_before bigint, p_limit integer) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN to_json(ARRAY(
    SELECT describe_event(e) FROM events e
    WHERE tenant = v_tenant AND id >= p_from AND id < p_before
    ORDER BY id DESC
    LIMIT p_limit
  ));
END $$;

CREATE FUNCTION storejobs.list_schedules(p_tenant_id text, p_id text) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_ids text[] := CASE WHEN p_id IS NULL THEN ARRAY(SELECT id FROM schedules WHERE tenant = v_tenant)
                       ELSE ARRAY[p_id] END;
BEGIN
  IF v_tenant IS NULL THEN
    RETURN NULL;
  END IF;
  RETURN to_json(ARRAY(
    SELECT json_build_object(
      'row', describe_schedule(s, t.t),
      'now', epoch_ms(now()),
      'served', is_served(s.type),
      'lastJob', CASE WHEN s.last_job IS NOT NULL THEN (
        SELECT to_json(j) FROM (
          SELECT state, error FROM finished_jobs(v_tenant, ARRAY[s.last_job])
          UNION ALL
          SELECT state, NULL FROM live_jobs(v_tenant, ARRAY[s.last_job])
          LIMIT 1
        ) j
      ) END,
      'nodeRuns', ARRAY(
        SELECT json_build_object(
          'node', (SELECT name FROM nodes WHERE id = r.node), 'startedAt', epoch_ms(r.started_at),
          'finishedAt', epoch_ms(r.finished_at), 'skips', r.skips, 'error', r.error
        )
        FROM in_process_runs r WHERE r.tenant = v_tenant AND r.type = s.type ORDER BY r.node
      )
    )
    FROM schedules s, LATERAL (SELECT t FROM job_types t WHERE no = s.type LIMIT 1) t
    WHERE s.tenant = v_tenant AND s.id = ANY (v_ids) AND in_force(s, (t.t).recurring)
    ORDER BY (t.t).name, s.id
  ));
END $$;

CREATE FUNCTION storejobs.live_jobs(p_tenant integer, p_ids bigint[]) RETURNS TABLE(job storejobs.job, state text, started_at timestamp with time zone)
    LANGUAGE sql STABLE
    AS $$
  SELECT found.* FROM unnest(p_ids) AS wanted(id), LATERAL (
    SELECT (id, created_at, run_at, tenant, type, attempts, priority, data, meta)::storejobs.job, 'processing', started_at
    FROM storejobs.running WHERE tenant = p_tenant AND id = wanted.id
    UNION ALL
    SELECT ROW(s.*)::storejobs.job, 'scheduled', NULL FROM storejobs.scheduled s WHERE tenant = p_tenant AND id = wanted.id
    UNION ALL
    SELECT (id, created_at, run_at, tenant, type, attempts, priority, data, meta)::storejobs.job, 'awaiting', NULL
    FROM storejobs.awaiting WHERE tenant = p_tenant AND id = wanted.id
    LIMIT 1
  ) found
  UNION ALL
  SELECT ROW(r.*)::storejobs.job, 'enqueued', NULL
  FROM storejobs.lanes_of(p_tenant) lane, LATERAL (
    SELECT ready.* FROM unnest(p_ids) AS wanted(id), LATERAL (
      SELECT * FROM storejobs.ready
      WHERE tenant = lane.tenant AND type = lane.type AND priority = lane.priority AND id = wanted.id
      LIMIT 1
    ) ready
    WHERE wanted.id >= lane.first_id
    OFFSET 0
  ) r
$$;

CREATE FUNCTION storejobs.load_checkpoint(p_tenant integer, p_id bigint) RETURNS text
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN (SELECT '[' || checkpoint || ']' FROM job_checkpoints WHERE tenant = p_tenant AND job = p_id);
END $$;

CREATE FUNCTION storejobs.lock_key_holder(k storejobs.job_keys) RETURNS storejobs.job
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  j job;
BEGIN
  -- If the job moves on while we wait for its row, look again.
  WHILE is_waiting(k) LOOP
    SELECT * INTO j FROM scheduled WHERE tenant = k.tenant AND id = k.job FOR UPDATE;
    EXIT WHEN FOUND;
    SELECT * INTO j FROM ready
    WHERE tenant = k.tenant AND type = k.type AND priority = k.priority AND id = k.job FOR UPDATE;
    EXIT WHEN FOUND;
    SELECT * INTO j FROM awaiting WHERE tenant = k.tenant AND id = k.job FOR UPDATE;
    EXIT WHEN FOUND;
  END LOOP;
  RETURN j;
END $$;

CREATE FUNCTION storejobs.lock_routing() RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM FROM routing WHERE one FOR UPDATE;
END $$;

CREATE FUNCTION storejobs.members_of(p_tenant_id text, p_id bigint, p_after bigint, p_limit integer, p_only_failed boolean) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_page bigint[] := ARRAY(
    SELECT job FROM batch_members WHERE tenant = v_tenant AND batch = p_id AND job > p_after ORDER BY job LIMIT p_limit
  );
BEGIN
  RETURN json_build_object(
    'last', v_page[p_limit],
    'ids', CASE WHEN p_only_failed THEN ARRAY(SELECT id FROM history_failed WHERE id = ANY (v_page)) ELSE v_page END
  );
END $$;

CREATE FUNCTION storejobs.ms_until(p_time timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    AS $$
  SELECT ceil(date_part('epoch', p_time - statement_timestamp()) * 1000)::bigint
$$;

CREATE FUNCTION storejobs.node_lock() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT hashtext('storejobs.node')
$$;

CREATE FUNCTION storejobs.note_parents(p_tenants integer[], p_ids bigint[]) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  IF (SELECT is_awaited(min(id), max(id)) FROM unnest(p_ids) id) THEN
    INSERT INTO follow_ups (tenant, kind, ids)
    SELECT tenant, 'parent', array_agg(id) FROM unnest(p_tenants, p_ids) AS j(tenant, id)
    WHERE is_awaited(id, id)
    GROUP BY tenant;
    IF FOUND THEN
      RETURN follow_up_in(0);
    END IF;
  END IF;
  RETURN '[]';
END $$;

CREATE FUNCTION storejobs.parent_kind(p_tenant_id text, p_id bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN (SELECT to_json(CASE WHEN is_batch THEN 'batch' ELSE 'job' END) FROM parent_states(v_tenant, ARRAY[p_id]) LIMIT 1);
END $$;

CREATE FUNCTION storejobs.parent_states(p_tenant integer, p_ids bigint[]) RETURNS TABLE(id bigint, is_batch boolean, state text, result text, error text)
    LANGUAGE sql STABLE
    AS $$
  SELECT id, true, storejobs.batch_state(b),
         json_build_object('total', total, 'succeeded', succeeded, 'failed', failed, 'cancelled', cancelled)::text, NULL
  FROM unnest(p_ids) AS wanted(no), LATERAL (
    SELECT b, b.* FROM storejobs.batches b WHERE tenant = p_tenant AND id = wanted.no LIMIT 1
  ) batch
  UNION ALL
  SELECT id, false, state, result, error FROM storejobs.finished_jobs(p_tenant, p_ids)
  UNION ALL
  SELECT (job).id, false, state, NULL, NULL FROM storejobs.live_jobs(p_tenant, p_ids)
$$;

CREATE FUNCTION storejobs.place(p_jobs storejobs.job[]) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  IF coalesce(cardinality(p_jobs), 0) = 0 THEN
    RETURN '[]';
  END IF;
  INSERT INTO ready SELECT * FROM unnest(p_jobs) WHERE run_at <= statement_timestamp();
  INSERT INTO scheduled SELECT * FROM unnest(p_jobs) WHERE run_at > statement_timestamp();
  RETURN to_jsonb(ARRAY(
    SELECT hint_for(tenant, type, priority, min(id), min(run_at))
    FROM unnest(p_jobs)
    GROUP BY tenant, type, priority, run_at <= statement_timestamp()
  ));
END $$;

CREATE FUNCTION storejobs.probe(p_column integer, p_value integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT p_column = ANY (ARRAY[p_value])
$$;

CREATE FUNCTION storejobs.promote(p_limit integer, p_run_at timestamp with time zone, p_id bigint) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_oldest tid[];
  v_newest tid[];
  v_reached timestamptz;
  v_reached_id bigint;
  v_hints jsonb;
BEGIN
  SELECT array_agg(ctid), max(run_at), (array_agg(id))[p_limit] INTO v_oldest, v_reached, v_reached_id
  FROM (
    SELECT ctid, run_at, id FROM scheduled WHERE (run_at, id) > (p_run_at, p_id) AND run_at <= now()
    ORDER BY run_at, id LIMIT p_limit FOR UPDATE SKIP LOCKED
  ) due;

  IF cardinality(v_oldest) = p_limit THEN
    v_newest := ARRAY(
      SELECT ctid FROM scheduled WHERE run_at <= now() AND run_at > greatest(v_reached, now() - interval '1 s')
      ORDER BY run_at DESC, id DESC LIMIT p_limit / 10 FOR UPDATE SKIP LOCKED
    );
  ELSE
    SELECT now(), 0 INTO v_reached, v_reached_id;
  END IF;

  IF v_oldest IS NOT NULL THEN
    WITH due AS (
      DELETE FROM scheduled WHERE ctid = ANY (v_oldest || v_newest) RETURNING *
    ), moved AS (
      INSERT INTO ready SELECT * FROM due
    )
    SELECT to_jsonb(ARRAY(
      SELECT hint_for(tenant, type, priority, min(id), now()) FROM due GROUP BY tenant, type, priority
    )) INTO v_hints;
  END IF;

  RETURN json_build_object(
    'hints', coalesce(v_hints, '[]'),
    'reached', json_build_array(v_reached, v_reached_id),
    'nextInMs', CASE WHEN cardinality(v_oldest) = p_limit THEN 0
      ELSE (SELECT ms_until(min(run_at)) FROM scheduled WHERE run_at > now()) END
  );
END $$;

CREATE FUNCTION storejobs.purge_tenant(p_no integer, p_limit integer) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $_$
DECLARE
  v_table regclass;
  v_count int;
  v_more boolean := false;
BEGIN
  UPDATE running SET cancelling = true
  WHERE tenant = p_no
    AND id = ANY (ARRAY(SELECT id FROM running WHERE tenant = p_no AND NOT cancelling FOR NO KEY UPDATE SKIP LOCKED));

  FOR v_table IN
    SELECT c.oid FROM pg_class c
    WHERE c.relnamespace = 'storejobs'::regnamespace AND c.relkind = 'r' AND c.relname <> 'running'
      AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant')
  LOOP
    EXECUTE format(
      'DELETE FROM %1$s WHERE ctid = ANY (ARRAY(SELECT ctid FROM %1$s WHERE tenant = $1 LIMIT $2 FOR UPDATE SKIP LOCKED))',
      v_table
    ) USING p_no, p_limit;
    GET DIAGNOSTICS v_count = ROW_COUNT;
    v_more := v_more OR v_count = p_limit;
  END LOOP;
  RETURN to_json(v_more);
END $_$;

CREATE FUNCTION storejobs.put_schedule(p_tenant_id text, p_id text, p_type integer, p_base jsonb, p_data text) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int;
  v_before schedules;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  -- Without this lock, resuming the store or enabling the plugin could miss the new row, and leave it stopped.
  SELECT no INTO v_tenant FROM tenants WHERE id = p_tenant_id FOR SHARE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  INSERT INTO schedules (tenant, type, id) VALUES (v_tenant, p_type, p_id) ON CONFLICT DO NOTHING;
  SELECT * INTO v_before FROM schedules WHERE tenant = v_tenant AND id = p_id FOR UPDATE;

  UPDATE schedules SET type = p_type, base = p_base, data = p_data, revision = revision + 1
  WHERE tenant = v_tenant AND id = p_id AND (type, base, data) IS DISTINCT FROM (p_type, p_base, p_data);

  IF (v_before.type, v_before.base) IS DISTINCT FROM (p_type, p_base) THEN
    UPDATE schedules s SET (due_at, planned) = (SELECT * FROM replan(s, override IS NOT NULL)), error = NULL
    WHERE tenant = v_tenant AND id = p_id;
  END IF;
  RETURN 'true';
END $$;

CREATE FUNCTION storejobs.queue_heads(p_tenant_id text) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_object('jobTypeId', t.id, 'name', t.name, 'served', is_served(t.no), 'since', epoch_ms(head.due))
    FROM (
      SELECT lane.type, min(greatest(job.run_at, job.created_at)) AS due
      FROM lanes_of(v_tenant) lane, LATERAL (
        SELECT run_at, created_at FROM ready
        WHERE tenant = lane.tenant AND type = lane.type AND priority = lane.priority AND id = lane.first_id
        LIMIT 1
      ) job
      GROUP BY lane.type
    ) head, LATERAL (SELECT * FROM job_types WHERE no = head.type LIMIT 1) t
    WHERE NOT EXISTS (SELECT FROM disabled_plugins WHERE tenant = v_tenant AND type = head.type)
    ORDER BY head.due
  ));
END $$;

CREATE FUNCTION storejobs.read_replies(p_ids bigint[]) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN to_json(ARRAY(SELECT json_build_array(id, state, result, error) FROM history WHERE id = ANY (p_ids)));
END $$;

CREATE FUNCTION storejobs.read_routing() RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN json_build_object(
    'version', (SELECT version FROM routing WHERE one),
    'exchanges', ARRAY(SELECT json_build_object('name', name, 'kind', kind) FROM exchanges ORDER BY name),
    'subscribers', ARRAY(
      SELECT json_build_object(
        'type', s.type, 'jobTypeId', t.id, 'name', t.name, 'bindings', s.bindings, 'secretFields', s.secret_fields
      )
      FROM subscriptions s, LATERAL (SELECT * FROM job_types WHERE no = s.type LIMIT 1) t
      WHERE s.active AND s.bindings <> '[]'
      ORDER BY s.type, s.digest
    )
  );
END $$;

CREATE FUNCTION storejobs.record_in_process_runs(p_node integer, p_runs json) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM FROM nodes WHERE id = p_node FOR KEY SHARE;
  IF FOUND THEN
    INSERT INTO in_process_runs
    SELECT p_node, tenant, type, to_timestamp("startedAt" / 1000), to_timestamp("finishedAt" / 1000), skips, error
    FROM json_to_recordset(p_runs)
      AS run(tenant int, type int, "startedAt" float8, "finishedAt" float8, skips int, error text)
    WHERE (SELECT id FROM tenants WHERE no = run.tenant) IS NOT NULL
    ON CONFLICT (tenant, type, node) DO UPDATE
    SET started_at = excluded.started_at, finished_at = excluded.finished_at, skips = excluded.skips,
        error = excluded.error;
  END IF;
END $$;

CREATE FUNCTION storejobs.recount(p_tenant integer, p_id bigint, p_succeeded integer, p_failed integer, p_cancelled integer) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_ended boolean;
  v_was_ended boolean;
BEGIN
  UPDATE batches b
  SET succeeded = succeeded + p_succeeded, failed = failed + p_failed, cancelled = cancelled + p_cancelled
  WHERE tenant = p_tenant AND id = p_id
  RETURNING batch_state(b) NOT IN ('awaiting', 'processing'), finished_at IS NOT NULL INTO v_ended, v_was_ended;
  IF v_ended <> v_was_ended THEN
    UPDATE batches SET finished_at = CASE WHEN v_ended THEN now() END WHERE tenant = p_tenant AND id = p_id;
  END IF;
  RETURN ask_follow_up(p_tenant, 'parent', CASE WHEN v_ended THEN ARRAY[p_id] END, NULL, 0);
END $$;

CREATE FUNCTION storejobs.recurrence_changed(p_type integer, p_before jsonb) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  t job_types := (SELECT t FROM job_types t WHERE no = p_type);
  -- In-process runs leave no mark on the row, so nothing is owed from before a change of context.
  v_keep_owed boolean := coalesce(p_before -> 'context' = t.recurring -> 'context', true);
BEGIN
  INSERT INTO schedules (tenant, type, id)
  SELECT no, p_type, t.id FROM tenants
  WHERE id IS NOT NULL AND t.recurring ->> 'scope' = CASE no WHEN 0 THEN 'platform' ELSE 'tenant' END
  ON CONFLICT DO NOTHING;

  UPDATE schedules s SET (due_at, planned) = (SELECT * FROM replan(s, v_keep_owed)), error = NULL
  WHERE type = p_type;
END $$;

CREATE FUNCTION storejobs.register_types(p_types json) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  t record;
  v_before job_types;
  v_no int;
  v_numbers int[] := '{}';
BEGIN
  PERFORM pg_advisory_xact_lock(catalogue_lock(), 0);
  FOR t IN
    SELECT * FROM json_to_recordset(p_types) AS t(
      id uuid, name text, description text, "dataSchema" json, "secretFields" text[], recurring jsonb, limits jsonb
    )
  LOOP
    SELECT * INTO v_before FROM job_types WHERE id = t.id;
    v_no := v_before.no;
    IF v_no IS NULL THEN
      INSERT INTO job_types (id, name, description, secret_fields) VALUES (t.id, '', '', '{}')
      RETURNING no INTO v_no;
    END IF;
    UPDATE job_types
    SET name = t.name, description = t.description, data_schema = t."dataSchema",
        secret_fields = t."secretFields", recurring = t.recurring, limits = t.limits
    WHERE no = v_no;
    INSERT INTO registrations VALUES (v_no, now()) ON CONFLICT (type) DO UPDATE SET renewed_at = now();

    IF v_before.recurring IS DISTINCT FROM t.recurring THEN
      PERFORM recurrence_changed(v_no, v_before.recurring);
    END IF;
    v_numbers := v_numbers || v_no;
  END LOOP;
  RETURN to_json(v_numbers);
END $$;

CREATE FUNCTION storejobs.relatives_of_batch(p_tenant_id text, p_id bigint, p_limit integer) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN json_build_object(
    'members', ARRAY(SELECT job FROM batch_members WHERE tenant = v_tenant AND batch = p_id ORDER BY job LIMIT p_limit),
    'nextJobs', ARRAY(SELECT job FROM continuations WHERE tenant = v_tenant AND parent = p_id ORDER BY job LIMIT p_limit),
    'nextBatches', ARRAY(
      SELECT describe_batch(b)
      FROM (SELECT b FROM batches b WHERE tenant = v_tenant AND id > p_id ORDER BY id LIMIT 10000) later
      WHERE (b).meta -> 'after' = to_jsonb(p_id)
      LIMIT p_limit
    )
  );
END $$;

CREATE FUNCTION storejobs.release_batches(p_tenant integer, p_parent bigint, p_state text) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_id bigint;
  v_hints jsonb := '[]';
BEGIN
  FOR v_id IN
    UPDATE batches SET parent = NULL, cancel_asked = cancel_asked OR (p_state <> 'succeeded' AND NOT meta ? 'always')
    WHERE parent = p_parent AND (p_state <> 'failed' OR meta ? 'always')
    RETURNING id
  LOOP
    v_hints := v_hints || recount(p_tenant, v_id, 0, 0, 0);
  END LOOP;
  RETURN v_hints;
END $$;

CREATE FUNCTION storejobs.release_children(p_tenant integer, p_parents bigint[]) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  c_most CONSTANT int := 500;
  v_unsettled bigint[];
  v_children job[];
  v_released job[] := '{}';
  v_more bigint[] := '{}';
  v_locked bigint[] := '{}';
  v_hints jsonb := '[]';
  p record;
BEGIN
  p_parents := ARRAY(SELECT id FROM unnest(p_parents) id WHERE is_awaited(id, id));
  v_more := p_parents[c_most + 1:];
  p_parents := p_parents[:c_most];
  -- A running parent that can be locked is not being settled, so its settle will come later and see the child.
  v_unsettled := ARRAY(
    SELECT j.id FROM unnest(p_parents) AS wanted(id), LATERAL (
      SELECT id FROM running WHERE tenant = p_tenant AND id = wanted.id FOR KEY SHARE SKIP LOCKED
    ) j
  );

  FOR p IN
    SELECT DISTINCT ON (id) id, is_batch, coalesce(state, 'deleted') AS state, result, error
    FROM (
      SELECT * FROM parent_states(p_tenant, p_parents)
      UNION ALL
      SELECT unnest(p_parents), NULL, NULL, NULL, NULL
    ) s
    ORDER BY id, s.state NULLS LAST
  LOOP
    IF p.state = 'processing' AND NOT p.is_batch AND p.id <> ALL (v_unsettled) THEN
      v_locked := v_locked || p.id;
    END IF;
    CONTINUE WHEN p.state NOT IN ('succeeded', 'failed', 'cancelled', 'deleted');
    IF cardinality(v_released) >= c_most THEN
      v_more := v_more || p.id;
      CONTINUE;
    END IF;

    WITH taken AS (
      DELETE FROM awaiting
      WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM awaiting
        WHERE parent = p.id AND NOT key_unchecked AND (p.state <> 'failed' OR meta ? 'always')
        ORDER BY id LIMIT c_most FOR UPDATE SKIP LOCKED
      ))
      RETURNING *
    )
    SELECT ARRAY(
      SELECT (
        id, created_at, CASE WHEN meta ? 'schedule' THEN run_at ELSE greatest(run_at, now()) END,
        tenant, type, attempts, priority, data,
        CASE WHEN p.state <> 'succeeded' AND NOT meta ? 'always' THEN meta
          ELSE meta || jsonb_build_object('parent', jsonb_build_object('state', p.state, 'result', p.result, 'error', p.error))
        END
      )::job
      FROM taken
    ) INTO v_children;

    IF p.state = 'succeeded' THEN
      v_released := v_released || v_children;
    ELSE
      v_released := v_released || ARRAY(SELECT j FROM unnest(v_children) j WHERE j.meta ? 'always');
      v_hints := v_hints || end_cancelled(
        p_tenant, ARRAY(SELECT j FROM unnest(v_children) j WHERE NOT j.meta ? 'always'),
        format('It was waiting for %s, which was %s.', p.id, p.state)
      );
    END IF;

    CONTINUE WHEN NOT is_awaited(p.id, p.id);
    v_hints := v_hints || release_batches(p_tenant, p.id, p.state);
    IF cardinality(v_children) = c_most THEN
      v_more := v_more || p.id;
    ELSIF EXISTS (
      SELECT FROM awaiting WHERE parent = p.id AND NOT key_unchecked AND (p.state <> 'failed' OR meta ? 'always')
    ) THEN
      v_locked := v_locked || p.id;
    END IF;
  END LOOP;

  RETURN v_hints || admit(v_released, NULL)
    || ask_follow_up(p_tenant, 'parent', v_more, NULL, 0) || ask_again(p_tenant, 'parent', v_locked, NULL);
END $$;

CREATE FUNCTION storejobs.remove_exchange(p_name text) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_subscribers text[];
BEGIN
  PERFORM lock_routing();
  v_subscribers := ARRAY(
    SELECT DISTINCT t.name FROM subscriptions s JOIN job_types t ON t.no = s.type
    WHERE s.active AND s.bindings @> jsonb_build_array(jsonb_build_object('exchange', p_name))
  );
  DELETE FROM exchanges WHERE name = p_name AND v_subscribers = '{}';
  IF NOT FOUND THEN
    RETURN json_build_object('removed', false, 'subscribers', v_subscribers);
  END IF;
  PERFORM routing_changed();
  RETURN json_build_object('removed', true, 'subscribers', v_subscribers);
END $$;

CREATE FUNCTION storejobs.remove_schedule(p_tenant_id text, p_id text) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  DELETE FROM schedules WHERE tenant = tenant_no(p_tenant_id) AND id = p_id AND base IS NOT NULL;
  RETURN to_json(FOUND);
END $$;

CREATE FUNCTION storejobs.remove_tenant(p_id text) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_no int;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  UPDATE tenants SET id = NULL, name = '', suspended = true, removed_at = now() WHERE id = p_id
  RETURNING no INTO v_no;
  DELETE FROM schedules WHERE tenant = v_no;
  RETURN to_json(v_no);
END $$;

CREATE FUNCTION storejobs.renew_registrations(p_types json, p_lapse_ms integer) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_same int[];
  v_different int[];
BEGIN
  SELECT array_agg(no) FILTER (WHERE (t.recurring, t.limits) IS NOT DISTINCT FROM (mine.recurring, mine.limits)),
         array_agg(no) FILTER (WHERE (t.recurring, t.limits) IS DISTINCT FROM (mine.recurring, mine.limits))
  INTO v_same, v_different
  FROM json_to_recordset(p_types) AS mine(no int, recurring jsonb, limits jsonb) JOIN job_types t USING (no);

  -- A locked row is being renewed by someone else, and waiting for it could deadlock.
  UPDATE registrations SET renewed_at = now()
  WHERE type = ANY (ARRAY(SELECT type FROM registrations WHERE type = ANY (v_same) FOR UPDATE SKIP LOCKED));

  RETURN to_json(ARRAY(
    SELECT type FROM registrations
    WHERE type = ANY (v_different) AND renewed_at < now() - p_lapse_ms * interval '1 ms'
  ));
END $$;

CREATE FUNCTION storejobs.renew_subscriptions(p_types integer[], p_digests text[], p_lease_ms double precision) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_lease interval := p_lease_ms * interval '1 ms';
BEGIN
  UPDATE subscriptions SET held_until = now() + v_lease
  WHERE ctid = ANY (ARRAY(
    SELECT s.ctid FROM unnest(p_types, p_digests) AS v(type, digest) JOIN subscriptions s USING (type, digest)
    WHERE s.active AND s.held_until BETWEEN now() AND now() + v_lease * 0.7
    FOR UPDATE OF s SKIP LOCKED
  ));

  RETURN to_json(EXISTS (
    SELECT FROM unnest(p_types, p_digests) AS v(type, digest) LEFT JOIN subscriptions mine USING (type, digest)
    WHERE mine.active IS NOT TRUE OR mine.held_until < now()
       OR EXISTS (SELECT FROM subscriptions other WHERE other.type = v.type AND supersedes(mine, other))
  ));
END $$;

CREATE FUNCTION storejobs.replace_waiting(p_old storejobs.job, p_new storejobs.job) RETURNS storejobs.job[]
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  DELETE FROM job_checkpoints WHERE tenant = p_old.tenant AND job = p_old.id;
  DELETE FROM scheduled WHERE tenant = p_old.tenant AND id = p_old.id;
  IF NOT FOUND THEN
    DELETE FROM ready WHERE tenant = p_old.tenant AND type = p_old.type AND priority = p_old.priority AND id = p_old.id;
  END IF;
  IF FOUND THEN
    RETURN ARRAY[p_new];
  END IF;
  UPDATE awaiting SET data = p_new.data, run_at = p_new.run_at, priority = p_new.priority, meta = p_new.meta
  WHERE tenant = p_old.tenant AND id = p_old.id;
  RETURN '{}';
END $$;

CREATE FUNCTION storejobs.replacement(p_old storejobs.job, p_new storejobs.job) RETURNS storejobs.job
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  p_new.id := p_old.id;
  p_new.created_at := p_old.created_at;
  p_new.attempts := p_old.attempts;
  p_new.meta := jsonb_strip_nulls(
    p_old.meta - 'crashes' || jsonb_build_object('spent', nullif(p_old.attempts, 0), 'context', p_new.meta -> 'context')
  );
  RETURN p_new;
END $$;

CREATE FUNCTION storejobs.replan(s storejobs.schedules, p_keep_owed boolean) RETURNS TABLE(due_at timestamp with time zone, planned boolean)
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  -- Not now(): an occurrence that has fired since the transaction began would be planned a second time.
  v_moment timestamptz := date_trunc('milliseconds', clock_timestamp());
BEGIN
  planned := false;
  IF s.paused_until = 'infinity' OR stopped_by(s.tenant, s.type) IS NOT NULL
    OR NOT in_force(s, (SELECT recurring FROM job_types WHERE no = s.type))
  THEN
    due_at := NULL;
  ELSIF p_keep_owed AND s.due_at <= v_moment THEN
    due_at := s.due_at;
    planned := s.planned;
  ELSE
    due_at := greatest(v_moment, s.paused_until - interval '1 ms');
  END IF;
  RETURN NEXT;
END $$;

CREATE FUNCTION storejobs.reply_priority() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT 1001
$$;

CREATE FUNCTION storejobs.reserve_ids(p_count integer) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM FROM tenants WHERE no = 0 FOR KEY SHARE;
  RETURN to_json(ARRAY(SELECT nextval('job_ids') FROM generate_series(1, p_count)));
END $$;

CREATE FUNCTION storejobs.retire_node(p_node integer, p_died boolean) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_hints jsonb;
BEGIN
  PERFORM end_claims(p_node);
  UPDATE nodes SET gone = true WHERE id = p_node AND (gone OR NOT p_died OR beat_at + timeout < now());
  IF NOT FOUND THEN
    RETURN '[]';
  END IF;
  v_hints := take_back(p_node, NULL, p_died);
  DELETE FROM nodes WHERE id = p_node AND NOT EXISTS (SELECT FROM running WHERE node = p_node);
  RETURN v_hints;
EXCEPTION WHEN lock_not_available THEN
  -- Its claim may be waiting behind that of another silent node. The next beat names it again.
  RETURN '[]';
END $$;

CREATE FUNCTION storejobs.retire_subscriptions(p_type integer) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM lock_routing();
  IF is_served(p_type) THEN
    RETURN 'false';
  END IF;
  UPDATE subscriptions SET active = false WHERE type = p_type AND active;
  IF FOUND THEN
    PERFORM routing_changed();
  END IF;
  RETURN 'true';
END $$;

CREATE FUNCTION storejobs.retry_jobs(p_tenant_id text, p_ids bigint[]) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_refused bigint[];
  v_hurried job[];
  v_revived job[];
  v_endings ending[];
  b record;
BEGIN
  PERFORM pg_advisory_xact_lock(workflow_lock(), v_tenant);
  v_hurried := ARRAY(
    SELECT (id, created_at, now(), tenant, type, attempts, priority, data, meta)::job FROM take_scheduled(v_tenant, p_ids)
  );
  v_refused := ARRAY(
    SELECT id FROM finished_jobs(v_tenant, p_ids)
    WHERE state <> 'succeeded' AND id < (SELECT job FROM order_turns WHERE tenant = v_tenant AND key = meta ->> 'order')
  );

  WITH revived AS (
    DELETE FROM history
    WHERE state IN ('failed', 'cancelled') AND id = ANY (p_ids) AND tenant + 0 = v_tenant AND id <> ALL (v_refused)
    RETURNING *
  )
  SELECT array_agg((
           id, created_at, now(), tenant, type, attempts, priority, data,
           coalesce(meta - 'crashes', '{}') || jsonb_build_object('spent', attempts)
         )::job),
         array_agg((tenant, id, state, meta)::ending)
  INTO v_revived, v_endings
  FROM revived;

  FOR b IN SELECT * FROM count_by_batch(v_endings) LOOP
    UPDATE batches SET cancel_asked = false WHERE tenant = v_tenant AND id = b.id;
    PERFORM recount(v_tenant, b.id, 0, -b.failed, -b.cancelled);
  END LOOP;

  RETURN json_build_object(
    'changed', ARRAY(SELECT id FROM unnest(v_hurried || v_revived)),
    'refused', v_refused,
    'moving', ARRAY(
      SELECT id FROM unnest(p_ids) AS wanted(id)
      WHERE EXISTS (SELECT FROM scheduled WHERE tenant = v_tenant AND id = wanted.id OFFSET 0)
    ),
    'hints', place(v_hurried) || admit(v_revived, 'retake')
  );
END $$;

CREATE FUNCTION storejobs.roll_up_runs(p_every interval) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  c_longest_span CONSTANT interval := '6 hours';
  v_from timestamptz;
  v_settled timestamptz;
  v_until timestamptz;
BEGIN
  SELECT until INTO v_from FROM roll_up WHERE until < now() - p_every FOR UPDATE SKIP LOCKED;
  IF NOT FOUND THEN
    RETURN 'false';
  END IF;

  -- A run is stamped before it is committed, so the watermark stays behind every open transaction, for up
  -- to ten minutes. The five seconds are for those of other roles, whose start we may not see.
  SELECT greatest(least(now() - interval '5 seconds', min(xact_start)), now() - interval '10 minutes')
  INTO v_settled
  FROM pg_stat_activity
  WHERE datname = current_database() AND backend_type = 'client backend';
  v_until := least(v_settled, v_from + c_longest_span);
  IF v_until <= v_from THEN
    RETURN 'false';
  END IF;

  WITH run AS MATERIALIZED (
    SELECT store.no AS tenant, r.*
    FROM tenants store, LATERAL runs_between(store.no, v_from, v_until) r
    WHERE store.id IS NOT NULL
  ), kept(minutes, since) AS (
    VALUES (1, now() - interval '2 hours'), (15, now() - interval '8 days')
  ), counted AS (
    INSERT INTO run_counts AS c
    SELECT tenant, minutes, date_bin(minutes * interval '1 minute', minute, 'epoch'), sum(succeeded), sum(failed)
    FROM run JOIN kept ON minute >= since + interval '15 minutes'
    GROUP BY 1, 2, 3
    ON CONFLICT (tenant, minutes, starts_at) DO UPDATE
    SET succeeded = c.succeeded + excluded.succeeded, failed = c.failed + excluded.failed
  ), expired AS (
    -- A store's counts grow only when it runs something, so that is when they are trimmed.
    DELETE FROM run_counts
    WHERE ctid = ANY (ARRAY(
      SELECT old.ctid
      FROM (SELECT DISTINCT tenant FROM run) busy, kept, LATERAL (
        SELECT ctid FROM run_counts
        WHERE tenant = busy.tenant AND minutes = kept.minutes AND starts_at < kept.since - interval '15 minutes'
        OFFSET 0
      ) old
    ))
  )
  INSERT INTO last_successes
  SELECT tenant, type, max(last_at) FROM run WHERE type IS NOT NULL GROUP BY 1, 2
  ON CONFLICT (tenant, type) DO UPDATE SET at = excluded.at;

  UPDATE roll_up SET until = v_until;
  RETURN to_json(v_until < v_settled);
END $$;

CREATE FUNCTION storejobs.routing_changed() RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  UPDATE routing SET version = greatest(version + 1, epoch_ms(clock_timestamp())) WHERE one;
END $$;

CREATE FUNCTION storejobs.runs_between(p_tenant integer, p_from timestamp with time zone, p_until timestamp with time zone) RETURNS TABLE(minute timestamp with time zone, type integer, succeeded bigint, failed bigint, last_at timestamp with time zone)
    LANGUAGE sql STABLE
    AS $$
  SELECT date_bin('1 minute', finished_at, 'epoch'), type, count(*), 0, max(finished_at)
  FROM storejobs.history_succeeded
  WHERE tenant = p_tenant AND finished_at >= p_from AND finished_at < p_until
  GROUP BY 1, 2
  UNION ALL
  SELECT date_bin('1 minute', at, 'epoch'), NULL, 0, count(*), NULL
  FROM storejobs.attempt_errors
  WHERE tenant = p_tenant AND at >= p_from AND at < p_until
    AND error ->> 'code' IS DISTINCT FROM 'job_interrupted'
  GROUP BY 1
$$;

CREATE FUNCTION storejobs.save_checkpoint(p_tenant integer, p_id bigint, p_node integer, p_claim bigint, p_checkpoint text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM hold_attempt(p_tenant, p_id, p_node, p_claim);
  INSERT INTO job_checkpoints VALUES (p_tenant, p_id, p_checkpoint)
  ON CONFLICT (tenant, job) DO UPDATE SET checkpoint = excluded.checkpoint;
END $$;

CREATE FUNCTION storejobs.settle(p_node integer, p_tenants integer[], p_ids bigint[], p_claims bigint[], p_outcomes text[], p_delays double precision[], p_details text) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_hints jsonb;
  v_keyed job[];
  v_watched ending[];
BEGIN
  WITH ended AS (
    DELETE FROM running r
    USING unnest(p_tenants, p_ids, p_claims, p_outcomes, p_delays, string_to_array(p_details, E'\n', ''))
      AS o(tenant, id, claim, outcome, delay, detail)
    WHERE probe(r.tenant, o.tenant) AND r.id = o.id AND r.node = p_node AND r.claim = o.claim
    RETURNING r.*, o.delay,
      CASE WHEN r.cancelling THEN 'cancelled' ELSE o.outcome END AS outcome,
      CASE WHEN o.outcome = 'succeeded' THEN o.detail END AS result,
      CASE WHEN o.outcome <> 'succeeded' THEN o.detail::json END AS error
  ), finished AS (
    INSERT INTO history
    SELECT id, created_at, run_at, tenant, type, attempts, priority, data, meta,
           outcome, started_at, statement_timestamp(), result, error ->> 'message'
    FROM ended
    WHERE outcome IN ('succeeded', 'failed', 'cancelled')
  ), unusual AS MATERIALIZED (
    -- One pass sets aside all but plain successes, which need nothing more.
    SELECT * FROM ended WHERE outcome <> 'succeeded' OR meta ?| '{batch,order,reply}'
  ), noted AS (
    INSERT INTO attempt_errors (tenant, job, attempt, error)
    SELECT tenant, id, attempts, error FROM unusual WHERE error IS NOT NULL
  ), unfinished AS (
    SELECT id, created_at,
           coalesce(statement_timestamp() + delay * interval '1 ms', run_at) AS run_at,
           tenant, type,
           CASE WHEN outcome = 'retry' THEN attempts ELSE attempts - 1 END AS attempts,
           priority, data, count_crash(meta, outcome) AS meta
    FROM unusual
    WHERE outcome NOT IN ('succeeded', 'failed', 'cancelled')
  ), due AS (
    INSERT INTO ready SELECT * FROM unfinished WHERE run_at <= statement_timestamp() AND meta -> 'key' IS NULL
  ), later AS (
    INSERT INTO scheduled SELECT * FROM unfinished WHERE run_at > statement_timestamp() AND meta -> 'key' IS NULL
  )
  SELECT
    to_jsonb(ARRAY(
      SELECT hint_for(tenant, type, priority, min(id), min(run_at))
      FROM unfinished
      GROUP BY tenant, type, priority, run_at <= statement_timestamp()
    )),
    ARRAY(SELECT u::job FROM unfinished u WHERE meta ? 'key'),
    ARRAY(
      SELECT (tenant, id, outcome, meta)::ending FROM unusual
      WHERE outcome = 'failed' OR (meta ?| '{batch,order,reply}' AND outcome IN ('succeeded', 'cancelled'))
    )
  INTO v_hints, v_keyed, v_watched;

  IF v_keyed <> '{}' THEN
    v_hints := v_hints || admit(v_keyed, 'return');
  END IF;
  IF v_watched <> '{}' THEN
    v_hints := v_hints || jobs_ended(v_watched) || alert_failures(v_watched);
  END IF;
  RETURN v_hints || note_parents(p_tenants, p_ids);
END $$;

CREATE FUNCTION storejobs.soonest_jobs(p_tenant_id text, p_limit integer, p_most integer) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  RETURN to_json(ARRAY(
    WITH job AS MATERIALIZED (SELECT id, type, run_at FROM scheduled WHERE tenant = v_tenant LIMIT p_most + 1)
    SELECT json_build_object('id', id::text, 'name', (SELECT name FROM job_types WHERE no = type), 'at', epoch_ms(run_at))
    FROM job
    WHERE (SELECT count(*) FROM job) <= p_most
      AND type <> ALL (ARRAY(SELECT type FROM disabled_plugins WHERE tenant = v_tenant))
    ORDER BY run_at, job.id
    LIMIT p_limit
  ));
END $$;

CREATE FUNCTION storejobs.still_going(p_tenant integer, p_type integer, p_job bigint) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT p_job IS NOT NULL AND (
    EXISTS (SELECT FROM storejobs.running WHERE tenant = p_tenant AND id = p_job)
    OR EXISTS (SELECT FROM storejobs.scheduled WHERE tenant = p_tenant AND id = p_job)
    OR EXISTS (SELECT FROM storejobs.awaiting WHERE tenant = p_tenant AND id = p_job)
    OR EXISTS (SELECT FROM storejobs.ready WHERE tenant = p_tenant AND type = p_type AND priority = 0 AND id = p_job)
  )
$$;

CREATE FUNCTION storejobs.stopped_by(p_tenant integer, p_type integer) RETURNS text
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN CASE
    WHEN (SELECT suspended FROM tenants WHERE no = p_tenant) THEN 'suspended'
    WHEN EXISTS (SELECT FROM disabled_plugins WHERE tenant = p_tenant AND type = p_type) THEN 'disabled'
  END;
END $$;

CREATE FUNCTION storejobs.store_answers(p_tenants text[], p_keys text[], p_fingerprints text[], p_answers text) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  INSERT INTO idempotency_keys (tenant, key, fingerprint, answer)
  SELECT store.no, given.key, given.fingerprint, given.answer::json
  FROM unnest(p_tenants, p_keys, p_fingerprints, string_to_array(p_answers, E'\n'))
      AS given(tenant, key, fingerprint, answer),
    LATERAL (SELECT no FROM tenants WHERE id = given.tenant LIMIT 1) store;
  RETURN NULL;
END $$;

CREATE FUNCTION storejobs.store_subscriptions(p_exchanges json, p_versions json, p_lease_ms double precision) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_clash json := declare_exchanges(p_exchanges);
  v_until timestamptz := now() + coalesce(p_lease_ms, 0) * interval '1 ms';
  v record;
  v_mine subscriptions;
  v_changed boolean := false;
BEGIN
  IF v_clash IS NOT NULL THEN
    RETURN v_clash;
  END IF;

  FOR v IN
    SELECT * FROM json_to_recordset(p_versions) AS v(type int, digest text, bindings jsonb, "secretFields" text[])
  LOOP
    SELECT * INTO v_mine FROM subscriptions WHERE type = v.type AND digest = v.digest;
    CONTINUE WHEN NOT v_mine.active AND p_lease_ms IS NULL;
    v_changed := v_changed OR v_mine.active IS NOT TRUE;

    -- A version that comes back long after it was retired is a new deploy, not a straggler.
    INSERT INTO subscriptions AS s
    VALUES (v.type, v.digest, v.bindings, v."secretFields", true, now(), now(), v_until)
    ON CONFLICT (type, digest) DO UPDATE
    SET active = true,
        deployed_at = CASE WHEN s.active OR s.held_until > now() - deploy_window() THEN s.deployed_at ELSE now() END,
        held_since = CASE WHEN s.held_until < now() THEN now() ELSE s.held_since END,
        held_until = greatest(s.held_until, v_until)
    RETURNING * INTO v_mine;

    UPDATE subscriptions other SET active = false
    WHERE p_lease_ms IS NOT NULL AND type = v.type AND supersedes(v_mine, other);
    v_changed := v_changed OR FOUND;
  END LOOP;

  IF v_changed THEN
    PERFORM routing_changed();
  END IF;
  RETURN NULL;
END $$;

CREATE TABLE storejobs.subscriptions (
    type integer NOT NULL,
    digest text NOT NULL COLLATE pg_catalog."C",
    bindings jsonb NOT NULL,
    secret_fields text[] NOT NULL,
    active boolean NOT NULL,
    deployed_at timestamp with time zone NOT NULL,
    held_since timestamp with time zone NOT NULL,
    held_until timestamp with time zone NOT NULL
);

CREATE FUNCTION storejobs.supersedes(p_mine storejobs.subscriptions, p_other storejobs.subscriptions) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT p_other.active AND p_other.digest <> p_mine.digest AND CASE
    WHEN p_other.deployed_at < p_mine.deployed_at THEN p_other.held_until < now()
    ELSE greatest(p_other.held_until, p_mine.held_since) < now() - storejobs.deploy_window()
  END
$$;

CREATE FUNCTION storejobs.sweep(p_tenant integer, p_type integer, p_priority integer, p_limit integer) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT json_build_array(tenant, type, priority, first_id)
    FROM lanes_after(p_tenant, p_type, p_priority, 2147483647)
    LIMIT p_limit
  ));
END $$;

CREATE FUNCTION storejobs.take_awaiting(p_tenant integer, p_ids bigint[]) RETURNS SETOF storejobs.job
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN QUERY DELETE FROM awaiting
    WHERE ctid = ANY (ARRAY(
      SELECT j.ctid FROM unnest(p_ids) AS wanted(id), LATERAL (
        SELECT ctid FROM awaiting WHERE tenant = p_tenant AND id = wanted.id FOR UPDATE SKIP LOCKED
      ) j
    ))
    RETURNING id, created_at, run_at, tenant, type, attempts, priority, data, meta;
END $$;

CREATE FUNCTION storejobs.take_back(p_node integer, p_claim bigint, p_died boolean) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  c_most_crashes CONSTANT int := 5;
  c_interrupted CONSTANT text := json_build_object('name', 'StoreJobsError', 'code', 'job_interrupted',
    'message', 'The process that held the job died. The attempt was not counted.');
  c_crashed CONSTANT text := json_build_object('name', 'StoreJobsError', 'code', 'job_crashed',
    'message', format('The process died %s times while running the job, so it was given up.', c_most_crashes));
  v_on_trial bigint := (SELECT on_trial FROM nodes WHERE id = p_node);
  v record;
BEGIN
  SELECT array_agg(tenant) AS tenants, array_agg(id) AS ids, array_agg(claim) AS claims,
         array_agg(outcome) AS outcomes,
         string_agg(
           CASE outcome WHEN 'released' THEN '' WHEN 'failed' THEN c_crashed ELSE c_interrupted END, E'\n'
         ) AS details
  INTO v
  FROM (
    SELECT tenant, id, claim,
           CASE WHEN NOT p_died THEN 'released'
                WHEN id IS DISTINCT FROM v_on_trial THEN 'lost'
                WHEN (meta ->> 'crashes')::int + 1 >= c_most_crashes THEN 'failed'
                ELSE 'crashed' END AS outcome
    FROM running
    WHERE node = p_node AND claim = coalesce(p_claim, claim)
    FOR UPDATE SKIP LOCKED
  ) held;
  RETURN settle(p_node, v.tenants, v.ids, v.claims, v.outcomes, NULL, v.details);
END $$;

CREATE FUNCTION storejobs.take_jobs(p_node integer, p_claim bigint, p_limited boolean, p_first_lane integer, p_tenants integer[], p_types integer[], p_priorities integer[], p_from bigint[], p_counts integer[], OUT jobs text, OUT count integer) RETURNS record
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  WITH taken AS (
    DELETE FROM ready
    USING unnest(p_tenants, p_types, p_priorities, p_from, p_counts)
            WITH ORDINALITY AS lane(tenant, type, priority, first_id, wanted, n),
          LATERAL (
            SELECT r.ctid
            FROM ready r
            WHERE r.tenant = lane.tenant AND r.type = lane.type AND r.priority = lane.priority
              AND r.id >= lane.first_id
            ORDER BY r.id
            LIMIT lane.wanted
            FOR UPDATE SKIP LOCKED
          ) picked
    WHERE ready.ctid = picked.ctid
    RETURNING ready.*, lane.n
  ), started AS (
    INSERT INTO running
    SELECT id, created_at, run_at, tenant, type, attempts + 1, priority, data, meta, p_node, p_claim,
           statement_timestamp(), p_limited
    FROM taken
  )
  SELECT '[' || string_agg(
           CASE WHEN octet_length(data) > 4096 OR octet_length(meta #>> '{parent,result}') > 4096
             THEN concat_ws(',', p_first_lane + n - 1, id, attempts + 1, epoch_ms(run_at), 'null', meta - 'parent')
             ELSE concat_ws(',', p_first_lane + n - 1, id, attempts + 1, epoch_ms(run_at), data, meta)
           END,
           '],['
         ) || ']',
         count(*)
  INTO jobs, count
  FROM taken;
END $$;

CREATE FUNCTION storejobs.take_ready(p_tenant integer, p_ids bigint[]) RETURNS SETOF storejobs.job
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN QUERY DELETE FROM ready
    WHERE ctid = ANY (ARRAY(
      SELECT r.ctid FROM lanes_of(p_tenant) lane, unnest(p_ids) AS wanted(id), LATERAL (
        SELECT ctid FROM ready
        WHERE tenant = lane.tenant AND type = lane.type AND priority = lane.priority AND id = wanted.id
        FOR UPDATE SKIP LOCKED
      ) r
    ))
    RETURNING *;
END $$;

CREATE FUNCTION storejobs.take_scheduled(p_tenant integer, p_ids bigint[]) RETURNS SETOF storejobs.job
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN QUERY DELETE FROM scheduled
    WHERE ctid = ANY (ARRAY(
      SELECT j.ctid FROM unnest(p_ids) AS wanted(id), LATERAL (
        SELECT ctid FROM scheduled WHERE tenant = p_tenant AND id = wanted.id FOR UPDATE SKIP LOCKED
      ) j
    ))
    RETURNING *;
END $$;

CREATE FUNCTION storejobs.tenant_no(p_id text) RETURNS integer
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN (SELECT no FROM tenants WHERE id = p_id);
END $$;

CREATE FUNCTION storejobs.trigger_schedule(p_tenant_id text, p_id text, p_triggers integer, p_in_process boolean) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  s schedules;
  v_hints jsonb := '[]';
BEGIN
  SELECT * INTO s FROM schedules WHERE tenant = tenant_no(p_tenant_id) AND id = p_id FOR UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  IF s.triggers <> p_triggers THEN
    NULL;
  ELSIF p_in_process THEN
    UPDATE schedules SET triggers = triggers + 1, triggered_at = now() WHERE tenant = s.tenant AND id = s.id;
    v_hints := '[["schedules"]]';
  ELSIF still_going(s.tenant, s.type, s.last_job) THEN
    IF EXISTS (SELECT FROM scheduled WHERE tenant = s.tenant AND id = s.last_job) THEN
      v_hints := retry_jobs(p_tenant_id, ARRAY[s.last_job]) -> 'hints';
    END IF;
  ELSE
    UPDATE schedules SET triggers = triggers + 1, last_job = nextval('job_ids'), last_run_at = now()
    WHERE tenant = s.tenant AND id = s.id
    RETURNING * INTO s;
    v_hints := place(ARRAY[
      (s.last_job, now(), now(), s.tenant, s.type, 0, 0, s.data, jsonb_build_object('schedule', s.id))::job
    ]);
  END IF;
  RETURN json_build_object('jobId', s.last_job::text, 'hints', v_hints);
END $$;

CREATE FUNCTION storejobs.try_cancel(p_tenant integer, p_ids bigint[], p_running boolean, OUT changed bigint[], OUT moving bigint[], OUT hints jsonb) RETURNS record
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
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
        SELECT id FROM running WHERE tenant = p_tenant AND id = wanted.id FOR NO KEY UPDATE SKIP LOCKED
      ) j
    );
  END IF;
  FOREACH v_id IN ARRAY v_marked LOOP
    UPDATE running SET cancelling = true WHERE tenant = p_tenant AND id = v_id AND NOT cancelling;
  END LOOP;
  IF v_marked <> '{}' THEN
    hints := hints || '[["cancel"]]';
  END IF;

  changed := ARRAY(SELECT id FROM unnest(v_jobs)) || v_marked;
  moving := ARRAY(SELECT unnest(p_ids) EXCEPT SELECT unnest(changed));
  IF moving <> '{}' THEN
    moving := ARRAY(SELECT (job).id FROM live_jobs(p_tenant, moving));
  END IF;
END $$;

CREATE FUNCTION storejobs.use_api_tokens(p_hashes text[]) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  UPDATE api_tokens SET last_used_at = now()
  WHERE id = ANY (ARRAY(
    SELECT id FROM api_tokens
    WHERE secret_hash = ANY (p_hashes) AND (last_used_at IS NULL OR last_used_at < now() - interval '1 minute')
    FOR NO KEY UPDATE SKIP LOCKED
  ));
  RETURN to_json(ARRAY(
    SELECT (
      SELECT json_build_object('id', t.id, 'tenantId', store.id, 'name', t.name, 'readOnly', t.read_only)
      FROM api_tokens t JOIN tenants store ON store.no = t.tenant
      WHERE t.secret_hash = wanted.hash AND store.id IS NOT NULL
    )
    FROM unnest(p_hashes) AS wanted(hash)
  ));
END $$;

CREATE FUNCTION storejobs.void_claim(p_node integer, p_claim bigint) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM end_claims(p_node);
  UPDATE nodes SET void_claim = greatest(void_claim, p_claim) WHERE id = p_node;
  RETURN take_back(p_node, p_claim, false);
END $$;

CREATE FUNCTION storejobs.why_waiting(p_tenant_id text, p_id bigint, p_most_ahead integer) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  t tenants := (SELECT t FROM tenants t WHERE id = p_tenant_id);
  v_found record;
  j job;
  v_parent bigint;
  v_allowed record;
BEGIN
  SELECT * INTO v_found FROM live_jobs(t.no, ARRAY[p_id]) WHERE state <> 'processing';
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  j := v_found.job;

  IF v_found.state = 'awaiting' THEN
    v_parent := (SELECT parent FROM awaiting WHERE tenant = t.no AND id = p_id);
    IF v_parent IS NOT NULL THEN
      RETURN json_build_object(
        'reason', CASE WHEN j.meta ? 'afterBatch' THEN 'batch' ELSE 'parent' END,
        'parentId', v_parent::text,
        'parentState', coalesce((SELECT state FROM parent_states(t.no, ARRAY[v_parent]) LIMIT 1), 'deleted')
      );
    END IF;
    v_parent := coalesce(
      (SELECT (l.job).id FROM order_turns o, live_jobs(t.no, ARRAY[o.job]) l WHERE o.tenant = t.no AND o.key = j.meta ->> 'order'),
      (SELECT id FROM first_in_line(t.no, j.meta ->> 'order'))
    );
    IF v_parent <> p_id THEN
      RETURN json_build_object('reason', 'order', 'orderKey', j.meta ->> 'order', 'behindJobId', v_parent::text);
    END IF;
  END IF;

  IF j.run_at > now() THEN
    RETURN json_build_object(
      'reason', CASE WHEN j.attempts > coalesce((j.meta ->> 'spent')::int, 0) THEN 'backoff' ELSE 'time' END,
      'until', epoch_ms(j.run_at)
    );
  ELSIF t.suspended THEN
    RETURN '{"reason": "suspended"}';
  ELSIF EXISTS (SELECT FROM disabled_plugins WHERE tenant = t.no AND type = j.type) THEN
    RETURN '{"reason": "disabled"}';
  ELSIF NOT is_served(j.type) THEN
    RETURN '{"reason": "unserved"}';
  END IF;

  SELECT * INTO v_allowed
  FROM allowance(t.no, j.type, j.priority, t.max_concurrency, (SELECT limits FROM job_types WHERE no = j.type));
  IF v_allowed.jobs <= 0 THEN
    RETURN json_build_object('reason', 'limit', 'limit', v_allowed.name);
  END IF;

  -- Other types of the same priority take turns with this one, so they are not ahead of it.
  RETURN json_build_object('reason', 'queue', 'ahead', (
    SELECT count(*) FROM (
      SELECT FROM lanes_of(t.no) lane, LATERAL (
        SELECT FROM ready
        WHERE tenant = t.no AND type = lane.type AND priority = lane.priority
          AND id < CASE WHEN lane.priority = j.priority THEN p_id ELSE 9223372036854775807 END
        OFFSET 0
      ) r
      WHERE lane.priority > j.priority OR (lane.priority = j.priority AND lane.type = j.type)
      LIMIT p_most_ahead
    ) ahead
  ));
END $$;

CREATE FUNCTION storejobs.workflow_lock() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT hashtext('storejobs.workflow')
$$;

CREATE FUNCTION storejobs.write_event_log(p_tenants text[], p_jobs bigint[], p_event_types text[], p_categories text[], p_messages text[]) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  v_known json;
BEGIN
  WITH line AS MATERIALIZED (
    SELECT (SELECT no FROM tenants WHERE id = l.tenant) AS tenant, job, event_type, category, message
    FROM unnest(p_tenants, p_jobs, p_event_types, p_categories, p_messages)
      AS l(tenant, job, event_type, category, message)
  ), written AS (
    INSERT INTO event_log (tenant, job, event_type, category, message) SELECT * FROM line WHERE tenant IS NOT NULL
  )
  SELECT json_agg(tenant IS NOT NULL) INTO v_known FROM line;
  RETURN v_known;
END $$;

CREATE FUNCTION storejobs.write_job_notes(p_tenants integer[], p_ids bigint[], p_nodes integer[], p_claims bigint[], p_progress text[], p_messages text[]) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'storejobs', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  WITH note AS MATERIALIZED (
    SELECT n.*, r.attempts
    FROM unnest(p_tenants, p_ids, p_nodes, p_claims, p_progress, p_messages)
           WITH ORDINALITY AS n(tenant, id, node, claim, progress, message, no),
         LATERAL (
           SELECT attempts FROM running WHERE tenant = n.tenant AND id = n.id AND node = n.node AND claim = n.claim LIMIT 1
         ) r
  ), logged AS (
    INSERT INTO job_logs (tenant, job, attempt, message)
    SELECT tenant, id, attempts, message FROM note WHERE message IS NOT NULL
  )
  INSERT INTO job_progress
  SELECT DISTINCT ON (tenant, id) tenant, id, progress::json FROM note WHERE progress IS NOT NULL ORDER BY tenant, id, no DESC
  ON CONFLICT (tenant, job) DO UPDATE SET progress = excluded.progress;
END $$;

CREATE TABLE storejobs.alerts (
    no bigint NOT NULL,
    tenant integer NOT NULL,
    routing_key text NOT NULL,
    data json NOT NULL
);

ALTER TABLE storejobs.alerts ALTER COLUMN no ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME storejobs.alerts_no_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE storejobs.api_tokens (
    id integer NOT NULL,
    tenant integer NOT NULL,
    name text NOT NULL,
    read_only boolean NOT NULL,
    secret_hash text NOT NULL,
    ending text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    last_used_at timestamp with time zone
);

ALTER TABLE storejobs.api_tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME storejobs.api_tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE storejobs.attempt_errors (
    tenant integer NOT NULL,
    job bigint NOT NULL,
    no bigint NOT NULL,
    attempt integer NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    error json NOT NULL
);

ALTER TABLE storejobs.attempt_errors ALTER COLUMN no ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME storejobs.attempt_errors_no_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

ALTER TABLE storejobs.audit_trail ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME storejobs.audit_trail_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE storejobs.batch_members (
    tenant integer NOT NULL,
    batch bigint NOT NULL,
    job bigint NOT NULL
);

CREATE TABLE storejobs.continuations (
    tenant integer NOT NULL,
    parent bigint NOT NULL,
    job bigint NOT NULL
);

CREATE TABLE storejobs.disabled_plugins (
    tenant integer NOT NULL,
    type integer NOT NULL
);

CREATE SEQUENCE storejobs.event_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER TABLE storejobs.event_log ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME storejobs.event_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE storejobs.exchanges (
    name text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL
);

ALTER TABLE storejobs.follow_ups ALTER COLUMN no ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME storejobs.follow_ups_no_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE storejobs.history_cancelled (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    attempts integer NOT NULL,
    priority integer NOT NULL,
    data text NOT NULL,
    meta jsonb,
    state text NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone NOT NULL,
    result text,
    error text
);

ALTER TABLE ONLY storejobs.history_cancelled REPLICA IDENTITY FULL;

CREATE TABLE storejobs.history_failed (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    attempts integer NOT NULL,
    priority integer NOT NULL,
    data text NOT NULL,
    meta jsonb,
    state text NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone NOT NULL,
    result text,
    error text
);

ALTER TABLE ONLY storejobs.history_failed REPLICA IDENTITY FULL;

CREATE TABLE storejobs.history_succeeded (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    attempts integer NOT NULL,
    priority integer NOT NULL,
    data text NOT NULL,
    meta jsonb,
    state text NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone NOT NULL,
    result text,
    error text
)
PARTITION BY RANGE (finished_at);

CREATE TABLE storejobs.history_succeeded_20270103 (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    attempts integer NOT NULL,
    priority integer NOT NULL,
    data text NOT NULL,
    meta jsonb,
    state text NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone NOT NULL,
    result text,
    error text
);

ALTER TABLE ONLY storejobs.history_succeeded_20270103 REPLICA IDENTITY FULL;

CREATE TABLE storejobs.history_succeeded_20270104 (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    attempts integer NOT NULL,
    priority integer NOT NULL,
    data text NOT NULL,
    meta jsonb,
    state text NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone NOT NULL,
    result text,
    error text
);

ALTER TABLE ONLY storejobs.history_succeeded_20270104 REPLICA IDENTITY FULL;

CREATE TABLE storejobs.history_succeeded_20270105 (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    attempts integer NOT NULL,
    priority integer NOT NULL,
    data text NOT NULL,
    meta jsonb,
    state text NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone NOT NULL,
    result text,
    error text
);

ALTER TABLE ONLY storejobs.history_succeeded_20270105 REPLICA IDENTITY FULL;

CREATE TABLE storejobs.history_succeeded_other (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    attempts integer NOT NULL,
    priority integer NOT NULL,
    data text NOT NULL,
    meta jsonb,
    state text NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone NOT NULL,
    result text,
    error text
);

ALTER TABLE ONLY storejobs.history_succeeded_other REPLICA IDENTITY FULL;

CREATE TABLE storejobs.idempotency_keys (
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    tenant integer NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL,
    answer json NOT NULL
);

CREATE TABLE storejobs.in_process_runs (
    node integer NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    started_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone,
    skips integer NOT NULL,
    error text
);

CREATE TABLE storejobs.job_checkpoints (
    tenant integer NOT NULL,
    job bigint NOT NULL,
    checkpoint text NOT NULL
);

CREATE SEQUENCE storejobs.job_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE storejobs.job_logs (
    tenant integer NOT NULL,
    job bigint NOT NULL,
    no bigint NOT NULL,
    attempt integer NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    message text NOT NULL
);

ALTER TABLE storejobs.job_logs ALTER COLUMN no ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME storejobs.job_logs_no_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE storejobs.job_progress (
    tenant integer NOT NULL,
    job bigint NOT NULL,
    progress json NOT NULL
);

ALTER TABLE storejobs.job_types ALTER COLUMN no ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME storejobs.job_types_no_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE storejobs.last_successes (
    tenant integer NOT NULL,
    type integer NOT NULL,
    at timestamp with time zone NOT NULL
);

CREATE TABLE storejobs.load_survey (
    taken_at timestamp with time zone NOT NULL,
    took interval NOT NULL,
    waiting_by_type jsonb NOT NULL
);

ALTER TABLE ONLY storejobs.load_survey REPLICA IDENTITY FULL;

CREATE TABLE storejobs.login_attempts (
    key text NOT NULL,
    count integer NOT NULL,
    expires_at timestamp with time zone NOT NULL
);

CREATE TABLE storejobs.migrations (
    id integer NOT NULL,
    name character varying(255),
    batch integer,
    migration_time timestamp with time zone
);

COMMENT ON TABLE storejobs.migrations IS '03839d1f900626967aaeb1a485a8bff58bf03597e0b54b3879e9bace94cb3501';

CREATE SEQUENCE storejobs.migrations_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE storejobs.migrations_id_seq OWNED BY storejobs.migrations.id;

CREATE TABLE storejobs.migrations_lock (
    index integer NOT NULL,
    is_locked integer
);

CREATE SEQUENCE storejobs.migrations_lock_index_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE storejobs.migrations_lock_index_seq OWNED BY storejobs.migrations_lock.index;

CREATE TABLE storejobs.nodes (
    id integer NOT NULL,
    name text NOT NULL,
    contexts text[] NOT NULL,
    types integer[] NOT NULL,
    concurrency integer NOT NULL,
    busy integer DEFAULT 0 NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    beat_at timestamp with time zone DEFAULT now() NOT NULL,
    steady_at timestamp with time zone DEFAULT now() NOT NULL,
    timeout interval NOT NULL,
    gone boolean DEFAULT false NOT NULL,
    void_claim bigint DEFAULT 0 NOT NULL,
    on_trial bigint
);

ALTER TABLE storejobs.nodes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME storejobs.nodes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE storejobs.order_turns (
    tenant integer NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    job bigint NOT NULL,
    used_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='80');

CREATE TABLE storejobs.rate_starts (
    tenant integer NOT NULL,
    type integer NOT NULL,
    counts_until timestamp with time zone NOT NULL,
    jobs integer NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='5000', autovacuum_vacuum_cost_delay='1', vacuum_truncate='false');

ALTER TABLE ONLY storejobs.rate_starts REPLICA IDENTITY FULL;

CREATE TABLE storejobs.ready (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    attempts integer NOT NULL,
    priority integer NOT NULL,
    data text NOT NULL,
    meta jsonb
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='5000', autovacuum_vacuum_cost_delay='1', vacuum_truncate='false');

CREATE TABLE storejobs.registrations (
    type integer NOT NULL,
    renewed_at timestamp with time zone NOT NULL
);

CREATE TABLE storejobs.retention_lease (
    one boolean NOT NULL,
    until timestamp with time zone NOT NULL,
    CONSTRAINT retention_lease_one_check CHECK (one)
);

CREATE TABLE storejobs.roll_up (
    until timestamp with time zone NOT NULL
);

ALTER TABLE ONLY storejobs.roll_up REPLICA IDENTITY FULL;

CREATE TABLE storejobs.routing (
    one boolean NOT NULL,
    version bigint NOT NULL,
    CONSTRAINT routing_one_check CHECK (one)
);

CREATE TABLE storejobs.run_counts (
    tenant integer NOT NULL,
    minutes integer NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL
);

CREATE TABLE storejobs.running (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    attempts integer NOT NULL,
    priority integer NOT NULL,
    data text NOT NULL,
    meta jsonb,
    node integer NOT NULL,
    claim bigint NOT NULL,
    started_at timestamp with time zone NOT NULL,
    limited boolean NOT NULL,
    cancelling boolean DEFAULT false NOT NULL,
    awaits_reply boolean DEFAULT false NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='5000', autovacuum_vacuum_cost_delay='1', vacuum_truncate='false');

CREATE TABLE storejobs.scheduled (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    tenant integer NOT NULL,
    type integer NOT NULL,
    attempts integer NOT NULL,
    priority integer NOT NULL,
    data text NOT NULL,
    meta jsonb
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='5000', autovacuum_vacuum_cost_delay='1', vacuum_truncate='false');

CREATE TABLE storejobs.store_loads (
    tenant integer NOT NULL,
    enqueued bigint NOT NULL,
    oldest_due timestamp with time zone,
    processing bigint NOT NULL,
    failures bigint NOT NULL
);

ALTER TABLE storejobs.tenants ALTER COLUMN no ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME storejobs.tenants_no_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE storejobs.user_sessions (
    token_hash text NOT NULL,
    user_id integer NOT NULL,
    expires_at timestamp with time zone NOT NULL
);

CREATE TABLE storejobs.users (
    id integer NOT NULL,
    tenant integer,
    name text NOT NULL,
    login text NOT NULL,
    role text NOT NULL,
    password_hash text NOT NULL,
    last_login_at timestamp with time zone,
    CONSTRAINT users_check CHECK (((role = 'operator'::text) = (tenant IS NULL)))
);

ALTER TABLE storejobs.users ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME storejobs.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

ALTER TABLE ONLY storejobs.history ATTACH PARTITION storejobs.history_cancelled FOR VALUES IN ('cancelled');

ALTER TABLE ONLY storejobs.history ATTACH PARTITION storejobs.history_failed FOR VALUES IN ('failed');

ALTER TABLE ONLY storejobs.history ATTACH PARTITION storejobs.history_succeeded FOR VALUES IN ('succeeded');

ALTER TABLE ONLY storejobs.history_succeeded ATTACH PARTITION storejobs.history_succeeded_20270103 FOR VALUES FROM ('2027-01-03 00:00:00+00') TO ('2027-01-04 00:00:00+00');

ALTER TABLE ONLY storejobs.history_succeeded ATTACH PARTITION storejobs.history_succeeded_20270104 FOR VALUES FROM ('2027-01-04 00:00:00+00') TO ('2027-01-05 00:00:00+00');

ALTER TABLE ONLY storejobs.history_succeeded ATTACH PARTITION storejobs.history_succeeded_20270105 FOR VALUES FROM ('2027-01-05 00:00:00+00') TO ('2027-01-06 00:00:00+00');

ALTER TABLE ONLY storejobs.history_succeeded ATTACH PARTITION storejobs.history_succeeded_other DEFAULT;

ALTER TABLE ONLY storejobs.migrations ALTER COLUMN id SET DEFAULT nextval('storejobs.migrations_id_seq'::regclass);

ALTER TABLE ONLY storejobs.migrations_lock ALTER COLUMN index SET DEFAULT nextval('storejobs.migrations_lock_index_seq'::regclass);

INSERT INTO storejobs.alerts OVERRIDING SYSTEM VALUE VALUES (1, 1, 'job.failed', '{"jobId" : "7", "jobTypeId" : "00000000-0000-4000-8000-000000000002", "name" : "Update stock", "attempts" : "1", "error" : "The supplier refused failed"}');
INSERT INTO storejobs.alerts OVERRIDING SYSTEM VALUE VALUES (2, 1, 'job.failed', '{"jobId" : "9", "jobTypeId" : "00000000-0000-4000-8000-000000000002", "name" : "Update stock", "attempts" : "1", "error" : "The supplier refused failed large"}');
INSERT INTO storejobs.alerts OVERRIDING SYSTEM VALUE VALUES (3, 1, 'job.failed', '{"jobId" : "37", "jobTypeId" : "00000000-0000-4000-8000-000000000002", "name" : "Update stock", "attempts" : "1", "error" : "The supplier refused turn 1"}');
INSERT INTO storejobs.alerts OVERRIDING SYSTEM VALUE VALUES (4, 1, 'job.failed', '{"jobId" : "46", "jobTypeId" : "00000000-0000-4000-8000-000000000002", "name" : "Update stock", "attempts" : "1", "error" : "The supplier refused failed batch 2"}');

INSERT INTO storejobs.api_tokens OVERRIDING SYSTEM VALUE VALUES (2, 1, 'Dashboard', true, '3c4839676c1f2d286d8550cb698496d12776252817af8f249532ddadb4630560', 'f588', '2027-01-03 14:53:15.387868+00', NULL);
INSERT INTO storejobs.api_tokens OVERRIDING SYSTEM VALUE VALUES (1, 1, 'Warehouse', false, 'dab3cf4cd6fe741285d77b758f51a43beca36f3142a78eddc4ed848381f50f80', 'f9de', '2027-01-03 14:53:15.369168+00', '2027-01-03 14:53:15.404159+00');

INSERT INTO storejobs.attempt_errors OVERRIDING SYSTEM VALUE VALUES (1, 7, 1, 1, '2027-01-03 14:53:13.966713+00', '{"name":"Error","message":"The supplier refused failed","code":"E_REFUSED","stack":"Error: The supplier refused\n    at execute (plugin.js:1:1)"}');
INSERT INTO storejobs.attempt_errors OVERRIDING SYSTEM VALUE VALUES (1, 9, 2, 1, '2027-01-03 14:53:13.977908+00', '{"name":"Error","message":"The supplier refused failed large","code":"E_REFUSED","stack":"Error: The supplier refused\n    at execute (plugin.js:1:1)"}');
INSERT INTO storejobs.attempt_errors OVERRIDING SYSTEM VALUE VALUES (1, 24, 3, 1, '2027-01-03 14:53:14.009691+00', '{"name":"Error","message":"The supplier refused retrying import","code":"E_REFUSED","stack":"Error: The supplier refused\n    at execute (plugin.js:1:1)"}');
INSERT INTO storejobs.attempt_errors OVERRIDING SYSTEM VALUE VALUES (1, 37, 4, 1, '2027-01-03 14:53:14.088716+00', '{"name":"Error","message":"The supplier refused turn 1","code":"E_REFUSED","stack":"Error: The supplier refused\n    at execute (plugin.js:1:1)"}');
INSERT INTO storejobs.attempt_errors OVERRIDING SYSTEM VALUE VALUES (1, 46, 5, 1, '2027-01-03 14:53:14.118654+00', '{"name":"Error","message":"The supplier refused failed batch 2","code":"E_REFUSED","stack":"Error: The supplier refused\n    at execute (plugin.js:1:1)"}');

INSERT INTO storejobs.audit_trail OVERRIDING SYSTEM VALUE VALUES (1, 1, '2027-01-03 14:53:14.808102+00', 'ops', 'user.add', 'owner', NULL, '{"role":"admin"}');
INSERT INTO storejobs.audit_trail OVERRIDING SYSTEM VALUE VALUES (1, 2, '2027-01-03 14:53:14.976119+00', 'ops', 'user.add', 'clerk', NULL, '{"role":"viewer"}');
INSERT INTO storejobs.audit_trail OVERRIDING SYSTEM VALUE VALUES (1, 3, '2027-01-03 14:53:15.364381+00', 'owner', 'schedule.pause', 'Tidy carts', '{"status":"active"}', '{"status":"paused"}');
INSERT INTO storejobs.audit_trail OVERRIDING SYSTEM VALUE VALUES (1, 4, '2027-01-03 14:53:15.370039+00', 'owner', 'token.create', 'Warehouse', NULL, NULL);
INSERT INTO storejobs.audit_trail OVERRIDING SYSTEM VALUE VALUES (1, 5, '2027-01-03 14:53:15.388421+00', 'owner', 'token.create', 'Dashboard', NULL, '{"role":"viewer"}');

INSERT INTO storejobs.awaiting VALUES (34, '2027-01-03 14:53:14.074831+00', '2027-01-03 14:53:14.074831+00', 1, 1, 0, 0, '{"label":"child","large":"MbygIJTreBJqUXsgaojHPPqexvcExwMNGCEsrOgg8CXwC/DqaNvz86VDbKY7U797+ArY1d59g1nQt/7Z28OrmQ==Tf9Oo0DwqCPxXT9PAati6uDl2lecy4Ufjbnf6ExYsrN7iZA6dA4e4XLaeTpuedVg5ff5vQWKEqKAQz7W+kZRCg==QLJEESZB3XjdT5O2yRkN1G4AmRlNWkQle3761u+f9Gg9oe2gJERIyzQ6poj10+/XMU2v5YCsC8vxFa7Kno3BFA==O6+/CIgqLRATMJOhuEM/UFY7k8FKzQW3kCjrHRJ5kCckFFCYBlGZRQFCOmbCdq4mxDtzm8ZcThaxDDr2wgKuuw==oyHYtAXj7yYElZhHs20XHuvrxKiUHccKR4STWk/KXVgT3oTfoEnwZUmqYbIISMFjPOgbZ1KG6o+1PbJA2DHFaA==Bt8FNxmBojfQ7RFHL658lMmsDv8dBUE1FnENF7EKT7b0UXvaSmlfAtCnPdTbVDtGU98o9dCdq4b5L/ubhtAeJQ==PJrVUUenFE9gZzJ8O4LqcOfFQmrdnO6k0H3CkCI5v54Em4hiXrZdAUp3GPeTVGCMqwkheCxkPwIImD//o1guQA==8FIQxbQmPw7Ew5lb2rRY2B05U/NUqRCVIPFZ2x6IALzUW5fFbc6QofwnqwPguKmvhnN0cCPEBimTdBFtb5ZpgQ==vCO4sBdy0t1n77j+Gl5r0PRLl8NhAb5swJ8lO1PmjWeiLkZDBo39E0GYATTqV1cKz2XjBuTZbO9NVgOEiUyIpA==DcUm2MT6BAhPSypkM/TNFGZLk9+fuKngC3e6iQuDcE0klEyTyqaStRCFu0dvgYUsJ+eTYA8TeuOSkBjNTI8aRQ==PBHk8xbJVqJ2VZAtwaGbkluIh9We/3ke6mPtyKBUVOxZTV6w9ArhUd+HrNbhAXYezFuw07gpvzqF9UMkk7IvNw==dKScaY29PBLjawsodEfYM/dPOTf/Ey6/9wVLqhhiPDWnBbsYuC4qwDhLUSfblwFuY2CfcSvJDjUGz76pdZn0bw==Wq20VSDc2HJrKCKnp4u1PXlPVXGZ1dSr3t0sVaS9bKc2B2BcVY3j24DI6GwxlkhFZhY+0TJ+gui2dX0ZMhE8uA==QT8rp4x+1MzvvgzE9R0+tcsV8T/smZ3kiEvpJQdnRmY6pdNEdqPfSocp/Y7qAd76Tz9m6Zv5Q/TYQ4LWS7v6ng==Xzp5m6IMIKIl911P4qyreZEt/NLyszO/Bis3rLtkYziMNEQw1boen9MY0+2CYwdOmZ4rLoEbxRxeLf6k4vMuWA==mmOYz/xVreNbOfHkHPRsfEkXRJYYU/+VcdCau1WniXb3LDTNeoeHZ076HCJuqiSU29ChMxacnk4jaafS0C3jGg==fHOUf6GCEjNCjdloTlLOkIEwqRuQPVF59zHJ3tYfBs7MpCenoaWqvvqjW+Wm3YTvwD8st3nzObB2ZIHquyQeDA==3C3mfrJI3NxQxjqr0byoM1rQEQbdj/cgWQB3wWH1WKe2HbPFazoymXWXo9uY/RkcPp5/31VarBUl8LU0LKxAiA==8Qe6LaBZ+mQOzLlTPoWaZDX2uDqi4GNqR0RN/c3jOm4fPMHJQ3vP1CZ1ryZaDQudZshsnmY0eqQVNCBHReQfuA==jYmqcB3lo1skz629IIiYauEzEdGnxjq+XHgMYryTmgV3w6eM9+5JUcGwn2hJB0whyh9wI+ib7mg8HbshNKmE0A==36XRzv0O/fX1K3ZRINpyxXBusd0RMjTP3zHjH5zQKDNm9qj3Iw8p6kLYOs/gJ0PcJQTNoHww9uhL+bHKNZZiZg==GY2r9LrCHPNc3bSNsPi2fFayvfY3ZyQq6nNC/mjAud+NN/PkehNGSOGfFkDhWPLlJ+Y22xIqkUMwfPMJ78uF2Q==atJ10mwgDoFTTZmWGDyHSN36vHsKARqQ9GMBYm1wmSNHRwPKyrD/i2fNhGtstVsjo5sD+9+1IY7sM3PPcBChZg==b/M04QUaCekBJ7pOMJ4Ca7gwFjos46NVryziMQ/25+mDDSAZajRyv8hjL9O2DLVhAqhPrnCrGjKUIFXrQAIiJQ==wAM7X1pIFaFymE1kA33UmoZj+4s6ceR/EezTMsjDgZxX4WMf30bWbG/w5YdjphUp/vz6KmZ14YbukB5UUv7dlA==XvYg/7LtRLQFMMCogP5rgJv3zJzp9YnrJRS/Qs7JSt5EkcYdqBZUSuvxBU2j2JT9+iGKm99zYly6oeoBJqR7cQ==4FOIbht5e8WoD5MjAvAgEmWlmdguJQLUGUHW5lJhTviPoFjgCQlNJmVfiAIA3xLCEA9pAlT9HluudddEF2PNMw==FPcFZkNc6kMJF2rWqK67aayPmeniEd9mInUitbs3x6UuH03kJUPku1NG284jpjbHI3pC5n/0iIvvzCFn98K0UQ==7b1IyDb4JrXtjWK0Ac0ZZ07xuGJ7nGikY5gZqFZPV0JsYyt8HT3uggnEjCOW2go6CNFgYX9ykaEYbKbZ3l2ycg==pkwOmZaWg+ciQTeycmNT/9Yw/BXM7aHHUWna72XJgCpU3+v/o5ApQwRP4yc8zOldDd//CP2644g1ennOiRz+OA==HMv/M+VWJ6UL7KjPXIn3fDFl3LMhgXEwhCPyUPC7C+lwC7/dktNd+i5XkRAmakAZTXB7UOfSe28JuB+7+AIxow==UwX4Z8Yx6DNYE6EDpJQqkwN8PTsZguqzQvtJUEfcx54TKZq2W19KNEAPFa84Ttou1xRGceg5ljNMBmn8g3ehMA==5jAGvZ818GzSBYL8izSudqFQgCl76IbezW39QvWeUXSlN+jNku9Xcpf5Z762t1jBg19MJwwlHhDBIzH82GNcUw==MWOo1qRUDs8XlOzgJF8pEVTTDhCANZ0umU73nBpGmqDNgIdp2cfuMMo0LGgD0uvOw+txqSjW2xh9+x/Cz2QDlQ==5Tl/FMRPjfdUYXGUBR2rGtOPWfCFgEBsLv1ZqkwPcWFnE8Kr52vFA+CPL17aSGNjT2/pmtOdRslHwJYjuR5Tyg==ek8H73rIHsMeBNVfr/4zvd6T7COYwzh2Dg2Yrat7pazyw5stoXgvReilpNM33tzGR6/r3dUxeCr0K6+umM5+1Q==Ithi8q9AyV9fbubmt4g+P9vpiyqGrRr3lCKDcegG9/OnkAFA3G9wlh6HspfWtJw7m3w9UR+l7Y8jGAzU3OK7iQ==wh5VPNU/iyEpIrK+B6nKGoPR00d1L7JArN9BTi3YmD2hCqZcbn0dprJLqRjVTVbwQTX7k8v3GcyKStBDOymBIQ==yq40pegQMSaLza9vHYwE03t/LDSa+3BbV1lm9j4uvw/ZEMOwUWC6CHq3rzXUC3xxnFPNi5R8lhEfZBBf1FzBsg==PriOFQpNKjUcfNy75tvg5UkzncZR3tq6Oe5fU/leYU+t2VnGlALO+72I5Q76HFgRUo6bTJ3aE3/6TI2qtaH7EQ==XhCLwoQtdxaBWROvCz1ctZVj+pEW9xuaF7N9bURf53igcbarz5scW6wr4AgAx04p1pd0pmVwkI1eqEjcwKv6dg==4UXd1MY1Ib1kYUUhFoLqUt/wTmfnmIn6sEYT3HtmkzaK9T60g90i0nj2qiG/GAscg6HjEw5hL1ci5Q8Rr2lIQg==Ocp86ezGn2lr99ILsj3RUhtkH4Bsx6a3JKqmzb/7OgI/+YrnMiUVayxsnO3b/Bb1RT6PpJ/BDl2Wo4hVRqRu9A==2UpFrNgfjjEH0jfbwNXRlfalKg0Yi8AoTAdj7OHqyflJb7alMaKWB0yHs1QDmNrOEiK0LhUOZ8kwE4P949Zq5Q==CIVqkCLMH0t8kLLQWeZKy29sWsEdqQfYbbajBy6dghxZYDweqUouU3vqCjgyDWeMSCpm6q8aecTTQy6kHlG3IQ==CxSrooCV2VBXDKjPOmjzOk0sOxrsKl3Phd9FsOfPYVvD4dS4688+6Vyfe4zuchzv0S8ztaQNsUY0yWnXeQa6xA==nDIRUJqe7oD4gfa2Zmq4Lfa+wiLIS6WDxbtjagoNgR2FBSTprbphlQ4J/NBv+s3Q7hZCIKwJojGbLzXbIZ/IyQ==4WjEogkFldFbynTQ9s48w7q7Ip1fZXxV3WWYSj/weeLHhKErr7HmCFqGWL+MBZ23VkYpeS/LPfhKzup0ww47vg==QKW5DMswK1D/JhDzIx+r8mPg6jojNyA1z4VupLJ5Udo+Hb8F8IVsD/oBvFfyVqQY/iE9md9VuQ4+zD2mBC3AMg==15AdrBX9psTUWhn4BXveMSFh0lUgwy6WVluWRg/GCQVICLTqb2Xm5ruYfy4Z9Rrg7YSdr6rtMHOd0sxnB0tNbw==5isB6El6trfYlDJZniGATsoni7SpxLbvX3uuAL1eRa5sjPOhi3Qpb5qOac0vQWqPQe6yEo9OKA7PQ4/+9iROFA==hhUiEg1VnqX5RiL4E5PLVSjYgOjIwjj7UNXOlbOulMqGjxrvG4A8iHsTwJSQtFMhYGI+WaPx7jdJ6dgGlaQ/Og==sBAzYNO73KvHUzBSL8oTZpMtY5RKQ2Ty/Z0dS5NeyrWCizMqOe/pqmNa9eF6jAD7fBij/vag4340U9c+QYDgqQ==E5MHnxtjvcibQU4+JHkl3okSZjf9D8ok+kSKHAuPreWEnVGPw9xrZ2RbztPaUCtKgDJ0k+vAdN4Ss7W2VG1fww==z8/R8AZfIIEuUQMb1pJUQhioRB104gBTUwr6ChYzzBKQTLWTy0v2cHtP/e9yeukUDgUtwMFRF8aEKG9K29n51g==R3S2IkuOmLlrZYCSvuMsiMQbGoyA3P1+H9/8e+WcX3Lq467Kw3sMc5gVRIkGawsCIkCmja9EMoSfq+dXaPqvXg==cE4waIm0MgeOumUN48iTH4Ze6d/leJ8Q8bjxNIqCTosFz+e1GS/vyPbb5+KXuPy0gTclltA7sh1yrtu9FKdH1w==ovRSFFD/pKDsZ0vW7hv+DpNsYgrbc+DeHBawvWL8A99iQz+aLuEr0VwfwhyIi13pBiMRy6Q3x4itUw3IAzZjJA==j4VBsGVlNDQ3Dg3Q+TCuBYbGalI1cjsi5Hja8b7jSGWwXp1bhrE5HJ71dcL0epZ0NOKz8RoPeOETPyqJzgptnw==xF0CfURhEjefncuanoR2PIT/p1M2Mq4lX7nVE01UFxdppZBjZgkbOa5oBITqvJo6CMpY6YBBnwPYaxGzRXeDNQ==JjROJwgJI2q/tvXs/xPZPX7LVwpNIANRWrs67Rxa9F8PsGSxdVHWVwpgwU7qxILlSZhWXe9uqvxhOZugg5jJKQ==AIGb7fCTPh1oIRJWbQBUH6Drzb/aBT7iOZu51R2k6oCbnKQlLtMYsARvxD72aFP/KHLi/YlL83H2aDoVvarudA==j5P0YTgI0WsZzFtWXeVYNbluR007B/DLHlg8b4lJhJesp7Z81FURYHL8y76RWhZZEawfu/McyGF9CZ3Y34PyEQ==cj3NJ1Y5i8Cr56b20JynKAk0Sqdu9nlRcu7qr8NyB8AZStLA2FyWugFOgHk2/uxmGy98eRI85TAiL/LGRIXDnQ==5Vmu+sb+GwBtNJer7iZJzrcfzO6nP9IjeCM4qynAjluIeDa4BjSdWs6QMMacqRhQsBxGiCXQI1ml+u5yYd5BXg==rH7lxr6UrcMhR31s0QyNFW0bUh/I+7hVfnhme0GC9Cii0eT8yJtGDhwfWwjYU5ucXA5eNXzWBdlof7Bof/Y7MQ==NnOhalmD9fXgS/iNLAjjljHv5hlybFh50taQfACstdVokGGyjOpS7at8edv7RQyWFwnDbA1Zm1JshW6ST1foAw==zk3WYeTWkHPHmZKCBI6p7pGTLbDWmfixOy23D+Uy2YesSgrvMJuC4a0qpsLy9gRzCTzR45mnN8/z+ecFhdNr5w==fsgEClI7MCvWpu6Binn8JSCPmfk3+4NkREgT4JSYtdMcGPZ8y33MefPDzuxyTExyb4VZMZt/DXw/jeJpZfc7lA==Et/pYhNGxNtwXYyQniikUJ+rR2SbS89+EA5PnZelwdzxngO+jHT9MCRKChdkqtBvrmc83QTECAcO+rG0OV3WGw==w4ZmK6lAw9qzaaFsxmu/rGHRTw/7eJJwqTyrMV56KX+odlwQWzxzX1CZc+R3H1+hpQ7PbiFtV3FaBEtmLlkmWw==qKvsCy+sP5yNCMCysG515ZG2ely6R8wPDGZGjx22td23VGG1fqHhfx65C2Lmyp4c0kkeQ4KXCSiOHx9ZK8rhoQ==i9SWTe0l0mCLv9cJeE+cqYk7bj5R7FVtfDaMVhosT0E1Jm7Hu2/es2USE+oqjq8u83EbilH4bDgWyCGmLSaU6g==llnb3x0WIwati6FfJFS3GLVmplQ9PfE1inrGaApaWNaTtSiLAS29FtPCjaYLL/GncMWoSEqEeMCQLGuAc+ryTA==lZA2BJlNTqcEgTU6wzIvBb6bll7H7tVA4Go2VKbMsZIhvDL187rzUBj/A5v+lMzR29kZ+sbLJl78pe1D3h3rCg==tiHBTXgCy6UlFF4PKr6mzbF4QVsjDKI84n016V7PKv2LcV/Rd0+DOrPKukjzi0rPRgDbxRf9eNr3ecudZsZazw==vH3qEw0hn50Ql6F061bfNI2obxCAxeXB/56e9MQgRkC6AblG86L6jqitzyoJnnbMtY2GMsfFGx1CxdT3LOCUEw==hIZah1k1AKqqKaScOCuESR65esYakmTt1ySqqoEicEClV0ErmIQcFO1Is2X5ovJfr39ZVh0AG/oRgHDsYN6o8w==SHqpdYhoH3fv0hKjG1nEXQhx9AZOsXDtmVu+R7+29Fsu1PuncGaL3G1aRqmmiWJdS8hmEtzrYXVg0seVeiZBJQ==e/eXNxEKHSX/xxnZqN9fXK8y+fJwugpWDMMg86MDZqSyC/rUpLNRGaB2SgEw+W8MUF7zU3oilfbuisGsuOs21A==gN7wo3y1ib514bl2rDp2Zub5zpw4MJARB/sXCqoOO9F/+WxYcZcuypH1BljrYyqkMbgE4rprLf/OKtCuZHEngg==pKPNatJ7Clk/XBiAhpeJkv73GyKqXkIRZGxiycAx3DLjAcVqNRPKgRsnJeygHgn37vr6plrxKQUL7qSTj/oYyg==71LbKLAeljLNWWnzzPUC6eQ8M/owz6igInoH0NxL5ZA4jaST5CJXr0xF/kKntwL81kmIXuuS9Tw8EV3GYarsqw==NBTXv93oAQo6rStfYhRM0drt1NiNuRaVWzvJwSpyyLaQe/fF8mRdaN6UItOlx67N7N/nA1WGQWT0+q/rGm77Xg==z/q6le3VQj7cj1OpmScRHnhke6YMTIkez5Ggs9DKYahVD9dcINTfIiaL22gNNBzF+00jLCbAdsAaJpEaywsQrg==xnTeHZB2PGmBJY/pOB74A6k4R2i4SMOHirnyx/kMgM6fIb4SEffHYjF8eA30C3w3JUP4NJU8Q6d/6aTp0s5E1w==VgPDME75NAGujWXj/BgJ6WRpEXIGOkj5Lvij+MBEvdhPQZlS9mdcyvLfdtf9hsmYQH4krt75ho4SjGy6J5t2JA==g461OKhkmcYe4vR6TZQRSgOmI8j3C5XdDXTlUshEjeU6o6U7NoLP92Aio+248I3S/Uiiw2FOf7O4o84dHlZivA==u5CyN3bf3jMz9jqSTr0qA52A/JKAp9HpQYUpztQokwtpqV1VxNkjjzC3N4m06+A1a7m4cHAl48UnyjSCWhYOLQ==o/HRg43749KKO160DDbBdcBR0ur+n2o91xTKDSIXVKkcAWz5PLoRC80JhIKH29fsDe4/Z2xYj4MK8ztF2EVXPA==YrCav22fKEbBeFNDoURJwSW4lVwkRRcai9dq9YyHT98VUgcBRerXbjbaKGnHQLmKXukA2HQD7OAUykOPvauqxQ==2VHCS0uee3jJTDJM3Prw7L8PrW+PuuyjTWTBUhkC6LHq+OM/AIYX+OGY6Hot9+nCw2R4vMU52uZ96O/DDbB/Ig==eCBWEmS68wbmJDCszdseB8wxKeqxrRMQQMNvhLe9qOKDEW/Lp1gvU/hSG4rXB4nDTLgngcxI4CjmRqEsAE3mOg==u4WgqMDef81gNBd5Utav/geFwNd2C5ISObGwdJ++rMMXZykZbhxT8K7gBW2qliReymwBlmqq2BFRnlFO36qIPA==hesQi342rysAuj4LwuLs54L7+G70lG31+RuN3ZeKVZ9Kbk+IlrTcfesboicD/8Xc77ZQxUxgvI2YskEaXCGR8Q==BTaX/eW0F/4bE0wprUEeSssVO00Ves+I1FeB7hEiy390ZeDw0+Orynj/nP1rBTSzmjzIDPMiK661w0DA+ir+zw==iRAU86oxEJHKVnIGqpit99A5WxDjnF3FH9LOwV4HMvoNJKcly/pUNeiXPi0uR4bCjCBLyrbCxDwoT+CJlr5rdw==c84bQ3GXihHfz9kTok//q5fB1NXEQHp+5VILRtxQYUwX1O0WIr5OnAeMlse/gO4dKBehlspJaV0nmAX3LboCNw==Dc/1pEzXLBn5T3typad2a6VnSvucE6kIWgrgOEjWoJwrwKDKlmDAqhJLF57G6E+5rxEh5/BEFwXgUtamsvh6fg==Z4Gp4F9eMnoTjz0JzgIRzk8WbZQKFLRjc+REAqPzdUyrQQn2LFB3fLwePE8bjmI06NC0EoFXG/DhvUgMEhSYMA==ZDww9zowFwULKHeU/IxbuasGuc44ofxY30Aqi2b/WPab8KYGrhdYU1KgMG8Ol1LejFwGSu1wA/UoCLQ/+ZKmAw==vjfM6+IYFVWWZrYDOOwUkmcLj9K/bMY8XJQ2Od3MUJgQA4RrdbnpetDAwZSEKS9ZsdMLRcewfR+Jc7rmijuEMQ==DlD0zpFC4zFB/o38tV5OXe9fEmMML04NvP5O1JiU7F4912IVvT+S8wNf5xDxvMH2dufTcRRAbZeYPMH9gQWRTQ==lH3gS/rgvwYqZvwFXUwoTJd5eT2b1Ygz7nVJ/eH/Hv+veu/bxskO0KyGwKzIIynnwFfZAMKOp+1HJEhvcX7jjQ==7ix7+gfD9lI/iEbhRCiYUXLv60VF0U7UdX38Kb43MlV6ir96Hon8fjV82QtsObkSPlzw9sSxqygxcbMe3puieA==A9JccHG84Q1rRi1ThUuWnZ9huYLjruh3G9zKHstwSVV05pKQQvUuhZ7polO1j3dlFBgP8W4TOPVQXobH/zKPcg==sj6MR0XHUtY2DkVhQk6XfuNyJE9BY6VPbEXWEaQWoC/kagrWtn3krZAbV4rY6GzHAAX7JcbfF306shoxy+48Rg==Hddo3g7t9K+88AP27xAs8XDaZhKY8kmFcOW4dyPFPIRVDs7TXjv8Twu/8QvVunJozvjoNCggwne4hq0z//EOEw==DhnG13LzbB9MkqInQcwCF9YhjWcakPiFfkln9ssaSHQ999PxskM1egDxHmLUpwV8d00QMYlhotmfXY0A3nR+CQ==VRLFVQPyds6Ngqb8n5Rln1SND8Rf9f47uS6PQD6M00a02lUhA4T0G9a5qzmBRzSd+peqlCuShRhnoH5tglQh/w==dMIF2vZSESjyrZAJ5E2bYI6klAtXR+9udNYW5Fmcyv/PErtprTjIu7+9JIuU/Ird3DsJHHkGywVQHb6gJuDVaA==+xMbxXpHfIydBo8e5WIqwwQZWncWTMwtddgt/hpye6jWdO2H+WFDsrQWqs77VV4wRcNW+qI+bSHecrhYIuOf3Q==73bZMrNm6zaHsVCUjMLKx277D5+ZKf/AdvNrJ11YtqXYpq6j25/5qM0/9dC3PyX7egqld9zKIF1SWzgQC+Sbrg==K36crMxuDOWW2NVsUkyI1PRR69ibwH37iICue3jiLxN8tIgzhxtfDjplx1oRiIc69j7uagzku+ivOHsd0QGboQ==zcVLWCxYiCpTtldXI55i0hAFFGYofetzHLfWGgSQn9UoPBIgyB04p53R25oyGG1oUHuV5demuoaF3OnuLXtcww==bc6r1yZmNBBVG7QXPaM73D5gJQjpPdJRv6t+mCEP433pvXaJsnXkgi25u2WFtb10Uz2YfRBUqgYK4ZU4/yQnlg==cTk+7iHhAGzGR9OuUsVpFozmUCSbkXdN+KRzjDLzPagHYA/uW5+3V2xzbOw1nkv6mngt1CLodWLM+FZ0RgbdvQ==ql2FRQL3+NlHixFKAxQjh2uW6MW+hXpPB+rz693nhxLDq+1TKLECnSvGt1iRkb18jwbpxqel2oKAy1RTbLr0ew==Gq8ZkY8791urEqoZJB4vI+8nm6amgHQwsT6Z3m2P6RC4wsBKrf6nSNblrfHIcg7erWi0FMiINJwRzi80Pv5VKA==bzx0N+R24ubvJlnSArh4rv2TNw9v2fWiLMeXjX+hrK+9o8ELX//XmMy7UCRoNT3IdAkC5DZkVJH+fOVksJG4ow==PbcmBNPg4GNYySlVKnFLGW+bqW3i+XBwT1rB8cglfDAkdk3Njj3yyQiha/bFmN8jXwk4rbWgP/3PUqB/NEEwYw==NjcJwb7RAD72nlhsvJ1yhPGRZz4zlgHZAJo+GTI1+88rehSEbCg5r0GKtS4KidZ8t7CPm8FfaIqFtJG4/wmXHw==hvm0OpvC3ug0LSp4DB75/CzV2DqPx5KFkUMpigu6gKQVUxPldcQZ93VXCkkkYiP9MxkePs/QTHAjEtYaZE6ukQ==PJkJr+wlNU1VHa4hWQuybjjVPyFzuNPcPu5MBH56scHri4UQPjvnumE7MbtcnDYhTcnxSkL9ei/bhIVrylxEwg==gT0AiVsmNRpU8zgAFoh9rSqOH6vxiYPilyJH3iOmbZeRFgPco80mMb5jhR6xY3kv5Sz3h/P+4B/4qPROym2uSg==t5U64JlDuL7GaJNr2L2nNagmKhy+O2yzctdV9wjDgOM7SssHJNr7flMb3PZcfaaIyp8XAQkdDwpyJp1ABRRhig==jzi6G1L9vjWQfusC9M3ZI9xgjLtWDxQVy6xYWDReiuqj9DdWYC4uxfXnY31lpifM/6jNY2I3EQqejiB61w1rtQ==dCMVXuvBs40Xj1OZqKbpTxxDtr5ede7bxqLrJ4RB/6f/llD+DspKGa8VMAVuMJw45sElClpc0bltjConYa0D9w==4ryMpT5jB1fvSj6PPQ/EiqwQpm2+bRTXWdAMISY/TAYj9oQdw5lQgfl+/5ZB6pvkLJIZ9m5sW56p7/ochFDD+w==T1k8qjuUuYkuqmLrsec34Lk/Y8V8YwPdxJ7naACwvXr0na5nFZG+/KEe8K+OkeRdWVSqG6DUtk/Udyg3KcOqEQ==+CB03WN8C2S5HRTYXwtn+qpgpJaGZ38riFH9vYHZrtLYs0flzyx3tTBjkAzIBXVeOhT3xAW+JUT7TjU2jUY0JQ==b1hqlLAOXo+nCfzb0+xaXNph6wkPuqq/0pA4yQVbvXvAhDpZpAjlhqVJ1JSx9Q3QE6n+lEgVSxfUuLf4Copymg==7+J73/v0XyOBnRd7r25l/i8AJBsXyP6lTAxulYTdzPQSFRtmvwfrU1b6clgPcriHnn0qmxmDmZmGD9qq767XRw==oT9Q6iTpeQTH6yPKnAHo+frz+44wl8R7DWhJ/go+feSNwnl6kW/fPWiyH8E3jnxoUrCHa/tuGC0UNlX4chsSog==ND9NMBUQAgoIQx63P/LJy8lYm/jpCSvqzRASCIW7HDdcN0CwlGeG8J81fek4fJPreNdYQCfzvs+G93DPU7G7nA==eqdZULXdXLPrZAA9BWxlpxSlshxzRKQDMUWmiUtI98v/Y/wpbGyWym6YaN7d7JxRtHbvljvkEk03B5uh0PLQuQ==xOw/u107/0PZB1goOWIWO/jvTszV5gi0rycU1TM+bvbqCFicDq3xDjhG52kPY6qzHxC+8ajErcyWiMM6SwbXbA==7GX3MRG65pS3Y3XtRy9OGbdAQEfk6EUi91tRczXqsTAtBPqEd1Gj9moUMFtmC3eMvA5W0jsk3s7bGhxnGz/9yQ==PwIdRax071BNYJq6fGbPd0NfpQL2uu8NnGO7l+IEzSpYm/C4LCiTnWtGXA0/4CGRdka76stCuKOSy9sisL/BrA==vj6y7HTlhPXB2Q7Do+jsBKCVY+0w0+/6KWMPofoJBAxBIadyk7I302ri76tchV3uwr4eIlC7l2y8VKcdi/KxKg=="}', '{"after": 27, "context": "{\"requestId\":\"request-1\"}"}', 27, NULL, false);
INSERT INTO storejobs.awaiting VALUES (35, '2027-01-03 14:53:14.076604+00', '2027-01-03 14:53:14.076604+00', 1, 1, 0, 0, '{"label":"grandchild"}', '{"after": 34, "always": true, "context": "{\"requestId\":\"request-1\"}"}', 34, NULL, false);
INSERT INTO storejobs.awaiting VALUES (36, '2027-01-03 14:53:14.078894+00', '2027-01-03 14:53:14.078894+00', 1, 1, 0, 0, '{"label":"child of the failed"}', '{"after": 7, "context": "{\"requestId\":\"request-1\"}"}', 7, NULL, false);
INSERT INTO storejobs.awaiting VALUES (39, '2027-01-03 14:53:14.103553+00', '2027-01-03 14:53:14.103553+00', 1, 1, 0, -10, '{"label":"turn 3"}', '{"order": "stock-A-1", "context": "{\"requestId\":\"request-1\"}"}', NULL, 'stock-A-1', false);
INSERT INTO storejobs.awaiting VALUES (40, '2027-01-03 14:53:14.104213+00', '2027-01-03 14:53:14.104213+00', 1, 2, 0, 10, '{"label":"turn 4"}', '{"order": "stock-A-1", "context": "{\"requestId\":\"request-1\"}"}', NULL, 'stock-A-1', false);
INSERT INTO storejobs.awaiting VALUES (58, '2027-01-03 14:53:14.14567+00', '2027-01-03 14:53:14.14567+00', 1, 2, 0, 0, '{"label":"awaiting batch 1"}', '{"after": 50, "batch": 57, "context": "{\"requestId\":\"request-1\"}", "afterBatch": true}', 50, NULL, false);
INSERT INTO storejobs.awaiting VALUES (60, '2027-01-03 14:53:14.147687+00', '2027-01-03 14:53:14.147687+00', 1, 1, 0, 0, '{"label":"after the batches"}', '{"after": 57, "context": "{\"requestId\":\"request-1\"}", "afterBatch": true}', 57, NULL, false);
INSERT INTO storejobs.awaiting VALUES (83, '2027-01-03 14:53:19.170697+00', '2027-01-03 14:53:19.170697+00', 2, 1, 0, 0, '{"label":"forgotten child"}', '{"after": 81, "context": "{\"requestId\":\"request-1\"}"}', 81, NULL, false);

INSERT INTO storejobs.batch_members VALUES (1, 41, 42);
INSERT INTO storejobs.batch_members VALUES (1, 41, 43);
INSERT INTO storejobs.batch_members VALUES (1, 44, 45);
INSERT INTO storejobs.batch_members VALUES (1, 44, 46);
INSERT INTO storejobs.batch_members VALUES (1, 47, 48);
INSERT INTO storejobs.batch_members VALUES (1, 50, 51);
INSERT INTO storejobs.batch_members VALUES (1, 50, 52);
INSERT INTO storejobs.batch_members VALUES (1, 50, 53);
INSERT INTO storejobs.batch_members VALUES (1, 57, 58);

INSERT INTO storejobs.batches VALUES (1, 41, 'succeeded batch', '2027-01-03 14:53:14.10673+00', '2027-01-03 14:53:14.111541+00', 2, 2, 0, 0, false, '{}', NULL);
INSERT INTO storejobs.batches VALUES (1, 44, 'failed batch', '2027-01-03 14:53:14.115863+00', '2027-01-03 14:53:14.119303+00', 2, 1, 1, 0, false, '{}', NULL);
INSERT INTO storejobs.batches VALUES (1, 47, 'cancelled batch', '2027-01-03 14:53:14.123173+00', '2027-01-03 14:53:14.125818+00', 1, 0, 0, 1, true, '{}', NULL);
INSERT INTO storejobs.batches VALUES (1, 50, 'open batch', '2027-01-03 14:53:14.135456+00', NULL, 3, 1, 0, 0, false, '{}', NULL);
INSERT INTO storejobs.batches VALUES (1, 57, 'awaiting batch', '2027-01-03 14:53:14.145206+00', NULL, 1, 0, 0, 0, false, '{"after": 50, "afterBatch": true}', 50);

INSERT INTO storejobs.continuations VALUES (1, 27, 34);
INSERT INTO storejobs.continuations VALUES (1, 34, 35);
INSERT INTO storejobs.continuations VALUES (1, 7, 36);
INSERT INTO storejobs.continuations VALUES (1, 50, 58);
INSERT INTO storejobs.continuations VALUES (1, 57, 60);
INSERT INTO storejobs.continuations VALUES (1, 1, 68);
INSERT INTO storejobs.continuations VALUES (2, 81, 83);

INSERT INTO storejobs.disabled_plugins VALUES (2, 2);

INSERT INTO storejobs.event_log OVERRIDING SYSTEM VALUE VALUES (1, 1, '2027-01-03 14:53:14.008587+00', 24, 'Warning', 'Imports', 'Began retrying import');
INSERT INTO storejobs.event_log OVERRIDING SYSTEM VALUE VALUES (1, 2, '2027-01-03 14:53:14.04334+00', 27, 'Warning', 'Imports', 'Began running import');
INSERT INTO storejobs.event_log OVERRIDING SYSTEM VALUE VALUES (1, 3, '2027-01-03 14:53:14.17212+00', NULL, 'Information', 'General', 'Opened the shop');

INSERT INTO storejobs.events VALUES (1, '2027-01-03 14:53:14.167076+00', 1, '{69}', '{5}', '{"label":"invoice","card":"card-secret-3"}', '{"event": 1, "context": "{\"requestId\":\"request-1\"}", "routingKey": "order.web.paid", "secretFields": ["card"]}', 'paid-1001');
INSERT INTO storejobs.events VALUES (2, '2027-01-03 14:53:14.170125+00', 1, '{70}', '{6}', '{"label":"customs","large":"MbygIJTreBJqUXsgaojHPPqexvcExwMNGCEsrOgg8CXwC/DqaNvz86VDbKY7U797+ArY1d59g1nQt/7Z28OrmQ==Tf9Oo0DwqCPxXT9PAati6uDl2lecy4Ufjbnf6ExYsrN7iZA6dA4e4XLaeTpuedVg5ff5vQWKEqKAQz7W+kZRCg==QLJEESZB3XjdT5O2yRkN1G4AmRlNWkQle3761u+f9Gg9oe2gJERIyzQ6poj10+/XMU2v5YCsC8vxFa7Kno3BFA==O6+/CIgqLRATMJOhuEM/UFY7k8FKzQW3kCjrHRJ5kCckFFCYBlGZRQFCOmbCdq4mxDtzm8ZcThaxDDr2wgKuuw==oyHYtAXj7yYElZhHs20XHuvrxKiUHccKR4STWk/KXVgT3oTfoEnwZUmqYbIISMFjPOgbZ1KG6o+1PbJA2DHFaA==Bt8FNxmBojfQ7RFHL658lMmsDv8dBUE1FnENF7EKT7b0UXvaSmlfAtCnPdTbVDtGU98o9dCdq4b5L/ubhtAeJQ==PJrVUUenFE9gZzJ8O4LqcOfFQmrdnO6k0H3CkCI5v54Em4hiXrZdAUp3GPeTVGCMqwkheCxkPwIImD//o1guQA==8FIQxbQmPw7Ew5lb2rRY2B05U/NUqRCVIPFZ2x6IALzUW5fFbc6QofwnqwPguKmvhnN0cCPEBimTdBFtb5ZpgQ==vCO4sBdy0t1n77j+Gl5r0PRLl8NhAb5swJ8lO1PmjWeiLkZDBo39E0GYATTqV1cKz2XjBuTZbO9NVgOEiUyIpA==DcUm2MT6BAhPSypkM/TNFGZLk9+fuKngC3e6iQuDcE0klEyTyqaStRCFu0dvgYUsJ+eTYA8TeuOSkBjNTI8aRQ==PBHk8xbJVqJ2VZAtwaGbkluIh9We/3ke6mPtyKBUVOxZTV6w9ArhUd+HrNbhAXYezFuw07gpvzqF9UMkk7IvNw==dKScaY29PBLjawsodEfYM/dPOTf/Ey6/9wVLqhhiPDWnBbsYuC4qwDhLUSfblwFuY2CfcSvJDjUGz76pdZn0bw==Wq20VSDc2HJrKCKnp4u1PXlPVXGZ1dSr3t0sVaS9bKc2B2BcVY3j24DI6GwxlkhFZhY+0TJ+gui2dX0ZMhE8uA==QT8rp4x+1MzvvgzE9R0+tcsV8T/smZ3kiEvpJQdnRmY6pdNEdqPfSocp/Y7qAd76Tz9m6Zv5Q/TYQ4LWS7v6ng==Xzp5m6IMIKIl911P4qyreZEt/NLyszO/Bis3rLtkYziMNEQw1boen9MY0+2CYwdOmZ4rLoEbxRxeLf6k4vMuWA==mmOYz/xVreNbOfHkHPRsfEkXRJYYU/+VcdCau1WniXb3LDTNeoeHZ076HCJuqiSU29ChMxacnk4jaafS0C3jGg==fHOUf6GCEjNCjdloTlLOkIEwqRuQPVF59zHJ3tYfBs7MpCenoaWqvvqjW+Wm3YTvwD8st3nzObB2ZIHquyQeDA==3C3mfrJI3NxQxjqr0byoM1rQEQbdj/cgWQB3wWH1WKe2HbPFazoymXWXo9uY/RkcPp5/31VarBUl8LU0LKxAiA==8Qe6LaBZ+mQOzLlTPoWaZDX2uDqi4GNqR0RN/c3jOm4fPMHJQ3vP1CZ1ryZaDQudZshsnmY0eqQVNCBHReQfuA==jYmqcB3lo1skz629IIiYauEzEdGnxjq+XHgMYryTmgV3w6eM9+5JUcGwn2hJB0whyh9wI+ib7mg8HbshNKmE0A==36XRzv0O/fX1K3ZRINpyxXBusd0RMjTP3zHjH5zQKDNm9qj3Iw8p6kLYOs/gJ0PcJQTNoHww9uhL+bHKNZZiZg==GY2r9LrCHPNc3bSNsPi2fFayvfY3ZyQq6nNC/mjAud+NN/PkehNGSOGfFkDhWPLlJ+Y22xIqkUMwfPMJ78uF2Q==atJ10mwgDoFTTZmWGDyHSN36vHsKARqQ9GMBYm1wmSNHRwPKyrD/i2fNhGtstVsjo5sD+9+1IY7sM3PPcBChZg==b/M04QUaCekBJ7pOMJ4Ca7gwFjos46NVryziMQ/25+mDDSAZajRyv8hjL9O2DLVhAqhPrnCrGjKUIFXrQAIiJQ==wAM7X1pIFaFymE1kA33UmoZj+4s6ceR/EezTMsjDgZxX4WMf30bWbG/w5YdjphUp/vz6KmZ14YbukB5UUv7dlA==XvYg/7LtRLQFMMCogP5rgJv3zJzp9YnrJRS/Qs7JSt5EkcYdqBZUSuvxBU2j2JT9+iGKm99zYly6oeoBJqR7cQ==4FOIbht5e8WoD5MjAvAgEmWlmdguJQLUGUHW5lJhTviPoFjgCQlNJmVfiAIA3xLCEA9pAlT9HluudddEF2PNMw==FPcFZkNc6kMJF2rWqK67aayPmeniEd9mInUitbs3x6UuH03kJUPku1NG284jpjbHI3pC5n/0iIvvzCFn98K0UQ==7b1IyDb4JrXtjWK0Ac0ZZ07xuGJ7nGikY5gZqFZPV0JsYyt8HT3uggnEjCOW2go6CNFgYX9ykaEYbKbZ3l2ycg==pkwOmZaWg+ciQTeycmNT/9Yw/BXM7aHHUWna72XJgCpU3+v/o5ApQwRP4yc8zOldDd//CP2644g1ennOiRz+OA==HMv/M+VWJ6UL7KjPXIn3fDFl3LMhgXEwhCPyUPC7C+lwC7/dktNd+i5XkRAmakAZTXB7UOfSe28JuB+7+AIxow==UwX4Z8Yx6DNYE6EDpJQqkwN8PTsZguqzQvtJUEfcx54TKZq2W19KNEAPFa84Ttou1xRGceg5ljNMBmn8g3ehMA==5jAGvZ818GzSBYL8izSudqFQgCl76IbezW39QvWeUXSlN+jNku9Xcpf5Z762t1jBg19MJwwlHhDBIzH82GNcUw==MWOo1qRUDs8XlOzgJF8pEVTTDhCANZ0umU73nBpGmqDNgIdp2cfuMMo0LGgD0uvOw+txqSjW2xh9+x/Cz2QDlQ==5Tl/FMRPjfdUYXGUBR2rGtOPWfCFgEBsLv1ZqkwPcWFnE8Kr52vFA+CPL17aSGNjT2/pmtOdRslHwJYjuR5Tyg==ek8H73rIHsMeBNVfr/4zvd6T7COYwzh2Dg2Yrat7pazyw5stoXgvReilpNM33tzGR6/r3dUxeCr0K6+umM5+1Q==Ithi8q9AyV9fbubmt4g+P9vpiyqGrRr3lCKDcegG9/OnkAFA3G9wlh6HspfWtJw7m3w9UR+l7Y8jGAzU3OK7iQ==wh5VPNU/iyEpIrK+B6nKGoPR00d1L7JArN9BTi3YmD2hCqZcbn0dprJLqRjVTVbwQTX7k8v3GcyKStBDOymBIQ==yq40pegQMSaLza9vHYwE03t/LDSa+3BbV1lm9j4uvw/ZEMOwUWC6CHq3rzXUC3xxnFPNi5R8lhEfZBBf1FzBsg==PriOFQpNKjUcfNy75tvg5UkzncZR3tq6Oe5fU/leYU+t2VnGlALO+72I5Q76HFgRUo6bTJ3aE3/6TI2qtaH7EQ==XhCLwoQtdxaBWROvCz1ctZVj+pEW9xuaF7N9bURf53igcbarz5scW6wr4AgAx04p1pd0pmVwkI1eqEjcwKv6dg==4UXd1MY1Ib1kYUUhFoLqUt/wTmfnmIn6sEYT3HtmkzaK9T60g90i0nj2qiG/GAscg6HjEw5hL1ci5Q8Rr2lIQg==Ocp86ezGn2lr99ILsj3RUhtkH4Bsx6a3JKqmzb/7OgI/+YrnMiUVayxsnO3b/Bb1RT6PpJ/BDl2Wo4hVRqRu9A==2UpFrNgfjjEH0jfbwNXRlfalKg0Yi8AoTAdj7OHqyflJb7alMaKWB0yHs1QDmNrOEiK0LhUOZ8kwE4P949Zq5Q==CIVqkCLMH0t8kLLQWeZKy29sWsEdqQfYbbajBy6dghxZYDweqUouU3vqCjgyDWeMSCpm6q8aecTTQy6kHlG3IQ==CxSrooCV2VBXDKjPOmjzOk0sOxrsKl3Phd9FsOfPYVvD4dS4688+6Vyfe4zuchzv0S8ztaQNsUY0yWnXeQa6xA==nDIRUJqe7oD4gfa2Zmq4Lfa+wiLIS6WDxbtjagoNgR2FBSTprbphlQ4J/NBv+s3Q7hZCIKwJojGbLzXbIZ/IyQ==4WjEogkFldFbynTQ9s48w7q7Ip1fZXxV3WWYSj/weeLHhKErr7HmCFqGWL+MBZ23VkYpeS/LPfhKzup0ww47vg==QKW5DMswK1D/JhDzIx+r8mPg6jojNyA1z4VupLJ5Udo+Hb8F8IVsD/oBvFfyVqQY/iE9md9VuQ4+zD2mBC3AMg==15AdrBX9psTUWhn4BXveMSFh0lUgwy6WVluWRg/GCQVICLTqb2Xm5ruYfy4Z9Rrg7YSdr6rtMHOd0sxnB0tNbw==5isB6El6trfYlDJZniGATsoni7SpxLbvX3uuAL1eRa5sjPOhi3Qpb5qOac0vQWqPQe6yEo9OKA7PQ4/+9iROFA==hhUiEg1VnqX5RiL4E5PLVSjYgOjIwjj7UNXOlbOulMqGjxrvG4A8iHsTwJSQtFMhYGI+WaPx7jdJ6dgGlaQ/Og==sBAzYNO73KvHUzBSL8oTZpMtY5RKQ2Ty/Z0dS5NeyrWCizMqOe/pqmNa9eF6jAD7fBij/vag4340U9c+QYDgqQ==E5MHnxtjvcibQU4+JHkl3okSZjf9D8ok+kSKHAuPreWEnVGPw9xrZ2RbztPaUCtKgDJ0k+vAdN4Ss7W2VG1fww==z8/R8AZfIIEuUQMb1pJUQhioRB104gBTUwr6ChYzzBKQTLWTy0v2cHtP/e9yeukUDgUtwMFRF8aEKG9K29n51g==R3S2IkuOmLlrZYCSvuMsiMQbGoyA3P1+H9/8e+WcX3Lq467Kw3sMc5gVRIkGawsCIkCmja9EMoSfq+dXaPqvXg==cE4waIm0MgeOumUN48iTH4Ze6d/leJ8Q8bjxNIqCTosFz+e1GS/vyPbb5+KXuPy0gTclltA7sh1yrtu9FKdH1w==ovRSFFD/pKDsZ0vW7hv+DpNsYgrbc+DeHBawvWL8A99iQz+aLuEr0VwfwhyIi13pBiMRy6Q3x4itUw3IAzZjJA==j4VBsGVlNDQ3Dg3Q+TCuBYbGalI1cjsi5Hja8b7jSGWwXp1bhrE5HJ71dcL0epZ0NOKz8RoPeOETPyqJzgptnw==xF0CfURhEjefncuanoR2PIT/p1M2Mq4lX7nVE01UFxdppZBjZgkbOa5oBITqvJo6CMpY6YBBnwPYaxGzRXeDNQ==JjROJwgJI2q/tvXs/xPZPX7LVwpNIANRWrs67Rxa9F8PsGSxdVHWVwpgwU7qxILlSZhWXe9uqvxhOZugg5jJKQ==AIGb7fCTPh1oIRJWbQBUH6Drzb/aBT7iOZu51R2k6oCbnKQlLtMYsARvxD72aFP/KHLi/YlL83H2aDoVvarudA==j5P0YTgI0WsZzFtWXeVYNbluR007B/DLHlg8b4lJhJesp7Z81FURYHL8y76RWhZZEawfu/McyGF9CZ3Y34PyEQ==cj3NJ1Y5i8Cr56b20JynKAk0Sqdu9nlRcu7qr8NyB8AZStLA2FyWugFOgHk2/uxmGy98eRI85TAiL/LGRIXDnQ==5Vmu+sb+GwBtNJer7iZJzrcfzO6nP9IjeCM4qynAjluIeDa4BjSdWs6QMMacqRhQsBxGiCXQI1ml+u5yYd5BXg==rH7lxr6UrcMhR31s0QyNFW0bUh/I+7hVfnhme0GC9Cii0eT8yJtGDhwfWwjYU5ucXA5eNXzWBdlof7Bof/Y7MQ==NnOhalmD9fXgS/iNLAjjljHv5hlybFh50taQfACstdVokGGyjOpS7at8edv7RQyWFwnDbA1Zm1JshW6ST1foAw==zk3WYeTWkHPHmZKCBI6p7pGTLbDWmfixOy23D+Uy2YesSgrvMJuC4a0qpsLy9gRzCTzR45mnN8/z+ecFhdNr5w==fsgEClI7MCvWpu6Binn8JSCPmfk3+4NkREgT4JSYtdMcGPZ8y33MefPDzuxyTExyb4VZMZt/DXw/jeJpZfc7lA==Et/pYhNGxNtwXYyQniikUJ+rR2SbS89+EA5PnZelwdzxngO+jHT9MCRKChdkqtBvrmc83QTECAcO+rG0OV3WGw==w4ZmK6lAw9qzaaFsxmu/rGHRTw/7eJJwqTyrMV56KX+odlwQWzxzX1CZc+R3H1+hpQ7PbiFtV3FaBEtmLlkmWw==qKvsCy+sP5yNCMCysG515ZG2ely6R8wPDGZGjx22td23VGG1fqHhfx65C2Lmyp4c0kkeQ4KXCSiOHx9ZK8rhoQ==i9SWTe0l0mCLv9cJeE+cqYk7bj5R7FVtfDaMVhosT0E1Jm7Hu2/es2USE+oqjq8u83EbilH4bDgWyCGmLSaU6g==llnb3x0WIwati6FfJFS3GLVmplQ9PfE1inrGaApaWNaTtSiLAS29FtPCjaYLL/GncMWoSEqEeMCQLGuAc+ryTA==lZA2BJlNTqcEgTU6wzIvBb6bll7H7tVA4Go2VKbMsZIhvDL187rzUBj/A5v+lMzR29kZ+sbLJl78pe1D3h3rCg==tiHBTXgCy6UlFF4PKr6mzbF4QVsjDKI84n016V7PKv2LcV/Rd0+DOrPKukjzi0rPRgDbxRf9eNr3ecudZsZazw==vH3qEw0hn50Ql6F061bfNI2obxCAxeXB/56e9MQgRkC6AblG86L6jqitzyoJnnbMtY2GMsfFGx1CxdT3LOCUEw==hIZah1k1AKqqKaScOCuESR65esYakmTt1ySqqoEicEClV0ErmIQcFO1Is2X5ovJfr39ZVh0AG/oRgHDsYN6o8w==SHqpdYhoH3fv0hKjG1nEXQhx9AZOsXDtmVu+R7+29Fsu1PuncGaL3G1aRqmmiWJdS8hmEtzrYXVg0seVeiZBJQ==e/eXNxEKHSX/xxnZqN9fXK8y+fJwugpWDMMg86MDZqSyC/rUpLNRGaB2SgEw+W8MUF7zU3oilfbuisGsuOs21A==gN7wo3y1ib514bl2rDp2Zub5zpw4MJARB/sXCqoOO9F/+WxYcZcuypH1BljrYyqkMbgE4rprLf/OKtCuZHEngg==pKPNatJ7Clk/XBiAhpeJkv73GyKqXkIRZGxiycAx3DLjAcVqNRPKgRsnJeygHgn37vr6plrxKQUL7qSTj/oYyg==71LbKLAeljLNWWnzzPUC6eQ8M/owz6igInoH0NxL5ZA4jaST5CJXr0xF/kKntwL81kmIXuuS9Tw8EV3GYarsqw==NBTXv93oAQo6rStfYhRM0drt1NiNuRaVWzvJwSpyyLaQe/fF8mRdaN6UItOlx67N7N/nA1WGQWT0+q/rGm77Xg==z/q6le3VQj7cj1OpmScRHnhke6YMTIkez5Ggs9DKYahVD9dcINTfIiaL22gNNBzF+00jLCbAdsAaJpEaywsQrg==xnTeHZB2PGmBJY/pOB74A6k4R2i4SMOHirnyx/kMgM6fIb4SEffHYjF8eA30C3w3JUP4NJU8Q6d/6aTp0s5E1w==VgPDME75NAGujWXj/BgJ6WRpEXIGOkj5Lvij+MBEvdhPQZlS9mdcyvLfdtf9hsmYQH4krt75ho4SjGy6J5t2JA==g461OKhkmcYe4vR6TZQRSgOmI8j3C5XdDXTlUshEjeU6o6U7NoLP92Aio+248I3S/Uiiw2FOf7O4o84dHlZivA==u5CyN3bf3jMz9jqSTr0qA52A/JKAp9HpQYUpztQokwtpqV1VxNkjjzC3N4m06+A1a7m4cHAl48UnyjSCWhYOLQ==o/HRg43749KKO160DDbBdcBR0ur+n2o91xTKDSIXVKkcAWz5PLoRC80JhIKH29fsDe4/Z2xYj4MK8ztF2EVXPA==YrCav22fKEbBeFNDoURJwSW4lVwkRRcai9dq9YyHT98VUgcBRerXbjbaKGnHQLmKXukA2HQD7OAUykOPvauqxQ==2VHCS0uee3jJTDJM3Prw7L8PrW+PuuyjTWTBUhkC6LHq+OM/AIYX+OGY6Hot9+nCw2R4vMU52uZ96O/DDbB/Ig==eCBWEmS68wbmJDCszdseB8wxKeqxrRMQQMNvhLe9qOKDEW/Lp1gvU/hSG4rXB4nDTLgngcxI4CjmRqEsAE3mOg==u4WgqMDef81gNBd5Utav/geFwNd2C5ISObGwdJ++rMMXZykZbhxT8K7gBW2qliReymwBlmqq2BFRnlFO36qIPA==hesQi342rysAuj4LwuLs54L7+G70lG31+RuN3ZeKVZ9Kbk+IlrTcfesboicD/8Xc77ZQxUxgvI2YskEaXCGR8Q==BTaX/eW0F/4bE0wprUEeSssVO00Ves+I1FeB7hEiy390ZeDw0+Orynj/nP1rBTSzmjzIDPMiK661w0DA+ir+zw==iRAU86oxEJHKVnIGqpit99A5WxDjnF3FH9LOwV4HMvoNJKcly/pUNeiXPi0uR4bCjCBLyrbCxDwoT+CJlr5rdw==c84bQ3GXihHfz9kTok//q5fB1NXEQHp+5VILRtxQYUwX1O0WIr5OnAeMlse/gO4dKBehlspJaV0nmAX3LboCNw==Dc/1pEzXLBn5T3typad2a6VnSvucE6kIWgrgOEjWoJwrwKDKlmDAqhJLF57G6E+5rxEh5/BEFwXgUtamsvh6fg==Z4Gp4F9eMnoTjz0JzgIRzk8WbZQKFLRjc+REAqPzdUyrQQn2LFB3fLwePE8bjmI06NC0EoFXG/DhvUgMEhSYMA==ZDww9zowFwULKHeU/IxbuasGuc44ofxY30Aqi2b/WPab8KYGrhdYU1KgMG8Ol1LejFwGSu1wA/UoCLQ/+ZKmAw==vjfM6+IYFVWWZrYDOOwUkmcLj9K/bMY8XJQ2Od3MUJgQA4RrdbnpetDAwZSEKS9ZsdMLRcewfR+Jc7rmijuEMQ==DlD0zpFC4zFB/o38tV5OXe9fEmMML04NvP5O1JiU7F4912IVvT+S8wNf5xDxvMH2dufTcRRAbZeYPMH9gQWRTQ==lH3gS/rgvwYqZvwFXUwoTJd5eT2b1Ygz7nVJ/eH/Hv+veu/bxskO0KyGwKzIIynnwFfZAMKOp+1HJEhvcX7jjQ==7ix7+gfD9lI/iEbhRCiYUXLv60VF0U7UdX38Kb43MlV6ir96Hon8fjV82QtsObkSPlzw9sSxqygxcbMe3puieA==A9JccHG84Q1rRi1ThUuWnZ9huYLjruh3G9zKHstwSVV05pKQQvUuhZ7polO1j3dlFBgP8W4TOPVQXobH/zKPcg==sj6MR0XHUtY2DkVhQk6XfuNyJE9BY6VPbEXWEaQWoC/kagrWtn3krZAbV4rY6GzHAAX7JcbfF306shoxy+48Rg==Hddo3g7t9K+88AP27xAs8XDaZhKY8kmFcOW4dyPFPIRVDs7TXjv8Twu/8QvVunJozvjoNCggwne4hq0z//EOEw==DhnG13LzbB9MkqInQcwCF9YhjWcakPiFfkln9ssaSHQ999PxskM1egDxHmLUpwV8d00QMYlhotmfXY0A3nR+CQ==VRLFVQPyds6Ngqb8n5Rln1SND8Rf9f47uS6PQD6M00a02lUhA4T0G9a5qzmBRzSd+peqlCuShRhnoH5tglQh/w==dMIF2vZSESjyrZAJ5E2bYI6klAtXR+9udNYW5Fmcyv/PErtprTjIu7+9JIuU/Ird3DsJHHkGywVQHb6gJuDVaA==+xMbxXpHfIydBo8e5WIqwwQZWncWTMwtddgt/hpye6jWdO2H+WFDsrQWqs77VV4wRcNW+qI+bSHecrhYIuOf3Q==73bZMrNm6zaHsVCUjMLKx277D5+ZKf/AdvNrJ11YtqXYpq6j25/5qM0/9dC3PyX7egqld9zKIF1SWzgQC+Sbrg==K36crMxuDOWW2NVsUkyI1PRR69ibwH37iICue3jiLxN8tIgzhxtfDjplx1oRiIc69j7uagzku+ivOHsd0QGboQ==zcVLWCxYiCpTtldXI55i0hAFFGYofetzHLfWGgSQn9UoPBIgyB04p53R25oyGG1oUHuV5demuoaF3OnuLXtcww==bc6r1yZmNBBVG7QXPaM73D5gJQjpPdJRv6t+mCEP433pvXaJsnXkgi25u2WFtb10Uz2YfRBUqgYK4ZU4/yQnlg==cTk+7iHhAGzGR9OuUsVpFozmUCSbkXdN+KRzjDLzPagHYA/uW5+3V2xzbOw1nkv6mngt1CLodWLM+FZ0RgbdvQ==ql2FRQL3+NlHixFKAxQjh2uW6MW+hXpPB+rz693nhxLDq+1TKLECnSvGt1iRkb18jwbpxqel2oKAy1RTbLr0ew==Gq8ZkY8791urEqoZJB4vI+8nm6amgHQwsT6Z3m2P6RC4wsBKrf6nSNblrfHIcg7erWi0FMiINJwRzi80Pv5VKA==bzx0N+R24ubvJlnSArh4rv2TNw9v2fWiLMeXjX+hrK+9o8ELX//XmMy7UCRoNT3IdAkC5DZkVJH+fOVksJG4ow==PbcmBNPg4GNYySlVKnFLGW+bqW3i+XBwT1rB8cglfDAkdk3Njj3yyQiha/bFmN8jXwk4rbWgP/3PUqB/NEEwYw==NjcJwb7RAD72nlhsvJ1yhPGRZz4zlgHZAJo+GTI1+88rehSEbCg5r0GKtS4KidZ8t7CPm8FfaIqFtJG4/wmXHw==hvm0OpvC3ug0LSp4DB75/CzV2DqPx5KFkUMpigu6gKQVUxPldcQZ93VXCkkkYiP9MxkePs/QTHAjEtYaZE6ukQ==PJkJr+wlNU1VHa4hWQuybjjVPyFzuNPcPu5MBH56scHri4UQPjvnumE7MbtcnDYhTcnxSkL9ei/bhIVrylxEwg==gT0AiVsmNRpU8zgAFoh9rSqOH6vxiYPilyJH3iOmbZeRFgPco80mMb5jhR6xY3kv5Sz3h/P+4B/4qPROym2uSg==t5U64JlDuL7GaJNr2L2nNagmKhy+O2yzctdV9wjDgOM7SssHJNr7flMb3PZcfaaIyp8XAQkdDwpyJp1ABRRhig==jzi6G1L9vjWQfusC9M3ZI9xgjLtWDxQVy6xYWDReiuqj9DdWYC4uxfXnY31lpifM/6jNY2I3EQqejiB61w1rtQ==dCMVXuvBs40Xj1OZqKbpTxxDtr5ede7bxqLrJ4RB/6f/llD+DspKGa8VMAVuMJw45sElClpc0bltjConYa0D9w==4ryMpT5jB1fvSj6PPQ/EiqwQpm2+bRTXWdAMISY/TAYj9oQdw5lQgfl+/5ZB6pvkLJIZ9m5sW56p7/ochFDD+w==T1k8qjuUuYkuqmLrsec34Lk/Y8V8YwPdxJ7naACwvXr0na5nFZG+/KEe8K+OkeRdWVSqG6DUtk/Udyg3KcOqEQ==+CB03WN8C2S5HRTYXwtn+qpgpJaGZ38riFH9vYHZrtLYs0flzyx3tTBjkAzIBXVeOhT3xAW+JUT7TjU2jUY0JQ==b1hqlLAOXo+nCfzb0+xaXNph6wkPuqq/0pA4yQVbvXvAhDpZpAjlhqVJ1JSx9Q3QE6n+lEgVSxfUuLf4Copymg==7+J73/v0XyOBnRd7r25l/i8AJBsXyP6lTAxulYTdzPQSFRtmvwfrU1b6clgPcriHnn0qmxmDmZmGD9qq767XRw==oT9Q6iTpeQTH6yPKnAHo+frz+44wl8R7DWhJ/go+feSNwnl6kW/fPWiyH8E3jnxoUrCHa/tuGC0UNlX4chsSog==ND9NMBUQAgoIQx63P/LJy8lYm/jpCSvqzRASCIW7HDdcN0CwlGeG8J81fek4fJPreNdYQCfzvs+G93DPU7G7nA==eqdZULXdXLPrZAA9BWxlpxSlshxzRKQDMUWmiUtI98v/Y/wpbGyWym6YaN7d7JxRtHbvljvkEk03B5uh0PLQuQ==xOw/u107/0PZB1goOWIWO/jvTszV5gi0rycU1TM+bvbqCFicDq3xDjhG52kPY6qzHxC+8ajErcyWiMM6SwbXbA==7GX3MRG65pS3Y3XtRy9OGbdAQEfk6EUi91tRczXqsTAtBPqEd1Gj9moUMFtmC3eMvA5W0jsk3s7bGhxnGz/9yQ==PwIdRax071BNYJq6fGbPd0NfpQL2uu8NnGO7l+IEzSpYm/C4LCiTnWtGXA0/4CGRdka76stCuKOSy9sisL/BrA==vj6y7HTlhPXB2Q7Do+jsBKCVY+0w0+/6KWMPofoJBAxBIadyk7I302ri76tchV3uwr4eIlC7l2y8VKcdi/KxKg=="}', '{"event": 2, "context": "{\"requestId\":\"request-1\"}", "headers": "{\"abroad\":\"yes\",\"carrier\":\"post\"}", "exchange": "parcels", "routingKey": "parcel.sent"}', NULL);
INSERT INTO storejobs.events VALUES (3, '2027-01-03 14:53:14.171412+00', 1, '{}', '{}', '{"note":"Çay & <b>茶</b> 🍵 ''single'' \"double\" \\ ? $1 \n\t\u0000 end"}', '{"event": 3, "context": "{\"requestId\":\"request-1\"}", "routingKey": "nobody.listens"}', NULL);

INSERT INTO storejobs.exchanges VALUES ('default', 'topic');
INSERT INTO storejobs.exchanges VALUES ('storejobs', 'topic');
INSERT INTO storejobs.exchanges VALUES ('parcels', 'headers');
INSERT INTO storejobs.exchanges VALUES ('spare', 'fanout');

INSERT INTO storejobs.follow_ups OVERRIDING SYSTEM VALUE VALUES (2, 'parent', 22, '{81}', NULL, NULL);

INSERT INTO storejobs.history_cancelled VALUES (11, '2027-01-03 14:53:13.983964+00', '2027-01-03 15:53:13.983964+00', 1, 1, 0, 0, '{"label":"cancelled"}', '{"context": "{\"requestId\":\"request-1\"}"}', 'cancelled', NULL, '2027-01-03 14:53:13.985392+00', NULL, NULL);
INSERT INTO storejobs.history_cancelled VALUES (48, '2027-01-03 14:53:14.123512+00', '2027-01-03 15:53:14.123512+00', 1, 2, 0, 0, '{"label":"cancelled batch 1"}', '{"batch": 47, "context": "{\"requestId\":\"request-1\"}"}', 'cancelled', NULL, '2027-01-03 14:53:14.125258+00', NULL, NULL);

INSERT INTO storejobs.history_failed VALUES (7, '2027-01-03 14:53:13.964958+00', '2027-01-03 14:53:13.964958+00', 1, 2, 1, 0, '{"label":"failed","act":"fail"}', '{"context": "{\"requestId\":\"request-1\"}"}', 'failed', '2027-01-03 14:53:13.964958+00', '2027-01-03 14:53:13.966752+00', NULL, 'The supplier refused failed');
INSERT INTO storejobs.history_failed VALUES (9, '2027-01-03 14:53:13.972919+00', '2027-01-03 14:53:13.972919+00', 1, 2, 1, 0, '{"label":"failed large","act":"fail","large":"MbygIJTreBJqUXsgaojHPPqexvcExwMNGCEsrOgg8CXwC/DqaNvz86VDbKY7U797+ArY1d59g1nQt/7Z28OrmQ==Tf9Oo0DwqCPxXT9PAati6uDl2lecy4Ufjbnf6ExYsrN7iZA6dA4e4XLaeTpuedVg5ff5vQWKEqKAQz7W+kZRCg==QLJEESZB3XjdT5O2yRkN1G4AmRlNWkQle3761u+f9Gg9oe2gJERIyzQ6poj10+/XMU2v5YCsC8vxFa7Kno3BFA==O6+/CIgqLRATMJOhuEM/UFY7k8FKzQW3kCjrHRJ5kCckFFCYBlGZRQFCOmbCdq4mxDtzm8ZcThaxDDr2wgKuuw==oyHYtAXj7yYElZhHs20XHuvrxKiUHccKR4STWk/KXVgT3oTfoEnwZUmqYbIISMFjPOgbZ1KG6o+1PbJA2DHFaA==Bt8FNxmBojfQ7RFHL658lMmsDv8dBUE1FnENF7EKT7b0UXvaSmlfAtCnPdTbVDtGU98o9dCdq4b5L/ubhtAeJQ==PJrVUUenFE9gZzJ8O4LqcOfFQmrdnO6k0H3CkCI5v54Em4hiXrZdAUp3GPeTVGCMqwkheCxkPwIImD//o1guQA==8FIQxbQmPw7Ew5lb2rRY2B05U/NUqRCVIPFZ2x6IALzUW5fFbc6QofwnqwPguKmvhnN0cCPEBimTdBFtb5ZpgQ==vCO4sBdy0t1n77j+Gl5r0PRLl8NhAb5swJ8lO1PmjWeiLkZDBo39E0GYATTqV1cKz2XjBuTZbO9NVgOEiUyIpA==DcUm2MT6BAhPSypkM/TNFGZLk9+fuKngC3e6iQuDcE0klEyTyqaStRCFu0dvgYUsJ+eTYA8TeuOSkBjNTI8aRQ==PBHk8xbJVqJ2VZAtwaGbkluIh9We/3ke6mPtyKBUVOxZTV6w9ArhUd+HrNbhAXYezFuw07gpvzqF9UMkk7IvNw==dKScaY29PBLjawsodEfYM/dPOTf/Ey6/9wVLqhhiPDWnBbsYuC4qwDhLUSfblwFuY2CfcSvJDjUGz76pdZn0bw==Wq20VSDc2HJrKCKnp4u1PXlPVXGZ1dSr3t0sVaS9bKc2B2BcVY3j24DI6GwxlkhFZhY+0TJ+gui2dX0ZMhE8uA==QT8rp4x+1MzvvgzE9R0+tcsV8T/smZ3kiEvpJQdnRmY6pdNEdqPfSocp/Y7qAd76Tz9m6Zv5Q/TYQ4LWS7v6ng==Xzp5m6IMIKIl911P4qyreZEt/NLyszO/Bis3rLtkYziMNEQw1boen9MY0+2CYwdOmZ4rLoEbxRxeLf6k4vMuWA==mmOYz/xVreNbOfHkHPRsfEkXRJYYU/+VcdCau1WniXb3LDTNeoeHZ076HCJuqiSU29ChMxacnk4jaafS0C3jGg==fHOUf6GCEjNCjdloTlLOkIEwqRuQPVF59zHJ3tYfBs7MpCenoaWqvvqjW+Wm3YTvwD8st3nzObB2ZIHquyQeDA==3C3mfrJI3NxQxjqr0byoM1rQEQbdj/cgWQB3wWH1WKe2HbPFazoymXWXo9uY/RkcPp5/31VarBUl8LU0LKxAiA==8Qe6LaBZ+mQOzLlTPoWaZDX2uDqi4GNqR0RN/c3jOm4fPMHJQ3vP1CZ1ryZaDQudZshsnmY0eqQVNCBHReQfuA==jYmqcB3lo1skz629IIiYauEzEdGnxjq+XHgMYryTmgV3w6eM9+5JUcGwn2hJB0whyh9wI+ib7mg8HbshNKmE0A==36XRzv0O/fX1K3ZRINpyxXBusd0RMjTP3zHjH5zQKDNm9qj3Iw8p6kLYOs/gJ0PcJQTNoHww9uhL+bHKNZZiZg==GY2r9LrCHPNc3bSNsPi2fFayvfY3ZyQq6nNC/mjAud+NN/PkehNGSOGfFkDhWPLlJ+Y22xIqkUMwfPMJ78uF2Q==atJ10mwgDoFTTZmWGDyHSN36vHsKARqQ9GMBYm1wmSNHRwPKyrD/i2fNhGtstVsjo5sD+9+1IY7sM3PPcBChZg==b/M04QUaCekBJ7pOMJ4Ca7gwFjos46NVryziMQ/25+mDDSAZajRyv8hjL9O2DLVhAqhPrnCrGjKUIFXrQAIiJQ==wAM7X1pIFaFymE1kA33UmoZj+4s6ceR/EezTMsjDgZxX4WMf30bWbG/w5YdjphUp/vz6KmZ14YbukB5UUv7dlA==XvYg/7LtRLQFMMCogP5rgJv3zJzp9YnrJRS/Qs7JSt5EkcYdqBZUSuvxBU2j2JT9+iGKm99zYly6oeoBJqR7cQ==4FOIbht5e8WoD5MjAvAgEmWlmdguJQLUGUHW5lJhTviPoFjgCQlNJmVfiAIA3xLCEA9pAlT9HluudddEF2PNMw==FPcFZkNc6kMJF2rWqK67aayPmeniEd9mInUitbs3x6UuH03kJUPku1NG284jpjbHI3pC5n/0iIvvzCFn98K0UQ==7b1IyDb4JrXtjWK0Ac0ZZ07xuGJ7nGikY5gZqFZPV0JsYyt8HT3uggnEjCOW2go6CNFgYX9ykaEYbKbZ3l2ycg==pkwOmZaWg+ciQTeycmNT/9Yw/BXM7aHHUWna72XJgCpU3+v/o5ApQwRP4yc8zOldDd//CP2644g1ennOiRz+OA==HMv/M+VWJ6UL7KjPXIn3fDFl3LMhgXEwhCPyUPC7C+lwC7/dktNd+i5XkRAmakAZTXB7UOfSe28JuB+7+AIxow==UwX4Z8Yx6DNYE6EDpJQqkwN8PTsZguqzQvtJUEfcx54TKZq2W19KNEAPFa84Ttou1xRGceg5ljNMBmn8g3ehMA==5jAGvZ818GzSBYL8izSudqFQgCl76IbezW39QvWeUXSlN+jNku9Xcpf5Z762t1jBg19MJwwlHhDBIzH82GNcUw==MWOo1qRUDs8XlOzgJF8pEVTTDhCANZ0umU73nBpGmqDNgIdp2cfuMMo0LGgD0uvOw+txqSjW2xh9+x/Cz2QDlQ==5Tl/FMRPjfdUYXGUBR2rGtOPWfCFgEBsLv1ZqkwPcWFnE8Kr52vFA+CPL17aSGNjT2/pmtOdRslHwJYjuR5Tyg==ek8H73rIHsMeBNVfr/4zvd6T7COYwzh2Dg2Yrat7pazyw5stoXgvReilpNM33tzGR6/r3dUxeCr0K6+umM5+1Q==Ithi8q9AyV9fbubmt4g+P9vpiyqGrRr3lCKDcegG9/OnkAFA3G9wlh6HspfWtJw7m3w9UR+l7Y8jGAzU3OK7iQ==wh5VPNU/iyEpIrK+B6nKGoPR00d1L7JArN9BTi3YmD2hCqZcbn0dprJLqRjVTVbwQTX7k8v3GcyKStBDOymBIQ==yq40pegQMSaLza9vHYwE03t/LDSa+3BbV1lm9j4uvw/ZEMOwUWC6CHq3rzXUC3xxnFPNi5R8lhEfZBBf1FzBsg==PriOFQpNKjUcfNy75tvg5UkzncZR3tq6Oe5fU/leYU+t2VnGlALO+72I5Q76HFgRUo6bTJ3aE3/6TI2qtaH7EQ==XhCLwoQtdxaBWROvCz1ctZVj+pEW9xuaF7N9bURf53igcbarz5scW6wr4AgAx04p1pd0pmVwkI1eqEjcwKv6dg==4UXd1MY1Ib1kYUUhFoLqUt/wTmfnmIn6sEYT3HtmkzaK9T60g90i0nj2qiG/GAscg6HjEw5hL1ci5Q8Rr2lIQg==Ocp86ezGn2lr99ILsj3RUhtkH4Bsx6a3JKqmzb/7OgI/+YrnMiUVayxsnO3b/Bb1RT6PpJ/BDl2Wo4hVRqRu9A==2UpFrNgfjjEH0jfbwNXRlfalKg0Yi8AoTAdj7OHqyflJb7alMaKWB0yHs1QDmNrOEiK0LhUOZ8kwE4P949Zq5Q==CIVqkCLMH0t8kLLQWeZKy29sWsEdqQfYbbajBy6dghxZYDweqUouU3vqCjgyDWeMSCpm6q8aecTTQy6kHlG3IQ==CxSrooCV2VBXDKjPOmjzOk0sOxrsKl3Phd9FsOfPYVvD4dS4688+6Vyfe4zuchzv0S8ztaQNsUY0yWnXeQa6xA==nDIRUJqe7oD4gfa2Zmq4Lfa+wiLIS6WDxbtjagoNgR2FBSTprbphlQ4J/NBv+s3Q7hZCIKwJojGbLzXbIZ/IyQ==4WjEogkFldFbynTQ9s48w7q7Ip1fZXxV3WWYSj/weeLHhKErr7HmCFqGWL+MBZ23VkYpeS/LPfhKzup0ww47vg==QKW5DMswK1D/JhDzIx+r8mPg6jojNyA1z4VupLJ5Udo+Hb8F8IVsD/oBvFfyVqQY/iE9md9VuQ4+zD2mBC3AMg==15AdrBX9psTUWhn4BXveMSFh0lUgwy6WVluWRg/GCQVICLTqb2Xm5ruYfy4Z9Rrg7YSdr6rtMHOd0sxnB0tNbw==5isB6El6trfYlDJZniGATsoni7SpxLbvX3uuAL1eRa5sjPOhi3Qpb5qOac0vQWqPQe6yEo9OKA7PQ4/+9iROFA==hhUiEg1VnqX5RiL4E5PLVSjYgOjIwjj7UNXOlbOulMqGjxrvG4A8iHsTwJSQtFMhYGI+WaPx7jdJ6dgGlaQ/Og==sBAzYNO73KvHUzBSL8oTZpMtY5RKQ2Ty/Z0dS5NeyrWCizMqOe/pqmNa9eF6jAD7fBij/vag4340U9c+QYDgqQ==E5MHnxtjvcibQU4+JHkl3okSZjf9D8ok+kSKHAuPreWEnVGPw9xrZ2RbztPaUCtKgDJ0k+vAdN4Ss7W2VG1fww==z8/R8AZfIIEuUQMb1pJUQhioRB104gBTUwr6ChYzzBKQTLWTy0v2cHtP/e9yeukUDgUtwMFRF8aEKG9K29n51g==R3S2IkuOmLlrZYCSvuMsiMQbGoyA3P1+H9/8e+WcX3Lq467Kw3sMc5gVRIkGawsCIkCmja9EMoSfq+dXaPqvXg==cE4waIm0MgeOumUN48iTH4Ze6d/leJ8Q8bjxNIqCTosFz+e1GS/vyPbb5+KXuPy0gTclltA7sh1yrtu9FKdH1w==ovRSFFD/pKDsZ0vW7hv+DpNsYgrbc+DeHBawvWL8A99iQz+aLuEr0VwfwhyIi13pBiMRy6Q3x4itUw3IAzZjJA==j4VBsGVlNDQ3Dg3Q+TCuBYbGalI1cjsi5Hja8b7jSGWwXp1bhrE5HJ71dcL0epZ0NOKz8RoPeOETPyqJzgptnw==xF0CfURhEjefncuanoR2PIT/p1M2Mq4lX7nVE01UFxdppZBjZgkbOa5oBITqvJo6CMpY6YBBnwPYaxGzRXeDNQ==JjROJwgJI2q/tvXs/xPZPX7LVwpNIANRWrs67Rxa9F8PsGSxdVHWVwpgwU7qxILlSZhWXe9uqvxhOZugg5jJKQ==AIGb7fCTPh1oIRJWbQBUH6Drzb/aBT7iOZu51R2k6oCbnKQlLtMYsARvxD72aFP/KHLi/YlL83H2aDoVvarudA==j5P0YTgI0WsZzFtWXeVYNbluR007B/DLHlg8b4lJhJesp7Z81FURYHL8y76RWhZZEawfu/McyGF9CZ3Y34PyEQ==cj3NJ1Y5i8Cr56b20JynKAk0Sqdu9nlRcu7qr8NyB8AZStLA2FyWugFOgHk2/uxmGy98eRI85TAiL/LGRIXDnQ==5Vmu+sb+GwBtNJer7iZJzrcfzO6nP9IjeCM4qynAjluIeDa4BjSdWs6QMMacqRhQsBxGiCXQI1ml+u5yYd5BXg==rH7lxr6UrcMhR31s0QyNFW0bUh/I+7hVfnhme0GC9Cii0eT8yJtGDhwfWwjYU5ucXA5eNXzWBdlof7Bof/Y7MQ==NnOhalmD9fXgS/iNLAjjljHv5hlybFh50taQfACstdVokGGyjOpS7at8edv7RQyWFwnDbA1Zm1JshW6ST1foAw==zk3WYeTWkHPHmZKCBI6p7pGTLbDWmfixOy23D+Uy2YesSgrvMJuC4a0qpsLy9gRzCTzR45mnN8/z+ecFhdNr5w==fsgEClI7MCvWpu6Binn8JSCPmfk3+4NkREgT4JSYtdMcGPZ8y33MefPDzuxyTExyb4VZMZt/DXw/jeJpZfc7lA==Et/pYhNGxNtwXYyQniikUJ+rR2SbS89+EA5PnZelwdzxngO+jHT9MCRKChdkqtBvrmc83QTECAcO+rG0OV3WGw==w4ZmK6lAw9qzaaFsxmu/rGHRTw/7eJJwqTyrMV56KX+odlwQWzxzX1CZc+R3H1+hpQ7PbiFtV3FaBEtmLlkmWw==qKvsCy+sP5yNCMCysG515ZG2ely6R8wPDGZGjx22td23VGG1fqHhfx65C2Lmyp4c0kkeQ4KXCSiOHx9ZK8rhoQ==i9SWTe0l0mCLv9cJeE+cqYk7bj5R7FVtfDaMVhosT0E1Jm7Hu2/es2USE+oqjq8u83EbilH4bDgWyCGmLSaU6g==llnb3x0WIwati6FfJFS3GLVmplQ9PfE1inrGaApaWNaTtSiLAS29FtPCjaYLL/GncMWoSEqEeMCQLGuAc+ryTA==lZA2BJlNTqcEgTU6wzIvBb6bll7H7tVA4Go2VKbMsZIhvDL187rzUBj/A5v+lMzR29kZ+sbLJl78pe1D3h3rCg==tiHBTXgCy6UlFF4PKr6mzbF4QVsjDKI84n016V7PKv2LcV/Rd0+DOrPKukjzi0rPRgDbxRf9eNr3ecudZsZazw==vH3qEw0hn50Ql6F061bfNI2obxCAxeXB/56e9MQgRkC6AblG86L6jqitzyoJnnbMtY2GMsfFGx1CxdT3LOCUEw==hIZah1k1AKqqKaScOCuESR65esYakmTt1ySqqoEicEClV0ErmIQcFO1Is2X5ovJfr39ZVh0AG/oRgHDsYN6o8w==SHqpdYhoH3fv0hKjG1nEXQhx9AZOsXDtmVu+R7+29Fsu1PuncGaL3G1aRqmmiWJdS8hmEtzrYXVg0seVeiZBJQ==e/eXNxEKHSX/xxnZqN9fXK8y+fJwugpWDMMg86MDZqSyC/rUpLNRGaB2SgEw+W8MUF7zU3oilfbuisGsuOs21A==gN7wo3y1ib514bl2rDp2Zub5zpw4MJARB/sXCqoOO9F/+WxYcZcuypH1BljrYyqkMbgE4rprLf/OKtCuZHEngg==pKPNatJ7Clk/XBiAhpeJkv73GyKqXkIRZGxiycAx3DLjAcVqNRPKgRsnJeygHgn37vr6plrxKQUL7qSTj/oYyg==71LbKLAeljLNWWnzzPUC6eQ8M/owz6igInoH0NxL5ZA4jaST5CJXr0xF/kKntwL81kmIXuuS9Tw8EV3GYarsqw==NBTXv93oAQo6rStfYhRM0drt1NiNuRaVWzvJwSpyyLaQe/fF8mRdaN6UItOlx67N7N/nA1WGQWT0+q/rGm77Xg==z/q6le3VQj7cj1OpmScRHnhke6YMTIkez5Ggs9DKYahVD9dcINTfIiaL22gNNBzF+00jLCbAdsAaJpEaywsQrg==xnTeHZB2PGmBJY/pOB74A6k4R2i4SMOHirnyx/kMgM6fIb4SEffHYjF8eA30C3w3JUP4NJU8Q6d/6aTp0s5E1w==VgPDME75NAGujWXj/BgJ6WRpEXIGOkj5Lvij+MBEvdhPQZlS9mdcyvLfdtf9hsmYQH4krt75ho4SjGy6J5t2JA==g461OKhkmcYe4vR6TZQRSgOmI8j3C5XdDXTlUshEjeU6o6U7NoLP92Aio+248I3S/Uiiw2FOf7O4o84dHlZivA==u5CyN3bf3jMz9jqSTr0qA52A/JKAp9HpQYUpztQokwtpqV1VxNkjjzC3N4m06+A1a7m4cHAl48UnyjSCWhYOLQ==o/HRg43749KKO160DDbBdcBR0ur+n2o91xTKDSIXVKkcAWz5PLoRC80JhIKH29fsDe4/Z2xYj4MK8ztF2EVXPA==YrCav22fKEbBeFNDoURJwSW4lVwkRRcai9dq9YyHT98VUgcBRerXbjbaKGnHQLmKXukA2HQD7OAUykOPvauqxQ==2VHCS0uee3jJTDJM3Prw7L8PrW+PuuyjTWTBUhkC6LHq+OM/AIYX+OGY6Hot9+nCw2R4vMU52uZ96O/DDbB/Ig==eCBWEmS68wbmJDCszdseB8wxKeqxrRMQQMNvhLe9qOKDEW/Lp1gvU/hSG4rXB4nDTLgngcxI4CjmRqEsAE3mOg==u4WgqMDef81gNBd5Utav/geFwNd2C5ISObGwdJ++rMMXZykZbhxT8K7gBW2qliReymwBlmqq2BFRnlFO36qIPA==hesQi342rysAuj4LwuLs54L7+G70lG31+RuN3ZeKVZ9Kbk+IlrTcfesboicD/8Xc77ZQxUxgvI2YskEaXCGR8Q==BTaX/eW0F/4bE0wprUEeSssVO00Ves+I1FeB7hEiy390ZeDw0+Orynj/nP1rBTSzmjzIDPMiK661w0DA+ir+zw==iRAU86oxEJHKVnIGqpit99A5WxDjnF3FH9LOwV4HMvoNJKcly/pUNeiXPi0uR4bCjCBLyrbCxDwoT+CJlr5rdw==c84bQ3GXihHfz9kTok//q5fB1NXEQHp+5VILRtxQYUwX1O0WIr5OnAeMlse/gO4dKBehlspJaV0nmAX3LboCNw==Dc/1pEzXLBn5T3typad2a6VnSvucE6kIWgrgOEjWoJwrwKDKlmDAqhJLF57G6E+5rxEh5/BEFwXgUtamsvh6fg==Z4Gp4F9eMnoTjz0JzgIRzk8WbZQKFLRjc+REAqPzdUyrQQn2LFB3fLwePE8bjmI06NC0EoFXG/DhvUgMEhSYMA==ZDww9zowFwULKHeU/IxbuasGuc44ofxY30Aqi2b/WPab8KYGrhdYU1KgMG8Ol1LejFwGSu1wA/UoCLQ/+ZKmAw==vjfM6+IYFVWWZrYDOOwUkmcLj9K/bMY8XJQ2Od3MUJgQA4RrdbnpetDAwZSEKS9ZsdMLRcewfR+Jc7rmijuEMQ==DlD0zpFC4zFB/o38tV5OXe9fEmMML04NvP5O1JiU7F4912IVvT+S8wNf5xDxvMH2dufTcRRAbZeYPMH9gQWRTQ==lH3gS/rgvwYqZvwFXUwoTJd5eT2b1Ygz7nVJ/eH/Hv+veu/bxskO0KyGwKzIIynnwFfZAMKOp+1HJEhvcX7jjQ==7ix7+gfD9lI/iEbhRCiYUXLv60VF0U7UdX38Kb43MlV6ir96Hon8fjV82QtsObkSPlzw9sSxqygxcbMe3puieA==A9JccHG84Q1rRi1ThUuWnZ9huYLjruh3G9zKHstwSVV05pKQQvUuhZ7polO1j3dlFBgP8W4TOPVQXobH/zKPcg==sj6MR0XHUtY2DkVhQk6XfuNyJE9BY6VPbEXWEaQWoC/kagrWtn3krZAbV4rY6GzHAAX7JcbfF306shoxy+48Rg==Hddo3g7t9K+88AP27xAs8XDaZhKY8kmFcOW4dyPFPIRVDs7TXjv8Twu/8QvVunJozvjoNCggwne4hq0z//EOEw==DhnG13LzbB9MkqInQcwCF9YhjWcakPiFfkln9ssaSHQ999PxskM1egDxHmLUpwV8d00QMYlhotmfXY0A3nR+CQ==VRLFVQPyds6Ngqb8n5Rln1SND8Rf9f47uS6PQD6M00a02lUhA4T0G9a5qzmBRzSd+peqlCuShRhnoH5tglQh/w==dMIF2vZSESjyrZAJ5E2bYI6klAtXR+9udNYW5Fmcyv/PErtprTjIu7+9JIuU/Ird3DsJHHkGywVQHb6gJuDVaA==+xMbxXpHfIydBo8e5WIqwwQZWncWTMwtddgt/hpye6jWdO2H+WFDsrQWqs77VV4wRcNW+qI+bSHecrhYIuOf3Q==73bZMrNm6zaHsVCUjMLKx277D5+ZKf/AdvNrJ11YtqXYpq6j25/5qM0/9dC3PyX7egqld9zKIF1SWzgQC+Sbrg==K36crMxuDOWW2NVsUkyI1PRR69ibwH37iICue3jiLxN8tIgzhxtfDjplx1oRiIc69j7uagzku+ivOHsd0QGboQ==zcVLWCxYiCpTtldXI55i0hAFFGYofetzHLfWGgSQn9UoPBIgyB04p53R25oyGG1oUHuV5demuoaF3OnuLXtcww==bc6r1yZmNBBVG7QXPaM73D5gJQjpPdJRv6t+mCEP433pvXaJsnXkgi25u2WFtb10Uz2YfRBUqgYK4ZU4/yQnlg==cTk+7iHhAGzGR9OuUsVpFozmUCSbkXdN+KRzjDLzPagHYA/uW5+3V2xzbOw1nkv6mngt1CLodWLM+FZ0RgbdvQ==ql2FRQL3+NlHixFKAxQjh2uW6MW+hXpPB+rz693nhxLDq+1TKLECnSvGt1iRkb18jwbpxqel2oKAy1RTbLr0ew==Gq8ZkY8791urEqoZJB4vI+8nm6amgHQwsT6Z3m2P6RC4wsBKrf6nSNblrfHIcg7erWi0FMiINJwRzi80Pv5VKA==bzx0N+R24ubvJlnSArh4rv2TNw9v2fWiLMeXjX+hrK+9o8ELX//XmMy7UCRoNT3IdAkC5DZkVJH+fOVksJG4ow==PbcmBNPg4GNYySlVKnFLGW+bqW3i+XBwT1rB8cglfDAkdk3Njj3yyQiha/bFmN8jXwk4rbWgP/3PUqB/NEEwYw==NjcJwb7RAD72nlhsvJ1yhPGRZz4zlgHZAJo+GTI1+88rehSEbCg5r0GKtS4KidZ8t7CPm8FfaIqFtJG4/wmXHw==hvm0OpvC3ug0LSp4DB75/CzV2DqPx5KFkUMpigu6gKQVUxPldcQZ93VXCkkkYiP9MxkePs/QTHAjEtYaZE6ukQ==PJkJr+wlNU1VHa4hWQuybjjVPyFzuNPcPu5MBH56scHri4UQPjvnumE7MbtcnDYhTcnxSkL9ei/bhIVrylxEwg==gT0AiVsmNRpU8zgAFoh9rSqOH6vxiYPilyJH3iOmbZeRFgPco80mMb5jhR6xY3kv5Sz3h/P+4B/4qPROym2uSg==t5U64JlDuL7GaJNr2L2nNagmKhy+O2yzctdV9wjDgOM7SssHJNr7flMb3PZcfaaIyp8XAQkdDwpyJp1ABRRhig==jzi6G1L9vjWQfusC9M3ZI9xgjLtWDxQVy6xYWDReiuqj9DdWYC4uxfXnY31lpifM/6jNY2I3EQqejiB61w1rtQ==dCMVXuvBs40Xj1OZqKbpTxxDtr5ede7bxqLrJ4RB/6f/llD+DspKGa8VMAVuMJw45sElClpc0bltjConYa0D9w==4ryMpT5jB1fvSj6PPQ/EiqwQpm2+bRTXWdAMISY/TAYj9oQdw5lQgfl+/5ZB6pvkLJIZ9m5sW56p7/ochFDD+w==T1k8qjuUuYkuqmLrsec34Lk/Y8V8YwPdxJ7naACwvXr0na5nFZG+/KEe8K+OkeRdWVSqG6DUtk/Udyg3KcOqEQ==+CB03WN8C2S5HRTYXwtn+qpgpJaGZ38riFH9vYHZrtLYs0flzyx3tTBjkAzIBXVeOhT3xAW+JUT7TjU2jUY0JQ==b1hqlLAOXo+nCfzb0+xaXNph6wkPuqq/0pA4yQVbvXvAhDpZpAjlhqVJ1JSx9Q3QE6n+lEgVSxfUuLf4Copymg==7+J73/v0XyOBnRd7r25l/i8AJBsXyP6lTAxulYTdzPQSFRtmvwfrU1b6clgPcriHnn0qmxmDmZmGD9qq767XRw==oT9Q6iTpeQTH6yPKnAHo+frz+44wl8R7DWhJ/go+feSNwnl6kW/fPWiyH8E3jnxoUrCHa/tuGC0UNlX4chsSog==ND9NMBUQAgoIQx63P/LJy8lYm/jpCSvqzRASCIW7HDdcN0CwlGeG8J81fek4fJPreNdYQCfzvs+G93DPU7G7nA==eqdZULXdXLPrZAA9BWxlpxSlshxzRKQDMUWmiUtI98v/Y/wpbGyWym6YaN7d7JxRtHbvljvkEk03B5uh0PLQuQ==xOw/u107/0PZB1goOWIWO/jvTszV5gi0rycU1TM+bvbqCFicDq3xDjhG52kPY6qzHxC+8ajErcyWiMM6SwbXbA==7GX3MRG65pS3Y3XtRy9OGbdAQEfk6EUi91tRczXqsTAtBPqEd1Gj9moUMFtmC3eMvA5W0jsk3s7bGhxnGz/9yQ==PwIdRax071BNYJq6fGbPd0NfpQL2uu8NnGO7l+IEzSpYm/C4LCiTnWtGXA0/4CGRdka76stCuKOSy9sisL/BrA==vj6y7HTlhPXB2Q7Do+jsBKCVY+0w0+/6KWMPofoJBAxBIadyk7I302ri76tchV3uwr4eIlC7l2y8VKcdi/KxKg=="}', '{"context": "{\"requestId\":\"request-1\"}"}', 'failed', '2027-01-03 14:53:13.972919+00', '2027-01-03 14:53:13.977999+00', NULL, 'The supplier refused failed large');
INSERT INTO storejobs.history_failed VALUES (37, '2027-01-03 14:53:14.080329+00', '2027-01-03 14:53:14.080329+00', 1, 2, 1, 0, '{"label":"turn 1","act":"fail"}', '{"order": "stock-A-1", "context": "{\"requestId\":\"request-1\"}"}', 'failed', '2027-01-03 14:53:14.087312+00', '2027-01-03 14:53:14.08877+00', NULL, 'The supplier refused turn 1');
INSERT INTO storejobs.history_failed VALUES (46, '2027-01-03 14:53:14.116228+00', '2027-01-03 14:53:14.116228+00', 1, 2, 1, 0, '{"label":"failed batch 2","act":"fail"}', '{"batch": 44, "context": "{\"requestId\":\"request-1\"}"}', 'failed', '2027-01-03 14:53:14.117131+00', '2027-01-03 14:53:14.118689+00', NULL, 'The supplier refused failed batch 2');

INSERT INTO storejobs.history_succeeded_20270103 VALUES (1, '2027-01-03 14:53:13.915011+00', '2027-01-03 14:53:13.915011+00', 1, 1, 1, 0, '{"label":"succeeded","token":"tok-secret-1","note":"Çay & <b>茶</b> 🍵 ''single'' \"double\" \\ ? $1 \n\t\u0000 end"}', '{"context": "{\"requestId\":\"request-1\"}"}', 'succeeded', '2027-01-03 14:53:13.915011+00', '2027-01-03 14:53:13.938301+00', '{"by":"0.1.0","label":"succeeded"}', NULL);
INSERT INTO storejobs.history_succeeded_20270103 VALUES (5, '2027-01-03 14:53:13.953117+00', '2027-01-03 14:53:13.953117+00', 1, 1, 1, 0, '{"label":"succeeded large","large":"MbygIJTreBJqUXsgaojHPPqexvcExwMNGCEsrOgg8CXwC/DqaNvz86VDbKY7U797+ArY1d59g1nQt/7Z28OrmQ==Tf9Oo0DwqCPxXT9PAati6uDl2lecy4Ufjbnf6ExYsrN7iZA6dA4e4XLaeTpuedVg5ff5vQWKEqKAQz7W+kZRCg==QLJEESZB3XjdT5O2yRkN1G4AmRlNWkQle3761u+f9Gg9oe2gJERIyzQ6poj10+/XMU2v5YCsC8vxFa7Kno3BFA==O6+/CIgqLRATMJOhuEM/UFY7k8FKzQW3kCjrHRJ5kCckFFCYBlGZRQFCOmbCdq4mxDtzm8ZcThaxDDr2wgKuuw==oyHYtAXj7yYElZhHs20XHuvrxKiUHccKR4STWk/KXVgT3oTfoEnwZUmqYbIISMFjPOgbZ1KG6o+1PbJA2DHFaA==Bt8FNxmBojfQ7RFHL658lMmsDv8dBUE1FnENF7EKT7b0UXvaSmlfAtCnPdTbVDtGU98o9dCdq4b5L/ubhtAeJQ==PJrVUUenFE9gZzJ8O4LqcOfFQmrdnO6k0H3CkCI5v54Em4hiXrZdAUp3GPeTVGCMqwkheCxkPwIImD//o1guQA==8FIQxbQmPw7Ew5lb2rRY2B05U/NUqRCVIPFZ2x6IALzUW5fFbc6QofwnqwPguKmvhnN0cCPEBimTdBFtb5ZpgQ==vCO4sBdy0t1n77j+Gl5r0PRLl8NhAb5swJ8lO1PmjWeiLkZDBo39E0GYATTqV1cKz2XjBuTZbO9NVgOEiUyIpA==DcUm2MT6BAhPSypkM/TNFGZLk9+fuKngC3e6iQuDcE0klEyTyqaStRCFu0dvgYUsJ+eTYA8TeuOSkBjNTI8aRQ==PBHk8xbJVqJ2VZAtwaGbkluIh9We/3ke6mPtyKBUVOxZTV6w9ArhUd+HrNbhAXYezFuw07gpvzqF9UMkk7IvNw==dKScaY29PBLjawsodEfYM/dPOTf/Ey6/9wVLqhhiPDWnBbsYuC4qwDhLUSfblwFuY2CfcSvJDjUGz76pdZn0bw==Wq20VSDc2HJrKCKnp4u1PXlPVXGZ1dSr3t0sVaS9bKc2B2BcVY3j24DI6GwxlkhFZhY+0TJ+gui2dX0ZMhE8uA==QT8rp4x+1MzvvgzE9R0+tcsV8T/smZ3kiEvpJQdnRmY6pdNEdqPfSocp/Y7qAd76Tz9m6Zv5Q/TYQ4LWS7v6ng==Xzp5m6IMIKIl911P4qyreZEt/NLyszO/Bis3rLtkYziMNEQw1boen9MY0+2CYwdOmZ4rLoEbxRxeLf6k4vMuWA==mmOYz/xVreNbOfHkHPRsfEkXRJYYU/+VcdCau1WniXb3LDTNeoeHZ076HCJuqiSU29ChMxacnk4jaafS0C3jGg==fHOUf6GCEjNCjdloTlLOkIEwqRuQPVF59zHJ3tYfBs7MpCenoaWqvvqjW+Wm3YTvwD8st3nzObB2ZIHquyQeDA==3C3mfrJI3NxQxjqr0byoM1rQEQbdj/cgWQB3wWH1WKe2HbPFazoymXWXo9uY/RkcPp5/31VarBUl8LU0LKxAiA==8Qe6LaBZ+mQOzLlTPoWaZDX2uDqi4GNqR0RN/c3jOm4fPMHJQ3vP1CZ1ryZaDQudZshsnmY0eqQVNCBHReQfuA==jYmqcB3lo1skz629IIiYauEzEdGnxjq+XHgMYryTmgV3w6eM9+5JUcGwn2hJB0whyh9wI+ib7mg8HbshNKmE0A==36XRzv0O/fX1K3ZRINpyxXBusd0RMjTP3zHjH5zQKDNm9qj3Iw8p6kLYOs/gJ0PcJQTNoHww9uhL+bHKNZZiZg==GY2r9LrCHPNc3bSNsPi2fFayvfY3ZyQq6nNC/mjAud+NN/PkehNGSOGfFkDhWPLlJ+Y22xIqkUMwfPMJ78uF2Q==atJ10mwgDoFTTZmWGDyHSN36vHsKARqQ9GMBYm1wmSNHRwPKyrD/i2fNhGtstVsjo5sD+9+1IY7sM3PPcBChZg==b/M04QUaCekBJ7pOMJ4Ca7gwFjos46NVryziMQ/25+mDDSAZajRyv8hjL9O2DLVhAqhPrnCrGjKUIFXrQAIiJQ==wAM7X1pIFaFymE1kA33UmoZj+4s6ceR/EezTMsjDgZxX4WMf30bWbG/w5YdjphUp/vz6KmZ14YbukB5UUv7dlA==XvYg/7LtRLQFMMCogP5rgJv3zJzp9YnrJRS/Qs7JSt5EkcYdqBZUSuvxBU2j2JT9+iGKm99zYly6oeoBJqR7cQ==4FOIbht5e8WoD5MjAvAgEmWlmdguJQLUGUHW5lJhTviPoFjgCQlNJmVfiAIA3xLCEA9pAlT9HluudddEF2PNMw==FPcFZkNc6kMJF2rWqK67aayPmeniEd9mInUitbs3x6UuH03kJUPku1NG284jpjbHI3pC5n/0iIvvzCFn98K0UQ==7b1IyDb4JrXtjWK0Ac0ZZ07xuGJ7nGikY5gZqFZPV0JsYyt8HT3uggnEjCOW2go6CNFgYX9ykaEYbKbZ3l2ycg==pkwOmZaWg+ciQTeycmNT/9Yw/BXM7aHHUWna72XJgCpU3+v/o5ApQwRP4yc8zOldDd//CP2644g1ennOiRz+OA==HMv/M+VWJ6UL7KjPXIn3fDFl3LMhgXEwhCPyUPC7C+lwC7/dktNd+i5XkRAmakAZTXB7UOfSe28JuB+7+AIxow==UwX4Z8Yx6DNYE6EDpJQqkwN8PTsZguqzQvtJUEfcx54TKZq2W19KNEAPFa84Ttou1xRGceg5ljNMBmn8g3ehMA==5jAGvZ818GzSBYL8izSudqFQgCl76IbezW39QvWeUXSlN+jNku9Xcpf5Z762t1jBg19MJwwlHhDBIzH82GNcUw==MWOo1qRUDs8XlOzgJF8pEVTTDhCANZ0umU73nBpGmqDNgIdp2cfuMMo0LGgD0uvOw+txqSjW2xh9+x/Cz2QDlQ==5Tl/FMRPjfdUYXGUBR2rGtOPWfCFgEBsLv1ZqkwPcWFnE8Kr52vFA+CPL17aSGNjT2/pmtOdRslHwJYjuR5Tyg==ek8H73rIHsMeBNVfr/4zvd6T7COYwzh2Dg2Yrat7pazyw5stoXgvReilpNM33tzGR6/r3dUxeCr0K6+umM5+1Q==Ithi8q9AyV9fbubmt4g+P9vpiyqGrRr3lCKDcegG9/OnkAFA3G9wlh6HspfWtJw7m3w9UR+l7Y8jGAzU3OK7iQ==wh5VPNU/iyEpIrK+B6nKGoPR00d1L7JArN9BTi3YmD2hCqZcbn0dprJLqRjVTVbwQTX7k8v3GcyKStBDOymBIQ==yq40pegQMSaLza9vHYwE03t/LDSa+3BbV1lm9j4uvw/ZEMOwUWC6CHq3rzXUC3xxnFPNi5R8lhEfZBBf1FzBsg==PriOFQpNKjUcfNy75tvg5UkzncZR3tq6Oe5fU/leYU+t2VnGlALO+72I5Q76HFgRUo6bTJ3aE3/6TI2qtaH7EQ==XhCLwoQtdxaBWROvCz1ctZVj+pEW9xuaF7N9bURf53igcbarz5scW6wr4AgAx04p1pd0pmVwkI1eqEjcwKv6dg==4UXd1MY1Ib1kYUUhFoLqUt/wTmfnmIn6sEYT3HtmkzaK9T60g90i0nj2qiG/GAscg6HjEw5hL1ci5Q8Rr2lIQg==Ocp86ezGn2lr99ILsj3RUhtkH4Bsx6a3JKqmzb/7OgI/+YrnMiUVayxsnO3b/Bb1RT6PpJ/BDl2Wo4hVRqRu9A==2UpFrNgfjjEH0jfbwNXRlfalKg0Yi8AoTAdj7OHqyflJb7alMaKWB0yHs1QDmNrOEiK0LhUOZ8kwE4P949Zq5Q==CIVqkCLMH0t8kLLQWeZKy29sWsEdqQfYbbajBy6dghxZYDweqUouU3vqCjgyDWeMSCpm6q8aecTTQy6kHlG3IQ==CxSrooCV2VBXDKjPOmjzOk0sOxrsKl3Phd9FsOfPYVvD4dS4688+6Vyfe4zuchzv0S8ztaQNsUY0yWnXeQa6xA==nDIRUJqe7oD4gfa2Zmq4Lfa+wiLIS6WDxbtjagoNgR2FBSTprbphlQ4J/NBv+s3Q7hZCIKwJojGbLzXbIZ/IyQ==4WjEogkFldFbynTQ9s48w7q7Ip1fZXxV3WWYSj/weeLHhKErr7HmCFqGWL+MBZ23VkYpeS/LPfhKzup0ww47vg==QKW5DMswK1D/JhDzIx+r8mPg6jojNyA1z4VupLJ5Udo+Hb8F8IVsD/oBvFfyVqQY/iE9md9VuQ4+zD2mBC3AMg==15AdrBX9psTUWhn4BXveMSFh0lUgwy6WVluWRg/GCQVICLTqb2Xm5ruYfy4Z9Rrg7YSdr6rtMHOd0sxnB0tNbw==5isB6El6trfYlDJZniGATsoni7SpxLbvX3uuAL1eRa5sjPOhi3Qpb5qOac0vQWqPQe6yEo9OKA7PQ4/+9iROFA==hhUiEg1VnqX5RiL4E5PLVSjYgOjIwjj7UNXOlbOulMqGjxrvG4A8iHsTwJSQtFMhYGI+WaPx7jdJ6dgGlaQ/Og==sBAzYNO73KvHUzBSL8oTZpMtY5RKQ2Ty/Z0dS5NeyrWCizMqOe/pqmNa9eF6jAD7fBij/vag4340U9c+QYDgqQ==E5MHnxtjvcibQU4+JHkl3okSZjf9D8ok+kSKHAuPreWEnVGPw9xrZ2RbztPaUCtKgDJ0k+vAdN4Ss7W2VG1fww==z8/R8AZfIIEuUQMb1pJUQhioRB104gBTUwr6ChYzzBKQTLWTy0v2cHtP/e9yeukUDgUtwMFRF8aEKG9K29n51g==R3S2IkuOmLlrZYCSvuMsiMQbGoyA3P1+H9/8e+WcX3Lq467Kw3sMc5gVRIkGawsCIkCmja9EMoSfq+dXaPqvXg==cE4waIm0MgeOumUN48iTH4Ze6d/leJ8Q8bjxNIqCTosFz+e1GS/vyPbb5+KXuPy0gTclltA7sh1yrtu9FKdH1w==ovRSFFD/pKDsZ0vW7hv+DpNsYgrbc+DeHBawvWL8A99iQz+aLuEr0VwfwhyIi13pBiMRy6Q3x4itUw3IAzZjJA==j4VBsGVlNDQ3Dg3Q+TCuBYbGalI1cjsi5Hja8b7jSGWwXp1bhrE5HJ71dcL0epZ0NOKz8RoPeOETPyqJzgptnw==xF0CfURhEjefncuanoR2PIT/p1M2Mq4lX7nVE01UFxdppZBjZgkbOa5oBITqvJo6CMpY6YBBnwPYaxGzRXeDNQ==JjROJwgJI2q/tvXs/xPZPX7LVwpNIANRWrs67Rxa9F8PsGSxdVHWVwpgwU7qxILlSZhWXe9uqvxhOZugg5jJKQ==AIGb7fCTPh1oIRJWbQBUH6Drzb/aBT7iOZu51R2k6oCbnKQlLtMYsARvxD72aFP/KHLi/YlL83H2aDoVvarudA==j5P0YTgI0WsZzFtWXeVYNbluR007B/DLHlg8b4lJhJesp7Z81FURYHL8y76RWhZZEawfu/McyGF9CZ3Y34PyEQ==cj3NJ1Y5i8Cr56b20JynKAk0Sqdu9nlRcu7qr8NyB8AZStLA2FyWugFOgHk2/uxmGy98eRI85TAiL/LGRIXDnQ==5Vmu+sb+GwBtNJer7iZJzrcfzO6nP9IjeCM4qynAjluIeDa4BjSdWs6QMMacqRhQsBxGiCXQI1ml+u5yYd5BXg==rH7lxr6UrcMhR31s0QyNFW0bUh/I+7hVfnhme0GC9Cii0eT8yJtGDhwfWwjYU5ucXA5eNXzWBdlof7Bof/Y7MQ==NnOhalmD9fXgS/iNLAjjljHv5hlybFh50taQfACstdVokGGyjOpS7at8edv7RQyWFwnDbA1Zm1JshW6ST1foAw==zk3WYeTWkHPHmZKCBI6p7pGTLbDWmfixOy23D+Uy2YesSgrvMJuC4a0qpsLy9gRzCTzR45mnN8/z+ecFhdNr5w==fsgEClI7MCvWpu6Binn8JSCPmfk3+4NkREgT4JSYtdMcGPZ8y33MefPDzuxyTExyb4VZMZt/DXw/jeJpZfc7lA==Et/pYhNGxNtwXYyQniikUJ+rR2SbS89+EA5PnZelwdzxngO+jHT9MCRKChdkqtBvrmc83QTECAcO+rG0OV3WGw==w4ZmK6lAw9qzaaFsxmu/rGHRTw/7eJJwqTyrMV56KX+odlwQWzxzX1CZc+R3H1+hpQ7PbiFtV3FaBEtmLlkmWw==qKvsCy+sP5yNCMCysG515ZG2ely6R8wPDGZGjx22td23VGG1fqHhfx65C2Lmyp4c0kkeQ4KXCSiOHx9ZK8rhoQ==i9SWTe0l0mCLv9cJeE+cqYk7bj5R7FVtfDaMVhosT0E1Jm7Hu2/es2USE+oqjq8u83EbilH4bDgWyCGmLSaU6g==llnb3x0WIwati6FfJFS3GLVmplQ9PfE1inrGaApaWNaTtSiLAS29FtPCjaYLL/GncMWoSEqEeMCQLGuAc+ryTA==lZA2BJlNTqcEgTU6wzIvBb6bll7H7tVA4Go2VKbMsZIhvDL187rzUBj/A5v+lMzR29kZ+sbLJl78pe1D3h3rCg==tiHBTXgCy6UlFF4PKr6mzbF4QVsjDKI84n016V7PKv2LcV/Rd0+DOrPKukjzi0rPRgDbxRf9eNr3ecudZsZazw==vH3qEw0hn50Ql6F061bfNI2obxCAxeXB/56e9MQgRkC6AblG86L6jqitzyoJnnbMtY2GMsfFGx1CxdT3LOCUEw==hIZah1k1AKqqKaScOCuESR65esYakmTt1ySqqoEicEClV0ErmIQcFO1Is2X5ovJfr39ZVh0AG/oRgHDsYN6o8w==SHqpdYhoH3fv0hKjG1nEXQhx9AZOsXDtmVu+R7+29Fsu1PuncGaL3G1aRqmmiWJdS8hmEtzrYXVg0seVeiZBJQ==e/eXNxEKHSX/xxnZqN9fXK8y+fJwugpWDMMg86MDZqSyC/rUpLNRGaB2SgEw+W8MUF7zU3oilfbuisGsuOs21A==gN7wo3y1ib514bl2rDp2Zub5zpw4MJARB/sXCqoOO9F/+WxYcZcuypH1BljrYyqkMbgE4rprLf/OKtCuZHEngg==pKPNatJ7Clk/XBiAhpeJkv73GyKqXkIRZGxiycAx3DLjAcVqNRPKgRsnJeygHgn37vr6plrxKQUL7qSTj/oYyg==71LbKLAeljLNWWnzzPUC6eQ8M/owz6igInoH0NxL5ZA4jaST5CJXr0xF/kKntwL81kmIXuuS9Tw8EV3GYarsqw==NBTXv93oAQo6rStfYhRM0drt1NiNuRaVWzvJwSpyyLaQe/fF8mRdaN6UItOlx67N7N/nA1WGQWT0+q/rGm77Xg==z/q6le3VQj7cj1OpmScRHnhke6YMTIkez5Ggs9DKYahVD9dcINTfIiaL22gNNBzF+00jLCbAdsAaJpEaywsQrg==xnTeHZB2PGmBJY/pOB74A6k4R2i4SMOHirnyx/kMgM6fIb4SEffHYjF8eA30C3w3JUP4NJU8Q6d/6aTp0s5E1w==VgPDME75NAGujWXj/BgJ6WRpEXIGOkj5Lvij+MBEvdhPQZlS9mdcyvLfdtf9hsmYQH4krt75ho4SjGy6J5t2JA==g461OKhkmcYe4vR6TZQRSgOmI8j3C5XdDXTlUshEjeU6o6U7NoLP92Aio+248I3S/Uiiw2FOf7O4o84dHlZivA==u5CyN3bf3jMz9jqSTr0qA52A/JKAp9HpQYUpztQokwtpqV1VxNkjjzC3N4m06+A1a7m4cHAl48UnyjSCWhYOLQ==o/HRg43749KKO160DDbBdcBR0ur+n2o91xTKDSIXVKkcAWz5PLoRC80JhIKH29fsDe4/Z2xYj4MK8ztF2EVXPA==YrCav22fKEbBeFNDoURJwSW4lVwkRRcai9dq9YyHT98VUgcBRerXbjbaKGnHQLmKXukA2HQD7OAUykOPvauqxQ==2VHCS0uee3jJTDJM3Prw7L8PrW+PuuyjTWTBUhkC6LHq+OM/AIYX+OGY6Hot9+nCw2R4vMU52uZ96O/DDbB/Ig==eCBWEmS68wbmJDCszdseB8wxKeqxrRMQQMNvhLe9qOKDEW/Lp1gvU/hSG4rXB4nDTLgngcxI4CjmRqEsAE3mOg==u4WgqMDef81gNBd5Utav/geFwNd2C5ISObGwdJ++rMMXZykZbhxT8K7gBW2qliReymwBlmqq2BFRnlFO36qIPA==hesQi342rysAuj4LwuLs54L7+G70lG31+RuN3ZeKVZ9Kbk+IlrTcfesboicD/8Xc77ZQxUxgvI2YskEaXCGR8Q==BTaX/eW0F/4bE0wprUEeSssVO00Ves+I1FeB7hEiy390ZeDw0+Orynj/nP1rBTSzmjzIDPMiK661w0DA+ir+zw==iRAU86oxEJHKVnIGqpit99A5WxDjnF3FH9LOwV4HMvoNJKcly/pUNeiXPi0uR4bCjCBLyrbCxDwoT+CJlr5rdw==c84bQ3GXihHfz9kTok//q5fB1NXEQHp+5VILRtxQYUwX1O0WIr5OnAeMlse/gO4dKBehlspJaV0nmAX3LboCNw==Dc/1pEzXLBn5T3typad2a6VnSvucE6kIWgrgOEjWoJwrwKDKlmDAqhJLF57G6E+5rxEh5/BEFwXgUtamsvh6fg==Z4Gp4F9eMnoTjz0JzgIRzk8WbZQKFLRjc+REAqPzdUyrQQn2LFB3fLwePE8bjmI06NC0EoFXG/DhvUgMEhSYMA==ZDww9zowFwULKHeU/IxbuasGuc44ofxY30Aqi2b/WPab8KYGrhdYU1KgMG8Ol1LejFwGSu1wA/UoCLQ/+ZKmAw==vjfM6+IYFVWWZrYDOOwUkmcLj9K/bMY8XJQ2Od3MUJgQA4RrdbnpetDAwZSEKS9ZsdMLRcewfR+Jc7rmijuEMQ==DlD0zpFC4zFB/o38tV5OXe9fEmMML04NvP5O1JiU7F4912IVvT+S8wNf5xDxvMH2dufTcRRAbZeYPMH9gQWRTQ==lH3gS/rgvwYqZvwFXUwoTJd5eT2b1Ygz7nVJ/eH/Hv+veu/bxskO0KyGwKzIIynnwFfZAMKOp+1HJEhvcX7jjQ==7ix7+gfD9lI/iEbhRCiYUXLv60VF0U7UdX38Kb43MlV6ir96Hon8fjV82QtsObkSPlzw9sSxqygxcbMe3puieA==A9JccHG84Q1rRi1ThUuWnZ9huYLjruh3G9zKHstwSVV05pKQQvUuhZ7polO1j3dlFBgP8W4TOPVQXobH/zKPcg==sj6MR0XHUtY2DkVhQk6XfuNyJE9BY6VPbEXWEaQWoC/kagrWtn3krZAbV4rY6GzHAAX7JcbfF306shoxy+48Rg==Hddo3g7t9K+88AP27xAs8XDaZhKY8kmFcOW4dyPFPIRVDs7TXjv8Twu/8QvVunJozvjoNCggwne4hq0z//EOEw==DhnG13LzbB9MkqInQcwCF9YhjWcakPiFfkln9ssaSHQ999PxskM1egDxHmLUpwV8d00QMYlhotmfXY0A3nR+CQ==VRLFVQPyds6Ngqb8n5Rln1SND8Rf9f47uS6PQD6M00a02lUhA4T0G9a5qzmBRzSd+peqlCuShRhnoH5tglQh/w==dMIF2vZSESjyrZAJ5E2bYI6klAtXR+9udNYW5Fmcyv/PErtprTjIu7+9JIuU/Ird3DsJHHkGywVQHb6gJuDVaA==+xMbxXpHfIydBo8e5WIqwwQZWncWTMwtddgt/hpye6jWdO2H+WFDsrQWqs77VV4wRcNW+qI+bSHecrhYIuOf3Q==73bZMrNm6zaHsVCUjMLKx277D5+ZKf/AdvNrJ11YtqXYpq6j25/5qM0/9dC3PyX7egqld9zKIF1SWzgQC+Sbrg==K36crMxuDOWW2NVsUkyI1PRR69ibwH37iICue3jiLxN8tIgzhxtfDjplx1oRiIc69j7uagzku+ivOHsd0QGboQ==zcVLWCxYiCpTtldXI55i0hAFFGYofetzHLfWGgSQn9UoPBIgyB04p53R25oyGG1oUHuV5demuoaF3OnuLXtcww==bc6r1yZmNBBVG7QXPaM73D5gJQjpPdJRv6t+mCEP433pvXaJsnXkgi25u2WFtb10Uz2YfRBUqgYK4ZU4/yQnlg==cTk+7iHhAGzGR9OuUsVpFozmUCSbkXdN+KRzjDLzPagHYA/uW5+3V2xzbOw1nkv6mngt1CLodWLM+FZ0RgbdvQ==ql2FRQL3+NlHixFKAxQjh2uW6MW+hXpPB+rz693nhxLDq+1TKLECnSvGt1iRkb18jwbpxqel2oKAy1RTbLr0ew==Gq8ZkY8791urEqoZJB4vI+8nm6amgHQwsT6Z3m2P6RC4wsBKrf6nSNblrfHIcg7erWi0FMiINJwRzi80Pv5VKA==bzx0N+R24ubvJlnSArh4rv2TNw9v2fWiLMeXjX+hrK+9o8ELX//XmMy7UCRoNT3IdAkC5DZkVJH+fOVksJG4ow==PbcmBNPg4GNYySlVKnFLGW+bqW3i+XBwT1rB8cglfDAkdk3Njj3yyQiha/bFmN8jXwk4rbWgP/3PUqB/NEEwYw==NjcJwb7RAD72nlhsvJ1yhPGRZz4zlgHZAJo+GTI1+88rehSEbCg5r0GKtS4KidZ8t7CPm8FfaIqFtJG4/wmXHw==hvm0OpvC3ug0LSp4DB75/CzV2DqPx5KFkUMpigu6gKQVUxPldcQZ93VXCkkkYiP9MxkePs/QTHAjEtYaZE6ukQ==PJkJr+wlNU1VHa4hWQuybjjVPyFzuNPcPu5MBH56scHri4UQPjvnumE7MbtcnDYhTcnxSkL9ei/bhIVrylxEwg==gT0AiVsmNRpU8zgAFoh9rSqOH6vxiYPilyJH3iOmbZeRFgPco80mMb5jhR6xY3kv5Sz3h/P+4B/4qPROym2uSg==t5U64JlDuL7GaJNr2L2nNagmKhy+O2yzctdV9wjDgOM7SssHJNr7flMb3PZcfaaIyp8XAQkdDwpyJp1ABRRhig==jzi6G1L9vjWQfusC9M3ZI9xgjLtWDxQVy6xYWDReiuqj9DdWYC4uxfXnY31lpifM/6jNY2I3EQqejiB61w1rtQ==dCMVXuvBs40Xj1OZqKbpTxxDtr5ede7bxqLrJ4RB/6f/llD+DspKGa8VMAVuMJw45sElClpc0bltjConYa0D9w==4ryMpT5jB1fvSj6PPQ/EiqwQpm2+bRTXWdAMISY/TAYj9oQdw5lQgfl+/5ZB6pvkLJIZ9m5sW56p7/ochFDD+w==T1k8qjuUuYkuqmLrsec34Lk/Y8V8YwPdxJ7naACwvXr0na5nFZG+/KEe8K+OkeRdWVSqG6DUtk/Udyg3KcOqEQ==+CB03WN8C2S5HRTYXwtn+qpgpJaGZ38riFH9vYHZrtLYs0flzyx3tTBjkAzIBXVeOhT3xAW+JUT7TjU2jUY0JQ==b1hqlLAOXo+nCfzb0+xaXNph6wkPuqq/0pA4yQVbvXvAhDpZpAjlhqVJ1JSx9Q3QE6n+lEgVSxfUuLf4Copymg==7+J73/v0XyOBnRd7r25l/i8AJBsXyP6lTAxulYTdzPQSFRtmvwfrU1b6clgPcriHnn0qmxmDmZmGD9qq767XRw==oT9Q6iTpeQTH6yPKnAHo+frz+44wl8R7DWhJ/go+feSNwnl6kW/fPWiyH8E3jnxoUrCHa/tuGC0UNlX4chsSog==ND9NMBUQAgoIQx63P/LJy8lYm/jpCSvqzRASCIW7HDdcN0CwlGeG8J81fek4fJPreNdYQCfzvs+G93DPU7G7nA==eqdZULXdXLPrZAA9BWxlpxSlshxzRKQDMUWmiUtI98v/Y/wpbGyWym6YaN7d7JxRtHbvljvkEk03B5uh0PLQuQ==xOw/u107/0PZB1goOWIWO/jvTszV5gi0rycU1TM+bvbqCFicDq3xDjhG52kPY6qzHxC+8ajErcyWiMM6SwbXbA==7GX3MRG65pS3Y3XtRy9OGbdAQEfk6EUi91tRczXqsTAtBPqEd1Gj9moUMFtmC3eMvA5W0jsk3s7bGhxnGz/9yQ==PwIdRax071BNYJq6fGbPd0NfpQL2uu8NnGO7l+IEzSpYm/C4LCiTnWtGXA0/4CGRdka76stCuKOSy9sisL/BrA==vj6y7HTlhPXB2Q7Do+jsBKCVY+0w0+/6KWMPofoJBAxBIadyk7I302ri76tchV3uwr4eIlC7l2y8VKcdi/KxKg=="}', '{"context": "{\"requestId\":\"request-1\"}"}', 'succeeded', '2027-01-03 14:53:13.953117+00', '2027-01-03 14:53:13.959777+00', '{"by":"0.1.0","label":"succeeded large"}', NULL);
INSERT INTO storejobs.history_succeeded_20270103 VALUES (20, '2027-01-03 14:53:13.995897+00', '2027-01-03 14:53:13.995897+00', 1, 4, 1, 0, '{"label":"within the rate"}', '{"context": "{\"requestId\":\"request-1\"}"}', 'succeeded', '2027-01-03 14:53:13.995897+00', '2027-01-03 14:53:13.998926+00', '{"by":"0.1.0","label":"within the rate"}', NULL);
INSERT INTO storejobs.history_succeeded_20270103 VALUES (26, '2027-01-03 14:53:14.017861+00', '2027-01-03 14:53:14.017861+00', 1, 8, 1, 0, '{}', '{"schedule": "00000000-0000-4000-8000-000000000008"}', 'succeeded', '2027-01-03 14:53:14.019351+00', '2027-01-03 14:53:14.020275+00', '{"by":"0.1.0"}', NULL);
INSERT INTO storejobs.history_succeeded_20270103 VALUES (42, '2027-01-03 14:53:14.107994+00', '2027-01-03 14:53:14.107994+00', 1, 2, 1, 0, '{"label":"succeeded batch 1"}', '{"batch": 41, "context": "{\"requestId\":\"request-1\"}"}', 'succeeded', '2027-01-03 14:53:14.109383+00', '2027-01-03 14:53:14.110621+00', '{"by":"0.1.0","label":"succeeded batch 1"}', NULL);
INSERT INTO storejobs.history_succeeded_20270103 VALUES (43, '2027-01-03 14:53:14.107994+00', '2027-01-03 14:53:14.107994+00', 1, 2, 1, 0, '{"label":"succeeded batch 2"}', '{"batch": 41, "context": "{\"requestId\":\"request-1\"}"}', 'succeeded', '2027-01-03 14:53:14.109383+00', '2027-01-03 14:53:14.110621+00', '{"by":"0.1.0","label":"succeeded batch 2"}', NULL);
INSERT INTO storejobs.history_succeeded_20270103 VALUES (45, '2027-01-03 14:53:14.116228+00', '2027-01-03 14:53:14.116228+00', 1, 2, 1, 0, '{"label":"failed batch 1"}', '{"batch": 44, "context": "{\"requestId\":\"request-1\"}"}', 'succeeded', '2027-01-03 14:53:14.117131+00', '2027-01-03 14:53:14.118689+00', '{"by":"0.1.0","label":"failed batch 1"}', NULL);
INSERT INTO storejobs.history_succeeded_20270103 VALUES (51, '2027-01-03 14:53:14.136164+00', '2027-01-03 14:53:14.136164+00', 1, 2, 1, 0, '{"label":"open batch 1"}', '{"batch": 50, "context": "{\"requestId\":\"request-1\"}"}', 'succeeded', '2027-01-03 14:53:14.137149+00', '2027-01-03 14:53:14.13837+00', '{"by":"0.1.0","label":"open batch 1"}', NULL);
INSERT INTO storejobs.history_succeeded_20270103 VALUES (81, '2027-01-03 14:53:19.157814+00', '2027-01-03 14:53:19.157814+00', 2, 1, 1, 0, '{"label":"parent of the forgotten"}', '{"context": "{\"requestId\":\"request-1\"}"}', 'succeeded', '2027-01-03 14:53:19.158486+00', '2027-01-03 14:53:19.159417+00', '{"by":"0.1.0","label":"parent of the forgotten"}', NULL);

INSERT INTO storejobs.history_succeeded_other VALUES (3, '2027-01-02 14:53:13.943812+00', '2027-01-02 14:53:13.943812+00', 1, 1, 1, 0, '{"label":"succeeded on another day"}', '{"context": "{\"requestId\":\"request-1\"}"}', 'succeeded', '2027-01-02 14:53:13.943812+00', '2027-01-02 14:53:13.946637+00', '{"by":"0.1.0","label":"succeeded on another day"}', NULL);

INSERT INTO storejobs.idempotency_keys VALUES ('2027-01-03 14:53:15.412548+00', 1, 'receipt-1001', 'qy1YMH3F_OJK-50Q9zmbt3vRmry_tP3DXgPim01bMmo', '{"id":"79"}');

INSERT INTO storejobs.in_process_runs VALUES (1, 0, 11, '2027-01-03 14:53:18.425+00', '2027-01-03 14:53:18.425+00', 0, NULL);

INSERT INTO storejobs.job_checkpoints VALUES (1, 24, '{"page":2,"cursor":"Çay & <b>茶</b> 🍵 ''single'' \"double\" \\ ? $1 \n\t\u0000 end"}');
INSERT INTO storejobs.job_checkpoints VALUES (1, 27, '{"page":2,"cursor":"Çay & <b>茶</b> 🍵 ''single'' \"double\" \\ ? $1 \n\t\u0000 end"}');

INSERT INTO storejobs.job_keys VALUES (1, 1, 'cart-7', 19, 0, '2027-01-03 14:53:13.993095+00');
INSERT INTO storejobs.job_keys VALUES (1, 2, 'price', 67, 0, '2027-01-03 14:53:14.152136+00');

INSERT INTO storejobs.job_logs OVERRIDING SYSTEM VALUE VALUES (1, 24, 1, 1, '2027-01-03 14:53:14.008429+00', 'Read page 1');
INSERT INTO storejobs.job_logs OVERRIDING SYSTEM VALUE VALUES (1, 24, 2, 1, '2027-01-03 14:53:14.008429+00', 'Read page 2');
INSERT INTO storejobs.job_logs OVERRIDING SYSTEM VALUE VALUES (1, 27, 3, 1, '2027-01-03 14:53:14.043267+00', 'Read page 1');
INSERT INTO storejobs.job_logs OVERRIDING SYSTEM VALUE VALUES (1, 27, 4, 1, '2027-01-03 14:53:14.043267+00', 'Read page 2');

INSERT INTO storejobs.job_progress VALUES (1, 24, '{"done":2,"total":4,"message":"Page 2 of 4"}');
INSERT INTO storejobs.job_progress VALUES (1, 27, '{"done":2,"total":4,"message":"Page 2 of 4"}');

INSERT INTO storejobs.job_types OVERRIDING SYSTEM VALUE VALUES (1, '00000000-0000-4000-8000-000000000001', 'Send receipt', 'Send receipt, for the upgrade tests.', '{"type":"object","required":["label"],"properties":{"label":{"type":"string"}}}', '{token}', NULL, NULL);
INSERT INTO storejobs.job_types OVERRIDING SYSTEM VALUE VALUES (2, '00000000-0000-4000-8000-000000000002', 'Update stock', 'Update stock, for the upgrade tests.', NULL, '{}', NULL, NULL);
INSERT INTO storejobs.job_types OVERRIDING SYSTEM VALUE VALUES (3, '00000000-0000-4000-8000-000000000003', 'Import catalogue', 'Import catalogue, for the upgrade tests.', NULL, '{}', NULL, NULL);
INSERT INTO storejobs.job_types OVERRIDING SYSTEM VALUE VALUES (4, '00000000-0000-4000-8000-000000000004', 'Call supplier', 'Call supplier, for the upgrade tests.', NULL, '{}', NULL, '{"rate": {"max": 1, "perMs": 3600000}, "concurrency": 1}');
INSERT INTO storejobs.job_types OVERRIDING SYSTEM VALUE VALUES (5, '00000000-0000-4000-8000-000000000005', 'Make invoice', 'Make invoice, for the upgrade tests.', NULL, '{card}', NULL, NULL);
INSERT INTO storejobs.job_types OVERRIDING SYSTEM VALUE VALUES (6, '00000000-0000-4000-8000-000000000006', 'Declare customs', 'Declare customs, for the upgrade tests.', NULL, '{}', NULL, NULL);
INSERT INTO storejobs.job_types OVERRIDING SYSTEM VALUE VALUES (7, '00000000-0000-4000-8000-000000000007', 'Report failure', 'Report failure, for the upgrade tests.', NULL, '{}', NULL, NULL);
INSERT INTO storejobs.job_types OVERRIDING SYSTEM VALUE VALUES (8, '00000000-0000-4000-8000-000000000008', 'Sales report', 'Sales report, for the upgrade tests.', NULL, '{}', '{"scope": "tenant", "context": "Service", "editable": true, "schedule": {"kind": "daily", "time": "04:00"}, "missedRuns": "once", "minIntervalMs": 0}', NULL);
INSERT INTO storejobs.job_types OVERRIDING SYSTEM VALUE VALUES (9, '00000000-0000-4000-8000-000000000009', 'Tidy carts', 'Tidy carts, for the upgrade tests.', NULL, '{}', '{"scope": "tenant", "context": "Service", "editable": true, "schedule": {"kind": "daily", "time": "02:00"}, "missedRuns": "once", "minIntervalMs": 0}', NULL);
INSERT INTO storejobs.job_types OVERRIDING SYSTEM VALUE VALUES (10, '00000000-0000-4000-8000-000000000010', 'Fetch rates', 'Fetch rates, for the upgrade tests.', NULL, '{}', '{"scope": "platform", "context": "Service", "editable": true, "schedule": {"kind": "cron", "expression": "15 3 * * *"}, "missedRuns": "once", "minIntervalMs": 0}', NULL);
INSERT INTO storejobs.job_types OVERRIDING SYSTEM VALUE VALUES (11, '00000000-0000-4000-8000-000000000011', 'Watch memory', 'Watch memory, for the upgrade tests.', NULL, '{}', '{"scope": "platform", "context": "InProcess", "editable": true, "schedule": {"kind": "interval", "unit": "seconds", "every": 1}, "missedRuns": "once", "minIntervalMs": 0}', NULL);
INSERT INTO storejobs.job_types OVERRIDING SYSTEM VALUE VALUES (12, '00000000-0000-4000-8000-000000000012', 'Send fax', 'Send fax, for the upgrade tests.', NULL, '{}', NULL, NULL);

INSERT INTO storejobs.last_successes VALUES (1, 1, '2027-01-03 14:53:13.959777+00');
INSERT INTO storejobs.last_successes VALUES (1, 4, '2027-01-03 14:53:13.998926+00');
INSERT INTO storejobs.last_successes VALUES (1, 8, '2027-01-03 14:53:14.020275+00');
INSERT INTO storejobs.last_successes VALUES (1, 2, '2027-01-03 14:53:14.13837+00');

INSERT INTO storejobs.load_survey VALUES ('2027-01-03 14:53:19.155412+00', '00:00:00.001769', '{"1": 15, "2": 5, "3": 1, "4": 1, "5": 1, "6": 1, "12": 1}');

INSERT INTO storejobs.login_attempts VALUES ('5115a1358c6fb2690607a9a6f5416015d60a723590cee021345e6afdc849a2bf', 0, '2027-01-03 15:08:14.460723+00');
INSERT INTO storejobs.login_attempts VALUES ('a635cd74f030e2eb953e393a7d60cfae7283117f99168b049edfdc0c7c89d700', 0, '2027-01-03 15:08:14.467065+00');
INSERT INTO storejobs.login_attempts VALUES ('330891f334fdf8a3a350b80fcdc47268e80261f567d9a7bfe3e876e1022be479', 0, '2027-01-03 15:08:15.002697+00');
INSERT INTO storejobs.login_attempts VALUES ('ab613894f5ca97d0aaa8a064aa4a47f4f6c4db448a0aa0415db21b0e1cd2fcb5', 0, '2027-01-03 15:08:15.003622+00');
INSERT INTO storejobs.login_attempts VALUES ('6cc4e16a17b5458d3a4c3c4175d0e6a0133def25951d741ad332c1d365230f21', 1, '2027-01-03 15:08:15.188167+00');
INSERT INTO storejobs.login_attempts VALUES ('a15c9f518da60f6e69e3d5c2f986dc42fec4073cccab1817934a5ca28f03753d', 1, '2027-01-03 15:08:14.466646+00');
INSERT INTO storejobs.login_attempts VALUES ('5750b27e7003f6b6b1cb9b3688fb1140a90cf1922aaace069b81858633d9117b', 1, '2027-01-03 15:08:15.190368+00');

INSERT INTO storejobs.migrations VALUES (1, '0001-jobs', 1, '2027-01-03 14:53:13.795+00');
INSERT INTO storejobs.migrations VALUES (2, '0002-schedules', 1, '2027-01-03 14:53:13.799+00');
INSERT INTO storejobs.migrations VALUES (3, '0003-workflows', 1, '2027-01-03 14:53:13.806+00');
INSERT INTO storejobs.migrations VALUES (4, '0004-events', 1, '2027-01-03 14:53:13.81+00');
INSERT INTO storejobs.migrations VALUES (5, '0005-admin', 1, '2027-01-03 14:53:13.816+00');
INSERT INTO storejobs.migrations VALUES (6, '0006-api', 1, '2027-01-03 14:53:13.819+00');
INSERT INTO storejobs.migrations VALUES (7, '0007-operations', 1, '2027-01-03 14:53:13.823+00');

INSERT INTO storejobs.migrations_lock VALUES (1, 0);

INSERT INTO storejobs.nodes OVERRIDING SYSTEM VALUE VALUES (1, 'web-1', '{Service,InProcess}', '{1,2,3,4,5,6,7,8,9,10,11}', 24, 6, '2027-01-03 14:53:13.893065+00', '2027-01-03 14:53:18.698368+00', '2027-01-03 14:53:13.893065+00', '00:00:03', false, 0, NULL);

INSERT INTO storejobs.order_turns VALUES (1, 'stock-A-1', 38, '2027-01-03 14:53:14.096782+00');

INSERT INTO storejobs.rate_starts VALUES (1, 4, '2027-01-03 15:53:14.097563+00', 1);

INSERT INTO storejobs.ready VALUES (22, '2027-01-03 14:53:14.004268+00', '2027-01-03 14:53:14.004268+00', 1, 4, 0, 0, '{"label":"over the rate"}', '{"context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.ready VALUES (63, '2027-01-03 14:53:14.149695+00', '2027-01-03 14:53:14.149695+00', 1, 1, 0, 7, '{"label":"enqueued","token":"tok-secret-2","note":"Çay & <b>茶</b> 🍵 ''single'' \"double\" \\ ? $1 \n\t\u0000 end"}', '{"context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.ready VALUES (65, '2027-01-03 14:53:14.1505+00', '2027-01-03 14:53:14.1505+00', 1, 1, 0, 0, '{"label":"enqueued large","large":"MbygIJTreBJqUXsgaojHPPqexvcExwMNGCEsrOgg8CXwC/DqaNvz86VDbKY7U797+ArY1d59g1nQt/7Z28OrmQ==Tf9Oo0DwqCPxXT9PAati6uDl2lecy4Ufjbnf6ExYsrN7iZA6dA4e4XLaeTpuedVg5ff5vQWKEqKAQz7W+kZRCg==QLJEESZB3XjdT5O2yRkN1G4AmRlNWkQle3761u+f9Gg9oe2gJERIyzQ6poj10+/XMU2v5YCsC8vxFa7Kno3BFA==O6+/CIgqLRATMJOhuEM/UFY7k8FKzQW3kCjrHRJ5kCckFFCYBlGZRQFCOmbCdq4mxDtzm8ZcThaxDDr2wgKuuw==oyHYtAXj7yYElZhHs20XHuvrxKiUHccKR4STWk/KXVgT3oTfoEnwZUmqYbIISMFjPOgbZ1KG6o+1PbJA2DHFaA==Bt8FNxmBojfQ7RFHL658lMmsDv8dBUE1FnENF7EKT7b0UXvaSmlfAtCnPdTbVDtGU98o9dCdq4b5L/ubhtAeJQ==PJrVUUenFE9gZzJ8O4LqcOfFQmrdnO6k0H3CkCI5v54Em4hiXrZdAUp3GPeTVGCMqwkheCxkPwIImD//o1guQA==8FIQxbQmPw7Ew5lb2rRY2B05U/NUqRCVIPFZ2x6IALzUW5fFbc6QofwnqwPguKmvhnN0cCPEBimTdBFtb5ZpgQ==vCO4sBdy0t1n77j+Gl5r0PRLl8NhAb5swJ8lO1PmjWeiLkZDBo39E0GYATTqV1cKz2XjBuTZbO9NVgOEiUyIpA==DcUm2MT6BAhPSypkM/TNFGZLk9+fuKngC3e6iQuDcE0klEyTyqaStRCFu0dvgYUsJ+eTYA8TeuOSkBjNTI8aRQ==PBHk8xbJVqJ2VZAtwaGbkluIh9We/3ke6mPtyKBUVOxZTV6w9ArhUd+HrNbhAXYezFuw07gpvzqF9UMkk7IvNw==dKScaY29PBLjawsodEfYM/dPOTf/Ey6/9wVLqhhiPDWnBbsYuC4qwDhLUSfblwFuY2CfcSvJDjUGz76pdZn0bw==Wq20VSDc2HJrKCKnp4u1PXlPVXGZ1dSr3t0sVaS9bKc2B2BcVY3j24DI6GwxlkhFZhY+0TJ+gui2dX0ZMhE8uA==QT8rp4x+1MzvvgzE9R0+tcsV8T/smZ3kiEvpJQdnRmY6pdNEdqPfSocp/Y7qAd76Tz9m6Zv5Q/TYQ4LWS7v6ng==Xzp5m6IMIKIl911P4qyreZEt/NLyszO/Bis3rLtkYziMNEQw1boen9MY0+2CYwdOmZ4rLoEbxRxeLf6k4vMuWA==mmOYz/xVreNbOfHkHPRsfEkXRJYYU/+VcdCau1WniXb3LDTNeoeHZ076HCJuqiSU29ChMxacnk4jaafS0C3jGg==fHOUf6GCEjNCjdloTlLOkIEwqRuQPVF59zHJ3tYfBs7MpCenoaWqvvqjW+Wm3YTvwD8st3nzObB2ZIHquyQeDA==3C3mfrJI3NxQxjqr0byoM1rQEQbdj/cgWQB3wWH1WKe2HbPFazoymXWXo9uY/RkcPp5/31VarBUl8LU0LKxAiA==8Qe6LaBZ+mQOzLlTPoWaZDX2uDqi4GNqR0RN/c3jOm4fPMHJQ3vP1CZ1ryZaDQudZshsnmY0eqQVNCBHReQfuA==jYmqcB3lo1skz629IIiYauEzEdGnxjq+XHgMYryTmgV3w6eM9+5JUcGwn2hJB0whyh9wI+ib7mg8HbshNKmE0A==36XRzv0O/fX1K3ZRINpyxXBusd0RMjTP3zHjH5zQKDNm9qj3Iw8p6kLYOs/gJ0PcJQTNoHww9uhL+bHKNZZiZg==GY2r9LrCHPNc3bSNsPi2fFayvfY3ZyQq6nNC/mjAud+NN/PkehNGSOGfFkDhWPLlJ+Y22xIqkUMwfPMJ78uF2Q==atJ10mwgDoFTTZmWGDyHSN36vHsKARqQ9GMBYm1wmSNHRwPKyrD/i2fNhGtstVsjo5sD+9+1IY7sM3PPcBChZg==b/M04QUaCekBJ7pOMJ4Ca7gwFjos46NVryziMQ/25+mDDSAZajRyv8hjL9O2DLVhAqhPrnCrGjKUIFXrQAIiJQ==wAM7X1pIFaFymE1kA33UmoZj+4s6ceR/EezTMsjDgZxX4WMf30bWbG/w5YdjphUp/vz6KmZ14YbukB5UUv7dlA==XvYg/7LtRLQFMMCogP5rgJv3zJzp9YnrJRS/Qs7JSt5EkcYdqBZUSuvxBU2j2JT9+iGKm99zYly6oeoBJqR7cQ==4FOIbht5e8WoD5MjAvAgEmWlmdguJQLUGUHW5lJhTviPoFjgCQlNJmVfiAIA3xLCEA9pAlT9HluudddEF2PNMw==FPcFZkNc6kMJF2rWqK67aayPmeniEd9mInUitbs3x6UuH03kJUPku1NG284jpjbHI3pC5n/0iIvvzCFn98K0UQ==7b1IyDb4JrXtjWK0Ac0ZZ07xuGJ7nGikY5gZqFZPV0JsYyt8HT3uggnEjCOW2go6CNFgYX9ykaEYbKbZ3l2ycg==pkwOmZaWg+ciQTeycmNT/9Yw/BXM7aHHUWna72XJgCpU3+v/o5ApQwRP4yc8zOldDd//CP2644g1ennOiRz+OA==HMv/M+VWJ6UL7KjPXIn3fDFl3LMhgXEwhCPyUPC7C+lwC7/dktNd+i5XkRAmakAZTXB7UOfSe28JuB+7+AIxow==UwX4Z8Yx6DNYE6EDpJQqkwN8PTsZguqzQvtJUEfcx54TKZq2W19KNEAPFa84Ttou1xRGceg5ljNMBmn8g3ehMA==5jAGvZ818GzSBYL8izSudqFQgCl76IbezW39QvWeUXSlN+jNku9Xcpf5Z762t1jBg19MJwwlHhDBIzH82GNcUw==MWOo1qRUDs8XlOzgJF8pEVTTDhCANZ0umU73nBpGmqDNgIdp2cfuMMo0LGgD0uvOw+txqSjW2xh9+x/Cz2QDlQ==5Tl/FMRPjfdUYXGUBR2rGtOPWfCFgEBsLv1ZqkwPcWFnE8Kr52vFA+CPL17aSGNjT2/pmtOdRslHwJYjuR5Tyg==ek8H73rIHsMeBNVfr/4zvd6T7COYwzh2Dg2Yrat7pazyw5stoXgvReilpNM33tzGR6/r3dUxeCr0K6+umM5+1Q==Ithi8q9AyV9fbubmt4g+P9vpiyqGrRr3lCKDcegG9/OnkAFA3G9wlh6HspfWtJw7m3w9UR+l7Y8jGAzU3OK7iQ==wh5VPNU/iyEpIrK+B6nKGoPR00d1L7JArN9BTi3YmD2hCqZcbn0dprJLqRjVTVbwQTX7k8v3GcyKStBDOymBIQ==yq40pegQMSaLza9vHYwE03t/LDSa+3BbV1lm9j4uvw/ZEMOwUWC6CHq3rzXUC3xxnFPNi5R8lhEfZBBf1FzBsg==PriOFQpNKjUcfNy75tvg5UkzncZR3tq6Oe5fU/leYU+t2VnGlALO+72I5Q76HFgRUo6bTJ3aE3/6TI2qtaH7EQ==XhCLwoQtdxaBWROvCz1ctZVj+pEW9xuaF7N9bURf53igcbarz5scW6wr4AgAx04p1pd0pmVwkI1eqEjcwKv6dg==4UXd1MY1Ib1kYUUhFoLqUt/wTmfnmIn6sEYT3HtmkzaK9T60g90i0nj2qiG/GAscg6HjEw5hL1ci5Q8Rr2lIQg==Ocp86ezGn2lr99ILsj3RUhtkH4Bsx6a3JKqmzb/7OgI/+YrnMiUVayxsnO3b/Bb1RT6PpJ/BDl2Wo4hVRqRu9A==2UpFrNgfjjEH0jfbwNXRlfalKg0Yi8AoTAdj7OHqyflJb7alMaKWB0yHs1QDmNrOEiK0LhUOZ8kwE4P949Zq5Q==CIVqkCLMH0t8kLLQWeZKy29sWsEdqQfYbbajBy6dghxZYDweqUouU3vqCjgyDWeMSCpm6q8aecTTQy6kHlG3IQ==CxSrooCV2VBXDKjPOmjzOk0sOxrsKl3Phd9FsOfPYVvD4dS4688+6Vyfe4zuchzv0S8ztaQNsUY0yWnXeQa6xA==nDIRUJqe7oD4gfa2Zmq4Lfa+wiLIS6WDxbtjagoNgR2FBSTprbphlQ4J/NBv+s3Q7hZCIKwJojGbLzXbIZ/IyQ==4WjEogkFldFbynTQ9s48w7q7Ip1fZXxV3WWYSj/weeLHhKErr7HmCFqGWL+MBZ23VkYpeS/LPfhKzup0ww47vg==QKW5DMswK1D/JhDzIx+r8mPg6jojNyA1z4VupLJ5Udo+Hb8F8IVsD/oBvFfyVqQY/iE9md9VuQ4+zD2mBC3AMg==15AdrBX9psTUWhn4BXveMSFh0lUgwy6WVluWRg/GCQVICLTqb2Xm5ruYfy4Z9Rrg7YSdr6rtMHOd0sxnB0tNbw==5isB6El6trfYlDJZniGATsoni7SpxLbvX3uuAL1eRa5sjPOhi3Qpb5qOac0vQWqPQe6yEo9OKA7PQ4/+9iROFA==hhUiEg1VnqX5RiL4E5PLVSjYgOjIwjj7UNXOlbOulMqGjxrvG4A8iHsTwJSQtFMhYGI+WaPx7jdJ6dgGlaQ/Og==sBAzYNO73KvHUzBSL8oTZpMtY5RKQ2Ty/Z0dS5NeyrWCizMqOe/pqmNa9eF6jAD7fBij/vag4340U9c+QYDgqQ==E5MHnxtjvcibQU4+JHkl3okSZjf9D8ok+kSKHAuPreWEnVGPw9xrZ2RbztPaUCtKgDJ0k+vAdN4Ss7W2VG1fww==z8/R8AZfIIEuUQMb1pJUQhioRB104gBTUwr6ChYzzBKQTLWTy0v2cHtP/e9yeukUDgUtwMFRF8aEKG9K29n51g==R3S2IkuOmLlrZYCSvuMsiMQbGoyA3P1+H9/8e+WcX3Lq467Kw3sMc5gVRIkGawsCIkCmja9EMoSfq+dXaPqvXg==cE4waIm0MgeOumUN48iTH4Ze6d/leJ8Q8bjxNIqCTosFz+e1GS/vyPbb5+KXuPy0gTclltA7sh1yrtu9FKdH1w==ovRSFFD/pKDsZ0vW7hv+DpNsYgrbc+DeHBawvWL8A99iQz+aLuEr0VwfwhyIi13pBiMRy6Q3x4itUw3IAzZjJA==j4VBsGVlNDQ3Dg3Q+TCuBYbGalI1cjsi5Hja8b7jSGWwXp1bhrE5HJ71dcL0epZ0NOKz8RoPeOETPyqJzgptnw==xF0CfURhEjefncuanoR2PIT/p1M2Mq4lX7nVE01UFxdppZBjZgkbOa5oBITqvJo6CMpY6YBBnwPYaxGzRXeDNQ==JjROJwgJI2q/tvXs/xPZPX7LVwpNIANRWrs67Rxa9F8PsGSxdVHWVwpgwU7qxILlSZhWXe9uqvxhOZugg5jJKQ==AIGb7fCTPh1oIRJWbQBUH6Drzb/aBT7iOZu51R2k6oCbnKQlLtMYsARvxD72aFP/KHLi/YlL83H2aDoVvarudA==j5P0YTgI0WsZzFtWXeVYNbluR007B/DLHlg8b4lJhJesp7Z81FURYHL8y76RWhZZEawfu/McyGF9CZ3Y34PyEQ==cj3NJ1Y5i8Cr56b20JynKAk0Sqdu9nlRcu7qr8NyB8AZStLA2FyWugFOgHk2/uxmGy98eRI85TAiL/LGRIXDnQ==5Vmu+sb+GwBtNJer7iZJzrcfzO6nP9IjeCM4qynAjluIeDa4BjSdWs6QMMacqRhQsBxGiCXQI1ml+u5yYd5BXg==rH7lxr6UrcMhR31s0QyNFW0bUh/I+7hVfnhme0GC9Cii0eT8yJtGDhwfWwjYU5ucXA5eNXzWBdlof7Bof/Y7MQ==NnOhalmD9fXgS/iNLAjjljHv5hlybFh50taQfACstdVokGGyjOpS7at8edv7RQyWFwnDbA1Zm1JshW6ST1foAw==zk3WYeTWkHPHmZKCBI6p7pGTLbDWmfixOy23D+Uy2YesSgrvMJuC4a0qpsLy9gRzCTzR45mnN8/z+ecFhdNr5w==fsgEClI7MCvWpu6Binn8JSCPmfk3+4NkREgT4JSYtdMcGPZ8y33MefPDzuxyTExyb4VZMZt/DXw/jeJpZfc7lA==Et/pYhNGxNtwXYyQniikUJ+rR2SbS89+EA5PnZelwdzxngO+jHT9MCRKChdkqtBvrmc83QTECAcO+rG0OV3WGw==w4ZmK6lAw9qzaaFsxmu/rGHRTw/7eJJwqTyrMV56KX+odlwQWzxzX1CZc+R3H1+hpQ7PbiFtV3FaBEtmLlkmWw==qKvsCy+sP5yNCMCysG515ZG2ely6R8wPDGZGjx22td23VGG1fqHhfx65C2Lmyp4c0kkeQ4KXCSiOHx9ZK8rhoQ==i9SWTe0l0mCLv9cJeE+cqYk7bj5R7FVtfDaMVhosT0E1Jm7Hu2/es2USE+oqjq8u83EbilH4bDgWyCGmLSaU6g==llnb3x0WIwati6FfJFS3GLVmplQ9PfE1inrGaApaWNaTtSiLAS29FtPCjaYLL/GncMWoSEqEeMCQLGuAc+ryTA==lZA2BJlNTqcEgTU6wzIvBb6bll7H7tVA4Go2VKbMsZIhvDL187rzUBj/A5v+lMzR29kZ+sbLJl78pe1D3h3rCg==tiHBTXgCy6UlFF4PKr6mzbF4QVsjDKI84n016V7PKv2LcV/Rd0+DOrPKukjzi0rPRgDbxRf9eNr3ecudZsZazw==vH3qEw0hn50Ql6F061bfNI2obxCAxeXB/56e9MQgRkC6AblG86L6jqitzyoJnnbMtY2GMsfFGx1CxdT3LOCUEw==hIZah1k1AKqqKaScOCuESR65esYakmTt1ySqqoEicEClV0ErmIQcFO1Is2X5ovJfr39ZVh0AG/oRgHDsYN6o8w==SHqpdYhoH3fv0hKjG1nEXQhx9AZOsXDtmVu+R7+29Fsu1PuncGaL3G1aRqmmiWJdS8hmEtzrYXVg0seVeiZBJQ==e/eXNxEKHSX/xxnZqN9fXK8y+fJwugpWDMMg86MDZqSyC/rUpLNRGaB2SgEw+W8MUF7zU3oilfbuisGsuOs21A==gN7wo3y1ib514bl2rDp2Zub5zpw4MJARB/sXCqoOO9F/+WxYcZcuypH1BljrYyqkMbgE4rprLf/OKtCuZHEngg==pKPNatJ7Clk/XBiAhpeJkv73GyKqXkIRZGxiycAx3DLjAcVqNRPKgRsnJeygHgn37vr6plrxKQUL7qSTj/oYyg==71LbKLAeljLNWWnzzPUC6eQ8M/owz6igInoH0NxL5ZA4jaST5CJXr0xF/kKntwL81kmIXuuS9Tw8EV3GYarsqw==NBTXv93oAQo6rStfYhRM0drt1NiNuRaVWzvJwSpyyLaQe/fF8mRdaN6UItOlx67N7N/nA1WGQWT0+q/rGm77Xg==z/q6le3VQj7cj1OpmScRHnhke6YMTIkez5Ggs9DKYahVD9dcINTfIiaL22gNNBzF+00jLCbAdsAaJpEaywsQrg==xnTeHZB2PGmBJY/pOB74A6k4R2i4SMOHirnyx/kMgM6fIb4SEffHYjF8eA30C3w3JUP4NJU8Q6d/6aTp0s5E1w==VgPDME75NAGujWXj/BgJ6WRpEXIGOkj5Lvij+MBEvdhPQZlS9mdcyvLfdtf9hsmYQH4krt75ho4SjGy6J5t2JA==g461OKhkmcYe4vR6TZQRSgOmI8j3C5XdDXTlUshEjeU6o6U7NoLP92Aio+248I3S/Uiiw2FOf7O4o84dHlZivA==u5CyN3bf3jMz9jqSTr0qA52A/JKAp9HpQYUpztQokwtpqV1VxNkjjzC3N4m06+A1a7m4cHAl48UnyjSCWhYOLQ==o/HRg43749KKO160DDbBdcBR0ur+n2o91xTKDSIXVKkcAWz5PLoRC80JhIKH29fsDe4/Z2xYj4MK8ztF2EVXPA==YrCav22fKEbBeFNDoURJwSW4lVwkRRcai9dq9YyHT98VUgcBRerXbjbaKGnHQLmKXukA2HQD7OAUykOPvauqxQ==2VHCS0uee3jJTDJM3Prw7L8PrW+PuuyjTWTBUhkC6LHq+OM/AIYX+OGY6Hot9+nCw2R4vMU52uZ96O/DDbB/Ig==eCBWEmS68wbmJDCszdseB8wxKeqxrRMQQMNvhLe9qOKDEW/Lp1gvU/hSG4rXB4nDTLgngcxI4CjmRqEsAE3mOg==u4WgqMDef81gNBd5Utav/geFwNd2C5ISObGwdJ++rMMXZykZbhxT8K7gBW2qliReymwBlmqq2BFRnlFO36qIPA==hesQi342rysAuj4LwuLs54L7+G70lG31+RuN3ZeKVZ9Kbk+IlrTcfesboicD/8Xc77ZQxUxgvI2YskEaXCGR8Q==BTaX/eW0F/4bE0wprUEeSssVO00Ves+I1FeB7hEiy390ZeDw0+Orynj/nP1rBTSzmjzIDPMiK661w0DA+ir+zw==iRAU86oxEJHKVnIGqpit99A5WxDjnF3FH9LOwV4HMvoNJKcly/pUNeiXPi0uR4bCjCBLyrbCxDwoT+CJlr5rdw==c84bQ3GXihHfz9kTok//q5fB1NXEQHp+5VILRtxQYUwX1O0WIr5OnAeMlse/gO4dKBehlspJaV0nmAX3LboCNw==Dc/1pEzXLBn5T3typad2a6VnSvucE6kIWgrgOEjWoJwrwKDKlmDAqhJLF57G6E+5rxEh5/BEFwXgUtamsvh6fg==Z4Gp4F9eMnoTjz0JzgIRzk8WbZQKFLRjc+REAqPzdUyrQQn2LFB3fLwePE8bjmI06NC0EoFXG/DhvUgMEhSYMA==ZDww9zowFwULKHeU/IxbuasGuc44ofxY30Aqi2b/WPab8KYGrhdYU1KgMG8Ol1LejFwGSu1wA/UoCLQ/+ZKmAw==vjfM6+IYFVWWZrYDOOwUkmcLj9K/bMY8XJQ2Od3MUJgQA4RrdbnpetDAwZSEKS9ZsdMLRcewfR+Jc7rmijuEMQ==DlD0zpFC4zFB/o38tV5OXe9fEmMML04NvP5O1JiU7F4912IVvT+S8wNf5xDxvMH2dufTcRRAbZeYPMH9gQWRTQ==lH3gS/rgvwYqZvwFXUwoTJd5eT2b1Ygz7nVJ/eH/Hv+veu/bxskO0KyGwKzIIynnwFfZAMKOp+1HJEhvcX7jjQ==7ix7+gfD9lI/iEbhRCiYUXLv60VF0U7UdX38Kb43MlV6ir96Hon8fjV82QtsObkSPlzw9sSxqygxcbMe3puieA==A9JccHG84Q1rRi1ThUuWnZ9huYLjruh3G9zKHstwSVV05pKQQvUuhZ7polO1j3dlFBgP8W4TOPVQXobH/zKPcg==sj6MR0XHUtY2DkVhQk6XfuNyJE9BY6VPbEXWEaQWoC/kagrWtn3krZAbV4rY6GzHAAX7JcbfF306shoxy+48Rg==Hddo3g7t9K+88AP27xAs8XDaZhKY8kmFcOW4dyPFPIRVDs7TXjv8Twu/8QvVunJozvjoNCggwne4hq0z//EOEw==DhnG13LzbB9MkqInQcwCF9YhjWcakPiFfkln9ssaSHQ999PxskM1egDxHmLUpwV8d00QMYlhotmfXY0A3nR+CQ==VRLFVQPyds6Ngqb8n5Rln1SND8Rf9f47uS6PQD6M00a02lUhA4T0G9a5qzmBRzSd+peqlCuShRhnoH5tglQh/w==dMIF2vZSESjyrZAJ5E2bYI6klAtXR+9udNYW5Fmcyv/PErtprTjIu7+9JIuU/Ird3DsJHHkGywVQHb6gJuDVaA==+xMbxXpHfIydBo8e5WIqwwQZWncWTMwtddgt/hpye6jWdO2H+WFDsrQWqs77VV4wRcNW+qI+bSHecrhYIuOf3Q==73bZMrNm6zaHsVCUjMLKx277D5+ZKf/AdvNrJ11YtqXYpq6j25/5qM0/9dC3PyX7egqld9zKIF1SWzgQC+Sbrg==K36crMxuDOWW2NVsUkyI1PRR69ibwH37iICue3jiLxN8tIgzhxtfDjplx1oRiIc69j7uagzku+ivOHsd0QGboQ==zcVLWCxYiCpTtldXI55i0hAFFGYofetzHLfWGgSQn9UoPBIgyB04p53R25oyGG1oUHuV5demuoaF3OnuLXtcww==bc6r1yZmNBBVG7QXPaM73D5gJQjpPdJRv6t+mCEP433pvXaJsnXkgi25u2WFtb10Uz2YfRBUqgYK4ZU4/yQnlg==cTk+7iHhAGzGR9OuUsVpFozmUCSbkXdN+KRzjDLzPagHYA/uW5+3V2xzbOw1nkv6mngt1CLodWLM+FZ0RgbdvQ==ql2FRQL3+NlHixFKAxQjh2uW6MW+hXpPB+rz693nhxLDq+1TKLECnSvGt1iRkb18jwbpxqel2oKAy1RTbLr0ew==Gq8ZkY8791urEqoZJB4vI+8nm6amgHQwsT6Z3m2P6RC4wsBKrf6nSNblrfHIcg7erWi0FMiINJwRzi80Pv5VKA==bzx0N+R24ubvJlnSArh4rv2TNw9v2fWiLMeXjX+hrK+9o8ELX//XmMy7UCRoNT3IdAkC5DZkVJH+fOVksJG4ow==PbcmBNPg4GNYySlVKnFLGW+bqW3i+XBwT1rB8cglfDAkdk3Njj3yyQiha/bFmN8jXwk4rbWgP/3PUqB/NEEwYw==NjcJwb7RAD72nlhsvJ1yhPGRZz4zlgHZAJo+GTI1+88rehSEbCg5r0GKtS4KidZ8t7CPm8FfaIqFtJG4/wmXHw==hvm0OpvC3ug0LSp4DB75/CzV2DqPx5KFkUMpigu6gKQVUxPldcQZ93VXCkkkYiP9MxkePs/QTHAjEtYaZE6ukQ==PJkJr+wlNU1VHa4hWQuybjjVPyFzuNPcPu5MBH56scHri4UQPjvnumE7MbtcnDYhTcnxSkL9ei/bhIVrylxEwg==gT0AiVsmNRpU8zgAFoh9rSqOH6vxiYPilyJH3iOmbZeRFgPco80mMb5jhR6xY3kv5Sz3h/P+4B/4qPROym2uSg==t5U64JlDuL7GaJNr2L2nNagmKhy+O2yzctdV9wjDgOM7SssHJNr7flMb3PZcfaaIyp8XAQkdDwpyJp1ABRRhig==jzi6G1L9vjWQfusC9M3ZI9xgjLtWDxQVy6xYWDReiuqj9DdWYC4uxfXnY31lpifM/6jNY2I3EQqejiB61w1rtQ==dCMVXuvBs40Xj1OZqKbpTxxDtr5ede7bxqLrJ4RB/6f/llD+DspKGa8VMAVuMJw45sElClpc0bltjConYa0D9w==4ryMpT5jB1fvSj6PPQ/EiqwQpm2+bRTXWdAMISY/TAYj9oQdw5lQgfl+/5ZB6pvkLJIZ9m5sW56p7/ochFDD+w==T1k8qjuUuYkuqmLrsec34Lk/Y8V8YwPdxJ7naACwvXr0na5nFZG+/KEe8K+OkeRdWVSqG6DUtk/Udyg3KcOqEQ==+CB03WN8C2S5HRTYXwtn+qpgpJaGZ38riFH9vYHZrtLYs0flzyx3tTBjkAzIBXVeOhT3xAW+JUT7TjU2jUY0JQ==b1hqlLAOXo+nCfzb0+xaXNph6wkPuqq/0pA4yQVbvXvAhDpZpAjlhqVJ1JSx9Q3QE6n+lEgVSxfUuLf4Copymg==7+J73/v0XyOBnRd7r25l/i8AJBsXyP6lTAxulYTdzPQSFRtmvwfrU1b6clgPcriHnn0qmxmDmZmGD9qq767XRw==oT9Q6iTpeQTH6yPKnAHo+frz+44wl8R7DWhJ/go+feSNwnl6kW/fPWiyH8E3jnxoUrCHa/tuGC0UNlX4chsSog==ND9NMBUQAgoIQx63P/LJy8lYm/jpCSvqzRASCIW7HDdcN0CwlGeG8J81fek4fJPreNdYQCfzvs+G93DPU7G7nA==eqdZULXdXLPrZAA9BWxlpxSlshxzRKQDMUWmiUtI98v/Y/wpbGyWym6YaN7d7JxRtHbvljvkEk03B5uh0PLQuQ==xOw/u107/0PZB1goOWIWO/jvTszV5gi0rycU1TM+bvbqCFicDq3xDjhG52kPY6qzHxC+8ajErcyWiMM6SwbXbA==7GX3MRG65pS3Y3XtRy9OGbdAQEfk6EUi91tRczXqsTAtBPqEd1Gj9moUMFtmC3eMvA5W0jsk3s7bGhxnGz/9yQ==PwIdRax071BNYJq6fGbPd0NfpQL2uu8NnGO7l+IEzSpYm/C4LCiTnWtGXA0/4CGRdka76stCuKOSy9sisL/BrA==vj6y7HTlhPXB2Q7Do+jsBKCVY+0w0+/6KWMPofoJBAxBIadyk7I302ri76tchV3uwr4eIlC7l2y8VKcdi/KxKg=="}', '{"context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.ready VALUES (67, '2027-01-03 14:53:14.152249+00', '2027-01-03 14:53:14.152249+00', 1, 2, 0, 0, '{"label":"new price"}', '{"key": "price", "context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.ready VALUES (68, '2027-01-03 14:53:14.155593+00', '2027-01-03 14:53:14.156126+00', 1, 1, 0, 0, '{"label":"child of the succeeded"}', '{"after": 1, "parent": {"error": null, "state": "succeeded", "result": "{\"by\":\"0.1.0\",\"label\":\"succeeded\"}"}, "context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.ready VALUES (69, '2027-01-03 14:53:14.167076+00', '2027-01-03 14:53:14.167076+00', 1, 5, 0, 0, '{"label":"invoice","card":"card-secret-3"}', '{"event": 1, "context": "{\"requestId\":\"request-1\"}", "routingKey": "order.web.paid", "secretFields": ["card"]}');
INSERT INTO storejobs.ready VALUES (70, '2027-01-03 14:53:14.170125+00', '2027-01-03 14:53:14.170125+00', 1, 6, 0, 0, '{"label":"customs","large":"MbygIJTreBJqUXsgaojHPPqexvcExwMNGCEsrOgg8CXwC/DqaNvz86VDbKY7U797+ArY1d59g1nQt/7Z28OrmQ==Tf9Oo0DwqCPxXT9PAati6uDl2lecy4Ufjbnf6ExYsrN7iZA6dA4e4XLaeTpuedVg5ff5vQWKEqKAQz7W+kZRCg==QLJEESZB3XjdT5O2yRkN1G4AmRlNWkQle3761u+f9Gg9oe2gJERIyzQ6poj10+/XMU2v5YCsC8vxFa7Kno3BFA==O6+/CIgqLRATMJOhuEM/UFY7k8FKzQW3kCjrHRJ5kCckFFCYBlGZRQFCOmbCdq4mxDtzm8ZcThaxDDr2wgKuuw==oyHYtAXj7yYElZhHs20XHuvrxKiUHccKR4STWk/KXVgT3oTfoEnwZUmqYbIISMFjPOgbZ1KG6o+1PbJA2DHFaA==Bt8FNxmBojfQ7RFHL658lMmsDv8dBUE1FnENF7EKT7b0UXvaSmlfAtCnPdTbVDtGU98o9dCdq4b5L/ubhtAeJQ==PJrVUUenFE9gZzJ8O4LqcOfFQmrdnO6k0H3CkCI5v54Em4hiXrZdAUp3GPeTVGCMqwkheCxkPwIImD//o1guQA==8FIQxbQmPw7Ew5lb2rRY2B05U/NUqRCVIPFZ2x6IALzUW5fFbc6QofwnqwPguKmvhnN0cCPEBimTdBFtb5ZpgQ==vCO4sBdy0t1n77j+Gl5r0PRLl8NhAb5swJ8lO1PmjWeiLkZDBo39E0GYATTqV1cKz2XjBuTZbO9NVgOEiUyIpA==DcUm2MT6BAhPSypkM/TNFGZLk9+fuKngC3e6iQuDcE0klEyTyqaStRCFu0dvgYUsJ+eTYA8TeuOSkBjNTI8aRQ==PBHk8xbJVqJ2VZAtwaGbkluIh9We/3ke6mPtyKBUVOxZTV6w9ArhUd+HrNbhAXYezFuw07gpvzqF9UMkk7IvNw==dKScaY29PBLjawsodEfYM/dPOTf/Ey6/9wVLqhhiPDWnBbsYuC4qwDhLUSfblwFuY2CfcSvJDjUGz76pdZn0bw==Wq20VSDc2HJrKCKnp4u1PXlPVXGZ1dSr3t0sVaS9bKc2B2BcVY3j24DI6GwxlkhFZhY+0TJ+gui2dX0ZMhE8uA==QT8rp4x+1MzvvgzE9R0+tcsV8T/smZ3kiEvpJQdnRmY6pdNEdqPfSocp/Y7qAd76Tz9m6Zv5Q/TYQ4LWS7v6ng==Xzp5m6IMIKIl911P4qyreZEt/NLyszO/Bis3rLtkYziMNEQw1boen9MY0+2CYwdOmZ4rLoEbxRxeLf6k4vMuWA==mmOYz/xVreNbOfHkHPRsfEkXRJYYU/+VcdCau1WniXb3LDTNeoeHZ076HCJuqiSU29ChMxacnk4jaafS0C3jGg==fHOUf6GCEjNCjdloTlLOkIEwqRuQPVF59zHJ3tYfBs7MpCenoaWqvvqjW+Wm3YTvwD8st3nzObB2ZIHquyQeDA==3C3mfrJI3NxQxjqr0byoM1rQEQbdj/cgWQB3wWH1WKe2HbPFazoymXWXo9uY/RkcPp5/31VarBUl8LU0LKxAiA==8Qe6LaBZ+mQOzLlTPoWaZDX2uDqi4GNqR0RN/c3jOm4fPMHJQ3vP1CZ1ryZaDQudZshsnmY0eqQVNCBHReQfuA==jYmqcB3lo1skz629IIiYauEzEdGnxjq+XHgMYryTmgV3w6eM9+5JUcGwn2hJB0whyh9wI+ib7mg8HbshNKmE0A==36XRzv0O/fX1K3ZRINpyxXBusd0RMjTP3zHjH5zQKDNm9qj3Iw8p6kLYOs/gJ0PcJQTNoHww9uhL+bHKNZZiZg==GY2r9LrCHPNc3bSNsPi2fFayvfY3ZyQq6nNC/mjAud+NN/PkehNGSOGfFkDhWPLlJ+Y22xIqkUMwfPMJ78uF2Q==atJ10mwgDoFTTZmWGDyHSN36vHsKARqQ9GMBYm1wmSNHRwPKyrD/i2fNhGtstVsjo5sD+9+1IY7sM3PPcBChZg==b/M04QUaCekBJ7pOMJ4Ca7gwFjos46NVryziMQ/25+mDDSAZajRyv8hjL9O2DLVhAqhPrnCrGjKUIFXrQAIiJQ==wAM7X1pIFaFymE1kA33UmoZj+4s6ceR/EezTMsjDgZxX4WMf30bWbG/w5YdjphUp/vz6KmZ14YbukB5UUv7dlA==XvYg/7LtRLQFMMCogP5rgJv3zJzp9YnrJRS/Qs7JSt5EkcYdqBZUSuvxBU2j2JT9+iGKm99zYly6oeoBJqR7cQ==4FOIbht5e8WoD5MjAvAgEmWlmdguJQLUGUHW5lJhTviPoFjgCQlNJmVfiAIA3xLCEA9pAlT9HluudddEF2PNMw==FPcFZkNc6kMJF2rWqK67aayPmeniEd9mInUitbs3x6UuH03kJUPku1NG284jpjbHI3pC5n/0iIvvzCFn98K0UQ==7b1IyDb4JrXtjWK0Ac0ZZ07xuGJ7nGikY5gZqFZPV0JsYyt8HT3uggnEjCOW2go6CNFgYX9ykaEYbKbZ3l2ycg==pkwOmZaWg+ciQTeycmNT/9Yw/BXM7aHHUWna72XJgCpU3+v/o5ApQwRP4yc8zOldDd//CP2644g1ennOiRz+OA==HMv/M+VWJ6UL7KjPXIn3fDFl3LMhgXEwhCPyUPC7C+lwC7/dktNd+i5XkRAmakAZTXB7UOfSe28JuB+7+AIxow==UwX4Z8Yx6DNYE6EDpJQqkwN8PTsZguqzQvtJUEfcx54TKZq2W19KNEAPFa84Ttou1xRGceg5ljNMBmn8g3ehMA==5jAGvZ818GzSBYL8izSudqFQgCl76IbezW39QvWeUXSlN+jNku9Xcpf5Z762t1jBg19MJwwlHhDBIzH82GNcUw==MWOo1qRUDs8XlOzgJF8pEVTTDhCANZ0umU73nBpGmqDNgIdp2cfuMMo0LGgD0uvOw+txqSjW2xh9+x/Cz2QDlQ==5Tl/FMRPjfdUYXGUBR2rGtOPWfCFgEBsLv1ZqkwPcWFnE8Kr52vFA+CPL17aSGNjT2/pmtOdRslHwJYjuR5Tyg==ek8H73rIHsMeBNVfr/4zvd6T7COYwzh2Dg2Yrat7pazyw5stoXgvReilpNM33tzGR6/r3dUxeCr0K6+umM5+1Q==Ithi8q9AyV9fbubmt4g+P9vpiyqGrRr3lCKDcegG9/OnkAFA3G9wlh6HspfWtJw7m3w9UR+l7Y8jGAzU3OK7iQ==wh5VPNU/iyEpIrK+B6nKGoPR00d1L7JArN9BTi3YmD2hCqZcbn0dprJLqRjVTVbwQTX7k8v3GcyKStBDOymBIQ==yq40pegQMSaLza9vHYwE03t/LDSa+3BbV1lm9j4uvw/ZEMOwUWC6CHq3rzXUC3xxnFPNi5R8lhEfZBBf1FzBsg==PriOFQpNKjUcfNy75tvg5UkzncZR3tq6Oe5fU/leYU+t2VnGlALO+72I5Q76HFgRUo6bTJ3aE3/6TI2qtaH7EQ==XhCLwoQtdxaBWROvCz1ctZVj+pEW9xuaF7N9bURf53igcbarz5scW6wr4AgAx04p1pd0pmVwkI1eqEjcwKv6dg==4UXd1MY1Ib1kYUUhFoLqUt/wTmfnmIn6sEYT3HtmkzaK9T60g90i0nj2qiG/GAscg6HjEw5hL1ci5Q8Rr2lIQg==Ocp86ezGn2lr99ILsj3RUhtkH4Bsx6a3JKqmzb/7OgI/+YrnMiUVayxsnO3b/Bb1RT6PpJ/BDl2Wo4hVRqRu9A==2UpFrNgfjjEH0jfbwNXRlfalKg0Yi8AoTAdj7OHqyflJb7alMaKWB0yHs1QDmNrOEiK0LhUOZ8kwE4P949Zq5Q==CIVqkCLMH0t8kLLQWeZKy29sWsEdqQfYbbajBy6dghxZYDweqUouU3vqCjgyDWeMSCpm6q8aecTTQy6kHlG3IQ==CxSrooCV2VBXDKjPOmjzOk0sOxrsKl3Phd9FsOfPYVvD4dS4688+6Vyfe4zuchzv0S8ztaQNsUY0yWnXeQa6xA==nDIRUJqe7oD4gfa2Zmq4Lfa+wiLIS6WDxbtjagoNgR2FBSTprbphlQ4J/NBv+s3Q7hZCIKwJojGbLzXbIZ/IyQ==4WjEogkFldFbynTQ9s48w7q7Ip1fZXxV3WWYSj/weeLHhKErr7HmCFqGWL+MBZ23VkYpeS/LPfhKzup0ww47vg==QKW5DMswK1D/JhDzIx+r8mPg6jojNyA1z4VupLJ5Udo+Hb8F8IVsD/oBvFfyVqQY/iE9md9VuQ4+zD2mBC3AMg==15AdrBX9psTUWhn4BXveMSFh0lUgwy6WVluWRg/GCQVICLTqb2Xm5ruYfy4Z9Rrg7YSdr6rtMHOd0sxnB0tNbw==5isB6El6trfYlDJZniGATsoni7SpxLbvX3uuAL1eRa5sjPOhi3Qpb5qOac0vQWqPQe6yEo9OKA7PQ4/+9iROFA==hhUiEg1VnqX5RiL4E5PLVSjYgOjIwjj7UNXOlbOulMqGjxrvG4A8iHsTwJSQtFMhYGI+WaPx7jdJ6dgGlaQ/Og==sBAzYNO73KvHUzBSL8oTZpMtY5RKQ2Ty/Z0dS5NeyrWCizMqOe/pqmNa9eF6jAD7fBij/vag4340U9c+QYDgqQ==E5MHnxtjvcibQU4+JHkl3okSZjf9D8ok+kSKHAuPreWEnVGPw9xrZ2RbztPaUCtKgDJ0k+vAdN4Ss7W2VG1fww==z8/R8AZfIIEuUQMb1pJUQhioRB104gBTUwr6ChYzzBKQTLWTy0v2cHtP/e9yeukUDgUtwMFRF8aEKG9K29n51g==R3S2IkuOmLlrZYCSvuMsiMQbGoyA3P1+H9/8e+WcX3Lq467Kw3sMc5gVRIkGawsCIkCmja9EMoSfq+dXaPqvXg==cE4waIm0MgeOumUN48iTH4Ze6d/leJ8Q8bjxNIqCTosFz+e1GS/vyPbb5+KXuPy0gTclltA7sh1yrtu9FKdH1w==ovRSFFD/pKDsZ0vW7hv+DpNsYgrbc+DeHBawvWL8A99iQz+aLuEr0VwfwhyIi13pBiMRy6Q3x4itUw3IAzZjJA==j4VBsGVlNDQ3Dg3Q+TCuBYbGalI1cjsi5Hja8b7jSGWwXp1bhrE5HJ71dcL0epZ0NOKz8RoPeOETPyqJzgptnw==xF0CfURhEjefncuanoR2PIT/p1M2Mq4lX7nVE01UFxdppZBjZgkbOa5oBITqvJo6CMpY6YBBnwPYaxGzRXeDNQ==JjROJwgJI2q/tvXs/xPZPX7LVwpNIANRWrs67Rxa9F8PsGSxdVHWVwpgwU7qxILlSZhWXe9uqvxhOZugg5jJKQ==AIGb7fCTPh1oIRJWbQBUH6Drzb/aBT7iOZu51R2k6oCbnKQlLtMYsARvxD72aFP/KHLi/YlL83H2aDoVvarudA==j5P0YTgI0WsZzFtWXeVYNbluR007B/DLHlg8b4lJhJesp7Z81FURYHL8y76RWhZZEawfu/McyGF9CZ3Y34PyEQ==cj3NJ1Y5i8Cr56b20JynKAk0Sqdu9nlRcu7qr8NyB8AZStLA2FyWugFOgHk2/uxmGy98eRI85TAiL/LGRIXDnQ==5Vmu+sb+GwBtNJer7iZJzrcfzO6nP9IjeCM4qynAjluIeDa4BjSdWs6QMMacqRhQsBxGiCXQI1ml+u5yYd5BXg==rH7lxr6UrcMhR31s0QyNFW0bUh/I+7hVfnhme0GC9Cii0eT8yJtGDhwfWwjYU5ucXA5eNXzWBdlof7Bof/Y7MQ==NnOhalmD9fXgS/iNLAjjljHv5hlybFh50taQfACstdVokGGyjOpS7at8edv7RQyWFwnDbA1Zm1JshW6ST1foAw==zk3WYeTWkHPHmZKCBI6p7pGTLbDWmfixOy23D+Uy2YesSgrvMJuC4a0qpsLy9gRzCTzR45mnN8/z+ecFhdNr5w==fsgEClI7MCvWpu6Binn8JSCPmfk3+4NkREgT4JSYtdMcGPZ8y33MefPDzuxyTExyb4VZMZt/DXw/jeJpZfc7lA==Et/pYhNGxNtwXYyQniikUJ+rR2SbS89+EA5PnZelwdzxngO+jHT9MCRKChdkqtBvrmc83QTECAcO+rG0OV3WGw==w4ZmK6lAw9qzaaFsxmu/rGHRTw/7eJJwqTyrMV56KX+odlwQWzxzX1CZc+R3H1+hpQ7PbiFtV3FaBEtmLlkmWw==qKvsCy+sP5yNCMCysG515ZG2ely6R8wPDGZGjx22td23VGG1fqHhfx65C2Lmyp4c0kkeQ4KXCSiOHx9ZK8rhoQ==i9SWTe0l0mCLv9cJeE+cqYk7bj5R7FVtfDaMVhosT0E1Jm7Hu2/es2USE+oqjq8u83EbilH4bDgWyCGmLSaU6g==llnb3x0WIwati6FfJFS3GLVmplQ9PfE1inrGaApaWNaTtSiLAS29FtPCjaYLL/GncMWoSEqEeMCQLGuAc+ryTA==lZA2BJlNTqcEgTU6wzIvBb6bll7H7tVA4Go2VKbMsZIhvDL187rzUBj/A5v+lMzR29kZ+sbLJl78pe1D3h3rCg==tiHBTXgCy6UlFF4PKr6mzbF4QVsjDKI84n016V7PKv2LcV/Rd0+DOrPKukjzi0rPRgDbxRf9eNr3ecudZsZazw==vH3qEw0hn50Ql6F061bfNI2obxCAxeXB/56e9MQgRkC6AblG86L6jqitzyoJnnbMtY2GMsfFGx1CxdT3LOCUEw==hIZah1k1AKqqKaScOCuESR65esYakmTt1ySqqoEicEClV0ErmIQcFO1Is2X5ovJfr39ZVh0AG/oRgHDsYN6o8w==SHqpdYhoH3fv0hKjG1nEXQhx9AZOsXDtmVu+R7+29Fsu1PuncGaL3G1aRqmmiWJdS8hmEtzrYXVg0seVeiZBJQ==e/eXNxEKHSX/xxnZqN9fXK8y+fJwugpWDMMg86MDZqSyC/rUpLNRGaB2SgEw+W8MUF7zU3oilfbuisGsuOs21A==gN7wo3y1ib514bl2rDp2Zub5zpw4MJARB/sXCqoOO9F/+WxYcZcuypH1BljrYyqkMbgE4rprLf/OKtCuZHEngg==pKPNatJ7Clk/XBiAhpeJkv73GyKqXkIRZGxiycAx3DLjAcVqNRPKgRsnJeygHgn37vr6plrxKQUL7qSTj/oYyg==71LbKLAeljLNWWnzzPUC6eQ8M/owz6igInoH0NxL5ZA4jaST5CJXr0xF/kKntwL81kmIXuuS9Tw8EV3GYarsqw==NBTXv93oAQo6rStfYhRM0drt1NiNuRaVWzvJwSpyyLaQe/fF8mRdaN6UItOlx67N7N/nA1WGQWT0+q/rGm77Xg==z/q6le3VQj7cj1OpmScRHnhke6YMTIkez5Ggs9DKYahVD9dcINTfIiaL22gNNBzF+00jLCbAdsAaJpEaywsQrg==xnTeHZB2PGmBJY/pOB74A6k4R2i4SMOHirnyx/kMgM6fIb4SEffHYjF8eA30C3w3JUP4NJU8Q6d/6aTp0s5E1w==VgPDME75NAGujWXj/BgJ6WRpEXIGOkj5Lvij+MBEvdhPQZlS9mdcyvLfdtf9hsmYQH4krt75ho4SjGy6J5t2JA==g461OKhkmcYe4vR6TZQRSgOmI8j3C5XdDXTlUshEjeU6o6U7NoLP92Aio+248I3S/Uiiw2FOf7O4o84dHlZivA==u5CyN3bf3jMz9jqSTr0qA52A/JKAp9HpQYUpztQokwtpqV1VxNkjjzC3N4m06+A1a7m4cHAl48UnyjSCWhYOLQ==o/HRg43749KKO160DDbBdcBR0ur+n2o91xTKDSIXVKkcAWz5PLoRC80JhIKH29fsDe4/Z2xYj4MK8ztF2EVXPA==YrCav22fKEbBeFNDoURJwSW4lVwkRRcai9dq9YyHT98VUgcBRerXbjbaKGnHQLmKXukA2HQD7OAUykOPvauqxQ==2VHCS0uee3jJTDJM3Prw7L8PrW+PuuyjTWTBUhkC6LHq+OM/AIYX+OGY6Hot9+nCw2R4vMU52uZ96O/DDbB/Ig==eCBWEmS68wbmJDCszdseB8wxKeqxrRMQQMNvhLe9qOKDEW/Lp1gvU/hSG4rXB4nDTLgngcxI4CjmRqEsAE3mOg==u4WgqMDef81gNBd5Utav/geFwNd2C5ISObGwdJ++rMMXZykZbhxT8K7gBW2qliReymwBlmqq2BFRnlFO36qIPA==hesQi342rysAuj4LwuLs54L7+G70lG31+RuN3ZeKVZ9Kbk+IlrTcfesboicD/8Xc77ZQxUxgvI2YskEaXCGR8Q==BTaX/eW0F/4bE0wprUEeSssVO00Ves+I1FeB7hEiy390ZeDw0+Orynj/nP1rBTSzmjzIDPMiK661w0DA+ir+zw==iRAU86oxEJHKVnIGqpit99A5WxDjnF3FH9LOwV4HMvoNJKcly/pUNeiXPi0uR4bCjCBLyrbCxDwoT+CJlr5rdw==c84bQ3GXihHfz9kTok//q5fB1NXEQHp+5VILRtxQYUwX1O0WIr5OnAeMlse/gO4dKBehlspJaV0nmAX3LboCNw==Dc/1pEzXLBn5T3typad2a6VnSvucE6kIWgrgOEjWoJwrwKDKlmDAqhJLF57G6E+5rxEh5/BEFwXgUtamsvh6fg==Z4Gp4F9eMnoTjz0JzgIRzk8WbZQKFLRjc+REAqPzdUyrQQn2LFB3fLwePE8bjmI06NC0EoFXG/DhvUgMEhSYMA==ZDww9zowFwULKHeU/IxbuasGuc44ofxY30Aqi2b/WPab8KYGrhdYU1KgMG8Ol1LejFwGSu1wA/UoCLQ/+ZKmAw==vjfM6+IYFVWWZrYDOOwUkmcLj9K/bMY8XJQ2Od3MUJgQA4RrdbnpetDAwZSEKS9ZsdMLRcewfR+Jc7rmijuEMQ==DlD0zpFC4zFB/o38tV5OXe9fEmMML04NvP5O1JiU7F4912IVvT+S8wNf5xDxvMH2dufTcRRAbZeYPMH9gQWRTQ==lH3gS/rgvwYqZvwFXUwoTJd5eT2b1Ygz7nVJ/eH/Hv+veu/bxskO0KyGwKzIIynnwFfZAMKOp+1HJEhvcX7jjQ==7ix7+gfD9lI/iEbhRCiYUXLv60VF0U7UdX38Kb43MlV6ir96Hon8fjV82QtsObkSPlzw9sSxqygxcbMe3puieA==A9JccHG84Q1rRi1ThUuWnZ9huYLjruh3G9zKHstwSVV05pKQQvUuhZ7polO1j3dlFBgP8W4TOPVQXobH/zKPcg==sj6MR0XHUtY2DkVhQk6XfuNyJE9BY6VPbEXWEaQWoC/kagrWtn3krZAbV4rY6GzHAAX7JcbfF306shoxy+48Rg==Hddo3g7t9K+88AP27xAs8XDaZhKY8kmFcOW4dyPFPIRVDs7TXjv8Twu/8QvVunJozvjoNCggwne4hq0z//EOEw==DhnG13LzbB9MkqInQcwCF9YhjWcakPiFfkln9ssaSHQ999PxskM1egDxHmLUpwV8d00QMYlhotmfXY0A3nR+CQ==VRLFVQPyds6Ngqb8n5Rln1SND8Rf9f47uS6PQD6M00a02lUhA4T0G9a5qzmBRzSd+peqlCuShRhnoH5tglQh/w==dMIF2vZSESjyrZAJ5E2bYI6klAtXR+9udNYW5Fmcyv/PErtprTjIu7+9JIuU/Ird3DsJHHkGywVQHb6gJuDVaA==+xMbxXpHfIydBo8e5WIqwwQZWncWTMwtddgt/hpye6jWdO2H+WFDsrQWqs77VV4wRcNW+qI+bSHecrhYIuOf3Q==73bZMrNm6zaHsVCUjMLKx277D5+ZKf/AdvNrJ11YtqXYpq6j25/5qM0/9dC3PyX7egqld9zKIF1SWzgQC+Sbrg==K36crMxuDOWW2NVsUkyI1PRR69ibwH37iICue3jiLxN8tIgzhxtfDjplx1oRiIc69j7uagzku+ivOHsd0QGboQ==zcVLWCxYiCpTtldXI55i0hAFFGYofetzHLfWGgSQn9UoPBIgyB04p53R25oyGG1oUHuV5demuoaF3OnuLXtcww==bc6r1yZmNBBVG7QXPaM73D5gJQjpPdJRv6t+mCEP433pvXaJsnXkgi25u2WFtb10Uz2YfRBUqgYK4ZU4/yQnlg==cTk+7iHhAGzGR9OuUsVpFozmUCSbkXdN+KRzjDLzPagHYA/uW5+3V2xzbOw1nkv6mngt1CLodWLM+FZ0RgbdvQ==ql2FRQL3+NlHixFKAxQjh2uW6MW+hXpPB+rz693nhxLDq+1TKLECnSvGt1iRkb18jwbpxqel2oKAy1RTbLr0ew==Gq8ZkY8791urEqoZJB4vI+8nm6amgHQwsT6Z3m2P6RC4wsBKrf6nSNblrfHIcg7erWi0FMiINJwRzi80Pv5VKA==bzx0N+R24ubvJlnSArh4rv2TNw9v2fWiLMeXjX+hrK+9o8ELX//XmMy7UCRoNT3IdAkC5DZkVJH+fOVksJG4ow==PbcmBNPg4GNYySlVKnFLGW+bqW3i+XBwT1rB8cglfDAkdk3Njj3yyQiha/bFmN8jXwk4rbWgP/3PUqB/NEEwYw==NjcJwb7RAD72nlhsvJ1yhPGRZz4zlgHZAJo+GTI1+88rehSEbCg5r0GKtS4KidZ8t7CPm8FfaIqFtJG4/wmXHw==hvm0OpvC3ug0LSp4DB75/CzV2DqPx5KFkUMpigu6gKQVUxPldcQZ93VXCkkkYiP9MxkePs/QTHAjEtYaZE6ukQ==PJkJr+wlNU1VHa4hWQuybjjVPyFzuNPcPu5MBH56scHri4UQPjvnumE7MbtcnDYhTcnxSkL9ei/bhIVrylxEwg==gT0AiVsmNRpU8zgAFoh9rSqOH6vxiYPilyJH3iOmbZeRFgPco80mMb5jhR6xY3kv5Sz3h/P+4B/4qPROym2uSg==t5U64JlDuL7GaJNr2L2nNagmKhy+O2yzctdV9wjDgOM7SssHJNr7flMb3PZcfaaIyp8XAQkdDwpyJp1ABRRhig==jzi6G1L9vjWQfusC9M3ZI9xgjLtWDxQVy6xYWDReiuqj9DdWYC4uxfXnY31lpifM/6jNY2I3EQqejiB61w1rtQ==dCMVXuvBs40Xj1OZqKbpTxxDtr5ede7bxqLrJ4RB/6f/llD+DspKGa8VMAVuMJw45sElClpc0bltjConYa0D9w==4ryMpT5jB1fvSj6PPQ/EiqwQpm2+bRTXWdAMISY/TAYj9oQdw5lQgfl+/5ZB6pvkLJIZ9m5sW56p7/ochFDD+w==T1k8qjuUuYkuqmLrsec34Lk/Y8V8YwPdxJ7naACwvXr0na5nFZG+/KEe8K+OkeRdWVSqG6DUtk/Udyg3KcOqEQ==+CB03WN8C2S5HRTYXwtn+qpgpJaGZ38riFH9vYHZrtLYs0flzyx3tTBjkAzIBXVeOhT3xAW+JUT7TjU2jUY0JQ==b1hqlLAOXo+nCfzb0+xaXNph6wkPuqq/0pA4yQVbvXvAhDpZpAjlhqVJ1JSx9Q3QE6n+lEgVSxfUuLf4Copymg==7+J73/v0XyOBnRd7r25l/i8AJBsXyP6lTAxulYTdzPQSFRtmvwfrU1b6clgPcriHnn0qmxmDmZmGD9qq767XRw==oT9Q6iTpeQTH6yPKnAHo+frz+44wl8R7DWhJ/go+feSNwnl6kW/fPWiyH8E3jnxoUrCHa/tuGC0UNlX4chsSog==ND9NMBUQAgoIQx63P/LJy8lYm/jpCSvqzRASCIW7HDdcN0CwlGeG8J81fek4fJPreNdYQCfzvs+G93DPU7G7nA==eqdZULXdXLPrZAA9BWxlpxSlshxzRKQDMUWmiUtI98v/Y/wpbGyWym6YaN7d7JxRtHbvljvkEk03B5uh0PLQuQ==xOw/u107/0PZB1goOWIWO/jvTszV5gi0rycU1TM+bvbqCFicDq3xDjhG52kPY6qzHxC+8ajErcyWiMM6SwbXbA==7GX3MRG65pS3Y3XtRy9OGbdAQEfk6EUi91tRczXqsTAtBPqEd1Gj9moUMFtmC3eMvA5W0jsk3s7bGhxnGz/9yQ==PwIdRax071BNYJq6fGbPd0NfpQL2uu8NnGO7l+IEzSpYm/C4LCiTnWtGXA0/4CGRdka76stCuKOSy9sisL/BrA==vj6y7HTlhPXB2Q7Do+jsBKCVY+0w0+/6KWMPofoJBAxBIadyk7I302ri76tchV3uwr4eIlC7l2y8VKcdi/KxKg=="}', '{"event": 2, "context": "{\"requestId\":\"request-1\"}", "headers": "{\"abroad\":\"yes\",\"carrier\":\"post\"}", "exchange": "parcels", "routingKey": "parcel.sent"}');
INSERT INTO storejobs.ready VALUES (71, '2027-01-03 14:53:14.176332+00', '2027-01-03 14:53:14.176332+00', 2, 2, 0, 0, '{"label":"of a disabled plugin"}', '{"context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.ready VALUES (73, '2027-01-03 14:53:14.178156+00', '2027-01-03 14:53:14.178156+00', 3, 1, 0, 0, '{"label":"of a suspended store"}', '{"context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.ready VALUES (77, '2027-01-03 14:53:14.202807+00', '2027-01-03 14:53:14.202807+00', 2, 12, 0, 0, '{"label":"of a removed plugin"}', NULL);
INSERT INTO storejobs.ready VALUES (79, '2027-01-03 14:53:15.413436+00', '2027-01-03 14:53:15.413436+00', 1, 1, 0, 0, '{"label":"over HTTP"}', '{"context": "{\"requestId\":\"request-1\"}"}');

INSERT INTO storejobs.registrations VALUES (1, '2027-01-03 14:53:13.940387+00');
INSERT INTO storejobs.registrations VALUES (2, '2027-01-03 14:53:13.940387+00');
INSERT INTO storejobs.registrations VALUES (3, '2027-01-03 14:53:13.940387+00');
INSERT INTO storejobs.registrations VALUES (4, '2027-01-03 14:53:13.940387+00');
INSERT INTO storejobs.registrations VALUES (5, '2027-01-03 14:53:13.940387+00');
INSERT INTO storejobs.registrations VALUES (6, '2027-01-03 14:53:13.940387+00');
INSERT INTO storejobs.registrations VALUES (7, '2027-01-03 14:53:13.940387+00');
INSERT INTO storejobs.registrations VALUES (8, '2027-01-03 14:53:13.940387+00');
INSERT INTO storejobs.registrations VALUES (9, '2027-01-03 14:53:13.940387+00');
INSERT INTO storejobs.registrations VALUES (10, '2027-01-03 14:53:13.940387+00');
INSERT INTO storejobs.registrations VALUES (11, '2027-01-03 14:53:13.940387+00');
INSERT INTO storejobs.registrations VALUES (12, '2027-01-03 14:53:14.194893+00');

INSERT INTO storejobs.retention_lease VALUES (true, '2027-01-03 15:53:13.764442+00');

INSERT INTO storejobs.roll_up VALUES ('2027-01-03 14:53:14.144205+00');

INSERT INTO storejobs.routing VALUES (true, 1798987994199);

INSERT INTO storejobs.run_counts VALUES (1, 15, '2027-01-03 14:45:00+00', 8, 5);
INSERT INTO storejobs.run_counts VALUES (1, 1, '2027-01-03 14:53:00+00', 8, 5);

INSERT INTO storejobs.running VALUES (27, '2027-01-03 14:53:14.037319+00', '2027-01-03 14:53:14.037319+00', 1, 3, 1, 0, '{"label":"running import","act":"hang"}', '{"context": "{\"requestId\":\"request-1\"}"}', 1, 10, '2027-01-03 14:53:14.039481+00', false, false, false);
INSERT INTO storejobs.running VALUES (29, '2027-01-03 14:53:14.04802+00', '2027-01-03 14:53:14.04802+00', 1, 1, 1, 0, '{"label":"running large","act":"hang","large":"MbygIJTreBJqUXsgaojHPPqexvcExwMNGCEsrOgg8CXwC/DqaNvz86VDbKY7U797+ArY1d59g1nQt/7Z28OrmQ==Tf9Oo0DwqCPxXT9PAati6uDl2lecy4Ufjbnf6ExYsrN7iZA6dA4e4XLaeTpuedVg5ff5vQWKEqKAQz7W+kZRCg==QLJEESZB3XjdT5O2yRkN1G4AmRlNWkQle3761u+f9Gg9oe2gJERIyzQ6poj10+/XMU2v5YCsC8vxFa7Kno3BFA==O6+/CIgqLRATMJOhuEM/UFY7k8FKzQW3kCjrHRJ5kCckFFCYBlGZRQFCOmbCdq4mxDtzm8ZcThaxDDr2wgKuuw==oyHYtAXj7yYElZhHs20XHuvrxKiUHccKR4STWk/KXVgT3oTfoEnwZUmqYbIISMFjPOgbZ1KG6o+1PbJA2DHFaA==Bt8FNxmBojfQ7RFHL658lMmsDv8dBUE1FnENF7EKT7b0UXvaSmlfAtCnPdTbVDtGU98o9dCdq4b5L/ubhtAeJQ==PJrVUUenFE9gZzJ8O4LqcOfFQmrdnO6k0H3CkCI5v54Em4hiXrZdAUp3GPeTVGCMqwkheCxkPwIImD//o1guQA==8FIQxbQmPw7Ew5lb2rRY2B05U/NUqRCVIPFZ2x6IALzUW5fFbc6QofwnqwPguKmvhnN0cCPEBimTdBFtb5ZpgQ==vCO4sBdy0t1n77j+Gl5r0PRLl8NhAb5swJ8lO1PmjWeiLkZDBo39E0GYATTqV1cKz2XjBuTZbO9NVgOEiUyIpA==DcUm2MT6BAhPSypkM/TNFGZLk9+fuKngC3e6iQuDcE0klEyTyqaStRCFu0dvgYUsJ+eTYA8TeuOSkBjNTI8aRQ==PBHk8xbJVqJ2VZAtwaGbkluIh9We/3ke6mPtyKBUVOxZTV6w9ArhUd+HrNbhAXYezFuw07gpvzqF9UMkk7IvNw==dKScaY29PBLjawsodEfYM/dPOTf/Ey6/9wVLqhhiPDWnBbsYuC4qwDhLUSfblwFuY2CfcSvJDjUGz76pdZn0bw==Wq20VSDc2HJrKCKnp4u1PXlPVXGZ1dSr3t0sVaS9bKc2B2BcVY3j24DI6GwxlkhFZhY+0TJ+gui2dX0ZMhE8uA==QT8rp4x+1MzvvgzE9R0+tcsV8T/smZ3kiEvpJQdnRmY6pdNEdqPfSocp/Y7qAd76Tz9m6Zv5Q/TYQ4LWS7v6ng==Xzp5m6IMIKIl911P4qyreZEt/NLyszO/Bis3rLtkYziMNEQw1boen9MY0+2CYwdOmZ4rLoEbxRxeLf6k4vMuWA==mmOYz/xVreNbOfHkHPRsfEkXRJYYU/+VcdCau1WniXb3LDTNeoeHZ076HCJuqiSU29ChMxacnk4jaafS0C3jGg==fHOUf6GCEjNCjdloTlLOkIEwqRuQPVF59zHJ3tYfBs7MpCenoaWqvvqjW+Wm3YTvwD8st3nzObB2ZIHquyQeDA==3C3mfrJI3NxQxjqr0byoM1rQEQbdj/cgWQB3wWH1WKe2HbPFazoymXWXo9uY/RkcPp5/31VarBUl8LU0LKxAiA==8Qe6LaBZ+mQOzLlTPoWaZDX2uDqi4GNqR0RN/c3jOm4fPMHJQ3vP1CZ1ryZaDQudZshsnmY0eqQVNCBHReQfuA==jYmqcB3lo1skz629IIiYauEzEdGnxjq+XHgMYryTmgV3w6eM9+5JUcGwn2hJB0whyh9wI+ib7mg8HbshNKmE0A==36XRzv0O/fX1K3ZRINpyxXBusd0RMjTP3zHjH5zQKDNm9qj3Iw8p6kLYOs/gJ0PcJQTNoHww9uhL+bHKNZZiZg==GY2r9LrCHPNc3bSNsPi2fFayvfY3ZyQq6nNC/mjAud+NN/PkehNGSOGfFkDhWPLlJ+Y22xIqkUMwfPMJ78uF2Q==atJ10mwgDoFTTZmWGDyHSN36vHsKARqQ9GMBYm1wmSNHRwPKyrD/i2fNhGtstVsjo5sD+9+1IY7sM3PPcBChZg==b/M04QUaCekBJ7pOMJ4Ca7gwFjos46NVryziMQ/25+mDDSAZajRyv8hjL9O2DLVhAqhPrnCrGjKUIFXrQAIiJQ==wAM7X1pIFaFymE1kA33UmoZj+4s6ceR/EezTMsjDgZxX4WMf30bWbG/w5YdjphUp/vz6KmZ14YbukB5UUv7dlA==XvYg/7LtRLQFMMCogP5rgJv3zJzp9YnrJRS/Qs7JSt5EkcYdqBZUSuvxBU2j2JT9+iGKm99zYly6oeoBJqR7cQ==4FOIbht5e8WoD5MjAvAgEmWlmdguJQLUGUHW5lJhTviPoFjgCQlNJmVfiAIA3xLCEA9pAlT9HluudddEF2PNMw==FPcFZkNc6kMJF2rWqK67aayPmeniEd9mInUitbs3x6UuH03kJUPku1NG284jpjbHI3pC5n/0iIvvzCFn98K0UQ==7b1IyDb4JrXtjWK0Ac0ZZ07xuGJ7nGikY5gZqFZPV0JsYyt8HT3uggnEjCOW2go6CNFgYX9ykaEYbKbZ3l2ycg==pkwOmZaWg+ciQTeycmNT/9Yw/BXM7aHHUWna72XJgCpU3+v/o5ApQwRP4yc8zOldDd//CP2644g1ennOiRz+OA==HMv/M+VWJ6UL7KjPXIn3fDFl3LMhgXEwhCPyUPC7C+lwC7/dktNd+i5XkRAmakAZTXB7UOfSe28JuB+7+AIxow==UwX4Z8Yx6DNYE6EDpJQqkwN8PTsZguqzQvtJUEfcx54TKZq2W19KNEAPFa84Ttou1xRGceg5ljNMBmn8g3ehMA==5jAGvZ818GzSBYL8izSudqFQgCl76IbezW39QvWeUXSlN+jNku9Xcpf5Z762t1jBg19MJwwlHhDBIzH82GNcUw==MWOo1qRUDs8XlOzgJF8pEVTTDhCANZ0umU73nBpGmqDNgIdp2cfuMMo0LGgD0uvOw+txqSjW2xh9+x/Cz2QDlQ==5Tl/FMRPjfdUYXGUBR2rGtOPWfCFgEBsLv1ZqkwPcWFnE8Kr52vFA+CPL17aSGNjT2/pmtOdRslHwJYjuR5Tyg==ek8H73rIHsMeBNVfr/4zvd6T7COYwzh2Dg2Yrat7pazyw5stoXgvReilpNM33tzGR6/r3dUxeCr0K6+umM5+1Q==Ithi8q9AyV9fbubmt4g+P9vpiyqGrRr3lCKDcegG9/OnkAFA3G9wlh6HspfWtJw7m3w9UR+l7Y8jGAzU3OK7iQ==wh5VPNU/iyEpIrK+B6nKGoPR00d1L7JArN9BTi3YmD2hCqZcbn0dprJLqRjVTVbwQTX7k8v3GcyKStBDOymBIQ==yq40pegQMSaLza9vHYwE03t/LDSa+3BbV1lm9j4uvw/ZEMOwUWC6CHq3rzXUC3xxnFPNi5R8lhEfZBBf1FzBsg==PriOFQpNKjUcfNy75tvg5UkzncZR3tq6Oe5fU/leYU+t2VnGlALO+72I5Q76HFgRUo6bTJ3aE3/6TI2qtaH7EQ==XhCLwoQtdxaBWROvCz1ctZVj+pEW9xuaF7N9bURf53igcbarz5scW6wr4AgAx04p1pd0pmVwkI1eqEjcwKv6dg==4UXd1MY1Ib1kYUUhFoLqUt/wTmfnmIn6sEYT3HtmkzaK9T60g90i0nj2qiG/GAscg6HjEw5hL1ci5Q8Rr2lIQg==Ocp86ezGn2lr99ILsj3RUhtkH4Bsx6a3JKqmzb/7OgI/+YrnMiUVayxsnO3b/Bb1RT6PpJ/BDl2Wo4hVRqRu9A==2UpFrNgfjjEH0jfbwNXRlfalKg0Yi8AoTAdj7OHqyflJb7alMaKWB0yHs1QDmNrOEiK0LhUOZ8kwE4P949Zq5Q==CIVqkCLMH0t8kLLQWeZKy29sWsEdqQfYbbajBy6dghxZYDweqUouU3vqCjgyDWeMSCpm6q8aecTTQy6kHlG3IQ==CxSrooCV2VBXDKjPOmjzOk0sOxrsKl3Phd9FsOfPYVvD4dS4688+6Vyfe4zuchzv0S8ztaQNsUY0yWnXeQa6xA==nDIRUJqe7oD4gfa2Zmq4Lfa+wiLIS6WDxbtjagoNgR2FBSTprbphlQ4J/NBv+s3Q7hZCIKwJojGbLzXbIZ/IyQ==4WjEogkFldFbynTQ9s48w7q7Ip1fZXxV3WWYSj/weeLHhKErr7HmCFqGWL+MBZ23VkYpeS/LPfhKzup0ww47vg==QKW5DMswK1D/JhDzIx+r8mPg6jojNyA1z4VupLJ5Udo+Hb8F8IVsD/oBvFfyVqQY/iE9md9VuQ4+zD2mBC3AMg==15AdrBX9psTUWhn4BXveMSFh0lUgwy6WVluWRg/GCQVICLTqb2Xm5ruYfy4Z9Rrg7YSdr6rtMHOd0sxnB0tNbw==5isB6El6trfYlDJZniGATsoni7SpxLbvX3uuAL1eRa5sjPOhi3Qpb5qOac0vQWqPQe6yEo9OKA7PQ4/+9iROFA==hhUiEg1VnqX5RiL4E5PLVSjYgOjIwjj7UNXOlbOulMqGjxrvG4A8iHsTwJSQtFMhYGI+WaPx7jdJ6dgGlaQ/Og==sBAzYNO73KvHUzBSL8oTZpMtY5RKQ2Ty/Z0dS5NeyrWCizMqOe/pqmNa9eF6jAD7fBij/vag4340U9c+QYDgqQ==E5MHnxtjvcibQU4+JHkl3okSZjf9D8ok+kSKHAuPreWEnVGPw9xrZ2RbztPaUCtKgDJ0k+vAdN4Ss7W2VG1fww==z8/R8AZfIIEuUQMb1pJUQhioRB104gBTUwr6ChYzzBKQTLWTy0v2cHtP/e9yeukUDgUtwMFRF8aEKG9K29n51g==R3S2IkuOmLlrZYCSvuMsiMQbGoyA3P1+H9/8e+WcX3Lq467Kw3sMc5gVRIkGawsCIkCmja9EMoSfq+dXaPqvXg==cE4waIm0MgeOumUN48iTH4Ze6d/leJ8Q8bjxNIqCTosFz+e1GS/vyPbb5+KXuPy0gTclltA7sh1yrtu9FKdH1w==ovRSFFD/pKDsZ0vW7hv+DpNsYgrbc+DeHBawvWL8A99iQz+aLuEr0VwfwhyIi13pBiMRy6Q3x4itUw3IAzZjJA==j4VBsGVlNDQ3Dg3Q+TCuBYbGalI1cjsi5Hja8b7jSGWwXp1bhrE5HJ71dcL0epZ0NOKz8RoPeOETPyqJzgptnw==xF0CfURhEjefncuanoR2PIT/p1M2Mq4lX7nVE01UFxdppZBjZgkbOa5oBITqvJo6CMpY6YBBnwPYaxGzRXeDNQ==JjROJwgJI2q/tvXs/xPZPX7LVwpNIANRWrs67Rxa9F8PsGSxdVHWVwpgwU7qxILlSZhWXe9uqvxhOZugg5jJKQ==AIGb7fCTPh1oIRJWbQBUH6Drzb/aBT7iOZu51R2k6oCbnKQlLtMYsARvxD72aFP/KHLi/YlL83H2aDoVvarudA==j5P0YTgI0WsZzFtWXeVYNbluR007B/DLHlg8b4lJhJesp7Z81FURYHL8y76RWhZZEawfu/McyGF9CZ3Y34PyEQ==cj3NJ1Y5i8Cr56b20JynKAk0Sqdu9nlRcu7qr8NyB8AZStLA2FyWugFOgHk2/uxmGy98eRI85TAiL/LGRIXDnQ==5Vmu+sb+GwBtNJer7iZJzrcfzO6nP9IjeCM4qynAjluIeDa4BjSdWs6QMMacqRhQsBxGiCXQI1ml+u5yYd5BXg==rH7lxr6UrcMhR31s0QyNFW0bUh/I+7hVfnhme0GC9Cii0eT8yJtGDhwfWwjYU5ucXA5eNXzWBdlof7Bof/Y7MQ==NnOhalmD9fXgS/iNLAjjljHv5hlybFh50taQfACstdVokGGyjOpS7at8edv7RQyWFwnDbA1Zm1JshW6ST1foAw==zk3WYeTWkHPHmZKCBI6p7pGTLbDWmfixOy23D+Uy2YesSgrvMJuC4a0qpsLy9gRzCTzR45mnN8/z+ecFhdNr5w==fsgEClI7MCvWpu6Binn8JSCPmfk3+4NkREgT4JSYtdMcGPZ8y33MefPDzuxyTExyb4VZMZt/DXw/jeJpZfc7lA==Et/pYhNGxNtwXYyQniikUJ+rR2SbS89+EA5PnZelwdzxngO+jHT9MCRKChdkqtBvrmc83QTECAcO+rG0OV3WGw==w4ZmK6lAw9qzaaFsxmu/rGHRTw/7eJJwqTyrMV56KX+odlwQWzxzX1CZc+R3H1+hpQ7PbiFtV3FaBEtmLlkmWw==qKvsCy+sP5yNCMCysG515ZG2ely6R8wPDGZGjx22td23VGG1fqHhfx65C2Lmyp4c0kkeQ4KXCSiOHx9ZK8rhoQ==i9SWTe0l0mCLv9cJeE+cqYk7bj5R7FVtfDaMVhosT0E1Jm7Hu2/es2USE+oqjq8u83EbilH4bDgWyCGmLSaU6g==llnb3x0WIwati6FfJFS3GLVmplQ9PfE1inrGaApaWNaTtSiLAS29FtPCjaYLL/GncMWoSEqEeMCQLGuAc+ryTA==lZA2BJlNTqcEgTU6wzIvBb6bll7H7tVA4Go2VKbMsZIhvDL187rzUBj/A5v+lMzR29kZ+sbLJl78pe1D3h3rCg==tiHBTXgCy6UlFF4PKr6mzbF4QVsjDKI84n016V7PKv2LcV/Rd0+DOrPKukjzi0rPRgDbxRf9eNr3ecudZsZazw==vH3qEw0hn50Ql6F061bfNI2obxCAxeXB/56e9MQgRkC6AblG86L6jqitzyoJnnbMtY2GMsfFGx1CxdT3LOCUEw==hIZah1k1AKqqKaScOCuESR65esYakmTt1ySqqoEicEClV0ErmIQcFO1Is2X5ovJfr39ZVh0AG/oRgHDsYN6o8w==SHqpdYhoH3fv0hKjG1nEXQhx9AZOsXDtmVu+R7+29Fsu1PuncGaL3G1aRqmmiWJdS8hmEtzrYXVg0seVeiZBJQ==e/eXNxEKHSX/xxnZqN9fXK8y+fJwugpWDMMg86MDZqSyC/rUpLNRGaB2SgEw+W8MUF7zU3oilfbuisGsuOs21A==gN7wo3y1ib514bl2rDp2Zub5zpw4MJARB/sXCqoOO9F/+WxYcZcuypH1BljrYyqkMbgE4rprLf/OKtCuZHEngg==pKPNatJ7Clk/XBiAhpeJkv73GyKqXkIRZGxiycAx3DLjAcVqNRPKgRsnJeygHgn37vr6plrxKQUL7qSTj/oYyg==71LbKLAeljLNWWnzzPUC6eQ8M/owz6igInoH0NxL5ZA4jaST5CJXr0xF/kKntwL81kmIXuuS9Tw8EV3GYarsqw==NBTXv93oAQo6rStfYhRM0drt1NiNuRaVWzvJwSpyyLaQe/fF8mRdaN6UItOlx67N7N/nA1WGQWT0+q/rGm77Xg==z/q6le3VQj7cj1OpmScRHnhke6YMTIkez5Ggs9DKYahVD9dcINTfIiaL22gNNBzF+00jLCbAdsAaJpEaywsQrg==xnTeHZB2PGmBJY/pOB74A6k4R2i4SMOHirnyx/kMgM6fIb4SEffHYjF8eA30C3w3JUP4NJU8Q6d/6aTp0s5E1w==VgPDME75NAGujWXj/BgJ6WRpEXIGOkj5Lvij+MBEvdhPQZlS9mdcyvLfdtf9hsmYQH4krt75ho4SjGy6J5t2JA==g461OKhkmcYe4vR6TZQRSgOmI8j3C5XdDXTlUshEjeU6o6U7NoLP92Aio+248I3S/Uiiw2FOf7O4o84dHlZivA==u5CyN3bf3jMz9jqSTr0qA52A/JKAp9HpQYUpztQokwtpqV1VxNkjjzC3N4m06+A1a7m4cHAl48UnyjSCWhYOLQ==o/HRg43749KKO160DDbBdcBR0ur+n2o91xTKDSIXVKkcAWz5PLoRC80JhIKH29fsDe4/Z2xYj4MK8ztF2EVXPA==YrCav22fKEbBeFNDoURJwSW4lVwkRRcai9dq9YyHT98VUgcBRerXbjbaKGnHQLmKXukA2HQD7OAUykOPvauqxQ==2VHCS0uee3jJTDJM3Prw7L8PrW+PuuyjTWTBUhkC6LHq+OM/AIYX+OGY6Hot9+nCw2R4vMU52uZ96O/DDbB/Ig==eCBWEmS68wbmJDCszdseB8wxKeqxrRMQQMNvhLe9qOKDEW/Lp1gvU/hSG4rXB4nDTLgngcxI4CjmRqEsAE3mOg==u4WgqMDef81gNBd5Utav/geFwNd2C5ISObGwdJ++rMMXZykZbhxT8K7gBW2qliReymwBlmqq2BFRnlFO36qIPA==hesQi342rysAuj4LwuLs54L7+G70lG31+RuN3ZeKVZ9Kbk+IlrTcfesboicD/8Xc77ZQxUxgvI2YskEaXCGR8Q==BTaX/eW0F/4bE0wprUEeSssVO00Ves+I1FeB7hEiy390ZeDw0+Orynj/nP1rBTSzmjzIDPMiK661w0DA+ir+zw==iRAU86oxEJHKVnIGqpit99A5WxDjnF3FH9LOwV4HMvoNJKcly/pUNeiXPi0uR4bCjCBLyrbCxDwoT+CJlr5rdw==c84bQ3GXihHfz9kTok//q5fB1NXEQHp+5VILRtxQYUwX1O0WIr5OnAeMlse/gO4dKBehlspJaV0nmAX3LboCNw==Dc/1pEzXLBn5T3typad2a6VnSvucE6kIWgrgOEjWoJwrwKDKlmDAqhJLF57G6E+5rxEh5/BEFwXgUtamsvh6fg==Z4Gp4F9eMnoTjz0JzgIRzk8WbZQKFLRjc+REAqPzdUyrQQn2LFB3fLwePE8bjmI06NC0EoFXG/DhvUgMEhSYMA==ZDww9zowFwULKHeU/IxbuasGuc44ofxY30Aqi2b/WPab8KYGrhdYU1KgMG8Ol1LejFwGSu1wA/UoCLQ/+ZKmAw==vjfM6+IYFVWWZrYDOOwUkmcLj9K/bMY8XJQ2Od3MUJgQA4RrdbnpetDAwZSEKS9ZsdMLRcewfR+Jc7rmijuEMQ==DlD0zpFC4zFB/o38tV5OXe9fEmMML04NvP5O1JiU7F4912IVvT+S8wNf5xDxvMH2dufTcRRAbZeYPMH9gQWRTQ==lH3gS/rgvwYqZvwFXUwoTJd5eT2b1Ygz7nVJ/eH/Hv+veu/bxskO0KyGwKzIIynnwFfZAMKOp+1HJEhvcX7jjQ==7ix7+gfD9lI/iEbhRCiYUXLv60VF0U7UdX38Kb43MlV6ir96Hon8fjV82QtsObkSPlzw9sSxqygxcbMe3puieA==A9JccHG84Q1rRi1ThUuWnZ9huYLjruh3G9zKHstwSVV05pKQQvUuhZ7polO1j3dlFBgP8W4TOPVQXobH/zKPcg==sj6MR0XHUtY2DkVhQk6XfuNyJE9BY6VPbEXWEaQWoC/kagrWtn3krZAbV4rY6GzHAAX7JcbfF306shoxy+48Rg==Hddo3g7t9K+88AP27xAs8XDaZhKY8kmFcOW4dyPFPIRVDs7TXjv8Twu/8QvVunJozvjoNCggwne4hq0z//EOEw==DhnG13LzbB9MkqInQcwCF9YhjWcakPiFfkln9ssaSHQ999PxskM1egDxHmLUpwV8d00QMYlhotmfXY0A3nR+CQ==VRLFVQPyds6Ngqb8n5Rln1SND8Rf9f47uS6PQD6M00a02lUhA4T0G9a5qzmBRzSd+peqlCuShRhnoH5tglQh/w==dMIF2vZSESjyrZAJ5E2bYI6klAtXR+9udNYW5Fmcyv/PErtprTjIu7+9JIuU/Ird3DsJHHkGywVQHb6gJuDVaA==+xMbxXpHfIydBo8e5WIqwwQZWncWTMwtddgt/hpye6jWdO2H+WFDsrQWqs77VV4wRcNW+qI+bSHecrhYIuOf3Q==73bZMrNm6zaHsVCUjMLKx277D5+ZKf/AdvNrJ11YtqXYpq6j25/5qM0/9dC3PyX7egqld9zKIF1SWzgQC+Sbrg==K36crMxuDOWW2NVsUkyI1PRR69ibwH37iICue3jiLxN8tIgzhxtfDjplx1oRiIc69j7uagzku+ivOHsd0QGboQ==zcVLWCxYiCpTtldXI55i0hAFFGYofetzHLfWGgSQn9UoPBIgyB04p53R25oyGG1oUHuV5demuoaF3OnuLXtcww==bc6r1yZmNBBVG7QXPaM73D5gJQjpPdJRv6t+mCEP433pvXaJsnXkgi25u2WFtb10Uz2YfRBUqgYK4ZU4/yQnlg==cTk+7iHhAGzGR9OuUsVpFozmUCSbkXdN+KRzjDLzPagHYA/uW5+3V2xzbOw1nkv6mngt1CLodWLM+FZ0RgbdvQ==ql2FRQL3+NlHixFKAxQjh2uW6MW+hXpPB+rz693nhxLDq+1TKLECnSvGt1iRkb18jwbpxqel2oKAy1RTbLr0ew==Gq8ZkY8791urEqoZJB4vI+8nm6amgHQwsT6Z3m2P6RC4wsBKrf6nSNblrfHIcg7erWi0FMiINJwRzi80Pv5VKA==bzx0N+R24ubvJlnSArh4rv2TNw9v2fWiLMeXjX+hrK+9o8ELX//XmMy7UCRoNT3IdAkC5DZkVJH+fOVksJG4ow==PbcmBNPg4GNYySlVKnFLGW+bqW3i+XBwT1rB8cglfDAkdk3Njj3yyQiha/bFmN8jXwk4rbWgP/3PUqB/NEEwYw==NjcJwb7RAD72nlhsvJ1yhPGRZz4zlgHZAJo+GTI1+88rehSEbCg5r0GKtS4KidZ8t7CPm8FfaIqFtJG4/wmXHw==hvm0OpvC3ug0LSp4DB75/CzV2DqPx5KFkUMpigu6gKQVUxPldcQZ93VXCkkkYiP9MxkePs/QTHAjEtYaZE6ukQ==PJkJr+wlNU1VHa4hWQuybjjVPyFzuNPcPu5MBH56scHri4UQPjvnumE7MbtcnDYhTcnxSkL9ei/bhIVrylxEwg==gT0AiVsmNRpU8zgAFoh9rSqOH6vxiYPilyJH3iOmbZeRFgPco80mMb5jhR6xY3kv5Sz3h/P+4B/4qPROym2uSg==t5U64JlDuL7GaJNr2L2nNagmKhy+O2yzctdV9wjDgOM7SssHJNr7flMb3PZcfaaIyp8XAQkdDwpyJp1ABRRhig==jzi6G1L9vjWQfusC9M3ZI9xgjLtWDxQVy6xYWDReiuqj9DdWYC4uxfXnY31lpifM/6jNY2I3EQqejiB61w1rtQ==dCMVXuvBs40Xj1OZqKbpTxxDtr5ede7bxqLrJ4RB/6f/llD+DspKGa8VMAVuMJw45sElClpc0bltjConYa0D9w==4ryMpT5jB1fvSj6PPQ/EiqwQpm2+bRTXWdAMISY/TAYj9oQdw5lQgfl+/5ZB6pvkLJIZ9m5sW56p7/ochFDD+w==T1k8qjuUuYkuqmLrsec34Lk/Y8V8YwPdxJ7naACwvXr0na5nFZG+/KEe8K+OkeRdWVSqG6DUtk/Udyg3KcOqEQ==+CB03WN8C2S5HRTYXwtn+qpgpJaGZ38riFH9vYHZrtLYs0flzyx3tTBjkAzIBXVeOhT3xAW+JUT7TjU2jUY0JQ==b1hqlLAOXo+nCfzb0+xaXNph6wkPuqq/0pA4yQVbvXvAhDpZpAjlhqVJ1JSx9Q3QE6n+lEgVSxfUuLf4Copymg==7+J73/v0XyOBnRd7r25l/i8AJBsXyP6lTAxulYTdzPQSFRtmvwfrU1b6clgPcriHnn0qmxmDmZmGD9qq767XRw==oT9Q6iTpeQTH6yPKnAHo+frz+44wl8R7DWhJ/go+feSNwnl6kW/fPWiyH8E3jnxoUrCHa/tuGC0UNlX4chsSog==ND9NMBUQAgoIQx63P/LJy8lYm/jpCSvqzRASCIW7HDdcN0CwlGeG8J81fek4fJPreNdYQCfzvs+G93DPU7G7nA==eqdZULXdXLPrZAA9BWxlpxSlshxzRKQDMUWmiUtI98v/Y/wpbGyWym6YaN7d7JxRtHbvljvkEk03B5uh0PLQuQ==xOw/u107/0PZB1goOWIWO/jvTszV5gi0rycU1TM+bvbqCFicDq3xDjhG52kPY6qzHxC+8ajErcyWiMM6SwbXbA==7GX3MRG65pS3Y3XtRy9OGbdAQEfk6EUi91tRczXqsTAtBPqEd1Gj9moUMFtmC3eMvA5W0jsk3s7bGhxnGz/9yQ==PwIdRax071BNYJq6fGbPd0NfpQL2uu8NnGO7l+IEzSpYm/C4LCiTnWtGXA0/4CGRdka76stCuKOSy9sisL/BrA==vj6y7HTlhPXB2Q7Do+jsBKCVY+0w0+/6KWMPofoJBAxBIadyk7I302ri76tchV3uwr4eIlC7l2y8VKcdi/KxKg=="}', '{"context": "{\"requestId\":\"request-1\"}"}', 1, 11, '2027-01-03 14:53:14.049567+00', false, false, false);
INSERT INTO storejobs.running VALUES (31, '2027-01-03 14:53:14.055849+00', '2027-01-03 14:53:14.055849+00', 1, 1, 1, 0, '{"label":"being cancelled","act":"hang"}', '{"context": "{\"requestId\":\"request-1\"}"}', 1, 12, '2027-01-03 14:53:14.056449+00', false, true, false);
INSERT INTO storejobs.running VALUES (33, '2027-01-03 14:53:14.065289+00', '2027-01-03 14:53:14.065289+00', 1, 2, 1, 0, '{"label":"old price","act":"hang"}', '{"key": "price", "context": "{\"requestId\":\"request-1\"}"}', 1, 13, '2027-01-03 14:53:14.067572+00', false, false, false);
INSERT INTO storejobs.running VALUES (38, '2027-01-03 14:53:14.096224+00', '2027-01-03 14:53:14.096224+00', 1, 2, 1, 0, '{"label":"turn 2","act":"hang"}', '{"order": "stock-A-1", "context": "{\"requestId\":\"request-1\"}"}', 1, 15, '2027-01-03 14:53:14.099909+00', false, false, false);
INSERT INTO storejobs.running VALUES (52, '2027-01-03 14:53:14.136164+00', '2027-01-03 14:53:14.136164+00', 1, 2, 1, 0, '{"label":"open batch 2","act":"hang"}', '{"batch": 50, "context": "{\"requestId\":\"request-1\"}"}', 1, 18, '2027-01-03 14:53:14.137149+00', false, false, false);

INSERT INTO storejobs.scheduled VALUES (13, '2027-01-03 14:53:13.988254+00', '2027-01-03 15:53:13.988254+00', 1, 1, 0, -5, '{"label":"due in an hour"}', '{"context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.scheduled VALUES (15, '2027-01-03 14:53:13.990181+00', '2027-01-03 15:53:13.990181+00', 1, 1, 0, 0, '{"label":"due in an hour large","large":"MbygIJTreBJqUXsgaojHPPqexvcExwMNGCEsrOgg8CXwC/DqaNvz86VDbKY7U797+ArY1d59g1nQt/7Z28OrmQ==Tf9Oo0DwqCPxXT9PAati6uDl2lecy4Ufjbnf6ExYsrN7iZA6dA4e4XLaeTpuedVg5ff5vQWKEqKAQz7W+kZRCg==QLJEESZB3XjdT5O2yRkN1G4AmRlNWkQle3761u+f9Gg9oe2gJERIyzQ6poj10+/XMU2v5YCsC8vxFa7Kno3BFA==O6+/CIgqLRATMJOhuEM/UFY7k8FKzQW3kCjrHRJ5kCckFFCYBlGZRQFCOmbCdq4mxDtzm8ZcThaxDDr2wgKuuw==oyHYtAXj7yYElZhHs20XHuvrxKiUHccKR4STWk/KXVgT3oTfoEnwZUmqYbIISMFjPOgbZ1KG6o+1PbJA2DHFaA==Bt8FNxmBojfQ7RFHL658lMmsDv8dBUE1FnENF7EKT7b0UXvaSmlfAtCnPdTbVDtGU98o9dCdq4b5L/ubhtAeJQ==PJrVUUenFE9gZzJ8O4LqcOfFQmrdnO6k0H3CkCI5v54Em4hiXrZdAUp3GPeTVGCMqwkheCxkPwIImD//o1guQA==8FIQxbQmPw7Ew5lb2rRY2B05U/NUqRCVIPFZ2x6IALzUW5fFbc6QofwnqwPguKmvhnN0cCPEBimTdBFtb5ZpgQ==vCO4sBdy0t1n77j+Gl5r0PRLl8NhAb5swJ8lO1PmjWeiLkZDBo39E0GYATTqV1cKz2XjBuTZbO9NVgOEiUyIpA==DcUm2MT6BAhPSypkM/TNFGZLk9+fuKngC3e6iQuDcE0klEyTyqaStRCFu0dvgYUsJ+eTYA8TeuOSkBjNTI8aRQ==PBHk8xbJVqJ2VZAtwaGbkluIh9We/3ke6mPtyKBUVOxZTV6w9ArhUd+HrNbhAXYezFuw07gpvzqF9UMkk7IvNw==dKScaY29PBLjawsodEfYM/dPOTf/Ey6/9wVLqhhiPDWnBbsYuC4qwDhLUSfblwFuY2CfcSvJDjUGz76pdZn0bw==Wq20VSDc2HJrKCKnp4u1PXlPVXGZ1dSr3t0sVaS9bKc2B2BcVY3j24DI6GwxlkhFZhY+0TJ+gui2dX0ZMhE8uA==QT8rp4x+1MzvvgzE9R0+tcsV8T/smZ3kiEvpJQdnRmY6pdNEdqPfSocp/Y7qAd76Tz9m6Zv5Q/TYQ4LWS7v6ng==Xzp5m6IMIKIl911P4qyreZEt/NLyszO/Bis3rLtkYziMNEQw1boen9MY0+2CYwdOmZ4rLoEbxRxeLf6k4vMuWA==mmOYz/xVreNbOfHkHPRsfEkXRJYYU/+VcdCau1WniXb3LDTNeoeHZ076HCJuqiSU29ChMxacnk4jaafS0C3jGg==fHOUf6GCEjNCjdloTlLOkIEwqRuQPVF59zHJ3tYfBs7MpCenoaWqvvqjW+Wm3YTvwD8st3nzObB2ZIHquyQeDA==3C3mfrJI3NxQxjqr0byoM1rQEQbdj/cgWQB3wWH1WKe2HbPFazoymXWXo9uY/RkcPp5/31VarBUl8LU0LKxAiA==8Qe6LaBZ+mQOzLlTPoWaZDX2uDqi4GNqR0RN/c3jOm4fPMHJQ3vP1CZ1ryZaDQudZshsnmY0eqQVNCBHReQfuA==jYmqcB3lo1skz629IIiYauEzEdGnxjq+XHgMYryTmgV3w6eM9+5JUcGwn2hJB0whyh9wI+ib7mg8HbshNKmE0A==36XRzv0O/fX1K3ZRINpyxXBusd0RMjTP3zHjH5zQKDNm9qj3Iw8p6kLYOs/gJ0PcJQTNoHww9uhL+bHKNZZiZg==GY2r9LrCHPNc3bSNsPi2fFayvfY3ZyQq6nNC/mjAud+NN/PkehNGSOGfFkDhWPLlJ+Y22xIqkUMwfPMJ78uF2Q==atJ10mwgDoFTTZmWGDyHSN36vHsKARqQ9GMBYm1wmSNHRwPKyrD/i2fNhGtstVsjo5sD+9+1IY7sM3PPcBChZg==b/M04QUaCekBJ7pOMJ4Ca7gwFjos46NVryziMQ/25+mDDSAZajRyv8hjL9O2DLVhAqhPrnCrGjKUIFXrQAIiJQ==wAM7X1pIFaFymE1kA33UmoZj+4s6ceR/EezTMsjDgZxX4WMf30bWbG/w5YdjphUp/vz6KmZ14YbukB5UUv7dlA==XvYg/7LtRLQFMMCogP5rgJv3zJzp9YnrJRS/Qs7JSt5EkcYdqBZUSuvxBU2j2JT9+iGKm99zYly6oeoBJqR7cQ==4FOIbht5e8WoD5MjAvAgEmWlmdguJQLUGUHW5lJhTviPoFjgCQlNJmVfiAIA3xLCEA9pAlT9HluudddEF2PNMw==FPcFZkNc6kMJF2rWqK67aayPmeniEd9mInUitbs3x6UuH03kJUPku1NG284jpjbHI3pC5n/0iIvvzCFn98K0UQ==7b1IyDb4JrXtjWK0Ac0ZZ07xuGJ7nGikY5gZqFZPV0JsYyt8HT3uggnEjCOW2go6CNFgYX9ykaEYbKbZ3l2ycg==pkwOmZaWg+ciQTeycmNT/9Yw/BXM7aHHUWna72XJgCpU3+v/o5ApQwRP4yc8zOldDd//CP2644g1ennOiRz+OA==HMv/M+VWJ6UL7KjPXIn3fDFl3LMhgXEwhCPyUPC7C+lwC7/dktNd+i5XkRAmakAZTXB7UOfSe28JuB+7+AIxow==UwX4Z8Yx6DNYE6EDpJQqkwN8PTsZguqzQvtJUEfcx54TKZq2W19KNEAPFa84Ttou1xRGceg5ljNMBmn8g3ehMA==5jAGvZ818GzSBYL8izSudqFQgCl76IbezW39QvWeUXSlN+jNku9Xcpf5Z762t1jBg19MJwwlHhDBIzH82GNcUw==MWOo1qRUDs8XlOzgJF8pEVTTDhCANZ0umU73nBpGmqDNgIdp2cfuMMo0LGgD0uvOw+txqSjW2xh9+x/Cz2QDlQ==5Tl/FMRPjfdUYXGUBR2rGtOPWfCFgEBsLv1ZqkwPcWFnE8Kr52vFA+CPL17aSGNjT2/pmtOdRslHwJYjuR5Tyg==ek8H73rIHsMeBNVfr/4zvd6T7COYwzh2Dg2Yrat7pazyw5stoXgvReilpNM33tzGR6/r3dUxeCr0K6+umM5+1Q==Ithi8q9AyV9fbubmt4g+P9vpiyqGrRr3lCKDcegG9/OnkAFA3G9wlh6HspfWtJw7m3w9UR+l7Y8jGAzU3OK7iQ==wh5VPNU/iyEpIrK+B6nKGoPR00d1L7JArN9BTi3YmD2hCqZcbn0dprJLqRjVTVbwQTX7k8v3GcyKStBDOymBIQ==yq40pegQMSaLza9vHYwE03t/LDSa+3BbV1lm9j4uvw/ZEMOwUWC6CHq3rzXUC3xxnFPNi5R8lhEfZBBf1FzBsg==PriOFQpNKjUcfNy75tvg5UkzncZR3tq6Oe5fU/leYU+t2VnGlALO+72I5Q76HFgRUo6bTJ3aE3/6TI2qtaH7EQ==XhCLwoQtdxaBWROvCz1ctZVj+pEW9xuaF7N9bURf53igcbarz5scW6wr4AgAx04p1pd0pmVwkI1eqEjcwKv6dg==4UXd1MY1Ib1kYUUhFoLqUt/wTmfnmIn6sEYT3HtmkzaK9T60g90i0nj2qiG/GAscg6HjEw5hL1ci5Q8Rr2lIQg==Ocp86ezGn2lr99ILsj3RUhtkH4Bsx6a3JKqmzb/7OgI/+YrnMiUVayxsnO3b/Bb1RT6PpJ/BDl2Wo4hVRqRu9A==2UpFrNgfjjEH0jfbwNXRlfalKg0Yi8AoTAdj7OHqyflJb7alMaKWB0yHs1QDmNrOEiK0LhUOZ8kwE4P949Zq5Q==CIVqkCLMH0t8kLLQWeZKy29sWsEdqQfYbbajBy6dghxZYDweqUouU3vqCjgyDWeMSCpm6q8aecTTQy6kHlG3IQ==CxSrooCV2VBXDKjPOmjzOk0sOxrsKl3Phd9FsOfPYVvD4dS4688+6Vyfe4zuchzv0S8ztaQNsUY0yWnXeQa6xA==nDIRUJqe7oD4gfa2Zmq4Lfa+wiLIS6WDxbtjagoNgR2FBSTprbphlQ4J/NBv+s3Q7hZCIKwJojGbLzXbIZ/IyQ==4WjEogkFldFbynTQ9s48w7q7Ip1fZXxV3WWYSj/weeLHhKErr7HmCFqGWL+MBZ23VkYpeS/LPfhKzup0ww47vg==QKW5DMswK1D/JhDzIx+r8mPg6jojNyA1z4VupLJ5Udo+Hb8F8IVsD/oBvFfyVqQY/iE9md9VuQ4+zD2mBC3AMg==15AdrBX9psTUWhn4BXveMSFh0lUgwy6WVluWRg/GCQVICLTqb2Xm5ruYfy4Z9Rrg7YSdr6rtMHOd0sxnB0tNbw==5isB6El6trfYlDJZniGATsoni7SpxLbvX3uuAL1eRa5sjPOhi3Qpb5qOac0vQWqPQe6yEo9OKA7PQ4/+9iROFA==hhUiEg1VnqX5RiL4E5PLVSjYgOjIwjj7UNXOlbOulMqGjxrvG4A8iHsTwJSQtFMhYGI+WaPx7jdJ6dgGlaQ/Og==sBAzYNO73KvHUzBSL8oTZpMtY5RKQ2Ty/Z0dS5NeyrWCizMqOe/pqmNa9eF6jAD7fBij/vag4340U9c+QYDgqQ==E5MHnxtjvcibQU4+JHkl3okSZjf9D8ok+kSKHAuPreWEnVGPw9xrZ2RbztPaUCtKgDJ0k+vAdN4Ss7W2VG1fww==z8/R8AZfIIEuUQMb1pJUQhioRB104gBTUwr6ChYzzBKQTLWTy0v2cHtP/e9yeukUDgUtwMFRF8aEKG9K29n51g==R3S2IkuOmLlrZYCSvuMsiMQbGoyA3P1+H9/8e+WcX3Lq467Kw3sMc5gVRIkGawsCIkCmja9EMoSfq+dXaPqvXg==cE4waIm0MgeOumUN48iTH4Ze6d/leJ8Q8bjxNIqCTosFz+e1GS/vyPbb5+KXuPy0gTclltA7sh1yrtu9FKdH1w==ovRSFFD/pKDsZ0vW7hv+DpNsYgrbc+DeHBawvWL8A99iQz+aLuEr0VwfwhyIi13pBiMRy6Q3x4itUw3IAzZjJA==j4VBsGVlNDQ3Dg3Q+TCuBYbGalI1cjsi5Hja8b7jSGWwXp1bhrE5HJ71dcL0epZ0NOKz8RoPeOETPyqJzgptnw==xF0CfURhEjefncuanoR2PIT/p1M2Mq4lX7nVE01UFxdppZBjZgkbOa5oBITqvJo6CMpY6YBBnwPYaxGzRXeDNQ==JjROJwgJI2q/tvXs/xPZPX7LVwpNIANRWrs67Rxa9F8PsGSxdVHWVwpgwU7qxILlSZhWXe9uqvxhOZugg5jJKQ==AIGb7fCTPh1oIRJWbQBUH6Drzb/aBT7iOZu51R2k6oCbnKQlLtMYsARvxD72aFP/KHLi/YlL83H2aDoVvarudA==j5P0YTgI0WsZzFtWXeVYNbluR007B/DLHlg8b4lJhJesp7Z81FURYHL8y76RWhZZEawfu/McyGF9CZ3Y34PyEQ==cj3NJ1Y5i8Cr56b20JynKAk0Sqdu9nlRcu7qr8NyB8AZStLA2FyWugFOgHk2/uxmGy98eRI85TAiL/LGRIXDnQ==5Vmu+sb+GwBtNJer7iZJzrcfzO6nP9IjeCM4qynAjluIeDa4BjSdWs6QMMacqRhQsBxGiCXQI1ml+u5yYd5BXg==rH7lxr6UrcMhR31s0QyNFW0bUh/I+7hVfnhme0GC9Cii0eT8yJtGDhwfWwjYU5ucXA5eNXzWBdlof7Bof/Y7MQ==NnOhalmD9fXgS/iNLAjjljHv5hlybFh50taQfACstdVokGGyjOpS7at8edv7RQyWFwnDbA1Zm1JshW6ST1foAw==zk3WYeTWkHPHmZKCBI6p7pGTLbDWmfixOy23D+Uy2YesSgrvMJuC4a0qpsLy9gRzCTzR45mnN8/z+ecFhdNr5w==fsgEClI7MCvWpu6Binn8JSCPmfk3+4NkREgT4JSYtdMcGPZ8y33MefPDzuxyTExyb4VZMZt/DXw/jeJpZfc7lA==Et/pYhNGxNtwXYyQniikUJ+rR2SbS89+EA5PnZelwdzxngO+jHT9MCRKChdkqtBvrmc83QTECAcO+rG0OV3WGw==w4ZmK6lAw9qzaaFsxmu/rGHRTw/7eJJwqTyrMV56KX+odlwQWzxzX1CZc+R3H1+hpQ7PbiFtV3FaBEtmLlkmWw==qKvsCy+sP5yNCMCysG515ZG2ely6R8wPDGZGjx22td23VGG1fqHhfx65C2Lmyp4c0kkeQ4KXCSiOHx9ZK8rhoQ==i9SWTe0l0mCLv9cJeE+cqYk7bj5R7FVtfDaMVhosT0E1Jm7Hu2/es2USE+oqjq8u83EbilH4bDgWyCGmLSaU6g==llnb3x0WIwati6FfJFS3GLVmplQ9PfE1inrGaApaWNaTtSiLAS29FtPCjaYLL/GncMWoSEqEeMCQLGuAc+ryTA==lZA2BJlNTqcEgTU6wzIvBb6bll7H7tVA4Go2VKbMsZIhvDL187rzUBj/A5v+lMzR29kZ+sbLJl78pe1D3h3rCg==tiHBTXgCy6UlFF4PKr6mzbF4QVsjDKI84n016V7PKv2LcV/Rd0+DOrPKukjzi0rPRgDbxRf9eNr3ecudZsZazw==vH3qEw0hn50Ql6F061bfNI2obxCAxeXB/56e9MQgRkC6AblG86L6jqitzyoJnnbMtY2GMsfFGx1CxdT3LOCUEw==hIZah1k1AKqqKaScOCuESR65esYakmTt1ySqqoEicEClV0ErmIQcFO1Is2X5ovJfr39ZVh0AG/oRgHDsYN6o8w==SHqpdYhoH3fv0hKjG1nEXQhx9AZOsXDtmVu+R7+29Fsu1PuncGaL3G1aRqmmiWJdS8hmEtzrYXVg0seVeiZBJQ==e/eXNxEKHSX/xxnZqN9fXK8y+fJwugpWDMMg86MDZqSyC/rUpLNRGaB2SgEw+W8MUF7zU3oilfbuisGsuOs21A==gN7wo3y1ib514bl2rDp2Zub5zpw4MJARB/sXCqoOO9F/+WxYcZcuypH1BljrYyqkMbgE4rprLf/OKtCuZHEngg==pKPNatJ7Clk/XBiAhpeJkv73GyKqXkIRZGxiycAx3DLjAcVqNRPKgRsnJeygHgn37vr6plrxKQUL7qSTj/oYyg==71LbKLAeljLNWWnzzPUC6eQ8M/owz6igInoH0NxL5ZA4jaST5CJXr0xF/kKntwL81kmIXuuS9Tw8EV3GYarsqw==NBTXv93oAQo6rStfYhRM0drt1NiNuRaVWzvJwSpyyLaQe/fF8mRdaN6UItOlx67N7N/nA1WGQWT0+q/rGm77Xg==z/q6le3VQj7cj1OpmScRHnhke6YMTIkez5Ggs9DKYahVD9dcINTfIiaL22gNNBzF+00jLCbAdsAaJpEaywsQrg==xnTeHZB2PGmBJY/pOB74A6k4R2i4SMOHirnyx/kMgM6fIb4SEffHYjF8eA30C3w3JUP4NJU8Q6d/6aTp0s5E1w==VgPDME75NAGujWXj/BgJ6WRpEXIGOkj5Lvij+MBEvdhPQZlS9mdcyvLfdtf9hsmYQH4krt75ho4SjGy6J5t2JA==g461OKhkmcYe4vR6TZQRSgOmI8j3C5XdDXTlUshEjeU6o6U7NoLP92Aio+248I3S/Uiiw2FOf7O4o84dHlZivA==u5CyN3bf3jMz9jqSTr0qA52A/JKAp9HpQYUpztQokwtpqV1VxNkjjzC3N4m06+A1a7m4cHAl48UnyjSCWhYOLQ==o/HRg43749KKO160DDbBdcBR0ur+n2o91xTKDSIXVKkcAWz5PLoRC80JhIKH29fsDe4/Z2xYj4MK8ztF2EVXPA==YrCav22fKEbBeFNDoURJwSW4lVwkRRcai9dq9YyHT98VUgcBRerXbjbaKGnHQLmKXukA2HQD7OAUykOPvauqxQ==2VHCS0uee3jJTDJM3Prw7L8PrW+PuuyjTWTBUhkC6LHq+OM/AIYX+OGY6Hot9+nCw2R4vMU52uZ96O/DDbB/Ig==eCBWEmS68wbmJDCszdseB8wxKeqxrRMQQMNvhLe9qOKDEW/Lp1gvU/hSG4rXB4nDTLgngcxI4CjmRqEsAE3mOg==u4WgqMDef81gNBd5Utav/geFwNd2C5ISObGwdJ++rMMXZykZbhxT8K7gBW2qliReymwBlmqq2BFRnlFO36qIPA==hesQi342rysAuj4LwuLs54L7+G70lG31+RuN3ZeKVZ9Kbk+IlrTcfesboicD/8Xc77ZQxUxgvI2YskEaXCGR8Q==BTaX/eW0F/4bE0wprUEeSssVO00Ves+I1FeB7hEiy390ZeDw0+Orynj/nP1rBTSzmjzIDPMiK661w0DA+ir+zw==iRAU86oxEJHKVnIGqpit99A5WxDjnF3FH9LOwV4HMvoNJKcly/pUNeiXPi0uR4bCjCBLyrbCxDwoT+CJlr5rdw==c84bQ3GXihHfz9kTok//q5fB1NXEQHp+5VILRtxQYUwX1O0WIr5OnAeMlse/gO4dKBehlspJaV0nmAX3LboCNw==Dc/1pEzXLBn5T3typad2a6VnSvucE6kIWgrgOEjWoJwrwKDKlmDAqhJLF57G6E+5rxEh5/BEFwXgUtamsvh6fg==Z4Gp4F9eMnoTjz0JzgIRzk8WbZQKFLRjc+REAqPzdUyrQQn2LFB3fLwePE8bjmI06NC0EoFXG/DhvUgMEhSYMA==ZDww9zowFwULKHeU/IxbuasGuc44ofxY30Aqi2b/WPab8KYGrhdYU1KgMG8Ol1LejFwGSu1wA/UoCLQ/+ZKmAw==vjfM6+IYFVWWZrYDOOwUkmcLj9K/bMY8XJQ2Od3MUJgQA4RrdbnpetDAwZSEKS9ZsdMLRcewfR+Jc7rmijuEMQ==DlD0zpFC4zFB/o38tV5OXe9fEmMML04NvP5O1JiU7F4912IVvT+S8wNf5xDxvMH2dufTcRRAbZeYPMH9gQWRTQ==lH3gS/rgvwYqZvwFXUwoTJd5eT2b1Ygz7nVJ/eH/Hv+veu/bxskO0KyGwKzIIynnwFfZAMKOp+1HJEhvcX7jjQ==7ix7+gfD9lI/iEbhRCiYUXLv60VF0U7UdX38Kb43MlV6ir96Hon8fjV82QtsObkSPlzw9sSxqygxcbMe3puieA==A9JccHG84Q1rRi1ThUuWnZ9huYLjruh3G9zKHstwSVV05pKQQvUuhZ7polO1j3dlFBgP8W4TOPVQXobH/zKPcg==sj6MR0XHUtY2DkVhQk6XfuNyJE9BY6VPbEXWEaQWoC/kagrWtn3krZAbV4rY6GzHAAX7JcbfF306shoxy+48Rg==Hddo3g7t9K+88AP27xAs8XDaZhKY8kmFcOW4dyPFPIRVDs7TXjv8Twu/8QvVunJozvjoNCggwne4hq0z//EOEw==DhnG13LzbB9MkqInQcwCF9YhjWcakPiFfkln9ssaSHQ999PxskM1egDxHmLUpwV8d00QMYlhotmfXY0A3nR+CQ==VRLFVQPyds6Ngqb8n5Rln1SND8Rf9f47uS6PQD6M00a02lUhA4T0G9a5qzmBRzSd+peqlCuShRhnoH5tglQh/w==dMIF2vZSESjyrZAJ5E2bYI6klAtXR+9udNYW5Fmcyv/PErtprTjIu7+9JIuU/Ird3DsJHHkGywVQHb6gJuDVaA==+xMbxXpHfIydBo8e5WIqwwQZWncWTMwtddgt/hpye6jWdO2H+WFDsrQWqs77VV4wRcNW+qI+bSHecrhYIuOf3Q==73bZMrNm6zaHsVCUjMLKx277D5+ZKf/AdvNrJ11YtqXYpq6j25/5qM0/9dC3PyX7egqld9zKIF1SWzgQC+Sbrg==K36crMxuDOWW2NVsUkyI1PRR69ibwH37iICue3jiLxN8tIgzhxtfDjplx1oRiIc69j7uagzku+ivOHsd0QGboQ==zcVLWCxYiCpTtldXI55i0hAFFGYofetzHLfWGgSQn9UoPBIgyB04p53R25oyGG1oUHuV5demuoaF3OnuLXtcww==bc6r1yZmNBBVG7QXPaM73D5gJQjpPdJRv6t+mCEP433pvXaJsnXkgi25u2WFtb10Uz2YfRBUqgYK4ZU4/yQnlg==cTk+7iHhAGzGR9OuUsVpFozmUCSbkXdN+KRzjDLzPagHYA/uW5+3V2xzbOw1nkv6mngt1CLodWLM+FZ0RgbdvQ==ql2FRQL3+NlHixFKAxQjh2uW6MW+hXpPB+rz693nhxLDq+1TKLECnSvGt1iRkb18jwbpxqel2oKAy1RTbLr0ew==Gq8ZkY8791urEqoZJB4vI+8nm6amgHQwsT6Z3m2P6RC4wsBKrf6nSNblrfHIcg7erWi0FMiINJwRzi80Pv5VKA==bzx0N+R24ubvJlnSArh4rv2TNw9v2fWiLMeXjX+hrK+9o8ELX//XmMy7UCRoNT3IdAkC5DZkVJH+fOVksJG4ow==PbcmBNPg4GNYySlVKnFLGW+bqW3i+XBwT1rB8cglfDAkdk3Njj3yyQiha/bFmN8jXwk4rbWgP/3PUqB/NEEwYw==NjcJwb7RAD72nlhsvJ1yhPGRZz4zlgHZAJo+GTI1+88rehSEbCg5r0GKtS4KidZ8t7CPm8FfaIqFtJG4/wmXHw==hvm0OpvC3ug0LSp4DB75/CzV2DqPx5KFkUMpigu6gKQVUxPldcQZ93VXCkkkYiP9MxkePs/QTHAjEtYaZE6ukQ==PJkJr+wlNU1VHa4hWQuybjjVPyFzuNPcPu5MBH56scHri4UQPjvnumE7MbtcnDYhTcnxSkL9ei/bhIVrylxEwg==gT0AiVsmNRpU8zgAFoh9rSqOH6vxiYPilyJH3iOmbZeRFgPco80mMb5jhR6xY3kv5Sz3h/P+4B/4qPROym2uSg==t5U64JlDuL7GaJNr2L2nNagmKhy+O2yzctdV9wjDgOM7SssHJNr7flMb3PZcfaaIyp8XAQkdDwpyJp1ABRRhig==jzi6G1L9vjWQfusC9M3ZI9xgjLtWDxQVy6xYWDReiuqj9DdWYC4uxfXnY31lpifM/6jNY2I3EQqejiB61w1rtQ==dCMVXuvBs40Xj1OZqKbpTxxDtr5ede7bxqLrJ4RB/6f/llD+DspKGa8VMAVuMJw45sElClpc0bltjConYa0D9w==4ryMpT5jB1fvSj6PPQ/EiqwQpm2+bRTXWdAMISY/TAYj9oQdw5lQgfl+/5ZB6pvkLJIZ9m5sW56p7/ochFDD+w==T1k8qjuUuYkuqmLrsec34Lk/Y8V8YwPdxJ7naACwvXr0na5nFZG+/KEe8K+OkeRdWVSqG6DUtk/Udyg3KcOqEQ==+CB03WN8C2S5HRTYXwtn+qpgpJaGZ38riFH9vYHZrtLYs0flzyx3tTBjkAzIBXVeOhT3xAW+JUT7TjU2jUY0JQ==b1hqlLAOXo+nCfzb0+xaXNph6wkPuqq/0pA4yQVbvXvAhDpZpAjlhqVJ1JSx9Q3QE6n+lEgVSxfUuLf4Copymg==7+J73/v0XyOBnRd7r25l/i8AJBsXyP6lTAxulYTdzPQSFRtmvwfrU1b6clgPcriHnn0qmxmDmZmGD9qq767XRw==oT9Q6iTpeQTH6yPKnAHo+frz+44wl8R7DWhJ/go+feSNwnl6kW/fPWiyH8E3jnxoUrCHa/tuGC0UNlX4chsSog==ND9NMBUQAgoIQx63P/LJy8lYm/jpCSvqzRASCIW7HDdcN0CwlGeG8J81fek4fJPreNdYQCfzvs+G93DPU7G7nA==eqdZULXdXLPrZAA9BWxlpxSlshxzRKQDMUWmiUtI98v/Y/wpbGyWym6YaN7d7JxRtHbvljvkEk03B5uh0PLQuQ==xOw/u107/0PZB1goOWIWO/jvTszV5gi0rycU1TM+bvbqCFicDq3xDjhG52kPY6qzHxC+8ajErcyWiMM6SwbXbA==7GX3MRG65pS3Y3XtRy9OGbdAQEfk6EUi91tRczXqsTAtBPqEd1Gj9moUMFtmC3eMvA5W0jsk3s7bGhxnGz/9yQ==PwIdRax071BNYJq6fGbPd0NfpQL2uu8NnGO7l+IEzSpYm/C4LCiTnWtGXA0/4CGRdka76stCuKOSy9sisL/BrA==vj6y7HTlhPXB2Q7Do+jsBKCVY+0w0+/6KWMPofoJBAxBIadyk7I302ri76tchV3uwr4eIlC7l2y8VKcdi/KxKg=="}', '{"context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.scheduled VALUES (17, '2027-01-03 14:53:13.991801+00', '2027-02-02 14:53:13.991801+00', 1, 1, 0, 0, '{"label":"due in a month"}', '{"context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.scheduled VALUES (19, '2027-01-03 14:53:13.993159+00', '2027-02-02 14:53:13.993159+00', 1, 1, 0, 0, '{"label":"keyed"}', '{"key": "cart-7", "context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.scheduled VALUES (24, '2027-01-03 14:53:14.005527+00', '2027-01-03 15:53:14.009741+00', 1, 3, 1, 0, '{"label":"retrying import","act":"fail"}', '{"context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.scheduled VALUES (53, '2027-01-03 14:53:14.136164+00', '2027-01-03 15:53:14.136164+00', 1, 2, 0, 0, '{"label":"open batch 3"}', '{"batch": 50, "context": "{\"requestId\":\"request-1\"}"}');
INSERT INTO storejobs.scheduled VALUES (61, '2027-01-03 14:53:14.148281+00', '2027-01-03 15:53:14.148281+00', 0, 1, 0, 0, '{"label":"of the platform"}', '{"context": "{\"requestId\":\"request-1\"}"}');

INSERT INTO storejobs.schedules VALUES (0, 11, '00000000-0000-4000-8000-000000000011', NULL, NULL, '{}', NULL, 0, 0, NULL, '2027-01-03 14:53:13.843+00', false, NULL, NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO storejobs.schedules VALUES (0, 10, '00000000-0000-4000-8000-000000000010', NULL, NULL, '{}', NULL, 0, 0, NULL, '2027-01-04 03:15:00+00', true, NULL, NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO storejobs.schedules VALUES (1, 8, '00000000-0000-4000-8000-000000000008', NULL, '{"kind": "daily", "time": "09:30"}', '{}', NULL, 1, 1, NULL, '2027-01-04 06:30:00+00', true, 26, '2027-01-03 14:53:14.017861+00', 0, NULL, NULL, NULL, NULL);
INSERT INTO storejobs.schedules VALUES (2, 8, '00000000-0000-4000-8000-000000000008', NULL, '{"days": ["mon", "thu"], "kind": "weekly", "time": "18:00"}', '{}', 'infinity', 2, 0, NULL, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO storejobs.schedules VALUES (2, 9, '00000000-0000-4000-8000-000000000009', NULL, NULL, '{}', '2027-02-02 14:53:14.034+00', 1, 0, NULL, '2027-02-02 14:53:14.033+00', false, NULL, NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO storejobs.schedules VALUES (1, 2, 'nightly-stock', '{"kind": "cron", "timeZone": "Asia/Kolkata", "expression": "45 23 * * *"}', NULL, '{"label":"nightly stock"}', NULL, 1, 0, NULL, '2027-01-03 18:15:00+00', true, NULL, NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO storejobs.schedules VALUES (3, 8, '00000000-0000-4000-8000-000000000008', NULL, NULL, '{}', NULL, 0, 0, NULL, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO storejobs.schedules VALUES (3, 9, '00000000-0000-4000-8000-000000000009', NULL, NULL, '{}', NULL, 0, 0, NULL, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO storejobs.schedules VALUES (1, 9, '00000000-0000-4000-8000-000000000009', NULL, NULL, '{}', 'infinity', 1, 0, NULL, NULL, false, NULL, NULL, 0, NULL, NULL, NULL, NULL);

INSERT INTO storejobs.store_loads VALUES (3, 1, '2027-01-03 14:53:14.178156+00', 0, 0);
INSERT INTO storejobs.store_loads VALUES (2, 2, '2027-01-03 14:53:14.176332+00', 0, 0);
INSERT INTO storejobs.store_loads VALUES (1, 8, '2027-01-03 14:53:14.004268+00', 6, 5);

INSERT INTO storejobs.subscriptions VALUES (12, 'ZD1UNxBCluIdkG7LFbLJatJ48gz8SvU7Ertgab2FNyY', '[]', '{}', true, '2027-01-03 14:53:14.197059+00', '2027-01-03 14:53:14.197059+00', '2027-01-03 14:53:14.197059+00');
INSERT INTO storejobs.subscriptions VALUES (1, 'ZD1UNxBCluIdkG7LFbLJatJ48gz8SvU7Ertgab2FNyY', '[]', '{}', true, '2027-01-03 14:53:13.857602+00', '2027-01-03 14:53:13.885284+00', '2027-01-03 14:53:21.954289+00');
INSERT INTO storejobs.subscriptions VALUES (2, 'ZD1UNxBCluIdkG7LFbLJatJ48gz8SvU7Ertgab2FNyY', '[]', '{}', true, '2027-01-03 14:53:13.857602+00', '2027-01-03 14:53:13.885284+00', '2027-01-03 14:53:21.954289+00');
INSERT INTO storejobs.subscriptions VALUES (3, 'ZD1UNxBCluIdkG7LFbLJatJ48gz8SvU7Ertgab2FNyY', '[]', '{}', true, '2027-01-03 14:53:13.857602+00', '2027-01-03 14:53:13.885284+00', '2027-01-03 14:53:21.954289+00');
INSERT INTO storejobs.subscriptions VALUES (4, 'ZD1UNxBCluIdkG7LFbLJatJ48gz8SvU7Ertgab2FNyY', '[]', '{}', true, '2027-01-03 14:53:13.857602+00', '2027-01-03 14:53:13.885284+00', '2027-01-03 14:53:21.954289+00');
INSERT INTO storejobs.subscriptions VALUES (5, 'pWv0OBeqwE7Lxd_KuBNLQB8OWV2RfEcmZtowpA9hwEg', '[{"topic": "order.*.paid", "exchange": "default"}]', '{card}', true, '2027-01-03 14:53:13.857602+00', '2027-01-03 14:53:13.885284+00', '2027-01-03 14:53:21.954289+00');
INSERT INTO storejobs.subscriptions VALUES (6, 'WnojT7A4sb9MwnhOAQ3BadBL8ErFxXah4KPeCzJV440', '[{"exchange": "parcels", "allHeaders": {"abroad": "yes"}}]', '{}', true, '2027-01-03 14:53:13.857602+00', '2027-01-03 14:53:13.885284+00', '2027-01-03 14:53:21.954289+00');
INSERT INTO storejobs.subscriptions VALUES (7, 'hUji5ukX5otoK80lZXUyMSNiftM5Rb8OrFsiNxKCrec', '[{"topic": "job.failed", "exchange": "storejobs"}]', '{}', true, '2027-01-03 14:53:13.857602+00', '2027-01-03 14:53:13.885284+00', '2027-01-03 14:53:21.954289+00');
INSERT INTO storejobs.subscriptions VALUES (8, 'ZD1UNxBCluIdkG7LFbLJatJ48gz8SvU7Ertgab2FNyY', '[]', '{}', true, '2027-01-03 14:53:13.857602+00', '2027-01-03 14:53:13.885284+00', '2027-01-03 14:53:21.954289+00');
INSERT INTO storejobs.subscriptions VALUES (9, 'ZD1UNxBCluIdkG7LFbLJatJ48gz8SvU7Ertgab2FNyY', '[]', '{}', true, '2027-01-03 14:53:13.857602+00', '2027-01-03 14:53:13.885284+00', '2027-01-03 14:53:21.954289+00');
INSERT INTO storejobs.subscriptions VALUES (10, 'ZD1UNxBCluIdkG7LFbLJatJ48gz8SvU7Ertgab2FNyY', '[]', '{}', true, '2027-01-03 14:53:13.857602+00', '2027-01-03 14:53:13.885284+00', '2027-01-03 14:53:21.954289+00');
INSERT INTO storejobs.subscriptions VALUES (11, 'ZD1UNxBCluIdkG7LFbLJatJ48gz8SvU7Ertgab2FNyY', '[]', '{}', true, '2027-01-03 14:53:13.857602+00', '2027-01-03 14:53:13.885284+00', '2027-01-03 14:53:21.954289+00');

INSERT INTO storejobs.tenants VALUES (0, '*', 'Platform', 'UTC', false, 1, NULL, NULL);
INSERT INTO storejobs.tenants VALUES (2, 'globex', '环球商店', 'Asia/Tokyo', false, 3, NULL, NULL);
INSERT INTO storejobs.tenants VALUES (1, 'acme', 'Acme Çay', 'Europe/Istanbul', false, 1, 3, NULL);
INSERT INTO storejobs.tenants VALUES (3, 'initech', 'initech', 'UTC', true, 1, NULL, NULL);
INSERT INTO storejobs.tenants VALUES (4, NULL, '', 'UTC', true, 1, NULL, '2027-01-03 14:53:14.180167+00');

INSERT INTO storejobs.user_sessions VALUES ('99a058f2500645b8be3750f8928ec906f3730d812a8f179f710931122a483da1', 1, '2027-01-04 14:53:14.640516+00');
INSERT INTO storejobs.user_sessions VALUES ('89e00a1785a191ee30e04a7c02cf4a6a2ab9cd42290293a60825b59314f65e14', 2, '2027-01-04 14:53:15.168991+00');

INSERT INTO storejobs.users OVERRIDING SYSTEM VALUE VALUES (1, NULL, 'ops', 'ops', 'operator', 'scrypt$32768$8$3$WrPiyHhaa+/sIT/Zc7K4+g==$rpAews72KMFuxPivbnNq8ptbiNBBSdOV9K7joPucuC8=', '2027-01-03 14:53:14.640516+00');
INSERT INTO storejobs.users OVERRIDING SYSTEM VALUE VALUES (3, 1, 'clerk', 'clerk', 'viewer', 'scrypt$32768$8$3$z8RXOJOXLu1MpfUOftAUpg==$jFfEJn3OfiVDwM/WDqU6b87Fdmr/W8x0nI3i5ys7LCA=', NULL);
INSERT INTO storejobs.users OVERRIDING SYSTEM VALUE VALUES (2, 1, 'owner', 'owner', 'admin', 'scrypt$32768$8$3$FVgRZzOR7YmABifDaKFusg==$6nB0O/TZKX2yhVNzcFAkjgjv4tc1nlvDG/8sfP3UruI=', '2027-01-03 14:53:15.168991+00');

SELECT pg_catalog.setval('storejobs.alerts_no_seq', 4, true);

SELECT pg_catalog.setval('storejobs.api_tokens_id_seq', 2, true);

SELECT pg_catalog.setval('storejobs.attempt_errors_no_seq', 5, true);

SELECT pg_catalog.setval('storejobs.audit_trail_id_seq', 5, true);

SELECT pg_catalog.setval('storejobs.event_ids', 3, true);

SELECT pg_catalog.setval('storejobs.event_log_id_seq', 3, true);

SELECT pg_catalog.setval('storejobs.follow_ups_no_seq', 22, true);

SELECT pg_catalog.setval('storejobs.job_ids', 83, true);

SELECT pg_catalog.setval('storejobs.job_logs_no_seq', 4, true);

SELECT pg_catalog.setval('storejobs.job_types_no_seq', 12, true);

SELECT pg_catalog.setval('storejobs.migrations_id_seq', 7, true);

SELECT pg_catalog.setval('storejobs.migrations_lock_index_seq', 1, true);

SELECT pg_catalog.setval('storejobs.nodes_id_seq', 1, true);

SELECT pg_catalog.setval('storejobs.tenants_no_seq', 4, true);

SELECT pg_catalog.setval('storejobs.users_id_seq', 3, true);

ALTER TABLE ONLY storejobs.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (no);

ALTER TABLE ONLY storejobs.api_tokens
    ADD CONSTRAINT api_tokens_pkey PRIMARY KEY (id);

ALTER TABLE ONLY storejobs.api_tokens
    ADD CONSTRAINT api_tokens_secret_hash_key UNIQUE (secret_hash);

ALTER TABLE ONLY storejobs.attempt_errors
    ADD CONSTRAINT attempt_errors_pkey PRIMARY KEY (tenant, job, no);

ALTER TABLE ONLY storejobs.audit_trail
    ADD CONSTRAINT audit_trail_pkey PRIMARY KEY (tenant, id);

ALTER TABLE ONLY storejobs.awaiting
    ADD CONSTRAINT awaiting_pkey PRIMARY KEY (tenant, id);

ALTER TABLE ONLY storejobs.batch_members
    ADD CONSTRAINT batch_members_pkey PRIMARY KEY (tenant, batch, job);

ALTER TABLE ONLY storejobs.batches
    ADD CONSTRAINT batches_pkey PRIMARY KEY (tenant, id);

ALTER TABLE ONLY storejobs.continuations
    ADD CONSTRAINT continuations_pkey PRIMARY KEY (tenant, parent, job);

ALTER TABLE ONLY storejobs.disabled_plugins
    ADD CONSTRAINT disabled_plugins_pkey PRIMARY KEY (tenant, type);

ALTER TABLE ONLY storejobs.event_log
    ADD CONSTRAINT event_log_pkey PRIMARY KEY (tenant, id);

ALTER TABLE ONLY storejobs.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (tenant, id);

ALTER TABLE ONLY storejobs.exchanges
    ADD CONSTRAINT exchanges_pkey PRIMARY KEY (name);

ALTER TABLE ONLY storejobs.follow_ups
    ADD CONSTRAINT follow_ups_pkey PRIMARY KEY (tenant, kind, no);

ALTER TABLE ONLY storejobs.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (tenant, key);

ALTER TABLE ONLY storejobs.in_process_runs
    ADD CONSTRAINT in_process_runs_pkey PRIMARY KEY (tenant, type, node);

ALTER TABLE ONLY storejobs.job_checkpoints
    ADD CONSTRAINT job_checkpoints_pkey PRIMARY KEY (tenant, job);

ALTER TABLE ONLY storejobs.job_keys
    ADD CONSTRAINT job_keys_pkey PRIMARY KEY (tenant, type, key);

ALTER TABLE ONLY storejobs.job_logs
    ADD CONSTRAINT job_logs_pkey PRIMARY KEY (tenant, job, no);

ALTER TABLE ONLY storejobs.job_progress
    ADD CONSTRAINT job_progress_pkey PRIMARY KEY (tenant, job);

ALTER TABLE ONLY storejobs.job_types
    ADD CONSTRAINT job_types_id_key UNIQUE (id);

ALTER TABLE ONLY storejobs.job_types
    ADD CONSTRAINT job_types_pkey PRIMARY KEY (no);

ALTER TABLE ONLY storejobs.last_successes
    ADD CONSTRAINT last_successes_pkey PRIMARY KEY (tenant, type);

ALTER TABLE ONLY storejobs.login_attempts
    ADD CONSTRAINT login_attempts_pkey PRIMARY KEY (key);

ALTER TABLE ONLY storejobs.migrations_lock
    ADD CONSTRAINT migrations_lock_pkey PRIMARY KEY (index);

ALTER TABLE ONLY storejobs.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);

ALTER TABLE ONLY storejobs.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY storejobs.order_turns
    ADD CONSTRAINT order_turns_pkey PRIMARY KEY (tenant, key);

ALTER TABLE ONLY storejobs.ready
    ADD CONSTRAINT ready_pkey PRIMARY KEY (tenant, type, priority, id);

ALTER TABLE ONLY storejobs.registrations
    ADD CONSTRAINT registrations_pkey PRIMARY KEY (type);

ALTER TABLE ONLY storejobs.retention_lease
    ADD CONSTRAINT retention_lease_pkey PRIMARY KEY (one);

ALTER TABLE ONLY storejobs.routing
    ADD CONSTRAINT routing_pkey PRIMARY KEY (one);

ALTER TABLE ONLY storejobs.run_counts
    ADD CONSTRAINT run_counts_pkey PRIMARY KEY (tenant, minutes, starts_at);

ALTER TABLE ONLY storejobs.running
    ADD CONSTRAINT running_pkey PRIMARY KEY (tenant, id);

ALTER TABLE ONLY storejobs.scheduled
    ADD CONSTRAINT scheduled_pkey PRIMARY KEY (tenant, id);

ALTER TABLE ONLY storejobs.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (tenant, id);

ALTER TABLE ONLY storejobs.store_loads
    ADD CONSTRAINT store_loads_pkey PRIMARY KEY (tenant);

ALTER TABLE ONLY storejobs.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (type, digest);

ALTER TABLE ONLY storejobs.tenants
    ADD CONSTRAINT tenants_id_key UNIQUE (id);

ALTER TABLE ONLY storejobs.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (no);

ALTER TABLE ONLY storejobs.user_sessions
    ADD CONSTRAINT user_sessions_pkey PRIMARY KEY (token_hash);

ALTER TABLE ONLY storejobs.users
    ADD CONSTRAINT users_login_key UNIQUE (login);

ALTER TABLE ONLY storejobs.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);

CREATE INDEX api_tokens_by_tenant ON storejobs.api_tokens USING btree (tenant);

CREATE INDEX attempt_errors_by_time ON storejobs.attempt_errors USING btree (tenant, at);

CREATE INDEX awaiting_order ON storejobs.awaiting USING btree (tenant, order_key, id) WHERE (order_key IS NOT NULL);

CREATE INDEX awaiting_parent ON storejobs.awaiting USING btree (parent, id) WHERE (parent IS NOT NULL);

CREATE INDEX batches_parent ON storejobs.batches USING btree (parent) WHERE (parent IS NOT NULL);

CREATE UNIQUE INDEX events_by_key ON storejobs.events USING btree (idempotency_key, tenant) WHERE (idempotency_key IS NOT NULL);

CREATE INDEX history_by_id ON ONLY storejobs.history USING btree (id);

CREATE INDEX history_by_time ON ONLY storejobs.history USING btree (tenant, finished_at, type);

CREATE INDEX history_cancelled_id_idx ON storejobs.history_cancelled USING btree (id);

CREATE INDEX history_cancelled_tenant_finished_at_type_idx ON storejobs.history_cancelled USING btree (tenant, finished_at, type);

CREATE INDEX history_failed_id_idx ON storejobs.history_failed USING btree (id);

CREATE INDEX history_failed_tenant_finished_at_type_idx ON storejobs.history_failed USING btree (tenant, finished_at, type);

CREATE INDEX history_succeeded_id_idx ON ONLY storejobs.history_succeeded USING btree (id);

CREATE INDEX history_succeeded_20270103_id_idx ON storejobs.history_succeeded_20270103 USING btree (id);

CREATE INDEX history_succeeded_tenant_finished_at_type_idx ON ONLY storejobs.history_succeeded USING btree (tenant, finished_at, type);

CREATE INDEX history_succeeded_20270103_tenant_finished_at_type_idx ON storejobs.history_succeeded_20270103 USING btree (tenant, finished_at, type);

CREATE INDEX history_succeeded_20270104_id_idx ON storejobs.history_succeeded_20270104 USING btree (id);

CREATE INDEX history_succeeded_20270104_tenant_finished_at_type_idx ON storejobs.history_succeeded_20270104 USING btree (tenant, finished_at, type);

CREATE INDEX history_succeeded_20270105_id_idx ON storejobs.history_succeeded_20270105 USING btree (id);

CREATE INDEX history_succeeded_20270105_tenant_finished_at_type_idx ON storejobs.history_succeeded_20270105 USING btree (tenant, finished_at, type);

CREATE INDEX history_succeeded_other_id_idx ON storejobs.history_succeeded_other USING btree (id);

CREATE INDEX history_succeeded_other_tenant_finished_at_type_idx ON storejobs.history_succeeded_other USING btree (tenant, finished_at, type);

CREATE INDEX idempotency_keys_by_age ON storejobs.idempotency_keys USING btree (created_at);

CREATE INDEX rate_starts_by_lane ON storejobs.rate_starts USING btree (tenant, type, counts_until);

CREATE INDEX running_cancelling ON storejobs.running USING btree (node) WHERE cancelling;

CREATE INDEX running_limited ON storejobs.running USING btree (type, tenant) WHERE limited;

CREATE INDEX scheduled_due ON storejobs.scheduled USING btree (run_at, id);

CREATE INDEX schedules_due ON storejobs.schedules USING btree (type, due_at);

CREATE INDEX tenants_removed ON storejobs.tenants USING btree (removed_at) WHERE (removed_at IS NOT NULL);

CREATE INDEX user_sessions_by_user ON storejobs.user_sessions USING btree (user_id);

CREATE INDEX users_by_tenant ON storejobs.users USING btree (tenant);

ALTER INDEX storejobs.history_by_id ATTACH PARTITION storejobs.history_cancelled_id_idx;

ALTER INDEX storejobs.history_by_time ATTACH PARTITION storejobs.history_cancelled_tenant_finished_at_type_idx;

ALTER INDEX storejobs.history_by_id ATTACH PARTITION storejobs.history_failed_id_idx;

ALTER INDEX storejobs.history_by_time ATTACH PARTITION storejobs.history_failed_tenant_finished_at_type_idx;

ALTER INDEX storejobs.history_succeeded_id_idx ATTACH PARTITION storejobs.history_succeeded_20270103_id_idx;

ALTER INDEX storejobs.history_succeeded_tenant_finished_at_type_idx ATTACH PARTITION storejobs.history_succeeded_20270103_tenant_finished_at_type_idx;

ALTER INDEX storejobs.history_succeeded_id_idx ATTACH PARTITION storejobs.history_succeeded_20270104_id_idx;

ALTER INDEX storejobs.history_succeeded_tenant_finished_at_type_idx ATTACH PARTITION storejobs.history_succeeded_20270104_tenant_finished_at_type_idx;

ALTER INDEX storejobs.history_succeeded_id_idx ATTACH PARTITION storejobs.history_succeeded_20270105_id_idx;

ALTER INDEX storejobs.history_succeeded_tenant_finished_at_type_idx ATTACH PARTITION storejobs.history_succeeded_20270105_tenant_finished_at_type_idx;

ALTER INDEX storejobs.history_by_id ATTACH PARTITION storejobs.history_succeeded_id_idx;

ALTER INDEX storejobs.history_succeeded_id_idx ATTACH PARTITION storejobs.history_succeeded_other_id_idx;

ALTER INDEX storejobs.history_succeeded_tenant_finished_at_type_idx ATTACH PARTITION storejobs.history_succeeded_other_tenant_finished_at_type_idx;

ALTER INDEX storejobs.history_by_time ATTACH PARTITION storejobs.history_succeeded_tenant_finished_at_type_idx;

ALTER TABLE ONLY storejobs.in_process_runs
    ADD CONSTRAINT in_process_runs_node_fkey FOREIGN KEY (node) REFERENCES storejobs.nodes(id) ON DELETE CASCADE;

ALTER TABLE ONLY storejobs.user_sessions
    ADD CONSTRAINT user_sessions_user_id_fkey FOREIGN KEY (user_id) REFERENCES storejobs.users(id) ON DELETE CASCADE;

