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

/** The load of a job that is expected to take this long. */
export function loadOf(runMs: number, concurrency: number): number {
  if (runMs >= SLOW_MS) return SLOT;
  const least = Math.min((SLOT * concurrency) / MOST_HELD, SLOT / 2);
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

/** What a node expects of a lane. */
export interface Forecast {
  /** How long one of its jobs takes. */
  readonly runMs: number;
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
  /** The lane to take from next. */
  nextLane(): Lane;
}

/**
 * Decides how many jobs to claim from which lanes, to take up `free` load. Each turn goes to the store that
 * holds the fewest slots for its weight, and stores that hold as many take turns.
 */
export function shareOut<Lane extends Forecast, Tenant extends Claimant<Lane>>(
  tenants: Rotation<Tenant>,
  free: number,
  concurrency: number,
): Map<Lane, number> {
  const ceiling = slotsForOneTenant(concurrency) * SLOT;
  const rank = ({ load, weight }: Tenant) =>
    load >= ceiling ? Infinity : Math.floor(load / (weight * SLOT));
  const counts = new Map<Lane, number>();
  const loadsBefore = new Map<Tenant, number>();

  while (free > 0) {
    const tenant = tenants.turnTo(rank);
    // A second turn would rest on a guess at the store's weight, so the rest is left to the next claim.
    if (tenant === undefined || (!tenant.isKnown && loadsBefore.has(tenant))) break;
    const lane = tenant.nextLane();
    const jobLoad = loadOf(lane.runMs, concurrency);
    const room = Math.ceil(Math.min(turnOf(jobLoad, concurrency), free, ceiling - tenant.load) / jobLoad);
    const asked = counts.get(lane) ?? 0;
    // Room that is set aside for jobs which a lane does not have would be lost to this claim.
    const count = asked === 0 ? Math.min(room, lane.depth) : room;
    counts.set(lane, asked + count);

    if (!loadsBefore.has(tenant)) loadsBefore.set(tenant, tenant.load);
    tenant.load += count * jobLoad;
    free -= count * jobLoad;
    tenant.turns = (tenant.turns + 1) % tenant.weight;
    if (tenant.turns === 0) tenants.moveOn();
  }

  // Load counts for real only when the claim has shown how many jobs there were.
  for (const [tenant, load] of loadsBefore) tenant.load = load;
  return counts;
}
