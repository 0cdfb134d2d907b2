import assert from 'node:assert/strict';
import { NonRetryableError } from '../../../platform/index.js';
import { ACME_ADMIN, ACME_VIEWER, formOn, listedJobs, nextPage, visitAs } from '../../support/admin.js';
import { defineJob, inState, times, usePlatforms } from '../../support/platform.js';
import { parkedIn } from '../../support/steps.js';
import { until } from '../../support/until.js';
import { defineOrder, HOUR, ONCE, refuse } from './support.js';

const ORDER = { orderId: '1001', card: 'tok_hidden_4242' };

describe('steps in the pages', () => {
  const open = usePlatforms();

  async function openWith(...plugins) {
    const opened = await open({ plugins, start: true });
    const as = (access) => {
      const visitor = visitAs(opened.platform, access);
      return {
        get: (path) => visitor.get(`/stores/acme${path}`),
        post: (path, fields) => visitor.post(`/stores/acme${path}`, fields),
        speakChinese: () => visitor.post('/preferences', { language: 'zh-CN' }),
      };
    };
    async function park(job, step, data = ORDER) {
      const id = await opened.jobs.schedule(job, data);
      await parkedIn(opened.jobs, id, step);
      return id;
    }
    return { ...opened, park, admin: as(ACME_ADMIN), viewer: as(ACME_VIEWER) };
  }

  it('take one decision for an approval, and keep who made it from a viewer', async () => {
    const { job } = defineOrder();
    const { jobs, park, admin, viewer } = await openWith(job);
    const id = await park(job, 'review');
    assert.match((await viewer.get('')).says, /One approval is waiting/);
    const waiting = await admin.get(`/jobs/${id}`);
    assert.match(
      waiting.says,
      /“review” waits for an approval.* charge Done .*"paid with ••••".* Ship <b>1001<\/b>\?/,
    );
    assert.doesNotMatch(waiting.says, / Due /);
    assert.doesNotMatch((await viewer.get('/approvals')).text, /<b>1001|name="decision"/);
    assert.equal((await jobs.list()).jobs[0].attempts, 1);

    const form = formOn(await admin.get('/approvals'));
    const approve = () =>
      admin.post('/approvals', { ...form, decision: 'approve', comment: ' Known\r\ncustomer ' });
    for (const answer of [await approve(), await approve()])
      assert.match(answer.says, /You have approved.*Nothing waits/);
    assert.match((await admin.post('/approvals', { ...form, decision: 'reject' })).says, /was not recorded/);
    assert.deepEqual((await inState(jobs, id, 'succeeded')).result, {
      approved: true,
      by: 'owner',
      comment: 'Known\ncustomer',
    });

    assert.equal(
      (await admin.get('/audit')).says.match(
        /Approved Fulfil #\d+ Ship <b>1001<\/b>\? Known customer owner|Rejected/g,
      ).length,
      1,
    );
    assert.match((await admin.get(`/jobs/${id}`)).says, /review Approved .* Decided by owner Known customer/);
    assert.doesNotMatch((await viewer.get(`/jobs/${id}`)).says, /Decided by/);
  });

  it('retry from a step after a question, and refuse the forms from before', async () => {
    const { job, calls } = defineOrder();
    const { jobs, park, admin } = await openWith(job);
    const id = await park(job, 'review');
    const decision = formOn(await admin.get('/approvals'));
    await admin.post('/approvals', { ...decision, decision: 'reject' });
    await inState(jobs, id, 'failed');
    assert.match(
      (await admin.get(`/jobs/${id}`)).says,
      /One step has been undone.* charge Undone .* review Rejected/,
    );

    const question = await admin.post(`/jobs/${id}/retry-from`, { step: '1' });
    assert.match(question.says, /Retry from “mail”\?.*One step has done its work/);
    assert.match((await admin.post(`/jobs/${id}/retry-from`, formOn(question))).says, /will be tried again/);
    await parkedIn(jobs, id, 'review');
    assert.deepEqual(calls, ['mail', 'charge', 'mail', 'charge']);
    assert.match((await admin.get('/audit')).says, /Failed Retried from the step “mail”/);
    assert.match(
      (await admin.post(`/jobs/${id}/retry-from`, { step: '1', confirmed: 'yes' })).says,
      /Nothing was changed/,
    );
    assert.match(
      (await admin.post('/approvals', { ...decision, decision: 'approve' })).says,
      /was not recorded/,
    );
  });

  it('say that a cancelled or deleted job is being undone, and make a failed undo stand out', async () => {
    const { job } = defineOrder({
      refund: refuse('The bank is closed'),
      retry: { maxAttempts: 2, delayMs: HOUR },
    });
    const { jobs, park, admin } = await openWith(job);
    const [cancelled, deleted] = [await park(job, 'review'), await park(job, 'review')];
    const change = async (action, id) =>
      (await admin.post(`/selected-jobs/${action}`, { id, confirmed: 'yes' })).says;
    assert.match(await change('cancel', cancelled), /^ One job is being cancelled/);
    assert.match(await change('delete', deleted), /^ One job was cancelled but not deleted/);
    assert.equal(
      (await admin.get('/audit')).says.match(/Awaiting 1 job cancelled, with steps to undo owner/g).length,
      2,
    );

    for (const id of [cancelled, deleted]) await parkedIn(jobs, id, 'charge');
    const undoing = await admin.get(`/jobs/${cancelled}`);
    assert.match(
      undoing.says,
      /has been cancelled, and its finished steps are being undone.*could not be undone yet/,
    );
    assert.doesNotMatch(undoing.text, /selected-jobs\/(cancel|delete)/);
    assert.match(await change('cancel', cancelled), /^ Nothing was changed/);
    assert.match((await admin.get('/jobs')).says, /Being undone The bank is closed/);
    assert.match((await admin.get('/failures')).says, /The bank is closed 0 2/);

    await change('run', cancelled);
    await inState(jobs, cancelled, 'cancelled');
    assert.match(
      (await admin.get(`/jobs/${cancelled}`)).says,
      /One step could not be undone.* charge Undo failed .*The bank is closed/,
    );
    assert.match((await admin.get('/jobs?state=cancelled')).says, /Undo failed/);
    assert.match((await admin.get('')).says, /could not be undone/);
    assert.deepEqual(listedJobs(await admin.get('/failures')), [cancelled]);
    assert.match((await admin.post(`/jobs/${cancelled}/retry-undos`)).says, /undos will be tried again/);
    assert.match((await admin.post(`/jobs/${cancelled}/retry-undos`)).says, /Nothing was changed/);
    assert.match((await admin.get('/audit')).says, /Only its failed undos/);
    await parkedIn(jobs, cancelled, 'charge');
    await change('run', cancelled);
    await inState(jobs, cancelled, 'cancelled');
    await change('delete', cancelled);
    assert.deepEqual(listedJobs(await admin.get('/failures')), []);
  });

  it('say that a cancelled batch’s jobs are being undone, which a discard does not prevent', async () => {
    const { job } = defineOrder();
    const { jobs, plugins, admin } = await openWith(job);
    let ids;
    const batch = await jobs.batch(
      async (members) => (ids = await members.scheduleMany(job, [ORDER, ORDER])),
    );
    for (const id of ids) await parkedIn(jobs, id, 'review');
    await plugins.disable(job);
    assert.match(
      (await admin.post(`/batches/${batch}/cancel`, { confirmed: 'yes' })).says,
      /^ 2 jobs are being cancelled/,
    );
    assert.match((await admin.get(`/jobs/${ids[0]}`)).says, /being undone.*Its plugin is disabled/);
    await plugins.enable(job, { heldJobs: 'discard' });
    for (const id of ids) assert.equal((await inState(jobs, id, 'cancelled')).steps[1].state, 'undone');
  });

  it('count a step between attempts as retrying, and not once the job has got past it', async () => {
    const job = defineJob(async ({ step }) => {
      await step.run('call', ({ attempt }) => attempt > 1 || refuse('No line')(), {
        retry: { delayMs: HOUR },
      });
      await step.sleep('rest', HOUR);
    });
    const { jobs, park, admin } = await openWith(job);
    const id = await park(job, 'call');
    const failures = await admin.get('/failures');
    assert.match(failures.says, /No line 0 1/);
    assert.deepEqual(
      listedJobs(await admin.get(`/jobs?cause=${/cause&#x3D;(\w+)/.exec(failures.text)[1]}`)),
      [id],
    );
    assert.match((await admin.get(`/jobs/${id}`)).says, /“call” failed\. It will be tried again/);

    await admin.post('/selected-jobs/run', { id });
    await parkedIn(jobs, id, 'rest');
    for (const path of ['/failures', '/jobs', ''])
      assert.doesNotMatch((await admin.get(path)).says, /No line/, path);
    assert.match((await admin.get(`/jobs/${id}`)).says, /“rest” pauses until.* 2 attempts.* Due .* Started /);
  });

  it('find and show what steps gave, without the secrets of the job, its events or the jobs that it invoked', async () => {
    const listener = defineJob(undefined, { subscriptions: [{ topic: 'paid' }], secretFields: ['iban'] });
    const child = defineJob(({ data }) => `opened with ${data.pin}`, { secretFields: ['pin'] });
    const job = defineJob(
      async ({ step, data }) => {
        const paid = await step.waitForEvent('paid', { topic: 'paid', match: { card: data.card } });
        const opened = await step.invoke('open', child, { pin: 'q7Zx91KpW4' });
        await step.run(`note ${data.card}`, () => ['TRACK-9', data.card, paid.data.iban, opened]);
        await step.run('print', refuse(`Jammed at ${data.card}`), ONCE).catch(() => {});
        await step.waitForApproval('refund', { question: `Refund to ${paid.data.iban}?` });
        throw new NonRetryableError(`No account ${paid.data.iban}`);
      },
      { secretFields: ['card'] },
    );
    const { jobs, events, park, admin, logger } = await openWith(job, child, listener);
    const id = await park(job, 'paid');
    assert.match((await admin.get(`/jobs/${id}`)).says, /“paid” waits for paid \(card = ••••\)/);
    await events.publish('paid', { card: ORDER.card, iban: 'DE89370400440532' });
    await parkedIn(jobs, id, 'refund');

    for (const search of ['track-9', 'jammed']) {
      const found = (await jobs.list({ search })).jobs;
      assert.deepEqual(
        found.map((each) => [each.id, each.matches[0].place]),
        [[id, 'step']],
        search,
      );
    }
    for (const search of [ORDER.card, 'DE89370400440532', 'q7Zx91KpW4'])
      assert.ok(
        (await jobs.list({ search })).jobs.every((each) => each.id !== id),
        search,
      );
    await admin.speakChinese();
    const shown = await admin.get(`/jobs/${id}`);
    assert.match(shown.says, /在等待审批.* 作业 #\d+ opened with ••••/);
    assert.doesNotMatch(shown.text + (await admin.get('/approvals')).text, /_hidden_|DE8937|q7Zx91/);
    await jobs.decide(id, 'refund', { approved: true, by: 'owner' });
    await inState(jobs, id, 'failed');
    for (const path of ['', '/jobs', '/failures', `/jobs/${id}`])
      assert.match((await admin.get(path)).says, /No account ••••/, path);
    assert.deepEqual(
      logger.lines.filter((line) => /no such message/.test(JSON.stringify(line))),
      [],
    );
  });

  it('show many steps and approvals a page at a time, and a large result only on request', async () => {
    const job = defineJob(async ({ step }) => {
      await step.run('large', () => `${'x'.repeat(100_000)} the end`);
      await Promise.all(
        times(60, (index) => step.waitForApproval(`line ${index}`, { question: `Line ${index}?` })),
      );
    });
    const { jobs, admin } = await openWith(job);
    const id = await jobs.schedule(job);
    await until(async () => (await jobs.whyWaiting(id))?.otherSteps === 59);

    assert.match(
      (await admin.get(`/jobs/${id}`)).says,
      /59 more steps wait too.*All \(61\) Open or failed \(60\) line 49 .*Page 2 of 2/,
    );
    const first = await admin.get(`/jobs/${id}?page=1`);
    assert.match(first.says, /large Done .*Show the whole result/);
    assert.doesNotMatch(first.text, /xxx/);
    assert.match((await admin.get(`/jobs/${id}?step=1`)).says, /x the end/);
    assert.doesNotMatch((await admin.get(`/jobs/${id}?steps=unsettled&page=1`)).says, /large/);

    const approvals = await admin.get('/approvals');
    assert.match(approvals.says, /Line 49\?.*60 in all/);
    assert.match(
      (await admin.get(nextPage(approvals).replace('/stores/acme', ''))).says,
      /answer\. Line 50\?.*Line 59\?/,
    );
  });

  it('leave no trace of the approvals and failed undos of a type that merchants may not see', async () => {
    const { job } = defineOrder({ merchantsMay: [], refund: refuse('No') });
    const { jobs, park, admin } = await openWith(job);
    const [id, cancelled] = [await park(job, 'review'), await park(job, 'review')];
    await jobs.cancel(cancelled);
    await inState(jobs, cancelled, 'cancelled');
    for (const path of ['', '/approvals', '/failures'])
      assert.doesNotMatch((await admin.get(path)).says, /Fulfil|One approval|undone/, path);
    assert.match(
      (await admin.post('/approvals', { job: id, step: '3', decision: 'approve' })).says,
      /was not recorded/,
    );
    assert.equal((await jobs.get(id)).steps[2].state, 'waiting');
  });
});
