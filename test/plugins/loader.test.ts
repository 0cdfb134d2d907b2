import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { jobTypeIdOf } from '../../platform/plugins/find-plugins.js';
import { assertLines, classSource, jobSource, useProject } from './plugin-project.js';

const THROWS = `throw new Error('must not be loaded');`;

class SendReceipt {
  jobTypeId = '0B6F1C52-7D0E-4C0A-9A53-2F6F4F1D8E11';
  name = 'Send receipt';
  description = '';
  execute() {}
}

describe('the plugin loader', () => {
  const project = useProject();

  it('takes classes and objects, each once, and says where each came from', async () => {
    const object = { name: 'Plain', description: '' };
    assert.deepEqual(await project.load(SendReceipt, object, SendReceipt, object), [
      { plugin: new SendReceipt(), origin: 'plugins[0]', pluginClass: SendReceipt },
      { plugin: object, origin: 'plugins[1]' },
    ]);
  });

  it('loads a folder by name, in TypeScript and JavaScript, as ES modules and CommonJS', async () => {
    await project.write({
      'plugins/package.json': '{ "type": "module" }',
      'plugins/f.cts': `module.exports = ${classSource('F')};`,
      'plugins/a.ts': `enum Size { Big } export default ${classSource('A', 'size: Size = Size.Big;')}`,
      'plugins/b.js': `await null; export const b = ${jobSource('B')};`,
      'plugins/c.cjs': `module.exports = ${jobSource('C')};`,
      'plugins/d/index.ts': `export { D } from './job.js';`,
      'plugins/d/job.ts': `export ${classSource('D')}`,
      'plugins/d/script.ts': THROWS,
      'plugins/e/package.json': '{ "main": "lib/main" }',
      'plugins/e/lib/main.js': `module.exports = { E: ${classSource('E')} };`,
      'plugins/g.mjs': `export default [${jobSource('G1')}, ${classSource('G2')}];`,
      'plugins/h.cjs': `exports.__esModule = true; exports.default = ${classSource('H')};`,
    });
    const loaded = await project.load('./plugins');
    assert.deepEqual(
      loaded.map(({ plugin }) => plugin.name),
      ['A', 'B', 'C', 'D', 'E', 'F', 'G1', 'G2', 'H'],
    );
    assert.equal(loaded[3].origin, join(project.folder, 'plugins/d/index.ts'));
  });

  it('passes over tests, declarations, dependencies, dot files, helpers and what is not code', async () => {
    const skipped = [
      'a.test.ts',
      'a.spec.js',
      'a.d.ts',
      '.a.ts',
      'a.md',
      'a.json',
      'lib/a.ts',
      'test/index.ts',
    ];
    await project.write({
      ...Object.fromEntries(skipped.map((name) => [`plugins/${name}`, THROWS])),
      'plugins/node_modules/index.js': THROWS,
      'plugins/helper.ts': 'export const double = (n: number) => n * 2;',
    });
    assert.deepEqual(await project.names('./plugins'), []);
  });

  it('takes a path however it is written, and loads its plugin once', async () => {
    await project.write({ 'plugins/a.ts': `export ${classSource('A')}` });
    const file = join(project.folder, 'plugins/a.ts');
    const url = pathToFileURL(file);
    await symlink(join(project.folder, 'plugins'), join(project.folder, 'linked'));
    const spellings = [
      'plugins',
      './plugins/',
      './plugins/a',
      './plugins/a.js',
      './linked',
      file,
      url,
      url.href,
    ];
    for (const source of spellings) assert.deepEqual(await project.names(source), ['A']);
    assert.deepEqual(await project.names(...spellings), ['A']);
  });

  it('loads a plugin once that an index file exports again', async () => {
    await project.write({
      'plugins/a.ts': `export ${classSource('A')}; export default A;`,
      'plugins/index.ts': `export * from './a.js'; export { default as b } from './z.js';`,
      'plugins/z.ts': `export default ${jobSource('Z')};`,
    });
    assert.deepEqual(await project.names('./plugins'), ['A', 'Z']);
  });

  it('loads only the entry of a folder that is a package', async () => {
    await project.write({
      'one/package.json': '{ "exports": { ".": { "types": "./x.d.ts", "import": "./src/main.ts" } } }',
      'one/src/main.ts': `export ${classSource('One')}`,
      'one/build.js': THROWS,
    });
    assert.deepEqual(await project.names('./one'), ['One']);
  });

  it('loads npm packages, ES module or CommonJS, from the base folder', async () => {
    await project.write({
      'node_modules/@shop/esm/package.json': '{ "type": "module", "exports": { "import": "./main.js" } }',
      'node_modules/@shop/esm/main.js': `export ${classSource('Esm')}`,
      'node_modules/shop-cjs/package.json': '{ "main": "main.js" }',
      'node_modules/shop-cjs/main.js': `module.exports = ${classSource('Cjs')};`,
    });
    assert.deepEqual(await project.names('shop-cjs', '@shop/esm'), ['Cjs', 'Esm']);
  });

  it(`gives a plugin the host's own module as 'storejobs'`, async () => {
    const job = () => jobSource('', 'name: greeting');
    await project.write({
      'plugins/a.mts': `import { greeting } from 'storejobs'; export default ${job()};`,
      'plugins/b.mjs': `import { greeting } from 'storejobs'; export default ${job()};`,
    });
    assert.deepEqual(await project.names('./plugins'), Array(2).fill('from the host'));
  });

  for (const file of ['mixed.ts', 'mixed.mjs']) {
    it(`finds every kind of plugin in ${file}, and constructs nothing else`, async () => {
      await project.write({
        [file]: `
          export const jobTypeId = '${randomUUID()}';
          export const settings = { name: 'not a plugin', description: '' };
          export function helper() { ${THROWS} }
          export async function* rows() { ${THROWS} }
          export class Client { name = 'client'; constructor() { ${THROWS} } send(job) { return job.jobTypeId; } }
          export class Failure extends Error { constructor(id) { super(id.trim()); this.jobTypeId = id; } }
          export class A { jobTypeId = jobTypeId; name = 'Fields'; description = ''; execute = () => {}; }
          export class B { name = 'Hosted'; description = ''; start() {} stop() {} }
          export class C { constructor() { this.name = 'Plain'; this.description = ''; } initialize() {} }`,
      });
      assert.deepEqual(await project.names(`./${file}`), ['Fields', 'Hosted', 'Plain']);
    });
  }

  it('does not mistake a base class, or the class of an exported instance, for another plugin', async () => {
    await project.write({
      'plugins/base.ts': `export abstract class Base { description = ''; execute() {} }`,
      'plugins/heir.ts': `import { Base } from './base.js';
        export class Heir extends Base { jobTypeId = '${randomUUID()}'; name = 'Heir'; }`,
      'plugins/ready.ts': `export ${classSource('Ready', 'constructor(host: string) { host.trim(); }')}
        export default new Ready('smtp');`,
    });
    assert.deepEqual(await project.names('./plugins'), ['Heir', 'Ready']);
  });

  it('calls each initialize() once, in order, and waits for it', async () => {
    const calls = [];
    const plugin = (name) => ({
      name,
      description: '',
      async initialize() {
        calls.push(`${this.name} begins`);
        await new Promise(setImmediate);
        calls.push(`${this.name} ends`);
      },
    });
    const first = plugin('a');
    await project.load(first, plugin('b'), first);
    assert.deepEqual(calls, ['a begins', 'a ends', 'b begins', 'b ends']);
  });

  describe('reports', () => {
    it('every problem at once, each with its plugin and file, and initializes nothing', async () => {
      const id = randomUUID();
      await project.write({
        'plugins/a.ts': `export default ${jobSource('First', `jobTypeId: '${id}'`)};`,
        'plugins/b.ts': `export default ${jobSource('Second', `jobTypeId: '${id.toUpperCase()}'`)};`,
        'plugins/c.ts': `export class Forgetful { name = 'Forgetful'; execute() {} }`,
        'plugins/d.ts': `throw new Error('no API key');`,
        'plugins/e.ts': `export class {`,
        'plugins/f.ts': `export ${classSource('Fussy', `constructor() { throw 'no mailer'; }`)}`,
        'plugins/g/package.json': '{ "main": "dist/index.js" }',
        'plugins/h.mjs': `import 'not-installed';`,
      });
      let initialized = false;
      const good = { name: 'Good', description: '', initialize: () => void (initialized = true) };

      assertLines(await project.problems(good, './plugins'), [
        /plugins\/d\.ts: it failed to load: no API key/,
        /plugins\/e\.ts: it failed to load: .*e\.ts:1:\d+/,
        /plugins\/g: .*dist\/index\.js, which does not exist/,
        /plugins\/h\.mjs: .*not-installed/,
        /Fussy \(plugins\/f\.ts\): its constructor threw: no mailer/,
        /"Second" \(plugins\/b\.ts\): jobTypeId \S+ is already that of "First" \(plugins\/a\.ts\)/,
        /"Forgetful" \(plugins\/c\.ts\): jobTypeId is missing: it must be a UUID/,
      ]);
      assert.equal(initialized, false);
    });

    it('a source that is missing, holds no plugin or is no source', async () => {
      await project.write({ 'empty.ts': 'export const a = 1;', 'node_modules/other/index.js': '' });
      assertLines(
        await project.problems('./nowhere', 'no-package', './empty.ts', 'other', undefined, '', 'fs'),
        [
          /\.\/nowhere: there is no file or folder at nowhere/,
          /no-package: no such package/,
          /empty\.ts: it exports no plugin/,
          /node_modules\/other\/index\.js: it exports no plugin/,
          /plugins\[4\]: it is undefined/,
          /plugins\[5\]: it is ''/,
          /fs: no such package/,
        ],
      );
    });

    it('an initialize() that throws, keeping its error as the cause', async () => {
      const cause = new Error('no licence');
      const plugin = { name: 'Tax', description: '', initialize: () => Promise.reject(cause) };
      await assert.rejects(project.load(plugin), {
        code: 'invalid_plugin',
        message: /"Tax" \(plugins\[0\]\): initialize\(\) threw: no licence/,
        cause,
      });
    });
  });

  describe('jobTypeIdOf', () => {
    it('gives one lower-case ID for a class, an object and a string', () => {
      const job = new SendReceipt();
      for (const ref of [SendReceipt, job, job.jobTypeId]) {
        assert.equal(jobTypeIdOf(ref), '0b6f1c52-7d0e-4c0a-9a53-2f6f4f1d8e11');
      }
    });

    it('knows another copy of a class that was loaded from a folder', async () => {
      await project.write({ 'plugins/a.mts': `export ${classSource('A')}` });
      const [loaded] = await project.load('./plugins');
      const { A } = await import(`${pathToFileURL(join(project.folder, 'plugins/a.mts')).href}?copy`);
      assert.notEqual(A, loaded.pluginClass);
      assert.equal(jobTypeIdOf(A), loaded.plugin.jobTypeId);
    });

    it('gives nothing for anything else', () => {
      for (const ref of [undefined, null, 7, {}, { jobTypeId: 7 }, () => {}, Map, Promise]) {
        assert.equal(jobTypeIdOf(ref), undefined);
      }
    });
  });
});
