import assert from 'node:assert/strict';
import { JobContext, NonRetryableError } from '../../../platform/index.js';
import { defineJob, gate, inState, usePlatforms } from '../../support/platform.js';
import { receive, takeAll } from '../../support/rabbitmq.js';
import { until } from '../../support/until.js';
import { leftIn, logged, newQueue, plugins, storedEvents } from './bridge-tools.js';

const forAcme = { headers: { 'tenant-id': 'acme' } };

export function describeConsuming(broker) {
  describe('consuming a queue', () => {
    const open = usePlatforms();

    /** Starts once the stores exist. */
    function bridge(source, more = {}) {
      return open({
        plugins: plugins(),
        rabbitmq: { url: broker.url, consume: [source] },
        start: true,
        ...more,
      });
    }

    it("makes each message an event of the store that it names, with the message's key and headers", async () => {
      const { channel, queue, send } = await newQueue(broker);
      const job = defineJob(({ data, event }) => [data, event.routingKey, event.headers], {
        subscriptions: [{ exchange: 'erp', allHeaders: { version: '2' } }],
      });
      const { acme, globex, platform } = await bridge({ queue, exchange: 'erp' }, { plugins: [job] });
      const headers = {
        'tenant-id': 'globex',
        version: 2,
        raw: Buffer.from('é'),
        nested: { a: 1 },
        'x-hops': 1,
      };
      send('stock.low', Buffer.from('\ufeff{"sku":"A1"}'), { headers });
      send('ping', Buffer.alloc(0), forAcme);

      const [{ jobs }] = await storedEvents(globex.events, 1);
      assert.deepEqual((await inState(globex.jobs, jobs[0].id, 'succeeded')).result, [
        { sku: 'A1' },
        'stock.low',
        { version: '2', raw: 'é', 'x-rabbitmq-queue': queue },
      ]);
      assert.deepEqual((await storedEvents(acme.events, 1))[0].data, {});
      await platform.stop();
      assert.equal(await leftIn(channel, queue), 0);
    });

    it("keeps a store's own queue to that store, and reads bodies with the host's parser", async () => {
      const { queue, send } = await newQueue(broker);
      const { acme, globex } = await bridge({
        queue,
        tenantId: 'acme',
        parse: (body) => ({ line: `${body}` }),
      });
      send('note', Buffer.from('a,b'), { headers: { 'tenant-id': 'globex' } });
      assert.deepEqual((await storedEvents(acme.events, 1))[0].data, { line: 'a,b' });
      assert.deepEqual(await globex.events.list(), []);
    });

    it('makes one event of messages with the same id, and one each of those with none', async () => {
      const { queue, send } = await newQueue(broker);
      const { events } = await bridge({ queue, tenantId: 'acme' });
      for (const messageId of ['m1', 'm1', undefined, undefined])
        send(messageId ?? 'anonymous', {}, { messageId });
      await storedEvents(events, 3);
      send('m1', {}, { messageId: 'm1' });
      send('last', {});
      const keys = (await storedEvents(events, 4)).map(({ routingKey }) => routingKey);
      assert.deepEqual(keys, ['m1', 'anonymous', 'anonymous', 'last']);
    });

    it('dead-letters what cannot be an event, once and with the reason, and goes on', async () => {
      const { channel, queue, send } = await newQueue(broker);
      const schedule = (call, next) =>
        call.name === 'banned' ? Promise.reject(new NonRetryableError('Not allowed')) : next();
      const { events, logger, platform } = await bridge({ queue }, { middleware: [{ schedule }] });
      const bad = {
        text: [
          Buffer.from('secret words'),
          { ...forAcme, expiration: 60_000, userId: 'test', CC: queue },
          /not JSON/,
        ],
        latin: [Buffer.from('{"a":"é"}', 'latin1'), forAcme, /UTF-8/],
        list: [[1], forAcme, /plain object/],
        number: [{ total: 5 }, forAcme, /'total' must be a string/],
        large: [{ text: 'x'.repeat(300_000) }, forAcme, /limit/],
        wordy: [{}, { headers: { ...forAcme.headers, text: 'x'.repeat(65_400) } }, /headers/],
        odd: [{}, { headers: { table: { '!': 'object', value: { '!': 'unheard of' } } } }, /names no store/],
        nameless: [{}, {}, /names no store/],
        stranger: [{}, { headers: { 'tenant-id': 'nowhere' } }, /no store 'nowhere'/],
        platform: [{}, { headers: { 'tenant-id': '*' } }, /no store '\*'/],
        reused: [{}, { ...forAcme, messageId: 'm1' }, /not the same/],
        banned: [{}, forAcme, /Not allowed/],
      };
      send('first', {}, { ...forAcme, messageId: 'm1' });
      for (const [key, [body, properties]] of Object.entries(bad)) send(key, body, properties);
      send('last', {}, forAcme);

      const warnings = () => logger.lines.filter(({ level }) => level === 'warn');
      await until(() => warnings().length === Object.keys(bad).length);
      const dead = await receive(channel, `${queue}.dead`, warnings().length);
      for (const [key, [, , reason]] of Object.entries(bad)) {
        assert.match(warnings().find((line) => line.routingKey === key).reason, reason);
        const copy = dead.find(({ properties }) => properties.headers['x-dead-routing-key'] === key);
        assert.match(copy.properties.headers['x-dead-reason'], reason);
      }
      const { content, properties } = dead.find(({ content: body }) => body.includes('secret'));
      assert.deepEqual(
        [`${content}`, properties.expiration, properties.headers['tenant-id']],
        ['secret words', undefined, 'acme'],
      );
      assert.doesNotMatch(JSON.stringify(logger.lines), /secret/);
      assert.deepEqual(
        (await storedEvents(events, 2)).map(({ routingKey }) => routingKey),
        ['first', 'last'],
      );

      await platform.stop();
      assert.deepEqual([await leftIn(channel, queue), await takeAll(channel, `${queue}.dead`)], [0, []]);
    });

    it("leaves dead letters to the broker's own exchange if told to", async () => {
      const graveyard = await newQueue(broker);
      const { channel, queue, send } = await newQueue(broker, { deadLetterExchange: graveyard.queue });
      await bridge({ queue, deadLetterQueue: false });
      send('nameless', {});
      const [{ properties }] = await receive(channel, graveyard.queue, 1);
      assert.equal(properties.headers['x-first-death-reason'], 'rejected');
    });

    it('acknowledges nothing before its event is committed', async () => {
      const { channel, queue, send } = await newQueue(broker);
      const reached = gate();
      const schedule = () => (reached.open(), new Promise(() => {}));
      const { platform } = await bridge({ queue, tenantId: 'acme' }, { middleware: [{ schedule }] });
      send('order.paid', {});
      await reached.opened;
      await platform.stop({ timeoutMs: 300 });
      assert.equal((await receive(channel, queue, 1))[0].fields.redelivered, true);
    });

    it('holds messages until the exchange that they are meant for has been declared', async () => {
      const { queue, send } = await newQueue(broker);
      const { events, logger, platform } = await bridge({ queue, tenantId: 'acme', exchange: 'erp' });
      send('stock.low', {});
      assert.equal((await logged(logger, /are held/)).err.code, 'unknown_exchange');
      await platform.exchanges.declare('erp', 'topic');
      await storedEvents(events, 1);
    });

    it('waits for a queue that is missing or has been deleted, and meanwhile serves the others', async () => {
      const { channel, queue, send } = await newQueue(broker);
      const late = `${queue}-late`;
      const consume = [late, queue].map((name) => ({ queue: name, tenantId: 'acme' }));
      const { events, logger } = await open({ rabbitmq: { url: broker.url, consume }, start: true });
      send('served', {});
      await storedEvents(events, 1);
      assert.match((await logged(logger, /-late" failed/)).err.message, /NOT_FOUND/);
      for (const count of [2, 3]) {
        await channel.assertQueue(late);
        channel.sendToQueue(late, Buffer.from('{}'));
        await storedEvents(events, count);
        await channel.deleteQueue(late);
      }
    });

    it('is left to job servers', async () => {
      const { channel, queue, send } = await newQueue(broker);
      const { database } = await bridge(
        { queue, tenantId: 'globex' },
        { start: { contexts: [JobContext.InProcess] } },
      );
      const { events } = await bridge({ queue, tenantId: 'acme' }, { database });
      send('order.paid', {});
      await storedEvents(events, 1);
      assert.equal((await channel.checkQueue(queue)).consumerCount, 1);
    });
  });
}
