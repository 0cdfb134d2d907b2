import { StoreJobsError } from '../../platform/contract/errors.js';
import { type Job, JOB_STATES, type JobState } from '../../platform/contract/job.js';
import type { WaitReason } from '../../platform/contract/wait-reason.js';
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
import { parseId } from '../../platform/support/text.js';
import { dependantsOf } from '../../platform/workflows/dependants.js';
import type { ActionContext } from './context.js';
import { type Confirmation, CountedJobs } from './counted-jobs.js';
import { maskedJob } from './masked-job.js';

const JOBS_PER_SEARCH = 2000;

export type { JobAction };

/** What can be done to jobs, and the states in which it can. A running job must be cancelled to be deleted. */
export const JOB_ACTIONS: Record<JobAction, readonly JobState[]> = {
  retry: ['failed', 'cancelled'],
  run: ['scheduled'],
  cancel: ['scheduled', 'awaiting', 'enqueued', 'processing'],
  delete: JOB_STATES.filter((state) => state !== 'processing'),
};

/** The actions that apply to a job in any of these states. */
export function actionsFor(states: readonly JobState[]): JobAction[] {
  const actions = Object.keys(JOB_ACTIONS) as JobAction[];
  return actions.filter((action) => states.some((state) => JOB_ACTIONS[action].includes(state)));
}

/** How a job or a batch is named in a line of text. */
export const labelOf = ({ name, id }: { name: string; id: string }) => `${name} #${id}`;

/** A job with its secrets masked, and why it has not started, if that was asked. */
export type ShownJob = Job & { waiting?: WaitReason | undefined };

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
}

