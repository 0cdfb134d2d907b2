import assert from 'node:assert/strict';
import { aborted, defineJob, gate, inState, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

describe('timeouts', () => {
  const open = usePlatforms();

  it('abort the signal, and start no retry until the attempt has returned', async () => {
    const steps = [];
    const [timedOut, mayReturn] = [gate(), gate()];
    const job = defineJob(
      async ({ signal, attempt }) => {
        steps.push(`start ${attempt}`);
        if (attempt > 1) return;
        await aborted(signal);
        timedOut.open();
        await mayReturn.opened;
        steps.push(signal.reason.code);
      },
      { timeoutMs: 30, retry: { delayMs: 0 } },
    );
    const other = defineJob();
    const { jobs } = await open({ plugins: [job, other], start: true });
    const id = await jobs.schedule(job);
    await timedOut.opened;
    // Outcomes are written in order, so one for the attempt would be on record before this job's.
    await inState(jobs, await jobs.schedule(other), 'succeeded');
    assert.deepEqual((await jobs.get(id)).errors, []);
    mayReturn.open();
    const done = await inState(jobs, id, 'succeeded');
    assert.deepEqual(steps, ['start 1', 'job_timed_out', 'start 2']);
    assert.deepEqual(
      done.errors.map(({ message }) => message),
      ['The job timed out after 30 ms.'],
    );
  });

  it('fail a job that ignores its signal, free its slot, and disregard its late return', async () => {
    const { opened, open: release } = gate();
    const deaf = defineJob(() => opened);
    const next = defineJob();
    const options = { plugins: [deaf, next], timeoutMs: 30, abortGraceMs: 50, start: { concurrency: 1 } };
    const { jobs } = await open(options);
    const id = await jobs.schedule(deaf);

    const failed = await inState(jobs, id, 'failed');
    assert.match(failed.error, /timed out after 30 ms.*ignored its signal/);
    assert.deepEqual([failed.attempts, failed.errors[0].code], [1, 'job_timed_out']);
    release('late');
    await inState(jobs, await jobs.schedule(next), 'succeeded');
    assert.deepEqual(await jobs.get(id), failed);
  });
});

describe('cancel', () => {
  const open = usePlatforms();

  it('ends a waiting job at once, and retry brings it back', async () => {
    const job = defineJob(() => 'ran');
    const { jobs, platform } = await open({ plugins: [job] });
    const ids = [
      await jobs.schedule(job, {}, { priority: 3 }),
      await jobs.schedule(job, {}, { delayMs: 1e6 }),
    ];
    for (const id of ids) {
      assert.deepEqual([await jobs.cancel(id), await jobs.cancel(id)], [true, false]);
      assert.equal((await jobs.get(id)).state, 'cancelled');
    }
    await platform.start();
    assert.equal(await jobs.retry(ids[1]), true);
    assert.equal((await inState(jobs, ids[1], 'succeeded')).attempts, 1);
    assert.equal(await jobs.cancel(ids[1]), false);
    assert.equal((await jobs.get(ids[0])).attempts, 0);
  });

  it("aborts a running job's signal from another process, and the job is not retried", async () => {
    let reason;
    const job = defineJob(async ({ signal }) => {
      await aborted(signal);
      reason = signal.reason.code;
      signal.throwIfAborted();
    });
    const { database } = await open({ plugins: [job], start: true });
    const { jobs } = await open({ database });
    const id = await jobs.schedule(job);
    await inState(jobs, id, 'processing');
    assert.equal(await jobs.cancel(id), true);
    assert.equal((await inState(jobs, id, 'cancelled')).attempts, 1);
    assert.equal(reason, 'job_cancelled');
  });

  it('tells the truth about jobs that are moving between stages', async () => {
    const job = defineJob(({ attempt }) => (attempt < 4 ? Promise.reject(new Error('Again')) : undefined), {
      retry: { delayMs: (attempt) => attempt - 1 },
    });
    const { jobs } = await open({ plugins: [job], start: true });
    const race = async (n) => {
      const id = await jobs.schedule(job, {}, { delayMs: n % 3 });
      for (let look = 0; look < n % 17; look += 1)
        assert.ok(await jobs.get(id), 'A moving job was not found');
      await inState(jobs, id, (await jobs.cancel(id)) ? 'cancelled' : 'succeeded');
    };
    await Promise.all(
      Array.from({ length: 6 }, async (_, caller) => {
        for (let n = caller; n < 150; n += 6) await race(n);
      }),
    );
  });

  it('is the first step of delete, which leaves nothing of a job that is not running', async () => {
    const job = defineJob(({ data, signal }) =>
      data.hangs ? aborted(signal) : Promise.reject(new Error('No')),
    );
    const { jobs, sql } = await open({ plugins: [job], retry: { delayMs: 1e6 }, start: true });
    const retrying = await jobs.schedule(job);
    const running = await jobs.schedule(job, { hangs: 'yes' });
    await inState(jobs, retrying, 'scheduled');
    await inState(jobs, running, 'processing');

    assert.equal(await jobs.delete(retrying), true);
    await until(() => jobs.delete(running));
    assert.deepEqual([await jobs.get(retrying), await jobs.get(running)], [undefined, undefined]);
    assert.deepEqual(await sql('SELECT * FROM storejobs.attempt_errors'), []);
  });
});
