import { skipJob } from '../../platform/workflows/held-lines.js';
import type { ActionContext } from './context.js';
import { findVisibleJob } from './hidden-jobs.js';
import { labelOf } from './jobs.js';

/**
 * Lets the jobs behind a failed one go on. That gives the job up, so it needs `cancel`. False if the job holds up no
 * line, and `undefined` if the actor has no such job.
 */
export async function skip(context: ActionContext, id: string): Promise<boolean | undefined> {
  const { database, tenantId } = context;
  const record = context.beginSteps('admin');
  const job = await findVisibleJob(context, id);
  if (!job) return undefined;
  await context.requireRight('cancel', job.jobTypeId);
  return database.atomically(async (transaction) => {
    const isSkipped = await skipJob(transaction, tenantId, Number(job.id));
    if (isSkipped)
      await record(transaction, { action: 'job.skip', subject: labelOf(job), jobTypeIds: [job.jobTypeId] });
    return isSkipped;
  });
}
