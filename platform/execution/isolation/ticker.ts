import { machineTime } from './protocol.js';

/** When a look comes much later than it was due, the node itself was blocked, which is no guest's fault. */
const MOST_LATENESS_MS = 10;

/**
 * Calls `look` again and again, each time after the pipes have been read, so that it knows all that guests wrote
 * before `now`. `look` returns how long to wait for the next.
 */
export class Ticker {
  private timer: NodeJS.Timeout | undefined;
  private lookedAt = 0;
  private dueAt = Infinity;
  private isStopped = false;

  constructor(private readonly look: (now: number, elapsedMs: number) => number) {}

  runWithin(delayMs: number): void {
    const now = machineTime();
    if (now + delayMs >= this.dueAt || this.isStopped) return;
    if (this.dueAt === Infinity) this.lookedAt = now;
    this.dueAt = now + delayMs;
    clearTimeout(this.timer);
    // The event loop reads its pipes between a timer and the immediate that follows it.
    this.timer = setTimeout(() => setImmediate((at) => this.tick(at), machineTime()), delayMs);
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private tick(now: number): void {
    if (this.isStopped) return;
    const elapsedMs = Math.max(Math.min(now, this.dueAt + MOST_LATENESS_MS) - this.lookedAt, 0);
    this.dueAt = Infinity;
    this.runWithin(this.look(now, elapsedMs));
  }
}
