import type { JobState } from '../contract/job.js';
import { sqlState } from '../database/database-errors.js';
import type { Database } from '../database/database.js';
import { routine } from '../database/routines.js';
import type { Queryable } from '../database/session.js';
import { type Bind, isByStateAlone, jobConditions, type RowFilter } from './job-conditions.js';
import type { JobPosition } from './job-position.js';
import type { StepSecrets } from './step-secrets.js';
import { StoreJobsError } from '../contract/errors.js';
import { defineRoutine } from '../database/define-routine.js';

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

/** A search that read through a store's jobs for too long. */
export class SearchTimeout extends StoreJobsError {
  constructor() {
    super(
      'invalid_option',
      `The search took more than ${SEARCH_TIMEOUT_SECONDS} s. Narrow it by state or time.`,
    );
  }
}

/** A job as `listed_job` gives it. Data is as it is stored. */
export type ListedRow = [
  id: number,
  state: JobState,
  jobTypeId: string,
  name: string,
  attempts: number,
  dueAt: number,
  micros: number,
  secretFields: string[] | null,
  data: string | null,
  preview: string | null,
  error: string | null,
  undoing: 'failed' | 'cancelled' | null,
  undoFailed: boolean | null,
  stepSecrets: StepSecrets | null,
];

const latestJobs = defineRoutine('latest_jobs', {
  tenantId: 'tenant',
  states: 'text[] of words',
  liveBefore: 'bigint?',
  finishedMicros: 'text?',
  finishedBefore: 'bigint?',
  limit: 'int',
  details: 'boolean',
  hidden: 'int[]',
}).returning<ListedRow[]>();

/** Whether jobs in this state are in history. */
export const isFinished = (state: JobState) => !(state in LIVE_TABLES);

/** What to read. Without `details`, rows come without their data and errors. */
export interface JobQuery {
  filter: RowFilter;
  after: JobPosition;
  limit: number;
  details: boolean;
}

function columns(state: JobState, time: string, error: string): string {
  return `j.id, '${state}'::text AS state, j.type, j.created_at, j.data, j.meta, j.attempts, j.run_at, ${time} AS at, ${error}::text AS error`;
}

function liveJobs(state: JobState, { filter, after, limit }: JobQuery, bind: Bind): string {
  const conditions = ['j.tenant = $1', ...jobConditions(filter, state, false, bind)];
  if (after.live) conditions.push(`j.id < ${bind(after.live)}`);
  if (state === 'enqueued') conditions.push('j.type = lane.type', 'j.priority = lane.priority');
  if (filter.ids) conditions.push('j.id = wanted.id');
  const newest = `
    SELECT ${columns(state, 'j.created_at', 'NULL')} FROM storejobs.${LIVE_TABLES[state]} j
    WHERE ${conditions.join(' AND ')}
    ORDER BY j.id DESC LIMIT ${limit}`;
  const lanes = () =>
    `SELECT * FROM ${routine('lanes_of')}($1) WHERE type <> ALL (${bind(filter.hidden ?? [])}::int[])`;
  // Ids are looked up one by one. Given them all at once, the planner may take the store for small and read it through.
  const sources = [
    ...(state === 'enqueued' ? [`(${lanes()} OFFSET 0) lane`] : []),
    ...(filter.ids ? [`unnest(${bind([...new Set(filter.ids)])}::bigint[]) wanted(id)`] : []),
    `LATERAL (${newest}) job`,
  ];
  return `SELECT job.* FROM ${sources.join(', ')}`;
}

