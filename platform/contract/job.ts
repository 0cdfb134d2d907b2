import type { Dictionary } from './dictionary.js';
import type { JobFile } from './files.js';
import type { JobStep } from './steps.js';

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

/**
 * How far a job came that was cancelled while it ran. `all`: it returned, and had not heeded the request to stop.
 * `part`: it threw, or its `complete` was refused. `unknown`: it took its `signal` and then returned, which may have
 * been early; or it was abandoned; or its process died.
 */
export const WORK_DONE = ['all', 'part', 'unknown'] as const;
export type WorkDone = (typeof WORK_DONE)[number];

/** An error that lay behind another. */
export interface ErrorCause {
  readonly name: string;
  readonly message: string;
  readonly code: string | undefined;
}

/** What went wrong in one attempt. */
export interface AttemptError {
  readonly attempt: number;
  readonly at: Date;
  readonly name: string;
  readonly message: string;
  readonly code: string | undefined;
  readonly stack: string | undefined;
  /** The error's `cause` and `errors`, each followed by its own. The first 16 are kept. */
  readonly causes: readonly ErrorCause[];
}

/** How far a job says that it has come. */
export interface JobProgress {
  readonly done: number;
  readonly total: number;
  readonly message?: string | undefined;
}

/** A line that a job wrote with `log`. */
export interface JobLogLine {
  readonly attempt: number;
  readonly at: Date;
  readonly message: string;
}

/** A job as it is stored. Each list but `steps` holds at most 1,000 entries. */
export interface Job {
  readonly id: string;
  readonly tenantId: string;
  readonly jobTypeId: string;
  readonly name: string;
  readonly state: JobState;
  /** As it was stored, in the shape of `dataVersion`. */
  readonly data: Dictionary;
  readonly dataVersion: number;
  readonly priority: number;
  /** How many attempts have started. */
  readonly attempts: number;
  readonly createdAt: Date;
  /** When the next or latest attempt is, or was, due. */
  readonly scheduledAt: Date;
  /** When a worker took the running or final attempt. */
  readonly startedAt: Date | undefined;
  readonly finishedAt: Date | undefined;
  /** Whether it is still running although someone has cancelled it. */
  readonly stopRequested: boolean;
  /** Set if it was cancelled while it ran. Unless that is `part`, a retry may do its work twice. */
  readonly workDone: WorkDone | undefined;
  /** Set if it has failed or been cancelled, and cannot be retried because something that it worked from has been erased. */
  readonly erased?: true;
  /** What `execute` returned. */
  readonly result: unknown;
  /** The message of the latest error, unless the job has since succeeded. */
  readonly error: string | undefined;
  /** Every failed or interrupted attempt, oldest first. */
  readonly errors: readonly AttemptError[];
  /** The schedule that made this job, if one did. */
  readonly scheduleId: string | undefined;
  /** The event that made this job, if one did. */
  readonly eventId: string | undefined;
  /** The fields that any subscriber of that event, or of one that it waited for, calls secret. Mask them along with the job type's own. */
  readonly eventSecretFields: readonly string[];
  /** The job that it continues. */
  readonly after: string | undefined;
  /** The batch that it continues. */
  readonly afterBatch: string | undefined;
  /** The jobs that continue it. */
  readonly childIds: readonly string[];
  /** The batch that it is a member of. */
  readonly batchId: string | undefined;
  readonly key: string | undefined;
  readonly orderKey: string | undefined;
  /** Whether it has failed and keeps its turn under its ordering key, until it is retried or skipped. */
  readonly holdsLine: boolean;
  readonly progress: JobProgress | undefined;
  /** The latest lines, oldest first. */
  readonly logs: readonly JobLogLine[];
  /** In the order in which they began, waits included. */
  readonly steps: readonly JobStep[];
  /** The files that it was given and then those that it has written, each by name. */
  readonly files: readonly JobFile[];
  /** Set while its steps are being undone, to the state in which it will then end. */
  readonly undoing: 'failed' | 'cancelled' | undefined;
}
