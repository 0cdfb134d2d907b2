import assert from 'node:assert/strict';
import fc from 'fast-check';
import { runAfterOf } from '../../platform/calendar/next-runs.js';
import { ZONE_RULES_VERSION } from '../../platform/calendar/zone-rules.js';
import { sessionFor } from '../../platform/database/caller-transaction.js';
import { CORE } from '../../platform/host/platform.js';
import { JobSchedule } from '../../platform/index.js';
import { dueSchedules } from '../../platform/schedules/due-schedules.js';
import { plannerFor } from '../../platform/schedules/planner.js';
import { Scheduler } from '../../platform/schedules/scheduler.js';
import { defineRecurring } from '../support/platform.js';
import { until } from '../support/until.js';
import { dueRow } from './due-row.js';
import { DAY_MS, distantDaily, HOUR_MS, recorder, useSchedulingPlatforms } from './passing-time.js';

const [UNRECORDED, OLDER, NEWER] = ['', '2025a', '9999z'];
const at = (text) => Date.parse(`2027-${text}Z`);

/** What this node makes of a due time that other rules gave. */
function plan(schedule, zone, { rules, dueAt, offsetMs = null, lastRunAt = null, now, missedRuns = 'once' }) {
  const row = dueRow({ zone, dueAt, rules, offsetMs, lastRunAt });
  const { runs, next } = plannerFor({ now, types: { 1: { recurring: { schedule, missedRuns } } } })(row);
  return { runs, next };
}

describe('a due time from other zone rules', () => {
  const nine = JobSchedule.daily('09:00');

  for (const rules of [OLDER, UNRECORDED]) {
    const from = (hours) => ({ rules, offsetMs: rules === OLDER ? hours * HOUR_MS : null });

    describe(rules === OLDER ? 'that are older' : 'that were not recorded', () => {
      it('runs now if its time has passed by the new rules, even if missed runs are skipped', () => {
        const stored = { ...from(-8), dueAt: at('01-20T17:00'), now: at('01-20T16:30'), missedRuns: 'skip' };
        assert.deepEqual(plan(nine, 'America/Vancouver', stored), {
          runs: [at('01-20T16:00')],
          next: at('01-21T16:00'),
        });
      });

      it("does not repeat today's run when the new rules have it still to come", () => {
        const stored = { ...from(1), lastRunAt: at('01-20T08:00'), dueAt: at('01-21T08:00') };
        assert.deepEqual(plan(nine, 'Africa/Casablanca', { ...stored, now: at('01-20T08:30') }), {
          runs: [],
          next: at('01-21T09:00'),
        });
      });

      it('is still made up for after an outage, once for each day', () => {
        const stored = {
          ...from(1),
          dueAt: at('01-18T08:00'),
          now: at('01-20T08:30'),
          missedRuns: { all: 9 },
        };
        assert.deepEqual(plan(nine, 'Africa/Casablanca', stored), {
          runs: [at('01-18T09:00'), at('01-19T09:00')],
          next: at('01-20T09:00'),
        });
      });

      it('returns to its own time if the gap that moved it is gone', () => {
        const stored = { ...from(-8), dueAt: at('03-14T10:00'), now: at('03-13T12:00') };
        assert.equal(plan(JobSchedule.daily('02:10'), 'America/Vancouver', stored).next, at('03-14T09:10'));
      });

      it('neither waits nor catches up in a schedule that runs all day', () => {
        for (const [zone, hours] of Object.entries({ 'America/Vancouver': -8, 'Africa/Casablanca': 1 })) {
          const stored = { ...from(hours), dueAt: at('01-20T08:10'), now: at('01-20T08:05') };
          assert.deepEqual(plan(JobSchedule.cron('*/10 * * * *'), zone, stored), {
            runs: [],
            next: stored.dueAt,
          });
        }
      });

      it("keeps the first runs of a schedule's working day", () => {
        const stored = { ...from(-8), dueAt: at('01-20T17:00'), now: at('01-20T05:00') };
        assert.equal(
          plan(JobSchedule.cron('*/15 9-17 * * *'), 'America/Vancouver', stored).next,
          at('01-20T16:00'),
        );
      });

      it('stands for the same occurrence of any fixed times, whichever way the clock moves', () => {
        const hours = fc.uniqueArray(fc.nat(23), { minLength: 1, maxLength: 2 });
        const minutes = fc.integer({ min: 0, max: 7 * 24 * 60 });
        const property = fc.property(hours, minutes, fc.constantFrom(-1, 0, 1), (list, minute, shift) => {
          const schedule = JobSchedule.cron(`30 ${list.join()} * * *`);
          // The old rules had this zone, which is at UTC, `shift` hours ahead.
          const lastRun = runAfterOf(schedule, 'UTC')(at('01-01T00:00') + minute * 60_000);
          const nextRun = runAfterOf(schedule, 'UTC')(lastRun);
          const [lastRunAt, dueAt] = [lastRun - shift * HOUR_MS, nextRun - shift * HOUR_MS];
          const now = lastRunAt + (minute % 60) * 60_000;
          const { runs, next } = plan(schedule, 'UTC', { ...from(shift), lastRunAt, dueAt, now });
          assert.equal(runs[0] ?? next, nextRun);
        });
        fc.assert(property, { seed: 1, numRuns: 500 });
      });
    });
  }

  it("that are newer runs at their time, and not again at this node's", () => {
    const stored = { rules: NEWER, offsetMs: HOUR_MS, dueAt: at('01-20T08:00'), now: at('01-20T08:00:10') };
    assert.deepEqual(plan(nine, 'UTC', stored), { runs: [stored.dueAt], next: at('01-21T09:00') });
  });
});

