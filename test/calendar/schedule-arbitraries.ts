import fc from 'fast-check';
import { ORDINALS } from '../../platform/calendar/day-of-month.js';
import { JobSchedule } from '../../platform/calendar/job-schedule.js';
import { WEEKDAYS } from '../../platform/calendar/weekdays.js';

function cronField(min: number, max: number, ...special: string[]) {
  const value = fc.integer({ min, max });
  const ascending = fc.uniqueArray(value, { minLength: 2, maxLength: 3 }).map((v) => v.sort((a, b) => a - b));
  return fc.oneof(
    fc.constant('*'),
    fc.constantFrom(`${min},${max}`, ...special),
    value.map(String),
    ascending.map((values) => values.join(',')),
    ascending.map(([from, to]) => `${from}-${to}`),
    fc.integer({ min: 2, max }).map((step) => `*/${step}`),
  );
}

/** Valid cron expressions of six fields. */
export const cronExpressions = fc
  .tuple(
    fc.oneof(fc.constant('0'), cronField(0, 59)),
    cronField(0, 59),
    cronField(0, 23),
    fc.oneof(fc.constant('*'), cronField(1, 29, 'L', 'LW', '1,L', '1,31')),
    fc.oneof(fc.constant('*'), cronField(1, 12, 'FEB', 'NOV-DEC')),
    fc.oneof(fc.constant('*'), cronField(0, 6, '7', 'FRI-SUN', '5L', 'MON#2', '3#5')),
  )
  .map((fields) => fields.join(' '));

const times = fc.nat(24 * 60 - 1).map((minute) => new Date(minute * 60_000).toISOString().slice(11, 16));

const someDays = fc.subarray([...WEEKDAYS], { minLength: 1 });
const dates = fc
  .integer({ min: 0, max: 30_000 })
  .map((day) => new Date(Date.UTC(1990, 0, day)).toISOString().slice(0, 10));
const everyWeeks = fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 52 }));

/** Weekly schedules that have a first week. */
export const everyFewWeeks = fc
  .tuple(someDays, times, fc.record({ everyWeeks, from: dates }))
  .map((args) => JobSchedule.weekly(...args));

/** Monthly schedules on a day such as the first Monday. */
export const onNamedDays = fc
  .tuple(fc.constantFrom(...ORDINALS), fc.constantFrom(...WEEKDAYS, 'weekday', 'weekday'), times)
  .map(([ordinal, weekday, time]) => JobSchedule.monthly(`${ordinal} ${weekday}`, time));

/** Clean schedules of every kind. */
export const schedules = fc.oneof(
  fc.integer({ min: 1, max: 200_000 }).map((count) => JobSchedule.everySeconds(count)),
  times.map((time) => JobSchedule.daily(time)),
  fc.tuple(someDays, times).map((args) => JobSchedule.weekly(...args)),
  fc.oneof(everyFewWeeks, onNamedDays),
  fc.tuple(fc.integer({ min: 1, max: 31 }), times).map((args) => JobSchedule.monthly(...args)),
  { weight: 4, arbitrary: cronExpressions.map((expression) => JobSchedule.cron(expression)) },
);

/** Instants in this century. */
export const instants = fc.date({
  min: new Date('2001-01-01'),
  max: new Date('2060-01-01'),
  noInvalidDate: true,
});
