// Reads a whole database through public names. 0.1.0 did so to make reported.json, and today's code does so again.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import Koa from 'koa';
import supertest from 'supertest';
import { ID } from './plugins.js';

const STORES = ['acme', 'globex', 'initech', '*'];
const LONGEST_TEXT = 2000;

/** As JSON, with null for what is undefined, and with a digest in place of a long text. */
export function asJson(value) {
  const shorten = (_key, item) =>
    typeof item === 'string' && item.length > LONGEST_TEXT
      ? `${item.length} characters, SHA-256 ${createHash('sha256').update(item).digest('hex')}`
      : (item ?? null);
  return JSON.parse(JSON.stringify(value, shorten));
}

export function servicesOf(platform, store) {
  return store === '*' ? platform.system : platform.forTenant(store);
}

async function mapValues(object, read) {
  const entries = Object.entries(object).map(async ([name, value]) => [name, await read(value)]);
  return Object.fromEntries(await Promise.all(entries));
}

/** By id, since the order of a list is not data. An in-process job's next run follows the clock. */
function schedulesById(schedules) {
  const entries = schedules.map(({ nextRunAt, ...rest }) => [
    rest.id,
    rest.id === ID.memory ? rest : { ...rest, nextRunAt },
  ]);
  return Object.fromEntries(entries);
}

function byType(list) {
  return Object.fromEntries(list.map((each) => [each.jobTypeId, each]));
}

/** A job, in whichever store has it. */
export async function findJob(platform, id) {
  const answers = await Promise.all(STORES.map((store) => servicesOf(platform, store).jobs.get(id)));
  const found = answers.filter((job) => job !== undefined);
  assert.equal(found.length, 1, `Exactly one store has job ${id}`);
  return found[0];
}

/** Everything that the library can tell. */
export async function readLibrary(platform, { ids, batches }) {
  const stores = Object.fromEntries(STORES.map((store) => [store, servicesOf(platform, store)]));
  return asJson({
    tenants: await platform.tenants.list(),
    jobTypes: byType(await platform.jobTypes.list()),
    unserved: byType(await platform.jobTypes.unserved()),
    exchanges: await platform.exchanges.list(),
    jobs: await mapValues(ids, (id) => findJob(platform, id)),
    batches: await mapValues(batches, (id) => stores.acme.jobs.getBatch(id)),
    schedules: await mapValues(stores, async ({ schedules }) => schedulesById(await schedules.list())),
    plugins: byType(await stores.globex.plugins.list()),
    events: await mapValues(stores, ({ events }) => events.list()),
    eventLog: await mapValues(stores, ({ eventLog }) => eventLog.list()),
  });
}

/** What the HTTP API tells the holder of a read-only token. */
export async function readApi(api, { ids, secrets }) {
  const server = new Koa().use(api).callback();
  async function get(path) {
    const request = supertest(server).get(`/api/v1${path}`).auth(secrets.readOnlyToken, { type: 'bearer' });
    return (await request.expect(200)).body;
  }
  const { succeeded, enqueued, invoice, failed } = ids;
  return asJson({
    listed: (await get('/jobs?limit=200')).jobs.map(({ id, state }) => `${id} ${state}`),
    found: (await get('/jobs?search=large')).jobs.map(({ id }) => id),
    jobs: await mapValues({ succeeded, enqueued, invoice, failed }, (id) => get(`/jobs/${id}`)),
    schedules: schedulesById((await get('/schedules')).schedules),
    jobTypes: byType((await get('/job-types')).jobTypes),
  });
}
