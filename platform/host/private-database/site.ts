import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { closeSync, openSync } from 'node:fs';
import { chown, lstat, mkdir, realpath, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { StoreJobsError } from '../../contract/errors.js';

const run = promisify(execFile);

/** Sockets live outside the cluster's folder, whose path may be too long for one. */
export const SOCKET_FOLDER_PREFIX = '/tmp/storejobs-';

/** Where one cluster's files are, and whose they are. */
export interface Site {
  readonly folder: string;
  readonly dataFolder: string;
  readonly logFile: string;
  readonly socketFolder: string;
  /** Who runs PostgreSQL if this process is root, which PostgreSQL refuses to be. */
  readonly account: { readonly uid: number; readonly gid: number } | undefined;
}

/** Makes the cluster's folder if need be. Every process gets the same answer for one folder. */
export async function openSite(path: string): Promise<Site> {
  const folder = resolve(path);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const dataFolder = join(folder, 'data');
  const account = process.getuid?.() === 0 ? await accountFor(dataFolder) : undefined;

  // By inode, not path: a folder stays itself when it is moved or linked to, and a copy is another.
  // The name tells it from a deleted folder whose inode it has inherited.
  const { dev, ino } = await stat(folder, { bigint: true });
  const identity = `${account?.uid ?? process.getuid?.()}:${dev}:${ino}:${basename(await realpath(folder))}`;
  const socketFolder = SOCKET_FOLDER_PREFIX + hash('sha256', identity).slice(0, 16);
  return { folder, dataFolder, logFile: join(folder, 'postgres.log'), socketFolder, account };
}

/** Makes the socket folder. Whoever can enter it is the database's superuser, so nobody else may. */
export async function prepareSocketFolder({ socketFolder, account }: Site): Promise<void> {
  await mkdir(socketFolder, { recursive: true, mode: 0o700 });
  const found = await lstat(socketFolder);
  const isOurs = found.uid === process.getuid?.() || found.uid === account?.uid;
  if (!found.isDirectory() || !isOurs || (found.mode & 0o077) !== 0) {
    throw new StoreJobsError(
      'database_unavailable',
      `${socketFolder} is meant for the private database's socket, but other users can reach it. Remove it.`,
    );
  }
  if (account) await chown(socketFolder, account.uid, account.gid);
}

/** Starts `initdb` or `postgres` on a data folder, out of reach of the terminal's Ctrl-C, writing to the log. */
export function spawnOn(site: Site, dataFolder: string, program: string, args: string[]): ChildProcess {
  const log = openSync(site.logFile, 'a', 0o600);
  const data = openSync(dataFolder, 'r');
  try {
    // The account may have no way through the folders above, such as /root. An open descriptor needs none.
    const path = site.account && process.platform === 'linux' ? '/proc/self/fd/3' : dataFolder;
    return spawn(program, ['-D', path, ...args], {
      ...site.account,
      cwd: '/',
      env: { LC_ALL: 'C', TZ: 'UTC' },
      detached: true,
      stdio: ['ignore', log, log, data],
    });
  } finally {
    closeSync(log);
    closeSync(data);
  }
}

async function accountFor(dataFolder: string): Promise<Site['account']> {
  const existing = await stat(dataFolder).catch(() => undefined);
  if (existing && existing.uid !== 0) return { uid: existing.uid, gid: existing.gid };

  const [uid, gid] = await Promise.all([postgresId('-u'), postgresId('-g')]);
  // Root owns the data after it has copied or restored the folder.
  if (existing) await run('chown', ['-R', `${uid}:${gid}`, `${dataFolder}/`]);
  return { uid, gid };
}

async function postgresId(flag: '-u' | '-g'): Promise<number> {
  try {
    return Number((await run('id', [flag, 'postgres'])).stdout);
  } catch (cause) {
    throw new StoreJobsError(
      'database_unavailable',
      'PostgreSQL does not run as root, and this machine has no user "postgres" to run it as. ' +
        'Start as an ordinary user, or add that one with: useradd --system postgres',
      { cause },
    );
  }
}
