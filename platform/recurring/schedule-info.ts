import { messageOf } from '../contract/errors.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import { type Dictionary, JobContext } from '../contract/plugin.js';
import type { ScheduleInfo } from '../contract/schedule-service.js';
import { runsInProcess } from '../plugins/registry.js';
import { optionalDate } from '../storage/find-job.js';
import type { ListedSchedule, ScheduleRow } from '../storage/schedules.js';
import { boundsOf, effectiveSchedule, spreadKeyOf } from './effective-schedule.js';
import { runAfterOf } from './plan-runs.js';

/** The schedule in effect and its next run, or why there is none. */
function evaluate(row: ScheduleRow, now: number): { schedule: JobSchedule; next?: number; error?: string } {
  let schedule = row.override ?? row.base ?? row.recurring!.schedule;
  try {
    schedule = effectiveSchedule(row);
    const runAfter = runAfterOf(schedule, row.timeZone, spreadKeyOf(row.tenantId, row.id));
    // In-process runs leave no mark on the row, and are never made up for.
    const next = runAfter(Math.max(row.dueAt ?? now, runsInProcess(row) ? now : 0));
    if (row.dueAt === null) return { schedule };
    return { schedule, next: row.planned ? row.dueAt : next };
  } catch (error) {
    return { schedule, error: messageOf(error) };
  }
}

/** A stored schedule as callers see it. */
export function scheduleInfo({ row, now, served, lastJob, nodeRuns }: ListedSchedule): ScheduleInfo {
  const { schedule, next, error } = evaluate(row, now);
  const latest = nodeRuns.toSorted((a, b) => b.startedAt - a.startedAt)[0];
  const latestState = latest && (latest.error === null ? 'succeeded' : 'failed');
  return {
    id: row.id,
    jobTypeId: row.jobTypeId,
    name: row.name,
    description: row.description,
    context: row.recurring?.context ?? JobContext.Service,
    schedule,
    defaultSchedule: row.base ?? row.recurring!.schedule,
    isOverridden: schedule === row.override,
    ...boundsOf(row.recurring, row.base !== null),
    timeZone: (schedule.kind !== 'interval' && schedule.timeZone) || row.timeZone,
    spreadKey: spreadKeyOf(row.tenantId, row.id),
    data: JSON.parse(row.data) as Dictionary,
    paused: row.paused,
    pausedUntil: optionalDate(row.pausedUntil),
    nextRunAt: optionalDate(next ?? null),
    lastRunAt: optionalDate(row.lastRunAt ?? latest?.startedAt ?? null),
    lastJobId: row.lastJobId ?? undefined,
    lastState: lastJob?.state ?? (latest?.finishedAt === null ? 'processing' : latestState),
    lastError: lastJob?.error ?? latest?.error ?? undefined,
    skips: row.skips,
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
