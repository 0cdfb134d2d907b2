import type { StoreJobsError } from '../../contract/errors.js';
import type { StepKind } from '../../contract/steps.js';
import type { LoadedType } from '../../plugins/registry.js';
import type { JobMeta } from '../../queue/job-meta.js';
import type { Secrets } from '../../support/secrets.js';
import type { Limits } from '../interruption.js';
import type { Outcome, OutcomeSettings } from '../outcome.js';
import type { JudgedRun } from '../verdict.js';
import type { StepAttempt, WorkEnding } from './step-attempt.js';
import type { RunSettings } from '../run-settings.js';
import type { StepStore } from './step-store.js';

/** One call of `step`, until the job has been given its outcome. */
export interface StepCall {
  readonly name: string;
  readonly kind: StepKind;
  /** Whether it was made in a transaction of the job's own, which a promise that never settles would leave open. */
  readonly holdsTransaction: boolean;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
}

/** The settings that steps depend on. */
export interface StepSettings extends OutcomeSettings, Limits {}

/** The run of a stored job, as its steps see it. */
export interface SteppedJob extends JudgedRun {
  readonly id: number;
  readonly tenantId: string;
  readonly attempt: number;
  readonly meta: JobMeta | undefined;
  readonly served: { readonly loaded: LoadedType; readonly secretFields: readonly string[] };
  readonly secrets: Secrets;
  readonly settings: RunSettings | undefined;
  readonly abortReason: StoreJobsError | undefined;
  readonly isOver: boolean;
  /** When it started, if a job server is running it. */
  readonly since?: number;
  /** For a job whose code runs elsewhere: resolves when every call that the code can make so far has arrived. */
  readonly catchUp: (() => Promise<void>) | undefined;
  addSecrets(secrets: Secrets): void;
  abort(reason: StoreJobsError): void;
}

/** What the steps of one run work with. */
export interface StepHost {
  readonly job: SteppedJob;
  readonly store: StepStore;
  readonly settings: StepSettings;
  /** Calls a step's work through the host's middleware. */
  through(attempt: StepAttempt, work: () => unknown): unknown;
  /** Ends the run as its code has, or with an outcome in place of that. The first call counts. */
  end(how: WorkEnding | { readonly outcome: Outcome }): void;
}
