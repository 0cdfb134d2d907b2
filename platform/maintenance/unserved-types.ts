import type { Queryable } from '../database/session.js';

const JOBS_PER_ROUND = 20_000;
const JOBS_PER_PART = 2000;

/** Every waiting job. No index leads with the type, so queries read the tables through, but only operators ask. */
const WAITING = `(
  SELECT tenant, type, id FROM storejobs.scheduled
  UNION ALL SELECT tenant, type, id FROM storejobs.awaiting
  UNION ALL SELECT tenant, type, id FROM storejobs.ready
)`;

/** Counts the waiting jobs and the schedules of each of these types that has any. */
export async function countLeftovers(database: Queryable, types: readonly number[]) {
  if (types.length === 0) return new Map<number, never>();
  const rows = await database.query<{ type: number; waitingJobs: number; schedules: number }>(
    `SELECT type, sum(jobs)::int AS "waitingJobs", sum(schedules)::int AS schedules
     FROM (
       SELECT type, count(*) AS jobs, 0 AS schedules FROM ${WAITING} job WHERE type = ANY ($1) GROUP BY type
       UNION ALL
       SELECT type, 0, count(*) FROM storejobs.schedules WHERE type = ANY ($1) GROUP BY type
     ) leftover
     GROUP BY type`,
    [types],
  );
  return new Map(rows.map(({ type, ...counts }) => [type, counts]));
}

/**
 * Deletes a type's schedules, and counts them. Its recurrence is forgotten, so that new stores get no schedule and
 * registering it again makes them all anew. A platform-wide one is only marked, or the type would pass for a store's.
 */
export async function removeSchedules(database: Queryable, type: number): Promise<number> {
  const [removed] = await database.query<{ schedules: number }>(
    `WITH forgotten AS (
       UPDATE storejobs.job_types
       SET recurring = CASE WHEN recurring ->> 'scope' = 'platform' THEN recurring || '{"purged": true}' END
       WHERE no = $1
     ), removed AS (DELETE FROM storejobs.schedules WHERE type = $1 RETURNING 1)
     SELECT count(*)::int AS schedules FROM removed`,
    [type],
  );
  return removed!.schedules;
}

/** The ids of a type's waiting jobs, in parts that each belong to one store. */
export async function* waitingJobs(database: Queryable, type: number) {
  for (let after = 0, found = JOBS_PER_ROUND; found === JOBS_PER_ROUND;) {
    const stores = await database.query<{ tenantId: string | null; ids: number[] }>(
      `SELECT store.id AS "tenantId", json_agg(job.id ORDER BY job.id) AS ids
       FROM (SELECT * FROM ${WAITING} job WHERE type = $1 AND id > $2 ORDER BY id LIMIT $3) job
       LEFT JOIN storejobs.tenants store ON store.no = job.tenant
       GROUP BY store.id`,
      [type, after, JOBS_PER_ROUND],
    );
    found = 0;
    for (const { tenantId, ids } of stores) {
      found += ids.length;
      after = Math.max(after, ids.at(-1)!);
      // The jobs of a store that is being removed go with it.
      while (tenantId !== null && ids.length > 0) yield { tenantId, ids: ids.splice(0, JOBS_PER_PART) };
    }
  }
}
