import type { JobSchedule } from '../contract/job-schedule.js';
import { type RunAfter, runAfterOf } from './next-runs.js';

/** An answer holds for every instant from the one that was asked about up to the run itself. */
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
export class Timetables {
  private readonly shared = new Map<string, RunAfter>();

  /** Throws if the schedule or the zone cannot be evaluated. */
  of(schedule: JobSchedule, timeZone: string, spreadKey: string): RunAfter {
    if (schedule.kind === 'interval') return runAfterOf(schedule, timeZone, spreadKey);
    const key = `${timeZone} ${JSON.stringify(schedule)}`;
    const runAfter = this.shared.get(key) ?? rememberingLast(runAfterOf(schedule, timeZone));
    this.shared.set(key, runAfter);
    return runAfter;
  }
}
