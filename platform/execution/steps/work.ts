import type { StoreJobsError } from '../../contract/errors.js';
import type { StepContext, StepOptions } from '../../contract/steps.js';
import { isOutage } from '../../database/database-errors.js';
import type { StoredError } from '../../queue/stored-error.js';
import { afterOutageMs, clampDelay, nextDelayMs, wishesOf } from '../backoff.js';
import { storableError } from '../storable.js';
import { judgeFailure, judgePutOff } from '../verdict.js';
import type { StepAttempt, WorkEnding } from './step-attempt.js';
import type { StepRun } from './step-run.js';

/** What a failed attempt at a step's work, or at its undo, means. */
export interface Failure {
  readonly error: StoredError;
  /** How many attempts have now been used. */
  readonly attempts: number;
  /** Until the next attempt, if there is one. */
  readonly delayMs: number | undefined;
  /** Set if the next attempt must wait for the job's integration, and so for another claim. */
  readonly isHeld?: boolean;
}

/** Runs the work through the middleware, within its timeout, and with a signal that follows the job's. */
export function perform(
  run: StepRun,
  attempt: StepAttempt,
  work: (context: StepContext) => unknown,
  { timeoutMs = Infinity }: Pick<StepOptions, 'timeoutMs'>,
): Promise<WorkEnding> {
  const limits = { timeoutMs, abortGraceMs: run.host.settings.abortGraceMs };
  return attempt.run((context) => run.host.through(attempt, () => work(context)), limits, run.attempts);
}

/**
 * Whether the job's abort may have kept the work from its end, so that it is to run again and uses no attempt.
 * Work that returned in a job which is about to be undone counts as done if it has an undo, since that is the safe side.
 */
export function isCutShort(run: StepRun, attempt: StepAttempt, ending: WorkEnding, hasUndo = false): boolean {
  const { abortReason, isOver } = run.host.job;
  if (abortReason === undefined) return isOver;
  return 'error' in ending || (attempt.hasTakenSignal && !(hasUndo && endsJob(run, abortReason)));
}

/** Whether an abort leaves the job no further attempt. */
function endsJob({ host: { job, settings } }: StepRun, reason: StoreJobsError): boolean {
  if (reason.code !== 'job_timed_out') return reason.code === 'job_cancelled';
  const attempt = job.attempt - (job.meta?.spent ?? 0);
  return nextDelayMs([job.served.loaded.plugin.retry, settings.retry], attempt, reason) === undefined;
}

/** Decides by the same rules as for a job, and logs the failure. */
export function failureOf(
  run: StepRun,
  { id, attempt }: StepAttempt,
  thrown: unknown,
  retry: StepOptions['retry'],
): Failure {
  const { job, settings } = run.host;
  const { plugin, name: jobType } = job.served.loaded;
  const error = storableError(thrown, job.secrets);
  const { retryable, retryLaterMs } = wishesOf(thrown);
  const putOffMs =
    clampDelay(retryLaterMs) ?? (retryable !== false && isOutage(thrown) ? afterOutageMs() : undefined);
  judgePutOff(job, thrown);
  if (putOffMs !== undefined) return { error, attempts: attempt - 1, delayMs: Math.ceil(putOffMs) };

  const isHeld = judgeFailure(job, thrown, error);
  const delayMs = isHeld ? 0 : nextDelayMs([retry, plugin.retry, settings.retry], attempt, thrown);
  const fields = {
    tenantId: job.tenantId,
    jobType,
    jobId: `${job.id}`,
    step: id.name,
    attempt,
    error,
    delayMs,
  };
  const what = id.isUndo ? 'The undo of a step' : 'A step';
  if (isHeld) {
    settings.logger.warn(fields, `${what} failed, and waits for its integration`);
    return { error, attempts: attempt - 1, delayMs, isHeld };
  }
  if (delayMs !== undefined) settings.logger.warn(fields, `${what} failed, and will be tried again`);
  else settings.logger[id.isUndo ? 'error' : 'warn'](fields, `${what} failed`);
  return { error, attempts: attempt, delayMs: delayMs && Math.ceil(delayMs) };
}
