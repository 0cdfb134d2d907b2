// A guide opens with a whole program, and then shows what that prints. Each is run here as it stands on its page.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import { pathToFileURL } from 'node:url';
import { format } from 'node:util';
import { transformSync } from 'esbuild';
import { migratedDatabase } from '../support/cluster.js';
import { ENTRY_POINTS, PAGES, read, ROOT } from './pages.js';

const EXAMPLE = /^```ts\n((?:(?!^```).)*)^```\n\n[^\n]*prints:\n\n```text\n(.*?)^```$/gms;

/** Runs a program in this process, with an empty database in DATABASE_URL, and gives what it has printed. */
async function outputOf(source, file) {
  const { code } = transformSync(source, { loader: 'ts', target: 'es2023' });
  writeFileSync(
    file,
    code.replace(/from "(storejobs[^"]*)"/g, (_, name) => `from "${pathToFileURL(ENTRY_POINTS[name]).href}"`),
  );
  const before = { ...process.env };
  if (source.includes('DATABASE_URL')) process.env.DATABASE_URL = await migratedDatabase();
  const log = mock.method(console, 'log', () => {});
  try {
    await import(pathToFileURL(file).href);
    return log.mock.calls.map((call) => `${format(...call.arguments)}\n`).join('');
  } finally {
    log.mock.restore();
    delete process.env.DATABASE_URL;
    Object.assign(process.env, before);
  }
}

describe("the manual's programs", () => {
  let folder;
  before(() => {
    mkdirSync(join(ROOT, 'node_modules/.cache'), { recursive: true });
    folder = mkdtempSync(join(ROOT, 'node_modules/.cache/guides-'));
  });
  after(() => rmSync(folder, { recursive: true }));

  for (const page of PAGES) {
    for (const { 1: source, 2: printed, index } of read(page).matchAll(EXAMPLE)) {
      const line = read(page).slice(0, index).split('\n').length;
      it(`print what they say: ${page}:${line}`, async () => {
        assert.equal(await outputOf(source, join(folder, `${page.replace('/', '-')}-${line}.mjs`)), printed);
      });
    }
  }
});
