import { StoreJobsError } from '../contract/errors.js';
import type { JobTypeService } from '../contract/plugin-service.js';
import type { Database } from '../database/database.js';
import type { Queryable } from '../database/session.js';
import { retireSubscriptions } from '../events/event-routing.js';
import { listTypes, type StoredType } from '../plugins/job-types.js';
import { describeType } from '../plugins/plugin-service.js';
import type { Registry } from '../plugins/registry.js';
import { changeJobs } from '../queue/bulk-changes.js';
import { forgoUndos } from '../queue/change-jobs.js';
import { countLeftovers, removeSchedules, waitingJobs } from './unserved-types.js';

/**
 * Deletes what is left of a type that no live node runs: its schedules, and `parts` of its jobs, which are all that wait
 * by default. `beforeCommit` is given the counts so far.
 */
export async function purgeUnservedType(
  database: Database,
  type: StoredType,
  beforeCommit: (transaction: Queryable, purged: { jobs: number; schedules: number }) => Promise<void>,
  parts: AsyncIterable<{ tenantId: string; ids: number[] }> = waitingJobs(database, type.no),
) {
  if ((await listTypes(database, null)).some((row) => row.type.no === type.no && row.served)) {
    throw new StoreJobsError(
      'job_type_served',
      `A live node still runs "${type.name}". Remove the plugin from every node before purging it.`,
    );
  }
  const schedules = await database.atomically(async (transaction) => {
    await transaction.call(retireSubscriptions, { type: type.no });
    const removed = await removeSchedules(transaction, type.no);
    await beforeCommit(transaction, { jobs: 0, schedules: removed });
    return removed;
  });
  let jobs = 0;
  for await (const { tenantId, ids } of parts) {
    await database.call(forgoUndos, { tenantId, ids });
    const { changed } = await changeJobs(database, tenantId, 'delete', ids, (transaction, { length }) =>
      beforeCommit(transaction, { jobs: jobs + length, schedules }),
    );
    jobs += changed.length;
  }
  return { jobs, schedules };
}

/** The platform's `jobTypes`. */
export function createJobTypeService(database: Database, registry: Registry): JobTypeService {
  return {
    list: async () => (await listTypes(database, null)).map(describeType),

    async unserved() {
      const unserved = (await listTypes(database, null)).filter((row) => !row.served);
      const counts = await countLeftovers(
        database,
        unserved.map((row) => row.type.no),
      );
      return unserved.flatMap((row) => {
        const leftovers = counts.get(row.type.no);
        return leftovers ? [{ ...describeType(row), ...leftovers }] : [];
      });
    },

    purge: async (job) => purgeUnservedType(database, await registry.resolve(job, database), async () => {}),
  };
}
