import assert from 'node:assert/strict';
import { migrations } from '../../migrations/index.js';
import { dropUnusedRoutines } from '../../platform/database/releases.js';
import { CHECKSUM } from '../../platform/database/routines.js';
import { CORE } from '../../platform/host/platform.js';
import {
  aborted,
  batchInState,
  defineJob,
  gate,
  inState,
  rejectsWith,
  usePlatforms,
} from '../support/platform.js';
import { until } from '../support/until.js';

describe('releases that share a database', () => {
  const open = usePlatforms();
  const RAISING = { oldestRelease: '9.0.0', up() {}, down() {} };
  afterEach(() => {
    delete migrations['9000-raising'];
  });

  it('start on a database that a newer one has only added to', async () => {
    const { database, sql } = await open();
    await sql("INSERT INTO storejobs.migrations (name) VALUES ('9000-adding')");
    await sql("SELECT storejobs.drop_unused_routines('another', '-1 day')");
    await rejectsWith('schema_mismatch', open({ database, migrate: false }));
    await open({ database });
    await open({ database, migrate: false });
  });

  it('are refused by a database that needs a newer one', async () => {
    const { database, sql } = await open();
    await sql("UPDATE storejobs.oldest_release SET migration = '9000-raising', version = '9.0.0'");
    await rejectsWith('schema_mismatch', open({ database }), /needs storejobs 9\.0\.0 or later/);
  });

  it('do not migrate past a client that is connected', async () => {
    const { database, platform } = await open();
    migrations['9000-raising'] = RAISING;
    await rejectsWith(
      'schema_mismatch',
      open({ database }),
      /older storejobs is still using.*Nothing was changed/,
    );
    await platform.stop();
    await open({ database });
  });

  it('wait out a node that was killed, and then migrate', async () => {
    const { database, platform, sql } = await open();
    await sql(`
      INSERT INTO storejobs.nodes (name, contexts, types, concurrency, timeout) VALUES ('killed', '{}', '{}', 1, '3 s')`);
    await platform.stop();
    migrations['9000-raising'] = RAISING;
    const upgraded = await open({ database });
    assert.deepEqual(await upgraded.sql('SELECT beat_at + timeout < now() AS over FROM storejobs.nodes'), [
      { over: true },
    ]);
  });

  it('say why a call fails once their routines are gone', async () => {
    const job = defineJob();
    const { jobs, platform, sql } = await open({ plugins: [job] });
    await sql(`DROP FUNCTION storejobs.add_jobs_${CHECKSUM}`);
    await rejectsWith('schema_mismatch', jobs.schedule(job), /Upgrade this process/);
    const inTransaction = platform.knex.transaction((transaction) => jobs.schedule(job, {}, { transaction }));
    await rejectsWith('schema_mismatch', inTransaction, /Upgrade this process/);
  });

  it('abort the jobs of a node whose routines are gone', async () => {
    const ended = gate();
    const job = defineJob(({ signal }) => aborted(signal).then(() => ended.open(signal.reason.code)));
    const { jobs, sql } = await open({ plugins: [job], heartbeatTimeoutMs: 1500, start: true });
    await inState(jobs, await jobs.schedule(job), 'processing');
    await sql(`DROP FUNCTION storejobs.beat_${CHECKSUM}`);
    assert.equal(await ended.opened, 'job_interrupted');
  });

  it('go on working when a newer one has added a column to every table', async () => {
    const job = defineJob(
      async ({ attempt, checkpoint, log }) => {
        log('Started');
        await checkpoint.save(attempt);
        if (attempt === 1) throw new Error('Once more');
      },
      { retry: { delayMs: 1 }, subscriptions: [{ topic: 'order.paid' }] },
    );
    const { jobs, events, plugins, sql } = await open({ plugins: [job], start: true });
    const tables = await sql(`
      SELECT oid::regclass FROM pg_class
      WHERE relnamespace = 'storejobs'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition`);
    // As a migration does, this lets go of a table that the node is busy with, before the two could deadlock.
    for (const { oid } of tables) {
      const adding = `DO $$ BEGIN SET LOCAL lock_timeout = 250; ALTER TABLE ${oid} ADD later int; END $$`;
      await until(() =>
        sql(adding).catch((error) => (error.code === '55P03' ? false : Promise.reject(error))),
      );
    }

    await plugins.disable(job);
    const held = await jobs.schedule(job);
    assert.equal((await jobs.get(held)).state, 'enqueued');
    await plugins.enable(job, { heldJobs: 'discard' });
    const delayed = await jobs.schedule(job, {}, { key: 'one', orderKey: 'line', delayMs: 1e9 });
    await inState(jobs, delayed, 'scheduled');
    await jobs.cancel(delayed);
    for (const id of [held, delayed]) await jobs.retry(id);
    const batchId = await jobs.batch((batch) => batch.schedule(job), { after: delayed });
    for (const id of [held, ...(await events.publish('order.paid'))]) await inState(jobs, id, 'succeeded');
    await batchInState(jobs, batchId, 'succeeded');
  });

  it('drop the routines that nobody has used for a week, and never their own', async () => {
    const job = defineJob();
    const { jobs, platform, database, sql } = await open({ plugins: [job] });
    await sql(`
      UPDATE storejobs.routine_sets SET used_at = now() - interval '30 days';
      INSERT INTO storejobs.routine_sets VALUES ('aaaa', now() - interval '8 days'), ('bbbb', now() - interval '6 days');
      CREATE FUNCTION storejobs.claim_aaaa(int) RETURNS int LANGUAGE sql AS 'SELECT 1';
      CREATE FUNCTION storejobs.claim_bbbb(int) RETURNS int LANGUAGE sql AS 'SELECT 1'`);
    await dropUnusedRoutines(platform[CORE].database);
    assert.deepEqual(await sql("SELECT proname FROM pg_proc WHERE proname ~ '^claim_(aaaa|bbbb)$'"), [
      { proname: 'claim_bbbb' },
    ]);

    await open({ database, plugins: [job], start: true });
    await inState(jobs, await jobs.schedule(job), 'succeeded');
    const used = await sql(
      "SELECT checksum FROM storejobs.routine_sets WHERE used_at > now() - interval '1 h'",
    );
    assert.deepEqual(used, [{ checksum: CHECKSUM }]);
  });
});
