import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { routine } from '../../platform/database/routines.js';
import { usePlatforms } from '../support/platform.js';

const ROOT = new URL('../../', import.meta.url);

/** Loads every module that declares a routine, and gives the names that their text declares. */
async function loadDeclarations(): Promise<string[]> {
  const files = ['platform', 'admin']
    .flatMap((folder) =>
      readdirSync(new URL(folder, ROOT), { recursive: true }).map(
        (file) => new URL(`${folder}/${file}`, ROOT),
      ),
    )
    .filter((file) => /\.[jt]s$/.test(file.pathname));
  const names = [];
  for (const file of files) {
    const calls = [...readFileSync(file, 'utf8').matchAll(/\bdefineRoutine\(\s*'?(\w*)/g)];
    if (calls.length > 0) await import(file.href);
    names.push(...calls.map(([, name]) => name));
  }
  return names;
}

const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const sqlName = ([argument, declared]) => (declared === 'tenant' ? 'p_tenant' : `p_${snakeCase(argument)}`);
const sqlType = (declared) => (declared === 'tenant' ? 'int' : declared.replace(/\?$| (of|in) .*/, ''));

describe('declarations of routines', () => {
  const open = usePlatforms();
  let names;
  let declaredRoutines;
  before(async () => {
    names = await loadDeclarations();
    // Mocha may `require` this file, and its static imports are then other copies than those that `import()` gives.
    ({ declaredRoutines } = await import('../../platform/database/define-routine.js'));
  });

  it('are all made when their module loads, once for each routine', () => {
    assert.ok(names.includes('claim'));
    assert.deepEqual(declaredRoutines.map(({ name }) => name).sort(), [...new Set(names)].sort());
  });

  it('agree with the database on the arguments, and on whether there is an answer', async () => {
    const { sql } = await open();
    for (const { name, signature, returnsAnswer } of declaredRoutines) {
      const [{ declaredTypes, result, ...installed }] = await sql(
        `SELECT coalesce(proargnames, '{}') AS names, prorettype::regtype::text AS result,
                ARRAY(SELECT unnest(proargtypes)::regtype::text) AS types,
                ?::regtype[]::text[] AS "declaredTypes"
         FROM pg_proc WHERE oid = ?::regproc`,
        [Object.values(signature).map(sqlType), routine(name)],
      );
      assert.deepEqual(
        { name, names: Object.entries(signature).map(sqlName), types: declaredTypes },
        { name, ...installed },
      );
      assert.match(result, returnsAnswer ? /^(json|jsonb|text)$/ : /^void$/, `${name} returns ${result}`);
    }
  });
});
