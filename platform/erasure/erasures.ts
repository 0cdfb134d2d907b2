import type { Erasure, ErasureCounts } from '../contract/erasure.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import type { StepSecrets } from '../queue/step-secrets.js';

export const NO_COUNTS: Readonly<ErasureCounts> = {
  jobs: 0,
  cancelled: 0,
  files: 0,
  events: 0,
  batches: 0,
  schedules: 0,
  eventLogLines: 0,
  auditEntries: 0,
  left: 0,
  unsure: 0,
};

/** One thing that adds to a count. `hidden` says that merchants may not know of it. */
export interface Finding {
  /**
   * The last two are no counts, but tell of a key that has gone from something of the customer's. The `ref` of `keys` is
   * its hash. That of its form is the id of the job that had it, or the negated id of the event.
   */
  kind: keyof ErasureCounts | 'keys' | `form ${string}`;
  ref: number;
  /** 1 by default. */
  amount?: number;
  hidden: boolean;
}

export interface JobToCancel {
  id: number;
  hidden: boolean;
}

/** A job, or else a schedule, that a merchant's erasure leaves whole. */
export interface LeftWork {
  job: number | null;
  type: number;
  hidden: boolean;
}

/** What decides how an erasure deals with a job. */
export interface JobInErasure {
  id: number;
  type: number;
  isLive: boolean;
  hasSucceeded: boolean;
  order: string | null;
  /** The event that made it. */
  event: number | null;
  /** How many it has. */
  files: number;
  /** It has failed, and other jobs wait behind it under its ordering key. */
  holdsLine: boolean;
  /** The jobs that are cancelled if it never succeeds. */
  dependants: { id: number; type: number }[];
}

/** An unfinished erasure that this process has the lease on. */
export interface LeasedErasure {
  tenant: number;
  tenantId: string;
  id: string;
  lease: string;
  wanted: string[];
  owned: Pick<Finding, 'kind' | 'ref'>[];
  byMerchant: boolean;
}

const ERASURE = { tenant: 'int', id: 'uuid' } as const;
const LEASED = { ...ERASURE, lease: 'uuid' } as const;
const ROWS = { tenant: 'int', ids: 'bigint[]' } as const;

/** Null for an unknown store. */
export const startErasure = defineRoutine('start_erasure', {
  tenantId: 'text',
  wanted: 'json',
  byMerchant: 'boolean',
  actor: 'text',
  leaseMs: 'float8',
}).returning<LeasedErasure | null>();

/** Takes over an erasure whose lease has run out, if there is one. */
export const takeErasure = defineRoutine('take_erasure', {
  leaseMs: 'float8',
}).returning<LeasedErasure | null>();

/** False if the lease has been lost. With no time, it hands the erasure on. */
export const renewLease = defineRoutine('renew_erasure', {
  ...LEASED,
  leaseMs: 'float8',
  percent: 'int',
}).returning<boolean>();

/** `checksLive` asks for the dependants of unfinished jobs as well as of failed ones. */
export const describeJobs = defineRoutine('describe_for_erasure', {
  ...ROWS,
  checksLive: 'boolean',
}).returning<JobInErasure[]>();

/** Null if the lease has been lost. */
export const noteFindings = defineRoutine('note_findings', {
  ...LEASED,
  findings: 'json',
  toCancel: 'json',
}).returningWithHints<{ stopping: number[] } | null>();

export const secretsForKey = defineRoutine('secrets_for_key', {
  tenant: 'int',
  job: 'bigint?',
  event: 'bigint?',
}).returning<{ data: string | null; secretFields: string[]; stepSecrets?: StepSecrets } | null>();

/** The forms of the keys whose copies the store's earlier erasures have left. */
export const listFormsLeft = defineRoutine('list_forms_left', { tenant: 'int' }).returning<string[]>();

export const countStopping = defineRoutine('count_stopping_jobs', ERASURE).returning<number>();

export const markErased = defineRoutine('mark_jobs_erased', { ...ROWS, orders: 'text[]' }).returningHints();

export const unmarkEvents = defineRoutine('unmark_events', ROWS).returningHints();

export const giveOwnData = defineRoutine('give_own_data', {
  tenant: 'int',
  id: 'bigint',
  data: 'text',
}).returning<boolean>();

/** Null if the lease has been lost. */
export const finishErasure = defineRoutine('finish_erasure', {
  ...LEASED,
  left: 'json',
  unsure: 'int',
  unsureHidden: 'int',
  formsLeft: 'text[]',
}).returningHints();

/** True if more may be left. */
export const dropFindings = defineRoutine('drop_findings', { ...ERASURE, most: 'int' }).returning<boolean>();

type StoredErasure = Pick<Erasure, 'id' | 'percent' | 'stopping'> & {
  startedAt: number;
  finishedAt: number | null;
  counts: Partial<ErasureCounts>;
};

const read = defineRoutine('read_erasures', {
  tenantId: 'tenant',
  id: 'uuid?',
  forMerchant: 'boolean',
}).returning<StoredErasure[]>();

/** A store's latest erasures, or the one with an id. For a merchant, the counts leave out hidden types. */
export async function readErasures(
  session: Session,
  tenantId: string,
  { id, forMerchant }: { id?: string; forMerchant: boolean },
): Promise<Erasure[]> {
  const stored = await session.call(read, { tenantId, id, forMerchant });
  return stored.map(({ counts, startedAt, finishedAt, ...erasure }) => ({
    ...erasure,
    state: finishedAt === null ? 'running' : 'done',
    ...NO_COUNTS,
    ...counts,
    startedAt: new Date(startedAt),
    finishedAt: finishedAt === null ? undefined : new Date(finishedAt),
  }));
}
