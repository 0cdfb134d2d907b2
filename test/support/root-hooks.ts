import { relative } from 'node:path';
import { activeHandles } from './active-handles.js';
import { removeSharedCluster } from './cluster.js';
import { until } from './until.js';

/** How long a socket, process or timer may take to go once its tests have ended. */
const PATIENCE_MS = Number(process.env.TEST_LEAK_PATIENCE_MS ?? 5000);

// Node opens these on first use, which would look like a leak of the file that first printed something.
for (const stream of [process.stdout, process.stderr]) stream.write('');

/** What was keeping the process alive before the current file was loaded. */
let inherited = activeHandles();

function leaks(): string[] {
  const left = activeHandles();
  for (const kind of inherited) if (left.includes(kind)) left.splice(left.indexOf(kind), 1);
  return left;
}

async function checkForLeaks(files: string[]): Promise<void> {
  // A timer counts as active until its callback has returned, and that includes the one that polls here.
  const isClean = () => new Promise(setImmediate).then(() => leaks().length === 0);
  if (await until(isClean, { timeoutMs: PATIENCE_MS }).catch(() => false)) return;
  const culprit = files.length === 1 ? files[0] : 'One of the files (--parallel tells which)';
  throw new Error(`${culprit} left something running: ${leaks().join(', ')}`);
}

/**
 * Fails a file that leaves something which would keep a process alive. Under `--parallel` the root hooks run once
 * for each file, in the worker that ran it. Waiting for the run to exit would show nothing: mocha ends its workers.
 */
export const mochaHooks = {
  beforeAll() {
    const root = this.test.parent;
    const files = [...new Set([...root.suites, ...root.tests].map(({ file }) => relative('.', file)))];
    // Added only now, so that it follows the `after` hooks at the top level of the file.
    root.afterAll('check for leaks', async function () {
      // The timer of this hook's own timeout would count as a leak. Mocha starts it once the hook has returned.
      await Promise.resolve();
      this.test.clearTimeout();
      try {
        await checkForLeaks(files);
      } finally {
        // The worker's next file is not to blame for what this one has left.
        inherited = activeHandles();
      }
    });
  },
};

/** Removes the shared cluster, and ends a run without `--parallel` that a leak keeps from exiting. */
export async function mochaGlobalTeardown(): Promise<void> {
  await removeSharedCluster();
  setTimeout(() => {
    console.error(`The run did not exit by itself: ${activeHandles().join(', ')}`);
    // Mocha sets the exit code as the process exits, so this must come after it.
    process.on('exit', () => (process.exitCode = 1));
    process.exit();
  }, PATIENCE_MS).unref();
}
