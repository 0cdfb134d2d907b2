-- A schedule's past_spans are the times for which it was running, and of which no scheduler has left a mark on its
-- row. Zones' rules are known only to TypeScript, so first-run.ts and in-process-plan.ts work out what ran in them.

CREATE FUNCTION is_in_process(s schedules) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN s.base IS NULL AND (SELECT recurring ->> 'context' = 'InProcess' FROM job_types WHERE no = s.type) IS TRUE;
END $$;

-- The span that a schedule is in, as ending at p_moment.
CREATE FUNCTION span_until(s schedules, p_moment timestamptz, p_by_zone_change boolean)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN jsonb_build_object(
    'from', epoch_ms(least(s.due_at, p_moment)), 'until', epoch_ms(p_moment), 'override', s.override,
    'timeZone', (SELECT time_zone FROM tenants WHERE no = s.tenant), 'endedByZoneChange', p_by_zone_change
  );
END $$;

-- The spans of an in-process schedule, with the one that ends at p_moment if it was running. No two clocks are two days
-- apart, so older ones have no effect. The limit keeps the row small under a flood of edits.
CREATE FUNCTION in_process_spans(s schedules, p_moment timestamptz, p_by_zone_change boolean)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF (s.due_at <= p_moment) IS NOT TRUE THEN
    RETURN s.past_spans;
  END IF;
  RETURN (
    SELECT jsonb_agg(span ORDER BY place) FROM (
      SELECT span, place
      FROM jsonb_array_elements(coalesce(s.past_spans, '[]') || span_until(s, p_moment, p_by_zone_change))
        WITH ORDINALITY AS spans(span, place)
      WHERE (span ->> 'until')::float8 > epoch_ms(p_moment - interval '48 hours')
      ORDER BY place DESC LIMIT 100
    ) kept
  );
END $$;

-- What becomes of a schedule as its store leaves the zone that it still has. One that is stopped or paused has no
-- occurrence to carry over, and neither has a planned interval.
CREATE FUNCTION leave_zone(s schedules)
RETURNS TABLE (due_at timestamptz, zone_rules text, past_spans jsonb) LANGUAGE plpgsql AS $$
DECLARE
  -- Not now(), for the reason that replan gives.
  v_moment timestamptz := date_trunc('milliseconds', clock_timestamp());
BEGIN
  due_at := s.due_at;
  zone_rules := s.zone_rules;
  past_spans := s.past_spans;
  IF s.error IS NOT NULL THEN
    -- The zone may have been the cause.
    due_at := (SELECT fresh.due_at FROM replan(s, true) fresh);
  ELSIF is_in_process(s) THEN
    past_spans := in_process_spans(s, v_moment, true);
    due_at := CASE WHEN s.due_at <= v_moment THEN v_moment ELSE s.due_at END;
  ELSIF (s.planned AND s.zone_rules IS NOT NULL) OR (NOT s.planned AND s.due_at <= v_moment) THEN
    -- Until a scheduler has come, the due time stays one of the first zone, however many more changes there are.
    past_spans := jsonb_build_array(
      coalesce(s.past_spans -> 0, span_until(s, v_moment, true)) || jsonb_build_object('until', epoch_ms(v_moment))
    );
    -- This sorts before every release of the rules, so a scheduler plans the row again at once.
    zone_rules := '';
  END IF;
  RETURN NEXT;
END $$;
