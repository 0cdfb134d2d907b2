import assert from 'node:assert/strict';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { loadHostPlugins } from '../../platform/host/create-platform.js';
import { checkSettings } from '../../platform/host/settings.js';
import { memoryLogger } from '../support/platform.js';
import { assertLines, classSource, jobSource, useProject } from './plugin-project.js';

const tsconfig = (compilerOptions, more = {}) => JSON.stringify({ compilerOptions, ...more });

const STANDARD = `
  function loud(method, context) {
    return function () { return context.name + ': ' + method.call(this).toUpperCase(); };
  }
  const doubled = () => (value: number) => value * 2;
  export ${classSource('Standard', `@doubled other!: number; @doubled size: number = 2; @loud greet() { return 'size ' + this.size; }`)}`;

const EXPERIMENTAL = `
  function loud(prototype, name, descriptor) {
    const method = descriptor.value;
    descriptor.value = function () { return name + ': ' + method.call(this).toUpperCase(); };
  }
  function field(prototype, name) { prototype.marked = name; }
  function inject(target, name, index) { target.injected = index; }
  export ${classSource(
    'Experimental',
    `@field id!: string; @field size: number = 2;
     constructor(@inject private word = 'word') {}
     @loud greet() { return [this.marked, this.size, this.word, Experimental.injected].join(' '); }`,
  )}`;

describe('a TypeScript plugin', () => {
  const project = useProject();
  const only = async (source) => (await project.load(source))[0].plugin;

  for (const type of ['module', 'commonjs']) {
    it(`shares the modules that the host has loaded, in a package of the type ${type}`, async () => {
      const job = (name) => jobSource(name, 'state');
      await project.write({
        'package.json': JSON.stringify({ type }),
        'lib/state.ts': 'export const state: { loads: number } = { loads: 0 };',
        'lib/through.ts': "export { state } from './state.js'; export { greeting } from 'only-for-jiti';",
        'plugins/a.ts': `import { state } from '../lib/state.js'; export const a = ${job('A')};`,
        // The host's loader cannot follow this file's alias, so it is compiled here.
        'plugins/b.ts': `import { state } from '~/through.js'; export const b = ${job('B')};`,
        'lib/greeting.ts': "export const greeting = 'hello';",
        'tsconfig.json': tsconfig({ paths: { '~/*': ['./lib/*'], 'only-for-jiti': ['./lib/greeting.ts'] } }),
      });
      const hosts = (file) => import(pathToFileURL(join(project.folder, file)).href);
      const [{ state }, { a }] = [await hosts('lib/state.ts'), await hosts('plugins/a.ts')];
      const [first, second] = await project.load('./plugins');
      assert.equal(first.plugin, a);
      assert.equal(second.plugin.state, state);
    });
  }

  it('has standard decorators applied', async () => {
    await project.write({ 'a.ts': `import '~/nothing'; ${STANDARD}`, 'nothing.ts': '' });
    await project.write({ 'tsconfig.json': tsconfig({ paths: { '~/*': ['./*'] } }) });
    assert.equal((await only('./a.ts')).greet(), 'greet: SIZE 4');
  });

  it('has experimental decorators applied, if its tsconfig.json asks for those', async () => {
    await project.write({
      'base.json': tsconfig({ experimentalDecorators: true }),
      'tsconfig.json': `{ "extends": "./base.json", /* with a comment */ }`,
      'a.ts': EXPERIMENTAL,
    });
    assert.equal((await only('./a.ts')).greet(), 'greet: SIZE 2 WORD 0');
  });

  it('loads without the tsconfig.json that its own extends, unless it has decorators', async () => {
    await project.write({
      'tsconfig.json': tsconfig({ paths: { '~/*': ['./lib/*'] } }, { extends: '@tsconfig/not-installed' }),
      'lib/name.ts': "export default 'Plain';",
      'a.ts': `import name from '~/name'; export default ${jobSource('', 'name')};`,
      'b.ts': STANDARD,
    });
    assert.deepEqual(await project.names('./a.ts'), ['Plain']);
    assertLines(await project.problems('./b.ts'), [/b\.ts.*decorators.*experimentalDecorators/]);
  });

  it("is found in a folder's index.tsx, with JSX as its tsconfig.json says", async () => {
    await project.write({
      'tsconfig.json': tsconfig({ jsx: 'react-jsx', jsxImportSource: 'markup' }),
      'node_modules/markup/jsx-runtime.js':
        'exports.jsx = (tag, { children }) => `<${tag}>${children}</${tag}>`;',
      'plugins/mail/index.tsx': `import { render } from './view.js'; export default ${jobSource('Mail', 'render')};`,
      'plugins/mail/view.tsx': 'export const render = (name: string) => <b>{name}</b>;',
      'plugins/mail.test.tsx': "throw new Error('must not be loaded');",
    });
    assert.equal((await only('./plugins')).render('Ada'), '<b>Ada</b>');
  });

  it('has paths, decorators and JSX also when it is isolated', async () => {
    await project.write({
      'tsconfig.base.json': tsconfig({ experimentalDecorators: true, jsx: 'react', jsxFactory: 'tag' }),
      'tsconfig.json': tsconfig({ paths: { '~/*': ['./vendor/*'] } }, { extends: './tsconfig.base.json' }),
      'vendor/decorated.ts': EXPERIMENTAL,
      'vendor/one.tsx': `
        import { Experimental } from '~/decorated';
        const tag = (name: string, _: null, text: string) => name + ' ' + text;
        export default ${jobSource('', 'name: <b>{new Experimental().greet()}</b>')};`,
    });
    const plugins = [{ source: './vendor/one.tsx', isolated: true }];
    const settings = checkSettings({
      database: '',
      baseFolder: project.folder,
      logger: memoryLogger(),
      plugins,
    });
    assert.equal((await loadHostPlugins(settings)).plugins[0].name, 'b greet: SIZE 2 WORD 0');
  });
});
