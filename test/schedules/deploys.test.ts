import assert from 'node:assert/strict';
import { CORE } from '../../platform/host/platform.js';
import { JobContext, JobSchedule } from '../../platform/index.js';
import { renewRegistrations } from '../../platform/plugins/job-types.js';
import { createRegistrationKeeper } from '../../platform/plugins/registration-keeper.js';
import { defineRecurring } from '../support/platform.js';
import { until } from '../support/until.js';
import { distantDaily, recorder, useSchedulingPlatforms } from './passing-time.js';

const LET_REGISTRATIONS_LAPSE = "UPDATE storejobs.registrations SET renewed_at = now() - '2 min'::interval";

describe('schedules through a deploy', () => {
  const open = useSchedulingPlatforms();
  const [first, second, chosen] = [12, 6, 3].map((hours) => distantDaily(hours));
  const job = defineRecurring(first.schedule);
  const changed = { ...job, defaultSchedule: second.schedule };
  const nextRunOf = async (store, ref = job) => (await store.schedules.get(ref)).nextRunAt;

  it('keep their due times, overrides and pauses', async () => {
    const { database, acme, globex, dueSince } = await open({ plugins: [job] });
    await acme.schedules.set(job, chosen.schedule);
    await dueSince(chosen.run(-1));
    await globex.schedules.pause(job);
    const all = () => Promise.all([acme.schedules.list(), globex.schedules.list()]);
    const before = await all();
    await open({ database, plugins: [job] });
    assert.deepEqual(await all(), before);
  });

  it('follow a changed default only where there is no override, and lose no run that is due', async () => {
    const { platform, database, acme, globex, dueSince } = await open({ plugins: [job] });
    await platform.tenants.add({ id: 'late' });
    await acme.schedules.set(job, chosen.schedule);
    await dueSince(first.run(0), 'globex');
    await dueSince(first.run(-1), 'late');
    await open({ database, plugins: [changed] });
    assert.deepEqual(
      await Promise.all([acme, globex, platform.forTenant('late')].map((store) => nextRunOf(store))),
      [chosen.run(0), second.run(0), first.run(-1)],
    );
  });

  for (const bound of [{ minIntervalMs: 3_600_000 }, { editable: false }]) {
    it(`set an override aside while ${JSON.stringify(bound)} rules it out`, async () => {
      const { database, acme, dueSince } = await open({ plugins: [job] });
      const often = JobSchedule.everyMinutes(30);
      await acme.schedules.addOrUpdate('named', job, first.schedule);
      for (const ref of [job, 'named']) await acme.schedules.set(ref, often);
      await dueSince(chosen.run(0));

      await open({ database, plugins: [{ ...job, ...bound }] });
      for (const { schedule, isOverridden, ignoredOverride, nextRunAt } of await acme.schedules.list()) {
        assert.deepEqual(
          [schedule, isOverridden, ignoredOverride, nextRunAt],
          [first.schedule, false, often, first.run(0)],
        );
      }
      await dueSince(first.run(0));
      await open({ database, plugins: [{ ...changed, ...bound }] });
      assert.deepEqual(await nextRunOf(acme), second.run(0));

      await open({ database, plugins: [job] });
      assert.deepEqual((await acme.schedules.get(job)).schedule, often);
    });
  }

  it('sleep while the plugin does not recur in stores, and wake with their overrides', async () => {
    const { database, platform, acme } = await open({ plugins: [job] });
    await acme.schedules.set(job, chosen.schedule);
    await open({ database, plugins: [{ ...job, defaultSchedule: undefined, supportedContext: undefined }] });
    assert.deepEqual(await acme.schedules.list(), []);
    await open({ database, plugins: [{ ...job, scope: 'platform' }] });
    assert.deepEqual([await acme.schedules.list(), await nextRunOf(platform.system)], [[], first.run(0)]);
    await open({ database, plugins: [job] });
    assert.deepEqual([await nextRunOf(acme), await platform.system.schedules.list()], [chosen.run(0), []]);
  });

  it('owe nothing for the time that the plugin ran in process', async () => {
    const inProcess = { ...job, supportedContext: JobContext.InProcess, scope: 'tenant' };
    const { database, acme, sql } = await open({ plugins: [inProcess] });
    await sql('UPDATE storejobs.schedules SET due_at = ?', [first.run(-30)]);
    await open({ database, plugins: [job] });
    assert.deepEqual(await nextRunOf(acme), first.run(0));
  });

  it('are left alone by a node that does not have their plugin', async () => {
    const [known, unknown] = [recorder(), recorder()];
    const [oldJob, newJob] = [known, unknown].map(({ execute }) => defineRecurring(first.schedule, execute));
    const { database, schedules, dueSince } = await open({ plugins: [oldJob], start: true });
    const newNode = await open({ database, plugins: [oldJob, newJob] });
    await dueSince(first.run(-1));
    await until(() => known.runs.length === 1);
    const { served, nextRunAt, lastJobId } = await schedules.get(newJob);
    assert.deepEqual([served, nextRunAt, lastJobId], [false, first.run(-1), undefined]);

    await newNode.platform.start();
    await until(() => unknown.runs.length === 1);
  });

  describe('in which an old process is the last to load the plugin', () => {
    it('get the new default back once no node vouches for the old one', async () => {
      const { database, platform, acme, sql, logger } = await open({ plugins: [changed] });
      const old = await open({ database, plugins: [job] });
      const [newCore, oldCore] = [platform[CORE], old.platform[CORE]];
      const lapsedFor = (core) => renewRegistrations(core.database, core.registry.loaded, 60_000);
      assert.deepEqual([await nextRunOf(acme), await lapsedFor(newCore)], [first.run(0), []]);
      await sql(LET_REGISTRATIONS_LAPSE);
      assert.deepEqual([await lapsedFor(oldCore), await lapsedFor(newCore)], [[], []]);

      await sql(LET_REGISTRATIONS_LAPSE);
      const keeper = createRegistrationKeeper(newCore.database, newCore.registry.loaded, logger);
      keeper.start();
      await until(() => logger.lines.some(({ jobType }) => jobType === job.name)).finally(() =>
        keeper.stop(),
      );
      assert.deepEqual(await nextRunOf(acme), second.run(0));
    });

    it('get it back from any started node', async () => {
      const { database, platform, acme, sql } = await open({ plugins: [changed] });
      await open({ database, plugins: [job] });
      await sql(LET_REGISTRATIONS_LAPSE);
      await platform.start();
      await until(async () => Number(await nextRunOf(acme)) === Number(second.run(0)));
    });
  });
});
