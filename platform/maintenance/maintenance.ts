import type { Logger } from '../contract/logger.js';
import type { Retention } from '../contract/retention.js';
import type { Database } from '../database/database.js';
import { dropUnusedRoutines } from '../database/releases.js';
import { forgetUninstalled } from '../plugins/integration-service.js';
import { Loop } from '../support/loop.js';
import { purgeRemovedTenants } from '../tenants/tenants.js';
import { wakeCutOff } from '../worker/step-routines.js';
import { addPartitions } from './partitions.js';
import { keepUpSummaries } from './summaries.js';
import { vacuumQueue } from './vacuum.js';

const EVERY_MS = 60_000;
const VACUUM_EVERY_MS = 15_000;
/** After a vacuum, the loop rests at least this many times as long as the vacuum took. */
const VACUUM_REST_FACTOR = 20;

/** The housekeeping that every job server does. Each chore is safe to run on several nodes at once. */
export function createMaintenance(database: Database, keep: Retention, logger: Logger): Loop {
  return new Loop('Maintenance', logger, async () => {
    await database.call(forgetUninstalled, {});
    await database.call(wakeCutOff, {});
    await addPartitions(database, keep);
    await purgeRemovedTenants(database);
    await dropUnusedRoutines(database);
    const isBehind = await keepUpSummaries(database);
    return isBehind ? 0 : EVERY_MS;
  });
}

/**
 * Autovacuum comes once a minute at best, forgets its counts in a crash and may be busy with the host's tables.
 * Millions of jobs can pass meanwhile, so job servers vacuum the queue themselves.
 */
export function createVacuum(database: Database, logger: Logger): Loop {
  return new Loop('Vacuuming', logger, async () => {
    const began = performance.now();
    await vacuumQueue(database, VACUUM_EVERY_MS);
    return Math.max((performance.now() - began) * VACUUM_REST_FACTOR, VACUUM_EVERY_MS);
  });
}
