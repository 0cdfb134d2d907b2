-- The job that is next under an ordering key. Asking for a range of keys keeps the planner to their index.
CREATE OR REPLACE FUNCTION first_in_line(p_tenant int, p_key text) RETURNS SETOF awaiting LANGUAGE sql STABLE AS $$
  SELECT * FROM storejobs.awaiting
  WHERE tenant = p_tenant AND order_key BETWEEN p_key AND p_key
  ORDER BY order_key, id LIMIT 1
$$;

-- For each key whose turn is free, lets the oldest waiting job go. A job keeps the turn through its retries, and
-- one that is still waiting for something else holds up those behind it.
CREATE OR REPLACE FUNCTION give_turns(p_tenant int, p_keys text[]) RETURNS jsonb LANGUAGE plpgsql AS $$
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
