import type { Knex } from 'knex';
import type { GivenFiles } from './files.js';

/** Makes a call part of the caller's transaction: it takes effect if, and when, that commits. */
export interface InTransaction {
  transaction?: Knex.Transaction | undefined;
}

/** Makes a job or a batch wait for a parent. */
export interface ContinuationOptions {
  /** The id of a job. */
  after?: string | undefined;
  /** The id of a batch. */
  afterBatch?: string | undefined;
  /**
   * With `succeeded`, the default, it waits on if the parent fails, since that can be retried, and is cancelled
   * if the parent is cancelled or deleted. With `ended`, it runs however the parent ends.
   */
  runIf?: 'succeeded' | 'ended' | undefined;
}

/** What the jobs behind an ordered job do when that has failed for good. */
export type OnFailure = 'continue' | 'hold';

/** When and how a job is to run. */
export interface ScheduleOptions extends InTransaction, ContinuationOptions {
  /** Not before this time. Text must be ISO 8601 with an offset. */
  runAt?: Date | string | undefined;
  /**
   * Not before the store's clock shows this, such as `2031-03-09T02:30`. A time that the clock skips means the end of
   * the gap, and one that it repeats means the first.
   */
  runAtLocal?: string | undefined;
  /** Not before this long from now, by the database's clock. */
  delayMs?: number | undefined;
  /** From -1000 to 1000, 0 by default. Within a store, a higher priority starts first. */
  priority?: number | undefined;
  /** At most one job of a type waits under a key in a store, and none overlap. A call that finds one gets its id. */
  key?: string | undefined;
  /** `keep`, the default, leaves the waiting job its data, time and priority. `replace` gives it the new ones. */
  onDuplicate?: 'keep' | 'replace' | undefined;
  /** A store's jobs that share an ordering key run one at a time, in the order committed, whatever their types. */
  orderKey?: string | undefined;
  /** With `hold`, a job that has failed for good keeps its turn until it is retried or skipped. `continue` by default. */
  onFailure?: OnFailure | undefined;
  /** The plugin's `dataVersion` that the data was written for. Older data is upgraded and checked when the job starts. */
  dataVersion?: number | undefined;
  /** Files for the job to read. They are stored with the job or not at all. */
  files?: GivenFiles | undefined;
}

/** The options of `jobs.request`. */
export interface RequestOptions {
  /** 30 s by default. The job goes on after a timeout. */
  timeoutMs?: number | undefined;
  priority?: number | undefined;
  /** Aborting this signal stops the wait for the result. The job goes on. */
  signal?: AbortSignal | undefined;
}
