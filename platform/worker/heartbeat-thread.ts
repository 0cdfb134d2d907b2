import { closeSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import type pg from 'pg';
import type { Logger } from '../contract/logger.js';
import { clientConfig } from '../database/connection.js';
import type { Database } from '../database/database.js';
import { threadHolder } from '../execution/run-clock.js';
import { HeartbeatLease } from './heartbeat-lease.js';
import { BEATS_PER_TIMEOUT, patienceFor } from './membership.js';
import { THREAD_STATEMENTS } from './nodes.js';

/** A main thread that is blocked for this long is taken for hung, and its node is left to be presumed dead. */
const LONGEST_BLOCK_MS = 10 * 60_000;

/** A password that comes from the host's function may be a token that expires. */
const RENEW_PASSWORD_MS = 60_000;

/** With the thread's id, the name of the event on `process` by which the thread reaches a hung main thread. */
const INTERRUPT_EVENT = 'storejobs:hung:';

const TLS_SETTINGS = ['ca', 'cert', 'key', 'passphrase', 'pfx', 'rejectUnauthorized', 'servername'] as const;

/** The settings that the heartbeat thread depends on. */
export interface HeartbeatSettings {
  readonly heartbeatTimeoutMs: number;
  readonly abortGraceMs: number;
  readonly exitWhenHung: boolean;
  readonly logger: Logger;
}

/** What the thread is started with. */
export interface ThreadSettings {
  statements: typeof THREAD_STATEMENTS;
  everyMs: number;
  patienceMs: number;
  longestBlockMs: number;
  abortGraceMs: number;
  watchesForHangs: boolean;
  exitWhenHung: boolean;
  interruptEvent: string;
  threadHolder: typeof threadHolder;
}

/** What the main thread sends after each beat of its own. There is no connection if the thread cannot connect. */
export interface ThreadNews {
  node: number;
  connection: pg.ClientConfig | undefined;
}

/** What the thread has a hung main thread do. `job` is 0 for an in-process run, and missing if no run is to blame. */
export type Interrupt = { step: 'report'; node: number; job: number | undefined } | { step: 'exit' };

/** A job that is paused at a breakpoint would look hung. */
function isBeingDebugged(): boolean {
  return process.features.inspector && process.getBuiltinModule('node:inspector').url() !== undefined;
}

/** Whether a thread can connect as the main one does. It can be given only data, such as no `stream` function. */
function threadCanConnect({ stream, ssl }: pg.ClientConfig): boolean {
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

/**
 * A thread that beats for the node while the main thread cannot, because a job blocks it or it gets no connection.
 * If a job blocks it past its timeout and grace time, the thread gives the node up.
 */
export class HeartbeatThread {
  private readonly thread: Worker;
  private readonly lease: HeartbeatLease | undefined;
  private password: string | undefined;
  private renewAt = performance.now() + RENEW_PASSWORD_MS;

  constructor(
    private readonly database: Database,
    private readonly settings: HeartbeatSettings,
  ) {
    const { heartbeatTimeoutMs, abortGraceMs, exitWhenHung, logger } = settings;
    const workerData: ThreadSettings = {
      statements: THREAD_STATEMENTS,
      everyMs: heartbeatTimeoutMs / BEATS_PER_TIMEOUT,
      patienceMs: patienceFor(heartbeatTimeoutMs),
      longestBlockMs: LONGEST_BLOCK_MS,
      abortGraceMs,
      watchesForHangs: !isBeingDebugged(),
      exitWhenHung,
      interruptEvent: INTERRUPT_EVENT,
      threadHolder,
    };
    // Connections mostly go silent together, and the node's others would each take much longer to find that out.
    const onSilence = () => database.severAll();
    if (!threadCanConnect(database.settings)) {
      this.lease = new HeartbeatLease(database.settings, { longestMs: LONGEST_BLOCK_MS, logger, onSilence });
    }
    this.thread = new Worker(new URL('heartbeat-thread-main.js', import.meta.url), {
      workerData,
      execArgv: [],
      // The thread allocates little, and by default its young space would take several megabytes.
      resourceLimits: { maxYoungGenerationSizeMb: 1 },
    });
    this.thread.on('error', (err) => logger.error({ err }, 'The heartbeat thread failed'));
    this.thread.on('message', (message) =>
      message === 'ping' ? this.thread.postMessage('pong') : onSilence(),
    );

    const event = `${INTERRUPT_EVENT}${this.thread.threadId}`;
    process.on(event, (interrupt: Interrupt) => this.whileHung(interrupt));
    this.thread.once('exit', () => process.removeAllListeners(event));
  }

  /** Call this after each beat. It never rejects. */
  async renew(node: number): Promise<void> {
    const news: ThreadNews = { node, connection: this.lease ? undefined : this.connectionForThread() };
    this.thread.postMessage(news);
    await this.lease?.renew(node);
  }

  async stop(): Promise<void> {
    await Promise.all([this.thread.terminate(), this.lease?.stop()]);
  }

  /** It runs in the middle of the code that is blocking the thread, so nothing asynchronous will follow. */
  private whileHung(interrupt: Interrupt): void {
    if (interrupt.step === 'exit') {
      // Node would take the interruption for a debugger, and end by printing that it is waiting for one.
      process.once('exit', () => closeSync(2));
      process.exit(1);
    }
    const { node, job } = interrupt;
    if (job !== undefined) this.lease?.giveUp(node, job);
    const cause = job === undefined ? 'for ten minutes' : "past a job's timeout and grace time";
    this.settings.logger.error(
      { node, ...(job && { jobId: `${job}` }) },
      `The event loop has been blocked ${cause}. This node has given up its jobs, and the process should be replaced`,
    );
  }

  private connectionForThread(): pg.ClientConfig | undefined {
    const settings = this.database.resolvedSettings();
    if (settings === undefined) return undefined;
    const { connection, lastPassword } = settings;
    // If this fails, the password that is known may still do.
    this.renewPassword(connection.password).catch(() => {});
    return { ...transferable(clientConfig(connection)), password: this.password ?? lastPassword };
  }

  private async renewPassword(source: pg.ClientConfig['password']): Promise<void> {
    if (typeof source !== 'function' || performance.now() < this.renewAt) return;
    this.renewAt = performance.now() + RENEW_PASSWORD_MS;
    this.password = await source();
  }
}
