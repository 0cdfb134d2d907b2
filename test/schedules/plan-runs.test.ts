import assert from 'node:assert/strict';
import fc from 'fast-check';
import { NextRunCache } from '../../platform/calendar/next-run-cache.js';
import { runAfterOf } from '../../platform/calendar/next-runs.js';
import { JobSchedule, nextRuns } from '../../platform/index.js';
import { planRuns } from '../../platform/schedules/plan-runs.js';
import { instants, schedules } from '../calendar/schedule-arbitraries.js';

const zones = fc.constantFrom('UTC', 'America/New_York', 'Australia/Lord_Howe', 'Africa/Casablanca');
const nearClockChanges = fc.constantFrom(new Date('2025-03-09T06:50Z'), new Date('2025-11-02T05:50Z'));
const policies = fc.oneof(
  fc.constantFrom('once', 'skip'),
  fc.record({ all: fc.integer({ min: 1, max: 30 }) }),
);

/** The plan, worked out from a list of every occurrence. */
function enumerated(occurrences, missedRuns, now) {
  const due = occurrences.filter((run) => run <= now);
  const wanted = missedRuns === 'skip' ? due.filter((run) => now - run <= 60_000) : due;
  const runs = wanted.slice(-(missedRuns.all ?? 1));
  return { runs, next: occurrences[due.length], missed: runs.length < due.length };
}

describe('planning the runs of a due schedule', () => {
  it('agrees with going through every occurrence', () => {
    const lateBy = fc.oneof(fc.constantFrom(-1, 0, 1, 60_000, 60_001), fc.nat(100_000_000));
    const starts = fc.oneof(instants, nearClockChanges);
    fc.assert(
      fc.property(
        schedules,
        zones,
        starts,
        policies,
        fc.nat(39),
        lateBy,
        (schedule, timeZone, after, policy, index, lateMs) => {
          const occurrences = nextRuns(schedule, { timeZone, after, count: 41, spreadKey: 'acme' }).map(
            Number,
          );
          const now = Math.min(occurrences[index] + lateMs, occurrences.at(-1) - 1);
          const plan = planRuns(runAfterOf(schedule, timeZone, 'acme'), occurrences[0], policy, now);
          assert.deepEqual(plan, enumerated(occurrences, policy, now));
        },
      ),
      { seed: 1, numRuns: 400 },
    );
  });

  it('does not go through the millions of occurrences in a long outage', () => {
    const runAfter = runAfterOf(JobSchedule.cron('* * * * * *'), 'Europe/Paris');
    let asked = 0;
    const counted = (instant) => (asked++, runAfter(instant));
    const now = Date.UTC(2030, 0, 1);
    const { runs } = planRuns(counted, Date.UTC(2020, 0, 1), { all: 100 }, now);
    assert.deepEqual([runs.length, runs[0], runs.at(-1)], [100, now - 99_000, now]);
    assert.ok(asked < 400, `It asked ${asked} times`);
  });

  it('gets the same answers when stores share the search', () => {
    const timetables = new NextRunCache();
    const offsets = fc.array(fc.oneof(fc.integer({ min: -1, max: 1 }), fc.integer()), { maxLength: 6 });
    fc.assert(
      fc.property(schedules, instants, offsets, (schedule, after, offsetsMs) => {
        for (const timeZone of ['UTC', 'Asia/Tokyo']) {
          const [run] = nextRuns(schedule, { timeZone, after });
          for (const instant of offsetsMs.map((offset) => run.getTime() + offset)) {
            const [expected] = nextRuns(schedule, {
              timeZone,
              after: new Date(instant),
              spreadKey: timeZone,
            });
            assert.equal(timetables.of(schedule, timeZone, timeZone)(instant), expected.getTime());
          }
        }
      }),
      { seed: 1, numRuns: 100 },
    );
  });
});
