import assert from 'node:assert/strict';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { createDemo } from '../../plugins/demo-store/demo.js';
import { hasTables } from '../../plugins/demo-store/tables.js';
import { FulfilOrder } from '../../plugins/order-fulfilment/index.js';
import { DAY, MINUTE, useTestPlatforms } from '../support/test-kit.js';
import { useFolders } from './shop.js';

const PLUGINS = new URL('../../plugins', import.meta.url);
const namesOf = (jobs) => new Set(jobs.map(({ name }) => name));

describe('the demo', () => {
  const open = useTestPlatforms();
  const newFolder = useFolders();

  it('trades in three stores, with one job that fails for a plain reason, and forgets old trade', async () => {
    const demo = createDemo();
    const folder = await newFolder();
    const kit = await open({ plugins: [PLUGINS, ...demo.plugins], services: demo.services });
    await kit.platform.tenants.remove(kit.store.tenantId);
    await demo.prepare(kit.platform, { folder });
    await demo.prepare(kit.platform, { folder });

    const first = await kit.drain();
    assert.deepEqual(
      namesOf(first),
      new Set([
        'Sample dynamic job',
        'Import catalogue',
        'Watch cart',
        'Send order confirmation',
        'Fulfil order',
      ]),
    );
    assert.equal((await readdir(join(folder, 'mail'))).length, 3);
    const reviewed = await kit.findJobs({ job: FulfilOrder });
    for (const { tenantId, id } of reviewed)
      assert.ok(
        await kit.platform.forTenant(tenantId).jobs.decide(id, 'review', { approved: true, by: 'owner' }),
      );
    const later = await kit.advance(3 * MINUTE);
    for (const { tenantId, id } of reviewed)
      assert.equal((await kit.platform.forTenant(tenantId).jobs.get(id)).state, 'succeeded');
    assert.equal(later.filter(({ name }) => name === 'Demo customer').length, 9);
    const lines = await kit.platform.forTenant('hudson-books').eventLog.list();
    assert.deepEqual(
      lines.filter(({ category }) => category !== 'Reports').map(({ message }) => message),
      ['The sample recurring job ran.', 'The sample dynamic job ran with Id 1002.'],
    );

    const afterOutage = await kit.advance(9 * DAY, { outage: true });
    assert.ok(['Send cart reminder', 'Send sales report'].every((name) => namesOf(afterOutage).has(name)));
    assert.ok((await kit.knex('demo_shop.orders')).length <= 3);
    // Live trade has a large order now and then, and a parcel may have been on its way as the outage began.
    const failures = (await kit.findJobs()).filter(({ error }) => error && !/within \w+ days/.test(error));
    assert.deepEqual(
      failures.map(({ tenantId, error }) => [tenantId, error]),
      [
        [
          'hudson-books',
          'Row 3: the price "call us" is not an amount in USD, such as 12.50. Correct it, or remove the row.',
        ],
      ],
    );
  });

  it('leaves alone a database with stores of its own, where the plugins make no data and no failure', async () => {
    const kit = await open({ plugins: [PLUGINS] });
    await createDemo().prepare(kit.platform, { folder: await newFolder() });
    await kit.store.events.publish('order.paid', { orderId: '1' });
    const ran = await kit.advance(DAY, { outage: true });
    assert.deepEqual(namesOf(ran), new Set(['Sample recurring job', 'Daily sales report']));
    assert.deepEqual(new Set(ran.map(({ state }) => state)), new Set(['succeeded']));
    assert.equal((await kit.platform.tenants.list()).length, 1);
    assert.equal(await hasTables(kit.knex), false);
  });
});
