import { StoreJobsError } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Hints } from '../database/hints.js';
import type { Listener } from '../database/listener.js';
import type { Session } from '../database/session.js';
import { Loop } from '../support/loop.js';

/** A job may end before anyone here knows its id, so each new one is looked at once, this soon. */
const FIRST_LOOK_MS = 20;
const REPLIES_PER_READ = 200;

interface Waiter {
  tenantId: string;
  resolve: (reply: Reply) => void;
  reject: (error: unknown) => void;
}

/** Waits for jobs to end: woken by notification, with polling behind it. */
export class Replies {
  private readonly waiters = new Map<number, Waiter>();
  private readonly toRead = new Set<number>();
  private readonly loop: Loop;
  private polledAt = 0;
  private stopped = false;

  constructor(
    private readonly database: Session,
    hints: Hints,
    private readonly listener: Listener,
    private readonly settings: { readonly pollIntervalMs: number; readonly logger: Logger },
  ) {
    this.loop = new Loop('Reading replies', settings.logger, () => this.read());
    this.loop.start(Infinity);
    hints.subscribe((hint) => {
      if (hint[0] === 'ended' && this.waiters.has(hint[1])) this.lookAt(hint[1], 0);
    });
  }

  /** A client listens only from its first request on. */
  listen(): Promise<void> {
    return this.listener.start();
  }

  /** Rejects with the signal's reason if that aborts first. */
  async waitFor(tenantId: string, id: number, signal: AbortSignal): Promise<Reply> {
    const giveUp = () => this.waiters.get(id)?.reject(signal.reason);
    try {
      return await new Promise<Reply>((resolve, reject) => {
        this.waiters.set(id, { tenantId, resolve, reject });
        signal.addEventListener('abort', giveUp);
        if (signal.aborted) giveUp();
        if (this.stopped) this.stop();
        this.lookAt(id, FIRST_LOOK_MS);
      });
    } finally {
      signal.removeEventListener('abort', giveUp);
      this.waiters.delete(id);
      this.toRead.delete(id);
    }
  }

  stop(): void {
    this.stopped = true;
    void this.loop.stop();
    const error = new StoreJobsError(
      'platform_stopped',
      'The platform stopped before the reply came. The job goes on.',
    );
    for (const { reject } of this.waiters.values()) reject(error);
  }

  private lookAt(id: number, inMs: number): void {
    this.toRead.add(id);
    this.loop.wake(inMs);
  }

  private async read(): Promise<number> {
    const { pollIntervalMs } = this.settings;
    const isPoll = performance.now() - this.polledAt >= pollIntervalMs;
    if (isPoll) this.polledAt = performance.now();
    const ids = [...(isPoll ? this.waiters : this.toRead).keys()];
    this.toRead.clear();

    for (let from = 0; from < ids.length; from += REPLIES_PER_READ) {
      const page = ids.slice(from, from + REPLIES_PER_READ);
      const tenants = page.map((id) => this.waiters.get(id)?.tenantId);
      for (const reply of await this.database.call(readReplies, { tenants, ids: page })) {
        this.waiters.get(reply[0])?.resolve(reply);
        this.waiters.delete(reply[0]);
      }
    }
    return this.waiters.size === 0 ? Infinity : this.polledAt + pollIntervalMs - performance.now();
  }
}

/** How a job ended. The result is JSON. */
export type Reply = [
  id: number,
  state: 'succeeded' | 'failed' | 'cancelled',
  result: string | null,
  error: string | null,
];

/** The replies of those of these jobs that have ended. */
const readReplies = defineRoutine('read_replies', { tenants: 'text[]', ids: 'bigint[]' }).returning<
  Reply[]
>();
