import {
  QUICK_SETTINGS,
  startThrowAwayCluster,
  type ThrowAwayCluster,
} from '../../platform/testing/throw-away-cluster.js';

export { newClusterFolder, startThrowAwayCluster } from '../../platform/testing/throw-away-cluster.js';

let shared: Promise<ThrowAwayCluster> | undefined;

/** The cluster that this run's tests share. */
export function sharedCluster(): Promise<ThrowAwayCluster> {
  return (shared ??= startThrowAwayCluster(QUICK_SETTINGS));
}

/** The url of a fresh, empty database on the shared cluster. */
export async function newDatabase(): Promise<string> {
  return (await sharedCluster()).newDatabase();
}

/** Removes the shared cluster, if a test used it. */
export async function removeSharedCluster(): Promise<void> {
  const cluster = await shared?.catch(() => undefined);
  shared = undefined;
  await cluster?.remove();
}
