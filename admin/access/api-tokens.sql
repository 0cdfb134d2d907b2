-- The token of each hash, or null. The database's clock says whether it has expired.
-- A token points to its store's number, which no later store is given, and a removed store has no id.
-- Use is noted once a minute, so that most calls write nothing.
CREATE FUNCTION use_api_tokens(p_hashes text[]) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  UPDATE api_tokens SET last_used_at = now()
  WHERE id = ANY (ARRAY(
    SELECT id FROM api_tokens
    WHERE secret_hash = ANY (p_hashes) AND (last_used_at IS NULL OR last_used_at < now() - interval '1 minute')
      AND (expires_at IS NULL OR expires_at > now())
    FOR NO KEY UPDATE SKIP LOCKED
  ));
  RETURN to_json(ARRAY(
    SELECT (
      SELECT json_build_object(
        'id', t.id, 'tenantId', store.id, 'name', t.name, 'readOnly', t.read_only, 'reach', t.reach,
        'jobTypeIds', t.job_types, 'routingKeys', t.routing_keys, 'expiresAt', epoch_ms(t.expires_at),
        'isExpired', (t.expires_at <= now()) IS TRUE
      )
      FROM api_tokens t JOIN tenants store ON store.no = t.tenant
      WHERE t.secret_hash = wanted.hash AND store.id IS NOT NULL
    )
    FROM unnest(p_hashes) AS wanted(hash)
  ));
END $$;
