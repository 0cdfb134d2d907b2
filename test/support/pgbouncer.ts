import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import pg from 'pg';
import { openSite, prepareSocketFolder } from '../../platform/host/private-database/site.js';
import { newClusterFolder } from './cluster.js';
import { until } from './until.js';

/** No port is opened: the number is only part of the socket's name. */
const PORT = 6432;
/** Runs PgBouncer until the input ends, which it does however the parent process ends. */
const RUN = '"$1" --quiet "$2" & read -r _; kill -KILL $!; wait';

/** PgBouncer's path, if it is installed. */
export function findPgBouncer() {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  return folders.map((folder) => join(folder, 'pgbouncer')).find((path) => existsSync(path));
}

/** Call this inside a `describe`. Without PgBouncer, its tests are skipped, or under CI they fail. */
export function needsPgBouncer() {
  before(function () {
    if (findPgBouncer()) return;
    assert.notEqual(process.env.CI, 'true', 'PgBouncer is not installed.');
    console.log('    PgBouncer is not installed, so its tests are skipped.');
    this.skip();
  });
}

/** Starts PgBouncer in transaction mode in front of a test cluster, on a socket in a private folder. */
export async function startPgBouncer(databaseUrl) {
  const { folder, remove } = await newClusterFolder();
  const site = await openSite(folder);
  await prepareSocketFolder(site);
  const file = (name) => join(site.socketFolder, name);

  function configure(url) {
    const { host, port, user } = new pg.Client(url);
    const lines = [
      '[databases]',
      `* = host=${host} port=${port} user=${user}`,
      '[pgbouncer]',
      'pool_mode = transaction',
      'auth_type = any',
      `unix_socket_dir = ${site.socketFolder}`,
      `listen_port = ${PORT}`,
      `pidfile = ${file('pid')}`,
      `logfile = ${file('log')}`,
      'max_client_conn = 300',
      // By default it refuses everyone for 15 s after one failed login, however soon the server is back.
      'server_login_retry = 1',
    ];
    return writeFile(file('pgbouncer.ini'), lines.join('\n'));
  }

  await configure(databaseUrl);
  const child = spawn('sh', ['-c', RUN, 'sh', findPgBouncer(), file('pgbouncer.ini')], {
    ...site.account,
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const exited = once(child, 'exit');
  await until(() => existsSync(file('pid')) && existsSync(file(`.s.PGSQL.${PORT}`)), {
    what: 'PgBouncer to start',
  });
  const url = new URL(databaseUrl);
  url.host = `${encodeURIComponent(site.socketFolder)}:${PORT}`;

  return {
    url: url.href,
    log: () => readFile(file('log'), 'utf8'),
    /** Sends new server connections to another cluster. */
    async pointTo(otherUrl) {
      await configure(otherUrl);
      process.kill(Number(await readFile(file('pid'), 'utf8')), 'SIGHUP');
    },
    async remove() {
      child.stdin.end();
      await exited;
      await remove();
    },
  };
}
