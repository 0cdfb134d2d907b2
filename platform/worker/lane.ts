import { RunnableType } from '../execution/queued-run.js';
import type { LaneKey } from './claim.js';
import { type Claimant, type Forecast, SLOW_MS } from './fair-share.js';

/** One very long job should not hide that the lane has become quick again. */
const LONGEST_SAMPLE_MS = 20 * SLOW_MS;

/** A moving average of run times. It starts from none. */
function averageWith(average: number | undefined, elapsedMs: number): number {
  const sample = Math.min(elapsedMs, LONGEST_SAMPLE_MS);
  return average === undefined ? sample : average + (sample - average) / 8;
}

/** A job type that this node runs. */
export class ServedType extends RunnableType {
  averageMs: number | undefined = undefined;
  /** Enough to empty the last of its lanes that was new to this node. */
  depth = Infinity;
  /** The size of a job's large data in the last claim of any of its lanes. */
  bytes = 0;
  readonly hasRate = [this.loaded.limits, this.loaded.integration?.limits].some(
    (limits) => limits?.rate ?? limits?.globalRate,
  );
}

/** What this node knows of the ready jobs of one store, type and priority. There can be very many. */
export class Lane implements LaneKey, Forecast {
  /** No job with a lower id is known to be ready. */
  from = Infinity;
  /** Whether a claim has found a limit or a cap on it. */
  isLimited = false;
  /** How many slots its jobs are in. */
  running = 0;
  /** Of its own jobs' run times. */
  averageMs: number | undefined = undefined;
  private isNew = true;
  private ownBytes: number | undefined = undefined;

  constructor(
    readonly share: TenantShare,
    readonly served: ServedType,
    readonly priority: number,
  ) {}

  get type(): number {
    return this.served.loaded.no;
  }

  get integration(): number | undefined {
    return this.served.loaded.integration?.no;
  }

  get tenant(): number {
    return this.share.no;
  }

  /** How long its next job should take: like its last ones, or those it holds, or its type's, or else slow. */
  get runMs(): number {
    // A rate is counted at the claim, so its jobs must start at once, as slow ones do.
    if (this.served.hasRate) return SLOW_MS;
    if (this.averageMs !== undefined) return this.averageMs;
    const ofType = this.served.averageMs ?? SLOW_MS;
    return ofType < SLOW_MS && this.holdsSlowJob ? SLOW_MS : ofType;
  }

  /** A lane is forgotten when it has no more ready jobs, so those that it holds may belong to an earlier object. */
  get holdsSlowJob(): boolean {
    return this.share.slowLanes.some(
      ({ served, priority }) => served === this.served && priority === this.priority,
    );
  }

  /** A new lane is taken to be like the last of its type. One that has outlasted a claim may be any length. */
  get depth(): number {
    return this.isNew ? this.served.depth : Infinity;
  }

  get bytes(): number {
    return this.ownBytes ?? this.served.bytes;
  }

  /** Learns from a claim that asked for some jobs and got some, with this much large data in all. */
  yielded(count: number, asked: number, bytes: number): void {
    if (count > 0) this.ownBytes = this.served.bytes = bytes / count;
    if (this.isNew) this.served.depth = count < asked ? count + 1 : Math.max(this.served.depth, 2 * count);
    this.isNew = false;
  }

  observe(elapsedMs: number): void {
    this.averageMs = averageWith(this.averageMs, elapsedMs);
    this.served.averageMs = averageWith(this.served.averageMs, elapsedMs);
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
  /** Its lanes that have jobs, highest priority first. */
  readonly lanes: Lane[] = [];
  /** Its lanes that a limit is holding back. */
  readonly heldLanes: Lane[] = [];
  /** The lane of each slow job of its that the node holds. */
  readonly slowLanes: Lane[] = [];
  private lastLane: number;

  constructor(readonly no: number) {
    // Stores begin at different lanes. Otherwise all would come together to each type whose speed is not yet known.
    this.lastLane = no;
  }

  get isKnown(): boolean {
    return this.id !== '';
  }

  /** The lanes of the highest priority take turns, so one job type's backlog does not hold up another. */
  nextLane(among: readonly Lane[] = this.lanes): Lane {
    const next = (this.lastLane + 1) % among.length;
    this.lastLane = among[next]!.priority === among[0]!.priority ? next : 0;
    return among[this.lastLane]!;
  }
}

/** Adds to a list that is kept highest priority first, behind its equals. */
export function insertByPriority<Item extends { readonly priority: number }>(list: Item[], item: Item): void {
  let index = list.length;
  while (index > 0 && list[index - 1]!.priority < item.priority) index -= 1;
  if (index === list.length) list.push(item);
  else list.splice(index, 0, item);
}
