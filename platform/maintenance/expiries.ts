import type { Retention } from '../contract/retention.js';
import { defineRoutine } from '../database/define-routine.js';
import { routine } from '../database/routines.js';
import type { Queryable } from '../database/session.js';

/** How many of a table's disk blocks one DELETE reads. They hold a few thousand rows. */
const BLOCKS_PER_STATEMENT = 64;

/** Which of a table's rows have expired. In `where`, the row is `t`, and `old` is the time that `days` gives. */
interface Expiry {
  readonly table: string;
  readonly days: number;
  readonly where: string;
  /** Whether its rows are jobs or events, whose large data goes with them. */
  readonly ownsData?: true;
  /** Whether its rows are files, whose contents are then left to the sweeper. */
  readonly ownsContent?: true;
  /** A query that is run once. Its one `value` is `$4` in `where`. */
  readonly given?: string;
}

const UNNEEDED_JOB = `t.finished_at < old AND NOT ${routine('is_needed')}(t.tenant, t.id, t.meta)`;
const NO_JOB = `NOT ${routine('job_exists')}(t.tenant, t.job)`;

const FORGET_DATA = `
  RETURNING CASE WHEN ${routine('is_stored_apart')}(data)
    THEN ${routine('forget_data')}(tenant, ${routine('data_id')}(id, meta), created_at) END`;

const RELEASE_CONTENT = `RETURNING ${routine('release_content')}(tenant, content)`;

/** For each store, the oldest unfinished job that may yet wait for an event. Every event since then could be the one. */
const OLDEST_JOBS_THAT_MAY_WAIT = `
  SELECT coalesce(jsonb_object_agg(tenant, id), '{}')::text AS value FROM (
    SELECT tenant, min(id) AS id
    FROM (${['scheduled', 'awaiting', 'ready', 'running'].map((table) => `SELECT tenant, type, id, meta FROM storejobs.${table}`).join(' UNION ALL ')}) job
    WHERE meta ? 'steps' OR type = ANY (ARRAY(SELECT DISTINCT unnest(types) FROM storejobs.wait_shapes))
    GROUP BY tenant
  ) oldest`;

function batchesThat(state: string): string {
  return `t.finished_at < old AND ${routine('batch_state')}(t) = '${state}' AND NOT ${routine('is_awaited')}(t.tenant, t.id)`;
}

