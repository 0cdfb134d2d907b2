import assert from 'node:assert/strict';
import fc from 'fast-check';
import moment from 'moment-timezone';
import { JobSchedule } from '../../platform/calendar/job-schedule.js';
import { nextRuns } from '../../platform/calendar/next-runs.js';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const ZONES = Intl.supportedValuesOf('timeZone');

/** Reads a zone's clock straight from the rules, as the instant at which a UTC clock would show the same. */
function clockOf(timeZone) {
  const zone = moment.tz.zone(timeZone);
  return (instant) => instant - zone.utcOffset(instant) * MINUTE;
}

/** The instants in a year at which a clock changes. */
function changesIn(year, clock) {
  const offset = (instant) => clock(instant) - instant;
  const changes = [];
  for (let start = Date.UTC(year, 0, 1); start < Date.UTC(year + 1, 0, 1); start += 20 * DAY) {
    const before = offset(start);
    if (offset(start + 20 * DAY) === before) continue;
    let instant = start;
    for (const step of [DAY, HOUR, 15 * MINUTE]) {
      while (offset(instant + step) === before) instant += step;
    }
    changes.push(instant + 15 * MINUTE);
  }
  return changes;
}

function dailyAt(wallTime) {
  return JobSchedule.daily(new Date(wallTime).toISOString().slice(11, 16));
}

/** Asserts that each run is on the next day, at the moment when the clock first reaches the daily time. */
function assertOnceADay(timeZone, clock, wallTime, after, count) {
  const runs = nextRuns(dailyAt(wallTime), { timeZone, after: new Date(after), count }).map(Number);
  const firstDue = wallTime + Math.floor((clock(runs[0]) - wallTime) / DAY) * DAY;
  assert.ok(runs[0] > after && runs[0] <= after + 26 * HOUR, timeZone);
  runs.forEach((run, day) => {
    const due = firstDue + day * DAY;
    const where = `${timeZone}: ${new Date(run).toISOString()}`;
    assert.ok(clock(run) >= due, where);
    for (const earlier of [1000, 30 * MINUTE, HOUR, 2 * HOUR]) assert.ok(clock(run - earlier) < due, where);
  });
  return runs;
}

/** Finds a pattern's runs by watching the clock tick. */
function watchClock(clock, from, to, matches, runsInRepeats) {
  const runs = [];
  let latest = clock(from);
  for (let instant = from + 5 * MINUTE; instant <= to; instant += 5 * MINUTE) {
    const shown = clock(instant);
    let isDue = runsInRepeats && matches(new Date(shown));
    for (; latest < shown; latest += 5 * MINUTE) isDue ||= matches(new Date(latest + 5 * MINUTE));
    if (isDue) runs.push(instant);
  }
  return runs;
}

function assertSameWheneverAsked(schedule, timeZone, runs, askedAt) {
  for (const after of askedAt) {
    const [next] = nextRuns(schedule, { timeZone, after: new Date(after) });
    const expected = runs.find((run) => run > after);
    assert.equal(+next, expected, `${timeZone}, asked at ${new Date(after).toISOString()}`);
  }
}

describe('nextRuns across time zones', function () {
  this.timeout(120_000);

  it('runs a daily time once a day in every zone', () => {
    const minutes = fc.integer({ min: Date.UTC(2020, 0) / MINUTE, max: Date.UTC(2040, 0) / MINUTE });
    const samples = fc.sample(fc.noBias(fc.tuple(minutes, minutes)), { seed: 1, numRuns: ZONES.length });
    ZONES.forEach((timeZone, index) => {
      const [time, after] = samples[index];
      assertOnceADay(timeZone, clockOf(timeZone), time * MINUTE, after * MINUTE, 10);
    });
  });

  it('runs a daily time once a day through the clock changes of every zone, whenever it is asked', () => {
    const nearby = fc.noBias(fc.integer({ min: -120, max: 120 }));
    const shifts = fc.sample(nearby, { seed: 1, numRuns: 1000 }).map((minutes) => minutes * MINUTE);
    let seen = 0;
    for (const timeZone of ZONES) {
      const clock = clockOf(timeZone);
      for (const change of changesIn(2025, clock)) {
        const shift = shifts[seen++ % shifts.length];
        const edges = [clock(change), clock(change - MINUTE) + MINUTE];
        const inside = (edges[0] + edges[1]) / 2;
        for (const wallTime of [...edges, inside, edges[0] + shift]) {
          const runs = assertOnceADay(timeZone, clock, wallTime, change - 2 * DAY, 4);
          const askedAt = [change - 1, change, change + 10 * MINUTE, change + shift];
          assertSameWheneverAsked(dailyAt(wallTime), timeZone, runs, askedAt);
        }
      }
    }
    assert.ok(seen > 200, `only ${seen} clock changes were tried`);
  });

  const patterns = [
    ['*/20 * * * *', true, (time) => time.getUTCMinutes() % 20 === 0],
    ['45 0-2,23 * * *', true, (time) => /T(00|01|02|23):45/.test(time.toISOString())],
    ['0,50 0,1,2,3,23 * * *', false, (time) => /T(00|01|02|03|23):[05]0/.test(time.toISOString())],
  ];
  const unusualZones = [
    'Australia/Lord_Howe',
    'America/Nuuk',
    'Pacific/Chatham',
    'America/Santiago',
    'America/Havana',
    'Antarctica/Troll',
    'Africa/Casablanca',
  ];
  for (const timeZone of unusualZones) {
    it(`runs cron as someone watching the clock in ${timeZone} would`, () => {
      const clock = clockOf(timeZone);
      const changes = changesIn(2025, clock);
      assert.equal(changes.length, 2);
      for (const change of changes) {
        const askedAt = Array.from({ length: 25 }, (_, step) => change + (step - 12) * 15 * MINUTE);
        for (const [text, runsInRepeats, matches] of patterns) {
          const runs = watchClock(clock, change - 4 * HOUR, change + 30 * HOUR, matches, runsInRepeats);
          assertSameWheneverAsked(JobSchedule.cron(text), timeZone, runs, [...askedAt, change - 1]);
        }
      }
    });
  }
});
