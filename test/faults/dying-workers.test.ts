import assert from 'node:assert/strict';
import { useNodeProcesses } from '../support/node-process.js';
import { inState, usePlatforms } from '../support/platform.js';
import { SCRIPTED } from '../support/scripted-job.js';
import { until } from '../support/until.js';

const plugins = new URL('../support/scripted-job.ts', import.meta.url);
const starts = (node) => node.events.filter(({ event }) => event === 'start');

describe('workers that die or stall', () => {
  const open = usePlatforms();
  const startNode = useNodeProcesses();

  it("run a killed worker's job elsewhere, with no attempt lost", async () => {
    const { jobs, database } = await open();
    const first = await startNode({ database, plugins, heartbeatTimeoutMs: 1500 });
    const id = await jobs.schedule(SCRIPTED, { act: 'hang' });
    await first.reported({ event: 'start' });
    const second = await startNode({ database, plugins, heartbeatTimeoutMs: 3000, params: { hangs: false } });

    await first.kill();
    const done = await inState(jobs, id, 'succeeded');
    assert.deepEqual([done.result, done.attempts], [second.child.pid, 1]);
    assert.deepEqual(
      done.errors.map(({ code }) => code),
      ['job_interrupted'],
    );
  });

  it('run a job once although it blocks the event loop for several timeouts', async () => {
    const { jobs, database } = await open();
    const options = { database, plugins, heartbeatTimeoutMs: 2400 };
    const nodes = await Promise.all([startNode(options), startNode(options)]);
    const id = await jobs.schedule(SCRIPTED, { act: 'block', ms: '6000' });
    const done = await inState(jobs, id, 'succeeded', 20_000);
    assert.deepEqual([nodes.flatMap(starts).length, done.errors], [1, []]);
  });

  it('do so too where only a stream function reaches the database, and still notice a kill', async () => {
    const { jobs, database } = await open();
    const blocked = await startNode({ database, plugins, heartbeatTimeoutMs: 1500, viaStream: true });
    const id = await jobs.schedule(SCRIPTED, { act: 'block', ms: '3600000' });
    await blocked.reported({ event: 'start' });
    const { sql } = await open({ database, heartbeatTimeoutMs: 1500, start: true });
    const lateBeat = `
      SELECT FROM storejobs.running r JOIN storejobs.nodes n ON n.id = r.node WHERE beat_at > r.started_at + 3 * timeout`;
    await until(async () => (await sql(lateBeat)).length > 0, { timeoutMs: 10_000 });
    assert.deepEqual((await jobs.get(id)).errors, []);

    await blocked.kill();
    assert.equal((await inState(jobs, id, 'enqueued')).errors[0].code, 'job_interrupted');
  });

  it('let a worker that was presumed dead change nothing, abort its jobs and take it back in', async () => {
    const { jobs, database } = await open();
    const frozen = await startNode({ database, plugins, heartbeatTimeoutMs: 1500 });
    const ids = await jobs.scheduleMany(SCRIPTED, [{ act: 'hang' }, { act: 'sleep', ms: '1000' }]);
    await until(() => starts(frozen).length === 2);
    frozen.child.kill('SIGSTOP');

    const other = await startNode({ database, plugins, heartbeatTimeoutMs: 3000, params: { hangs: false } });
    const done = await Promise.all(ids.map((id) => inState(jobs, id, 'succeeded')));
    assert.equal(await other.stop(), 0);
    frozen.child.kill('SIGCONT');
    await frozen.reported({ event: 'abort', jobId: ids[0], code: 'job_interrupted' });
    await frozen.reported({ event: 'end', jobId: ids[1] });

    assert.equal((await inState(jobs, await jobs.schedule(SCRIPTED), 'succeeded')).result, frozen.child.pid);
    assert.deepEqual(await Promise.all(ids.map((id) => jobs.get(id))), done);
  });

  it('fail a job that kills its process every time, and let those that shared the process succeed', async function () {
    this.timeout(90_000);
    const { jobs, database } = await open();
    const options = {
      database,
      plugins,
      heartbeatTimeoutMs: 900,
      retry: { maxAttempts: 1 },
      start: { concurrency: 8 },
    };
    let node = await startNode(options);
    // Quick jobs come first, so that the node prefetches those that follow.
    const warmUp = await jobs.scheduleMany(
      SCRIPTED,
      Array.from({ length: 50 }, () => ({})),
    );
    await inState(jobs, warmUp.at(-1), 'succeeded');
    const innocent = Array.from({ length: 40 }, (_, n) => (n < 3 ? { act: 'sleep', ms: '200' } : {}));
    const ids = await jobs.scheduleMany(SCRIPTED, innocent.toSpliced(5, 0, { act: 'crash' }));
    const [poison] = ids.splice(5, 1);

    let crashes = 0;
    const states = async () => new Set(await Promise.all(ids.map(async (id) => (await jobs.get(id)).state)));
    await until(
      async () => {
        if (node.hasExited()) [crashes, node] = [crashes + 1, await startNode(options)];
        return (await jobs.get(poison)).state === 'failed' && (await states()).size === 1;
      },
      { timeoutMs: 80_000 },
    );
    assert.deepEqual([crashes, await states()], [5, new Set(['succeeded'])]);
    assert.match((await jobs.get(poison)).error, /died 5 times/);
    for (const id of ids) assert.equal((await jobs.get(id)).attempts, 1);
  });
});
