import type { Batch } from '../contract/batch.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { parentIds } from '../queue/find-job.js';
import { optionalDate } from '../support/time.js';
import type { JobMeta } from '../queue/job-meta.js';

const MEMBERS_PER_PAGE = 5000;

/** What `describe_batch` gives. */
export interface BatchRow extends Pick<
  Batch,
  'id' | 'state' | 'total' | 'succeeded' | 'failed' | 'cancelled'
> {
  name: string | null;
  meta: JobMeta | null;
  createdAt: number;
  finishedAt: number | null;
}

/** A stored batch as callers see it. */
export function batchFrom({ meta, name, createdAt, finishedAt, ...counts }: BatchRow): Batch {
  const ended = counts.succeeded + counts.failed + counts.cancelled;
  return {
    ...counts,
    ...parentIds(meta),
    name: name ?? undefined,
    pending: counts.total - ended,
    progress: counts.total === 0 ? Number(finishedAt !== null) : ended / counts.total,
    createdAt: new Date(createdAt),
    finishedAt: optionalDate(finishedAt),
  };
}

/** Ids for jobs and batches that are stored later. */
export const reserveIds = defineRoutine('reserve_ids', { count: 'int' }).returning<number[]>();

const ONE_BATCH = { tenantId: 'tenant', id: 'bigint' } as const;

/** Stores a batch. `meta` names its parent, as a job's does. Null for an unknown store. */
export const addBatch = defineRoutine('add_batch', {
  ...ONE_BATCH,
  name: 'text?',
  total: 'int',
  meta: 'jsonb',
  types: 'int[]',
}).returningHints();

/** Marks a batch to end as cancelled. Null if it has already ended, or is unknown. */
export const markBatchCancelled = defineRoutine('cancel_batch', ONE_BATCH).returningHints();

/** Null if the store has no such batch. */
export const findBatch = defineRoutine('find_batch', ONE_BATCH).returning<BatchRow | null>();

/** The type IDs of a batch's members. */
export const typesOfBatch = defineRoutine('types_of_batch', ONE_BATCH).returning<string[]>();

interface MemberPage {
  ids: number[];
  last: number | null;
}

const readMembers = defineRoutine('members_of', {
  ...ONE_BATCH,
  after: 'bigint',
  limit: 'int',
  onlyFailed: 'boolean',
}).returning<MemberPage>();

/** The ids of a batch's members, a page at a time. */
export async function* membersOf(session: Session, tenantId: string, id: number, which: 'all' | 'failed') {
  for (let after: number | null = 0; after !== null;) {
    const page: MemberPage = await session.call(readMembers, {
      tenantId,
      id,
      after,
      limit: MEMBERS_PER_PAGE,
      onlyFailed: which === 'failed',
    });
    yield page.ids;
    after = page.last;
  }
}

const latestBatches = defineRoutine('latest_batches', {
  tenantId: 'tenant',
  before: 'bigint?',
  limit: 'int',
  hidden: 'int[]',
}).returning<BatchRow[]>();

/** A store's batches, newest first, but for those with a member of a `hidden` type. */
export async function listBatches(
  session: Session,
  tenantId: string,
  { before, limit }: { before: number | undefined; limit: number },
  hidden: readonly number[],
): Promise<Batch[]> {
  return (await session.call(latestBatches, { tenantId, before, limit, hidden })).map(batchFrom);
}

const readRelatives = defineRoutine('relatives_of_batch', { ...ONE_BATCH, limit: 'int' }).returning<{
  members: number[];
  nextJobs: number[];
  nextBatches: BatchRow[];
}>();

/** The ids of a batch's first members, and the first jobs and batches that continue it. */
export async function relativesOfBatch(session: Session, tenantId: string, id: string, limit: number) {
  const relatives = await session.call(readRelatives, { tenantId, id: Number(id), limit });
  return { ...relatives, nextBatches: relatives.nextBatches.map(batchFrom) };
}