/** The tally of an action that has done nothing. */
export function emptyTally(): Tally {
  return { changed: 0, stopping: 0, workDone: 0, overtaken: 0, parentCancelled: 0, parentDeleted: 0 };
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

const idsOf = (jobs: readonly { id: string }[]) => jobs.map((job) => Number(job.id));

/** A store's jobs. */
export function jobActions(context: ActionContext, reader: JobReader) {
  const { core, database, tenantId } = context;
  const queue = () => createQueueService({ ...core, database }, tenantId);

  const find = (filter: JobFilter, paging: Parameters<typeof findJobs>[3]) =>
    findJobs(core.database, tenantId, filter, paging);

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

  /** Changes jobs and adds them to the tally. Gives the refusals, which it leaves for the caller to count. */
  async function changeInto(
    tally: Tally,
    action: JobAction,
    ids: readonly number[],
    { repeat }: Repeat,
    beforeCommit: Parameters<typeof changeJobs>[4],
  ): Promise<RetryRefusal[]> {
    const done = new Set(action === 'retry' && !repeat ? await withWorkDone(ids) : []);
    const others = ids.filter((id) => !done.has(id));
    const { changed, stopping, refused } = await changeJobs(database, tenantId, action, others, beforeCommit);
    tally.changed += changed.length;
    tally.stopping += stopping.length;
    tally.workDone += done.size;
    return refused;
  }

  async function changeListed(
    action: JobAction,
    jobs: readonly Pick<JobSummary, 'id' | 'name' | 'state'>[],
    options: Repeat = {},
  ) {
    const record = context.beginSteps('admin');
    const ids = jobs.map((job) => Number(job.id));
    const tally = emptyTally();
    const refused = await changeInto(tally, action, ids, options, (transaction, changedIds) => {
      const changed = jobs.filter((job) => changedIds.includes(Number(job.id)));
      const first = changed[0]!;
      return record(transaction, {
        action: `job.${action}`,
        subject: changed.length === 1 ? labelOf(first) : changed.map((job) => `#${job.id}`).join(', '),
        before: changed.every((job) => job.state === first.state) ? { state: first.state } : undefined,
        after: { jobs: changed.length },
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
    pages: AsyncIterable<readonly { id: string }[]>,
    { subject, ...options }: Matching,
  ): Promise<Tally> {
    const record = context.beginSteps('admin');
    const before = states.length === 1 ? { state: states[0] } : undefined;
    const tally = emptyTally();
    const change = (ids: number[]) =>
      changeInto(tally, action, ids, options, (transaction, { length }) =>
        record(transaction, {
          action: `job.${action}`,
          subject,
          before,
          after: { jobs: tally.changed + length },
        }),
      );
    const refused: RetryRefusal[] = [];
    for await (const jobs of pages) {
      refused.push(...(await change(idsOf(jobs))));
      options.onProgress?.(tally.changed);
    }
    // A job's parent may have been on a later page.
    const stillRefused = await change(behindCancelledParents(refused));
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

    /** Those of these ids whose jobs have neither been deleted nor expired. */
    existing: async (ids: readonly string[]) =>
      new Set(await database.call(existingJobs, { tenantId, ids: ids.map(Number) })),

    /** For callers that poll: their reads share statements. */
    async get(text: string): Promise<ShownJob | undefined> {
      const id = parseId(text);
      const job = id === undefined ? undefined : await reader.find(tenantId, id);
      return job && maskedJob(job, await core.registry.resolve(job.jobTypeId, database));
    },

    /** A job, with its type's description, why it waits, and whether its parent rules out a retry. */
    async explain(id: string) {
      const job = await queue().get(id);
      if (job === undefined) return undefined;
      const type = (await database.call(findType, { id: job.jobTypeId }))!;
      const waiting = job.finishedAt ? undefined : await queue().whyWaiting(id);
      const parentRefusal =
        job.state === 'cancelled'
          ? await database.call(findParentRefusal, { tenantId, id: Number(job.id) })
          : null;
      return { ...maskedJob(job, type), description: type.description, waiting, parentRefusal };
    },

    /** As in the library, a retry of a scheduled job runs it now. `undefined` if the store has no such job. */
    async changeOne(verb: 'retry' | 'cancel', id: string, options: Repeat = {}) {
      const job = await queue().get(id);
      if (job === undefined) return undefined;
      const action = verb === 'retry' && job.state === 'scheduled' ? 'run' : verb;
      const { changed, refused, workDone } = await changeListed(action, [job], options);
      if (refused[0]) throw refusalError(refused[0]);
      if (workDone > 0) throw workDoneError(job);
      const { state } = (await queue().get(id)) ?? job;
      const stopRequested = verb === 'cancel' && changed > 0 && state === 'processing';
      return { id: job.id, state, stopRequested, isChanged: changed > 0 };
    },

    /** The other jobs that would be cancelled if these were cancelled or deleted. */
    async dependants(parents: readonly { id: string }[]) {
      const ids = idsOf(parents);
      return (await database.call(dependantsOf, { tenantId, ids })).filter(({ id }) => !ids.includes(id));
    },

    /** Applies an action to every job that matches. */
    changeMatching: async (action: JobAction, filter: JobFilter, options: Matching) =>
      changePages(action, filter.states, pagesOf(await targetOf(action, filter)), options),

    /**
     * Counts the jobs that match, for a question. Deleting by date is for clearing out the past, so it leaves the
     * jobs that were made then but are not due yet, and gives their number as `notDue`. A retry leaves the jobs
     * that may have done their work, and gives their number as `workDone`.
     */
    async countMatching(action: JobAction, filter: JobFilter, budgetMs: number) {
      context.require('admin');
      const [target, now] = [await targetOf(action, filter), await databaseTime(core.database)];
      const isByDate = action === 'delete' && (filter.from ?? filter.until) !== undefined;
      const isSpared = ({ state, dueAt }: JobSummary) =>
        isByDate && JOB_ACTIONS.cancel.includes(state) && dueAt > now;
      const leftOut = { notDue: 0, workDone: 0 };
      async function* parts() {
        for await (const jobs of pagesOf(target)) {
          const ids = idsOf(jobs.filter((job) => !isSpared(job)));
          const done = new Set(action === 'retry' ? await withWorkDone(ids) : []);
          leftOut.notDue += jobs.length - ids.length;
          leftOut.workDone += done.size;
          yield { tenantId, ids: ids.filter((id) => !done.has(id)) };
        }
      }
      const endsThem = action === 'delete' || action === 'cancel';
      const counted = await countedFor(action).count(parts(), { budgetMs, endsThem });
      return { ...counted, ...leftOut, states: target.states };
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
