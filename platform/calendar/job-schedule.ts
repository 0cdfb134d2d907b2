import type * as contract from '../contract/job-schedule.js';
import type { NamedDayOfMonth, ScheduleZone, Weekday, WeeklyOptions } from '../contract/job-schedule.js';
import { checkSchedule } from './check-schedule.js';

/** When a recurring job runs, as plain data. Without a `timeZone`, the store's zone applies. */
export type JobSchedule = contract.JobSchedule;

/** Makes schedules. Each function gives clean plain data, or throws a `ScheduleError` that says what to fix. */
export const JobSchedule = Object.freeze({
  /** Every `count` seconds. */
  everySeconds: (count: number): JobSchedule =>
    checkSchedule({ kind: 'interval', every: count, unit: 'seconds' }),

  /** Every `count` minutes, also when that does not divide an hour. */
  everyMinutes: (count: number): JobSchedule =>
    checkSchedule({ kind: 'interval', every: count, unit: 'minutes' }),

  /** Every `count` hours of elapsed time, whatever the clocks do. */
  everyHours: (count: number): JobSchedule =>
    checkSchedule({ kind: 'interval', every: count, unit: 'hours' }),

  /** Once a day, at a time such as `04:00` or `9:30 pm`. */
  daily: (time: string, options?: ScheduleZone): JobSchedule => byTheClock({ kind: 'daily', time }, options),

  /** On the given days of the week (`mon`, `Thursday`), at one time. With `everyWeeks`, only in some weeks. */
  weekly: (days: readonly (Weekday | (string & {}))[], time: string, options?: WeeklyOptions): JobSchedule =>
    byTheClock({ kind: 'weekly', days, time }, options),

  /** Once a month: on a date, or a day such as `first monday` or `last weekday`. A short month runs on its last day. */
  monthly: (
    day: number | NamedDayOfMonth | (string & {}),
    time: string,
    options?: ScheduleZone,
  ): JobSchedule => byTheClock({ kind: 'monthly', day, time }, options),

  /** By a cron expression of five fields, or six with seconds first. */
  cron: (expression: string, options?: ScheduleZone): JobSchedule =>
    byTheClock({ kind: 'cron', expression }, options),
});

function byTheClock(fields: object, options: ScheduleZone | undefined): JobSchedule {
  // JavaScript callers may pass the zone as a string, or misspell its name. Both must reach the check.
  const zone = typeof options === 'string' ? { timeZone: options } : options;
  return checkSchedule({ ...zone, ...fields });
}
