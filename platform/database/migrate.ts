import { setTimeout as sleep } from 'node:timers/promises';
import type { Knex } from 'knex';
import { migrations } from '../../migrations/index.js';
import { MigrationNeeded, StoreJobsError } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import type { ConnectionSettings } from './connection-settings.js';
import { isLockTimeout, isPermissionDenied } from './database-errors.js';
import { Database } from './database.js';
import { renewGrants } from './grants.js';
import { openKnex } from './knex.js';
import {
  findMissing,
  findOlderProcesses,
  MARK_USED_EVERY_MS,
  type OlderProcesses,
  type Query,
  raiseOldestRelease,
  shutOutOlderReleases,
} from './releases.js';
import { CHECKSUM, routineDefinitions } from './routines.js';

const OLDEST_POSTGRESQL = 14;
/** How long a migration waits for a table before it lets go and tries again, as live workers queue behind it. */
const LOCK_TIMEOUT_MS = 250;
const PAUSE_MS = 750;
const MOST_TRIES = 60;
/** Other connections block a migration only from this try on. By then, those of a stopped process have closed. */
const TRIES_FOR_CONNECTIONS = 3;

interface MigrateOptions {
  readonly migrate: boolean;
  readonly logger: Logger;
}

async function checkServer(database: Database): Promise<void> {
  const [server] = await database.query<{
    major: number;
    encoding: string;
    isolation: string;
    nulls: string;
  }>(`
    SELECT current_setting('server_version_num')::int / 10000 AS major,
           current_setting('server_encoding') AS encoding,
           current_setting('array_nulls') AS nulls,
           current_setting('default_transaction_isolation') AS isolation`);
  const refuse = (problem: string) => new StoreJobsError('invalid_config', problem);
  if (server!.major < OLDEST_POSTGRESQL) {
    throw refuse(`PostgreSQL ${server!.major} is too old. Use ${OLDEST_POSTGRESQL} or later.`);
  }
  if (server!.encoding !== 'UTF8') {
    throw refuse(`The database's encoding is ${server!.encoding}. Use a database created with UTF8.`);
  }
  if (server!.nulls !== 'on') {
    throw refuse('"array_nulls" is off. Connect as a role that has it on, which is the default.');
  }
  if (server!.isolation !== 'read committed') {
    throw refuse(
      `The default isolation level is "${server!.isolation}". Connect as a role that has ` +
        "default_transaction_isolation set to 'read committed'.",
    );
  }
}

async function runMigrations(transaction: Knex.Transaction): Promise<void> {
  await transaction.migrate.latest({
    schemaName: 'storejobs',
    tableName: 'migrations',
    // A newer release may have run migrations that this one has never heard of.
    disableMigrationsListValidation: true,
    migrationSource: {
      getMigrations: () => Promise.resolve(Object.keys(migrations)),
      getMigrationName: (name: string) => name,
      getMigration: (name: string) => Promise.resolve(migrations[name]!),
    },
  });
}

/**
 * Runs the migrations and installs the routines in one transaction, under a lock that ends with it. So nodes that start
 * together take turns, and one that dies leaves neither half a schema nor Knex's own lock behind. If processes of an
 * older release forbid a migration, it changes nothing and returns them.
 */
async function install(transaction: Knex.Transaction): Promise<OlderProcesses | undefined> {
  const query: Query = async (sql) => (await transaction.raw(sql.replaceAll('?', '\\?'))).rows;
  await query("SELECT pg_advisory_xact_lock(hashtext('storejobs.migrate'))");
  await query(
    `SET LOCAL lock_timeout = ${LOCK_TIMEOUT_MS}; SET LOCAL idle_in_transaction_session_timeout = '10s'`,
  );
  // CREATE SCHEMA IF NOT EXISTS would need the right to create one even when it is there.
  const schema = await query("SELECT FROM pg_namespace WHERE nspname = 'storejobs'");
  if (schema.length === 0) await query('CREATE SCHEMA storejobs');

  const missing = await findMissing(query);
  const raising = missing.migrations.findLast((name) => migrations[name]!.oldestRelease !== undefined);
  if (raising !== undefined) {
    const older = await findOlderProcesses(query);
    if (older.nodes.length > 0 || older.connections > 0) return older;
    await shutOutOlderReleases(query);
  }
  if (missing.migrations.length > 0) await runMigrations(transaction);
  if (raising !== undefined) await raiseOldestRelease(transaction, raising);

  if (missing.routines || raising !== undefined) {
    // Routines call each other in any order, so their bodies are checked when they first run.
    await query('SET LOCAL search_path = storejobs; SET LOCAL check_function_bodies = off');
    await query(routineDefinitions());
    await query(`INSERT INTO storejobs.routine_sets VALUES ('${CHECKSUM}')`);
    await renewGrants(query);
  }
  return undefined;
}

