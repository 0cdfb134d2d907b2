import type { Database } from '../database/database.js';
import { routine } from '../database/routines.js';
import type { Queryable, Session } from '../database/session.js';
import { decodeData } from '../queue/large-data.js';
import { giveOwnData, type JobInErasure, markErased, unmarkEvents } from './erasures.js';
import type { Place } from './places.js';
import type { Match } from './scanner.js';

/** The rows of `$2` to `$4` that nobody holds or has changed since they were read, with their places in those lists. */
const unchangedRows = (table: string) => `
  SELECT held.*, given.place::int
  FROM unnest($2::oid[], $3::tid[], $4::xid[]) WITH ORDINALITY AS given(partition, at, writer, place), LATERAL (
    SELECT tableoid AS partition, ctid AS at FROM storejobs.${table}
    WHERE ctid = given.at AND tableoid = given.partition AND xmin = given.writer AND tenant + 0 = $1
    FOR UPDATE SKIP LOCKED
  ) held`;

function statementFor({ table, columns, fate }: Place): string {
  const isHeld = 't.ctid = ANY ($3) AND t.ctid = held.at AND t.tableoid = held.partition';
  const changes = Object.entries(columns).map(
    ([name, { type }], index) =>
      `${name} = coalesce(($${index + 5}::text[])[held.place]::${type}, t.${name})`,
  );
  const change =
    fate === 'delete'
      ? `DELETE FROM storejobs.${table} t USING held`
      : `UPDATE storejobs.${table} t SET ${changes.join(', ')} FROM held`;
  return `WITH held AS MATERIALIZED (${unchangedRows(table)}) ${change} WHERE ${isHeld} RETURNING held.place`;
}

/** Rewrites or deletes rows in one transaction, and marks the jobs that worked from them. False if it had to pass over some. */
export async function writeRows(
  database: Database,
  tenant: number,
  place: Place,
  rows: readonly Match[],
  jobs: readonly JobInErasure[],
): Promise<boolean> {
  if (place.fate === 'await') {
    database.announce([['follow-up', 0]]);
    return false;
  }
  const versions = (['partition', 'at', 'writer'] as const).map((name) => rows.map((row) => row[name]));
  const rewritten = place.fate === 'delete' ? [] : Object.keys(place.columns);
  const texts = rewritten.map((name) => rows.map(({ erased }) => erased.get(name) ?? null));
  return database.atomically(async (transaction) => {
    if (place.counted?.kind === 'events') {
      await transaction.call(unmarkEvents, { tenant, ids: rows.flatMap(({ ref }) => ref ?? []) });
    }
    const written = await transaction.query(statementFor(place), [tenant, ...versions, ...texts]);
    if (jobs.length > 0) {
      const [ids, orders] = [jobs.map(({ id }) => id), jobs.map(({ order }) => order)];
      await transaction.call(markErased, { tenant, ids, orders });
    }
    if (place.table === 'schedules') transaction.announce([['schedules']]);
    return written.length === rows.length;
  });
}

/** A job's data as it is stored, unless the job has gone. */
async function readData(database: Queryable, tenant: number, id: number): Promise<string | undefined> {
  const [job] = await database.query<{ data: string }>(
    `SELECT (SELECT * FROM ${routine('data_of')}($1, id, created_at, data, meta)) AS data
     FROM ${routine('any_jobs')}($1, $2)`,
    [tenant, [id]],
  );
  return job?.data;
}

/** Puts data in a job's own row: `data`, or else a copy of what it has now. False if the job was out of reach. */
export async function writeOwnData(database: Session & Queryable, tenant: number, id: number, data?: string) {
  const stored = await readData(database, tenant, id);
  if (stored === undefined) return true;
  return database.call(giveOwnData, { tenant, id, data: JSON.stringify(decodeData(data ?? stored)) });
}
