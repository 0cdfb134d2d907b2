import assert from 'node:assert/strict';
import { routine } from '../../platform/database/routines.js';
import { JobContext, JobSchedule, nextRuns, RetryLaterError } from '../../platform/index.js';
import { defineRecurring, gate, inState } from '../support/platform.js';
import { until } from '../support/until.js';
import { clockTime, DAY_MS, distantDaily, recorder, useSchedulingPlatforms } from './passing-time.js';

describe('the scheduler', () => {
  const open = useSchedulingPlatforms();
  const { schedule: daily, run } = distantDaily();

  it('runs a job in each store at the times that the preview gives, and a platform-wide one once', async () => {
    const [perStore, wide] = [recorder(), recorder()];
    const job = defineRecurring(JobSchedule.everySeconds(1), perStore.execute);
    const wideJob = defineRecurring(JobSchedule.everySeconds(1), wide.execute, { scope: 'platform' });
    const { platform, schedules } = await open({
      plugins: [job, wideJob],
      start: true,
      pollIntervalMs: 60_000,
    });

    for (const id of ['acme', 'globex']) {
      const { scheduledAt } = await until(() => perStore.runs.find(({ tenantId }) => tenantId === id));
      const { schedule, spreadKey } = await platform.forTenant(id).schedules.get(job);
      assert.deepEqual(nextRuns(schedule, { spreadKey, after: new Date(scheduledAt - 1) }), [scheduledAt]);
    }
    await until(() => wide.runs.length > 0);
    assert.deepEqual(new Set(wide.runs.map(({ tenantId }) => tenantId)), new Set(['*']));
    const ids = async (service) => (await service.list()).map(({ id }) => id);
    assert.deepEqual(
      [await ids(schedules), await ids(platform.system.schedules)],
      [[job.jobTypeId], [wideJob.jobTypeId]],
    );
  });

  it("plans 04:00 in each store's zone, spreads intervals, and follows a change of zone", async () => {
    const nightly = defineRecurring(JobSchedule.daily('04:00'));
    const tokyo = defineRecurring(JobSchedule.daily('04:00', { timeZone: 'Asia/Tokyo' }));
    const hourly = defineRecurring(JobSchedule.everyHours(1));
    const { platform, acme, globex, caughtUp } = await open({
      plugins: [nightly, tokyo, hourly],
      start: true,
    });
    const next = async (store, job) => (await caughtUp(), await store.schedules.get(job)).nextRunAt;
    const offset = async (store) => (await next(store, hourly)) % 3_600_000;

    assert.equal(clockTime(await next(acme, nightly), 'Europe/Istanbul'), '04:00');
    assert.equal(clockTime(await next(globex, nightly), 'America/New_York'), '04:00');
    const offsetBefore = await offset(acme);
    assert.notEqual(offsetBefore, await offset(globex));

    await platform.tenants.update('acme', { timeZone: 'Asia/Kolkata' });
    assert.equal(clockTime(await next(acme, nightly), 'Asia/Kolkata'), '04:00');
    assert.equal(clockTime(await next(acme, tokyo), 'Asia/Tokyo'), '04:00');
    assert.equal(await offset(acme), offsetBefore);
  });

  it('skips an occurrence, visibly, while the last run is still going', async () => {
    const { opened, open: finish } = gate();
    const { runs, execute } = recorder(() => opened);
    const job = defineRecurring(daily, execute);
    const { jobs, schedules, dueSince, caughtUp, jobsMade } = await open({ plugins: [job], start: true });
    await dueSince(run(-1));
    await until(() => runs.length === 1);

    await dueSince(new Date());
    await caughtUp();
    const info = await schedules.get(job);
    assert.deepEqual(
      [await jobsMade(), info.skips, info.lastSkipCause, info.lastState, info.lastRunAt, info.nextRunAt],
      [1, 1, 'overlap', 'processing', run(-1), run(0)],
    );

    finish();
    await inState(jobs, info.lastJobId, 'succeeded');
    await dueSince(new Date());
    await until(() => runs.length === 2);
  });

  it('ends the backoff of a failed run at the next occurrence, but not a wait that the job asked for', async () => {
    const failsOnce = ({ attempt }) => assert.notEqual(attempt, 1);
    const failing = defineRecurring(daily, failsOnce, { retry: { delayMs: DAY_MS } });
    const putOff = defineRecurring(daily, () => Promise.reject(new RetryLaterError(DAY_MS)));
    const { jobs, schedules, dueSince, caughtUp, jobsMade } = await open({
      plugins: [failing, putOff],
      start: true,
    });
    const [failingId, putOffId] = [await schedules.trigger(failing), await schedules.trigger(putOff)];
    await inState(jobs, failingId, 'scheduled');
    const { scheduledAt } = await inState(jobs, putOffId, 'scheduled');

    await caughtUp();
    await dueSince(run(-1));
    assert.equal((await inState(jobs, failingId, 'succeeded')).attempts, 2);
    await caughtUp();
    assert.deepEqual([await jobsMade(), (await jobs.get(putOffId)).scheduledAt], [2, scheduledAt]);
  });

  it('after an outage runs once, not at all, or the latest few, as each plugin says', async () => {
    const policies = [undefined, 'skip', { all: 3 }, { all: 10 }];
    const recorders = policies.map(() => recorder());
    const plugins = policies.map((missedRuns, n) =>
      defineRecurring(daily, recorders[n].execute, { missedRuns }),
    );
    const { platform, schedules, dueSince, jobsMade } = await open({ plugins });
    await dueSince(run(-5));
    await platform.start();

    await until(() => recorders.flatMap(({ runs }) => runs).length === 9);
    assert.deepEqual(
      recorders.map(({ runs }) => [runs.length, runs[0]?.scheduledAt]),
      [
        [1, run(-1)],
        [0, undefined],
        [3, run(-3)],
        [5, run(-5)],
      ],
    );
    const infos = await Promise.all(plugins.map((plugin) => schedules.get(plugin)));
    assert.deepEqual(
      infos.map(({ lastSkipCause }) => lastSkipCause),
      ['missed', 'missed', 'missed', undefined],
    );
    for (const { nextRunAt } of infos) assert.deepEqual(nextRunAt, run(0));
    assert.equal(await jobsMade(), 9);
  });

  it('makes up for missed runs one after another, however each ends', async () => {
    const steps = [];
    async function execute({ jobId, eventLog }) {
      steps.push(`start ${jobId}`);
      await eventLog.write('Others could start meanwhile.');
      steps.push(`end ${jobId}`);
      throw new Error('A failure does not hold up the next.');
    }
    const job = defineRecurring(daily, execute, { missedRuns: { all: 4 }, retry: { maxAttempts: 1 } });
    const { dueSince } = await open({ plugins: [job], start: true });
    await dueSince(run(-9));
    await until(() => steps.length === 8);
    assert.deepEqual(
      steps,
      [1, 2, 3, 4].flatMap((id) => [`start ${id}`, `end ${id}`]),
    );
  });

  it('tells each run that makes up for an outage its own occurrence, oldest first', async () => {
    const { runs, execute } = recorder();
    const job = defineRecurring(daily, execute, { missedRuns: { all: 4 } });
    const { dueSince } = await open({ plugins: [job], start: true });
    await dueSince(run(-9));
    await until(() => runs.length === 4);
    assert.deepEqual(
      runs.map(({ scheduledAt }) => scheduledAt),
      [-4, -3, -2, -1].map(run),
    );
  });

  it('runs what is due at the end of a pause, and nothing from within it', async () => {
    const { runs, execute } = recorder();
    const job = defineRecurring(JobSchedule.cron('* * * * * *'), execute, { missedRuns: { all: 100 } });
    const { platform, schedules, sql } = await open({ plugins: [job] });
    await platform.tenants.suspend('globex');
    const end = new Date(Math.floor(Date.now() / 1000) * 1000 - 2000);
    await schedules.pause(job, { until: new Date(end.getTime() + 3_600_000) });
    await sql(
      "UPDATE storejobs.schedules SET due_at = due_at - '1 h'::interval, paused_until = paused_until - '1 h'::interval",
    );
    await platform.start();

    await until(() => runs.length >= 3);
    assert.equal(Math.min(...runs.map(({ scheduledAt }) => scheduledAt)), end.getTime());
    const { paused, pausedUntil } = await schedules.get(job);
    assert.deepEqual([paused, pausedUntil], [false, undefined]);
  });

  it('shows the error of a schedule that cannot be evaluated, and runs the others', async () => {
    const { runs, execute } = recorder();
    const job = defineRecurring(daily, execute);
    const { platform, schedules, sql, dueSince, caughtUp } = await open({ plugins: [job] });
    await platform.tenants.add({ id: 'lost' });
    await sql("UPDATE storejobs.tenants SET time_zone = 'Mars/Olympus' WHERE id = 'lost'");
    await sql(
      `UPDATE storejobs.schedules SET override = '{"kind": "lunar"}' WHERE tenant = storejobs.tenant_no('acme')`,
    );
    for (const id of ['acme', 'lost', 'globex']) await dueSince(run(-1), id);
    await platform.start();

    await until(() => runs.length > 0);
    await caughtUp();
    const broken = await schedules.get(job);
    assert.match(broken.error, /"lunar" is not a kind of schedule/);
    assert.match((await platform.forTenant('lost').schedules.get(job)).error, /Mars\/Olympus/);
    assert.deepEqual(
      [broken.nextRunAt, broken.lastJobId, runs[0].tenantId],
      [undefined, undefined, 'globex'],
    );

    const mended = await schedules.reset(job);
    assert.deepEqual([mended.error, mended.nextRunAt], [undefined, run(0)]);
  });

  it('does not plan an occurrence again that fired while a change was waiting for its turn', async () => {
    const job = defineRecurring(JobSchedule.cron('* * * * * *'));
    const { platform, schedules, sql, someoneWaits } = await open({ plugins: [job], start: true });
    const blocker = await platform.knex.transaction();
    await blocker.raw(`SELECT pg_advisory_xact_lock(${routine('catalogue_lock')}(), 0)`);
    const change = platform.tenants.update('acme', { timeZone: 'Asia/Tokyo' });
    await someoneWaits();
    const waitingSince = new Date();
    await until(async () => (await schedules.get(job)).lastRunAt > waitingSince);
    await sql(`
      CREATE TABLE replanned (fired_before boolean);
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN INSERT INTO public.replanned VALUES (NEW.due_at < NEW.last_run_at); RETURN NULL; END';
      CREATE TRIGGER note AFTER UPDATE ON storejobs.schedules FOR EACH ROW EXECUTE FUNCTION note()`);
    await blocker.commit();
    await change;
    assert.deepEqual(await sql('SELECT DISTINCT fired_before FROM replanned'), [{ fired_before: false }]);
  });

  it('makes one job for each of more schedules than a page holds, with two nodes at work', async () => {
    const plugins = Array.from({ length: 6 }, () => defineRecurring(daily));
    const { database, sql, addStores, caughtUp, jobsMade } = await open({ plugins });
    await addStores(998);
    await sql('UPDATE storejobs.schedules SET due_at = ?, planned = true', [run(-1)]);
    const start = { contexts: [JobContext.Service], concurrency: 1 };
    await Promise.all([open({ database, plugins, start }), open({ database, plugins, start })]);
    await caughtUp();
    const [{ n }] = await sql('SELECT count(DISTINCT last_job)::int AS n FROM storejobs.schedules');
    assert.deepEqual([n, await jobsMade()], [6000, 6000]);
  });
});
