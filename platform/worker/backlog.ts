import type { LoadedType } from '../plugins/registry.js';
import type { Claimed, LaneHead, LaneRequest } from './claim.js';
import { shareOut, type SlowRoom } from './fair-share.js';
import { insertByPriority, Lane, ServedType, TenantShare } from './lane.js';
import { Rotation } from './rotation.js';

/** A request that is on its way to the database. */
export interface PlannedRequest extends LaneRequest {
  readonly lane: Lane;
}

/**
 * The lanes that this node believes to have jobs it can run, learnt from hints and sweeps. The belief only
 * guides claims: a lane that turns out empty is dropped, and one that was missed is found by the next sweep.
 */
export class Backlog {
  private readonly types: ReadonlyMap<number, ServedType>;
  private readonly shares = new Map<number, TenantShare>();
  private readonly withLanes = new Rotation<TenantShare>();

  constructor(
    types: readonly LoadedType[],
    private readonly concurrency: number,
    private readonly slowRoom: SlowRoom<Lane>,
  ) {
    this.types = new Map(types.map((type) => [type.no, new ServedType(type)]));
  }

  /** Whether it knows of no job that could be claimed now. */
  get isEmpty(): boolean {
    return this.withLanes.size === 0;
  }

  serves(type: number): boolean {
    return this.types.has(type);
  }

  /** Takes what a claim has said about its jobs' types. */
  learn(types: Claimed['types']): void {
    for (const [type, checkBelow, secretFields] of types) {
      Object.assign(this.types.get(type)!, { checkBelow, secretFields });
    }
  }

  /** Notes that a lane has a job with this id. False if this node does not run its type. */
  note(tenant: number, type: number, priority: number, id: number): boolean {
    if (!this.serves(type)) return false;
    const lane = this.laneOf(tenant, type, priority);
    lane.from = Math.min(lane.from, id);
    return true;
  }

  /** The request that stands for a claim of one new job. It asks for all, since nothing is known to follow it. */
  requestFor([tenant, type, priority, id]: LaneHead): PlannedRequest {
    return { tenant, type, priority, from: id, count: Infinity, lane: this.laneOf(tenant, type, priority) };
  }

  /** Chooses what to claim. Each request must be followed by {@link answered}. */
  plan(freeLoad: number): PlannedRequest[] {
    return Array.from(
      shareOut<Lane, TenantShare>(this.withLanes, freeLoad, this.concurrency, this.slowRoom),
      ([lane, count]) => {
        const { tenant, type, priority, from } = lane;
        // From here on the lane collects only what is noted while the claim is under way.
        lane.from = Infinity;
        return { tenant, type, priority, from, count, lane };
      },
    );
  }

  /** `resumeAt` is where the lane may have more jobs, or `Infinity` if it had no more. */
  answered({ lane }: PlannedRequest, resumeAt: number): void {
    lane.from = Math.min(lane.from, resumeAt);
    if (lane.from === Infinity) this.close(lane);
  }

  /** Leaves a lane out of claims until it is released. */
  hold(lane: Lane): void {
    this.close(lane);
    lane.share.heldLanes.push(lane);
  }

  release(lane: Lane): void {
    const { heldLanes } = lane.share;
    heldLanes.splice(heldLanes.indexOf(lane), 1);
    this.open(lane);
  }

  private laneOf(tenant: number, type: number, priority: number): Lane {
    const served = this.types.get(type)!;
    let share = this.shares.get(tenant);
    if (share === undefined) this.shares.set(tenant, (share = new TenantShare(tenant)));

    const isIt = (each: Lane) => each.served === served && each.priority === priority;
    let lane = share.lanes.find(isIt) ?? share.heldLanes.find(isIt);
    if (lane === undefined) this.open((lane = new Lane(share, served, priority)));
    return lane;
  }

  private open(lane: Lane): void {
    if (lane.share.lanes.length === 0) this.withLanes.add(lane.share);
    insertByPriority(lane.share.lanes, lane);
  }

  private close(lane: Lane): void {
    const { lanes } = lane.share;
    lanes.splice(lanes.indexOf(lane), 1);
    if (lanes.length === 0) this.withLanes.remove(lane.share);
  }
}
