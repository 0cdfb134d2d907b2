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
  /** Those of the changed jobs that have not ended yet: they were running, or have steps to undo first. */
  stopping: number;
  /** Those of the stopping jobs that have steps to undo first. Deleting has only cancelled these. */
  undoing: number;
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
    undoing: 0,
    workDone: 0,
    forbidden: 0,
    overtaken: 0,
    parentCancelled: 0,
    parentDeleted: 0,
    erased: 0,
  };
}

/** Adds the jobs that one call has changed. */
export function addChanged(
  tally: Tally,
  jobs: Record<'changed' | 'stopping' | 'undoing', readonly unknown[]>,
) {
  tally.changed += jobs.changed.length;
  tally.stopping += jobs.stopping.length;
  tally.undoing += jobs.undoing.length;
}

/** What an audit entry says has become of some jobs. */
export const changedJobs = (jobs: number, undoing: number) => ({ jobs, ...(undoing > 0 && { undoing }) });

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
  record: (transaction: Queryable, changed: Each[], undoing: number) => Promise<void>,
): Promise<RetryRefusal[]> {
  const ids = idsOf(await changeable(context, action, jobs));
  const done = new Set(action === 'retry' && !repeat ? await withWorkDone(context, ids) : []);
  const others = ids.filter((id) => !done.has(id));
  async function beforeCommit(transaction: Session & Queryable, soFar: number[], undoing: number) {
    if (action === 'cancel' || undoing > 0) await noteCancelled(context, transaction, soFar);
    const isChanged = new Set(soFar);
    const changed = jobs.filter((job) => isChanged.has(Number(job.id)));
    await record(transaction, changed, undoing);
  }
  const { database, tenantId } = context;
  const { refused, ...changes } = await changeJobs(database, tenantId, action, others, beforeCommit);
  addChanged(tally, changes);
  tally.workDone += done.size;
  tally.forbidden += jobs.filter(appliesTo(action)).length - ids.length;
  return refused;
}
