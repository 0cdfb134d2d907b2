import type { Knex } from 'knex';
import type { InvokeOptions, StepKind } from '../../contract/steps.js';
import type { Asked, StepRow, UndoState } from '../../queue/job-steps.js';
import type { StoredError } from '../../queue/stored-error.js';

/** The longest that a step may sleep or wait. */
export const LONGEST_WAIT_MS = 366 * 24 * 3_600_000;

/** A step as it is stored. Times are milliseconds since the epoch, on the store's clock. */
export interface StoredStep {
  readonly name: string;
  /** `linger` is no step of the job's own: see `workflows/steps/lingering.sql`. */
  readonly kind: StepKind | 'linger';
  /** The order in which the job began it. */
  readonly no: number;
  /** The order in which the job was given its outcome. Null until it has one. */
  readonly turn: number | null;
  /** How often it has been done anew after it had finished. */
  readonly round: number;
  /** `reset` means that it is to be done again, as if for the first time. */
  readonly state: StepRow['state'] | 'reset';
  readonly attempts: number;
  readonly result: string | null;
  readonly error: StoredError | null;
  readonly wakeAt: number | null;
  readonly undo: UndoState | null;
  readonly undoAttempts: number | null;
  readonly data: string | null;
}

/** How an attempt at a step's work has gone. */
export interface StepWrite {
  readonly name: string;
  readonly no: number;
  readonly state: 'running' | 'retrying' | 'succeeded' | 'failed';
  readonly attempts: number;
  readonly ranMs: number;
  /** The result's JSON if it has succeeded, otherwise the error's, or nothing. */
  readonly detail: string;
  /** Once it has succeeded or failed. */
  readonly turn: number | undefined;
  /** Until the next attempt. */
  readonly delayMs: number | undefined;
  readonly isUndoable: boolean;
}

/** How an attempt at a step's undo has gone. */
export interface UndoWrite {
  readonly name: string;
  readonly undo: UndoState;
  readonly attempts: number;
  readonly delayMs?: number | undefined;
  /** JSON. */
  readonly error?: string;
}

/** What a wait is, apart from its place among the steps. It ends after `delay`, or at `until`. */
export interface WaitRequest {
  readonly kind: Exclude<StepKind, 'run'>;
  readonly delay?: number;
  readonly until?: number;
  readonly asked?: Asked;
  readonly invocation?: { readonly job: unknown; readonly data: unknown; readonly options: InvokeOptions };
}

/** A wait that is beginning. `beganAfter` is how many outcomes the job had been given, in this run and before. */
export type NewWait = WaitRequest & {
  readonly name: string;
  readonly no: number;
  readonly beganAfter: number;
};

/**
 * The answer to a write. It was made if the attempt is `held`, or `cancelled` and still held. Otherwise the job is `lost` to
 * another node, or the write was `outdated` by one whose answer had not come back.
 */
export interface Receipt {
  readonly fence: 'held' | 'cancelled' | 'lost' | 'outdated';
  readonly now: number;
}

/** Where one run's steps are kept. A call outside a transaction is repeated until it gets through or the run is over. */
export interface StepStore {
  /** Gives `turn` to the waits that have ended, and returns those. With null, it returns all of the job's steps. */
  collect(turn: number | null): Promise<Receipt & { steps: StoredStep[] }>;
  write(step: StepWrite): Promise<Receipt>;
  /** Must come before a transaction in which a step is to be written. */
  prepareForTransaction(): Promise<Receipt>;
  /** Rejects, and keeps the transaction from committing, if the job has been lost. */
  writeIn(transaction: Knex.Transaction, step: StepWrite): Promise<Receipt>;
  writeUndo(undo: UndoWrite): Promise<Receipt>;
  begin(wait: NewWait): Promise<Receipt & { wakeAt: number }>;
  /** The secret fields of a job type that a step invokes, as far as they are known without a query. */
  secretFieldsOf(job: unknown): readonly string[];
  /** Wakes the job if it is parked, and has its later runs stay this long before they park. */
  linger(ms: number): void;
  /** Wakes the job if it is parked, and counts the death of the process that its code was in. */
  cutOff?(): void;
}
