import assert from 'node:assert/strict';
import fc from 'fast-check';
import { CORE } from '../../platform/host/platform.js';
import { JOB_STATES } from '../../platform/index.js';
import { findJobs } from '../../platform/queue/job-finder.js';
import { defineJob, times, usePlatforms } from '../support/platform.js';

describe('finding jobs', () => {
  const open = usePlatforms();
  const job = defineJob();

  it('gives each job once over any size of page, when many end within one millisecond', async () => {
    const { platform, jobs, sql } = await open({ plugins: [job] });
    const expected = [];
    for (const options of [{}, { priority: 5 }, { delayMs: 60_000 }, { after: await jobs.schedule(job) }]) {
      expected.push(...(await jobs.scheduleMany(job, times(6), options)));
    }
    const finished = await sql(`
      INSERT INTO storejobs.history
      SELECT nextval('storejobs.job_ids'), now(), now(), 1, 1, 1, 0, '{}', NULL,
             (ARRAY['succeeded', 'failed', 'cancelled'])[n % 3 + 1], now(),
             (SELECT min(created_at) FROM storejobs.scheduled) + (n * 7 % 5 - 2) * interval '1 microsecond', NULL, NULL
      FROM generate_series(1, 30) n
      RETURNING id`);
    expected.push('1', ...finished.map(({ id }) => id));

    const property = fc.asyncProperty(fc.integer({ min: 1, max: 60 }), async (limit) => {
      const seen = [];
      let cursor;
      do {
        const page = await findJobs(
          platform[CORE].database,
          'acme',
          { states: JOB_STATES },
          { cursor, limit },
        );
        assert.ok(page.jobs.length === limit || page.next === undefined);
        seen.push(...page.jobs.map(({ id }) => id));
        cursor = page.next;
      } while (cursor !== undefined);
      assert.deepEqual(seen.toSorted(), expected.toSorted());
    });
    await fc.assert(property, { seed: 6, numRuns: 15, examples: [[1], [55]] });
  });
});