/** What expires row by row, which is all but history's daily partitions. Jobs come before their logs and errors. */
export function expiries(keep: Retention): Expiry[] {
  const shortest = Math.min(keep.succeededDays, keep.cancelledDays, keep.failedDays);
  const all: Expiry[] = [
    {
      table: 'history_succeeded_other',
      ownsData: true,
      days: keep.succeededDays,
      where: `t.finished_at < old AND NOT ${routine('is_awaited')}(t.tenant, t.id)`,
    },
    { table: 'history_cancelled', days: keep.cancelledDays, where: UNNEEDED_JOB, ownsData: true },
    { table: 'history_failed', days: keep.failedDays, where: UNNEEDED_JOB, ownsData: true },
    { table: 'batches', days: keep.succeededDays, where: batchesThat('succeeded') },
    { table: 'batches', days: keep.cancelledDays, where: batchesThat('cancelled') },
    { table: 'batches', days: keep.failedDays, where: batchesThat('failed') },
    {
      table: 'batch_members',
      days: shortest,
      where: 'NOT EXISTS (SELECT FROM storejobs.batches WHERE tenant = t.tenant AND id = t.batch OFFSET 0)',
    },
    { table: 'attempt_errors', days: shortest, where: `t.at < old AND ${NO_JOB}` },
    { table: 'job_logs', days: shortest, where: `t.at < old AND ${NO_JOB}` },
    { table: 'job_lookups', days: shortest, where: `t.created_at < old AND ${NO_JOB}` },
    { table: 'job_progress', days: shortest, where: NO_JOB },
    { table: 'job_checkpoints', days: shortest, where: NO_JOB },
    { table: 'job_files', days: shortest, where: NO_JOB, ownsContent: true },
    { table: 'job_steps', days: shortest, where: `t.started_at < old AND ${NO_JOB}` },
    { table: 'merchant_cancellations', days: shortest, where: NO_JOB },
    { table: 'continuations', days: shortest, where: NO_JOB },
    {
      table: 'job_keys',
      days: keep.keysDays,
      where: `t.used_at < old AND NOT ${routine('is_live')}(t.tenant, t.job)`,
    },
    {
      // An ordering key's last turn is needed to refuse the retry of an overtaken job, so it outlasts such jobs.
      table: 'order_turns',
      days: Math.max(keep.failedDays, keep.cancelledDays) + 1,
      where: `t.used_at < old AND ${NO_JOB}`,
    },
    { table: 'dead_nodes', days: 1, where: 't.given_up_at < old' },
    { table: 'rate_starts', days: 0, where: 't.counts_until < old' },
    { table: 'idempotency_keys', days: keep.keysDays, where: 't.created_at < old' },
    { table: 'sent_forms', days: Math.min(keep.keysDays, 1), where: 't.created_at < old' },
    { table: 'counted_jobs', days: 1, where: 't.created_at < old' },
    { table: 'login_attempts', days: 0, where: 't.expires_at < old' },
    {
      table: 'events',
      days: keep.eventsDays,
      where: 't.created_at < old AND (t.last_job >= ($4::jsonb ->> t.tenant::text)::bigint) IS NOT TRUE',
      given: OLDEST_JOBS_THAT_MAY_WAIT,
      ownsData: true,
    },
    {
      table: 'event_marks',
      days: keep.eventsDays,
      where: 'NOT EXISTS (SELECT FROM storejobs.events WHERE tenant = t.tenant AND id = t.event OFFSET 0)',
    },
    // No wait lasts as long as this.
    { table: 'wait_shapes', days: 400, where: 't.used_at < old' },
    { table: 'job_data_kept', days: 0, where: `NOT ${routine('is_data_needed')}(t.tenant, t.id, t.jobs)` },
    { table: 'event_log', days: keep.eventLogDays, where: 't.at < old' },
    { table: 'run_counts', days: keep.statisticsDays, where: 't.starts_at < old' },
    { table: 'erasures', days: keep.auditDays, where: 't.finished_at < old' },
    {
      table: 'erasure_findings',
      days: 0,
      where:
        'NOT EXISTS (SELECT FROM storejobs.erasures WHERE tenant = t.tenant AND id = t.erasure AND finished_at IS NULL)',
    },
    { table: 'audit_trail', days: keep.auditDays, where: 't.at < old' },
  ];
  return all.filter(({ days }) => days < Infinity);
}

/**
 * Deletes a table's expired rows, a few blocks in each step. Going by blocks needs no index, and keeps every
 * transaction short however many or few of the rows have expired.
 */
export async function* expireRows(
  database: Queryable,
  { table, days, where, ownsData, ownsContent, given }: Expiry,
): AsyncGenerator<void> {
  const [size] = await database.query<{ blocks: number }>(
    `SELECT (pg_relation_size($1) / current_setting('block_size')::int)::int AS blocks`,
    [`storejobs.${table}`],
  );
  const values = given === undefined ? [] : await database.query<{ value: string }>(given);
  for (let block = 0; block < size!.blocks; block += BLOCKS_PER_STATEMENT) {
    await database.query(
      `DELETE FROM storejobs.${table}
       WHERE ctid = ANY (ARRAY(
         SELECT t.ctid
         FROM storejobs.${table} t, (SELECT now() - $3::float8 * interval '1 day' AS old) cutoff
         WHERE t.ctid >= $1::tid AND t.ctid < $2::tid AND ${where}
         FOR UPDATE OF t SKIP LOCKED
       ))
       ${ownsData ? FORGET_DATA : ''} ${ownsContent ? RELEASE_CONTENT : ''}`,
      [`(${block},0)`, `(${block + BLOCKS_PER_STATEMENT},0)`, days, ...values.map(({ value }) => value)],
    );
    yield;
  }
}

/** Takes or extends the lease to remove old records. Null if that is not due, or another node has taken over. */
export const leaseRetention = defineRoutine('lease_retention', { held: 'text?', ms: 'float8' }).returning<
  string | null
>();
