-- Processes with different versions of a plugin overlap in a deploy, so a job type can have several versions of
-- its subscriptions in force. Job servers hold a lease on theirs, and only a job server retires another.

-- How long a deploy may stall or go back and forth and still count as one deploy.
CREATE FUNCTION deploy_window() RETURNS interval LANGUAGE sql IMMUTABLE AS $$
  SELECT interval '15 minutes'
$$;

-- Whether a job server with the version p_mine retires p_other. An older version is retired when its lease ends. A
-- newer one may be starting or restarting, so it is retired only when p_mine has run alone for deploy_window.
CREATE FUNCTION supersedes(p_mine subscriptions, p_other subscriptions)
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT p_other.active AND p_other.digest <> p_mine.digest AND CASE
    WHEN p_other.deployed_at < p_mine.deployed_at THEN p_other.held_until < now()
    ELSE greatest(p_other.held_until, p_mine.held_since) < now() - storejobs.deploy_window()
  END
$$;

-- Stores what a process has loaded. p_lease_ms is null unless it is a job server: any other process can bring
-- a new version, but neither revives nor retires one. Returns an exchange that has another kind, if there is one.
CREATE FUNCTION store_subscriptions(p_exchanges json, p_versions json, p_lease_ms float8)
RETURNS json LANGUAGE plpgsql AS $$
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

    -- A version that returns long after it was retired counts as a new deploy, such as a rollback.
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

-- Extends a job server's leases, and says whether store_subscriptions has more than that to do.
-- Servers with the same version share its lease, so most calls write nothing.
CREATE FUNCTION renew_subscriptions(p_types int[], p_digests text[], p_lease_ms float8)
RETURNS json LANGUAGE plpgsql AS $$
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

-- Retires every version of a type's subscriptions. False, and no change, if a live node runs the type.
CREATE FUNCTION retire_subscriptions(p_type int) RETURNS json LANGUAGE plpgsql AS $$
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
