import assert from 'node:assert/strict';
import { routine } from '../../platform/database/routines.js';
import { spanFor } from '../../platform/maintenance/partitions.js';
import { defineJob, inState, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const WAITING =
  "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";

describe("history's partitions", () => {
  const open = usePlatforms();

  it('are seen by a connection that first read a job while one was being added', async () => {
    const job = defineJob();
    const { platform, database, jobs, sql } = await open({ plugins: [job], maxConnections: 1 });
    const id = await jobs.schedule(job);
    let reading: Promise<unknown> | undefined;
    await platform.knex.transaction(async (transaction) => {
      await transaction.raw(`SELECT ${routine('add_history_partitions')}(2)`);
      reading = jobs.get(id);
      await until(async () => (await sql(WAITING)).length > 0);
    });
    await reading;

    await open({ database, plugins: [job], start: true });
    await inState(jobs, id, 'succeeded', 10_000);
  });

  it('are few under a retention of 730 days, so that a statement takes few locks', async () => {
    const job = defineJob(({ data }) => data.text.length);
    const { platform, jobs, sql } = await open({
      plugins: [job],
      retention: { succeededDays: 730 },
      start: true,
    });
    const { last_day: lastDay } = (await sql('SELECT * FROM storejobs.history_partitions()'))[0];
    assert.ok(
      lastDay > new Date(Date.now() + 40 * 86_400_000).toISOString().slice(0, 10).replaceAll('-', ''),
    );
    await platform.knex.transaction(async (transaction) => {
      await transaction.raw(
        "SELECT pg_advisory_xact_lock(hashtext('storejobs.partitions'), n) FROM generate_series(0, 1) n",
      );
      await transaction.raw(`SELECT ${routine('add_history_partitions')}(730, ${spanFor(730)})`);
      await transaction.raw(`SELECT ${routine('add_data_partitions')}(730)`);
    });
    const [{ locks }] = await sql(`
      SELECT count(*)::int AS locks FROM pg_locks WHERE pid = pg_backend_pid()
        AND NOT EXISTS (SELECT FROM storejobs.history) AND NOT EXISTS (SELECT FROM storejobs.job_data)`);
    assert.ok(locks > 100 && locks < 200, `${locks} locks`);
    assert.equal(
      (await inState(jobs, await jobs.schedule(job, { text: 'x'.repeat(2000) }), 'succeeded')).result,
      2000,
    );
  });
});
