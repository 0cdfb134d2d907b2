import type { Knex } from 'knex';
import type { Dictionary, StringValues } from './dictionary.js';
import type { EventFilter } from './events.js';
import type { ScheduleOptions } from './job-options.js';
import type { DataAndOptions, JobRef } from './job-ref.js';
import type { RetryPolicy } from './retry-policy.js';

/** What the work of a step, or its undo, gets. */
export interface StepContext {
  /** The same for every attempt at this step of this job, until the step has been undone or is retried from. */
  readonly idempotencyKey: string;
  /** Aborts when the step times out, or when the job's own signal does. */
  readonly signal: AbortSignal;
  /** 1 on the first run. A run that a deploy or a crash cut short does not count. */
  readonly attempt: number;
  /** The transaction that the step commits with, if it has the option `transaction`. An undo has none. */
  readonly transaction: Knex.Transaction;
}

/** The options of `step.run`. */
export interface StepOptions<Result = unknown> {
  /** For the step and for its undo. The job's own policy is the default. */
  readonly retry?: RetryPolicy | undefined;
  /** After this long the step's signal aborts and the attempt counts as failed. */
  readonly timeoutMs?: number | undefined;
  /** Runs if the step has finished, and the job then fails for good or is cancelled. */
  readonly undo?: ((result: Result, context: StepContext) => unknown) | undefined;
  /**
   * Makes the step finish if and only if a transaction commits. Given Knex itself, each attempt gets a transaction of
   * its own. An open transaction is used as it is, and the step must be the last thing in it.
   */
  readonly transaction?: Knex | Knex.Transaction | undefined;
}

/** The options of `step.keepUndo`. */
export type KeptUndo<Result = unknown> = Pick<StepOptions, 'retry' | 'timeoutMs'> & {
  readonly undo: (result: Result, context: StepContext) => unknown;
};

/** An event that a job waits for: a subscription, and the values that fields of its data must have. */
export type WantedEvent = EventFilter & { readonly match?: Readonly<Dictionary> | undefined };

/** The event that answered a wait. */
export interface AwaitedEvent<Data = Dictionary> {
  readonly id: string;
  readonly routingKey: string;
  readonly headers: Readonly<Dictionary>;
  readonly data: Data;
}

/** A person's answer to an approval. */
export interface Decision {
  readonly approved: boolean;
  /** Who decided. */
  readonly by: string;
  readonly comment?: string | undefined;
}

/** The options of a wait. */
export interface WaitOptions {
  /** After this long the wait gives `undefined`. A year by default, and at most. */
  readonly timeoutMs?: number | undefined;
}

/** The options of `step.invoke`. */
export type InvokeOptions = Pick<
  ScheduleOptions,
  'runAt' | 'runAtLocal' | 'delayMs' | 'priority' | 'key' | 'onDuplicate' | 'orderKey' | 'onFailure'
>;

/**
 * A job's durable steps. Each has a name of its own within the job. A job that waits leaves memory, and runs from the
 * top when it wakes, with its finished steps answered from storage.
 */
export interface Steps {
  /** Does some work once, and gives its result after a trip through JSON. Rejects with a `StepError` if it fails for good. */
  run<Result>(
    name: string,
    work: (context: StepContext) => Result | PromiseLike<Result>,
    options?: StepOptions<NoInfer<Result>>,
  ): Promise<Result>;

  /**
   * Gives the undo of a step that a deploy has dropped, renamed or moved behind a wait, for the jobs that did it before.
   * Call it at the top of the job. It is no step itself, and comes before the `undo` of a step with that name.
   */
  keepUndo<Result = unknown>(name: string, options: KeptUndo<Result>): Promise<void>;

  /** Waits for a number of milliseconds or until a time, up to a year. */
  sleep(name: string, until: number | Date): Promise<void>;

  /** Gives the first such event that was published since the job was scheduled and has answered none of its other waits. */
  waitForEvent<Data = Dictionary>(
    name: string,
    wanted: WantedEvent | readonly WantedEvent[],
    options?: WaitOptions,
  ): Promise<AwaitedEvent<Data> | undefined>;

  /** Asks a question in the admin, and gives the answer. */
  waitForApproval(
    name: string,
    options: WaitOptions & { readonly question: string },
  ): Promise<Decision | undefined>;

  /** Schedules another job, and gives its result. Rejects with a `StepError` if that fails or is cancelled. */
  invoke<Data extends StringValues<Data> = Dictionary, Result = unknown>(
    name: string,
    job: JobRef<Data, Result>,
    ...rest: DataAndOptions<Data, InvokeOptions>
  ): Promise<Result>;
}

/** The calls of {@link Steps} that make a step. */
export const STEP_KINDS = ['run', 'sleep', 'event', 'approval', 'invoke'] as const;
export type StepKind = (typeof STEP_KINDS)[number];

/**
 * `running` shows once a step has taken a quarter of a second. `retrying` is the pause between attempts. `cancelled`
 * means that the step was cut short, or that the job ended without it. `undoing` means that its undo is being retried.
 */
export const STEP_STATES = [
  'running',
  'waiting',
  'retrying',
  'succeeded',
  'failed',
  'timedOut',
  'cancelled',
  'undoing',
  'undone',
  'undoFailed',
] as const;
export type StepState = (typeof STEP_STATES)[number];

/** One step of a stored job. */
export interface JobStep {
  readonly name: string;
  readonly kind: StepKind;
  readonly state: StepState;
  /** How many attempts have started. A wait has one. */
  readonly attempts: number;
  /** What the job was given. */
  readonly result: unknown;
  /** The message of the latest error, of the step or of its undo, unless that has since succeeded. */
  readonly error: string | undefined;
  readonly startedAt: Date;
  readonly endedAt: Date | undefined;
  /** When a sleep ends, a wait times out or the next attempt is due. */
  readonly until: Date | undefined;
  /** When its undo succeeded, or failed for good. */
  readonly undoEndedAt: Date | undefined;
  /** What an approval asks. */
  readonly question: string | undefined;
  /** What a wait for an event accepts. */
  readonly wanted: readonly WantedEvent[] | undefined;
  /** The job that it invoked. */
  readonly jobId: string | undefined;
}
