import type { JobSchedule } from '../contract/job-schedule.js';
import type { MissedRuns } from '../contract/plugin.js';
import type { Plan } from '../storage/scheduler.js';
import { nextRuns } from './next-runs.js';

/** An occurrence that is noticed later than this counts as missed. */
const ON_TIME_MS = 60_000;

/** The first occurrence after an instant. */
export type RunAfter = (instant: number) => number;

/** `nextRuns` for one schedule in one store, in milliseconds since the epoch. */
export function runAfterOf(schedule: JobSchedule, timeZone: string, spreadKey: string): RunAfter {
  return (instant) => nextRuns(schedule, { timeZone, spreadKey, after: new Date(instant) })[0]!.getTime();
}

/** The last occurrence up to `end`, given one that is no later. Bisects, as an outage may hold millions. */
function lastRunUpTo(runAfter: RunAfter, known: number, end: number): number {
  for (let next = runAfter(known); next <= end; next = runAfter(known)) {
    const middle = Math.floor((next + end) / 2);
    const later = runAfter(middle);
    known = later <= end ? later : next;
    if (later > end) end = middle;
  }
  return known;
}

/** Decides which occurrences of a due schedule get a job now, and when it is due next. */
export function planRuns(
  runAfter: RunAfter,
  due: { dueAt: number; planned: boolean },
  missedRuns: MissedRuns,
  now: number,
): Plan {
  const first = due.planned ? due.dueAt : runAfter(due.dueAt);
  if (first > now) return { runs: [], next: first, missed: false };

  const next = runAfter(now);
  const runs = [lastRunUpTo(runAfter, first, now)];
  if (missedRuns === 'skip') {
    const onTime = now - runs[0]! <= ON_TIME_MS;
    return { runs: onTime ? runs : [], next, missed: !onTime || runs[0]! > first };
  }
  const most = missedRuns === 'once' ? 1 : missedRuns.all;
  while (runs.length < most && runs[0]! > first) runs.unshift(lastRunUpTo(runAfter, first, runs[0]! - 1));
  return { runs, next, missed: runs[0]! > first };
}
