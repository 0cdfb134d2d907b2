// Made dump.sql and reported.json, and is kept to show how:
//
//   npx tsx test/upgrade/0.1.0/make-dump.ts <folder of a built storejobs 0.1.0>
//
// It knows 0.1.0's tables and inner modules, which can no longer change.
import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import Koa from 'koa';
import supertest from 'supertest';
import { PASSWORD, visitorOf } from '../../support/admin.js';
import { newDatabase, removeSharedCluster } from '../../support/cluster.js';
import { inState, memoryLogger } from '../../support/platform.js';
import { queryOnce, runTool } from '../../support/postgres-tools.js';
import { until } from '../../support/until.js';
import * as fill from './fill-jobs.js';
import { ID, pluginsThat, REMOVED_TYPE } from './plugins.js';
import { readApi, readLibrary } from './read-back.js';

const HEARTBEAT_TIMEOUT_MS = 3000;
const DUMP = fileURLToPath(new URL('dump.sql', import.meta.url));

assert.ok(process.argv[2], 'Give the folder of a built storejobs 0.1.0.');
const folder = resolve(process.argv[2]);
assert.equal(JSON.parse(await readFile(join(folder, 'package.json'), 'utf8')).version, '0.1.0');
const load = (path) => import(pathToFileURL(join(folder, 'dist', path)).href);
const { createPlatform } = await load('platform/index.js');
const { createAdminApp } = await load('admin/index.js');
const { createApi } = await load('admin/api/index.js');
const { Users } = await load('platform/monitor/users.js');
const { surveyLoads } = await load('platform/storage/monitor/store-loads.js');

const database = await newDatabase();
const sql = (text, values?) => queryOnce(database, text, values);
const ids = {};

/** Gives each job a context. An alert never gets past it, as if the node had died just before publishing it. */
const middleware = {
  schedule(call, next) {
    call.context['requestId'] = 'request-1';
    return call.event?.exchange === 'storejobs' ? new Promise(() => {}) : next();
  },
};
const platform = await createPlatform({
  database,
  plugins: pluginsThat(fill.act),
  middleware: [middleware],
  heartbeatTimeoutMs: HEARTBEAT_TIMEOUT_MS,
  logger: memoryLogger(),
});
const inner = platform[Symbol.for('storejobs.core')].database;
const [acme, globex, initech, closed] = ['acme', 'globex', 'initech', 'closed'].map((id) =>
  platform.forTenant(id),
);

/** None of these zones changes its clocks, so a daily time is still the same when the dump is moved by days. */
async function addStores() {
  await platform.tenants.add({ id: 'acme', name: 'Acme Çay', timeZone: 'Europe/Istanbul' });
  await platform.tenants.add({ id: 'globex', name: '环球商店', timeZone: 'Asia/Tokyo' });
  await platform.tenants.add({ id: 'initech' });
  await platform.tenants.add({ id: 'closed' });
  await platform.tenants.update('globex', { weight: 3 });
  await platform.exchanges.declare('spare', 'fanout');
}

async function addHeldJobs() {
  await globex.plugins.disable(ID.stock);
  await fill.labeller(globex.jobs, ids)('of a disabled plugin', ID.stock);
  await platform.tenants.suspend('initech');
  await fill.labeller(initech.jobs, ids)('of a suspended store', ID.receipt);
  await closed.jobs.schedule(ID.receipt, { label: 'of a removed store' }, { delayMs: 3_600_000 });
  await platform.tenants.remove('closed');

  const plugins = [{ ...REMOVED_TYPE, execute() {} }];
  const earlier = await createPlatform({ database, plugins, logger: memoryLogger() });
  await fill.labeller(earlier.forTenant('globex').jobs, ids)('of a removed plugin', REMOVED_TYPE.jobTypeId);
  await earlier.stop();
}

/** Through the pages, so that the audit trail has entries. Gives the secrets that only a hash is kept of. */
async function addAccess() {
  await new Users(inner).add({ tenantId: '*', name: 'ops', role: 'operator', password: PASSWORD });
  const [operator, owner, stranger] = [1, 2, 3].map(() => visitorOf(createAdminApp(platform)));
  await operator.send('/login', { name: 'ops', password: PASSWORD });
  await operator.send('/stores/acme/users', { name: 'owner', role: 'admin', password: PASSWORD });
  await operator.send('/stores/acme/users', { name: 'clerk', role: 'viewer', password: PASSWORD });
  const login = await owner.send('/login', { name: 'owner', password: PASSWORD });
  await stranger.send('/login', { name: 'clerk', password: 'a wrong guess' });
  await owner.send(`/stores/acme/schedules/${ID.tidy}/pause`);

  async function newToken(fields) {
    return /class="secret">([^<]+)/.exec((await owner.send('/stores/acme/tokens', fields)).text)[1];
  }
  return {
    sessionCookie: login.headers['set-cookie'].find((each) => each.includes('session')).split(';')[0],
    token: await newToken({ name: 'Warehouse' }),
    readOnlyToken: await newToken({ name: 'Dashboard', readOnly: 'yes' }),
  };
}

