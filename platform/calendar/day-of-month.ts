import type { NamedDayOfMonth, Weekday } from '../contract/job-schedule.js';
import { ScheduleError } from '../contract/schedule-error.js';
import type { CalendarDay } from './calendar-day.js';
import { show, tidyWord, wholeNumber } from './typed-text.js';
import { readWeekday, weekdayOf } from './weekdays.js';

/** Which of a month's Mondays, say, is meant. There is no fifth, because most months lack one. */
export const ORDINALS = ['first', 'second', 'third', 'fourth', 'last'] as const;

type Ordinal = (typeof ORDINALS)[number];

const IN_FIGURES = ['1st', '2nd', '3rd', '4th'];
const LAST_DAY = 31;

/** Reads a day of the month: a number, or a name such as `first Monday` or `last weekday`. */
export function checkDayOfMonth(input: unknown): number | NamedDayOfMonth {
  const day = wholeNumber(input) ?? readName(tidyWord(input));
  if (typeof day === 'string' || (day !== undefined && day >= 1 && day <= LAST_DAY)) return day;
  const value = show(input);
  const message =
    `"${value}" is not a day of the month. Use 1 to 31; a month that is too short runs on its last day. ` +
    'Or use first, second, third, fourth or last with a day, such as "first monday" or "last weekday".';
  throw new ScheduleError('day_of_month_invalid', { value }, message);
}

function readName(text: string): number | NamedDayOfMonth | undefined {
  const [, which = '', name = 'day'] = /^(?:the )?(\w+)(?:[ -](.+))?$/.exec(text) ?? [];
  const ordinal = ORDINALS.find((each, index) => which === each || which === IN_FIGURES[index]);
  if (ordinal === undefined) return undefined;
  if (name === 'day') return ordinal === 'last' ? LAST_DAY : ORDINALS.indexOf(ordinal) + 1;
  const weekday = name === 'weekday' ? name : readWeekday(name);
  return weekday && `${ordinal} ${weekday}`;
}

/** The two halves of a checked name. `weekday` is any of Monday to Friday. */
export function partsOf(day: NamedDayOfMonth): { ordinal: Ordinal; weekday: Weekday | 'weekday' } {
  const [ordinal, weekday] = day.split(' ') as [Ordinal, Weekday | 'weekday'];
  return { ordinal, weekday };
}

/** Gives the test of whether a date is its month's given day. */
export function isDayOfMonth(day: number | NamedDayOfMonth): (date: CalendarDay) => boolean {
  if (typeof day === 'number') {
    return ({ dayOfMonth, daysLeft }) => dayOfMonth === Math.min(day, dayOfMonth + daysLeft);
  }
  const { ordinal, weekday } = partsOf(day);
  const counts = (name: Weekday) =>
    weekday === 'weekday' ? name !== 'sat' && name !== 'sun' : name === weekday;

  return (date) => {
    if (!counts(weekdayOf(date.weekday))) return false;
    // The last has no like day after it in the month, the first none before it, the second one, and so on.
    const [step, days] = ordinal === 'last' ? [1, date.daysLeft] : [-1, date.dayOfMonth - 1];
    let alike = 0;
    for (let away = 1; away <= days; away++) {
      if (counts(weekdayOf(date.weekday + step * away))) alike++;
    }
    return alike === (ordinal === 'last' ? 0 : ORDINALS.indexOf(ordinal));
  };
}
