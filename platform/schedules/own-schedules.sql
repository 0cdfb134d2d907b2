-- How many schedules an owner has in a store, but for the store's that are hidden from it, which it could not remove.
-- Until the transaction ends, nobody else can count them.
CREATE FUNCTION count_own_schedules(p_tenant_id text, p_owner text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_hidden int[] := CASE p_owner WHEN 'store' THEN hidden_types() ELSE '{}' END;
  v_tenant int;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  SELECT no INTO v_tenant FROM tenants WHERE id = p_tenant_id FOR NO KEY UPDATE;
  RETURN to_json((SELECT count(*) FROM schedules WHERE tenant = v_tenant AND owner = p_owner AND type <> ALL (v_hidden)));
END $$;

-- Keeps a schedule as it is until the transaction ends. False if it has gone, or is no longer at p_revision.
CREATE FUNCTION lock_schedule(p_tenant_id text, p_id text, p_revision int) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int;
BEGIN
  -- These come first, as in put_schedule.
  PERFORM pg_advisory_xact_lock_shared(catalogue_lock(), 0);
  SELECT no INTO v_tenant FROM tenants WHERE id = p_tenant_id FOR SHARE;
  PERFORM FROM schedules WHERE tenant = v_tenant AND id = p_id AND revision = p_revision FOR UPDATE;
  RETURN to_json(FOUND);
END $$;
