import type { JobSchedule } from '../contract/job-schedule.js';
import { ScheduleError } from '../contract/schedule-error.js';
import { parseCron } from './cron-text.js';
import { checkDayOfMonth } from './day-of-month.js';
import { checkInterval } from './interval.js';
import { checkTimeOfDay } from './time-of-day.js';
import { checkTimeZone } from './time-zone.js';
import { isBlank, show } from './typed-text.js';
import { checkWeekdays, WEEKDAYS } from './weekdays.js';
import { checkWeeks } from './weeks.js';

type Kind = JobSchedule['kind'];

const FIELDS: Readonly<Record<Kind, readonly string[]>> = {
  interval: ['every', 'unit'],
  daily: ['time', 'timeZone'],
  weekly: ['days', 'time', 'everyWeeks', 'from', 'timeZone'],
  monthly: ['day', 'time', 'timeZone'],
  cron: ['expression', 'timeZone'],
};

/**
 * Checks a schedule from any source and gives its clean form, so that two spellings of one schedule are
 * deep-equal. Throws a `ScheduleError`.
 */
export function checkSchedule(input: unknown): JobSchedule {
  if (typeof input !== 'object' || input === null || Array.isArray(input)) {
    const value = show(input);
    const message = `"${value}" is not a schedule. Make one with JobSchedule, such as JobSchedule.daily('04:00') or JobSchedule.cron('0 4 * * *').`;
    throw new ScheduleError('not_a_schedule', { value }, message);
  }
  const fields = input as Record<string, unknown>;
  const kind = checkKind(fields.kind);
  checkFieldNames(kind, fields);
  if (kind === 'interval') return checkInterval(fields.every, fields.unit);

  const zone = isBlank(fields.timeZone) ? {} : { timeZone: checkTimeZone(fields.timeZone) };
  if (kind === 'cron') return { kind, expression: parseCron(fields.expression).expression, ...zone };

  const time = checkTimeOfDay(fields.time);
  if (kind === 'monthly') return { kind, day: checkDayOfMonth(fields.day), time, ...zone };

  const days = kind === 'weekly' ? checkWeekdays(fields.days) : WEEKDAYS;
  const weeks = checkWeeks(fields.everyWeeks, fields.from);
  if (days.length === WEEKDAYS.length && weeks.from === undefined) return { kind: 'daily', time, ...zone };
  return { kind: 'weekly', days, time, ...weeks, ...zone };
}

function checkKind(input: unknown): Kind {
  if (typeof input === 'string' && Object.hasOwn(FIELDS, input)) return input as Kind;
  const value = show(input);
  const message = `"${value}" is not a kind of schedule. The kinds are ${Object.keys(FIELDS).join(', ')}.`;
  throw new ScheduleError('unknown_kind', { value }, message);
}

function checkFieldNames(kind: Kind, fields: Record<string, unknown>): void {
  for (const name of Object.keys(fields)) {
    if (name === 'kind' || FIELDS[kind].includes(name) || isBlank(fields[name])) continue;
    const value = show(name);
    const message = `A schedule of kind "${kind}" has no field "${value}". Its fields are ${FIELDS[kind].join(', ')}.`;
    throw new ScheduleError('unknown_field', { value, kind }, message);
  }
}
