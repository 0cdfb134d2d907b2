import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { FailureLog } from '../../platform/execution/failure-log.js';
import { defineJob, memoryLogger, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

describe("failures in the node's log", () => {
  const open = usePlatforms();

  it('take one line for a cause and one for its count, while each job keeps its own error', async () => {
    const job = defineJob(
      ({ jobId, data }) => {
        throw new Error(data.other ?? `The supplier refused order A-${jobId} of "${jobId}x y"`);
      },
      { retry: { maxAttempts: 1 } },
    );
    const { platform, acme, globex, logger, sql } = await open({ plugins: [job] });
    const ids = await acme.jobs.scheduleMany(job, times(150));
    await globex.jobs.scheduleMany(job, [...times(150), { other: 'Out of stock' }]);
    await platform.start();
    await until(async () => (await sql('SELECT FROM storejobs.history')).length === 301);
    assert.match((await acme.jobs.get(ids[99])).error, new RegExp(`order A-${ids[99]} `));
    await platform.stop();

    assert.deepEqual(
      logger.lines.map(({ message, repeats, tenants }) => [message, repeats, tenants]),
      [
        ['A job failed', undefined, undefined],
        ['A job failed', undefined, undefined],
        ['A job failed: 299 more times, for the same cause', 299, 2],
      ],
    );
  });

  describe('over time', () => {
    beforeEach(() => mock.timers.enable({ apis: ['setInterval'] }));
    afterEach(() => mock.timers.reset());

    function failing() {
      const logger = memoryLogger();
      const log = new FailureLog(logger);
      return {
        fail: (message, jobType = 'Sync') =>
          log.warn({ jobType, error: { name: 'Error', message } }, 'Failed'),
        written: () => logger.lines.splice(0).map(({ message }) => message),
      };
    }

    it('are counted every ten seconds, and are news again after a quiet minute', () => {
      const { fail, written } = failing();
      times(3, () => fail('Down'));
      mock.timers.tick(10_000);
      fail('Down');
      mock.timers.tick(10_000);
      times(6, () => mock.timers.tick(10_000));
      fail('Down');
      assert.deepEqual(written(), [
        'Failed',
        'Failed: 2 more times, for the same cause',
        'Failed: 1 more time, for the same cause',
        'Failed',
      ]);
    });

    it("stay few when every message differs, and hide no other job type's", () => {
      const { fail, written } = failing();
      times(500, (n) => fail(`No customer ${'a'.repeat(n + 1)}`));
      assert.equal(written().length, 20);
      fail('Down', 'Export');
      mock.timers.tick(10_000);
      assert.deepEqual(written(), ['Failed', 'Failed: 480 more times, for other causes']);
    });
  });
});
