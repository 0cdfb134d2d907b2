import { StoreJobsError } from '../contract/errors.js';

/** The reasons that a job's signal can carry. */
export const abortReasons = {
  cancelled: () => new StoreJobsError('job_cancelled', 'The job was cancelled.'),
  timedOut: (timeoutMs: number) =>
    new StoreJobsError('job_timed_out', `The job timed out after ${timeoutMs} ms.`),
  stopping: () => new StoreJobsError('job_interrupted', 'The process is stopping.'),
  presumedDead: () =>
    new StoreJobsError('job_interrupted', 'The process was presumed dead, and another has taken the job.'),
};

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

  /** The first reason stands. */
  abort(reason: StoreJobsError): void {
    if (this.abortReason) return;
    this.abortReason = reason;
    this.abortedAt = performance.now();
    this.controller?.abort(reason);
  }
}
