import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { JobContext, JobSchedule } from '../../platform/index.js';
import { runJob } from '../../platform/testing/index.js';
import {
  aborted,
  defineJob,
  defineRecurring,
  gate,
  inState,
  times,
  usePlatforms,
} from '../support/platform.js';
import { until } from '../support/until.js';

const TIMEOUT_MS = 500;

function block() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, TIMEOUT_MS + 200);
}

/** Work that needs several turns of the event loop, so that a timeout which is due gets its chance. */
async function shortWork() {
  for (let step = 0; step < 4; step += 1) await sleep(10);
}

describe('a job that blocks the event loop', () => {
  const open = usePlatforms();
  const timed = { timeoutMs: TIMEOUT_MS, retry: { maxAttempts: 1 } };

  const blockers = {
    'as it starts': () => block(),
    'after an await': () => sleep(1).then(block),
    'in a callback': () => new Promise((resolve) => setTimeout(() => resolve(block()))),
  };
  for (const [when, blocks] of Object.entries(blockers)) {
    it(`${when} is timed out, and its neighbours are not`, async () => {
      const { opened, open: unblocked } = gate();
      let started = 0;
      const neighbour = defineJob(() => ((started += 1), opened.then(shortWork)), timed);
      const blocker = defineJob(async () => {
        await blocks();
        unblocked();
        await shortWork();
      }, timed);
      const { acme, globex } = await open({ plugins: [neighbour, blocker], start: true });
      const ids = await globex.jobs.scheduleMany(neighbour, times(3));
      await until(() => started === 3);

      const failed = await inState(acme.jobs, await acme.jobs.schedule(blocker), 'failed', 5000);
      assert.equal(failed.errors[0].code, 'job_timed_out');
      for (const id of ids) await inState(globex.jobs, id, 'succeeded', 5000);
    });
  }

  it('does not time out an in-process neighbour', async () => {
    let hasAborted;
    const { opened, open: unblocked } = gate();
    const blocker = defineJob(() => unblocked(block()));
    const neighbour = defineRecurring(
      JobSchedule.everyMinutes(600),
      async ({ signal }) => {
        await jobs.schedule(blocker);
        await opened.then(shortWork);
        hasAborted = [signal.aborted];
      },
      { supportedContext: JobContext.InProcess, timeoutMs: TIMEOUT_MS },
    );
    const { jobs, platform } = await open({ plugins: [neighbour, blocker], start: true });
    await platform.system.schedules.trigger(neighbour);
    assert.deepEqual(await until(() => hasAborted), [false]);
  });

  it("does not use up a neighbour's grace time", async () => {
    const { opened, open: unblocked } = gate();
    const blocker = defineJob(() => unblocked(block()));
    const neighbour = defineJob(
      async ({ signal, jobs }) => {
        await aborted(signal);
        await jobs.schedule(blocker);
        await opened.then(shortWork);
      },
      { ...timed, timeoutMs: 1 },
    );
    const { jobs } = await open({ plugins: [neighbour, blocker], abortGraceMs: TIMEOUT_MS, start: true });
    const { error } = await inState(jobs, await jobs.schedule(neighbour), 'failed');
    assert.equal(error, 'The job timed out after 1 ms.');
  });

  it('fares the same in the test kit, where a neighbour that never ends still times out', async () => {
    const runs = await Promise.all([
      runJob(defineJob(() => sleep(5).then(shortWork), timed)),
      runJob(defineJob(({ signal }) => aborted(signal), timed)),
      runJob(defineJob(() => sleep(5).then(block).then(shortWork), timed)),
    ]);
    assert.deepEqual(
      runs.map(({ error }) => error?.code),
      [undefined, 'job_timed_out', 'job_timed_out'],
    );
  });
});
