import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import knex from 'knex';
import pg from 'pg';
import { routine } from '../../platform/database/routines.js';
import { CORE } from '../../platform/host/platform.js';
import { blockerUntilBeaten } from '../support/blocked-node.js';
import { migratedDatabase, newDatabase } from '../support/cluster.js';
import { defineJob, inState, rejectsWith, usePlatforms } from '../support/platform.js';
import { queryOnce } from '../support/postgres-tools.js';
import { until } from '../support/until.js';

const CONNECTIONS = `
  FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'storejobs'`;

function addressOf(url) {
  const { host, port, database } = new pg.Client(url);
  return { host, port, database };
}

async function newRole(url, options) {
  const name = `role_${randomUUID().slice(0, 8)}`;
  await queryOnce(url, `CREATE ROLE ${name} ${options}`);
  return name;
}

describe("the host's Knex instance", () => {
  const open = usePlatforms();
  const hostKnex = (config) => knex({ client: 'pg', pool: { min: 0 }, ...config });

  async function usersOf(url) {
    const rows = await queryOnce(url, `SELECT usename ${CONNECTIONS}`);
    return rows.map(({ usename }) => usename);
  }

  it('is asked for the whole of each new connection, also those that listen and beat', async () => {
    const url = await migratedDatabase();
    const [first, second] = [await newRole(url, 'SUPERUSER LOGIN'), await newRole(url, 'SUPERUSER LOGIN')];
    let user = first;
    const database = hostKnex({ connection: async () => ({ ...addressOf(url), user }) });
    const { platform } = await open({ database, heartbeatTimeoutMs: 1200, start: true });

    user = second;
    await queryOnce(url, `ALTER ROLE ${first} NOLOGIN`);
    const statements = async () => {
      await queryOnce(url, `SELECT pg_terminate_backend(pid) ${CONNECTIONS} AND usename = $1`, [first]);
      const rows = await queryOnce(url, `SELECT query ${CONNECTIONS} AND usename = $1`, [second]);
      return rows.map(({ query }) => query);
    };
    await until(async () => (await statements()).includes('SELECT 1'));
    await until(async () => (await statements()).some((query) => query.startsWith('LISTEN')));
    await until(async () => (await platform.readiness()).ready);
  });

  it('keeps an answer until its expirationChecker says otherwise, and then leaves its connections', async () => {
    const url = await migratedDatabase();
    const [first, second] = [await newRole(url, 'SUPERUSER LOGIN'), await newRole(url, 'SUPERUSER LOGIN')];
    const asked = [];
    let current = first;
    function connection() {
      const user = current;
      asked.push(user);
      return { ...addressOf(url), user, expirationChecker: () => user !== current };
    }
    const { platform } = await open({ database: hostKnex({ connection }) });
    await platform.tenants.list();

    current = second;
    await until(async () => {
      await platform.tenants.list();
      const users = await usersOf(url);
      return users.includes(second) && !users.includes(first);
    });
    assert.deepEqual(asked, [first, second]);
  });

  it('has its afterCreate run on the connections that migrate, work and beat', async () => {
    const url = await newDatabase();
    const owner = await newRole(url, 'NOLOGIN');
    const user = await newRole(url, `LOGIN NOINHERIT IN ROLE ${owner}`);
    await queryOnce(url, `GRANT CREATE ON DATABASE ${addressOf(url).database} TO ${owner}`);
    const afterCreate = (connection, done) => connection.query(`SET ROLE ${owner}`, done);
    const database = hostKnex({ connection: { ...addressOf(url), user }, pool: { min: 0, afterCreate } });
    const job = defineJob(await blockerUntilBeaten(url), { retry: { maxAttempts: 1 } });

    const { platform, jobs } = await open({ database, plugins: [job], heartbeatTimeoutMs: 600, start: true });
    await platform.tenants.add({ id: 'acme' });
    await inState(jobs, await jobs.schedule(job), 'succeeded');
    const owners = await queryOnce(
      url,
      "SELECT DISTINCT tableowner FROM pg_tables WHERE schemaname = 'storejobs'",
    );
    assert.deepEqual(owners, [{ tableowner: owner }]);

    // A frozen node's claim is ended, although the role that was set has no power over the login.
    const frozen = new pg.Client({ ...addressOf(url), user }).on('error', () => {});
    await frozen.connect();
    await frozen.query("SELECT pg_advisory_lock_shared(hashtext('storejobs.node'), 999)");
    const isIdle = "SELECT FROM pg_stat_activity WHERE pid = $1 AND wait_event_type = 'Client'";
    await until(async () => (await queryOnce(url, isIdle, [frozen.processID])).length > 0);
    await platform[CORE].database.query(`SELECT ${routine('end_claims')}(999)`).finally(() => frozen.end());
  });

  it('gives no connection whose afterCreate or function fails, and says why', async () => {
    const url = await migratedDatabase();
    const connection = { ...addressOf(url), user: 'postgres' };
    const afterCreate = (client, done) => client.query('SET ROLE nobody', done);
    const withBadRole = hostKnex({ connection, pool: { min: 0, afterCreate } });
    await rejectsWith('database_unavailable', open({ database: withBadRole }), /afterCreate.*"nobody"/);
    const sealed = hostKnex({ connection: () => Promise.reject(new Error('The vault is sealed')) });
    await rejectsWith('database_unavailable', open({ database: sealed }), /The vault is sealed/);
  });
});
