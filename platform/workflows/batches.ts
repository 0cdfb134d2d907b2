import type { Batch } from '../contract/batch.js';
import type { Hint } from '../database/hint.js';
import type { Session } from '../database/session.js';
import { optionalDate, parentIds } from '../queue/find-job.js';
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

/** A batch that is about to be stored. `meta` names its parent, as a job's does. */
export interface NewBatch {
  tenantId: string;
  id: number;
  name: string | undefined;
  total: number;
  meta: JobMeta;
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
export function reserveIds(session: Session, count: number): Promise<number[]> {
  return session.call('reserve_ids', count);
}

async function callForHints(session: Session, routine: string, ...args: unknown[]): Promise<boolean> {
  const hints = await session.call<Hint[] | null>(routine, ...args);
  session.announce(hints ?? []);
  return hints !== null;
}

/** False for an unknown store. */
export function addBatch(session: Session, { tenantId, id, name, total, meta }: NewBatch): Promise<boolean> {
  return callForHints(session, 'add_batch', tenantId, id, name, total, JSON.stringify(meta));
}

/** Marks a batch to end as cancelled. False if it has already ended, or is unknown. */
export function markBatchCancelled(session: Session, tenantId: string, id: number): Promise<boolean> {
  return callForHints(session, 'cancel_batch', tenantId, id);
}

/** `undefined` if the store has no such batch. */
export async function findBatch(session: Session, tenantId: string, id: number): Promise<Batch | undefined> {
  const row = await session.call<BatchRow | null>('find_batch', tenantId, id);
  return row === null ? undefined : batchFrom(row);
}

/** The ids of a batch's members, a page at a time. */
export async function* membersOf(session: Session, tenantId: string, id: number, which: 'all' | 'failed') {
  for (let after: number | null = 0; after !== null;) {
    type Page = { ids: number[]; last: number | null };
    const page: Page = await session.call(
      'members_of',
      tenantId,
      id,
      after,
      MEMBERS_PER_PAGE,
      which === 'failed',
    );
    yield page.ids;
    after = page.last;
  }
}

/** A store's batches, newest first. */
export async function listBatches(
  session: Session,
  tenantId: string,
  { before, limit }: { before: number | undefined; limit: number },
): Promise<Batch[]> {
  return (await session.call<BatchRow[]>('latest_batches', tenantId, before, limit)).map(batchFrom);
}

/** The ids of a batch's first members, and the first jobs and batches that continue it. */
export async function relativesOfBatch(session: Session, tenantId: string, id: string, limit: number) {
  type Relatives = { members: number[]; nextJobs: number[]; nextBatches: BatchRow[] };
  const relatives = await session.call<Relatives>('relatives_of_batch', tenantId, id, limit);
  return { ...relatives, nextBatches: relatives.nextBatches.map(batchFrom) };
}
