import type { StoreJobsError } from '../contract/errors.js';
import { abortReasons, type Limits, limitsOf } from '../execution/interruption.js';
import type { JobSurroundings } from '../execution/job-data.js';
import { CANCELLED, type Outcome, type OutcomeSettings, RELEASED, SUCCEEDED } from '../execution/outcome.js';
import { Outcomes } from '../execution/outcomes.js';
import { Loop } from '../support/loop.js';
import type { HeldJob } from './held-job.js';
import type { KeptSlots } from './kept-slots.js';
import type { Lane } from './lane.js';
import { type ControlParts, QueuedControls } from './queued-controls.js';
import { Slots, type SlotWork } from './slots.js';

/** One timer looks over all jobs this often, so that no job needs its own. */
const WATCH_EVERY_MS = 20;
/** A prefetched job that has waited this long goes back, for a node that has room. */
const LONGEST_WAIT_MS = 100;

/** The settings that running depends on. */
export interface RunSettings extends OutcomeSettings, Limits {
  readonly metrics?: Pick<SlotWork, 'ran'>;
}

/** What the runner tells the rest of the server. */
export interface RunnerEvents {
  ended(job: HeldJob, outcome: Outcome): void;
  /** The node has room. A lane is named if the database already counts one job fewer for it. */
  roomFreed(lane?: Lane): void;
}

/** Runs claimed jobs in the node's slots, and watches over them until they end. */
export class Runner {
  readonly slots: Slots;
  private readonly outcomes: Outcomes;
  private readonly controls: QueuedControls;
  private readonly watch: Loop;
  private onEmpty: (() => void) | undefined;

  constructor(
    parts: ControlParts,
    private readonly surroundings: JobSurroundings,
    private readonly settings: RunSettings & { readonly concurrency: number },
    keptSlots: KeptSlots,
    events: RunnerEvents,
  ) {
    this.outcomes = new Outcomes(settings);
    this.slots = new Slots(settings.concurrency, keptSlots, {
      run: (job) => this.run(job),
      ran: (job, outcome, elapsedMs) => settings.metrics?.ran(job, outcome, elapsedMs),
      ended: (job, outcome) => {
        job.stopClock();
        job.finish();
        events.ended(job, outcome);
        events.roomFreed();
        job.onEnd?.();
        if (this.slots.isEmpty) this.onEmpty?.();
      },
    });
    this.controls = new QueuedControls(parts, this.slots, settings, (lane) => events.roomFreed(lane));
    this.watch = new Loop('Watching jobs', settings.logger, () => Promise.resolve(this.lookOver()));
    this.watch.start(Infinity);
  }

  add(jobs: readonly HeldJob[]): void {
    this.slots.add(jobs);
    this.watch.wake(WATCH_EVERY_MS);
  }

  cancel(isCancelled: (job: HeldJob) => boolean): void {
    this.slots.dropWaiting(isCancelled, CANCELLED);
    for (const job of this.slots.running) if (isCancelled(job)) job.abort(abortReasons.cancelled());
  }

  /** Gives back the chosen jobs that have not started. Those that have use no attempt if they fail. */
  holdBack(isChosen: (job: HeldJob) => boolean): void {
    for (const job of this.slots.running) if (isChosen(job)) job.isExcused = true;
    this.slots.dropWaiting(isChosen, RELEASED);
  }

  /** Has a running job read what has answered its waits. */
  answered(id: number): void {
    for (const job of this.slots.running) if (job.id === id) job.stepRun?.collectSoon();
  }

  /** Gives back the jobs that have not started, and resolves when the others have ended. */
  drain(): Promise<void> {
    this.slots.dropWaiting(() => true, RELEASED);
    return new Promise((resolve) => {
      this.onEmpty = resolve;
      if (this.slots.isEmpty) resolve();
    });
  }

  abortAll(reason: StoreJobsError): void {
    this.slots.dropWaiting(() => true, RELEASED);
    for (const job of this.slots.running) job.abort(reason);
  }

  /** Gives up on the jobs that are still running. Their signals must have been aborted. */
  stop(): Promise<void> {
    for (const job of this.slots.running) this.abandon(job);
    return this.watch.stop();
  }

  private run(job: HeldJob): void {
    job.startClock(this.limitsOf(job), job.node, job.id);
    job.start(this.surroundings, this.controls).then(
      (value) => this.conclude(job, 'returned', value),
      (error: unknown) => this.conclude(job, 'threw', error),
    );
  }

  private conclude(job: HeldJob, how: 'returned' | 'threw', what: unknown): void {
    if (job.completions === undefined) return this.end(job, this.outcomes[how](job, what));
    void this.controls
      .hasCommitted(job)
      .then((committed) => this.end(job, committed ? SUCCEEDED : this.outcomes[how](job, what)));
  }

  private end(job: HeldJob, outcome: Outcome): void {
    // Notes count only while the attempt is current, so they go first.
    if (job.notesWritten) void job.notesWritten.then(() => this.slots.end(job, outcome));
    else this.slots.end(job, outcome);
  }

  private abandon(job: HeldJob): void {
    this.slots.end(job, this.outcomes.abandoned(job, this.settings.abortGraceMs));
  }

  private limitsOf(job: HeldJob): Limits {
    return limitsOf(job.served.loaded.plugin, this.settings);
  }

  private lookOver(): number {
    const now = performance.now();
    for (const job of this.slots.running) {
      this.slots.reweigh(job, now);
      if (job.enforce(now, this.limitsOf(job)) === 0) this.abandon(job);
    }
    this.slots.dropWaiting((job) => now - job.since > LONGEST_WAIT_MS, RELEASED);
    return this.slots.isEmpty ? Infinity : WATCH_EVERY_MS;
  }
}