function finishedJobs(state: JobState, { filter, after, limit }: JobQuery, bind: Bind): string {
  // "+ 0" makes the planner find given ids through their own index, instead of reading the store's history.
  const conditions = [
    filter.ids ? `j.id = ANY (${bind(filter.ids)}) AND j.tenant + 0 = $1` : 'j.tenant = $1',
    ...jobConditions(filter, state, true, bind),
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

/** A statement for each state in which the filter can find jobs. */
function eachState(query: JobQuery, bind: Bind) {
  const states = query.filter.states.filter(
    (state) => !query.filter.cause || state === 'failed' || !isFinished(state),
  );
  return {
    live: states.filter((state) => !isFinished(state)).map((state) => liveJobs(state, query, bind)),
    finished: states.filter(isFinished).map((state) => finishedJobs(state, query, bind)),
  };
}

const unionOf = (parts: string[]) => `((${parts.join(') UNION ALL (')}))`;

function listing(query: JobQuery, bind: Bind): string | undefined {
  const { live, finished } = eachState(query, bind);
  const stream = (parts: string[], order: string) =>
    parts.length > 0 ? [`SELECT * FROM ${unionOf(parts)} job ORDER BY ${order} LIMIT ${query.limit}`] : [];
  const streams = [...stream(live, 'id DESC'), ...stream(finished, 'at DESC, id DESC')];
  if (streams.length === 0) return undefined;
  return `
    SELECT to_json(ARRAY(
      SELECT listed FROM ${unionOf(streams)} j, ${routine('listed_job')}(
        $1, j.id, j.state, j.type, j.created_at, j.data, j.meta, j.attempts, j.run_at, j.at, j.error, ${query.details}
      ) listed
    ))::text AS answer`;
}

function counting(query: JobQuery, bind: Bind): string | undefined {
  const parts = Object.values(eachState(query, bind)).flat();
  if (parts.length === 0) return undefined;
  return `SELECT count(*)::text AS answer FROM (SELECT FROM ${unionOf(parts)} job LIMIT ${query.limit}) counted`;
}

/** The number by which other tables name a store. Null for an unknown store. */
export async function tenantNumber(database: Queryable, tenantId: string): Promise<number | null> {
  const [store] = await database.query<{ no: number | null }>(`SELECT ${routine('tenant_no')}($1) AS no`, [
    tenantId,
  ]);
  return store!.no;
}

/** Runs the statement that `build` gives, if it gives one, and parses its answer. */
async function answerTo<Answer>(
  database: Database,
  tenantId: string,
  build: (bind: Bind) => string | undefined,
) {
  const values: unknown[] = [];
  const sql = build((value) => `$${values.push(value) + 1}`);
  if (sql === undefined) return undefined;
  try {
    const [row] = await database.atomically(async (session) => {
      await session.query(PLANNER_SETTINGS);
      return session.query<{ answer: string }>(sql, [await tenantNumber(session, tenantId), ...values]);
    });
    return JSON.parse(row!.answer) as Answer;
  } catch (error) {
    throw sqlState(error) === QUERY_CANCELED ? new SearchTimeout() : error;
  }
}

/**
 * The latest `limit` unfinished jobs and as many finished ones, in no order. Jobs move between tables, so all are
 * read in one statement.
 */
export async function listJobs(database: Database, tenantId: string, query: JobQuery): Promise<ListedRow[]> {
  const { filter, after, limit, details } = query;
  if (filter.ids?.length === 0) return [];
  if (!isByStateAlone(filter)) {
    return (await answerTo<ListedRow[]>(database, tenantId, (bind) => listing(query, bind))) ?? [];
  }
  return database.call(latestJobs, {
    tenantId,
    states: filter.states,
    liveBefore: after.live === undefined ? null : Number(after.live),
    finishedMicros: after.finished?.micros,
    finishedBefore: after.finished && Number(after.finished.id),
    limit,
    details,
    hidden: filter.hidden ?? [],
  });
}

/** How many jobs pass a filter, up to `limit`. */
export async function countRows(database: Database, tenantId: string, filter: RowFilter, limit: number) {
  const query = { filter, after: {}, limit, details: false };
  return (await answerTo<number>(database, tenantId, (bind) => counting(query, bind))) ?? 0;
}

/** The database's clock, which is the one that stamps jobs, rounded up to the next millisecond. */
export async function databaseTime(database: Database): Promise<Date> {
  const [row] = await database.query<{ now: Date }>(`SELECT now() + interval '1 ms' AS now`);
  return row!.now;
}
