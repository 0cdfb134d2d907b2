// A stored due time is an instant, but it stands for a time on a zone's clock. When another node planned it by other
// zone rules, this finds the same occurrence by this node's rules, so that it is neither lost nor run twice.
import type { RunAfter } from '../calendar/next-runs.js';
import type { ZoneClock } from '../calendar/zone-clock.js';
import type { MissedRuns } from '../contract/plugin.js';
import type { Plan } from './due-schedules.js';
import { lastRunUpTo, ON_TIME_MS, planRuns } from './plan-runs.js';

const HOUR_MS = 3_600_000;
/** New rules move a clock by less than this. A due time that is further off is left from an earlier schedule. */
export const LARGEST_SHIFT_MS = 3 * HOUR_MS;

/** A schedule that goes by the clock, under this node's rules. */
interface ClockSchedule {
  readonly runAfter: RunAfter;
  readonly clock: ZoneClock;
  /** Whether a time that the clock shows twice runs both times. */
  readonly runsInRepeats: boolean;
  readonly missedRuns: MissedRuns;
}

/** A due time that was planned by other zone rules than this node's. */
interface StoredDueTime {
  readonly dueAt: number;
  /** The zone's offset just before it, by those rules. Null if it was planned before offsets were kept. */
  readonly offsetMs: number | null;
  readonly lastRunAt: number | null;
}

export function isRun(runAfter: RunAfter, instant: number): boolean {
  return runAfter(instant - 1) === instant;
}

function nearestRun(runAfter: RunAfter, instant: number): number {
  const later = runAfter(instant - 1);
  const earlier = runAfter(instant - (later - instant));
  return earlier < instant ? lastRunUpTo(runAfter, earlier, instant) : later;
}

/**
 * Finds the occurrence for a due time that was stored without its offset. The nearest is the likeliest, but with runs
 * an hour apart, as in `0 9,10 * * *`, that may be its neighbour. The last run's time tells the two apart. With no last
 * run, nothing can be repeated.
 */
function guessSameRun(runAfter: RunAfter, { dueAt, lastRunAt }: StoredDueTime, now: number): number {
  if (lastRunAt === null) return Math.min(nearestRun(runAfter, dueAt), runAfter(now));
  const shift = [0, -HOUR_MS, HOUR_MS].find(
    (each) => isRun(runAfter, lastRunAt + each) && runAfter(lastRunAt + each) === dueAt + each,
  );
  return shift === undefined ? nearestRun(runAfter, dueAt) : dueAt + shift;
}

/** When the occurrence that a stored due time stands for comes by this node's rules. */
function sameRun(
  { runAfter, clock, runsInRepeats }: ClockSchedule,
  stored: StoredDueTime,
  now: number,
): number {
  const { dueAt, offsetMs } = stored;
  // As at a clock change, "every ten minutes" neither waits for an hour nor makes up for one.
  if (runsInRepeats && isRun(runAfter, dueAt)) return Math.min(dueAt, runAfter(now));

  let run: number;
  if (offsetMs === null) run = guessSameRun(runAfter, stored, now);
  else if (offsetMs === clock.offsetAt(dueAt - 1)) run = runAfter(dueAt - 1);
  else run = runAfter(clock.firstInstantOf(dueAt + offsetMs) - 1);
  return Math.abs(run - dueAt) <= LARGEST_SHIFT_MS ? run : dueAt;
}

/** The policy for a due time that has moved. An occurrence that is late only by that did not fall in an outage. */
export function missedRunsAfterMove(missedRuns: MissedRuns, dueAt: number, now: number): MissedRuns {
  return missedRuns === 'skip' && now - dueAt <= ON_TIME_MS ? 'once' : missedRuns;
}

/** Moves a due time from older rules to this node's. If that moves it into the past, it runs now. */
export function planFromOlderRules(schedule: ClockSchedule, stored: StoredDueTime, now: number): Plan {
  const policy = missedRunsAfterMove(schedule.missedRuns, stored.dueAt, now);
  return planRuns(schedule.runAfter, sameRun(schedule, stored, now), policy, now);
}

/** Keeps a due time from newer rules, and does not repeat its occurrence if this node's rules have that later. */
export function planFromNewerRules(schedule: ClockSchedule, stored: StoredDueTime, now: number): Plan {
  const { dueAt } = stored;
  const ownTime = sameRun(schedule, stored, now);
  const runAfter: RunAfter = (instant) =>
    instant < dueAt ? dueAt : schedule.runAfter(Math.max(instant, ownTime));
  return planRuns(runAfter, dueAt, schedule.missedRuns, now);
}
