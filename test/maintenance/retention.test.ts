import assert from 'node:assert/strict';
import { NonRetryableError } from '../../platform/index.js';
import {
  batchInState,
  defineJob,
  followedUp,
  inState,
  rejectsWith,
  times,
  usePlatforms,
} from '../support/platform.js';
import { until } from '../support/until.js';

const job = defineJob(
  async ({ data, attempt, log, progress, checkpoint }) => {
    log('Working');
    progress(50);
    await checkpoint.save(1);
    if (attempt <= Number(data.failures ?? 0)) throw new NonRetryableError('No');
  },
  { subscriptions: [{ topic: 'order.paid' }] },
);
const plugins = [job];

const TIME_COLUMNS = `
  SELECT table_name AS name, string_agg(format('%1$I = %1$I - $1::interval', column_name), ', ') AS changes
  FROM information_schema.columns
  WHERE table_schema = 'storejobs' AND data_type = 'timestamp with time zone' AND column_name <> 'run_at'
    AND table_name !~ '^(history_|migrations|nodes|subscriptions|registrations|roll_up)'
  GROUP BY 1`;

describe('retention', () => {
  const open = usePlatforms();

  /** Makes every record this many days older, and lets a job server make a whole pass. */
  async function afterDays(days, { sql, database }, options = {}) {
    for (const { name, changes } of await sql(TIME_COLUMNS)) {
      await sql(`UPDATE storejobs.${name} SET ${changes.replaceAll('$1', `'${days} days'`)}`);
    }
    const { platform } = await open({ database, start: true, ...options });
    await until(
      async () =>
        (await sql("SELECT 1 FROM storejobs.retention_lease WHERE until > now() + interval '5 hours'"))
          .length > 0,
    );
    await platform.stop();
  }

  async function tablesWithRows(sql) {
    const tables = await sql(`
      SELECT table_name AS name FROM information_schema.columns
      WHERE table_schema = 'storejobs' AND column_name = 'tenant' AND table_name !~ '^(history_|last_successes|store_loads|concerns)'`);
    const used = await Promise.all(
      tables.map(async ({ name }) =>
        (await sql(`SELECT 1 FROM storejobs.${name} LIMIT 1`)).length > 0 ? [name] : [],
      ),
    );
    return used.flat().sort();
  }

  it('keeps failures far longer than successes, and in the end leaves nothing', async () => {
    const client = await open({ plugins });
    const { jobs, events, eventLog, database, sql } = client;
    const server = await open({ database, plugins, start: true });
    const succeeded = await jobs.schedule(job, {}, { key: 'k', orderKey: 'o' });
    const failed = await jobs.schedule(job, { failures: '1' }, { after: succeeded });
    const batch = await jobs.batch((members) => members.scheduleMany(job, times(3)));
    await inState(jobs, (await events.publish('order.paid', {}, { idempotencyKey: 'once' }))[0], 'succeeded');
    await eventLog.write('Hello');
    await batchInState(jobs, batch, 'succeeded');
    await inState(jobs, failed, 'failed');
    await followedUp(sql);
    await server.platform.stop();
    const everything = await tablesWithRows(sql);

    await afterDays(6, client);
    assert.deepEqual(await tablesWithRows(sql), everything);

    await afterDays(2, client);
    assert.deepEqual(
      [await jobs.get(succeeded), await jobs.getBatch(batch), await events.list()],
      [undefined, undefined, []],
    );
    const kept = await jobs.get(failed);
    assert.deepEqual(
      [kept.errors.length, kept.logs.length, kept.progress.done, (await eventLog.list()).length],
      [1, 1, 50, 1],
    );

    await afterDays(90, client);
    assert.deepEqual(await tablesWithRows(sql), []);
  });

  it('removes nothing that waits, or that a waiting job needs', async () => {
    const client = await open({ plugins });
    const { jobs, database, sql } = client;
    const server = await open({ database, plugins, start: true });
    const parent = await jobs.schedule(job, { failures: '1' });
    const afterBatch = await jobs.batch((batch) => batch.schedule(job, { failures: '1' }));
    const children = [
      await jobs.schedule(job, {}, { after: parent }),
      await jobs.schedule(job, {}, { afterBatch }),
    ];
    const keyed = await jobs.schedule(job, {}, { key: 'k', orderKey: 'o', delayMs: 1e11 });
    const behind = await jobs.schedule(job, {}, { orderKey: 'o' });
    await inState(jobs, parent, 'failed');
    await batchInState(jobs, afterBatch, 'failed');
    await followedUp(sql);
    await server.platform.stop();

    await afterDays(400, client);
    await open({ database, plugins, start: true });
    assert.equal(await jobs.schedule(job, {}, { key: 'k' }), keyed);
    assert.equal((await jobs.whyWaiting(behind)).behindJobId, keyed);
    assert.deepEqual([await jobs.retry(parent), await jobs.retryBatch(afterBatch)], [true, 1]);
    for (const id of children) await inState(jobs, id, 'succeeded');
  });

  it('drops whole days of successes, as the host sets it, but not one whose result a child has yet to read', async () => {
    const client = await open({ plugins });
    const { jobs, sql } = client;
    const day = (ago) => new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10);
    const name = (ago) => `history_succeeded_${day(ago).replaceAll('-', '')}`;
    for (const ago of [10, 20, 30]) {
      await sql(`
        CREATE TABLE storejobs.${name(ago)} PARTITION OF storejobs.history_succeeded
          FOR VALUES FROM ('${day(ago)}Z') TO ('${day(ago - 1)}Z');
        INSERT INTO storejobs.history VALUES (${1000 + ago}, now(), now(), 1, 1, 1, 0, '{}', NULL, 'succeeded', now(), '${day(ago)}Z')`);
    }
    // A child whose follow-up has not been made yet.
    await sql(
      "INSERT INTO storejobs.awaiting VALUES (2000, now(), now(), 1, 1, 0, 0, '{}', '{\"after\": 1030}', 1030, NULL, false)",
    );
    await sql('UPDATE storejobs.retention_lease SET until = now()');

    await afterDays(0, client, { retention: { succeededDays: 14 } });
    const left = await Promise.all(
      [10, 20, 30].map(async (ago) => (await jobs.get(`${1000 + ago}`)) !== undefined),
    );
    assert.deepEqual(left, [true, false, true]);
    assert.deepEqual(await sql('SELECT to_regclass(?) AS found', [`storejobs.${name(20)}`]), [
      { found: null },
    ]);
  });

  it('keeps successes no longer where many days share a partition', async () => {
    const client = await open({ plugins });
    const { sql } = client;
    const day = (ago) => new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10);
    const name = (ago) => `history_succeeded_${day(ago)}_${day(ago - 45)}`.replaceAll('-', '');
    for (const ago of [796, 750]) {
      await sql(`CREATE TABLE storejobs.${name(ago)} PARTITION OF storejobs.history_succeeded
                 FOR VALUES FROM ('${day(ago)}Z') TO ('${day(ago - 46)}Z')`);
    }
    for (const ago of [780, 745, 732, 729]) {
      await sql(`INSERT INTO storejobs.history
                 VALUES (${ago}, now(), now(), 1, 1, 1, 0, '{}', NULL, 'succeeded', now(), '${day(ago)}Z')`);
    }
    await sql(`
      INSERT INTO storejobs.awaiting VALUES (2000, now(), now(), 1, 1, 0, 0, '{}', '{"after": 745}', 745, NULL, false);
      UPDATE storejobs.retention_lease SET until = now()`);

    await afterDays(0, client, { retention: { succeededDays: 730 } });
    assert.deepEqual(await sql('SELECT id::int FROM storejobs.history ORDER BY id'), [
      { id: 729 },
      { id: 745 },
    ]);
    assert.deepEqual(await sql('SELECT to_regclass(?) AS found', [`storejobs.${name(796)}`]), [
      { found: null },
    ]);
  });

  it('lets outcomes be written on a day that has no partition', async () => {
    const { jobs, sql } = await open({ plugins, start: true });
    await sql(
      'CREATE OR REPLACE FUNCTION storejobs.add_history_partitions(p_days int, p_span int DEFAULT 1) RETURNS void LANGUAGE sql AS $$ SELECT $$',
    );
    for (const { name } of await sql(
      "SELECT tablename AS name FROM pg_tables WHERE tablename ~ '^history_succeeded_\\d'",
    )) {
      await sql(`DROP TABLE storejobs.${name}`);
    }
    await inState(jobs, await jobs.schedule(job), 'succeeded');
  });

  it('works in a database whose tables are all published for logical replication', async () => {
    const { jobs, sql } = await open({ plugins, start: true });
    await sql('CREATE PUBLICATION everything FOR ALL TABLES');
    const ids = await jobs.scheduleMany(job, [{}, { failures: '1' }]);
    await inState(jobs, ids[0], 'succeeded');
    await inState(jobs, ids[1], 'failed');
    for (const id of ids) assert.equal(await jobs.delete(id), true);
  });

  it('refuses a setting that it does not understand', async () => {
    await rejectsWith('invalid_config', open({ retention: { failedDays: 0 } }), /retention.failedDays/);
    await rejectsWith('invalid_config', open({ retention: { history: 3 } }), /no option 'history'/);
  });
});
