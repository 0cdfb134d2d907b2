import type { Outcome } from '../execution/outcome.js';
import { WORKED } from '../execution/verdict.js';
import type { HeldJob } from './held-job.js';

/** What the brakes act on. */
export interface BrakeParts {
  /** The number of the latest claim, which may still be under way. */
  latestClaim(): number;
  /** Resolves when the outcomes so far are written. */
  written(): Promise<void>;
  /** Gives back the chosen jobs that have not started, and excuses those that have. */
  stop(isChosen: (job: HeldJob) => boolean): void;
}

const keyOf = (tenant: number, integration: number) => `${tenant} ${integration}`;

/**
 * Stops this node's jobs of a store's integration when a hold begins. The database decides on holds, but by the time
 * that it has heard of a few failures, hundreds of prefetched jobs could have called the other side.
 */
export class Brakes {
  /** The different jobs that have failed in a row here. */
  private readonly failed = new Map<string, Set<number>>();
  /** The last claim that may not have seen the hold. It is `Infinity` until the cause is written. */
  private readonly lastBlindClaim = new Map<string, number>();

  constructor(private readonly parts: BrakeParts) {}

  /** Whether a job that has just been claimed must go back. */
  stops({ tenant, lane, claim }: HeldJob): boolean {
    if (lane.integration === undefined || this.lastBlindClaim.size === 0) return false;
    const key = keyOf(tenant, lane.integration);
    if (claim <= (this.lastBlindClaim.get(key) ?? 0)) return true;
    this.lastBlindClaim.delete(key);
    return false;
  }

  /** Gives a job that has ended its last verdict. Call this before its outcome is passed on to be written. */
  ended(job: HeldJob, outcome: Outcome): void {
    const { tenant, lane } = job;
    if (lane.integration === undefined) return;
    if (outcome.kind === 'succeeded' && job.verdict?.kind !== 'putOff') job.verdict = WORKED;
    if (!this.beginsHold(job, lane.integration)) return;

    const key = keyOf(tenant, lane.integration);
    if (this.lastBlindClaim.get(key) === Infinity) return;
    this.lastBlindClaim.set(key, Infinity);
    this.held(tenant, lane.integration);
    queueMicrotask(() => {
      void this.parts.written().then(() => this.lastBlindClaim.set(key, this.parts.latestClaim()));
    });
  }

  /** Acts on a hold that has begun, here or on another node. */
  held(tenant: number, integration: number): void {
    const key = keyOf(tenant, integration);
    this.failed.delete(key);
    if (this.lastBlindClaim.get(key) !== Infinity) this.lastBlindClaim.set(key, this.parts.latestClaim());
    this.parts.stop((job) => job.tenant === tenant && job.lane.integration === integration);
  }

  private beginsHold({ id, tenant, verdict, isExcused }: HeldJob, integration: number): boolean {
    if (verdict === undefined) return false;
    if (verdict.kind === 'worked') {
      if (this.failed.size > 0) this.failed.delete(keyOf(tenant, integration));
      return false;
    }
    if (verdict.kind !== 'failed') return true;
    if (isExcused) return false;
    const key = keyOf(tenant, integration);
    const failed = (this.failed.get(key) ?? new Set()).add(id);
    this.failed.set(key, failed);
    return failed.size >= verdict.failures;
  }
}
