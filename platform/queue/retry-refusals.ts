import { StoreJobsError } from '../contract/errors.js';
import { defineRoutine } from '../database/define-routine.js';

/** Why a job cannot wait for its parent again. */
export type ParentRefusal = 'parentCancelled' | 'parentDeleted';

/** Why a failed or cancelled job cannot be retried. */
export interface RetryRefusal {
  id: number;
  reason: 'overtaken' | 'erased' | ParentRefusal;
  parentId: string | null;
  parentIsBatch: boolean;
}

/** Whether a retry of a job would be refused because of its parent. */
export const findParentRefusal = defineRoutine('find_parent_refusal', {
  tenantId: 'tenant',
  id: 'bigint',
}).returning<ParentRefusal | null>();

/** Those of some jobs whose work a retry may do twice. */
export const jobsWithWorkDone = defineRoutine('jobs_with_work_done', {
  tenantId: 'tenant',
  ids: 'bigint[]',
}).returning<number[]>();

/** A refusal as callers get it. */
export function refusalError({ id, reason, parentId, parentIsBatch }: RetryRefusal): StoreJobsError {
  if (reason === 'erased') {
    return new StoreJobsError(
      'job_erased',
      `Job ${id} has had data erased, so it cannot run again. Schedule a new one.`,
    );
  }
  if (reason === 'overtaken') {
    return new StoreJobsError(
      'order_passed',
      `A later job with the same ordering key has started, so job ${id} would run out of order. Schedule a new one.`,
    );
  }
  const first = parentIsBatch ? 'its cancelled jobs' : 'that job';
  const fate =
    reason === 'parentCancelled'
      ? `was cancelled. Retry ${first} first`
      : 'has been deleted or has expired. Schedule a new job';
  const parent = `${parentIsBatch ? 'batch' : 'job'} ${parentId}`;
  return new StoreJobsError('parent_gone', `Job ${id} runs after ${parent}, which ${fate}.`);
}
