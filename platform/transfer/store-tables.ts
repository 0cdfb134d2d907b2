// What becomes of each table when a store goes to another database. A test holds these lists against the catalogue.
import type { Queryable } from '../database/session.js';

interface Rules {
  /**
   * The columns that follow `tenant` in one of its indexes. With them, a move copies again only the rows that have
   * changed. Without, it copies all of the store's rows again in the pause, which suits a small table.
   */
  readonly key?: readonly string[];
  /** Columns that mean nothing in another database, where they get their defaults. */
  readonly omit?: readonly string[];
  /** Columns that get this SQL value in the new database. */
  readonly set?: Readonly<Record<string, string>>;
  /** Which rows go. The row is `t`. */
  readonly where?: string;
  /** Whether its rows are jobs. */
  readonly hasJobs?: true;
}

/** The tables whose rows go with their store. */
export const CARRIED: Readonly<Record<string, Rules>> = {
  // These come first, so that a name that is taken is found before the long part of the work.
  users: { omit: ['id'] },
  api_tokens: { omit: ['id'] },
  installations: { omit: ['version', 'lacks_key', 'renewer', 'renewing_until'] },
  integration_holds: {},
  disabled_plugins: {},
  schedules: { key: ['id'] },

  scheduled: { key: ['id'], hasJobs: true },
  awaiting: { key: ['id'], hasJobs: true },
  ready: { key: ['type', 'priority', 'id'], hasJobs: true },
  running: { key: ['id'], hasJobs: true, set: { node: '0' } },
  history: { key: ['id'], hasJobs: true },
  job_data: {
    key: ['id'],
    // Only today's partition may take new rows. While retention is emptying a day, a row is in two.
    set: { day: '0' },
    where: `day = 0 OR NOT EXISTS (SELECT FROM storejobs.job_data_kept WHERE tenant = t.tenant AND id = t.id OFFSET 0)`,
  },
  attempt_errors: { key: ['job', 'no'] },
  job_logs: { key: ['job', 'no'] },
  job_progress: { key: ['job'] },
  job_checkpoints: { key: ['job'] },
  job_steps: { key: ['job', 'name'], omit: ['node'] },
  merchant_cancellations: { key: ['job'] },
  job_files: { key: ['job', 'name'] },
  file_contents: { key: ['id'] },
  file_chunks: { key: ['content', 'no'] },

  batches: { key: ['id'] },
  batch_members: { key: ['batch', 'job'] },
  continuations: { key: ['parent', 'job'] },
  job_keys: { key: ['type', 'key'] },
  order_turns: { key: ['key'], omit: ['seen', 'seen_to'] },
  // A "join" has done its work once it is committed, and would do it again.
  follow_ups: { omit: ['no'], where: `kind <> 'join'` },
  rate_starts: { where: 'counts_until > now()' },

  events: { key: ['id'] },
  wait_shapes: {},
  event_marks: { key: ['key', 'last_job', 'event'] },
  event_waits: { key: ['key', 'job', 'no'] },
  alerts: { omit: ['no'] },
  late_alerts: {},

  idempotency_keys: { key: ['key'] },
  event_log: { key: ['id'] },
  audit_trail: { key: ['id'] },
  run_counts: { key: ['minutes', 'starts_at', 'hidden_type'] },
  last_successes: {},
  // One that is unfinished goes on in the new database.
  erasures: { key: ['id'], omit: ['lease'], set: { leased_until: 'now()' } },
  erasure_findings: { key: ['erasure', 'kind', 'ref'] },
};

/** The other tables that have a `tenant` column, each with the reason why its rows stay behind. */
export const LEFT_BEHIND: Readonly<Record<string, string>> = {
  job_lookups: "Its hashes depend on the store's number, so the new database indexes the jobs itself.",
  lookup_backlog: 'Every job that arrives is put in it.',
  concerns: 'The next check of health fills it.',
  store_loads: 'The next survey fills it.',
  in_process_runs: "It is about the old database's nodes.",
  dead_node_jobs: "It is about the old database's nodes.",
  sent_forms: 'It belongs to logins, which end.',
  counted_jobs: 'It belongs to logins, which end.',
};

/** The columns that hold a number which differs between databases, and the list that each is from. */
export const NUMBERED: Readonly<Record<string, 'types' | 'integrations'>> = {
  type: 'types',
  types: 'types',
  hidden_type: 'types',
  culprit_type: 'types',
  probe_type: 'types',
  integration: 'integrations',
};

export interface Column {
  readonly name: string;
  /** Its SQL type. */
  readonly type: string;
}

/** A table that goes with its store, and the columns that travel. */
export interface StoreTable extends Rules {
  readonly name: string;
  readonly columns: readonly Column[];
}

/** JSON travels as text: PostgreSQL cannot take apart a document with an escaped NUL, or tell its null from SQL's. */
export function travellingType({ type }: Column): string {
  return type === 'json' || type === 'jsonb' ? 'text' : type;
}

/** The columns of a table's `key`. */
export function keyColumns({ key = [], columns }: StoreTable): Column[] {
  return key.map((wanted) => columns.find(({ name }) => name === wanted)!);
}

/** SQL that reads the JSON array of objects in `json` as the rows `given`. */
export function givenRows(json: string, columns: readonly Column[]): string {
  const declared = columns.map((column) => `"${column.name}" ${travellingType(column)}`);
  return `json_to_recordset(${json}) AS given(${declared.join(', ')})`;
}

/**
 * The end of a lateral query that finds a store's rows `t` with the key in `given`. The statistics may take a large
 * store for a small one, all of whose rows could be read for each key. Asking for a range in order, with sorting
 * turned off, keeps the planner to the key's index.
 */
export function withGivenKey(table: StoreTable, tenant: number, valueOf: (column: Column) => string): string {
  const key = keyColumns(table);
  const last = key.pop()!;
  const conditions = [
    `tenant = ${tenant}`,
    ...key.map((column) => `t."${column.name}" = ${valueOf(column)}`),
    `t."${last.name}" BETWEEN ${valueOf(last)} AND ${valueOf(last)}`,
  ];
  return `${conditions.join(' AND ')} ORDER BY t."${last.name}" OFFSET 0`;
}

/** The tables in {@link CARRIED}. Their columns are read from the database, so a new one travels by itself. */
export async function readStoreTables(database: Queryable): Promise<StoreTable[]> {
  const all = await database.query<Column & { table: string }>(
    `SELECT relname::text AS "table", attname::text AS name, format_type(atttypid, atttypmod) AS type
     FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
     WHERE relnamespace = 'storejobs'::regnamespace AND relname = ANY ($1) AND attnum > 0 AND NOT attisdropped
     ORDER BY attnum`,
    [Object.keys(CARRIED)],
  );
  return Object.entries(CARRIED).map(([name, rules]) => {
    const staying = ['tenant', ...(rules.omit ?? []), ...Object.keys(rules.set ?? {})];
    const columns = all.filter((column) => column.table === name && !staying.includes(column.name));
    return { ...rules, name, columns };
  });
}
