import type { Logger } from '../contract/logger.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Hints } from '../database/hints.js';
import type { Session } from '../database/session.js';
import { Loop } from '../support/loop.js';
import { restAfterScan } from '../support/rest-after-scan.js';

/** A follow-up is numbered before it is committed, so a pass also covers the numbers of about this long before. */
const OVERLAP_MS = 100;

/** Makes one short pass over the follow-ups from a number on. Its hints ask for another if it has left any. */
const followUp = defineRoutine('follow_up', { from: 'bigint' }).returningWithHints<{
  reached: number;
  scanMs: number;
}>();

/**
 * Moves workflows on after something they wait for has been committed. Every process does this for the changes
 * that it makes, and started nodes also for whatever a dead process left undone.
 *
 * A pass from the start finds every follow-up, but walks all the dead rows that an old snapshot keeps. So after a
 * slow one, passes go on from where recent ones got to, until it is time to start over.
 */
export class FollowUps {
  private readonly loop: Loop;
  private isOwed = false;
  private startOverAt = 0;
  /** The lowest numbers that passes have reached in the last period of overlap, and in the one before it. */
  private reached = { lately: 0, before: 0, periodEndsAt: 0 };

  constructor(
    private readonly database: Session,
    hints: Hints,
    logger: Logger,
  ) {
    this.loop = new Loop('Moving workflows on', logger, () => this.pass());
    this.loop.start(Infinity);
    hints.subscribe((hint) => {
      if (hint[0] === 'follow-up') this.wake(hint[1]);
    });
  }

  wake(inMs = 0): void {
    this.isOwed ||= inMs === 0;
    this.loop.wake(inMs);
  }

  /** Makes last passes for as long as they have work that is not locked. */
  async stop(): Promise<void> {
    await this.loop.stop();
    while (this.isOwed) {
      this.startOverAt = 0;
      await this.pass();
    }
  }

  private async pass(): Promise<number> {
    const startsOver = performance.now() >= this.startOverAt;
    const { lately, before, periodEndsAt } = this.reached;
    this.isOwed = !startsOver;
    const from = startsOver ? 0 : Math.min(lately, before);
    const { reached, scanMs } = await this.database.call(followUp, { from });

    const now = performance.now();
    if (now >= periodEndsAt)
      this.reached = { lately: reached, before: lately, periodEndsAt: now + OVERLAP_MS };
    else this.reached.lately = Math.min(lately, reached);
    if (!startsOver) return this.startOverAt - now;
    this.startOverAt = now + restAfterScan(scanMs);
    return Infinity;
  }
}
