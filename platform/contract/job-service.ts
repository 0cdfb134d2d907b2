import type { Readable } from 'node:stream';
import type { Batch, BatchBuilder, BatchOptions } from './batch.js';
import type { Dictionary, StringValues } from './dictionary.js';
import type { JobPage, ListJobsOptions } from './job-list.js';
import type { InTransaction, RequestOptions, ScheduleOptions } from './job-options.js';
import type { AnyJobRef, DataAndOptions, JobRef } from './job-ref.js';
import type { Job } from './job.js';
import type { Decision } from './steps.js';
import type { WaitReason } from './wait-reason.js';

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
    options?: Omit<ScheduleOptions, 'key' | 'onDuplicate' | 'files'>,
  ): Promise<string[]>;

  /** Schedules a job and resolves to its result, from whichever process runs it. Rejects with a `RequestError`. */
  request<Data extends StringValues<Data> = Dictionary, Result = unknown>(
    job: JobRef<Data, Result>,
    ...rest: DataAndOptions<Data, RequestOptions>
  ): Promise<Result>;

  /** Stores everything that `fill` schedules, all or nothing, as one batch. Resolves to the batch's id. */
  batch(fill: (batch: BatchBuilder) => unknown, options?: BatchOptions): Promise<string>;

  getBatch(id: string): Promise<Batch | undefined>;

  /** Cancels the members that have not ended. False if the batch has ended, or this store has no such batch. */
  cancelBatch(id: string): Promise<boolean>;

  /** Retries the members that have failed, and resolves to how many. */
  retryBatch(id: string): Promise<number>;

  /** Says what a job is waiting for. `undefined` unless it is waiting. */
  whyWaiting(id: string): Promise<WaitReason | undefined>;

  /** Reads a job. `undefined` if this store has no such job. */
  get(id: string): Promise<Job | undefined>;

  /** A stream of one of a job's files. It fails with `unknown_file` if this store has no such job or file. */
  readFile(id: string, name: string): Readable;

  /** Finds jobs, the latest first, a page at a time. Their secrets are masked. */
  list(options?: ListJobsOptions): Promise<JobPage>;

  /**
   * Cancels a waiting job at once. A running job's signal aborts, and it is `cancelled` when it returns:
   * its `workDone` then says how far it came. A job with steps to undo ends once they have been undone.
   * False if the job has already ended or is being undone, or this store has no such job.
   */
  cancel(id: string, options?: InTransaction): Promise<boolean>;

  /** Cancels the newest job that was given this key. */
  cancelByKey(job: AnyJobRef, key: string, options?: InTransaction): Promise<boolean>;

  /**
   * Enqueues a failed or cancelled job again with a fresh allowance of attempts, or a scheduled job now.
   * False in any other state. Rejects with `order_passed` if a later job under its ordering key has started,
   * and with `parent_gone` if what it waits for is cancelled or deleted. With `fromStep`, a failed or cancelled job
   * also does that step again, and all that began after it.
   */
  retry(id: string, options?: { fromStep?: string | undefined }): Promise<boolean>;

  /**
   * Tries a failed or cancelled job's failed undos again, and does none of its work. The job then ends as it did before.
   * False if it has no failed undo, or has not ended.
   */
  retryUndos(id: string): Promise<boolean>;

  /**
   * Answers an approval that a job is waiting for. False if that is no longer open, or this store has no such job.
   * Rejects with `unknown_step` if the job has not asked for it.
   */
  decide(id: string, name: string, decision: Decision): Promise<boolean>;

  /** Lets the jobs behind a failed one go on without it. False unless the job `holdsLine`. */
  skip(id: string): Promise<boolean>;

  /** Deletes a job. False if this store has no such job, or the job is still running. */
  delete(id: string): Promise<boolean>;
}
