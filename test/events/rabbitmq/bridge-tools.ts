import { randomUUID } from 'node:crypto';
import { until } from '../../support/until.js';

/** A fresh durable queue behind a fanout exchange of the same name, with a function that sends to it. */
export async function newQueue(broker, options = {}) {
  const channel = await broker.channel();
  const queue = randomUUID();
  await channel.assertExchange(queue, 'fanout');
  await channel.assertQueue(queue, options);
  await channel.bindQueue(queue, queue, '');

  function send(routingKey, body, properties = {}) {
    const content = Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body));
    channel.publish(queue, routingKey, content, { persistent: true, ...properties });
  }
  return { channel, queue, send };
}

/** Waits for a store to have this many events, and returns them oldest first. */
export function storedEvents(events, count) {
  const found = async () => {
    const list = await events.list();
    return list.length >= count && list.toReversed();
  };
  return until(found, { what: `${count} events` });
}

/** Waits for a log line whose message matches, and returns it. */
export function logged(logger, pattern) {
  return until(() => logger.lines.find(({ message }) => pattern.test(message)), {
    what: `${pattern} in the log`,
  });
}

/** How many messages a queue has once no consumer holds any back. */
export async function leftIn(channel, queue) {
  await until(async () => (await channel.checkQueue(queue)).consumerCount === 0);
  return (await channel.checkQueue(queue)).messageCount;
}

const COLLECTOR = '7a1d3c52-90be-4f6e-8c11-5d2f0e9b7a34';

/** A job that subscribes to everything. Node processes load it from here. */
export function plugins() {
  return [
    {
      jobTypeId: COLLECTOR,
      name: 'Collector',
      description: '',
      subscriptions: [{ topic: '#' }],
      execute() {},
    },
  ];
}
