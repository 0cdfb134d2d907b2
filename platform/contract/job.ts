import type { Dictionary } from './plugin.js';

/** Every state that a job can be in. The last three are final. */
export const JOB_STATES = [
  'scheduled',
  'awaiting',
  'enqueued',
  'processing',
  'succeeded',
  'failed',
  'cancelled',
] as const;
export type JobState = (typeof JOB_STATES)[number];

/** What went wrong in one attempt. */
export interface AttemptError {
  readonly attempt: number;
  readonly at: Date;
  readonly name: string;
  readonly message: string;
  readonly code: string | undefined;
  readonly stack: string | undefined;
}

/** A job as it is stored. */
export interface Job {
  readonly id: string;
  readonly tenantId: string;
  readonly jobTypeId: string;
  readonly name: string;
  readonly state: JobState;
  readonly data: Dictionary;
  readonly priority: number;
  /** How many attempts have started. */
  readonly attempts: number;
  readonly createdAt: Date;
  /** When the next or latest attempt is, or was, due. */
  readonly scheduledAt: Date;
  /** When a worker took the running or final attempt. */
  readonly startedAt: Date | undefined;
  readonly finishedAt: Date | undefined;
  /** What `execute` returned. */
  readonly result: unknown;
  /** The message of the latest error, unless the job has since succeeded. */
  readonly error: string | undefined;
  /** Every failed or interrupted attempt, oldest first. */
  readonly errors: readonly AttemptError[];
  /** The schedule that made this job, if one did. */
  readonly scheduleId: string | undefined;
}
