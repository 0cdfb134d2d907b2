import assert from 'node:assert/strict';
import { useNodeProcesses } from '../../support/node-process.js';
import { inState, usePlatforms } from '../../support/platform.js';
import { startProxy } from '../../support/proxy.js';
import { receive } from '../../support/rabbitmq.js';
import { until } from '../../support/until.js';
import { leftIn, logged, newQueue, plugins, storedEvents } from './bridge-tools.js';

const MESSAGES = 10_000;

export function describeOutages(broker) {
  describe('the bridge, when things fail', () => {
    const open = usePlatforms();
    const startNode = useNodeProcesses();
    // Reading the alarms waits until the connections have been told of them.
    const setLimit = (call) => broker.evaluate(`${call}, rabbit_alarm:get_alarms()`);
    const limitMemory = (share) => setLimit(`vm_memory_monitor:set_vm_memory_high_watermark(${share})`);
    const wantFreeDisk = (bytes) => setLimit(`rabbit_disk_monitor:set_disk_free_limit(${bytes})`);

    it('makes one job of a message whose commit it did not hear of', async () => {
      const { channel, queue, send } = await newQueue(broker);
      const { database, events } = await open({ plugins: plugins() });
      const proxy = await startProxy(database);
      try {
        await events.publish('first');
        const rabbitmq = { url: broker.url, consume: [{ queue, tenantId: 'acme', prefetch: 1 }] };
        const { platform } = await open({ database: proxy.url, rabbitmq, start: true });
        send('warm', {});
        await storedEvents(events, 2);
        const cut = proxy.cutAt('add_events', 'answer');
        send('unheard', {});
        send('last', {});
        await cut;
        const keys = (await storedEvents(events, 4)).map(({ routingKey }) => routingKey);
        assert.deepEqual(keys, ['first', 'warm', 'unheard', 'last']);
        await platform.stop();
        assert.equal(await leftIn(channel, queue), 0);
      } finally {
        await proxy.close();
      }
    });

    it('consumes while the broker is short of memory, and forwards afterwards with no attempt used', async () => {
      const [inbound, outbound] = [await newQueue(broker), await newQueue(broker)];
      const consume = [{ queue: inbound.queue, tenantId: 'globex' }];
      const rabbitmq = { url: broker.url, consume, forward: [{ topic: 'out', to: outbound.queue }] };
      const { platform, events, jobs, globex, logger } = await open({ rabbitmq });
      inbound.send('bad', Buffer.from('no JSON'));
      inbound.send('good', {});
      await inbound.channel.waitForConfirms();

      let id;
      await limitMemory('0.0');
      try {
        await platform.start();
        await storedEvents(globex.events, 1);
        assert.match((await logged(logger, /RabbitMQ is unavailable/)).err.message, /low on memory/);
        [id] = await events.publish('out');
        await inState(jobs, id, 'scheduled');
      } finally {
        await limitMemory('0.4');
      }
      const { attempts, errors } = await inState(jobs, id, 'succeeded');
      assert.deepEqual([attempts, errors], [1, []]);
      await receive(inbound.channel, `${inbound.queue}.dead`, 1);
    });

    it('frees the slot of a message that is on its way when the broker blocks, and stops meanwhile', async () => {
      const { queue } = await newQueue(broker);
      const rabbitmq = { url: broker.url, forward: [{ topic: '#', to: queue }] };
      const { database, platform, events, jobs } = await open({ rabbitmq, start: true });
      await inState(jobs, (await events.publish('first'))[0], 'succeeded');

      let id;
      await wantFreeDisk(10 ** 15);
      try {
        [id] = await events.publish('second');
        await inState(jobs, id, 'scheduled');
        await platform.stop();
      } finally {
        await wantFreeDisk(50_000_000);
      }
      const next = await open({ database, rabbitmq, start: true });
      const { attempts, errors } = await inState(next.jobs, id, 'succeeded');
      assert.deepEqual([attempts, errors], [1, []]);
    });

    it('loses none of 10,000 messages and makes no second job, though it and the broker are killed', async function () {
      this.timeout(180_000);
      const [inbound, outbound] = [await newQueue(broker), await newQueue(broker)];
      const { database, sql, globex } = await open();
      for (let n = 0; n < MESSAGES; n += 1) inbound.send('order.paid', { n: `${n}` }, { messageId: `m${n}` });
      await inbound.channel.waitForConfirms();

      const rabbitmq = {
        url: broker.url,
        consume: [{ queue: inbound.queue, tenantId: 'acme' }],
        forward: [{ topic: 'outage', to: outbound.queue }],
      };
      const startBridge = () =>
        startNode({ database, rabbitmq, plugins: new URL('bridge-tools.ts', import.meta.url) });
      const stored = async () =>
        (await sql('SELECT count(*)::int FROM storejobs.events WHERE tenant = 1'))[0].count;

      // The statement that stores a chosen message waits for a lock that the test holds. So each kill comes
      // midway, and just before a commit that is never acknowledged.
      await sql(`
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN PERFORM pg_advisory_xact_lock_shared((NEW.data::json ->> 'n')::bigint); RETURN NEW; END $$`);
      await sql(
        'CREATE TRIGGER stall BEFORE INSERT ON storejobs.events FOR EACH ROW EXECUTE FUNCTION stall()',
      );
      const { platform } = await open({ database });
      const stalls = [];
      for (const n of [3000, 6000]) {
        const transaction = await platform.knex.transaction();
        await transaction.raw('SELECT pg_advisory_xact_lock(?::bigint)', [n]);
        stalls.push(transaction);
      }
      const stalledAt = (n) =>
        until(
          async () =>
            (
              await sql("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND objid = ? AND NOT granted", [
                n,
              ])
            ).length,
        );

      const first = await startBridge();
      await stalledAt(3000);
      await first.kill();
      await stalls[0].commit();

      const second = await startBridge();
      await stalledAt(6000);
      await broker.kill();
      assert.ok((await stored()) < MESSAGES);
      await stalls[1].commit();
      const [forward] = (await globex.events.publish('outage')).slice(-1);
      await inState(globex.jobs, forward, 'scheduled');
      await broker.start();

      const channel = await broker.channel();
      await until(async () => (await stored()) >= MESSAGES, { timeoutMs: 60_000 });
      assert.equal((await receive(channel, outbound.queue, 1))[0].fields.routingKey, 'outage');
      await until(async () => (await channel.checkQueue(inbound.queue)).messageCount === 0);
      assert.equal(await second.stop(), 0);
      assert.equal(await leftIn(channel, inbound.queue), 0);
      const jobs = await sql(`
        SELECT count(*)::int AS jobs, count(DISTINCT data)::int AS messages FROM (
          SELECT tenant, data FROM storejobs.history UNION ALL SELECT tenant, data FROM storejobs.ready
          UNION ALL SELECT tenant, data FROM storejobs.running
        ) job WHERE tenant = 1`);
      assert.deepEqual(jobs, [{ jobs: MESSAGES, messages: MESSAGES }]);
    });
  });
}
