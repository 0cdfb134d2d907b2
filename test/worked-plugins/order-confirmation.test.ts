import assert from 'node:assert/strict';
import { readdir, readFile, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runJob } from 'storejobs/testing';
import { SendOrderConfirmation } from '../../plugins/order-confirmation/index.js';
import { MINUTE } from '../support/test-kit.js';
import { CUSTOMER, useShops } from './shop.js';

const plugins = [SendOrderConfirmation];
const refusal = (responseCode, message) => Object.assign(new Error(message), { responseCode });

describe('the order confirmation', () => {
  const open = useShops();

  it('goes out over SMTP for an order that commits, and not for one that rolls back', async () => {
    const { kit, shop, mails, add } = await open({ plugins });
    await add('cart', { quantity: 2 });
    await add('cart', { sku: 'B' });
    const declined = kit.knex.transaction(async (transaction) => {
      await shop.pay(kit.store, 'cart', transaction);
      throw new Error('Card declined');
    });
    await assert.rejects(declined, /Card declined/);
    assert.deepEqual(await kit.drain(), []);

    const orderId = await shop.pay(kit.store, 'cart');
    await kit.drain();
    assert.deepEqual(
      mails.map(({ to }) => to),
      [[CUSTOMER.address]],
    );
    assert.match(mails[0].source, /^From: Tea Shop <tea@example\.com>/m);
    assert.match(mails[0].source, new RegExp(`^Subject: Your order ${orderId} from Tea Shop`, 'm'));
    assert.match(mails[0].source, /Green tea: \$25\.00\s+.*Teapot: \$40\.00\s+Total: \$65\.00/);
  });

  it('is tried again after a passing refusal, but fails at once after a lasting one', async () => {
    const { kit, mails, refusals, buy } = await open({ plugins });
    refusals.push(refusal(451, 'Try later'));
    await buy('first');
    const [sent] = await kit.advance(MINUTE);
    assert.deepEqual([sent.state, sent.attempts, mails.length], ['succeeded', 2, 1]);

    refusals.push(refusal(550, 'No such mailbox'));
    await buy('second');
    const [failed] = await kit.advance(MINUTE);
    assert.deepEqual([failed.state, failed.attempts], ['failed', 1]);
    assert.match(failed.error, /refused the mail to customer-1@example\.com: 550 No such mailbox/);
  });

  it("keeps a customer's text out of the headers, and another store's orders out of reach", async () => {
    const { kit, mails, buy, rugs } = await open({ plugins });
    const orderId = await buy('name', { customer: { ...CUSTOMER, name: 'A\r\nBcc: other@example.com' } });
    await buy('list', { customer: { ...CUSTOMER, address: 'a@example.com, b@example.com' } });
    await rugs.jobs.schedule(SendOrderConfirmation, { orderId });
    await kit.drain();

    assert.deepEqual(
      mails.map(({ to }) => to),
      [[CUSTOMER.address]],
    );
    assert.doesNotMatch(mails[0].source.split('\r\n\r\n')[0], /^Bcc/im);
    assert.deepEqual(
      (await kit.findJobs({ state: 'failed' })).map(({ error }) => error),
      [
        '"a@example.com, b@example.com" is not an e-mail address. Correct it, and retry.',
        `This store has no order ${orderId}.`,
      ],
    );
  });

  it('is one file in a folder if no server is set, however often it is sent, and old files make room', async () => {
    const { kit, folder, buy } = await open({ plugins, smtp: false });
    const orderId = await buy('cart');
    await kit.drain();
    const file = `tea-order-${orderId}.eml`;
    const inMail = (name = '') => join(folder, 'mail', name);
    await kit.store.jobs.request(SendOrderConfirmation, { orderId });
    assert.deepEqual(await readdir(inMail()), [file]);
    assert.match(await readFile(inMail(file), 'utf8'), /^To: Customer 1 <customer-1@example\.com>/m);

    const addOld = (_, n) => writeFile(inMail(`${n}.eml`), '').then(() => utimes(inMail(`${n}.eml`), n, n));
    await Promise.all(Array.from({ length: 999 }, addOld));
    await kit.store.jobs.request(SendOrderConfirmation, { orderId });
    const left = await readdir(inMail());
    assert.deepEqual([left.length, left.includes(file), left.includes('0.eml')], [500, true, false]);
  });

  it('says what is missing on a host without the demo store', async () => {
    const run = await runJob(
      SendOrderConfirmation,
      { orderId: '1' },
      { event: { routingKey: 'demo.order.paid' } },
    );
    assert.equal(run.state, 'failed');
    assert.match(run.error.message, /needs the demo store/);
  });
});
