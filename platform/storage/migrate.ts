import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Knex } from 'knex';
import { migrations } from '../../migrations/index.js';
import { StoreJobsError } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import { isLockTimeout, sqlState } from './database-errors.js';
import type { Database } from './database.js';
import { openKnex } from './knex.js';

const OLDEST_POSTGRESQL = 14;
const UNDEFINED_TABLE = '42P01';
/** Live workers queue behind a migration that is waiting for a table, so it soon lets go and tries again. */
const LOCK_TIMEOUT_MS = 250;
const PAUSE_MS = 750;
const MOST_TRIES = 60;
const ROUTINES = new URL('routines/', import.meta.url);

/**
 * Every routine runs with these. The queue's tables swing between empty and huge faster than statistics
 * can follow, so plans are made once for each connection and kept to indexes and nested loops.
 */
const ROUTINE_SETTINGS = `
  SET search_path = storejobs, pg_temp
  SET plan_cache_mode = force_generic_plan
  SET enable_seqscan = off
  SET enable_bitmapscan = off
  SET enable_hashjoin = off
  SET enable_mergejoin = off
  SET jit = off`;

async function readRoutines(): Promise<{ source: string; checksum: string }> {
  const files = (await readdir(ROUTINES)).filter((file) => file.endsWith('.sql')).sort();
  const texts = await Promise.all(files.map((file) => readFile(new URL(file, ROUTINES), 'utf8')));
  const source = texts.join('\n').replaceAll('LANGUAGE plpgsql', `LANGUAGE plpgsql ${ROUTINE_SETTINGS}`);
  return { source, checksum: createHash('sha256').update(source).digest('hex') };
}

async function checkServer(database: Database): Promise<void> {
  const [server] = await database.query<{ major: number; encoding: string; isolation: string }>(`
    SELECT current_setting('server_version_num')::int / 10000 AS major,
           current_setting('server_encoding') AS encoding,
           current_setting('default_transaction_isolation') AS isolation`);
  const refuse = (problem: string) => new StoreJobsError('invalid_config', problem);
  if (server!.major < OLDEST_POSTGRESQL) {
    throw refuse(`PostgreSQL ${server!.major} is too old. Use ${OLDEST_POSTGRESQL} or later.`);
  }
  if (server!.encoding !== 'UTF8') {
    throw refuse(`The database's encoding is ${server!.encoding}. Use a database created with UTF8.`);
  }
  if (server!.isolation !== 'read committed') {
    throw refuse(
      `The default isolation level is "${server!.isolation}". Connect as a role that has ` +
        "default_transaction_isolation set to 'read committed'.",
    );
  }
}

async function readInstalled(database: Database): Promise<{ names: string[]; checksum: string | null }> {
  try {
    const [installed] = await database.query<{ names: string[]; checksum: string | null }>(`
      SELECT ARRAY(SELECT name::text FROM storejobs.migrations) AS names,
             obj_description('storejobs.migrations'::regclass, 'pg_class') AS checksum`);
    return installed!;
  } catch (error) {
    if (sqlState(error) === UNDEFINED_TABLE) return { names: [], checksum: null };
    throw error;
  }
}

/**
 * All in one transaction, under a lock that ends with it. So nodes that start together take turns, and one
 * that dies leaves neither half a schema nor Knex's own lock behind.
 */
async function install(transaction: Knex.Transaction, source: string, checksum: string): Promise<void> {
  await transaction.raw("SELECT pg_advisory_xact_lock(hashtext('storejobs.migrate'))");
  await transaction.raw(
    `SET LOCAL lock_timeout = ${LOCK_TIMEOUT_MS}; SET LOCAL idle_in_transaction_session_timeout = '10s'`,
  );
  // CREATE SCHEMA IF NOT EXISTS would need the right to create one even when it is there.
  const schema = await transaction('pg_namespace').where({ nspname: 'storejobs' }).first('oid');
  if (schema === undefined) await transaction.raw('CREATE SCHEMA storejobs');
  await transaction.migrate.latest({
    schemaName: 'storejobs',
    tableName: 'migrations',
    migrationSource: {
      getMigrations: () => Promise.resolve(Object.keys(migrations)),
      getMigrationName: (name: string) => name,
      getMigration: (name: string) => Promise.resolve(migrations[name]!),
    },
  });
  // Routines call each other in any order, so their bodies are checked when they first run.
  await transaction.raw('SET LOCAL search_path = storejobs; SET LOCAL check_function_bodies = off');
  await transaction.raw(source.replaceAll('?', '\\?'));
  await transaction.raw(`COMMENT ON TABLE storejobs.migrations IS '${checksum}'`);
}

/** Makes sure that the database can be served: by bringing it up to date, or if told not to, by checking. */
export async function prepareSchema(
  database: Database,
  { migrate, logger }: { migrate: boolean; logger: Logger },
): Promise<void> {
  await checkServer(database);
  const [installed, { source, checksum }] = await Promise.all([readInstalled(database), readRoutines()]);
  const unknown = installed.names.filter((name) => !(name in migrations));
  if (unknown.length > 0) {
    throw new StoreJobsError(
      'schema_mismatch',
      `A newer storejobs has migrated this database (${unknown.join(', ')}). Upgrade this node.`,
    );
  }
  if (installed.checksum === checksum && installed.names.length === Object.keys(migrations).length) return;
  if (!migrate) {
    throw new StoreJobsError(
      'schema_mismatch',
      'The storejobs schema is missing or out of date, and "migrate" is false. Start once with it on.',
    );
  }
  const knex = openKnex(database.settings, logger);
  try {
    for (let tries = 0; tries < MOST_TRIES; tries += 1) {
      try {
        return await knex.transaction((transaction) => install(transaction, source, checksum));
      } catch (error) {
        if (!isLockTimeout(error)) throw error;
        await sleep(PAUSE_MS);
      }
    }
    throw new StoreJobsError(
      'schema_mismatch',
      'The schema could not be migrated, because a transaction has held one of its tables for a minute. ' +
        'Nothing was changed. Try again when that has ended.',
    );
  } finally {
    await knex.destroy();
  }
}
