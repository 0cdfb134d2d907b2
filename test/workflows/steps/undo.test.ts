import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { ALERT_EXCHANGE, NonRetryableError } from '../../../platform/index.js';
import { runJob } from '../../../platform/testing/index.js';
import {
  aborted,
  batchInState,
  defineJob,
  gate,
  inState,
  rejectsWith,
  usePlatforms,
} from '../../support/platform.js';
import { parkedIn, statesOf } from '../../support/steps.js';
import { HOUR, useTestPlatforms } from '../../support/test-kit.js';
import { until } from '../../support/until.js';

/** Steps that write what they do, and what they undo, in one list. */
function ledger() {
  const [done, keys] = [[], []];
  const run = (step, name, work = (): unknown => name, options = {}) =>
    step.run(name, ({ idempotencyKey }) => (done.push(name), keys.push(idempotencyKey), work()), {
      undo: (result, { idempotencyKey }) => (done.push(`undo ${result}`), keys.push(idempotencyKey)),
      ...options,
    });
  return { done, keys, run };
}

const refuse = (message = 'No') => {
  throw new NonRetryableError(message);
};
const ask = (step) => step.waitForApproval('review', { question: 'Ship it?' });

describe('undoing steps', () => {
  const open = usePlatforms();
  const openKit = useTestPlatforms();

  it('runs in reverse before the job fails, and a retry does those steps again with new keys', async () => {
    const { done, keys, run } = ledger();
    let isMended = false;
    const job = defineJob(async ({ step }) => {
      await run(step, 'reserve');
      await run(step, 'mail', undefined, { undo: undefined });
      await run(step, 'charge');
      await run(step, 'ship', () => isMended || refuse('No van'));
    });
    const next = defineJob(() => done.push('next'));
    const { jobs } = await open({ plugins: [job, next], start: true });
    const id = await jobs.schedule(job);
    const after = await jobs.schedule(next, {}, { after: id, runIf: 'ended' });
    const failed = await inState(jobs, id, 'failed');
    await inState(jobs, after, 'succeeded');
    assert.deepEqual(done.splice(0), [
      'reserve',
      'mail',
      'charge',
      'ship',
      'undo charge',
      'undo reserve',
      'next',
    ]);
    assert.deepEqual(statesOf(failed), {
      reserve: 'undone',
      mail: 'succeeded',
      charge: 'undone',
      ship: 'failed',
    });
    assert.deepEqual(
      [failed.error, failed.attempts, failed.errors.length, failed.undoing],
      ['No van', 1, 1, undefined],
    );

    isMended = true;
    await jobs.retry(id);
    await inState(jobs, id, 'succeeded');
    assert.deepEqual(done, ['reserve', 'charge', 'ship']);
    // Only the step that never finished keeps its key.
    assert.deepEqual([new Set(keys).size, keys.at(-1)], [keys.length - 1, keys[3]]);
  });

  it('follows the cancelling of a parked job, and runs none of the code that the job had not reached', async () => {
    const { done, run } = ledger();
    const job = defineJob(async ({ step }) => {
      await run(step, 'reserve');
      await ask(step);
      done.push('past the wait');
    });
    const { jobs } = await open({ plugins: [job], start: true });
    const id = await jobs.schedule(job);
    await parkedIn(jobs, id, 'review');
    assert.equal(await jobs.cancel(id), true);
    assert.deepEqual(statesOf(await inState(jobs, id, 'cancelled')), {
      reserve: 'undone',
      review: 'cancelled',
    });
    assert.equal(await jobs.decide(id, 'review', { approved: true, by: 'ann' }), false);
    assert.deepEqual(done, ['reserve', 'undo reserve']);
  });

  for (const ending of ['cancelled', 'failed']) {
    it(`includes work that was under way when the job was ${ending}`, async () => {
      const { done, run } = ledger();
      const [entered, release] = [gate(), gate()];
      const job = defineJob(async ({ step }) => {
        const slow = run(step, 'slow', () => (entered.open(), release.opened));
        await (ending === 'failed' ? Promise.all([slow, step.run('bad', () => refuse())]) : slow);
        await run(step, 'next');
      });
      const { jobs } = await open({ plugins: [job], start: true });
      const id = await jobs.schedule(job);
      await entered.opened;
      if (ending === 'cancelled') await jobs.cancel(id);
      else await until(async () => statesOf(await jobs.get(id)).bad === 'failed');
      release.open('slow');
      await inState(jobs, id, ending);
      assert.deepEqual(done, ['slow', 'undo slow']);
    });
  }

  it('retries an undo, goes on past one that fails for good, and raises an alert for it', async () => {
    const { done, run } = ledger();
    const alerts = [];
    const job = defineJob(async ({ step }) => {
      await run(step, 'reserve');
      await run(step, 'charge', undefined, {
        undo: () => Promise.reject(new Error('Bank is down')),
        retry: { maxAttempts: 3, delayMs: HOUR },
      });
      refuse('Fraud');
    });
    const subscriptions = [{ exchange: ALERT_EXCHANGE, topic: 'job.*' }];
    const watcher = defineJob(({ event, data }) => alerts.push([event.routingKey, data.step, data.error]), {
      subscriptions,
    });
    const kit = await openKit({ plugins: [job, watcher] });
    const { jobs } = kit.store;
    const id = await jobs.schedule(job, {}, { orderKey: 'o' });
    const behind = await jobs.schedule(watcher, {}, { orderKey: 'o', delayMs: 9 * HOUR });
    const [waiting] = await kit.advance(HOUR);
    assert.deepEqual(
      [waiting.undoing, waiting.error, statesOf(waiting).charge],
      ['failed', 'Fraud', 'undoing'],
    );
    assert.deepEqual(
      [(await jobs.whyWaiting(id)).reason, (await jobs.whyWaiting(behind)).reason],
      ['undoRetry', 'order'],
    );
    assert.deepEqual(
      [await jobs.cancel(id), await jobs.delete(id), done],
      [false, false, ['reserve', 'charge']],
    );

    const [failed] = await kit.advance(HOUR);
    assert.deepEqual([failed.state, failed.error, failed.attempts], ['failed', 'Fraud', 1]);
    assert.deepEqual(
      [statesOf(failed), failed.steps[1].error],
      [{ reserve: 'undone', charge: 'undoFailed' }, 'Bank is down'],
    );
    assert.deepEqual(alerts.toSorted(), [
      ['job.failed', undefined, 'Fraud'],
      ['job.undo_failed', 'charge', 'Bank is down'],
    ]);
  });

  it('tries every undo, although some outlast the job’s timeout and one hangs', async () => {
    const undos = {
      first: () => {},
      hangs: () => new Promise(() => {}),
      heeds: (_, { signal }) => aborted(signal),
      slow: (_, { signal }) => sleep(90, undefined, { signal }),
      last: () => sleep(90),
    };
    const execute = async ({ step }) => {
      for (const [name, undo] of Object.entries(undos)) await step.run(name, () => {}, { undo });
      refuse();
    };
    const limits = { timeoutMs: 170, retry: { maxAttempts: 1 } };
    const job = defineJob(execute, limits);
    const { jobs } = await open({ plugins: [job], start: true, abortGraceMs: 300 });
    const id = await jobs.schedule(job);
    const ends = await Promise.all([inState(jobs, id, 'failed'), runJob(job, {}, { abortGraceMs: 300 })]);
    for (const ended of ends) {
      const states = ['undone', 'undoFailed', 'undoFailed', 'undone', 'undone'];
      assert.deepEqual(Object.values(statesOf(ended)), states);
    }
  });

  it('includes work that returned after the job’s last attempt had timed out', async () => {
    const work = ({ signal }) => aborted(signal);
    const limits = { timeoutMs: 30, retry: { maxAttempts: 1 } };
    const job = defineJob(({ step }) => step.run('charge', work, { undo() {} }), limits);
    assert.deepEqual(statesOf(await runJob(job)), { charge: 'undone' });
  });

  it('lets an undo use the variable that holds the result, and undoes work whose result could not be kept', async () => {
    const done = [];
    const job = defineJob(async ({ step, data }) => {
      const hold = await step.run('reserve', () => ({ id: 7 }), { undo: () => done.push(hold.id) });
      if (!data.isLarge) refuse();
      await step.run('charge', () => 'x'.repeat(2_000_000), { undo: (charge) => done.push(charge) });
    });
    const { jobs } = await open({ plugins: [job], start: true });
    for (const data of [{}, { isLarge: 'yes' }])
      await inState(jobs, await jobs.schedule(job, data), 'failed');
    assert.deepEqual(done, [7, undefined, 7]);
  });

  it('lets a type that no node runs be purged all the same', async () => {
    const job = defineJob(({ step }) =>
      ledger()
        .run(step, 'a')
        .then(() => ask(step)),
    );
    const first = await open({ plugins: [job], start: true });
    const ids = await first.jobs.scheduleMany(job, [{}, {}]);
    for (const id of ids) await parkedIn(first.jobs, id, 'review');
    await first.platform.stop();
    const { platform, jobs, sql } = await open({ database: first.database });
    await jobs.cancel(ids[0]);
    assert.equal((await platform.jobTypes.purge(job.jobTypeId)).jobs, 2);
    assert.deepEqual(await sql('TABLE storejobs.job_steps'), []);
  });

  describe('after a deploy', () => {
    /** Parks a job at its review with the steps a, b and c done, and starts the deployed code. */
    async function deploy(deployed) {
      const { done, run } = ledger();
      const before = async ({ step }) => {
        for (const name of ['a', 'b', 'c']) await run(step, name);
        await ask(step);
      };
      const job = defineJob(before, { retry: { maxAttempts: 1 } });
      const first = await open({ plugins: [job], start: true });
      const id = await first.jobs.schedule(job);
      await parkedIn(first.jobs, id, 'review');
      await first.platform.stop();
      done.length = 0;
      const execute = async ({ step }) => {
        await deployed(step, (name, work) => run(step, name, work), done);
        done.push('the end');
      };
      const { jobs } = await open({ database: first.database, plugins: [{ ...job, execute }], start: true });
      return { jobs, id, done };
    }

    it('gets past an added step, and reports a dropped one without running on to the end', async () => {
      const { jobs, id, done } = await deploy(async (step, run) => {
        for (const name of ['a', 'added', 'c']) await run(name);
        await ask(step);
      });
      await jobs.cancel(id);
      const ended = await inState(jobs, id, 'cancelled');
      assert.deepEqual(done, ['undo c', 'undo a']);
      assert.match(ended.steps[1].error, /'b' cannot be undone: .* no longer reaches it.*step\.keepUndo/);
    });

    it('gets past an added step that has failed the job, to finished steps in a new order', async () => {
      const { jobs, id, done } = await deploy(async (step, run) => {
        await run('c');
        await run('check', refuse);
        for (const name of ['b', 'a']) await run(name);
        await ask(step);
      });
      await jobs.decide(id, 'review', { approved: true, by: 'someone' });
      await inState(jobs, id, 'failed');
      assert.deepEqual(done, ['check', 'undo c', 'undo b', 'undo a']);
    });

    it('does not run on past a failed step for want of a dropped one, although its approval was given', async () => {
      const { jobs, id, done } = await deploy(async (step, run) => {
        await run('check', refuse);
        for (const name of ['a', 'c']) await run(name);
        await ask(step);
      });
      await jobs.decide(id, 'review', { approved: true, by: 'someone' });
      await inState(jobs, id, 'failed');
      assert.deepEqual(done, ['check', 'undo c', 'undo a']);
    });

    it('runs the kept undos of a dropped step, and of one that now follows an open approval', async () => {
      const { jobs, id, done } = await deploy(async (step, run, notes) => {
        for (const name of ['b', 'c'])
          await step.keepUndo(name, { undo: (result) => notes.push(`kept undo ${result}`) });
        await run('a');
        await ask(step);
        await run('c');
      });
      await jobs.cancel(id);
      const ended = await inState(jobs, id, 'cancelled');
      assert.deepEqual(done, ['kept undo c', 'kept undo b', 'undo a']);
      assert.deepEqual(
        ended.steps.map(({ state }) => state),
        ['undone', 'undone', 'undone', 'cancelled'],
      );
    });

    it('refuses to keep what is no undo', async () => {
      const job = defineJob(({ step }) => step.keepUndo('charge', {}));
      assert.match((await runJob(job)).error.message, /"undo" must be a function/);
    });
  });

  describe('and retrying', () => {
    it("tries only the failed undos again, although the job's turn has passed on", async () => {
      const { done, run } = ledger();
      const refunds = [];
      const undo = (_result, { idempotencyKey }) => refunds.push(idempotencyKey) > 2 || refuse('Closed');
      const job = defineJob(async ({ step, data }) => {
        if (data.later) return ask(step);
        await run(step, 'reserve');
        await run(step, 'charge', undefined, { undo });
        refuse('Out of stock');
      });
      const { jobs } = await open({ plugins: [job], start: true });
      let id;
      const batch = await jobs.batch(
        async (members) => (id = await members.schedule(job, {}, { orderKey: 'o' })),
      );
      const before = await inState(jobs, id, 'failed');
      await batchInState(jobs, batch, 'failed');
      const later = await jobs.schedule(job, { later: 'yes' }, { orderKey: 'o' });
      await parkedIn(jobs, later, 'review');

      for (const charge of ['undoFailed', 'undone']) {
        assert.equal(await jobs.retryUndos(id), true);
        const after = await inState(jobs, id, 'failed');
        assert.deepEqual(statesOf(after), { reserve: 'undone', charge });
        assert.deepEqual([after.error, after.attempts], [before.error, before.attempts]);
      }
      assert.deepEqual([await jobs.retryUndos(id), await jobs.retryUndos(later)], [false, false]);
      assert.deepEqual([done, new Set(refunds).size], [['reserve', 'charge', 'undo reserve'], 1]);
      assert.equal((await batchInState(jobs, batch, 'failed')).failed, 1);
    });

    it('asks a rejected approval again, and keeps an error that the job had dealt with', async () => {
      const ran = [];
      const job = defineJob(async ({ step }) => {
        await step
          .run('first choice', () => (ran.push('first'), refuse()))
          .catch(() => step.run('second choice', () => ran.push('second')));
        if (!(await ask(step)).approved) refuse('Rejected');
      });
      const { jobs } = await open({ plugins: [job], start: true });
      const id = await jobs.schedule(job);
      for (const approved of [false, true]) {
        await parkedIn(jobs, id, 'review');
        await jobs.decide(id, 'review', { approved, by: 'ann' });
        await inState(jobs, id, approved ? 'succeeded' : 'failed');
        await jobs.retry(id);
      }
      assert.deepEqual(ran, ['first', 'second']);
    });

    it('does the step again whose error failed the job, and all from a step that is named', async () => {
      const ran = [];
      const job = defineJob(async ({ step }) => {
        for (const name of ['a', 'b']) await step.run(name, () => ran.push(name));
        try {
          await step.run('c', () => (ran.push('c'), refuse()));
        } catch (cause) {
          await step.run('notify', () => ran.push('notify'));
          throw new NonRetryableError('Wrapped', { cause });
        }
      });
      const { jobs, globex } = await open({ plugins: [job], start: true });
      const id = await jobs.schedule(job);
      await inState(jobs, id, 'failed');
      await jobs.retry(id);
      await inState(jobs, id, 'failed');
      await rejectsWith('unknown_step', jobs.retry(id, { fromStep: 'z' }));
      assert.equal(await globex.jobs.retry(id, { fromStep: 'b' }), false);
      assert.equal(await jobs.retry(id, { fromStep: 'b' }), true);
      await inState(jobs, id, 'failed');
      assert.equal(ran.join(' '), 'a b c notify c b c notify');
    });
  });
});
