import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { defineJob, inState, rejectsWith, usePlatforms } from '../support/platform.js';

describe("one store's services", () => {
  const open = usePlatforms();

  it("cannot read or change another store's jobs, in any state", async () => {
    const job = defineJob(({ data, signal }) => {
      if (data.act === 'fail') throw new Error('No');
      return data.act === 'hang' ? new Promise((done) => signal.addEventListener('abort', done)) : 0;
    });
    const unserved = defineJob();
    const { acme, globex, database } = await open({ plugins: [job, unserved] });
    await open({ database, plugins: [job], retry: { maxAttempts: 1 }, start: true });
    const ids = {
      scheduled: await acme.jobs.schedule(job, {}, { delayMs: 1e6 }),
      enqueued: await acme.jobs.schedule(unserved),
      processing: await acme.jobs.schedule(job, { act: 'hang' }),
      succeeded: await acme.jobs.schedule(job),
      failed: await acme.jobs.schedule(job, { act: 'fail' }),
    };
    for (const [state, id] of Object.entries(ids)) {
      const before = await inState(acme.jobs, id, state);
      const { jobs } = globex;
      assert.deepEqual(
        [await jobs.get(id), await jobs.cancel(id), await jobs.retry(id), await jobs.delete(id)],
        [undefined, false, false, false],
      );
      assert.deepEqual(await acme.jobs.get(id), before);
    }
  });

  it("cannot read another store's events, or meet its idempotency keys", async () => {
    const { acme, globex } = await open({
      plugins: [defineJob(undefined, { subscriptions: [{ topic: '#' }] })],
    });
    const [id] = await acme.events.publish('order.paid', { orderId: '1' }, { idempotencyKey: 'k' });
    const { eventId } = await acme.jobs.get(id);
    assert.deepEqual(
      [await globex.jobs.get(id), await globex.events.get(eventId), await globex.events.list()],
      [undefined, undefined, []],
    );
    const [own] = await globex.events.publish('cart.left', {}, { idempotencyKey: 'k' });
    assert.equal((await globex.jobs.get(own)).tenantId, 'globex');
  });

  it('treat anything that cannot be an id as no such job', async () => {
    const { jobs } = await open();
    for (const id of ['', 'abc', '-1', '1.5', '1 OR 1=1', '9'.repeat(30), '\0', undefined]) {
      assert.deepEqual(
        [await jobs.get(id), await jobs.cancel(id), await jobs.retry(id)],
        [undefined, false, false],
      );
    }
  });

  it('are what a job gets, and show nothing of the platform behind them', async () => {
    const child = defineJob();
    const job = defineJob(async (jobData) => {
      await jobData.eventLog.write('From the job', { category: 'Jobs', eventType: 'Warning' });
      const shown = inspect([jobData, jobData.jobs, jobData.eventLog, jobData.schedules, jobData.events], {
        depth: 9,
        getters: true,
      });
      return { child: await jobData.jobs.schedule(child), leaks: /postgres|globex/.test(shown) };
    });
    const { acme, globex, platform } = await open({ plugins: [job, child], start: true });
    const { id, result } = await inState(acme.jobs, await acme.jobs.schedule(job), 'succeeded');

    assert.equal(result.leaks, false);
    assert.equal((await acme.jobs.get(result.child)).tenantId, 'acme');
    const [{ message, category, eventType, jobId }] = await acme.eventLog.list();
    assert.deepEqual([message, category, eventType, jobId], ['From the job', 'Jobs', 'Warning', id]);
    assert.deepEqual(await globex.eventLog.list(), []);
    for (const tenantId of ['*', '', undefined])
      assert.throws(() => platform.forTenant(tenantId), { code: 'unknown_tenant' });
  });
});

describe('the event log', () => {
  const open = usePlatforms();

  it('pages newest first, and keeps any text as text', async () => {
    const { eventLog } = await open();
    await Promise.all(
      ['one', '"two", {NULL}', 'three\0', 'x'.repeat(20_000)].map((message) => eventLog.write(message)),
    );
    const [long, ...first] = await eventLog.list({ limit: 2 });
    const rest = await eventLog.list({ before: first.at(-1).id });
    assert.equal(long.message.length, 16_000);
    assert.deepEqual(
      [...first, ...rest].map(({ message }) => message),
      ['three\ufffd', '"two", {NULL}', 'one'],
    );
  });

  it('refuses bad lines one by one', async () => {
    const { eventLog, platform } = await open();
    await Promise.all([
      eventLog.write('Kept'),
      rejectsWith('unknown_tenant', platform.forTenant('nowhere').eventLog.write('Lost')),
      rejectsWith('invalid_data', eventLog.write({})),
      rejectsWith(
        'invalid_option',
        eventLog.write('Loud', { eventType: 'Shout' }),
        /Information, Warning, Error/,
      ),
    ]);
    assert.equal((await eventLog.list()).length, 1);
  });
});
