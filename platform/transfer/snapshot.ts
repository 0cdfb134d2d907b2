import pg from 'pg';
import type { Tenant } from '../contract/tenant.js';
import type { ConnectionSettings } from '../database/connection-settings.js';
import { defineRoutine } from '../database/define-routine.js';
import { routine } from '../database/routines.js';
import { unknownTenant } from '../support/checks.js';
import { LongTransaction } from './long-transaction.js';
import { givenRows, keyColumns, type StoreTable, travellingType, withGivenKey } from './store-tables.js';

const KEYS_PER_FETCH = 5000;

/** A row of `job_types` or `integrations`, with all its columns. */
export interface CatalogueRow {
  no: number;
  id: string;
  integration?: number | null;
}

/** A store's own row, and what its other rows refer to outside the store. */
export interface SnapshotHeader {
  takenAt: string;
  store: Tenant;
  jobTypes: CatalogueRow[];
  integrations: CatalogueRow[];
  /** Those on which its jobs wait for events. */
  exchanges: { name: string; kind: string }[];
  /** How far each sequence of ids had got. */
  sequences: Record<string, number>;
  /** Its `run_counts` cover the runs that ended before this. */
  countedUntil: string;
  /** The recent days on which so many of its jobs succeeded that they deserve a partition. */
  busyDays: string[];
}

/** One version of a row: its partition, its place there, and its key as JSON. */
interface RowVersion {
  part: string;
  at: string;
  key: string;
}

const describeSnapshot = defineRoutine('describe_snapshot', {
  tenant: 'int',
}).returning<SnapshotHeader | null>();

/** One store's rows as of one moment. */
export class Snapshot {
  private constructor(
    readonly transaction: LongTransaction,
    private readonly tenant: number,
    /** The oldest transaction whose writes it may not see. */
    private readonly horizon: string,
    readonly header: SnapshotHeader,
  ) {}

  /** A store that is paused has no id, so a move also gives its number. */
  static async take(settings: ConnectionSettings, store: { id: string; no?: number }, signal: AbortSignal) {
    const transaction = await LongTransaction.begin(settings, 'snapshot', signal);
    try {
      // Locked before the snapshot is taken, no partition can be dropped with rows that the snapshot should see.
      const [found] = await transaction.query<{ tenant: number | null; horizon: string }>(
        `LOCK TABLE storejobs.history, storejobs.job_data IN ACCESS SHARE MODE;
         SELECT ${store.no ?? `${routine('tenant_no')}(${pg.escapeLiteral(store.id)})`} AS tenant,
                pg_snapshot_xmin(pg_current_snapshot())::xid::text AS horizon`,
      );
      const { tenant, horizon } = found!;
      const header = tenant === null ? null : await transaction.call(describeSnapshot, { tenant });
      if (header === null) throw unknownTenant(store.id);
      return new Snapshot(transaction, tenant!, horizon, header);
    } catch (error) {
      transaction.close();
      throw error;
    }
  }

  /** The store's rows in a table as JSON lines: all, or those with these keys. */
  rows(table: StoreTable, keys?: readonly string[]): AsyncGenerator<Buffer> {
    const columns = table.columns.map((column) => `t."${column.name}"::${travellingType(column)}`);
    const select = `SELECT ${columns.join(', ')} FROM storejobs.${table.name} t WHERE (${table.where ?? 'true'})`;
    if (keys === undefined) return this.transaction.jsonLines(`${select} AND tenant = ${this.tenant}`);

    const given = givenRows(pg.escapeLiteral(`[${keys.join()}]`), keyColumns(table));
    const hasKey = withGivenKey(table, this.tenant, ({ name }) => `given."${name}"`);
    return this.transaction.jsonLines(
      `SELECT found.* FROM ${given}, LATERAL (${select} AND ${hasKey}) found`,
    );
  }

  /**
   * The keys, as JSON, of the rows in which this snapshot differs from an earlier one that is still open.
   *
   * A row that has been added or changed shows here by the transaction that wrote it (xmin). One that has been changed
   * or deleted shows in the earlier snapshot by the transaction that ended it (xmax). So nothing has to record changes
   * as they happen, and no way of making one can be overlooked.
   */
  async *keysChangedSince(earlier: Snapshot, table: StoreTable): AsyncGenerator<string[]> {
    const recent = this.versionsWhere(
      table,
      `age(xmin) BETWEEN 1 AND (SELECT age('${earlier.horizon}'::xid))`,
    );
    const ended = earlier.versionsWhere(table, 'xmax <> 0');
    for (;;) {
      const [{ value: maybeAdded = [] }, { value: maybeGone = [] }] = await Promise.all([
        recent.next(),
        ended.next(),
      ]);
      if (maybeAdded.length + maybeGone.length === 0) return;
      // A long transaction holds the horizon back, and a mere lock also sets xmax. The other snapshot tells.
      const changed = await Promise.all([earlier.unseen(table, maybeAdded), this.unseen(table, maybeGone)]);
      const keys = new Set(changed.flat().map(({ key }) => key));
      if (keys.size > 0) yield [...keys];
    }
  }

  async hasRunningJobs(): Promise<boolean> {
    const sql = 'SELECT FROM storejobs.running WHERE tenant = $1 LIMIT 1';
    return (await this.transaction.query(sql, [this.tenant])).length > 0;
  }

  private async *versionsWhere(
    table: StoreTable,
    condition: string,
  ): AsyncGenerator<RowVersion[], undefined> {
    const columns = keyColumns(table).map(({ name }) => `t."${name}"`);
    let prelude = `
      CLOSE ALL;
      DECLARE versions CURSOR FOR
      SELECT tableoid::text AS part, ctid::text AS at, (SELECT row_to_json(k)::text FROM (SELECT ${columns.join(', ')}) k) AS key
      FROM storejobs.${table.name} t WHERE tenant = ${this.tenant} AND ${condition};`;
    for (let isFull = true; isFull; prelude = '') {
      const rows = await this.transaction.query<RowVersion>(`${prelude} FETCH ${KEYS_PER_FETCH} versions`);
      yield rows;
      isFull = rows.length === KEYS_PER_FETCH;
    }
  }

  /** Those of another open snapshot's row versions that this one does not see. */
  private async unseen(table: StoreTable, versions: readonly RowVersion[]): Promise<RowVersion[]> {
    if (versions.length === 0) return [];
    const rows = await this.transaction.query<{ place: string }>(
      `SELECT concat(tableoid, ctid) AS place FROM storejobs.${table.name}
       WHERE ctid = ANY (ARRAY(SELECT unnest($1::tid[]))) AND tableoid = ANY ($2)`,
      [versions.map(({ at }) => at), [...new Set(versions.map(({ part }) => part))]],
    );
    const seen = new Set(rows.map(({ place }) => place));
    return versions.filter(({ part, at }) => !seen.has(part + at));
  }
}
