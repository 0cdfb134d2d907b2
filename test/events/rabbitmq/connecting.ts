import assert from 'node:assert/strict';
import { inState, usePlatforms } from '../../support/platform.js';
import { receive } from '../../support/rabbitmq.js';
import { until } from '../../support/until.js';
import { leftIn, logged, newQueue, storedEvents } from './bridge-tools.js';

export function describeConnecting(broker) {
  describe('connecting', () => {
    const open = usePlatforms();

    async function assertWorksBothWays(connection) {
      const [inbound, outbound] = [await newQueue(broker), await newQueue(broker)];
      const consume = [{ queue: inbound.queue, tenantId: 'globex' }];
      const rabbitmq = { ...connection, consume, forward: [{ topic: 'out', to: outbound.queue }] };
      const { events, globex } = await open({ rabbitmq, start: true });
      inbound.send('in', {});
      await events.publish('out');
      assert.equal((await storedEvents(globex.events, 1))[0].routingKey, 'in');
      assert.equal((await receive(outbound.channel, outbound.queue, 1))[0].fields.routingKey, 'out');
    }

    it('works over TLS, with the authority that it is given', () =>
      assertWorksBothWays({ url: broker.tlsUrl, tls: { ca: broker.certificate } }));

    it('refuses a certificate that it does not trust or that is for another name, and says which', async () => {
      const { database } = await open();
      const refused = [
        [undefined, /self.signed certificate/],
        [{ ca: broker.certificate, servername: 'other.example' }, /does not match certificate/],
      ];
      for (const [tls, cause] of refused) {
        const rabbitmq = { url: broker.tlsUrl, tls, consume: [{ queue: 'in' }] };
        const { logger } = await open({ database, rabbitmq, start: true });
        assert.match((await logged(logger, /RabbitMQ is unavailable/)).err.message, cause);
      }
    });

    it('goes on past a bad message as a user who may only read, and keeps it until it may be sent', async () => {
      const allow = (write) =>
        broker.evaluate(`[User, Write] = [<<"reader">>, <<"${write}">>],
          rabbit_auth_backend_internal:set_permissions(User, <<"/">>, Write, Write, <<".*">>, User)`);
      await broker.evaluate('rabbit_auth_backend_internal:add_user(<<"reader">>, <<"secret">>, <<"test">>)');
      await allow('^$');
      const { channel, queue, send } = await newQueue(broker);
      const url = `amqp://reader:secret@${new URL(broker.url).host}`;
      const rabbitmq = { url, consume: [{ queue, tenantId: 'acme', prefetch: 1 }] };
      const { platform, events } = await open({ rabbitmq, start: true });
      const body = Buffer.alloc(300_000, 0xff);
      send('bad', body, { headers: { bytes: Buffer.of(0, 255), when: { '!': 'timestamp', value: 7 } } });
      send('good', {});
      assert.equal((await storedEvents(events, 1))[0].routingKey, 'good');

      const { jobs } = platform.system;
      const { id } = await until(async () => (await jobs.list({ state: 'failed' })).jobs[0]);
      assert.match((await jobs.get(id)).errors[0].message, /may not send to .*\.dead.*retry this job/);
      await allow('.*');
      await jobs.retry(id);
      await inState(jobs, id, 'succeeded');
      const [{ content, properties }] = await receive(channel, `${queue}.dead`, 1);
      const { bytes, when, 'x-dead-routing-key': key } = properties.headers;
      assert.deepEqual([content, bytes, when.value, key], [body, Buffer.of(0, 255), 7, 'bad']);
      await platform.stop();
      assert.equal(await leftIn(channel, queue), 0);
    });

    it('takes a password that is not ASCII', async () => {
      const password = 'şifre 100%@';
      await broker.evaluate(`
        [User, All] = [<<"other">>, <<".*">>],
        rabbit_auth_backend_internal:add_user(User, <<${[...Buffer.from(password)].join()}>>, User),
        rabbit_auth_backend_internal:set_permissions(User, <<"/">>, All, All, All, User)`);
      const { host } = new URL(broker.url);
      await assertWorksBothWays({ url: `amqp://other:${encodeURIComponent(password)}@${host}` });
    });
  });
}
