import type { Logger } from '../contract/logger.js';
import type { Session } from '../database/session.js';
import { Loop } from '../support/loop.js';
import { restAfterScan } from '../support/rest-after-scan.js';
import { type DuePosition, promote } from './claim.js';

/** The most jobs that one statement makes ready. */
export const JOBS_PER_PROMOTION = 2000;

/**
 * Makes jobs ready when their time comes. A pass from the start also finds those that were locked or committed
 * late, but walks every dead row that an old snapshot keeps. So after a slow one, passes go on from the last.
 */
export class Promoter {
  readonly loop: Loop;
  private reached: DuePosition | undefined;
  private startOverAt = 0;

  constructor(
    private readonly database: Session,
    private readonly settings: { readonly pollIntervalMs: number; readonly logger: Logger },
  ) {
    this.loop = new Loop('Enqueueing due jobs', settings.logger, () => this.pass());
  }

  private async pass(): Promise<number> {
    const began = performance.now();
    const from = began < this.startOverAt ? this.reached : undefined;
    const { reached, nextInMs } = await promote(this.database, JOBS_PER_PROMOTION, from);
    const now = performance.now();
    this.reached = reached;
    if (from === undefined) this.startOverAt = now + restAfterScan(now - began);
    return Math.min(nextInMs, this.settings.pollIntervalMs, from ? this.startOverAt - now : Infinity);
  }
}
