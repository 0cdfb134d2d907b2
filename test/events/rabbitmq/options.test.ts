import assert from 'node:assert/strict';
import { getEventListeners, once } from 'node:events';
import { createServer } from 'node:net';
import { connect, credentials } from 'amqplib';
import { BrokerConnection } from '../../../platform/events/rabbitmq/broker-connection.js';
import { useNodeProcesses } from '../../support/node-process.js';
import { inState, memoryLogger, rejectsWith, usePlatforms } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { logged } from './bridge-tools.js';

describe('the RabbitMQ bridge, without a broker', () => {
  const open = usePlatforms();
  const startNode = useNodeProcesses();
  let server;
  afterEach(() => void server?.close());

  async function bridgeTo(onConnection) {
    server = createServer(onConnection);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `amqp://user:hunter2@127.0.0.1:${server.address().port}`;
    return { url, consume: [{ queue: 'in' }], forward: [{ topic: '#', to: 'out' }] };
  }

  it('refuses bad options, and never shows the password', async () => {
    const { database } = await open();
    const { url } = await bridgeTo((socket) => socket.destroy());
    const refused = [
      [url, /^rabbitmq must be an object with a url\.$/],
      [
        { url: url.replace('amqp', 'http') },
        /^rabbitmq.url must be a URL that begins with amqp:\/\/ or amqps:\/\/\.$/,
      ],
      [{ url, tls: { ca: 'text' } }, /^rabbitmq.tls has no effect unless the url begins with amqps:/],
      [{ url, consumes: [] }, /rabbitmq.consumes is unknown/],
      [{ url, consume: ['orders'] }, /consume\[0\] is 'orders'/],
      [{ url, consume: [{ queue: 'a', deadLetterQueue: 'a' }] }, /another queue/],
      [{ url, consume: [{ queue: 'a', tenantId: '*', prefetch: 0 }] }, /tenantId.*prefetch/],
      [{ url, forward: [{ topic: '#' }] }, /forward\[0\].to is missing/],
      [{ url, forward: [{ to: 'out' }] }, /exactly one of/],
    ];
    for (const [rabbitmq, message] of refused)
      await rejectsWith('invalid_config', open({ database, rabbitmq }), message);
  });

  it('starts all the same, says so, and keeps events waiting with their attempts unused', async () => {
    const rabbitmq = await bridgeTo((socket) => socket.destroy());
    const { events, jobs, logger } = await open({ rabbitmq, start: true });
    const [id] = await events.publish('order.paid');
    const { attempts, errors } = await inState(jobs, id, 'scheduled');
    assert.deepEqual([attempts, errors], [0, []]);
    assert.doesNotMatch((await logged(logger, /RabbitMQ is unavailable/)).err.stack, /hunter2/);
  });

  it('keeps nothing of the connections that have failed', async () => {
    let [tries, signal] = [0, undefined];
    const options = await bridgeTo((socket) => ((tries += 1), socket.destroy()));
    function connectOften(url, socketOptions) {
      ({ signal } = socketOptions);
      return connect(url, { ...socketOptions, recovery: { ...socketOptions.recovery, initialDelay: 0 } });
    }
    const link = new BrokerConnection(
      { connect: connectOften, credentials },
      options,
      'consuming',
      memoryLogger(),
    );
    await link.open();
    await until(() => tries > 20);
    const listeners = getEventListeners(signal, 'abort').length;
    await link.close(0);
    assert.ok(listeners <= 2, `${listeners} listeners`);
  });

  it('lets the process end while the other side says nothing', async () => {
    const rabbitmq = await bridgeTo((socket) => socket.resume().on('error', () => {}));
    const connected = once(server, 'connection');
    const { database } = await open();
    const node = await startNode({
      database,
      rabbitmq,
      plugins: new URL('bridge-tools.ts', import.meta.url),
    });
    await connected;
    assert.equal(await node.stop(), 0);
  });
});
