import type { Logger } from '../contract/logger.js';
import type { Retention } from '../contract/retention.js';
import { isLockTimeout } from '../database/database-errors.js';
import type { Database } from '../database/database.js';
import { Loop } from '../support/loop.js';
import { dropDataPartition } from './data-partitions.js';
import { expireRows, expiries, leaseRetention } from './expiries.js';
import { dropHistoryPartition, trimHistoryPartitions } from './partitions.js';

const MINUTE_MS = 60_000;
const BETWEEN_PASSES_MS = 6 * 60 * MINUTE_MS;
/** If the node that is making a pass stops or dies, another starts over this much later. */
const LEASE_MS = 5 * MINUTE_MS;
const DROP_TRIES = 10;
const DROP_PAUSE_MS = 1000;

/** A step may ask for a pause. True if nothing was left because of a lock. */
type Steps = AsyncGenerator<number | void, boolean>;

async function* dropAll(dropOne: () => Promise<boolean> | Steps): Steps {
  for (let tries = 0; tries < DROP_TRIES;) {
    try {
      const dropping = dropOne();
      if (!(dropping instanceof Promise ? await dropping : yield* dropping)) return true;
      yield;
    } catch (error) {
      if (!isLockTimeout(error)) throw error;
      tries += 1;
      yield DROP_PAUSE_MS;
    }
  }
  return false;
}

/** One pass over everything that expires. Large data goes last, when its jobs and events have gone. */
async function* pass(database: Database, keep: Retention): Steps {
  const days = keep.succeededDays;
  const historyDone =
    days === Infinity || (yield* dropAll(() => database.call(dropHistoryPartition, { days })));
  if (days < Infinity) yield* trimHistoryPartitions(database, days);
  for (const expiry of expiries(keep)) yield* expireRows(database, expiry);
  const dataDone = days === Infinity || (yield* dropAll(() => dropDataPartition(database, days)));
  return historyDone && dataDone;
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
