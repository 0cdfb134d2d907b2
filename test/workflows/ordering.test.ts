import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { NonRetryableError } from '../../platform/index.js';
import { defineJob, followedUp, inState, rejectsWith, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

describe('ordering keys', () => {
  const open = usePlatforms();

  it('run jobs one at a time in the order scheduled, through retries, across types and servers', async () => {
    const levels = new Map(times(8, (sku) => [`${sku}`, []]));
    const busy = new Set();
    let overlaps = 0;
    const execute = async ({ data, attempt }) => {
      if (busy.has(data.sku)) overlaps += 1;
      busy.add(data.sku);
      await sleep(1);
      busy.delete(data.sku);
      if (data.level % 5 === 0 && attempt < 3) throw new Error('Try again');
      levels.get(data.sku).push(Number(data.level));
    };
    const plugins = times(2, () => defineJob(execute, { retry: { delayMs: 3 } }));
    const { jobs, database } = await open({ plugins, start: true });
    await open({ database, plugins, start: true });

    await Promise.all(
      times(8 * 20, (n) => {
        const [sku, level] = [n % 8, Math.floor(n / 8)];
        return jobs.schedule(
          plugins[level % 2],
          { sku: `${sku}`, level: `${level}` },
          { orderKey: `sku-${sku}`, priority: level },
        );
      }),
    );
    await until(() => [...levels.values()].every((seen) => seen.length === 20));
    assert.equal(overlaps, 0);
    for (const seen of levels.values())
      assert.deepEqual(
        seen,
        times(20, (n) => n),
      );
  });

  it('hold up only their own store and key, and move on when the first is cancelled', async () => {
    const job = defineJob();
    const { jobs, globex, sql } = await open({ plugins: [job], start: true });
    const first = await jobs.schedule(job, {}, { orderKey: 'a', delayMs: 1e6 });
    const [second, third] = await jobs.scheduleMany(job, times(2), { orderKey: 'a' });
    await inState(jobs, await jobs.schedule(job, {}, { orderKey: 'b' }), 'succeeded');
    await inState(globex.jobs, await globex.jobs.schedule(job, {}, { orderKey: 'a' }), 'succeeded');
    await followedUp(sql);
    const { reason, orderKey, behindJobId } = await jobs.whyWaiting(third);
    assert.deepEqual([reason, orderKey, behindJobId], ['order', 'a', first]);

    await jobs.cancel(second);
    await jobs.cancel(first);
    await inState(jobs, third, 'succeeded');
  });

  it('move on past a job that has failed for good, which can then no longer be retried', async () => {
    const job = defineJob(({ data, attempt }) =>
      attempt <= Number(data.failures) ? Promise.reject(new NonRetryableError('No')) : 0,
    );
    const { jobs } = await open({ plugins: [job], start: true });
    const [old, newest] = await jobs.scheduleMany(
      job,
      times(2, () => ({ failures: '1' })),
      { orderKey: 'a' },
    );
    await inState(jobs, newest, 'failed');
    await rejectsWith('order_passed', jobs.retry(old), /out of order/);
    assert.equal(await jobs.retry(newest), true);
    await inState(jobs, newest, 'succeeded');
    assert.equal((await jobs.get(old)).state, 'failed');
  });

  it('keep the place of a job that also waits for a parent, or is debounced', async () => {
    const order = [];
    const job = defineJob(({ data }) => void order.push(data.name));
    const { jobs } = await open({ plugins: [job], start: true });
    const orderKey = 'a';
    const after = await jobs.schedule(job, { name: 'parent' }, { delayMs: 1e6 });
    await jobs.schedule(job, { name: 'child' }, { orderKey, after });
    await jobs.schedule(job, { name: 'stale' }, { orderKey, key: 'k' });
    const last = await jobs.schedule(job, { name: 'last' }, { orderKey });
    await jobs.schedule(job, { name: 'fresh' }, { orderKey, key: 'k', onDuplicate: 'replace' });
    await jobs.retry(after);
    await inState(jobs, last, 'succeeded');
    assert.deepEqual(order, ['parent', 'child', 'fresh', 'last']);
  });
});
