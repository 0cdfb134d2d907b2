import assert from 'node:assert/strict';
import { SendCartReminder, WatchCart } from '../../plugins/cart-reminder/index.js';
import { DAY, HOUR, MINUTE } from '../support/test-kit.js';
import { useShops } from './shop.js';

const plugins = [WatchCart, SendCartReminder];

describe('the cart reminder', () => {
  const open = useShops();

  it('goes out an hour after the last change, once', async () => {
    const { kit, mails, add } = await open({ plugins });
    await add('cart');
    await kit.advance(40 * MINUTE);
    await add('cart', { sku: 'B' });
    await kit.advance(HOUR - 1);
    assert.equal(mails.length, 0);
    await kit.advance(1);
    assert.equal(mails.length, 1);
    assert.match(mails[0].source, /Total: \$52\.50/);

    await add('cart');
    await kit.advance(DAY);
    assert.equal(mails.length, 1);
    assert.equal((await kit.findJobs({ job: SendCartReminder })).length, 1);
  });

  it("is cancelled by payment, which leaves another store's cart of the same id alone", async () => {
    const { kit, shop, mails, add, rugs } = await open({ plugins });
    await add('cart');
    await add('cart', { store: rugs });
    await kit.advance(59 * MINUTE);
    await shop.pay(kit.store, 'cart');
    await kit.advance(DAY);
    const reminders = await kit.findJobs({ job: SendCartReminder });
    assert.deepEqual(Object.fromEntries(reminders.map((job) => [job.tenantId, job.state])), {
      tea: 'cancelled',
      rugs: 'succeeded',
    });
    assert.equal(mails.length, 1);
  });

  it('holds back by itself when the watcher is behind', async () => {
    const { kit, shop, mails, add } = await open({ plugins });
    await add('paid');
    await add('changed');
    await kit.advance(59 * MINUTE);
    await shop.pay(kit.store, 'paid');
    await add('changed');
    await kit.store.plugins.disable(WatchCart);
    assert.deepEqual((await kit.advance(MINUTE)).map(({ result }) => result).sort(), [
      'Not sent: the cart has been paid for.',
      'Not sent: the customer has come back.',
    ]);

    await kit.store.plugins.enable(WatchCart);
    await kit.advance(59 * MINUTE);
    assert.equal(mails.length, 1);
  });
});
