import { StoreJobsError } from '../../platform/contract/errors.js';
import type { Job, JobState } from '../../platform/contract/job.js';
import { findType } from '../../platform/plugins/job-types.js';
import type { JobAction } from '../../platform/queue/bulk-changes.js';
import { existingJobs } from '../../platform/queue/find-job.js';
import type { JobFilter, PageRequest } from '../../platform/queue/job-finder.js';
import type { JobReader } from '../../platform/queue/job-reader.js';
import { createQueueService } from '../../platform/queue/queue-service.js';
import { findParentRefusal, refusalError } from '../../platform/queue/retry-refusals.js';
import { explainWait, findWaitCause } from '../../platform/queue/why-waiting.js';
import { parseId } from '../../platform/support/text.js';
import { dependantsOf } from '../../platform/workflows/dependants.js';
import type { ActionContext } from './context.js';
import {
  findVisibleJobs,
  onlyVisible,
  type ShownWait,
  shownWait,
  withoutHiddenRelatives,
} from './hidden-jobs.js';
import { changeInto, emptyTally, idsOf, type Repeat, withWorkDone } from './job-changes.js';
import { actionsOn, actionsOnTypes, changeable, type JobStanding, rightsNeeded } from './job-rights.js';
import { maskedJob } from './masked-job.js';
import { matchingJobActions } from './matching-jobs.js';

export { emptyTally, type Repeat, type Tally } from './job-changes.js';
export { JOB_ACTIONS } from './job-rights.js';
export type { JobAction, ShownWait };

/** How a job or a batch is named in a line of text. */
export const labelOf = ({ name, id }: { name: string; id: string }) => `${name} #${id}`;

/** A job with its secrets masked, and why it has not started, if that was asked. */
export type ShownJob = Job & { waiting?: ShownWait | undefined };

function workDoneError({ id, workDone }: Job): StoreJobsError {
  const fate = workDone === 'all' ? 'ran to its end' : 'may have run to its end';
  return new StoreJobsError(
    'work_done',
    `Job ${id} was cancelled, but ${fate}, so a retry could do its work twice.`,
  );
}

/** Stands for a refusal that would name a parent which the actor may not see. */
function hiddenParentError({ id }: Job): StoreJobsError {
  return new StoreJobsError('parent_gone', `Job ${id} runs after other work, which has been cancelled.`);
}

/** A store's jobs. */
export function jobActions(context: ActionContext, reader: JobReader) {
  const { core, database, tenantId } = context;
  const queue = () => createQueueService({ ...core, database }, tenantId);

  /** The job without what the actor may not see, which may be all of it. */
  async function visible(job: Job | undefined): Promise<Job | undefined> {
    const isSeen = job && (await context.rights()).may('see', job.jobTypeId);
    return isSeen ? withoutHiddenRelatives(context, job) : undefined;
  }

  async function whyWaiting(job: Job): Promise<ShownWait | undefined> {
    const cause = await findWaitCause(database, tenantId, Number(job.id), await context.hiddenTypes());
    return cause && shownWait(context, explainWait(cause));
  }

  async function changeListed(
    action: JobAction,
    jobs: readonly (JobStanding & { name: string })[],
    options: Repeat = {},
  ) {
    const record = context.beginSteps('admin');
    const tally = emptyTally();
    const refused = await changeInto(context, tally, action, jobs, options, (transaction, changed) => {
      const first = changed[0]!;
      return record(transaction, {
        action: `job.${action}`,
        subject: changed.length === 1 ? labelOf(first) : changed.map((job) => `#${job.id}`).join(', '),
        before: changed.every((job) => job.state === first.state) ? { state: first.state } : undefined,
        after: { jobs: changed.length },
        jobTypeIds: [...new Set(changed.map((job) => job.jobTypeId))],
      });
    });
    for (const { reason } of refused) tally[reason] += 1;
    return { ...tally, refused };
  }

  return {
    ...matchingJobActions(context),
    changeListed,
    find: (filter: JobFilter, paging: PageRequest) => findVisibleJobs(context, filter, paging),
    withWorkDone: (ids: readonly number[]) => withWorkDone(context, ids),
    changeable: <Each extends JobStanding>(action: JobAction, jobs: readonly Each[]) =>
      changeable(context, action, jobs),
    actionsOn: (jobs: readonly JobStanding[]) => actionsOn(context, jobs),
    actionsOnTypes: (jobTypeIds: readonly string[], states: readonly JobState[]) =>
      actionsOnTypes(context, jobTypeIds, states),

    /** Those of these ids whose jobs have neither been deleted nor expired. */
    async existing(ids: readonly string[]) {
      const found = await database.call(existingJobs, { tenantId, ids: ids.map(Number) });
      return new Set(await onlyVisible(context, found, String));
    },

    /** For callers that poll: their reads share statements. */
    async get(text: string): Promise<ShownJob | undefined> {
      const id = parseId(text);
      const job = id === undefined ? undefined : await visible(await reader.find(tenantId, id));
      return job && maskedJob(job, await core.registry.resolve(job.jobTypeId, database));
    },

    /** A job, with its type's description, why it waits, and whether its parent rules out a retry. */
    async explain(id: string) {
      const job = await visible(await queue().get(id));
      if (job === undefined) return undefined;
      const type = (await database.call(findType, { id: job.jobTypeId }))!;
      const waiting = job.finishedAt ? undefined : await whyWaiting(job);
      const parentRefusal =
        job.state === 'cancelled'
          ? await database.call(findParentRefusal, { tenantId, id: Number(job.id) })
          : null;
      return { ...maskedJob(job, type), description: type.description, waiting, parentRefusal };
    },

    /** As in the library, a retry of a scheduled job runs it now. `undefined` if the store has no such job. */
    async changeOne(verb: 'retry' | 'cancel', id: string, options: Repeat = {}) {
      const job = await visible(await queue().get(id));
      if (job === undefined) return undefined;
      const action = verb === 'retry' && job.state === 'scheduled' ? 'run' : verb;
      const rightFor = await rightsNeeded(context, action, [job]);
      await context.requireRight(rightFor(job), job.jobTypeId);
      const { changed, refused, workDone } = await changeListed(action, [job], options);
      if (refused[0]?.reason === 'parentCancelled' && !(job.after ?? job.afterBatch))
        throw hiddenParentError(job);
      if (refused[0]) throw refusalError(refused[0]);
      if (workDone > 0) throw workDoneError(job);
      const { state } = (await queue().get(id)) ?? job;
      const stopRequested = verb === 'cancel' && changed > 0 && state === 'processing';
      return { id: job.id, state, stopRequested, isChanged: changed > 0 };
    },

    /** The other jobs that would be cancelled if these were cancelled or deleted. */
    async dependants(parents: readonly { id: string }[]) {
      const ids = idsOf(parents);
      const all = await database.call(dependantsOf, { tenantId, ids });
      return onlyVisible(
        context,
        all.filter(({ id }) => !ids.includes(id)),
        ({ id }) => id,
      );
    },
  };
}
