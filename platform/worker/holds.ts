import type { Backlog } from './backlog.js';
import type { LimitAnswer } from './claim.js';
import type { Lane, TenantShare } from './lane.js';

type HeldBy = NonNullable<LimitAnswer[1]>;

/** What may ease when a job ends. A rate eases with time. */
const EASED_BY_ENDS = ['concurrency', 'storeCap', 'globalConcurrency', 'hold'] as const;
const GLOBAL_LIMITS = ['globalConcurrency', 'globalRate'] as const;
/** A rate eases by many jobs at once, and the claim divides those among this many stores. */
const STORES_FOR_GLOBAL_RATE = 20;

/** The lanes behind one limit, by store, longest held first. */
interface Hold {
  readonly heldBy: HeldBy;
  readonly lanes: Map<TenantShare, Lane[]>;
  retryAt: number;
}

/** `owner` is a type's number, or minus an integration's. */
function keyOf(limit: HeldBy, tenant: number, owner: number): string {
  if (limit === 'globalConcurrency' || limit === 'globalRate') return `${limit} ${owner}`;
  return limit === 'storeCap' ? `${limit} ${tenant}` : `${limit} ${tenant} ${owner}`;
}

function keysOf(limit: HeldBy, { tenant, type, integration }: Lane): string[] {
  return (integration === undefined ? [type] : [type, -integration]).map((owner) =>
    keyOf(limit, tenant, owner),
  );
}

/**
 * Keeps lanes that have met a limit or a hold out of claims, so that their backlog costs nothing. They are let back one
 * store at a time: when a job under the limit ends here, when a rate eases, or at the next poll, since a job may
 * have ended elsewhere. The database decides; this only saves asking in vain.
 */
export class Holds {
  private readonly holds = new Map<string, Hold>();
  /** Limits that may have room. They are acted on between claims, so that none is missed during one. */
  private readonly eased = new Set<string>();
  private nextRetryAt = Infinity;
  /** How many lanes are behind limits, and how many of each type are behind the hold on an integration. */
  private limitCount = 0;
  private readonly heldOfType = new Map<number, number>();

  constructor(
    private readonly backlog: Backlog,
    private readonly pollIntervalMs: number,
  ) {}

  /** Whether a new job of this type may have to get in line behind held lanes. */
  affect(type: number): boolean {
    return this.limitCount > 0 || (this.heldOfType.get(type) ?? 0) > 0;
  }

  jobEnded(lane: Lane): void {
    for (const limit of EASED_BY_ENDS) for (const key of keysOf(limit, lane)) this.eased.add(key);
  }

  /** The hold on a store's integration has ended. */
  resumed(tenant: number, integration: number): void {
    this.eased.add(keyOf('hold', tenant, -integration));
  }

  /** Takes what a claim said about a limited lane. */
  answered(lane: Lane, answer: LimitAnswer | undefined): void {
    const [, heldBy = null, waitMs = null, integration = null] = answer ?? [];
    const key = heldBy && keyOf(heldBy, lane.tenant, integration === null ? lane.type : -integration);
    // If this lane has not used up the room that all stores share, the next in line may.
    for (const limit of GLOBAL_LIMITS)
      for (const shared of keysOf(limit, lane)) if (shared !== key) this.eased.add(shared);
    if (heldBy === null || key === null) return;

    const hold = this.holds.get(key) ?? { heldBy, lanes: new Map(), retryAt: Infinity };
    this.count(hold, lane, 1);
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
    if (hold === undefined) return;
    let stores = hold.heldBy === 'globalRate' ? STORES_FOR_GLOBAL_RATE : 1;
    for (const [share, lanes] of hold.lanes) {
      hold.lanes.delete(share);
      for (const lane of lanes) {
        this.count(hold, lane, -1);
        this.backlog.release(lane);
      }
      if ((stores -= 1) === 0) break;
    }
    if (hold.lanes.size === 0) this.holds.delete(key);
    else this.retryIn(hold, Infinity);
  }

  private count({ heldBy }: Hold, { type }: Lane, change: 1 | -1): void {
    if (heldBy === 'hold') this.heldOfType.set(type, (this.heldOfType.get(type) ?? 0) + change);
    else this.limitCount += change;
  }

  private retryIn(hold: Hold, waitMs: number): void {
    hold.retryAt = performance.now() + Math.min(waitMs, this.pollIntervalMs);
    this.nextRetryAt = Math.min(this.nextRetryAt, hold.retryAt);
  }
}
