// Releases share a database by each calling its own set of routines. A migration that older releases cannot work
// with waits until their processes have gone, and then drops their routines, which shuts out any that was missed.
import type { Knex } from 'knex';
import { migrations } from '../../migrations/index.js';
import { StoreJobsError } from '../contract/errors.js';
import { defineRoutine } from './define-routine.js';
import { CHECKSUM } from './routines.js';
import type { Session } from './session.js';

/** How often a process notes that its routines are still in use. */
export const MARK_USED_EVERY_MS = 3_600_000;
const DROP_UNUSED_AFTER_MS = 7 * 86_400_000;

/** Runs one statement, and gives its rows. */
export type Query = <Row>(sql: string) => Promise<Row[]>;

/** What a database lacks for this release. */
interface Missing {
  migrations: string[];
  routines: boolean;
}

/** Processes of an older release that are, or lately were, at work on the database. */
export interface OlderProcesses {
  nodes: { name: string; beat: string }[];
  connections: number;
}

async function exists(query: Query, table: string): Promise<boolean> {
  const found = await query(
    `SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'storejobs' AND tablename = '${table}'`,
  );
  return found.length > 0;
}

async function checkNotTooOld(query: Query): Promise<void> {
  type Oldest = { migration: string; version: string };
  const [oldest] = await query<Oldest>('SELECT migration, version FROM storejobs.oldest_release');
  if (oldest === undefined || oldest.migration in migrations) return;
  throw new StoreJobsError(
    'schema_mismatch',
    `This database needs storejobs ${oldest.version} or later, since the migration ${oldest.migration}. ` +
      'Upgrade this process.',
  );
}

/** Notes, at most once an hour, that this release's routines are in use. False if they are not installed. */
async function markRoutinesUsed(query: Query): Promise<boolean> {
  const own = `checksum = '${CHECKSUM}'`;
  const [set] = await query<{ fresh: boolean }>(
    `SELECT used_at > now() - interval '${MARK_USED_EVERY_MS} ms' AS fresh FROM storejobs.routine_sets WHERE ${own}`,
  );
  if (set === undefined || set.fresh) return set !== undefined;
  return (
    (await query(`UPDATE storejobs.routine_sets SET used_at = now() WHERE ${own} RETURNING 1`)).length > 0
  );
}

/** Throws `schema_mismatch` if a newer release has changed the database in a way that this one cannot work with. */
export async function findMissing(query: Query): Promise<Missing> {
  const applied = (await exists(query, 'migrations'))
    ? (await query<{ name: string }>('SELECT name FROM storejobs.migrations')).map(({ name }) => name)
    : [];
  const pending = Object.keys(migrations).filter((name) => !applied.includes(name));
  if (!(await exists(query, 'routine_sets'))) return { migrations: pending, routines: true };
  await checkNotTooOld(query);
  return { migrations: pending, routines: !(await markRoutinesUsed(query)) };
}

/**
 * Finds the processes at work on the database before a pending migration, which must all be older. No node can join
 * until the transaction ends. A process that only schedules has no row in `nodes`, and is known by its connections. Its
 * pool closes those after an idle minute, so any that have been idle for longer are a pooler's.
 */
export async function findOlderProcesses(query: Query): Promise<OlderProcesses> {
  if (!(await exists(query, 'nodes'))) return { nodes: [], connections: 0 };
  await query('LOCK TABLE storejobs.nodes IN EXCLUSIVE MODE');
  const nodes = await query<OlderProcesses['nodes'][number]>(`
    SELECT name, concat(id, ' ', beat_at) AS beat FROM storejobs.nodes
    WHERE NOT gone AND beat_at + timeout >= now()`);
  const connections = await query(`
    SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = 'storejobs' AND pid <> pg_backend_pid()
      AND (state = 'idle' AND state_change < now() - interval '1 minute') IS NOT TRUE`);
  return { nodes, connections: connections.length };
}

/**
 * Waits for hosts' open transactions that hold jobs, and drops every release's routines. Functions of triggers
 * belong to the tables, and stay.
 */
export async function shutOutOlderReleases(query: Query): Promise<void> {
  const tables = await query<{ name: string }>(`
    SELECT oid::regclass::text AS name FROM pg_class WHERE relnamespace = 'storejobs'::regnamespace AND relkind = 'r'`);
  if (tables.length > 0) await query(`LOCK TABLE ${tables.map(({ name }) => name).join()} IN EXCLUSIVE MODE`);
  const routines = await query<{ signature: string }>(`
    SELECT oid::regprocedure::text AS signature FROM pg_proc
    WHERE pronamespace = 'storejobs'::regnamespace AND prorettype <> 'trigger'::regtype`);
  if (routines.length > 0) await query(`DROP FUNCTION ${routines.map(({ signature }) => signature).join()}`);
}

/** Records that only releases which have this migration can work on the database. */
export async function raiseOldestRelease(transaction: Knex.Transaction, migration: string): Promise<void> {
  await transaction.raw('DELETE FROM storejobs.routine_sets; DELETE FROM storejobs.oldest_release');
  await transaction.raw('INSERT INTO storejobs.oldest_release VALUES (?, ?)', [
    migration,
    migrations[migration]!.oldestRelease!,
  ]);
}

const dropUnused = defineRoutine('drop_unused_routines', {
  own: 'text',
  unused: 'interval',
}).returningNothing();

/** Drops the routines of other releases that no process has used for a week. */
export async function dropUnusedRoutines(session: Session): Promise<void> {
  await session.call(dropUnused, { own: CHECKSUM, unused: DROP_UNUSED_AFTER_MS });
}
