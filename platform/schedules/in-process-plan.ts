// In-process runs leave no mark on a schedule's row. So after a change of zone, this goes through the row's past spans
// as a scheduler would have, to find what has run and what comes next. All nodes get the same answer.
import type { NextRunCache } from '../calendar/next-run-cache.js';
import type { RunAfter } from '../calendar/next-runs.js';
import { ZoneClock } from '../calendar/zone-clock.js';
import { isKnownZone } from '../calendar/zone-rules.js';
import { effectiveSchedule, spreadKeyOf } from './effective-schedule.js';
import { firstRun } from './first-run.js';
import { lastRunUpTo } from './plan-runs.js';
import type { ScheduleRow } from './schedules.js';
import type { Span } from './spans.js';
import { goesByStoreClock, wallTimeOfRun } from './zone-change.js';

/** An occurrence that has come, perhaps before a node has heard of the change of zone that brought it. */
export interface RecentRun {
  readonly scheduledAt: number;
  /** The time of the change, if the new clock was already past the occurrence. Otherwise `scheduledAt`. */
  readonly cameAt: number;
  readonly wallTime: number;
}

/** When an in-process schedule runs. */
export interface InProcessPlan {
  /** For instants from now on. */
  readonly runAfter: RunAfter;
  /** The last occurrence around a change of zone. A node that was up when it came runs it, unless it already has. */
  readonly recent: RecentRun | undefined;
  readonly lastWallTime: number | null;
}

/** Plans an in-process schedule. Throws if it cannot be evaluated. */
export function inProcessPlan(row: ScheduleRow, now: number, nextRunCache: NextRunCache): InProcessPlan {
  const { timeZone, override, pausedUntil } = row;
  const spreadKey = spreadKeyOf(row.tenantId, row.id);
  // A node whose clock is behind the database's does not wait for the time of an edit.
  const from = pausedUntil === null ? Math.min(row.dueAt ?? now, now) : pausedUntil - 1;
  const current: Span = { from, until: now, timeZone, override, endedByZoneChange: false };
  const past = (row.pastSpans ?? []).filter((span) => isKnownZone(span.timeZone));
  const all = row.dueAt === null ? past : [...past, current];
  const spans = past.some((span) => span.timeZone !== timeZone) ? all : [];

  let next = from;
  let lastWallTime: number | null = null;
  let recent: RecentRun | undefined;
  for (const [index, span] of spans.entries()) {
    const before = spans[index - 1];
    const goesOn = before !== undefined && span.from <= before.until;
    // Nothing is made up for after a pause.
    if (!goesOn) recent = undefined;
    const zoneChange = goesOn && before.endedByZoneChange ? before : null;
    const schedule = effectiveSchedule({ ...row, override: span.override });
    const runAfter = nextRunCache.of(schedule, span.timeZone, spreadKey);
    const start = zoneChange ? { dueAt: next, planned: true } : { dueAt: span.from, planned: false };
    next = firstRun(schedule, span.timeZone, runAfter, {
      ...start,
      zoneOffsetMs: null,
      lastWallTime,
      zoneChange,
    });
    if (next > span.until) continue;

    const scheduledAt = lastRunUpTo(runAfter, next, span.until);
    next = runAfter(span.until);
    if (!goesByStoreClock(schedule)) continue;
    lastWallTime = wallTimeOfRun({ schedule, clock: new ZoneClock(span.timeZone) }, scheduledAt);
    const cameAt = Math.max(scheduledAt, zoneChange?.until ?? scheduledAt);
    recent =
      zoneChange || span.endedByZoneChange ? { scheduledAt, cameAt, wallTime: lastWallTime } : undefined;
  }

  if (row.dueAt === null) return { runAfter: () => Infinity, recent: undefined, lastWallTime };
  const runAfter = nextRunCache.of(effectiveSchedule(row), timeZone, spreadKey);
  const earliest = spans.length > 0 ? next - 1 : from;
  return { runAfter: (instant) => runAfter(Math.max(instant, earliest)), recent, lastWallTime };
}
