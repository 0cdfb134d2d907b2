import assert from 'node:assert/strict';
import fc from 'fast-check';
import { JobSchedule } from '../../platform/calendar/job-schedule.js';
import { nextRuns } from '../../platform/calendar/next-runs.js';
import { shortestGapMs } from '../../platform/calendar/shortest-gap.js';
import { instants, schedules } from './schedule-arbitraries.js';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

function smallestGapOf(runs) {
  return Math.min(...runs.slice(1).map((run, index) => run - runs[index]));
}

describe('shortestGapMs', () => {
  it('measures the plain forms', () => {
    assert.equal(shortestGapMs(JobSchedule.everyMinutes(90)), 90 * MINUTE);
    assert.equal(shortestGapMs(JobSchedule.daily('02:30', { timeZone: 'Europe/Berlin' })), DAY);
    assert.equal(shortestGapMs(JobSchedule.weekly(['mon', 'thu', 'sat'], '09:00')), 2 * DAY);
    assert.equal(shortestGapMs(JobSchedule.monthly(31, '09:00')), 28 * DAY);
  });

  const gaps = {
    '* * * * * *': 1000,
    '0,1 0 * * *': MINUTE,
    '*/7 * * * *': 4 * MINUTE,
    '59,0 23,0 * * *': MINUTE,
    '59,0 23,0 * * MON': 59 * MINUTE,
    '0 0,23 1,31 1,12 *': HOUR,
    '0 0 29 2 *': 1461 * DAY,
    '0 0 13 2 THU#2': DAY,
  };
  for (const [text, gap] of Object.entries(gaps)) {
    it(`is ${gap} ms for "${text}"`, () => {
      assert.equal(shortestGapMs(JobSchedule.cron(text)), gap);
    });
  }

  it('is never undercut by runs in UTC', () => {
    const property = fc.property(schedules, instants, (schedule, after) => {
      assert.ok(smallestGapOf(nextRuns(schedule, { after, count: 200 })) >= shortestGapMs(schedule));
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it('is reached by runs in UTC', () => {
    const few = (min, max) =>
      fc.uniqueArray(fc.integer({ min, max }), { minLength: 1, maxLength: 2 }).map((list) => list.join(','));
    const weekdays = fc.constantFrom('*', '1#1', '5L', '0#5');
    const fields = fc.tuple(few(0, 59), few(0, 59), few(0, 23), few(1, 29), few(1, 12), weekdays);
    const property = fc.property(fields, (each) => {
      const schedule = JobSchedule.cron(each.join(' '));
      // At most 8 times on 6 days a year, so this covers 28 years.
      const runs = nextRuns(schedule, { after: new Date('2001-01-01'), count: 1400 });
      assert.equal(smallestGapOf(runs), shortestGapMs(schedule));
    });
    fc.assert(property, { seed: 1, numRuns: 30 });
  });
});
