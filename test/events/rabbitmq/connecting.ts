import assert from 'node:assert/strict';
import { usePlatforms } from '../../support/platform.js';
import { receive } from '../../support/rabbitmq.js';
import { logged, newQueue, storedEvents } from './bridge-tools.js';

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
