import { ScheduleError } from '../contract/schedule-error.js';
import { calendarDay, DAY_MS } from './calendar-day.js';
import { readDay } from './typed-date.js';
import { isBlank, show, wholeNumber } from './typed-text.js';

const MAX_WEEKS = 52;

/** Checks which weeks a weekly schedule runs in. One that always runs gets neither field. */
export function checkWeeks(typedEvery: unknown, typedFrom: unknown): { everyWeeks?: number; from?: string } {
  const everyWeeks = isBlank(typedEvery) ? 1 : checkEveryWeeks(typedEvery);
  const from = isBlank(typedFrom) ? undefined : checkFrom(typedFrom);
  if (everyWeeks === 1) return from === undefined ? {} : { from };
  if (from !== undefined) return { everyWeeks, from };
  // Counting from today would move a schedule in code to other weeks at each deploy.
  const message = `A schedule that runs every ${everyWeeks} weeks must say which weeks. Give "from", a date in its first week, such as 2031-01-31.`;
  throw new ScheduleError('from_missing', { everyWeeks }, message);
}

/** The Monday that starts the week of a checked date, in days since 1 January 1970. */
export function mondayOf(date: string): number {
  const day = Date.parse(date) / DAY_MS;
  return day - ((calendarDay(day).weekday + 6) % 7);
}

function checkEveryWeeks(input: unknown): number {
  const weeks = wholeNumber(input);
  if (weeks !== undefined && weeks >= 1 && weeks <= MAX_WEEKS) return weeks;
  const value = show(input);
  const message = `"${value}" is not a number of weeks. Use a whole number from 1 to ${MAX_WEEKS}; 2 is every other week.`;
  throw new ScheduleError('weeks_invalid', { value, max: MAX_WEEKS }, message);
}

function checkFrom(input: unknown): string {
  const start = typeof input === 'string' ? readDay(input) : undefined;
  if (start !== undefined) return new Date(start).toISOString().slice(0, 10);
  const value = show(input);
  const message = `"${value}" is not a date for "from". Write it as text, with the year first and no time, such as 2031-01-31.`;
  throw new ScheduleError('from_unreadable', { value }, message);
}
