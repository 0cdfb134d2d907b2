import { setTimeout as sleep } from 'node:timers/promises';
import { StoreJobsError } from '../contract/errors.js';
import { isLockTimeout } from './database-errors.js';

const LONGEST_PAUSE_MS = 100;

const LONGEST_LOCK_WAIT_MS = 30_000;

/** The work's result, or `undefined` if it gave up waiting for a lock. */
export function unlessLocked<Result>(work: Promise<Result>): Promise<Result | undefined> {
  return work.catch((error: unknown) => (isLockTimeout(error) ? undefined : Promise.reject(error)));
}

/** Repeats a try, with a growing pause, until it gets past the locks in its way and so gives a result. */
export async function untilUnlocked<Result>(attempt: () => Promise<Result | undefined>): Promise<Result> {
  const givesUpAt = performance.now() + LONGEST_LOCK_WAIT_MS;
  for (let pauseMs = 1; performance.now() < givesUpAt; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    const result = await attempt();
    if (result !== undefined) return result;
    await sleep(pauseMs);
  }
  throw new StoreJobsError(
    'job_locked',
    'An open transaction has held the job or its key for 30 s. If it is yours, pass it as "transaction".',
  );
}
