// Everything here goes through public names, so that it holds whatever becomes of the tables.
import assert from 'node:assert/strict';
import Koa from 'koa';
import supertest from 'supertest';
import { createApi } from '../../admin/api/index.js';
import { createAdminApp, DEFAULT_PATH } from '../../admin/index.js';
import { createPlatform } from '../../platform/index.js';
import { logIn, visitorOf } from '../support/admin.js';
import { newDatabase } from '../support/cluster.js';
import { batchInState, inState, memoryLogger, rejectsWith } from '../support/platform.js';
import { until } from '../support/until.js';
import { ID, pluginsThat } from './0.1.0/plugins.js';
import { asJson, findJob, readApi, readLibrary, servicesOf } from './0.1.0/read-back.js';
import { restoreDump } from './0.1.0/restore.js';

/** These hold the user's own values, so nothing may be added to them. */
const USERS_OWN = ['data', 'result', 'headers'];

/** `now` without the fields that later releases have added, which are those that `then` lacks. */
function withoutNewFields(now, then) {
  if (Array.isArray(now)) return now.map((item, index) => withoutNewFields(item, then?.[index]));
  if (Object(now) !== now || Object(then) !== then) return now;
  const entries = Object.keys(then).map((name) => [
    name,
    USERS_OWN.includes(name) ? now[name] : withoutNewFields(now[name], then[name]),
  ]);
  return Object.fromEntries(entries);
}

/** Restores the dump and migrates it. Each run of a job is then added to `runs`. */
async function upgrade() {
  const database = await newDatabase();
  const old = await restoreDump(database);
  const runs = [];
  const plugins = pluginsThat(async (jobData, type) => {
    const { jobId, tenantId, data, attempt, parent, event, context } = jobData;
    const checkpoint = type === 'import' ? await jobData.checkpoint.load() : undefined;
    runs.push({ type, jobId, tenantId, data, attempt, parent, event, context, checkpoint });
    return { by: 'today' };
  });
  const logger = memoryLogger();
  // A node waits a third of this before it takes another for dead.
  const platform = await createPlatform({ database, plugins, logger, heartbeatTimeoutMs: 3000 });
  return { platform, old, runs, logger, acme: platform.forTenant('acme') };
}

