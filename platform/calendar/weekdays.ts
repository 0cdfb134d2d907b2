import type { Weekday } from '../contract/job-schedule.js';
import { ScheduleError } from '../contract/schedule-error.js';
import { isBlank, show, tidyWord } from './typed-text.js';

/** The days of the week, in the order in which a schedule keeps them. */
export const WEEKDAYS: readonly Weekday[] = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];

const FULL_NAMES = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];
const CHINESE_NAME = /^(?:周|週|星期|礼拜)([一二三四五六日])$/;

/** Reads one weekday or a list, short or in full and in any case. Gives each day once, Monday first. */
export function checkWeekdays(input: unknown): Weekday[] {
  // A form with one box ticked sends a string, not a list.
  const names: unknown[] = Array.isArray(input) ? input : [input];
  if (names.every(isBlank)) {
    throw new ScheduleError('weekdays_missing', {}, 'Choose at least one day of the week.');
  }
  const chosen = new Set(Array.from(names, checkWeekday));
  return WEEKDAYS.filter((day) => chosen.has(day));
}

/** The weekday with a number, where 0 is Sunday. Numbers outside 0 to 6 go round. */
export function weekdayOf(number: number): Weekday {
  return WEEKDAYS.at((number - 1) % 7)!;
}

/** The weekday that a name stands for, if any. */
export function readWeekday(input: unknown): Weekday | undefined {
  return WEEKDAYS[positionOf(tidyWord(input))];
}

function checkWeekday(input: unknown): Weekday {
  const day = readWeekday(input);
  if (day) return day;
  const value = show(input);
  const message = `"${value}" is not a day of the week. Use ${WEEKDAYS.join(', ')} or the full names.`;
  throw new ScheduleError('weekday_unknown', { value }, message);
}

function positionOf(name: string): number {
  const numeral = CHINESE_NAME.exec(name.replace('天', '日'))?.[1];
  if (numeral) return '一二三四五六日'.indexOf(numeral);

  const start = name.replace(/\.$/, '');
  return start.length < 3 ? -1 : FULL_NAMES.findIndex((full) => full.startsWith(start));
}
