import assert from 'node:assert/strict';
import { JobContext, JobSchedule } from '../../platform/index.js';
import { aborted, defineRecurring, gate, rejectsWith } from '../support/platform.js';
import { startProxy } from '../support/proxy.js';
import { until } from '../support/until.js';
import { clockTime, distantDaily, recorder, useSchedulingPlatforms } from './passing-time.js';

const everySecond = JobSchedule.everySeconds(1);
const webNode = (name) => ({ name, contexts: [JobContext.InProcess] });

function defineInProcess(schedule, execute?, more = {}) {
  return defineRecurring(schedule, execute, { supportedContext: JobContext.InProcess, ...more });
}

/** Waits until a schedule's info passes a check, and returns it. */
function shown(schedules, job, check) {
  const found = async () => {
    const info = await schedules.get(job);
    return check(info) && info;
  };
  return until(found, { what: String(check) });
}

describe('an in-process job', () => {
  const open = useSchedulingPlatforms();
  const { schedule: daily, run } = distantDaily();

  it('runs once on each web node, off the queue, and shows how it went on each', async () => {
    const [good, server] = [recorder(), recorder()];
    const job = defineInProcess(everySecond, good.execute);
    const { platform, database, jobs, schedules, jobsMade } = await open({
      plugins: [job],
      start: webNode('good'),
    });
    const failing = { ...job, execute: () => Promise.reject(new Error('The disk is full')) };
    const bad = await open({ database, plugins: [failing], start: { name: 'bad' } });
    await open({
      database,
      plugins: [{ ...job, execute: server.execute }],
      start: { contexts: [JobContext.Service] },
    });

    await until(() => good.runs.length >= 2);
    const info = await shown(platform.system.schedules, job, ({ nodeRuns }) => nodeRuns[1]?.error);
    assert.deepEqual(
      info.nodeRuns.map(({ node, error }) => `${node}: ${error}`),
      ['good: undefined', 'bad: The disk is full'],
    );
    assert.deepEqual(
      [info.context, info.lastState, info.lastError],
      ['InProcess', 'failed', 'The disk is full'],
    );
    assert.ok(bad.logger.lines.some(({ level, jobType }) => level === 'error' && jobType === job.name));
    const [first, second] = good.runs;
    assert.deepEqual([first.tenantId, (second.scheduledAt - first.scheduledAt) % 1000], ['*', 0]);
    assert.deepEqual([server.runs, await jobsMade(), await schedules.list()], [[], 0, []]);
    await rejectsWith('invalid_option', jobs.schedule(job), /cannot be queued/);
  });

  it('never overlaps itself, counts what it skips, and is aborted when the node stops', async () => {
    let reason;
    const { runs, execute } = recorder(async ({ signal }) => {
      await aborted(signal);
      reason = signal.reason;
    });
    const job = defineInProcess(everySecond, execute);
    const { platform, logger } = await open({ plugins: [job], start: true });
    await platform.system.schedules.trigger(job);
    await until(() => runs.length === 1);
    await platform.system.schedules.trigger(job);
    const info = await shown(platform.system.schedules, job, ({ skips }) => skips > 0);
    assert.deepEqual([runs.length, info.lastState], [1, 'processing']);

    await platform.stop();
    assert.equal(reason.code, 'job_interrupted');
    assert.ok(logger.lines.every(({ level }) => level !== 'error'));
  });

  it('follows edits without a restart or a notification, and goes on while the database is away', async () => {
    const { runs, execute } = recorder();
    const job = defineInProcess(daily, execute);
    const { platform, database, sql } = await open({ plugins: [job] });
    const proxy = await startProxy(database);
    const node = await open({ database: proxy.url, plugins: [job], start: webNode('web') });
    try {
      await platform.system.schedules.trigger(job);
      await until(() => runs.length === 1);
      const change = JSON.stringify({ override: everySecond });
      await sql("SELECT storejobs.change_schedule('*', ?, NULL, ?)", [job.jobTypeId, change]);
      await until(() => runs.length >= 2);
    } finally {
      await proxy.close();
    }
    const before = runs.length;
    await until(() => runs.length > before);
    await node.platform.stop({ timeoutMs: 0 });
  });

  it('waits out a pause, and makes up for nothing', async () => {
    const { runs, execute } = recorder();
    const job = defineInProcess(JobSchedule.cron('* * * * * *'), execute);
    const { platform, sql } = await open({ plugins: [job] });
    const end = Math.ceil(Date.now() / 1000) * 1000 + 1000;
    await platform.system.schedules.pause(job, { until: run(0) });
    await sql('UPDATE storejobs.schedules SET paused_until = ?, due_at = ?', [
      new Date(end),
      new Date(end - 1),
    ]);
    await platform.start();
    await until(() => runs.length > 0);
    assert.ok(runs[0].scheduledAt >= end);
  });

  it('is triggered on every node that is up, and not on one that starts later', async () => {
    const nodes = [recorder(), recorder(), recorder()];
    const [job, probe] = [defineInProcess(daily), defineInProcess(daily)];
    const { platform, database, sql } = await open({ plugins: [job, probe] });
    const startNode = ({ execute }) => open({ database, plugins: [{ ...job, execute }, probe], start: true });
    await Promise.all(nodes.slice(0, 2).map(startNode));
    assert.equal(await platform.system.schedules.trigger(job), undefined);
    await until(() => nodes[0].runs.length + nodes[1].runs.length === 2);

    await sql("UPDATE storejobs.schedules SET triggered_at = triggered_at - '1 min'::interval");
    await startNode(nodes[2]);
    await platform.system.schedules.trigger(probe);
    await shown(platform.system.schedules, probe, ({ nodeRuns }) => nodeRuns.length === 3);
    assert.deepEqual(
      nodes.map(({ runs }) => runs.length),
      [1, 1, 0],
    );
  });

  it('keeps its last run on show when its node was presumed dead and has joined again', async () => {
    const job = defineInProcess(daily);
    const { platform, sql } = await open({ plugins: [job], start: true, heartbeatTimeoutMs: 600 });
    await platform.system.schedules.trigger(job);
    await shown(platform.system.schedules, job, ({ lastState }) => lastState === 'succeeded');
    await sql('DELETE FROM storejobs.nodes');
    await shown(platform.system.schedules, job, ({ lastState }) => lastState === 'succeeded');
  });

  describe('for each store', () => {
    const perStore = { scope: 'tenant' };

    it('runs in a store that was just added, and is aborted when the store is removed', async () => {
      const { runs, execute } = recorder(async ({ eventLog, signal }) => {
        await eventLog.write('Warm');
        await aborted(signal);
        runs.length = 0;
      });
      const job = defineInProcess(daily, execute, perStore);
      const { platform, sql } = await open({ plugins: [job], start: true, pollIntervalMs: 60_000 });
      await sql("SELECT storejobs.add_tenant('new', 'New', 'UTC')");
      const { schedules, eventLog } = platform.forTenant('new');
      await schedules.trigger(job);
      await until(async () => (await eventLog.list()).length === 1);
      assert.equal(runs[0].tenantId, 'new');
      await platform.tenants.remove('new');
      await until(() => runs.length === 0);
    });

    it('neither runs nor can be triggered where it is disabled or the store is suspended', async () => {
      const { runs, execute } = recorder();
      const job = defineInProcess(everySecond, execute, perStore);
      const { platform, acme, globex } = await open({ plugins: [job] });
      await platform.tenants.add({ id: 'open' });
      await acme.plugins.disable(job);
      await platform.tenants.suspend('globex');
      await platform.start();
      await rejectsWith('schedule_not_allowed', acme.schedules.trigger(job), /disabled. Enable it/);
      await rejectsWith('schedule_not_allowed', globex.schedules.trigger(job), /suspended. Resume it/);
      const stores = () => new Set(runs.map(({ tenantId }) => tenantId));
      await until(() => runs.length >= 2);
      assert.deepEqual(stores(), new Set(['open']));

      await acme.plugins.enable(job);
      await platform.tenants.resume('globex');
      await until(() => stores().size === 3);
    });

    it('runs at once what a change of zone has put in the past, but not again on a node that starts later', async () => {
      const [first, later] = [recorder(), recorder()];
      const soon = JobSchedule.daily(clockTime(distantDaily(2).run(0), 'Europe/Istanbul'));
      const job = defineInProcess(soon, first.execute, perStore);
      const { platform, database, globex } = await open({ plugins: [job], start: true });
      await platform.tenants.update('acme', { timeZone: 'Asia/Tokyo' });
      await until(() => first.runs.length === 1);
      await open({ database, plugins: [{ ...job, execute: later.execute }], start: true });
      await globex.schedules.trigger(job);
      await shown(globex.schedules, job, ({ nodeRuns }) => nodeRuns.length === 2);
      const timesInAcme = ({ runs }) =>
        runs
          .filter(({ tenantId }) => tenantId === 'acme')
          .map((each) => clockTime(each.scheduledAt, 'Asia/Tokyo'));
      assert.deepEqual([first, later].map(timesInAcme), [[soon.time], []]);
    });

    it('gives up its room, and says so, if it ignores its timeout', async () => {
      const stuck = gate();
      const { runs, execute } = recorder(({ tenantId }) => tenantId === 'acme' && stuck.opened);
      const job = defineInProcess(daily, execute, { ...perStore, timeoutMs: 20 });
      const { acme, globex } = await open({ plugins: [job], start: { concurrency: 1 }, abortGraceMs: 20 });
      await acme.schedules.trigger(job);
      await shown(acme.schedules, job, ({ lastError }) => /timed out .* ignored its signal/.test(lastError));
      await acme.schedules.trigger(job);
      await globex.schedules.trigger(job);
      await shown(globex.schedules, job, ({ lastState }) => lastState === 'succeeded');
      assert.equal(runs.length, 2);

      stuck.open();
      await shown(acme.schedules, job, ({ nodeRuns }) => nodeRuns[0].finishedAt);
      await acme.schedules.trigger(job);
      await shown(acme.schedules, job, ({ lastState }) => lastState === 'succeeded');
    });

    it('runs for 10,000 stores a few at a time, leaving turns for requests and for other jobs', async () => {
      const held = gate();
      let [inThisTurn, mostInATurn] = [0, 0];
      const { runs, execute } = recorder(() => {
        if (inThisTurn === 0) setImmediate(() => (inThisTurn = 0));
        mostInATurn = Math.max(mostInATurn, ++inThisTurn);
        return held.opened;
      });
      const [job, nodeWide] = [defineInProcess(daily, execute, perStore), defineInProcess(daily)];
      const { platform, sql, addStores } = await open({ plugins: [job, nodeWide], pollIntervalMs: 200 });
      await addStores(9998);
      await platform.start({ concurrency: 10 });
      await sql('UPDATE storejobs.schedules SET triggers = 1, triggered_at = now() WHERE tenant <> 0');
      await until(() => runs.length >= 10);
      await platform.system.schedules.trigger(nodeWide);
      await shown(platform.system.schedules, nodeWide, ({ lastState }) => lastState === 'succeeded');
      assert.equal(runs.length, 10);

      held.open();
      await until(() => runs.length >= 10_000);
      assert.deepEqual([runs.length, new Set(runs.map(({ tenantId }) => tenantId)).size], [10_000, 10_000]);
      assert.ok(mostInATurn <= 20, `${mostInATurn} ran in one turn of the event loop`);
    });
  });
});
