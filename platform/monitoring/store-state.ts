import type { JobState } from '../contract/job.js';
import { defineRoutine } from '../database/define-routine.js';

/** A store's jobs are counted up to this number, so that a count costs the same in any store. */
export const MOST_COUNTED = 10_000;
/** How many of a store's latest failed jobs are grouped by cause. */
export const MOST_GROUPED = 1000;

/** Names the job type of a row. The times in such rows are milliseconds since the epoch. */
interface OfType {
  jobTypeId: string;
  name: string;
}

/** A type whose latest run in a store has failed. */
interface FailingType extends OfType {
  jobId: string;
  error: string | null;
  since: number;
}

/** A type with enqueued jobs, and when the first in line became due. */
interface QueueHead extends OfType {
  served: boolean;
  since: number;
}

/** Failed jobs of one type with one cause. `error` is the latest of their messages. */
export interface FailureGroup extends OfType {
  cause: string;
  error: string | null;
  count: number;
  firstAt: number;
  lastAt: number;
}

/** Counts a store's jobs in each state, stopping at `most`. */
export const countJobs = defineRoutine('count_jobs', { tenantId: 'text', most: 'int' }).returning<
  Record<JobState, number>
>();

/** A store's failing job types. The latest to fail comes first. */
export const failingTypes = defineRoutine('failing_types', { tenantId: 'text' }).returning<FailingType[]>();

/** A store's job types that have enqueued jobs. The longest wait comes first. */
export const queueHeads = defineRoutine('queue_heads', { tenantId: 'text' }).returning<QueueHead[]>();

/** The scheduled jobs that are due first. None in a store with more than `most`. */
export const soonestJobs = defineRoutine('soonest_jobs', {
  tenantId: 'text',
  limit: 'int',
  most: 'int',
}).returning<{ id: string; name: string; at: number }[]>();

/** Groups a store's latest `most` failed jobs by type and cause. The largest group comes first. */
export const failureGroups = defineRoutine('failure_groups', { tenantId: 'text', most: 'int' }).returning<
  FailureGroup[]
>();
