import { installClock } from '../../platform/testing/controls.js';
import { withDatabase } from '../../platform/testing/open-test-platform.js';
import { newDatabase } from './cluster.js';
import { queryOnce } from './postgres-tools.js';
import { until } from './until.js';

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

/** For nodes on a database with a clock. It sets how often they beat, and only the clock can make it run out. */
export const HEARTBEAT_TIMEOUT_MS = 300;

/**
 * Moves the clock on in thirds of the heartbeat timeout, and after each waits for a beat from each named node.
 * A node that met a longer gap would take it for an outage of its own, and would judge no other node.
 */
export async function passHeartbeatThirds({ database, clock }, thirds, names) {
  const upToDate = 'SELECT FROM storejobs.nodes WHERE name = ANY ($1) AND beat_at = now()';
  const haveBeaten = async () => (await queryOnce(database, upToDate, [names])).length === names.length;
  for (let third = 0; third < thirds; third += 1) {
    await clock.advance(HEARTBEAT_TIMEOUT_MS / 3);
    await until(haveBeaten, { what: `a beat from ${names.join(' and ')}` });
  }
}
