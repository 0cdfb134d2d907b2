import assert from 'node:assert/strict';
import { heldJobs } from '../support/held-jobs.js';
import { defineJob, gate, inState, times, usePlatforms } from '../support/platform.js';
import { useProcessClock } from '../support/process-clock.js';
import { until } from '../support/until.js';

/** A job that has taken this long counts as slow, and one that has waited this long for a slot goes back. */
const LONG_MS = 1000;

describe('fairness between stores', () => {
  const stopClock = useProcessClock();
  const open = usePlatforms();

  it('keeps one slot from a busy store, and gives it every other', async () => {
    const held = heldJobs();
    const job = defineJob((jobData) => (jobData.data.quick ? undefined : held.execute(jobData)));
    const { acme, globex } = await open({ plugins: [job], start: { concurrency: 6 } });
    await acme.jobs.scheduleMany(job, times(5000));
    await until(() => held.count('acme') >= 5);
    await inState(globex.jobs, await globex.jobs.schedule(job, { quick: 'yes' }), 'succeeded');
    assert.equal(held.count('acme'), 5);
  });

  it('gives each free slot to the store that holds the fewest', async () => {
    const clock = stopClock();
    const held = heldJobs();
    const job = defineJob(held.execute);
    const { acme, globex } = await open({ plugins: [job], start: { concurrency: 10 } });
    // The tenth slot may be kept for quick jobs.
    const refilled = () => until(() => held.count() >= 9);
    await acme.jobs.scheduleMany(job, times(100));
    await refilled();
    await globex.jobs.scheduleMany(job, times(100));

    for (const [tenantId, jobs] of [
      ['acme', 4],
      ['globex', 4],
      ['acme', 4],
    ]) {
      clock.advance(LONG_MS);
      held.release(tenantId, jobs);
      await refilled();
      const shares = [held.count('acme'), held.count('globex')];
      assert.ok(
        Math.min(...shares) >= 4,
        `After jobs of ${tenantId} ended, the shares were ${shares.join()}`,
      );
    }
  });

  for (const { kind, runMs, backlog, within } of [
    { kind: 'quick', runMs: 0, backlog: 5000, within: 1000 },
    { kind: 'slow', runMs: LONG_MS, backlog: 20, within: 4 },
  ]) {
    it(`does not make a store or a job type wait for another's backlog of ${kind} jobs`, async () => {
      const clock = stopClock();
      const order = [];
      const [bulk, receipt] = ['bulk', 'receipt'].map((name) =>
        defineJob(({ tenantId }) => {
          order.push(`${tenantId} ${name}`);
          clock.advance(runMs);
        }),
      );
      const { acme, globex, platform } = await open({ plugins: [bulk, receipt] });
      await acme.jobs.scheduleMany(bulk, times(backlog));
      await acme.jobs.schedule(receipt);
      await globex.jobs.schedule(bulk);
      await platform.start({ concurrency: 1 });
      await until(() => order.length === backlog + 2);
      assert.deepEqual(
        new Set(order.slice(0, within)),
        new Set(['acme bulk', 'acme receipt', 'globex bulk']),
      );
    });
  }

  it('gives back prefetched jobs when a quick type turns slow', async () => {
    const clock = stopClock();
    const held = heldJobs();
    const job = defineJob((jobData) => (jobData.data.quick ? undefined : held.execute(jobData)));
    const { jobs } = await open({ plugins: [job], start: { concurrency: 4 } });
    await inState(jobs, await jobs.schedule(job, { quick: 'yes' }), 'succeeded');

    const ids = await jobs.scheduleMany(job, times(30));
    await inState(jobs, ids.at(-1), 'processing');
    await until(() => held.count() >= 3);

    clock.advance(LONG_MS);
    for (const id of ids.slice(held.count())) assert.equal((await inState(jobs, id, 'enqueued')).attempts, 0);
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
    const ids = await jobs.scheduleMany(shared, times(3000));
    await until(() => runs.length >= 2);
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