describe('a database that 0.1.0 made', () => {
  it('finds its jobs by lookup fields that are declared later, before and after they are indexed', async () => {
    const database = await newDatabase();
    const old = await restoreDump(database);
    const plugins = pluginsThat(async () => {}).map((plugin) => ({ ...plugin, lookupFields: ['label'] }));
    const platform = await createPlatform({ database, plugins, logger: memoryLogger() });
    try {
      const lookUp = async () => {
        const { jobs, searchedIn } = await platform.forTenant('acme').jobs.list({ search: 'over HTTP' });
        assert.deepEqual([searchedIn, ...jobs.map(({ id }) => id)], ['lookupFields', old.ids['over HTTP']]);
      };
      await lookUp();
      await platform.start();
      await until(() => platform.knex('storejobs.job_lookups').where({ job: old.ids['over HTTP'] }).first());
      await lookUp();
    } finally {
      await platform.stop();
    }
  });

  describe('once it is migrated', () => {
    let platform, old, acme;
    before(async () => ({ platform, old, acme } = await upgrade()));
    after(() => platform?.stop());

    it('tells the library all that it told 0.1.0', async () => {
      assert.deepEqual(withoutNewFields(await readLibrary(platform, old), old.library), old.library);
    });

    it('tells the HTTP API all that it told 0.1.0, with the same secrets masked', async () => {
      const answers = await readApi(createApi(platform), old);
      assert.deepEqual(withoutNewFields(answers, old.api), old.api);
      assert.doesNotMatch(JSON.stringify(answers), /(tok|card)-secret/);
    });

    it('keeps the rights of each token, and the answer to an idempotency key', async () => {
      const repeat = (token) =>
        supertest(new Koa().use(createApi(platform)).callback())
          .post('/api/v1/jobs')
          .auth(token, { type: 'bearer' })
          .set('Idempotency-Key', 'receipt-1001')
          .send({ jobTypeId: ID.receipt, data: { label: 'over HTTP' } });
      const { body, headers } = await repeat(old.secrets.token);
      assert.deepEqual([body.id, headers['idempotent-replayed']], [old.ids['over HTTP'], 'true']);
      await repeat(old.secrets.readOnlyToken).expect(403);
    });

    it('lets each user log in with their password, to the role that they had', async () => {
      const paths = ['/nodes', '/stores/acme/tokens', '/stores/acme/jobs', '/stores/globex/jobs'];
      async function mayOpen(name) {
        const user = await logIn(platform, name);
        const pages = await Promise.all(paths.map((path) => user.get(path)));
        return pages.map(({ status }) => status === 200);
      }
      assert.deepEqual(await mayOpen('ops'), [true, true, true, true]);
      assert.deepEqual(await mayOpen('owner'), [false, true, true, false]);
      assert.deepEqual(await mayOpen('clerk'), [false, false, true, false]);
    });

    it('keeps a login, and shows its users, tokens, audit trail and chart', async () => {
      const { agent } = visitorOf(createAdminApp(platform));
      async function page(path) {
        const request = agent
          .get(`${DEFAULT_PATH}/stores/acme${path}`)
          .set('Cookie', old.secrets.sessionCookie);
        return (await request.expect(200)).text;
      }
      assert.match(await page('/users'), /clerk/);
      assert.match(await page('/tokens'), new RegExp(`Warehouse[^]*${old.secrets.token.slice(-4)}`));
      assert.match(await page('/audit'), /Dashboard[^]*Warehouse[^]*Tidy carts[^]*owner[^]*clerk[^]*ops/);
      assert.match(await page('?range=week'), /\b8 runs succeeded and 5 failed/);
      for (const { id, tenantId } of Object.values(old.library.jobs)) {
        if (tenantId === 'acme') assert.doesNotMatch(await page(`/jobs/${id}`), /(tok|card)-secret/);
      }
    });

    it('gives the waiting job to a call with its key', async () => {
      assert.equal(
        await acme.jobs.schedule(ID.receipt, { label: 'again' }, { key: 'cart-7' }),
        old.ids['keyed'],
      );
      assert.deepEqual((await acme.jobs.get(old.ids['keyed'])).data, { label: 'keyed' });
    });

    it('gives the first jobs to an event that is published again', async () => {
      const paid = { label: 'invoice', card: 'card-secret-3' };
      const ids = await acme.events.publish('order.web.paid', paid, { idempotencyKey: 'paid-1001' });
      assert.deepEqual(ids, [old.ids['invoice']]);
    });

    it('refuses to retry a job that a later one under its ordering key has passed', () =>
      rejectsWith('order_passed', acme.jobs.retry(old.ids['turn 1'])));
  });

  describe('once a node has started on it', () => {
    /** The jobs that had not ended and are not to succeed by themselves, with the state that they come to. */
    const NOT_RUN = {
      'due in a month': 'scheduled',
      keyed: 'scheduled',
      'child of the failed': 'awaiting',
      'of a disabled plugin': 'enqueued',
      'of a suspended store': 'enqueued',
      'of a removed plugin': 'enqueued',
      'being cancelled': 'cancelled',
      'old price': 'cancelled',
    };
    let platform, old, acme, runs, logger, due, statesReached, firstRuns;
    const runOf = (label) => firstRuns.find(({ jobId }) => jobId === old.ids[label]);
    const inOrderRun = (labels) =>
      firstRuns.map(({ data }) => data.label).filter((each) => labels.includes(each));

    function succeeds(label) {
      const { id, tenantId } = old.library.jobs[label];
      return inState(servicesOf(platform, tenantId).jobs, id, 'succeeded');
    }

    before(async () => {
      ({ platform, old, acme, runs, logger } = await upgrade());
      const unfinished = Object.keys(old.ids).filter((label) => old.library.jobs[label].finishedAt === null);
      due = unfinished.filter((label) => !(label in NOT_RUN));
      await platform.start();
      for (const label of due) await succeeds(label);

      firstRuns = [...runs];
      statesReached = {};
      for (const label of Object.keys(NOT_RUN)) {
        statesReached[label] = (await findJob(platform, old.ids[label])).state;
      }
    });
    after(() => platform?.stop());

    it('runs each job that was due or running once, in its store, with its data and context', () => {
      for (const label of due) {
        const { id, tenantId, data } = old.library.jobs[label];
        const seen = firstRuns
          .filter(({ jobId }) => jobId === id)
          .map((run) => [run.tenantId, asJson(run.data), run.context.requestId]);
        assert.deepEqual(seen, [[tenantId, data, 'request-1']], label);
      }
    });

    it('runs no job that had ended, was held, was not due, or whose store was removed', () => {
      const others = [...Object.keys(old.ids).filter((label) => !due.includes(label)), 'of a removed store'];
      assert.deepEqual(inOrderRun(others), []);
      assert.deepEqual(statesReached, NOT_RUN);
    });

    it("resumes from checkpoints, and does not count the dead node's attempt", () => {
      const [interrupted, retried] = [runOf('running import'), runOf('retrying import')];
      assert.deepEqual([interrupted.attempt, retried.attempt], [1, 2]);
      const saved = { page: 2, cursor: old.library.jobs['succeeded'].data.note };
      assert.deepEqual([interrupted.checkpoint, retried.checkpoint], [saved, saved]);
    });

    it('keeps the order under an ordering key, whatever the priorities', () => {
      const turns = ['turn 2', 'turn 3', 'turn 4'];
      assert.deepEqual(inOrderRun(turns), turns);
    });

    it("gives each continuation its parent's outcome", () => {
      const parentOf = (label) => {
        const { id, state, result } = runOf(label).parent;
        return [id, state, result.by];
      };
      assert.deepEqual(parentOf('child of the succeeded'), [old.ids['succeeded'], 'succeeded', '0.1.0']);
      assert.deepEqual(parentOf('forgotten child'), [
        old.ids['parent of the forgotten'],
        'succeeded',
        '0.1.0',
      ]);
      assert.deepEqual(parentOf('child'), [old.ids['running import'], 'succeeded', 'today']);
      assert.deepEqual(parentOf('grandchild'), [old.ids['child'], 'succeeded', 'today']);
    });

    it('finishes the open batch, and then what follows it', async () => {
      const { total, succeeded } = await batchInState(acme.jobs, old.batches['open batch'], 'succeeded');
      assert.deepEqual({ total, succeeded }, { total: 3, succeeded: 3 });
      const chain = ['open batch 2', 'awaiting batch 1', 'after the batches'];
      assert.deepEqual(inOrderRun(chain), chain);
    });

    it("gives an event's job its event", () => {
      const { id, exchange, routingKey, headers } = runOf('customs').event;
      assert.deepEqual(
        [id, exchange, routingKey, headers],
        [old.library.jobs['customs'].eventId, 'parcels', 'parcel.sent', { abroad: 'yes', carrier: 'post' }],
      );
    });

    it('publishes the alerts that the dead node had not', async () => {
      const failed = ['failed', 'failed large', 'turn 1', 'failed batch 2'].map((label) => old.ids[label]);
      const reported = () => runs.filter(({ type }) => type === 'alarm').map(({ data }) => data.jobId);
      await until(() => reported().length >= failed.length);
      assert.deepEqual(reported().sort(), failed.sort());
    });

    it('makes up for missed schedules, goes on at their own times, and leaves the paused alone', async () => {
      for (const [store, id, utcTime] of [
        ['acme', ID.report, '06:30'],
        ['acme', 'nightly-stock', '18:15'],
        ['*', ID.rates, '03:15'],
      ]) {
        const { lastJobId } = old.library.schedules[store][id];
        const { nextRunAt } = await until(async () => {
          const schedule = await servicesOf(platform, store).schedules.get(id);
          return schedule.lastState === 'succeeded' && schedule.lastJobId !== lastJobId && schedule;
        });
        assert.equal(nextRunAt.toISOString().slice(11, 16), utcTime);
      }
      assert.deepEqual(runs.find(({ data }) => data.label === 'nightly stock').tenantId, 'acme');
      const isPaused = ({ type, tenantId }) => type === 'tidy' || (type === 'report' && tenantId !== 'acme');
      assert.deepEqual(runs.filter(isPaused), []);
    });

    it('runs what was held once it is let go', async () => {
      await platform.tenants.resume('initech');
      await platform.forTenant('globex').plugins.enable(ID.stock);
      await acme.jobs.retry(old.ids['due in a month']);
      for (const label of ['of a suspended store', 'of a disabled plugin', 'due in a month'])
        await succeeds(label);
    });

    it('retries from history with the whole data, and releases what waited for that', async () => {
      for (const label of ['failed', 'failed large', 'cancelled']) await acme.jobs.retry(old.ids[label]);
      assert.equal(await acme.jobs.retryBatch(old.batches['failed batch']), 1);
      for (const label of ['child of the failed', 'failed large', 'cancelled']) await succeeds(label);
      await batchInState(acme.jobs, old.batches['failed batch'], 'succeeded');
      const { data } = runs.find(({ jobId }) => jobId === old.ids['failed large']);
      assert.deepEqual(asJson(data), old.library.jobs['failed large'].data);
    });

    it('runs new jobs under new ids, also behind the old ones of an ordering key', async () => {
      const id = await acme.jobs.schedule(ID.stock, { label: 'turn 5' }, { orderKey: 'stock-A-1' });
      assert.ok(Object.values(old.ids).every((oldId) => BigInt(oldId) < BigInt(id)));
      await inState(acme.jobs, id, 'succeeded');
    });

    it('logs no error', () => {
      assert.deepEqual(
        logger.lines.filter(({ level }) => level === 'error'),
        [],
      );
    });
  });
});
