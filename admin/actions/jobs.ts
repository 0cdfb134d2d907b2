import { StoreJobsError } from '../../platform/contract/errors.js';
import { type Job, JOB_STATES, type JobState } from '../../platform/contract/job.js';
import type { MerchantRight } from '../../platform/contract/merchant-rights.js';
import type { Queryable } from '../../platform/database/session.js';
import { findType } from '../../platform/plugins/job-types.js';
import { changeJobs, type JobAction } from '../../platform/queue/bulk-changes.js';
import { behindCancelledParents } from '../../platform/queue/change-jobs.js';
import { existingJobs } from '../../platform/queue/find-job.js';
import { findJobs, type JobFilter, type JobSummary } from '../../platform/queue/job-finder.js';
import type { JobReader } from '../../platform/queue/job-reader.js';
import { databaseTime } from '../../platform/queue/list-jobs.js';
import { createQueueService } from '../../platform/queue/queue-service.js';
import {
  findParentRefusal,
  jobsWithWorkDone,
  refusalError,
  type RetryRefusal,
} from '../../platform/queue/retry-refusals.js';
import { explainWait, findWaitCause } from '../../platform/queue/why-waiting.js';
import { parseId } from '../../platform/support/text.js';
import { dependantsOf } from '../../platform/workflows/dependants.js';
import type { ActionContext } from './context.js';
import { type Confirmation, CountedJobs } from './counted-jobs.js';
import {
  onlyVisible,
  type ShownWait,
  shownWait,
  visibilityOf,
  withoutHiddenParents,
  withoutHiddenRelatives,
} from './hidden-jobs.js';
import { type JobStanding, noteCancelled, permitted, rightsFor, rightsNeeded } from './job-rights.js';
import { maskedJob } from './masked-job.js';

const JOBS_PER_SEARCH = 2000;

export type { JobAction, ShownWait };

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

const appliesTo = (action: JobAction) => (job: JobStanding) => JOB_ACTIONS[action].includes(job.state);

/** How a job or a batch is named in a line of text. */
export const labelOf = ({ name, id }: { name: string; id: string }) => `${name} #${id}`;

/** A job with its secrets masked, and why it has not started, if that was asked. */
export type ShownJob = Job & { waiting?: ShownWait | undefined };

/** A retry leaves out the jobs that may already have done their work, unless `repeat` is set. */
export interface Repeat {
  repeat?: boolean | undefined;
}

/** How many jobs an action has changed, and how many it has not, by cause. */
export interface Tally extends Record<RetryRefusal['reason'], number> {
  changed: number;
  /** Those of the changed jobs that were running, and have only been asked to stop. */
  stopping: number;
  /** Left out for want of {@link Repeat}. */
  workDone: number;
  /** Left out for want of a right. */
  forbidden: number;
}

/** The tally of an action that has done nothing. */
export function emptyTally(): Tally {
  return {
    changed: 0,
    stopping: 0,
    workDone: 0,
    forbidden: 0,
    overtaken: 0,
    parentCancelled: 0,
    parentDeleted: 0,
  };
}

