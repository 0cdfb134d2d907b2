import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { inState, times } from '../../support/platform.js';
import { answers, aReceipt, platformWide, receipt, refuses, sync, useApi } from './support.js';

describe('the HTTP API, for jobs,', () => {
  const serve = useApi();

  it('schedules a job, which runs, and gives its result at the Location', async () => {
    const { store } = await serve({ start: true });
    const { body, headers } = await store.post('/jobs', aReceipt()).expect(201);
    assert.equal(headers.location, `/api/v1/jobs/${body.id}`);
    await inState(store.jobs, body.id, 'succeeded');
    const job = await answers(200, store.get(`/jobs/${body.id}`));
    assert.deepEqual(
      [job.name, job.state, job.result, job.error],
      ['Send receipt', 'succeeded', { sent: '1001' }, null],
    );
    await refuses(409, 'wrong_state', store.post(`/jobs/${body.id}/cancel`), /already succeeded/);
    await refuses(409, 'wrong_state', store.post(`/jobs/${body.id}/retry`), /"succeeded"/);
  });

  it('takes the options of schedule, and null for those left out', async () => {
    const { store } = await serve();
    const make = async (more) => {
      const { id } = await answers(201, store.post('/jobs', aReceipt(more)));
      return answers(200, store.get(`/jobs/${id}?explain=true`));
    };
    const later = await make({
      runAt: '2090-01-31 09:00+01:00',
      priority: 5,
      key: 'k',
      delayMs: null,
      runIf: null,
    });
    assert.deepEqual(
      [later.scheduledAt, later.priority, later.waiting.reason],
      ['2090-01-31T08:00:00.000Z', 5, 'time'],
    );
    const replaced = await make({
      key: 'k',
      onDuplicate: 'replace',
      delayMs: 60_000,
      data: { orderId: '2' },
    });
    assert.deepEqual([replaced.id, replaced.data, replaced.state], [later.id, { orderId: '2' }, 'scheduled']);
    const child = await make({
      after: later.id,
      runIf: 'ended',
      orderKey: 'o',
      jobTypeId: receipt.jobTypeId.toUpperCase(),
    });
    assert.deepEqual([child.state, child.after, child.orderKey], ['awaiting', later.id, 'o']);
  });

  it('schedules many in order, all or none', async () => {
    const { store } = await serve();
    const items = times(3, (n) => ({ orderId: `${n}` }));
    const bulk = (list) =>
      store.post('/jobs/bulk', { jobTypeId: receipt.jobTypeId, items: list, priority: 1 });
    await refuses(422, 'invalid_data', bulk([...items, {}]), /index 3.*"orderId" is required/);
    const { ids } = await answers(201, bulk(items));
    assert.deepEqual(await Promise.all(ids.map(async (id) => (await store.jobs.get(id)).data)), items);
    assert.deepEqual(await store.jobIds(), ids.toSorted());
  });

  it('names everything that is wrong with a request, and stores nothing', async () => {
    const { store } = await serve({ maxDataBytes: 100 });
    const post = (more) => store.post('/jobs', aReceipt(more));
    const { body } = await refuses(
      422,
      'invalid_request',
      post({ data: { orderId: 1001 }, delay: 5, priority: 1e4 }),
    );
    assert.deepEqual(body.errors.map((error) => error.field).sort(), [
      '/data/orderId',
      '/delay',
      '/priority',
    ]);
    assert.match(body.detail, /"\/delay" is not known \(use .*delayMs/);
    await refuses(422, 'invalid_request', store.post('/jobs'), /"\/jobTypeId" is required/);
    await refuses(422, 'invalid_request', store.post('/jobs', [aReceipt()]), /it must be an object/);
    await refuses(
      422,
      'invalid_request',
      store.post('/jobs?delayMs=5', aReceipt()),
      /"delayMs" is not known/,
    );
    await refuses(422, 'invalid_request', post({ jobTypeId: 'Send receipt' }), /must look like/);
    await refuses(422, 'invalid_option', post({ runAt: '2090-01-31T09:00' }), /offset/);
    await refuses(422, 'invalid_option', post({ runAt: '2090-01-31T09:00Z', delayMs: 1 }), /not both/);
    await refuses(422, 'unknown_parent', post({ after: '999999999' }));
    await refuses(422, 'unknown_job_type', post({ jobTypeId: randomUUID() }), /GET \/job-types/);
    await refuses(413, 'data_too_large', post({ data: { orderId: 'x'.repeat(100) } }));
    assert.deepEqual(await store.jobIds(), []);
  });

  it("offers a store's job types, and none that works for the whole platform", async () => {
    const { store } = await serve();
    await store.plugins.disable(sync);
    await store.jobs.schedule(sync);
    const { jobTypes } = await answers(200, store.get('/job-types'));
    assert.deepEqual(
      jobTypes.map(({ name, enabled }) => `${name} ${enabled}`),
      ['Billing true', 'Send receipt true', 'Supplier sync false', 'Sweep carts true'],
    );
    assert.deepEqual(
      jobTypes.map(({ heldJobs }) => heldJobs),
      [0, 0, 1, 0],
    );
    assert.deepEqual(jobTypes[1].dataSchema, receipt.dataSchema);
    await refuses(422, 'unknown_job_type', store.post('/jobs', { jobTypeId: platformWide.jobTypeId }));
  });

  it('lists jobs by page, state, type, time, parent and a value in their data', async () => {
    const { store } = await serve();
    const ids = await store.jobs.scheduleMany(
      receipt,
      times(5, (n) => ({ orderId: `order-${n}` })),
    );
    const child = await store.jobs.schedule(sync, {}, { after: ids[1] });
    await store.jobs.cancel(ids[0]);
    const found = async (query) =>
      (await answers(200, store.get(`/jobs?${query}`))).jobs.map((job) => job.id);

    const paged = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await answers(200, store.get(`/jobs?limit=2&cursor=${cursor}`));
      paged.push(...page.jobs.map((job) => job.id));
      cursor = page.next;
    }
    assert.deepEqual(paged, [ids[0], child, ...ids.slice(1).reverse()]);
    assert.deepEqual(await found('state=cancelled,awaiting'), [ids[0], child]);
    assert.deepEqual(await found('state=cancelled&state=awaiting&state=awaiting'), [ids[0], child]);
    assert.deepEqual(await found(`jobTypeId=${sync.jobTypeId}`), [child]);
    assert.deepEqual(await found(`after=${ids[1]}`), [child]);
    assert.deepEqual(await found('search=ORDER-3'), [ids[3]]);
    assert.deepEqual(await found('search=%00'), []);
    assert.deepEqual(await found('from=2020-01-31T09:00+01:00&until=2090-01-31 09:00:00.5+0100'), paged);
    assert.deepEqual(await found('until=2020-01-31T09:00Z'), []);
    await refuses(422, 'invalid_request', store.get('/jobs?state=done'), /"state" must be one of scheduled/);
    await refuses(422, 'invalid_request', store.get('/jobs?limit=201&status=failed'), /"status".*"limit"/);
    await refuses(422, 'invalid_option', store.get('/jobs?cursor=x'));
  });

  it('cancels and retries, and records each change once', async () => {
    const { store } = await serve();
    const id = await store.jobs.schedule(receipt, { orderId: '1' }, { delayMs: 3_600_000 });
    const change = async (action) => (await answers(200, store.post(`/jobs/${id}/${action}`))).state;
    assert.equal(await change('retry'), 'enqueued');
    assert.deepEqual(await Promise.all([change('cancel'), change('cancel')]), ['cancelled', 'cancelled']);
    assert.equal(await change('retry'), 'enqueued');
    assert.deepEqual(
      (await store.audit()).map(({ actor, action, subject, before }) => [
        actor,
        action,
        subject,
        before.state,
      ]),
      [
        ['Warehouse (API)', 'job.run', `Send receipt #${id}`, 'scheduled'],
        ['Warehouse (API)', 'job.cancel', `Send receipt #${id}`, 'enqueued'],
        ['Warehouse (API)', 'job.retry', `Send receipt #${id}`, 'cancelled'],
      ],
    );
  });

  it('says where a search matched, how far it reached and how many jobs it found', async () => {
    const { store } = await serve();
    const ids = await store.jobs.scheduleMany(
      receipt,
      ['1100', 'SO-1100', '11100'].map((orderId) => ({ orderId })),
    );
    const { jobs, searchedIn, count } = await answers(200, store.get('/jobs?search=1100&limit=1&count=true'));
    assert.deepEqual(
      [jobs[0].id, jobs[0].matches, searchedIn, count],
      [
        ids[1],
        [{ place: 'data', field: 'orderId', before: 'SO-', text: '1100', after: '' }],
        'everything',
        { value: 2, isExact: true },
      ],
    );
    assert.deepEqual((await answers(200, store.get('/jobs?search=1100&searchIn=lookupFields'))).jobs, []);
  });

  it('cancels many jobs at once, each with its audit entry or not at all', async () => {
    const { store, sql } = await serve();
    const [kept, ...ids] = await store.jobs.scheduleMany(
      receipt,
      times(11, () => ({ orderId: '1' })),
    );
    await Promise.all([...ids, ...ids].map((id) => answers(200, store.post(`/jobs/${id}/cancel`))));
    const subjects = (await store.audit()).map(({ subject }) => subject);
    assert.deepEqual(subjects.sort(), ids.map((id) => `Send receipt #${id}`).sort());

    await sql('ALTER TABLE storejobs.audit_trail ADD CONSTRAINT refuse CHECK (false) NOT VALID');
    const { status } = await store.post(`/jobs/${kept}/cancel`);
    await sql('ALTER TABLE storejobs.audit_trail DROP CONSTRAINT refuse');
    assert.deepEqual([status, (await store.jobs.get(kept)).state], [500, 'enqueued']);
  });

  it('cancels a running job', async () => {
    const { store } = await serve({ start: true });
    const id = await store.jobs.schedule(sync, { act: 'hang' });
    await inState(store.jobs, id, 'processing');
    assert.deepEqual(await answers(200, store.post(`/jobs/${id}/cancel`)), {
      id,
      state: 'processing',
      stopRequested: true,
      undoing: null,
    });
    await inState(store.jobs, id, 'cancelled');
  });

  it('masks secrets wherever a job has repeated them, and shows no stack trace', async () => {
    const { store } = await serve({ start: true });
    const apiKey = 'hush hush/1';
    const ids = await store.jobs.scheduleMany(sync, [
      { apiKey, pin: '7' },
      { apiKey, act: 'fail' },
      { apiKey: '55667788' },
    ]);
    await Promise.all(ids.map((id, n) => inState(store.jobs, id, n === 1 ? 'failed' : 'succeeded')));
    const jobs = await Promise.all(ids.map((id) => answers(200, store.get(`/jobs/${id}`))));
    assert.deepEqual(jobs[0].data, { apiKey: '••••', pin: '••••' });
    assert.deepEqual(jobs[0].result, {
      calls: ['https://supplier.example/?key=••••'],
      pin: '••••',
      number: 0,
    });
    assert.equal(jobs[1].error, 'The supplier refused ••••');
    const list = await answers(200, store.get('/jobs'));
    assert.doesNotMatch(JSON.stringify([jobs, list]), /hush|55667788|support\.ts/);
    assert.deepEqual((await answers(200, store.get('/jobs?search=hush'))).jobs, []);
  });

  it("treats another store's job as one that never was", async () => {
    const { store, other } = await serve();
    const id = await other.jobs.schedule(receipt, { orderId: '1' }, { delayMs: 3_600_000 });
    for (const each of [id, '999999999', '1'.repeat(30), 'x', '%00', '%E0%A4%A']) {
      await refuses(404, 'unknown_job', store.get(`/jobs/${each}?explain=true`), /^This store has no job/);
      await refuses(404, 'unknown_job', store.post(`/jobs/${each}/cancel`));
      await refuses(404, 'unknown_job', store.post(`/jobs/${each}/retry`));
    }
    await refuses(422, 'unknown_parent', store.post('/jobs', aReceipt({ after: id })));
    assert.deepEqual((await answers(200, store.get(`/jobs?search=${id}`))).jobs, []);
    assert.equal((await other.jobs.get(id)).state, 'scheduled');
    assert.deepEqual([await store.audit(), await other.audit()], [[], []]);
  });
});
