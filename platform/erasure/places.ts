// Every column that can hold a customer's values. A test compares this with the database's catalogue.
import type { ErasureCounts } from '../contract/erasure.js';
import { routine } from '../database/routines.js';
import {
  ALERT,
  ALERT_DATA,
  ANSWER,
  AUDIT_VALUE,
  DATA,
  type Format,
  KEY,
  KEY_LIST,
  META,
  RECORD,
  RESULT,
  STEP_RESULT,
  TEXT,
  UNIQUE_KEY,
} from './formats.js';

/**
 * Some columns of a table. In its SQL the row is `t`, `given.store` is the store's id, and `given.hidden` has the types
 * that merchants may not see.
 */
export interface Place {
  readonly table: string;
  /** The columns that follow the store in an index, to read it in parts by. A small table has none. */
  readonly walk?: readonly string[];
  readonly rowsAtOnce?: number;
  readonly where?: string;
  readonly columns: Readonly<Record<string, Format>>;
  /** SQL for a text that its formats need. */
  readonly detail?: string;
  /** By default the columns are rewritten. A row that is to `await` is about to be dealt with by something else. */
  readonly fate?: 'delete' | 'await';
  /** SQL for the ids of the jobs that the row belongs to. */
  readonly jobs?: string;
  /** The columns that those jobs work from. They stay as they are until the jobs have ended. */
  readonly inputs?: readonly string[];
  /** SQL for the ids of jobs that the row is only about. Its keys are the customer's if all those jobs are. */
  readonly owners?: string;
  /**
   * For a row that has other rows' keys, and keeps them while any of those does. A `tracked` key is needed for nothing
   * else. A `repeated` one goes only with a sign that it is the customer's.
   */
  readonly keys?: 'tracked' | 'repeated';
  /** SQL for whether merchants may not know of a row that neither belongs to jobs nor is counted. */
  readonly hidden?: string;
  /** SQL for the type of the jobs that the row goes on making. Deleting it needs the right to cancel those. */
  readonly makes?: string;
  /** The count that the row adds to, with SQL for its id, which may be null, and for whether merchants may not know of it. */
  readonly counted?: { kind: keyof ErasureCounts; ref: string; hidden: string };
}

const ITS_JOB = 'ARRAY[t.job]';

const ofItsEvent = (value: string) =>
  `(SELECT ${value} FROM storejobs.events e WHERE e.tenant = t.tenant AND e.id = -t.id)`;

const JOBS_IN_ANSWER = `${routine('jobs_in_answer')}(t.answer)`;

/** These come before the unfinished jobs, so that they make no more. */
export const SOURCES: readonly Place[] = [
  {
    table: 'schedules',
    walk: ['id'],
    where: 't.base IS NOT NULL',
    columns: { id: KEY, label: TEXT, data: DATA },
    fate: 'delete',
    // What a store has added by itself is its own to remove.
    makes: `CASE WHEN t.owner IS DISTINCT FROM 'store' THEN t.type END`,
    counted: { kind: 'schedules', ref: 'hashtext(t.id)', hidden: 't.type = ANY (given.hidden)' },
  },
];

