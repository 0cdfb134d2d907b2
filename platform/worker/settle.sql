-- Records how attempts ended. An outcome counts only if the job is still running under the node and claim
-- that it names, so a repeated write, or one from a node presumed dead, changes nothing.
--
--   succeeded, failed   the job goes to history
--   retry               it waits p_delays for another attempt
--   released            it did not start, was cut short or put itself off: it goes back with the attempt unused
--   parked:…            its steps all wait, until the time in p_delays; see workflows/steps/parking.sql
--   lost, crashed       the same, because its node died; "crashed" if this job is to blame
--
-- p_details has a line for each job: the result's JSON if it succeeded or was cancelled, otherwise the error's, or
-- nothing. A job that someone asked to cancel ends cancelled, whatever its outcome. p_work_done says how far each came
-- where its outcome does not, and may be null.
CREATE FUNCTION settle(
  p_node int, p_tenants int[], p_ids bigint[], p_claims bigint[], p_outcomes text[], p_delays float8[],
  p_details text, p_work_done text[]
) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_hints jsonb;
  v_keyed job[];
  v_watched ending[];
  v_recurring job[];
  v_stepped step_ending[];
BEGIN
  WITH ended AS (
    DELETE FROM running r
    USING unnest(p_tenants, p_ids, p_claims, p_outcomes, p_delays, string_to_array(p_details, E'\n', ''), p_work_done)
      AS o(tenant, id, claim, outcome, delay, detail, work_done)
    WHERE probe(r.tenant, o.tenant) AND r.id = o.id AND r.node = p_node AND r.claim = o.claim
    RETURNING r.*, o.delay,
      CASE WHEN r.cancelling THEN 'cancelled' ELSE o.outcome END AS outcome,
      CASE WHEN r.cancelling THEN with_work_done(r.meta, o.work_done, o.outcome, o.delay) ELSE r.meta END AS last_meta,
      CASE WHEN o.outcome IN ('succeeded', 'cancelled') THEN o.detail END AS result,
      CASE WHEN o.outcome NOT IN ('succeeded', 'cancelled') THEN
        CASE WHEN r.meta ? 'steps' THEN without_hidden_error(r.tenant, r.id, r.type, o.detail::json) ELSE o.detail::json END
      END AS error
  ), finished AS (
    INSERT INTO history
    SELECT id, created_at, run_at, tenant, type, attempts, priority, data, last_meta,
           outcome, started_at, statement_timestamp(), result, error ->> 'message'
    FROM ended
    WHERE outcome = 'succeeded' OR (outcome IN ('failed', 'cancelled') AND meta -> 'steps' IS NULL)
  ), unusual AS MATERIALIZED (
    -- One pass sets aside all but plain successes, which need nothing more.
    SELECT *, (meta ? 'steps' AND outcome NOT IN ('succeeded', 'retry', 'released', 'lost', 'crashed')) IS TRUE AS is_stepped
    FROM ended WHERE outcome <> 'succeeded' OR meta ?| '{batch,key,order,reply,waits}'
  ), noted AS (
    INSERT INTO attempt_errors (tenant, job, type, attempt, error)
    SELECT tenant, id, type, attempts, error FROM unusual WHERE error IS NOT NULL
  ), unfinished AS (
    SELECT id, created_at,
           coalesce(statement_timestamp() + delay * interval '1 ms', run_at) AS run_at,
           tenant, type,
           CASE WHEN outcome = 'retry' THEN attempts ELSE attempts - 1 END AS attempts,
           priority, data,
           CASE WHEN outcome = 'released' AND delay IS NOT NULL
             THEN coalesce(meta - 'parked', '{}') || jsonb_build_object('notBefore', epoch_ms(statement_timestamp()) + delay)
               || CASE WHEN error IS NULL THEN count_put_off(tenant, id, meta) ELSE '{}' END
             WHEN delay IS NULL AND started_at < statement_timestamp() - interval '1 minute'
             THEN coalesce(count_crash(meta, outcome), '{}') || jsonb_build_object('ranUntil', epoch_ms(statement_timestamp()))
             ELSE count_crash(meta, outcome)
           END AS meta
    FROM unusual
    WHERE outcome IN ('retry', 'released', 'lost', 'crashed')
  ), due AS (
    INSERT INTO ready SELECT * FROM unfinished WHERE run_at <= statement_timestamp() AND NOT must_check_key(meta)
  ), later AS (
    INSERT INTO scheduled SELECT * FROM unfinished WHERE run_at > statement_timestamp() AND NOT must_check_key(meta)
  )
  SELECT
    to_jsonb(ARRAY(
      SELECT hint_for(tenant, type, priority, min(id), min(run_at))
      FROM unfinished
      GROUP BY tenant, type, priority, run_at <= statement_timestamp()
    )),
    ARRAY(SELECT u::job FROM unfinished u WHERE must_check_key(meta)),
    ARRAY(
      SELECT (tenant, id, outcome, meta)::ending FROM unusual
      WHERE NOT is_stepped
        AND (outcome = 'failed' OR (meta ?| '{batch,key,order,reply,waits}' AND outcome IN ('succeeded', 'cancelled')))
    ),
    ARRAY(SELECT u::job FROM unfinished u WHERE meta ? 'schedule'),
    ARRAY(
      SELECT ((id, created_at, run_at, tenant, type, attempts, priority, data, last_meta)::job,
              outcome, delay, started_at, result, error ->> 'message', node, claim)::step_ending
      FROM unusual WHERE is_stepped
    )
  INTO v_hints, v_keyed, v_watched, v_recurring, v_stepped;

  IF v_stepped <> '{}' THEN
    v_hints := v_hints || settle_stepped(v_stepped);
  END IF;
  IF v_keyed <> '{}' THEN
    v_hints := v_hints || admit(v_keyed, 'return');
  END IF;
  IF v_recurring <> '{}' THEN
    v_hints := v_hints || end_paused_retries(v_recurring);
  END IF;
  IF v_watched <> '{}' THEN
    v_hints := v_hints || jobs_ended(v_watched) || alert_failures(v_watched);
  END IF;
  RETURN v_hints || note_parents(p_tenants, p_ids);
