import assert from 'node:assert/strict';
import { NonRetryableError } from '../../platform/index.js';
import { defineJob, inState, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const EXPIRED = 20_000;

const ADD_OLD_FAILURES = `
  INSERT INTO storejobs.history (id, created_at, run_at, tenant, type, attempts, priority, data, state, finished_at)
  SELECT nextval('storejobs.job_ids'), old, old, 1, 1, 1, 0, '{}', 'failed', old
  FROM generate_series(1, ${EXPIRED}), (SELECT now() - interval '10 years' AS old) time`;

/** Notes how many rows each transaction removes, and holds it open while the test has the lock. */
const WATCH_REMOVALS = `
  CREATE TABLE removals AS SELECT txid_current() AS transaction, 0::bigint AS count WITH NO DATA;
  CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    INSERT INTO public.removals SELECT txid_current(), count(*) FROM gone;
    PERFORM pg_advisory_xact_lock_shared(77);
    RETURN NULL;
  END $$;
  CREATE TRIGGER note AFTER DELETE ON storejobs.history_failed REFERENCING OLD TABLE AS gone EXECUTE FUNCTION note()`;

describe('many rows that expire together', () => {
  const open = usePlatforms();

  it('go in short transactions, while jobs are claimed and end in the same table', async () => {
    const job = defineJob(() => Promise.reject(new NonRetryableError('No')));
    const { platform, jobs, sql } = await open({ plugins: [job] });
    await sql(ADD_OLD_FAILURES);
    await sql(WATCH_REMOVALS);
    await sql('UPDATE storejobs.retention_lease SET until = now()');

    await platform.knex.transaction(async (holder) => {
      await holder.raw('SELECT pg_advisory_xact_lock(77)');
      await platform.start();
      const held =
        "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory' AND query LIKE 'DELETE%'";
      await until(async () => (await sql(held)).length > 0);
      await inState(jobs, await jobs.schedule(job), 'failed');
    });

    await until(async () => (await sql('SELECT FROM storejobs.history_failed LIMIT 2')).length === 1);
    const sizes = await sql('SELECT sum(count)::int AS size FROM removals GROUP BY transaction');
    assert.ok(Math.max(...sizes.map(({ size }) => size)) < EXPIRED / 3);
  });
});
