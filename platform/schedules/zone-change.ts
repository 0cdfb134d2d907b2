// An occurrence is a date and a time on the store's clock. It comes once, even if the store changes to a clock that is
// ahead or behind. Only a schedule that runs round the clock is a rhythm instead, which carries on by the new clock.
import { calendarDay, DAY_MS } from '../calendar/calendar-day.js';
import type { Interval } from '../calendar/interval.js';
import type { RunAfter } from '../calendar/next-runs.js';
import { nextWallTime } from '../calendar/next-wall-time.js';
import { type WallPattern, wallPattern } from '../calendar/wall-pattern.js';
import type { ZoneClock } from '../calendar/zone-clock.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import { lastRunUpTo } from './plan-runs.js';
import { isRun, LARGEST_SHIFT_MS } from './rule-change.js';

/** Runs that are further apart than this are times of the day, such as a morning's and an evening's. */
const LONGEST_STEP_HOURS = 6;

/** A schedule that goes by its store's clock, in one zone. */
export interface OnStoreClock {
  readonly schedule: Exclude<JobSchedule, Interval>;
  readonly clock: ZoneClock;
  readonly runAfter: RunAfter;
}

/** Whether a change of the store's zone has any effect on a schedule. */
export function goesByStoreClock(schedule: JobSchedule): schedule is OnStoreClock['schedule'] {
  return schedule.kind !== 'interval' && !schedule.timeZone;
}

/** Whether the hours go through the whole day in equal steps. The step over midnight may be shorter. */
function fillsTheDay({ hours }: WallPattern): boolean {
  const [first = 0, second = Infinity] = hours;
  const step = second - first;
  const areEven = hours.every((hour, index) => hour === first + index * step);
  return step <= LONGEST_STEP_HOURS && areEven && first + 24 - hours.at(-1)! <= step;
}

/** Whether a schedule runs round the clock, with no day off between its due time and where the new clock puts it. */
function carriesOn(
  { schedule, clock, runAfter }: OnStoreClock,
  dueWallTime: number,
  changedAt: number,
): boolean {
  const pattern = wallPattern(schedule);
  if (!fillsTheDay(pattern)) return false;
  const wallTimes = [dueWallTime, clock.wallTimeAt(changedAt), clock.wallTimeAt(runAfter(changedAt))];
  const days = wallTimes.map((wallTime) => Math.floor(wallTime / DAY_MS));
  for (let day = Math.min(...days); day <= Math.max(...days); day++) {
    const date = calendarDay(day);
    if (!pattern.months.includes(date.month) || !pattern.runsOn(date)) return false;
  }
  return true;
}

/** When an occurrence comes by the new clock, which may be in the past. `offsetMs` is the old clock's, just before it. */
export function carryOver(onClock: OnStoreClock, dueAt: number, offsetMs: number, changedAt: number): number {
  const { clock, runAfter } = onClock;
  if (carriesOn(onClock, dueAt + offsetMs, changedAt))
    return dueAt <= changedAt ? dueAt : runAfter(changedAt);
  // If the clocks agree, a time that they show twice stays the first or the second, as it was.
  const sameTime = clock.offsetAt(dueAt - 1) === offsetMs ? dueAt : clock.firstInstantOf(dueAt + offsetMs);
  const run = runAfter(sameTime - 1);
  return run - sameTime <= LARGEST_SHIFT_MS ? run : sameTime;
}

/** The first occurrence after an instant, but for those up to the last that ran, if the clock has since gone back. */
export function firstNotYetRun(onClock: OnStoreClock, instant: number, lastWallTime: number | null): number {
  const { clock, runAfter } = onClock;
  const last = lastWallTime === null ? instant : clock.firstInstantOf(lastWallTime);
  // A last run at none of the schedule's times is from before an edit.
  if (last <= instant || !isRun(runAfter, last)) return runAfter(instant);
  const next = runAfter(last);
  return carriesOn(onClock, clock.wallTimeAt(next), instant) ? runAfter(instant) : next;
}

/** The wall time that a run stands for. That of a run at the end of a clock gap can be one that the clock never showed. */
export function wallTimeOfRun({ schedule, clock }: Omit<OnStoreClock, 'runAfter'>, run: number): number {
  const shown = clock.wallTimeAt(run);
  const gapStart = run + clock.offsetAt(run - 1);
  if (gapStart >= shown) return shown;
  const pattern = wallPattern(schedule);
  return lastRunUpTo((wallTime) => nextWallTime(pattern, wallTime), gapStart - 1, shown);
}
