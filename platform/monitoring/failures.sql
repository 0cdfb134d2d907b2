-- The HTTP or SMTP status in a message. Other numbers of three digits are ids, so a status must either follow a word
-- that announces it, or be a common one that stands alone and neither names nor counts something.
CREATE FUNCTION status_in(p_text text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN p_text ~ '(?:^|\D)[45]\d\d(?:\D|$)' THEN coalesce(
    substring(p_text FROM '(?i)(?:status|statuscode|code|http|http/[\d.]+|smtp|answered|returned|responded|replied|状态码|返回)[\s"'':=：]*([45]\d\d)(?:\D|$)'),
    substring(
      regexp_replace(
        p_text,
        '(?i)\m(?:row|line|page|order|item|product|cart|customer|invoice|sku|id|no\.|number|port|of|for|after)[\s":]*\d+|\d+ ?(?:ms|s|bytes|rows|items|行)\M',
        '', 'g'
      )
      FROM '(?:^|[\s(\[:])(40[0-589]|41[035]|42[129]|45[0-24]|50[0-4]|53[05]|55[0-4])(?:$|[\s)\]:;,]|[.-](?!\d\d))'
    )
  ) END
$$;

-- A message in its own words: its first line, up to a reply in JSON or markup, without quotations, addresses and
-- words with a digit. These differ from job to job, also in length, so they go before the text is cut.
CREATE FUNCTION gist_of(p_text text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT left(
    regexp_replace(
      regexp_replace(p_text, '(?:\n|\{|<[!?]|<[a-zA-Z]+[ >]).*', ''),
      '(?:(?:"[^"]*"|“[^”]*”|\Y''[^'']*''|[!-~]*[0-9@][!-~]*)[ ,]*)+', '#', 'g'
    ),
    100
  )
$$;

-- What tells one cause of failure from another: the message's gist, its status, and the error code in a JSON reply.
CREATE FUNCTION cause_of(p_error text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  v_text text := ltrim(left(p_error, 2000), E' \n');
BEGIN
  RETURN md5(concat_ws(E'\n',
    -- A message that is nothing but a reply is told by the reply's words.
    coalesce(nullif(gist_of(v_text), ''), gist_of(translate(v_text, E'{<>"\n', '     '))),
    -- Further into a reply, a number is more likely to be part of its text.
    coalesce(status_in(left(v_text, 300)), ''),
    CASE WHEN strpos(v_text, '{') > 0 THEN substring(v_text FROM '"(?:error|code|type)" *: *"([A-Za-z_.-]+)"') END
  ));
END $$;

-- The message of a job's latest failed attempt since it was last retried by hand, or null if there is none.
CREATE FUNCTION retried_error(p_tenant int, p_id bigint, p_meta jsonb) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT coalesce(error ->> 'message', '') FROM storejobs.attempt_errors
  WHERE tenant = p_tenant AND job = p_id AND attempt > coalesce((p_meta ->> 'spent')::int, 0)
    AND error ->> 'code' IS DISTINCT FROM 'job_interrupted'
    AND NOT (p_meta ? 'parked' AND storejobs.is_past_errors(p_tenant, p_id, p_meta)) IS TRUE
  ORDER BY no DESC LIMIT 1
$$;

-- A job's error, with what masked-error.ts needs to mask it.
CREATE FUNCTION error_to_mask(p_tenant int, p_id bigint, p_message text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  j job := (
    SELECT (id, created_at, run_at, tenant, type, attempts, priority, data, meta)::job FROM history_failed
    WHERE id = p_id AND tenant + 0 = p_tenant
  );
  v_fields jsonb;
BEGIN
  IF j.id IS NULL THEN
    j := (SELECT job FROM live_jobs(p_tenant, ARRAY[p_id]));
  END IF;
  v_fields := (SELECT to_jsonb(secret_fields) FROM job_types WHERE no = j.type) || coalesce(j.meta -> 'secretFields', '[]');
  RETURN json_build_object(
    'message', p_message, 'secretFields', v_fields,
    'stepSecrets', CASE WHEN j.meta ? 'waits' THEN step_secrets(p_tenant, p_id, v_fields) END,
    'data', CASE WHEN v_fields <> '[]' THEN (SELECT * FROM data_of(p_tenant, p_id, j.created_at, j.data, j.meta)) END
  );
END $$;

-- A store's latest p_most failed jobs, and the retrying ones among the p_most that have had the latest errors, by type
-- and cause. It gives the p_groups largest groups, and leaves out the types in p_hidden.
CREATE FUNCTION failure_groups(p_tenant int, p_most int, p_groups int, p_hidden int[])
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  c_most_errors CONSTANT int := p_most * 5;
BEGIN
  RETURN (
    WITH failed AS MATERIALIZED (
      SELECT type, id, coalesce(error, '') AS error, finished_at AS at FROM history_failed
      WHERE tenant = p_tenant AND type <> ALL (p_hidden) ORDER BY finished_at DESC LIMIT p_most
    ), latest_error AS MATERIALIZED (
      SELECT job, at FROM attempt_errors WHERE tenant = p_tenant AND coalesce(type, 0) <> ALL (p_hidden)
      ORDER BY at DESC LIMIT c_most_errors
    ), erred AS MATERIALIZED (
      SELECT job FROM latest_error GROUP BY job ORDER BY max(at) DESC LIMIT p_most
    ), unfinished AS MATERIALIZED (
      SELECT ARRAY(SELECT job FROM erred EXCEPT SELECT id FROM failed) AS ids
    ), retrying AS MATERIALIZED (
      SELECT (live.job).type, (live.job).id, retried_error(p_tenant, (live.job).id, (live.job).meta) AS error, tried.*
      FROM unfinished, live_jobs(p_tenant, unfinished.ids) live, LATERAL (
        SELECT min(at) AS first_at, max(at) AS last_at FROM attempt_errors
        WHERE tenant = p_tenant AND job = (live.job).id AND attempt > coalesce(((live.job).meta ->> 'spent')::int, 0)
      ) tried
      WHERE attempts_of((live.job).attempts, (live.job).meta, live.state) > 0 AND (live.job).type <> ALL (p_hidden)
    ), cause AS MATERIALIZED (
      SELECT type, cause_of(error) AS cause, count(*), count(*) FILTER (WHERE is_retrying) AS retrying,
             min(first_at) AS first_at, max(last_at) AS last_at,
             (array_agg(id ORDER BY last_at DESC, id))[1] AS job, (array_agg(error ORDER BY last_at DESC, id))[1] AS error
      FROM (
        SELECT *, true AS is_retrying FROM retrying WHERE error IS NOT NULL
        UNION ALL
        SELECT *, at, false FROM failed
      ) failure
      GROUP BY 1, 2
    )
    SELECT json_build_object(
      'groups', ARRAY(
        SELECT json_build_object(
          'jobTypeId', t.id, 'name', t.name, 'cause', g.cause, 'error', error_to_mask(p_tenant, g.job, g.error),
          'failed', g.count - g.retrying, 'retrying', g.retrying,
          'firstAt', epoch_ms(g.first_at), 'lastAt', epoch_ms(g.last_at)
        )
        FROM (SELECT * FROM cause ORDER BY count DESC, last_at DESC LIMIT p_groups) g,
          LATERAL (SELECT id, name FROM job_types WHERE no = g.type LIMIT 1) t
        ORDER BY g.count DESC, g.last_at DESC
      ),
      'unshown', (SELECT greatest(count(*) - p_groups, 0) FROM cause),
      'isSample', p_most IN ((SELECT count(*) FROM failed), (SELECT count(*) FROM erred))
        OR (SELECT count(*) FROM latest_error) = c_most_errors
    )
  );
END $$;
