import type { Logger } from '../contract/logger.js';
import type { Retention } from '../contract/retention.js';
import { isLockTimeout } from '../database/database-errors.js';
import type { Database } from '../database/database.js';
import { Loop } from '../support/loop.js';
import { expireRows, expiries, leaseRetention } from './expiries.js';
import { dropHistoryPartition } from './partitions.js';

const MINUTE_MS = 60_000;
const BETWEEN_PASSES_MS = 6 * 60 * MINUTE_MS;
/** If the node that is making a pass stops or dies, another starts over this much later. */
const LEASE_MS = 5 * MINUTE_MS;
const DROP_TRIES = 10;
const DROP_PAUSE_MS = 1000;

/** Removes all that has expired, in short steps, which may yield a pause. False if a partition stayed locked. */
async function* pass(database: Database, keep: Retention): AsyncGenerator<number | void, boolean> {
  let tries = 0;
  for (let dropped = keep.succeededDays < Infinity; dropped && tries < DROP_TRIES;) {
    try {
      dropped = await database.call(dropHistoryPartition, { days: keep.succeededDays });
      yield;
    } catch (error) {
      if (!isLockTimeout(error)) throw error;
      tries += 1;
      yield DROP_PAUSE_MS;
    }
  }
  for (const expiry of expiries(keep)) yield* expireRows(database, expiry);
  return tries < DROP_TRIES;
}

/** Removes what has been kept long enough. One job server at a time does it, and rests as long as it works. */
export function createRetention(database: Database, keep: Retention, logger: Logger): Loop {
  let current: { steps: ReturnType<typeof pass>; lease: string; leasedAt: number } | undefined;

  return new Loop('Removing old records', logger, async () => {
    const began = performance.now();
    if (current === undefined || began - current.leasedAt > MINUTE_MS) {
      const lease = await database.call(leaseRetention, { held: current?.lease, ms: LEASE_MS });
      current =
        lease === null
          ? undefined
          : { steps: current?.steps ?? pass(database, keep), lease, leasedAt: began };
    }
    if (current === undefined) return MINUTE_MS;

    const { steps, lease } = current;
    const step = await steps.next().catch((error: unknown) => {
      current = undefined;
      throw error;
    });
    if (!step.done) return step.value ?? performance.now() - began;
    current = undefined;
    // A day that could not be dropped, perhaps because of a backup, is tried again when the lease ends.
    if (step.value) await database.call(leaseRetention, { held: lease, ms: BETWEEN_PASSES_MS });
    return MINUTE_MS;
  });
}