/** How to change all the jobs that match a filter. */
export interface Matching extends Repeat {
  /** The filter in words, for the audit trail. */
  subject: string;
  onProgress?: (changed: number) => void;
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

const idsOf = (jobs: readonly { id: string }[]) => jobs.map((job) => Number(job.id));

/** A store's jobs. */
export function jobActions(context: ActionContext, reader: JobReader) {
  const { core, database, tenantId } = context;
  const queue = () => createQueueService({ ...core, database }, tenantId);

  async function find(filter: JobFilter, paging: Parameters<typeof findJobs>[3]) {
    const hidden = [...(await context.hiddenTypes()), ...(filter.hidden ?? [])];
    const relatives = [filter.batchId, filter.parentId];
    const ids = relatives.every(await visibilityOf(context, relatives)) ? filter.ids : [];
    const page = await findJobs(core.database, tenantId, { ...filter, ids, hidden }, paging);
    return { ...page, jobs: await withoutHiddenParents(context, page.jobs) };
  }

  /** The job without what the actor may not see, which may be all of it. */
  async function visible(job: Job | undefined): Promise<Job | undefined> {
    const isSeen = job && (await context.rights()).may('see', job.jobTypeId);
    return isSeen ? withoutHiddenRelatives(context, job) : undefined;
  }

  async function whyWaiting(job: Job): Promise<ShownWait | undefined> {
    const cause = await findWaitCause(database, tenantId, Number(job.id), await context.hiddenTypes());
    return cause && shownWait(context, explainWait(cause));
  }

  /** Those of these jobs to which an action applies, and on which the actor may take it. */
  const changeable = <Each extends JobStanding>(action: JobAction, jobs: readonly Each[]) =>
    permitted(context, action, jobs.filter(appliesTo(action)));

  /**
   * The part of a filter that an action would change if it were taken now. Jobs that arrive or end later stay
   * out of it, so someone who confirms "all that match" changes no job that they were not told of.
   */
  async function targetOf(action: JobAction, filter: JobFilter): Promise<JobFilter> {
    const now = await databaseTime(core.database);
    return {
      ...filter,
      states: filter.states.filter((state) => JOB_ACTIONS[action].includes(state)),
      until: filter.until && filter.until < now ? filter.until : now,
    };
  }

  /** Those of these jobs that were cancelled while they ran, and did all of their work or may have. */
  const withWorkDone = (ids: readonly number[]) => database.call(jobsWithWorkDone, { tenantId, ids });

  /**
   * Changes those of the jobs that the actor may, and adds them to the tally. `record` is given all that have been
   * changed so far. Gives the refusals, which it leaves for the caller to count.
   */
  async function changeInto<Each extends JobStanding>(
    tally: Tally,
    action: JobAction,
    jobs: readonly Each[],
    { repeat }: Repeat,
    record: (transaction: Queryable, changed: Each[]) => Promise<void>,
  ): Promise<RetryRefusal[]> {
    const ids = idsOf(await changeable(action, jobs));
    const done = new Set(action === 'retry' && !repeat ? await withWorkDone(ids) : []);
    const others = ids.filter((id) => !done.has(id));
    const { changed, stopping, refused } = await changeJobs(
      database,
      tenantId,
      action,
      others,
      async (transaction, soFar) => {
        if (action === 'cancel') await noteCancelled(context, transaction, soFar);
        const isChanged = new Set(soFar);
        await record(
          transaction,
          jobs.filter((job) => isChanged.has(Number(job.id))),
        );
      },
    );
    tally.changed += changed.length;
    tally.stopping += stopping.length;
    tally.workDone += done.size;
    tally.forbidden += jobs.filter(appliesTo(action)).length - ids.length;
    return refused;
  }

  async function changeListed(
    action: JobAction,
    jobs: readonly (JobStanding & { name: string })[],
    options: Repeat = {},
  ) {
    const record = context.beginSteps('admin');
    const tally = emptyTally();
    const refused = await changeInto(tally, action, jobs, options, (transaction, changed) => {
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

  async function* pagesOf(filter: JobFilter) {
    let cursor: string | undefined;
    do {
      const page = await find(filter, { cursor, limit: JOBS_PER_SEARCH, details: false });
      yield page.jobs;
      cursor = page.next;
    } while (cursor !== undefined);
  }

  /** Changes jobs a page at a time, under one audit entry. */
  async function changePages(
    action: JobAction,
    states: readonly JobState[],
    pages: AsyncIterable<readonly JobStanding[]>,
    { subject, ...options }: Matching,
  ): Promise<Tally> {
    const record = context.beginSteps('admin');
    const before = states.length === 1 ? { state: states[0] } : undefined;
    const tally = emptyTally();
    const types = new Set<string>();
    const change = (jobs: readonly JobStanding[]) =>
      changeInto(tally, action, jobs, options, (transaction, changed) => {
        for (const { jobTypeId } of changed) types.add(jobTypeId);
        const after = { jobs: tally.changed + changed.length };
        return record(transaction, {
          action: `job.${action}`,
          subject,
          before,
          after,
          jobTypeIds: [...types],
        });
      });
    const refused: RetryRefusal[] = [];
    const behindParents: JobStanding[] = [];
    for await (const jobs of pages) {
      const refusals = await change(jobs);
      const behind = new Set(behindCancelledParents(refusals));
      refused.push(...refusals);
      behindParents.push(...jobs.filter((job) => behind.has(Number(job.id))));
      options.onProgress?.(tally.changed);
    }
    // A job's parent may have been on a later page.
    const stillRefused = await change(behindParents);
    for (const { reason } of refused) if (reason !== 'parentCancelled') tally[reason] += 1;
    for (const { reason } of stillRefused) tally[reason] += 1;
    return tally;
  }

  const countedFor = (action: JobAction) => new CountedJobs(database, `job.${action} ${tenantId}`);

  return {
    find,
    targetOf,
    changeListed,
    withWorkDone,
    changeable,

    /** The actions that the actor can take on at least one of these jobs, and the ids of the jobs that allow one. */
    async actionsOn(jobs: readonly JobStanding[]) {
      const actions: JobAction[] = [];
      const ids = new Set<string>();
      for (const action of actionsFor(jobs.map((job) => job.state))) {
        const open = await changeable(action, jobs);
        if (open.length > 0) actions.push(action);
        for (const { id } of open) ids.add(id);
      }
      return { actions, ids };
    },

    /** The actions that the actor may be able to take on jobs of these types in these states, which are not at hand. */
    async actionsOnTypes(jobTypeIds: readonly string[], states: readonly JobState[]) {
      const rights = await context.rights();
      const isOpen = (right: MerchantRight) => jobTypeIds.some((id) => rights.may(right, id));
      return actionsFor(states).filter((action) => rightsFor(action, states).some(isOpen));
    },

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

    /** Applies an action to every job that matches. */
    changeMatching: async (action: JobAction, filter: JobFilter, options: Matching) =>
      changePages(action, filter.states, pagesOf(await targetOf(action, filter)), options),

    /**
     * Counts the jobs that match, for a question. Deleting by date is for clearing out the past, so it leaves the
     * jobs that were made then but are not due yet, and gives their number as `notDue`. A retry leaves the jobs
     * that may have done their work, and gives their number as `workDone`. The jobs that the actor has no right
     * to change are left too, and `leavesSome` says whether there may be any.
     */
    async countMatching(action: JobAction, filter: JobFilter, budgetMs: number) {
      context.require('admin');
      const [target, now] = [await targetOf(action, filter), await databaseTime(core.database)];
      const isByDate = action === 'delete' && (filter.from ?? filter.until) !== undefined;
      const isSpared = ({ state, dueAt }: JobSummary) =>
        isByDate && JOB_ACTIONS.cancel.includes(state) && dueAt > now;
      const leftOut = { notDue: 0, workDone: 0 };
      const [rights, needed] = [await context.rights(), rightsFor(action, target.states)];
      const hidden = rights.typesWithout(...needed);
      let leavesSome = filter.jobTypeId
        ? rights.may('see', filter.jobTypeId) && !needed.some((right) => rights.may(right, filter.jobTypeId!))
        : hidden.length > rights.hidden.length;
      async function* parts() {
        for await (const found of pagesOf({ ...target, hidden })) {
          const jobs = await changeable(action, found);
          leavesSome ||= jobs.length < found.length;
          const ids = idsOf(jobs.filter((job) => !isSpared(job)));
          const done = new Set(action === 'retry' ? await withWorkDone(ids) : []);
          leftOut.notDue += jobs.length - ids.length;
          leftOut.workDone += done.size;
          yield { tenantId, ids: ids.filter((id) => !done.has(id)) };
        }
      }
      const endsThem = action === 'delete' || action === 'cancel';
      const counted = await countedFor(action).count(parts(), { budgetMs, endsThem });
      const dependants = await onlyVisible(context, counted.dependants, ({ id }) => id);
      return { ...counted, ...leftOut, dependants, leavesSome, states: target.states };
    },

    /**
     * Applies an action to the jobs that a question counted, but for those that have left its states since.
     * After about `budgetMs` it stops, and gives as `next` the confirmation with which to go on.
     */
    async changeCounted(
      action: JobAction,
      confirmation: Confirmation,
      { states, budgetMs, ...options }: Matching & { states: readonly JobState[]; budgetMs: number },
    ) {
      context.require('admin');
      const endsAt = performance.now() + budgetMs;
      const parts = await countedFor(action).open(confirmation);
      const allowed = states.filter((state) => JOB_ACTIONS[action].includes(state));
      let next: Confirmation | undefined;
      async function* pages() {
        for await (const { ids, question, part } of parts) {
          if (part > confirmation.part && performance.now() >= endsAt) {
            next = { question, part };
            return;
          }
          yield (await find({ states: allowed, ids }, { limit: ids.length, details: false })).jobs;
        }
      }
      const tally = await changePages(action, states, pages(), options);
      return { tally, next };
    },
  };
}
