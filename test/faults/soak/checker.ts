import pg from 'pg';
import { routine } from '../../../platform/database/routines.js';
import { FILED, ISOLATED, LIMIT, LIMITED, MAX_ATTEMPTS, RECURRING, STEPPED, TRANSACTIONAL } from './jobs.js';

const IDS_PER_INSERT = 100_000;

/** The jobs that have not ended. */
export const UNFINISHED = `
  SELECT id FROM storejobs.scheduled UNION ALL SELECT id FROM storejobs.awaiting
  UNION ALL SELECT id FROM storejobs.ready UNION ALL SELECT id FROM storejobs.running`;

/** `began` and `ended` are what the run whose outcome was recorded says of itself, by the machine's true clock. */
const READ_RECORD = `
  CREATE TEMPORARY TABLE acknowledged (id bigint, token text);
  CREATE TEMPORARY TABLE job AS
  SELECT h.id, tenant, t.id AS type, state, attempts, created_at, run_at, started_at, meta,
         d.token, d."delayMs" AS delay_ms, coalesce(d.failures, 0) AS failures, d.cancelled,
         to_timestamp((result::json ->> 0)::float8 / 1000) AS began,
         to_timestamp((result::json ->> 1)::float8 / 1000) AS ended
  FROM storejobs.history h JOIN storejobs.job_types t ON t.no = h.type,
       ${routine('data_of')}(tenant, h.id, created_at, h.data, meta) AS stored,
       json_to_record(split_part(stored, chr(31), 1)::json) AS d(token text, "delayMs" int, failures int, cancelled boolean)`;

/** What must not be. Each query gives the ids of what breaks its rule. */
const RULES = {
  lost: `SELECT id FROM acknowledged EXCEPT SELECT id FROM job EXCEPT (${UNFINISHED})`,

  stuck: `${UNFINISHED} UNION ALL SELECT id FROM storejobs.batches WHERE finished_at IS NULL`,

  'ended twice': 'SELECT id FROM job GROUP BY id HAVING count(*) > 1',

  'made twice':
    'SELECT max(id) FROM job WHERE token IS NOT NULL GROUP BY token HAVING count(DISTINCT id) > 1',

  'not what was scheduled': `
    SELECT id FROM acknowledged a JOIN job USING (id)
    WHERE a.token IS NOT NULL AND (a.token IS DISTINCT FROM job.token OR (state = 'cancelled' AND meta ? 'key'))`,

  'wrong outcome': `
    SELECT id FROM job
    WHERE state <> CASE WHEN cancelled THEN 'cancelled' WHEN failures >= ${MAX_ATTEMPTS} THEN 'failed' ELSE 'succeeded' END
      AND (state = 'cancelled' AND (meta ? 'key' OR token LIKE '% label')) IS NOT TRUE`,

  'attempts miscounted': `
    SELECT id FROM job
    WHERE state <> 'cancelled' AND type <> '${TRANSACTIONAL}' 
      AND attempts <> CASE WHEN type = '${STEPPED}' THEN 1 ELSE least(failures + 1, ${MAX_ATTEMPTS}) END`,

  'settled by a run that had lost it': "SELECT id FROM job WHERE began < started_at - interval '1 ms'",

  'started early': `
    SELECT id FROM job WHERE began < greatest(run_at, created_at + delay_ms * interval '1 ms') - interval '1 ms'`,

  'effect not once': `
    SELECT id
    FROM (SELECT id FROM job WHERE type = '${TRANSACTIONAL}' AND state = 'succeeded') done
    FULL JOIN (SELECT job AS id, count(*) FROM effects GROUP BY job) effects USING (id)
    WHERE done.id IS NULL OR count IS DISTINCT FROM 1`,

  'child of a transaction missing': `
    SELECT id FROM job parent
    WHERE type = '${TRANSACTIONAL}' AND NOT EXISTS (SELECT FROM job WHERE token = parent.token || ' child')`,

  'continuation before its parent': `
    SELECT child.id
    FROM job child LEFT JOIN (
      SELECT id, ended FROM job
      UNION ALL
      SELECT (meta ->> 'batch')::bigint, max(ended) FROM job WHERE meta ? 'batch' GROUP BY 1
    ) parent ON parent.id = (child.meta ->> 'after')::bigint
    WHERE child.meta ? 'after' AND (child.began >= parent.ended) IS NOT TRUE`,

  'batch miscounted': `
    SELECT id FROM storejobs.batches
    FULL JOIN (SELECT (meta ->> 'batch')::bigint AS id, count(*) FROM job WHERE meta ? 'batch' GROUP BY 1) members USING (id)
    WHERE (total = count AND succeeded = count AND failed + cancelled = 0) IS NOT TRUE`,

  // A call that was cut off may be committed after the next one, so only acknowledged jobs have an order.
  'out of order': `
    SELECT id FROM (
      SELECT id, began, lag(ended) OVER (PARTITION BY tenant, meta ->> 'order' ORDER BY id) AS turn_at
      FROM job JOIN acknowledged USING (id) WHERE meta ? 'order'
    ) line WHERE began < turn_at`,

  'limit passed': `
    SELECT id FROM (
      SELECT id, sum(change) OVER (PARTITION BY tenant, type ORDER BY at, change) AS running
      FROM job, LATERAL (VALUES (began, 1), (ended, -1)) edge(at, change)
      WHERE type IN ('${LIMITED}', '${FILED}')
    ) edges WHERE running > ${LIMIT}`,

  'file wrong or missing': `
    SELECT id FROM job WHERE type IN ('${FILED}', '${ISOLATED}')
      AND (began IS NULL OR (SELECT count(*) FROM storejobs.job_files f WHERE (f.tenant, f.job) = (job.tenant, job.id)) <> 2)`,

  // A run that began before the step was stored may be one that had lost the job. In a transaction not even that counts.
  'finished step repeated': `
    SELECT job FROM step_runs JOIN storejobs.job_steps USING (job, name) WHERE state = 'succeeded' AND run_began > ended_at
    UNION ALL
    SELECT job FROM (SELECT job, count(*) FROM step_runs WHERE name = 'charge' GROUP BY job) charged
    FULL JOIN (SELECT job FROM storejobs.job_steps WHERE name = 'charge' AND state = 'succeeded') finished USING (job)
    WHERE count IS DISTINCT FROM 1 OR finished.job IS NULL`,

  'event missed': `
    SELECT s.job FROM storejobs.job_steps s LEFT JOIN job ON job.id = s.job
    WHERE kind = 'event' AND cancelled IS NOT TRUE AND (s.data::json ->> 'token' = token) IS NOT TRUE`,

  'undo skipped or out of turn': `
    SELECT id FROM job JOIN storejobs.job_steps s ON s.job = job.id AND s.kind = 'run' AND s.state = 'succeeded'
    LEFT JOIN (SELECT job, substr(name, 6) AS name, min(no) FROM step_runs WHERE name LIKE 'undo %' GROUP BY 1, 2) undone
      ON (undone.job, undone.name) = (s.job, s.name)
    GROUP BY id, job.state
    HAVING count(undone.min) <> CASE WHEN job.state = 'succeeded' THEN 0 ELSE count(*) END
      OR min(undone.min) FILTER (WHERE s.name = 'reserve') < min(undone.min) FILTER (WHERE s.name = 'charge')`,

  'occurrence made twice': `
    SELECT max(id) FROM job WHERE type = '${RECURRING}' GROUP BY tenant, date_trunc('second', run_at) HAVING count(*) > 1`,

  'occurrence skipped unseen': `
    SELECT min(run.id) FROM (
      SELECT id, tenant, run_at - lag(run_at) OVER (PARTITION BY tenant ORDER BY run_at) AS gap
      FROM job WHERE type = '${RECURRING}'
    ) run JOIN storejobs.schedules USING (tenant)
    WHERE gap > interval '1 s' GROUP BY tenant, skips HAVING count(*) > skips`,
};

