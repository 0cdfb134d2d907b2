import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { NonRetryableError } from '../../../platform/index.js';
import { runJob } from '../../../platform/testing/index.js';
import {
  batchInState,
  defineJob,
  followedUp,
  gate,
  inState,
  rejectsWith,
  usePlatforms,
} from '../../support/platform.js';
import { parkedIn, statesOf } from '../../support/steps.js';
import { DAY, HOUR, useTestPlatforms } from '../../support/test-kit.js';

const ask = (step, name = 'review', more = {}) =>
  step.waitForApproval(name, { question: 'Ship it?', ...more });

describe('steps that wait', () => {
  const open = usePlatforms();
  const openKit = useTestPlatforms();

  it('sleep and time out by the database’s clock, with no slot and nothing that a catch can see', async () => {
    const seen = [];
    const job = defineJob(async ({ step, scheduledAt }) => {
      seen.push(scheduledAt.getTime());
      try {
        await step.sleep('nap', 300 * DAY);
        return [
          await ask(step, 'review', { timeoutMs: HOUR }),
          await step.waitForEvent('sent', { topic: 'sent' }, { timeoutMs: DAY }),
        ];
      } catch (error) {
        return seen.push(error);
      }
    });
    const kit = await openKit({ plugins: [job] });
    const { jobs } = kit.store;
    const start = kit.now().getTime();
    const id = await jobs.schedule(job);
    const [asleep] = await kit.advance(300 * DAY - 1);
    const why = await jobs.whyWaiting(id);
    assert.deepEqual(
      [asleep.state, asleep.attempts, why.reason, why.until],
      ['scheduled', 1, 'sleep', new Date(start + 300 * DAY)],
    );
    assert.equal((await kit.advance(HOUR))[0].state, 'awaiting');
    assert.match((await jobs.whyWaiting(id)).message, /"review" waits for an approval, until .*: Ship it\?/);
    await kit.advance(1);
    assert.equal(await jobs.decide(id, 'review', { approved: true, by: 'ann' }), false);
    assert.match((await jobs.whyWaiting(id)).message, /"sent" waits for an event/);
    const [ended] = await kit.advance(DAY);
    assert.deepEqual(statesOf(ended), { nap: 'succeeded', review: 'timedOut', sent: 'timedOut' });
    assert.deepEqual([ended.result, ended.attempts, seen], [[null, null], 1, [start, start, start, start]]);
  });

  it('take one decision, from their own store', async () => {
    const job = defineJob(({ step }) => ask(step));
    const { jobs, globex } = await open({ plugins: [job], start: true });
    const id = await jobs.schedule(job);
    await parkedIn(jobs, id, 'review');
    const decision = { approved: false, by: 'ann', comment: 'Odd address' };
    assert.equal(await globex.jobs.decide(id, 'review', decision), false);
    await rejectsWith('unknown_step', jobs.decide(id, 'other', decision));
    await rejectsWith('invalid_option', jobs.decide(id, 'review', { approved: 'no', by: 'ann' }));
    assert.equal(await jobs.retry(id), false);
    const answers = await Promise.all([
      jobs.decide(id, 'review', decision),
      jobs.decide(id, 'review', decision),
    ]);
    assert.deepEqual(answers.toSorted(), [false, true]);
    assert.deepEqual((await inState(jobs, id, 'succeeded')).result, decision);
  });

  it('keep the winner of a race, and close the losers when the job ends', async () => {
    const winners = [];
    const job = defineJob(async ({ step }) => {
      const nap = step.sleep('nap', HOUR).then(() => 'nap');
      winners.push(await Promise.race([nap, ask(step).then(() => 'review'), ask(step, 'never')]));
      await step.sleep('long', DAY);
    });
    const kit = await openKit({ plugins: [job] });
    const id = await kit.store.jobs.schedule(job);
    await kit.drain();
    await kit.store.jobs.decide(id, 'review', { approved: true, by: 'ann' });
    const [ended] = await kit.advance(2 * DAY);
    assert.deepEqual(winners, ['review', 'review', 'review']);
    assert.deepEqual(statesOf(ended), {
      nap: 'succeeded',
      review: 'succeeded',
      never: 'cancelled',
      long: 'succeeded',
    });
    assert.equal(await kit.store.jobs.decide(id, 'never', { approved: true, by: 'ann' }), false);
  });

  it('are answered while other work keeps the job running', async () => {
    const answered = gate();
    const job = defineJob(({ step, events }) =>
      Promise.all([
        step.run('work', () => events.publish('ping').then(() => answered.opened)),
        step.waitForEvent('ping', { topic: 'ping' }).then(({ routingKey }) => answered.open(routingKey)),
      ]),
    );
    const { jobs } = await open({ plugins: [job], start: true });
    assert.equal((await inState(jobs, await jobs.schedule(job), 'succeeded')).result[0], 'ping');
  });

  it('let an event that came before them win a race against work', async () => {
    const job = defineJob(({ step }) =>
      Promise.race([
        step.waitForEvent('stop', { topic: 'stop' }).then(() => 'stopped'),
        step.run('work', ({ signal }) => sleep(900, 'done', { signal })),
      ]),
    );
    const { jobs, events, platform } = await open({ plugins: [job] });
    const id = await jobs.schedule(job);
    await events.publish('stop');
    await platform.start();
    assert.equal((await inState(jobs, id, 'succeeded')).result, 'stopped');
    assert.equal((await runJob(job, {}, { events: [{ routingKey: 'stop' }] })).result, 'stopped');
  });

  it('do not strand a branch that was busy outside a step when the job parked', async () => {
    const job = defineJob(({ step, events }) =>
      Promise.all([
        step.waitForEvent('paid', { topic: 'paid' }),
        sleep(60).then(() => step.run('invoice', () => events.publish('paid'))),
      ]),
    );
    const { jobs } = await open({ plugins: [job], start: true });
    const ended = await inState(jobs, await jobs.schedule(job), 'succeeded');
    assert.deepEqual(statesOf(ended), { paid: 'succeeded', invoice: 'succeeded' });
  });

  it('do not time a job out for staying beside slow code, unless that code outlasts the timeout', async () => {
    const job = defineJob(
      async ({ step, data }) => {
        const review = ask(step);
        await sleep(Number(data.ms));
        await step.run('invoice', () => {});
        await review;
      },
      { timeoutMs: 2000, retry: { maxAttempts: 1 } },
    );
    const { jobs } = await open({ plugins: [job], start: true });
    const [slow, tooSlow] = await jobs.scheduleMany(job, [{ ms: '800' }, { ms: '2200' }]);
    assert.equal((await inState(jobs, tooSlow, 'failed')).errors[0].code, 'job_timed_out');
    assert.deepEqual(statesOf(await inState(jobs, slow, 'awaiting')), {
      review: 'waiting',
      invoice: 'succeeded',
    });
  });

  it('do not strand a job that ends outside a step while the loser of a race is open', async () => {
    const job = defineJob(async ({ step, data }) => {
      await Promise.race([ask(step), step.sleep('nap', 1)]);
      await sleep(20);
      if (data.fails) throw new NonRetryableError('No');
    });
    const { jobs } = await open({ plugins: [job], start: true });
    const [good, bad] = await jobs.scheduleMany(job, [{}, { fails: 'yes' }]);
    await inState(jobs, good, 'succeeded');
    await inState(jobs, bad, 'failed');
    assert.equal((await runJob(job)).state, 'succeeded');
  });

  it('keep their ordering turn, their key and their place in a batch', async () => {
    const ran = [];
    const job = defineJob(async ({ step, data }) => {
      if (data.waits) await ask(step);
      if (data.waits) await step.sleep('nap', HOUR);
      ran.push(data.name);
    });
    const { jobs, sql } = await open({ plugins: [job], start: true });
    let ordered;
    const batch = await jobs.batch(
      async (members) =>
        (ordered = await members.schedule(job, { name: 'first', waits: 'yes' }, { orderKey: 'o' })),
    );
    const keyed = await jobs.schedule(job, { name: 'holder', waits: 'yes' }, { key: 'k' });
    for (const id of [ordered, keyed]) await parkedIn(jobs, id, 'review');
    const behind = await jobs.schedule(job, { name: 'second' }, { orderKey: 'o' });
    const later = await jobs.schedule(job, { name: 'dropped' }, { key: 'k' });

    for (const id of [ordered, keyed]) await jobs.decide(id, 'review', { approved: true, by: 'ann' });
    for (const id of [ordered, keyed]) await parkedIn(jobs, id, 'nap');
    assert.equal(await jobs.schedule(job, { name: 'later' }, { key: 'k', onDuplicate: 'replace' }), later);
    await followedUp(sql);
    assert.deepEqual(
      [(await jobs.whyWaiting(behind)).behindJobId, (await jobs.whyWaiting(later)).behindJobId],
      [ordered, keyed],
    );
    assert.equal((await jobs.getBatch(batch)).state, 'processing');

    assert.equal(await jobs.retry(ordered), true);
    await inState(jobs, behind, 'succeeded');
    await jobs.retry(keyed);
    await inState(jobs, later, 'succeeded');
    await batchInState(jobs, batch, 'succeeded');
    assert.deepEqual(ran, ['first', 'second', 'holder', 'later']);
  });

  it('invoke other jobs once, on a node with one slot, and get their results and errors', async () => {
    const ran = [];
    const child = defineJob(async ({ data, step }) => {
      await step.run('note', () => ran.push(data.n));
      if (data.n === 'bad') throw Object.assign(new NonRetryableError('No label'), { code: 'printer' });
      return step
        .run('own step', () => ({ n: data.n }))
        .then((result) => step.sleep('own nap', 1).then(() => result));
    });
    const job = defineJob(({ step }) =>
      Promise.all([
        step.invoke('a', child, { n: '1' }),
        step.invoke('b', child, { n: '2' }, { key: 'two', delayMs: 20 }),
        step.invoke('c', child, { n: 'bad' }).catch(({ message, code }) => [message, code]),
      ]),
    );
    const { jobs } = await open({ plugins: [job, child], start: { concurrency: 1 } });
    const ended = await inState(jobs, await jobs.schedule(job), 'succeeded');
    assert.deepEqual(ended.result, [{ n: '1' }, { n: '2' }, ['No label', 'printer']]);
    assert.deepEqual(ran.toSorted(), ['1', '2', 'bad']);
    assert.deepEqual((await jobs.get(ended.steps[0].jobId)).data, { n: '1' });
  });

  it('hear of an invoked job that is deleted, and take one with them when they are cancelled', async () => {
    const child = defineJob();
    const job = defineJob(({ step }) => step.invoke('label', child, {}, { delayMs: HOUR }));
    const { jobs } = await open({ plugins: [job, child], start: true });
    const [first, second] = await jobs.scheduleMany(job, [{}, {}]);
    await jobs.delete((await parkedIn(jobs, first, 'label')).jobId);
    assert.match((await inState(jobs, first, 'failed')).error, /^Job \d+ was cancelled/);
    const { jobId } = await parkedIn(jobs, second, 'label');
    await jobs.cancel(second);
    await inState(jobs, jobId, 'cancelled');
  });
});
