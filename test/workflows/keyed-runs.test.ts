import assert from 'node:assert/strict';
import { RetryLaterError } from '../../platform/index.js';
import { defineJob, followedUp, gate, inState, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const HOUR = 3_600_000;

describe('a keyed job that has begun', () => {
  const open = usePlatforms();

  for (const [how, error] of [
    ['failed', new Error('Page 3')],
    ['put itself off', new RetryLaterError(HOUR)],
  ]) {
    it(`starts over when it takes in a later call after it has ${how}`, async () => {
      const pages = [];
      const job = defineJob(
        async ({ checkpoint }) => {
          for (let page = ((await checkpoint.load()) ?? 0) + 1; page <= 4; page += 1) {
            if (pages.push(page) === 3) throw error;
            await checkpoint.save(page);
          }
        },
        { retry: { delayMs: HOUR } },
      );
      const { jobs } = await open({ plugins: [job], start: true });
      const id = await jobs.schedule(job, {}, { key: 'all' });
      const { scheduledAt } = await inState(jobs, id, 'scheduled');
      assert.equal(await jobs.schedule(job, {}, { key: 'all' }), id);
      assert.deepEqual((await jobs.get(id)).scheduledAt, scheduledAt);
      await jobs.retry(id);
      await inState(jobs, id, 'succeeded');
      assert.deepEqual(pages, [1, 2, 3, 1, 2, 3, 4]);
    });
  }

  /** The first job runs until it is let go, and then does as `end` says. */
  async function withFirstRunning(end = () => {}) {
    const release = gate();
    const ended = [];
    const job = defineJob(async ({ data, attempt }) => {
      if (data.price === 'old' && attempt === 1) await release.opened.then(end);
      ended.push(data.price);
    });
    const opened = await open({ plugins: [job], retry: { maxAttempts: 2, delayMs: 0 }, start: true });
    const schedule = (price, options = {}) =>
      opened.jobs.schedule(job, { price }, { key: 'A-1', ...options });
    const first = await schedule('old');
    await inState(opened.jobs, first, 'processing');
    return { ...opened, job, schedule, first, ended, release: release.open };
  }

  it('ends before the next with its key starts, and holds up no other key or store', async () => {
    const { jobs, globex, sql, job, schedule, first, ended, release } = await withFirstRunning();
    const second = await schedule('new');
    assert.equal(await schedule('newest', { onDuplicate: 'replace' }), second);
    await inState(jobs, await schedule('other key', { key: 'B-2' }), 'succeeded');
    await inState(
      globex.jobs,
      await globex.jobs.schedule(job, { price: 'other store' }, { key: 'A-1' }),
      'succeeded',
    );
    await followedUp(sql);
    const { reason, behindJobId } = await jobs.whyWaiting(second);
    assert.deepEqual([reason, behindJobId], ['key', first]);
    release();
    await inState(jobs, second, 'succeeded');
    assert.deepEqual(ended, ['other key', 'other store', 'old', 'newest']);
  });

  it('is waited for by a third job after the second was cancelled, and by a manual retry', async () => {
    const { jobs, sql, schedule, ended, release } = await withFirstRunning();
    const second = await schedule('second');
    await jobs.cancel(second);
    const third = await schedule('third');
    await followedUp(sql);
    assert.equal((await jobs.get(third)).state, 'awaiting');
    await jobs.cancel(third);
    await jobs.retry(second);
    await followedUp(sql);
    assert.equal((await jobs.get(second)).state, 'awaiting');
    release();
    await inState(jobs, second, 'succeeded');
    assert.deepEqual(ended, ['old', 'second']);
  });

  it('lets the next go when it fails, or ends while the next is still uncommitted', async () => {
    const { jobs, platform, schedule, first, ended, release } = await withFirstRunning(() => {
      throw Object.assign(new Error('No'), { retryable: false });
    });
    const second = await platform.knex.transaction(async (transaction) => {
      const id = await schedule('new', { transaction });
      release();
      await inState(jobs, first, 'failed');
      return id;
    });
    await inState(jobs, second, 'succeeded');
    assert.deepEqual(ended, ['new']);
  });

  it('passes the time that it asked for on to the job that replaces it', async () => {
    const { jobs, schedule, first, release } = await withFirstRunning(() => {
      throw new RetryLaterError(HOUR);
    });
    const second = await schedule('new');
    release();
    await inState(jobs, first, 'cancelled');
    const { scheduledAt } = await inState(jobs, second, 'scheduled');
    assert.ok(scheduledAt - Date.now() > HOUR / 2);
    await schedule('newest', { onDuplicate: 'replace' });
    const replaced = await jobs.get(second);
    assert.deepEqual([replaced.data, replaced.state], [{ price: 'newest' }, 'scheduled']);
  });

  it('never overlaps another, and the last change wins, while many callers and two servers race', async () => {
    const running = new Set();
    const saved = {};
    let overlaps = 0;
    const job = defineJob(async ({ data, attempt }) => {
      if (running.has(data.key)) overlaps += 1;
      running.add(data.key);
      await new Promise((resolve) => setTimeout(resolve, Number(data.n) % 4));
      running.delete(data.key);
      if (attempt === 1 && Number(data.n) % 5 === 0) throw new Error('Once more');
      saved[data.key] = data.n;
    });
    const options = { plugins: [job], retry: { delayMs: 0 }, start: true };
    const { jobs, database } = await open(options);
    await open({ database, ...options });
    const keys = times(6, String);
    const call = async (key) => {
      for (let n = 1; n <= 60; n += 1)
        await jobs.schedule(job, { key, n: `${n}` }, { key, onDuplicate: 'replace' });
    };
    await Promise.all(keys.map(call));
    await until(() => keys.every((key) => saved[key] === '60'));
    assert.equal(overlaps, 0);
  });
});
