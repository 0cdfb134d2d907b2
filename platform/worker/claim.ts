import type { Dictionary } from '../contract/dictionary.js';
import type { LimitName } from '../contract/wait-reason.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Hint } from '../database/hint.js';
import type { Session } from '../database/session.js';
import type { RunSettings } from '../execution/run-settings.js';
import { addArguments, type Added, NEW_JOBS, type NewJobs } from '../queue/add-jobs.js';
import type { JobMeta } from '../queue/job-meta.js';
import type { CollectedRows } from './step-routines.js';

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

/** `request` is the index of the request that it answers. Large data has its size in its place. */
export type ClaimedRow = [
  request: number,
  id: number,
  attempt: number,
  runAt: number,
  data: Dictionary | number,
  meta?: JobMeta,
];

/** What a claim says about a request that is subject to limits or a hold. */
export type LimitAnswer = [
  request: number,
  heldBy: LimitName | 'hold' | null,
  waitMs: number | null,
  /** Set if the limit or the hold is this integration's. */
  integration: number | null,
  isProbeFree: boolean | null,
];

/** What a claim took. */
export interface Claimed {
  /** For each request, the store's id. */
  tenantIds: (string | null)[];
  /** For each request, the store's weight. */
  weights: (number | null)[];
  /** What other versions of these types' plugins have left: see `job_types`. Most types have nothing to say. */
  types: [type: number, checkBelow: number, secretFields: string[]][];
  limits: LimitAnswer[];
  jobs: ClaimedRow[];
  /** For each request, the store's settings, if its type has an integration that the store has installed. */
  settings?: (RunSettings | 'unreadable' | undefined)[];
  /** The steps of its only job, if that has been woken. */
  steps?: CollectedRows;
  /** The large data that fitted in the claim, in the order of the jobs. It is missing for a store that is being removed. */
  large: (string | null)[];
  /** How the parents of those jobs ended, in the same order. It may be empty if none has a parent. */
  parents: (JobMeta['parent'] | null)[];
}

/** Reads the rows of a claim's answer. */
export function readClaim(rows: (string | null)[]): Claimed | null {
  if (rows.length === 0) return null;
  return Object.assign(JSON.parse(rows[0]!) as Claimed, { large: rows.slice(1) });
}

const CLAIM = { node: 'int', claim: 'bigint' } as const;

/** The arguments of a claim. */
export const CLAIM_LANES = {
  ...CLAIM,
  tenants: 'int[]',
  types: 'int[]',
  priorities: 'int[]',
  from: 'bigint[]',
  counts: 'int[]',
} as const;

const claimJobs = defineRoutine('claim', CLAIM_LANES).returningTexts();

/** The values for {@link CLAIM_LANES}. */
export function laneArguments(node: number, claimNo: number, requests: readonly LaneRequest[]) {
  return {
    node,
    claim: claimNo,
    tenants: requests.map((lane) => lane.tenant),
    types: requests.map((lane) => lane.type),
    priorities: requests.map((lane) => lane.priority),
    from: requests.map((lane) => lane.from),
    counts: requests.map((lane) => lane.count),
  };
}

/** Moves jobs from ready to running. Null if the node has been given up for dead. */
export function claim(
  session: Session,
  node: number,
  claimNo: number,
  requests: readonly LaneRequest[],
): Promise<Claimed | null> {
  return session.call(claimJobs, laneArguments(node, claimNo, requests)).then(readClaim);
}

const addAndClaimJob = defineRoutine('add_and_claim', { ...CLAIM, ...NEW_JOBS }).returningTexts();

/** Stores a call's one job, which is due, and tries to claim it. `undefined` if its store is unknown. */
export async function addAndClaim(session: Session, node: number, claimNo: number, call: NewJobs) {
  const [json, ...claimRows] = await session.call(addAndClaimJob, {
    node,
    claim: claimNo,
    ...addArguments([call]),
  });
  const added = JSON.parse(json!) as Added;
  const claimed = readClaim(claimRows);
  const [tenant, id] = [added.tenants[0], added.ids[0]];
  if (tenant === null) return undefined;
  const head: LaneHead = [tenant!, call.type, call.priority, id!];
  if (!claimed?.jobs.length) session.announce([['ready', ...head]]);
  return { head, claimed };
}

/** Undoes a claim whose answer never arrived. */
export const voidClaim = defineRoutine('void_claim', CLAIM).returningHints();

/** A lane and its first job. */
export type LaneHead = [tenant: number, type: number, priority: number, firstId: number];

/** One page of the lanes that have jobs and follow the given lane, in index order. */
export const sweep = defineRoutine('sweep', {
  tenant: 'int',
  type: 'int',
  priority: 'int',
  limit: 'int',
}).returning<LaneHead[]>();

/** A place among the scheduled jobs, which are in order of time and id. */
export type DuePosition = [runAt: string, id: number];

const promoteJobs = defineRoutine('promote', { limit: 'int', runAt: 'timestamptz', id: 'bigint' }).returning<{
  hints: Hint[];
  reached: DuePosition;
  nextInMs: number | null;
}>({ announce: ({ hints }) => hints });

/** Makes due jobs ready. Returns where it got to, and how long until the next is due. */
export async function promote(session: Session, limit: number, after: DuePosition = ['-infinity', 0]) {
  const [runAt, id] = after;
  const { reached, nextInMs } = await session.call(promoteJobs, { limit, runAt, id });
  return { reached, nextInMs: nextInMs ?? Infinity };
}
