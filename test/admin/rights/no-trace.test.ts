import assert from 'node:assert/strict';
import { Actions } from '../../../admin/actions/index.js';
import { CORE } from '../../../platform/host/platform.js';
import { ALERT_EXCHANGE, JobContext, JobSchedule } from '../../../platform/index.js';
import { rollUpRuns } from '../../../platform/maintenance/summaries.js';
import { ACME_ADMIN, ACME_VIEWER, listedJobs, OPERATOR, visitAs } from '../../support/admin.js';
import { defineJob, defineRecurring, inState, usePlatforms } from '../../support/platform.js';
import { parkedIn } from '../../support/steps.js';
import { until } from '../../support/until.js';
import { LATER, RARELY, useTokens } from './support.js';

const TRACE = /covert/i;
const hidden = { merchantsMay: [] };

async function work({ data, eventLog }) {
  await eventLog.write(`Did the ${data.note ?? 'covert'} work.`);
  if (data.fails) throw new Error('The covert service is down');
}

const billing = defineRecurring(RARELY, work, {
  ...hidden,
  name: 'Covert billing',
  lookupFields: ['orderId'],
  retry: { maxAttempts: 2, delayMs: (attempt) => (attempt === 1 ? 0 : 1e9) },
  subscriptions: [{ topic: 'order.paid' }, { topic: 'covert.due' }],
});
const retrying = defineJob(work, { ...hidden, name: 'Covert sync', retry: { delayMs: 1e9 } });
const cache = defineRecurring(RARELY, work, {
  ...hidden,
  name: 'Covert cache',
  supportedContext: JobContext.InProcess,
  scope: 'tenant',
});
const receipt = defineJob(work, {
  name: 'Send receipt',
  merchantsMay: ['see', 'retry', 'cancel', 'run'],
  subscriptions: [{ topic: 'order.paid' }],
});
const alerter = defineJob(({ data, eventLog }) => eventLog.write(`${data.name} failed`), {
  name: 'Report failures',
  subscriptions: [{ exchange: ALERT_EXCHANGE, topic: '#' }],
});
const pager = { ...alerter, ...hidden, jobTypeId: defineJob().jobTypeId, name: 'Covert pager' };

/** Gives a store hidden work of every kind, entangled with work that its merchants can see. */
async function trade({ platform, jobs, events, schedules }) {
  const plain = { note: 'plain' };
  const failed = await jobs.schedule(billing, { fails: 'yes', orderId: '1001' });
  const erring = await jobs.schedule(retrying, { fails: 'yes' });
  const later = await jobs.schedule(billing, {}, { ...LATER, orderKey: 'line' });
  const doomed = await jobs.schedule(billing, {}, LATER);
  const parent = await jobs.schedule(receipt, { ...plain, comment: 'about 1001' }, LATER);
  const child = await jobs.schedule(billing, {}, { after: parent });
  const afterHidden = await jobs.schedule(receipt, plain, { after: failed });
  const behindHidden = await jobs.schedule(receipt, plain, { orderKey: 'line' });
  const orphan = await jobs.schedule(receipt, plain, { after: doomed });
  let member, hiddenMember;
  const batch = await jobs.batch(
    async (members) => {
      member = await members.schedule(receipt, plain, LATER);
      hiddenMember = await members.schedule(billing, {}, LATER);
    },
    { name: 'Covert month' },
  );
  const nextBatch = await jobs.batch((members) => members.schedule(receipt, plain), {
    name: 'Next',
    afterBatch: batch,
  });
  const caused = [...(await events.publish('order.paid', plain)), ...(await events.publish('covert.due'))];
  await schedules.addOrUpdate('covert-weekly', billing, JobSchedule.weekly(['fri'], '17:00'));
  await schedules.trigger(cache);

  const operator = visitAs(platform, OPERATOR);
  await operator.send('/stores/acme/selected-jobs/cancel', { id: doomed });
  await operator.send(`/stores/acme/schedules/${billing.jobTypeId}/pause`);
  for (const id of caused) await inState(jobs, id, 'succeeded');
  await inState(jobs, orphan, 'cancelled');
  await until(
    async () =>
      (await jobs.get(erring)).errors.length > 0 && (await schedules.get(cache)).lastState === 'succeeded',
  );
  await until(async () => (await jobs.list({ job: pager, state: 'succeeded' })).jobs.length > 0);
  await operator.send(`/stores/acme/plugins/${retrying.jobTypeId}/disable`);

  const hiddenIds = [failed, erring, later, doomed, child, hiddenMember, batch];
  return { hiddenIds, failed, parent, afterHidden, behindHidden, orphan, member, batch, nextBatch };
}

