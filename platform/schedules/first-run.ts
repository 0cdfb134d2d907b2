// An occurrence is a time on a zone's clock. It runs once, even if its store changes to a clock that is ahead or behind.
import type { RunAfter } from '../calendar/next-runs.js';
import { wallPattern } from '../calendar/wall-pattern.js';
import { ZoneClock } from '../calendar/zone-clock.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import { isRun, LARGEST_SHIFT_MS } from './rule-change.js';

/** What `change_tenant` puts in place of a due time's zone rules. It sorts before them all, so a scheduler plans again. */
export const OTHER_ZONE = '-';

/** What a schedule's row says of its place in time. */
export interface Position {
  readonly dueAt: number;
  readonly planned: boolean;
  readonly zoneRules: string | null;
  readonly zoneOffsetMs: number | null;
  /** The wall time of the last occurrence on the store's clock that was run, or skipped for an overlap. */
  readonly lastWallTime: number | null;
}

/** The first occurrence that a schedule has yet to deal with. It may be in the past. */
export function firstRun(
  schedule: JobSchedule,
  storeZone: string,
  runAfter: RunAfter,
  { dueAt, planned, zoneRules, zoneOffsetMs, lastWallTime }: Position,
  now: number,
): number {
  if (planned && (zoneRules !== OTHER_ZONE || schedule.kind === 'interval')) return dueAt;
  if (schedule.kind === 'interval') return runAfter(dueAt);
  const clock = new ZoneClock(schedule.timeZone ?? storeZone);
  // As at a clock change, "every ten minutes" neither waits for hours nor makes up for them.
  const hasFixedTimes = () => !wallPattern(schedule).runsInRepeats;

  if (!planned) {
    const last = lastWallTime === null || schedule.timeZone ? dueAt : clock.firstInstantOf(lastWallTime);
    return runAfter(last > dueAt && isRun(runAfter, last) && hasFixedTimes() ? last : dueAt);
  }
  if (!hasFixedTimes()) return dueAt <= now ? dueAt : runAfter(now);
  const sameTime = clock.firstInstantOf(dueAt + zoneOffsetMs!);
  const run = runAfter(sameTime - 1);
  return run - sameTime <= LARGEST_SHIFT_MS ? run : sameTime;
}
