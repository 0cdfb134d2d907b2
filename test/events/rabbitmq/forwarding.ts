import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { inState, usePlatforms } from '../../support/platform.js';
import { receive, takeAll } from '../../support/rabbitmq.js';
import { until } from '../../support/until.js';
import { newQueue, storedEvents } from './bridge-tools.js';

export function describeForwarding(broker) {
  describe('forwarding events', () => {
    const open = usePlatforms();
    const bridge = (options) => open({ rabbitmq: { url: broker.url, ...options }, start: true });

    it('sends the chosen ones, from any publisher, as persistent messages that name their store', async () => {
      const { channel, queue } = await newQueue(broker);
      const forward = ['order.#', '*.paid'].map((topic) => ({ topic, to: queue }));
      const { database } = await bridge({ forward, appId: 'shop' });
      const { events, jobs } = await open({ database });
      assert.deepEqual(await events.publish('cart.left'), []);
      const headers = { source: 'web', 'tenant-id': 'globex', CC: 'other' };
      const [id] = await events.publish('order.paid', { orderId: '1' }, { headers });

      const { eventId, attempts } = await inState(jobs, id, 'succeeded');
      const [{ content, fields, properties }, ...more] = await takeAll(channel, queue);
      assert.deepEqual(
        [JSON.parse(content), fields.routingKey, attempts, more],
        [{ orderId: '1' }, 'order.paid', 1, []],
      );
      assert.deepEqual(
        [properties.messageId, properties.deliveryMode, properties.contentType, properties.headers],
        [`shop:acme:${eventId}`, 2, 'application/json', { source: 'web', 'tenant-id': 'acme' }],
      );
    });

    it("sends those of a store whose id is too long for a message's", async () => {
      const { channel, queue } = await newQueue(broker);
      const { platform } = await bridge({ forward: [{ topic: '#', to: queue }] });
      const { id } = await platform.tenants.add({ id: '店'.repeat(200) });
      await platform.forTenant(id).events.publish('order.paid');
      const [{ properties }] = await receive(channel, queue, 1);
      assert.equal(properties.headers['tenant-id'], id);
      assert.match(properties.messageId, /^storejobs:[\w-]{43}:\d+$/);
    });

    it('tries again until the exchange exists and a queue takes the message, while the rest go through', async () => {
      const { channel, queue } = await newQueue(broker);
      const [missing, picky] = [randomUUID(), randomUUID()];
      await channel.assertExchange(picky, 'direct');
      await channel.bindQueue(queue, picky, 'bound');
      const forward = [
        { topic: 'lost', to: missing },
        ...['bound', 'unbound'].map((topic) => ({ topic, to: picky })),
      ];
      const { events, jobs } = await bridge({ forward });
      const published = await Promise.all(['lost', 'unbound', 'bound'].map((key) => events.publish(key)));
      const [lost, unbound, bound] = published.flat();

      assert.equal((await inState(jobs, bound, 'succeeded')).attempts, 1);
      assert.match(await until(async () => (await jobs.get(lost)).error), /NOT_FOUND - no exchange/);
      assert.match(await until(async () => (await jobs.get(unbound)).error), /no queue for 'unbound'/);
      await channel.assertExchange(missing, 'fanout');
      await Promise.all([channel.bindQueue(queue, missing, ''), channel.bindQueue(queue, picky, 'unbound')]);
      const keys = (await receive(channel, queue, 3)).map(({ fields }) => fields.routingKey);
      assert.deepEqual(keys.toSorted(), ['bound', 'lost', 'unbound']);
    });

    it('counts a message that the broker refuses as a failed attempt', async () => {
      const { queue } = await newQueue(broker, { maxLength: 0, overflow: 'reject-publish' });
      const { events, jobs } = await bridge({ forward: [{ topic: '#', to: queue }] });
      const [id] = await events.publish('order.paid');
      assert.match(await until(async () => (await jobs.get(id)).error), /nacked/);
    });

    it('does not send back what came from the broker, so nothing goes round', async () => {
      const { queue } = await newQueue(broker);
      const { globex } = await bridge({ forward: [{ topic: '#', to: queue }], consume: [{ queue }] });
      await globex.events.publish('order.paid', { orderId: '1' });
      const [, echo] = await storedEvents(globex.events, 2);
      assert.deepEqual(echo.data, { orderId: '1' });
      assert.match((await inState(globex.jobs, echo.jobs[0].id, 'succeeded')).result, /Not sent back/);
    });
  });
}