END $$;

-- Whether a job that is back from an attempt may have lost its key to a newer one. One with steps keeps it until it ends.
CREATE FUNCTION must_check_key(p_meta jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT (p_meta ? 'key' AND NOT p_meta ? 'steps') IS TRUE
$$;

-- The meta of a job that was cancelled while a node held it. Its outcome tells how far it came if the node learnt of
-- that too late to abort it. A job that had not started gets no mark.
CREATE FUNCTION with_work_done(p_meta jsonb, p_work_done text, p_outcome text, p_delay float8)
RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  v_done text := coalesce(p_work_done, CASE
    WHEN p_outcome = 'succeeded' THEN 'all'
    WHEN p_outcome = 'failed' OR p_delay IS NOT NULL THEN 'part'
  END);
BEGIN
  RETURN CASE WHEN v_done IS NULL THEN p_meta ELSE coalesce(p_meta, '{}') || jsonb_build_object('workDone', v_done) END;
END $$;

-- settle for a node's own outcomes. It gives up quickly on a row that a transaction holds, such as a job's own that
-- has saved a checkpoint, so that the node can write the others without that one.
CREATE FUNCTION write_outcomes(
  p_node int, p_tenants int[], p_ids bigint[], p_claims bigint[], p_outcomes text[], p_delays float8[],
  p_details text, p_work_done text[], p_verdicts jsonb DEFAULT NULL
) RETURNS jsonb LANGUAGE plpgsql SET lock_timeout = '10ms' AS $$
DECLARE
  v_hints jsonb := CASE WHEN p_verdicts IS NULL THEN '[]' ELSE take_verdicts(p_node, p_verdicts) END;
BEGIN
  RETURN v_hints || settle(p_node, p_tenants, p_ids, p_claims, p_outcomes, p_delays, p_details, p_work_done);
END $$;

-- Whether each attempt has "ended", is still "running", or has its row "locked" by an open transaction.
CREATE FUNCTION attempt_states(p_tenants int[], p_ids bigint[], p_nodes int[], p_claims bigint[])
RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT CASE
      WHEN held.at IS NULL THEN 'ended'
      WHEN EXISTS (SELECT FROM running WHERE ctid = held.at FOR UPDATE SKIP LOCKED) THEN 'running'
      ELSE 'locked'
    END
    FROM unnest(p_tenants, p_ids, p_nodes, p_claims) AS a(tenant, id, node, claim)
    LEFT JOIN LATERAL (
      SELECT ctid AS at FROM running WHERE tenant = a.tenant AND id = a.id AND node = a.node AND claim = a.claim LIMIT 1
    ) held ON true
  ));
END $$;

-- The time that a job asked for when it last put itself off, or null.
CREATE FUNCTION not_before(p_meta jsonb) RETURNS timestamptz LANGUAGE sql IMMUTABLE AS $$
  SELECT to_timestamp((p_meta ->> 'notBefore')::float8 / 1000)
$$;

-- The entry "putOff" for the meta of a job that has just put itself off. The count begins again if the job has got
-- on, which a new checkpoint shows, or if someone has retried it, which removes "notBefore".
CREATE FUNCTION count_put_off(p_tenant int, p_id bigint, p_meta jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_checkpoint int := coalesce((SELECT hashtext(checkpoint) FROM job_checkpoints WHERE tenant = p_tenant AND job = p_id), 0);
  v_before jsonb := CASE WHEN p_meta ? 'notBefore' AND (p_meta #>> '{putOff,checkpoint}')::int = v_checkpoint
    THEN p_meta -> 'putOff' END;
BEGIN
  RETURN jsonb_build_object('putOff', jsonb_build_object(
    'since', coalesce((v_before ->> 'since')::bigint, epoch_ms(statement_timestamp())),
    'times', coalesce((v_before ->> 'times')::int, 0) + 1,
    'checkpoint', v_checkpoint
  ));
END $$;

-- Whether a job that is not yet due is waiting because an attempt failed.
CREATE FUNCTION is_backing_off(p_attempts int, p_meta jsonb) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT coalesce(
    p_meta ->> 'parked' = 'retry',
    p_attempts > coalesce((p_meta ->> 'spent')::int, 0) AND (storejobs.not_before(p_meta) > now()) IS NOT TRUE
  )
$$;

-- Being on a node that dies counts against a job only twice. From then on it is a suspect, and only a death
-- during its own trial counts (see suspects.ts). An attempt that runs to its end clears the count.
CREATE FUNCTION count_crash(p_meta jsonb, p_outcome text) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT CASE
    WHEN p_outcome = 'retry' THEN nullif(p_meta - 'crashes' - 'parked', '{}')
    WHEN p_outcome = 'crashed' OR (p_outcome = 'lost' AND coalesce((p_meta ->> 'crashes')::int, 0) < 2)
      THEN coalesce(p_meta, '{}') || jsonb_build_object('crashes', coalesce((p_meta ->> 'crashes')::int, 0) + 1)
    ELSE p_meta
  END
$$;
