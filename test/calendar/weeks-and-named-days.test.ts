import assert from 'node:assert/strict';
import fc from 'fast-check';
import moment from 'moment-timezone';
import { JobSchedule } from '../../platform/calendar/job-schedule.js';
import { nextRuns } from '../../platform/calendar/next-runs.js';
import { shortestGapMs } from '../../platform/calendar/shortest-gap.js';
import { refusalOf } from './refusal.js';
import { everyFewWeeks, instants, onNamedDays } from './schedule-arbitraries.js';

const MINUTE = 60_000;
const DAY = 86_400_000;
const nameOf = (day) => ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'][new Date(day).getUTCDay()];
const datesOf = (schedule, after, count) =>
  nextRuns(schedule, { after: new Date(after), count }).map((run) => run.toISOString().slice(0, 10));

/** The days of a weekly schedule, by turning the pages of a calendar from its first week on. */
function* daysByWeek({ days, everyWeeks = 1, from }) {
  let day = Date.parse(from);
  while (nameOf(day) !== 'mon') day -= DAY;
  for (let weeksToWait = 0; ; day += DAY) {
    if (weeksToWait === 0 && days.includes(nameOf(day))) yield day;
    if (nameOf(day) === 'sun') weeksToWait = weeksToWait === 0 ? everyWeeks - 1 : weeksToWait - 1;
  }
}

/** The days of a monthly schedule, by listing each month's days of that name. */
function* daysByMonth(schedule, year) {
  const [ordinal, weekday] = schedule.day.split(' ');
  const names = weekday === 'weekday' ? ['mon', 'tue', 'wed', 'thu', 'fri'] : [weekday];
  for (let month = 0; ; month++) {
    const days = [];
    for (let day = Date.UTC(year, month); day < Date.UTC(year, month + 1); day += DAY) {
      if (names.includes(nameOf(day))) days.push(day);
    }
    yield days.at({ first: 0, second: 1, third: 2, fourth: 3, last: -1 }[ordinal]);
  }
}

/** When a zone's clock first reaches a reading, found by watching it. */
function firstReached(wallTime, timeZone) {
  const zone = moment.tz.zone(timeZone);
  const offset = (instant) => -zone.utcOffset(instant) * MINUTE;
  let instant = wallTime - Math.max(offset(wallTime - DAY), offset(wallTime + DAY));
  while (instant + offset(instant) < wallTime) instant += MINUTE;
  return instant;
}

function referenceRuns(schedule, timeZone, after, count) {
  const days =
    schedule.kind === 'weekly' ? daysByWeek(schedule) : daysByMonth(schedule, after.getUTCFullYear() - 1);
  const runs = [];
  for (const day of days) {
    if (day < after - 2 * DAY) continue;
    const run = firstReached(day + Date.parse(`1970-01-01T${schedule.time}Z`), timeZone);
    if (run > after) runs.push(new Date(run));
    if (runs.length === count) return runs;
  }
}

describe('schedules for every few weeks, and for a named day of the month', () => {
  const either = fc.oneof(everyFewWeeks, onNamedDays);
  const fridays = (options) => JobSchedule.weekly(['fri'], '09:00', options);

  it('run on the days that a walk through the calendar finds, in any zone', () => {
    const zones = fc.constantFrom(
      'Europe/Berlin',
      'America/New_York',
      'America/Santiago',
      'Australia/Lord_Howe',
      'Pacific/Kiritimati',
    );
    // Clocks change in the small hours, which random times seldom meet.
    const times = fc.constantFrom(undefined, '00:00', '01:30', '02:15', '23:30');
    const property = fc.property(either, times, zones, instants, (base, time, timeZone, after) => {
      const schedule = { ...base, time: time ?? base.time };
      assert.deepEqual(
        nextRuns(schedule, { timeZone, after, count: 20 }),
        referenceRuns(schedule, timeZone, after, 20),
      );
    });
    fc.assert(property, { seed: 20, numRuns: 120 });
  });

  it('have the shortest gap that their runs have', () => {
    const property = fc.property(either, (schedule) => {
      const runs = referenceRuns(
        schedule,
        'UTC',
        new Date('2001-01-01'),
        schedule.kind === 'weekly' ? 16 : 340,
      );
      const gaps = runs.slice(1).map((run, index) => run - runs[index]);
      assert.equal(shortestGapMs(schedule), Math.min(...gaps));
    });
    fc.assert(property, { seed: 20, numRuns: 30 });
    assert.equal(shortestGapMs(fridays({ everyWeeks: 2, from: '8000-01-01' })), 14 * DAY);
  });

  it('keep their rhythm through a year of 53 weeks, and start with the week of "from"', () => {
    const schedule = fridays({ everyWeeks: 2, from: '2026-12-20' });
    assert.deepEqual(datesOf(schedule, '2026-01-01', 3), ['2026-12-18', '2027-01-01', '2027-01-15']);
  });

  it('run once on a day when the clocks skip or repeat their time', () => {
    const schedule = JobSchedule.monthly('last sunday', '02:30', { timeZone: 'Europe/Berlin' });
    const runs = nextRuns(schedule, { after: new Date('2031-03-01'), count: 9 });
    const expected = ['2031-03-30T03:00+02:00', '2031-10-26T02:30+02:00', '2031-11-30T02:30+01:00'];
    assert.deepEqual(
      [runs[0], runs[7], runs[8]],
      expected.map((text) => new Date(text)),
    );
  });

  it('have a clean form', () => {
    assert.deepEqual(fridays({ everyWeeks: 1 }), fridays(undefined));
    assert.deepEqual(
      fridays({ everyWeeks: ' ２', from: '2031年1月3日' }),
      fridays({ everyWeeks: 2, from: '2031-01-03' }),
    );
    const dayOf = (typed) => JobSchedule.monthly(typed, '09:00').day;
    assert.deepEqual([' The First  Monday', '3rd thu', 'last-weekday', 'last day'].map(dayOf), [
      'first mon',
      'third thu',
      'last weekday',
      31,
    ]);
  });

  it('are refused if they do not say which days they mean', () => {
    const problemOf = (options) => refusalOf(() => fridays(options)).problem;
    assert.equal(problemOf({ everyWeeks: 2 }), 'from_missing');
    for (const everyWeeks of [0, 1.5, 53, 'two'])
      assert.equal(problemOf({ everyWeeks, from: '2031-01-03' }), 'weeks_invalid');
    for (const from of ['03/01/2031', '2031-02-29', '2031-13-01', '2031-01-03T00:00Z', new Date()]) {
      assert.equal(problemOf({ everyWeeks: 2, from }), 'from_unreadable');
    }
    assert.equal(refusalOf(() => JobSchedule.daily('09:00', { everyWeeks: 2 })).problem, 'unknown_field');
    for (const day of ['fifth monday', 'monday', 'first month']) {
      assert.equal(refusalOf(() => JobSchedule.monthly(day, '09:00')).problem, 'day_of_month_invalid');
    }
  });
});
