import type { Batch } from '../../platform/contract/batch.js';
import type { Queryable } from '../../platform/database/session.js';
import { changeJobs } from '../../platform/queue/bulk-changes.js';
import { createBatchService } from '../../platform/workflows/batch-service.js';
import {
  listBatches,
  markBatchCancelled,
  membersOf,
  relativesOfBatch,
} from '../../platform/workflows/batches.js';
import { dependantsOf } from '../../platform/workflows/dependants.js';
import type { ActionContext } from './context.js';
import { emptyTally, labelOf } from './jobs.js';

/** A store's batches. */
export function batchActions(context: ActionContext) {
  const { core, database, tenantId } = context;
  return {
    list: (range: Parameters<typeof listBatches>[2]) => listBatches(database, tenantId, range),
    get: (id: string) => createBatchService(core, tenantId).getBatch(id),
    relatives: (id: string, limit: number) => relativesOfBatch(database, tenantId, id, limit),

    /** The jobs outside a batch that would be cancelled with it. */
    async dependants({ id }: Batch) {
      const ids = [Number(id)];
      for await (const members of membersOf(database, tenantId, Number(id), 'all')) ids.push(...members);
      const own = new Set(ids);
      return (await database.call(dependantsOf, { tenantId, ids })).filter((job) => !own.has(job.id));
    },

    /** Gives what became of the members, or `undefined` if the batch to cancel has already ended. */
    async change(action: 'retry' | 'cancel', batch: Batch & { name: string }) {
      const record = context.beginSteps('admin');
      const id = Number(batch.id);
      const entry = {
        action: `batch.${action}`,
        subject: labelOf(batch),
        before: { state: batch.state },
      } as const;
      const tally = emptyTally();
      const recordMore = (transaction: Queryable, { length }: number[]) =>
        record(transaction, { ...entry, after: { jobs: tally.changed + length } });

      if (action === 'cancel') {
        const isMarked = await database.atomically(async (transaction) => {
          if (!(await transaction.call(markBatchCancelled, { tenantId, id }))) return false;
          await recordMore(transaction, []);
          return true;
        });
        if (!isMarked) return undefined;
      }
      for await (const ids of membersOf(database, tenantId, id, action === 'cancel' ? 'all' : 'failed')) {
        const { changed, stopping, refused } = await changeJobs(database, tenantId, action, ids, recordMore);
        tally.changed += changed.length;
        tally.stopping += stopping.length;
        for (const { reason } of refused) tally[reason] += 1;
      }
      return tally;
    },
  };
}
