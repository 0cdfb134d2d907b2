import type { Knex } from 'knex';
import type { Batch, BatchBuilder, BatchOptions } from './batch.js';
import type { Job } from './job.js';
import type { Dictionary, IJob, StringValues } from './plugin.js';
import type { WaitReason } from './wait-reason.js';

/** Names a job type: by its class, its object or its type ID. */
export type JobRef<Data extends StringValues<Data> = Dictionary, Result = unknown> =
  IJob<Data, Result> | (new () => IJob<Data, Result>) | string;

/** Names a job type, whatever its data. */
export type AnyJobRef = { readonly jobTypeId: string } | (new () => { readonly jobTypeId: string }) | string;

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

/** When and how a job is to run. */
export interface ScheduleOptions extends InTransaction, ContinuationOptions {
  /** Not before this time. Text must be ISO 8601 with an offset. */
  runAt?: Date | string | undefined;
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
}

/** How long `request` waits. */
export interface RequestOptions {
  /** 30 s by default. The job goes on after a timeout. */
  timeoutMs?: number | undefined;
  priority?: number | undefined;
  /** Stops the waiting, not the job. */
  signal?: AbortSignal | undefined;
}

/** The data may be left out only if the job requires none. */
export type DataAndOptions<Data, Options> = {} extends Data
  ? [data?: NoInfer<Data>, options?: Options]
  : [data: NoInfer<Data>, options?: Options];

/** Schedules and controls one store's jobs. */
export interface JobService {
  /** Resolves to the job's id once the job is committed. */
  schedule<Data extends StringValues<Data> = Dictionary>(
    job: JobRef<Data>,
    ...rest: DataAndOptions<Data, ScheduleOptions>
  ): Promise<string>;

  /** Schedules one job for each item, all or none. The ids are in the items' order. */
  scheduleMany<Data extends StringValues<Data> = Dictionary>(
    job: JobRef<Data>,
    data: readonly NoInfer<Data>[],
    options?: Omit<ScheduleOptions, 'key' | 'onDuplicate'>,
  ): Promise<string[]>;

  /** Schedules a job and resolves to its result, from whichever process runs it. Rejects with a `RequestError`. */
  request<Data extends StringValues<Data> = Dictionary, Result = unknown>(
    job: JobRef<Data, Result>,
    ...rest: DataAndOptions<Data, RequestOptions>
  ): Promise<Result>;

  /** Stores everything that `fill` schedules, all or nothing, as one batch. Resolves to the batch's id. */
  batch(fill: (batch: BatchBuilder) => unknown, options?: BatchOptions): Promise<string>;

  getBatch(id: string): Promise<Batch | undefined>;

  /** Cancels the members that have not ended. False if the batch has, or this store has no such batch. */
  cancelBatch(id: string): Promise<boolean>;

  /** Retries the members that have failed, and resolves to how many. */
  retryBatch(id: string): Promise<number>;

  /** `undefined` unless the job is waiting. */
  whyWaiting(id: string): Promise<WaitReason | undefined>;

  /** `undefined` if this store has no such job. */
  get(id: string): Promise<Job | undefined>;

  /**
   * Cancels a waiting job at once. A running job's signal aborts, and it is `cancelled` when it returns.
   * False if the job has already ended, or this store has no such job.
   */
  cancel(id: string, options?: InTransaction): Promise<boolean>;

  /** Cancels the newest job that was given this key. */
  cancelByKey(job: AnyJobRef, key: string, options?: InTransaction): Promise<boolean>;

  /**
   * Enqueues a failed or cancelled job again with a fresh allowance of attempts, or a scheduled job now.
   * False in any other state. Rejects with `order_passed` if a later job under its ordering key has started.
   */
  retry(id: string): Promise<boolean>;

  /** Deletes a job that is not running. False if this store has no such job, or it has yet to return. */
  delete(id: string): Promise<boolean>;
}
