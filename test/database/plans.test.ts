import assert from 'node:assert/strict';
import { withInstalledNames } from '../../platform/database/routines.js';
import { CORE } from '../../platform/host/platform.js';
import { promote } from '../../platform/worker/claim.js';
import { defineJob, times, usePlatforms } from '../support/platform.js';

const ROWS_READ = `
  SELECT (sum(pg_stat_get_xact_tuples_returned(oid)) + sum(pg_stat_get_xact_tuples_fetched(oid)))::int AS n
  FROM pg_class WHERE relnamespace = 'storejobs'::regnamespace`;

const PROMOTE = "promote(100, '-infinity', 0)";

describe('query plans', () => {
  const open = usePlatforms();

  for (const statistics of ['missing', 'stale']) {
    it(`read only the rows that they need when statistics are ${statistics}`, async () => {
      const job = defineJob();
      const { jobs, globex, platform, sql } = await open({ plugins: [job] });
      const [{ id: node }] = await sql(
        "INSERT INTO storejobs.nodes (name, contexts, types, concurrency, timeout) VALUES ('', '{}', '{}', 1, '1 h') RETURNING id",
      );
      if (statistics === 'stale') await sql('VACUUM ANALYZE');

      await platform.knex.transaction(async (transaction) => {
        const call = async (routine) =>
          (await transaction.raw(withInstalledNames(`SELECT storejobs.${routine}::text AS answer`))).rows[0]
            .answer;
        const claim = async (count, from = 0) =>
          JSON.parse(await call(`claim(${node}, 1, '{1}', '{1}', '{0}', '{${from}}', '{${count}}')`)).jobs;
        const settle = (ids) => {
          const each = (value) => `array_fill(${value}, ARRAY[${ids.length}])`;
          return call(
            `settle(${node}, ${each(1)}, '{${ids}}', ${each('1::bigint')}, ${each("'succeeded'::text")}, NULL, '', NULL)`,
          );
        };
        const round = async () => {
          const ids = (await claim(10)).map(([, id]) => id);
          await settle(ids);
          for (const routine of ['sweep(0, 0, 0, 100)', PROMOTE, `find_job('acme', ${ids[0] ?? 1})`])
            await call(routine);
          return ids;
        };
        const rowsRead = async () => (await transaction.raw(ROWS_READ)).rows[0].n;

        // The connection makes its plans now, while every table is as good as empty.
        await jobs.schedule(job);
        await round();
        const backlog = Array.from({ length: 6000 }, () => ({}));
        await globex.jobs.scheduleMany(job, backlog);
        await jobs.scheduleMany(job, backlog, { delayMs: 1e9 });
        await jobs.scheduleMany(job, backlog);
        await settle((await claim(2000)).map(([, id]) => id));
        const from = (await claim(2000)).at(-1)[1] + 1;

        const before = await rowsRead();
        const taken = await claim(10, from);
        await settle(taken.map(([, id]) => id));
        await call(PROMOTE);
        await call(`find_job('acme', ${from})`);
        const read = (await rowsRead()) - before;
        assert.equal(taken.length, 10);
        assert.ok(read >= 20 && read < 200, `${read} rows were read`);
      });
    });
  }

  it('enqueue due jobs from where the last pass got to, and from the start those that it passed over', async () => {
    const job = defineJob();
    const { jobs, platform, sql } = await open({ plugins: [job] });
    const ids = await jobs.scheduleMany(job, times(250), { delayMs: 1e9 });
    await sql("UPDATE storejobs.scheduled SET run_at = now() - interval '1 h'");
    const { database } = platform[CORE];
    const waiting = async () => (await sql('SELECT id FROM storejobs.scheduled')).map(({ id }) => id);

    let pass = await platform.knex.transaction(async (transaction) => {
      await transaction('storejobs.scheduled').where({ id: ids[0] }).forUpdate();
      return promote(database, 100);
    });
    assert.equal(pass.reached[1], Number(ids[100]));
    while (pass.nextInMs === 0) pass = await promote(database, 100, pass.reached);
    assert.deepEqual(await waiting(), [ids[0]]);
    await promote(database, 100);
    assert.deepEqual(await waiting(), []);
  });

  it('cancel jobs of many priorities without looking for each in every lane', async () => {
    const job = defineJob();
    const { jobs, platform } = await open({ plugins: [job] });
    const ids = await Promise.all(times(400, (priority) => jobs.schedule(job, {}, { priority })));
    const scans = "SELECT pg_stat_get_xact_numscans('storejobs.ready_pkey'::regclass)::int AS n";
    await platform.knex.transaction(async (transaction) => {
      await transaction.raw(withInstalledNames(`SELECT storejobs.cancel_jobs('acme', '{${ids}}')`));
      const [{ n }] = (await transaction.raw(scans)).rows;
      assert.ok(n < 400 * 5, `${n} scans`);
    });
    assert.equal((await jobs.get(ids.at(-1))).state, 'cancelled');
  });

  it('find, change and continue a job of a big store without reading the store, when most stores are small', async () => {
    const job = defineJob();
    const { jobs, platform, sql } = await open({ plugins: [job] });
    await sql(`
      INSERT INTO storejobs.ready SELECT -n, now(), now(), 100 + n, 1, 0, 0, '{}' FROM generate_series(1, 5000) n;
      INSERT INTO storejobs.scheduled SELECT * FROM storejobs.ready;
      INSERT INTO storejobs.awaiting SELECT *, NULL, NULL, false FROM storejobs.ready;
      ANALYZE`);
    const backlog = Array.from({ length: 3000 }, () => ({}));
    const enqueued = (await jobs.scheduleMany(job, backlog)).at(-1);
    const scheduled = (await jobs.scheduleMany(job, backlog, { delayMs: 1e9 })).at(-1);
    const awaiting = (await jobs.scheduleMany(job, backlog, { after: scheduled })).at(-1);

    await platform.knex.transaction(async (transaction) => {
      const rowsRead = async () => (await transaction.raw(ROWS_READ)).rows[0].n;
      for (const id of [enqueued, awaiting]) {
        for (const routine of [
          `find_job('acme', ${id})`,
          `parent_kind('acme', ${id})`,
          `cancel_jobs('acme', '{${id}}')`,
          `retry_jobs('acme', '{${id}}')`,
        ]) {
          const before = await rowsRead();
          await transaction.raw(withInstalledNames(`SELECT storejobs.${routine}`));
          const read = (await rowsRead()) - before;
          assert.ok(read > 0 && read < 100, `${routine} read ${read} rows`);
        }
      }
    });
  });
});
