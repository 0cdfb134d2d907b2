import assert from 'node:assert/strict';
import { inState, usePlatforms } from '../../support/platform.js';
import { parkedIn, statesOf } from '../../support/steps.js';
import { answers, refuses, useApi } from '../api/support.js';
import { useProjects } from '../cli/command.js';
import { newDatabase } from '../../support/cluster.js';
import { defineOrder, HOUR, refuse } from './support.js';

async function parkOrders(jobs, job, ...orderIds) {
  const ids = await jobs.scheduleMany(
    job,
    orderIds.map((orderId) => ({ orderId, card: 'tok_hidden_4242' })),
  );
  for (const id of ids) await parkedIn(jobs, id, 'review');
  return ids;
}

describe('steps in the API', () => {
  const serve = useApi();
  const serveWith = async (job) => serve({ plugins: [job], start: true, database: await newDatabase() });

  it('shows them, lists approvals, decides once, and retries from a step', async () => {
    const { job, calls } = defineOrder();
    const { store, other } = await serveWith(job);
    const [id, second] = await parkOrders(store.jobs, job, '1', '2');
    const shown = await answers(200, store.get(`/jobs/${id}?explain=true`));
    assert.deepEqual(
      [shown.waiting.reason, shown.steps[1].result],
      ['approval', { receipt: 'paid with ••••' }],
    );

    const first = await answers(200, store.get('/approvals?limit=1'));
    const rest = await answers(200, store.get(`/approvals?cursor=${first.next}`));
    assert.deepEqual(
      [...first.approvals, ...rest.approvals].map(({ jobId, step }) => [jobId, step]),
      [
        [id, 'review'],
        [second, 'review'],
      ],
    );
    assert.deepEqual(await answers(200, other.get('/approvals')), { approvals: [], next: null });
    await refuses(422, 'invalid_option', store.get('/approvals?cursor=x'), /cursor/);

    const reject = (client, more = {}, headers = {}) =>
      client.post(`/jobs/${id}/decide`, { step: 'review', approved: false, ...more }, headers);
    await refuses(404, 'unknown_job', reject(other));
    await refuses(422, 'unknown_step', reject(store, { step: 'charge' }), /has not asked/);
    await refuses(409, 'wrong_state', store.post(`/jobs/${id}/retry`, { fromStep: 'mail' }));
    for (const _repeat of [1, 2])
      await answers(200, reject(store, { comment: 'Fraud' }, { 'Idempotency-Key': 'no-1' }));
    await refuses(409, 'wrong_state', reject(store), /no longer open/);
    assert.match((await inState(store.jobs, id, 'failed')).steps[2].result.by, /Warehouse/);

    await refuses(
      422,
      'unknown_step',
      store.post(`/jobs/${id}/retry`, { fromStep: 'pack' }),
      /no step named 'pack'/,
    );
    calls.length = 0;
    await answers(200, store.post(`/jobs/${id}/retry`, { fromStep: 'mail' }));
    await parkedIn(store.jobs, id, 'review');
    assert.deepEqual(calls, ['mail', 'charge']);
    assert.deepEqual(
      (await store.audit()).map(({ action, after }) => [action, after]),
      [
        ['approval.reject', { comment: 'Fraud' }],
        ['job.retry', { jobs: 1, fromStep: 'mail' }],
      ],
    );
  });

  it('says that a job is being undone, however often it is cancelled', async () => {
    const { job } = defineOrder({ refund: refuse('Later'), retry: { delayMs: HOUR } });
    const { store } = await serveWith(job);
    const [id, rejected] = await parkOrders(store.jobs, job, '1', '2');
    for (const _repeat of [1, 2]) {
      const { undoing, stopRequested } = await answers(200, store.post(`/jobs/${id}/cancel`));
      assert.deepEqual([undoing, stopRequested], ['cancelled', false]);
    }
    await store.jobs.decide(rejected, 'review', { approved: false, by: 'owner' });
    await parkedIn(store.jobs, rejected, 'charge');
    await refuses(409, 'wrong_state', store.post(`/jobs/${rejected}/cancel`), /has already failed/);
    assert.deepEqual(
      (await answers(200, store.get('/jobs'))).jobs.map(({ undoing }) => undoing),
      ['failed', 'cancelled'],
    );
  });
});

describe('steps on the command line', function () {
  this.timeout(60_000);
  const open = usePlatforms();
  const newProject = useProjects();

  it('are shown, decided and retried from', async () => {
    let refunds = 0;
    const { job } = defineOrder({ refund: () => ++refunds > 1 || refuse('Closed')() });
    const { database, jobs } = await open({ plugins: [job], start: true });
    const [id, waiting] = await parkOrders(jobs, job, '1', '2');
    const cli = newProject(database);
    const [rejected, listed] = await Promise.all([
      cli.text(`approvals reject ${id} -s acme --comment Fraud`),
      cli.text('approvals list -s acme'),
    ]);
    assert.equal(rejected, `Rejected "review" of job ${id}.\n`);
    assert.match(listed, new RegExp(`${waiting} +Fulfil +review .* Ship <b>2</b>\\?`));
    assert.equal(statesOf(await inState(jobs, id, 'failed')).charge, 'undoFailed');
    assert.match(await cli.text(`jobs retry-undos ${id} -s acme`), /will be tried again/);
    assert.equal(statesOf(await inState(jobs, id, 'failed')).charge, 'undone');

    const [retried, shown] = await Promise.all([
      cli.text(`jobs retry ${id} -s acme --from-step mail`),
      cli.text(`jobs show ${waiting} -s acme`),
    ]);
    assert.equal(retried, 'Retried 1 job.\n');
    assert.match(
      shown,
      /Step +charge: succeeded · .*paid with ••••.*\nStep +review: waiting · until .* · Ship/,
    );
    assert.doesNotMatch(shown, /^Due/m);
  });
});
