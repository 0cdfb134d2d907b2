import assert from 'node:assert/strict';
import { aborted, defineJob, inState, times, usePlatforms } from '../support/platform.js';

describe('a waiting job', () => {
  const open = usePlatforms();
  const hangs = ({ signal }) => aborted(signal);

  async function why(jobs, id) {
    const { message, ...cause } = await jobs.whyWaiting(id);
    assert.match(message, /^[A-Z\d].+\.$/);
    return cause;
  }

  it('names its time, its backoff or its parent', async () => {
    const failing = defineJob(() => Promise.reject(new Error('No')), { retry: { delayMs: 1e6 } });
    const { jobs, globex } = await open({ plugins: [failing], start: true });
    const runAt = new Date('2999-01-01T00:00Z');
    const timed = await jobs.schedule(failing, {}, { runAt });
    assert.deepEqual(await why(jobs, timed), { reason: 'time', until: runAt });
    const retrying = await inState(jobs, await jobs.schedule(failing), 'scheduled');
    assert.deepEqual(await why(jobs, retrying.id), { reason: 'backoff', until: retrying.scheduledAt });
    const child = await jobs.schedule(failing, {}, { after: timed });
    assert.deepEqual(await why(jobs, child), { reason: 'parent', parentId: timed, parentState: 'scheduled' });
    assert.equal(await globex.jobs.whyWaiting(child), undefined);
  });

  it('names a suspended store, a disabled plugin, and a type that no node serves', async () => {
    const job = defineJob();
    const { jobs, plugins, platform } = await open({ plugins: [job] });
    const id = await jobs.schedule(job);
    assert.deepEqual(await why(jobs, id), { reason: 'unserved' });
    await plugins.disable(job);
    assert.deepEqual(await why(jobs, id), { reason: 'disabled' });
    await platform.tenants.suspend('acme');
    assert.deepEqual(await why(jobs, id), { reason: 'suspended' });
  });

  it('names the limit that holds it', async () => {
    const all = { concurrency: 1, globalConcurrency: 1, rate: { max: 1, perMs: 1e6 } };
    const plugins = Object.entries(all).map(([name, value]) =>
      defineJob(hangs, { limits: { [name]: value } }),
    );
    const { jobs } = await open({ plugins, start: true });
    for (const [index, limit] of Object.keys(all).entries()) {
      const [first, second] = await jobs.scheduleMany(plugins[index], times(2));
      await inState(jobs, first, 'processing');
      assert.deepEqual(await why(jobs, second), { reason: 'limit', limit });
      assert.equal(await jobs.whyWaiting(first), undefined);
    }
  });

  it("gives its place in the store's queue", async () => {
    const job = defineJob(hangs);
    const { jobs, globex } = await open({ plugins: [job], start: { concurrency: 1 } });
    await inState(jobs, await jobs.schedule(job), 'processing');
    await globex.jobs.scheduleMany(job, times(9));
    const ids = await jobs.scheduleMany(job, times(3));
    const urgent = await jobs.schedule(job, {}, { priority: 1 });
    assert.deepEqual(await why(jobs, urgent), { reason: 'queue', ahead: 0 });
    assert.deepEqual(await why(jobs, ids[2]), { reason: 'queue', ahead: 3 });
  });
});
