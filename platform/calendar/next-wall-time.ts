import { calendarDay, DAY_MS } from './calendar-day.js';
import type { WallPattern } from './wall-pattern.js';

/**
 * The pattern's first wall time strictly after another. A wall time is a clock's reading, held as the
 * milliseconds at which a clock in UTC would show it.
 */
export function nextWallTime(pattern: WallPattern, after: number): number {
  const today = Math.floor(after / DAY_MS);
  const day = firstRunDay(pattern, today);
  const time = nextTimeOfDay(pattern, after - day * DAY_MS);
  if (time !== undefined) return day * DAY_MS + time;
  return firstRunDay(pattern, today + 1) * DAY_MS + nextTimeOfDay(pattern, -1)!;
}

/** The first day, from `from` on, on which the pattern runs. A checked schedule has one within 40 years of its start. */
export function firstRunDay(pattern: WallPattern, from: number): number {
  let day = Math.max(from, pattern.firstDay ?? from);
  for (;;) {
    const date = calendarDay(day);
    if (!pattern.months.includes(date.month)) day += date.daysLeft + 1;
    else if (pattern.runsOn(date)) return day;
    else day += 1;
  }
}

function nextTimeOfDay({ hours, minutes, seconds }: WallPattern, after: number): number | undefined {
  const lastMinute = minutes.at(-1)!;
  const lastSecond = seconds.at(-1)!;
  const hour = hours.find((each) => timeOfDay(each, lastMinute, lastSecond) > after);
  if (hour === undefined) return undefined;
  const minute = minutes.find((each) => timeOfDay(hour, each, lastSecond) > after)!;
  const second = seconds.find((each) => timeOfDay(hour, minute, each) > after)!;
  return timeOfDay(hour, minute, second);
}

function timeOfDay(hour: number, minute: number, second: number): number {
  return ((hour * 60 + minute) * 60 + second) * 1000;
}
