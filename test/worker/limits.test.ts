import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { aborted, defineJob, inState, rejectsWith, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

/** Runs jobs that note the most that were running at once, in each store and in all. */
function gauge() {
  const now = { acme: 0, globex: 0, all: 0 };
  const most = { ...now };
  const started = [];
  async function execute({ tenantId }) {
    started.push(tenantId);
    for (const scope of [tenantId, 'all']) most[scope] = Math.max(most[scope], (now[scope] += 1));
    await sleep(8);
    for (const scope of [tenantId, 'all']) now[scope] -= 1;
  }
  return { execute, most, started };
}

describe('limits', () => {
  const open = usePlatforms();

  /** Runs 40 jobs of each type in each store on three servers, whose polling is too slow to be of any help. */
  async function runOnThree(plugins, started, prepare = async (_platform) => {}) {
    const { acme, globex, database, platform } = await open({ plugins });
    await prepare(platform);
    for (const job of plugins) for (const { jobs } of [acme, globex]) await jobs.scheduleMany(job, times(40));
    await Promise.all(times(3, () => open({ database, plugins, pollIntervalMs: 60_000, start: true })));
    await until(() => started.length === plugins.length * 80);
  }

  it('hold a type to its concurrency in each store', async () => {
    const { execute, most, started } = gauge();
    await runOnThree([defineJob(execute, { limits: { concurrency: 3 } })], started);
    assert.deepEqual([most.acme, most.globex], [3, 3]);
  });

  it('hold a type to its concurrency over all stores, which take turns', async () => {
    const { execute, most, started } = gauge();
    await runOnThree([defineJob(execute, { limits: { globalConcurrency: 2 } })], started);
    assert.equal(most.all, 2);
    assert.ok(started.slice(0, 30).filter((id) => id === 'globex').length >= 8);
  });

  it('hold a store to its cap over all its types', async () => {
    const { execute, most, started } = gauge();
    const cap = (platform) => platform.tenants.update('acme', { maxConcurrency: 4 });
    await runOnThree([defineJob(execute), defineJob(execute, { limits: { concurrency: 30 } })], started, cap);
    assert.equal(most.acme, 4);
    assert.ok(most.globex > 4);
  });

  it('hold a type to its rate in every window, in each store', async () => {
    const { execute, started } = gauge();
    const job = defineJob(execute, { limits: { rate: { max: 10, perMs: 200 } } });
    let sql;
    await runOnThree([job], started, async (platform) => void (sql = (text) => platform.knex.raw(text)));
    const { rows } = await sql(`
      WITH start AS (SELECT tenant, started_at FROM storejobs.history UNION ALL SELECT tenant, started_at FROM storejobs.running)
      SELECT max(n)::int AS most FROM (
        SELECT count(*) OVER (PARTITION BY tenant ORDER BY started_at RANGE '199 ms' PRECEDING) AS n FROM start
      ) windows`);
    assert.deepEqual(rows, [{ most: 10 }]);
  });

  it('share slots by weight', async () => {
    const running = { acme: 0, globex: 0 };
    const job = defineJob(({ tenantId, signal }) => ((running[tenantId] += 1), aborted(signal)));
    const { acme, globex, platform } = await open({ plugins: [job] });
    assert.equal((await platform.tenants.update('acme', { weight: 3 })).weight, 3);
    for (const { jobs } of [acme, globex]) await jobs.scheduleMany(job, times(50));
    await platform.start({ concurrency: 12 });
    await until(() => running.acme + running.globex === 12);
    assert.deepEqual(running, { acme: 9, globex: 3 });
  });

  it('follow a cap that is lifted, and refuse a bad one', async () => {
    const job = defineJob(({ signal }) => aborted(signal));
    const { jobs, platform } = await open({ plugins: [job], pollIntervalMs: 100, start: true });
    await platform.tenants.update('acme', { maxConcurrency: 1 });
    const [first, second] = await jobs.scheduleMany(job, times(2));
    await inState(jobs, first, 'processing');
    assert.equal((await jobs.whyWaiting(second)).limit, 'storeCap');
    assert.equal((await platform.tenants.update('acme', { maxConcurrency: null })).maxConcurrency, null);
    await inState(jobs, second, 'processing');
    for (const change of [{ maxConcurrency: 0 }, { weight: 1.5 }, { weight: null }]) {
      await rejectsWith('invalid_tenant', platform.tenants.update('acme', change));
    }
  });
});
