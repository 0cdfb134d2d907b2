-- A job whose steps all wait is parked, and "parked" in its meta says how:
--
--   sleep, retry   in scheduled, until a sleep is over or a step's next attempt is due
--   answer         in awaiting, until an event, a decision or another job answers it, or its run_at passes
--   overdue        the same, once its run_at has passed and a follow-up has been asked for
--
-- Parking and answering each append a follow-up, so whichever commits second is sure to see the other.

-- Whether a wait has its answer, and the job is yet to be given it.
CREATE FUNCTION is_uncollected(s job_steps) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT s.turn IS NULL AND s.state IN ('succeeded', 'failed', 'timedOut')
$$;

-- Parks jobs with their attempts unused. "until" is when each wakes by itself.
CREATE FUNCTION park(p_parked step_ending[]) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_sleeping job[];
  v_hints jsonb;
BEGIN
  PERFORM watch_parked(p_parked);
  WITH parked AS MATERIALIZED (
    SELECT outcome, (
      (job).id, (job).created_at, to_timestamp(until / 1000), (job).tenant, (job).type, (job).attempts - 1, (job).priority,
      (job).data, (job).meta - 'crashes' - 'notBefore' - 'putOff' || jsonb_build_object('parked', substr(outcome, 8))
    )::job AS job
    FROM unnest(p_parked)
  ), held AS (
    INSERT INTO awaiting SELECT (job).*, NULL, NULL, false FROM parked WHERE outcome = 'parked:answer'
  )
  SELECT array_agg(job) FILTER (WHERE outcome <> 'parked:answer'),
         ask_follow_ups(array_agg((job).tenant), 'steps', array_agg((job).id), NULL, 0)
           || jsonb_build_array(jsonb_build_array('due', greatest(ms_until(min((job).run_at)), 0)))
  INTO v_sleeping, v_hints
  FROM parked;
  RETURN v_hints || place(v_sleeping);
END $$;

-- Makes those of these jobs ready that are parked. One that is running is told to collect its answers.
CREATE FUNCTION wake(p_tenants int[], p_ids bigint[]) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_woken job[];
  v_hints jsonb;
BEGIN
  IF p_ids IS NULL THEN
    RETURN '[]';
  END IF;
  WITH answered AS (
    DELETE FROM awaiting WHERE ctid = ANY (ARRAY(
      SELECT j.ctid FROM unnest(p_tenants, p_ids) AS w(tenant, id), LATERAL (
        SELECT ctid FROM awaiting WHERE tenant = w.tenant AND id = w.id AND meta ? 'parked' FOR UPDATE SKIP LOCKED
      ) j
    ))
    RETURNING id, created_at, statement_timestamp(), tenant, type, attempts, priority, data, meta
  )
  SELECT array_agg(j::job) INTO v_woken FROM answered j;
  IF cardinality(v_woken) = cardinality(p_ids) THEN
    RETURN place(v_woken);
  END IF;

  WITH roused AS (
    DELETE FROM scheduled WHERE ctid = ANY (ARRAY(
      SELECT j.ctid FROM unnest(p_tenants, p_ids) AS w(tenant, id), LATERAL (
        SELECT ctid FROM scheduled WHERE tenant = w.tenant AND id = w.id AND meta ? 'parked' FOR UPDATE SKIP LOCKED
      ) j
    ))
    RETURNING id, created_at, statement_timestamp(), tenant, type, attempts, priority, data, meta
  )
  SELECT v_woken || array_agg(j::job) INTO v_woken FROM roused j;

  SELECT to_jsonb(coalesce(array_agg(jsonb_build_array('answered', w.id)) FILTER (WHERE NOT j.is_locked), '{}'))
           || ask_follow_ups(
                array_agg(w.tenant) FILTER (WHERE j.is_locked), 'steps', array_agg(w.id) FILTER (WHERE j.is_locked),
                NULL, locked_pause_ms()
              )
  INTO v_hints
  FROM unnest(p_tenants, p_ids) AS w(tenant, id), LATERAL (
    SELECT false AS is_locked FROM running WHERE tenant = w.tenant AND id = w.id
    UNION ALL
    SELECT true FROM awaiting WHERE tenant = w.tenant AND id = w.id AND meta ? 'parked'
    LIMIT 1
  ) j;
  RETURN v_hints || place(v_woken);
