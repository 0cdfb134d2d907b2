import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

/**
 * Every folder, from the bottom up. A file may import from its own and from those before it. A name that ends with
 * `/*` stands for the files that lie directly in that folder.
 */
const ORDER = [
  'platform/contract',
  'platform/support',
  'migrations',
  'platform/database',
  'platform/calendar',
  'platform/tenants',
  'platform/plugins',
  'platform/queue',
  'platform/workflows',
  'platform/execution',
  'platform/worker',
  'platform/schedules',
  'platform/events',
  'platform/monitoring',
  'platform/maintenance',
  'platform/erasure',
  'platform/transfer',
  'platform/plugin-api.',
  'platform/host',
  'platform/*',
  'platform/testing',
  'plugins',
  'admin/access',
  'admin/actions',
  'admin/mount.',
  'admin/http',
  'admin/api',
  'admin/pages',
  'admin/*',
  'admin/cli',
];

/** What the contract may not load, beside Node's own modules. Their types are harmless. */
const IO_PACKAGES = /^(knex|pg|pino|jiti|koa|@koa|amqplib)(\/|$)/;
const PURE_BUILTINS = new Set(['node:util', 'node:module']);

/** The pages, the API and the command line. They only parse and present. */
const FACES = ['admin/http', 'admin/pages', 'admin/api', 'admin/cli'];
const HOLDS_SQL = /\bdefineRoutine\(|\b(?:database|session|transaction)\s*\.(?:call|query)[<(]/;

const IMPORT = /^(?:import|export)\s+(type\s)?(?:[\w\s{},*$]*?\sfrom\s+)?'([^']+)'|\bimport\('([^']+)'\)/gm;

function importsIn(...folders: string[]) {
  return folders
    .filter((folder) => existsSync(join(ROOT, folder)))
    .flatMap((folder) =>
      readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name)),
    )
    .filter((file) => /\.[cm]?[jt]s$/.test(file) && !file.includes('node_modules'))
    .flatMap((file) =>
      [...readFileSync(join(ROOT, file), 'utf8').matchAll(IMPORT)].map(([, typeOnly, fixed, dynamic]) => {
        const specifier = fixed ?? dynamic;
        const target = specifier.startsWith('.') ? join(dirname(file), specifier) : undefined;
        return { file, specifier, target, typeOnly };
      }),
    );
}

function assertNone(imports) {
  assert.deepEqual(
    imports.map(({ file, specifier }) => `${file} imports ${specifier}`),
    [],
  );
}

function layerOf(path) {
  const named = ORDER.findIndex((name) => path.startsWith(name.endsWith('.') ? name : `${name}/`));
  return named >= 0 ? named : ORDER.indexOf(`${dirname(path)}/*`);
}

const withoutEnding = (path) => path.replace(/\.[jt]s$/, '');

/** The first circle among these imports, as a list of files. */
function findCircle(imports) {
  const cleared = new Set();
  function visit(file, path) {
    if (path.includes(file)) return [...path.slice(path.indexOf(file)), file];
    if (cleared.has(file)) return undefined;
    for (const { target } of imports.filter((each) => withoutEnding(each.file) === file)) {
      const circle = visit(withoutEnding(target), [...path, file]);
      if (circle) return circle;
    }
    cleared.add(file);
    return undefined;
  }
  return imports.map(({ file }) => visit(withoutEnding(file), [])).find(Boolean);
}

describe('imports', () => {
  const own = importsIn('platform', 'migrations', 'admin', 'plugins').filter(({ target }) => target);

  it('run one way through every folder, types included', () => {
    assert.ok(own.some(({ typeOnly }) => typeOnly));
    assertNone(
      own.filter(
        ({ file, target }) => layerOf(file) < 0 || layerOf(target) < 0 || layerOf(target) > layerOf(file),
      ),
    );
  });

  it('make no circle, types included', () => {
    assert.equal(findCircle(own), undefined);
    const round = [
      { file: 'a.ts', target: 'b.js' },
      { file: 'b.ts', target: 'a.js' },
    ];
    assert.deepEqual(findCircle(round), ['a', 'b', 'a']);
  });

  it('in the pages, the API and the command line reach the database only through actions and services', () => {
    const sourceOf = (path) => readFileSync(join(ROOT, `${withoutEnding(path)}.ts`), 'utf8');
    const isStorage = (path) =>
      path.startsWith('platform/database/') ||
      (!path.startsWith('admin/actions/') && HOLDS_SQL.test(sourceOf(path)));
    assert.ok(['platform/queue/change-jobs.js', 'platform/queue/list-jobs.js'].every(isStorage));
    // The templates of new plugins hold imports too.
    const imports = importsIn(...FACES).filter(
      ({ file, target }) => target && !file.endsWith('templates.ts'),
    );
    assertNone(imports.filter(({ target }) => isStorage(target)));
    // The platform's core has the pool, with which a face could run SQL or call a function that does.
    const takesPool = /\b(?:core|CORE\])\.database\b|\bCore\b/;
    assertNone(
      imports.filter(({ file }) => takesPool.test(sourceOf(file)) || HOLDS_SQL.test(sourceOf(file))),
    );
  });

  it('within the platform never go round through the name of the package', () => {
    assertNone(
      importsIn('platform', 'migrations').filter(({ specifier }) => /^storejobs(\/|$)/.test(specifier)),
    );
  });

  it('in a plugin reach only the public API, its own files, the demo store and npm packages', () => {
    const folderOf = (path) => path.split('/', 2).join('/');
    const mayReach = (file) => [folderOf(file), 'plugins/demo-store'];
    assertNone(
      importsIn('plugins').filter(({ file, target }) => target && !mayReach(file).includes(folderOf(target))),
    );
  });

  it('in the contract bring no input or output', () => {
    const doesIo = (name) => IO_PACKAGES.test(name) || (isBuiltin(name) && !PURE_BUILTINS.has(name));
    assertNone(
      importsIn('platform/contract').filter(({ specifier, typeOnly }) => !typeOnly && doesIo(specifier)),
    );
  });
});
