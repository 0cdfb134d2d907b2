import assert from 'node:assert/strict';
import { RetryLaterError } from '../../platform/index.js';
import { aborted, defineJob, gate, inState, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

describe('a long job', () => {
  const open = usePlatforms();

  it('shows its progress while it runs, and keeps its log lines with secrets masked', async () => {
    const { opened, open: finish } = gate();
    const job = defineJob(
      async ({ progress, log, data }) => {
        log(`Signing in with ${data.token}`);
        for (let row = 1; row <= 50_000; row += 1) progress(row, 100_000, 'Importing');
        await opened;
        progress(100);
        log('Done');
      },
      { secretFields: ['token'] },
    );
    const { jobs } = await open({ plugins: [job], start: true });
    const id = await jobs.schedule(job, { token: 'hunter22' });
    assert.deepEqual(await until(async () => (await jobs.get(id)).progress), {
      done: 50_000,
      total: 100_000,
      message: 'Importing',
    });
    finish();
    const { progress, logs } = await inState(jobs, id, 'succeeded');
    assert.deepEqual(progress, { done: 100, total: 100 });
    assert.deepEqual(
      logs.map(({ attempt, message }) => [attempt, message]),
      [
        [1, 'Signing in with ••••'],
        [1, 'Done'],
      ],
    );
  });

  it('resumes from its checkpoint after a deploy', async () => {
    const rows = [];
    const job = defineJob(async ({ checkpoint, signal }) => {
      const from = (await checkpoint.load())?.next ?? 0;
      for (let row = from; row < 6; row += 1) {
        rows.push(row);
        if (row === 3) await aborted(signal);
        await checkpoint.save({ next: row + 1 });
        signal.throwIfAborted();
      }
      return from;
    });
    const { jobs, database } = await open({ plugins: [job] });
    const old = await open({ database, plugins: [job], start: true });
    const id = await jobs.schedule(job);
    await until(() => rows.length === 4);
    await old.platform.stop({ timeoutMs: 2000 });

    await open({ database, plugins: [job], start: true });
    const done = await inState(jobs, id, 'succeeded');
    assert.deepEqual([done.result, done.attempts, rows], [4, 1, times(6, (n) => n)]);
  });

  it('is refused a checkpoint that could not be read back whole', async () => {
    const job = defineJob(({ checkpoint }) =>
      Promise.all(
        [undefined, 'x'.repeat(300_000)].map((value) => checkpoint.save(value).catch(({ code }) => code)),
      ),
    );
    const { jobs } = await open({ plugins: [job], start: true });
    assert.deepEqual((await inState(jobs, await jobs.schedule(job), 'succeeded')).result, [
      'invalid_data',
      'data_too_large',
    ]);
  });

  it('can put itself back for later without using an attempt', async () => {
    const attempts = [];
    const job = defineJob(
      ({ attempt }) => {
        attempts.push(attempt);
        if (attempts.length < 4)
          throw new RetryLaterError(attempts.length < 3 ? 5 : new Date('2100-01-01T00:00Z'));
      },
      { retry: { maxAttempts: 1 } },
    );
    const { jobs } = await open({ plugins: [job], start: true });
    const id = await jobs.schedule(job);
    await until(async () => (await jobs.whyWaiting(id))?.until > new Date('2099-12-31'));
    await jobs.retry(id);
    const done = await inState(jobs, id, 'succeeded');
    assert.deepEqual([attempts, done.attempts, done.errors], [[1, 1, 1, 1], 1, []]);
    assert.throws(() => new RetryLaterError(Number('soon')), { code: 'invalid_option' });
  });
});

describe('RetryLaterError', () => {
  const secondsFor = (header) => new RetryLaterError(header).retryLaterMs / 1000;

  it('takes a Retry-After header as it comes', () => {
    assert.deepEqual(['120', ' 2.5 ', '0', '1800000000'].map(secondsFor), [120, 2.5, 1, 86_400]);
    for (const header of [null, undefined, '', 'soon', 'in 5', '-1', '99:99:99'])
      assert.equal(secondsFor(header), 60, header);
    assert.equal(secondsFor('Sun, 06 Nov 1994 08:49:37 GMT'), 1);
    assert.throws(() => new RetryLaterError(new Headers()), { code: 'invalid_option' });
  });

  it("reads each form of an HTTP date in GMT, whatever the process's zone", () => {
    const { now } = Date;
    const { TZ } = process.env;
    try {
      Date.now = () => Date.parse('2031-03-09T08:00Z');
      process.env.TZ = 'Asia/Tokyo';
      const dates = [
        'Sun, 09 Mar 2031 08:10:00 GMT',
        'Sunday, 09-Mar-31 08:10:00 GMT',
        'Sun Mar  9 08:10:00 2031',
      ];
      assert.deepEqual(dates.map(secondsFor), [600, 600, 600]);
    } finally {
      Date.now = now;
      if (TZ === undefined) delete process.env.TZ;
      else process.env.TZ = TZ;
    }
  });
});

describe('a job that completes in its own transaction', () => {
  const open = usePlatforms();

  /** The job pays out, completes, and around that does what the test says. */
  async function openPayouts({
    before = async (_jobData) => {},
    inside = (_jobData) => {},
    after = () => {},
  }) {
    const codes = [];
    const next = defineJob(({ parent }) => parent.result);
    const job = defineJob(async (jobData) => {
      await before(jobData);
      await opened.platform.knex.transaction(async (transaction) => {
        await transaction('payouts').insert({ attempt: jobData.attempt });
        await jobData.complete(transaction, 'paid').catch(({ code }) => codes.push(code));
        inside(jobData);
      });
      after();
      return 'ignored';
    });
    const opened = await open({ plugins: [job, next], retry: { delayMs: 0 }, start: true });
    await opened.sql('CREATE TABLE payouts (attempt int)');
    const id = await opened.jobs.schedule(job);
    const payouts = async () => (await opened.sql('SELECT attempt FROM payouts')).map((row) => row.attempt);
    return { ...opened, id, codes, payouts, next };
  }

  it('succeeds with its writes, and only with them, whatever it does afterwards', async () => {
    const { jobs, id, payouts, next } = await openPayouts({
      inside: ({ attempt }) => assert.notEqual(attempt, 1),
      after: () => assert.fail('Too late to matter'),
    });
    const child = await jobs.schedule(next, {}, { after: id });
    assert.equal((await inState(jobs, child, 'succeeded')).result, 'paid');
    const done = await jobs.get(id);
    assert.deepEqual(
      [done.state, done.attempts, done.errors.length, await payouts()],
      ['succeeded', 2, 1, [2]],
    );
  });

  it('cannot commit once another worker has the job, even if it swallows the error', async () => {
    const { opened: resumed, open: resume } = gate();
    let runs = 0;
    const { jobs, id, payouts, codes, sql } = await openPayouts({
      before: async () => ((runs += 1) === 1 ? resumed : undefined),
    });
    await until(() => runs === 1);
    await sql('SELECT storejobs.retire_node(id, false) FROM storejobs.nodes');
    await inState(jobs, id, 'succeeded');
    resume();
    await until(() => codes.length > 0);
    assert.deepEqual([codes, await payouts()], [['job_lost'], [1]]);
  });

  it('cannot commit once it has been cancelled', async () => {
    const { jobs, id, payouts, codes } = await openPayouts({ before: ({ signal }) => aborted(signal) });
    await inState(jobs, id, 'processing');
    await jobs.cancel(id);
    await inState(jobs, id, 'cancelled');
    assert.deepEqual([codes, await payouts()], [['job_lost'], []]);
  });
});
