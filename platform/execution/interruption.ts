import { StoreJobsError } from '../contract/errors.js';
import type { IJob } from '../contract/plugin.js';
import { startTimer } from '../support/time.js';

/** The reasons that a job's signal can carry. */
export const abortReasons = {
  cancelled: () => new StoreJobsError('job_cancelled', 'The job was cancelled.'),
  timedOut: (timeoutMs: number) =>
    new StoreJobsError('job_timed_out', `The job timed out after ${timeoutMs} ms.`),
  stopping: () => new StoreJobsError('job_interrupted', 'The process is stopping.'),
  presumedDead: () =>
    new StoreJobsError('job_interrupted', 'The process was presumed dead, and another has taken the job.'),
};

/** How long a run may take, and how long it may then ignore its signal. */
export interface Limits {
  readonly timeoutMs: number;
  readonly abortGraceMs: number;
}

/** A plugin's own timeout comes before the host's. */
export function limitsOf({ timeoutMs }: IJob, host: Limits): Limits {
  return timeoutMs === undefined ? host : { timeoutMs, abortGraceMs: host.abortGraceMs };
}

/** Whether and why a run must stop. The signal is made only if someone asks for it. */
export class Interruption {
  abortReason: StoreJobsError | undefined = undefined;
  abortedAt = Infinity;
  private controller: AbortController | undefined = undefined;

  get signal(): AbortSignal {
    if (this.controller === undefined) {
      this.controller = new AbortController();
      if (this.abortReason) this.controller.abort(this.abortReason);
    }
    return this.controller.signal;
  }

  /**
   * Aborts a run that has outlasted its timeout. Returns how long until it must be looked at again, or 0 if it has
   * ignored its signal for the whole grace time and is to be abandoned.
   */
  enforce(startedAt: number, now: number, { timeoutMs, abortGraceMs }: Limits): number {
    if (this.abortReason === undefined && now - startedAt >= timeoutMs)
      this.abort(abortReasons.timedOut(timeoutMs));
    const deadline = this.abortReason ? this.abortedAt + abortGraceMs : startedAt + timeoutMs;
    return Math.max(deadline - now, 0);
  }

  /** {@link enforce} by a timer of the run's own. True if the work has ended, and false if it is to be abandoned. */
  supervise(work: Promise<unknown>, limits: Limits, { keepsProcessAlive }: { keepsProcessAlive: boolean }) {
    const startedAt = performance.now();
    return new Promise<boolean>((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      const look = () => {
        const waitMs = this.enforce(startedAt, performance.now(), limits);
        clearTimeout(timer);
        if (waitMs === 0) resolve(false);
        else if (waitMs < Infinity) timer = startTimer(look, waitMs);
        if (!keepsProcessAlive) timer?.unref();
      };
      this.signal.addEventListener('abort', look);
      look();
      void Promise.allSettled([work]).then(() => {
        this.signal.removeEventListener('abort', look);
        clearTimeout(timer);
        resolve(true);
      });
    });
  }

  /** The first reason stands. */
  abort(reason: StoreJobsError): void {
    if (this.abortReason) return;
    this.abortReason = reason;
    this.abortedAt = performance.now();
    this.controller?.abort(reason);
  }
}
