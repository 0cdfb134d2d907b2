import assert from 'node:assert/strict';
import pg from 'pg';
import { startThrowAwayCluster } from '../support/cluster.js';
import { defineJob, gate, inState, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const OURS =
  "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'storejobs'";

describe("a node's connections", () => {
  const open = usePlatforms();
  const cleanUps = [];
  afterEach(async () => {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  });

  /** A connection of the test's own. */
  async function connect(database) {
    const client = new pg.Client(database).on('error', () => {});
    await client.connect();
    cleanUps.push(() => client.end());
    const sql = async (text, values = []) => (await client.query(text, values)).rows;
    return { sql, count: async () => (await sql(OURS)).length };
  }

  async function ownCluster(settings = {}) {
    const cluster = await startThrowAwayCluster({ fsync: false, ...settings });
    cleanUps.push(() => cluster.remove());
    return { cluster, database: await cluster.newDatabase() };
  }

  /** A job that makes many calls at once. */
  const chatty = () =>
    defineJob(({ jobs, jobId }) => Promise.all(times(5, () => jobs.get(jobId))).then(() => {}));

  it('fall back to three when it is idle, and are not replaced as it polls', async () => {
    const job = chatty();
    const { platform, jobs, globex, database } = await open({ plugins: [job], start: true });
    const { sql, count } = await connect(database);
    await platform.tenants.suspend('globex');
    await globex.jobs.schedule(job);
    await inState(jobs, (await jobs.scheduleMany(job, times(200))).at(-1), 'succeeded');
    await until(async () => (await count()) === 3);

    const [{ now }] = await sql('SELECT now()::text');
    const beaten = "SELECT FROM storejobs.nodes WHERE beat_at > $1::timestamptz + '1 s'";
    await until(async () => (await sql(beaten, [now])).length > 0);
    assert.equal((await sql(`${OURS} AND backend_start < $1`, [now])).length, 3);
  });

  it('let 15 busy job servers work on a server that allows 100, and leave room for the host', async function () {
    this.timeout(120_000);
    const { database } = await ownCluster({ max_connections: 100 });
    const { count } = await connect(database);
    const job = chatty();
    const client = await open({ database, plugins: [job] });
    await client.platform.tenants.add({ id: 'acme' });
    await client.jobs.scheduleMany(job, times(50_000));

    const servers = [];
    const working = new Set();
    for (let n = 0; n < 15; n += 1) {
      const own = { ...job, execute: (jobData) => job.execute(jobData).then(() => void working.add(n)) };
      servers.push(await open({ database, plugins: [own], start: { concurrency: 8 } }));
    }
    await until(async () => working.size === 15 && (await count()) <= 85);
    assert.deepEqual(
      servers.flatMap(({ logger }) => logger.lines),
      [],
    );
    await Promise.all(servers.map(({ platform }) => platform.stop()));
  });

  /** A job server that has its three connections, and will be given no more. */
  async function refusedMore(options) {
    const { database } = await ownCluster({ max_connections: 20, superuser_reserved_connections: 0 });
    const { sql, count } = await connect(database);
    const node = await open({ database, ...options, start: true });
    await node.platform.tenants.add({ id: 'acme' });
    await until(async () => (await count()) === 3);
    await until(() =>
      connect(database).then(
        () => false,
        ({ code }) => code === '53300',
      ),
    );
    return { ...node, sql };
  }

  it('are made to do when the server refuses more', async () => {
    const job = chatty();
    const { jobs, logger } = await refusedMore({ plugins: [job] });
    for (const id of await jobs.scheduleMany(job, times(100))) await inState(jobs, id, 'succeeded');
    assert.deepEqual(logger.lines, []);
  });

  it('carry heartbeats when the server refuses more and a call is stuck on the last', async () => {
    const { eventLog, sql } = await refusedMore({ heartbeatTimeoutMs: 1200 });
    await sql('BEGIN; LOCK TABLE storejobs.event_log');
    const stuck = eventLog.write('Holds the only connection of the pool');
    await until(async () => (await sql('SELECT FROM pg_locks WHERE NOT granted')).length > 0);
    const [{ now }] = await sql('SELECT clock_timestamp()::text AS now');
    const beating = 'SELECT FROM storejobs.nodes WHERE beat_at > $1::timestamptz + timeout';
    await until(async () => (await sql(beating, [now])).length > 0);
    await sql('COMMIT');
    await stuck;
  });

  it("cost a job no attempt when the platform's own call finds the database away", async () => {
    const { cluster, database } = await ownCluster();
    const [outage, failures] = [gate(), []];
    const calls = {
      plain: (call) => call,
      wrapped: (call) => call.catch((cause) => Promise.reject(new Error('Could not log', { cause }))),
      'its own': () => Promise.reject(Object.assign(new Error('Mine'), { code: 'database_unavailable' })),
    };
    const job = defineJob(
      async ({ data, eventLog }) => {
        await outage.opened;
        const call = data.how === 'its own' ? undefined : eventLog.write('Done');
        await calls[data.how](call).catch((error) => (failures.push(error), Promise.reject(error)));
      },
      { retry: { maxAttempts: 1 } },
    );
    const { platform, jobs } = await open({ database, plugins: [job], start: true });
    await platform.tenants.add({ id: 'acme' });
    const ids = await jobs.scheduleMany(
      job,
      Object.keys(calls).map((how) => ({ how })),
    );
    for (const id of ids) await inState(jobs, id, 'processing');

    await cluster.stop('immediate');
    outage.open();
    await until(() => failures.length === 3);
    await cluster.start();
    await inState(jobs, ids.pop(), 'failed');
    for (const id of ids) {
      const { attempts, errors } = await inState(jobs, id, 'succeeded', 10_000);
      assert.equal(attempts, 1);
      assert.match(errors[0].message, /The attempt was not counted/);
    }
  });
});
