import { StoreJobsError } from '../contract/errors.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { show } from '../support/text.js';

/** A process counts a store's backlog each time it has added this share of the limit. */
const COUNT_EVERY = 0.1;
/** A count that found the store full stands for this many times as long as it took, so refusing is cheap. */
const REFUSAL_FACTOR = 20;

/** How many of a store's jobs are waiting. Exact up to `most`. */
const countBacklog = defineRoutine('count_backlog', { tenantId: 'text', most: 'bigint' }).returning<number>();

interface Estimate {
  counted: number;
  addedSince: number;
  fullUntil: number;
  counting: Promise<void> | undefined;
}

/**
 * Refuses new jobs for a store that has too many waiting. Counting on every call would cost more than the call,
 * so each process goes by its last count and what it has added since.
 */
export class BacklogLimit {
  private readonly estimates = new Map<string, Estimate>();

  constructor(private readonly limit: number) {}

  /** Throws or rejects with `backlog_full`. Returns a promise only if the store has to be counted first. */
  admit(session: Session, tenantId: string, jobs: number): Promise<void> | undefined {
    let estimate = this.estimates.get(tenantId);
    if (estimate === undefined) {
      this.estimates.set(
        tenantId,
        (estimate = { counted: 0, addedSince: 0, fullUntil: 0, counting: undefined }),
      );
    }
    const added = estimate.addedSince + jobs;
    const seemsFull = estimate.counted + added > this.limit;
    const isInDoubt = seemsFull ? performance.now() > estimate.fullUntil : added > this.limit * COUNT_EVERY;
    if (isInDoubt) estimate.counting ??= this.count(session, tenantId, estimate, jobs);
    // Calls that come during a count wait for it too, which keeps them in order.
    if (estimate.counting) return estimate.counting.then(() => this.decide(tenantId, estimate, jobs));
    this.decide(tenantId, estimate, jobs);
    return undefined;
  }

  private async count(session: Session, tenantId: string, estimate: Estimate, jobs: number): Promise<void> {
    const began = performance.now();
    // If the count fails, so will the write that follows it, and with the caller's own error.
    estimate.counted = await session.call(countBacklog, { tenantId, most: this.limit }).catch(() => 0);
    estimate.addedSince = 0;
    estimate.counting = undefined;
    const now = performance.now();
    estimate.fullUntil = estimate.counted + jobs > this.limit ? now + (now - began) * REFUSAL_FACTOR : 0;
  }

  private decide(tenantId: string, estimate: Estimate, jobs: number): void {
    if (estimate.counted + estimate.addedSince + jobs > this.limit) {
      throw new StoreJobsError(
        'backlog_full',
        `The store ${show(tenantId)} may have at most ${this.limit} jobs waiting, and this call would pass that. ` +
          'Let them run, cancel them, or raise "maxBacklog".',
      );
    }
    estimate.addedSince += jobs;
  }
}
