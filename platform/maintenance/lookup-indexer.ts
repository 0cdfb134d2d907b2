import type { Logger } from '../contract/logger.js';
import type { Database } from '../database/database.js';
import { defineRoutine } from '../database/define-routine.js';
import { type LookupRow, type LookupTypes, lookupValues } from '../queue/lookups.js';
import { lookupHash } from '../queue/search-text.js';
import { Loop } from '../support/loop.js';

const JOBS_PER_STEP = 2000;
const IDLE_MS = 1000;
/** Running jobs come first, so each step is followed by a rest of this share of its time. */
const REST_FACTOR = 0.5;
/** Stores' numbers begin at 0. */
const BEFORE_ALL_STORES = -1;

const takeBacklog = defineRoutine('take_lookup_backlog', { after: 'int', most: 'int' }).returning<{
  types: LookupTypes;
  stores: [tenant: number, jobs: LookupRow[]][];
} | null>();

const storeLookups = defineRoutine('store_lookups', {
  tenants: 'int[]',
  ids: 'bigint[]',
  createdAt: 'float8[]',
  hashes: 'text of lines',
}).returningNothing();

interface Changes {
  changes: number[];
  transactions: string[];
}

const pendingChanges = defineRoutine('pending_lookup_changes', {}).returning<Changes | null>();
const applyChanges = defineRoutine('apply_lookup_changes', { changes: 'int[]' }).returningNothing();

/** Keeps the index of lookup fields up to date. Stores take turns. */
export class LookupIndexer {
  private lastTenant = BEFORE_ALL_STORES;
  private seen: Changes | undefined;

  constructor(private readonly database: Database) {}

  /** Indexes some jobs, and says whether there may be more. */
  async step(): Promise<boolean> {
    const after = this.lastTenant;
    if (after === BEFORE_ALL_STORES) await this.followChanges();
    this.lastTenant = (await this.indexAfter(after)) ?? BEFORE_ALL_STORES;
    return after !== BEFORE_ALL_STORES || this.lastTenant !== BEFORE_ALL_STORES;
  }

  /**
   * A transaction that began before a type's fields changed may store jobs without adding them to the backlog. So
   * the type's jobs are gathered only when all such transactions have ended.
   */
  private async followChanges(): Promise<void> {
    const now = await this.database.call(pendingChanges, {});
    const seen = now && (this.seen ?? now);
    this.seen = seen ?? undefined;
    if (!seen || seen.transactions.some((id) => now.transactions.includes(id))) return;
    await this.database.call(applyChanges, { changes: seen.changes });
    this.seen = undefined;
  }

  /** Gives the last store that it reached, if any had a backlog. */
  private indexAfter(after: number): Promise<number | undefined> {
    return this.database.atomically(async (session) => {
      const taken = await session.call(takeBacklog, { after, most: JOBS_PER_STEP });
      if (!taken?.stores.length) return undefined;
      const jobs = taken.stores.flatMap(([tenant, rows]) => rows.map((row) => ({ tenant, row })));
      await session.call(storeLookups, {
        tenants: jobs.map(({ tenant }) => tenant),
        ids: jobs.map(({ row: [id] }) => id),
        createdAt: jobs.map(({ row: [, createdAt] }) => createdAt),
        hashes: jobs.map(({ tenant, row }) => {
          const hashes = lookupValues(taken.types, row).map(({ value }) => lookupHash(tenant, value));
          return `{${hashes.join()}}`;
        }),
      });
      return taken.stores.at(-1)![0];
    });
  }
}

/** The loop by which every job server indexes lookup fields. One at a time does it. */
export function createLookupIndexing(database: Database, logger: Logger): Loop {
  const indexer = new LookupIndexer(database);
  return new Loop('Indexing lookup fields', logger, async () => {
    const began = performance.now();
    return (await indexer.step()) ? (performance.now() - began) * REST_FACTOR : IDLE_MS;
  });
}
