import assert from 'node:assert/strict';
import { JobContext, JobSchedule, NonRetryableError, RetryLaterError } from 'storejobs';
import { runJob } from 'storejobs/testing';
import { SampleDynamicJob } from '../../plugins/sample-dynamic-job/index.js';
import { aborted, defineJob, defineRecurring, rejectsWith } from '../support/platform.js';
import { useTestPlatforms } from '../support/test-kit.js';

const SAMPLE = new SampleDynamicJob().jobTypeId;
const throwing = (error, more = {}) => defineJob(() => Promise.reject(error), more);

/** Calls that the platform refuses. */
const MISTAKES = [
  ({ jobs }) => jobs.schedule(SampleDynamicJob, {}),
  ({ jobs }) => jobs.schedule(SampleDynamicJob, { Id: 1 }),
  ({ jobs }) => jobs.schedule(SampleDynamicJob, { Id: 'x'.repeat(300_000) }),
  ({ jobs }) => jobs.schedule(SampleDynamicJob, { Id: '1' }, { delay: 5 }),
  ({ jobs }) => jobs.schedule(SampleDynamicJob, { Id: '1' }, { onDuplicate: 'replace' }),
  ({ jobs }) => jobs.scheduleMany(SampleDynamicJob, [{ Id: '1' }, {}]),
  ({ jobs }) => jobs.scheduleMany(SampleDynamicJob, { Id: '1' }),
  ({ jobs }) => jobs.batch((batch) => void batch.schedule(SampleDynamicJob, { Id: '1' }, { key: 'k' })),
  ({ jobs }) => jobs.batch(() => {}, { name: '' }),
  ({ jobs }) => jobs.cancelByKey(SampleDynamicJob, ''),
  ({ schedules }) => schedules.addOrUpdate('', SampleDynamicJob, JobSchedule.daily('07:00'), { Id: '1' }),
  ({ events }) => events.publish('a\nb'),
  ({ events }) => events.publish('a', { n: 1 }),
  ({ eventLog }) => eventLog.write('Hello', { eventType: 'Info' }),
  ({ checkpoint }) => checkpoint.save(undefined),
  async ({ progress }) => progress(NaN),
];

