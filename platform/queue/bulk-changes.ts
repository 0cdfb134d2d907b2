import { JOB_STATES, type JobState } from '../contract/job.js';
import type { Database } from '../database/database.js';
import { cancelJobs, deleteJobs, retryJobs } from './change-jobs.js';
import { findJobs, type JobFilter } from './job-finder.js';
import { databaseTime } from './list-jobs.js';

const JOBS_PER_ROUND = 2000;

/** What can be done to jobs, and the states in which it can. A running job must be cancelled to be deleted. */
export const JOB_ACTIONS = {
  retry: { change: retryJobs, states: ['failed', 'cancelled'] },
  run: { change: retryJobs, states: ['scheduled'] },
  cancel: { change: cancelJobs, states: ['scheduled', 'awaiting', 'enqueued', 'processing'] },
  delete: { change: deleteJobs, states: JOB_STATES.filter((state) => state !== 'processing') },
} as const satisfies Record<string, { change: typeof cancelJobs; states: readonly JobState[] }>;
export type JobAction = keyof typeof JOB_ACTIONS;

function appliesTo(action: JobAction, state: JobState): boolean {
  return (JOB_ACTIONS[action].states as readonly JobState[]).includes(state);
}

/** The actions that apply to a job in any of these states. */
export function actionsFor(states: readonly JobState[]): JobAction[] {
  const actions = Object.keys(JOB_ACTIONS) as JobAction[];
  return actions.filter((action) => states.some((state) => appliesTo(action, state)));
}

/**
 * The part of a filter that an action would change if it were taken now. Jobs that arrive or end later stay
 * out of it, so someone who confirms "all that match" changes no job that they were not told of.
 */
export async function targetOf(database: Database, action: JobAction, filter: JobFilter): Promise<JobFilter> {
  const now = await databaseTime(database);
  return {
    ...filter,
    states: filter.states.filter((state) => appliesTo(action, state)),
    until: filter.until && filter.until < now ? filter.until : now,
  };
}

/** Applies an action to every job that matches, for about `budgetMs` at most. `next` says where to go on. */
export async function changeJobs(
  database: Database,
  tenantId: string,
  action: JobAction,
  filter: JobFilter,
  { cursor, budgetMs }: { cursor?: string | undefined; budgetMs: number },
): Promise<{ changed: number; next: string | undefined }> {
  const endsAt = performance.now() + budgetMs;
  const target = await targetOf(database, action, filter);
  let changed = 0;
  let next = cursor;
  do {
    const page = await findJobs(database, tenantId, target, {
      cursor: next,
      limit: JOBS_PER_ROUND,
      details: false,
    });
    const ids = page.jobs.map((job) => Number(job.id));
    changed += (await JOB_ACTIONS[action].change(database, tenantId, ids)).length;
    next = page.next;
  } while (next !== undefined && performance.now() < endsAt);
  return { changed, next };
}
