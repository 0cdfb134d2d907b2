import type { BatchOptions } from '../contract/batch.js';
import type { JobService } from '../contract/job-service.js';
import { sessionFor } from '../database/caller-transaction.js';
import { cancelJobs, retryJobs } from '../queue/change-jobs.js';
import { checkParent } from '../queue/job-maker.js';
import type { JobMeta } from '../queue/job-meta.js';
import { writeAll } from '../queue/job-writer.js';
import type { JobServiceParts } from '../queue/queue-service.js';
import { checkContinuation } from '../queue/schedule-options.js';
import { badOption, checkOptionNames, unknownTenant } from '../support/checks.js';
import { isLabel, parseId } from '../support/text.js';
import { Members } from './batch-builder.js';
import { addBatch, batchFrom, findBatch, markBatchCancelled, membersOf, reserveIds } from './batches.js';

const MAX_NAME_LENGTH = 200;

type BatchService = Pick<JobService, 'batch' | 'getBatch' | 'cancelBatch' | 'retryBatch'>;

/** Checks the arguments of `batch`, and returns the meta that names its parent. */
export function checkBatch(fill: unknown, options: BatchOptions): JobMeta | null {
  checkOptionNames(options, ['name', 'after', 'afterBatch', 'runIf', 'transaction']);
  if (typeof fill !== 'function') throw badOption('fill', 'a function that schedules the members', fill);
  const { name } = options;
  if (name !== undefined && !isLabel(name, MAX_NAME_LENGTH)) {
    throw badOption('name', `one line of at most ${MAX_NAME_LENGTH} characters`, name);
  }
  return checkContinuation(options);
}

/** The batch calls of one store's `jobs`. */
export function createBatchService(
  { database, maker, writer }: JobServiceParts,
  tenantId: string,
): BatchService {
  return {
    async batch(fill, options = {}) {
      const parent = checkBatch(fill, options);
      const session = sessionFor(database, options.transaction);
      if (parent) await checkParent(session, tenantId, parent);

      const id = (await session.call(reserveIds, { count: 1 }))[0]!;
      const members = new Members(session, id, parent);
      try {
        await fill(members.builder(maker, tenantId, options));
      } catch (error) {
        await members.close().catch(() => {});
        throw error;
      }
      await members.close();

      const stored = session.atomically(async (inside) => {
        const known = await inside.call(addBatch, {
          tenantId,
          id,
          name: options.name,
          total: members.total,
          meta: parent ?? {},
          types: [...new Set(members.calls.map((call) => call.type))],
        });
        if (!known) throw unknownTenant(tenantId);
        await writeAll(inside, members.calls);
      });
      await writer.track(stored);
      return String(id);
    },

    async getBatch(text) {
      const id = parseId(text);
      const row = id === undefined ? null : await database.call(findBatch, { tenantId, id });
      return row === null ? undefined : batchFrom(row);
    },

    async cancelBatch(text) {
      const id = parseId(text);
      if (id === undefined || !(await database.call(markBatchCancelled, { tenantId, id }))) return false;
      for await (const ids of membersOf(database, tenantId, id, 'all'))
        await cancelJobs(database, tenantId, ids);
      return true;
    },

    async retryBatch(text) {
      const id = parseId(text);
      if (id === undefined) return 0;
      let retried = 0;
      for await (const ids of membersOf(database, tenantId, id, 'failed')) {
        retried += (await retryJobs(database, tenantId, ids)).changed.length;
      }
      return retried;
    },
  };
}
