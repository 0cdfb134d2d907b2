import assert from 'node:assert/strict';
import { CronExpressionParser } from 'cron-parser';
import fc from 'fast-check';
import { JobSchedule } from '../../platform/calendar/job-schedule.js';
import { nextRuns } from '../../platform/calendar/next-runs.js';
import { cronExpressions, instants, schedules } from './schedule-arbitraries.js';

/** Asserts the runs that follow `after`, all given as ISO text. */
function assertRuns(schedule, timeZone, after, expected) {
  const runs = nextRuns(schedule, { timeZone, after: new Date(after), count: expected.length });
  assert.deepEqual(
    runs,
    expected.map((text) => new Date(text)),
  );
}

describe('nextRuns', () => {
  it('gives one run, after now and in UTC, by default', () => {
    const before = Date.now();
    const runs = nextRuns(JobSchedule.daily('04:00'));
    assert.equal(runs.length, 1);
    assert.ok(runs[0] > before && runs[0] <= Date.now() + 86_400_000);
    assert.match(runs[0].toISOString(), /T04:00:00.000Z/);
  });

  it('is strictly after the given instant', () => {
    assertRuns(JobSchedule.daily('04:00'), 'UTC', '2025-01-01T03:59:59.999Z', ['2025-01-01T04:00Z']);
    assertRuns(JobSchedule.daily('04:00'), 'UTC', '2025-01-01T04:00Z', ['2025-01-02T04:00Z']);
  });

  it("uses the store's zone unless the schedule names one", () => {
    assertRuns(JobSchedule.daily('04:00'), 'Asia/Kolkata', '2025-01-01', ['2025-01-02T04:00+05:30']);
    const inTokyo = JobSchedule.daily('04:00', { timeZone: 'Asia/Tokyo' });
    assertRuns(inTokyo, 'Asia/Kolkata', '2025-01-01', ['2025-01-02T04:00+09:00']);
  });

  it('runs weekly on the local weekdays', () => {
    const expected = ['2025-01-02T00:30+13:00', '2025-01-05T00:30+13:00', '2025-01-09T00:30+13:00'];
    assertRuns(JobSchedule.weekly(['sun', 'thu'], '00:30'), 'Pacific/Auckland', '2025-01-01', expected);
  });

  it("runs monthly on a short month's last day", () => {
    const monthly = (day) => JobSchedule.monthly(day, '00:00');
    assertRuns(monthly(31), 'UTC', '2024-01-31', ['2024-02-29', '2024-03-31', '2024-04-30']);
    assertRuns(monthly(30), 'UTC', '2025-01-31', ['2025-02-28', '2025-03-30', '2025-04-30']);
  });

  it('gives increasing runs that do not depend on where it is asked from', () => {
    const zones = fc.constantFrom(...Intl.supportedValuesOf('timeZone'));
    const property = fc.property(schedules, zones, instants, fc.nat(), (schedule, timeZone, after, pick) => {
      const options = { timeZone, spreadKey: 'acme' };
      const runs = nextRuns(schedule, { ...options, after, count: 6 });
      runs.forEach((run, index) => {
        const previous = runs[index - 1] ?? after;
        assert.ok(run > previous);
        for (const between of [+previous + (pick % (run - previous)), run - 1]) {
          assert.deepEqual(nextRuns(schedule, { ...options, after: new Date(between) }), [run]);
        }
      });
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('refuses a bad schedule, zone or option', () => {
    const daily = JobSchedule.daily('04:00');
    assert.throws(() => nextRuns({ kind: 'cron', expression: '' }), { code: 'invalid_schedule' });
    assert.throws(() => nextRuns(daily, { timeZone: 'Europe/Londn' }), { code: 'invalid_time_zone' });
    const bad = [
      { after: new Date(NaN) },
      { after: 'now' },
      { count: 1.5 },
      { count: 1e9 },
      { spreadKey: 1 },
    ];
    for (const options of bad) {
      const message = new RegExp(Object.keys(options)[0]);
      assert.throws(() => nextRuns(daily, options), { code: 'invalid_option', message });
    }
  });

  it('ends with the year 9999', () => {
    const runs = nextRuns(JobSchedule.cron('@yearly'), { after: new Date('9998-06-01'), count: 5 });
    assert.deepEqual(runs, [new Date('9999-01-01')]);
  });

  describe('for an interval', () => {
    it('keeps a true interval on a grid from the epoch', () => {
      const expected = ['1970-01-01T00:56Z', '1970-01-01T01:03Z', '1970-01-01T01:10Z'];
      assertRuns(JobSchedule.everyMinutes(7), 'Asia/Kolkata', '1970-01-01T00:49Z', expected);
    });

    it('shifts the grid by the same offset for a key, in every release', () => {
      const runs = nextRuns(JobSchedule.everyHours(1), { after: new Date(0), count: 2, spreadKey: 'acme' });
      assert.deepEqual(runs.map(Number), [1041684, 1041684 + 3_600_000]);
    });

    it('spreads similar keys evenly over a short or a long interval', () => {
      for (const seconds of [1, 300, 366 * 86_400]) {
        const schedule = JobSchedule.everySeconds(seconds);
        const tenths = Array(10).fill(0);
        for (let store = 0; store < 10_000; store++) {
          const [run] = nextRuns(schedule, { after: new Date(-1), spreadKey: `store-${store}` });
          tenths[Math.floor(run / (seconds * 100))] += 1;
        }
        for (const stores of tenths) assert.ok(stores > 850 && stores < 1150, tenths.join());
      }
    });
  });

  describe('for cron', () => {
    it('runs when either the day of the month or the weekday matches', () => {
      const expected = ['2025-01-10', '2025-01-13', '2025-01-17'];
      assertRuns(JobSchedule.cron('0 0 13 * FRI'), 'UTC', '2025-01-04', expected);
      assertRuns(JobSchedule.cron('0 0 30 2 MON'), 'UTC', '2025-01-04', ['2025-02-03']);
    });

    it('takes a list of numbered weekdays', () => {
      const expected = ['2025-01-06', '2025-01-20', '2025-01-31', '2025-02-03'];
      assertRuns(JobSchedule.cron('0 0 * * MON#1,MON#3,FRIL'), 'UTC', '2025-01-01', expected);
    });

    it('finds a run that is decades away', () => {
      assertRuns(JobSchedule.cron('0 0 29 2 *'), 'UTC', '2096-03-01', ['2104-02-29']);
      assertRuns(JobSchedule.cron('0 0 * 2 MON#5'), 'UTC', '2072-03-01', ['2112-02-29']);
    });

    it('agrees with cron-parser in UTC', () => {
      const property = fc.property(cronExpressions, instants, (text, after) => {
        const expected = CronExpressionParser.parse(text, { tz: 'UTC', currentDate: after }).take(4);
        assert.deepEqual(
          nextRuns(JobSchedule.cron(text), { after, count: 4 }),
          expected.map((run) => run.toDate()),
        );
      });
      fc.assert(property, { seed: 1, numRuns: 300 });
    });
  });

  describe('when the clocks go forward', () => {
    it('runs a skipped time at the first instant after the gap', () => {
      const expected = ['2025-03-09T03:00-04:00', '2025-03-10T02:30-04:00'];
      assertRuns(JobSchedule.daily('02:30'), 'America/New_York', '2025-03-09T01:59:59.999-05:00', expected);
    });

    it('runs several skipped times once', () => {
      const expected = ['2025-03-30T01:40+01:00', '2025-03-30T03:00+02:00', '2025-03-30T03:20+02:00'];
      assertRuns(JobSchedule.cron('*/20 * * * *'), 'Europe/Berlin', '2025-03-30T01:30+01:00', expected);
    });

    it('runs once for a day that the zone left out', () => {
      const expected = ['2011-12-29T09:00-10:00', '2011-12-31T00:00+14:00', '2011-12-31T09:00+14:00'];
      assertRuns(JobSchedule.daily('09:00'), 'Pacific/Apia', '2011-12-29T00:00-10:00', expected);
    });
  });

  describe('when the clocks go back', () => {
    const zone = 'America/New_York';
    const midnight = '2025-11-02T00:00-04:00';

    it('runs a fixed time once, the first time', () => {
      for (const schedule of [JobSchedule.daily('01:30'), JobSchedule.cron('30 1 * * *')]) {
        assertRuns(schedule, zone, midnight, ['2025-11-02T01:30-04:00', '2025-11-03T01:30-05:00']);
        assertRuns(schedule, zone, '2025-11-02T01:10-05:00', ['2025-11-03T01:30-05:00']);
      }
    });

    it('runs a pattern with a star, a range or a step both times', () => {
      for (const text of ['30 * * * *', '30 1-2 * * *', '30/30 1 * * *']) {
        const expected = ['2025-11-02T01:30-04:00', '2025-11-02T01:30-05:00'];
        assertRuns(JobSchedule.cron(text), zone, '2025-11-02T00:45-04:00', expected);
      }
    });

    it('keeps an interval in elapsed time', () => {
      const expected = ['2025-11-02T01:00-04:00', '2025-11-02T01:00-05:00', '2025-11-02T02:00-05:00'];
      assertRuns(JobSchedule.everyHours(1), zone, midnight, expected);
    });
  });
});
