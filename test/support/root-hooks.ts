import { removeSharedCluster } from './cluster.js';

const EXIT_TIMEOUT_MS = 15_000;

/** Removes the shared cluster, and fails a run that something keeps from exiting by itself. */
export async function mochaGlobalTeardown(): Promise<void> {
  await removeSharedCluster();
  setTimeout(() => {
    console.error(`The tests left something running: ${process.getActiveResourcesInfo().join(', ')}`);
    // Mocha sets the exit code as the process exits, so this must come after it.
    process.on('exit', () => (process.exitCode = 1));
    process.exit();
  }, EXIT_TIMEOUT_MS).unref();
}
