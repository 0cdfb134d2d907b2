import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Users } from '../../admin/access/users.js';
import { CORE } from '../../platform/host/platform.js';
import { useNpmStart } from '../support/admin-process.js';
import { newClusterFolder, newDatabase } from '../support/cluster.js';
import { usePlatforms } from '../support/platform.js';

describe('npm start', function () {
  this.timeout(120_000);
  const npmStart = useNpmStart();
  const open = usePlatforms();
  let data;
  let args;
  beforeEach(async () => {
    data = await newClusterFolder();
    args = ['--data', data.folder];
  });
  afterEach(() => data.remove());

  it('serves on loopback from a private database, comes back after kill -9 of both, and stops both on Ctrl-C', async () => {
    const pidFile = join(data.folder, 'data', 'postmaster.pid');
    const first = npmStart({ args });
    const { url, password } = await first.ready();
    assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/manage\/monitor\/jobs$/);
    assert.match(await (await fetch(new URL('/', url))).text(), /<h1>Log in<\/h1>/);
    assert.equal(statSync(join(data.folder, 'first-password')).mode & 0o077, 0);

    await first.stop('SIGKILL');
    process.kill(parseInt(readFileSync(pidFile, 'utf8')), 'SIGKILL');
    const second = npmStart({ args });
    assert.equal((await second.ready()).password, password);

    assert.equal((await second.stop('SIGINT')).code, 0);
    assert.equal(existsSync(pidFile), false);
  });

  it('uses DATABASE_URL, leaves its stores alone, and gives a way back from a lost password', async () => {
    const { platform, database } = await open();
    const users = new Users(platform[CORE].database);
    await users.add({ tenantId: '*', name: 'operator', role: 'operator', password: 'chosen by its user' });
    const env = { DATABASE_URL: database };

    const plain = await npmStart({ args, env }).ready();
    assert.equal(plain.password, undefined);
    assert.match(plain.output, /--reset-password/);

    const reset = await npmStart({ args: [...args, '--reset-password'], env }).ready();
    assert.equal(await users.hasPassword('operator', reset.password), true);
    assert.deepEqual(
      (await platform.tenants.list()).map(({ id }) => id),
      ['acme', 'globex'],
    );
    assert.equal(existsSync(join(data.folder, 'data')), false);
  });

  it('says what is wrong with a port, with no stack trace', async () => {
    const taken = createServer().listen(0, '127.0.0.1');
    await once(taken, 'listening');
    const DATABASE_URL = await newDatabase();
    const [busy, misspelt] = await Promise.all(
      [String(taken.address().port), '80a'].map(
        (PORT) => npmStart({ args, env: { PORT, DATABASE_URL } }).ended,
      ),
    );
    taken.close();
    assert.deepEqual([busy.code, misspelt.code], [1, 1]);
    assert.match(busy.output, /cannot listen on 127\.0\.0\.1, port \d+.*Set PORT/);
    assert.match(misspelt.output, /A port is a whole number/);
    assert.doesNotMatch(busy.output + misspelt.output, /\n\s+at /);
  });

  it('adds no demo stores outside the checkout, logs no password in production, and exits with 1 if a hosted service fails to stop', async () => {
    const script = `
      import { runProgram } from './admin/cli/program.ts';
      const service = { name: 'Stubborn', description: 'For a test.', start() {}, stop() { throw new Error('No'); } };
      await runProgram({ baseFolder: '.', plugins: [service] });`;
    const database = await newDatabase();
    const command = ['--import', 'tsx', '--input-type=module', '--eval', script, 'start'];
    const started = npmStart({ command, args, env: { DATABASE_URL: database, NODE_ENV: 'production' } });
    await started.ready();

    const { code, output } = await started.stop('SIGTERM');
    assert.equal(code, 1);
    assert.match(output, /The hosted service "Stubborn" failed to stop\./);
    const file = join(data.folder, 'first-password');
    assert.deepEqual([output.includes(file), output.includes(readFileSync(file, 'utf8'))], [true, false]);
    assert.deepEqual(await (await open({ database })).platform.tenants.list(), []);
  });
});
