import assert from 'node:assert/strict';
import { DateTime } from 'luxon';
import { CORE } from '../../platform/host/platform.js';
import { rollUpRuns } from '../../platform/maintenance/summaries.js';
import { CHART_RANGES, chartRuns } from '../../platform/monitoring/run-chart.js';
import { concernsOf } from '../../platform/monitoring/store-health.js';
import { databaseWithClock } from '../support/database-clock.js';
import { defineJob, inState, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const ADD_RUN = `
  INSERT INTO storejobs.history
  VALUES (nextval('storejobs.job_ids'), now(), now(), 1, 1, 1, 0, '{}', NULL, ?, now(),
          date_trunc('milliseconds', now() - ?::interval) + interval '1 ms', NULL, NULL)
  RETURNING id, finished_at`;

describe('the roll-up of runs', () => {
  const open = usePlatforms();

  async function openWithPast(job = defineJob(), url?) {
    const opened = await open({ plugins: [job], database: url });
    const { platform, sql } = opened;
    if (url) await platform.tenants.add({ id: 'acme' });
    const { database } = platform[CORE];
    const store = await platform.tenants.update('acme', { timeZone: 'Asia/Kathmandu' });
    await sql(`UPDATE storejobs.roll_up SET until = now() - interval '9 days'`);

    async function addRun(state, ago) {
      const [{ id, finished_at: at }] = await sql(ADD_RUN, [state, ago]);
      if (state === 'failed')
        await sql(
          `INSERT INTO storejobs.attempt_errors (tenant, job, attempt, at, error) VALUES (1, ?, 1, ?, '{}')`,
          [id, at],
        );
      return at;
    }
    async function rollUp() {
      while (await database.call(rollUpRuns, { every: 0 }));
    }
    const busyBars = async (range) =>
      (await chartRuns(database, store, range)).filter((bar) => bar.succeeded + bar.failed > 0);
    return { ...opened, addRun, rollUp, busyBars, concerns: () => concernsOf(database, store, []) };
  }

  it("changes no chart, when several nodes do it at once, and keeps to the store's own hours", async () => {
    const { addRun, rollUp, busyBars, sql } = await openWithPast();
    for (const ago of ['0 s', '20 s', '10 min', '50 min', '3 h', '2 days', '5 days', '8 days 12 h'])
      await addRun('succeeded', ago);
    const failedAt = await addRun('failed', '5 h');
    const before = await Promise.all(CHART_RANGES.map(busyBars));
    assert.deepEqual(
      before.map((bars) => bars.reduce((sum, bar) => sum + bar.succeeded, 0)),
      [4, 5, 7],
    );
    const hour = DateTime.fromJSDate(failedAt, { zone: 'Asia/Kathmandu' }).startOf('hour').toJSDate();
    assert.deepEqual(before[1][0], { startsAt: hour, succeeded: 0, failed: 1 });

    await Promise.all(times(4, rollUp));
    await rollUp();
    await sql(`DELETE FROM storejobs.history WHERE finished_at < now() - interval '5 min'`);
    assert.deepEqual(await Promise.all(CHART_RANGES.map(busyBars)), before);
  });

  it('gives each chart the whole of its range, at any time of day', async () => {
    const { addRun, rollUp, busyBars } = await openWithPast();
    const inside = ['59 min 30 s', '23 h 59 min 30 s', '167 h 59 min 30 s'];
    for (const ago of [...inside, '62 min', '24 h 16 min', '168 h 16 min']) await addRun('succeeded', ago);
    for (const step of [async () => {}, rollUp]) {
      await step();
      const charts = await Promise.all(CHART_RANGES.map(busyBars));
      assert.deepEqual(
        charts.map((bars) => bars.reduce((sum, bar) => sum + bar.succeeded, 0)),
        [1, 3, 5],
      );
    }
  });

  it('waits for a run whose transaction is still open', async () => {
    const { database, clock } = await databaseWithClock();
    const { platform, rollUp, busyBars, sql } = await openWithPast(defineJob(), database);
    await platform.knex.transaction(async (transaction) => {
      // The run is stamped by the real clock, as the start of its transaction is.
      await transaction.raw(ADD_RUN.replaceAll('now()', 'real_now()'), ['succeeded', '0 s']);
      await clock.advance(60_000);
      await rollUp();
    });
    await rollUp();
    assert.deepEqual(
      (await busyBars('hour')).map((bar) => bar.succeeded),
      [1],
    );
    assert.equal((await sql('SELECT FROM storejobs.run_counts')).length, 2);
  });

  it('drops counts that no chart reaches', async () => {
    const { addRun, rollUp, sql } = await openWithPast();
    await sql(
      `INSERT INTO storejobs.run_counts VALUES (1, 1, now() - interval '3 h', 7, 0), (1, 15, now() - interval '9 days', 7, 0)`,
    );
    await addRun('succeeded', '1 min');
    await rollUp();
    assert.deepEqual(await sql('SELECT minutes, succeeded::int FROM storejobs.run_counts ORDER BY 1'), [
      { minutes: 1, succeeded: 1 },
      { minutes: 15, succeeded: 1 },
    ]);
  });

  it('lets health say since when a type has failed: from its first failure after its last success', async () => {
    const { addRun, rollUp, concerns } = await openWithPast();
    await addRun('failed', '9 h');
    await addRun('succeeded', '8 h');
    const since = await addRun('failed', '7 h');
    await addRun('failed', '1 h');
    for (const step of [async () => {}, rollUp]) {
      await step();
      assert.deepEqual(
        (await concerns()).map((concern) => [concern.kind, concern.since]),
        [['failing', since]],
      );
    }
    await addRun('succeeded', '0 s');
    assert.deepEqual(await concerns(), []);
  });

  it('is done by a job server, and health also names a job that is still being retried', async () => {
    const job = defineJob(() => Promise.reject(new Error('Not yet')), { retry: { delayMs: 3_600_000 } });
    const { platform, jobs, sql, addRun, concerns } = await openWithPast(job);
    await addRun('succeeded', '1 h');
    await platform.start();
    await until(async () => (await sql('SELECT FROM storejobs.last_successes')).length);
    const { id } = await inState(jobs, await jobs.schedule(job), 'scheduled');
    assert.deepEqual(
      (await concerns()).map(({ kind, jobId, error }) => [kind, jobId, error]),
      [['failing', id, 'Not yet']],
    );
  });
});
