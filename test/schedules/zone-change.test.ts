import assert from 'node:assert/strict';
import fc from 'fast-check';
import { NextRunCache } from '../../platform/calendar/next-run-cache.js';
import { JobSchedule, toLocalTime } from '../../platform/index.js';
import { OTHER_ZONE } from '../../platform/schedules/first-run.js';
import { InProcessJob } from '../../platform/schedules/in-process-job.js';
import { plannerFor } from '../../platform/schedules/planner.js';
import { defineRecurring } from '../support/platform.js';
import { useTestPlatforms } from '../support/test-kit.js';
import { dueRow } from './due-row.js';
import { HOUR_MS, recorder } from './passing-time.js';

const at = (text) => new Date(`2031-01-${text}Z`);

describe("a change of a store's zone", () => {
  const openKit = useTestPlatforms();

  it('neither repeats nor skips the run of a day', async () => {
    const { runs, execute } = recorder();
    const job = defineRecurring(JobSchedule.daily('09:00'), execute);
    const tenants = [{ id: 'acme', timeZone: 'Europe/Berlin' }];
    const kit = await openKit({ plugins: [job], tenants, now: at('20T07:00') });
    const { schedules } = kit.store;
    const moveTo = (timeZone) => kit.platform.tenants.update('acme', { timeZone });
    const next = async () => (await schedules.get(job)).nextRunAt;

    await kit.advance(2 * HOUR_MS);
    await moveTo('America/Chicago');
    await moveTo('America/New_York');
    assert.deepEqual(await next(), at('21T14:00'));
    await kit.drain();
    await schedules.pause(job);
    await schedules.resume(job);
    assert.deepEqual(await next(), at('21T14:00'));

    await kit.advance(24 * HOUR_MS);
    await moveTo('Asia/Tokyo');
    await kit.drain();
    assert.deepEqual(
      runs.map(({ scheduledAt }) => scheduledAt),
      [at('20T08:00'), at('21T00:00')],
    );
    assert.deepEqual(await next(), at('22T00:00'));

    // A schedule that is saved with a zone of its own starts from now, as its preview says, and so does the way back.
    await schedules.set(job, JobSchedule.daily('09:00', { timeZone: 'America/New_York' }));
    assert.deepEqual(await next(), at('21T14:00'));
    await schedules.set(job, JobSchedule.daily('09:00', { timeZone: 'Pacific/Kiritimati' }));
    await kit.advanceTo(at('21T20:00'));
    await schedules.reset(job);
    assert.deepEqual(await next(), at('22T00:00'));
  });

  /** When an in-process job is due, after its node has read its row at each of these times, with these changes. */
  function dueInProcess(schedule, readings) {
    const row = {
      id: 'id',
      tenantId: 'acme',
      recurring: { schedule },
      base: null,
      override: null,
      stoppedBy: null,
    };
    const job = new InProcessJob({}, row, {});
    const realNow = Date.now;
    try {
      for (const [time, timeZone, more] of readings) {
        Date.now = () => +at(time);
        job.update({ ...row, timeZone, dueAt: Date.now(), pausedUntil: null, ...more }, new NextRunCache());
      }
    } finally {
      Date.now = realNow;
    }
    return new Date(job.dueAt);
  }

  it('neither repeats nor skips the run of a day in process', () => {
    const daily = JobSchedule.daily('09:00');
    const [beforeRun, afterRun] = [
      ['20T07:00', 'Europe/Berlin'],
      ['20T09:00', 'Europe/Berlin'],
    ];
    const [west, east] = [
      ['20T09:30', 'America/New_York'],
      ['20T07:30', 'Asia/Tokyo'],
    ];
    assert.deepEqual(dueInProcess(daily, [afterRun, west]), at('21T14:00'));
    assert.deepEqual(dueInProcess(daily, [afterRun, ['20T09:10', 'America/Chicago'], west]), at('21T14:00'));
    assert.deepEqual(dueInProcess(daily, [beforeRun, east]), at('20T00:00'));

    const paused = { pausedUntil: +at('20T07:45') };
    assert.deepEqual(
      dueInProcess(daily, [
        [...beforeRun, paused],
        [...east, paused],
      ]),
      at('21T00:00'),
    );
    const inBerlin = JobSchedule.daily('09:00', { timeZone: 'Europe/Berlin' });
    assert.deepEqual(dueInProcess(inBerlin, [beforeRun, east]), at('20T08:00'));
    assert.deepEqual(dueInProcess(JobSchedule.cron('0 * * * *'), [afterRun, west]), at('20T10:00'));
  });

  /** Plans a row as a scheduler does, through `steps` of time and zone. Gives the local times that ran. */
  function localRuns(schedule, start, steps) {
    const types = { 1: { recurring: { schedule, missedRuns: { all: 100 } } } };
    let [now, zone, dueAt, planned, rules, offset, wall] = [start, 'UTC', start, false, null, null, null];
    const ran = [];
    function pass() {
      const row = dueRow({ zone, dueAt, planned, rules, offsetMs: offset, lastWallTime: wall });
      const plan = plannerFor({ now, types })(row);
      ran.push(...plan.runs.map((run) => toLocalTime(new Date(run), zone)));
      [dueAt, planned, rules, offset] = [plan.next, true, plan.zoneRules, plan.zoneOffsetMs];
      wall = plan.lastWallTime ?? wall;
    }
    pass();
    for (const [hours, to, isReplanned] of steps) {
      now += hours * HOUR_MS;
      pass();
      [zone, rules] = [to, OTHER_ZONE];
      pass();
      if (isReplanned && wall !== null) [dueAt, planned] = [now, false];
      pass();
    }
    return ran;
  }

  it('runs each fixed local time once, through any changes and fresh plans', () => {
    const zones = [
      'Pacific/Kiritimati',
      'Pacific/Pago_Pago',
      'Asia/Kathmandu',
      'Europe/Berlin',
      'America/New_York',
    ];
    const steps = fc.array(fc.tuple(fc.nat(30), fc.constantFrom(...zones), fc.boolean()), { maxLength: 6 });
    const hours = fc.uniqueArray(fc.integer({ min: 4, max: 23 }), { minLength: 1, maxLength: 2 });
    // The clocks of New York go forward on 9 March.
    const start = Date.parse('2031-03-07T00:00Z');
    const property = fc.property(hours, steps, (list, moves) => {
      const schedule = JobSchedule.cron(`30 ${list.join()} * * *`);
      const ran = localRuns(schedule, start, [...moves, [48, 'UTC', false]]);
      assert.ok(ran.length > 0);
      assert.deepEqual(ran, localRuns(schedule, start, [[300, 'UTC', false]]).slice(0, ran.length));
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it('does not stop a schedule that runs all day', () => {
    const steps = [0, 1].map((hours) => [hours, 'America/New_York', false]);
    assert.deepEqual(localRuns(JobSchedule.cron('0 * * * *'), +at('20T12:30'), steps), [
      '2031-01-20T08:00:00',
    ]);
  });
});
