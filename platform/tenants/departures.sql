-- Why a call that has not found this store is refused, as the code and message of an error. Null unless a move has
-- paused it, or taken it away.
CREATE FUNCTION move_refusal(p_id text) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT CASE state
      WHEN 'moved' THEN json_build_object('code', 'tenant_moved', 'message', format(
        'The store %s has moved to the database %s. Use the platform that is on that one.', to_json(p_id), destination
      ))
      ELSE json_build_object('code', 'tenant_moving', 'message', format(
        'The store %s is paused while it moves to the database %s. Try again in a moment. If this lasts, run ' ||
        '"storejobs stores move" again to finish the move.', to_json(p_id), destination
      ))
    END
    FROM departures WHERE store_id = p_id AND state <> 'copying'
  );
END $$;

-- Fails the statement if a move has paused the store, or has taken it away.
CREATE FUNCTION refuse_if_moved(p_id text) RETURNS void LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_refusal json := move_refusal(p_id);
BEGIN
  IF v_refusal IS NOT NULL THEN
    PERFORM refuse(v_refusal);
  END IF;
END $$;

-- move_refusal for a call that has certainly missed the store, which a move may have given back or brought since.
CREATE FUNCTION absence_refusal(p_id text) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce(move_refusal(p_id), (
    SELECT json_build_object('code', 'tenant_moving', 'message', format(
      'The store %s was not in this database when the call came, and is now. Try again.', to_json(p_id)
    ))
    FROM tenants WHERE id = p_id
  ));
END $$;

-- The stores that a move has paused. Unlike removed stores, which have no id either, they must lose nothing.
CREATE FUNCTION paused_tenants() RETURNS SETOF int LANGUAGE sql STABLE AS $$
  SELECT store_no FROM storejobs.departures WHERE state = 'paused'
$$;

CREATE FUNCTION describe_departure(d departures) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
    'tenantId', d.store_id, 'tenant', d.store_no, 'move', d.move, 'state', d.state, 'since', storejobs.epoch_ms(d.since),
    'destination', d.destination, 'destinationId', d.destination_id
  )
$$;

CREATE FUNCTION find_departure(p_id text) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT describe_departure(d) FROM departures d WHERE store_id = p_id);
END $$;

-- The moves that are under way, and then those that have ended in the last week.
CREATE FUNCTION list_departures(p_limit int) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(
    SELECT describe_departure(d) FROM departures d WHERE state <> 'moved' OR since > now() - interval '7 days'
    ORDER BY state = 'moved', since DESC LIMIT p_limit
  ));
END $$;

-- move_refusal for the store that had the API token with this hash when a move paused it.
CREATE FUNCTION token_refusal(p_hash text) RETURNS json LANGUAGE plpgsql STABLE SET enable_bitmapscan = on AS $$
BEGIN
  RETURN (SELECT move_refusal(store_id) FROM departures WHERE token_hashes @> ARRAY[p_hash] LIMIT 1);
END $$;
