import type { Queryable } from '../database/session.js';

const JOBS_PER_ROUND = 20_000;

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

/** Deletes a type's schedules, and counts them. */
export async function removeSchedules(database: Queryable, type: number): Promise<number> {
  const [removed] = await database.query<{ schedules: number }>(
    `WITH forgotten AS (UPDATE storejobs.job_types SET recurring = NULL WHERE no = $1),
          removed AS (DELETE FROM storejobs.schedules WHERE type = $1 RETURNING 1)
     SELECT count(*)::int AS schedules FROM removed`,
    [type],
  );
  return removed!.schedules;
}

/** The ids of some of a type's waiting jobs, by store. */
export function someWaitingJobs(database: Queryable, type: number) {
  return database.query<{ tenantId: string; ids: number[] }>(
    `SELECT store.id AS "tenantId", json_agg(job.id) AS ids
     FROM (SELECT * FROM ${WAITING} job WHERE type = $1 LIMIT $2) job
     JOIN storejobs.tenants store ON store.no = job.tenant
     GROUP BY store.id`,
    [type, JOBS_PER_ROUND],
  );
}
