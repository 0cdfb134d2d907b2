import assert from 'node:assert/strict';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { useNodeProcesses } from '../support/node-process.js';
import { inState, usePlatforms } from '../support/platform.js';
import { SCRIPTED, TIMED } from '../support/scripted-job.js';

const plugins = new URL('../support/scripted-job.ts', import.meta.url);

describe('a job that blocks its process past its timeout and grace time', () => {
  const open = usePlatforms();
  const startNode = useNodeProcesses();
  /** A job that blocks until this file exists. */
  let blocker;
  let folder;
  beforeEach(async () => {
    folder = await mkdtemp(join(tmpdir(), 'storejobs-gate-'));
    blocker = { act: 'block', until: join(folder, 'open') };
  });
  afterEach(() => rm(folder, { recursive: true }));

  /** Starts a node with a long job, and then gives it the blocking one. No heartbeat falls due meanwhile. */
  async function hang(data, options = {}) {
    const opened = await open();
    const { jobs, database } = opened;
    const settings = { abortGraceMs: 0, heartbeatTimeoutMs: 600_000, params: { timeoutMs: 300 } };
    const node = await startNode({ database, plugins, ...settings, ...options });
    const neighbour = await jobs.schedule(SCRIPTED, { act: 'hang' });
    await node.reported({ event: 'start' });
    return { ...opened, node, neighbour, culprit: await jobs.schedule(TIMED, data) };
  }

  async function assertOnlyCulpritIsBlamed({ jobs, sql, neighbour, culprit }) {
    const { errors } = await inState(jobs, culprit, 'failed', 10_000);
    assert.deepEqual(
      errors.map(({ code }) => code),
      ['job_timed_out'],
    );
    const handedBack = await inState(jobs, neighbour, 'enqueued');
    assert.deepEqual([handedBack.attempts, handedBack.errors], [0, []]);
    assert.deepEqual(await sql('SELECT meta FROM storejobs.ready'), [{ meta: null }]);
  }

  for (const [act, exit] of [
    ['loop', [1, null]],
    ['loop over promises', [1, null]],
    ['backtrack', [1, null]],
    ['block natively', [null, 'SIGKILL']],
  ]) {
    it(`fails alone, and ends a process that has asked for that, if it is to ${act}`, async () => {
      const scene = await hang({ act }, { start: { exitWhenHung: true } });
      await assertOnlyCulpritIsBlamed(scene);
      assert.deepEqual(await scene.node.exited, exit);
    });
  }

  for (const viaStream of [false, true]) {
    it(`leaves a host's process alive to join again${viaStream ? ', also where it holds a lease' : ''}`, async () => {
      const scene = await hang(blocker, { viaStream, heartbeatTimeoutMs: 6000 });
      await assertOnlyCulpritIsBlamed(scene);
      const { jobs, node, neighbour, culprit } = scene;
      await writeFile(blocker.until, '');
      await node.reported({ event: 'abort', jobId: neighbour, code: 'job_interrupted' });
      await inState(jobs, await jobs.schedule(SCRIPTED), 'succeeded');
      assert.equal((await jobs.get(culprit)).state, 'failed');
    });
  }

  it('is not confused with a job that has a timeout and only waits beside a long block', async () => {
    const { jobs, database } = await open();
    const node = await startNode({ database, plugins, abortGraceMs: 0, params: { timeoutMs: 1000 } });
    const [waiting, blocking] = await Promise.all([
      jobs.schedule(TIMED, { ...blocker, act: 'wait' }),
      jobs.schedule(SCRIPTED, blocker),
    ]);
    await node.reported({ event: 'start', jobId: blocking });
    // Nothing is to happen, for longer than the timeout and the least grace time together.
    await sleep(3000);
    await writeFile(blocker.until, '');
    for (const id of [waiting, blocking]) assert.deepEqual((await inState(jobs, id, 'succeeded')).errors, []);
    assert.equal(node.events.filter(({ event }) => event === 'start').length, 2);
  });
});
