import type { RunAfter } from '../calendar/next-runs.js';
import type { MissedRuns } from '../contract/plugin.js';
import type { Plan } from './due-schedules.js';

/** An occurrence that is noticed later than this counts as missed. */
export const ON_TIME_MS = 60_000;

/** The last occurrence up to `end`, starting from a `known` one. It bisects, as an outage may span millions. */
export function lastRunUpTo(runAfter: RunAfter, known: number, end: number): number {
  for (let next = runAfter(known); next <= end; next = runAfter(known)) {
    const middle = Math.floor((next + end) / 2);
    const later = runAfter(middle);
    known = later <= end ? later : next;
    if (later > end) end = middle;
  }
  return known;
}

/** The occurrence before `run`. Most schedules have equal gaps, so the search starts one `gapMs` back. */
function runBefore(runAfter: RunAfter, first: number, run: number, gapMs: number): number {
  const guess = runAfter(run - gapMs - 1);
  return lastRunUpTo(runAfter, guess > first && guess < run ? guess : first, run - 1);
}

/** Decides which occurrences from `first` on get a job now, and when the schedule is due next. */
export function planRuns(runAfter: RunAfter, first: number, missedRuns: MissedRuns, now: number): Plan {
  if (first > now) return { runs: [], next: first, missed: false };

  const next = runAfter(now);
  let oldest = lastRunUpTo(runAfter, first, now);
  if (missedRuns === 'skip' && now - oldest > ON_TIME_MS) return { runs: [], next, missed: true };

  const runs = [oldest];
  const most = typeof missedRuns === 'object' ? missedRuns.all : 1;
  while (runs.length < most && oldest > first) {
    oldest = runBefore(runAfter, first, oldest, (runs[1] ?? next) - oldest);
    runs.unshift(oldest);
  }
  return { runs, next, missed: oldest > first };
}
