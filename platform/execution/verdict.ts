import { isStoreJobsError } from '../contract/errors.js';
import type { Integration } from '../contract/integration.js';
import type { StoredError } from '../queue/stored-error.js';
import { clampDelay, wishesOf } from './backoff.js';

/** How many different jobs must fail in a row to open a breaker, unless the integration says otherwise. */
export const DEFAULT_FAILURES = 5;

/** What an attempt has shown of the other side of its job's integration. `worker/breaker.sql` acts on it. */
export type Verdict =
  | { readonly kind: 'worked' }
  /** `failures` is how many in a row open the breaker. */
  | { readonly kind: 'failed'; readonly error: string; readonly failures: number }
  | { readonly kind: 'rejected'; readonly error: string }
  | { readonly kind: 'putOff'; readonly delayMs: number };

/** Ends the message of an error that has cost its job no attempt. */
export const NOT_COUNTED = ' The attempt was not counted.';

export const WORKED: Verdict = { kind: 'worked' };

/** A run, as its integration's breaker sees it. */
export interface JudgedRun {
  readonly served: { readonly loaded: { readonly plugin: { readonly integration?: Integration } } };
  /** Whether it is a probe, or was under way when its integration was held. */
  readonly isExcused: boolean;
  verdict: Verdict | undefined;
}

/** Of the platform's own errors, these are the ones that the other side can cause. */
const isTimeout = (error: unknown) =>
  isStoreJobsError(error, 'job_timed_out') || isStoreJobsError(error, 'step_timed_out');

function isOwnFault(thrown: unknown): boolean {
  try {
    return isStoreJobsError(thrown) && !isTimeout(thrown);
  } catch {
    // Anything can be thrown, and its getters can throw.
    return false;
  }
}

/** Notes a run's wish that its whole integration be put off, if the error is one. */
export function judgePutOff(run: JudgedRun, thrown: unknown): void {
  const { retryLaterMs, retryLaterScope } = wishesOf(thrown);
  const delayMs = clampDelay(retryLaterMs);
  if (delayMs === undefined || retryLaterScope !== 'integration') return;
  if (run.served.loaded.plugin.integration) run.verdict = { kind: 'putOff', delayMs };
}

/** Notes what the failure of a job or a step shows. True if it is to use no attempt, which is then added to `error`. */
export function judgeFailure(run: JudgedRun, thrown: unknown, error: StoredError): boolean {
  const { integration } = run.served.loaded.plugin;
  if (!integration) return false;
  const { retryable, settingsRejected } = wishesOf(thrown);
  if (settingsRejected === true) {
    run.verdict = { kind: 'rejected', error: error.message };
  } else {
    const { breaker = {} } = integration;
    if (breaker === false || retryable === false || isOwnFault(thrown)) return false;
    if (run.verdict?.kind !== 'rejected' && run.verdict?.kind !== 'putOff')
      run.verdict = { kind: 'failed', error: error.message, failures: breaker.failures ?? DEFAULT_FAILURES };
    if (!run.isExcused) return false;
  }
  error.message += `${/[.!?]$/.test(error.message) ? '' : '.'}${NOT_COUNTED}`;
  return true;
}

/** Notes that a step has succeeded. That does not outweigh the failure of another in the same run. */
export function judgeStepSuccess(run: JudgedRun): void {
  if (run.served.loaded.plugin.integration) run.verdict ??= WORKED;
}
