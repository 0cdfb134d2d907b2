import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { migrations } from '../../migrations/index.js';

const ROOT = new URL('../../', import.meta.url);
/** Each feature keeps its routines beside its code, in files that end with `.sql`. */
const FOLDERS = ['platform', 'admin'];

/**
 * Every routine runs with these. The queue's tables swing between empty and huge faster than statistics
 * can follow, so plans are made once for each connection and kept to indexes and nested loops.
 * Setting them takes time, so a much-used routine that only other routines call is marked "inner", and inherits them.
 */
const SETTINGS = `
  SET search_path = storejobs, pg_temp
  SET plan_cache_mode = force_generic_plan
  SET enable_seqscan = off
  SET enable_bitmapscan = off
  SET enable_hashjoin = off
  SET enable_mergejoin = off
  SET jit = off`;

const SOURCE = FOLDERS.flatMap((folder) =>
  readdirSync(new URL(folder, ROOT), { recursive: true, encoding: 'utf8' }).map(
    (file) => `${folder}/${file.replaceAll('\\', '/')}`,
  ),
)
  .filter((file) => file.endsWith('.sql'))
  .sort()
  .map((file) => readFileSync(new URL(file, ROOT), 'utf8').replaceAll('\r\n', '\n'))
  .join('\n')
  .replace(/LANGUAGE plpgsql(?! \/\* inner \*\/)/g, `$& ${SETTINGS}`);

/** Tells this release's routines from any other's. It ends the name of each of them in the database. */
export const CHECKSUM = hash('sha256', `${Object.keys(migrations).join()}\n${SOURCE}`).slice(0, 12);

/** The name by which SQL in a TypeScript file calls one of this release's routines. */
export function routine(name: string): string {
  return `storejobs.${name}_${CHECKSUM}`;
}

/** Gives the routines that some SQL defines or calls the names under which this release installs them. */
export function withInstalledNames(sql: string): string {
  const names = new Set(SOURCE.match(/(?<=^CREATE FUNCTION )\w+/gm));
  return sql.replace(/\w+(?=\()/g, (word) => (names.has(word) ? `${word}_${CHECKSUM}` : word));
}

/** The statements that create this release's routines. */
export function routineDefinitions(): string {
  return withInstalledNames(SOURCE);
}
