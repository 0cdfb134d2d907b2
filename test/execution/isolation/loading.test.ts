import assert from 'node:assert/strict';
import { join } from 'node:path';
import { permissionFlags } from '../../../platform/execution/isolation/guest-command.js';
import { loadHostPlugins } from '../../../platform/host/create-platform.js';
import { checkSettings } from '../../../platform/host/settings.js';
import { runJob } from '../../../platform/testing/index.js';
import { assertLines } from '../../plugins/plugin-project.js';
import { memoryLogger } from '../../support/platform.js';
import { useTestPlatforms } from '../../support/test-kit.js';
import { typeId, useFolder } from './guest-project.js';

const job = (n, more = '') =>
  `{ jobTypeId: '${typeId(n)}', name: 'Job ${n}', description: '', execute() {}, ${more} }`;

describe('loading an isolated source', () => {
  const project = useFolder({
    'throws.mjs': "throw new Error('No licence');",
    'exits.mjs': 'process.exit(7);',
    'loops.mjs': 'for (;;);',
    'hoards.mjs': 'for (const kept = []; ; ) kept.push(Buffer.alloc(4e6, 1));',
    'mistaken.mjs': `export default [${job(1, 'timeoutMs: NaN')}, { name: 'Poller', start() {}, stop() {} }];`,
    'mixed/own.mjs': `export default ${job(4)};`,
    'mixed/vendor/index.mjs': `globalThis.hasLoadedGuest = true; export default ${job(5)};`,
    'host-file.json': '{}',
    'words.mjs': "export const word = 'imported';",
    'single.mjs': `
      import { readFileSync } from 'node:fs';
      import { word } from './words.mjs';
      globalThis.hasLoadedGuest = true;
      export const first = ${job(1)};
      export const second = ${job(
        2,
        `initialize() { this.isReady = true; },
        async execute({ jobs, data }) {
          await jobs.schedule(first, data);
          try { readFileSync(new URL('host-file.json', import.meta.url)); } catch ({ code }) { return [word, this.isReady, code]; }
        }`,
      )};`,
    'node_modules/a-plugin/package.json': '{ "name": "a-plugin", "main": "lib/main.cjs" }',
    'node_modules/a-plugin/lib/main.cjs': `module.exports = ${job(
      3,
      `description: require('a-library'), subscriptions: [{ topic: 'order.#' }], limits: { concurrency: 2 },
      defaultSchedule: { kind: 'daily', time: '03:00' }, supportedContext: 'Service'`,
    )};`,
    'node_modules/a-library/index.js': 'module.exports = "From a library.";',
  });

  const openTestPlatform = useTestPlatforms();
  const load = (...plugins) =>
    loadHostPlugins(
      checkSettings({ database: '', baseFolder: project.folder, logger: memoryLogger(), plugins }),
    );

  async function problems(...sources) {
    const error = await load(...sources).catch((thrown) => thrown);
    assert.equal(error.code, 'invalid_plugin');
    return error.message.replaceAll(`${project.folder}/`, '').split('\n').slice(1);
  }

  it("gives a package's plugin its members, and a timeout of five minutes", async () => {
    const [plugin] = (await load({ source: 'a-plugin', isolated: true })).plugins;
    const { description, subscriptions, limits, defaultSchedule, timeoutMs } = plugin;
    assert.deepEqual(
      [description, subscriptions, limits, defaultSchedule, timeoutMs],
      [
        'From a library.',
        [{ topic: 'order.#' }],
        { concurrency: 2 },
        { kind: 'daily', time: '03:00' },
        300_000,
      ],
    );
  });

  it('reports each source that throws, exits, loops or hoards while loading, or is mistaken', async () => {
    const found = await Promise.all([
      problems({ source: './throws.mjs', isolated: {} }, { source: './exits.mjs', isolated: {} }),
      problems(
        { source: './loops.mjs', isolated: { loadTimeoutMs: 500 } },
        { source: './hoards.mjs', isolated: { memoryMb: 16 } },
        { source: './mistaken.mjs', isolated: {} },
      ),
    ]);
    assertLines(found.flat(), [
      /^- throws.mjs: it failed to load: No licence$/,
      /^- exits.mjs: while it was loading, its process exited with code 7$/,
      /^- loops.mjs: while it was loading, its process was killed after 500 ms$/,
      /^- hoards.mjs: .* passed its memory limit of 16 MB$/,
      /^- "Poller" \(mistaken.mjs\): a hosted service cannot be isolated/,
      /^- "Job 1" \(mistaken.mjs\): timeoutMs is NaN/,
    ]);
  });

  it('keeps it out of the node, although the folder around it is listed too', async () => {
    const vendor = { source: './mixed/vendor', isolated: {} };
    const [{ plugins }, twice] = await Promise.all([
      load('./mixed', vendor),
      problems(vendor, './mixed/vendor/index.mjs'),
    ]);
    assert.deepEqual(
      plugins.map(({ name }) => name),
      ['Job 4', 'Job 5'],
    );
    assertLines(twice, [/index.mjs: .*part of, an isolated source. List it once/]);
    assert.equal(globalThis.hasLoadedGuest, undefined);
  });

  it('refuses options that make no sense, and loads nothing', async () => {
    const source = './single.mjs';
    assertLines(
      await problems(
        { source: class {}, isolated: {} },
        { source },
        { source, isolated: false },
        { source, isolated: {}, memoryMb: 64 },
        {
          source,
          isolated: { memoryMb: '64', services: 'mailer', env: { KEY: 1 }, maxProcesses: 1, memory: 1 },
        },
        { source, isolated: { read: ['./nowhere'] } },
        { source: './nowhere', isolated: {} },
      ),
      [
        /plugins\[0\]: source is .* must be a path or a package name/,
        /plugins\[1\]: isolated is missing/,
        /plugins\[2\]: isolated is false/,
        /plugins\[3\]: memoryMb is unknown here: the options go inside "isolated"/,
        /isolated.memoryMb is '64'/,
        /isolated.services is 'mailer'/,
        /isolated.env must be an object of strings/,
        /isolated.maxProcesses is 1: it must be at least 2/,
        /isolated.memory is unknown/,
        /plugins\[5\]: it cannot be isolated: ENOENT.*nowhere/,
        /there is no file or folder at nowhere/,
      ],
    );
  });

  it('lets runJob run a single file, which reads what it imports and nothing beside it', async () => {
    const source = { source: join(project.folder, 'single.mjs'), isolated: {} };
    const [{ result, scheduled }] = await Promise.all([
      runJob(source, { n: '1' }, { job: 'Job 2' }),
      assert.rejects(runJob(source), {
        message: /several jobs. Name one in the option "job": "Job 1", "Job 2"/,
      }),
    ]);
    assert.deepEqual(result, ['imported', true, 'ERR_ACCESS_DENIED']);
    assert.deepEqual([scheduled[0].jobTypeId, scheduled[0].data], [typeId(1), { n: '1' }]);
    assert.equal(globalThis.hasLoadedGuest, undefined);
  });

  it("runs by a test platform's clock", async () => {
    const plugins = [{ source: 'a-plugin', isolated: {} }];
    const kit = await openTestPlatform({ plugins, baseFolder: project.folder, now: '2030-01-01T02:59Z' });
    const [{ name, state }] = await kit.advance(3_600_000);
    assert.deepEqual([name, state], ['Job 3', 'succeeded']);
  });

  it("uses the permission flags of the host's Node", () => {
    assert.deepEqual(permissionFlags(new Set()), ['--experimental-permission']);
    assert.deepEqual(permissionFlags(new Set(['--permission'])), ['--permission']);
    assert.deepEqual(permissionFlags(new Set(['--permission', '--allow-net'])), [
      '--permission',
      '--allow-net',
    ]);
  });
});
