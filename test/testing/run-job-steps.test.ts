import assert from 'node:assert/strict';
import { NonRetryableError } from 'storejobs';
import { runJob } from 'storejobs/testing';
import { defineJob } from '../support/platform.js';
import { statesOf } from '../support/steps.js';
import { DAY, HOUR } from '../support/test-kit.js';

describe('runJob with steps', () => {
  const label = defineJob();
  let done;
  beforeEach(() => (done = []));

  const order = defineJob(async ({ step, data }) => {
    const charge = ({ attempt }) => (attempt === 1 ? Promise.reject(new Error('Busy')) : done.push('charge'));
    await step.run('charge', charge, { retry: { delayMs: HOUR }, undo: () => done.push('refund') });
    await step.sleep('cooling-off', DAY);
    const review = await step.waitForApproval('review', { question: 'Ship it?', timeoutMs: DAY });
    if (!review?.approved) throw new NonRetryableError('Not approved');
    const printed = await step.invoke('label', label, data);
    const sent = await step.waitForEvent('sent', {
      topic: 'parcel.*.sent',
      match: { orderId: data.orderId },
    });
    return [review.by, printed, sent.routingKey];
  });
  const script = {
    approvals: { review: { approved: true, by: 'ann', afterMs: HOUR } },
    invoked: { label: ({ orderId }) => `label ${orderId}` },
    events: [
      { routingKey: 'parcel.ups.sent', data: { orderId: '8' } },
      { routingKey: 'parcel.dhl.sent', data: { orderId: '7' }, afterMs: 3 * DAY },
    ],
  };
  const run = (options) => runJob(order, { orderId: '7' }, options);

  for (const replay of [false, true]) {
    it(`moves time on and delivers the answers${replay ? ', also when it replays after every step' : ''}`, async () => {
      const ended = await run({ ...script, replay });
      assert.deepEqual(
        [ended.state, ended.result, ended.elapsedMs],
        ['succeeded', ['ann', 'label 7', 'parcel.dhl.sent'], 3 * DAY],
      );
      assert.deepEqual(
        [done, ended.scheduled.length, ended.steps[0].attempts, ended.runs],
        [['charge'], 1, 2, replay ? 7 : 6],
      );
    });
  }

  it('undoes after a timeout or a cancel, and stops at a wait that nothing answers', async () => {
    const timedOut = await run({});
    assert.deepEqual(
      [timedOut.state, timedOut.error.message, timedOut.elapsedMs],
      ['failed', 'Not approved', 2 * DAY + HOUR],
    );
    assert.deepEqual(statesOf(timedOut), {
      charge: 'undone',
      'cooling-off': 'succeeded',
      review: 'timedOut',
    });
    assert.equal((await run({ ...script, cancelAt: 'sent' })).state, 'cancelled');
    const stuck = await run({ ...script, events: [] });
    assert.deepEqual([stuck.state, statesOf(stuck).sent], ['awaiting', 'waiting']);
    assert.deepEqual(done, ['charge', 'refund', 'charge', 'refund', 'charge']);
    await assert.rejects(run({ ...script, invoked: {} }), {
      code: 'needs_database',
      message: /'label' invokes a job/,
    });
  });

  it('exposes, by replaying, work outside a step and a name that changes', async () => {
    const leaky = defineJob(async ({ step, events }) => {
      await events.publish('order.started');
      await step.run('a', () => 1);
    });
    assert.deepEqual(
      [(await runJob(leaky)).published.length, (await runJob(leaky, {}, { replay: true })).published.length],
      [1, 2],
    );
    const unsteady = defineJob(({ step }) => step.run(`at ${done.push(0)}`, () => 1));
    await assert.rejects(runJob(unsteady, {}, { replay: true }), {
      code: 'invalid_step',
      message: /did not reach the finished step 'at 1'/,
    });
  });
});
