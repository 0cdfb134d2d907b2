import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** From the bottom up. A file may import from its own layer and from those below. */
const LAYERS = [
  /^platform\/contract\//,
  /^platform\/support\//,
  /^(platform\/storage|migrations)\//,
  /^platform\/(plugins|jobs|worker|recurring|events|monitor)\//,
  /^platform\/(host\/(?!cli\/)|testing\/|[^/]+$)/,
  /^(admin|plugins)\//,
  /^platform\/host\/cli\//,
];

/** What the contract may not load, beside Node's own modules. Their types are harmless. */
const IO_PACKAGES = /^(knex|pg|pino|jiti|koa|@koa|amqplib)(\/|$)/;
const PURE_BUILTINS = new Set(['node:util', 'node:module']);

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

const layerOf = (path) => LAYERS.findIndex((layer) => layer.test(path));

describe('imports', () => {
  it('run one way: command line, admin, host, features, storage, contract', () => {
    const own = importsIn('platform', 'migrations', 'admin').filter(({ target }) => target);
    assert.ok(own.length > 0);
    assertNone(own.filter(({ file, target }) => layerOf(target) < 0 || layerOf(target) > layerOf(file)));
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
