import assert from 'node:assert/strict';
import { tmpdir } from 'node:os';
import pg from 'pg';
import { CORE } from '../../platform/host/platform.js';
import { JobSchedule } from '../../platform/index.js';
import { dropHistoryPartition } from '../../platform/maintenance/partitions.js';
import { CountSales } from '../../plugins/daily-sales-report/index.js';
import { openDemoServices } from '../../plugins/demo-store/open.js';
import { ACME_ADMIN, listedJobs, visitAs } from '../support/admin.js';
import { newDatabase } from '../support/cluster.js';
import { needsPgBouncer, startPgBouncer } from '../support/pgbouncer.js';
import { defineJob, defineRecurring, inState, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const ODD_FORMATS = {
  IntervalStyle: 'sql_standard',
  TimeZone: 'Asia/Kolkata',
  extra_float_digits: '-15',
  standard_conforming_strings: 'off',
};

async function databaseWith(DateStyle) {
  const url = await newDatabase();
  const client = new pg.Client(url);
  await client.connect();
  for (const [name, value] of Object.entries({ ...ODD_FORMATS, DateStyle })) {
    await client.query(`ALTER DATABASE "${client.database}" SET ${name} = '${value}'`);
  }
  await client.end();
  return url;
}

const setups = [
  { dateStyle: 'German, DMY' },
  { dateStyle: 'German, MDY' },
  { dateStyle: 'SQL, DMY', pooled: true },
];
for (const { dateStyle, pooled } of setups) {
  describe(`a database with the date style "${dateStyle}" and other odd formats${pooled ? ', behind PgBouncer' : ''}`, () => {
    if (pooled) needsPgBouncer();
    const openPlatform = usePlatforms();
    const poolers = [];
    after(() => Promise.all(poolers.map((pooler) => pooler.remove())));

    async function open(options = {}) {
      let database = await databaseWith(dateStyle);
      if (pooled) {
        poolers.push(await startPgBouncer(database));
        database = poolers.at(-1).url;
      }
      const opened = await openPlatform({ database, listen: false, pollIntervalMs: 20, ...options });
      await opened.platform.tenants.add({ id: 'acme' });
      return opened;
    }

    it('gives the same times, numbers and days to a query, and keeps its own settings', async () => {
      const { platform, sql } = await open();
      const { database } = platform[CORE];
      const query = `SELECT timestamptz '2031-03-09T02:00Z' AS at, 1234.5678::float8 AS number,
        date_trunc('day', timestamptz '2031-03-09T02:00Z') AS day`;
      const expected = [
        { at: new Date('2031-03-09T02:00Z'), number: 1234.5678, day: new Date('2031-03-09') },
      ];
      assert.deepEqual(await database.query(query), expected);
      await assert.rejects(database.query('SELECT 1 / $1', [0]), { code: '22012' });
      assert.deepEqual(await database.query(`${query} WHERE $1`, [true]), expected);
      assert.deepEqual(await database.atomically((session) => session.query(query)), expected);

      assert.deepEqual(await database.query('SHOW DateStyle'), [{ DateStyle: dateStyle }]);
      assert.deepEqual(await sql('SHOW DateStyle'), [{ DateStyle: dateStyle }]);
    });

    it("shows the right times on pages, also for a job from a caller's transaction", async () => {
      const job = defineJob();
      const { platform, jobs, sql } = await open({ plugins: [job] });
      const runAt = new Date('2091-03-09T02:00:00.123Z');
      const id = await platform.knex.transaction((transaction) =>
        jobs.schedule(job, { order: 'A-17' }, { runAt, transaction }),
      );
      await sql(`INSERT INTO storejobs.event_log (tenant, at, event_type, category, message)
                 VALUES (1, '2021-03-09T02:00:07Z', 'Error', '', 'Old news')`);

      assert.deepEqual((await jobs.get(id)).scheduledAt, runAt);
      const admin = visitAs(platform, ACME_ADMIN);
      const found = await admin.get('/stores/acme/jobs?q=A-17');
      assert.deepEqual(listedJobs(found), [id]);
      assert.match(found.says, /9 Mar 2091 02:00/);
      assert.match((await admin.get('/stores/acme/log')).says, /9 Mar 2021 02:00:07/);
    });

    it('runs schedules, and keeps and drops each day of history under its own name', async () => {
      const started = Date.now();
      const times = [];
      const job = defineRecurring(
        JobSchedule.everySeconds(1),
        ({ scheduledAt }) => void times.push(scheduledAt),
      );
      const { platform, jobs, schedules, sql } = await open({ plugins: [job], start: true });
      await until(() => times.length > 0, { what: 'a run' });
      assert.ok(times[0] >= started && times[0] <= Date.now());
      const id = (await schedules.get(job)).lastJobId;
      const { finishedAt } = await inState(jobs, id, 'succeeded');

      const day = finishedAt.toISOString().slice(0, 10).replaceAll('-', '');
      assert.equal(
        (await sql(`SELECT FROM storejobs.history_succeeded_${day} WHERE id = ?`, [id])).length,
        1,
      );
      await sql('CREATE TABLE storejobs.history_succeeded_20200101 (id bigint)');
      await until(() => platform[CORE].database.call(dropHistoryPartition, { days: 30 }), {
        what: 'the drop',
      });
    });

    it('gives the demo shop its times and amounts', async () => {
      const { platform, acme } = await open();
      const demo = await openDemoServices(platform.knex, { folder: tmpdir() });
      await demo.shop.saveProducts('acme', [{ sku: 'A', name: 'Tea', cents: 123_456 }]);
      const started = Date.now();
      await demo.shop.addToCart(acme, {
        cartId: '1',
        customer: { name: 'C', address: 'c@example.com' },
        sku: 'A',
      });
      const { changedAt } = await demo.shop.findCart('acme', '1');
      assert.ok(changedAt >= started && changedAt <= Date.now() + 1);

      await demo.shop.pay(acme, '1');
      const data = { section: 'totals', from: '2020-01-01T00:00Z', to: '2990-01-01T00:00Z' };
      const [, totals] = await new CountSales().execute({ tenantId: 'acme', data, services: { demo } });
      assert.deepEqual(totals, [1, 1234.56]);
    });
  });
}
