import assert from 'node:assert/strict';
import { JobContext, JobSchedule, RetryLaterError } from '../../platform/index.js';
import { createTestPlatform } from '../../platform/testing/index.js';
import { defineRecurring, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

describe('a recurring job that asks to be run later', () => {
  const open = usePlatforms();

  for (const supportedContext of [JobContext.Service, JobContext.InProcess]) {
    it(`is not run before that time, also after a failure (${supportedContext})`, async () => {
      const calls = [];
      const execute = () => {
        const count = calls.push(test.now().getTime());
        if (count === 1) throw new Error('Down');
        if (count === 2) throw new RetryLaterError(65_000);
      };
      const job = defineRecurring(JobSchedule.cron('*/10 * * * * *'), execute, {
        supportedContext,
        retry: { delayMs: 3_600_000 },
      });
      const test = await createTestPlatform({ plugins: [job], now: '2031-01-01T00:00:05Z' });
      try {
        await test.advance(87_000);
        const seconds = calls.map((at) => (at - Date.parse('2031-01-01T00:00Z')) / 1000);
        assert.deepEqual(seconds, [10, 20, 85, 90]);
      } finally {
        await test.close();
      }
    });
  }

  it('lets occurrences pass on a web node', async () => {
    let asked = 0;
    let ticks = 0;
    const inProcess = (execute) =>
      defineRecurring(JobSchedule.everySeconds(1), execute, { supportedContext: JobContext.InProcess });
    const polite = inProcess(() => {
      asked += 1;
      throw new RetryLaterError(3_600_000);
    });
    await open({ plugins: [polite, inProcess(() => asked > 0 && (ticks += 1))], start: true });
    await until(() => ticks >= 3);
    assert.equal(asked, 1);
  });
});
