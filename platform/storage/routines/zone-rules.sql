-- fire_schedules, which also notes the zone rules and the offset that each new due time comes from. Those seldom
-- change, so most passes do without this.
CREATE OR REPLACE FUNCTION fire_schedules_noting_rules(
  p_rows tid[], p_writers xid[], p_runs text[], p_next float8[], p_missed boolean[], p_errors text[],
  p_zone_rules text[], p_offsets int[]
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_rows tid[];
  v_writers xid[];
  v_noted record;
BEGIN
  -- A row that has changed since it was read, or is locked, stays null in the arrays, and so is not fired.
  v_rows := array_fill(NULL::tid, ARRAY[cardinality(p_rows)]);
  v_writers := array_fill(NULL::xid, ARRAY[cardinality(p_rows)]);
  FOR v_noted IN
    WITH checked AS MATERIALIZED (
      SELECT plan.*
      FROM unnest(p_rows, p_writers, p_zone_rules, p_offsets) WITH ORDINALITY AS plan(at, writer, rules, offset_ms, n),
           LATERAL (SELECT FROM schedules WHERE ctid = plan.at AND xmin = plan.writer FOR UPDATE SKIP LOCKED) s
    )
    UPDATE schedules s SET zone_rules = c.rules, zone_offset_ms = c.offset_ms
    FROM checked c
    WHERE s.ctid = c.at
    RETURNING c.n, s.ctid AS at, s.xmin AS writer
  LOOP
    v_rows[v_noted.n] := v_noted.at;
    v_writers[v_noted.n] := v_noted.writer;
  END LOOP;
  RETURN fire_schedules(v_rows, v_writers, p_runs, p_next, p_missed, p_errors);
END $$;
