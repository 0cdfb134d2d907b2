import { StoreJobsError } from '../../platform/contract/errors.js';
import type { Job, JobState } from '../../platform/contract/job.js';
import { findType } from '../../platform/plugins/job-types.js';
import type { JobAction } from '../../platform/queue/bulk-changes.js';
import { existingJobs, findJob } from '../../platform/queue/find-job.js';
import type { JobFilter, PageRequest } from '../../platform/queue/job-finder.js';
import type { JobReader } from '../../platform/queue/job-reader.js';
import { createQueueService } from '../../platform/queue/queue-service.js';
import { findParentRefusal, refusalError, type RetryRefusal } from '../../platform/queue/retry-refusals.js';
import { explainWait, findWaitCause } from '../../platform/queue/why-waiting.js';
import { parseId } from '../../platform/support/text.js';
import { optionalDate } from '../../platform/support/time.js';
import type { ActionContext } from './context.js';
import {
  findVisibleJob,
  findVisibleJobs,
  onlyVisible,
  type ShownWait,
  shownWait,
  visibleJob,
  visibleDependants,
} from './hidden-jobs.js';
import { changedJobs, changeInto, emptyTally, idsOf, type Repeat, withWorkDone } from './job-changes.js';
import { actionsOn, actionsOnTypes, changeable, type JobStanding, rightsNeeded } from './job-rights.js';
import { maskedJob, maskedWait, secretsOf } from './masked-job.js';
import { matchingJobActions } from './matching-jobs.js';
import { readStepPage, type StepPage, type StepWindow } from './step-pages.js';

export { emptyTally, type Repeat, type Tally } from './job-changes.js';
export { appliesTo, JOB_ACTIONS } from './job-rights.js';
export type { JobAction, ShownWait };

/** How a job or a batch is named in a line of text. */
export const labelOf = ({ name, id }: { name: string; id: string }) => `${name} #${id}`;

/** A job with its secrets masked, and why it has not started, if that was asked. */
export type ShownJob = Job & { waiting?: ShownWait | undefined };

/**
 * When a job is due and when it started, for people. Once it has steps, its own times are those of its latest waking, and
 * while it waits for an answer, its `scheduledAt` is merely when it would give up.
 */
export function timesOf({
  state,
  scheduledAt,
  startedAt,
  steps,
  timeline,
}: Job & { timeline?: StepPage | undefined }) {
  const firstStepAt = timeline ? optionalDate(timeline.firstAt) : steps[0]?.startedAt;
  if (firstStepAt === undefined) return { dueAt: scheduledAt, startedAt };
  return {
    dueAt: state === 'scheduled' || state === 'enqueued' ? scheduledAt : undefined,
    startedAt: startedAt && startedAt < firstStepAt ? startedAt : firstStepAt,
  };
}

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

/** Throws the reason for which one job was left out of a retry, if it was. */
export function throwIfRefused(
  job: Job,
  { refused: [refusal], workDone }: { refused: RetryRefusal[]; workDone: number },
): void {
  if (refusal?.reason === 'parentCancelled' && !(job.after ?? job.afterBatch)) throw hiddenParentError(job);
  if (refusal) throw refusalError(refusal);
  if (workDone > 0) throw workDoneError(job);
}

/** A store's jobs. */
export function jobActions(context: ActionContext, reader: JobReader) {
  const { core, database, tenantId } = context;
  const queue = () => createQueueService({ ...core, database }, tenantId);

  /** For changes, which need none of its steps. */
  async function withoutSteps(text: string): Promise<Job | undefined> {
    const id = parseId(text);
    return id === undefined ? undefined : findJob(database, tenantId, id, { steps: false });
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
    const refused = await changeInto(
      context,
      tally,
      action,
      jobs,
      options,
      (transaction, changed, undoing) => {
        const first = changed[0]!;
        return record(transaction, {
          action: `job.${action}`,
          subject: changed.length === 1 ? labelOf(first) : changed.map((job) => `#${job.id}`).join(', '),
          before: changed.every((job) => job.state === first.state) ? { state: first.state } : undefined,
          after: changedJobs(changed.length, undoing),
          jobTypeIds: [...new Set(changed.map((job) => job.jobTypeId))],
        });
      },
    );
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
      const job = id === undefined ? undefined : await visibleJob(context, await reader.find(tenantId, id));
      if (job === undefined) return undefined;
      const type = await core.registry.resolve(job.jobTypeId, database);
      return maskedJob(job, await secretsOf(context, job, job.steps.length > 0, type));
    },

    /**
     * A job, with its type's description, why it waits, and whether its parent rules out a retry. Given a window, it
     * has only those of its steps, and a `timeline` of them.
     */
    async explain(id: string, window?: StepWindow) {
      const stored = await (window ? withoutSteps(id) : queue().get(id));
      const { steps = stored?.steps ?? [], timeline } =
        stored && window ? await readStepPage(context, stored, window) : {};
      const job = await visibleJob(context, stored && { ...stored, steps });
      if (job === undefined) return undefined;
      const type = (await database.call(findType, { id: job.jobTypeId }))!;
      const secrets = await secretsOf(context, job, (timeline?.total ?? steps.length) > 0, type);
      const wait = job.finishedAt ? undefined : await whyWaiting(job);
      const waiting = wait && maskedWait(wait, secrets);
      const parentRefusal =
        job.state === 'cancelled'
          ? await database.call(findParentRefusal, { tenantId, id: Number(job.id) })
          : null;
      return {
        ...maskedJob(job, secrets),
        description: type.description,
        dataSchema: type.dataSchema,
        waiting,
        parentRefusal,
        timeline,
      };
    },

    /** As in the library, a retry of a scheduled job runs it now. `undefined` if the store has no such job. */
    async changeOne(verb: 'retry' | 'cancel', id: string, options: Repeat = {}) {
      const job = await findVisibleJob(context, id);
      if (job === undefined) return undefined;
      const action = verb === 'retry' && job.state === 'scheduled' ? 'run' : verb;
      const rightFor = await rightsNeeded(context, action, [job]);
      await context.requireRight(rightFor(job), job.jobTypeId);
      const { changed, ...leftOut } = await changeListed(action, [job], options);
      throwIfRefused(job, leftOut);
      const { state, undoing } = (await withoutSteps(id)) ?? job;
      const stopRequested = verb === 'cancel' && changed > 0 && state === 'processing' && !undoing;
      return { id: job.id, state, stopRequested, undoing, isChanged: changed > 0 };
    },

    dependants: (parents: readonly { id: string }[]) => visibleDependants(context, idsOf(parents)),
  };
}
