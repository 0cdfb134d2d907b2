import { setTimeout as sleep } from 'node:timers/promises';
import { isStoreJobsError, messageOf, StoreJobsError } from '../../contract/errors.js';
import { prepareDataFolder } from './data-folder.js';
import { announce, lock } from './presence.js';
import { Server, type ServerSettings, type StopMode } from './server.js';
import { openSite, prepareSocketFolder, type Site } from './site.js';

export type { ServerSettings, StopMode };

const WATCH_INTERVAL_MS = 1000;
const WATCH_INTERVAL_AFTER_FAILURE_MS = 10_000;

/** Where a private cluster lives, and how it runs. */
export interface PrivateClusterOptions {
  /** Holds the data and the server's log. It is made if it is missing. */
  readonly folder: string;
  /** They apply when this process starts the server, not when it finds one running. */
  readonly settings?: ServerSettings;
  /** Folders with PostgreSQL's programs, to search in place of the PATH and the usual places. */
  readonly programFolders?: readonly string[];
}

/** A running PostgreSQL server that only this machine's user can reach. */
export interface PrivateCluster {
  /** For pg, Knex and psql. It is the same each time the folder's cluster starts. */
  readonly url: string;
  /** Stops the server, unless another process still uses it: the last to leave stops it. The data stays. */
  stop(mode?: StopMode): Promise<void>;
}

/**
 * Runs a persistent cluster in a folder, from the machine's own PostgreSQL programs, on a Unix socket only.
 * It joins a server that already runs there, and until `stop` it starts the server again if that dies.
 */
export async function startPrivateCluster(options: PrivateClusterOptions): Promise<PrivateCluster> {
  try {
    const site = await openSite(options.folder);
    return await withLock(site, () => join(site, options));
  } catch (cause) {
    if (isStoreJobsError(cause)) throw cause;
    throw new StoreJobsError(
      'database_unavailable',
      `The private database in ${options.folder} cannot be opened (${messageOf(cause)}). ` +
        'Check that the folder is whole and that this user may write to it, or use another.',
      { cause },
    );
  }
}

async function join(site: Site, options: PrivateClusterOptions): Promise<PrivateCluster> {
  const programs = await prepareDataFolder(site, options.programFolders);
  const server = new Server(site, programs, options.settings ?? {});
  await server.start();
  const user = await announce(site.socketFolder, 'user');
  const leaving = new AbortController();
  void keepRunning(site, server, leaving.signal);

  async function leave(mode: StopMode): Promise<void> {
    leaving.abort();
    await withLock(site, async () => {
      await user.leave();
      if (!(await user.hasCompany())) await server.stop(mode);
    });
  }

  let left: Promise<void> | undefined;
  return { url: server.url, stop: (mode = 'fast') => (left ??= leave(mode)) };
}

async function keepRunning(site: Site, server: Server, signal: AbortSignal): Promise<void> {
  let intervalMs = WATCH_INTERVAL_MS;
  while (!signal.aborted) {
    try {
      await sleep(intervalMs, undefined, { signal, ref: false });
      intervalMs = WATCH_INTERVAL_MS;
      if (await server.isReady()) continue;
      await withLock(site, async () => {
        if (!signal.aborted) await server.start();
      });
    } catch {
      // The reason is in the server's log, and callers learn of the outage from their own connections.
      intervalMs = WATCH_INTERVAL_AFTER_FAILURE_MS;
    }
  }
}

async function withLock<Result>(site: Site, action: () => Promise<Result>): Promise<Result> {
  await prepareSocketFolder(site);
  const held = await lock(site.socketFolder);
  try {
    return await action();
  } finally {
    await held.leave();
  }
}
