import { NonRetryableError, StoreJobsError } from '../contract/errors.js';
import type { IJob } from '../contract/plugin.js';
import { show } from '../support/text.js';
import { startTimer } from '../support/time.js';
import { isElsewhere } from './elsewhere.js';
import { RunClock } from './run-clock.js';

/** The reasons that a job's signal can carry. */
export const abortReasons = {
  cancelled: () => new StoreJobsError('job_cancelled', 'The job was cancelled.'),
  timedOut: (timeoutMs: number) =>
    new StoreJobsError('job_timed_out', `The job timed out after ${timeoutMs} ms.`),
  stepTimedOut: ({ name, isUndo }: { name: string; isUndo: boolean }, timeoutMs: number) =>
    new StoreJobsError(
      'step_timed_out',
      `The ${isUndo ? 'undo of the ' : ''}step ${show(name)} timed out after ${timeoutMs} ms.`,
    ),
  stopping: () => new StoreJobsError('job_interrupted', 'The process is stopping.'),
  guestEnded: () =>
    new StoreJobsError(
      'job_interrupted',
      "The job's process was ended, for something that another job may have done.",
    ),
  presumedDead: () =>
    new StoreJobsError('job_interrupted', 'The process was presumed dead, and another has taken the job.'),
};

/** The error of a run that went on long after its signal had aborted. A retry could overlap it, so there is none. */
export function abandonedError({ code, message }: StoreJobsError, graceMs: number): Error {
  const error = new NonRetryableError(
    `${message} It ignored its signal for ${graceMs} ms, and was abandoned.`,
  );
  return Object.assign(error, { code });
}

/** How long a run may take, and how long it may then ignore its signal. */
export interface Limits {
  readonly timeoutMs: number;
  readonly abortGraceMs: number;
}

const NO_LIMITS: Limits = { timeoutMs: Infinity, abortGraceMs: Infinity };

/** A plugin's own timeout comes before the host's. */
export function limitsOf(job: IJob, host: Limits): Limits {
  if (isElsewhere(job)) return NO_LIMITS;
  const { timeoutMs } = job;
  return timeoutMs === undefined ? host : { timeoutMs, abortGraceMs: host.abortGraceMs };
}

/** Whether and why a run must stop. The signal is made only if someone asks for it. */
export class Interruption {
  abortReason: StoreJobsError | undefined = undefined;
  /** Only a run that has a timeout, or has been aborted, needs one. */
  clock: RunClock | undefined = undefined;
  /** By the run's clock. */
  private abortedAtMs: number | undefined = undefined;
  private controller: AbortController | undefined = undefined;
  private onAbort: (() => void) | undefined = undefined;

  get signal(): AbortSignal {
    return this.takeSignal();
  }

  takeSignal(): AbortSignal {
    if (this.controller === undefined) {
      this.controller = new AbortController();
      if (this.abortReason) this.controller.abort(this.abortReason);
    }
    return this.controller.signal;
  }

  /** A run that has never taken its signal cannot know that it has been aborted. */
  get hasTakenSignal(): boolean {
    return this.controller !== undefined;
  }

  /** Call this just before the run starts, and {@link stopClock} when it is over. */
  startClock({ timeoutMs }: Limits, node?: number, id?: number): void {
    if (timeoutMs < Infinity) this.clock = new RunClock(timeoutMs, node, id);
  }

  stopClock(): void {
    this.clock?.stop();
  }

  /**
   * Aborts a run that has outlasted its timeout. Returns how long until it must be looked at again, or 0 if it has
   * ignored its signal for the whole grace time and is to be abandoned.
   */
  enforce(now: number, { timeoutMs, abortGraceMs }: Limits): number {
    if (this.clock === undefined && this.abortReason === undefined) return Infinity;
    const elapsedMs = (this.clock ??= new RunClock(Infinity)).elapsedMs(now);
    if (elapsedMs >= timeoutMs && this.abortReason === undefined) this.abort(this.timedOut(timeoutMs));
    const deadline = this.abortReason ? (this.abortedAtMs ??= elapsedMs) + abortGraceMs : timeoutMs;
    return Math.max(deadline - elapsedMs, 0);
  }

  /** Starts the work, and calls {@link enforce} by a timer. True if the work has ended, and false if it is to be abandoned. */
  async supervise(
    start: () => Promise<unknown>,
    limits: Limits,
    { keepsProcessAlive }: { keepsProcessAlive: boolean },
  ): Promise<boolean> {
    let timer: NodeJS.Timeout | undefined;
    let abandon!: (hasEnded: false) => void;
    const abandoned = new Promise<false>((resolve) => (abandon = resolve));
    const look = () => {
      const waitMs = this.enforce(performance.now(), limits);
      clearTimeout(timer);
      if (waitMs === 0) abandon(false);
      else if (waitMs < Infinity) timer = startTimer(look, waitMs);
      if (!keepsProcessAlive) timer?.unref();
    };
    try {
      this.startClock(limits);
      this.onAbort = look;
      look();
      return await Promise.race([Promise.allSettled([start()]).then(() => true), abandoned]);
    } finally {
      this.onAbort = undefined;
      clearTimeout(timer);
      this.stopClock();
    }
  }

  /** The first reason stands. */
  abort(reason: StoreJobsError): void {
    if (this.abortReason) return;
    this.abortReason = reason;
    this.controller?.abort(reason);
    this.onAbort?.();
  }

  protected timedOut(timeoutMs: number): StoreJobsError {
    return abortReasons.timedOut(timeoutMs);
  }
}
