// A process has one event loop, whichever platforms run in it, so what is known of the loop is kept in this module.
// Nothing here runs while no run has a clock.
import { createHook, executionAsyncResource } from 'node:async_hooks';

const TICK_MS = 10;
/** When the ticker has had no turn for this long, something is holding the loop. */
const BLOCKED_AFTER_MS = 25;

/** Marks the promises, timers and callbacks that descend from a run with a timeout. */
const OWNER = Symbol('storejobs.runClock');
type Resource = { [OWNER]?: RunClock | undefined };

/**
 * Shows other threads which run with a timeout is on the main thread. While `isHeld[0]` is 1, `run` has its node,
 * its job's id, and the time that it had left when it took the thread.
 */
export const threadHolder = {
  isHeld: new Int32Array(new SharedArrayBuffer(4)),
  run: new Float64Array(new SharedArrayBuffer(3 * 8)),
};

let clocks = 0;
let ticker: NodeJS.Timeout | undefined;
let tickedAt = 0;
let blockedUntilTickMs = 0;
let holder: RunClock | undefined;
/** The holders of the callbacks that enclose the current one. */
const enclosing: (RunClock | undefined)[] = [];

const hook = createHook({
  init(_id, _type, _trigger, resource: Resource) {
    if (holder !== undefined || resource[OWNER] !== undefined) resource[OWNER] = holder;
  },
  before() {
    enclosing.push(holder);
    handTo((executionAsyncResource() as Resource)[OWNER]);
  },
  after: () => handTo(enclosing.pop()),
});

/** For how long in all the loop has been blocked while clocks were going. */
function blockedMs(now: number): number {
  return blockedUntilTickMs + Math.max(now - tickedAt - BLOCKED_AFTER_MS, 0);
}

function tick(): void {
  const now = performance.now();
  blockedUntilTickMs = blockedMs(now);
  tickedAt = now;
  if (clocks > 0) return;
  clearInterval(ticker);
  hook.disable();
  ticker = holder = undefined;
  enclosing.length = 0;
}

function handTo(owner: RunClock | undefined): void {
  const next = owner?.isGoing ? owner : undefined;
  if (next === holder) return;
  const now = performance.now();
  holder?.leaveThread(now);
  holder = next;
  holder?.takeThread(now);
}

/**
 * Measures one run against its timeout and grace time. It stands still while anything else blocks the event loop,
 * since the run could not have gone on then. A block of the run's own counts.
 */
export class RunClock {
  isGoing = true;
  private readonly startedAt = performance.now();
  /** The part of {@link blockedMs} that came before the run, or that the run caused. */
  private unexcusedMs: number;
  private blockedWhenTakenMs = 0;

  /** A run that has no stored job has 0 for `node` and `id`. */
  constructor(
    private readonly timeoutMs: number,
    private readonly node = 0,
    private readonly id = 0,
  ) {
    clocks += 1;
    if (ticker === undefined) {
      tickedAt = this.startedAt;
      ticker = setInterval(tick, TICK_MS).unref();
    }
    // Following callbacks slows every promise in the process a little, so only a timeout asks for it.
    if (timeoutMs < Infinity) hook.enable();
    this.unexcusedMs = blockedMs(this.startedAt);
  }

  /** Makes the current asynchronous context this run's, with everything that is started from it. */
  enter(): void {
    if (this.timeoutMs === Infinity) return;
    (executionAsyncResource() as Resource)[OWNER] = this;
    handTo(this);
  }

  elapsedMs(now: number): number {
    const excusedUpToMs = holder === this ? this.blockedWhenTakenMs : blockedMs(now);
    return now - this.startedAt - (excusedUpToMs - this.unexcusedMs);
  }

  stop(): void {
    if (holder === this) handTo(undefined);
    if (this.isGoing) clocks -= 1;
    this.isGoing = false;
  }

  takeThread(now: number): void {
    this.blockedWhenTakenMs = blockedMs(now);
    const { isHeld, run } = threadHolder;
    run[0] = this.node;
    run[1] = this.id;
    run[2] = this.timeoutMs - this.elapsedMs(now);
    Atomics.store(isHeld, 0, 1);
  }

  leaveThread(now: number): void {
    Atomics.store(threadHolder.isHeld, 0, 0);
    this.unexcusedMs += blockedMs(now) - this.blockedWhenTakenMs;
  }
}