END $$;

-- Answers these jobs' waits from the events that have been marked, times out those that are overdue, and wakes the jobs
-- that have something to go on with. An event goes to the wait that began last, or to the first of several that began
-- together, so that one which has lost a race does not take it from a later one.
CREATE FUNCTION answer_waits(p_tenants int[], p_ids bigint[]) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  s job_steps;
  e events;
  v_before job_steps;
  v_found events;
  v_hints jsonb := '[]';
BEGIN
  FOR s IN
    SELECT w.* FROM unnest(p_tenants, p_ids) AS j(tenant, id), LATERAL (
      SELECT * FROM job_steps
      WHERE tenant = j.tenant AND job = j.id AND state = 'waiting' AND kind IN ('event', 'approval')
      ORDER BY began_after DESC, no
    ) w
  LOOP
    e := NULL;
    IF s.kind = 'event' THEN
      -- Many waits of a job for the same event go on from each other, or each would pass over all the earlier answers.
      IF (cardinality(s.keys) = 1 AND (s.job, s.keys) = (v_before.job, v_before.keys)) IS NOT TRUE THEN
        SELECT * INTO v_found FROM first_event_for(s, s.job, 0);
      ELSIF v_found.id IS NOT NULL THEN
        SELECT * INTO v_found FROM first_event_for(s, v_found.last_job, v_found.id);
      END IF;
      v_before := s;
      e := CASE WHEN v_found.created_at <= greatest(s.wake_at, s.started_at) THEN v_found END;
    END IF;
    CONTINUE WHEN e.id IS NULL AND s.wake_at > statement_timestamp();

    UPDATE job_steps
    SET state = CASE WHEN e.id IS NULL THEN 'timedOut' ELSE 'succeeded' END,
        ended_at = greatest(coalesce(e.created_at, wake_at), started_at), event = e.id, result = e.meta::text,
        data = (SELECT * FROM data_of(e.tenant, e.id, e.created_at, e.data, e.meta))
    WHERE ctid = (
      SELECT ctid FROM job_steps WHERE tenant = s.tenant AND job = s.job AND name = s.name AND state = 'waiting'
      FOR UPDATE SKIP LOCKED
    );
    IF FOUND THEN
      PERFORM forget_wait(s);
    ELSE
      v_hints := v_hints || ask_follow_up(s.tenant, 'steps', ARRAY[s.job], NULL, locked_pause_ms());
    END IF;
  END LOOP;

  RETURN v_hints || (
    SELECT wake(array_agg(j.tenant), array_agg(j.id)) FROM unnest(p_tenants, p_ids) AS j(tenant, id)
    WHERE EXISTS (
      SELECT FROM job_steps t WHERE tenant = j.tenant AND job = j.id AND is_uncollected(t)
      UNION ALL
      SELECT FROM awaiting WHERE tenant = j.tenant AND id = j.id AND meta ->> 'parked' = 'overdue'
      OFFSET 0
    )
  );
END $$;

-- Asks for a look at the parked jobs whose time has passed. Returns the hints.
CREATE FUNCTION note_overdue(p_limit int) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v_due tid[] := ARRAY(
    SELECT ctid FROM awaiting WHERE meta ->> 'parked' = 'answer' AND run_at <= now()
    ORDER BY run_at LIMIT p_limit FOR UPDATE SKIP LOCKED
  );
  v_hints jsonb := '[]';
BEGIN
  IF v_due <> '{}' THEN
    WITH overdue AS (
      UPDATE awaiting SET meta = meta || '{"parked": "overdue"}' WHERE ctid = ANY (v_due) RETURNING tenant, id
    )
    SELECT ask_follow_ups(array_agg(tenant), 'steps', array_agg(id), NULL, 0) INTO v_hints FROM overdue;
  END IF;
  RETURN v_hints || CASE WHEN cardinality(v_due) = p_limit THEN '[["due", 0]]' ELSE '[]' END::jsonb;
END $$;

-- Answers the steps that have invoked these jobs, if those have ended.
CREATE FUNCTION answer_invocations(p_tenants int[], p_children bigint[]) RETURNS jsonb LANGUAGE plpgsql /* inner */ AS $$
DECLARE
  v record;
  v_hints jsonb;
