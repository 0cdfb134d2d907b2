import { StoreJobsError } from '../contract/errors.js';
import type { WorkDone } from '../contract/job.js';
import { isOutage } from '../database/database-errors.js';
import { afterOutageMs, clampDelay, nextDelayMs, wishesOf } from './backoff.js';
import { abandonedError } from './interruption.js';
import { CANCELLED, type Outcome, type OutcomeSettings, RELEASED, SUCCEEDED } from './outcome.js';
import type { QueuedRun } from './queued-run.js';
import { storableError } from './storable.js';
import { judgeFailure, judgePutOff, NOT_COUNTED } from './verdict.js';

function notCommitted(): StoreJobsError {
  return new StoreJobsError(
    'not_committed',
    'The job called complete, but that transaction was not committed, so its work is undone. It was rolled back, ' +
      'or a statement in it failed.',
  );
}

/** Decides what the end of a run means for its job. */
export class Outcomes {
  constructor(private readonly settings: OutcomeSettings) {}

  /**
   * A job that returns after its signal has aborted may have left its work half done, so that is no success.
   * Nor is it if the job has called `complete`: had that been committed, nobody would ask.
   */
  returned(job: QueuedRun, result: unknown): Outcome {
    if (job.leftWith) return job.leftWith;
    if (job.abortReason) return this.returnedAfterAbort(job, result);
    if (job.completions) return this.failure(job, notCommitted());
    if (result === undefined) return SUCCEEDED;
    return { ...SUCCEEDED, detail: job.storedResult(result, this.settings.maxDataBytes) };
  }

  threw(job: QueuedRun, error: unknown): Outcome {
    if (job.leftWith) return job.leftWith;
    if (job.abortReason) return this.aborted(job, 'part');
    const { retryable, retryLaterMs } = wishesOf(error);
    const delayMs = clampDelay(retryLaterMs);
    judgePutOff(job, error);
    if (delayMs !== undefined) return { ...RELEASED, delayMs };
    return retryable !== false && isOutage(error) ? this.outage(job, error) : this.failure(job, error);
  }

  /** For a job that is still running long after its signal aborted. A retry could overlap it, so there is none. */
  abandoned(job: QueuedRun, graceMs: number): Outcome {
    const reason = job.abortReason!;
    if (reason.code !== 'job_timed_out') return this.aborted(job, 'unknown');
    return { ...this.failure(job, abandonedError(reason, graceMs)), workDone: 'unknown' };
  }

  /** The job failed only because a call to the platform found the database away, so it uses no attempt. */
  private outage(job: QueuedRun, thrown: unknown): Outcome {
    const error = storableError(thrown, job.secrets);
    error.message += NOT_COUNTED;
    const fields = { tenantId: job.tenantId, jobType: job.served.loaded.name, jobId: `${job.id}`, error };
    this.settings.logger.warn(fields, 'A job found the database away, and will be run again');
    return {
      kind: 'released',
      detail: JSON.stringify(error),
      delayMs: afterOutageMs(),
    };
  }

  private returnedAfterAbort(job: QueuedRun, result: unknown): Outcome {
    if (job.completions) return this.aborted(job, 'part');
    if (job.hasTakenSignal) return this.aborted(job, 'unknown');
    const outcome = this.aborted(job, 'all');
    if (outcome.kind !== 'cancelled') return outcome;
    return { ...outcome, detail: job.storedResult(result, this.settings.maxDataBytes) };
  }

  private aborted(job: QueuedRun, workDone: WorkDone): Outcome {
    const reason = job.abortReason!;
    if (reason.code === 'job_timed_out') return { ...this.failure(job, reason), workDone };
    return { ...(reason.code === 'job_cancelled' ? CANCELLED : RELEASED), workDone };
  }

  private failure(job: QueuedRun, thrown: unknown): Outcome {
    const { plugin, name } = job.served.loaded;
    const { retry, logger } = this.settings;
    const attempt = job.attempt - (job.meta?.spent ?? 0);
    const error = storableError(thrown, job.secrets);
    const isFree = judgeFailure(job, thrown, error);
    const detail = JSON.stringify(error);
    const fields = {
      tenantId: job.tenantId,
      jobType: name,
      jobId: `${job.id}`,
      attempt: job.attempt,
      error,
    };

    if (isFree) {
      logger.warn(fields, 'A job failed, and waits for its integration');
      return { ...RELEASED, detail };
    }
    const delayMs = nextDelayMs([plugin.retry, retry], attempt, thrown);
    if (delayMs === undefined) {
      logger.error(fields, 'A job failed');
      return { kind: 'failed', detail, delayMs: null };
    }
    logger.warn({ ...fields, delayMs }, 'A job failed, and will be tried again');
    return { kind: 'retry', detail, delayMs };
  }
}
