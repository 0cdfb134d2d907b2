import assert from 'node:assert/strict';
import { defineJob, followedUp, gate, inState, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

describe('a key that an open transaction holds', () => {
  const open = usePlatforms();

  const CALLS = {
    schedule: ({ jobs }, job, key, n, more) =>
      jobs.schedule(job, { n }, { key, onDuplicate: 'replace', ...more }),
    publish: ({ events }, _job, idempotencyKey, _n, more) =>
      events.publish('paid', {}, { idempotencyKey, ...more }),
  };
  for (const [name, call] of Object.entries(CALLS)) {
    it(`has the calls of ${name} that wait for it share one connection, and answers them in order`, async () => {
      const job = defineJob(undefined, { subscriptions: [{ topic: 'paid' }] });
      const { acme, globex, jobs, platform, sql } = await open({ plugins: [job] });
      const transaction = await platform.knex.transaction();
      const ids = await Promise.all(
        times(3, (key) => call(acme, job, `held ${key}`, 'first', { transaction })),
      );
      const waiting = [];
      let mostBlocked = 0;
      for (let n = 0; n < 60; n += 1) {
        waiting.push(call(acme, job, `held ${n % 3}`, `${n}`));
        await Promise.all([call(globex, job, `held ${n % 3}`, `${n}`), call(acme, job, `free ${n}`, `${n}`)]);
        const blocked = await sql(
          "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
        );
        mostBlocked = Math.max(mostBlocked, blocked.length);
      }
      await transaction.commit();
      assert.deepEqual(
        await Promise.all(waiting),
        times(60, (n) => ids[n % 3]),
      );
      assert.ok(mostBlocked <= 1, `${mostBlocked} connections were waiting`);
      if (name === 'schedule') assert.deepEqual((await jobs.get(ids[2])).data, { n: '59' });
    });
  }
});

describe('a job whose own transaction still holds its row', () => {
  const open = usePlatforms();

  it('waits alone for its outcome to be written', async () => {
    const saved = gate();
    const job = defineJob(
      async ({ checkpoint }) => {
        const transaction = await platform.knex.transaction();
        await checkpoint.save(1, { transaction });
        saved.open({ transaction });
        throw new Error('Forgot to roll back');
      },
      { retry: { maxAttempts: 1 } },
    );
    const other = defineJob();
    const { jobs, globex, platform } = await open({ plugins: [job, other], start: true });
    const id = await jobs.schedule(job);
    const { transaction } = await saved.opened;
    for (const store of [globex.jobs, jobs, globex.jobs])
      await inState(store, await store.schedule(other), 'succeeded', 5000);
    assert.equal((await jobs.get(id)).state, 'processing');
    await transaction.rollback();
    assert.equal((await inState(jobs, id, 'failed')).error, 'Forgot to roll back');
  });
});

for (const isolationLevel of ['repeatable read', 'serializable']) {
  describe(`a keyed call in a ${isolationLevel} transaction`, () => {
    const open = usePlatforms();

    /** Makes the call after `meanwhile` has changed things behind the transaction's snapshot. */
    function afterSnapshot(platform, meanwhile, call) {
      const work = async (transaction) => {
        await transaction.raw('SELECT 1');
        await meanwhile();
        return call(transaction);
      };
      return platform.knex.transaction(work, { isolationLevel });
    }

    it('gets a job of its own if a server has since taken the one that waited', async () => {
      const job = defineJob(({ data }) => data.n);
      const { jobs, platform } = await open({ plugins: [job] });
      const first = await jobs.schedule(job, { n: '1' }, { key: 'one' });
      const second = await afterSnapshot(
        platform,
        () => platform.start().then(() => inState(jobs, first, 'succeeded')),
        (transaction) => jobs.schedule(job, { n: '2' }, { key: 'one', transaction }),
      );
      assert.equal((await inState(jobs, second, 'succeeded')).result, '2');
    });

    for (const [onDuplicate, kept] of [
      ['keep', 'old'],
      ['replace', 'new'],
    ]) {
      it(`is merged at the commit, to ${onDuplicate}, if the waiting job has since moved`, async () => {
        const job = defineJob(({ data, parent }) => parent?.result ?? data.price);
        const { jobs, platform, plugins, sql } = await open({ plugins: [job], start: true });
        await plugins.disable(job);
        const priced = (price) => ({ price, order: price.repeat(1000) });
        const first = await jobs.schedule(job, priced('old'), { key: 'one', delayMs: 1e9 });
        const [spare, child] = await afterSnapshot(
          platform,
          () => jobs.retry(first),
          async (transaction) => {
            const after = await jobs.schedule(job, priced('new'), { key: 'one', onDuplicate, transaction });
            return [after, await jobs.schedule(job, {}, { after, transaction })];
          },
        );
        assert.match(
          (await inState(jobs, spare, 'cancelled')).error,
          new RegExp(`Job ${first} was already waiting`),
        );
        await followedUp(sql);
        assert.deepEqual((await jobs.get(first)).data, priced(kept));
        await plugins.enable(job);
        assert.equal((await inState(jobs, child, 'succeeded')).result, kept);
      });
    }

    for (const [calls, kept] of [
      [['keep', 'keep'], '0'],
      [['replace', 'keep'], '0'],
      [['keep', 'replace'], '1'],
      [['replace', 'replace'], '1'],
    ]) {
      it(`acts in the order of the calls, to ${calls.join(' and then ')}, if the key has since changed`, async () => {
        const job = defineJob();
        const { jobs, platform, sql } = await open({ plugins: [job] });
        const later = { key: 'one', delayMs: 1e9 };
        const ids = [];
        await afterSnapshot(
          platform,
          async () => jobs.cancel(await jobs.schedule(job, {}, later)),
          async (transaction) => {
            for (const [n, onDuplicate] of calls.entries())
              ids.push(await jobs.schedule(job, { n: `${n}` }, { ...later, onDuplicate, transaction }));
          },
        );
        await followedUp(sql);
        const made = await Promise.all(ids.map((id) => jobs.get(id)));
        assert.deepEqual(
          made.filter(({ state }) => state !== 'cancelled').map(({ state, data }) => [state, data.n]),
          [['scheduled', kept]],
        );
      });
    }

    it('cancels by key at the commit if the job has since moved', async () => {
      const job = defineJob();
      const { jobs, platform } = await open({ plugins: [job] });
      const id = await jobs.schedule(job, {}, { key: 'one', delayMs: 1e9 });
      const cancel = (transaction) => jobs.cancelByKey(job, 'one', { transaction });
      assert.equal(await afterSnapshot(platform, () => jobs.retry(id), cancel), true);
      await until(async () => (await jobs.get(id)).state === 'cancelled');
    });
  });
}
