import assert from 'node:assert/strict';
import { routine } from '../../platform/database/routines.js';
import { startThrowAwayCluster } from '../support/cluster.js';
import { defineJob, gate, inState, rejectsWith, usePlatforms } from '../support/platform.js';
import { startProxy } from '../support/proxy.js';
import { until } from '../support/until.js';

describe('connections that fail', () => {
  const open = usePlatforms();
  let proxy;
  afterEach(() => proxy?.close());

  for (const name of ['write_outcomes', 'claim']) {
    for (const lost of ['request', 'answer']) {
      it(`lose no job and no slot when the ${lost} of a ${name} is lost`, async () => {
        const runs = [];
        const job = defineJob(({ jobId, attempt }) => {
          runs.push(`${jobId} ${attempt}`);
          if (attempt === 1) throw new Error('Once more');
        });
        const { jobs, database } = await open({ plugins: [job] });
        proxy = await startProxy(database);
        await open({ database: proxy.url, plugins: [job], retry: { delayMs: 0 }, start: { concurrency: 2 } });

        const cut = proxy.cutAt(`${routine(name)}(`, lost);
        const ids = await jobs.scheduleMany(job, [{}, {}, {}, {}]);
        await cut;
        for (const id of ids) assert.equal((await inState(jobs, id, 'succeeded')).errors.length, 1);
        assert.deepEqual(
          runs.sort(),
          ids.flatMap((id) => [`${id} 1`, `${id} 2`]),
        );
      });
    }
  }

  it('run a job once if the answer is lost as an idle server stores and claims it together', async () => {
    let runs = 0;
    const job = defineJob(() => void (runs += 1));
    const { sql, database } = await open({ plugins: [job] });
    proxy = await startProxy(database);
    const { jobs } = await open({ database: proxy.url, plugins: [job], start: true });
    void proxy.cutAt(`${routine('add_and_claim')}(`, 'answer');
    await rejectsWith('database_unavailable', jobs.schedule(job), /may or may not have been stored/);
    await until(async () => (await sql('SELECT 1 FROM storejobs.history')).length > 0);
    assert.deepEqual([runs, await sql('SELECT attempts FROM storejobs.history')], [1, [{ attempts: 1 }]]);
  });

  it('poll while the listening connection is silent, and listen again after it drops', async () => {
    const job = defineJob();
    const { jobs, database, sql } = await open({ plugins: [job] });
    proxy = await startProxy(database);
    await open({ database: proxy.url, plugins: [job], pollIntervalMs: 200, start: true });
    const listeners = () =>
      sql("SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'");
    const [before] = await listeners();

    proxy.silence('LISTEN');
    await inState(jobs, await jobs.schedule(job), 'succeeded');
    proxy.cutAll();
    await until(async () => (await listeners()).some(({ pid }) => pid !== before.pid));
  });

  it('live through a restart of PostgreSQL, reject calls meanwhile, and take no job from a live node', async () => {
    const cluster = await startThrowAwayCluster();
    try {
      const { opened, open: finish } = gate();
      let runs = 0;
      const job = defineJob(() => ((runs += 1), opened));
      const options = {
        database: await cluster.newDatabase(),
        plugins: [job],
        heartbeatTimeoutMs: 6000,
        start: true,
      };
      const nodes = [await open(options), await open(options)];
      const [{ platform, jobs }] = nodes;
      await platform.tenants.add({ id: 'acme' });
      const running = await jobs.schedule(job);
      await inState(jobs, running, 'processing');
      const acknowledged = await jobs.schedule(job, {}, { delayMs: 500 });
      const { scheduledAt } = await jobs.get(acknowledged);

      await cluster.stop('immediate');
      await rejectsWith('database_unavailable', jobs.schedule(job), /PostgreSQL is unavailable/);
      finish();
      await until(() => Date.now() > scheduledAt);
      await cluster.start();
      for (const id of [running, acknowledged])
        assert.deepEqual((await inState(jobs, id, 'succeeded')).errors, []);
      assert.equal(runs, 2);
      await Promise.all(nodes.map((node) => node.platform.stop()));
    } finally {
      await cluster.remove();
    }
  });
});
