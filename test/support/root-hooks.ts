import { removeSharedCluster } from './cluster.js';

const EXIT_TIMEOUT_MS = 15_000;

/** Removes the shared cluster, and fails a run that something keeps from exiting by itself. */
export async function mochaGlobalTeardown(): Promise<void> {
  await removeSharedCluster();
  setTimeout(() => {
    console.error(`The tests left something running: ${process.getActiveResourcesInfo().join(', ')}`);
    process.exit(1);
  }, EXIT_TIMEOUT_MS).unref();
}
