import assert from 'node:assert/strict';
import { NonRetryableError, RetryLaterError, SettingsRejectedError } from '../../../platform/index.js';
import { databaseWithClock } from '../../support/database-clock.js';
import { defineJob, followedUp, gate, inState, times, usePlatforms } from '../../support/platform.js';
import { DAY, HOUR, MINUTE, useTestPlatforms } from '../../support/test-kit.js';
import { until } from '../../support/until.js';
import { alertListener, ERP, install, otherSide, STORES } from './support.js';

describe('holds on an integration', () => {
  const openKit = useTestPlatforms();

  async function open({ execute, ...more } = {}, others = []) {
    const side = otherSide();
    const listener = alertListener();
    const job = defineJob((jobData) => (execute ? execute(jobData, side) : side.call(jobData)), {
      integration: ERP,
      ...more,
    });
    const kit = await openKit({ plugins: [job, listener.job, ...others], tenants: STORES, concurrency: 4 });
    await install(kit.platform);
    const { jobs } = kit.store;
    const count = async (state) => (await kit.findJobs({ job, state })).length;
    return { kit, jobs, job, side, count, alerts: listener.alerts };
  }

  const inStep = (jobData, side) => jobData.step.run('call', () => side.call(jobData));

  describe('the breaker', () => {
    it('probes at growing pauses with no attempt spent, and has one alert at each end', async () => {
      const { kit, jobs, job, side, count, alerts } = await open({ retry: { maxAttempts: 2 } });
      const ids = await jobs.scheduleMany(job, times(40));
      const began = kit.now();
      await kit.drain();
      const atFirst = side.count();
      assert.ok(atFirst >= 5 && atFirst <= 9, `${atFirst} calls`);
      const { reason, until: next, integration } = await jobs.whyWaiting(ids[30]);
      assert.deepEqual([reason, next - began, integration], ['outage', 1000, ERP]);

      // At 1, 3, 7, 15, 31, 63 and 127 s, and then every two minutes.
      await kit.advance(10 * MINUTE);
      assert.equal(side.count() - atFirst, 10);
      assert.equal(await count('failed'), 0);

      side.trouble = undefined;
      await kit.advance(7000);
      assert.equal(await count('succeeded'), 1 + 5);
      assert.equal((await jobs.whyWaiting(ids[30])).reason, 'recovering');
      await kit.advance(500);
      assert.equal(await count('succeeded'), 1 + 5 + 10);
      await kit.advance(1000);
      const done = await kit.findJobs({ job, state: 'succeeded' });
      assert.deepEqual([done.length, done.filter(({ attempts }) => attempts > 1).length], [40, 5]);

      const common = { integrationId: 'erp', name: 'Acme ERP', reason: 'outage', since: began.toISOString() };
      assert.deepEqual(alerts, [
        {
          key: 'integration.held',
          ...common,
          jobs: '40',
          jobTypeId: job.jobTypeId,
          error: 'connect ECONNREFUSED',
        },
        { key: 'integration.resumed', ...common, jobs: '40', jobTypeId: job.jobTypeId },
      ]);
    });

    it('is not kept open by bad jobs, nor by a bad job type', async () => {
      const broken = defineJob(() => Promise.reject(new Error('A bug.')), { integration: ERP });
      const { kit, jobs, job, side } = await open({}, [broken]);
      side.trouble = undefined;
      await jobs.scheduleMany(broken, times(30));
      await jobs.scheduleMany(
        job,
        times(30, () => ({ bad: 'yes' })),
      );
      await kit.drain();
      const id = await jobs.schedule(job, {});
      await kit.advance(16_000);
      assert.equal((await jobs.get(id)).state, 'succeeded');
    });

    it('lets probes use attempts after three days, so that bad jobs end', async () => {
      const { kit, jobs, job, side, count } = await open({ retry: { maxAttempts: 2 } });
      side.trouble = undefined;
      const bad = () => ({ bad: 'yes' });
      await jobs.scheduleMany(job, times(6, bad));
      await kit.drain();
      const age = (ms) =>
        kit.platform.knex.raw("UPDATE storejobs.integration_holds SET since = since - ? * interval '1 ms'", [
          ms,
        ]);
      await age(3 * DAY - 10_000);
      await kit.advance(9000);
      assert.equal(await count('failed'), 0);
      await kit.advance(15 * MINUTE);
      assert.equal(await count('failed'), 6);

      // One probe that succeeds still lets the rest go, whichever end of the queue it came from.
      await jobs.scheduleMany(job, times(4));
      await kit.advance(3 * MINUTE);
      assert.equal(await count('succeeded'), 4);
    });

    it('fails only the jobs that open it, if each has one attempt', async () => {
      const { kit, jobs, job, side, count } = await open({ retry: { maxAttempts: 1 } });
      await jobs.scheduleMany(job, times(12));
      await kit.advance(1000);
      side.trouble = undefined;
      await kit.advance(5000);
      assert.deepEqual([await count('failed'), await count('succeeded')], [5, 7]);
    });

    it('counts neither one job many times, nor a NonRetryableError, nor failures between successes', async () => {
      const { kit, jobs, job, side, count, alerts } = await open({ retry: { maxAttempts: 8, delayMs: 0 } });
      await jobs.schedule(job, {});
      await kit.drain();
      side.trouble = new NonRetryableError('No such order.');
      await jobs.scheduleMany(job, times(10));
      await kit.drain();
      side.trouble = undefined;
      for (let round = 0; round < 2; round += 1) {
        await jobs.scheduleMany(
          job,
          times(3, () => ({ bad: 'yes' })),
        );
        await kit.drain();
        await jobs.schedule(job, {});
        await kit.drain();
      }
      assert.equal(await count('failed'), 17);
      assert.ok(alerts.every(({ key }) => key === 'job.failed'));
    });

    it('can be turned off', async () => {
      const integration = { ...ERP, breaker: false };
      const { kit, jobs, job, count } = await open({ integration, retry: { maxAttempts: 1 } });
      await jobs.scheduleMany(job, times(20));
      await kit.drain();
      assert.equal(await count('failed'), 20);
    });

    it('keeps each line in order', async () => {
      const { kit, jobs, job, side } = await open({ integration: { ...ERP, breaker: { failures: 3 } } });
      for (const n of ['1', '2', '3'])
        for (const line of ['a', 'b', 'c', 'd']) await jobs.schedule(job, { line, n }, { orderKey: line });
      await kit.advance(20_000);
      assert.ok(side.calls.every(({ data }) => data.n === '1'));
      side.trouble = undefined;
      side.calls.length = 0;
      await kit.advance(MINUTE);
      for (const line of ['a', 'b', 'c', 'd'])
        assert.equal(side.calls.flatMap(({ data }) => (data.line === line ? data.n : [])).join(''), '123');
    });

    it('counts the failures of steps, and a step that probes uses no attempt', async () => {
      const { kit, jobs, job, side, count, alerts } = await open({
        execute: inStep,
        retry: { maxAttempts: 2 },
      });
      await jobs.scheduleMany(job, times(20));
      await kit.advance(MINUTE);
      assert.ok(side.count() <= 9 + 5, `${side.count()} calls`);
      side.trouble = undefined;
      await kit.advance(MINUTE);
      assert.equal(await count('succeeded'), 20);
      assert.deepEqual(
        alerts.map(({ key }) => key),
        ['integration.held', 'integration.resumed'],
      );
    });
  });

  for (const [where, execute] of [
    ['a job', undefined],
    ['a step', inStep],
  ]) {
    it(`SettingsRejectedError in ${where} holds the store's jobs until the settings are saved`, async () => {
      const { kit, jobs, job, side, count, alerts } = await open({ execute, retry: { maxAttempts: 1 } });
      side.trouble = new SettingsRejectedError('The key has been revoked.');
      const ids = await jobs.scheduleMany(job, times(20));
      await kit.platform.forTenant('globex').jobs.schedule(job, {});
      await kit.advance(24 * HOUR);
      assert.ok(side.count() <= 4, `${side.count()} calls`);
      assert.equal(await count('succeeded'), 1);
      assert.equal((await jobs.whyWaiting(ids[0])).reason, 'settings');

      side.trouble = undefined;
      await install(kit.platform, ['acme']);
      await kit.drain();
      assert.equal(await count('succeeded'), 21);
      assert.deepEqual(
        alerts.map(({ key, reason, jobs, error }) => [key, reason, jobs, error]),
        [
          ['integration.held', 'settings', '20', 'The key has been revoked.'],
          ['integration.resumed', 'settings', '20', undefined],
        ],
      );
    });

    it(`RetryLaterError in ${where} can put off the store's whole integration`, async () => {
      const sibling = defineJob(undefined, { integration: ERP });
      const { kit, jobs, job, side, count } = await open({ execute, retry: { maxAttempts: 1 } }, [sibling]);
      side.trouble = new RetryLaterError(MINUTE, { scope: 'integration' });
      await jobs.scheduleMany(job, times(20));
      await kit.drain();
      assert.ok(side.count() <= 4, `${side.count()} calls`);
      side.trouble = undefined;
      const id = await jobs.schedule(sibling, {});
      await kit.platform.forTenant('globex').jobs.schedule(job, {});
      assert.equal((await kit.advance(MINUTE - 1)).length, 1);
      const { reason, until: end } = await jobs.whyWaiting(id);
      assert.deepEqual([reason, end - kit.now()], ['putOff', 1]);
      await kit.advance(1);
      assert.deepEqual([await count('succeeded'), (await jobs.get(id)).state], [21, 'succeeded']);
    });
  }

  describe('on real nodes', () => {
    const openNode = usePlatforms();

    it('an outage under 3,000 prefetched jobs costs three nodes under 300 calls in ten seconds', async () => {
      const side = otherSide();
      const { alerts, job: listener } = alertListener();
      const job = defineJob(side.call, { integration: ERP });
      const { database, clock } = await databaseWithClock();
      const options = { database, plugins: [job, listener], pollIntervalMs: 20, heartbeatTimeoutMs: HOUR };
      const { platform, acme, globex, sql } = await openNode(options);
      for (const store of STORES) await platform.tenants.add(store);
      await install(platform);
      await Promise.all(times(3, () => openNode({ ...options, start: true })));
      const count = async (table) => (await sql(`SELECT count(*)::int FROM storejobs.${table}`))[0].count;
      const quiet = () => until(async () => (await count('running')) === 0);

      // The nodes learn that these jobs are quick, and so take them by the hundred.
      await globex.jobs.scheduleMany(job, times(1000));
      await until(() => side.count('globex') === 1000);
      await acme.jobs.scheduleMany(job, times(3000));
      await until(() => alerts.length === 1);
      await quiet();
      const atFirst = side.count();
      for (const [probe, atMs] of [1000, 3000, 7000].entries()) {
        await clock.setTo(atMs);
        await until(() => side.count() > atFirst + probe);
        await quiet();
      }
      await clock.setTo(10_000);
      await globex.jobs.scheduleMany(job, times(100));
      await until(() => side.count('globex') === 1100);
      await followedUp(sql);

      assert.ok(atFirst < 297, `${atFirst} calls`);
      assert.deepEqual([side.count() - atFirst, await count('history_failed')], [3, 0]);
      assert.deepEqual(
        alerts.map(({ jobs }) => jobs),
        ['3000'],
      );
    });

    it('a job that keeps renewing a token and having it refused is held', async () => {
      let runs = 0;
      const execute = async ({ renewSettings }) => {
        runs += 1;
        await renewSettings(() => ({ token: `token-${runs}` }));
        throw new SettingsRejectedError();
      };
      const settingsSchema = { type: 'object', properties: { token: { type: 'string' } } };
      const job = defineJob(execute, { integration: { ...ERP, settingsSchema } });
      const { platform, jobs } = await openNode({ plugins: [job], start: true });
      await install(platform);
      const id = await jobs.schedule(job, {});
      await until(async () => (await jobs.whyWaiting(id))?.reason === 'settings');
      assert.equal(runs, 2);
    });

    it('a refusal of settings that have since been replaced holds nothing', async () => {
      const [started, answer] = [gate(), gate()];
      let runs = 0;
      const execute = async () => {
        if ((runs += 1) > 1) return;
        started.open();
        await answer.opened;
        throw new SettingsRejectedError();
      };
      const job = defineJob(execute, { integration: ERP });
      const { platform, jobs } = await openNode({ plugins: [job], start: true });
      await install(platform);
      const id = await jobs.schedule(job, {});
      await started.opened;
      await install(platform);
      answer.open();
      assert.equal((await inState(jobs, id, 'succeeded')).attempts, 1);
    });
  });
});
