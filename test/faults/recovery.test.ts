import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import knex from 'knex';
import pg from 'pg';
import { routine } from '../../platform/database/routines.js';
import { startThrowAwayCluster } from '../support/cluster.js';
import { defineJob, gate, inState, rejectsWith, times, usePlatforms } from '../support/platform.js';
import { queryOnce } from '../support/postgres-tools.js';
import { startProxy } from '../support/proxy.js';
import { until } from '../support/until.js';

/** A node that died holding these jobs, with a timeout that has not quite run out. */
const DEAD_NODE = `
  WITH node AS (
    INSERT INTO storejobs.nodes (name, contexts, types, concurrency, timeout)
    VALUES ('dead', '{}', '{}', 1, ?::interval) RETURNING id
  ), taken AS (DELETE FROM storejobs.ready RETURNING *)
  INSERT INTO storejobs.running SELECT taken.*, node.id, 1, now(), false FROM taken, node`;

describe('recovery', () => {
  const open = usePlatforms();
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

  async function openOnOwnCluster(options) {
    const cluster = await startThrowAwayCluster({ fsync: false });
    cleanUps.push(() => cluster.remove());
    const opened = await open({ database: await cluster.newDatabase(), ...options });
    await opened.platform.tenants.add({ id: 'acme' });
    return { cluster, ...opened };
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
      SELECT ${routine('claim')}($1, 1, ARRAY[tenant], ARRAY[type], '{0}', '{0}', '{300}') FROM storejobs.ready LIMIT 1`;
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
    const job = defineJob();
    const { cluster, platform, jobs, sql } = await openOnOwnCluster({ plugins: [job] });
    const id = await jobs.schedule(job);
    await sql(DEAD_NODE, ['1 h']);
    await platform.start();
    // The node beat steadily until the restart, by when the other had been silent for nearly long enough.
    await sql("UPDATE storejobs.nodes SET steady_at = now() - interval '1 h', timeout = '1 h'");
    await sql("UPDATE storejobs.nodes SET beat_at = now() - timeout + '1 s' WHERE name = 'dead'");
    await cluster.stop('immediate');
    await cluster.start();
    await until(() => inState(jobs, id, 'succeeded').catch(() => false));
  });

  it('never gives out again the ids that a batch reserved just before a crash', async () => {
    const job = defineJob();
    const { cluster, platform, jobs } = await openOnOwnCluster({ plugins: [job] });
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
    const job = defineJob(({ signal }) => sleep(150, undefined, { signal }));
    const { platform, jobs, sql } = await open({ plugins: [job] });
    const ids = await jobs.scheduleMany(job, times(200));
    await sql(`UPDATE storejobs.ready SET meta = '{"crashes": 2}' WHERE id = ?`, [ids[2]]);
    await platform.start({ concurrency: 1 });
    const suspect = await inState(jobs, ids[2], 'succeeded');
    assert.ok(suspect.finishedAt <= (await inState(jobs, ids[3], 'succeeded')).finishedAt);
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
    const job = defineJob(({ data }) => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(data.ms));
      return Date.now() - Number(data.ms) / 2;
    });
    const { jobs, database, sql } = await open({ plugins: [job] });
    await sql(`
      CREATE TABLE beats (at timestamptz);
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO public.beats VALUES (now());
        RETURN NULL;
      END $$;
      CREATE TRIGGER note AFTER UPDATE ON storejobs.nodes FOR EACH ROW EXECUTE FUNCTION note()`);
    const { host, port, user, database: name } = new pg.Client(database);
    const connection = () => ({ host, port, user, database: name });
    await open({ database: hostKnex({ connection }), plugins: [job], heartbeatTimeoutMs: 300, start: true });

    await until(async () => {
      const { result: midway } = await inState(jobs, await jobs.schedule(job, { ms: '800' }), 'succeeded');
      const during = 'SELECT FROM beats WHERE at BETWEEN ? AND ?';
      return (await sql(during, [new Date(midway), new Date(midway + 350)])).length > 0;
    });
  });
});
