import type { JobSchedule } from '../contract/job-schedule.js';
import type { CalendarDay } from './calendar-day.js';
import type { CronValue } from './cron-field.js';
import { parseCron } from './cron-text.js';
import { isDayOfMonth } from './day-of-month.js';
import type { Interval } from './interval.js';
import { weekdayOf } from './weekdays.js';
import { mondayOf } from './weeks.js';

/** The dates and times at which a schedule runs, as a wall clock shows them. Lists ascend and are never empty. */
export interface WallPattern {
  readonly hours: readonly number[];
  readonly minutes: readonly number[];
  readonly seconds: readonly number[];
  readonly months: readonly number[];
  /** It runs on no day before this one, in days since 1 January 1970. */
  readonly firstDay?: number;
  /** Whether it runs on a day of one of its months. */
  readonly runsOn: (day: CalendarDay) => boolean;
  /** Whether a time that the clock shows twice runs both times. */
  readonly runsInRepeats: boolean;
}

const EVERY_MONTH = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];
const isLastWeekday = isDayOfMonth('last weekday');

/** The pattern of a checked schedule. */
export function wallPattern(schedule: Exclude<JobSchedule, Interval>): WallPattern {
  switch (schedule.kind) {
    case 'daily':
      return fixedTime(schedule.time, () => true);
    case 'weekly':
      return weeklyPattern(schedule);
    case 'monthly':
      return fixedTime(schedule.time, isDayOfMonth(schedule.day));
    case 'cron':
      return cronPattern(schedule.expression);
  }
}

function fixedTime(time: string, runsOn: WallPattern['runsOn']): WallPattern {
  const hours = [Number(time.slice(0, 2))];
  const minutes = [Number(time.slice(3))];
  return { hours, minutes, seconds: [0], months: EVERY_MONTH, runsOn, runsInRepeats: false };
}

function weeklyPattern(schedule: Extract<JobSchedule, { kind: 'weekly' }>): WallPattern {
  const { days, time, everyWeeks = 1, from } = schedule;
  const onWeekday = (day: CalendarDay) => days.includes(weekdayOf(day.weekday));
  if (from === undefined) return fixedTime(time, onWeekday);

  // Weeks are counted in days, not by their number in the year, so a year of 53 weeks keeps the rhythm.
  const firstDay = mondayOf(from);
  const inWeek = (day: CalendarDay) => Math.floor((day.number - firstDay) / 7) % everyWeeks === 0;
  return { ...fixedTime(time, (day) => onWeekday(day) && inWeek(day)), firstDay };
}

function cronPattern(expression: string): WallPattern {
  const { text, values } = parseCron(expression);
  const onDate = (day: CalendarDay) => values.dayOfMonth.some((value) => isDate(value, day));
  const onWeekday = (day: CalendarDay) => values.dayOfWeek.some((value) => isWeekday(value, day));
  const runsOn = (day: CalendarDay) => {
    if (text.dayOfWeek === '*') return onDate(day);
    if (text.dayOfMonth === '*') return onWeekday(day);
    return onDate(day) || onWeekday(day);
  };
  return {
    hours: ascending(values.hour),
    minutes: ascending(values.minute),
    seconds: ascending(values.second),
    months: ascending(values.month),
    runsOn,
    runsInRepeats: /[*/-]/.test(text.second + text.minute + text.hour),
  };
}

function isDate({ value }: CronValue, day: CalendarDay): boolean {
  if (value === 'L') return day.daysLeft === 0;
  return value === 'LW' ? isLastWeekday(day) : value === day.dayOfMonth;
}

function isWeekday({ value, nth }: CronValue, { dayOfMonth, weekday, daysLeft }: CalendarDay): boolean {
  if (typeof value === 'string') return Number.parseInt(value) % 7 === weekday && daysLeft < 7;
  return value % 7 === weekday && (nth === 0 || nth === Math.ceil(dayOfMonth / 7));
}

function ascending(values: readonly CronValue[]): number[] {
  return [...new Set(values.map(({ value }) => Number(value)))].sort((a, b) => a - b);
}
