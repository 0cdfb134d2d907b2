import type { Logger } from '../contract/logger.js';
import type { Session } from '../database/session.js';
import { Loop } from '../support/loop.js';
import type { Membership } from '../worker/membership.js';
import type { InProcessJob } from './in-process-job.js';
import { recordRuns } from './in-process.js';

const SHORTEST_REST_MS = 100;
const LONGEST_REST_MS = 5000;
/** With many stores there is always a run to report, so the reporter rests this many times as long as a write took. */
const REST_FACTOR = 20;

/** Stores each in-process job's latest run, in batches, for operators to see. No run waits for it. */
export class InProcessReporter extends Loop {
  private readonly unreported = new Set<InProcessJob>();
  private restMs = SHORTEST_REST_MS;

  constructor(
    private readonly database: Session,
    private readonly membership: Membership,
    logger: Logger,
  ) {
    super('Recording in-process runs', logger, () => this.write());
  }

  add(job: InProcessJob): void {
    this.unreported.add(job);
    this.wake(this.restMs);
  }

  private async write(): Promise<number> {
    if (this.membership.id === undefined) return SHORTEST_REST_MS;
    const began = performance.now();
    const jobs = [...this.unreported];
    const runs = jobs.flatMap((job) => job.last ?? []);
    this.unreported.clear();
    try {
      await this.database.call(recordRuns, { node: this.membership.id, runs });
    } catch (error) {
      for (const job of jobs) this.unreported.add(job);
      throw error;
    }
    const restMs = REST_FACTOR * (performance.now() - began);
    this.restMs = Math.min(Math.max(restMs, SHORTEST_REST_MS), LONGEST_REST_MS);
    return Infinity;
  }
}
