import { StoreJobsError } from '../contract/errors.js';
import type { JobTypeService } from '../contract/plugin-service.js';
import type { Database } from '../database/database.js';
import { retireSubscriptions } from '../events/event-routing.js';
import { listTypes } from '../plugins/job-types.js';
import { describeType } from '../plugins/plugin-service.js';
import type { Registry } from '../plugins/registry.js';
import { countLeftovers, purgeType } from './unserved-types.js';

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

    async purge(job) {
      const type = await registry.resolve(job, database);
      const rows = await listTypes(database, null);
      if (rows.some((row) => row.type.no === type.no && row.served)) {
        throw new StoreJobsError(
          'job_type_served',
          `A live node still runs "${type.name}". Remove the plugin from every node before purging it.`,
        );
      }
      await database.call(retireSubscriptions, { type: type.no });
      return purgeType(database, type.no);
    },
  };
}
