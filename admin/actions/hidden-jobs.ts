// Keeps the jobs and batches that someone may not see out of what they are told about the others.
import type { JobSummary } from '../../platform/contract/job-list.js';
import type { Job } from '../../platform/contract/job.js';
import type { Decision, JobStep } from '../../platform/contract/steps.js';
import type { WaitReason } from '../../platform/contract/wait-reason.js';
import { defineRoutine } from '../../platform/database/define-routine.js';
import { findJob } from '../../platform/queue/find-job.js';
import { findJobs, type JobFilter, type PageRequest } from '../../platform/queue/job-finder.js';
import { parseId } from '../../platform/support/text.js';
import { dependantsOf } from '../../platform/workflows/dependants.js';
import type { ActionContext } from './context.js';

/** Why a job waits. `other` stands for a job or batch that the actor may not see. */
export type ShownWait = WaitReason | { reason: 'other'; message: string };

type Id = string | number | undefined;

const AMONG = { tenantId: 'tenant', ids: 'bigint[]', hidden: 'int[]' } as const;
const hiddenAmong = defineRoutine('hidden_among', AMONG).returning<string[]>();
/** Also gives the jobs that have gone: their steps keep their outcomes, but not their types. */
const hiddenAmongInvoked = defineRoutine('hidden_among_invoked', AMONG).returning<string[]>();

/** Gives a function that says, of each of these ids of jobs and batches, whether the actor may know of it. */
export async function visibilityOf(
  context: ActionContext,
  all: readonly Id[],
  among = hiddenAmong,
): Promise<(id: Id) => boolean> {
  const { database, tenantId } = context;
  const hidden = await context.hiddenTypes();
  if (hidden.length === 0) return () => true;
  const ids = [...new Set(all.flatMap((id) => parseId(String(id)) ?? []))];
  const found = new Set(ids.length > 0 ? await database.call(among, { tenantId, ids, hidden }) : []);
  return (id) => !found.has(String(id));
}

/** Those of these jobs or batches that the actor may know of. */
export async function onlyVisible<Item>(
  context: ActionContext,
  items: readonly Item[],
  idOf: (item: Item) => Id,
) {
  const isVisible = await visibilityOf(context, items.map(idOf));
  return items.filter((item) => isVisible(idOf(item)));
}

/** The parent that `release_children` names as it cancels a job. */
const parentIn = ({ state, error }: Pick<Job, 'state' | 'error'>) =>
  state === 'cancelled' ? /^It was waiting for (\d+),/.exec(error ?? '')?.[1] : undefined;

/** A step that names no hidden job, and to a viewer, none of the store's users. */
function visibleStep({ actor }: ActionContext, step: JobStep, isVisible: (id: Id) => boolean): JobStep {
  if (step.kind === 'approval' && step.result && actor.role === 'viewer') {
    const { by: _by, ...result } = step.result as Decision;
    return { ...step, result };
  }
  return isVisible(step.jobId) ? step : { ...step, jobId: undefined, result: undefined, error: undefined };
}

/** The job without what the actor may not see, which may be all of it. */
export async function visibleJob(context: ActionContext, job: Job | undefined): Promise<Job | undefined> {
  const isSeen = job && (await context.rights()).may('see', job.jobTypeId);
  return isSeen ? withoutHiddenRelatives(context, job) : undefined;
}

/** {@link visibleJob} by an id as it was given, for changes, which need none of its steps. */
export async function findVisibleJob(context: ActionContext, text: string): Promise<Job | undefined> {
  const { database, tenantId } = context;
  const id = parseId(text);
  return id === undefined ? id : visibleJob(context, await findJob(database, tenantId, id, { steps: false }));
}

/** A job that names no hidden parent, child or batch. */
async function withoutHiddenRelatives(context: ActionContext, job: Job): Promise<Job> {
  const { after, afterBatch, batchId, childIds, error, steps } = job;
  const invoked = steps.map(({ jobId }) => jobId);
  const isVisible = await visibilityOf(context, [after, afterBatch, batchId, ...childIds]);
  const isInvokedVisible = await visibilityOf(context, invoked, hiddenAmongInvoked);
  const shown = (id: string | undefined) => (isVisible(id) ? id : undefined);
  return {
    ...job,
    after: shown(after),
    afterBatch: shown(afterBatch),
    batchId: shown(batchId),
    childIds: childIds.filter(isVisible),
    steps: steps.map((step) => visibleStep(context, step, isInvokedVisible)),
    error: isVisible(parentIn(job)) ? error : undefined,
  };
}

/** Rows of a list whose errors name no hidden parent. */
async function withoutHiddenParents(context: ActionContext, jobs: readonly JobSummary[]) {
  const isVisible = await visibilityOf(context, jobs.map(parentIn));
  return jobs.map((job): JobSummary => {
    if (isVisible(parentIn(job))) return job;
    return { ...job, error: undefined, matches: job.matches.filter(({ place }) => place !== 'error') };
  });
}

/** One page of the jobs that pass a filter, among those that the actor may see. */
export async function findVisibleJobs(context: ActionContext, filter: JobFilter, paging: PageRequest) {
  const hidden = [...(await context.hiddenTypes()), ...(filter.hidden ?? [])];
  const relatives = [filter.batchId, filter.parentId];
  const ids = relatives.every(await visibilityOf(context, relatives)) ? filter.ids : [];
  const page = await findJobs(context.core.database, context.tenantId, { ...filter, ids, hidden }, paging);
  return { ...page, jobs: await withoutHiddenParents(context, page.jobs) };
}

function awaitedBy(wait: WaitReason): Id {
  if ('parentId' in wait) return wait.parentId;
  if ('behindJobId' in wait) return wait.behindJobId;
  return 'jobId' in wait ? wait.jobId : undefined;
}

/** Why a job waits, without naming a hidden job or batch. */
export async function shownWait(context: ActionContext, wait: WaitReason): Promise<ShownWait> {
  const id = awaitedBy(wait);
  const isVisible = await visibilityOf(context, [id]);
  return isVisible(id) ? wait : { reason: 'other', message: 'It waits for other work to end.' };
}

/** The other jobs that would be cancelled if these jobs or batches were cancelled or deleted. */
export async function visibleDependants(context: ActionContext, ids: number[]) {
  const own = new Set(ids);
  const all = await context.database.call(dependantsOf, { tenantId: context.tenantId, ids });
  const others = all.filter(({ id }) => !own.has(id));
  return onlyVisible(context, others, ({ id }) => id);
}
