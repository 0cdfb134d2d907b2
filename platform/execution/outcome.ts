import type { WorkDone } from '../contract/job.js';
import type { Logger } from '../contract/logger.js';
import type { RetryPolicy } from '../contract/plugin.js';

/** How an attempt ended. `worker/settle.sql` says what each kind does. */
export interface Outcome {
  readonly kind:
    'succeeded' | 'failed' | 'cancelled' | 'retry' | 'released' | `parked:${'sleep' | 'retry' | 'answer'}`;
  /** The result's JSON, the error's JSON, or nothing. */
  readonly detail: string;
  /** How long until the job is due again. If null, it keeps its time. For a parked job it is the time itself. */
  readonly delayMs: number | null;
  /** How far a run came whose signal had aborted. It is kept if the job ends as cancelled. */
  readonly workDone?: WorkDone;
}

/** The job goes back as it was, with the attempt unused. */
export const RELEASED: Outcome = { kind: 'released', detail: '', delayMs: null };
/** The job ends as cancelled. */
export const CANCELLED: Outcome = { kind: 'cancelled', detail: '', delayMs: null };
/** The job ends as succeeded, with no result. */
export const SUCCEEDED: Outcome = { kind: 'succeeded', detail: '', delayMs: null };

/** The settings that outcomes depend on. */
export interface OutcomeSettings {
  readonly retry: RetryPolicy;
  readonly maxDataBytes: number;
  readonly logger: Logger;
}
