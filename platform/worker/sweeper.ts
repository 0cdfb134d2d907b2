import type { Logger } from '../contract/logger.js';
import type { Session } from '../database/session.js';
import { Loop } from '../support/loop.js';
import { restAfterScan } from '../support/rest-after-scan.js';
import { type LaneHead, sweep } from './claim.js';

const LANES_PER_PAGE = 2000;

/**
 * Looks at the first job of every lane, now and then. This is the polling that makes hints optional: it finds
 * jobs that nobody announced, and jobs that were committed after a claim had passed their place.
 */
export class Sweeper {
  readonly loop: Loop;
  private after: LaneHead | undefined;
  private spentMs = 0;

  constructor(
    private readonly database: Session,
    private readonly settings: { readonly pollIntervalMs: number; readonly logger: Logger },
    private readonly onFound: (lanes: LaneHead[]) => void,
  ) {
    this.loop = new Loop('Looking for jobs', settings.logger, () => this.readPage());
  }

  private async readPage(): Promise<number> {
    const began = performance.now();
    const [tenant, type, priority] = this.after ?? [0, 0, 0];
    const lanes = await this.database.call(sweep, { tenant, type, priority, limit: LANES_PER_PAGE });
    this.spentMs += performance.now() - began;
    this.onFound(lanes);
    this.after = lanes[LANES_PER_PAGE - 1];
    if (this.after) return 0;

    const restMs = restAfterScan(this.spentMs);
    this.spentMs = 0;
    return Math.max(restMs, this.settings.pollIntervalMs);
  }
}
