import type { JobSchedule } from '../contract/job-schedule.js';
import { DAY_MS } from './calendar-day.js';
import { checkSchedule } from './check-schedule.js';
import { intervalMs } from './interval.js';
import { firstRunDay } from './next-wall-time.js';
import { wallPattern, type WallPattern } from './wall-pattern.js';

// Until 2100, dates fall on the same weekdays every 28 years.
const CYCLE_START = Date.UTC(2001, 0, 1) / DAY_MS;
const CYCLE_DAYS = 28 * 365 + 7;

/** The least time between two runs of a schedule, on a clock that never changes. */
export function shortestGapMs(schedule: JobSchedule): number {
  const checked = checkSchedule(schedule);
  if (checked.kind === 'interval') return intervalMs(checked);

  const pattern = wallPattern(checked);
  const levels = [
    { values: pattern.seconds, unitMs: 1000 },
    { values: pattern.minutes, unitMs: 60_000 },
    { values: pattern.hours, unitMs: 3_600_000 },
  ];
  let shortest = Infinity;
  // The time from the first run to the last within a minute, hour or day. It shortens the gap to the next one.
  let span = 0;
  for (const { values, unitMs } of levels) {
    shortest = Math.min(shortest, smallestStep(values) * unitMs - span);
    span += (values.at(-1)! - values[0]!) * unitMs;
  }
  return Math.min(shortest, fewestDaysApart(pattern) * DAY_MS - span);
}

function smallestStep(values: readonly number[]): number {
  return Math.min(...values.slice(1).map((value, index) => value - values[index]!));
}

function fewestDaysApart(pattern: WallPattern): number {
  let fewest = Infinity;
  let day = firstRunDay(pattern, CYCLE_START);
  const end = day + CYCLE_DAYS;
  while (fewest > 1 && day < end) {
    const next = firstRunDay(pattern, day + 1);
    fewest = Math.min(fewest, next - day);
    day = next;
  }
  return fewest;
}
