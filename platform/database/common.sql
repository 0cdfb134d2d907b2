-- Small pieces that the other routines share. Those in plain SQL are inlined where they are used.

CREATE FUNCTION epoch_ms(p_time timestamptz) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT (date_part('epoch', p_time) * 1000)::bigint
$$;

CREATE FUNCTION ms_until(p_time timestamptz) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT ceil(date_part('epoch', p_time - statement_timestamp()) * 1000)::bigint
$$;

-- Equality for the first column of an index in a join. The planner cannot merge on it, so even when it
-- takes the table for empty it probes the index for each row instead of reading all of it.
CREATE FUNCTION probe(p_column int, p_value int) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_column = ANY (ARRAY[p_value])
$$;

-- Whether the transaction sees one snapshot throughout, and so cannot lock or change a row that has changed since.
CREATE FUNCTION keeps_snapshot() RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT current_setting('transaction_isolation') IN ('repeatable read', 'serializable')
$$;

-- Begins each SECURITY DEFINER routine. Any role that can see the schema can call those, also one that may only read.
CREATE FUNCTION check_caller() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF NOT has_table_privilege(coalesce(nullif(current_setting('role'), 'none'), session_user), 'history', 'DELETE') THEN
    RAISE insufficient_privilege USING MESSAGE = 'permission denied for table history';
  END IF;
END $$;

-- Fails the statement with the "code" and "message" in p_error, which the caller gets as a StoreJobsError.
CREATE FUNCTION refuse(p_error json) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
  RAISE EXCEPTION USING ERRCODE = 'SJ000', MESSAGE = p_error ->> 'message', DETAIL = p_error;
END $$;
