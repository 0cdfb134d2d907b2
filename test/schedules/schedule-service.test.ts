import assert from 'node:assert/strict';
import { routine } from '../../platform/database/routines.js';
import { JobContext, JobSchedule } from '../../platform/index.js';
import { defineJob, defineRecurring, gate, inState, rejectsWith } from '../support/platform.js';
import { until } from '../support/until.js';
import { distantDaily, recorder, useSchedulingPlatforms } from './passing-time.js';

describe("a store's schedules", () => {
  const open = useSchedulingPlatforms();
  const { schedule: daily, run } = distantDaily();
  const other = distantDaily(6);

  it('can be overridden and reset in one store, and saving starts no run', async () => {
    const job = defineRecurring(daily);
    const { platform, schedules, globex, dueSince, caughtUp, jobsMade } = await open({ plugins: [job] });
    await dueSince(run(-3));
    const set = await schedules.set(job, other.schedule);
    assert.deepEqual(
      [set.schedule, set.defaultSchedule, set.isOverridden, set.nextRunAt],
      [other.schedule, daily, true, other.run(0)],
    );
    assert.deepEqual((await globex.schedules.get(job)).schedule, daily);
    await platform.start();
    await caughtUp();

    const reset = await schedules.reset(job.jobTypeId.toUpperCase());
    assert.deepEqual([reset.schedule, reset.isOverridden, reset.nextRunAt], [daily, false, run(0)]);
    await caughtUp();
    assert.equal(await jobsMade(), 0);
  });

  it('keep a run that is due when what is saved changes nothing', async () => {
    const job = defineRecurring(daily);
    const { schedules, sql, dueSince } = await open({ plugins: [job] });
    const { revision } = await schedules.set(job, JobSchedule.cron('0 4 * * MON'));
    await dueSince(run(-1));
    await sql("UPDATE storejobs.schedules SET paused_until = now() - '2 days'::interval");
    await schedules.set(job, { kind: 'cron', expression: ' 00\t04 ? * mon ' });
    const info = await schedules.resume(job);
    assert.deepEqual([info.revision, info.nextRunAt], [revision, run(-1)]);
  });

  it('can be paused for good or until a date, and resumed with nothing made up for', async () => {
    const job = defineRecurring(daily);
    const { schedules, globex, dueSince } = await open({ plugins: [job] });
    const state = ({ paused, pausedUntil, nextRunAt }) => [paused, pausedUntil, nextRunAt];
    await dueSince(run(-3));

    assert.deepEqual(state(await schedules.pause(job)), [true, undefined, undefined]);
    assert.deepEqual(state(await schedules.set(job, other.schedule)), [true, undefined, undefined]);
    assert.deepEqual(state(await globex.schedules.get(job)), [false, undefined, run(0)]);
    const end = run(2);
    assert.deepEqual(state(await schedules.pause(job, { until: end.toISOString() })), [
      true,
      end,
      other.run(3),
    ]);
    assert.deepEqual(state(await schedules.reset(job)), [true, end, end]);
    const last = await schedules.pause(job, { until: '9999-12-31T23:59:59Z' });
    assert.deepEqual([last.paused, last.error], [true, undefined]);
    assert.deepEqual(state(await schedules.resume(job)), [false, undefined, run(0)]);
  });

  it('can be run now, also while paused, with one job however often it is asked', async () => {
    const { opened, open: finish } = gate();
    const job = defineRecurring(daily, () => opened);
    const { jobs, schedules } = await open({ plugins: [job], start: true });
    const ids = await Promise.all([1, 2, 3].map(() => schedules.trigger(job)));
    assert.equal(new Set(ids).size, 1);
    finish();
    await inState(jobs, ids[0], 'succeeded');
    const info = await schedules.get(job);
    assert.deepEqual([info.lastJobId, info.lastState, info.nextRunAt], [ids[0], 'succeeded', run(0)]);
    assert.equal(await schedules.trigger(job, { ifTriggers: 0 }), ids[0]);

    await schedules.pause(job);
    const again = await schedules.trigger(job, { ifTriggers: info.triggers });
    assert.notEqual(again, ids[0]);
    await inState(jobs, again, 'succeeded');
  });

  it('when run now, hurry a last run that waits for its retry, and show how it ends', async () => {
    const retry = { maxAttempts: 2, delayMs: 3_600_000 };
    const job = defineRecurring(daily, () => Promise.reject(new Error('The feed is down')), { retry });
    const { jobs, schedules } = await open({ plugins: [job], start: true });
    const id = await schedules.trigger(job);
    await inState(jobs, id, 'scheduled');
    assert.equal(await schedules.trigger(job), id);
    await inState(jobs, id, 'failed');
    const { lastState, lastError } = await schedules.get(job);
    assert.deepEqual([lastState, lastError], ['failed', 'The feed is down']);
  });

  it("keep to the plugin's bounds, also under another name", async () => {
    const heavy = defineRecurring(daily, undefined, { name: 'Heavy', minIntervalMs: 90 * 60_000 });
    const fixed = defineRecurring(daily, undefined, { name: 'Fixed', editable: false });
    const { schedules } = await open({ plugins: [heavy, fixed] });
    const tooOften = /"Heavy" needs at least 1 hour, 30 minutes between runs/;
    for (const schedule of [JobSchedule.everySeconds(1), JobSchedule.cron('0 0,23 * * *')]) {
      await rejectsWith('schedule_not_allowed', schedules.set(heavy, schedule), tooOften);
      await rejectsWith('schedule_not_allowed', schedules.addOrUpdate('mine', heavy, schedule), tooOften);
    }
    assert.equal((await schedules.set(heavy, JobSchedule.everyMinutes(90))).isOverridden, true);

    await schedules.addOrUpdate('extra', fixed, other.schedule);
    for (const ref of [fixed, 'extra']) {
      await rejectsWith('schedule_not_allowed', schedules.set(ref, daily), /fixed by its plugin/);
      await rejectsWith('schedule_not_allowed', schedules.pause(ref), /fixed by its plugin/);
    }
    assert.ok(await schedules.trigger(fixed));
  });

  it('let one of two edits of the same revision through', async () => {
    const job = defineRecurring(daily);
    const { schedules } = await open({ plugins: [job] });
    const options = { ifRevision: (await schedules.get(job)).revision };
    const edits = await Promise.allSettled([
      schedules.set(job, other.schedule, options),
      schedules.pause(job, options),
    ]);
    assert.deepEqual(
      new Set(edits.map(({ reason }) => reason?.code)),
      new Set([undefined, 'schedule_changed']),
    );
    const { paused, isOverridden } = await schedules.get(job);
    assert.notEqual(paused, isOverridden);
  });

  it('refuse bad input with its cause, and change nothing', async () => {
    const job = defineRecurring(daily);
    const wide = defineRecurring(daily, undefined, { supportedContext: JobContext.InProcess });
    const plain = defineJob(undefined, { dataSchema: { required: ['feed'] } });
    const { platform, schedules } = await open({ plugins: [job, wide, plain] });
    const before = await schedules.list();
    const nobody = platform.forTenant('nobody').schedules;
    const refusals = [
      ['invalid_schedule', () => schedules.set(job, '0 4 * * *'), /JobSchedule\.cron/],
      ['invalid_schedule', () => schedules.set(job, { kind: 'cron', expression: '0 9 * *' }), /only 4/],
      ['invalid_time_zone', () => schedules.set(job, { ...daily, timeZone: 'Europe/Istambul' }), /Istanbul/],
      ['invalid_option', () => schedules.pause(job, { until: run(-1) }), /in the future/],
      ['invalid_option', () => schedules.pause(job, { until: '2999-01-01 09:00' }), /offset/],
      ['invalid_option', () => schedules.pause(job, run(1)), /an object/],
      ['invalid_option', () => schedules.pause(job, { untill: run(1) }), /untill/],
      ['unknown_schedule', () => schedules.pause(plain), /recurring plugin/],
      ['unknown_schedule', () => schedules.trigger('no\0such'), /no schedule/],
      ['unknown_schedule', () => schedules.set(wide, daily), /platform\.system/],
      ['unknown_tenant', () => nobody.list(), /nobody/],
      ['unknown_tenant', () => nobody.addOrUpdate('feed', job, daily), /nobody/],
      ['invalid_option', () => schedules.addOrUpdate(' ', job, daily), /"id"/],
      ['invalid_option', () => schedules.addOrUpdate(job.jobTypeId, job, daily), /UUID/],
      ['invalid_option', () => schedules.addOrUpdate('feed', wide, daily), /in process/],
      ['invalid_data', () => schedules.addOrUpdate('feed', plain, daily), /"feed" is required/],
      ['unknown_job_type', () => schedules.addOrUpdate('feed', defineJob(), daily), /No process/],
    ];
    for (const [code, call, message] of refusals) await rejectsWith(code, call, message);
    assert.deepEqual(
      [await schedules.remove(job.jobTypeId), await schedules.get(undefined)],
      [false, undefined],
    );
    assert.deepEqual(await schedules.list(), before);
  });

  describe('that code has named', () => {
    it('run with their data in their own store, until they are removed', async () => {
      const { runs, execute } = recorder();
      const job = defineJob(execute, { secretFields: ['token'] });
      const { database, globex, dueSince } = await open({ plugins: [job], start: true });
      const { schedules } = await open({ database });
      const data = { token: 'a "quoted"\n\0 😀' };
      await schedules.addOrUpdate("feed: O'Brien?", job.jobTypeId, daily, data);
      await dueSince(run(-1));

      await until(() => runs.length === 1);
      assert.deepEqual([runs[0].tenantId, runs[0].data, runs[0].scheduledAt], ['acme', data, run(-1)]);
      const [info] = await schedules.list();
      assert.deepEqual([info.id, info.data, info.secretFields], ["feed: O'Brien?", data, ['token']]);
      assert.deepEqual([await globex.schedules.list(), await globex.schedules.remove(info.id)], [[], false]);
      assert.deepEqual([await schedules.remove(info.id), await schedules.list()], [true, []]);
    });

    it("keep their due time, and the store's override and pause, when they are declared again", async () => {
      const job = defineJob();
      const { schedules, dueSince } = await open({ plugins: [job] });
      const declare = async (schedule, data = {}) => {
        await schedules.addOrUpdate('feed', job, schedule, data);
        return schedules.get('feed');
      };
      await Promise.all([declare(daily), declare(daily), declare(daily)]);
      await dueSince(run(-1));
      const due = await schedules.get('feed');
      assert.deepEqual(await declare(daily), due);
      assert.deepEqual((await declare(daily, { page: '2' })).nextRunAt, run(-1));
      assert.deepEqual((await declare(other.schedule)).nextRunAt, other.run(0));

      await schedules.set('feed', daily);
      assert.deepEqual((await declare(JobSchedule.everyHours(1))).nextRunAt, run(0));
      await schedules.pause('feed');
      assert.deepEqual((await declare(other.schedule)).nextRunAt, undefined);
    });

    it('are not left stopped when they are added just as the store resumes', async () => {
      const job = defineJob();
      const { platform, schedules, someoneWaits } = await open({ plugins: [job] });
      await platform.tenants.suspend('acme');
      const resuming = await platform.knex.transaction();
      await resuming.raw(`SELECT ${routine('change_tenant')}('acme', '{"suspended": false}')`);
      const adding = schedules.addOrUpdate('feed', job, daily);
      await someoneWaits().finally(() => resuming.commit());
      await adding;
      assert.deepEqual((await schedules.get('feed')).nextRunAt, run(0));
    });
  });
});
