import type { Batch } from '../../contract/batch.js';
import { batchFrom, type BatchRow } from '../batches.js';
import type { Queryable } from '../database.js';

/** A batch that continues another is looked for among this many that were made next. */
const MOST_LOOKED_THROUGH = 10_000;

/** A store's batches, newest first. */
export async function listBatches(
  database: Queryable,
  tenantId: string,
  { before, limit }: { before: number | undefined; limit: number },
): Promise<Batch[]> {
  const rows = await database.query<{ batch: BatchRow }>(
    `SELECT storejobs.describe_batch(b) AS batch FROM storejobs.batches b
     WHERE tenant = (SELECT storejobs.tenant_no($1)) AND ($2::bigint IS NULL OR id < $2)
     ORDER BY id DESC
     LIMIT $3`,
    [tenantId, before, limit],
  );
  return rows.map((row) => batchFrom(row.batch));
}

/** The ids of a batch's first members, and of the first jobs and batches that continue it. */
export async function relativesOfBatch(database: Queryable, tenantId: string, id: string, limit: number) {
  const [row] = await database.query<{ members: number[]; nextJobs: number[]; nextBatches: BatchRow[] }>(
    `SELECT
       to_json(ARRAY(
         SELECT job FROM storejobs.batch_members WHERE tenant = store.no AND batch = $2 ORDER BY job LIMIT $3
       )) AS members,
       to_json(ARRAY(
         SELECT job FROM storejobs.continuations WHERE tenant = store.no AND parent = $2 ORDER BY job LIMIT $3
       )) AS "nextJobs",
       to_json(ARRAY(
         SELECT storejobs.describe_batch(b) FROM (
           SELECT b FROM storejobs.batches b WHERE tenant = store.no AND id > $2 ORDER BY id LIMIT $4
         ) later
         WHERE (b).meta -> 'after' = to_jsonb($2::bigint)
         LIMIT $3
       )) AS "nextBatches"
     FROM storejobs.tenants store WHERE store.id = $1`,
    [tenantId, id, limit, MOST_LOOKED_THROUGH],
  );
  return {
    members: row?.members ?? [],
    nextJobs: row?.nextJobs ?? [],
    nextBatches: row?.nextBatches.map(batchFrom) ?? [],
  };
}
