import assert from 'node:assert/strict';
import { defineJob, inState, rejectsWith, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const onOrders = () => defineJob(undefined, { subscriptions: [{ topic: 'order.#' }] });
const keyed = (idempotencyKey, more = {}) => ({ idempotencyKey, ...more });
const someoneWaits = (sql) =>
  until(async () => {
    const rows = await sql(
      "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
    );
    return rows.length > 0;
  });

describe('an idempotency key', () => {
  const open = usePlatforms();

  it('gives the same ids again, after the jobs have run and the subscribers have changed', async () => {
    const { events, jobs, database } = await open({ plugins: [onOrders(), onOrders()], start: true });
    const ids = await events.publish('order.paid', { a: '1', b: '2' }, keyed('k', { headers: {} }));
    await inState(jobs, ids[0], 'succeeded');
    await open({ database, plugins: [onOrders()] });
    assert.deepEqual(await events.publish('order.paid', { b: '2', a: '1' }, keyed('k')), ids);
    assert.equal((await events.list()).length, 1);
  });

  it('cannot be used for a different event', async () => {
    const { events, platform } = await open({ plugins: [onOrders()] });
    await platform.exchanges.declare('other', 'topic');
    await events.publish('order.paid', { n: '1' }, keyed('k'));
    for (const different of [
      ['order.sent', { n: '1' }, keyed('k')],
      ['order.paid', { n: '2' }, keyed('k')],
      ['order.paid', { n: '1' }, keyed('k', { headers: { a: '1' } })],
      ['order.paid', { n: '1' }, keyed('k', { exchange: 'other' })],
    ]) {
      await rejectsWith('idempotency_conflict', events.publish(...different), /'k' belongs to event \d+/);
    }
    assert.equal((await events.list()).length, 1);
  });

  it('takes a call that differs only in tracing headers for a repeat, and keeps the first', async () => {
    const { events } = await open({ plugins: [onOrders()] });
    const publish = (headers) => events.publish('order.paid', {}, keyed('k', { headers }));
    const first = { source: 'web', traceparent: '00-a-1-01', tracestate: 'a=1' };
    const ids = await publish(first);
    for (const tracing of [{ traceparent: '00-b-2-01' }, {}, { 'X-B3-TraceId': 'c', 'sentry-trace': 'd' }]) {
      assert.deepEqual(await publish({ ...tracing, source: 'web' }), ids);
    }
    await rejectsWith('idempotency_conflict', publish({ ...first, source: 'till' }));
    assert.deepEqual(
      (await events.list()).map(({ headers }) => headers),
      [first],
    );
  });

  it('makes one event when several processes use it at once, in any order', async () => {
    const first = await open({ plugins: [onOrders()] });
    const second = await open({ database: first.database });
    const keys = times(300, (n) => `key "${n % 100}", {NULL}`);
    const publishAll = ({ events }, all) =>
      Promise.all(all.map((key) => events.publish('order', { key }, keyed(key))));
    const [one, other] = await Promise.all([publishAll(first, keys), publishAll(second, keys.toReversed())]);
    assert.deepEqual(one, other.toReversed());
    assert.deepEqual(one.slice(0, 100), one.slice(200));
    assert.deepEqual(await first.sql('SELECT count(*)::int FROM storejobs.ready'), [{ count: 100 }]);
  });

  it('is not used up by a refused event, and a mandatory repeat is judged by the first', async () => {
    const job = onOrders();
    const { events, plugins } = await open({ plugins: [job] });
    const mandatory = keyed('k', { mandatory: true });
    await rejectsWith('unroutable', events.publish('cart', {}, mandatory));
    const ids = await events.publish('order', {}, mandatory);
    await plugins.disable(job);
    assert.deepEqual(await events.publish('order', {}, mandatory), ids);
  });

  for (const ending of ['commit', 'rollback']) {
    it(`that an open transaction holds delays only its own repeats, until the ${ending}`, async () => {
      const { events, platform, sql } = await open({ plugins: [onOrders()] });
      const transaction = await platform.knex.transaction();
      const held = await events.publish('order', {}, keyed('held', { transaction }));
      const repeat = events.publish('order', {}, keyed('held'));
      const others = await Promise.all([events.publish('order', {}, keyed('free')), events.publish('order')]);
      assert.equal(others.flat().length, 2);
      const inAnother = platform.knex.transaction((own) =>
        events.publish('order', {}, keyed('held', { transaction: own })),
      );
      await someoneWaits(sql);

      await transaction[ending]();
      assert.deepEqual(await repeat, await inAnother);
      assert.equal((await repeat)[0] === held[0], ending === 'commit');
      assert.equal((await events.list()).length, 3);
    });
  }

  it("leaves the caller's transaction usable after a conflict", async () => {
    const { events, platform } = await open();
    await platform.knex.transaction(async (transaction) => {
      await events.publish('a', {}, keyed('k', { transaction }));
      await rejectsWith('idempotency_conflict', events.publish('b', {}, keyed('k', { transaction })));
      assert.deepEqual((await transaction.raw('SHOW lock_timeout')).rows, [{ lock_timeout: '0' }]);
    });
    assert.equal((await events.list()).length, 1);
  });

  it('is found without reading the other events, whatever the statistics say', async () => {
    const { events, platform, sql } = await open({ plugins: [onOrders()] });
    await sql('VACUUM ANALYZE');
    await platform.knex.transaction(async (transaction) => {
      const repeat = () => events.publish('order', {}, keyed('k', { transaction }));
      const rowsRead = async () => {
        const { rows } = await transaction.raw(`
          SELECT (sum(pg_stat_get_xact_tuples_returned(oid)) + sum(pg_stat_get_xact_tuples_fetched(oid)))::int AS n
          FROM pg_class WHERE relnamespace = 'storejobs'::regnamespace`);
        return rows[0].n;
      };
      await repeat();
      await repeat();
      await Promise.all(times(2000, (n) => events.publish('order', {}, keyed(`${n}`))));
      const before = await rowsRead();
      await repeat();
      const read = (await rowsRead()) - before;
      assert.ok(read > 0 && read < 50, `${read} rows were read`);
    });
  });
});
