import { StoreJobsError } from '../../platform/contract/errors.js';
import type { Job } from '../../platform/contract/job.js';
import type { StepKind } from '../../platform/contract/steps.js';
import { defineRoutine } from '../../platform/database/define-routine.js';
import { inChunks, retryFromStep, retryUndos } from '../../platform/queue/change-jobs.js';
import { findJob } from '../../platform/queue/find-job.js';
import { checkStepName } from '../../platform/queue/job-steps.js';
import { show } from '../../platform/support/text.js';
import type { AuditChange, AuditValue } from '../access/audit-trail.js';
import type { ActionContext } from './context.js';
import { findVisibleJob } from './hidden-jobs.js';
import { emptyTally, type Repeat, withWorkDone } from './job-changes.js';
import { appliesTo, rightsNeeded } from './job-rights.js';
import { labelOf, throwIfRefused } from './jobs.js';
import { secretsOf } from './masked-job.js';

/** A step by its name, or by the number that a page has given it. */
export type StepRef = string | number;

const findStep = defineRoutine('find_step', {
  tenantId: 'tenant',
  id: 'bigint',
  no: 'int?',
  name: 'text?',
}).returning<{
  name: string;
  kind: StepKind;
  question: string | null;
  /** How many steps, from this one on, have done work that still stands. */
  keptWork: number;
} | null>();

const jobsNotUndone = defineRoutine('jobs_not_undone', {
  tenantId: 'tenant',
  hidden: 'int[]',
  limit: 'int',
}).returning<number[]>();

/** A job that the actor may see, and one of its steps. `mask` is for whatever is shown or recorded of them. */
export async function findJobAndStep(context: ActionContext, id: string, ref: StepRef) {
  const { database, tenantId } = context;
  const job = await findVisibleJob(context, id);
  if (!job) return undefined;
  const which =
    typeof ref === 'number' ? { no: ref, name: null } : { no: null, name: checkStepName('step', ref) };
  const step = await database.call(findStep, { tenantId, id: Number(job.id), ...which });
  return { job, step: step ?? undefined, mask: (await secretsOf(context, job, true)).mask };
}

const retryEntry = (job: Job, how: AuditValue): AuditChange => ({
  action: 'job.retry',
  subject: labelOf(job),
  before: { state: job.state },
  after: { jobs: 1, ...how },
  jobTypeIds: [job.jobTypeId],
});

/** A store's jobs' steps. */
export function stepActions(context: ActionContext) {
  const { database, tenantId } = context;

  /** Checks the rights to a retry from a step. To do finished work again is to start work, and so needs `run`. */
  async function planRetry(id: string, ref: StepRef) {
    const found = await findJobAndStep(context, id, ref);
    if (found === undefined) return undefined;
    const { job, step, mask } = found;
    await context.requireRight((await rightsNeeded(context, 'retry', [job]))(job), job.jobTypeId);
    if (step === undefined)
      throw new StoreJobsError('unknown_step', `Job ${job.id} has no step named ${show(ref)}.`);
    if (step.keptWork > 0) await context.requireRight('run', job.jobTypeId);
    return { job, step, shownName: mask(step.name), applies: appliesTo('retry')(job) };
  }

  async function retry(id: string, ref: StepRef, { repeat }: Repeat) {
    const record = context.beginSteps('admin');
    const plan = await planRetry(id, ref);
    if (plan === undefined) return undefined;
    const { job, step, shownName, applies } = plan;
    const [tally, ids] = [emptyTally(), applies ? [Number(job.id)] : []];
    if (!repeat) tally.workDone = (await withWorkDone(context, ids)).length;
    const { changed, refused } = await inChunks(tally.workDone > 0 ? [] : ids, () =>
      database.atomically(async (transaction) => {
        const change = await retryFromStep(transaction, tenantId, Number(job.id), step.name);
        if (change.changed.length > 0) await record(transaction, retryEntry(job, { fromStep: shownName }));
        return change;
      }),
    );
    tally.changed = changed.length;
    for (const { reason } of refused) tally[reason] += 1;
    return { job, tally, refused };
  }

  return {
    /** What a retry from a step would do, for a question. `undefined` if the store has no such job. */
    async planRetry(id: string, ref: StepRef) {
      const plan = await planRetry(id, ref);
      return (
        plan && {
          job: labelOf(plan.job),
          step: plan.shownName,
          keptWork: plan.step.keptWork,
          applies: plan.applies,
        }
      );
    },

    /** Retries a job from a step, and counts what came of it. `undefined` if the store has no such job. */
    retryCounting: async (id: string, ref: StepRef, options: Repeat) =>
      (await retry(id, ref, options))?.tally,

    /** The same, with the answer and the errors of `jobs.changeOne`. */
    async retryOne(id: string, name: string, options: Repeat) {
      const done = await retry(id, name, options);
      if (done === undefined) return undefined;
      const { job, tally, refused } = done;
      throwIfRefused(job, { ...tally, refused });
      const { state, undoing } = (await findJob(database, tenantId, Number(job.id), { steps: false })) ?? job;
      return { id: job.id, state, stopRequested: false, undoing, isChanged: tally.changed > 0 };
    },

    /** Tries a job's failed undos again. That starts no new work, so `retry` is enough whoever cancelled the job. */
    async retryUndos(id: string) {
      const job = await findVisibleJob(context, id);
      if (!job) return undefined;
      await context.requireRight('retry', job.jobTypeId);
      return context.change('admin', async (transaction, record) => {
        const { changed, refused = [] } = await transaction.call(retryUndos, {
          tenantId,
          id: Number(job.id),
        });
        throwIfRefused(job, { refused, workDone: 0 });
        if (changed.length === 0) return { id: job.id, undoing: undefined };
        await record(transaction, retryEntry(job, { onlyUndos: true }));
        return { id: job.id, undoing: job.state as Job['undoing'] };
      });
    },

    /** The ids of the latest jobs that have a step whose undo has failed for good. */
    notUndone: async (limit: number) =>
      database.call(jobsNotUndone, { tenantId, hidden: await context.hiddenTypes(), limit }),
  };
}
