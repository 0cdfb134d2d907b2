import type { JobState } from '../contract/job.js';
import { sqlState } from '../database/database-errors.js';
import type { Database } from '../database/database.js';
import { routine } from '../database/routines.js';
import { type Bind, jobConditions, type JobFilter } from './job-conditions.js';

/** A filter that no index serves reads through the store's jobs, for this long at most. */
export const SEARCH_TIMEOUT_SECONDS = 10;
const QUERY_CANCELED = '57014';

const LIVE_TABLES: Partial<Record<JobState, string>> = {
  scheduled: 'scheduled',
  awaiting: 'awaiting',
  enqueued: 'ready',
  processing: 'running',
};

/** Statistics cannot follow the queue's tables, so each is read in its index's order until the page is full. */
const PLANNER_SETTINGS = `
  SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
  SET LOCAL jit = off; SET LOCAL statement_timeout = '${SEARCH_TIMEOUT_SECONDS}s'`;

/** How far a listing has got: through unfinished jobs by id, and through finished ones by time and id. */
export interface JobPosition {
  live?: string | undefined;
  finished?: { micros: string; id: string } | undefined;
}

/** A job in a list. */
export interface ListedJob {
  id: string;
  state: JobState;
  finished: boolean;
  jobTypeId: string;
  name: string;
  /** Its type's, and those of the event that made it. */
  secretFields: string[];
  /** JSON. Null if it is too large for a list, or was not asked for. */
  data: string | null;
  attempts: number;
  error: string | null;
  dueAt: Date;
  /** When it ended or, until then, when it was made. */
  at: Date;
  /** The same, without the rounding of a `Date`. */
  micros: string;
}

/** What to read. Without `details`, rows come without their data and errors. */
export interface JobQuery {
  filter: JobFilter;
  after: JobPosition;
  limit: number;
  details: boolean;
}

function columns(state: JobState, time: string, error: string): string {
  return `j.id, '${state}' AS state, j.type, j.created_at, j.data, j.meta, j.attempts, j.run_at, ${time} AS at, ${error} AS error`;
}

function liveJobs(state: JobState, { filter, after, limit }: JobQuery, bind: Bind): string {
  const conditions = ['j.tenant = $1', ...jobConditions(filter, 'j.created_at', bind)];
  if (after.live) conditions.push(`j.id < ${bind(after.live)}`);
  if (state === 'enqueued') conditions.push('j.type = lane.type', 'j.priority = lane.priority');
  if (filter.ids) conditions.push('j.id = wanted.id');
  const newest = `
    SELECT ${columns(state, 'j.created_at', 'NULL')} FROM storejobs.${LIVE_TABLES[state]} j
    WHERE ${conditions.join(' AND ')}
    ORDER BY j.id DESC LIMIT ${limit}`;
  // Ids are looked up one by one. Given them all at once, the planner may take the store for small and read it through.
  const sources = [
    ...(state === 'enqueued' ? [`(SELECT * FROM ${routine('lanes_of')}($1) OFFSET 0) lane`] : []),
    ...(filter.ids ? [`unnest(${bind([...new Set(filter.ids)])}::bigint[]) wanted(id)`] : []),
    `LATERAL (${newest}) job`,
  ];
  return `SELECT job.* FROM ${sources.join(', ')}`;
}

function finishedJobs(state: JobState, { filter, after, limit }: JobQuery, bind: Bind): string {
  // "+ 0" makes the planner find given ids through their own index, instead of reading the store's history.
  const conditions = [
    filter.ids ? `j.id = ANY (${bind(filter.ids)}) AND j.tenant + 0 = $1` : 'j.tenant = $1',
    ...jobConditions(filter, 'j.finished_at', bind),
  ];
  if (filter.batchId) {
    const batch = `FROM storejobs.batches WHERE tenant = $1 AND id = ${bind(filter.batchId)}`;
    conditions.push(`j.finished_at >= (SELECT created_at ${batch})`);
  }
  if (after.finished) {
    const time = `timestamptz 'epoch' + ${bind(`${after.finished.micros} microseconds`)}::interval`;
    conditions.push(
      `j.finished_at <= ${time}`,
      `(j.finished_at < ${time} OR j.id < ${bind(after.finished.id)})`,
    );
  }
  return `
    SELECT ${columns(state, 'j.finished_at', 'j.error')} FROM storejobs.history_${state} j
    WHERE ${conditions.join(' AND ')}
    ORDER BY j.finished_at DESC, j.id DESC LIMIT ${limit}`;
}

function statement(query: JobQuery, bind: Bind): string | undefined {
  const { filter, limit, details } = query;
  const states = filter.states.filter((state) => !filter.cause || state === 'failed' || state in LIVE_TABLES);
  const live = states.filter((state) => state in LIVE_TABLES).map((state) => liveJobs(state, query, bind));
  const finished = states
    .filter((state) => !(state in LIVE_TABLES))
    .map((state) => finishedJobs(state, query, bind));
  const stream = (parts: string[], isFinished: boolean, order: string) =>
    parts.length > 0 &&
    `(SELECT *, ${isFinished} AS finished, row_number() OVER (ORDER BY ${order}) AS place
      FROM ((${parts.join(') UNION ALL (')})) job ORDER BY ${order} LIMIT ${limit})`;
  const streams = [stream(live, false, 'id DESC'), stream(finished, true, 'at DESC, id DESC')].filter(
    Boolean,
  );
  if (streams.length === 0) return undefined;

  return `
    SELECT job.id, state, finished, t.id AS "jobTypeId", t.name, attempts, run_at AS "dueAt", at,
           to_jsonb(t.secret_fields) || coalesce(meta -> 'secretFields', '[]') AS "secretFields",
           (extract(epoch FROM at) * 1000000)::bigint AS micros,
           CASE WHEN ${details} THEN (
             SELECT text FROM ${routine('data_of')}($1, job.id, created_at, data, meta) text
             WHERE octet_length(text) <= 8192
           ) END AS data,
           CASE WHEN NOT ${details} THEN NULL WHEN finished OR attempts = 0 THEN error ELSE (
             SELECT e.error ->> 'message' FROM storejobs.attempt_errors e
             WHERE e.tenant = $1 AND e.job = job.id ORDER BY e.no DESC LIMIT 1
           ) END AS error
    FROM (${streams.join(' UNION ALL ')}) job JOIN storejobs.job_types t ON t.no = job.type
    ORDER BY place`;
}

/**
 * Up to `limit` unfinished jobs and as many finished ones, each kind in its order. Jobs move between tables,
 * so all are read in one statement. `undefined` if that took too long.
 */
export async function listJobs(
  database: Database,
  tenantId: string,
  query: JobQuery,
): Promise<ListedJob[] | undefined> {
  const values: unknown[] = [];
  const sql = statement(query, (value) => `$${values.push(value) + 1}`);
  if (sql === undefined) return [];
  try {
    return await database.atomically(async (session) => {
      await session.query(PLANNER_SETTINGS);
      const [store] = await session.query<{ no: number | null }>(`SELECT ${routine('tenant_no')}($1) AS no`, [
        tenantId,
      ]);
      return session.query<ListedJob>(sql, [store!.no, ...values]);
    });
  } catch (error) {
    if (sqlState(error) === QUERY_CANCELED) return undefined;
    throw error;
  }
}

/** The database's clock, which is the one that stamps jobs, rounded up to the next millisecond. */
export async function databaseTime(database: Database): Promise<Date> {
  const [row] = await database.query<{ now: Date }>(`SELECT now() + interval '1 ms' AS now`);
  return row!.now;
}
