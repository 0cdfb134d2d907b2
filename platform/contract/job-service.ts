import type { Knex } from 'knex';
import type { Job } from './job.js';
import type { Dictionary, IJob, StringValues } from './plugin.js';

/** Names a job type: by its class, its object or its type ID. */
export type JobRef<Data extends StringValues<Data> = Dictionary, Result = unknown> =
  IJob<Data, Result> | (new () => IJob<Data, Result>) | string;

/** Names a job type, whatever its data. */
export type AnyJobRef = { readonly jobTypeId: string } | (new () => { readonly jobTypeId: string }) | string;

/** Makes a call part of the caller's transaction: it takes effect if, and when, that commits. */
export interface InTransaction {
  transaction?: Knex.Transaction | undefined;
}

/** When and how a job is to run. */
export interface ScheduleOptions extends InTransaction {
  /** Not before this time. Text must be ISO 8601 with an offset. */
  runAt?: Date | string | undefined;
  /** Not before this long from now, by the database's clock. */
  delayMs?: number | undefined;
  /** From -1000 to 1000, 0 by default. Within a store, a higher priority starts first. */
  priority?: number | undefined;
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
    options?: ScheduleOptions,
  ): Promise<string[]>;

  /** `undefined` if this store has no such job. */
  get(id: string): Promise<Job | undefined>;

  /**
   * Cancels a waiting job at once. A running job's signal aborts, and it is `cancelled` when it returns.
   * False if the job has already ended, or this store has no such job.
   */
  cancel(id: string): Promise<boolean>;

  /**
   * Enqueues a failed or cancelled job again with a fresh allowance of attempts, or a scheduled job now.
   * False in any other state.
   */
  retry(id: string): Promise<boolean>;

  /** Deletes a job that is not running. False if this store has no such job, or it has yet to return. */
  delete(id: string): Promise<boolean>;
}
