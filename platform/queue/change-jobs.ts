import type { Hint } from '../database/hint.js';
import { numbers, type Session } from '../database/session.js';
import { untilUnlocked } from '../database/until-unlocked.js';

/** These routines hold whole jobs in memory, so they take a limited number at a time. */
const JOBS_PER_STATEMENT = 500;

interface Change {
  changed: number[];
  refused?: number[];
  /** Jobs that another statement had locked, or was moving between tables. */
  moving?: number[];
  hints: Hint[];
}

async function change(session: Session, routine: string, tenantId: string, ids: readonly number[]) {
  const changed: number[] = [];
  const refused: number[] = [];
  for (let from = 0; from < ids.length; from += JOBS_PER_STATEMENT) {
    let left = ids.slice(from, from + JOBS_PER_STATEMENT);
    await untilUnlocked(async () => {
      const answer = await session.call<Change>(routine, tenantId, numbers(left));
      session.announce(answer.hints);
      changed.push(...answer.changed);
      refused.push(...(answer.refused ?? []));
      left = answer.moving ?? [];
      return left.length === 0 || undefined;
    });
  }
  return { changed, refused };
}

/** Returns the ids of the jobs that are now cancelled, or will be when they return. */
export async function cancelJobs(
  session: Session,
  tenantId: string,
  ids: readonly number[],
): Promise<number[]> {
  return (await change(session, 'cancel_jobs', tenantId, ids)).changed;
}

/** {@link cancelJobs} for a caller's transaction. Running jobs are cancelled once it has committed. */
export async function cancelJobsOnCommit(session: Session, tenantId: string, ids: readonly number[]) {
  return (await change(session, 'cancel_jobs_on_commit', tenantId, ids)).changed;
}

/** `refused` is the jobs that a later one under their ordering key has overtaken. */
export function retryOrRefuseJobs(session: Session, tenantId: string, ids: readonly number[]) {
  return change(session, 'retry_jobs', tenantId, ids);
}

/** Returns the ids of the jobs that were scheduled, failed or cancelled, and are now on their way again. */
export async function retryJobs(
  session: Session,
  tenantId: string,
  ids: readonly number[],
): Promise<number[]> {
  return (await retryOrRefuseJobs(session, tenantId, ids)).changed;
}

/** Cancels the jobs that have not ended, and returns the ids of those deleted. A running job is not. */
export async function deleteJobs(
  session: Session,
  tenantId: string,
  ids: readonly number[],
): Promise<number[]> {
  await cancelJobs(session, tenantId, ids);
  return (await change(session, 'delete_jobs', tenantId, ids)).changed;
}
