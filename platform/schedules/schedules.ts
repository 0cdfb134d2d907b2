import type { JobSchedule } from '../contract/job-schedule.js';
import type { JobState } from '../contract/job.js';
import type { SkipCause, StopCause } from '../contract/schedule-service.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Hint } from '../database/hint.js';
import type { Recurrence } from '../plugins/job-types.js';

/** A schedule as it is stored. Times are milliseconds since the epoch. */
export interface ScheduleRow {
  id: string;
  tenant: number;
  tenantId: string;
  timeZone: string;
  type: number;
  jobTypeId: string;
  name: string;
  description: string;
  recurring: Recurrence | null;
  /** The default of a schedule that code added. Null for a plugin's own. */
  base: JobSchedule | null;
  override: JobSchedule | null;
  data: string;
  secretFields: string[];
  revision: number;
  triggers: number;
  /** Only for an in-process job. An age, so that the node's clock need not agree with the database's. */
  triggeredMsAgo: number | null;
  stoppedBy: StopCause | null;
  paused: boolean;
  pausedUntil: number | null;
  /** Null while the schedule is stopped. Unless `planned`, the next run is the first one after this. */
  dueAt: number | null;
  planned: boolean;
  lastRunAt: number | null;
  lastJobId: string | null;
  skips: number;
  lastSkippedAt: number | null;
  lastSkipCause: SkipCause | null;
  error: string | null;
}

/** A schedule, with what has become of its runs. */
export interface ListedSchedule {
  row: ScheduleRow;
  now: number;
  served: boolean;
  lastJob: { state: JobState; error: string | null } | null;
  nodeRuns: {
    node: string;
    startedAt: number;
    finishedAt: number | null;
    skips: number;
    error: string | null;
  }[];
}

/** An absent field stays as it is. `pausedUntil` is an ISO time or `infinity`. */
export interface ScheduleChange {
  override?: JobSchedule | null;
  pausedUntil?: string | null;
}

const ONE_SCHEDULE = { tenantId: 'text', id: 'text' } as const;

/** A store's schedules, or just the one with this id. Null for an unknown store. */
export const listSchedules = defineRoutine('list_schedules', { tenantId: 'text', id: 'text?' }).returning<
  ListedSchedule[] | null
>();

/** False if the schedule is gone, or a revision is given and it is at another. */
export const changeSchedule = defineRoutine('change_schedule', {
  ...ONE_SCHEDULE,
  revision: 'int?',
  change: 'jsonb',
}).returning<boolean>({ announce: () => [['schedules']] });

/** Adds or updates a named schedule. Null for an unknown store. */
export const putSchedule = defineRoutine('put_schedule', {
  ...ONE_SCHEDULE,
  type: 'int',
  base: 'jsonb',
  data: 'text',
}).returning<true | null>({ announce: () => [['schedules']] });

/** False if the store has no such named schedule. */
export const removeSchedule = defineRoutine('remove_schedule', ONE_SCHEDULE).returning<boolean>();

/** Null if the schedule is gone. */
export const triggerSchedule = defineRoutine('trigger_schedule', {
  ...ONE_SCHEDULE,
  triggers: 'int?',
  inProcess: 'boolean',
}).returning<{ jobId: string | null; hints: Hint[] } | null>({ announce: (run) => run?.hints ?? [] });
