import assert from 'node:assert/strict';
import { MemoryMonitor } from '../../plugins/memory-monitor/index.js';
import { SampleDynamicJob } from '../../plugins/sample-dynamic-job/index.js';
import { SampleRecurringJob } from '../../plugins/sample-recurring-job/index.js';
import { inState, memoryLogger, rejectsWith, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const folders = ['memory-monitor', 'sample-dynamic-job', 'sample-recurring-job'].map(
  (name) => new URL(`../../plugins/${name}`, import.meta.url),
);

describe('the sample plugins', () => {
  const open = usePlatforms();

  it('load from their folders and run', async () => {
    const { jobs, schedules, eventLog, logger } = await open({ plugins: folders, start: true });
    await inState(jobs, await jobs.schedule(SampleDynamicJob, { Id: '42' }), 'succeeded');
    await inState(jobs, await schedules.trigger(SampleRecurringJob), 'succeeded');
    await rejectsWith('invalid_data', jobs.schedule(SampleDynamicJob, {}), /"Id" is required/);
    assert.deepEqual(
      new Set((await eventLog.list()).map(({ message }) => message)),
      new Set(['The sample dynamic job ran with Id 42.', 'The sample recurring job ran.']),
    );
    assert.ok(logger.lines.some(({ residentMegabytes }) => residentMegabytes > 0));
  });

  it('include a memory monitor that reports again and again, and warns above its limit', async () => {
    for (const [warnAboveMegabytes, level] of [
      [1, 'warn'],
      [1e9, 'info'],
    ]) {
      const logger = memoryLogger();
      const monitor = new MemoryMonitor({ everyMs: 1, warnAboveMegabytes });
      monitor.start(new AbortController().signal, { logger });
      await until(() => logger.lines.length >= 3).finally(() => monitor.stop());
      assert.deepEqual(new Set(logger.lines.map((line) => line.level)), new Set([level]));
    }
  });
});
