import assert from 'node:assert/strict';
import { SendOrderConfirmation } from '../../plugins/order-confirmation/index.js';
import { OPERATOR, visitAs } from '../support/admin.js';
import { gate } from '../support/platform.js';
import { MINUTE } from '../support/test-kit.js';
import { until } from '../support/until.js';
import { useShops } from './shop.js';

const plugins = [SendOrderConfirmation];
const operatorOf = ({ platform }) => visitAs(platform, OPERATOR);

describe('the order confirmation, with a mail server', () => {
  const open = useShops();

  it('that is slow, goes out once although it is cancelled meanwhile, and is not sent again unasked', async () => {
    const { kit, mails, holds, buy } = await open({ plugins });
    const reply = gate();
    holds.push(reply.opened);
    await buy('cart');
    const drained = kit.drain();
    await until(() => mails.length === 1);
    const [{ id }] = await kit.findJobs();
    const act = (action) => operatorOf(kit).post(`/stores/tea/selected-jobs/${action}`, { id });
    assert.match((await act('cancel')).says, /^ One running job has been asked to stop/);
    assert.match((await operatorOf(kit).get('/stores/tea/audit')).says, /Processing 1 job asked to stop/);
    await until(async () => (await kit.store.jobs.get(id)).stopRequested);
    reply.open();

    const [{ state, workDone }] = await drained;
    assert.deepEqual([state, workDone], ['cancelled', 'all']);
    assert.match((await act('retry')).says, /Do the work again\?/);
    await kit.advance(MINUTE);
    assert.equal(mails.length, 1);
  });

  it('that is slow with one mail, holds up no other', async () => {
    const { kit, mails, holds, buy } = await open({ plugins });
    const reply = gate();
    holds.push(reply.opened);
    for (const cart of ['a', 'b', 'c']) await buy(cart);
    const drained = kit.drain();
    await until(async () => (await kit.findJobs({ state: 'succeeded' })).length === 2);
    reply.open();
    assert.deepEqual(
      (await drained).map(({ state, attempts }) => `${state} ${attempts}`),
      Array(3).fill('succeeded 1'),
    );
    assert.equal(mails.length, 3);
  });

  it('whose replies are long, is retried or failed by their code, and shows their start as text', async () => {
    const { kit, refusals, buy } = await open({ plugins });
    const reply = (responseCode) =>
      Object.assign(new Error(`<b>Blocked</b> ${'see our policy '.repeat(600)}`), { responseCode });
    refusals.push(reply(451), reply(550));
    await buy('cart');
    const [{ id, state, errors }] = await kit.advance(MINUTE);
    assert.deepEqual(
      [state, errors.map(({ message }) => /\b\d{3}\b/.exec(message)[0])],
      ['failed', ['451', '550']],
    );
    assert.ok(errors.every(({ message }) => message.length > 1000 && message.length <= 2001));
    for (const path of [`jobs/${id}`, 'jobs', 'failures']) {
      const { text, says } = await operatorOf(kit).get(`/stores/tea/${path}`);
      assert.match(says, /550 <b>Blocked<\/b> see our policy/);
      assert.doesNotMatch(text, /<b>Blocked/);
    }
  });
});
