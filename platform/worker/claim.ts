import type { Dictionary } from '../contract/dictionary.js';
import type { LimitName } from '../contract/wait-reason.js';
import type { Hint } from '../database/hint.js';
import { numbers, type Session } from '../database/session.js';
import { addArguments, type Added, type NewJobs } from '../queue/add-jobs.js';
import type { JobMeta } from '../queue/job-meta.js';

/** The ready jobs of one store, type and priority. */
export interface LaneKey {
  readonly tenant: number;
  readonly type: number;
  readonly priority: number;
}

/** Asks for up to `count` jobs from a lane, starting at the id `from`. */
export interface LaneRequest extends LaneKey {
  readonly from: number;
  readonly count: number;
}

/** `request` is the index of the request that it answers. Large data is null. */
export type ClaimedRow = [
  request: number,
  id: number,
  attempt: number,
  runAt: number,
  data: Dictionary | null,
  meta?: JobMeta,
];

/** What a claim took. */
export interface Claimed {
  /** For each request, the store's id. */
  tenantIds: (string | null)[];
  /** For each request, the store's weight. */
  weights: (number | null)[];
  /** What other versions of these types' plugins have left: see `job_types`. Most types have nothing to say. */
  types: [type: number, checkBelow: number, secretFields: string[]][];
  /** For each request that is subject to limits: the one that held it back, if any, and for how long. */
  limits: [request: number, heldBy: LimitName | null, waitMs: number | null][];
  jobs: ClaimedRow[];
}

/** Moves jobs from ready to running. Null if the node has been given up for dead. */
export function claim(
  session: Session,
  node: number,
  claimNo: number,
  requests: readonly LaneRequest[],
): Promise<Claimed | null> {
  return session.call(
    'claim',
    node,
    claimNo,
    numbers(requests.map((lane) => lane.tenant)),
    numbers(requests.map((lane) => lane.type)),
    numbers(requests.map((lane) => lane.priority)),
    numbers(requests.map((lane) => lane.from)),
    numbers(requests.map((lane) => lane.count)),
  );
}

/** Stores a call's one job, which is due, and tries to claim it. `undefined` if its store is unknown. */
export async function addAndClaim(session: Session, node: number, claimNo: number, call: NewJobs) {
  type Answer = [Added, Claimed | null];
  const [added, claimed] = await session.call<Answer>(
    'add_and_claim',
    node,
    claimNo,
    ...addArguments([call]),
  );
  const [tenant, id] = [added.tenants[0], added.ids[0]];
  if (id === undefined) return undefined;
  const head: LaneHead = [tenant!, call.type, call.priority, id];
  if (!claimed?.jobs.length) session.announce([['ready', ...head]]);
  return { head, claimed };
}

/** Undoes a claim whose answer never arrived. */
export async function voidClaim(session: Session, node: number, claimNo: number): Promise<void> {
  session.announce(await session.call<Hint[]>('void_claim', node, claimNo));
}

/** The data and meta that a claim left out. Null if the job is no longer running. */
export function claimedData(
  session: Session,
  tenant: number,
  id: number,
): Promise<[Dictionary, JobMeta?] | null> {
  return session.call('claimed_data', tenant, id);
}

/** A lane and its first job. */
export type LaneHead = [tenant: number, type: number, priority: number, firstId: number];

/** One page of the lanes that have jobs, in index order. */
export function sweep(session: Session, after: LaneHead | undefined, limit: number): Promise<LaneHead[]> {
  const [tenant, type, priority] = after ?? [0, 0, 0];
  return session.call('sweep', tenant, type, priority, limit);
}

/** A place among the scheduled jobs, which are in order of time and id. */
export type DuePosition = [runAt: string, id: number];

/** Makes due jobs ready. Returns where it got to, and how long until the next is due. */
export async function promote(session: Session, limit: number, after: DuePosition = ['-infinity', 0]) {
  type Answer = { hints: Hint[]; reached: DuePosition; nextInMs: number | null };
  const { hints, reached, nextInMs } = await session.call<Answer>('promote', limit, ...after);
  session.announce(hints);
  return { reached, nextInMs: nextInMs ?? Infinity };
}
