import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from '../contract/logger.js';
import type { Session } from '../database/session.js';
import { GarbageWatch } from '../support/garbage.js';
import { Loop } from '../support/loop.js';
import type { HeldJob } from './held-job.js';
import { type Attempt, fences } from './settle.js';
import { unwatchParked } from './step-routines.js';

const LOOK_EVERY_MS = 2000;
const MOST_IN_A_WRITE = 5000;

/**
 * The runs that this node has parked, and whose code may still be going on. Such code holds on to its run, so a run that
 * has been collected as garbage only waited. Its job then needs no replay when this node goes; see `lingering.sql`.
 */
export class ParkedRuns {
  private readonly runs = new GarbageWatch<Attempt>();
  private collected: Attempt[] = [];
  private isCollectionDue = false;
  private readonly loop: Loop;

  /** `parksWritten` resolves when the outcomes so far are in the database. */
  constructor(
    private readonly database: Session,
    logger: Logger,
    private readonly parksWritten: () => Promise<void>,
  ) {
    this.loop = new Loop('Watching parked jobs', logger, () => this.unwatchCollected());
    this.loop.start(Infinity);
  }

  add({ stepRun, tenant, id, claim, node }: HeldJob): void {
    this.runs.add(stepRun!, { tenant, id, claim, node });
    // A job that only waits must be cleared before the next death, or it would share the blame with the one that causes them.
    this.isCollectionDue ||= stepRun!.lingering.deaths > 0;
    this.loop.wake(LOOK_EVERY_MS);
  }

  /** Clears all the jobs that only wait, so that a deploy replays none of them. */
  async stop(): Promise<void> {
    await this.loop.stop();
    this.isCollectionDue = !this.runs.isEmpty;
    await nextTurn();
    // A job that stays watched is only replayed without need.
    await this.unwatchCollected().catch(() => {});
  }

  private async unwatchCollected(): Promise<number> {
    if (this.isCollectionDue) this.runs.collectNow();
    this.isCollectionDue = false;
    this.collected = this.collected.concat(this.runs.takeCollected());
    if (this.collected.length > 0) await this.parksWritten();
    while (this.collected.length > 0) {
      await this.database.call(unwatchParked, fences(this.collected.slice(0, MOST_IN_A_WRITE)));
      this.collected = this.collected.slice(MOST_IN_A_WRITE);
    }
    return this.runs.isEmpty ? Infinity : LOOK_EVERY_MS;
  }
}
