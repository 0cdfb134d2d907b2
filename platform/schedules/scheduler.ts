import { ZONE_RULES_VERSION } from '../calendar/zone-rules.js';
import type { Logger } from '../contract/logger.js';
import type { Hint } from '../database/hint.js';
import type { Session } from '../database/session.js';
import { Loop } from '../support/loop.js';
import { dueSchedules, fireSchedules } from './due-schedules.js';
import { plannerFor } from './planner.js';

const PAGE_SIZE = 5000;
/** A page is written in parts, so that the database works on one while the next is being planned. */
const PART_SIZE = 1250;
/** Due times that are this close share a pass. */
const SHORTEST_REST_MS = 10;

/** Makes a job for each occurrence of the schedules whose types this node runs. Any number can run at once. */
export class Scheduler extends Loop {
  constructor(
    private readonly database: Session,
    private types: readonly number[],
    private readonly settings: { readonly pollIntervalMs: number; readonly logger: Logger },
  ) {
    super('Running schedules', settings.logger, () => this.pass());
  }

  hear(hint: Hint): void {
    if (hint[0] === 'schedules') this.wake(SHORTEST_REST_MS);
  }

  /** Fires one page of due schedules, and says how long to rest. */
  async pass(): Promise<number> {
    const page = await this.database.call(dueSchedules, {
      types: this.types,
      limit: PAGE_SIZE,
      zoneRules: ZONE_RULES_VERSION,
    });
    const readAt = performance.now();
    // A page is filled type by type, so they take turns at being first.
    this.types = [...this.types.slice(1), ...this.types.slice(0, 1)];
    const plan = plannerFor(page);
    let nextInMs = page.nextInMs ?? Infinity;

    const writes: Promise<number>[] = [];
    for (let from = 0; from < page.due.length; from += PART_SIZE) {
      const rows = page.due.slice(from, from + PART_SIZE);
      const plans = rows.map(plan);
      for (const { next } of plans) nextInMs = Math.min(nextInMs, next - page.now);
      const write = fireSchedules(this.database, rows, plans);
      // The write is awaited below. Until then, its failure must not count as an unhandled rejection.
      write.catch(() => {});
      writes.push(write);
      await new Promise(setImmediate);
    }
    const fired = (await Promise.all(writes)).reduce((sum, count) => sum + count, 0);

    if (fired === PAGE_SIZE) return 0;
    // Rows that did not fire were locked or changed, most likely by another scheduler. It may fail, so look again soon.
    if (fired < page.due.length) nextInMs = Math.min(nextInMs, 5 * SHORTEST_REST_MS);
    const restMs = Math.max(nextInMs - (performance.now() - readAt), SHORTEST_REST_MS);
    return Math.min(restMs, this.settings.pollIntervalMs);
  }
}
