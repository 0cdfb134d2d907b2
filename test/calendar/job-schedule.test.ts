import assert from 'node:assert/strict';
import fc from 'fast-check';
import { checkSchedule } from '../../platform/calendar/check-schedule.js';
import { JobSchedule } from '../../platform/calendar/job-schedule.js';
import { isStoreJobsError } from '../../platform/contract/errors.js';
import { refusalOf } from './refusal.js';
import { schedules } from './schedule-arbitraries.js';

describe('JobSchedule', () => {
  it('makes clean plain data', () => {
    assert.deepEqual(JobSchedule.everySeconds(45), { kind: 'interval', every: 45, unit: 'seconds' });
    assert.deepEqual(JobSchedule.everyMinutes(90), { kind: 'interval', every: 90, unit: 'minutes' });
    assert.deepEqual(JobSchedule.everyHours(36), { kind: 'interval', every: 36, unit: 'hours' });
    assert.deepEqual(JobSchedule.daily('4am'), { kind: 'daily', time: '04:00' });
    assert.deepEqual(JobSchedule.monthly(31, '6:00'), { kind: 'monthly', day: 31, time: '06:00' });
    assert.deepEqual(JobSchedule.weekly(['Thursday', 'MON', 'thurs.', '周日'], '9.30'), {
      kind: 'weekly',
      days: ['mon', 'thu', 'sun'],
      time: '09:30',
    });
    assert.deepEqual(JobSchedule.cron('@daily', { timeZone: 'asia/kolkata' }), {
      kind: 'cron',
      expression: '0 0 * * *',
      timeZone: 'Asia/Kolkata',
    });
  });

  it('gives equal data for equal intervals, and for a week with every day', () => {
    assert.deepEqual(JobSchedule.everySeconds(7200), JobSchedule.everyHours(2));
    const week = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
    assert.deepEqual(JobSchedule.weekly(week, '04:00'), JobSchedule.daily('04:00'));
  });

  it('never drops a zone that is passed the wrong way', () => {
    assert.equal(JobSchedule.daily('04:00', 'Asia/Tokyo').timeZone, 'Asia/Tokyo');
    const { message } = refusalOf(() => JobSchedule.daily('04:00', { timezone: 'Asia/Tokyo' }));
    assert.match(message, /no field "timezone".*timeZone/);
  });

  it('throws errors with the codes of this package', () => {
    const badTime = refusalOf(() => JobSchedule.daily('25:00'));
    const badZone = refusalOf(() => JobSchedule.daily('04:00', { timeZone: 'Europe/Londn' }));
    assert.ok(isStoreJobsError(badTime, 'invalid_schedule'));
    assert.ok(isStoreJobsError(badZone, 'invalid_time_zone'));
  });
});

describe('checkSchedule', () => {
  it('takes the strings and empty fields that a form sends', () => {
    const interval = { kind: 'interval', every: ' １５ ', unit: 'Minute', timeZone: '' };
    assert.deepEqual(checkSchedule(interval), JobSchedule.everyMinutes(15));
    const weekly = { kind: 'weekly', days: 'fri', time: '5pm', timeZone: null };
    assert.deepEqual(checkSchedule(weekly), JobSchedule.weekly(['fri'], '17:00'));
    const monthly = { kind: 'monthly', day: '01', time: '6:00' };
    assert.deepEqual(checkSchedule(monthly), JobSchedule.monthly(1, '06:00'));
  });

  it('leaves a clean schedule as it is, also after a trip through JSON', () => {
    const property = fc.property(schedules, (schedule) => {
      assert.deepEqual(checkSchedule(JSON.parse(JSON.stringify(schedule))), schedule);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('takes an interval of up to 366 days', () => {
    assert.equal(JobSchedule.everyHours(8784).every, 8784);
    const { details } = refusalOf(() => JobSchedule.everyHours(8785));
    assert.deepEqual(details, { value: '8785', max: 8784, unit: 'hours' });
  });

  const interval = (every) => ({ kind: 'interval', every, unit: 'minutes' });
  const refused = {
    not_a_schedule: [undefined, null, '0 4 * * *', 5, []],
    unknown_kind: [{}, { kind: 'yearly' }, { kind: 'constructor' }],
    unknown_field: [{ ...interval(5), timeZone: 'UTC' }],
    unknown_unit: [{ kind: 'interval', every: 1, unit: 'days' }],
    interval_not_whole: [0, -1, 1.5, NaN, Infinity, '1,5', '', undefined, true].map(interval),
    interval_too_long: [1e6, 1e308, '9'.repeat(30)].map(interval),
    weekdays_missing: [[], undefined, ''].map((days) => ({ kind: 'weekly', days, time: '09:00' })),
    weekday_unknown: [['mon', 'mnday'], ['t'], [1]].map((days) => ({ kind: 'weekly', days, time: '09:00' })),
    day_of_month_invalid: [0, 32, -1, 1.5, 'x'].map((day) => ({ kind: 'monthly', day, time: '09:00' })),
  };
  for (const [problem, inputs] of Object.entries(refused)) {
    it(`refuses with ${problem}`, () => {
      for (const input of inputs) {
        const error = refusalOf(() => checkSchedule(input));
        assert.equal(error.problem, problem, error.message);
      }
    });
  }

  it('refuses a wrong value in any field with a short message that can be stored', () => {
    const junk = fc.oneof(
      fc.anything({ withBigInt: true, withNullPrototype: true }),
      fc.string({ unit: 'binary', size: 'large' }),
    );
    const property = fc.property(schedules, fc.nat(), junk, (schedule, position, value) => {
      const fields = Object.keys(schedule);
      const wrong = { ...schedule, [fields[position % fields.length]]: [[value]] };
      const typedWrong = { ...schedule, [fields[position % fields.length]]: `${fc.stringify(value)}!\0` };
      for (const input of [wrong, typedWrong]) {
        const { message } = refusalOf(() => checkSchedule(input));
        assert.ok(message.length < 300, message);
        assert.doesNotMatch(message, /[\p{Cc}\p{Cs}]/u);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
