import assert from 'node:assert/strict';
import knex from 'knex';
import pg from 'pg';
import { migrations } from '../../migrations/index.js';
import { newDatabase } from '../support/cluster.js';
import { defineJob, inState, rejectsWith, usePlatforms } from '../support/platform.js';
import { startProxy } from '../support/proxy.js';
import { until } from '../support/until.js';

describe('migrations', () => {
  const open = usePlatforms();
  const applied = async ({ sql }) =>
    (await sql('SELECT name FROM storejobs.migrations ORDER BY id')).map((row) => row.name);

  it('make one schema when several nodes start on an empty database', async () => {
    const database = await newDatabase();
    const nodes = await Promise.all([1, 2, 3, 4].map(() => open({ database })));
    assert.deepEqual(await applied(nodes[0]), Object.keys(migrations));
  });

  it('need no unlocking after a node dies midway', async () => {
    const database = await newDatabase();
    const proxy = await startProxy(database);
    void proxy.cutAt('CREATE TABLE storejobs.schedules', 'request');
    await assert.rejects(open({ database: proxy.url }));
    await proxy.close();
    assert.deepEqual(await applied(await open({ database })), Object.keys(migrations));
  });

  it("leave a host's own tables and migrations alone, whatever its Knex and pg settings", async () => {
    const host = knex({
      client: 'pg',
      connection: async () => ({ connectionString: database }),
      migrations: { tableName: 'host_migrations' },
      wrapIdentifier: (name, wrap) => wrap(name.toUpperCase()),
    });
    const database = await newDatabase();
    const parseBigint = pg.types.getTypeParser(20);
    pg.types.setTypeParser(20, BigInt);
    try {
      await host.raw('CREATE TABLE tenants (id int); CREATE TABLE knex_migrations (name text)');
      const { platform, eventLog, sql } = await open({ database: host });
      await platform.tenants.add({ id: 'acme' });
      await eventLog.write('Hello');
      assert.equal((await eventLog.list())[0].id, '1');
      const tables = await sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1");
      assert.deepEqual(
        tables.map((row) => row.tablename),
        ['knex_migrations', 'tenants'],
      );
      assert.deepEqual(await sql('SELECT * FROM knex_migrations'), []);
    } finally {
      pg.types.setTypeParser(20, parseBigint);
      await host.destroy();
    }
  });

  it('let go of a table that is in use, so that workers carry on meanwhile', async () => {
    const job = defineJob();
    const { jobs, platform, database, sql } = await open({ plugins: [job], start: true });
    const reader = await platform.knex.transaction();
    await reader.raw('SELECT FROM storejobs.ready');
    migrations['9000-next-release'] = {
      up: (transaction) =>
        transaction.raw('ALTER TABLE storejobs.ready SET (fillfactor = 90); LOCK storejobs.ready'),
      down() {},
    };
    try {
      const upgrading = open({ database });
      await until(
        async () =>
          (await sql("SELECT 1 FROM pg_locks WHERE NOT granted AND mode = 'AccessExclusiveLock'")).length > 0,
      );
      await inState(jobs, await jobs.schedule(job), 'succeeded');
      await reader.commit();
      assert.equal((await applied(await upgrading)).at(-1), '9000-next-release');
    } finally {
      delete migrations['9000-next-release'];
    }
  });

  it('can be rolled back to nothing and applied again', async () => {
    const { platform, database, sql } = await open();
    for (const migration of Object.values(migrations).reverse()) await migration.down(platform.knex);
    const tables = await sql("SELECT tablename FROM pg_tables WHERE schemaname = 'storejobs' ORDER BY 1");
    assert.deepEqual(
      tables.map((row) => row.tablename),
      ['migrations', 'migrations_lock'],
    );
    await sql('DELETE FROM storejobs.migrations');
    assert.deepEqual(await (await open({ database })).platform.tenants.list(), []);
  });

  it('are only checked when told not to run', async () => {
    const database = await newDatabase();
    await rejectsWith('schema_mismatch', open({ database, migrate: false }), /missing or out of date/);
    await open({ database });
    await open({ database, migrate: false });
  });
});
