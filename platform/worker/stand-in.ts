import { Worker } from 'node:worker_threads';
import type pg from 'pg';
import type { Logger } from '../contract/logger.js';
import type { ResolvedSettings } from '../storage/database.js';
import { STAND_IN_BEAT } from '../storage/nodes.js';

/** A main thread that is blocked for this long is taken for hung, and its node is left to be presumed dead. */
const LONGEST_BLOCK_MS = 10 * 60_000;

/** A password that comes from the host's function may be a token that expires. */
const RENEW_PASSWORD_MS = 60_000;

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

/** Functions cannot cross to a thread, and pg hides the TLS key from a copy. */
function transferable({ ssl, ...rest }: pg.ClientConfig): pg.ClientConfig {
  const plain = Object.fromEntries(Object.entries(rest).filter(([, value]) => Object(value) !== value));
  if (typeof ssl !== 'object') return { ...plain, ssl };
  const tls = TLS_SETTINGS.filter((name) => name in ssl).map((name) => [name, ssl[name]]);
  return { ...plain, ssl: Object.fromEntries(tls) as typeof ssl };
}

/** A thread that beats for the node while a job blocks the main thread. */
export class StandIn {
  private readonly thread: Worker;
  private password: string | undefined;
  private renewAt = performance.now() + RENEW_PASSWORD_MS;

  constructor(everyMs: number, logger: Logger) {
    const workerData: StandInSettings = {
      statement: STAND_IN_BEAT,
      everyMs,
      longestBlockMs: LONGEST_BLOCK_MS,
    };
    this.thread = new Worker(new URL('stand-in-thread.js', import.meta.url), { workerData, execArgv: [] });
    this.thread.on('error', (err) => logger.error({ err }, 'The heartbeat thread failed'));
  }

  mainThreadBeat(node: number, settings: ResolvedSettings | undefined): void {
    if (settings === undefined) return;
    const { connection, lastPassword } = settings;
    // If this fails, the password that is known may still do.
    this.renewPassword(connection.password).catch(() => {});
    const password = this.password ?? lastPassword;
    const news: StandInNews = { node, connection: { ...transferable(connection), password } };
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
