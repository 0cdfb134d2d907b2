import { type Job, JOB_STATES, type JobState } from '../../platform/contract/job.js';
import type { WaitReason } from '../../platform/contract/wait-reason.js';
import { findType } from '../../platform/plugins/job-types.js';
import { changeJobs, type JobAction } from '../../platform/queue/bulk-changes.js';
import { findJobs, type JobFilter, type JobSummary } from '../../platform/queue/job-finder.js';
import type { JobReader } from '../../platform/queue/job-reader.js';
import { databaseTime } from '../../platform/queue/list-jobs.js';
import { createQueueService, orderPassed } from '../../platform/queue/queue-service.js';
import { parseId } from '../../platform/support/text.js';
import type { ActionContext } from './context.js';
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

/** How to change all the jobs that match a filter. */
export interface Matching {
  /** The filter in words, for the audit trail. */
  subject: string;
  cursor?: string | undefined;
  /** After about this long, it stops and gives the cursor from which to go on. */
  budgetMs: number;
  onProgress?: (changed: number) => void;
}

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

  /** Gives the ids that were changed, and as `refused` those that a later job under their ordering key has overtaken. */
  async function changeListed(action: JobAction, jobs: readonly Pick<JobSummary, 'id' | 'name' | 'state'>[]) {
    const record = context.beginSteps('admin');
    const ids = jobs.map((job) => Number(job.id));
    return changeJobs(database, tenantId, action, ids, (transaction, changedIds) => {
      const changed = jobs.filter((job) => changedIds.includes(Number(job.id)));
      const first = changed[0]!;
      return record(transaction, {
        action: `job.${action}`,
        subject: changed.length === 1 ? labelOf(first) : changed.map((job) => `#${job.id}`).join(', '),
        before: changed.every((job) => job.state === first.state) ? { state: first.state } : undefined,
        after: { jobs: changed.length },
      });
    });
  }

  return {
    find,
    targetOf,
    changeListed,

    /** For callers that poll: their reads share statements. */
    async get(text: string): Promise<ShownJob | undefined> {
      const id = parseId(text);
      const job = id === undefined ? undefined : await reader.find(tenantId, id);
      return job && maskedJob(job, await core.registry.resolve(job.jobTypeId, database));
    },

    /** A job, with its type's description and why it waits. */
    async explain(id: string) {
      const job = await queue().get(id);
      if (job === undefined) return undefined;
      const type = (await database.call(findType, { id: job.jobTypeId }))!;
      const waiting = job.finishedAt ? undefined : await queue().whyWaiting(id);
      return { ...maskedJob(job, type), description: type.description, waiting };
    },

    /** As in the library, a retry of a scheduled job runs it now. `undefined` if the store has no such job. */
    async changeOne(verb: 'retry' | 'cancel', id: string) {
      const job = await queue().get(id);
      if (job === undefined) return undefined;
      const action = verb === 'retry' && job.state === 'scheduled' ? 'run' : verb;
      const { changed, refused } = await changeListed(action, [job]);
      if (refused.length > 0) throw orderPassed(Number(job.id));
      const { state } = (await queue().get(id)) ?? job;
      return { id: job.id, state, isChanged: changed.length > 0 };
    },

    /** Applies an action to every job that matches. */
    async changeMatching(action: JobAction, filter: JobFilter, { subject, cursor, ...options }: Matching) {
      const record = context.beginSteps('admin');
      const endsAt = performance.now() + options.budgetMs;
      const target = await targetOf(action, filter);
      const before = filter.states.length === 1 ? { state: filter.states[0] } : undefined;
      let changed = 0;
      do {
        const page = await find(target, { cursor, limit: JOBS_PER_SEARCH, details: false });
        const ids = page.jobs.map((job) => Number(job.id));
        const round = await changeJobs(database, tenantId, action, ids, (transaction, { length }) =>
          record(transaction, {
            action: `job.${action}`,
            subject,
            before,
            after: { jobs: changed + length },
          }),
        );
        changed += round.changed.length;
        options.onProgress?.(changed);
        cursor = page.next;
      } while (cursor !== undefined && performance.now() < endsAt);
      return { changed, next: cursor };
    },
  };
}
