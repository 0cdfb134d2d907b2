import { StoreJobsError } from '../../platform/contract/errors.js';
import type { Batch } from '../../platform/contract/batch.js';
import type { Queryable, Session } from '../../platform/database/session.js';
import { changeJobs } from '../../platform/queue/bulk-changes.js';
import { createBatchService } from '../../platform/workflows/batch-service.js';
import {
  listBatches,
  markBatchCancelled,
  membersOf,
  relativesOfBatch,
  typesOfBatch,
} from '../../platform/workflows/batches.js';
import { dependsOnType } from '../access/rights.js';
import type { ActionContext } from './context.js';
import { onlyVisible, visibilityOf, visibleDependants } from './hidden-jobs.js';
import { addChanged, changedJobs } from './job-changes.js';
import { noteCancelled } from './job-rights.js';
import { emptyTally, labelOf } from './jobs.js';

type BatchAction = 'retry' | 'cancel';

/** A store's batches. One that has a hidden member is hidden, since its counts and its state would show that. */
export function batchActions(context: ActionContext) {
  const { core, database, tenantId } = context;
  const typesOf = ({ id }: Batch) => database.call(typesOfBatch, { tenantId, id: Number(id) });

  /** An action on a batch needs its right over every member. An empty batch gives nobody a right. */
  async function may(action: BatchAction, jobTypeIds: readonly string[]): Promise<boolean> {
    const rights = await context.rights();
    if (jobTypeIds.length === 0) return !dependsOnType(context.actor);
    return jobTypeIds.every((id) => rights.may(action, id));
  }

  return {
    list: async (range: Parameters<typeof listBatches>[2]) =>
      listBatches(database, tenantId, range, await context.hiddenTypes()),

    async get(id: string): Promise<Batch | undefined> {
      const batch = await createBatchService(core, tenantId).getBatch(id);
      if (batch === undefined) return undefined;
      const parent = batch.after ?? batch.afterBatch;
      const isVisible = await visibilityOf(context, [batch.id, parent]);
      if (!isVisible(batch.id)) return undefined;
      return isVisible(parent) ? batch : { ...batch, after: undefined, afterBatch: undefined };
    },

    async relatives(id: string, limit: number) {
      const { members, nextJobs, nextBatches } = await relativesOfBatch(database, tenantId, id, limit);
      return {
        members: await onlyVisible(context, members, String),
        nextJobs: await onlyVisible(context, nextJobs, String),
        nextBatches: await onlyVisible(context, nextBatches, (batch) => batch.id),
      };
    },

    /** Which actions the actor may take on a batch. */
    async rightsOver(batch: Batch): Promise<Record<BatchAction, boolean>> {
      const types = await typesOf(batch);
      return { retry: await may('retry', types), cancel: await may('cancel', types) };
    },

    /** The jobs outside a batch that would be cancelled with it. */
    async dependants({ id }: Batch) {
      const ids = [Number(id)];
      for await (const members of membersOf(database, tenantId, Number(id), 'all')) ids.push(...members);
      return visibleDependants(context, ids);
    },

    /** Gives what became of the members, or `undefined` if the batch to cancel has already ended. */
    async change(action: BatchAction, batch: Batch & { name: string }) {
      const record = context.beginSteps('admin');
      const jobTypeIds = await typesOf(batch);
      if (!(await may(action, jobTypeIds)))
        throw new StoreJobsError(
          'forbidden',
          `That needs the right "${action}" over every job of the batch.`,
        );
      const id = Number(batch.id);
      const entry = {
        action: `batch.${action}`,
        subject: labelOf(batch),
        before: { state: batch.state },
        jobTypeIds,
      } as const;
      const tally = emptyTally();
      const recordMore = async (transaction: Session & Queryable, changed: number[], undoing = 0) => {
        if (action === 'cancel') await noteCancelled(context, transaction, changed);
        await record(transaction, {
          ...entry,
          after: changedJobs(tally.changed + changed.length, tally.undoing + undoing),
        });
      };

      if (action === 'cancel') {
        const isMarked = await database.atomically(async (transaction) => {
          if (!(await transaction.call(markBatchCancelled, { tenantId, id }))) return false;
          await recordMore(transaction, []);
          return true;
        });
        if (!isMarked) return undefined;
      }
      for await (const ids of membersOf(database, tenantId, id, action === 'cancel' ? 'all' : 'failed')) {
        const { refused, ...changes } = await changeJobs(database, tenantId, action, ids, recordMore);
        addChanged(tally, changes);
        for (const { reason } of refused) tally[reason] += 1;
      }
      return tally;
    },
  };
}
