// Which right each action on a job needs.
import type { JobState } from '../../platform/contract/job.js';
import type { MerchantRight } from '../../platform/contract/merchant-rights.js';
import { defineRoutine } from '../../platform/database/define-routine.js';
import type { Session } from '../../platform/database/session.js';
import type { JobAction } from '../../platform/queue/bulk-changes.js';
import { isMerchant } from '../access/rights.js';
import type { ActionContext } from './context.js';

const JOBS = { tenantId: 'text', ids: 'bigint[]' } as const;
const noteMerchantCancellations = defineRoutine('note_merchant_cancellations', JOBS).returningNothing();
const cancelledByMerchants = defineRoutine('cancelled_by_merchants', JOBS).returning<string[]>();

/** What decides whether someone may act on a job. */
export interface JobStanding {
  id: string;
  jobTypeId: string;
  state: JobState;
}

const USUAL_RIGHT: Record<JobAction, MerchantRight> = {
  retry: 'retry',
  run: 'run',
  cancel: 'cancel',
  delete: 'cancel',
};

/** The rights of which an action needs one, for a job in any of these states. */
export function rightsFor(action: JobAction, states: readonly JobState[]): MerchantRight[] {
  return action === 'retry' && states.includes('cancelled') ? ['retry', 'run'] : [USUAL_RIGHT[action]];
}

/**
 * Gives a function that says which right an action needs for each of these jobs. To retry what the platform has
 * cancelled, or what may have done all its work, is to start work that the platform does not want, and so needs `run`.
 */
export async function rightsNeeded(context: ActionContext, action: JobAction, jobs: readonly JobStanding[]) {
  const { actor, database, tenantId } = context;
  const ids = jobs
    .filter(({ state }) => action === 'retry' && state === 'cancelled')
    .map(({ id }) => Number(id));
  const mustAsk = isMerchant(actor) && ids.length > 0;
  const theirOwn = new Set(mustAsk ? await database.call(cancelledByMerchants, { tenantId, ids }) : []);
  return ({ id, state }: JobStanding): MerchantRight =>
    action === 'retry' && state === 'cancelled' && !theirOwn.has(id) ? 'run' : USUAL_RIGHT[action];
}

/** Those of these jobs on which the actor may take an action. */
export async function permitted<Job extends JobStanding>(
  context: ActionContext,
  action: JobAction,
  jobs: readonly Job[],
) {
  const [rights, rightFor] = [await context.rights(), await rightsNeeded(context, action, jobs)];
  return jobs.filter((job) => rights.may(rightFor(job), job.jobTypeId));
}

/** Call it in the transaction that cancels jobs, so that merchants can retry what they have cancelled themselves. */
export async function noteCancelled(
  { actor, tenantId }: ActionContext,
  transaction: Session,
  ids: readonly number[],
) {
  if (isMerchant(actor) && ids.length > 0)
    await transaction.call(noteMerchantCancellations, { tenantId, ids });
}
