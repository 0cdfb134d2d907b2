// The step that every change to jobs goes through, and the count of what came of it.
import type { Queryable, Session } from '../../platform/database/session.js';
import { changeJobs, type JobAction } from '../../platform/queue/bulk-changes.js';
import { jobsWithWorkDone, type RetryRefusal } from '../../platform/queue/retry-refusals.js';
import type { ActionContext } from './context.js';
import { appliesTo, changeable, type JobStanding, noteCancelled } from './job-rights.js';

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

/** Jobs' ids as routines take them. */
export const idsOf = (jobs: readonly { id: string }[]) => jobs.map((job) => Number(job.id));

/** Those of these jobs that were cancelled while they ran, and did all of their work or may have. */
export function withWorkDone({ database, tenantId }: ActionContext, ids: readonly number[]) {
  return database.call(jobsWithWorkDone, { tenantId, ids });
}

/**
 * Changes those of the jobs that the actor may, and adds them to the tally. `record` is given all that have been
 * changed so far. Gives the refusals, which it leaves for the caller to count.
 */
export async function changeInto<Each extends JobStanding>(
  context: ActionContext,
  tally: Tally,
  action: JobAction,
  jobs: readonly Each[],
  { repeat }: Repeat,
  record: (transaction: Queryable, changed: Each[]) => Promise<void>,
): Promise<RetryRefusal[]> {
  const ids = idsOf(await changeable(context, action, jobs));
  const done = new Set(action === 'retry' && !repeat ? await withWorkDone(context, ids) : []);
  const others = ids.filter((id) => !done.has(id));
  async function beforeCommit(transaction: Session & Queryable, soFar: number[]) {
    if (action === 'cancel') await noteCancelled(context, transaction, soFar);
    const isChanged = new Set(soFar);
    const changed = jobs.filter((job) => isChanged.has(Number(job.id)));
    await record(transaction, changed);
  }
  const { database, tenantId } = context;
  const { changed, stopping, refused } = await changeJobs(database, tenantId, action, others, beforeCommit);
  tally.changed += changed.length;
  tally.stopping += stopping.length;
  tally.workDone += done.size;
  tally.forbidden += jobs.filter(appliesTo(action)).length - ids.length;
  return refused;
}
