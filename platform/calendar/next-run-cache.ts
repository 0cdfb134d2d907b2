import type { JobSchedule } from '../contract/job-schedule.js';
import { type RunAfter, runAfterOf } from './next-runs.js';

/** Caches the last next run, which is the answer for every instant from the one asked about up to that run. */
function rememberingLast(runAfter: RunAfter): RunAfter {
  let from = Infinity;
  let next = -Infinity;
  return (instant) => {
    if (instant < from || instant >= next) {
      next = runAfter(instant);
      from = instant;
    }
    return next;
  };
}

/** Shares the costly search for a run by the clock between the stores that have one schedule and zone. */
export class NextRunCache {
  private readonly shared = new Map<string, RunAfter>();

  /** The function that finds a schedule's next run. Throws if the schedule or the zone cannot be evaluated. */
  of(schedule: JobSchedule, timeZone: string, spreadKey: string): RunAfter {
    if (schedule.kind === 'interval') return runAfterOf(schedule, timeZone, spreadKey);
    const key = `${timeZone} ${JSON.stringify(schedule)}`;
    const runAfter = this.shared.get(key) ?? rememberingLast(runAfterOf(schedule, timeZone));
    this.shared.set(key, runAfter);
    return runAfter;
  }
}
