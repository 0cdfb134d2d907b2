import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { until } from '../support/until.js';

const FIXTURE = fileURLToPath(new URL('fixtures/with-node-test.ts', import.meta.url));

describe("the test kit, in a user's process", function () {
  this.timeout(60_000);
  let child;
  let output;
  const folders = () => [...output.matchAll(/folder=(\S+)\n/g)].map(([, folder]) => folder);
  afterEach(() => child.kill('SIGKILL'));

  function start(...args) {
    output = '';
    child = spawn(process.execPath, ['--import=tsx', FIXTURE, ...args]);
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  }

  it('works under node:test, lets the process exit by itself, and leaves nothing', async () => {
    start();
    assert.equal((await once(child, 'close'))[0], 0, output);
    assert.match(output, /pass 2/);
    assert.deepEqual(folders().map(existsSync), [false, false]);
  });

  it('leaves nothing after kill -9', async () => {
    start('hang');
    const folder = await until(() => folders()[0], { timeoutMs: 50_000 });
    assert.ok(existsSync(folder));
    child.kill('SIGKILL');
    await until(() => !existsSync(folder));
  });
});
