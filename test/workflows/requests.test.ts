import assert from 'node:assert/strict';
import { useNodeProcesses } from '../support/node-process.js';
import { aborted, defineJob, inState, rejectsWith, times, usePlatforms } from '../support/platform.js';
import { SCRIPTED } from '../support/scripted-job.js';
import { until } from '../support/until.js';

describe('request and reply', () => {
  const open = usePlatforms();
  const startNode = useNodeProcesses();

  it('returns the result from another process, woken by notification', async () => {
    const { jobs, database } = await open({ pollIntervalMs: 3_600_000 });
    const node = await startNode({
      database,
      plugins: new URL('../support/scripted-job.ts', import.meta.url),
    });
    const replies = await Promise.all(
      times(20, (n) => jobs.request(SCRIPTED, { act: 'sleep', ms: `${n * 10}` })),
    );
    assert.deepEqual(new Set(replies), new Set([node.child.pid]));
  });

  it("rejects with the job's error, its cancellation, or a result that could not be kept", async () => {
    const job = defineJob(({ data, signal }) => {
      if (data.act === 'fail') throw new Error('No such address');
      return data.act === 'hang' ? aborted(signal) : 'x'.repeat(300_000);
    });
    const { jobs, sql } = await open({ plugins: [job], retry: { maxAttempts: 2, delayMs: 0 }, start: true });
    const error = await jobs.request(job, { act: 'fail' }).catch((thrown) => thrown);
    assert.deepEqual([error.code, error.message], ['request_failed', 'No such address']);
    assert.equal((await jobs.get(error.jobId)).attempts, 2);
    await rejectsWith('request_failed', jobs.request(job), /limit is 262144/);

    const cancelled = rejectsWith('request_failed', jobs.request(job, { act: 'hang' }), /was cancelled/);
    await jobs.cancel((await until(async () => (await sql('SELECT id FROM storejobs.running'))[0])).id);
    await cancelled;
  });

  it('stops waiting on a timeout, a signal or a stop, and the job goes on', async () => {
    const job = defineJob(() => 'late');
    const { jobs, platform, database } = await open({ plugins: [job] });
    const error = await jobs.request(job, {}, { timeoutMs: 30 }).catch((thrown) => thrown);
    assert.equal(error.code, 'request_timed_out');
    await assert.rejects(jobs.request(job, {}, { signal: AbortSignal.timeout(30) }), {
      name: 'TimeoutError',
    });
    await rejectsWith('invalid_option', jobs.request(job, {}, { timeoutMs: 0 }));
    await rejectsWith('invalid_option', jobs.request(job, {}, { transaction: {} }));
    await Promise.all([rejectsWith('platform_stopped', jobs.request(job)), platform.stop()]);

    const server = await open({ database, plugins: [job], start: true });
    await inState(server.jobs, error.jobId, 'succeeded');
  });

  for (const [name, limits, maxConcurrency] of [
    ['slot', undefined, null],
    ["place under the store's cap", undefined, 2],
    ["place under the type's limit", { concurrency: 1 }, null],
  ]) {
    it(`does not deadlock when every ${name} is waiting in a request`, async () => {
      let working = 0;
      let most = 0;
      const work = async () => {
        most = Math.max(most, (working += 1));
        await new Promise(setImmediate);
        working -= 1;
      };
      const sum = defineJob(
        async ({ data, jobs }) => {
          await work();
          if (data.depth === '0') return 1;
          const parts = await Promise.all(times(2, () => jobs.request(sum, { depth: `${data.depth - 1}` })));
          await work();
          return parts[0] + parts[1];
        },
        { limits },
      );
      const { jobs, platform } = await open({
        plugins: [sum],
        pollIntervalMs: 60_000,
        start: { concurrency: 3 },
      });
      await platform.tenants.update('acme', { maxConcurrency });
      assert.deepEqual(
        await Promise.all(times(8, () => jobs.request(sum, { depth: '3' }))),
        times(8, () => 8),
      );
      assert.ok(most <= 3);
    });
  }
});
