import assert from 'node:assert/strict';
import { JobSchedule, NonRetryableError } from '../../platform/index.js';
import { useTokens } from '../admin/rights/support.js';
import { defineJob, followedUp, inState } from '../support/platform.js';
import { done, dump, LATER, useStores } from './support.js';

describe('erasing from keys that read as other addresses', () => {
  const openStore = useStores();
  const serve = useTokens();
  const mail = defineJob(({ data, step }) => step.run(`send-${data.email}`, () => 1), {
    subscriptions: [{ topic: 'keyed.#' }],
  });

  it("takes the value out of the customer's own keys, and leaves those of longer addresses alone", async () => {
    const { platform, store, jobs, events, schedules, sql, tenantId, email } = await openStore({
      plugins: [mail],
      start: true,
    });
    const api = await (await serve(platform)).withToken({ tenantId });
    async function trade(address) {
      const data = { email: address };
      const large = { ...data, lines: 'x '.repeat(600) };
      const keys = (name) => ({ key: `${name}-${address}`, orderKey: `${name}_${address.toUpperCase()}-1` });
      const ran = [
        await jobs.schedule(mail, large, keys('paid')),
        ...(await events.publish(`keyed.${address}`, data, { idempotencyKey: `small.${address}` })),
      ];
      await events.publish('unheard', large, { idempotencyKey: `large.${address}` });
      await jobs.schedule(mail, data, { ...LATER, ...keys('cart') });
      await jobs.schedule(mail, {}, { ...LATER, orderKey: keys('cart').orderKey });
      await schedules.addOrUpdate(`remind-${address}`, mail, JobSchedule.cron('0 4 29 2 *'), data);
      await api
        .post('/jobs', { jobTypeId: mail.jobTypeId, data, ...LATER })
        .set('Idempotency-Key', `post-${address}`)
        .expect(201);
      for (const id of ran) await inState(jobs, id, 'succeeded');
    }
    await Promise.all([email, `jo${email}`, `mary-${email}`].map(trade));
    const deleted = await jobs.schedule(mail, { email }, { key: `old-${email}`, orderKey: `old-${email}` });
    await inState(jobs, deleted, 'succeeded');
    await jobs.delete(deleted);
    const gift = { email: `mary-${email}`, from: email };
    await inState(jobs, await jobs.schedule(mail, gift, { key: `paid-mary-${email}` }), 'succeeded');
    await followedUp(sql);

    const rowsWith = async (pattern) =>
      (await dump(sql)).filter(({ text }) => new RegExp(pattern, 'i').test(text));
    const ofOthers = async () =>
      (await rowsWith(`(jo|mary-)${email}`)).filter(({ text }) => !/from/.test(text));
    const theirs = await ofOthers();
    const preview = await store.erasures.preview({ values: [email] });
    const erasure = await done(store, (await store.erase({ values: [email] })).id);
    assert.deepEqual(await rowsWith(`(?<!jo|mary-)${email}`), []);
    assert.deepEqual(await ofOthers(), theirs);
    assert.deepEqual([erasure.jobs, erasure.cancelled, erasure.events, erasure.schedules], [6, 3, 2, 1]);
    assert.deepEqual(erasure, { ...erasure, ...preview });
  });

  it("leaves another customer's line and schedule alone when one of its jobs names this customer", async () => {
    const job = defineJob();
    const { store, jobs, schedules, email } = await openStore({ plugins: [job] });
    const mary = `mary-${email}`;
    const orderKey = `cart-${mary}`;
    await schedules.addOrUpdate(orderKey, job, JobSchedule.cron('0 4 29 2 *'), {});
    const ids = [];
    for (const data of [{ referrer: email }, { email: mary, lines: 'x '.repeat(600) }, {}])
      ids.push(await jobs.schedule(job, data, { orderKey }));
    // This address is the end of the customer's own key, but not a whole word of it.
    await jobs.schedule(job, { email: `t-${email}` });
    for (const data of [{ email }, {}])
      ids.push(await jobs.schedule(job, data, { orderKey: `cart-${email}` }));

    const preview = await store.erasures.preview({ values: [email] });
    const erasure = await done(store, (await store.erase({ values: [email] })).id);
    const areCancelled = await Promise.all(ids.map(async (id) => (await jobs.get(id)).state === 'cancelled'));
    assert.deepEqual([areCancelled, erasure.schedules], [[true, false, false, true, true], 0]);
    assert.deepEqual(erasure, { ...erasure, ...preview });
  });

  it("cancels the jobs in the customer's line before that is let go, and reaches topics and batches' names", async () => {
    const waiter = defineJob(({ data, step }) => step.waitForEvent('paid', { topic: `paid.${data.email}` }));
    const failing = defineJob(() => Promise.reject(new NonRetryableError('Refused')));
    const { store, jobs, email, traces } = await openStore({ plugins: [waiter, failing], start: true });
    const orderKey = `line-${email}`;
    const holder = await jobs.schedule(failing, { email }, { orderKey, onFailure: 'hold' });
    const held = await jobs.schedule(failing, {}, { orderKey });
    await jobs.batch((batch) => batch.schedule(waiter, { email }, LATER), { name: `import-${email}` });
    await inState(jobs, await jobs.schedule(waiter, { email }), 'awaiting');
    await inState(jobs, holder, 'failed');

    await done(store, (await store.erase({ values: [email] })).id);
    const { state, attempts } = await jobs.get(held);
    assert.deepEqual([state, attempts, await traces()], ['cancelled', 0, []]);
  });
});
