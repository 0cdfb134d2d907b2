import { routine } from '../../platform/database/routines.js';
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
});
