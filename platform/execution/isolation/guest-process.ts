import { type ChildProcess, spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { messageOf } from '../../contract/errors.js';
import type { Problem } from '../../plugins/problem-list.js';
import type { Secrets } from '../../support/secrets.js';
import { startTimer } from '../../support/time.js';
import type { Isolation } from './check-source.js';
import { reviveError } from './crossing-errors.js';
import { type GuestCommand, MOST_FREE_MB } from './guest-command.js';
import type { GuestOutput } from './guest-output.js';
import { LineSplitter } from './line-splitter.js';
import type { PluginDescription } from './plugin-description.js';
import {
  jsonOf,
  type LoadOrder,
  LONGEST_MESSAGE,
  TO_GUEST_FD,
  TO_HOST_FD,
  type ToGuest,
  type ToHost,
} from './protocol.js';
import type { Reaper } from './reaper.js';
import { MEASURE_EVERY_MS, residentMb } from './resident-memory.js';

/** Well under the longest string that V8 can make. */
const MOST_UNREAD_MB = 256;

/** An isolated source, ready for processes to be started from it. */
export interface GuestSource {
  readonly command: GuestCommand;
  readonly order: LoadOrder;
  readonly isolation: Isolation;
  readonly output: GuestOutput;
  readonly reaper: Reaper;
}

/** Why a process ended. */
export interface Death {
  /** Continues the words "the process". */
  readonly how: string;
  readonly code?: 'out_of_memory' | 'step_timed_out';
  /** The ticket of the job that brought it about, if that is known. */
  readonly ticket?: number;
  readonly cause?: unknown;
}

/** `how`, with the message of its cause. That may hold a job's secrets. */
export function inFull({ how, cause }: Death): string {
  return cause === undefined ? how : `${how}: ${messageOf(cause)}`;
}

/** What a process tells its owner. */
export interface ProcessEvents {
  loaded(plugins: PluginDescription[], problems: Problem[]): void;
  /** If this throws, the message made no sense, and the process is killed. */
  heard(message: ToHost): void;
  /** What to mask in the output of the job that has this ticket. */
  secretsOf?(ticket: number): Secrets | undefined;
  /** Called once, when the process is gone and all that it wrote has been heard. */
  ended(death: Death): void;
}

/** One child process that loads an isolated source: its pipes, its memory and its end. */
export class GuestProcess {
  isLoaded = false;
  /** How much of `memoryMb` it had taken when it was last measured, from 0 to 1. */
  fullness = 0;
  readonly gone: Promise<void>;
  private readonly child: ChildProcess;
  private readonly loadTimer: NodeJS.Timeout;
  private measureTimer: NodeJS.Timeout | undefined;
  private freeMb = MOST_FREE_MB;
  private death: Death | undefined;
  private unsent = '';

  constructor(
    private readonly source: GuestSource,
    private readonly events: ProcessEvents,
  ) {
    const { command, isolation, output, reaper } = source;
    const child = spawn(process.execPath, command.args, {
      env: { ...command.env },
      stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
      // In a group of its own, it does not get the Ctrl-C that is meant for the node.
      detached: process.platform !== 'win32',
    });
    this.child = child;
    child.on('error', (cause) => (this.death ??= { how: 'could not be started', cause }));
    this.gone = new Promise((resolve) =>
      child.once('close', (code, signal) => resolve(this.closed(code, signal))),
    );
    const { loadTimeoutMs } = isolation;
    this.loadTimer = startTimer(
      () => this.kill({ how: `was killed after ${loadTimeoutMs} ms` }),
      loadTimeoutMs,
    );
    if (child.pid === undefined) return;

    reaper.adopt(child);
    // A pipe breaks when the process dies, which "close" reports.
    for (const pipe of child.stdio) pipe?.on('error', () => {});
    const secretsOf = (ticket: number) => events.secretsOf?.(ticket);
    output.follow(child.stdout!, 'info', child.pid, secretsOf);
    output.follow(child.stderr!, 'warn', child.pid, secretsOf);
    this.listen(child.stdio[TO_HOST_FD] as Readable);
    this.send(['load', source.order]);
    void this.measure();
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  get isEnding(): boolean {
    return this.death !== undefined;
  }

  send(message: ToGuest): void {
    this.sendJson(jsonOf(message));
  }

  /** Messages that are sent together share a write. */
  sendJson(json: string): void {
    if (this.unsent === '') process.nextTick(() => this.flush());
    this.unsent += `${json}\n`;
  }

  /** Kills it if it asks for more than it reads. The answers would pile up on the node, outside its own limit. */
  limitUnread(): void {
    const unread = this.unsent.length + (this.child.stdio[TO_GUEST_FD] as Writable).writableLength;
    if (unread > Math.min(this.source.isolation.memoryMb, MOST_UNREAD_MB) * 2 ** 20)
      this.kill(this.outOfMemory());
  }

  /** The first reason stands. */
  kill(death: Death): void {
    this.death ??= death;
    this.child.kill('SIGKILL');
  }

  private flush(): void {
    if (!this.isEnding) (this.child.stdio[TO_GUEST_FD] as Writable).write(this.unsent);
    this.unsent = '';
  }

  private listen(pipe: Readable): void {
    const lines = new LineSplitter(LONGEST_MESSAGE);
    pipe.setEncoding('utf8').on('data', (chunk: string) => {
      try {
        for (const line of lines.add(chunk)) this.hear(JSON.parse(line) as ToHost);
      } catch {
        pipe.destroy();
        this.kill({ how: "was killed, because it wrote something unreadable to the node's pipe" });
      }
    });
  }

  private hear(message: ToHost): void {
    if (message[0] === 'exiting') {
      const [, ticket, status, uncaught] = message;
      const cause = uncaught ? reviveError(uncaught) : undefined;
      const how = cause ? 'crashed on an uncaught error' : `exited with code ${status}`;
      // The plugin's own "exit" listeners could keep it from ending.
      this.kill({ how, ticket, cause });
    } else if (message[0] === 'loaded' && !this.isLoaded) {
      const [, plugins, problems, loadedMb] = message;
      clearTimeout(this.loadTimer);
      if (loadedMb < this.freeMb) this.freeMb = loadedMb;
      this.events.loaded(plugins, problems);
      this.isLoaded = problems.length === 0;
    } else {
      this.events.heard(message);
    }
  }

  private async measure(): Promise<void> {
    const { memoryMb } = this.source.isolation;
    this.fullness = ((await residentMb(this.child.pid!)) - this.freeMb) / memoryMb;
    if (this.fullness > 1) this.kill(this.outOfMemory());
    if (!this.isEnding) this.measureTimer = setTimeout(() => void this.measure(), MEASURE_EVERY_MS);
  }

  private outOfMemory(): Death {
    const how = `was killed, because it passed its memory limit of ${this.source.isolation.memoryMb} MB`;
    return { how, code: 'out_of_memory' };
  }

  private closed(status: number | null, signal: NodeJS.Signals | null): void {
    clearTimeout(this.loadTimer);
    clearTimeout(this.measureTimer);
    // V8 aborts when its heap is full, which it can reach between two measurements.
    if (signal === 'SIGABRT' && this.fullness > 0.5) this.death ??= this.outOfMemory();
    this.death ??= { how: signal ? `was ended by ${signal}` : `exited with code ${status}` };
    this.events.ended(this.death);
  }
}