describe('runJob', () => {
  const open = useTestPlatforms();

  it('gives the result, and all that the job did', async () => {
    const job = defineJob(async ({ jobs, schedules, events, eventLog, log, progress, checkpoint }) => {
      const data = { Id: '1' };
      const afterBatch = await jobs.batch((batch) => batch.schedule(SampleDynamicJob, data), { name: 'All' });
      data.Id = '2';
      await jobs.schedule(SAMPLE, data, { afterBatch, delayMs: 5 });
      await jobs.cancelByKey(SampleDynamicJob, 'cart');
      await schedules.addOrUpdate('daily', SampleDynamicJob, JobSchedule.daily('7am'), data);
      await events.publish('order.paid', data, { headers: { by: 'card' } });
      await eventLog.write('Done', { eventType: 'Warning' });
      log('A line');
      progress(50);
      await checkpoint.save({ row: 7 });
      return { at: new Date(0) };
    });
    assert.deepEqual(await runJob(job), {
      state: 'succeeded',
      result: { at: '1970-01-01T00:00:00.000Z' },
      error: undefined,
      retryInMs: undefined,
      steps: [],
      files: {},
      runs: 1,
      elapsedMs: 0,
      batches: [{ id: '1001', options: { name: 'All' } }],
      scheduled: [
        {
          id: '1002',
          jobTypeId: SAMPLE,
          name: 'Sample dynamic job',
          data: { Id: '1' },
          options: {},
          batchId: '1001',
        },
        {
          id: '1003',
          jobTypeId: SAMPLE,
          name: SAMPLE,
          data: { Id: '2' },
          options: { afterBatch: '1001', delayMs: 5 },
          batchId: undefined,
        },
      ],
      cancelled: [{ jobTypeId: SAMPLE, key: 'cart' }],
      schedules: [
        { id: 'daily', jobTypeId: SAMPLE, schedule: JobSchedule.daily('07:00'), data: { Id: '2' } },
      ],
      published: [
        { exchange: 'default', routingKey: 'order.paid', headers: { by: 'card' }, data: { Id: '2' } },
      ],
      eventLog: [{ message: 'Done', category: 'General', eventType: 'Warning' }],
      logs: ['A line'],
      progress: [{ done: 50, total: 100, message: undefined }],
      checkpoints: [{ row: 7 }],
    });
  });

  it('puts the job in the situation that the test describes', async () => {
    const job = defineJob(
      async ({ getTenant, attempt, scheduledAt, event, parent, context, checkpoint, services }) => [
        (await getTenant()).timeZone,
        attempt,
        scheduledAt,
        event.headers,
        parent,
        context,
        await checkpoint.load(),
        services.rate,
      ],
      { subscriptions: [{ topic: 'order.*' }] },
    );
    const { result } = await runJob(
      job,
      {},
      {
        tenant: { timeZone: 'Asia/Tokyo' },
        attempt: 3,
        scheduledAt: '2030-01-01T09:00+09:00',
        event: { routingKey: 'order.paid', headers: { by: 'card' } },
        parent: { result: [1] },
        context: { user: 'u' },
        checkpoint: 7,
        services: { rate: 2 },
      },
    );
    const parent = { id: '1', state: 'succeeded', result: [1] };
    assert.deepEqual(result, [
      'Asia/Tokyo',
      3,
      '2030-01-01T00:00:00.000Z',
      { by: 'card' },
      parent,
      { user: 'u' },
      7,
      2,
    ]);
    await rejectsWith(
      'unroutable',
      runJob(job, {}, { event: { routingKey: 'order.eu.paid' } }),
      /would not get/,
    );
  });

  it('says what the platform would do about an error', async () => {
    const error = new Error('Down');
    const retry = { maxAttempts: 3, delayMs: (attempt) => attempt * 1000 };
    const inProcess = defineRecurring(JobSchedule.everyMinutes(1), () => Promise.reject(error), {
      supportedContext: JobContext.InProcess,
    });
    const runs = await Promise.all([
      runJob(throwing(error, { retry }), {}, { attempt: 2 }),
      runJob(throwing(error, { retry }), {}, { attempt: 3 }),
      runJob(throwing(new NonRetryableError('No'))),
      runJob(throwing(new RetryLaterError(500), { retry }), {}, { attempt: 3 }),
      runJob(inProcess),
    ]);
    assert.equal(runs[0].error, error);
    assert.deepEqual(
      runs.map(({ state, retryInMs }) => retryInMs ?? state),
      [2000, 'failed', 'failed', 500, 'failed'],
    );
  });

  it('times a job out, gives up on one that ignores that, and cancels', async () => {
    const waiting = ({ signal }) => aborted(signal);
    const runs = await Promise.all([
      runJob(defineJob(waiting, { timeoutMs: 5 })),
      runJob(
        defineJob(() => new Promise(() => {})),
        {},
        { timeoutMs: 5, abortGraceMs: 5 },
      ),
      runJob(defineJob(waiting), {}, { signal: AbortSignal.abort() }),
    ]);
    assert.deepEqual(
      runs.map(({ state, error }) => `${state} ${error.code}`),
      ['scheduled job_timed_out', 'failed job_timed_out', 'cancelled job_cancelled'],
    );
  });

  it("refuses bad plugins, data and options, and fails a job on an event's bad data", async () => {
    await rejectsWith(
      'invalid_plugin',
      runJob(defineJob(undefined, { jobTypeId: '1' })),
      /a UUID of its own/,
    );
    await rejectsWith('invalid_plugin', runJob(SAMPLE), /a job's class or object/);
    await rejectsWith('invalid_data', runJob(SampleDynamicJob), /"Id" is required/);
    await rejectsWith('invalid_option', runJob(defineJob(), {}, { service: {} }), /no option 'service'/);
    const subscriber = defineJob(undefined, {
      subscriptions: [{ topic: '#' }],
      dataSchema: new SampleDynamicJob().dataSchema,
    });
    const { state, error } = await runJob(subscriber, {}, { event: { routingKey: 'any' } });
    assert.deepEqual([state, error.code], ['failed', 'invalid_data']);
  });

  it("refuses a job's mistaken calls in the platform's own words", async () => {
    const job = defineJob((jobData) =>
      Promise.all(MISTAKES.map((call) => call(jobData).then(() => 'accepted', String))),
    );
    const kit = await open({ plugins: [job, SampleDynamicJob] });
    const run = await runJob(job);
    assert.deepEqual(run.result, await kit.store.jobs.request(job));
    assert.ok(!run.result.includes('accepted'));
    assert.deepEqual([run.scheduled, run.batches, run.published], [[], [], []]);
  });

  it('answers from stubs, and without one rejects even if the job catches the error', async () => {
    const job = defineJob(({ jobs }) => jobs.request(SampleDynamicJob, { Id: '4' }).catch(() => 'fallback'));
    const stubs = { jobs: { request: (_job, { Id }) => Id * 2 } };
    assert.equal((await runJob(job, {}, { stubs })).result, 8);
    await rejectsWith('needs_database', runJob(job), /called jobs\.request.*stubs: \{ jobs: \{ request/);
  });

  it('counts work in a transaction only if that commits', async () => {
    const { knex } = await open();
    const job = defineJob(({ data, events, complete }) =>
      knex.transaction(async (outer) => {
        await outer.transaction((transaction) => events.publish('paid', {}, { transaction }));
        await complete(outer, 'Paid');
        if (data.fails) throw new NonRetryableError('Declined');
      }),
    );
    const summary = ({ state, result, published }) => [state, result, published.length];
    assert.deepEqual(summary(await runJob(job)), ['succeeded', 'Paid', 1]);
    assert.deepEqual(summary(await runJob(job, { fails: 'yes' })), ['failed', undefined, 0]);
  });
});