/** The names of the rules. */
export const RULE_NAMES = Object.keys(RULES);

const TOTALS = `
  SELECT count(*)::int AS ended, sum(attempts)::int AS attempts,
         count(*) FILTER (WHERE state = 'succeeded')::int AS succeeded,
         count(*) FILTER (WHERE state = 'failed')::int AS failed,
         count(*) FILTER (WHERE state = 'cancelled')::int AS cancelled,
         count(*) FILTER (WHERE type = '${RECURRING}')::int AS occurrences,
         count(*) FILTER (WHERE meta ? 'after')::int AS continuations,
         (SELECT count(*)::int FROM storejobs.batches) AS batches,
         (SELECT count(*)::int FROM storejobs.job_steps WHERE name <> '') AS steps,
         (SELECT count(*)::int FROM storejobs.job_steps WHERE undo = 'done') AS undos,
         (SELECT count(*)::int FROM effects) AS effects
  FROM job`;

/**
 * Reads the record in one snapshot. Gives its totals, and for each rule that is broken, the ids that break it.
 * `damage` is SQL to run first, for testing the rules. It is rolled back.
 */
export async function check(url, acknowledged, { damage = '', rules = RULE_NAMES } = {}) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    await client.query(
      `BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL work_mem = '256MB'; SET LOCAL jit = off`,
    );
    await client.query(`${damage}; ${READ_RECORD}`);
    for (let from = 0; from < acknowledged.length; from += IDS_PER_INSERT) {
      const some = acknowledged.slice(from, from + IDS_PER_INSERT);
      await client.query('INSERT INTO acknowledged SELECT * FROM unnest($1::bigint[], $2::text[])', [
        some.map(({ id }) => id),
        some.map(({ token }) => token),
      ]);
    }
    await client.query('ANALYZE job, acknowledged');

    const broken = {};
    for (const name of rules) {
      const { rows } = await client.query({ text: RULES[name], rowMode: 'array' });
      if (rows.length > 0) broken[name] = rows.flat();
    }
    return { broken, totals: (await client.query(TOTALS)).rows[0] };
  } finally {
    await client.end();
  }
}
