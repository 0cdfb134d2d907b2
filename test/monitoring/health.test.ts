import assert from 'node:assert/strict';
import { Actions } from '../../admin/actions/index.js';
import { ALERT_EXCHANGE, JobContext, JobSchedule, RetryLaterError } from '../../platform/index.js';
import { useProjects } from '../admin/cli/command.js';
import { OPERATOR, visitAs } from '../support/admin.js';
import { databaseWithClock } from '../support/database-clock.js';
import { aborted, defineJob, defineRecurring, inState, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const MINUTE = 60_000;
const ON_TIME = /All jobs are on time/;

describe('the rule of health', () => {
  const open = usePlatforms();
  const newProject = useProjects();

  /** A store on a database whose clock the test moves, and a plugin that subscribes to late jobs. */
  async function openShop(...jobTypes) {
    const { database, clock } = await databaseWithClock();
    const alerter = defineJob(undefined, {
      name: 'Alerter',
      subscriptions: [{ exchange: ALERT_EXCHANGE, topic: 'job.late' }],
    });
    const options = {
      database,
      plugins: [...jobTypes, alerter],
      heartbeatTimeoutMs: 24 * 60 * MINUTE,
      pollIntervalMs: 20,
    };
    const shop = await open(options);
    const { platform, sql, events } = shop;
    await platform.tenants.add({ id: 'acme', name: 'Acme' });
    const says = async (path) => (await visitAs(platform, OPERATOR).get(path)).says;
    return {
      ...shop,
      clock,
      says,
      start: (start = {}, more = {}) => open({ ...options, start, ...more }),
      overview: () => says('/stores/acme'),
      /** From a new process each time, since one reuses its figures for a while. */
      metrics: async () => {
        const scraped = (await open({ database })).platform;
        const lines = (await scraped.metrics()).match(/(?<=^storejobs_concerns).* [1-9]\d*$/gm);
        await scraped.stop();
        return lines ?? [];
      },
      raised: async () => (await sql('SELECT count(*)::int FROM storejobs.alerts'))[0].count,
      published: (count) => until(async () => (await events.list()).length >= count && events.list()),
    };
  }

  it('finds jobs late after five minutes while their plugin is disabled, everywhere alike', async function () {
    this.timeout(60_000);
    const mail = defineJob(undefined, { name: 'Mail' });
    const { jobs, acme, clock, start, overview, says, metrics, published, database } = await openShop(mail);
    await start();
    await acme.plugins.disable(mail);
    const [first] = await jobs.scheduleMany(mail, times(30));
    await clock.advance(5 * MINUTE);
    assert.match(await overview(), ON_TIME);
    assert.deepEqual(await metrics(), []);

    await clock.advance(1000);
    assert.match(await overview(), /Mail has been waiting since .*, because it is disabled/);
    assert.match(await says('?sort=health'), /Acme Held jobs/);
    assert.deepEqual(await metrics(), ['{job_type="Mail",kind="disabled"} 1']);
    const { code, stdout } = await newProject(database).begin('doctor').ended;
    assert.match(
      stdout,
      /PROBLEM +queue +A job of "Mail" is overdue by 5 minutes, since its plugin is disabled, in store "acme"/,
    );
    assert.equal(code, 2);
    const since = (await jobs.get(first)).createdAt.toISOString();
    assert.deepEqual(
      (await published(1)).map(({ routingKey, data }) => [routingKey, data]),
      [['job.late', { jobId: first, jobTypeId: mail.jobTypeId, name: 'Mail', reason: 'disabled', since }]],
    );
  });

  it('finds jobs that are overdue in Scheduled, and a web node keeps the alert for the next job server', async () => {
    const mail = defineJob(undefined, { name: 'Mail' });
    const { jobs, clock, start, overview, metrics, raised, published } = await openShop(mail);
    const id = await jobs.schedule(mail, {}, { delayMs: 10 * MINUTE });
    await clock.advance(14 * MINUTE);
    assert.match(await overview(), ON_TIME);

    await clock.advance(2 * MINUTE);
    assert.match(await overview(), /Mail is waiting, because no server runs it.*Scheduled 1 /);
    await start({ contexts: [JobContext.InProcess] });
    await until(raised);
    assert.deepEqual(await metrics(), ['{job_type="Mail",kind="unserved"} 1']);
    await start();
    await inState(jobs, id, 'succeeded');
    assert.deepEqual(
      (await published(1)).map(({ data }) => [data.jobId, data.reason]),
      [[id, 'unserved']],
    );
    await until(async () => ON_TIME.test(await overview()));
  });

  it('finds a late job behind one that has only just become due', async () => {
    const slow = defineJob(({ signal }) => aborted(signal), { name: 'Slow' });
    const { jobs, clock, start, overview, metrics, sql } = await openShop(slow);
    await start({ concurrency: 1 });
    await inState(jobs, await jobs.schedule(slow), 'processing');
    await jobs.scheduleMany(slow, times(2));
    await clock.advance(6 * MINUTE);
    await sql('UPDATE storejobs.ready SET run_at = now() WHERE id = (SELECT min(id) FROM storejobs.ready)');
    assert.match(await overview(), /Slow has been waiting since/);
    assert.deepEqual(await metrics(), ['{job_type="Slow",kind="late"} 1']);
  });

  it('does not count the time for which a job ran before a deploy handed it back', async () => {
    const slow = defineJob(({ signal }) => aborted(signal));
    const { jobs, clock, start, metrics, raised } = await openShop(slow);
    const { platform } = await start();
    const id = await jobs.schedule(slow);
    await inState(jobs, id, 'processing');
    await clock.advance(60 * MINUTE);
    await platform.stop({ timeoutMs: 300 });
    await inState(jobs, id, 'enqueued');
    assert.deepEqual([await metrics(), await raised()], [['{job_type="Test job",kind="unserved"} 1'], 0]);
  });

  it('finds a job that keeps putting itself off, but not one that gets on or waits once', async () => {
    const runs = { Stuck: 0, Paging: 0, Patient: 0 };
    const puttingOff = (name, delayMs) =>
      defineJob(
        async ({ checkpoint }) => {
          await checkpoint.save(name === 'Paging' ? runs.Paging : 0);
          runs[name] += 1;
          throw new RetryLaterError(delayMs);
        },
        { name },
      );
    const types = [
      puttingOff('Stuck', MINUTE),
      puttingOff('Paging', MINUTE),
      puttingOff('Patient', 60 * MINUTE),
    ];
    const { jobs, clock, start, overview, metrics, published } = await openShop(...types);
    await start();
    const ids = await Promise.all(types.map((type) => jobs.schedule(type)));
    for (const run of [1, 2, 3, 4]) {
      if (run > 1) await clock.advance(2 * MINUTE);
      await until(() => runs.Stuck === run && runs.Paging === run && runs.Patient === 1);
      await Promise.all(ids.map((id) => inState(jobs, id, 'scheduled')));
      if (run < 4) assert.match(await overview(), ON_TIME);
    }
    assert.match(await overview(), /Stuck has kept putting itself off since/);
    assert.deepEqual(await metrics(), ['{job_type="Stuck",kind="putOff"} 1']);
    const [{ data }] = await published(1);
    assert.deepEqual([data.jobId, data.reason], [ids[0], 'putOff']);
    await jobs.cancel(ids[0]);
    assert.match(await overview(), ON_TIME);
  });

  it('names failing types and unattended schedules in the metrics as on the overview', async () => {
    const sync = defineJob(() => Promise.reject(new Error('Down')), {
      name: 'Sync',
      retry: { delayMs: 60 * MINUTE },
    });
    const report = defineRecurring(JobSchedule.daily('07:00'), undefined, { name: 'Report' });
    const { jobs, clock, start, overview, metrics, platform } = await openShop(sync, report);
    await start({}, { plugins: [sync] });
    await inState(jobs, await jobs.schedule(sync), 'scheduled');
    await clock.advance(6 * MINUTE);
    assert.match(
      await overview(),
      /Sync has failed since.*The schedule of Report has been waiting for a job server/,
    );
    assert.deepEqual((await metrics()).sort(), [
      '{job_type="Report",kind="overdue"} 1',
      '{job_type="Sync",kind="failing"} 1',
    ]);
    await platform.tenants.suspend('acme');
    assert.deepEqual(await metrics(), []);
  });

  it('alerts once for each store and type, however many nodes look, until it has been on time for a while', async () => {
    const mail = defineJob();
    const { platform, jobs, clock, raised } = await openShop(mail);
    const check = () =>
      Promise.all(times(3, () => new Actions(platform).acrossStores(OPERATOR).checkHealth()));
    // More stores than one statement checks.
    for (const id of times(60, (n) => `store-${n}`)) {
      await platform.tenants.add({ id });
      await platform.forTenant(id).jobs.scheduleMany(mail, times(3));
    }
    async function pass(minutes) {
      await clock.advance(minutes * MINUTE);
      await check();
      return raised();
    }
    const first = await jobs.schedule(mail);
    assert.deepEqual([await pass(4), await pass(2), await pass(60)], [0, 61, 61]);

    const second = await jobs.schedule(mail);
    await pass(4);
    await jobs.cancel(first);
    assert.deepEqual([await pass(0), await pass(2), await pass(10)], [61, 61, 61]);

    await jobs.cancel(second);
    await pass(0);
    await jobs.schedule(mail, {}, { delayMs: 6 * MINUTE });
    assert.deepEqual([await pass(6), await pass(6)], [61, 62]);
  });

  it('raises no alert about the job of an alert', async () => {
    const mail = defineJob();
    const { jobs, clock, start, metrics, published, sql } = await openShop(mail);
    await jobs.schedule(mail);
    await clock.advance(6 * MINUTE);
    await metrics();
    await start({}, { plugins: [] });
    await published(1);
    await clock.advance(6 * MINUTE);
    assert.ok((await metrics()).includes('{job_type="Alerter",kind="unserved"} 1'));
    assert.deepEqual(await sql('SELECT last_value FROM storejobs.alerts_no_seq'), [{ last_value: '1' }]);
  });
});
