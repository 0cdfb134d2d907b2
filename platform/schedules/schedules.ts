import type { JobSchedule } from '../contract/job-schedule.js';
import type { JobState } from '../contract/job.js';
import type { SkipCause, StopCause } from '../contract/schedule-service.js';
import type { Hint } from '../database/hint.js';
import type { Session } from '../database/session.js';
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

/** A store's schedules, or just the one with this id. Null for an unknown store. */
export function listSchedules(
  session: Session,
  tenantId: string,
  id?: string,
): Promise<ListedSchedule[] | null> {
  return session.call('list_schedules', tenantId, id);
}

/** False if the schedule is gone, or a revision is given and it is at another. */
export async function changeSchedule(
  session: Session,
  { tenantId, id }: ScheduleRow,
  revision: number | undefined,
  change: ScheduleChange,
): Promise<boolean> {
  const done = await session.call<boolean>('change_schedule', tenantId, id, revision, JSON.stringify(change));
  session.announce([['schedules']]);
  return done;
}

/** Adds or updates a named schedule. False for an unknown store. */
export async function putSchedule(
  session: Session,
  { tenantId, id, type, base, data }: Pick<ScheduleRow, 'tenantId' | 'id' | 'type' | 'base' | 'data'>,
): Promise<boolean> {
  const done = await session.call<true | null>(
    'put_schedule',
    tenantId,
    id,
    type,
    JSON.stringify(base),
    data,
  );
  session.announce([['schedules']]);
  return done === true;
}

/** False if the store has no such named schedule. */
export function removeSchedule(session: Session, tenantId: string, id: string): Promise<boolean> {
  return session.call('remove_schedule', tenantId, id);
}

/** Null if the schedule is gone. */
export async function triggerSchedule(
  session: Session,
  { tenantId, id }: ScheduleRow,
  { triggers, inProcess }: { triggers: number | undefined; inProcess: boolean },
): Promise<{ jobId: string | null } | null> {
  type Answer = { jobId: string | null; hints: Hint[] } | null;
  const answer = await session.call<Answer>('trigger_schedule', tenantId, id, triggers, inProcess);
  if (answer) session.announce(answer.hints);
  return answer;
}
