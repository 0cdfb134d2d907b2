import { StoreJobsError } from '../contract/errors.js';
import type { ScheduleOptions } from '../contract/job-service.js';
import type { NewJobs } from '../storage/add-jobs.js';
import { checkDuration, checkInstant, checkInteger, checkOptionNames } from '../support/checks.js';
import { LONGEST_DELAY_MS } from '../support/time.js';

/** Priorities run from minus this to this. */
export const MAX_PRIORITY = 1000;

const NAMES: readonly (keyof ScheduleOptions)[] = ['runAt', 'delayMs', 'priority', 'transaction'];

/** The part of a call that its options decide. */
export type Placement = Omit<NewJobs, 'tenantId' | 'type' | 'data'>;

/** Throws `invalid_option` for anything that is not as documented. */
export function checkScheduleOptions(options: ScheduleOptions): Placement {
  checkOptionNames(options, NAMES);
  const { runAt, delayMs, priority = 0 } = options;
  if (runAt !== undefined && delayMs !== undefined) {
    throw new StoreJobsError('invalid_option', 'Give either "runAt" or "delayMs", not both.');
  }
  return {
    runAt: runAt === undefined ? null : checkInstant('runAt', runAt),
    delayMs: delayMs === undefined ? 0 : checkDuration('delayMs', delayMs, 0, LONGEST_DELAY_MS),
    priority: checkInteger('priority', priority, -MAX_PRIORITY, MAX_PRIORITY),
  };
}
