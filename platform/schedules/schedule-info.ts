import { NextRunCache } from '../calendar/next-run-cache.js';
import { runAfterOf } from '../calendar/next-runs.js';
import { ZoneClock } from '../calendar/zone-clock.js';
import type { Dictionary } from '../contract/dictionary.js';
import { messageOf } from '../contract/errors.js';
import { JobContext } from '../contract/job-context.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import type { ScheduleInfo } from '../contract/schedule-service.js';
import { runsInProcess } from '../plugins/registry.js';
import { optionalDate } from '../support/time.js';
import { boundsOf, effectiveSchedule, spreadKeyOf } from './effective-schedule.js';
import { firstRun } from './first-run.js';
import { inProcessPlan } from './in-process-plan.js';
import type { ListedSchedule, ScheduleRow } from './schedules.js';

type LastRun = Pick<ScheduleInfo, 'lastRunAt' | 'lastState' | 'lastError' | 'retryAt' | 'skips'>;

/** Whether web nodes run this schedule. A named schedule always goes through the queue. */
export function isInProcess(row: ScheduleRow): boolean {
  return row.base === null && runsInProcess(row);
}

interface Evaluated {
  schedule: JobSchedule;
  next?: number;
  alreadyRanFor?: number | undefined;
  error?: string;
}

/** The schedule in effect and its next run, or why there is none. */
function evaluate(row: ScheduleRow, now: number): Evaluated {
  let schedule = row.override ?? row.base ?? row.recurring!.schedule;
  try {
    schedule = effectiveSchedule(row);
    const runAfter = runAfterOf(schedule, row.timeZone, spreadKeyOf(row.tenantId, row.id));
    const plan = isInProcess(row) ? inProcessPlan(row, now, new NextRunCache()) : undefined;
    const { lastWallTime } = plan ?? row;
    const last = lastWallTime === null ? now : new ZoneClock(row.timeZone).firstInstantOf(lastWallTime);
    const known = { schedule, alreadyRanFor: last > now ? last : undefined };
    if (row.dueAt === null) return known;
    if (plan) return { ...known, next: plan.runAfter(now) };
    const position = { ...row, dueAt: row.dueAt, zoneChange: row.pastSpans?.[0] ?? null };
    return { ...known, next: firstRun(schedule, row.timeZone, runAfter, position) };
  } catch (error) {
    return { schedule, error: messageOf(error) };
  }
}

function lastQueuedRun({ row, lastJob }: ListedSchedule): LastRun {
  return {
    lastRunAt: optionalDate(row.lastRunAt),
    lastState: lastJob?.state,
    lastError: lastJob?.error ?? undefined,
    retryAt: optionalDate(lastJob?.retryAt ?? null),
    skips: row.skips,
  };
}

/** Sums up the nodes' latest in-process runs. A failure on any node shows, however recently the others succeeded. */
function lastInProcessRun({ nodeRuns }: ListedSchedule): LastRun {
  const runs = nodeRuns.toSorted((a, b) => b.startedAt - a.startedAt);
  const lastError = runs.find((run) => run.error !== null)?.error ?? undefined;
  let lastState: LastRun['lastState'];
  if (lastError !== undefined) lastState = 'failed';
  else if (runs.some((run) => run.finishedAt === null)) lastState = 'processing';
  else if (runs.length > 0) lastState = 'succeeded';
  const skips = runs.reduce((sum, run) => sum + run.skips, 0);
  return {
    lastRunAt: optionalDate(runs[0]?.startedAt ?? null),
    lastState,
    lastError,
    retryAt: undefined,
    skips,
  };
}

/** A stored schedule as callers see it. */
export function scheduleInfo(listed: ListedSchedule): ScheduleInfo {
  const { row, now, served, nodeRuns } = listed;
  const { schedule, next, alreadyRanFor, error } = evaluate(row, now);
  const isOverridden = schedule === row.override;
  return {
    id: row.id,
    jobTypeId: row.jobTypeId,
    name: row.name,
    description: row.description,
    owner: row.owner ?? undefined,
    label: row.label ?? undefined,
    context: isInProcess(row) ? JobContext.InProcess : JobContext.Service,
    schedule,
    defaultSchedule: row.base ?? row.recurring!.schedule,
    isOverridden,
    ignoredOverride: isOverridden ? undefined : (row.override ?? undefined),
    ...boundsOf(row),
    timeZone: (schedule.kind !== 'interval' && schedule.timeZone) || row.timeZone,
    spreadKey: spreadKeyOf(row.tenantId, row.id),
    data: JSON.parse(row.data) as Dictionary,
    dataVersion: row.dataVersion,
    secretFields: row.secretFields,
    stoppedBy: row.stoppedBy ?? undefined,
    paused: row.paused,
    pausedUntil: optionalDate(row.pausedUntil),
    nextRunAt: optionalDate(next ?? null),
    alreadyRanFor: optionalDate(alreadyRanFor ?? null),
    ...(isInProcess(row) ? lastInProcessRun(listed) : lastQueuedRun(listed)),
    lastJobId: listed.lastJob?.id ?? row.lastJobId ?? undefined,
    lastSkippedAt: optionalDate(row.lastSkippedAt),
    lastSkipCause: row.lastSkipCause ?? undefined,
    error: error ?? row.error ?? undefined,
    served,
    nodeRuns: nodeRuns.map((run) => ({
      ...run,
      startedAt: new Date(run.startedAt),
      finishedAt: optionalDate(run.finishedAt),
      error: run.error ?? undefined,
    })),
    revision: row.revision,
    triggers: row.triggers,
  };
}