BEGIN
  SELECT array_agg(c.tenant) AS tenants, array_agg(c.id) AS ids INTO v
  FROM unnest(p_tenants, p_children) AS c(tenant, id) WHERE is_invoked(c.tenant, c.id);
  IF v.ids IS NULL THEN
    RETURN '[]';
  END IF;

  WITH ended AS MATERIALIZED (
    SELECT c.*, s.at, s.at IS NOT DISTINCT FROM (SELECT ctid FROM job_steps WHERE ctid = s.at FOR UPDATE SKIP LOCKED)
                   AND c.state <> 'settling' AS is_held
    FROM parent_endings(v.tenants, v.ids) c, LATERAL (
      SELECT ctid AS at FROM job_steps WHERE child = c.id AND state = 'waiting' AND tenant + 0 = c.tenant OFFSET 0
    ) s
  ), answered AS (
    UPDATE job_steps s
    SET state = CASE WHEN c.state = 'succeeded' THEN 'succeeded' ELSE 'failed' END, ended_at = statement_timestamp(),
        result = CASE WHEN c.state = 'succeeded' THEN c.result END,
        error = CASE c.state
          WHEN 'succeeded' THEN NULL
          WHEN 'failed' THEN coalesce(
            (SELECT error FROM attempt_errors WHERE tenant = c.tenant AND job = c.id ORDER BY no DESC LIMIT 1),
            json_build_object('name', 'Error', 'message', c.error)
          )
          ELSE json_build_object('name', 'Error', 'code', 'job_cancelled', 'message', format('Job %s was %s.', c.id, c.state))
        END
    FROM ended c WHERE c.is_held AND s.ctid = c.at
    RETURNING s.tenant, s.job
  )
  SELECT (SELECT wake(array_agg(tenant), array_agg(job)) FROM (SELECT DISTINCT * FROM answered) j)
      || (SELECT ask_follow_ups(array_agg(tenant), 'parent', array_agg(id), NULL, locked_pause_ms()) FROM ended WHERE NOT is_held)
  INTO v_hints;
  RETURN v_hints;
END $$;

CREATE FUNCTION is_invoked(p_tenant int, p_id bigint) RETURNS boolean LANGUAGE plpgsql /* inner */ STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM job_steps WHERE child = p_id AND state = 'waiting' AND tenant + 0 = p_tenant);
END $$;

-- Answers an approval. "outcome" is "decided", "closed" if it is no longer open, "locked", or null for no such approval.
CREATE FUNCTION decide_approval(p_tenant int, p_id bigint, p_name text, p_decision text)
RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  UPDATE job_steps SET state = 'succeeded', result = p_decision, ended_at = statement_timestamp()
  WHERE ctid = (
    SELECT ctid FROM job_steps s WHERE tenant = p_tenant AND job = p_id AND name = p_name AND is_open_approval(s)
    FOR UPDATE SKIP LOCKED
  );
  IF FOUND THEN
    RETURN json_build_object('outcome', 'decided', 'hints', ask_follow_up(p_tenant, 'steps', ARRAY[p_id], NULL, 0));
  END IF;
  RETURN json_build_object('hints', '[]'::json, 'outcome', (
    SELECT CASE WHEN is_open_approval(s) THEN 'locked' ELSE 'closed' END FROM job_steps s
    WHERE tenant = p_tenant AND job = p_id AND name = p_name AND kind = 'approval' AND state <> 'reset'
  ));
END $$;

CREATE FUNCTION is_open_approval(s job_steps) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT s.state = 'waiting' AND s.kind = 'approval' AND s.wake_at > statement_timestamp()
$$;

-- Whether a job has begun its steps and not ended. Wherever it waits, it counts as running for its key.
CREATE FUNCTION is_midway(p_tenant int, p_id bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM job_steps WHERE tenant = p_tenant AND job = p_id) THEN
    RETURN false;
  END IF;
  RETURN EXISTS (
    SELECT FROM live_jobs(p_tenant, ARRAY[p_id]) WHERE state <> 'awaiting' OR (job).meta ? 'parked'
  );
END $$;
