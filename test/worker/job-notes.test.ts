import assert from 'node:assert/strict';
import { defineJob, gate, inState, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const LONG_LINE = 'x'.repeat(2000);

describe('log lines that come faster than they can be stored', () => {
  const open = usePlatforms();

  it("are dropped past the node's buffer, counted in the job's log, and cost a quiet job none", async () => {
    const { opened, open: go } = gate();
    let waiting = 0;
    const job = defineJob(async ({ log, data }) => {
      waiting += 1;
      await opened;
      if (data.quiet) await Promise.resolve();
      for (let line = 0; line < (data.quiet ? 5 : 10_000); line += 1) log(LONG_LINE);
    });
    const { jobs, sql } = await open({ plugins: [job], start: true });
    const ids = await jobs.scheduleMany(job, [{}, {}, {}, { quiet: 'yes' }]);
    await until(() => waiting === 4);
    go();
    for (const id of ids) await inState(jobs, id, 'succeeded');

    const logs = await sql(`
      SELECT count(*) FILTER (WHERE message LIKE 'xxx%')::int AS kept,
             coalesce(sum(substring(message FROM '^(\\d+) lines were dropped here')::int), 0)::int AS dropped
      FROM storejobs.job_logs GROUP BY job ORDER BY job`);
    assert.deepEqual(logs.pop(), { kept: 5, dropped: 0 });
    assert.deepEqual(
      logs.map(({ kept, dropped }) => kept + dropped),
      times(3, () => 10_000),
    );
    assert.equal(logs.filter(({ dropped }) => dropped === 0).length, 1);
    assert.ok(logs.reduce((sum, { kept }) => sum + kept, 0) < 11_000);
  });

  it("are owned up to in the job's log when their write fails", async () => {
    const { opened, open: goOn } = gate();
    const job = defineJob(async ({ log }) => {
      log('Refused');
      log('Lost with it');
      await opened;
      log('Stored');
    });
    const { jobs, sql, logger } = await open({ plugins: [job], start: true });
    await sql("ALTER TABLE storejobs.job_logs ADD CHECK (message <> 'Refused')");
    const id = await jobs.schedule(job);
    await until(() => logger.lines.length > 0);
    goOn();
    assert.deepEqual(
      (await inState(jobs, id, 'succeeded')).logs.map(({ message }) => message),
      ['2 lines may be missing here, because a write to the database failed.', 'Stored'],
    );
  });
});
