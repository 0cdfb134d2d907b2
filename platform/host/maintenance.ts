import type { Logger } from '../contract/logger.js';
import { keepUpSummaries } from '../monitor/upkeep.js';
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
    const isBehind = await keepUpSummaries(database);
    return isBehind ? 0 : EVERY_MS;
  });
}
