import type { Batch } from '../contract/batch.js';
import { batchFrom, type BatchRow } from './batches.js';
import type { Session } from '../database/session.js';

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
