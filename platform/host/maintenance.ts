import type { Logger } from '../contract/logger.js';
import type { Database } from '../storage/database.js';
import { addHistoryPartitions } from '../storage/partitions.js';
import { purgeRemovedTenants } from '../storage/tenants.js';
import { Loop } from '../support/loop.js';

const EVERY_MS = 60_000;

/** The housekeeping that every job server does. Each chore is safe to run on several nodes at once. */
export function createMaintenance(database: Database, logger: Logger): Loop {
  return new Loop('Maintenance', logger, async () => {
    await addHistoryPartitions(database);
    await purgeRemovedTenants(database);
    return EVERY_MS;
  });
}
