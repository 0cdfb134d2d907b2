import { StoreJobsError } from '../../contract/errors.js';
import type { Logger } from '../../contract/logger.js';
import { inCleanContext } from '../clean-context.js';
import { abortReasons } from '../interruption.js';
import { Guest } from './guest.js';
import { type Death, type GuestSource, inFull } from './guest-process.js';
import { mostShared, Placement, SLOW_MS } from './placement.js';
import { machineTime } from './protocol.js';
import { Suspicions } from './suspicions.js';
import type { Task } from './task.js';
import { Ticker } from './ticker.js';

/** How soon to look over the guests again: while a task has yet to start, while any runs, and while there is none. */
const LOOK_AFTER_MS = { starting: 4, running: 20, idle: 100 };
/** A guest that is blocked for this long is replaced. A shorter block is over before another has started. */
const LOST_AFTER_MS = 100;
/** A store whose job blocks a guest for this long is kept apart from other stores afterwards too. */
const TROUBLE_AFTER_MS = 1000;
/** After a guest has failed to start, no spare one is started for this long. */
const PAUSE_MS = 5000;

const UNWANTED: Death = { how: 'was no longer needed' };

/** Runs one isolated source's tasks in guests. While it has any, it keeps a second guest ready, in case one blocks. */
export class GuestPool {
  private guests: Guest[] = [];
  private waiting: Task[] = [];
  private readonly suspicions = new Suspicions();
  private readonly ticker = new Ticker((now, elapsedMs) => this.lookOver(now, elapsedMs));
  private wantsAnother = false;
  private isPlacingSoon = false;
  private pausedUntil = 0;
  private isClosed = false;

  constructor(
    private readonly source: GuestSource,
    private readonly host: { readonly abortGraceMs: number; readonly logger: Logger },
  ) {}

  run(task: Task): Promise<unknown> {
    this.enqueue(task);
    return task.result;
  }

  /** Kills every guest, and resolves when they are gone. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.ticker.stop();
    this.placeSoon();
    for (const { process } of this.guests) process.kill(UNWANTED);
    await Promise.all(this.guests.map(({ process }) => process.gone));
  }

  private enqueue(task: Task): void {
    this.waiting.push(task);
    this.placeSoon();
  }

  /** Waits for the other jobs that the engine is about to start, so that they all share a write. */
  private placeSoon(): void {
    if (this.isPlacingSoon || this.waiting.length === 0) return;
    this.isPlacingSoon = true;
    // The timers and processes that come of this must not keep what one job's middleware has set up.
    inCleanContext(() =>
      process.nextTick(() => {
        this.isPlacingSoon = false;
        this.place();
        if (!this.isClosed) this.ticker.runWithin(LOOK_AFTER_MS.starting);
      }),
    );
  }

  private place(): void {
    const placement = new Placement(this.guests, this.source.isolation.maxProcesses, this.suspicions);
    const now = machineTime();
    this.waiting = this.waiting.filter((task) => {
      if (task.isOver) return false;
      if (this.isClosed) task.run.abort(abortReasons.stopping());
      if (task.run.abortReason) return task.fail(task.run.abortReason);
      const guest = placement.guestFor(task);
      guest?.send(task, now);
      return guest === undefined;
    });
    this.wantsAnother = placement.wantsAnother;
  }

  private lookOver(now: number, elapsedMs: number): number {
    for (const guest of this.guests) {
      guest.lookOver(now, elapsedMs);
      if (guest.blocker && (guest.silentMs ?? 0) > TROUBLE_AFTER_MS)
        this.suspicions.noteTrouble(guest.blocker);
    }
    this.place();
    const sent = this.guests.flatMap((guest) => [...guest.tasks.values()]);
    this.resize([...sent, ...this.waiting]);
    if (sent.some((task) => !task.hasStarted)) return LOOK_AFTER_MS.starting;
    if (sent.length + this.waiting.length > 0) return LOOK_AFTER_MS.running;
    return this.guests.length > 0 ? LOOK_AFTER_MS.idle : Infinity;
  }

  private resize(tasks: readonly Task[]): void {
    const { maxProcesses, idleMs } = this.source.isolation;
    const slowStores = new Set(tasks.flatMap((task) => (task.usedMs < SLOW_MS ? [] : task.tenantId)));
    const shared = Math.min(Math.max(slowStores.size + 1, 2), mostShared(maxProcesses));
    const usable = this.guests.filter(
      ({ process, isRetiring, reservedFor, silentMs = 0 }) =>
        !process.isEnding && !isRetiring && reservedFor === undefined && silentMs < LOST_AFTER_MS,
    );
    let surplus = usable.length - (tasks.length === 0 ? 0 : shared + Number(this.wantsAnother));

    for (const guest of this.guests) {
      if (guest.tasks.size > 0 || guest.process.isEnding) continue;
      if (guest.isRetiring || (guest.idleMs >= idleMs && surplus-- > 0)) this.dismiss(guest);
    }
    // Starting is costly, and the first to be ready should be so soon.
    const loading = this.guests.filter(({ process }) => !process.isLoaded).length;
    const hasRoom = this.guests.length < maxProcesses && loading < (usable.length < 2 ? 2 : 1);
    const isPaused = performance.now() < this.pausedUntil && this.guests.length > 0;
    if (surplus < 0 && hasRoom && !isPaused) this.start();
  }

  /** A guest stays while a parked job's code may be going on in it, unless it takes no tasks and its place is needed. */
  private dismiss({ parked, process, isRetiring }: Guest): void {
    const isInTheWay = isRetiring && this.guests.length >= this.source.isolation.maxProcesses;
    if (parked.isEmpty || (isInTheWay && parked.areAllChecked)) process.kill(UNWANTED);
    else parked.check();
  }

  private start(): void {
    try {
      const guest = new Guest(this.source, this.host.abortGraceMs, {
        changed: () => this.placeSoon(),
        handedBack: (task) => this.enqueue(task),
        ended: (...args) => this.ended(...args),
      });
      this.guests.push(guest);
    } catch (cause) {
      this.failedToStart({ how: 'could not be started', cause });
    }
  }

  private ended(guest: Guest, death: Death, running: ReadonlyMap<number, Task>): void {
    this.guests = this.guests.filter((each) => each !== guest);
    const culprit = death === UNWANTED ? undefined : this.suspicions.culpritOf(death, running);
    for (const task of running.values()) {
      if (task === culprit) task.blame(death);
      else task.interrupt();
    }
    // When the pool closes, the node has gone, and that wakes the jobs.
    if (!this.isClosed) guest.parked.cutOff();
    if (death === UNWANTED) return;
    if (!guest.hasStartedAny) this.failedToStart(death);
    const fields = { guest: guest.process.pid, jobId: culprit?.jobData.jobId, jobs: running.size };
    // The culprit's own error has the cause, with its secrets masked.
    const how = culprit ? death.how : inFull(death);
    this.host.logger.warn(
      { ...this.source.output.fields(), ...fields },
      `An isolated plugin's process ${how}`,
    );
  }

  /** With no guest left that works, the waiting jobs fail, as they would if the plugin itself had thrown. */
  private failedToStart(death: Death): void {
    this.pausedUntil = performance.now() + PAUSE_MS;
    if (this.guests.some(({ process }) => process.isLoaded)) return;
    const message = `The job could not start, because its process, while loading the plugin, ${inFull(death)}.`;
    for (const task of this.waiting.splice(0)) task.fail(new StoreJobsError('job_crashed', message));
  }
}
