-- What is stored under each key, or null.
CREATE FUNCTION find_answers(p_tenants text[], p_keys text[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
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

-- Says of each key whether it is unused, and this transaction's until that ends. It waits for nobody, since
-- the requests of many stores share the transaction. A process that dies leaves no claim behind.
CREATE FUNCTION claim_idempotency_keys(p_tenants text[], p_keys text[]) RETURNS json LANGUAGE plpgsql AS $$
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

-- p_answers has one JSON text a line. Nothing is stored for an unknown store.
CREATE FUNCTION store_answers(p_tenants text[], p_keys text[], p_fingerprints text[], p_answers text)
RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO idempotency_keys (tenant, key, fingerprint, answer)
  SELECT store.no, given.key, given.fingerprint, given.answer::json
  FROM unnest(p_tenants, p_keys, p_fingerprints, string_to_array(p_answers, E'\n'))
      AS given(tenant, key, fingerprint, answer),
    -- A move may have paused the store since this transaction stored its jobs. It waits for the commit.
    LATERAL (
      SELECT no FROM tenants WHERE id = given.tenant
      UNION ALL
      SELECT store_no FROM departures WHERE store_id = given.tenant AND state = 'paused'
      LIMIT 1
    ) store;
  RETURN NULL;
END $$;