function refusalFor({ nodes, connections }: OlderProcesses): StoreJobsError {
  const who =
    nodes.length > 0
      ? `the nodes ${nodes.map(({ name }) => `"${name}"`).join(', ')}`
      : `${connections} connections named "storejobs" in the last minute`;
  return new StoreJobsError(
    'schema_mismatch',
    `An older storejobs is still using this database (${who}), and could not work on it once it is migrated. ` +
      'Nothing was changed. Stop every process of that release, and try again.',
  );
}

function mayNotMigrate(cause: unknown): StoreJobsError {
  return new StoreJobsError(
    'schema_mismatch',
    'The storejobs schema is missing or out of date, and this database role may not change it. Nothing was changed. ' +
      'As the role that is its owner, or that may create it, run: storejobs migrate',
    { cause },
  );
}

/** Repeats `install` until locks and older nodes are gone. A killed node times out; one that beats again is refused. */
async function installWhenFree(knex: Knex): Promise<void> {
  let first: OlderProcesses | undefined;
  for (let tries = 1; tries <= MOST_TRIES; tries += 1) {
    try {
      const older = await knex.transaction(install);
      if (older === undefined) return;
      const firstBeats = (first ??= older).nodes.map(({ beat }) => beat);
      const hasBeaten = older.nodes.some(({ beat }) => !firstBeats.includes(beat));
      const isConnected = older.connections > 0 && tries >= TRIES_FOR_CONNECTIONS;
      if (hasBeaten || isConnected || tries === MOST_TRIES) throw refusalFor(older);
    } catch (error) {
      if (isPermissionDenied(error)) throw mayNotMigrate(error);
      if (!isLockTimeout(error)) throw error;
    }
    await sleep(PAUSE_MS);
  }
  throw new StoreJobsError(
    'schema_mismatch',
    'The schema could not be migrated, because a transaction has held one of its tables for a minute. ' +
      'Nothing was changed. Try again when that has ended.',
  );
}

async function isUpToDate(settings: ConnectionSettings): Promise<boolean> {
  const database = new Database(settings, 1, () => {});
  try {
    await checkServer(database);
    const missing = await findMissing((sql) => database.query(sql));
    return missing.migrations.length === 0 && !missing.routines;
  } finally {
    await database.close(LOCK_TIMEOUT_MS);
  }
}

/** Makes sure that the database can be served: by bringing it up to date, or if told not to, by checking. */
export async function prepareSchema(
  connection: ConnectionSettings,
  { migrate, logger }: MigrateOptions,
): Promise<void> {
  // Under the usual application name, processes that start together would take each other for an older release.
  const settings = { ...connection, application_name: 'storejobs migration' };
  if (await isUpToDate(settings)) return;
  if (!migrate) throw new MigrationNeeded();
  const knex = openKnex(settings, logger);
  try {
    await installWhenFree(knex);
  } finally {
    await knex.destroy();
  }
}

/** Keeps this release's routines installed for as long as the process lives. Returns the function that stops it. */
export function keepRoutines(connection: ConnectionSettings, options: MigrateOptions): () => void {
  const keep = () =>
    void prepareSchema(connection, options).catch((err: unknown) =>
      options.logger.warn({ err }, 'The routines of this release could not be marked as in use'),
    );
  const timer = setInterval(keep, MARK_USED_EVERY_MS).unref();
  return () => clearInterval(timer);
}
