import type { JobState } from '../contract/job.js';
import { defineRoutine } from '../database/define-routine.js';

/** A store's jobs are counted up to this number, so that a count costs the same in any store. */
export const MOST_COUNTED = 10_000;

/** Counts a store's jobs in each state, stopping at `most`. */
export const countJobs = defineRoutine('count_jobs', {
  tenantId: 'tenant',
  most: 'int',
  hidden: 'int[]',
}).returning<Record<JobState, number>>();

/** The scheduled jobs that are due first. None in a store with more than `most`. */
export const soonestJobs = defineRoutine('soonest_jobs', {
  tenantId: 'tenant',
  limit: 'int',
  most: 'int',
  hidden: 'int[]',
}).returning<{ id: string; name: string; at: number }[]>();
