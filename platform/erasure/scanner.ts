// Finds the rows that have a value. As in a search, SQL puts forward those that may, and TypeScript decides.
import type { Database } from '../database/database.js';
import { routine } from '../database/routines.js';
import type { Queryable } from '../database/session.js';
import type { Bind } from '../queue/job-conditions.js';
import { type JobColumns, type Place, STAGES } from './places.js';
import { hasValue, readTexts, type StoredTexts, type Texts } from './row-texts.js';
import type { Values } from './values.js';

const ROWS_AT_ONCE = 5000;
const MATCHES_AT_ONCE = 200;
const BYTES_AT_ONCE = 4_000_000;
/** With stale statistics, the planner would read and sort all the rest of a store's rows for each part. */
const KEEP_TO_INDEXES = ['enable_seqscan', 'enable_bitmapscan', 'enable_sort', 'jit']
  .map((setting) => `SET LOCAL ${setting} = off`)
  .join(';');

/** Whose rows are read. */
export interface Scope {
  /** The store's number, or the platform's. */
  readonly tenant: number;
  /** The store that is being erased from. */
  readonly tenantId: string;
  /** The types that merchants may not see. */
  readonly hidden: readonly number[];
}

/** Names one version of a row. */
export interface RowVersion {
  partition: number;
  at: string;
  writer: string;
}

/** A row that has a value, if only inside a longer word. */
export interface Match extends RowVersion, Texts {
  jobs: number[];
  owners: number[] | null;
  makes: number | null;
  ref: number | null;
  hidden: boolean | null;
}

type Candidate = RowVersion & { bytes: number };
type Row = Omit<Match, keyof Texts> & StoredTexts;

/** Splits rows into groups that can be in memory together. */
function inGroups<Sized extends { bytes: number }>(rows: readonly Sized[]): Sized[][] {
  const groups: Sized[][] = [];
  let bytes = Infinity;
  for (const row of rows) {
    if (bytes >= BYTES_AT_ONCE || groups.at(-1)!.length === MATCHES_AT_ONCE) {
      groups.push([]);
      bytes = 0;
    }
    groups.at(-1)!.push(row);
    bytes += row.bytes;
  }
  return groups;
}

const textsOf = (columns: Place['columns']) => Object.keys(columns).map((name) => `t.${name}::text`);
const bytesOf = (texts: readonly string[]) =>
  texts.map((text) => `coalesce(octet_length(${text}), 0)`).join(' + ');
/** The data of the job `t`, also if that is stored apart. */
const WHOLE_DATA = `(SELECT * FROM ${routine('data_of')}($1, t.id, t.created_at, t.data, t.meta))`;

/** Reads one scope for one erasure's values. It takes no locks. */
export class Scanner {
  constructor(
    private readonly database: Database,
    private readonly values: Values,
    private readonly scope: Scope,
    private readonly signal?: AbortSignal,
    private readonly onPartRead?: () => void,
  ) {}

  /** Those of these places whose tables have rows of the scope's. Most stores use few of the tables. */
  async inUse(places: readonly Place[]): Promise<Place[]> {
    const hasRows = ({ table }: Place) => `EXISTS (SELECT FROM storejobs.${table} WHERE tenant = $1)`;
    const [row] = await this.database.atomically(async (session) => {
      await session.query(KEEP_TO_INDEXES);
      return this.query<{ used: boolean[] }>(
        () => `SELECT to_json(ARRAY[${places.map(hasRows).join()}]) AS used`,
        session,
      );
    });
    return places.filter((_, index) => row!.used[index]);
  }

  /** In how many parts these places are read. */
  async countParts(places: readonly Place[]): Promise<number> {
    const partsOf = ({ table, walk, rowsAtOnce = ROWS_AT_ONCE }: Place) =>
      walk ? `(SELECT count(*) / ${rowsAtOnce} + 1 FROM storejobs.${table} WHERE tenant = $1)` : '1';
    const [all] = await this.query<{ parts: number }>(
      () => `SELECT (${['0', ...places.map(partsOf)].join(' + ')})::int AS parts`,
    );
    return all!.parts;
  }

  /** Gives a `since` with which a later scan passes over the rows that have not been written from now on. */
  async mark(): Promise<string> {
    const sql = 'SELECT pg_snapshot_xmin(pg_current_snapshot())::xid::text AS since';
    return (await this.database.query<{ since: string }>(sql))[0]!.since;
  }

  /** A place's rows that have a value, in groups. A group is empty if its rows turned out to have none. */
  async *matches(place: Place, since?: string): AsyncGenerator<Match[]> {
    let after: string[] | undefined;
    do {
      const { last, candidates } = await this.readPart(place, after, since);
      for (const group of inGroups(candidates)) yield await this.read(place, group);
      this.onPartRead?.();
      after = last;
    } while (after !== undefined);
  }

