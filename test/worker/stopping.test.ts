import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { useNodeProcesses } from '../support/node-process.js';
import { aborted, defineJob, gate, inState, rejectsWith, usePlatforms } from '../support/platform.js';
import { startProxy } from '../support/proxy.js';
import { SCRIPTED } from '../support/scripted-job.js';
import { until } from '../support/until.js';

describe('stop', () => {
  const open = usePlatforms();
  const startNode = useNodeProcesses();

  it('lets a running job finish and use its services', async () => {
    const gates = [gate(), gate()];
    const job = defineJob(async ({ data, jobs, signal }) => {
      await gates[data.gate].opened;
      return [signal.aborted, await jobs.schedule(job)];
    });
    const { platform, database } = await open({ plugins: [job], start: true });
    const { jobs } = await open({ database });
    const [earlier, id] = await jobs.scheduleMany(job, [{ gate: '0' }, { gate: '1' }]);
    await inState(jobs, id, 'processing');

    const stopped = platform.stop({ timeoutMs: 20_000 });
    // By the time that one job's outcome is on record, stopping is well under way for the other.
    gates[0].open();
    await inState(jobs, earlier, 'succeeded');
    gates[1].open();
    await stopped;
    const { state, result } = await jobs.get(id);
    assert.deepEqual([state, result[0], (await jobs.get(result[1])).state], ['succeeded', false, 'enqueued']);
  });

  it('hands back what does not finish, with the attempt unused, whether or not it heeds its signal', async () => {
    const reasons = [];
    const job = defineJob(async ({ data, signal }) => {
      await aborted(signal);
      reasons.push(signal.reason.code);
      if (data.deaf) await new Promise(() => {});
    });
    const { platform, database, sql } = await open({ plugins: [job], start: true });
    const observer = await open({ database });
    const ids = await observer.jobs.scheduleMany(job, [{}, { deaf: 'yes' }]);
    for (const id of ids) await inState(observer.jobs, id, 'processing');
    assert.equal((await sql('SELECT * FROM storejobs.nodes')).length, 1);

    await Promise.all([platform.stop({ timeoutMs: 1500 }), platform.stop()]);
    assert.deepEqual(reasons, ['job_interrupted', 'job_interrupted']);
    for (const id of ids) {
      const { state, attempts, errors } = await observer.jobs.get(id);
      assert.deepEqual([state, attempts, errors], ['enqueued', 0, []]);
    }
    assert.deepEqual(await observer.sql('SELECT * FROM storejobs.nodes'), []);
  });

  it('can come at any moment: every job runs once, and nothing is left running or connected', async () => {
    const runs = new Map();
    const job = defineJob(({ jobId }) => void runs.set(jobId, (runs.get(jobId) ?? 0) + 1));
    const { jobs, database, sql } = await open({ plugins: [job] });
    let scheduled = 0;
    for (const waitMs of [undefined, 0, 1, 2, 4, 7, 10, 15, 20, 30, 45, 70]) {
      scheduled += (
        await jobs.scheduleMany(
          job,
          Array.from({ length: 500 }, () => ({})),
        )
      ).length;
      const { platform } = await open({ database: `${database}&application_name=stopped`, plugins: [job] });
      const starting = platform.start();
      if (waitMs !== undefined) await sleep(waitMs);
      await Promise.all([platform.stop(), starting]);
      assert.deepEqual(
        await sql('SELECT id FROM storejobs.running UNION ALL SELECT id FROM storejobs.nodes'),
        [],
      );
    }
    await until(
      async () =>
        (await sql("SELECT 1 FROM pg_stat_activity WHERE application_name = 'stopped'")).length === 0,
    );

    await open({ database, plugins: [job], start: true });
    await until(() => runs.size === scheduled);
    assert.deepEqual(new Set(runs.values()), new Set([1]));
  });

  it('stores the calls made before it, and refuses those after', async () => {
    const job = defineJob();
    const { platform, jobs, database } = await open({ plugins: [job], start: true });
    await rejectsWith('already_started', platform.start());
    const [id] = await Promise.all([jobs.schedule(job, {}, { delayMs: 1e6 }), platform.stop()]);
    assert.equal((await (await open({ database })).jobs.get(id)).state, 'scheduled');
    await rejectsWith('platform_stopped', jobs.schedule(job));
    await rejectsWith('platform_stopped', platform.start());
  });

  it('returns although the database has gone silent', async () => {
    const job = defineJob(({ signal }) => aborted(signal));
    const { jobs, database } = await open({ plugins: [job] });
    const proxy = await startProxy(database);
    try {
      const server = await open({ database: proxy.url, plugins: [job], start: true });
      await inState(jobs, await jobs.schedule(job), 'processing');
      proxy.silence();
      assert.deepEqual(await server.platform.stop({ timeoutMs: 300 }), { overran: [], failed: [] });
    } finally {
      await proxy.close();
    }
  });

  it('lets the process exit by itself', async () => {
    const { jobs, database } = await open();
    const plugins = new URL('../support/scripted-job.ts', import.meta.url);
    const node = await startNode({ database, plugins, shutdownTimeoutMs: 1000 });
    const id = await jobs.schedule(SCRIPTED, { act: 'hang' });
    await node.reported({ event: 'start' });
    assert.equal(await node.stop(), 0);
    assert.equal((await jobs.get(id)).state, 'enqueued');
  });
});
