import assert from 'node:assert/strict';
import {
  ALERT_EXCHANGE,
  JobSchedule,
  NonRetryableError,
  PLATFORM_ALERT_EXCHANGE,
} from '../../platform/index.js';
import { defineJob, defineRecurring, inState, times, usePlatforms } from '../support/platform.js';
import { refuseEvents } from '../support/refuse-events.js';
import { until } from '../support/until.js';

const broken = defineJob(({ data }) => Promise.reject(new Error(`Refused ${data.key ?? 'it'}`)), {
  name: 'Broken',
  secretFields: ['key'],
});
const retry = { maxAttempts: 2, delayMs: 0 };

function alerter(topic, act = (_jobData): unknown => undefined) {
  const alerts = [];
  const execute = (jobData) => (alerts.push({ tenantId: jobData.tenantId, ...jobData.data }), act(jobData));
  return { alerts, plugin: defineJob(execute, { subscriptions: [{ exchange: ALERT_EXCHANGE, topic }] }) };
}

describe('alerts', () => {
  const open = usePlatforms();

  it("tell a plugin, in the job's store, once a job has failed for good", async () => {
    const { alerts, plugin } = alerter('job.failed');
    const everything = defineJob(undefined, { subscriptions: [{ topic: '#' }] });
    const { jobs, events, globex, database } = await open({
      plugins: [broken, plugin, everything],
      retry,
      start: true,
    });
    await open({ database, start: true });
    const jobId = await jobs.schedule(broken, { key: 'hunter22' });

    await until(() => alerts.length > 0);
    assert.deepEqual(alerts, [
      {
        tenantId: 'acme',
        jobId,
        jobTypeId: broken.jobTypeId,
        name: 'Broken',
        attempts: '2',
        error: 'Refused ••••',
      },
    ]);
    assert.deepEqual(
      (await events.list()).map((event) => [event.routingKey, event.jobs.length]),
      [['job.failed', 1]],
    );
    assert.deepEqual(await globex.events.list(), []);
  });

  it("reach a platform-wide subscriber, also while the store's own cannot be published", async () => {
    const [inStore, everywhere] = [alerter('#'), alerter('#')];
    const subscriptions = [{ exchange: PLATFORM_ALERT_EXCHANGE, topic: 'job.failed' }];
    const runsIn = [];
    const execute = (jobData) => (runsIn.push(jobData.tenantId), everywhere.plugin.execute(jobData));
    const schedule = (call, next) =>
      call.event && call.tenantId === 'acme' ? Promise.reject(new Error('Not now')) : next();
    const { jobs, globex } = await open({
      plugins: [broken, inStore.plugin, { ...everywhere.plugin, subscriptions, execute }],
      middleware: [{ schedule }],
      retry,
      start: true,
    });
    const ids = [await jobs.schedule(broken), await globex.jobs.schedule(broken)];

    await until(() => everywhere.alerts.length === 2 && inStore.alerts.length === 1);
    assert.deepEqual(runsIn, ['*', '*']);
    assert.deepEqual(everywhere.alerts.map(({ tenantId, jobId, error }) => [tenantId, jobId, error]).sort(), [
      ['acme', ids[0], 'Refused it'],
      ['globex', ids[1], 'Refused it'],
    ]);
  });

  it('about a hidden type reach the platform, and leave nothing in a store whose subscribers merchants can see', async () => {
    const [inStore, everywhere] = [alerter('#'), alerter('#')];
    const subscriptions = [{ exchange: PLATFORM_ALERT_EXCHANGE, topic: '#' }];
    const { jobs, events, sql } = await open({
      plugins: [{ ...broken, merchantsMay: [] }, inStore.plugin, { ...everywhere.plugin, subscriptions }],
      retry,
      start: true,
    });
    await jobs.schedule(broken);

    await until(
      async () => everywhere.alerts.length === 1 && (await sql('SELECT FROM storejobs.alerts')).length === 0,
    );
    assert.deepEqual(await events.list(), []);
  });

  it('do not feed on the failures of the jobs that they lead to', async () => {
    const relay = defineJob(({ jobs }) => jobs.schedule(broken), {
      subscriptions: [{ topic: 'page.someone' }],
    });
    const { alerts, plugin } = alerter('#', async ({ events }) => {
      await events.publish('page.someone');
      throw new Error('The mail server is down');
    });
    const { jobs, sql } = await open({
      plugins: [broken, relay, plugin],
      retry: { maxAttempts: 1 },
      start: true,
    });
    await jobs.schedule(broken);
    await until(async () => (await sql('SELECT 1 FROM storejobs.history_failed')).length === 3);
    assert.deepEqual(await sql('SELECT last_value FROM storejobs.alerts_no_seq'), [{ last_value: '1' }]);
    assert.equal(alerts.length, 1);
  });

  it('are kept while the database refuses events, whatever its error', async () => {
    const { alerts, plugin } = alerter('job.failed');
    const { jobs, sql } = await open({ plugins: [broken, plugin], retry, start: true });
    const outage = await refuseEvents(sql);
    const jobId = await jobs.schedule(broken);
    await until(async () => (await outage.refusals()) >= 6);
    await outage.end();
    await until(async () => alerts.length > 0 && (await sql('SELECT 1 FROM storejobs.alerts')).length === 0);
    assert.deepEqual(
      alerts.map((alert) => alert.jobId),
      [jobId],
    );
  });

  it("are kept while a middleware fails for their store, and hold up no other store's", async () => {
    const { alerts, plugin } = alerter('job.failed');
    let isDown = true;
    const schedule = ({ event, tenantId }, next) =>
      event && tenantId === 'acme' && isDown
        ? Promise.reject(new Error('The quota service is down'))
        : next();
    const { jobs, globex, sql, logger } = await open({
      plugins: [broken, plugin],
      middleware: [{ schedule }],
      retry: { maxAttempts: 1 },
      start: true,
    });
    // More than are read at once.
    const ids = await jobs.scheduleMany(broken, times(600));
    await until(async () => (await sql('SELECT 1 FROM storejobs.history_failed')).length === ids.length);
    await globex.jobs.schedule(broken);
    await until(() => alerts.length > 0);
    assert.deepEqual(
      alerts.map(({ tenantId }) => tenantId),
      ['globex'],
    );

    isDown = false;
    await until(() => alerts.length > ids.length);
    assert.deepEqual(new Set(alerts.slice(1).map(({ jobId }) => jobId)), new Set(ids));
    const reports = logger.lines.filter(({ message }) => message.startsWith('Alerts are held'));
    assert.deepEqual(
      reports.map(({ err }) => err.message),
      ['The quota service is down'],
    );
  });

  it('are dropped, with a line in the log, if a middleware refuses them for good', async () => {
    const schedule = ({ event }, next) => (event ? Promise.reject(new NonRetryableError('Muted')) : next());
    const plugins = [broken, alerter('job.failed').plugin];
    const { jobs, events, sql, logger } = await open({
      plugins,
      middleware: [{ schedule }],
      retry,
      start: true,
    });
    const jobId = await jobs.schedule(broken);
    const { data, err } = await until(() => logger.lines.find(({ message }) => /is dropped/.test(message)));
    await until(async () => (await sql('SELECT 1 FROM storejobs.alerts')).length === 0);
    assert.deepEqual([data.jobId, err.message, await events.list()], [jobId, 'Muted', []]);
  });

  it('store nothing while nothing subscribes', async () => {
    const { jobs, events, sql } = await open({ plugins: [broken], retry, start: true });
    await inState(jobs, await jobs.schedule(broken), 'failed');
    assert.deepEqual([await sql('SELECT * FROM storejobs.alerts'), await events.list()], [[], []]);
  });

  it('report an occurrence once if it has got no job, or its job has not started', async () => {
    const { alerts, plugin } = alerter('schedule.overdue');
    const report = defineRecurring(JobSchedule.daily('07:00'), undefined, { name: 'Report' });
    const { schedules, database, platform, sql } = await open({ plugins: [report] });
    await platform.tenants.add({ id: 'paused' });
    await platform.forTenant('paused').schedules.pause(report);
    await schedules.trigger(report);
    const dueAt = new Date(Date.now() - 6 * 60_000).toISOString();
    await sql(
      "UPDATE storejobs.schedules SET last_run_at = ?, due_at = now() + '1 day', planned = true WHERE tenant = 1",
      [dueAt],
    );
    await sql('UPDATE storejobs.schedules SET due_at = ?, planned = true WHERE tenant = 2', [dueAt]);

    await open({ database, plugins: [plugin], start: true });
    await until(() => alerts.length === 2);
    const expected = { scheduleId: report.jobTypeId, jobTypeId: report.jobTypeId, name: 'Report', dueAt };
    assert.deepEqual(
      new Set(alerts),
      new Set(['acme', 'globex'].map((tenantId) => ({ tenantId, ...expected }))),
    );
    await platform.metrics();
    assert.deepEqual(await sql('SELECT last_value FROM storejobs.alerts_no_seq'), [{ last_value: '2' }]);
  });
});
