import { Worker } from 'node:worker_threads';
import type pg from 'pg';
import type { Logger } from '../contract/logger.js';
import type { Database } from '../database/database.js';
import { THREAD_BEAT } from './nodes.js';

/** A main thread that is blocked for this long is taken for hung, and its node is left to be presumed dead. */
export const LONGEST_BLOCK_MS = 10 * 60_000;

/** A password that comes from the host's function may be a token that expires. */
const RENEW_PASSWORD_MS = 60_000;

const TLS_SETTINGS = ['ca', 'cert', 'key', 'passphrase', 'pfx', 'rejectUnauthorized', 'servername'] as const;

/** What the thread is started with. */
export interface ThreadSettings {
  statement: string;
  everyMs: number;
  longestBlockMs: number;
}

/** What the main thread sends after each beat of its own. */
export interface ThreadNews {
  node: number;
  connection: pg.ClientConfig;
}

/** Whether a thread can connect as the main one does. It can be given only data, such as no `stream` function. */
export function threadCanConnect({ stream, ssl }: pg.ClientConfig): boolean {
  const isData = (name: string) => (TLS_SETTINGS as readonly string[]).includes(name);
  return stream === undefined && Object.keys(typeof ssl === 'object' ? (ssl ?? {}) : {}).every(isData);
}

/** Functions cannot cross to a thread, and pg hides the TLS key from a copy. */
function transferable({ ssl, ...rest }: pg.ClientConfig): pg.ClientConfig {
  const plain = Object.fromEntries(Object.entries(rest).filter(([, value]) => Object(value) !== value));
  if (typeof ssl !== 'object') return { ...plain, ssl };
  const tls = TLS_SETTINGS.filter((name) => name in ssl).map((name) => [name, ssl[name]]);
  return { ...plain, ssl: Object.fromEntries(tls) as typeof ssl };
}

/** A thread that beats for the node while a job blocks the main thread. */
export class HeartbeatThread {
  private readonly thread: Worker;
  private password: string | undefined;
  private renewAt = performance.now() + RENEW_PASSWORD_MS;

  constructor(
    private readonly database: Database,
    everyMs: number,
    logger: Logger,
  ) {
    const workerData: ThreadSettings = {
      statement: THREAD_BEAT,
      everyMs,
      longestBlockMs: LONGEST_BLOCK_MS,
    };
    this.thread = new Worker(new URL('heartbeat-thread-main.js', import.meta.url), {
      workerData,
      execArgv: [],
    });
    this.thread.on('error', (err) => logger.error({ err }, 'The heartbeat thread failed'));
  }

  async renew(node: number): Promise<void> {
    const settings = this.database.resolvedSettings();
    if (settings === undefined) return;
    const { connection, lastPassword } = settings;
    // If this fails, the password that is known may still do.
    this.renewPassword(connection.password).catch(() => {});
    const password = this.password ?? lastPassword;
    const news: ThreadNews = { node, connection: { ...transferable(connection), password } };
    this.thread.postMessage(news);
  }

  async stop(): Promise<void> {
    await this.thread.terminate();
  }

  private async renewPassword(source: pg.ClientConfig['password']): Promise<void> {
    if (typeof source !== 'function' || performance.now() < this.renewAt) return;
    this.renewAt = performance.now() + RENEW_PASSWORD_MS;
    this.password = await source();
  }
}
