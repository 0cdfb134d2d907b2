import { prepareSchema } from '../../platform/database/migrate.js';
import { memoryLogger } from '../../platform/testing/memory-logger.js';
import {
  QUICK_SETTINGS,
  startThrowAwayCluster,
  type ThrowAwayCluster,
} from '../../platform/testing/throw-away-cluster.js';

export { newClusterFolder, startThrowAwayCluster } from '../../platform/testing/throw-away-cluster.js';

let shared: Promise<ThrowAwayCluster> | undefined;
let migrated: Promise<string> | undefined;

/** The cluster that this run's tests share. */
export function sharedCluster(): Promise<ThrowAwayCluster> {
  // Autovacuum would keep visiting the hundreds of databases that earlier tests have left.
  return (shared ??= startThrowAwayCluster({ ...QUICK_SETTINGS, autovacuum: false }));
}

/** The url of a fresh, empty database on the shared cluster. */
export async function newDatabase(): Promise<string> {
  return (await sharedCluster()).newDatabase();
}

/** The url of a fresh database with the schema. Copying one is several times quicker than migrating. */
export async function migratedDatabase(): Promise<string> {
  const template = await (migrated ??= newDatabase().then(async (url) => {
    await prepareSchema({ connectionString: url }, { migrate: true, logger: memoryLogger() });
    return url;
  }));
  return (await sharedCluster()).newDatabase(template);
}

/** Removes the shared cluster, if a test used it. */
export async function removeSharedCluster(): Promise<void> {
  const cluster = await shared?.catch(() => undefined);
  shared = migrated = undefined;
  await cluster?.remove();
}
