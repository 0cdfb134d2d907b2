import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { JobContext, JobSchedule } from '../../platform/index.js';
import { runJob } from '../../platform/testing/index.js';
import { defineJob, defineRecurring, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

describe('the AsyncLocalStorage context of an attempt', () => {
  const open = usePlatforms();
  const storage = new AsyncLocalStorage();
  afterEach(() => storage.disable());

  /** An `execute` that notes what it finds in the storage, and leaves its own store there. */
  function entering() {
    const found = [];
    const execute = ({ tenantId }) => {
      found.push(storage.getStore());
      storage.enterWith(tenantId);
    };
    return { found, execute };
  }

  it('holds nothing of earlier jobs, or of whoever opened and started the platform', async () => {
    const { found, execute } = entering();
    const job = defineJob(execute);
    const { acme, globex } = await storage.run('host', () => open({ plugins: [job], start: true }));
    await Promise.all([acme, globex].map(({ jobs }) => jobs.scheduleMany(job, times(200))));
    await until(() => found.length === 400);
    assert.deepEqual(new Set(found), new Set([undefined]));
  });

  it('is as clean for an in-process job', async () => {
    const { found, execute } = entering();
    const job = defineRecurring(JobSchedule.everySeconds(1), execute, {
      supportedContext: JobContext.InProcess,
    });
    await storage.run('host', () => open({ plugins: [job], start: true }));
    await until(() => found.length >= 2);
    assert.deepEqual(new Set(found), new Set([undefined]));
  });

  it('is as clean in the test kit, and keeps what the job enters to the job', async () => {
    const job = defineJob(async () => {
      const atStart = storage.getStore() ?? 'none';
      storage.enterWith('job');
      await Promise.resolve();
      return [atStart, storage.getStore()];
    });
    await storage.run('test', async () => {
      assert.deepEqual((await runJob(job)).result, ['none', 'job']);
      assert.equal(storage.getStore(), 'test');
    });
  });

  it('covers a result that starts its work only when awaited, as a Knex query does', async () => {
    // oxlint-disable-next-line unicorn/no-thenable
    const job = defineJob(() => ({ then: (resolve) => resolve(storage.getStore() ?? 'none') }));
    assert.equal((await storage.run('test', () => runJob(job))).result, 'none');
  });

  it('holds nothing of the request in which the package was first imported', async () => {
    const freshCopy = '../../platform/execution/clean-context.js?fresh';
    const { inCleanContext } = await storage.run('request', () => import(freshCopy));
    assert.equal(
      inCleanContext(() => storage.getStore()),
      undefined,
    );
  });
});
