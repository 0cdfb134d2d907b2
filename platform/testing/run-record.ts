import type { Knex } from 'knex';
import type { BatchOptions } from '../contract/batch.js';
import type { Dictionary } from '../contract/dictionary.js';
import type { EventLogEntry } from '../contract/event-log.js';
import type { EventEnvelope } from '../contract/events.js';
import type { InTransaction, ScheduleOptions } from '../contract/job-options.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import type { JobProgress } from '../contract/job.js';
import type { TestFile } from './memory-files.js';

/** A job that the run scheduled. */
export interface ScheduledJob {
  readonly id: string;
  readonly jobTypeId: string;
  /** The type ID, if the type is known by nothing else. */
  readonly name: string;
  readonly data: Dictionary;
  /** As they were given, without the transaction and the files. */
  readonly options: Omit<ScheduleOptions, 'transaction' | 'files'>;
  /** The files that it was given, by name, if there were any. */
  readonly files?: Readonly<Record<string, TestFile>>;
  readonly batchId: string | undefined;
}

/** What one run did, in order. Work in a Knex transaction that rolled back is left out. */
export interface RunRecord {
  readonly scheduled: ScheduledJob[];
  readonly batches: { readonly id: string; readonly options: Omit<BatchOptions, 'transaction'> }[];
  readonly cancelled: ({ readonly id: string } | { readonly jobTypeId: string; readonly key: string })[];
  /** From `schedules.addOrUpdate`. */
  readonly schedules: {
    readonly id: string;
    readonly jobTypeId: string;
    readonly schedule: JobSchedule;
    readonly data: Dictionary;
  }[];
  readonly published: (Omit<EventEnvelope, 'id'> & { readonly data: Dictionary })[];
  readonly eventLog: Pick<EventLogEntry, 'message' | 'category' | 'eventType'>[];
  /** From `log`. */
  readonly logs: string[];
  readonly progress: JobProgress[];
  readonly checkpoints: unknown[];
}

/** The record of a run that has done nothing yet. */
export function emptyRecord(): RunRecord {
  return {
    scheduled: [],
    batches: [],
    cancelled: [],
    schedules: [],
    published: [],
    eventLog: [],
    logs: [],
    progress: [],
    checkpoints: [],
  };
}

/**
 * Calls back when a transaction rolls back. Knex reports no error for a rollback that was asked for, nor for a commit
 * after a failed statement, which the server turns into a rollback. So the statements are watched too.
 */
function onOwnRollback(transaction: Knex.Transaction, rolledBack: () => void): void {
  let hasFailed = false;
  transaction.executionPromise.catch(rolledBack);
  transaction.setMaxListeners?.(0);
  transaction.on?.('query-error', () => (hasFailed = true));
  transaction.on?.('query', ({ sql }: { sql: string }) => {
    if (sql.startsWith('ROLLBACK TO')) hasFailed = false;
    else if (sql.startsWith('ROLLBACK') || (hasFailed && sql.startsWith('COMMIT'))) rolledBack();
  });
}

/** Calls back if the transaction is Knex's and it, or one around it, rolls back. */
export function onRollback(transaction: Knex.Transaction | undefined, rolledBack: () => void): void {
  for (let each = transaction; each?.executionPromise; each = each.parentTransaction)
    onOwnRollback(each, rolledBack);
}

/** Adds to a list, and takes back after a rollback. */
export function recordCall<Item>(list: Item[], item: Item, { transaction }: InTransaction = {}): void {
  list.push(item);
  let isKept = true;
  const takeBack = () => {
    if (isKept) list.splice(list.lastIndexOf(item), 1);
    isKept = false;
  };
  onRollback(transaction, takeBack);
}
