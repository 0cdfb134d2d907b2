import assert from 'node:assert/strict';
import { JobContext, JobSchedule } from '../../platform/index.js';
import { defineJob, defineRecurring, rejectsWith, usePlatforms } from '../support/platform.js';

const subscriber = (name, ...subscriptions) => defineJob(undefined, { name, subscriptions });

describe('exchanges', () => {
  const open = usePlatforms();

  it('are declared by subscribing, and each routes by its kind', async () => {
    const { database, platform } = await open({
      plugins: [
        subscriber('direct', { exchange: 'billing', direct: 'invoice.*' }),
        subscriber('fanout', { exchange: 'audit', fanout: true }),
        subscriber('topic', { exchange: 'stock', topic: 'sku.*' }),
        subscriber('all', { exchange: 'files', allHeaders: { format: 'pdf', kind: 'invoice' } }),
        subscriber('any', { exchange: 'files', anyHeaders: { format: 'pdf', kind: 'invoice' } }),
      ],
    });
    const { events, jobs } = await open({ database });
    const reached = async (exchange, key, headers?) => {
      const ids = await events.publish(key, {}, { exchange, headers });
      return Promise.all(ids.map(async (id) => (await jobs.get(id)).name));
    };
    assert.deepEqual(
      [await reached('billing', 'invoice.*'), await reached('billing', 'invoice.a')],
      [['direct'], []],
    );
    assert.deepEqual([await reached('stock', 'sku.a'), await reached(undefined, 'sku.a')], [['topic'], []]);
    assert.deepEqual(await reached('audit', ''), ['fanout']);
    assert.deepEqual(await reached('files', '', { format: 'pdf' }), ['any']);
    assert.deepEqual(await reached('files', '', { format: 'pdf', kind: 'invoice', more: '' }), [
      'all',
      'any',
    ]);
    assert.deepEqual(
      (await platform.exchanges.list()).map(
        ({ name, kind, bindings }) => `${name} ${kind} ${bindings.length}`,
      ),
      [
        'audit fanout 1',
        'billing direct 1',
        'default topic 0',
        'files headers 2',
        'stock topic 1',
        'storejobs topic 0',
      ],
    );
  });

  it('have one kind each, within a process and between processes', async () => {
    const { database, platform } = await open();
    const direct = subscriber('Invoices', { exchange: 'billing', direct: 'a' });
    const topic = subscriber('Reports', { exchange: 'billing', topic: 'a' }, { topic: '#' });
    await rejectsWith(
      'exchange_conflict',
      open({ database, plugins: [direct, topic] }),
      /"Invoices".*direct.*"Reports".*topic/,
    );
    await open({ database, plugins: [direct] });
    await rejectsWith(
      'exchange_conflict',
      open({ database, plugins: [topic] }),
      /direct exchange, but "Reports"/,
    );
    await rejectsWith('exchange_conflict', platform.exchanges.declare('billing', 'fanout'));
    await rejectsWith('exchange_conflict', platform.exchanges.declare('default', 'fanout'));
    assert.deepEqual(await platform.forTenant('acme').events.publish('a'), []);
  });

  it('can be declared before anything subscribes, and removed once nothing does', async () => {
    const { database, platform, events } = await open();
    const { exchanges } = platform;
    const publish = () => events.publish('a', {}, { exchange: 'billing' });
    await rejectsWith('unknown_exchange', publish());
    await exchanges.declare('billing', 'direct');
    await exchanges.declare('billing', 'direct');
    assert.deepEqual(await publish(), []);

    const job = subscriber('Invoices', { exchange: 'billing', direct: 'a' });
    await open({ database, plugins: [job] });
    await rejectsWith('exchange_conflict', exchanges.remove('billing'), /subscribers: Invoices/);
    await exchanges.unbind(job);
    assert.deepEqual(await publish(), []);
    assert.deepEqual([await exchanges.remove('billing'), await exchanges.remove('billing')], [true, false]);
    await rejectsWith('unknown_exchange', publish());
    await exchanges.declare('billing', 'topic');
    await rejectsWith('invalid_option', exchanges.remove('default'));
    await rejectsWith(
      'invalid_option',
      exchanges.declare('other', 'queue'),
      /direct, fanout, topic, headers/,
    );
  });

  it('are named in subscriptions that are checked when the plugin loads', async () => {
    const { database } = await open();
    const refused = (plugin, message) =>
      rejectsWith('invalid_plugin', open({ database, plugins: [plugin] }), message);
    for (const [subscription, message] of [
      ['order.paid', /subscriptions\[0\] is 'order.paid': it must be an object such as/],
      [{ topics: 'a' }, /topics is unknown/],
      [{ exchange: 'x' }, /exactly one of topic, direct/],
      [{ exchange: 'x', topic: 'a', direct: 'a' }, /exactly one/],
      [{ direct: 'a' }, /an exchange of its own/],
      [{ exchange: '', topic: 'a' }, /exchange is ''/],
      [{ topic: 'a'.repeat(256) }, /255 bytes/],
      [{ exchange: 'x', fanout: false }, /must be true/],
      [{ exchange: 'x', anyHeaders: {} }, /never match/],
      [{ exchange: 'x', allHeaders: new Map([['a', '1']]) }, /an object such as/],
      [{ exchange: 'x', allHeaders: { n: 1 } }, /allHeaders.n is 1/],
      [{ exchange: 'x', allHeaders: { 'x-match': 'any' } }, /ignores "x-" headers/],
    ]) {
      await refused(subscriber('Bad', subscription), message);
    }
    await refused(defineJob(undefined, { subscriptions: { topic: 'a' } }), /a list such as/);
    const inProcess = { supportedContext: JobContext.InProcess, subscriptions: [{ topic: 'a' }] };
    await refused(defineRecurring(JobSchedule.everyMinutes(1), undefined, inProcess), /need the queue/);
  });
});
