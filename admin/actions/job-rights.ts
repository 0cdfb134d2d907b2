// Which actions someone can take on a job, by its state and their rights.
import { JOB_STATES, type JobState } from '../../platform/contract/job.js';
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
  undoing?: 'failed' | 'cancelled' | undefined;
}

/** What can be done to jobs, and the states in which it can. A running job must be cancelled to be deleted. */
export const JOB_ACTIONS: Record<JobAction, readonly JobState[]> = {
  retry: ['failed', 'cancelled'],
  run: ['scheduled'],
  cancel: ['scheduled', 'awaiting', 'enqueued', 'processing'],
  delete: JOB_STATES.filter((state) => state !== 'processing'),
};

/** The actions that apply to a job in any of these states. */
function actionsFor(states: readonly JobState[]): JobAction[] {
  const actions = Object.keys(JOB_ACTIONS) as JobAction[];
  return actions.filter((action) => states.some((state) => JOB_ACTIONS[action].includes(state)));
}

/** Gives a test of whether an action applies to a job in its state. Undoing goes on to its end. */
export const appliesTo = (action: JobAction) => (job: JobStanding) =>
  JOB_ACTIONS[action].includes(job.state) && (job.undoing === undefined || action === 'run');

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

/** Those of these jobs to which an action applies, and on which the actor may take it. */
export async function changeable<Job extends JobStanding>(
  context: ActionContext,
  action: JobAction,
  all: readonly Job[],
) {
  const jobs = all.filter(appliesTo(action));
  const [rights, rightFor] = [await context.rights(), await rightsNeeded(context, action, jobs)];
  return jobs.filter((job) => rights.may(rightFor(job), job.jobTypeId));
}

/** The actions that the actor can take on at least one of these jobs, and the ids of the jobs that allow one. */
export async function actionsOn(context: ActionContext, jobs: readonly JobStanding[]) {
  const actions: JobAction[] = [];
  const ids = new Set<string>();
  for (const action of actionsFor(jobs.map((job) => job.state))) {
    const open = await changeable(context, action, jobs);
    if (open.length > 0) actions.push(action);
    for (const { id } of open) ids.add(id);
  }
  return { actions, ids };
}

/** The actions that the actor may be able to take on jobs of these types in these states, which are not at hand. */
export async function actionsOnTypes(
  context: ActionContext,
  jobTypeIds: readonly string[],
  states: readonly JobState[],
) {
  const rights = await context.rights();
  const isOpen = (right: MerchantRight) => jobTypeIds.some((id) => rights.may(right, id));
  return actionsFor(states).filter((action) => rightsFor(action, states).some(isOpen));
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
