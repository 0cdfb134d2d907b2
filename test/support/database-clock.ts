import { installClock } from '../../platform/testing/controls.js';
import { withDatabase } from '../../platform/testing/open-test-platform.js';
import { newDatabase } from './cluster.js';
import { queryOnce } from './postgres-tools.js';

/**
 * An empty database with the test kit's clock, which stands still until the test moves it. Unlike under the kit,
 * any number of nodes can run on it, and one that has not beaten for its timeout by this clock is taken for dead.
 */
export async function databaseWithClock(url?) {
  const database = url ?? (await newDatabase());
  await withDatabase(database, installClock);
  const began = Date.now();
  let elapsedMs = 0;

  const clock = {
    /** Counts from when the database was made. */
    async setTo(ms) {
      elapsedMs = ms;
      await queryOnce(database, 'UPDATE storejobs_test.controls SET at = $1', [new Date(began + ms)]);
    },
    advance: (ms) => clock.setTo(elapsedMs + ms),
  };
  await clock.setTo(0);
  return { database, clock };
}
