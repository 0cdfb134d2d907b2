import type { JobState } from '../contract/job.js';
import { routine } from '../database/routines.js';
import type { Queryable } from '../database/session.js';

/** What a job server has before it, read in one statement. */
interface PendingWork {
  /** Jobs are running, workflows have yet to move on, alerts to be published or values to be erased. */
  isWorking: boolean;
  hasReadyJobs: boolean;
  /** The integrations that have ready jobs and room for them, such as for a probe. */
  readyIntegrations: [tenant: number, integration: number][];
  hasDueJobs: boolean;
  hasDueSchedules: boolean;
  /** When the next thing becomes due, in milliseconds since the epoch. */
  nextAt: number | null;
}

const PENDING_WORK = `
  WITH lane AS (
    SELECT lane.tenant, t.integration, coalesce(least(allowed.jobs, hold.jobs) > 0, true) AS has_room,
           greatest(
             CASE WHEN allowed.jobs <= 0 THEN now() + allowed.wait_ms * interval '1 ms' END,
             CASE WHEN hold.jobs = 0 THEN hold.until END
           ) AS eases_at
    FROM ${routine('lanes_after')}(0, 0, 0, 2147483647) lane
    JOIN storejobs.tenants store ON store.no = lane.tenant AND store.id IS NOT NULL
    JOIN storejobs.job_types t ON t.no = lane.type
    CROSS JOIN ${routine('allowance')}(lane.tenant, lane.type, lane.priority) allowed
    CROSS JOIN ${routine('room_in_hold')}(lane.tenant, t.integration, lane.priority) hold
    WHERE lane.type = ANY ($1) AND ${routine('stopped_by')}(lane.tenant, lane.type) IS NULL
  ), next AS (
    SELECT least(
             (SELECT min(run_at) FROM storejobs.scheduled),
             (SELECT min(run_at) FROM storejobs.awaiting WHERE meta ->> 'parked' = 'answer')
           ) AS job,
           (
             SELECT min(CASE WHEN planned AND past_spans IS NOT NULL THEN now() ELSE due_at END)
             FROM storejobs.schedules WHERE type = ANY ($1)
           ) AS schedule,
           (SELECT min(eases_at) FROM lane WHERE NOT has_room) AS rate
  )
  SELECT EXISTS (SELECT FROM storejobs.running) OR EXISTS (SELECT FROM storejobs.follow_ups)
           OR EXISTS (SELECT FROM storejobs.alerts)
           OR EXISTS (
             SELECT FROM storejobs.erasures e WHERE finished_at IS NULL AND NOT EXISTS (
               SELECT FROM ${routine('stopping_jobs')}(e.tenant, e.id)
             )
           ) AS "isWorking",
         EXISTS (SELECT FROM lane WHERE has_room) AS "hasReadyJobs",
         to_json(ARRAY(
           SELECT json_build_array(tenant, integration) FROM lane WHERE has_room AND integration IS NOT NULL
         )) AS "readyIntegrations",
         coalesce(job <= now(), false) AS "hasDueJobs",
         coalesce(schedule <= now(), false) AS "hasDueSchedules",
         ceil(extract(epoch FROM least(job, schedule, rate)) * 1000)::float8 AS "nextAt"
  FROM next`;

/** Reads what is pending, leaving out jobs that are held by a suspension or refused settings, or by a disabled or missing plugin. */
export async function readPendingWork(database: Queryable, types: readonly number[]): Promise<PendingWork> {
  return (await database.query<PendingWork>(PENDING_WORK, [types]))[0]!;
}

/** Names a stored job. */
export interface JobAddress {
  tenantId: string;
  id: string;
}

/** The jobs that have started since the gate was opened, in the order of their first starts. */
export function startedJobs(database: Queryable): Promise<JobAddress[]> {
  return database.query(`
    SELECT store.id AS "tenantId", s.id
    FROM storejobs_test.starts s JOIN storejobs.tenants store ON store.no = s.tenant
    GROUP BY store.id, s.id ORDER BY min(s.no)`);
}

/** The job types that have started most often since the gate was opened, and all that are running. */
export function busiestTypes(database: Queryable) {
  return database.query<{ name: string; starts: number; running: string[] }>(`
    SELECT name, starts, running FROM (
      SELECT name, (SELECT count(*)::int FROM storejobs_test.starts WHERE type = t.no) AS starts,
             ARRAY(SELECT id::text FROM storejobs.running WHERE type = t.no ORDER BY running.id LIMIT 5) AS running
      FROM storejobs.job_types t
    ) types
    WHERE starts > 0 OR running <> '{}'
    ORDER BY starts DESC`);
}

/** Every job that meets the conditions given, oldest first. */
export function allJobs(
  database: Queryable,
  { tenantId, type, state }: { tenantId?: string; type?: number; state?: JobState },
): Promise<JobAddress[]> {
  return database.query(
    `SELECT store.id AS "tenantId", job.id
     FROM (
       SELECT tenant, type, id, state FROM storejobs.history
       UNION ALL SELECT tenant, type, id, 'processing' FROM storejobs.running
       UNION ALL SELECT tenant, type, id, 'enqueued' FROM storejobs.ready
       UNION ALL SELECT tenant, type, id, 'scheduled' FROM storejobs.scheduled
       UNION ALL SELECT tenant, type, id, 'awaiting' FROM storejobs.awaiting
     ) job JOIN storejobs.tenants store ON store.no = job.tenant
     WHERE store.id = coalesce($1, store.id) AND type = coalesce($2, type) AND state = coalesce($3, state)
     ORDER BY job.id`,
    [tenantId, type, state],
  );
}
