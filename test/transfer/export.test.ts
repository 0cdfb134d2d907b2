import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { ApiTokens } from '../../admin/access/api-tokens.js';
import { Users } from '../../admin/access/users.js';
import { CORE } from '../../platform/host/platform.js';
import { JobSchedule, NonRetryableError } from '../../platform/index.js';
import { CARRIED, LEFT_BEHIND, NUMBERED, readStoreTables } from '../../platform/transfer/store-tables.js';
import { ERP, erpJob, GIVEN, SECRET } from '../integrations/support.js';
import { addUser, PASSWORD } from '../support/admin.js';
import {
  aborted,
  batchInState,
  defineJob,
  defineRecurring,
  followedUp,
  gate,
  inState,
  rejectsWith,
  times,
} from '../support/platform.js';
import { until } from '../support/until.js';
import { openSide, rowsOf, stopAll } from './support.js';

const LATER = { delayMs: 3_600_000 };
const LARGE = 'é\n"\\'.repeat(2000);
const AWKWARD = 'nul \0, half \ud800, \\. and \x01\x02\r\n{"storejobs":"end"}';

/** The `int` columns that mean the same in every database. */
const PLAIN_NUMBERS = `
  amount percent attempt attempts began_after cancelled chunks counts data_version failed jobs minutes no priority probes ramp_started
  revision round skips succeeded total triggers turn undo_attempts zone_offset_ms`.match(/\w+/g);

