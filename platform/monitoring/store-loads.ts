import type { Tenant } from '../contract/tenant.js';
import type { Database } from '../database/database.js';
import { routine } from '../database/routines.js';
import type { Queryable } from '../database/session.js';
import { CONCERN_KINDS, type ConcernKind } from './store-health.js';

/** The latest survey of every store's load. */
export interface Survey {
  takenAt: Date;
  ageMs: number;
  tookMs: number;
  stores: number;
  enqueued: number;
  processing: number;
  /** Failed attempts in the last 24 hours. */
  failures: number;
}

/** One store's load at the latest survey. */
export interface StoreLoad extends Tenant {
  enqueued: number;
  /** How long its oldest enqueued job had been due. */
  waitMs: number | null;
  processing: number;
  failures: number;
  /** At the latest check of its health, the gravest first. */
  concerns: ConcernKind[];
}

const ORDERS = {
  backlog: 'enqueued DESC, failures DESC',
  wait: 'oldest_due NULLS LAST',
  failures: 'failures DESC',
  health: 'no IN (SELECT tenant FROM storejobs.concerns) DESC, oldest_due NULLS LAST, failures DESC',
  name: 'lower(name)',
};

/** What stores can be ranked by. */
export type Ranking = keyof typeof ORDERS;
export const RANKINGS = Object.keys(ORDERS) as Ranking[];

const SURVEY = `
  WITH queue AS MATERIALIZED (
    SELECT tenant, type, count(*), min(greatest(run_at, created_at)) AS oldest_due
    FROM storejobs.ready GROUP BY tenant, type
  ), loads AS (
    INSERT INTO storejobs.store_loads
    SELECT tenant, sum(enqueued), min(oldest_due), sum(processing), sum(failures)
    FROM (
      SELECT tenant, count AS enqueued, oldest_due, 0 AS processing, 0 AS failures FROM queue
      UNION ALL
      SELECT tenant, 0, NULL, count(*), 0 FROM storejobs.running GROUP BY tenant
      UNION ALL
      SELECT store.no, 0, NULL, 0, failed.count
      FROM storejobs.tenants store, LATERAL (
        SELECT count(*) FROM storejobs.attempt_errors
        WHERE tenant = store.no AND at > now() - interval '24 hours' AND error ->> 'code' IS DISTINCT FROM 'job_interrupted'
      ) failed
      WHERE failed.count > 0
    ) part
    GROUP BY tenant
  )
  UPDATE storejobs.load_survey SET taken_at = now(), waiting_by_type = (
    SELECT coalesce(jsonb_object_agg(type, count), '{}')
    FROM (
      SELECT type, sum(count) AS count
      FROM (
        SELECT type, count FROM queue
        UNION ALL SELECT type, count(*) FROM storejobs.scheduled GROUP BY type
        UNION ALL SELECT type, count(*) FROM storejobs.awaiting GROUP BY type
      ) part
      GROUP BY type
    ) waiting
  )`;

/** Counts every store's load into `store_loads`, unless a node is doing so or has done within `unlessWithinMs`. */
export function surveyLoads(database: Database, unlessWithinMs: number): Promise<void> {
  return database.atomically(async (session) => {
    const due = await session.query(
      `SELECT FROM storejobs.load_survey WHERE taken_at <= clock_timestamp() - $1 * interval '1 ms' FOR UPDATE SKIP LOCKED`,
      [unlessWithinMs],
    );
    if (due.length === 0) return;
    await session.query('SET LOCAL jit = off; DELETE FROM storejobs.store_loads');
    await session.query(SURVEY);
    await session.query('UPDATE storejobs.load_survey SET took = clock_timestamp() - now()');
  });
}

/** The survey's age and totals. */
export async function readSurvey(database: Queryable): Promise<Survey> {
  const [survey] = await database.query<Survey>(`
    SELECT taken_at AS "takenAt", date_part('epoch', now() - taken_at) * 1000 AS "ageMs",
           date_part('epoch', took) * 1000 AS "tookMs",
           (SELECT count(*)::int FROM storejobs.tenants WHERE id IS NOT NULL AND no <> 0) AS stores, total.*
    FROM storejobs.load_survey, (
      SELECT coalesce(sum(enqueued), 0)::float8 AS enqueued, coalesce(sum(processing), 0)::float8 AS processing,
             coalesce(sum(failures), 0)::float8 AS failures
      FROM storejobs.store_loads
    ) total`);
  return survey!;
}

/** The stores whose name or id contains `search`, the most troubled first. */
export function rankStores(
  database: Queryable,
  { ranking, search, offset, limit }: { ranking: Ranking; search: string; offset: number; limit: number },
): Promise<StoreLoad[]> {
  return database.query<StoreLoad>(
    `SELECT store.*, ARRAY(
       SELECT kind FROM storejobs.concerns WHERE tenant = store.no GROUP BY kind ORDER BY array_position($4, kind)
     ) AS concerns
     FROM (
       SELECT no, id, name, time_zone AS "timeZone", suspended, max_concurrency AS "maxConcurrency", weight,
              coalesce(enqueued, 0)::float8 AS enqueued, coalesce(processing, 0)::float8 AS processing,
              coalesce(failures, 0)::float8 AS failures,
              date_part('epoch', (SELECT taken_at FROM storejobs.load_survey) - oldest_due) * 1000 AS "waitMs"
       FROM storejobs.tenants LEFT JOIN storejobs.store_loads ON tenant = no
       WHERE id IS NOT NULL AND no <> 0
         AND (strpos(lower(name), lower($1)) > 0 OR strpos(lower(id COLLATE "default"), lower($1)) > 0)
       ORDER BY ${ORDERS[ranking]}, id
       OFFSET $2 LIMIT $3
     ) store`,
    [search, offset, limit, CONCERN_KINDS],
  );
}

/** A type that no live node runs, with its schedules and the jobs that waited at the latest survey. */
export interface UnservedType {
  jobTypeId: string;
  name: string;
  description: string;
  waitingJobs: number;
  schedules: number;
}

/** The types that no live node runs, and that still have waiting jobs or schedules. */
export function unservedTypes(database: Queryable): Promise<UnservedType[]> {
  return database.query<UnservedType>(`
    SELECT * FROM (
      SELECT id AS "jobTypeId", name, description,
             coalesce((SELECT waiting_by_type ->> no::text FROM storejobs.load_survey)::float8, 0) AS "waitingJobs",
             (SELECT count(*)::int FROM storejobs.schedules WHERE type = t.no) AS schedules
      FROM storejobs.job_types t
      WHERE NOT ${routine('is_served')}(no)
      OFFSET 0
    ) type
    WHERE "waitingJobs" > 0 OR schedules > 0
    ORDER BY name`);
}
