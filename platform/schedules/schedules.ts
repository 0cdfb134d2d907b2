import type { JobSchedule } from '../contract/job-schedule.js';
import type { JobState } from '../contract/job.js';
import type { ScheduleOwner, SkipCause, StopCause } from '../contract/schedule-service.js';
import { defineRoutine } from '../database/define-routine.js';
import type { StoredType } from '../plugins/job-types.js';
import type { Position } from './first-run.js';
import type { Span } from './spans.js';

type OfItsType = Pick<StoredType, 'name' | 'description' | 'recurring' | 'minIntervalMs' | 'files'>;

/** A schedule as it is stored. Times are milliseconds since the epoch. */
export interface ScheduleRow extends OfItsType, Omit<Position, 'dueAt' | 'zoneChange'> {
  id: string;
  tenant: number;
  tenantId: string;
  timeZone: string;
  type: number;
  jobTypeId: string;
  owner: ScheduleOwner | null;
  label: string | null;
  /** The default of a named schedule. Null for a plugin's own. */
  base: JobSchedule | null;
  override: JobSchedule | null;
  data: string;
  dataVersion: number;
  secretFields: string[];
  revision: number;
  triggers: number;
  /** How long ago an in-process job was triggered. An age, as the node's clock may differ from the database's. */
  triggeredMsAgo: number | null;
  stoppedBy: StopCause | null;
  paused: boolean;
  pausedUntil: number | null;
  /** The next run if `planned`, or else the time after which to look for it. Null while the schedule is stopped. */
  dueAt: number | null;
  /** Oldest first. A queued schedule has at most one, which a change of zone has ended. */
  pastSpans: Span[] | null;
  lastRunAt: number | null;
  lastJobId: string | null;
  skips: number;
  lastSkippedAt: number | null;
  lastSkipCause: SkipCause | null;
  error: string | null;
}

/** The latest run of an in-process job on one node. */
export interface NodeRun {
  startedAt: number;
  finishedAt: number | null;
  skips: number;
  error: string | null;
}

/** A schedule, with what has become of its runs. */
export interface ListedSchedule {
  row: ScheduleRow;
  now: number;
  served: boolean;
  lastJob: { id: string; state: JobState; error: string | null; retryAt: number | null } | null;
  nodeRuns: (NodeRun & { node: string })[];
}

/** An edit of a schedule. An absent field stays as it is. `pausedUntil` is an ISO time or `infinity`. */
export interface ScheduleChange {
  override?: JobSchedule | null;
  pausedUntil?: string | null;
}

const ONE_SCHEDULE = { tenantId: 'text', id: 'text' } as const;

/** A store's schedules, or just the one with this id. Null for an unknown store. */
export const listSchedules = defineRoutine('list_schedules', { tenantId: 'tenant', id: 'text?' }).returning<
  ListedSchedule[] | null
>();

/** Applies a {@link ScheduleChange}. Null if the schedule is gone, or is no longer at `revision`. */
export const changeSchedule = defineRoutine('change_schedule', {
  ...ONE_SCHEDULE,
  revision: 'int?',
  change: 'jsonb',
}).returningHints();

/** Adds or updates a named schedule. Null for an unknown store. */
export const putSchedule = defineRoutine('put_schedule', {
  ...ONE_SCHEDULE,
  type: 'int',
  base: 'jsonb',
  data: 'text',
  dataVersion: 'int',
  owner: 'text?',
  label: 'text?',
}).returning<true | null>({ announce: () => [['schedules']] });

/** Removes a named schedule. False if the store has none with this id. */
export const removeSchedule = defineRoutine('remove_schedule', ONE_SCHEDULE).returning<boolean>();

/** Whether a trigger made a run, brought forward one that was waiting, or found one on its way. */
export type TriggerEffect = 'started' | 'hurried' | 'nothing';

/** Runs a schedule now, and gives the job that does it. Null if the schedule is gone. */
export const triggerSchedule = defineRoutine('trigger_schedule', {
  ...ONE_SCHEDULE,
  triggers: 'int?',
  inProcess: 'boolean',
}).returningWithHints<{ jobId: string | null; did: TriggerEffect } | null>();
