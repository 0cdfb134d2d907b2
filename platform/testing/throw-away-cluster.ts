import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import {
  type ServerSettings,
  startPrivateCluster,
  type StopMode,
} from '../host/private-database/private-cluster.js';
import { openSite } from '../host/private-database/site.js';

/** A real cluster in a temporary folder. */
export interface ThrowAwayCluster {
  /** The url of its `postgres` database. Urls stay the same over `stop` and `start`. */
  readonly url: string;
  /** Creates a database, empty or as a copy of the one at the url `template`, and returns its url. */
  newDatabase(template?: string): Promise<string>;
  /** Deletes a database, and ends whatever connections it still has. */
  dropDatabase(url: string): Promise<void>;
  /** Stops the server and keeps the data. */
  stop(mode?: StopMode): Promise<void>;
  /** Starts the server again after `stop`. */
  start(): Promise<void>;
  /** Stops the server and deletes the data. */
  remove(): Promise<void>;
}

/** Server settings that trade safety in a crash for speed. */
export const QUICK_SETTINGS: ServerSettings = {
  fsync: false,
  full_page_writes: false,
  max_wal_size: '256MB',
};

/** A script that stops the server and deletes its folders once its input ends, as it does when the parent dies. */
const CLEAN_UP = `
  read -r _
  pid=$(head -n 1 "$1/data/postmaster.pid") && kill -QUIT "$pid"
  for try in 1 2 3 4 5; do rm -rf "$1" "$2" && break; sleep 1; done
`;

/**
 * A temporary folder for a cluster. The folder and its server go on `remove`, or when this process ends,
 * also by Ctrl-C or `kill -9`.
 */
export async function newClusterFolder(parent = tmpdir()) {
  const { folder, socketFolder } = await openSite(await mkdtemp(join(parent, 'storejobs-test-')));
  const cleaner = spawn('sh', ['-c', CLEAN_UP, 'sh', folder, socketFolder], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const cleaned = once(cleaner, 'exit');
  cleaner.unref();
  (cleaner.stdin as Socket).unref();

  async function remove() {
    cleaner.ref();
    cleaner.stdin.end();
    await cleaned;
  }
  return { folder, remove };
}

/** Starts a cluster of the caller's own, with durable commits unless `settings` say otherwise. */
export async function startThrowAwayCluster(settings: ServerSettings = {}): Promise<ThrowAwayCluster> {
  const { folder, remove } = await newClusterFolder();
  const options = { folder, settings: { max_connections: 200, ...settings } };
  let cluster = await startPrivateCluster(options).catch(async (error: unknown) => {
    await remove();
    throw error;
  });
  let databases = 0;

  return {
    url: cluster.url,
    async newDatabase(template) {
      const name = `test_${++databases}`;
      await run(cluster.url, `CREATE DATABASE ${name} TEMPLATE ${template ? nameOf(template) : 'template0'}`);
      return Object.assign(new URL(cluster.url), { pathname: name }).href;
    },
    dropDatabase: (url) => run(cluster.url, `DROP DATABASE ${nameOf(url)} WITH (FORCE)`),
    stop: (mode) => cluster.stop(mode),
    async start() {
      await cluster.stop();
      cluster = await startPrivateCluster(options);
    },
    async remove() {
      await cluster.stop('immediate');
      await remove();
    },
  };
}

function nameOf(url: string): string {
  return pg.escapeIdentifier(new URL(url).pathname.slice(1));
}

async function run(url: string, statement: string): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    await client.query(statement);
  } finally {
    await client.end();
  }
}
