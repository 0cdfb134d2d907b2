import assert from 'node:assert/strict';
import fc from 'fast-check';
import { usePlatforms } from '../../support/platform.js';
import { receive } from '../../support/rabbitmq.js';
import { until } from '../../support/until.js';
import { logged, newQueue, storedEvents } from './bridge-tools.js';

const typed = (type, value) => ({ '!': type, value });
const decimal = (digits, places) => typed('decimal', { digits: digits >>> 0, places });
/** The first integer that a JavaScript number cannot hold. It rounds to the one before. */
const LARGE = 2n ** 53n + 1n;

/** Too deep for the bridge to read the headers again, so that it has only amqplib's reading. */
function deepList() {
  let list = [];
  for (let depth = 0; depth < 12_000; depth += 1) list = [list];
  return list;
}

export function describeHeaders(broker) {
  describe("a message's headers", () => {
    const open = usePlatforms();

    async function bridge(source = {}) {
      const { channel, queue, send } = await newQueue(broker);
      const rabbitmq = { url: broker.url, consume: [{ queue, prefetch: 1, ...source }] };
      const opened = await open({ rabbitmq, start: true });
      const deadLetters = (count) => receive(channel, `${queue}.dead`, count);
      return { ...opened, channel, queue, send, deadLetters };
    }

    it('name exactly their store by a number, or else none', async () => {
      const { platform, send, deadLetters, sql } = await bridge();
      const stores = [`${LARGE}`, `${LARGE - 1n}`, '16777216', '42', '1.1', '-1', '4294967295', '\ufffd'];
      for (const id of stores) await platform.tenants.add({ id });
      const certain = {
        long: [typed('long', LARGE), `${LARGE}`],
        neighbour: [typed('long', LARGE - 1n), `${LARGE - 1n}`],
        byte: [42, '42'],
        float: [typed('float', 42), '42'],
        double: [typed('double', 2 ** 24), '16777216'],
        decimal: [decimal(42, 0), '42'],
      };
      const doubtful = {
        largeFloat: typed('float', 2 ** 24 + 1),
        largeDouble: typed('double', Number(LARGE)),
        fraction: typed('double', 1.1),
        signedDecimal: decimal(-1, 0),
        bytes: Buffer.from([0xff]),
        list: ['42'],
      };
      for (const [key, [id]] of Object.entries(certain)) send(key, {}, { headers: { 'tenant-id': id } });
      for (const [key, id] of Object.entries(doubtful)) send(key, {}, { headers: { 'tenant-id': id } });

      const stored = () =>
        sql(`SELECT e.meta ->> 'routingKey' AS key, t.id
             FROM storejobs.events e JOIN storejobs.tenants t ON t.no = e.tenant ORDER BY e.id`);
      const expected = Object.entries(certain).map(([key, [, id]]) => ({ key, id }));
      await until(async () => (await stored()).length >= expected.length);
      assert.deepEqual(await stored(), expected);
      for (const { properties } of await deadLetters(Object.keys(doubtful).length)) {
        assert.match(properties.headers['x-dead-reason'], /does not name one store for certain/);
      }
      assert.deepEqual(await stored(), expected);
    });

    it('arrive as exact text, whatever their type', async () => {
      const { events, send } = await bridge({ tenantId: 'acme' });
      const cases = {
        orderId: [typed('long', -LARGE), '-9007199254740993'],
        paidAt: [typed('timestamp', 1_767_225_600), '1767225600'],
        nanoseconds: [typed('timestamp', 2n ** 64n - 1n), '18446744073709551615'],
        total: [decimal(1990, 2), '19.90'],
        refund: [decimal(-5, 3), '-0.005'],
        count: [decimal(7, 0), '7'],
        weight: [typed('float', 1.5), '1.5'],
        huge: [typed('double', 1e21), '1e+21'],
        unsigned: [typed('uint32', 2 ** 32 - 1), '4294967295'],
        short: [-300, '-300'],
        gift: [false, 'false'],
        name: ['订单', '订单'],
      };
      const headers = Object.fromEntries(Object.entries(cases).map(([name, [value]]) => [name, value]));
      const properties = { contentType: 'application/json', contentEncoding: 'identity' };
      send('order.paid', {}, { ...properties, headers: { ...headers, none: null, list: [1], table: {} } });
      const [
        {
          headers: { 'x-rabbitmq-queue': _queue, ...arrived },
        },
      ] = await storedEvents(events, 1);
      assert.deepEqual(
        arrived,
        Object.fromEntries(Object.entries(cases).map(([name, [, text]]) => [name, text])),
      );
    });

    it('keep any 64-bit integer, wherever the network splits the message', async () => {
      const { events, send } = await bridge({ tenantId: 'acme', prefetch: 50 });
      const message = fc.record({
        id: fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
        padding: fc.nat(60_000),
      });
      const messages = fc.sample(message, { seed: 1, numRuns: 50 });
      for (const { id, padding } of messages) {
        send('order.paid', {}, { headers: { 'x-padding': ' '.repeat(padding), id: typed('long', id) } });
      }
      assert.deepEqual(
        (await storedEvents(events, messages.length)).map(({ headers }) => headers.id),
        messages.map(({ id }) => `${id}`),
      );
    });

    it('are not rounded even where they cannot be read exactly', async () => {
      const { platform, events, send, deadLetters } = await bridge();
      for (const id of [`${LARGE - 1n}`, '16777216']) await platform.tenants.add({ id });
      for (const headers of [
        { 'tenant-id': typed('long', LARGE) },
        { 'tenant-id': typed('float', 2 ** 24 + 1) },
        { 'tenant-id': 'acme', orderId: typed('long', LARGE) },
        { 'tenant-id': 'acme', orderId: 7 },
      ]) {
        send('order.paid', {}, { headers: { ...headers, deep: deepList() } });
      }
      assert.equal((await storedEvents(events, 1))[0].headers.orderId, '7');
      const copies = (await deadLetters(3)).map(({ properties }) => properties.headers);
      assert.deepEqual([copies[0]['tenant-id'], copies[0]['x-dead-incomplete']], [undefined, true]);
      const reasons = copies.map((headers) => headers['x-dead-reason']);
      assert.match(reasons.join(), /for certain.*for certain.*'orderId' holds a number that is too large/);
    });

    it('may differ in tracing and timestamps when it is sent again, but in nothing else', async () => {
      const { events, send, deadLetters } = await bridge({ tenantId: 'acme' });
      const sendPaid = (headers) => send('order.paid', {}, { messageId: 'm1', headers });
      sendPaid({ source: 'web', traceparent: '00-a-1-01', sentAt: typed('timestamp', 1) });
      sendPaid({ source: 'web', traceparent: '00-b-2-01', sentAt: typed('timestamp', 2), baggage: 'try=2' });
      sendPaid({ source: 'till', traceparent: '00-a-1-01', sentAt: typed('timestamp', 1) });
      assert.deepEqual(
        (await deadLetters(1)).map(({ properties }) => properties.headers.source),
        ['till'],
      );
      assert.deepEqual(
        (await events.list()).map(({ headers }) => [headers.traceparent, headers.sentAt]),
        [['00-a-1-01', '1']],
      );
    });

    it('stay exact in a dead letter, which can be consumed once its store exists', async () => {
      const { platform, database, channel, queue, send, logger } = await bridge();
      await channel.assertQueue(`${queue}.dead`);
      const headers = { 'tenant-id': typed('long', LARGE), total: decimal(-1990, 2) };
      send('order.paid', {}, { headers });
      await logged(logger, /dead-lettered/);

      await platform.tenants.add({ id: `${LARGE}` });
      const consume = [{ queue: `${queue}.dead` }];
      await open({ database, rabbitmq: { url: broker.url, consume }, start: true });
      const [event] = await storedEvents(platform.forTenant(`${LARGE}`).events, 1);
      assert.equal(event.headers.total, '-19.90');
    });

    it('are all in a dead letter, also one that the broker refused at first', async () => {
      const { channel, queue, send } = await newQueue(broker);
      const full = `${queue}-full`;
      await channel.assertQueue(full, { maxLength: 0, overflow: 'reject-publish' });
      const rabbitmq = { url: broker.url, consume: [{ queue, deadLetterQueue: full }] };
      const { logger } = await open({ rabbitmq, start: true });
      const headers = {
        note: 'x'.repeat(40_000),
        at: typed('timestamp', 5),
        nested: { list: [1, 'a', null] },
      };
      send('nameless', {}, { headers, correlationId: 'c1' });
      assert.match((await logged(logger, /are held/)).err.message, /nacked/);
      await channel.deleteQueue(full);

      const [{ properties }] = await receive(channel, full, 1);
      const kept = Object.entries(properties.headers).filter(([name]) => !name.startsWith('x-dead-'));
      assert.deepEqual([Object.fromEntries(kept), properties.correlationId], [headers, 'c1']);
    });

    it('that do not all fit in a dead letter lose the largest, and the copy says so', async () => {
      const { send, deadLetters } = await bridge();
      send('wordy', {}, { headers: { text: 'x'.repeat(65_450), 'tenant-id': 'acme' }, correlationId: 'c1' });
      const [{ properties }] = await deadLetters(1);
      const { text, 'tenant-id': tenantId, 'x-dead-incomplete': isIncomplete } = properties.headers;
      assert.deepEqual(
        [text, tenantId, isIncomplete, properties.correlationId],
        [undefined, 'acme', true, 'c1'],
      );
    });
  });
}
