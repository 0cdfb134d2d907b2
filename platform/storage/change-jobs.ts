import { setTimeout as sleep } from 'node:timers/promises';
import type { Hint } from './hints.js';
import { numbers, type Session } from './session.js';

/** These routines hold whole jobs in memory, so they take a limited number at a time. */
const JOBS_PER_STATEMENT = 500;
const MOVING_PAUSE_MS = 5;

interface Change {
  changed: number[];
  /** Jobs that another statement had locked, or was moving between tables. */
  moving?: number[];
  hints: Hint[];
}

async function change(session: Session, routine: string, tenantId: string, ids: readonly number[]) {
  const changed: number[] = [];
  for (let from = 0; from < ids.length; from += JOBS_PER_STATEMENT) {
    let left = ids.slice(from, from + JOBS_PER_STATEMENT);
    while (left.length > 0) {
      const answer = await session.call<Change>(routine, tenantId, numbers(left));
      session.announce(answer.hints);
      changed.push(...answer.changed);
      left = answer.moving ?? [];
      if (left.length > 0) await sleep(MOVING_PAUSE_MS);
    }
  }
  return changed;
}

/** Returns the ids of the jobs that are now cancelled, or will be when they return. */
export function cancelJobs(session: Session, tenantId: string, ids: readonly number[]): Promise<number[]> {
  return change(session, 'cancel_jobs', tenantId, ids);
}

/** Returns the ids of the jobs that were scheduled, failed or cancelled, and are now enqueued. */
export function retryJobs(session: Session, tenantId: string, ids: readonly number[]): Promise<number[]> {
  return change(session, 'retry_jobs', tenantId, ids);
}

/** Cancels the jobs that have not ended, and returns the ids of those deleted. A running job is not. */
export async function deleteJobs(
  session: Session,
  tenantId: string,
  ids: readonly number[],
): Promise<number[]> {
  await cancelJobs(session, tenantId, ids);
  return change(session, 'delete_jobs', tenantId, ids);
}
