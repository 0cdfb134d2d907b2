import type { JobState } from '../contract/job.js';
import { defineRoutine } from '../database/define-routine.js';

/** Counting stops here, so that a count costs the same in any store. */
export const MOST_COUNTED = 10_000;
/** How many of a store's latest failed jobs are grouped by cause. */
export const MOST_GROUPED = 1000;

/** Times in this file are milliseconds since the epoch. */
interface OfType {
  jobTypeId: string;
  name: string;
}

/** A type whose latest run in a store has failed. */
export interface FailingType extends OfType {
  jobId: string;
  error: string | null;
  since: number;
}

/** A type with enqueued jobs, and when the first in line became due. */
export interface QueueHead extends OfType {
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

/** The latest to fail comes first. */
export const failingTypes = defineRoutine('failing_types', { tenantId: 'text' }).returning<FailingType[]>();

/** The longest wait comes first. */
export const queueHeads = defineRoutine('queue_heads', { tenantId: 'text' }).returning<QueueHead[]>();

/** The scheduled jobs that are due first. None in a store with more than `most`. */
export const soonestJobs = defineRoutine('soonest_jobs', {
  tenantId: 'text',
  limit: 'int',
  most: 'int',
}).returning<{ id: string; name: string; at: number }[]>();

/** The most frequent comes first. */
export const failureGroups = defineRoutine('failure_groups', { tenantId: 'text', most: 'int' }).returning<
  FailureGroup[]
>();
