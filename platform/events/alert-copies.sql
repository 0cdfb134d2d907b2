-- The platform has its own copy of each store's alerts, which may quote the store's errors.

-- Whether an alert's data says that it is about this store.
CREATE FUNCTION names_store(p_data text, p_tenant_id text) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT strpos(p_data, '"tenantId":' || to_json(p_tenant_id)::text) > 0
$$;

-- Whether one of the platform's jobs or events, given by the columns of its row, is a copy of an alert of this store.
CREATE FUNCTION is_alert_copy(p_tenant_id text, p_id bigint, p_created_at timestamptz, p_data text, p_meta jsonb)
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN p_meta ->> 'exchange' = 'storejobs.platform'
    THEN storejobs.names_store((SELECT * FROM storejobs.data_of(0, p_id, p_created_at, p_data, p_meta)), p_tenant_id)
    ELSE false
  END
$$;

-- Deletes the copies of a removed store's alerts, and their finished jobs. An alert that is on its way still arrives.
CREATE FUNCTION forget_alert_copies(p_id text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  v_jobs bigint[] := ARRAY(SELECT id FROM history WHERE tenant = 0 AND is_alert_copy(p_id, id, created_at, data, meta));
  e events;
BEGIN
  FOR e IN DELETE FROM events WHERE tenant = 0 AND is_alert_copy(p_id, id, created_at, data, meta) RETURNING * LOOP
    PERFORM forget_data(0, data_id(e.id, e.meta), e.created_at) WHERE is_stored_apart(e.data);
  END LOOP;
  RETURN CASE WHEN v_jobs <> '{}' THEN delete_jobs('*', v_jobs)::jsonb -> 'hints' END;
END $$;
