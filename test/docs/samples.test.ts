import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ENTRY_POINTS, PAGES, read, ROOT } from './pages.js';

/** Each sample becomes a module whose lines have the numbers that they have on the page. */
function samplesOf(page) {
  const text = read(page);
  return [...text.matchAll(/^```ts\n(.*?)^```$/gms)].map(({ 1: code, index }) => {
    const line = text.slice(0, index).split('\n').length;
    return {
      name: `${page.replace('/', '-')}-${line}.ts`,
      source: `${'\n'.repeat(line)}${code}\nexport {};\n`,
    };
  });
}

/** What the compiler says about these samples. */
function errorsIn(samples, ...declarations) {
  // Under node_modules, imports resolve as they do for the checkout, and no other tool looks.
  mkdirSync(join(ROOT, 'node_modules/.cache'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, 'node_modules/.cache/samples-'));
  try {
    for (const { name, source } of samples) writeFileSync(join(folder, name), source);
    const files = [
      ...samples.map(({ name }) => name),
      ...declarations.map((name) => join(ROOT, 'test/docs', name)),
    ];
    const paths = Object.fromEntries(Object.entries(ENTRY_POINTS).map(([name, file]) => [name, [file]]));
    const compilerOptions = { noEmit: true, declaration: false, rootDir: ROOT, paths };
    const config = { extends: join(ROOT, 'tsconfig.json'), compilerOptions, files, include: [] };
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));
    writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
    const { stdout, error } = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), {
      cwd: folder,
      encoding: 'utf8',
    });
    assert.ifError(error);
    // The package's own source is checked by itself, not under a host's declarations.
    return stdout.split('\n').filter((line) => /^[^ .]/.test(line));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

describe('the manual', function () {
  this.timeout(120_000);
  // Once a host has declared services, every platform needs them, so those samples are compiled apart.
  const usesServices = ({ source }) => /\bservices\b|HostServices/.test(source);

  it('has samples that compile', () => {
    const samples = PAGES.flatMap(samplesOf);
    assert.ok(samples.length > 20);
    const plain = samples.filter((sample) => !usesServices(sample));
    assert.deepEqual(errorsIn(plain, 'surroundings.d.ts'), []);
    assert.deepEqual(errorsIn(samples.filter(usesServices), 'surroundings.d.ts', 'host-services.d.ts'), []);
  });

  it("is right that a job's data, result and services are typed", () => {
    const lines = [
      'await jobs.schedule(SendReceipt);',
      'await jobs.schedule(SendReceipt, { orderId: 1001 });',
      "await jobs.scheduleMany(SendReceipt, [{ order: '1001' }]);",
      "const quote: string = await jobs.request(QuoteShipping, { cartId: '7' });",
      'services.pageCache.clear();',
      'await createPlatform({ database });',
    ];
    const errors = errorsIn(
      [{ name: 'wrong.ts', source: `${lines.join('\n')}\nexport {};` }],
      'surroundings.d.ts',
      'host-services.d.ts',
    );
    assert.deepEqual(
      errors.map((error) => Number(/\((\d+),/.exec(error)[1])),
      [1, 2, 3, 4, 5, 6],
    );
  });

  it('has links that lead somewhere', () => {
    const anchorsOf = (page) =>
      [...read(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    const broken = PAGES.flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, path, anchor]) => {
        const target = path === '' ? page : join(dirname(page), path);
        const exists =
          existsSync(join(ROOT, target)) && (anchor === undefined || anchorsOf(target).includes(anchor));
        return exists ? [] : [`${page}: ${link}`];
      }),
    );
    assert.deepEqual(broken, []);
  });
});
