import { hash } from 'node:crypto';
import { isDate } from 'node:util/types';
import type { JobSchedule } from '../contract/job-schedule.js';
import { badOption, checkInteger } from '../support/checks.js';
import { checkSchedule } from './check-schedule.js';
import { intervalMs } from './interval.js';
import { nextWallTime } from './next-wall-time.js';
import { checkTimeZone } from './time-zone.js';
import { wallPattern, type WallPattern } from './wall-pattern.js';
import { ZoneClock } from './zone-clock.js';

/** What `nextRuns` is asked. */
export interface NextRunsOptions {
  /** The store's zone, which a schedule's own zone overrides. Default: UTC. */
  readonly timeZone?: string;
  /** Runs are strictly later than this. Default: now. */
  readonly after?: Date;
  /** How many runs, up to 10,000. Default: 1. */
  readonly count?: number;
  /** Shifts an interval by an offset that is always the same for this key. Other schedules ignore it. */
  readonly spreadKey?: string;
}

/** The first occurrence after an instant, both in milliseconds since the epoch. */
export type RunAfter = (instant: number) => number;

const MAX_COUNT = 10_000;
const START_OF_TIME = Date.UTC(1000, 0, 1);
const END_OF_TIME = Date.UTC(10_000, 0, 1);

/** The next runs of a schedule, in order. The list ends early only at the end of the year 9999. */
export function nextRuns(schedule: JobSchedule, options: NextRunsOptions = {}): Date[] {
  const { timeZone = 'UTC', after = new Date(), count = 1, spreadKey } = options;
  checkOptions(after, count, spreadKey);
  const runAfter = runAfterOf(schedule, timeZone, spreadKey);

  const runs: Date[] = [];
  let instant = after.getTime();
  while (runs.length < count) {
    instant = runAfter(instant);
    if (instant >= END_OF_TIME) break;
    runs.push(new Date(instant));
  }
  return runs;
}

/** Checks and prepares a schedule and a zone once, for callers that ask for many next runs. */
export function runAfterOf(stored: JobSchedule, timeZone: string, spreadKey?: string): RunAfter {
  const schedule = checkSchedule(stored);
  const storeZone = checkTimeZone(timeZone);
  if (schedule.kind === 'interval') {
    const length = intervalMs(schedule);
    const shift = spreadKey === undefined ? 0 : spreadOf(spreadKey) % length;
    return (after) => (Math.floor((after - shift) / length) + 1) * length + shift;
  }
  const pattern = wallPattern(schedule);
  const clock = new ZoneClock(schedule.timeZone ?? storeZone);
  return (after) => nextByTheClock(pattern, clock, after);
}

/** A fixed number for a spread key: 52 bits of its hash. Changing it would move every store's intervals. */
function spreadOf(key: string): number {
  return Number.parseInt(hash('sha256', key).slice(0, 13), 16);
}

function nextByTheClock(pattern: WallPattern, clock: ZoneClock, instant: number): number {
  const { at, before, after } = clock.changeNear(instant);
  // The wall time at which the clock changed. If it went back, it shows the times up to this one a second time.
  const changedFrom = at + before;

  if (instant < at) {
    const wallTime = nextWallTime(pattern, instant + before);
    const goesBack = after < before;
    if (!goesBack || wallTime < changedFrom) return clock.firstInstantOf(wallTime);
  }

  const shown = Math.max(instant, at - 1) + after;
  const wallTime = nextWallTime(pattern, pattern.runsInRepeats ? shown : Math.max(shown, changedFrom - 1));
  return wallTime < changedFrom ? wallTime - after : clock.firstInstantOf(wallTime);
}

function checkOptions(after: unknown, count: number, spreadKey: unknown): void {
  if (!isDate(after) || !(after.getTime() >= START_OF_TIME && after.getTime() < END_OF_TIME)) {
    throw badOption('after', 'a Date in the years 1000 to 9999', after);
  }
  checkInteger('count', count, 0, MAX_COUNT);
  if (spreadKey !== undefined && typeof spreadKey !== 'string') {
    throw badOption('spreadKey', 'a string', spreadKey);
  }
}