async function scheduleOverHttp(token) {
  const { body } = await supertest(new Koa().use(createApi(platform)).callback())
    .post('/api/v1/jobs')
    .auth(token, { type: 'bearer' })
    .set('Idempotency-Key', 'receipt-1001')
    .send({ jobTypeId: ID.receipt, data: { label: 'over HTTP' } });
  ids['over HTTP'] = body.id;
}

/** Holds a store's workflow lock for good, as if the node had died between a commit and its follow-up. */
async function leaveFollowUpUndone() {
  const add = fill.labeller(globex.jobs, ids);
  const parent = await add('parent of the forgotten', ID.receipt, { state: 'succeeded' });
  const holder = await platform.knex.transaction();
  await holder.raw(`
    SELECT pg_advisory_xact_lock(storejobs.workflow_lock(), no) FROM storejobs.tenants WHERE id = 'globex'`);
  await add('forgotten child', ID.receipt, { after: parent, state: 'awaiting' });
}

/** Does now what job servers do each minute. */
async function fillSummaries() {
  const [{ last }] = await sql('SELECT max(finished_at)::text AS last FROM storejobs.history');
  await until(async () => {
    await sql(`SELECT storejobs.roll_up_runs('0')`);
    return (await sql('SELECT FROM storejobs.roll_up WHERE until > $1', [last])).length > 0;
  });
  await surveyLoads(inner, 0);
}

/** A day that had no partition of its own is kept in the catch-all one. */
function moveToYesterday(id) {
  const times = ['created_at', 'run_at', 'started_at', 'finished_at'];
  const moves = times.map((column) => `${column} = ${column} - interval '1 day'`);
  return sql(`UPDATE storejobs.history SET ${moves.join(', ')} WHERE id = $1`, [id]);
}

async function assertEveryTableFilled(url) {
  const tables = await queryOnce(
    url,
    `SELECT relname FROM pg_class
     WHERE relnamespace = 'storejobs'::regnamespace AND relkind IN ('r', 'p') AND relname !~ '_\\d{8}$'`,
  );
  for (const { relname } of tables) {
    assert.ok((await queryOnce(url, `SELECT FROM storejobs.${relname}`)).length > 0, `${relname} is empty`);
  }
}

/** As INSERT statements, and without psql's own commands, so that any client can restore it. */
async function dump() {
  await runTool('pg_dump', '--inserts', '--no-owner', '--no-privileges', `--file=${DUMP}`, database);
  const text = (await readFile(DUMP, 'utf8'))
    .replace(/^\\(un)?restrict .*\n/gm, '')
    .replace(/^SET transaction_timeout .*\n/m, '')
    .replace(/^--\n-- .*\n--\n/gm, '')
    .replace(/\n{3,}/g, '\n\n');
  await writeFile(DUMP, text.trimStart());
  return text;
}

/** What 0.1.0 says of the restored dump, once the node in it counts as dead. */
async function report(text, made) {
  const restored = await newDatabase();
  await queryOnce(restored, text);
  await assertEveryTableFilled(restored);
  await sleep(HEARTBEAT_TIMEOUT_MS);
  const reader = await createPlatform({ database: restored, plugins: pluginsThat(fill.act), migrate: false });
  return {
    ...made,
    library: await readLibrary(reader, made),
    api: await readApi(createApi(reader), made),
  };
}

await addStores();
await platform.start({ name: 'web-1' });
await fill.addPlainJobs(acme, ids);
await fill.changeSchedules(acme, globex, ids);
await fill.addRunningJobs(acme, ids);
const batches = await fill.addBatches(acme, ids);
await fill.labeller(platform.system.jobs, ids)('of the platform', ID.receipt, { delayMs: 3_600_000 });
// The jobs that hang take up this cap, so those that follow stay enqueued.
await platform.tenants.update('acme', { maxConcurrency: 3 });
await fill.addEnqueuedJobs(acme, ids);
await acme.eventLog.write('Opened the shop');
await addHeldJobs();
const secrets = await addAccess();
await scheduleOverHttp(secrets.token);
await moveToYesterday(ids['succeeded on another day']);
await fillSummaries();
await leaveFollowUpUndone();
await inState(acme.jobs, ids['enqueued'], 'enqueued');

const made = { madeAt: new Date(), ids, batches, secrets };
const reported = await report(await dump(), made);
await writeFile(new URL('reported.json', import.meta.url), `${JSON.stringify(reported, null, 1)}\n`);
await removeSharedCluster();
// Jobs still hang, and a transaction is still open.
process.exit(0);
