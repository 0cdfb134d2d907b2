import type { LimitName } from '../contract/wait-reason.js';
import type { Backlog } from './backlog.js';
import type { Lane, TenantShare } from './lane.js';

/** The limits that ease when a job ends. A rate eases with time. */
const CONCURRENCY_LIMITS = ['concurrency', 'storeCap', 'globalConcurrency'] as const;

/** The lanes behind one limit, by store, longest held first. */
interface Hold {
  readonly lanes: Map<TenantShare, Lane[]>;
  retryAt: number;
}

function keyOf(limit: LimitName, { tenant, type }: Lane): string {
  if (limit === 'globalConcurrency') return `${limit} ${type}`;
  return limit === 'storeCap' ? `${limit} ${tenant}` : `${limit} ${tenant} ${type}`;
}

/**
 * Keeps lanes that have met a limit out of claims, so that their backlog costs nothing. They are let back one
 * store at a time: when a job under the limit ends here, when a rate eases, or at the next poll, since a job may
 * have ended elsewhere. The database decides; this only saves asking in vain.
 */
export class Holds {
  private readonly holds = new Map<string, Hold>();
  /** Limits that may have room. They are acted on between claims, so that none is missed during one. */
  private readonly eased = new Set<string>();
  private nextRetryAt = Infinity;

  constructor(
    private readonly backlog: Backlog,
    private readonly pollIntervalMs: number,
  ) {}

  get isEmpty(): boolean {
    return this.holds.size === 0;
  }

  jobEnded(lane: Lane): void {
    for (const limit of CONCURRENCY_LIMITS) this.eased.add(keyOf(limit, lane));
  }

  /** Takes what a claim said about a limited lane. */
  answered(lane: Lane, heldBy: LimitName | null, waitMs: number | null): void {
    // If this lane has not used up the room that all stores share, the next in line may.
    if (heldBy !== 'globalConcurrency') this.eased.add(keyOf('globalConcurrency', lane));
    if (heldBy === null) return;

    const key = keyOf(heldBy, lane);
    const hold = this.holds.get(key) ?? { lanes: new Map(), retryAt: Infinity };
    this.holds.set(key, hold);
    hold.lanes.set(lane.share, [...(hold.lanes.get(lane.share) ?? []), lane]);
    this.retryIn(hold, waitMs ?? Infinity);
    this.backlog.hold(lane);
  }

  /** Lets back the lanes whose turn has come. Returns how long until the next might. */
  releaseDue(): number {
    const now = performance.now();
    if (now >= this.nextRetryAt) {
      this.nextRetryAt = Infinity;
      for (const [key, { retryAt }] of this.holds) {
        if (retryAt <= now) this.eased.add(key);
        else this.nextRetryAt = Math.min(this.nextRetryAt, retryAt);
      }
    }
    for (const key of this.eased) this.releaseFirst(key);
    this.eased.clear();
    return this.nextRetryAt - now;
  }

  private releaseFirst(key: string): void {
    const hold = this.holds.get(key);
    const first = hold?.lanes.entries().next().value;
    if (hold === undefined || first === undefined) return;
    const [share, lanes] = first;
    hold.lanes.delete(share);
    for (const lane of lanes) this.backlog.release(lane);
    if (hold.lanes.size === 0) this.holds.delete(key);
    else this.retryIn(hold, Infinity);
  }

  private retryIn(hold: Hold, waitMs: number): void {
    hold.retryAt = performance.now() + Math.min(waitMs, this.pollIntervalMs);
    this.nextRetryAt = Math.min(this.nextRetryAt, hold.retryAt);
  }
}
