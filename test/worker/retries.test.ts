import assert from 'node:assert/strict';
import { NonRetryableError } from '../../platform/index.js';
import { aborted, defineJob, gate, inState, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const alwaysFails = ({ attempt }) => {
  throw new Error(`Attempt ${attempt} failed`);
};

describe('a job that fails', () => {
  const open = usePlatforms();

  it('is tried again until it succeeds, and each error is kept', async () => {
    const waits = [];
    const job = defineJob((jobData) => (jobData.attempt < 3 ? alwaysFails(jobData) : 'done'), {
      retry: { delayMs: (attempt, error) => waits.push([attempt, error.message]) },
    });
    const { jobs, logger } = await open({ plugins: [job], start: true });
    const done = await inState(jobs, await jobs.schedule(job), 'succeeded');

    assert.deepEqual([done.attempts, done.result, done.error], [3, 'done', undefined]);
    const expected = [1, 2].map((attempt) => [attempt, `Attempt ${attempt} failed`]);
    assert.deepEqual(
      done.errors.map(({ attempt, message }) => [attempt, message]),
      expected,
    );
    assert.deepEqual(waits, expected);
    assert.match(done.errors[0].stack, /retries\.test/);
    assert.deepEqual(
      logger.lines.map(({ level, tenantId, jobId }) => [level, tenantId, jobId]),
      [['warn', 'acme', done.id]],
    );
  });

  it('gets 10 attempts by default, and a job can override the global policy', async () => {
    const [plain, own] = [defineJob(alwaysFails), defineJob(alwaysFails, { retry: { maxAttempts: 2 } })];
    const { jobs } = await open({ plugins: [plain, own], retry: { delayMs: 0 }, start: true });
    const failed = await inState(jobs, await jobs.schedule(plain), 'failed');
    assert.deepEqual([failed.attempts, failed.errors.length, failed.error], [10, 10, 'Attempt 10 failed']);
    assert.equal((await inState(jobs, await jobs.schedule(own), 'failed')).attempts, 2);
  });

  it('waits out a backoff by default, which retry cuts short', async () => {
    const job = defineJob(alwaysFails);
    const { jobs } = await open({ plugins: [job], start: true });
    const id = await jobs.schedule(job);
    const waiting = await inState(jobs, id, 'scheduled');
    const waitMs = waiting.scheduledAt - waiting.errors.at(-1).at;
    assert.ok(waitMs >= 999, `${waitMs} ms`);
    assert.match(waiting.error, /^Attempt \d failed$/);

    await until(async () => (await jobs.retry(id)) && (await jobs.get(id)).attempts >= 6);
  });

  it('fails at once on an error that forbids a retry, also from another copy of the package', async () => {
    const job = defineJob(({ data }) => {
      throw data.own
        ? new NonRetryableError('No such order')
        : Object.assign(new Error('No such order'), { retryable: false });
    });
    const { jobs } = await open({ plugins: [job], start: true });
    for (const data of [{ own: 'yes' }, {}]) {
      const failed = await inState(jobs, await jobs.schedule(job, data), 'failed');
      assert.deepEqual([failed.attempts, failed.error], [1, 'No such order']);
    }
  });

  it('gets a fresh allowance of attempts from retry, but a job that succeeded does not', async () => {
    const job = defineJob((jobData) => (jobData.attempt < 4 ? alwaysFails(jobData) : 'done'), {
      retry: { maxAttempts: 2, delayMs: 0 },
    });
    const { jobs } = await open({ plugins: [job], start: true });
    const id = await jobs.schedule(job);
    await inState(jobs, id, 'failed');
    assert.deepEqual(await Promise.all([jobs.retry(id), jobs.retry('999')]), [true, false]);
    const done = await inState(jobs, id, 'succeeded');
    assert.deepEqual([done.attempts, done.errors.length], [4, 3]);
    assert.equal(await jobs.retry(id), false);
  });

  it('overflows nothing with a huge or broken backoff, timeout or delay', async () => {
    const delays = {
      infinite: () => Infinity,
      huge: () => 1e300,
      broken: () => assert.fail(),
      text: () => 'soon',
    };
    const plugins = Object.values(delays).map((delayMs) => defineJob(alwaysFails, { retry: { delayMs } }));
    const { opened, open: finish } = gate();
    const patient = defineJob(({ signal }) => opened.then(() => signal.aborted), { timeoutMs: 2 ** 40 });
    const hasty = defineJob(({ signal }) => aborted(signal), { timeoutMs: 10, retry: { maxAttempts: 1 } });
    const { jobs } = await open({ plugins: [...plugins, patient, hasty], start: true });

    const years = [];
    for (const job of plugins) {
      const { scheduledAt } = await inState(jobs, await jobs.schedule(job), 'scheduled');
      years.push(Math.round((scheduledAt - Date.now()) / (365.25 * 86_400_000)));
    }
    assert.deepEqual(years.map(Math.abs), [100, 100, 0, 0]);
    const far = await jobs.schedule(patient, {}, { delayMs: 2 ** 32 });
    const running = await jobs.schedule(patient);
    await inState(jobs, running, 'processing');
    // A timer that had overflowed would have fired before this job's.
    await inState(jobs, await jobs.schedule(hasty), 'failed');
    finish();
    assert.equal((await inState(jobs, running, 'succeeded')).result, false);
    assert.equal((await jobs.get(far)).state, 'scheduled');
  });

  it('has whatever it threw or returned recorded, cleaned and capped, beside untouched neighbours', async () => {
    const cycle = { big: 10n ** 20n };
    cycle.self = cycle;
    const hostile = new Proxy(
      {},
      {
        get: (_, name) => (name === 'then' ? undefined : assert.fail('Do not read me')),
        ownKeys: () => assert.fail('Do not read me'),
      },
    );
    const values = {
      plain: 'fine',
      nothing: null,
      awkward: 'NUL \0 half \ud800 line\nbreak',
      cycle,
      hostile,
      huge: 'x'.repeat(5_000_000),
      symbol: Symbol('odd'),
    };
    const job = defineJob(
      ({ data }) => (data.throws ? Promise.reject(values[data.name]) : values[data.name]),
      {
        retry: { maxAttempts: 1 },
      },
    );
    const { jobs, platform } = await open({ plugins: [job] });
    const names = Object.keys(values);
    const returning = await jobs.scheduleMany(
      job,
      names.map((name) => ({ name })),
    );
    const throwing = await jobs.scheduleMany(
      job,
      names.map((name) => ({ name, throws: 'yes' })),
    );
    await platform.start();

    const results = {};
    const errors = {};
    for (const [index, name] of names.entries()) {
      results[name] = (await inState(jobs, returning[index], 'succeeded')).result;
      errors[name] = (await inState(jobs, throwing[index], 'failed')).error;
    }
    assert.deepEqual([results.plain, results.nothing, results.awkward], ['fine', null, values.awkward]);
    assert.deepEqual(results.cycle, { big: '100000000000000000000', self: '[Circular]' });
    assert.match(results.hostile.$unstored, /could not be turned into JSON/);
    assert.match(results.huge.$unstored, /5000002 bytes/);
    assert.deepEqual([errors.plain, errors.nothing, errors.symbol], ['fine', 'null', 'Symbol(odd)']);
    assert.equal(errors.awkward, 'NUL \ufffd half \ufffd line\nbreak');
    assert.match(errors.hostile, /could not be read/);
    assert.equal(errors.huge.length, 2000);
  });

  it('has the values of secret fields masked in its errors and in the log', async () => {
    const job = defineJob(
      ({ data }) =>
        Promise.reject(new NonRetryableError(`Bad key ${encodeURIComponent(data.key)} for ${data.shop}`)),
      {
        secretFields: ['key'],
      },
    );
    const { jobs, logger } = await open({ plugins: [job], start: true });
    const failed = await inState(
      jobs,
      await jobs.schedule(job, { key: 'sk/12345', shop: 'north' }),
      'failed',
    );
    assert.equal(failed.error, 'Bad key •••• for north');
    assert.doesNotMatch(JSON.stringify([failed.errors, logger.lines]), /sk(\/|%2F)12345/);
  });
});
