import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { until } from '../../support/until.js';
import { scriptedJob, typeId, useFolder, useGuestPlatform } from './guest-project.js';

describe("an isolated job's steps", () => {
  const project = useFolder({
    'guest/index.cjs': `
      const storejobs = { Double: { jobTypeId: '${typeId(2)}', name: 'Double', execute: ({ data }) => 2 * data.n } };
      module.exports = [${scriptedJob(1, 'Scripted')}, storejobs.Double];`,
  });
  const storage = new AsyncLocalStorage();
  let done = [];
  const host = useGuestPlatform(
    project,
    { services: ['test', 'note', 'currentStep', 'slow'] },
    {
      abortGraceMs: 100,
      services: {
        note: (what) => void done.push(what),
        currentStep: () => storage.getStore(),
        slow: () => new Promise((resolve) => setTimeout(resolve, 40)),
      },
      middleware: [{ step: ({ step }, next) => storage.run(step, next) }],
    },
  );
  let store;
  beforeEach(async () => ([store, done] = [await host.newStore(), []]));

  const waitsAt = (id, name) =>
    until(async () => {
      const { state, steps } = await store.jobs.get(id);
      return state === 'awaiting' && steps.some((step) => step.name === name);
    });

  it('run once each, across every kind of wait', async () => {
    const id = await store.begin(`async ({ step, services }, { Double }) => {
      try {
        const first = await step.run('first', async ({ attempt, idempotencyKey }) => {
          await services.note('first');
          return [attempt, idempotencyKey.length, await services.currentStep(), new Date(0)];
        });
        await step.sleep('nap', 20);
        const doubled = await step.invoke('double', Double, { n: '21' });
        const { approved } = await step.waitForApproval('review', { question: 'Ship it?' });
        const { data } = await step.waitForEvent('sent', { topic: 'parcel.sent' });
        return [first, doubled, approved, data];
      } catch (error) { await services.note('caught ' + error.message); }
    }`);
    await waitsAt(id, 'review');
    await store.jobs.decide(id, 'review', { approved: true, by: 'a merchant' });
    await waitsAt(id, 'sent');
    await store.events.publish('parcel.sent', { parcel: '7' });
    const { result } = await store.ends(id);
    assert.deepEqual(result, [[1, 32, 'first', '1970-01-01T00:00:00.000Z'], 42, true, { parcel: '7' }]);
    assert.deepEqual(done, ['first']);
  });

  it('do not strand a job that ends outside a step while the loser of a race is open', async () => {
    const job = await store.run(`async ({ step, services }) => {
      await Promise.race([step.waitForEvent('paid', { topic: 'paid' }), step.sleep('nap', 1)]);
      await services.slow();
    }`);
    assert.equal(job.state, 'succeeded');
  });

  it("are retried by the guest's own policy, and undone in reverse when the job fails", async () => {
    const job = await store.run(`async ({ step, services }) => {
      const undo = (result) => services.note('undo ' + result);
      await step.run('a', () => 'a', { undo });
      await step.run('b', ({ attempt }) => { if (attempt < 3) throw new Error('Busy'); return 'b' + attempt; },
        { undo, retry: { maxAttempts: 3, delayMs: () => 0 } });
      await step.run('c', () => { throw new RangeError('No stock'); }).catch((error) => {
        throw new Error([error.step, error.name, error.message, error.retryable].join());
      });
    }`);
    assert.deepEqual([job.state, job.error], ['failed', 'c,RangeError,No stock,false']);
    assert.deepEqual(done, ['undo b3', 'undo a']);
  });

  it('are undone by a kept undo, which comes before their own', async () => {
    const job = await store.run(`async ({ step, services }) => {
      await step.keepUndo('a', { undo: (result) => services.note('kept undo ' + result), timeoutMs: 5000 });
      await step.run('a', () => 'a', { undo: () => services.note('own undo') });
      throw new Error('No stock');
    }`);
    assert.deepEqual([job.state, done], ['failed', ['kept undo a']]);
  });

  it('replay a race as it first went', async () => {
    const code = `async ({ step, services }) => {
      const slow = step.run('slow', () => services.test.waitFor('race').then(() => 'slow'));
      const winner = await Promise.race([slow, step.run('a', () => {}).then(() => step.run('b', () => 'quick'))]);
      await services.note(winner);
      await services.test.arrive('race');
      await slow;
      await step.waitForApproval('pause', { question: 'Go on?' });
    }`;
    const id = await store.begin(code);
    await host.arrived('race');
    host.open('race');
    await waitsAt(id, 'pause');
    await store.jobs.decide(id, 'pause', { approved: true, by: 'a merchant' });
    await store.ends(id);
    assert.deepEqual([...new Set(done)], ['quick']);
  });

  it('are still reached after the job was parked in the middle of another call', async () => {
    const code = `async ({ step, services }) => {
      step.waitForApproval('never', { question: 'Ever?' });
      await services.slow();
      return step.run('late', () => 'reached');
    }`;
    assert.equal(await store.resultOf(code), 'reached');
  });

  it('refuse a transaction, a step inside a step, and mistaken options', async () => {
    const code = `({ step }) => Promise.all([
      step.run('a', () => {}, { transaction() {} }),
      step.run('b', (context) => context.transaction),
      step.run('c', () => step.sleep('inner', 1)),
      step.run('d', () => {}, { timeoutMs: -1 }),
      step.run('e'),
    ].map((call) => call.catch((error) => error.code)))`;
    const codes = ['needs_host', 'needs_host', 'invalid_step', 'invalid_option', 'invalid_option'];
    assert.deepEqual(await store.resultOf(code), codes);
  });

  it('time out by their signal', async () => {
    const code = `({ step }) => step
      .run('slow', ({ signal }) => new Promise((done) => (signal.onabort = done)), { timeoutMs: 30 })
      .catch((error) => error.message)`;
    assert.equal(await store.resultOf(code), "The step 'slow' timed out after 30 ms.");
  });

  it('are undone in another process when one loops past its timeout', async () => {
    const job = await store.run(`async ({ step, services }) => {
      await step.run('a', () => process.pid, { undo: (pid) => services.note(pid !== process.pid) });
      await step.run('loop', () => { for (;;); }, { timeoutMs: 30 });
    }`);
    assert.match(
      job.error,
      /killed, because a step ignored its signal: The step 'loop' timed out after 30 ms\.$/,
    );
    assert.deepEqual(done, [true]);
  });

  it("lose no attempt when another job's fault ends their process", async () => {
    const id = await store.begin(`({ step, services }) => step.run('work', async ({ attempt }) => {
      await services.test.arrive('bystander', process.pid);
      await services.test.waitFor('bystander');
      return attempt;
    })`);
    const [pid] = await host.arrived('bystander');
    await until(
      async () => (await store.run(`() => process.pid === ${pid} && process.exit()`)).state === 'failed',
    );
    host.open('bystander');
    const { result, attempts } = await store.ends(id);
    assert.deepEqual([result, attempts], [1, 1]);
  });
});
