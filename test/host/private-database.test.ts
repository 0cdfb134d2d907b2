import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chmod, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import knex from 'knex';
import pg from 'pg';
import { startPrivateCluster } from '../../platform/host/private-database/private-cluster.js';
import { newClusterFolder, newDatabase, startThrowAwayCluster } from '../support/cluster.js';
import { until } from '../support/until.js';

const isRoot = process.getuid() === 0;

async function ask(url, sql) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  const { rows } = await client.query({ text: sql, rowMode: 'array' }).finally(() => client.end());
  return rows[0]?.[0];
}

const isUp = (url) => ask(url, 'SELECT true').catch(() => false);
const save = (url) => ask(url, `CREATE TABLE orders AS SELECT 'kept' AS note`);
const assertKept = async (url) => assert.equal(await ask(url, 'SELECT note FROM orders'), 'kept');
const socketFolderOf = (url) => decodeURIComponent(new URL(url).hostname);
const modeOf = async (path) => (await stat(path)).mode & 0o777;

describe('the private database', function () {
  this.timeout(60_000);
  let folder;
  let cleanUps;

  beforeEach(async () => {
    const made = await newClusterFolder();
    folder = made.folder;
    cleanUps = [made.remove];
  });
  afterEach(async () => {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  });

  async function start(options = {}) {
    const cluster = await startPrivateCluster({ folder, ...options });
    cleanUps.push(() => cluster.stop('immediate'));
    return cluster;
  }

  /** Runs a fixture in a process group of its own, as a shell does. */
  function run(fixture, ...args) {
    const file = fileURLToPath(new URL(`fixtures/${fixture}.ts`, import.meta.url));
    const child = spawn(process.execPath, ['--import=tsx', file, ...args], {
      detached: true,
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    const exited = once(child, 'exit');
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    const signal = async (name) => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-Number(child.pid), name);
      return (await exited)[0];
    };
    cleanUps.push(() => signal('SIGKILL'));
    return { signal, nextLine: async () => (await lines.next()).value };
  }

  const pidFile = () => join(folder, 'data/postmaster.pid');
  const serverPid = async () => parseInt(await readFile(pidFile(), 'utf8'));

  it('serves pg and Knex, durably and in UTF-8, on a socket that nobody else can reach', async () => {
    const { url } = await start();
    const db = knex({ client: 'pg', connection: url });
    const { rows } = await db.raw(`
      SELECT lower('É') AS letter, current_setting('server_encoding') AS encoding,
        current_setting('listen_addresses') AS addresses,
        current_setting('fsync') AS fsync, current_setting('synchronous_commit') AS commit`);
    await db.destroy();
    assert.deepEqual(rows, [{ letter: 'é', encoding: 'UTF8', addresses: '', fsync: 'on', commit: 'on' }]);
    assert.equal(await modeOf(socketFolderOf(url)), 0o700);
  });

  it('keeps its data and its url, in a long path with spaces that only its owner can enter', async () => {
    const deep = join(folder, `my shop's, "é" ${'long '.repeat(30)}`);
    await mkdir(deep, { mode: 0o700 });
    const inner = await newClusterFolder(deep);
    cleanUps.push(inner.remove);

    const first = await start({ folder: inner.folder });
    await save(first.url);
    await Promise.all([first.stop(), first.stop()]);
    assert.equal(await isUp(first.url), false);

    await start({ folder: inner.folder });
    await assertKept(first.url);
    assert.deepEqual(await Promise.all([folder, deep, inner.folder].map(modeOf)), [0o700, 0o700, 0o700]);
  });

  it('is shared by all who start it at once, and stopped by the last to leave', async () => {
    const [first, second, third] = await Promise.all([start(), start(), start()]);
    const pid = await serverPid();
    await second.stop();
    await first.stop();
    assert.equal(await isUp(third.url), true);
    assert.equal(await serverPid(), pid);
    await third.stop();
    assert.equal(existsSync(pidFile()), false);
  });

  it('outlasts a second process, and Ctrl-C, until its own process stops it', async () => {
    const first = run('cluster-process', folder);
    const url = await first.nextLine();
    const pid = await serverPid();
    await (await start()).stop();

    assert.equal(await serverPid(), pid);
    assert.equal(await first.signal('SIGINT'), 0);
    assert.equal(await first.nextLine(), 'still up');
    assert.equal(await isUp(url), false);
  });

  it('runs as an ordinary user, and root can then open the same data', async function () {
    if (!isRoot) this.skip();
    execFileSync('chown', ['postgres', folder]);
    const ordinary = run('cluster-process', folder, 'postgres');
    await save(await ordinary.nextLine());
    assert.equal(await ordinary.signal('SIGINT'), 0);
    await assertKept((await start()).url);
  });

  describe('comes back after kill -9', () => {
    it('of Node, by taking over the server', async () => {
      const killed = run('cluster-process', folder);
      await save(await killed.nextLine());
      await killed.signal('SIGKILL');

      const cluster = await start();
      await assertKept(cluster.url);
      await cluster.stop();
      assert.equal(await isUp(cluster.url), false);
    });

    it('of PostgreSQL, by itself', async () => {
      const { url } = await start();
      await save(url);
      const pid = await serverPid();
      process.kill(pid, 'SIGKILL');
      await until(async () => (await isUp(url)) && (await serverPid()) !== pid, { what: 'a new server' });
      await assertKept(url);
    });

    it('of both, even if another program now has the old process id', async () => {
      const killed = run('cluster-process', folder);
      await save(await killed.nextLine());
      await killed.signal('SIGKILL');
      process.kill(await serverPid(), 'SIGKILL');

      const { uid, gid } = await stat(pidFile());
      const bystander = spawn('sleep', ['60'], isRoot ? { uid, gid } : {});
      cleanUps.push(() => bystander.kill());
      await writeFile(pidFile(), (await readFile(pidFile(), 'utf8')).replace(/^\d+/, `${bystander.pid}`));

      const cluster = await start();
      await assertKept(cluster.url);
      await cluster.stop();
      assert.equal(bystander.signalCode, null);
    });

    it('while the cluster was being created', async () => {
      const killed = run('cluster-process', folder);
      await until(async () => (await readdir(folder)).includes('postgres.log'));
      await killed.signal('SIGKILL');
      assert.equal(await isUp((await start()).url), true);
      assert.deepEqual((await readdir(folder)).sort(), ['data', 'postgres.log']);
    });
  });

  it('gets its socket back after /tmp is cleaned', async () => {
    const { url } = await start();
    await rm(socketFolderOf(url), { recursive: true, maxRetries: 5 });
    await until(() => isUp(url));
  });

  describe('says what is wrong', () => {
    async function programsOfVersion(version) {
      const bin = join(folder, `bin-${version}`);
      await mkdir(bin);
      for (const name of ['initdb', 'postgres']) {
        await writeFile(join(bin, name), `#!/bin/sh\necho '${name} (PostgreSQL) ${version}'`, {
          mode: 0o755,
        });
      }
      return bin;
    }

    it('without programs, or with old ones', async () => {
      const code = 'postgres_missing';
      await assert.rejects(start({ programFolders: [] }), {
        code,
        message: /has none. Install .*postgresql/,
      });
      const programFolders = [await programsOfVersion('13.4')];
      await assert.rejects(start({ programFolders }), { code, message: /14 or later.*only version 13/ });
    });

    it('when the version that made the data is gone', async () => {
      await mkdir(join(folder, 'data'));
      await writeFile(join(folder, 'data/PG_VERSION'), '16\n');
      await assert.rejects(start({ programFolders: [await programsOfVersion('17.2')] }), {
        code: 'postgres_missing',
        message: /PostgreSQL 16, which made it, and this machine has only version 17/,
      });
    });

    it('with a setting, and with a socket folder that others can reach', async () => {
      const code = 'database_unavailable';
      await assert.rejects(start({ settings: { max_conections: 5 } }), { code, message: /"max_conections"/ });
      const cluster = await start();
      await cluster.stop();
      await chmod(socketFolderOf(cluster.url), 0o755);
      await assert.rejects(start(), { code, message: /other users can reach it/ });
    });
  });

  describe('for tests', () => {
    it('gives each caller an empty database', async () => {
      const [first, second] = await Promise.all([newDatabase(), newDatabase()]);
      await save(first);
      assert.equal(await ask(second, `SELECT to_regclass('orders')`), null);
    });

    it('crashes and starts again on the same url, with its settings', async () => {
      const cluster = await startThrowAwayCluster({ work_mem: '7MB' });
      cleanUps.push(() => cluster.remove());
      const url = await cluster.newDatabase();
      await save(url);
      await cluster.stop('immediate');
      assert.equal(await isUp(url), false);
      await cluster.start();
      await assertKept(url);
      assert.equal(await ask(url, 'SHOW work_mem'), '7MB');
    });

    it('is removed when its process is interrupted', async () => {
      const tests = run('throw-away-process');
      const url = await tests.nextLine();
      const client = new pg.Client(url);
      await client.connect();
      const disconnected = new Promise((resolve) => client.on('error', () => {}).on('end', resolve));

      await tests.signal('SIGINT');
      await disconnected;
      await until(() => !existsSync(socketFolderOf(url)));
    });
  });
});
