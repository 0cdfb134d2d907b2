import assert from 'node:assert/strict';
import { routine } from '../../platform/database/routines.js';
import { databaseWithClock } from '../support/database-clock.js';
import { heldJobs } from '../support/held-jobs.js';
import { aborted, defineJob, inState, rejectsWith, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const STORES = ['acme', 'globex'];
/** How many jobs of each type each store has. */
const JOBS = 20;

const BLOCKED_CLAIMS = `
  SELECT FROM pg_stat_activity
  WHERE datname = current_database() AND wait_event_type = 'Lock' AND strpos(query, '${routine('claim')}(') > 0`;

describe('limits', () => {
  const open = usePlatforms();

  /** Their polling is too slow to be of any help. */
  const startThree = (database, plugins) =>
    Promise.all(times(3, () => open({ database, plugins, pollIntervalMs: 60_000, start: true })));

  /** Schedules the jobs, and has three servers make their first claims at the same moment. */
  async function raceOnThree({ acme, globex, database, platform, sql }, plugins) {
    for (const job of plugins)
      for (const { jobs } of [acme, globex]) await jobs.scheduleMany(job, times(JOBS));
    await platform.knex.transaction(async (transaction) => {
      // A claim can still count the running jobs, but must wait to add to them.
      await transaction.raw('LOCK TABLE storejobs.running IN SHARE MODE');
      await startThree(database, plugins);
      await until(async () => (await sql(BLOCKED_CLAIMS)).length === 3);
    });
  }

  /** Each time that the limit has been reached, lets the running jobs end. */
  async function releaseInWaves(held, waves, isReached) {
    for (let wave = 0; wave < waves; wave += 1) {
      await until(isReached);
      held.release();
    }
  }

  it('hold a type to its concurrency in each store', async () => {
    const held = heldJobs();
    const plugins = [defineJob(held.execute, { limits: { concurrency: 2 } })];
    await raceOnThree(await open({ plugins }), plugins);
    await releaseInWaves(held, JOBS / 2, () => {
      assert.ok(STORES.every((id) => held.count(id) <= 2));
      return held.count() === 4;
    });
  });

  it('hold a type to its concurrency over all stores, which take turns', async () => {
    const held = heldJobs();
    const plugins = [defineJob(held.execute, { limits: { globalConcurrency: 2 } })];
    await raceOnThree(await open({ plugins }), plugins);
    await releaseInWaves(held, JOBS, () => {
      assert.ok(held.count() <= 2);
      return held.count() === 2;
    });
    for (const id of STORES) assert.ok(held.started.slice(0, JOBS).filter((each) => each === id).length >= 6);
  });

  it('hold a store to its cap over all its types', async () => {
    const held = heldJobs();
    const plugins = [defineJob(held.execute), defineJob(held.execute, { limits: { concurrency: 30 } })];
    const opened = await open({ plugins });
    await opened.platform.tenants.update('acme', { maxConcurrency: 2 });
    await raceOnThree(opened, plugins);
    await until(() => held.count('globex') > 2);
    await releaseInWaves(held, JOBS, () => {
      assert.ok(held.count('acme') <= 2);
      return held.count('acme') === 2;
    });
  });

  it('hold a type to its rate in every window, in each store', async () => {
    const job = defineJob(undefined, { limits: { rate: { max: 10, perMs: 200 } } });
    const { database, clock } = await databaseWithClock();
    const [{ platform }] = await startThree(database, [job]);
    const stores = [];
    for (const id of STORES) {
      await platform.tenants.add({ id });
      stores.push({ jobs: platform.forTenant(id).jobs, ids: [] });
    }

    // A start counts for a twentieth longer than the window. The window slides, so room comes back in parts.
    for (const { atMs, scheduled = 0, started } of [
      { atMs: 0, scheduled: 4, started: 4 },
      { atMs: 150, scheduled: 30, started: 10 },
      { atMs: 199, started: 10 },
      { atMs: 210, started: 14 },
      { atMs: 349, started: 14 },
      { atMs: 360, started: 20 },
      { atMs: 1000, started: 30 },
    ]) {
      await clock.setTo(atMs);
      for (const { jobs, ids } of stores) {
        ids.push(...(await jobs.scheduleMany(job, times(scheduled))));
        await inState(jobs, ids[started - 1], 'succeeded');
        if (started < ids.length)
          assert.equal((await jobs.whyWaiting(ids[started]))?.limit, 'rate', `At ${atMs} ms`);
      }
    }
  });

  it('share slots by weight', async () => {
    const held = heldJobs();
    const job = defineJob(held.execute);
    const { acme, globex, platform } = await open({ plugins: [job] });
    assert.equal((await platform.tenants.update('acme', { weight: 3 })).weight, 3);
    for (const { jobs } of [acme, globex]) await jobs.scheduleMany(job, times(50));
    await platform.start({ concurrency: 40 });
    // The last tenth of the slots may be kept for quick jobs.
    await until(() => held.count() >= 36);
    const shares = STORES.map(held.count);
    assert.ok(Math.abs(shares[0] / 3 - shares[1]) <= 1, `The shares were ${shares.join()}`);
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
