import assert from 'node:assert/strict';
import fc from 'fast-check';
import { defineJob, usePlatforms } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { bindingOf, headers, routingKey } from '../arbitraries.js';

const SEED = 20_250_105;
const EXCHANGES = ['one', 'two', 'three'];
const SUBSCRIBERS = 40;
const MESSAGES = 1000;

/** A subscription as the pattern and arguments of a binding. */
function inAmqp({ topic, direct, allHeaders, anyHeaders }) {
  if (allHeaders) return ['', { ...allHeaders, 'x-match': 'all' }];
  if (anyHeaders) return ['', { ...anyHeaders, 'x-match': 'any' }];
  return [topic ?? direct ?? 'ignored'];
}

/** For each message, the subscribers whose queues the broker puts it in. */
async function deliveredByBroker(channel, kind, subscribers, messages) {
  const delivered = messages.map(() => []);
  let ended = 0;
  for (const name of EXCHANGES) await channel.assertExchange(`${kind}-${name}`, kind, { durable: false });
  const queues = [];
  for (const [subscriber, subscriptions] of subscribers.entries()) {
    const { queue } = await channel.assertQueue('', { exclusive: true, durable: false });
    for (const each of subscriptions) await channel.bindQueue(queue, each.exchange, ...inAmqp(each));
    const note = ({ content }) =>
      content.length ? delivered[Number(content)].push(subscriber) : (ended += 1);
    await channel.consume(queue, note, { noAck: true });
    queues.push(queue);
  }
  messages.forEach(({ exchange, key, headers }, n) =>
    channel.publish(exchange, key, Buffer.from(`${n}`), { headers }),
  );
  // A queue keeps one channel's messages in order, so an empty one marks its end.
  for (const queue of queues) channel.sendToQueue(queue, Buffer.alloc(0));
  await until(() => ended === queues.length);
  return delivered.map((some) => some.toSorted((a, b) => a - b));
}

export function describeSameRouting(broker) {
  describe('random bindings and messages', () => {
    const open = usePlatforms();

    for (const kind of ['direct', 'fanout', 'topic', 'headers']) {
      it(`are delivered as the broker delivers them, on ${kind} exchanges`, async () => {
        const exchange = fc.constantFrom(...EXCHANGES.map((name) => `${kind}-${name}`));
        const subscription = fc
          .tuple(exchange, bindingOf[kind])
          .map(([name, form]) => ({ exchange: name, ...form }));
        const subscribers = fc.sample(fc.array(subscription, { maxLength: 5 }), {
          seed: SEED,
          numRuns: SUBSCRIBERS,
        });
        const messages = fc.sample(fc.record({ exchange, key: routingKey, headers }), {
          seed: SEED,
          numRuns: MESSAGES,
        });

        const plugins = subscribers.map((subscriptions, n) =>
          defineJob(undefined, { name: `${n}`, subscriptions }),
        );
        const { events, sql } = await open({ plugins });
        const made = await Promise.all(
          messages.map(({ key, ...options }) => events.publish(key, {}, options)),
        );
        const jobs = await sql(
          'SELECT j.id, name FROM storejobs.ready j JOIN storejobs.job_types ON no = type',
        );
        const subscriberOf = new Map(jobs.map(({ id, name }) => [id, Number(name)]));
        const expected = await deliveredByBroker(await broker.channel(), kind, subscribers, messages);

        messages.forEach((message, n) => {
          const got = made[n].map((id) => subscriberOf.get(id));
          assert.deepEqual({ message, got }, { message, got: expected[n] });
        });
        assert.equal(jobs.length, expected.flat().length);
        assert.ok(
          jobs.length > MESSAGES / 10 && jobs.length < MESSAGES * SUBSCRIBERS,
          `${jobs.length} deliveries`,
        );
      });
    }
  });
}
