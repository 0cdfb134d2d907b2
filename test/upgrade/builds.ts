// Builds of the package that stand for later releases: today's code, with other SQL and more migrations.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { appendFile, cp, mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

async function filesIn(folder, ending) {
  return (await readdir(folder, { recursive: true })).filter((file) => file.endsWith(ending));
}

/** Compiles today's code into `folder`, with the SQL files wherever they are. */
export async function compile(folder) {
  const dist = join(folder, 'dist');
  await promisify(execFile)('npx', ['tsc', '--noCheck', '--declaration', 'false', '--outDir', dist], {
    cwd: ROOT,
  });
  for (const file of await filesIn(join(ROOT, 'platform'), '.sql')) {
    const copy = join(dist, 'platform', file);
    await mkdir(dirname(copy), { recursive: true });
    await cp(join(ROOT, 'platform', file), copy);
  }
  await cp(join(ROOT, 'package.json'), join(folder, 'package.json'));
  await symlink(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
}

/** Makes each PL/pgSQL routine fail unless `role` calls it. A trigger's function serves every release. */
async function reserveRoutines(dist, role) {
  const guard = `BEGIN\n  ASSERT session_user = '${role}', session_user || ' called a routine of ${role}';`;
  const reserve = (routine) =>
    /RETURNS trigger/i.test(routine) ? routine : routine.replace(/^BEGIN$/m, guard);
  for (const file of await filesIn(dist, '.sql')) {
    const routines = (await readFile(join(dist, file), 'utf8')).split(/^(?=CREATE )/m);
    await writeFile(join(dist, file), routines.map(reserve).join(''));
  }
}

async function addMigrations(dist, added) {
  const lists = [];
  for (const file of await filesIn(dist, '.js')) {
    if (/^export const migrations\b/m.test(await readFile(join(dist, file), 'utf8'))) lists.push(file);
  }
  assert.equal(lists.length, 1, 'One module exports the list of migrations');
  for (const { name, sql, oldestRelease } of added) {
    const up = `(knex) => knex.raw(${JSON.stringify(sql)})`;
    const migration = `{ up: ${up}, down() {}, oldestRelease: ${JSON.stringify(oldestRelease)} }`;
    await appendFile(join(dist, lists[0]), `\nmigrations[${JSON.stringify(name)}] = ${migration};\n`);
  }
}

/** Copies a compiled package to `folder`, with more migrations. Given a `role`, only that can call its routines. */
export async function deriveBuild(compiled, folder, { role = '', migrations }) {
  await cp(compiled, folder, { recursive: true, verbatimSymlinks: true });
  if (role) await reserveRoutines(join(folder, 'dist'), role);
  await addMigrations(join(folder, 'dist'), migrations);
}

/** A migration that older releases can work with. */
export const ADDING = {
  name: '9001-notes',
  sql: `CREATE TABLE storejobs.notes (tenant int PRIMARY KEY, note text NOT NULL);
        ALTER TABLE storejobs.tenants ADD COLUMN note text`,
};

/** A migration that says they cannot. */
export const BREAKING = {
  name: '9002-remarks',
  sql: 'ALTER TABLE storejobs.notes RENAME TO remarks',
  oldestRelease: '99.0.0',
};
