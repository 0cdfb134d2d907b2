import assert from 'node:assert/strict';
import { CORE } from '../../platform/host/platform.js';
import { JobSchedule, NonRetryableError } from '../../platform/index.js';
import { useTokens } from '../admin/rights/support.js';
import { defineJob, followedUp, gate, inState } from '../support/platform.js';
import { until } from '../support/until.js';
import { done, dump, LATER, tablesWith, useStores } from './support.js';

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
      await jobs.schedule(mail, { ...data, ...keys('cart') }, { ...LATER, ...keys('cart') });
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
    const giftId = await jobs.schedule(mail, gift, { key: `paid-mary-${email}` });
    await inState(jobs, giftId, 'succeeded');
    await followedUp(sql);

    const rowsWith = async (pattern) =>
      (await dump(sql)).filter(({ text }) => new RegExp(pattern, 'i').test(text));
    const ofOthers = async () =>
      (await rowsWith(`(jo|mary-)${email}`)).filter(
        ({ name, text }) =>
          !/from/.test(text) && !(name === 'job_steps' && text.includes(`"job": ${giftId},`)),
      );
    const theirs = await ofOthers();
    const { unsureKeys, ...preview } = await store.erasures.preview({ values: [email] });
    const erasure = await done(store, (await store.erase({ values: [email] })).id);
    assert.deepEqual(await rowsWith(`(?<!jo|mary-)${email}`), []);
    assert.deepEqual(await ofOthers(), theirs);
    assert.deepEqual([erasure.jobs, erasure.cancelled, erasure.events, erasure.schedules], [5, 2, 2, 1]);
    assert.deepEqual(erasure, { ...erasure, ...preview });
    assert.deepEqual(
      unsureKeys.filter((key) => !/mary-/i.test(key)),
      [],
    );
  });

  it('leaves and reports what only shares such a key, and erases that too once the key is given', async () => {
    const job = defineJob();
    const { store, jobs, events, schedules, email, traces } = await openStore({ plugins: [job] });
    const [mary, ann] = [`cart-mary-${email}`, `cart-${email}`];
    await schedules.addOrUpdate(mary, job, JobSchedule.cron('0 4 29 2 *'), {});
    await events.publish('unheard', {}, { idempotencyKey: mary });
    const named = [await jobs.schedule(job, { referrer: email }, { orderKey: mary })];
    named.push(await jobs.schedule(job, { email }, { orderKey: ann }));
    const sharing = [await jobs.schedule(job, {}, { orderKey: mary, key: mary })];
    sharing.push(await jobs.schedule(job, {}, { orderKey: ann }));
    const areCancelled = (ids) =>
      Promise.all(ids.map(async (id) => (await jobs.get(id)).state === 'cancelled'));

    const { unsureKeys, ...preview } = await store.erasures.preview({ values: [email] });
    const erasure = await done(store, (await store.erase({ values: [email] })).id);
    assert.deepEqual(await areCancelled([...named, ...sharing]), [true, true, false, false]);
    assert.deepEqual(erasure, { ...erasure, jobs: 2, events: 0, schedules: 0, unsure: 2 });
    assert.deepEqual(erasure, { ...erasure, ...preview });
    assert.deepEqual(unsureKeys, [ann, mary]);
    assert.equal((await jobs.get(named[1])).orderKey, 'cart-[erased]');
    assert.equal(await jobs.schedule(job, {}, { orderKey: mary, key: mary }), sharing[0]);

    const second = await done(store, (await store.erase({ values: [email, ...unsureKeys] })).id);
    assert.deepEqual([await areCancelled(sharing), second.unsure, await traces()], [[true, true], 0, []]);
  });

  it("takes copies of a job's keys out of its other texts, and leaves a longer address beside them", async () => {
    const copier = defineJob(
      async ({ data: { cart, fails }, log, progress, checkpoint, eventLog, step }) => {
        log(`Locked ${cart}. Referred by mary-${email}`);
        progress(1, 2, `lock-${cart}`);
        await checkpoint.save({ [cart]: 1 });
        await eventLog.write(`Locked ${cart.toUpperCase()}`);
        await step.run('lock', () => ({ url: `https://shop.example/?cart=${encodeURIComponent(cart)}` }));
        if (fails) throw new NonRetryableError(`No ${cart}`);
        return { cart };
      },
      { subscriptions: [{ topic: 'copied', orderBy: 'cart' }] },
    );
    const { store, jobs, events, schedules, sql, email } = await openStore({
      plugins: [copier],
      start: true,
    });
    const data = (name, more = {}) => ({ email, cart: `${name}-${email}`, friend: `mary-${email}`, ...more });
    const large = { lines: 'x '.repeat(600) };
    const succeeding = [
      await jobs.schedule(copier, data('small'), { key: `small-${email}` }),
      await jobs.schedule(copier, data('large', large), { orderKey: `large-${email}` }),
      ...(await events.publish('copied', data('heard', { once: `once-${email}` }), {
        idempotencyKey: `once-${email}`,
      })),
      ...(await events.publish('copied', data('shared', large))),
    ];
    await events.publish('unheard', data('unheard'), { idempotencyKey: `unheard-${email}` });
    await jobs.schedule(copier, data('later'), { ...LATER, key: `later-${email}` });
    await schedules.addOrUpdate(`yearly-${email}`, copier, JobSchedule.cron('0 4 29 2 *'), data('yearly'));
    const failing = await jobs.schedule(copier, data('bad', { fails: 'yes' }), { key: `bad-${email}` });
    await inState(jobs, failing, 'failed');
    for (const id of succeeding) await inState(jobs, id, 'succeeded');

    const { unsureKeys, ...preview } = await store.erasures.preview({ values: [email] });
    const erasure = await done(store, (await store.erase({ values: [email] })).id);
    assert.deepEqual(
      await tablesWith(sql, new RegExp(`(?<!mary-)${email.replace('@', '(@|%40)')}`, 'i')),
      [],
    );
    assert.deepEqual(erasure, { ...erasure, ...preview, jobs: 6, eventLogLines: 5, unsure: 0 });
    assert.deepEqual([unsureKeys, preview.eventLogLines], [[], 5]);
    for (const id of succeeding) {
      const job = await jobs.get(id);
      assert.equal(job.data.friend, `mary-${email}`);
      assert.match(job.logs[0].message, /^Locked \w+-\[erased]. Referred by mary-ann/);
    }
  });

  it("reports a copy of the customer's key in another job until it has gone, also to later erasures", async () => {
    const job = defineJob();
    const { store, jobs, email, traces } = await openStore({ plugins: [job] });
    const [values, key] = [[email], `cart-${email}`];
    const own = await jobs.schedule(job, { email }, { key });
    const other = await jobs.schedule(job, { note: `After ${key}` });

    for (const found of [1, 0]) {
      assert.deepEqual((await store.erasures.preview({ values })).unsureKeys, [key]);
      const erasure = await done(store, (await store.erase({ values })).id);
      assert.deepEqual([erasure.jobs, erasure.unsure], [found, 1]);
    }
    assert.deepEqual(
      [(await jobs.get(own)).key, (await jobs.get(other)).state],
      ['cart-[erased]', 'enqueued'],
    );
    const last = await done(store, (await store.erase({ values: [email, key] })).id);
    assert.deepEqual([last.unsure, await traces()], [0, []]);
  });

  it('looks for the copies of a key that turns up only after a long wait', async () => {
    const job = defineJob();
    const { platform, store, jobs, eventLog, email, traces } = await openStore({ plugins: [job] });
    await eventLog.write(email);
    const transaction = await platform.knex.transaction();
    await transaction.raw('SELECT FROM storejobs.event_log FOR UPDATE');
    const key = `cart-${email}`;
    await jobs.schedule(job, { email, key, lines: 'x '.repeat(600) }, { key, transaction });

    const { id } = await store.erasures.start({ values: [email] });
    await until(() => [...platform[CORE].eraser.runs][0].isHeldUp);
    await transaction.commit();
    assert.deepEqual([(await done(store, id)).unsure, await traces()], [0, []]);
  });

  it('lets a shared line go on in order, and does not stop a job for a key because it has logged the value', async () => {
    const [ran, erased, released] = [[], gate(), gate()];
    const job = defineJob(async ({ data, log }) => {
      if (data.fails) throw new NonRetryableError('Refused');
      if (data.no === '1') {
        await erased.opened;
        log(`Referred by ${email}`);
        await released.opened;
      }
      ran.push(data.no);
    });
    const { store, jobs, sql, email } = await openStore({ plugins: [job], start: true });
    const orderKey = `line-mary-${email}`;
    const holder = await jobs.schedule(job, { fails: email }, { orderKey, onFailure: 'hold' });
    const first = await jobs.schedule(job, { no: '1' }, { orderKey });
    await inState(jobs, holder, 'failed');

    await done(store, (await store.erase({ values: [email] })).id);
    erased.open();
    await until(async () => (await jobs.get(first)).logs.length > 0);
    const { jobs: found, cancelled, unsure } = await done(store, (await store.erase({ values: [email] })).id);
    assert.deepEqual([found, cancelled, unsure], [1, 0, 1]);
    const second = await jobs.schedule(job, { no: '2' }, { orderKey });
    await followedUp(sql);
    assert.equal((await jobs.get(second)).state, 'awaiting');
    released.open();
    await inState(jobs, second, 'succeeded');
    assert.deepEqual(ran, ['1', '2']);
  });

  it("reaches topics, batches' names, copies of keys and the audit trail, also if another node has to finish", async () => {
    const waiter = defineJob(({ data, step }) => step.waitForEvent('paid', { topic: `paid.${data.email}` }));
    const logging = defineJob(({ log, eventLog }) => {
      log(email);
      return eventLog.write(`Locked log-${email}`);
    });
    const options = { plugins: [waiter, logging], heartbeatTimeoutMs: 600, start: true };
    const { platform, store, jobs, schedules, sql, tenantId, email, traces } = await openStore(options);
    const scheduleId = `remind-${email}`;
    await schedules.addOrUpdate(scheduleId, waiter, JobSchedule.cron('0 4 29 2 *'), { email });
    await sql(
      `INSERT INTO storejobs.audit_trail (tenant, actor, action, subject)
       SELECT no, 'ops', 'schedule.pause', ? FROM storejobs.tenants WHERE id = ?`,
      [scheduleId, tenantId],
    );
    await jobs.batch((batch) => batch.schedule(waiter, { email }, LATER), { name: `import-${email}` });
    await inState(jobs, await jobs.schedule(waiter, { email }), 'awaiting');
    await inState(jobs, await jobs.schedule(logging, {}, { key: `log-${email}` }), 'succeeded');
    const { unsureKeys, ...preview } = await store.erasures.preview({ values: [email] });

    // The batch, the event log's line and the audit entry are out of reach until what shows whose they are has been erased.
    const transaction = await platform.knex.transaction();
    await transaction.raw(
      'SELECT FROM storejobs.batches, storejobs.event_log, storejobs.audit_trail FOR UPDATE',
    );
    const { id } = await store.erasures.start({ values: [email] });
    await until(async () => (await store.erasures.get(id)).auditEntries === 1);
    await until(async () => !(await traces()).includes('history'));
    await platform[CORE].eraser.stop();
    await transaction.rollback();
    const erasure = await done(store, id);
    assert.deepEqual([unsureKeys, erasure.batches, await traces()], [[], 1, []]);
    assert.deepEqual(erasure, { ...erasure, ...preview });
  });
});
