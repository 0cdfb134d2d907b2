import assert from 'node:assert/strict';
import { runJob } from 'storejobs/testing';
import { Carrier } from '../../plugins/demo-store/carrier.js';
import { FulfilOrder, PrintLabel } from '../../plugins/order-fulfilment/index.js';
import { statesOf } from '../support/steps.js';
import { DAY, MINUTE } from '../support/test-kit.js';
import { useShops } from './shop.js';

describe('order fulfilment', () => {
  describe('with no database', () => {
    /** Runs an order of five teapots, replaying after every step, and notes each call to the outside. */
    async function fulfil(script) {
      const calls = [];
      const noting = (name, result?) => async () => (calls.push(name), result);
      const demo = {
        shop: {
          knex: { transaction: (work) => work({ raw() {} }) },
          findOrder: async () => ({ items: [{ sku: 'B', name: 'Teapot', cents: 4000, quantity: 5 }] }),
          findSettings: async () => ({ currency: 'USD' }),
        },
        warehouse: { reserve: noting('reserve', { holdId: '1' }), release: noting('release') },
        payments: { charge: noting('charge', { chargeId: '1' }), refund: noting('refund') },
      };
      const invoked = { label: () => ({ tracking: 'T-1' }) };
      const options = { services: { demo }, invoked, replay: true, ...script };
      return { calls, ...(await runJob(FulfilOrder, { orderId: '7' }, options)) };
    }
    const approvals = { review: { approved: true } };
    const UNDONE = ['reserve', 'charge', 'refund', 'release'];

    it('ships an approved order, and does each thing once', async () => {
      const events = [{ routingKey: 'demo.parcel.sent', data: { orderId: '7' }, afterMs: DAY }];
      const { result, calls, steps } = await fulfil({ approvals, events });
      assert.deepEqual([result, calls], [{ tracking: 'T-1' }, ['reserve', 'charge']]);
      assert.equal(steps[3].question, 'Ship order 7? It has 5 pieces, for $200.00.');
    });

    it('refunds and then releases if it is rejected, not reviewed, not collected or cancelled', async () => {
      const anothers = [{ routingKey: 'demo.parcel.sent', data: { orderId: '8' } }];
      for (const [script, state, message] of [
        [{ approvals: { review: { approved: false } } }, 'failed', /rejected in review/],
        [{}, 'failed', /Nobody reviewed/],
        [{ approvals, events: anothers }, 'failed', /did not collect/],
        [{ approvals, cancelAt: 'parcel' }, 'cancelled', /cancelled/],
      ]) {
        const run = await fulfil(script);
        assert.deepEqual([run.state, run.calls], [state, UNDONE]);
        assert.match(run.error.message, message);
      }
    });
  });

  describe('in the demo store', () => {
    const openShops = useShops();

    async function open() {
      const shops = await openShops({ plugins: [FulfilOrder, PrintLabel, Carrier], smtp: false });
      const { kit, shop, buy } = shops;
      await shop.saveProducts('tea', [{ sku: 'A', name: 'Green tea', cents: 1250, stock: 6 }]);
      async function order(cartId, quantity) {
        const orderId = await buy(cartId, { quantity });
        await kit.drain();
        return (await kit.findJobs({ job: FulfilOrder })).find(({ data }) => data.orderId === orderId);
      }
      const books = async () => ({
        stock: (await shop.rows('products', 'tea').where({ sku: 'A' }).first()).stock,
        refunded: await kit.knex('demo_shop.charges').orderBy('id').pluck('refunded'),
      });
      return { ...shops, jobs: kit.store.jobs, order, books };
    }

    it('ships a small order unasked, and charges nothing for one that is out of stock', async () => {
      const { kit, jobs, order, books } = await open();
      const { id } = await order('small', 2);
      await kit.advance(MINUTE);
      assert.match((await jobs.get(id)).result.tracking, /^DEMO-1001-/);

      const tooMany = await order('large', 5);
      assert.match(tooMany.error, /too little of "Green tea"/);
      assert.deepEqual(await books(), { stock: 4, refunded: [false] });
    });

    it('gives back the money and the stock of a rejected order, and takes them anew on a retry', async () => {
      const { kit, jobs, order, books } = await open();
      const { id } = await order('large', 5);
      assert.deepEqual(await books(), { stock: 1, refunded: [false] });

      await jobs.decide(id, 'review', { approved: false, by: 'owner' });
      await kit.drain();
      assert.equal(statesOf(await jobs.get(id)).charge, 'undone');
      assert.deepEqual(await books(), { stock: 6, refunded: [true] });

      await jobs.retry(id);
      await kit.drain();
      await jobs.decide(id, 'review', { approved: true, by: 'owner' });
      await kit.advance(MINUTE);
      assert.equal((await jobs.get(id)).state, 'succeeded');
      assert.deepEqual(await books(), { stock: 1, refunded: [true, false] });
    });
  });
});
