import assert from 'node:assert/strict';
import knex from 'knex';
import pg from 'pg';
import { routine } from '../../platform/database/routines.js';
import { blockerUntilBeaten } from '../support/blocked-node.js';
import { migratedDatabase, startThrowAwayCluster } from '../support/cluster.js';
import { databaseWithClock, HEARTBEAT_TIMEOUT_MS, passHeartbeatThirds } from '../support/database-clock.js';
import { heldJobs } from '../support/held-jobs.js';
import { useNodeProcesses } from '../support/node-process.js';
import { defineJob, gate, inState, rejectsWith, times, usePlatforms } from '../support/platform.js';
import { queryOnce } from '../support/postgres-tools.js';
import { useProcessClock } from '../support/process-clock.js';
import { startProxy } from '../support/proxy.js';
import { SCRIPTED } from '../support/scripted-job.js';
import { until } from '../support/until.js';

const SCRIPTED_JOB = new URL('../support/scripted-job.ts', import.meta.url);

describe('recovery', () => {
  const stopClock = useProcessClock();
  const open = usePlatforms();
  const startNode = useNodeProcesses();
  const cleanUps = [];
  afterEach(async () => {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  });

  async function proxyTo(database) {
    const proxy = await startProxy(database);
    cleanUps.push(() => proxy.close());
    return proxy;
  }

  function hostKnex(config) {
    const host = knex({ client: 'pg', ...config });
    cleanUps.push(() => host.destroy());
    return host;
  }

  async function ownCluster() {
    const cluster = await startThrowAwayCluster({ fsync: false });
    cleanUps.push(() => cluster.remove());
    return cluster;
  }

  it('takes the jobs of a node that stopped reading in the middle of a large claim', async () => {
    const job = defineJob();
    const { jobs, database, sql } = await open({ plugins: [job] });
    const data = times(300, () => ({ text: 'x'.repeat(4000) }));
    const ids = await jobs.scheduleMany(job, data);
    const [node] = await sql(`
      INSERT INTO storejobs.nodes (name, contexts, types, concurrency, timeout)
      VALUES ('frozen', '{}', '{}', 1, '1 ms') RETURNING id`);

    const proxy = await proxyTo(database);
    void proxy.cutAt(`${routine('claim')}(`, 'contact');
    const claim = `
      SELECT ${routine('claim')}($1, 1, ARRAY[tenant], ARRAY[type], '{0}', '{0}', '{300}')
      FROM (SELECT * FROM storejobs.ready LIMIT 1) lane`;
    queryOnce(proxy.url, claim, [node.id]).catch(() => {});
    const stalled =
      "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'ClientWrite'";
    await until(async () => (await sql(stalled)).length > 0);

    await open({ database, plugins: [job], heartbeatTimeoutMs: 1500, pollIntervalMs: 50, start: true });
    for (const id of [ids[0], ids.at(-1)]) await inState(jobs, id, 'succeeded');
  });

  it('replaces all of a node’s connections soon after they go silent together', async () => {
    const job = defineJob();
    const { jobs, database } = await open({ plugins: [job] });
    const proxy = await proxyTo(database);
    const options = { plugins: [job], heartbeatTimeoutMs: 1500, pollIntervalMs: 50, start: true };
    await open({ database: proxy.url, ...options });
    await inState(jobs, await jobs.schedule(job), 'succeeded');
    const threadsCheck =
      "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query = 'SELECT 1'";
    await until(async () => (await queryOnce(database, threadsCheck)).length > 0);

    proxy.silence();
    await inState(jobs, await jobs.schedule(job), 'succeeded');
  });

  it('gives the others time to come back when a new node is the first to reach the database', async () => {
    const { opened, open: finish } = gate();
    const job = defineJob(() => opened);
    const { jobs, database, sql } = await open({ plugins: [job] });
    const options = { database, heartbeatTimeoutMs: 600_000 };
    await open({ ...options, plugins: [job], start: { name: 'old' } });
    const id = await jobs.schedule(job);
    await inState(jobs, id, 'processing');
    const hasBeaten = async (name) =>
      (await sql('SELECT FROM storejobs.nodes WHERE name = ? AND beat_at > started_at', [name])).length > 0;
    await until(() => hasBeaten('old'));
    // As after a failover: the server has been running for long, but the old node could not reach it.
    await sql("UPDATE storejobs.nodes SET timeout = '1 ms'");

    const { platform } = await open({ ...options, start: { name: 'new' } });
    await until(() => hasBeaten('new'));
    await platform.stop();
    finish();
    assert.deepEqual((await inState(jobs, id, 'succeeded')).errors, []);
  });

  it('does not count a dead node’s silence afresh when PostgreSQL restarts', async () => {
    const cluster = await ownCluster();
    const { database, clock } = await databaseWithClock(await cluster.newDatabase());
    const options = { database, heartbeatTimeoutMs: HEARTBEAT_TIMEOUT_MS };
    const { platform, jobs } = await open({ ...options, start: { name: 'alive' } });
    await platform.tenants.add({ id: 'acme' });
    const dead = await startNode({ ...options, plugins: SCRIPTED_JOB });
    const id = await jobs.schedule(SCRIPTED, { act: 'hang' });
    await dead.reported({ event: 'start' });
    await dead.kill();
    await passHeartbeatThirds({ database, clock }, 3, ['alive']);

    await cluster.stop('immediate');
    await cluster.start();
    await clock.advance(1);
    await inState((await open({ database })).jobs, id, 'enqueued');
  });

  it('never gives out again the ids that a batch reserved just before a crash', async () => {
    const job = defineJob();
    const cluster = await ownCluster();
    const { platform, jobs } = await open({ database: await cluster.newDatabase(), plugins: [job] });
    await platform.tenants.add({ id: 'acme' });
    // This takes the sequence's next step, which is not on disk until something commits.
    const transaction = await platform.knex.transaction();
    await jobs.schedule(job, {}, { transaction });

    const ids = [];
    await jobs.batch(async (batch) => {
      ids.push(await batch.schedule(job));
      await cluster.stop('immediate');
      await cluster.start();
      ids.push(...(await jobs.scheduleMany(job, times(5))));
    });
    assert.equal(new Set(ids).size, 6);

    await rejectsWith('database_unavailable', jobs.schedule(job, {}, { transaction }));
    await transaction.rollback().catch(() => {});
  });

  it('runs a job that has outlived two nodes, although slower jobs keep every slot busy', async () => {
    const clock = stopClock();
    const held = heldJobs();
    const job = defineJob(held.execute);
    const { platform, jobs, sql } = await open({ plugins: [job] });
    const [first, suspect, next] = await jobs.scheduleMany(job, times(200));
    await sql(`UPDATE storejobs.ready SET meta = '{"crashes": 2}' WHERE id = ?`, [suspect]);
    await platform.start({ concurrency: 1 });
    await until(() => held.count() === 1);

    // A node names a suspect in its row before it starts it. While that write waits, the backlog could take the slot.
    await platform.knex.transaction(async (transaction) => {
      await transaction.raw('SELECT FROM storejobs.nodes FOR NO KEY UPDATE');
      clock.advance(1000);
      held.release();
      await inState(jobs, first, 'succeeded');
      const naming = `
        SELECT FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event_type = 'Lock' AND query NOT LIKE '%beat%'`;
      await until(async () => (await sql(naming)).length > 0);
      assert.equal((await jobs.get(next)).state, 'enqueued');
    });
    await until(() => held.count() === 1);
    held.release();
    await inState(jobs, suspect, 'succeeded');
  });

  it('keeps beating and running jobs while the host’s pool and the callers’ are both exhausted', async () => {
    const { opened, open: finish } = gate();
    const job = defineJob(() => opened);
    const { jobs, database, sql, platform } = await open({ plugins: [job] });
    const host = hostKnex({ connection: { connectionString: database }, pool: { min: 0, max: 1 } });
    const options = { database: host, plugins: [job], maxConnections: 1, start: true };
    const node = await open({ ...options, heartbeatTimeoutMs: 1200, pollIntervalMs: 50 });

    const lock = await platform.knex.transaction();
    await lock.raw('LOCK TABLE storejobs.event_log');
    const blocked = node.eventLog.write('Holds the only connection for calls');
    const id = await host.transaction(async (transaction) => {
      const running = await jobs.schedule(job);
      await inState(jobs, running, 'processing');
      const [{ now }] = await sql('SELECT now()::text');
      const beating = 'SELECT FROM storejobs.nodes WHERE beat_at > ?::timestamptz + timeout / 2';
      await until(async () => (await sql(beating, [now])).length > 0);
      finish();
      await inState(jobs, running, 'succeeded');
      return node.jobs.schedule(job, {}, { transaction });
    });
    await inState(jobs, id, 'succeeded');
    await lock.commit();
    await blocked;
  });

  it('beats for a blocked node whose connection comes from a function, and needs no password', async () => {
    const database = await migratedDatabase();
    const job = defineJob(await blockerUntilBeaten(database), { retry: { maxAttempts: 1 } });
    const { platform, jobs } = await open({ database, plugins: [job] });
    await platform.tenants.add({ id: 'acme' });
    const { host, port, user, database: name } = new pg.Client(database);
    const connection = () => ({ host, port, user, database: name });
    await open({ database: hostKnex({ connection }), plugins: [job], heartbeatTimeoutMs: 300, start: true });

    await inState(jobs, await jobs.schedule(job), 'succeeded');
  });
});
