import assert from 'node:assert/strict';
import { JobContext } from '../../platform/index.js';
import { distantDaily, recorder, useSchedulingPlatforms } from '../schedules/passing-time.js';
import { aborted, defineJob, defineRecurring, gate, inState, rejectsWith } from '../support/platform.js';
import { until } from '../support/until.js';

const STORE_TABLES = `
  SELECT table_name AS name FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
  WHERE table_schema = 'storejobs' AND column_name = 'tenant' AND table_type = 'BASE TABLE'`;

describe('the life cycle', () => {
  const open = useSchedulingPlatforms();
  const { schedule: daily, run } = distantDaily();

  const switches = {
    disabled: {
      stop: ({ plugins }, job) => plugins.disable(job),
      restart: ({ plugins }, job) => plugins.enable(job),
    },
    suspended: {
      stop: ({ platform }) => platform.tenants.suspend('acme'),
      restart: ({ platform }) => platform.tenants.resume('acme'),
    },
  };
  for (const [cause, { stop, restart }] of Object.entries(switches)) {
    it(`while ${cause}, lets a running job finish, holds the others and stops schedules`, async () => {
      const { opened, open: finish } = gate();
      const { runs, execute } = recorder(({ data }) => data.wait && opened);
      const job = defineRecurring(daily, execute, { missedRuns: { all: 10 } });
      const context = await open({ plugins: [job], start: true });
      const { jobs, schedules, globex, dueSince, caughtUp, jobsMade } = context;
      const running = await jobs.schedule(job, { wait: 'yes' });
      await until(() => runs.length === 1);

      await stop(context, job);
      await stop(context, job);
      await schedules.addOrUpdate('named', job, daily);
      await dueSince(run(-5));
      const held = [await jobs.schedule(job), await schedules.trigger(job)];
      finish();
      await inState(jobs, running, 'succeeded');
      await inState(globex.jobs, await globex.jobs.schedule(job), 'succeeded');
      assert.equal(runs.length, 2);
      for (const { stoppedBy, nextRunAt } of await schedules.list()) {
        assert.deepEqual([stoppedBy, nextRunAt], [cause, undefined]);
      }

      await restart(context, job);
      for (const id of held) await inState(jobs, id, 'succeeded');
      await caughtUp();
      for (const { stoppedBy, nextRunAt } of await schedules.list()) {
        assert.deepEqual([stoppedBy, nextRunAt], [undefined, run(0)]);
      }
      assert.equal(await jobsMade(), 4);
    });
  }

  it('keeps a pause, a disabled plugin and a suspension apart, also through a deploy', async () => {
    const job = defineRecurring(distantDaily(6).schedule);
    const { platform, database, plugins, schedules } = await open({ plugins: [job] });
    const liftings = [
      () => platform.tenants.resume('acme'),
      () => plugins.enable(job),
      () => schedules.resume(job),
    ];
    for (const last of liftings) {
      await Promise.all([platform.tenants.suspend('acme'), plugins.disable(job), schedules.pause(job)]);
      await open({ database, plugins: [{ ...job, defaultSchedule: daily }] });
      await Promise.all(liftings.filter((lift) => lift !== last).map((lift) => lift()));
      assert.equal((await schedules.get(job)).nextRunAt, undefined);
      await last();
      assert.deepEqual((await schedules.get(job)).nextRunAt, run(0));
    }
  });

  it("lists a store's plugins, and leaves node-wide ones to the operator", async () => {
    const job = defineJob(undefined, { name: 'A job' });
    const nodeWide = defineRecurring(daily, undefined, {
      name: 'Cache',
      supportedContext: JobContext.InProcess,
    });
    const { platform, plugins, globex } = await open({ plugins: [job, nodeWide] });
    const listed = async (service) =>
      (await service.list()).map(({ name, enabled }) => `${name}: ${enabled}`);
    await plugins.disable(job);
    await rejectsWith('invalid_option', plugins.disable(nodeWide), /platform\.system/);
    await rejectsWith('unknown_job_type', plugins.disable(defineJob()));
    await rejectsWith('unknown_tenant', platform.forTenant('nobody').plugins.disable(job));
    await platform.system.plugins.disable(nodeWide);
    assert.deepEqual(await Promise.all([plugins, globex.plugins, platform.system.plugins].map(listed)), [
      ['A job: false'],
      ['A job: true'],
      ['A job: true', 'Cache: false'],
    ]);
    assert.equal((await platform.system.schedules.get(nodeWide)).stoppedBy, 'disabled');
  });

  it('removes a store with all its job data, aborts its jobs, and lets its id start afresh', async () => {
    const { runs, execute } = recorder(async ({ data, signal, eventLog }) => {
      await eventLog.write('Started');
      if (data.act === 'fail') throw new Error('Failed');
      if (data.act === 'hang') await aborted(signal).then(() => (runs.length = 0));
    });
    const job = defineRecurring(daily, execute, { retry: { maxAttempts: 1 } });
    const off = defineJob();
    const { platform, database, acme, globex, sql } = await open({ plugins: [job, off], start: true });
    const ids = [];
    for (const { jobs, schedules, plugins } of [globex, acme]) {
      await plugins.disable(off);
      await schedules.addOrUpdate('named', job, daily);
      await inState(jobs, await schedules.trigger(job), 'succeeded');
      await inState(jobs, await jobs.schedule(job, { act: 'fail' }), 'failed');
      ids.push(await jobs.schedule(job, {}, { delayMs: 1e9 }), await jobs.schedule(off));
    }
    await acme.jobs.schedule(job, { act: 'hang' });
    await until(async () => (await acme.eventLog.list()).length === 3);
    const tables = (await sql(STORE_TABLES)).map(({ name }) => `SELECT tenant FROM storejobs.${name}`);
    const rowsOf = async (no) =>
      (await sql(`SELECT FROM (${tables.join(' UNION ALL ')}) t WHERE tenant = ?`, [no])).length;

    assert.deepEqual(
      [await platform.tenants.remove('acme'), await platform.tenants.remove('acme')],
      [true, false],
    );
    await until(() => runs.length === 0);
    await rejectsWith('unknown_tenant', acme.jobs.schedule(job));
    await until(async () => (await sql('SELECT FROM storejobs.running')).length === 0);
    // What the aborted job left goes with the next housekeeping, which a job server begins with.
    await open({ database, start: true });
    await until(async () => (await rowsOf(1)) === 0);
    assert.deepEqual(
      [(await globex.jobs.get(ids[0])).state, (await globex.schedules.list()).length],
      ['scheduled', 2],
    );

    await platform.tenants.add({ id: 'acme' });
    assert.deepEqual([await acme.jobs.get(ids[2]), (await acme.schedules.list()).length], [undefined, 1]);
    assert.ok((await acme.plugins.list()).every(({ enabled }) => enabled));
  });

  it('keeps and shows what no node serves, until an operator purges it', async () => {
    const [kept, dropped] = ['Kept', 'Dropped'].map((name) => defineRecurring(daily, undefined, { name }));
    const old = await open({ plugins: [kept, dropped], start: true });
    const { platform, database, jobs, schedules, globex } = await open({
      database: old.database,
      plugins: [kept],
      start: true,
    });
    const done = await inState(jobs, await jobs.schedule(dropped), 'succeeded');
    await rejectsWith('job_type_served', platform.jobTypes.purge(dropped), /"Dropped"/);
    assert.deepEqual(await platform.jobTypes.unserved(), []);
    await old.platform.stop();

    await schedules.addOrUpdate('named', dropped, daily);
    const waiting = await jobs.schedule(dropped);
    await globex.jobs.schedule(dropped, {}, { delayMs: 1e9 });
    const other = await jobs.schedule(kept, {}, { delayMs: 1e9 });
    const [shown, ...more] = await platform.jobTypes.unserved();
    assert.deepEqual([shown.name, shown.waitingJobs, shown.schedules, more], ['Dropped', 2, 3, []]);
    assert.equal((await schedules.get(dropped)).served, false);

    assert.deepEqual(await platform.jobTypes.purge(dropped.jobTypeId), { jobs: 2, schedules: 3 });
    await platform.tenants.add({ id: 'new' });
    assert.deepEqual([await platform.jobTypes.unserved(), await jobs.get(waiting)], [[], undefined]);
    assert.deepEqual([await jobs.get(done.id), (await jobs.get(other)).state], [done, 'scheduled']);

    await open({ database, plugins: [dropped] });
    assert.deepEqual((await schedules.get(dropped)).nextRunAt, run(0));
  });
});