describe('the scheduler, when zone rules differ', () => {
  const open = useSchedulingPlatforms();
  const { schedule, run } = distantDaily();

  async function openPlannedBy(rules, dueAt, offsetMs) {
    const { runs, execute } = recorder();
    const job = defineRecurring(schedule, execute);
    const opened = await open({ plugins: [job] });
    await opened.sql(
      'UPDATE storejobs.schedules SET planned = true, due_at = ?, zone_rules = ?, zone_offset_ms = ?',
      [dueAt, rules, offsetMs],
    );
    const { database, registry, settings } = opened.platform[CORE];
    const scheduler = new Scheduler(database, [registry.loaded[0].no], settings);
    const stored = () =>
      opened.sql('SELECT DISTINCT due_at, zone_rules, zone_offset_ms FROM storejobs.schedules');
    return { ...opened, runs, scheduler, stored };
  }
  const plannedHere = [{ due_at: run(0), zone_rules: ZONE_RULES_VERSION, zone_offset_ms: 0 }];

  for (const [rules, offsetMs] of [
    [OLDER, -HOUR_MS],
    [UNRECORDED, null],
  ]) {
    it(`plans a due time from the rules "${rules}" again, long before it is due, and only once`, async () => {
      const { scheduler, stored, sql, jobsMade } = await openPlannedBy(
        rules,
        new Date(+run(0) + HOUR_MS),
        offsetMs,
      );
      await Promise.all([scheduler.pass(), scheduler.pass()]);
      assert.deepEqual(await stored(), plannedHere);

      const writers = () => sql('SELECT xmin::text FROM storejobs.schedules ORDER BY tenant');
      const before = await writers();
      await scheduler.pass();
      assert.deepEqual([await writers(), await jobsMade()], [before, 0]);
    });
  }

  it('runs what was owed once in each store', async () => {
    const owedAt = new Date(+run(-1) - HOUR_MS);
    const { platform, scheduler, stored, runs, jobsMade } = await openPlannedBy(OLDER, owedAt, HOUR_MS);
    await Promise.all([platform.start(), scheduler.pass()]);
    await until(() => runs.length === 2);
    assert.deepEqual(
      runs.map(({ scheduledAt }) => scheduledAt),
      [run(-1), run(-1)],
    );
    assert.deepEqual([await stored(), await jobsMade()], [plannedHere, 2]);
  });

  it('passes over a locked row, and plans it later', async () => {
    const { platform, scheduler, stored } = await openPlannedBy(OLDER, new Date(+run(0) + HOUR_MS), -HOUR_MS);
    await platform.knex.transaction(async (transaction) => {
      await transaction('storejobs.schedules').where({ tenant: 1 }).forUpdate();
      await scheduler.pass();
    });
    assert.equal((await stored()).length, 2);
    await scheduler.pass();
    assert.deepEqual(await stored(), plannedHere);
  });

  it('leaves a due time from newer rules alone, until no newer node has come to run it', async () => {
    const dueAt = new Date(+run(0) - HOUR_MS);
    const { platform, scheduler, stored, sql, jobsMade } = await openPlannedBy(NEWER, dueAt, HOUR_MS);
    await scheduler.pass();
    assert.deepEqual(await stored(), [{ due_at: dueAt, zone_rules: NEWER, zone_offset_ms: HOUR_MS }]);

    // now() stands still in a transaction, so the row is due for exactly as long as this says.
    const offeredAfter = (seconds) =>
      platform.knex.transaction(async (transaction) => {
        await transaction.raw("UPDATE storejobs.schedules SET due_at = now() - ? * interval '1 s'", [
          seconds,
        ]);
        const page = await sessionFor(platform[CORE].database, transaction).call(dueSchedules, {
          types: [1],
          limit: 10,
          zoneRules: ZONE_RULES_VERSION,
        });
        return page.due.length;
      });
    assert.deepEqual([await offeredAfter(9), await offeredAfter(10)], [0, 2]);

    await sql('UPDATE storejobs.schedules SET due_at = ?', [new Date(dueAt - DAY_MS)]);
    await scheduler.pass();
    assert.deepEqual([await stored(), await jobsMade()], [plannedHere, 2]);
  });
});
