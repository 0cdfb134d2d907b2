import assert from 'node:assert/strict';
import { heldJobs } from '../../support/held-jobs.js';
import { defineJob, times, usePlatforms } from '../../support/platform.js';
import { MINUTE, useTestPlatforms } from '../../support/test-kit.js';
import { until } from '../../support/until.js';
import { ERP, install, STORES } from './support.js';

describe('limits that job types or stores share', () => {
  const open = usePlatforms();
  const openKit = useTestPlatforms();

  it("count the running jobs of all an integration's types, on all nodes", async () => {
    const held = heldJobs();
    const integration = { ...ERP, limits: { concurrency: 2, globalConcurrency: 3 } };
    const plugins = times(2, () => defineJob(held.execute, { integration }));
    const { platform, database, acme, globex } = await open({ plugins });
    await install(platform);
    for (const job of plugins) for (const { jobs } of [acme, globex]) await jobs.scheduleMany(job, times(9));
    await Promise.all(times(2, () => open({ database, plugins, pollIntervalMs: 20, start: true })));
    for (let wave = 0; wave < 6; wave += 1) {
      await until(() => held.count() >= 3);
      assert.deepEqual(STORES.map(({ id }) => held.count(id)).sort(), [1, 2]);
      held.release();
    }
  });

  it("count the starts of all an integration's types in each store", async () => {
    const integration = { ...ERP, limits: { rate: { max: 4, perMs: MINUTE } } };
    const plugins = times(2, () => defineJob(undefined, { integration }));
    const kit = await openKit({ plugins, tenants: STORES });
    await install(kit.platform);
    for (const job of plugins)
      for (const { id } of STORES) await kit.platform.forTenant(id).jobs.scheduleMany(job, times(3));
    assert.equal((await kit.drain()).length, 8);
    const [waiting] = await kit.findJobs({ tenantId: 'acme', state: 'enqueued' });
    assert.deepEqual(await kit.store.jobs.whyWaiting(waiting.id), {
      reason: 'limit',
      limit: 'rate',
      integration: ERP,
      message: 'As many jobs of "Acme ERP" have lately started in this store as it allows.',
    });
    assert.equal((await kit.advance(MINUTE + 100)).length, 4);
  });

  for (const [whose, max] of [
    ['a type', 6],
    ['a type', 1],
    ['an integration', 6],
  ]) {
    it(`share the globalRate of ${whose} fairly, at ${max} a minute`, async () => {
      const limits = { globalRate: { max, perMs: MINUTE } };
      const job = defineJob(undefined, whose === 'a type' ? { limits } : { integration: { ...ERP, limits } });
      const ids = ['acme', 'globex', 'initech'];
      const kit = await openKit({ plugins: [job], tenants: ids.map((id) => ({ id })) });
      if (job.integration) await install(kit.platform, ids);
      for (const id of ids) await kit.platform.forTenant(id).jobs.scheduleMany(job, times(30));
      assert.equal((await kit.drain()).length, max);
      const later = await kit.advance(12 * (MINUTE + 100));
      const counts = ids.map((id) => later.filter(({ tenantId }) => tenantId === id).length);
      assert.equal(later.length, 12 * max);
      // A poll that comes between a store's start and its next claim can give that store the next turn too.
      for (const count of counts)
        assert.ok(Math.abs(count - 4 * max) <= max, `The stores had ${counts.join()}`);
    });
  }
});
