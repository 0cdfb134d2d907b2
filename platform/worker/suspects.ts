import type { Logger } from '../contract/logger.js';
import type { Queryable } from '../database/session.js';
import { CANCELLED, RELEASED } from '../execution/outcome.js';
import { Loop } from '../support/loop.js';
import { SLOT } from './fair-share.js';
import type { HeldJob } from './held-job.js';
import { putOnTrial } from './nodes.js';
import type { OutcomeWriter } from './outcome-writer.js';
import type { Runner } from './runner.js';

/** The count at which `count_crash` stops blaming a job for merely being there. */
const SUSPECT_AT = 2;

/** Whether a job has been on a dying node often enough that it may be the cause. */
export function isSuspect(job: HeldJob): boolean {
  return (job.meta?.crashes ?? 0) >= SUSPECT_AT;
}

/**
 * Runs suspects one at a time, beside the node's other work. The node's row names the suspect before it
 * starts, so a crash counts against that job alone.
 */
export class Suspects {
  private waiting: HeldJob[] = [];
  private readonly loop: Loop;
  private isTrying = false;

  constructor(
    private readonly database: Queryable,
    private readonly runner: Runner,
    private readonly writer: OutcomeWriter,
    logger: Logger,
  ) {
    this.loop = new Loop('Running suspects', logger, () => this.tryNext());
    this.loop.start(Infinity);
  }

  /**
   * What claims must leave free while a trial is being prepared, or a backlog would take the slot every time:
   * one slot for the suspect, and the one that its store may not have.
   */
  get reservedLoad(): number {
    return this.waiting.length > 0 && !this.isTrying ? 2 * SLOT : 0;
  }

  add(job: HeldJob): void {
    this.waiting.push(job);
    this.loop.wake();
  }

  cancel(isCancelled: (job: HeldJob) => boolean): void {
    for (const job of this.waiting) if (isCancelled(job)) this.writer.add(job, CANCELLED);
    this.waiting = this.waiting.filter((job) => !isCancelled(job));
  }

  /** Gives back the suspects that have not started. */
  release(): void {
    for (const job of this.waiting.splice(0)) this.writer.add(job, RELEASED);
  }

  stop(): void {
    this.release();
    void this.loop.stop();
  }

  private async tryNext(): Promise<number> {
    const job = this.waiting[0];
    if (job === undefined) return Infinity;
    // What has finished must be on record first, or a crash now would run it again.
    await this.writer.flush();
    await putOnTrial(this.database, job.node, job.id);
    if (this.waiting[0] !== job) return 0;
    this.waiting.shift();
    this.isTrying = true;
    await new Promise<void>((resolve) => {
      job.onEnd = resolve;
      this.runner.add([job]);
    });
    this.isTrying = false;
    return 0;
  }
}
