import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_RETENTION } from '../../platform/contract/retention.js';
import { CORE } from '../../platform/host/platform.js';
import { NonRetryableError } from '../../platform/index.js';
import { expireRows, expiries } from '../../platform/maintenance/expiries.js';
import { defineJob, rejectsWith, times, usePlatforms } from '../support/platform.js';
import { DAY, useTestPlatforms } from '../support/test-kit.js';
import { until } from '../support/until.js';

const STAGES = ['created', 'paid', 'shipped'];

describe('ordered subscriptions', () => {
  const open = usePlatforms();
  const openKit = useTestPlatforms();

  it('give a subscriber each order’s events in turn, through retries and on several servers', async () => {
    const seen = new Map(times(200, (n) => [`${n}`, []]));
    const execute = async ({ data, event, attempt }) => {
      if (event.routingKey === 'order.created') await sleep(data.orderId % 3);
      if (event.routingKey === 'order.paid' && data.orderId % 10 === 0 && attempt === 1)
        throw new Error('Busy');
      seen.get(data.orderId).push(event.routingKey.slice(6));
    };
    const plugins = [
      defineJob(execute, {
        subscriptions: [{ topic: 'order.*', orderBy: 'orderId' }],
        retry: { delayMs: 5 },
      }),
    ];
    const { events, database } = await open({ plugins, start: true });
    await open({ database, plugins, start: true });
    await Promise.all(
      [...seen.keys()].map(async (orderId) => {
        for (const stage of STAGES)
          await events.publish(`order.${stage}`, { orderId, note: 'x'.repeat(orderId * 10) });
      }),
    );
    await until(() => [...seen.values()].every((stages) => stages.length === 3));
    for (const stages of seen.values()) assert.deepEqual(stages, STAGES);
  });

  it('go by the order of commits, and take any value or none', async () => {
    const seen = [];
    const job = defineJob(({ data }) => seen.push(data.n), {
      subscriptions: [{ topic: 'a', orderBy: 'id' }],
    });
    const kit = await openKit({ plugins: [job] });
    const { events, jobs } = kit.store;
    const id = 'line one\n'.repeat(1000);
    const transaction = await kit.knex.transaction();
    await events.publish('a', { id, n: 'committed last' }, { transaction });
    await events.publish('a', { id, n: 'committed first' });
    await transaction.commit();
    await kit.drain();
    assert.deepEqual(seen, ['committed first', 'committed last']);
    const [[plain], [unordered]] = [await events.publish('a', { id: '7' }), await events.publish('a')];
    assert.deepEqual(
      [(await jobs.get(plain)).orderKey, (await jobs.get(unordered)).orderKey],
      ['7', undefined],
    );
  });

  it('hold one subscriber’s line behind a failed job, and no other line, however long that takes', async () => {
    const [seen, other] = [[], []];
    let isMended = false;
    const subscriptions = [{ topic: 'order.*', orderBy: 'orderId', onFailure: 'hold' }];
    const job = defineJob(
      ({ data, event }) => {
        if (!isMended && data.orderId === '1' && event.routingKey === 'order.paid')
          throw new NonRetryableError('No');
        seen.push(`${data.orderId} ${event.routingKey.slice(6)}`);
      },
      { subscriptions },
    );
    const kit = await openKit({
      plugins: [job, defineJob(({ data }) => other.push(data.orderId), { subscriptions })],
    });
    const { events, jobs } = kit.store;
    for (const stage of STAGES)
      for (const orderId of '12') await events.publish(`order.${stage}`, { orderId });
    await kit.advance(400 * DAY);
    for (const expiry of expiries(DEFAULT_RETENTION))
      for await (const _ of expireRows(kit.platform[CORE].database, expiry));
    await events.publish('order.closed', { orderId: '1' });
    await kit.drain();
    assert.deepEqual(
      [seen.splice(0).toSorted(), other.length],
      [['1 created', '2 created', '2 paid', '2 shipped'], 7],
    );

    const [[failed], [next]] = [
      await kit.findJobs({ state: 'failed' }),
      await kit.findJobs({ state: 'awaiting' }),
    ];
    const { message, ...why } = await jobs.whyWaiting(next.id);
    assert.deepEqual(
      [failed.holdsLine, why],
      [true, { reason: 'order', orderKey: '1', behindJobId: failed.id, hasFailed: true }],
    );
    assert.match(message, /Retry or skip/);
    isMended = true;
    await jobs.retry(failed.id);
    await kit.drain();
    assert.deepEqual(seen, ['1 paid', '1 shipped', '1 closed']);
  });

  it('are checked when the plugin loads', async () => {
    for (const { message, ...more } of [
      { orderBy: 7, message: /orderBy/ },
      { onFailure: 'hold', message: /onFailure needs orderBy/ },
      { orderBy: 'id', onFailure: 'stop', message: /onFailure/ },
    ]) {
      await rejectsWith(
        'invalid_plugin',
        open({ plugins: [defineJob(undefined, { subscriptions: [{ topic: 'a', ...more }] })] }),
        message,
      );
    }
  });
});

describe('an ordering key with onFailure "hold"', () => {
  const openKit = useTestPlatforms();

  it('lets the line go on when the failed job is skipped or deleted', async () => {
    const job = defineJob(({ data }) => data.fails && Promise.reject(new NonRetryableError('No')));
    const kit = await openKit({ plugins: [job], tenants: [{ id: 'a' }, { id: 'b' }] });
    const { jobs } = kit.store;
    const fails = { fails: 'yes' };
    const [first, second, last] = await jobs.scheduleMany(job, [fails, fails, {}], {
      orderKey: 'k',
      onFailure: 'hold',
    });
    const ran = async () => (await kit.drain()).map(({ id }) => id);
    assert.deepEqual(await ran(), [first]);
    assert.deepEqual(
      [await kit.platform.forTenant('b').jobs.skip(first), await jobs.skip(second)],
      [false, false],
    );
    assert.deepEqual([await jobs.skip(first), await jobs.skip(first), await ran()], [true, false, [second]]);
    assert.equal((await jobs.get(first)).holdsLine, false);
    await rejectsWith('order_passed', jobs.retry(first));
    assert.deepEqual([await jobs.delete(second), await ran()], [true, [last]]);
    await rejectsWith('invalid_option', jobs.schedule(job, {}, { onFailure: 'hold' }), /needs an "orderKey"/);
  });
});
