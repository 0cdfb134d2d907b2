import { closeSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import type { Logger } from '../contract/logger.js';
import type { Database } from '../database/database.js';
import { ThreadConnector, type ThreadConnection } from '../database/thread-connector.js';
import { threadHolder } from '../execution/run-clock.js';
import { HeartbeatLease } from './heartbeat-lease.js';
import { BEATS_PER_TIMEOUT, patienceFor } from './membership.js';
import { THREAD_STATEMENTS } from './nodes.js';

/** A main thread that is blocked for this long is taken for hung, and its node is left to be presumed dead. */
const LONGEST_BLOCK_MS = 10 * 60_000;

/** With the thread's id, the name of the event on `process` by which the thread reaches a hung main thread. */
const INTERRUPT_EVENT = 'storejobs:hung:';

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
  connection: ThreadConnection | undefined;
}

/** What the thread has a hung main thread do. `job` is 0 for an in-process run, and missing if no run is to blame. */
export type Interrupt = { step: 'report'; node: number; job: number | undefined } | { step: 'exit' };

/** A job that is paused at a breakpoint would look hung. */
function isBeingDebugged(): boolean {
  return process.features.inspector && process.getBuiltinModule('node:inspector').url() !== undefined;
}

/**
 * A thread that beats for the node while the main thread cannot, because a job blocks it or it gets no connection.
 * If a job blocks it past its timeout and grace time, the thread gives the node up.
 */
export class HeartbeatThread {
  private readonly thread: Worker;
  private readonly connector: ThreadConnector;
  private lease: HeartbeatLease | undefined;
  private isStopped = false;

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
    this.connector = new ThreadConnector(database);
    this.thread = new Worker(new URL('heartbeat-thread-main.js', import.meta.url), {
      workerData,
      execArgv: [],
      // The thread allocates little, and by default its young space would take several megabytes.
      resourceLimits: { maxYoungGenerationSizeMb: 1 },
    });
    this.thread.on('error', (err) => logger.error({ err }, 'The heartbeat thread failed'));
    this.thread.on('message', (message) =>
      message === 'ping' ? this.thread.postMessage('pong') : this.onSilence(),
    );

    const event = `${INTERRUPT_EVENT}${this.thread.threadId}`;
    process.on(event, (interrupt: Interrupt) => this.whileHung(interrupt));
    this.thread.once('exit', () => process.removeAllListeners(event));
  }

  /** Call this after each beat. It never rejects. */
  async renew(node: number): Promise<void> {
    if (!this.connector.canConnect && !this.isStopped) {
      this.lease ??= new HeartbeatLease(this.database.settings, {
        longestMs: LONGEST_BLOCK_MS,
        logger: this.settings.logger,
        onSilence: () => this.onSilence(),
      });
    }
    const news: ThreadNews = { node, connection: this.lease ? undefined : this.connector.current() };
    this.thread.postMessage(news);
    await this.lease?.renew(node);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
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

  /** Connections mostly go silent together, and the node's others would each take much longer to find that out. */
  private onSilence(): void {
    this.database.severAll();
  }
}
