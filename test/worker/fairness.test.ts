import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineJob, gate, inState, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const many = (count, data = {}) => Array.from({ length: count }, () => data);

/** A job that waits until the test lets it go, and counts each store's running jobs. */
function heldJob() {
  const held = [];
  const job = defineJob(({ tenantId, data, signal }) => {
    if (data.quick) return undefined;
    return new Promise((release) => {
      held.push({ tenantId, release });
      signal.addEventListener('abort', release);
    });
  });
  const count = (tenantId) => held.filter((run) => run.tenantId === tenantId).length;
  const releaseOne = (tenantId) =>
    held
      .splice(
        held.findIndex((run) => run.tenantId === tenantId),
        1,
      )[0]
      .release();
  return { job, held, count, releaseOne };
}

describe('fairness between stores', () => {
  const open = usePlatforms();

  it('keeps one slot from a busy store, and gives it every other', async () => {
    const { job, count } = heldJob();
    const { acme, globex } = await open({ plugins: [job], start: { concurrency: 6 } });
    await acme.jobs.scheduleMany(job, many(5000));
    await until(() => count('acme') === 5);
    await inState(globex.jobs, await globex.jobs.schedule(job, { quick: 'yes' }), 'succeeded');
    assert.equal(count('acme'), 5);
  });

  it('gives each free slot to the store that holds the fewest', async () => {
    const { job, held, count, releaseOne } = heldJob();
    const { acme, globex } = await open({ plugins: [job], start: { concurrency: 6 } });
    await acme.jobs.scheduleMany(job, many(100));
    await until(() => count('acme') === 5);
    await globex.jobs.scheduleMany(job, many(100));

    const shares = [];
    for (let turn = 0; turn < 4; turn += 1) {
      await until(() => held.length === 6);
      shares.push(count('globex'));
      // Long enough that the jobs count as slow, and none is prefetched.
      await sleep(60);
      releaseOne('acme');
    }
    assert.deepEqual(shares, [1, 2, 3, 3]);
  });

  it("does not make a store wait for another's backlog, or a job type for another's", async () => {
    const order = [];
    const [bulk, receipt] = ['bulk', 'receipt'].map((name) =>
      defineJob(({ tenantId }) => void order.push(`${tenantId} ${name}`)),
    );
    const { acme, globex, platform } = await open({ plugins: [bulk, receipt] });
    await acme.jobs.scheduleMany(bulk, many(5000));
    await acme.jobs.schedule(receipt);
    await globex.jobs.schedule(bulk);
    await platform.start({ concurrency: 1 });
    await until(() => order.length === 5002);
    assert.ok(order.indexOf('globex bulk') < 1000 && order.indexOf('acme receipt') < 1000);
  });

  it('gives back prefetched jobs when a quick type turns slow', async () => {
    const { job, count } = heldJob();
    const { jobs, sql } = await open({ plugins: [job], start: { concurrency: 4 } });
    const quick = await jobs.scheduleMany(job, many(500, { quick: 'yes' }));
    await inState(jobs, quick.at(-1), 'succeeded');

    const slow = await jobs.scheduleMany(job, many(500));
    await until(
      async () => count('acme') === 3 && (await sql('SELECT id FROM storejobs.running')).length === 3,
    );
    assert.equal((await inState(jobs, slow[10], 'enqueued')).attempts, 0);
  });

  it('shares one queue between servers, and each runs only the types that it has', async () => {
    const { opened, open: release } = gate();
    const runs = [];
    const shared = defineJob();
    const on = (server) => ({ ...shared, execute: ({ jobId }) => (runs.push([server, jobId]), opened) });
    const newer = defineJob(() => 'new');
    const { jobs, database } = await open({ plugins: [shared, newer] });
    await open({ database, plugins: [on('old')], start: { concurrency: 3 } });
    const unknownToOld = await jobs.schedule(newer, {}, { priority: 9 });
    const ids = await jobs.scheduleMany(shared, many(3000));
    await until(() => runs.length === 2);
    assert.deepEqual((await jobs.get(unknownToOld)).state, 'enqueued');

    await open({ database, plugins: [on('new'), newer], start: { concurrency: 3 } });
    await until(() => runs.some(([server]) => server === 'new'));
    release();
    await until(() => runs.length >= 3000);
    assert.deepEqual(
      runs.map(([, id]) => id).sort((a, b) => a - b),
      ids,
    );
    assert.equal((await inState(jobs, unknownToOld, 'succeeded')).attempts, 1);
  });
});
