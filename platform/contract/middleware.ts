import type { Dictionary } from './dictionary.js';
import type { EventEnvelope } from './events.js';
import type { JobData } from './plugin.js';

/** A call that is about to store jobs. A `publish` is one call, whatever jobs it will make. */
export interface ScheduleCall {
  readonly tenantId: string;
  /** `undefined` for a `publish`. */
  readonly jobTypeId: string | undefined;
  /** The job's name, or the event's routing key. */
  readonly name: string;
  /** Only for a `publish`. */
  readonly event?: Omit<EventEnvelope, 'id'>;
  /** The data of each job, or of the one event. */
  readonly data: readonly Readonly<Dictionary>[];
  /** Whatever is put here before `next` is stored with the jobs, and is their `context` when they run. */
  readonly context: Dictionary;
}

/** An attempt that is about to run. */
export interface JobRun {
  readonly jobTypeId: string;
  readonly name: string;
  readonly jobData: JobData;
  /** Masks the values of the job's secret fields, for text that the host logs or sends elsewhere. */
  readonly mask: (text: string) => string;
}

/** An attempt at a step's work, or at its undo, that is about to run. */
export interface StepRun extends JobRun {
  readonly step: string;
  readonly attempt: number;
  readonly isUndo: boolean;
}

/** The host's own code around scheduling and running. Each hook calls `next` once and returns what it gives. */
export interface Middleware {
  /**
   * `next` resolves to the jobs' ids. Throwing before it refuses the call. An alert or a broker's message is then
   * tried again, unless the error is a `NonRetryableError`.
   */
  schedule?(call: ScheduleCall, next: () => Promise<string[]>): Promise<string[]>;
  /**
   * `next` resolves to the job's result, or rejects with its error. If the job leaves memory to wait, or has been undone,
   * it resolves to `undefined`.
   */
  execute?(run: JobRun, next: () => Promise<unknown>): unknown;
  /** `next` resolves to the step's result, or rejects with its error. A step that is answered from storage is not seen. */
  step?(run: StepRun, next: () => Promise<unknown>): unknown;
}
