import type { Rotation } from './rotation.js';

/**
 * Shares are counted in load. A slot carries this much: one slow job, or one quick job and as many more as
 * it will get through in the next few milliseconds.
 */
export const SLOT = 1000;

/** How much work a slot may have waiting. */
const PREFETCH_MS = 10;
/** A job that takes this long is not prefetched. */
export const SLOW_MS = 50;
/** However quick its jobs are, a node holds about this many at most. */
const MOST_HELD = 3000;

/** However quick its jobs are, a node prefetches about this much large data at most. It also bounds one claim. */
const MOST_BYTES = 3_000_000;

/** The load of a lane's next job. */
export function loadOf({ runMs, bytes }: Pick<Forecast, 'runMs' | 'bytes'>, concurrency: number): number {
  if (runMs >= SLOW_MS) return SLOT;
  const least = Math.min(SLOT * concurrency * Math.max(1 / MOST_HELD, bytes / MOST_BYTES), SLOT / 2);
  return Math.ceil(Math.max((SLOT * runMs) / (runMs + PREFETCH_MS), least));
}

/** What a store gets in one turn: one slow job, or enough quick ones that a claim is not all lanes and no jobs. */
function turnOf(jobLoad: number, concurrency: number): number {
  return jobLoad === SLOT ? SLOT : SLOT * Math.max(concurrency / 100, 0.5);
}

/** One store never holds every slot, unless there is only one. */
export function slotsForOneTenant(concurrency: number): number {
  return Math.max(concurrency - 1, 1);
}

/** A tenth of the slots are kept from slow jobs, and at least one, unless there is only one. */
export function keptSlots(concurrency: number): number {
  return concurrency === 1 ? 0 : Math.max(Math.floor(concurrency / 10), 1);
}

/** The room that a node has for slow jobs. */
export interface SlowRoom<Lane> {
  /** How many more slow jobs of any lane it may hold. */
  readonly open: number;
  /** How many of its kept slots have no slow job in them. */
  readonly kept: number;
  mayUseKept(lane: Lane, keptLeft: number): boolean;
  /** Whether a lane may have the last slot, because its store's slow jobs are in all the others. */
  mayUseLast(lane: Lane): boolean;
}

/** What a node expects of a lane. */
export interface Forecast {
  /** How long one of its jobs takes. */
  readonly runMs: number;
  /** How much large data one of its jobs brings. */
  readonly bytes: number;
  /** How many jobs are enough to empty it. */
  readonly depth: number;
}

/** A store that has ready jobs. */
export interface Claimant<Lane> {
  readonly weight: number;
  /** False until a claim has brought its weight. */
  readonly isKnown: boolean;
  /** The load of its jobs that this node holds. */
  load: number;
  /** How many turns in a row it has had. */
  turns: number;
  readonly lanes: readonly Lane[];
  /** The lane to take from next, of all its lanes or of some. */
  nextLane(among?: readonly Lane[]): Lane;
}

/**
 * Decides how many jobs to claim from which lanes, to take up `free` load. Each turn goes to the store that
 * holds the fewest slots for its weight, and stores that hold as many take turns. Once slow jobs have all the open slots,
 * only the lanes that may use a kept one take part.
 */
export function shareOut<Lane extends Forecast, Tenant extends Claimant<Lane>>(
  tenants: Rotation<Tenant>,
  free: number,
  concurrency: number,
  slowRoom: SlowRoom<Lane>,
): Map<Lane, number> {
  const ceiling = slotsForOneTenant(concurrency) * SLOT;
  const counts = new Map<Lane, number>();
  const loadsBefore = new Map<Tenant, number>();
  let { open, kept } = slowRoom;

  const ceilingOf = (lane: Lane) => (slowRoom.mayUseLast(lane) ? concurrency * SLOT : ceiling);
  const mayUseKept = (lane: Lane, { load }: Tenant) =>
    (lane.runMs < SLOW_MS || !counts.has(lane)) &&
    slowRoom.mayUseKept(lane, open + kept) &&
    load < ceilingOf(lane);
  const mayUseOpen = ({ load }: Tenant) => open > 0 && load < ceiling;
  const rank = (tenant: Tenant) => {
    const hasRoom = mayUseOpen(tenant) || tenant.lanes.some((lane) => mayUseKept(lane, tenant));
    return hasRoom ? Math.floor(tenant.load / (tenant.weight * SLOT)) : Infinity;
  };

  for (let bytes = 0; free > 0 && bytes < MOST_BYTES;) {
    const tenant = tenants.turnTo(rank);
    // A second turn would rest on a guess at the store's weight, so the rest is left to the next claim.
    if (tenant === undefined || (!tenant.isKnown && loadsBefore.has(tenant))) break;
    const lane = tenant.nextLane(
      mayUseOpen(tenant) ? undefined : tenant.lanes.filter((each) => mayUseKept(each, tenant)),
    );
    const jobLoad = loadOf(lane, concurrency);
    const room = Math.ceil(
      Math.min(turnOf(jobLoad, concurrency), free, ceilingOf(lane) - tenant.load) / jobLoad,
    );
    const asked = counts.get(lane) ?? 0;
    // Room that is set aside for jobs which a lane does not have would be lost to this claim.
    const count = asked === 0 ? Math.min(room, lane.depth) : room;
    counts.set(lane, asked + count);

    if (!loadsBefore.has(tenant)) loadsBefore.set(tenant, tenant.load);
    tenant.load += count * jobLoad;
    free -= count * jobLoad;
    if (jobLoad === SLOT && open > 0) open -= count;
    else if (jobLoad === SLOT) kept -= count;
    bytes += count * lane.bytes;
    tenant.turns = (tenant.turns + 1) % tenant.weight;
    if (tenant.turns === 0) tenants.moveOn();
  }

  // Load counts for real only when the claim has shown how many jobs there were.
  for (const [tenant, load] of loadsBefore) tenant.load = load;
  return counts;
}
