-- Drops the routines of other releases that no process has used for p_unused.
CREATE FUNCTION drop_unused_routines(p_own text, p_unused interval)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v_checksum text;
  v_routine regprocedure;
BEGIN
  PERFORM check_caller();
  FOR v_checksum IN
    DELETE FROM routine_sets WHERE checksum <> p_own AND used_at < now() - p_unused RETURNING checksum
  LOOP
    FOR v_routine IN
      SELECT oid FROM pg_proc WHERE pronamespace = 'storejobs'::regnamespace AND proname LIKE '%' || v_checksum
    LOOP
      EXECUTE format('DROP FUNCTION %s', v_routine);
    END LOOP;
  END LOOP;
END $$;
