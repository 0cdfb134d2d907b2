import assert from 'node:assert/strict';
import { CORE } from '../../platform/host/platform.js';
import { vacuumQueue } from '../../platform/maintenance/vacuum.js';
import { defineJob, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

describe('vacuuming', () => {
  const open = usePlatforms();

  it('takes the queue tables that many jobs have passed through, and not again at once', async () => {
    const job = defineJob();
    const first = await open({ plugins: [job] });
    await first.sql(`ALTER TABLE storejobs.ready SET (autovacuum_enabled = false);
                     ALTER TABLE storejobs.running SET (autovacuum_enabled = false)`);
    await first.jobs.scheduleMany(job, times(8000));
    await first.platform.start();
    await until(async () => (await first.sql('SELECT FROM storejobs.history')).length === 8000);
    // Connections report their counts when they close.
    await first.platform.stop();

    const { platform, sql } = await open({ database: first.database });
    const vacuumed = async () => {
      await vacuumQueue(platform[CORE].database, 60_000);
      const rows = await sql(`SELECT relname || ' ' || vacuum_count AS line FROM pg_stat_user_tables
                              WHERE vacuum_count > 0 ORDER BY 1`);
      return rows.map(({ line }) => line);
    };
    await until(async () => (await vacuumed()).length >= 2);
    assert.deepEqual(await vacuumed(), ['ready 1', 'running 1']);
  });
});
