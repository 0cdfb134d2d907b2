import type { LoadedType } from '../plugins/registry.js';
import type { LaneKey } from '../storage/queue.js';
import { type Claimant, SLOW_MS } from './fair-share.js';
import type { HeldJob } from './held-job.js';

/** One very long job should not hide that the lane has become quick again. */
const LONGEST_SAMPLE_MS = 20 * SLOW_MS;

/** A moving average of how long jobs take. */
class RunTime {
  private measured = false;

  constructor(
    public runMs: number,
    readonly isFixed: boolean,
  ) {}

  observe(elapsedMs: number): void {
    if (this.isFixed) return;
    const sample = Math.min(elapsedMs, LONGEST_SAMPLE_MS);
    this.runMs = this.measured ? this.runMs + (sample - this.runMs) / 8 : sample;
    this.measured = true;
  }
}

/** A job type that this node runs. It counts as slow until it has been seen. */
export class ServedType extends RunTime {
  constructor(readonly loaded: LoadedType) {
    // A rate is counted at the claim, so its jobs must start at once, as slow ones do.
    super(SLOW_MS, loaded.limits?.rate !== undefined);
  }
}

/** What this node knows of the ready jobs of one store, type and priority. */
export class Lane extends RunTime implements LaneKey {
  readonly tenant: number;
  readonly type: number;
  /** No job with a lower id is known to be ready. */
  from = Infinity;
  /** Whether a claim has found a limit or a cap on it. */
  isLimited = false;

  constructor(
    readonly share: TenantShare,
    readonly served: ServedType,
    readonly priority: number,
  ) {
    super(served.runMs, served.isFixed);
    this.tenant = share.no;
    this.type = served.loaded.no;
  }

  override observe(elapsedMs: number): void {
    super.observe(elapsedMs);
    this.served.observe(elapsedMs);
  }
}

/** One store's part in this node. */
export class TenantShare implements Claimant<Lane> {
  id = '';
  weight = 1;
  load = 0;
  turns = 0;
  /** How many slots its jobs are in. */
  running = 0;
  /** Its jobs that are claimed but not started, highest priority first. */
  waiting: HeldJob[] = [];
  /** Its lanes that have jobs, highest priority first. */
  readonly lanes: Lane[] = [];
  /** Its lanes that a limit is holding back. */
  readonly heldLanes: Lane[] = [];
  private lastLane = -1;

  constructor(readonly no: number) {}

  get isKnown(): boolean {
    return this.id !== '';
  }

  /** The lanes of the highest priority take turns, so one job type's backlog does not hold up another. */
  nextLane(): Lane {
    const next = this.lastLane + 1;
    this.lastLane = this.lanes[next]?.priority === this.lanes[0]!.priority ? next : 0;
    return this.lanes[this.lastLane]!;
  }
}

/** Adds to a list that is kept highest priority first, behind its equals. */
export function insertByPriority<Item extends { readonly priority: number }>(list: Item[], item: Item): void {
  let index = list.length;
  while (index > 0 && list[index - 1]!.priority < item.priority) index -= 1;
  if (index === list.length) list.push(item);
  else list.splice(index, 0, item);
}
