import { isDate } from 'node:util/types';
import { badOption } from '../support/checks.js';
import { checkTimeZone } from './time-zone.js';
import { ZoneClock } from './zone-clock.js';

const LOCAL_TIME = /^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d)?)?$/;
const MIDNIGHT = '0000-00-00T00:00:00';

function textOf(wallTime: number): string {
  return new Date(wallTime).toISOString().slice(0, MIDNIGHT.length);
}

/** What a zone's clocks show at an instant, such as `2031-03-09T09:00:00`, by the rules that schedules use. */
export function toLocalTime(instant: Date, timeZone: string): string {
  const year = isDate(instant) ? instant.getUTCFullYear() : NaN;
  if (!(year >= 1000 && year < 9999)) throw badOption('instant', 'a Date in the years 1000 to 9998', instant);
  return textOf(new ZoneClock(checkTimeZone(timeZone)).wallTimeAt(instant.getTime()));
}

/** A clock's reading such as `2031-03-09T09:00`, as if it were in UTC. `name` is what an error calls it. */
export function checkWallTime(name: string, localTime: unknown): number {
  const text = typeof localTime === 'string' ? localTime.trim().toUpperCase().replace(' ', 'T') : '';
  const whole = LOCAL_TIME.test(text) ? text + MIDNIGHT.slice(text.length) : undefined;
  const wallTime = whole === undefined ? NaN : Date.parse(`${whole}Z`);
  // Date.parse takes 30 February for a day in March.
  if (!Number.isNaN(wallTime) && textOf(wallTime) === whole) return wallTime;
  throw badOption(name, 'a date, or a date and time without an offset, such as 2031-03-09T09:00', localTime);
}

/**
 * When a zone's clocks first show a time such as `2031-03-09T09:00`, or jump over it. A date alone stands for the
 * start of that day.
 */
export function fromLocalTime(localTime: string, timeZone: string): Date {
  const wallTime = checkWallTime('localTime', localTime);
  return new Date(new ZoneClock(checkTimeZone(timeZone)).firstInstantOf(wallTime));
}