describe('exporting and importing a store', () => {
  const ran = [];
  const echo = defineJob(
    ({ data, log, tenantId }) => {
      ran.push(`${tenantId} ${data.n}`);
      log(`Saw ${data.text}`);
      if (data.fail) throw new NonRetryableError('No.');
      return data;
    },
    { name: 'Echo', lookupFields: ['n'], subscriptions: [{ topic: 'order.paid' }] },
  );
  let reservations = 0;
  const fulfil = defineJob(async ({ step }) => {
    const held = await step.run('reserve', () => (reservations += 1));
    const { data } = await step.waitForEvent('sent', { topic: 'parcel.sent' });
    return [held, data.parcel];
  });
  const readFile = defineJob(async ({ files }) => (await text(files.read('list'))) === LARGE.repeat(60));
  const push = erpJob(({ settings }) => settings.apiKey === SECRET);
  const nightly = defineRecurring(JobSchedule.cron('0 4 29 2 *'));
  const release = gate();
  const slow = defineJob(({ signal }) => Promise.race([release.opened, aborted(signal)]));
  const bulky = defineJob(({ tenantId, parent }) => parent?.result ?? `${tenantId} ${LARGE}`);
  const retired = defineJob(undefined, { name: 'Retired', secretFields: ['pin'] });
  const plugins = [echo, fulfil, readFile, push, nightly, slow, bulky];

  let from;
  let to;
  let file;
  let secret;
  const ids = {};

  before(async () => {
    from = await openSide({ plugins: [retired, ...plugins, defineJob(undefined, { name: 'Unused' })] });
    to = await openSide({
      plugins: [erpJob(undefined, { integration: { ...ERP, id: 'other' } }), ...plugins.toReversed()],
    });
    await to.tenants.add({ id: 'globex' });
    await from.tenants.add({ id: 'neighbour' });
    await from.tenants.add({ id: 'acme', name: 'Acme', timeZone: 'Europe/Istanbul' });
    await from.tenants.update('acme', { weight: 3 });
    await from.platform.start();

    const { jobs, events, schedules, integrations, eventLog } = from.store('acme');
    ids.running = await jobs.schedule(slow);
    ids.done = await jobs.schedule(echo, { n: 'done', text: AWKWARD });
    ids.failed = await jobs.schedule(echo, { n: 'failed', fail: 'yes', text: LARGE });
    ids.retired = await jobs.schedule(retired, { pin: '1234' });
    ids.parked = await jobs.schedule(fulfil);
    await integrations.install(ERP, GIVEN);
    await schedules.pause(nightly.jobTypeId);
    await eventLog.write('Hello');
    await inState(jobs, ids.running, 'processing');
    await inState(jobs, ids.done, 'succeeded');
    await inState(jobs, ids.failed, 'failed');
    await inState(jobs, ids.retired, 'succeeded');
    await inState(jobs, ids.parked, 'awaiting');

    await from.tenants.suspend('acme');
    ids.keyed = await jobs.schedule(echo, { n: 'keyed' }, { key: 'cart', ...LATER });
    ids.large = await jobs.schedule(echo, { n: 'large', text: LARGE });
    ids.child = await jobs.schedule(echo, { n: 'child' }, { after: ids.large });
    for (const n of [1, 2, 3]) await jobs.schedule(echo, { n: `line ${n}` }, { orderKey: 'order' });
    ids.batch = await jobs.batch((batch) => batch.scheduleMany(echo, times(3)));
    ids.file = await jobs.schedule(readFile, {}, { files: { list: LARGE.repeat(60) } });
    ids.push = await jobs.schedule(push);
    ids.event = await events.publish('order.paid', { n: 'event', text: LARGE }, { idempotencyKey: 'once' });
    await from.store('neighbour').jobs.schedule(echo, { n: "the neighbour's" }, LATER);
    await addUser(from.platform, { name: 'owner', role: 'admin', tenantId: 'acme' });
    ({ secret } = await new ApiTokens(from.platform[CORE].database).create({
      tenantId: 'acme',
      name: 'shop',
    }));
    await followedUp(from.sql);
    file = await buffer(from.tenants.export('acme'));
  });
  after(() => stopAll(from, to));

  it('knows what to do with every table and number in the catalogue', async () => {
    const withStores = await from.sql(`
      SELECT relname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attname = 'tenant'
      WHERE relnamespace = 'storejobs'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition`);
    assert.deepEqual(
      withStores.map(({ relname }) => relname).sort(),
      [...Object.keys(CARRIED), ...Object.keys(LEFT_BEHIND)].sort(),
    );
    for (const { name, columns, key = [] } of await readStoreTables(from.platform[CORE].database)) {
      for (const column of columns.filter(({ type }) => type.startsWith('integer')))
        assert.ok(column.name in NUMBERED || PLAIN_NUMBERS.includes(column.name), `${name}.${column.name}`);
      if (key.length === 0) continue;
      const indexes = await from.sql('SELECT indexdef FROM pg_indexes WHERE tablename = ?', [name]);
      const wanted = new RegExp(`\\((tenant, )?${key.join(', ')}[,)]`);
      assert.ok(
        indexes.some(({ indexdef }) => wanted.test(indexdef)),
        `${name} has no index for its key`,
      );
    }
  });

  it("has neither secrets in the clear nor another store's rows", async () => {
    assert.ok(!file.includes(SECRET) && !file.includes(secret) && !file.includes('neighbour'));
    await rejectsWith('unknown_tenant', buffer(from.tenants.export('nobody')));
  });

  it('refuses a file that is cut, altered or foreign, and adds nothing', async () => {
    const state = () =>
      to.sql(`SELECT (SELECT count(*) FROM storejobs.tenants) stores, (SELECT count(*) FROM storejobs.job_types) types,
                     (SELECT count(*) FROM storejobs.history) jobs, (SELECT last_value FROM storejobs.job_ids) id`);
    const before = await state();
    const altered = (old, fresh) => Buffer.from(file.toString().replace(old, fresh));
    const refused = [
      ...[0, 40, file.length >> 1, file.lastIndexOf('{"storejobs":"end"'), file.length - 3].map((at) => [
        file.subarray(0, at),
        /cut short/,
      ]),
      [altered('Hello', 'Jello'), /checksum/],
      [altered('"attempts":1', '"attempts":"one"'), /damaged/],
      [altered('"name":"history"', '"name":"nodes"'), /unknown table 'nodes'/],
      [altered('"jobTypes"', '"jobs"'), /header/],
      [altered('Europe/Istanbul', 'Europe/Istambul'), /damaged.*Istambul/],
      [Buffer.concat([file, file]), /goes on after/],
      [Buffer.concat([file, file.subarray(0, 40)]), /goes on after/],
      [altered('"version":1', '"version":2'), /format 2.*release that wrote it/],
      [gzipSync(file), /not an export.*unpack/],
      [Buffer.from('{"orders":[]}\n'), /not an export/],
    ];
    for (const [bytes, message] of refused)
      await rejectsWith('invalid_export', to.tenants.import(Readable.from([bytes])), message);
    await rejectsWith('invalid_option', to.tenants.import('acme.jsonl'), /createReadStream/);
    await rejectsWith('tenant_exists', from.tenants.import(Readable.from([file])));

    await addUser(to.platform, { name: 'owner', role: 'admin', tenantId: 'globex' });
    await rejectsWith(
      'import_conflict',
      to.tenants.import(from.tenants.export('acme')),
      /user named 'owner'.*storejobs users remove/,
    );
    await to.sql('DELETE FROM storejobs.users');
    assert.deepEqual(await state(), before);
  });

  it('adds the store suspended, beside one whose jobs have the same ids, and all of it goes on working', async () => {
    const globex = to.store('globex').jobs;
    assert.equal(await globex.schedule(slow), ids.running);
    await globex.scheduleMany(echo, times(5), LATER);
    await to.sql('UPDATE storejobs.roll_up SET until = now()');
    const chunks = times(Math.ceil(file.length / 7001), (n) => file.subarray(n * 7001, (n + 1) * 7001));
    const store = await to.tenants.import(Readable.from(chunks));
    assert.deepEqual(store, { ...(await from.tenants.get('acme')), suspended: true });

    const { jobs, events, schedules } = to.store('acme');
    const [had, has] = [await rowsOf(from, 'acme'), await rowsOf(to, 'acme')];
    assert.equal(has.ready.length, had.ready.length + had.running.length);
    const differing = { ready: [], running: [], run_counts: [], last_successes: [] };
    assert.deepEqual({ ...has, ...differing }, { ...had, ...differing });
    for (const id of [ids.done, ids.failed, ids.retired, ids.parked, ids.large])
      assert.deepEqual(await jobs.get(id), await from.store('acme').jobs.get(id));
    const chart = `SELECT sum((bar ->> 1)::int) AS succeeded, sum((bar ->> 2)::int) AS failed
      FROM json_array_elements(storejobs.count_runs('acme', 15, now() - interval '1 day', '{}')) bar`;
    assert.deepEqual(await to.sql(chart), await from.sql(chart));
    const [{ jobs: toIndex }] = await to.sql(
      'SELECT array_agg(id) AS jobs FROM storejobs.lookup_backlog, unnest(jobs) id',
    );
    assert.ok(toIndex.includes(ids.failed) && toIndex.includes(ids.keyed));
    const names = (await to.platform.jobTypes.list()).map(({ name }) => name);
    assert.ok(names.includes('Retired') && !names.includes('Unused'));

    assert.equal(await jobs.schedule(echo, { n: 'again' }, { key: 'cart', ...LATER }), ids.keyed);
    assert.deepEqual(
      await events.publish('order.paid', { n: 'event', text: LARGE }, { idempotencyKey: 'once' }),
      ids.event,
    );
    const last = await jobs.schedule(echo, { n: 'line 4' }, { orderKey: 'order' });
    assert.ok(Number(last) > Number(ids.event[0]));
    await to.platform.start();
    await to.tenants.resume('acme');
    await events.publish('parcel.sent', { parcel: 'p1' });

    const resultOf = async (id) => (await inState(jobs, id, 'succeeded')).result;
    assert.deepEqual(await resultOf(ids.parked), [1, 'p1']);
    assert.equal((await resultOf(ids.large)).text, LARGE);
    assert.equal((await resultOf(ids.event[0])).text, LARGE);
    assert.equal(await resultOf(ids.file), true);
    assert.equal(await resultOf(ids.push), true);
    await Promise.all([resultOf(ids.child), resultOf(last), batchInState(jobs, ids.batch, 'succeeded')]);
    assert.deepEqual(
      ran.filter((line) => line.includes('line')),
      times(4, (n) => `acme line ${n + 1}`),
    );
    assert.deepEqual(
      (await jobs.list({ search: 'done' })).jobs.map(({ id }) => id),
      [ids.done],
    );
    assert.equal((await schedules.get(nightly.jobTypeId)).paused, true);

    const { database } = to.platform[CORE];
    assert.equal((await new ApiTokens(database).authenticate(secret)).tenantId, 'acme');
    const users = new Users(database);
    assert.ok(await users.hasPassword('owner', PASSWORD));
  });

  it("cancels a running job without aborting another store's that has its id", async () => {
    const [acme, globex] = [to.store('acme').jobs, to.store('globex').jobs];
    assert.equal((await inState(acme, ids.running, 'processing')).attempts, 1);
    await inState(globex, ids.running, 'processing');
    await acme.cancel(ids.running);
    await inState(acme, ids.running, 'cancelled');
    release.open();
    await until(async () => (await globex.get(ids.running)).finishedAt);
    assert.equal((await globex.get(ids.running)).state, 'succeeded');
  });

  it("gives a continuation its own parent's result when it is claimed with another store's that has its id", async () => {
    const sides = Object.entries({ left: from, right: to });
    const children = [];
    for (const [id, { tenants, store, sql }] of sides) {
      await tenants.add({ id });
      await sql(`SELECT setval('storejobs.job_ids', 5000000)`);
      const after = await store(id).jobs.schedule(bulky);
      await inState(store(id).jobs, after, 'succeeded');
      await tenants.suspend(id);
      children.push(await store(id).jobs.schedule(bulky, {}, { after }));
      await inState(store(id).jobs, children.at(-1), 'enqueued');
    }
    assert.equal(children[0], children[1]);
    await to.tenants.import(from.tenants.export('left'));

    // A node that starts finds both jobs at once.
    await stopAll(to);
    to = await openSide({ plugins, database: to.url });
    for (const [id] of sides) await to.tenants.resume(id);
    await to.platform.start();
    for (const [id] of sides) {
      const { result } = await inState(to.store(id).jobs, children[0], 'succeeded');
      assert.equal(result.split(' ')[0], id);
    }
  });
});
