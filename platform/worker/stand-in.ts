import { Worker } from 'node:worker_threads';
import type pg from 'pg';
import type { Logger } from '../contract/logger.js';
import { STAND_IN_BEAT } from '../storage/nodes.js';

/** A main thread that is blocked for this long is taken for hung, and its node is left to be presumed dead. */
const LONGEST_BLOCK_MS = 10 * 60_000;

const TLS_SETTINGS = ['ca', 'cert', 'key', 'passphrase', 'pfx', 'rejectUnauthorized', 'servername'] as const;

/** What the thread is started with. */
export interface StandInSettings {
  statement: string;
  everyMs: number;
  longestBlockMs: number;
}

/** What the main thread sends after each beat of its own. */
export interface StandInNews {
  node: number;
  connection: pg.ClientConfig;
}

/** Functions cannot cross to a thread, and pg hides the key from a copy. */
function transferable(ssl: pg.ClientConfig['ssl']): pg.ClientConfig['ssl'] {
  if (typeof ssl !== 'object') return ssl;
  return Object.fromEntries(TLS_SETTINGS.filter((name) => name in ssl).map((name) => [name, ssl[name]]));
}

/** A thread that beats for the node while a job blocks the main thread. */
export class StandIn {
  private readonly thread: Worker;

  constructor(everyMs: number, logger: Logger) {
    const workerData: StandInSettings = {
      statement: STAND_IN_BEAT,
      everyMs,
      longestBlockMs: LONGEST_BLOCK_MS,
    };
    this.thread = new Worker(new URL('stand-in-thread.js', import.meta.url), { workerData, execArgv: [] });
    this.thread.on('error', (err) => logger.error({ err }, 'The heartbeat thread failed'));
  }

  mainThreadBeat(node: number, connection: pg.ClientConfig | undefined): void {
    if (connection === undefined || typeof connection.password === 'function') return;
    const news: StandInNews = { node, connection: { ...connection, ssl: transferable(connection.ssl) } };
    this.thread.postMessage(news);
  }

  async stop(): Promise<void> {
    await this.thread.terminate();
  }
}
