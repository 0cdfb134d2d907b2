import { toLocalTime } from '../../../platform/calendar/local-time.js';
import { checkTimeOfDay } from '../../../platform/calendar/time-of-day.js';
import { readDay } from '../../../platform/calendar/typed-date.js';
import { isScheduleError } from '../../../platform/contract/schedule-error.js';
import { problemInWords } from './schedule-words.js';
import type { Words } from './words.js';

/** A time to come, as an instant and as the store's clock shows it, or else what is wrong with `date` or `time`. */
export interface TypedTime {
  at?: Date;
  local?: string;
  errors?: Record<string, string>;
}

/** Reads a date and a time on the store's clock. Without a time, it is the start of the day. */
export function readLaterTime(words: Words, date: string, time: string): TypedTime {
  const day = readDay(date);
  if (day === undefined) return { errors: { date: words.t('problem.date_unreadable') } };
  try {
    const [hour = 0, minute = 0] = checkTimeOfDay(time.trim() || '00:00')
      .split(':')
      .map(Number);
    const wallTime = day + (hour * 60 + minute) * 60_000;
    const at = new Date(words.clock.firstInstantOf(wallTime));
    if (at <= new Date()) return { errors: { date: words.t('problem.date_past') } };
    return { at, local: toLocalTime(new Date(wallTime), 'UTC') };
  } catch (error) {
    if (!isScheduleError(error)) throw error;
    return { errors: { time: problemInWords(words, error) } };
  }
}
