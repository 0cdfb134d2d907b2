import { type RunAfter, runAfterOf } from '../calendar/next-runs.js';
import { ZoneClock } from '../calendar/zone-clock.js';
import { isKnownZone } from '../calendar/zone-rules.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import type { Span } from './spans.js';
import { carryOver, firstNotYetRun, goesByStoreClock } from './zone-change.js';

/** What a schedule's row says of its place in time. */
export interface Position {
  readonly dueAt: number;
  readonly planned: boolean;
  /** The zone's offset just before a planned `dueAt`. */
  readonly zoneOffsetMs: number | null;
  /** The wall time of the last occurrence on the store's clock that was run, or skipped for an overlap. */
  readonly lastWallTime: number | null;
  /** If the store's zone has changed since `dueAt` was set: the zone that it was set in, and the time of the change. */
  readonly zoneChange: Pick<Span, 'timeZone' | 'until'> | null;
}

/** The first occurrence that a schedule has yet to deal with. It may be in the past. */
export function firstRun(
  schedule: JobSchedule,
  storeZone: string,
  runAfter: RunAfter,
  position: Position,
): number {
  const { dueAt, planned, zoneOffsetMs, lastWallTime, zoneChange } = position;
  if (!goesByStoreClock(schedule)) return planned ? dueAt : runAfter(dueAt);
  const onClock = { schedule, clock: new ZoneClock(storeZone), runAfter };
  if (zoneChange === null || !isKnownZone(zoneChange.timeZone))
    return planned ? dueAt : firstNotYetRun(onClock, dueAt, lastWallTime);

  const { timeZone, until: changedAt } = zoneChange;
  const clock = new ZoneClock(timeZone);
  if (planned) return carryOver(onClock, dueAt, zoneOffsetMs ?? clock.offsetAt(dueAt - 1), changedAt);
  const run = firstNotYetRun(
    { schedule, clock, runAfter: runAfterOf(schedule, timeZone) },
    dueAt,
    lastWallTime,
  );
  return carryOver(onClock, run, clock.offsetAt(run - 1), changedAt);
}
