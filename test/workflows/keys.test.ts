import assert from 'node:assert/strict';
import {
  aborted,
  defineJob,
  followedUp,
  gate,
  inState,
  rejectsWith,
  times,
  usePlatforms,
} from '../support/platform.js';
import { until } from '../support/until.js';

const reminder = defineJob(({ data, signal }) => (data.hangs ? aborted(signal) : data));
const other = defineJob();
const plugins = [reminder, other];
const later = { delayMs: 1e6 };

describe('keys', () => {
  const open = usePlatforms();

  it('keep the first waiting job of a store, type and key', async () => {
    const { jobs, globex, platform } = await open({ plugins });
    const key = 'cart-7';
    const ids = await Promise.all(times(5, (n) => jobs.schedule(reminder, { n: `${n}` }, { key })));
    assert.deepEqual(new Set([...ids, await jobs.schedule(reminder, {}, { key })]).size, 1);
    const apart = [
      await jobs.schedule(reminder, {}, { key: 'cart-8' }),
      await jobs.schedule(other, {}, { key }),
      await globex.jobs.schedule(reminder, {}, { key }),
    ];
    assert.equal(new Set([ids[0], ...apart]).size, 4);

    await platform.start();
    const done = await inState(jobs, ids[0], 'succeeded');
    assert.deepEqual([done.result, done.key], [{ n: '0' }, key]);
    assert.notEqual(await jobs.schedule(reminder, {}, { key }), ids[0]);
  });

  it('replace the waiting job, moving it later or sooner', async () => {
    const { jobs, platform } = await open({ plugins });
    const debounce = (n, options = {}) =>
      jobs.schedule(reminder, { n }, { key: 'k', onDuplicate: 'replace', ...options });
    const id = await debounce('1');
    assert.equal(await debounce('2', { ...later, priority: 4 }), id);
    const pushedBack = await jobs.get(id);
    assert.deepEqual([pushedBack.state, pushedBack.data, pushedBack.priority], ['scheduled', { n: '2' }, 4]);

    assert.deepEqual(await Promise.all([debounce('3', { priority: 2 }), debounce('4', { priority: 1 })]), [
      id,
      id,
    ]);
    assert.equal(await debounce('5'), id);
    await platform.start();
    assert.deepEqual((await inState(jobs, id, 'succeeded')).result, { n: '5' });
  });

  it('give every call an id and never lose the latest change, while workers claim the job', async () => {
    let latest = 0;
    let seen = 0;
    const sync = defineJob(
      ({ data }) => void (seen = Math.max(seen, data.version ? Number(data.version) : latest)),
    );
    const { database, sql } = await open({ plugins: [sync], start: true });
    const clients = await Promise.all(times(3, () => open({ database })));
    const WAITING = 'SELECT id FROM storejobs.ready UNION ALL SELECT id FROM storejobs.scheduled';

    for (let round = 0; round < 25; round += 1) {
      const calls = clients.flatMap(({ jobs, platform }) => [
        jobs.schedule(sync, {}, { key: 'k' }),
        platform.knex.transaction((transaction) =>
          jobs.schedule(sync, { version: '0' }, { key: 'k', onDuplicate: 'replace', transaction }),
        ),
      ]);
      for (const id of await Promise.all(calls)) assert.ok(await clients[0].jobs.get(id));
      assert.ok((await sql(WAITING)).length <= 1);
      latest += 1;
      await clients[round % 3].jobs.schedule(
        sync,
        { version: `${latest}` },
        { key: 'k', onDuplicate: 'replace' },
      );
      await until(() => seen === latest);
    }
  });

  it('let the newer job win when an older one comes back for a retry', async () => {
    const { opened, open: fail } = gate();
    const flaky = defineJob(
      ({ data }) => (data.old ? opened.then(() => Promise.reject(new Error('No'))) : 'ok'),
      { retry: { delayMs: 0 } },
    );
    const { jobs } = await open({ plugins: [flaky], start: true });
    const older = await jobs.schedule(flaky, { old: 'yes' }, { key: 'k' });
    await inState(jobs, older, 'processing');
    const newer = await jobs.schedule(flaky, {}, { key: 'k', ...later });
    fail();
    assert.equal(
      (await inState(jobs, older, 'cancelled')).error,
      `Job ${newer} has taken its key, and replaces it.`,
    );

    await jobs.retry(older);
    assert.equal((await inState(jobs, older, 'cancelled')).attempts, 1);
    await inState(jobs, newer, 'scheduled');
    await jobs.retry(newer);
    await inState(jobs, newer, 'succeeded');
    await jobs.retry(older);
    assert.equal((await inState(jobs, older, 'failed')).attempts, 11);
  });

  it('stay with a job through its retries', async () => {
    const failing = defineJob(() => Promise.reject(new Error('No')), { retry: { delayMs: 1e6 } });
    const { jobs } = await open({ plugins: [failing], start: true });
    const id = await jobs.schedule(failing, {}, { key: 'k' });
    await inState(jobs, id, 'scheduled');
    assert.equal(await jobs.schedule(failing, {}, { key: 'k' }), id);
  });

  it('cancel by key, waiting or running, also in a transaction and only if it commits', async () => {
    const { jobs, globex, platform, sql } = await open({ plugins, start: true });
    const waiting = await jobs.schedule(reminder, {}, { key: 'waiting', ...later });
    const running = await jobs.schedule(reminder, { hangs: 'yes' }, { key: 'running' });
    await inState(jobs, running, 'processing');
    assert.deepEqual(
      [await jobs.cancelByKey(reminder, 'none'), await globex.jobs.cancelByKey(reminder, 'waiting')],
      [false, false],
    );

    const cancelBoth = async (transaction) => {
      for (const key of ['waiting', 'running'])
        assert.equal(await jobs.cancelByKey(reminder, key, { transaction }), true);
      await inState(jobs, await jobs.schedule(other), 'succeeded');
    };
    const undone = await platform.knex.transaction();
    await cancelBoth(undone);
    await undone.rollback();
    await followedUp(sql);
    assert.deepEqual(
      [(await jobs.get(waiting)).state, (await jobs.get(running)).state],
      ['scheduled', 'processing'],
    );

    await platform.knex.transaction(cancelBoth);
    for (const id of [waiting, running]) await inState(jobs, id, 'cancelled');
    assert.equal(await jobs.cancelByKey(reminder, 'waiting'), false);
  });

  it("hold up only their own key while a caller's transaction is open", async () => {
    const { jobs, globex, platform } = await open({ plugins, start: true });
    const transaction = await platform.knex.transaction();
    const held = await jobs.schedule(reminder, {}, { key: 'held', ...later, transaction });
    const behind = jobs.schedule(reminder, {}, { key: 'held' });
    const beside = await globex.jobs.schedule(reminder, {}, { key: 'free' });
    await inState(globex.jobs, beside, 'succeeded');
    await transaction.commit();
    assert.equal(await behind, held);
  });

  it('refuse bad options', async () => {
    const { jobs, platform } = await open({ plugins });
    const after = await jobs.schedule(other);
    for (const options of [
      { key: '' },
      { key: 7 },
      { key: 'x'.repeat(501) },
      { key: 'a\0' },
      { onDuplicate: 'keep' },
      { key: 'k', onDuplicate: 'merge' },
      { key: 'k', onDuplicate: 'replace', after },
      { orderKey: '' },
    ]) {
      await rejectsWith('invalid_option', jobs.schedule(reminder, {}, options));
    }
    await rejectsWith('invalid_option', jobs.scheduleMany(reminder, [{}], { key: 'k' }));
    await rejectsWith(
      'unknown_tenant',
      platform.forTenant('nowhere').jobs.schedule(reminder, {}, { key: 'k' }),
    );
    assert.ok(await jobs.schedule(reminder, {}, { key: '🛒'.repeat(250), orderKey: '商'.repeat(500) }));
  });
});
