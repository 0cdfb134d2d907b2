import type { Dictionary, StringValues } from './dictionary.js';
import type { ContinuationOptions, InTransaction, ScheduleOptions } from './job-options.js';
import type { DataAndOptions, JobRef } from './job-ref.js';
import type { JobState } from './job.js';

/** A batch, with the counts of its members, which may lag behind the members' states by milliseconds. */
export interface Batch {
  readonly id: string;
  readonly name: string | undefined;
  /** Once every member has ended: `failed` if any failed, `cancelled` if any or the batch was, else `succeeded`. */
  readonly state: Exclude<JobState, 'scheduled' | 'enqueued'>;
  readonly total: number;
  readonly pending: number;
  readonly succeeded: number;
  readonly failed: number;
  readonly cancelled: number;
  /** The share of members that have ended, from 0 to 1. */
  readonly progress: number;
  readonly after: string | undefined;
  readonly afterBatch: string | undefined;
  readonly createdAt: Date;
  readonly finishedAt: Date | undefined;
}

/** What a batch as a whole can be given. */
export interface BatchOptions extends InTransaction, ContinuationOptions {
  /** Shown to store admins. */
  name?: string | undefined;
}

/** What a member of a batch can be given. */
export type MemberOptions = Omit<ScheduleOptions, 'transaction' | 'key' | 'onDuplicate' | 'files'>;

/** Collects a batch's members. Their ids are final, but nothing is stored until the batch is. */
export interface BatchBuilder {
  schedule<Data extends StringValues<Data> = Dictionary>(
    job: JobRef<Data>,
    ...rest: DataAndOptions<Data, MemberOptions>
  ): Promise<string>;
  scheduleMany<Data extends StringValues<Data> = Dictionary>(
    job: JobRef<Data>,
    data: readonly NoInfer<Data>[],
    options?: MemberOptions,
  ): Promise<string[]>;
}
