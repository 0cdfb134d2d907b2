import { StoreJobsError } from '../contract/errors.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { untilUnlocked } from '../database/until-unlocked.js';
import { show } from '../support/text.js';
import { refuseIfMoved } from '../tenants/departures.js';
import { checkStepName } from './job-steps.js';
import type { RetryRefusal } from './retry-refusals.js';

/** These routines hold whole jobs in memory, so they take a limited number at a time. */
const JOBS_PER_STATEMENT = 500;

/** What a routine that changes jobs has done. */
export interface Change {
  changed: number[];
  /** Those of the cancelled jobs that have only been asked to stop, or have steps to undo first. */
  stopping?: number[];
  /** Those of the stopping jobs that have steps to undo first. */
  undoing?: number[];
  refused?: RetryRefusal[];
  /** Jobs that another statement had locked, or was moving between tables. */
  moving?: number[];
}

/** What all the statements of one change have done. */
export type Changes = Required<Pick<Change, 'changed' | 'stopping' | 'undoing' | 'refused'>>;

const JOBS = { tenantId: 'text', ids: 'bigint[]' } as const;

const cancel = defineRoutine('cancel_jobs', JOBS).returningWithHints<Change>();
export const cancelOnCommit = defineRoutine('cancel_jobs_on_commit', JOBS).returningWithHints<Change>();
export const retry = defineRoutine('retry_jobs', JOBS).returningWithHints<Change>();
const retryFrom = defineRoutine('retry_from_step', {
  tenantId: 'text',
  id: 'bigint',
  name: 'text',
}).returningWithHints<Change | null>();
export const retryUndos = defineRoutine('retry_undos', {
  tenantId: 'tenant',
  id: 'bigint',
}).returningWithHints<Change>();
export const forgoUndos = defineRoutine('forgo_undos', JOBS).returningNothing();
const remove = defineRoutine('delete_jobs', JOBS).returningWithHints<Change>();
export const removeUnlessRunning = defineRoutine(
  'delete_jobs_unless_running',
  JOBS,
).returningWithHints<Change>();

/**
 * Gives `attempt` the ids a statement's worth at a time, and again those that were locked. It also comes back to those
 * that were refused for a cancelled parent, since that may be among the jobs that it has retried.
 */
export async function inChunks(
  ids: readonly number[],
  attempt: (ids: number[], changed: number[], undoing: number[]) => Promise<Change>,
): Promise<Changes> {
  const changed: number[] = [];
  const stopping: number[] = [];
  const undoing: number[] = [];
  const refused = new Map<number, RetryRefusal>();
  for (let round = ids; round.length > 0;) {
    const changedBefore = changed.length;
    for (let from = 0; from < round.length; from += JOBS_PER_STATEMENT) {
      let left = round.slice(from, from + JOBS_PER_STATEMENT);
      await untilUnlocked(async () => {
        const answer = await attempt(left, changed, undoing);
        changed.push(...answer.changed);
        stopping.push(...(answer.stopping ?? []));
        undoing.push(...(answer.undoing ?? []));
        for (const id of left) refused.delete(id);
        for (const refusal of answer.refused ?? []) refused.set(refusal.id, refusal);
        left = answer.moving ?? [];
        return left.length === 0 || undefined;
      });
    }
    round = changed.length > changedBefore ? behindCancelledParents([...refused.values()]) : [];
  }
  return { changed, stopping, undoing, refused: [...refused.values()] };
}

/** The ids of the jobs that can be retried once their parents have been. */
export function behindCancelledParents(refused: readonly RetryRefusal[]): number[] {
  return refused.filter(({ reason }) => reason === 'parentCancelled').map(({ id }) => id);
}

/** Gives a function that runs a routine on any number of a store's jobs. */
function changing(routine: typeof cancel) {
  return (session: Session, tenantId: string, ids: readonly number[]) =>
    inChunks(ids, (some) => session.call(routine, { tenantId, ids: some }));
}

/** The jobs that it has changed are now cancelled, or will be when they return. */
export const cancelJobs = changing(cancel);

/** The jobs that it has changed were scheduled, failed or cancelled, and are now on their way again. */
export const retryJobs = changing(retry);

/** {@link cancelJobs} for a caller's transaction. Running jobs are cancelled once it has committed. */
export async function cancelJobsOnCommit(session: Session, tenantId: string, ids: readonly number[]) {
  const changes = await changing(cancelOnCommit)(session, tenantId, ids);
  if (changes.changed.length === 0) await refuseIfMoved(session, tenantId);
  return changes;
}

/** Retries a failed or cancelled job so that it also does a step again, and all that began after it. */
export async function retryFromStep(
  session: Session,
  tenantId: string,
  id: number,
  step: string,
): Promise<Change> {
  const change = await session.call(retryFrom, { tenantId, id, name: checkStepName('fromStep', step) });
  if (change === null) throw new StoreJobsError('unknown_step', `Job ${id} has no step named ${show(step)}.`);
  return change;
}

/** Cancels the jobs that have not ended, and deletes all but the running ones. */
export async function deleteJobs(session: Session, tenantId: string, ids: readonly number[]) {
  await cancelJobs(session, tenantId, ids);
  return changing(remove)(session, tenantId, ids);
}
