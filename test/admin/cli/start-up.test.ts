import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const asModule = (code) => `data:text/javascript,${encodeURIComponent(code)}`;

const REFUSE_TYPEBOX = asModule(`
  export function resolve(specifier, context, next) {
    if (specifier === 'typebox') throw new Error('typebox is imported by ' + context.parentURL);
    return next(specifier, context);
  }`);
const REGISTER = asModule(
  `import { register } from 'node:module'; register(${JSON.stringify(REFUSE_TYPEBOX)});`,
);

function loadWithoutTypebox(file) {
  const path = fileURLToPath(new URL(`../../../admin/${file}`, import.meta.url));
  return spawnSync(process.execPath, ['--import', 'tsx', '--import', REGISTER, path], { encoding: 'utf8' });
}

describe('the start of the command line', () => {
  it('does not load the schemas of the HTTP API, whose library is slow to load', () => {
    assert.match(loadWithoutTypebox('api/json-schema.ts').stderr, /typebox is imported by/);
    const { status, stderr } = loadWithoutTypebox('cli/program.ts');
    assert.equal(status, 0, stderr);
  });
});
