import assert from 'node:assert/strict';
import { CORE } from '../../platform/host/platform.js';
import { JobSchedule } from '../../platform/index.js';
import { expireRows, expiries } from '../../platform/maintenance/expiries.js';
import { LookupIndexer } from '../../platform/maintenance/lookup-indexer.js';
import { lookupHash } from '../../platform/queue/search-text.js';
import { defineJob, rejectsWith, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const UNINDEXED = 'SELECT FROM storejobs.lookup_backlog UNION ALL SELECT FROM storejobs.lookup_changes';

describe('lookup fields', () => {
  const open = usePlatforms();
  const plain = defineJob();
  const receipt = defineJob(undefined, {
    lookupFields: ['orderId', 'email'],
    subscriptions: [{ topic: 'paid' }],
  });

  async function openShop(options = {}) {
    const opened = await open({ plugins: [receipt, plain], ...options });
    const { platform, jobs, sql } = opened;
    const indexer = new LookupIndexer(platform[CORE].database);
    const isIndexed = async () => (await sql(UNINDEXED)).length === 0;
    const index = () => until(async () => !(await indexer.step()) && isIndexed());
    const lookUp = async (search) =>
      (await jobs.list({ search, searchIn: 'lookupFields' })).jobs.map(({ id }) => id).sort();
    const indexed = async () =>
      (await sql('SELECT job FROM storejobs.job_lookups')).map(({ job }) => job).sort();
    /** The answer must be the same before and after indexing. */
    async function assertFound(search, ids) {
      assert.deepEqual(await lookUp(search), ids.toSorted());
      await index();
      assert.deepEqual(await lookUp(search), ids.toSorted());
    }
    return { ...opened, indexer, isIndexed, index, lookUp, indexed, assertFound };
  }

  it('are the answer if they match, and otherwise everything is searched', async () => {
    const { jobs, globex, assertFound } = await openShop();
    const order = await jobs.schedule(receipt, { orderId: '#1100', email: 'Ann@example.com' });
    await jobs.schedule(receipt, { orderId: '11100', email: 'joann@example.com' });
    const cart = await jobs.schedule(plain, { cartId: '1100', note: 'gift' });
    await globex.jobs.schedule(receipt, { orderId: '1100', email: 'gift' });
    await assertFound('１１００', [order]);
    await assertFound('ANN@example.com', [order]);

    const answer = async (options) => {
      const page = await jobs.list(options);
      return [page.searchedIn, ...page.jobs.map(({ id }) => id)];
    };
    assert.deepEqual(await answer({ search: '1100' }), ['lookupFields', order]);
    assert.deepEqual(await answer({ search: '1100', searchIn: 'everything' }), ['everything', cart, order]);
    assert.deepEqual(await answer({ search: '1100', job: plain }), ['everything', cart]);
    assert.deepEqual(await answer({ search: 'gift' }), ['everything', cart]);
    await jobs.cancel(cart);
    assert.deepEqual(await answer({ search: '1100', state: 'cancelled' }), ['lookupFields']);
  });

  it('stay the answer on later pages, when the jobs that matched have gone', async () => {
    const { jobs } = await openShop();
    await jobs.schedule(plain, { cartId: '1100' });
    const ids = await jobs.scheduleMany(
      receipt,
      times(2, () => ({ orderId: '1100' })),
    );
    const { next } = await jobs.list({ search: '1100', limit: 1 });
    for (const id of ids) await jobs.delete(id);
    assert.deepEqual((await jobs.list({ search: '1100', cursor: next })).jobs, []);
  });

  it('find a job however it was made', async () => {
    const { jobs, events, schedules, platform, assertFound, indexed } = await openShop();
    const data = { orderId: '1100' };
    const large = { ...data, html: 'x'.repeat(5000) };
    const parent = await jobs.schedule(plain);
    await schedules.addOrUpdate('digest', receipt, JobSchedule.daily('03:00'), data);
    const ids = [
      ...(await jobs.scheduleMany(receipt, [data, large], { delayMs: 60_000 })),
      await jobs.schedule(receipt, data, { after: parent }),
      await jobs.schedule(receipt, data, { key: 'a' }),
      await jobs.schedule(receipt, data, { orderKey: 'a' }),
      await platform.knex.transaction((transaction) => jobs.schedule(receipt, data, { transaction })),
      ...(await events.publish('paid', data)),
      ...(await events.publish('paid', large)),
      await schedules.trigger('digest'),
    ];
    await jobs.batch(async (batch) => ids.push(await batch.schedule(receipt, data)));
    await assertFound('1100', ids);
    assert.deepEqual(await indexed(), ids.toSorted());
  });

  it("are indexed by a job server, for a schedule's runs too", async () => {
    const { schedules, sql, lookUp, indexed, platform } = await openShop();
    await schedules.addOrUpdate('digest', receipt, JobSchedule.daily('03:00'), { orderId: '1100' });
    await sql("UPDATE storejobs.schedules SET due_at = now() - interval '1 s', planned = true");
    await platform.start();
    await until(async () => (await indexed()).length > 0);
    assert.deepEqual(await lookUp('1100'), await indexed());
  });

  it('cost a type without them no row', async () => {
    const { jobs, isIndexed } = await openShop();
    const id = await jobs.schedule(plain, { orderId: '1' });
    await jobs.schedule(plain, { orderId: '1' }, { after: id, key: 'a' });
    await jobs.schedule(plain, { orderId: '2' }, { key: 'a', onDuplicate: 'replace' });
    assert.ok(await isIndexed());
  });

  it('follow the data that replaces a waiting job under its key', async () => {
    const { jobs, assertFound, lookUp } = await openShop();
    const id = await jobs.schedule(receipt, { orderId: '1100' }, { key: 'a' });
    await assertFound('1100', [id]);
    await jobs.schedule(receipt, { orderId: '1200' }, { key: 'a', onDuplicate: 'replace' });
    assert.deepEqual(await lookUp('1100'), []);
    await assertFound('1200', [id]);
  });

  it('go with a job that is deleted or expires, and with a store that is removed', async () => {
    const { jobs, globex, platform, sql, index, indexed, isIndexed } = await openShop();
    const [deleted, expired, kept] = await jobs.scheduleMany(
      receipt,
      times(3, () => ({ orderId: '1100' })),
    );
    await globex.jobs.schedule(receipt, { orderId: '1100' });
    await index();
    await globex.jobs.schedule(receipt, { orderId: '1200' });

    await jobs.delete(deleted);
    await platform.tenants.remove('globex');
    assert.deepEqual([await indexed(), await isIndexed()], [[expired, kept], true]);
    await jobs.cancel(expired);
    await sql("UPDATE storejobs.history SET finished_at = now() - interval '1 year'");
    await sql("UPDATE storejobs.job_lookups SET created_at = now() - interval '1 year'");
    const { database, settings } = platform[CORE];
    for (const expiry of expiries(settings.retention)) for await (const _ of expireRows(database, expiry));
    assert.deepEqual(await indexed(), [kept]);
  });

  it('find the jobs from before they were declared, and those of a transaction that was open then', async () => {
    const before = await open({ plugins: [{ ...receipt, lookupFields: undefined }] });
    const data = { orderId: '1100' };
    const ids = await before.jobs.scheduleMany(receipt, [data, data]);
    await before.jobs.cancel(ids[0]);
    const transaction = await before.platform.knex.transaction();
    ids.push(await before.jobs.schedule(receipt, data, { transaction }));

    const { indexer, assertFound, indexed } = await openShop({ database: before.database });
    for (let step = 0; step < 3; step += 1) await indexer.step();
    await transaction.commit();
    // This process still has the plugin without its lookup fields.
    ids.push(await before.jobs.schedule(receipt, data));
    await assertFound('1100', ids);
    assert.deepEqual(await indexed(), ids);
  });

  it('find a value among more jobs than are checked at once', async () => {
    const { jobs, assertFound } = await openShop();
    const ids = await jobs.scheduleMany(
      receipt,
      times(5100, (n) => ({ orderId: `${n}`, email: 'a@example.com' })),
    );
    await assertFound('1100', [ids[1100]]);
    const { count, searchedIn } = await jobs.list({ search: 'a@example.com', count: true });
    assert.deepEqual([count, searchedIn], [{ value: 1000, isExact: false }, 'lookupFields']);
  });

  it('leave out a field that an event or a later version calls secret', async () => {
    const guard = defineJob(undefined, { secretFields: ['email'], subscriptions: [{ topic: 'paid' }] });
    const { jobs, events, database, sql, assertFound } = await openShop({ plugins: [receipt, guard] });
    const data = { orderId: '1100', email: 'ann@example.com' };
    const hashes = async () =>
      (await sql('SELECT hashes FROM storejobs.job_lookups')).map((row) => row.hashes);
    await events.publish('paid', data);
    await assertFound(data.email, []);
    assert.deepEqual(await hashes(), [[lookupHash(1, '1100')]]);

    await assertFound(data.email, [await jobs.schedule(receipt, data)]);
    await open({ database, plugins: [{ ...receipt, lookupFields: ['orderId'], secretFields: ['email'] }] });
    await assertFound(data.email, []);
    assert.deepEqual(
      await hashes(),
      times(2, () => [lookupHash(1, '1100')]),
    );
  });

  it('must be a list of fields that are not secret', async () => {
    for (const more of [{ lookupFields: 'orderId' }, { lookupFields: ['card'], secretFields: ['card'] }]) {
      await rejectsWith('invalid_plugin', open({ plugins: [defineJob(undefined, more)] }), /lookupFields/);
    }
  });
});