  /**
   * The unfinished jobs that have a value in their own rows, in groups. Jobs move between tables, so one statement reads all.
   * The newest come first, since to cancel a job can start one that waits for it.
   */
  async *unfinishedJobs(
    { columns, where = 'true', readsLargeData }: JobColumns,
    since?: string,
  ): AsyncGenerator<(Texts & { id: number })[]> {
    const inRow = textsOf(columns);
    const texts = inRow.map((text) => (readsLargeData && text === 't.data::text' ? WHOLE_DATA : text));
    const candidates = await this.query<{ id: number; bytes: number }>((bind) => {
      const inTable = (table: string) => `
        SELECT t.id::float8, ${bytesOf(texts)} AS bytes FROM storejobs.${table} t, given
        WHERE t.tenant = $1 AND ${this.mayMatch(table === 'awaiting' ? texts : inRow, since, bind)} AND ${where}`;
      return `${STAGES.map(inTable).join(' UNION ALL ')} ORDER BY 1 DESC`;
    });
    for (const group of inGroups(candidates)) {
      const jobs = await this.query<{ id: number; texts: Row['texts'] }>(
        (bind) => `
          SELECT t.id::float8, to_json(ARRAY[${texts.join()}]) AS texts
          FROM ${routine('any_jobs')}($1, ${bind(group.map(({ id }) => id))}) t`,
      );
      yield jobs
        .map(({ id, texts }) => ({
          id,
          ...readTexts(columns, { texts, detail: null }, this.values),
        }))
        .filter(hasValue);
    }
  }

  /** The rows of the next part that may match, and the position of its last row, unless it reaches the end. */
  private async readPart(place: Place, after: string[] | undefined, since: string | undefined) {
    const { table, walk, columns, where = 'true', rowsAtOnce = ROWS_AT_ONCE } = place;
    const lies = (comparison: string, position: string[] | undefined, bind: Bind) =>
      position
        ? `(${walk!.map((name) => `t.${name}`).join()}) ${comparison} (${position.map(bind).join()})`
        : 'true';
    const candidatesUpTo = (last?: string[]) => (bind: Bind) => `
      SELECT t.tableoid::int8::float8 AS partition, t.ctid::text AS at, ${bytesOf(textsOf(columns))} AS bytes
      FROM storejobs.${table} t, given
      WHERE t.tenant = $1 AND ${lies('>', after, bind)} AND ${lies('<=', last, bind)}
        AND ${this.mayMatch(textsOf(columns), since, bind)} AND ${where}`;
    if (walk === undefined)
      return { last: undefined, candidates: await this.query<Candidate>(candidatesUpTo()) };

    const endOfPart = (bind: Bind) => `
      SELECT to_json(ARRAY[${walk.map((name) => `${name}::text`).join()}]) AS last FROM (
        SELECT ${walk.join()} FROM storejobs.${table} t WHERE t.tenant = $1 AND ${lies('>', after, bind)}
        ORDER BY ${walk.join()} OFFSET ${rowsAtOnce - 1} LIMIT 1
      ) t`;
    return this.database.atomically(async (session) => {
      await session.query(KEEP_TO_INDEXES);
      const last = (await this.query<{ last: string[] }>(endOfPart, session))[0]?.last;
      return { last, candidates: await this.query<Candidate>(candidatesUpTo(last), session) };
    });
  }

  private async read(place: Place, group: readonly RowVersion[]): Promise<Match[]> {
    const { table, columns, jobs, counted } = place;
    // "+ 0" keeps the planner from reading all of the store's rows through an index.
    const rows = await this.query<Row>(
      (bind) => `
        SELECT t.tableoid::int8::float8 AS partition, t.ctid::text AS at, t.xmin::text AS writer,
               to_json(ARRAY[${textsOf(columns).join()}]) AS texts, ${place.detail ?? 'NULL'} AS detail,
               ${jobs ? `to_json(array_remove(${jobs}, NULL))` : `'[]'::json`} AS jobs, ${place.makes ?? 'NULL'} AS makes,
               to_json((${place.owners ?? 'NULL'})::bigint[]) AS owners,
               (${counted?.ref ?? 'NULL'})::float8 AS ref, ${counted?.hidden ?? place.hidden ?? 'NULL'} AS hidden
        FROM storejobs.${table} t, given
        WHERE t.ctid = ANY (${bind(group.map(({ at }) => at))}::tid[]) AND t.tenant + 0 = $1 AND ${place.where ?? 'true'}
          AND (t.tableoid, t.ctid) IN (
            SELECT * FROM unnest(${bind(group.map(({ partition }) => partition))}::oid[], ${bind(group.map(({ at }) => at))}::tid[])
          ) IS TRUE`,
    );
    return rows
      .map(({ texts, detail, ...row }) => ({ ...row, ...readTexts(columns, { texts, detail }, this.values) }))
      .filter(hasValue);
  }

  /** Each test is dearer than the one before it, and is spared the rows that that has ruled out. */
  private mayMatch(texts: readonly string[], since: string | undefined, bind: Bind) {
    const text = `concat_ws(' ', ${texts.join()})`;
    const likes = this.values.likes.map((each) => `folded LIKE ALL (${bind(each)}::text[])`);
    const isWritten = since === undefined ? 'true' : `age(t.xmin) <= age(${bind(since)}::xid)`;
    return `CASE WHEN ${isWritten} THEN (
      SELECT CASE WHEN ${likes.join(' OR ')} OR octet_length(folded) > length(folded) THEN folded ~ ${bind(this.values.pattern)} END
      FROM (SELECT lower(${text} COLLATE "C") AS folded OFFSET 0) texts
    ) END`;
  }

  /** In the statement, `$1` is the scope's store, and `given` has the rest of the scope. */
  private query<Result>(
    write: (bind: Bind) => string,
    session: Queryable = this.database,
  ): Promise<Result[]> {
    this.signal?.throwIfAborted();
    const { tenant, hidden, tenantId } = this.scope;
    const bound: unknown[] = [tenant, hidden, tenantId];
    const sql = write((value) => `$${bound.push(value)}`);
    const given = 'WITH given AS NOT MATERIALIZED (SELECT $2::int[] AS hidden, $3::text AS store)';
    return session.query<Result>(`${given} ${sql}`, bound);
  }
}
