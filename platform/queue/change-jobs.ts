import { defineRoutine } from '../database/define-routine.js';
import type { Hint } from '../database/hint.js';
import type { Session } from '../database/session.js';
import { untilUnlocked } from '../database/until-unlocked.js';

/** These routines hold whole jobs in memory, so they take a limited number at a time. */
const JOBS_PER_STATEMENT = 500;

/** What a routine that changes jobs has done. */
export interface Change {
  changed: number[];
  refused?: number[];
  /** Jobs that another statement had locked, or was moving between tables. */
  moving?: number[];
  hints: Hint[];
}

const JOBS = { tenantId: 'text', ids: 'bigint[]' } as const;
const announce = ({ hints }: Change) => hints;

const cancel = defineRoutine('cancel_jobs', JOBS).returning({ announce });
export const cancelOnCommit = defineRoutine('cancel_jobs_on_commit', JOBS).returning({ announce });
export const retry = defineRoutine('retry_jobs', JOBS).returning({ announce });
const remove = defineRoutine('delete_jobs', JOBS).returning({ announce });
export const removeUnlessRunning = defineRoutine('delete_jobs_unless_running', JOBS).returning({ announce });

/** Gives `attempt` the ids a statement's worth at a time, and again those that were locked. */
export async function inChunks(
  ids: readonly number[],
  attempt: (ids: number[], changed: number[]) => Promise<Change>,
) {
  const changed: number[] = [];
  const refused: number[] = [];
  for (let from = 0; from < ids.length; from += JOBS_PER_STATEMENT) {
    let left = ids.slice(from, from + JOBS_PER_STATEMENT);
    await untilUnlocked(async () => {
      const answer = await attempt(left, changed);
      changed.push(...answer.changed);
      refused.push(...(answer.refused ?? []));
      left = answer.moving ?? [];
      return left.length === 0 || undefined;
    });
  }
  return { changed, refused };
}

function change(session: Session, routine: typeof cancel, tenantId: string, ids: readonly number[]) {
  return inChunks(ids, (some) => session.call(routine, { tenantId, ids: some }));
}

/** Returns the ids of the jobs that are now cancelled, or will be when they return. */
export async function cancelJobs(
  session: Session,
  tenantId: string,
  ids: readonly number[],
): Promise<number[]> {
  return (await change(session, cancel, tenantId, ids)).changed;
}

/** {@link cancelJobs} for a caller's transaction. Running jobs are cancelled once it has committed. */
export async function cancelJobsOnCommit(session: Session, tenantId: string, ids: readonly number[]) {
  return (await change(session, cancelOnCommit, tenantId, ids)).changed;
}

/** `refused` is the jobs that a later one under their ordering key has overtaken. */
export function retryOrRefuseJobs(session: Session, tenantId: string, ids: readonly number[]) {
  return change(session, retry, tenantId, ids);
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
  return (await change(session, remove, tenantId, ids)).changed;
}