/** These come after the unfinished jobs, which by then have been cancelled. A place with `keys` comes after those whose keys it has. */
export const RECORDS: readonly Place[] = [
  {
    table: 'job_checkpoints',
    walk: ['job'],
    rowsAtOnce: 500,
    columns: { checkpoint: RESULT },
    jobs: ITS_JOB,
    inputs: ['checkpoint'],
  },
  {
    table: 'job_steps',
    walk: ['job', 'name'],
    rowsAtOnce: 1000,
    columns: { name: UNIQUE_KEY, result: STEP_RESULT, error: RECORD, asked: RECORD, data: DATA },
    detail: 't.kind',
    jobs: ITS_JOB,
    inputs: ['name', 'result', 'asked', 'data'],
  },
  {
    // An event shares its row with all its jobs.
    table: 'job_data',
    walk: ['id'],
    rowsAtOnce: 200,
    columns: { data: DATA },
    jobs: 'coalesce(t.jobs, ARRAY[t.id])',
    inputs: ['data'],
    counted: {
      kind: 'events',
      ref: ofItsEvent('e.id'),
      hidden: ofItsEvent(`${routine('is_event_hidden')}(e.types, given.hidden)`),
    },
  },
  {
    table: 'history',
    walk: ['finished_at'],
    columns: { data: DATA, meta: META, result: RESULT, error: TEXT },
    jobs: 'ARRAY[t.id]',
    inputs: ['data', 'meta'],
  },
  {
    table: 'job_files',
    walk: ['job'],
    columns: { name: UNIQUE_KEY, file_name: TEXT, content_type: TEXT },
    jobs: ITS_JOB,
  },
  { table: 'attempt_errors', walk: ['job', 'no'], columns: { error: RECORD }, jobs: ITS_JOB },
  { table: 'job_logs', walk: ['job', 'no'], columns: { message: TEXT }, jobs: ITS_JOB },
  { table: 'job_progress', walk: ['job'], columns: { progress: RECORD }, jobs: ITS_JOB },
  {
    table: 'job_keys',
    walk: ['type', 'key'],
    columns: { key: KEY },
    fate: 'delete',
    keys: 'tracked',
    jobs: 'ARRAY[t.job, t.ahead]',
    inputs: ['key'],
  },
  {
    table: 'order_turns',
    walk: ['key'],
    columns: { key: KEY },
    fate: 'delete',
    keys: 'tracked',
    jobs: `ARRAY[t.job, (SELECT id FROM ${routine('first_in_line')}(t.tenant, t.key, 0))]`,
    inputs: ['key'],
  },
  {
    table: 'follow_ups',
    columns: { keys: KEY_LIST },
    keys: 'tracked',
    detail: 'to_json(t.keys)::text',
    fate: 'await',
  },
  {
    table: 'batches',
    walk: ['id'],
    columns: { name: KEY, meta: META },
    owners: 'ARRAY(SELECT job FROM storejobs.batch_members WHERE tenant = t.tenant AND batch = t.id)',
    counted: { kind: 'batches', ref: 't.id', hidden: 't.types && given.hidden' },
  },
  {
    table: 'events',
    walk: ['id'],
    columns: { data: DATA, meta: META, idempotency_key: UNIQUE_KEY },
    counted: { kind: 'events', ref: 't.id', hidden: `${routine('is_event_hidden')}(t.types, given.hidden)` },
  },
  { table: 'alerts', columns: { data: ALERT }, keys: 'repeated', hidden: 'true' },
  {
    table: 'idempotency_keys',
    walk: ['key'],
    columns: { key: UNIQUE_KEY, answer: ANSWER },
    keys: 'repeated',
    owners: JOBS_IN_ANSWER,
    hidden: `EXISTS (SELECT FROM ${routine('any_jobs')}(t.tenant, ${JOBS_IN_ANSWER}) WHERE type = ANY (given.hidden))`,
  },
  { table: 'schedules', walk: ['id'], columns: { error: TEXT }, hidden: 't.type = ANY (given.hidden)' },
  { table: 'in_process_runs', columns: { error: TEXT }, hidden: 't.type = ANY (given.hidden)' },
  {
    table: 'event_log',
    walk: ['id'],
    columns: { category: TEXT, message: TEXT },
    owners: 'array_remove(ARRAY[t.job], NULL)',
    counted: { kind: 'eventLogLines', ref: 't.id', hidden: 't.type = ANY (given.hidden)' },
  },
  {
    table: 'audit_trail',
    walk: ['id'],
    where: `t.action <> 'store.erase'`,
    columns: { subject: KEY, before: AUDIT_VALUE, after: AUDIT_VALUE },
    keys: 'repeated',
    counted: { kind: 'auditEntries', ref: 't.id', hidden: 't.types && given.hidden' },
  },
];

/** The tables of unfinished jobs. */
export const STAGES = ['scheduled', 'awaiting', 'ready', 'running'];

/** What to read of the rows in those. */
export interface JobColumns extends Pick<Place, 'columns' | 'where'> {
  /** Whether a job that awaits another is also found by data that is stored apart, so that both are cancelled together. */
  readonly readsLargeData?: true;
}

export const UNFINISHED: JobColumns = { columns: { data: DATA, meta: META }, readsLargeData: true };

const IS_ALERT_COPY = `${routine('is_alert_copy')}(given.store, t.id, t.created_at, t.data, t.meta)`;

/** The platform's own jobs that have yet to deliver one of the store's alerts. */
export const UNFINISHED_ALERT_JOBS: JobColumns = { columns: { data: ALERT_DATA }, where: IS_ALERT_COPY };

/** What holds for the keys in every copy of an alert. */
export const IN_ALERT_COPY = { keys: 'repeated' } as const;

/** The other rows of the platform's own that have a copy of one. */
export const ALERT_COPIES: readonly Place[] = [
  { table: 'alerts', columns: { data: ALERT }, where: `t.data ->> 'tenantId' = given.store` },
  { table: 'events', walk: ['id'], columns: { data: ALERT_DATA }, where: IS_ALERT_COPY },
  {
    table: 'job_data',
    walk: ['id'],
    rowsAtOnce: 200,
    columns: { data: ALERT_DATA },
    where: `t.id < 0 AND ${routine('names_store')}(t.data, given.store)`,
  },
  {
    table: 'history',
    walk: ['finished_at'],
    columns: { data: ALERT_DATA, result: RESULT, error: TEXT },
    where: IS_ALERT_COPY,
  },
];
