import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createPostgresBackend, Queue, Worker } from 'bullmq';
import { waitUntil } from '../tools.js';

async function open(handler, connection, backend?) {
  const queue = new Queue('job', { connection }, backend);
  await queue.waitUntilReady();
  let worker;
  return {
    add: (_store, data) => queue.add('job', data),
    addMany: (_store, items) => queue.addBulk(items.map((data) => ({ name: 'job', data }))),
    async work(concurrency) {
      worker = new Worker('job', async ({ data }) => handler(data), { connection, concurrency }, backend);
      await worker.waitUntilReady();
    },
    recorded: () => waitUntil(async () => (await queue.getActiveCount()) === 0),
    async close() {
      await worker?.close();
      await queue.close();
    },
  };
}

export function openOnPostgres(connectionString, handler) {
  return open(handler, { connectionString, migrate: true }, createPostgresBackend);
}

/** A private Redis that, like PostgreSQL, syncs every write before it answers. Gives its connection. */
export async function startRedis() {
  const folder = mkdtempSync(join(tmpdir(), 'storejobs-bench-'));
  const path = join(folder, 'redis.sock');
  const settings = {
    port: '0',
    unixsocket: path,
    dir: folder,
    save: '',
    appendonly: 'yes',
    appendfsync: 'always',
  };
  const flags = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  const server = spawn('redis-server', flags, { stdio: 'ignore' });
  process.on('exit', () => {
    server.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true });
  });
  await once(server, 'spawn');
  await waitUntil(() => existsSync(path));
  return { path, maxRetriesPerRequest: null };
}

export async function openOnRedis(_url, handler) {
  return open(handler, await startRedis());
}
