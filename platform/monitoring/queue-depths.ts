import type { JobState } from '../contract/job.js';
import type { Queryable } from '../database/session.js';

/** One job type's unfinished work, over all stores. */
export interface TypeDepth {
  name: string;
  jobs: Partial<Record<JobState, number>> | null;
  /** How long its oldest enqueued job has been due, leaving out stores where it is held on purpose. */
  oldestWaitSeconds: number;
  /** How long its most overdue schedule has been waiting for a job server. */
  overdueSeconds: number;
}

/** Reads every unfinished job. Types that share a name are taken together. */
export function queueDepths(database: Queryable): Promise<TypeDepth[]> {
  return database.query<TypeDepth>(`
    WITH lane AS MATERIALIZED (
      SELECT tenant, type, count(*), min(greatest(run_at, created_at)) AS due FROM storejobs.ready GROUP BY 1, 2
    ), depth AS (
      SELECT name, state, sum(count) AS count
      FROM (
        SELECT type, 'enqueued' AS state, count FROM lane
        UNION ALL SELECT type, 'scheduled', count(*) FROM storejobs.scheduled GROUP BY 1
        UNION ALL SELECT type, 'awaiting', count(*) FROM storejobs.awaiting GROUP BY 1
        UNION ALL SELECT type, 'processing', count(*) FROM storejobs.running GROUP BY 1
      ) part
      JOIN storejobs.job_types ON no = type
      GROUP BY 1, 2
    ), wait AS (
      SELECT type, min(due) AS due FROM lane
      WHERE tenant NOT IN (SELECT no FROM storejobs.tenants WHERE suspended)
        AND (tenant, type) NOT IN (SELECT tenant, type FROM storejobs.disabled_plugins)
      GROUP BY 1
    )
    SELECT t.name,
           (SELECT json_object_agg(state, count) FROM depth WHERE name = t.name) AS jobs,
           greatest(date_part('epoch', now() - min(wait.due)), 0) AS "oldestWaitSeconds",
           greatest(date_part('epoch', now() - min(next.due)), 0) AS "overdueSeconds"
    FROM storejobs.job_types t
    LEFT JOIN wait ON wait.type = t.no
    LEFT JOIN LATERAL (
      SELECT min(due_at) AS due FROM storejobs.schedules
      WHERE type = t.no AND t.recurring ->> 'context' IS DISTINCT FROM 'InProcess'
    ) next ON true
    GROUP BY t.name`);
}