describe('a job type that merchants may not see', () => {
  const open = usePlatforms();
  const serve = useTokens();

  it('leaves no trace in their pages, counts or API, though an operator sees it all', async () => {
    const opened = await open({
      plugins: [billing, retrying, cache, receipt, alerter, pager],
      merchantsMayPublish: ['order.paid'],
      start: true,
    });
    const { platform, jobs, events, sql } = opened;
    // Ids this long cannot be mistaken for any other number on a page.
    await sql(`SELECT setval('storejobs.job_ids', 7770000)`);
    const made = await trade(opened);
    const hiddenId = new RegExp(`\\b(${made.hiddenIds.join('|')})\\b|${billing.jobTypeId}`);
    const [owner, clerk, operator] = [ACME_ADMIN, ACME_VIEWER, OPERATOR].map((who) => visitAs(platform, who));
    const own = (await jobs.list({ job: receipt })).jobs.map(({ id }) => id);
    const published = await events.list();
    const [alert, covertEvent, paid] = ['job.failed', 'covert.due', 'order.paid'].map((key) =>
      published.find(({ routingKey }) => routingKey === key),
    );

    const lists = [
      '',
      '/jobs',
      '/failures',
      '/batches',
      '/events',
      '/log',
      '/schedules',
      '/plugins',
      '/audit',
      '/tokens',
    ];
    for (const path of lists) assert.match((await operator.get(`/stores/acme${path}`)).text, TRACE, path);
    const details = [...own.map((id) => `/jobs/${id}`), `/batches/${made.nextBatch}`, `/events/${paid.id}`];
    for (const path of [...lists, ...details, '/matching-jobs/cancel', '/jobs?state=cancelled&period=day']) {
      const { status, text } = await owner.get(`/stores/acme${path}`);
      assert.equal(status, 200, path);
      assert.doesNotMatch(text, TRACE, path);
      assert.doesNotMatch(text, hiddenId, path);
    }
    assert.doesNotMatch((await clerk.get('/stores/acme/audit')).text, TRACE);
    for (const path of [
      `/jobs/${made.failed}`,
      `/batches/${made.batch}`,
      `/events/${alert.id}`,
      `/events/${covertEvent.id}`,
      '/schedules/covert-weekly',
    ])
      assert.equal((await owner.get(`/stores/acme${path}`)).status, 404, path);

    const listed = async (query) => listedJobs(await owner.get(`/stores/acme/jobs?${query}`));
    assert.deepEqual((await listed('')).sort(), own.sort());
    for (const query of [
      'q=covert',
      `type=${billing.jobTypeId}`,
      `batch=${made.batch}`,
      `parent=${made.failed}`,
    ])
      assert.deepEqual(await listed(query), [], query);
    // A hidden job has this as a lookup field, which would otherwise keep the search from looking further.
    assert.deepEqual(await listed('q=1001'), [made.parent]);
    assert.match(
      (await owner.get(`/stores/acme/jobs/${made.afterHidden}`)).says,
      /It waits for other work to end/,
    );
    assert.match(
      (await owner.get(`/stores/acme/jobs/${made.orphan}`)).says,
      /after other work, which was cancelled/,
    );

    const { reports, counts } = new Actions(platform).inStore(ACME_ADMIN, 'acme');
    assert.deepEqual(await reports.counts(), {
      scheduled: 2,
      awaiting: 3,
      enqueued: 0,
      processing: 0,
      succeeded: 1,
      failed: 0,
      cancelled: 1,
    });
    const lengths = await Promise.all([
      counts.batches(),
      counts.events(),
      counts.eventLog(undefined),
      counts.auditTrail(),
    ]);
    assert.deepEqual(
      lengths.map(({ value }) => value),
      [1, 1, 1, 0],
    );

    assert.match((await owner.get('/stores/acme')).says, /All jobs are on time/);
    const charted = async (who) => {
      const bars = await new Actions(platform).inStore(who, 'acme').reports.runs('day', 'UTC');
      return ['succeeded', 'failed'].map((name) => bars.reduce((sum, bar) => sum + bar[name], 0));
    };
    assert.deepEqual(
      [await charted(ACME_ADMIN), await charted(OPERATOR)],
      [
        [1, 0],
        [4, 3],
      ],
    );
    await sql(`UPDATE storejobs.history_succeeded SET finished_at = finished_at - interval '1 minute';
               UPDATE storejobs.attempt_errors SET at = at - interval '1 minute';
               UPDATE storejobs.roll_up SET until = now() - interval '1 hour'`);
    await platform[CORE].database.call(rollUpRuns, { every: 0 });
    assert.equal((await sql('SELECT DISTINCT hidden_type FROM storejobs.run_counts')).length, 4);
    assert.deepEqual(
      [await charted(ACME_ADMIN), await charted(OPERATOR)],
      [
        [1, 0],
        [4, 3],
      ],
    );

    const api = await (await serve(platform)).withToken();
    for (const path of [
      '/job-types',
      '/jobs?count=true',
      '/schedules',
      '/token',
      ...own.map((id) => `/jobs/${id}?explain=true`),
    ]) {
      const { text } = await api.get(path).expect(200);
      assert.doesNotMatch(text, TRACE, path);
      assert.doesNotMatch(text, hiddenId, path);
    }
    assert.equal((await api.get('/jobs?count=true&limit=1')).body.count.value, own.length);
    assert.doesNotMatch((await api.post(`/jobs/${made.orphan}/retry`).expect(409)).text, hiddenId);
    for (const parent of [{ after: made.failed }, { afterBatch: made.batch }])
      assert.equal(
        (await api.post('/jobs', { jobTypeId: receipt.jobTypeId, ...parent })).body.code,
        'unknown_parent',
      );
    const { jobIds } = (await api.post('/events', { routingKey: 'order.paid' }).expect(201)).body;
    const [{ jobs: all }] = await events.list({ limit: 1 });
    assert.deepEqual(
      [all.length, jobIds],
      [2, all.filter(({ name }) => name === receipt.name).map(({ id }) => id)],
    );
  });

  it('is not named by a step that invokes it, and nor is its result', async () => {
    const check = defineJob(() => 'A covert score', hidden);
    const order = defineJob(async ({ step }) => {
      await step.invoke('check', check);
      await step.invoke('check again', check, {}, LATER);
    });
    const { platform, jobs } = await open({ plugins: [check, order], start: true });
    const id = await jobs.schedule(order);
    await parkedIn(jobs, id, 'check again');
    async function seenBy(who) {
      const { steps, waiting } = await new Actions(platform).inStore(who, 'acme').jobs.explain(id);
      return [steps.filter((step) => step.jobId).length, steps[0].result, waiting.reason];
    }
    assert.deepEqual(await seenBy(OPERATOR), [2, 'A covert score', 'invoke']);
    assert.deepEqual(await seenBy(ACME_ADMIN), [0, undefined, 'other']);

    await jobs.delete((await jobs.get(id)).steps[0].jobId);
    assert.deepEqual(await seenBy(OPERATOR), [2, 'A covert score', 'invoke']);
    assert.deepEqual(await seenBy(ACME_ADMIN), [0, undefined, 'other']);
  });

  it('does not lend its error to a job that invokes it', async () => {
    const refuse = ({ data }) => {
      throw Object.assign(new Error(data.says), { name: 'CovertError', code: 'covert', retryable: false });
    };
    const [check, openCheck] = [defineJob(refuse, hidden), defineJob(refuse)];
    const handlings = {
      uncaught: (error) => error,
      quoted: (error) => new Error(`Not checked: ${error.message}`),
      cause: (error) => new Error('Not checked.', { cause: error }),
      byCode: (error) => new Error(`The code has ${error.code.length} letters.`),
    };
    const order = defineJob(
      ({ step, data }) =>
        step
          .invoke('check', data.open ? openCheck : check, { says: data.open ?? 'A covert score' })
          .catch((error) => Promise.reject(handlings[data.how](error))),
      { retry: { maxAttempts: 1 } },
    );
    const { platform, jobs } = await open({ plugins: [check, openCheck, order, alerter], start: true });
    const ids = await jobs.scheduleMany(
      order,
      Object.keys(handlings).map((how) => ({ how })),
    );
    for (const id of ids) await inState(jobs, id, 'failed');
    await until(async () => (await jobs.list({ job: alerter })).jobs.length === ids.length);

    const api = await (await serve(platform)).withToken();
    const shown = await Promise.all(ids.map(async (id) => (await api.get(`/jobs/${id}`)).body));
    assert.deepEqual(
      shown.map(({ error }) => error),
      ['The step "check" failed.', 'The step "check" failed.', 'Not checked.', 'The code has 6 letters.'],
    );
    assert.doesNotMatch(JSON.stringify(shown) + (await api.get('/jobs')).text, TRACE);
    assert.deepEqual((await api.get('/jobs?search=covert')).body.jobs, []);
    const page = `/stores/acme/jobs/${ids[0]}`;
    for (const path of [page, '/stores/acme/failures'])
      assert.doesNotMatch((await visitAs(platform, ACME_ADMIN).get(path)).text, TRACE, path);
    assert.match((await visitAs(platform, OPERATOR).get(page)).says, /A covert score/);

    const plain = await jobs.schedule(order, { how: 'uncaught', open: 'Out of stock' });
    await inState(jobs, plain, 'failed');
    assert.equal((await api.get(`/jobs/${plain}`)).body.error, 'Out of stock');
  });

  it('cannot be found by publishing with "mandatory"', async () => {
    const { platform, events } = await open({ plugins: [billing], merchantsMayPublish: ['#'] });
    const api = await (await serve(platform)).withToken();
    for (const routingKey of ['covert.due', 'nobody.listens']) {
      const { body } = await api.post('/events', { routingKey, mandatory: true }).expect(403);
      assert.match(body.detail, /without "mandatory"/);
      await api.post('/events', { routingKey, mandatory: false }).expect(201, { jobIds: [] });
    }
    assert.deepEqual(
      (await events.list()).map(({ jobs }) => jobs.length),
      [0, 1],
    );
  });

  it("does not count as ahead of a merchant's job in the queue", async () => {
    const { platform, jobs, sql } = await open({ plugins: [billing, receipt] });
    await sql(
      `INSERT INTO storejobs.nodes (name, contexts, types, concurrency, timeout) VALUES ('', '{}', '{1,2}', 1, '1 h')`,
    );
    await jobs.schedule(billing, {}, { priority: 1 });
    const id = await jobs.schedule(receipt);
    const ahead = async (who) =>
      (await new Actions(platform).inStore(who, 'acme').jobs.explain(id)).waiting.ahead;
    assert.deepEqual([await ahead(ACME_ADMIN), await ahead(OPERATOR)], [0, 1]);
  });
});
