import type { JobState } from '../../platform/contract/job.js';
import type { JobAction } from '../../platform/queue/bulk-changes.js';
import { behindCancelledParents } from '../../platform/queue/change-jobs.js';
import type { JobFilter, JobSummary } from '../../platform/queue/job-finder.js';
import { databaseTime } from '../../platform/queue/list-jobs.js';
import type { RetryRefusal } from '../../platform/queue/retry-refusals.js';
import type { ActionContext } from './context.js';
import { type Confirmation, CountedJobs } from './counted-jobs.js';
import { findVisibleJobs, onlyVisible } from './hidden-jobs.js';
import {
  changedJobs,
  changeInto,
  emptyTally,
  idsOf,
  type Repeat,
  type Tally,
  withWorkDone,
} from './job-changes.js';
import { appliesTo, changeable, JOB_ACTIONS, type JobStanding, rightsFor } from './job-rights.js';

const JOBS_PER_SEARCH = 2000;

/** How to change all the jobs that match a filter. */
export interface Matching extends Repeat {
  /** The filter in words, for the audit trail. */
  subject: string;
  onProgress?: (changed: number) => void;
}

/** Counting and changing all of a store's jobs that match a filter. */
export function matchingJobActions(context: ActionContext) {
  const { core, database, tenantId } = context;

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

  async function* pagesOf(filter: JobFilter) {
    let cursor: string | undefined;
    do {
      const page = await findVisibleJobs(context, filter, { cursor, limit: JOBS_PER_SEARCH, details: false });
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
      changeInto(context, tally, action, jobs, options, (transaction, changed, undoing) => {
        for (const { jobTypeId } of changed) types.add(jobTypeId);
        const after = changedJobs(tally.changed + changed.length, tally.undoing + undoing);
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
    targetOf,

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
          const jobs = await changeable(context, action, found);
          leavesSome ||= jobs.length < found.filter(appliesTo(action)).length;
          const ids = idsOf(jobs.filter((job) => !isSpared(job)));
          const done = new Set(action === 'retry' ? await withWorkDone(context, ids) : []);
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
          yield (
            await findVisibleJobs(context, { states: allowed, ids }, { limit: ids.length, details: false })
          ).jobs;
        }
      }
      const tally = await changePages(action, states, pages(), options);
      return { tally, next };
    },
  };
}
