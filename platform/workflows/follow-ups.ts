import type { Logger } from '../contract/logger.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Hint } from '../database/hint.js';
import type { Hints } from '../database/hints.js';
import type { Session } from '../database/session.js';
import { Loop } from '../support/loop.js';

/** Where a pass over all stores begins. */
const BEFORE_FIRST_TENANT = -1;

/**
 * Moves workflows on after something they wait for has been committed. Every process does this for the changes
 * that it makes, and started nodes also for whatever a dead process left undone.
 */
export class FollowUps {
  private readonly loop: Loop;
  private isOwed = false;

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
    this.isOwed = true;
    this.loop.wake(inMs);
  }

  /** Makes a last pass if one is owed. */
  async stop(): Promise<void> {
    await this.loop.stop();
    if (this.isOwed) await this.pass();
  }

  private async pass(): Promise<number> {
    this.isOwed = false;
    let after: number | null = BEFORE_FIRST_TENANT;
    while (after !== null) ({ after } = await this.database.call(followUp, { after }));
    return Infinity;
  }
}

/** Carries out follow-ups of the stores after this one. Answers with where to go on, or null at the end. */
const followUp = defineRoutine('follow_up', { after: 'int' }).returning<{
  after: number | null;
  hints: Hint[];
}>({ announce: ({ hints }) => hints });
