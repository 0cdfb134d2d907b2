import type { Dictionary, StringValues } from './dictionary.js';
import type { JobContext } from './job-context.js';
import type { AnyJobRef, JobRef } from './job-ref.js';
import type { JobSchedule } from './job-schedule.js';
import type { JobState } from './job.js';

/** Why an occurrence made no job: the last run was still going, or nothing was up when it was due. */
export type SkipCause = 'overlap' | 'missed';

/**
 * What stops a schedule apart from a pause: its store is suspended, its plugin is disabled there, or it is the store's
 * own and merchants may no longer run its job.
 */
export type StopCause = 'suspended' | 'disabled' | 'forbidden';

/** Whose a schedule is that was added in the admin. It is an operator's if merchants could not have added it. */
export type ScheduleOwner = 'store' | 'operator';

/** The latest run of an in-process job on one node. */
export interface NodeRun {
  readonly node: string;
  readonly startedAt: Date;
  readonly finishedAt: Date | undefined;
  readonly skips: number;
  /** While a run is going, the error of the one before it. */
  readonly error: string | undefined;
}

/** One of a store's schedules. */
export interface ScheduleInfo {
  /** The job's type ID for a plugin's own schedule, or the id given to `addOrUpdate`. One with an owner gets a random id. */
  readonly id: string;
  readonly jobTypeId: string;
  readonly name: string;
  readonly description: string;
  /** None for a plugin's own schedule, or one that code added. */
  readonly owner: ScheduleOwner | undefined;
  /** The name that its owner gave it. */
  readonly label: string | undefined;
  readonly context: JobContext;
  /** The schedule in effect. */
  readonly schedule: JobSchedule;
  readonly defaultSchedule: JobSchedule;
  readonly isOverridden: boolean;
  /** The store's override, if the plugin's `editable` or `minIntervalMs` now forbids it. The default then applies. */
  readonly ignoredOverride: JobSchedule | undefined;
  readonly editable: boolean;
  readonly minIntervalMs: number;
  /** The zone that the schedule is read in. */
  readonly timeZone: string;
  /** Give this to `nextRuns` to preview an interval as the scheduler will run it. */
  readonly spreadKey: string;
  readonly data: Dictionary;
  /** The plugin's `dataVersion` when `data` was given. */
  readonly dataVersion: number;
  /** The fields of `data` to mask before showing it. */
  readonly secretFields: readonly string[];
  readonly stoppedBy: StopCause | undefined;
  readonly paused: boolean;
  readonly pausedUntil: Date | undefined;
  /** None while the schedule is paused for good, its plugin is disabled or its store is suspended. */
  readonly nextRunAt: Date | undefined;
  /** If a change of the store's zone has put the last occurrence in the future: when the new clock shows its time. */
  readonly alreadyRanFor: Date | undefined;
  readonly lastRunAt: Date | undefined;
  readonly lastJobId: string | undefined;
  /** For an in-process job, `failed` if the last run on any node failed. */
  readonly lastState: JobState | undefined;
  /** The last run's latest error, unless that run has succeeded. */
  readonly lastError: string | undefined;
  /** When the last run is due to be tried again, if it is waiting for that. */
  readonly retryAt: Date | undefined;
  /** How many times occurrences have been skipped. An outage counts once. */
  readonly skips: number;
  readonly lastSkippedAt: Date | undefined;
  readonly lastSkipCause: SkipCause | undefined;
  /** Why the stored schedule cannot be evaluated, if it cannot. */
  readonly error: string | undefined;
  /** Whether any live node runs this job type. */
  readonly served: boolean;
  /** For an in-process job, each node's latest run. */
  readonly nodeRuns: readonly NodeRun[];
  /** Goes up with each edit. */
  readonly revision: number;
  /** Goes up with each run that `trigger` starts. */
  readonly triggers: number;
}

/** Refuses an edit, with `schedule_changed`, if someone else has edited since this revision was read. */
export interface IfUnchanged {
  ifRevision?: number | undefined;
}

/** Reads and changes one store's schedules. A schedule is named by its plugin, or by its own id. */
export interface ScheduleService {
  list(): Promise<ScheduleInfo[]>;
  get(schedule: AnyJobRef): Promise<ScheduleInfo | undefined>;
  /** Overrides the default for this store. Saving never starts a run. */
  set(schedule: AnyJobRef, to: JobSchedule, options?: IfUnchanged): Promise<ScheduleInfo>;
  /** Goes back to the default. */
  reset(schedule: AnyJobRef, options?: IfUnchanged): Promise<ScheduleInfo>;
  /** Occurrences that fall in a pause are not made up for. A run whose retry would fall in it ends as failed. */
  pause(
    schedule: AnyJobRef,
    options?: IfUnchanged & { until?: Date | string | undefined },
  ): Promise<ScheduleInfo>;
  resume(schedule: AnyJobRef, options?: IfUnchanged): Promise<ScheduleInfo>;
  /**
   * Runs it now, and resolves to the job's id; an in-process job has none. If the last run is still going, or
   * `ifTriggers` shows that someone has triggered it since, that run stands for this one. In a suspended store,
   * or with the plugin disabled, the job is held; an in-process run cannot be, and is refused.
   */
  trigger(schedule: AnyJobRef, options?: { ifTriggers?: number | undefined }): Promise<string | undefined>;
  /** Adds a schedule of your own for any queued job, or changes it. Repeating a call changes nothing. */
  addOrUpdate<Data extends StringValues<Data> = Dictionary>(
    id: string,
    job: JobRef<Data>,
    schedule: JobSchedule,
    ...data: {} extends Data ? [data?: NoInfer<Data>] : [data: NoInfer<Data>]
  ): Promise<void>;
  /** Removes a schedule that `addOrUpdate` made. False if there is none. */
  remove(id: string): Promise<boolean>;
}
