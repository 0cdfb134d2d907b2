import type { JobSchedule } from '../contract/job-schedule.js';
import { ScheduleError } from '../contract/schedule-error.js';
import { show, tidyWord, wholeNumber } from './typed-text.js';

/** A schedule of the form "every so many seconds, minutes or hours". */
export type Interval = Extract<JobSchedule, { kind: 'interval' }>;

const UNIT_MS = { hours: 3_600_000, minutes: 60_000, seconds: 1000 };
const LARGEST_FIRST = ['hours', 'minutes', 'seconds'] as const;
const MAX_DAYS = 366;

/** The length of an interval in milliseconds. */
export function intervalMs({ every, unit }: Interval): number {
  return every * UNIT_MS[unit];
}

/** Checks an interval, and gives it in the largest unit that keeps it whole: 120 minutes are 2 hours. */
export function checkInterval(typedEvery: unknown, typedUnit: unknown): Interval {
  const unit = checkUnit(typedUnit);
  const every = wholeNumber(typedEvery);
  if (every === undefined || every < 1) {
    const value = show(typedEvery);
    const message = `An interval must be a whole number, 1 or more, not "${value}". For an hour and a half, use 90 minutes.`;
    throw new ScheduleError('interval_not_whole', { value }, message);
  }
  const max = (MAX_DAYS * 24 * UNIT_MS.hours) / UNIT_MS[unit];
  if (every > max) {
    const value = show(typedEvery);
    const message = `An interval of ${value} ${unit} is too long. The most is ${max} ${unit} (${MAX_DAYS} days).`;
    throw new ScheduleError('interval_too_long', { value, max, unit }, message);
  }
  const length = every * UNIT_MS[unit];
  const largest = LARGEST_FIRST.find((name) => length % UNIT_MS[name] === 0)!;
  return { kind: 'interval', every: length / UNIT_MS[largest], unit: largest };
}

function checkUnit(input: unknown): Interval['unit'] {
  const unit =
    LARGEST_FIRST.find((name) => name === input) ??
    LARGEST_FIRST.find((name) => name === tidyWord(input).replace(/s?$/, 's'));
  if (unit) return unit;
  const value = show(input);
  const message = `"${value}" is not a unit of an interval. Use seconds, minutes or hours.`;
  throw new ScheduleError('unknown_unit', { value }, message);
}
