-- Removes these jobs from wherever they wait, and returns them. The tables are visited in the direction that
-- jobs move, each with a fresh snapshot, so a job on its way from one to the next is still found.
CREATE OR REPLACE FUNCTION take_waiting(p_tenant int, p_ids bigint[]) RETURNS SETOF job LANGUAGE plpgsql AS $$
DECLARE
  lane record;
BEGIN
  RETURN QUERY DELETE FROM scheduled WHERE tenant = p_tenant AND id = ANY (p_ids) RETURNING *;
  FOR lane IN SELECT * FROM lanes_of(p_tenant) LOOP
    RETURN QUERY DELETE FROM ready
      WHERE tenant = p_tenant AND type = lane.type AND priority = lane.priority AND id = ANY (p_ids)
      RETURNING *;
  END LOOP;
END $$;

-- Ends the waiting jobs as cancelled, and marks the running ones for their nodes to abort. It never waits for
-- a running job's row, which could deadlock with settle. "moving" lists the jobs to ask about again.
CREATE OR REPLACE FUNCTION cancel_jobs(p_tenant_id text, p_ids bigint[]) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_ended bigint[];
  v_marked bigint[];
BEGIN
  WITH ended AS (
    INSERT INTO history
    SELECT *, 'cancelled', NULL, statement_timestamp() FROM take_waiting(v_tenant, p_ids)
    RETURNING id
  )
  SELECT ARRAY(SELECT id FROM ended) INTO v_ended;

  v_marked := ARRAY(SELECT id FROM running WHERE tenant = v_tenant AND id = ANY (p_ids) FOR UPDATE SKIP LOCKED);
  UPDATE running SET cancelling = true WHERE tenant = v_tenant AND id = ANY (v_marked) AND NOT cancelling;

  RETURN json_build_object(
    'changed', v_ended || v_marked,
    'moving', ARRAY(SELECT (job).id FROM live_jobs(v_tenant, p_ids) EXCEPT SELECT unnest(v_marked)),
    'hints', CASE WHEN v_marked = '{}' THEN '[]' ELSE '[["cancel"]]' END::json
  );
END $$;

-- Enqueues scheduled jobs now, and failed or cancelled ones again. "spent" in meta is how many of a job's
-- attempts came before this fresh allowance.
CREATE OR REPLACE FUNCTION retry_jobs(p_tenant_id text, p_ids bigint[]) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_jobs job[];
BEGIN
  WITH hurried AS (
    DELETE FROM scheduled WHERE tenant = v_tenant AND id = ANY (p_ids)
    RETURNING (id, created_at, now(), tenant, type, attempts, priority, data, meta)::job AS job
  ), revived AS (
    DELETE FROM history WHERE state IN ('failed', 'cancelled') AND id = ANY (p_ids) AND tenant + 0 = v_tenant
    RETURNING (
      id, created_at, now(), tenant, type, attempts, priority, data,
      coalesce(meta - 'crashes', '{}') || jsonb_build_object('spent', attempts)
    )::job AS job
  )
  SELECT ARRAY(SELECT job FROM hurried UNION ALL SELECT job FROM revived) INTO v_jobs;

  RETURN json_build_object('changed', ARRAY(SELECT id FROM unnest(v_jobs)), 'hints', place(v_jobs));
END $$;

-- Deletes finished jobs, with what was kept about them.
CREATE OR REPLACE FUNCTION delete_jobs(p_tenant_id text, p_ids bigint[]) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
  v_deleted bigint[];
BEGIN
  WITH deleted AS (DELETE FROM history WHERE id = ANY (p_ids) AND tenant + 0 = v_tenant RETURNING id)
  SELECT ARRAY(SELECT id FROM deleted) INTO v_deleted;
  DELETE FROM attempt_errors WHERE tenant = v_tenant AND job = ANY (v_deleted);
  RETURN json_build_object('changed', v_deleted, 'hints', '[]'::json);
END $$;
