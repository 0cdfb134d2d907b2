import assert from 'node:assert/strict';
import { CORE } from '../../platform/host/platform.js';
import { NonRetryableError } from '../../platform/index.js';
import { batchInState, defineJob, gate, inState, rejectsWith, times } from '../support/platform.js';
import { useTestPlatforms } from '../support/test-kit.js';
import { until } from '../support/until.js';
import { ANN, done, LATER, useStores } from './support.js';

describe('erasing beside live work', () => {
  const openStore = useStores();
  const openTestPlatform = useTestPlatforms();

  it('erases what a running job writes, schedules and publishes afterwards', async () => {
    const [begun, released] = [gate(), gate()];
    const plain = defineJob();
    const stubborn = defineJob(
      async ({ data: { email }, log, checkpoint, files, jobs, events, eventLog }) => {
        begun.open();
        await released.opened;
        log(email);
        await Promise.all([checkpoint.save(email), files.write('receipt', email), eventLog.write(email)]);
        await Promise.all([jobs.schedule(plain, { email }, LATER), events.publish('mail.sent', { email })]);
        return { email };
      },
    );
    const { store, jobs, erasures, email, traces } = await openStore({
      plugins: [stubborn, plain],
      start: true,
    });
    const id = await jobs.schedule(stubborn, { email });
    await begun.opened;

    const soFar = await store.erase({ values: [email] });
    assert.deepEqual([soFar.state, soFar.stopping, soFar.cancelled], ['running', 1, 1]);
    assert.ok((await erasures.get(soFar.id)).percent >= 50);
    released.open();
    const erasure = await done(store, soFar.id);
    assert.deepEqual([erasure.jobs, erasure.cancelled, erasure.files, erasure.events], [2, 2, 1, 1]);
    assert.deepEqual(await traces(), []);
    const { state, data, result } = await jobs.get(id);
    assert.deepEqual([state, data, result], ['cancelled', { email: '[erased]' }, { email: '[erased]' }]);
    await rejectsWith('job_erased', jobs.retry(id));
  });

  it('undoes steps with the real data first, and leaves nothing waiting', async () => {
    const undone = [];
    const plain = defineJob(({ data }) => {
      if (data.fails) throw new NonRetryableError('Refused');
    });
    const parked = defineJob(async ({ data, step }) => {
      await step.run('hold', () => data.email, { undo: (held) => void undone.push(held, data.email) });
      await step.waitForApproval('review', { question: 'Ship it?' });
    });
    const caller = defineJob(({ step }) =>
      step.invoke('call', plain, { email }, LATER).catch(({ code }) => code),
    );
    const { store, jobs, email, traces } = await openStore({ plugins: [plain, parked, caller], start: true });

    const waiting = await jobs.schedule(plain, { email }, { ...LATER, orderKey: 'line' });
    const behind = await jobs.schedule(plain, {}, { orderKey: 'line' });
    const child = await jobs.schedule(plain, {}, { after: waiting });
    const holder = await jobs.schedule(
      plain,
      { email, fails: 'yes' },
      { orderKey: 'held', onFailure: 'hold' },
    );
    const held = await jobs.schedule(plain, {}, { orderKey: 'held' });
    const orphan = await jobs.schedule(plain, {}, { after: holder });
    const batch = await jobs.batch((members) => members.schedule(plain, { email }, LATER));
    const afterBatch = await jobs.schedule(plain, {}, { afterBatch: batch, runIf: 'ended' });
    const [stepped, calling] = [await jobs.schedule(parked, { email }), await jobs.schedule(caller)];
    const reply = jobs.request(parked, { email }).catch(({ code }) => code);
    for (const key of [email, email.toUpperCase()])
      await jobs.schedule(plain, {}, { ...LATER, key, orderKey: key });
    await inState(jobs, holder, 'failed');
    await inState(jobs, calling, 'awaiting');
    await until(async () => (await jobs.list({ job: parked, state: 'awaiting' })).jobs.length === 2);

    await done(store, (await store.erase({ values: [email] })).id);
    assert.deepEqual(await traces(), []);
    assert.deepEqual(undone, [email, email, email, email]);
    assert.equal(await reply, 'request_failed');
    assert.equal((await inState(jobs, calling, 'succeeded')).result, 'job_cancelled');
    await batchInState(jobs, batch, 'cancelled');
    for (const id of [behind, held, afterBatch]) await inState(jobs, id, 'succeeded');
    for (const id of [waiting, child, orphan, stepped]) await inState(jobs, id, 'cancelled');
    await inState(jobs, await jobs.schedule(plain, {}, { key: email, orderKey: email }), 'succeeded');
  });

  it("does not start a customer's job by cancelling the one that it waits for", async () => {
    const ran = [];
    const job = defineJob(({ data, step }) =>
      data.lines ? void ran.push(data.as) : step.sleep('long', 1e9),
    );
    const { store, jobs, sql, email } = await openStore({ plugins: [job], start: true });
    const first = await jobs.schedule(job, { email }, { orderKey: 'cart-7' });
    await inState(jobs, first, 'scheduled');
    const large = { email, lines: 'x '.repeat(600) };
    await jobs.schedule(job, { ...large, as: 'next in line' }, { orderKey: 'cart-7' });
    await jobs.schedule(job, { ...large, as: 'continuation' }, { after: first, runIf: 'ended' });
    const other = await jobs.schedule(job, { lines: 'x', as: 'another customer' }, { orderKey: 'cart-7' });
    // These are read before large data is, which gives a job time to start.
    await sql(
      `INSERT INTO storejobs.job_checkpoints (tenant, job, checkpoint)
       SELECT tenant, -n, '1' FROM storejobs.scheduled, generate_series(1, 5000) n WHERE id = ?`,
      [first],
    );

    const { cancelled } = await done(store, (await store.erase({ values: [email] })).id);
    await inState(jobs, other, 'succeeded');
    assert.deepEqual([ran, cancelled], [['another customer'], 3]);
  });

  it('does not cancel a job that has only logged the value, and one that has only failed with it can be retried', async () => {
    const released = gate();
    const mailing = defineJob(async ({ data, log }) => {
      log(`Sent to ${email}`);
      if (data.fails) throw new NonRetryableError(`No mailbox ${email}`);
      await released.opened;
    });
    const { store, jobs, email, traces } = await openStore({ plugins: [mailing], start: true });
    const [running, failed] = await jobs.scheduleMany(mailing, [{}, { fails: 'yes' }]);
    await inState(jobs, failed, 'failed');
    await until(async () => (await jobs.get(running)).logs.length > 0);

    const erasure = await store.erase({ values: [email] });
    assert.deepEqual([erasure.state, erasure.jobs, erasure.cancelled, await traces()], ['done', 2, 0, []]);
    released.open();
    await inState(jobs, running, 'succeeded');
    assert.equal(await jobs.retry(failed), true);
  });

  it('comes back to a job that an open transaction holds, and is finished by another node if its own dies', async () => {
    const plain = defineJob();
    const first = await openStore({ plugins: [plain], heartbeatTimeoutMs: 600 });
    const { platform, jobs, email, tenantId, sql } = first;
    await jobs.scheduleMany(
      plain,
      times(210, () => ({ email })),
      LATER,
    );
    const locked = await jobs.schedule(plain, { email }, LATER);
    const transaction = await platform.knex.transaction();
    await transaction.raw('SELECT FROM storejobs.scheduled WHERE id = ? FOR UPDATE', [locked]);
    const { id, state, cancelled } = await first.erase({ values: [email] });
    assert.deepEqual([state, cancelled], ['running', 210]);

    // It hands nothing on, as if it had been killed.
    await platform[CORE].database.close(0);
    await transaction.rollback();
    const second = await openStore({ plugins: [plain], heartbeatTimeoutMs: 600, start: true });
    const erasure = await done(second.platform.forTenant(tenantId), id);
    assert.deepEqual([erasure.jobs, erasure.cancelled, await first.traces()], [211, 211, []]);
    await until(async () => (await sql('TABLE storejobs.erasure_findings')).length === 0);
  });

  it('ends although the store keeps getting the value', async () => {
    const { store, eventLog, email } = await openStore();
    let erasure;
    const erasing = store.erase({ values: [email] }).then((result) => (erasure = result));
    const isDone = () => erasure !== undefined;
    while (!isDone()) await eventLog.write(email);
    assert.equal((await erasing).state, 'done');
  });

  it('is drained by a test platform, with the undos that it starts', async () => {
    const undone = [];
    const parked = defineJob(async ({ data, step }) => {
      await step.run('hold', () => data.email, { undo: (held) => void undone.push(held) });
      await step.sleep('wait', 60_000);
    });
    const test = await openTestPlatform({ plugins: [parked] });
    const id = await test.store.jobs.schedule(parked, { email: ANN });
    await test.drain();
    await test.store.erasures.start({ values: [ANN] });
    await test.drain();
    assert.deepEqual([undone, (await test.store.jobs.get(id)).data], [[ANN], { email: '[erased]' }]);
    assert.equal((await test.store.erasures.list())[0].state, 'done');
  });
});
