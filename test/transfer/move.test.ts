import assert from 'node:assert/strict';
import { buffer } from 'node:stream/consumers';
import Koa from 'koa';
import supertest from 'supertest';
import { ApiTokens } from '../../admin/access/api-tokens.js';
import { AuditTrail } from '../../admin/access/audit-trail.js';
import { Actions } from '../../admin/actions/index.js';
import { createApi } from '../../admin/api/index.js';
import { CORE } from '../../platform/host/platform.js';
import { JobSchedule, NonRetryableError } from '../../platform/index.js';
import { newEncryptionKey } from '../../platform/support/key-ring.js';
import { moveStore } from '../../platform/transfer/move-store.js';
import { useProjects } from '../admin/cli/command.js';
import { ERP, erpJob, GIVEN } from '../integrations/support.js';
import { ACME_ADMIN, OPERATOR, visitAs } from '../support/admin.js';
import { newDatabase } from '../support/cluster.js';
import { defineJob, defineRecurring, gate, inState, rejectsWith, times } from '../support/platform.js';
import { startProxy } from '../support/proxy.js';
import { until } from '../support/until.js';
import { openSide, rowsOf, stopAll } from './support.js';

const LATER = { delayMs: 3_600_000 };

describe('moving a store', () => {
  let held = gate();
  const work = defineJob(async ({ data, log }) => {
    log('Working');
    if (data.hold) await held.opened;
    if (data.fail) throw new NonRetryableError('No.');
  });
  const nightly = defineRecurring(JobSchedule.cron('0 4 29 2 *'));
  const plugins = [work, nightly, erpJob()];
  const newProject = useProjects();
  let from;
  let to;
  let stores = 0;

  before(async () => {
    from = await openSide({ plugins });
    to = await openSide({ plugins: plugins.toReversed() });
    await from.platform.start();
  });
  after(() => stopAll(from, to));

  async function newStore() {
    const { id } = await from.tenants.add({ id: `shop-${(stores += 1)}` });
    return { id, ...from.store(id) };
  }

  /** Starts a move. `reached` resolves when it first comes to a stage. */
  function startMove(id, options = {}) {
    const stages = { waiting: gate(), pausing: gate() };
    const done = from.tenants.move(id, { to: to.url, onStage: (stage) => stages[stage]?.open(), ...options });
    return { done, reached: (stage) => Promise.race([stages[stage].opened, done]) };
  }

  /** Leaves a store paused, as a move does that loses the other database for good while it commits. */
  async function strand(id, lose) {
    const proxy = await startProxy(to.url);
    void proxy.cutAt('COMMIT', lose).then(() => proxy.goDown());
    await rejectsWith(
      'database_unavailable',
      from.tenants.move(id, { to: proxy.url }),
      /paused. Run it again/,
    );
    await proxy.close();
  }

  it('follows whatever changes after the first copy, and waits for an open transaction', async () => {
    const { id, jobs } = await newStore();
    const [deleted, retried, altered] = await jobs.scheduleMany(
      work,
      times(3, () => ({ fail: 'yes', pad: 'x'.repeat(2000) })),
    );
    for (const job of [deleted, retried, altered]) await inState(jobs, job, 'failed');
    await from.tenants.suspend(id);
    const replaced = await jobs.schedule(work, { v: '1' }, { key: 'k', ...LATER });
    const mine = `tenant = storejobs.tenant_no('${id}')`;
    await from.sql(`
      INSERT INTO storejobs.history
      SELECT nextval('storejobs.job_ids'), at, at, tenant, type, 1, 0, '{}', NULL, 'succeeded', at, at, NULL, NULL
      FROM storejobs.scheduled, generate_series(1, 5500), (SELECT now() - interval '3 days' AS at) past WHERE ${mine}`);

    const transaction = await from.platform.knex.transaction();
    const late = await jobs.schedule(work, {}, { transaction });
    const move = startMove(id);
    await move.reached('waiting');
    await jobs.delete(deleted);
    await jobs.retry(retried);
    await jobs.schedule(work, { v: '2' }, { key: 'k', onDuplicate: 'replace', ...LATER });
    await from.sql(
      `UPDATE storejobs.history SET error = 'Erased' WHERE ${mine} AND (id = ? OR state = 'succeeded')`,
      [altered],
    );
    await from.sql(`DELETE FROM storejobs.history_succeeded WHERE ${mine} AND id % 50 = 0`);
    await until(async () => (await from.sql('SELECT FROM storejobs.follow_ups')).length === 0);
    const expected = await rowsOf(from, id);
    await transaction.commit();
    const { destination, pauseMs } = await move.done;

    const moved = await rowsOf(to, id);
    moved.ready = moved.ready.filter((row) => JSON.parse(row).id !== Number(late));
    assert.deepEqual(
      { ...moved, run_counts: [], last_successes: [] },
      { ...expected, run_counts: [], last_successes: [] },
    );
    assert.equal((await to.store(id).jobs.get(late)).state, 'enqueued');
    assert.deepEqual((await to.store(id).jobs.get(replaced)).data, { v: '2' });
    assert.equal((await to.tenants.get(id)).suspended, true);
    assert.ok(pauseMs > 0 && destination.endsWith(new URL(to.url).pathname));
    assert.deepEqual(await to.sql('SELECT FROM storejobs.history_succeeded_other'), []);
    assert.deepEqual(await from.sql('SELECT FROM storejobs.history'), []);
  });

  it('gives way to a transaction that began before the pause, even if it only schedules afterwards', async () => {
    const { id, jobs } = await newStore();
    held = gate();
    await inState(jobs, await jobs.schedule(work, { hold: 'yes' }), 'processing');
    const move = startMove(id);
    await until(
      async () =>
        (await from.sql('SELECT FROM storejobs.tenants WHERE id = ? AND held_until > now()', [id])).length,
    );
    const transaction = await from.platform.knex.transaction({ isolationLevel: 'repeatable read' });
    await transaction.raw('SELECT 1');
    const waiting = await jobs.schedule(work);
    held.open();

    await until(async () => (await from.tenants.get(id)) === undefined);
    const late = await jobs.schedule(work, {}, { transaction, ...LATER });
    // The move lets the store go on while it waits.
    await until(() => from.tenants.get(id));
    await inState(jobs, waiting, 'succeeded');
    await transaction.commit();
    const { pauseMs, heldMs } = await move.done;
    assert.ok(heldMs >= pauseMs && pauseMs >= 500, 'The pause that was given up counts too');
    assert.equal((await to.store(id).jobs.get(late)).state, 'scheduled');
    assert.equal((await to.tenants.get(id)).suspended, false);
    assert.ok((await to.store(id).schedules.get(nightly.jobTypeId)).nextRunAt);
  });

  it('leaves the store at work if a job outlasts the wait, or the move is stopped or cannot be made', async () => {
    const { id, jobs, integrations } = await newStore();
    held = gate();
    const job = await jobs.schedule(work, { hold: 'yes' });
    await inState(jobs, job, 'processing');
    await rejectsWith(
      'tenant_busy',
      startMove(id, { waitMs: 0 }).done,
      new RegExp(`still running, such as ${job}`),
    );
    const controller = new AbortController();
    const move = startMove(id, { signal: controller.signal });
    await move.reached('waiting');
    await rejectsWith(
      'tenant_moving',
      new Actions(from.platform).acrossStores(OPERATOR).abandonMove(id),
      /still running/,
    );
    controller.abort();
    await assert.rejects(move.done, { name: 'AbortError' });
    held.open();

    await rejectsWith('invalid_option', startMove(id, { to: from.url }).done, /is already in/);
    await rejectsWith(
      'schema_mismatch',
      startMove(id, { to: await newDatabase() }).done,
      /storejobs migrate/,
    );
    await rejectsWith(
      'invalid_option',
      startMove(id, { to: 'mysql://me:hunter2@db' }).done,
      /^(?!.*hunter2)/,
    );
    await rejectsWith('unknown_tenant', startMove('nobody').done);
    await integrations.install(ERP, GIVEN);
    const keyless = await openSide({ plugins, encryptionKeys: [newEncryptionKey()] });
    try {
      await keyless.platform.start();
      await until(
        async () => (await keyless.sql('SELECT FROM storejobs.nodes WHERE key_ids IS NOT NULL')).length,
      );
      await rejectsWith('wrong_encryption_key', startMove(id, { to: keyless.url }).done);
    } finally {
      await stopAll(keyless);
    }

    await inState(jobs, await jobs.schedule(work), 'succeeded');
    assert.equal(await to.tenants.get(id), undefined);
    assert.deepEqual(await from.sql('SELECT FROM storejobs.departures WHERE store_id = ?', [id]), []);
  });

  it('refuses every call with a code during the pause and afterwards, in the library, the API and the pages', async () => {
    const { id, jobs, events, schedules, plugins: switches, integrations, eventLog } = await newStore();
    const job = await jobs.schedule(work, {}, LATER);
    const { secret } = await new ApiTokens(from.platform[CORE].database).create({
      tenantId: id,
      name: 'shop',
    });
    const api = ({ platform }) =>
      supertest(new Koa().use(createApi(platform, { path: '/api' })).callback())
        .get(`/api/jobs/${job}`)
        .auth(secret, { type: 'bearer' });
    const calls = (options) => [
      () => jobs.schedule(work, {}, options),
      () => jobs.schedule(work, {}, { key: 'k', ...options }),
      () => jobs.schedule(work, {}, { after: job, ...options }),
      () => jobs.schedule(work, {}, { files: { a: 'b' }, ...options }),
      () => jobs.schedule(plugins[2], {}, options),
      () => jobs.batch((batch) => batch.schedule(work), options),
      () => jobs.schedule(work, {}, { runAtLocal: '2099-01-01T09:00', ...options }),
      () => jobs.cancel(job, options),
      () => events.publish('order.paid', {}, options),
    ];
    const others = [
      ...['get', 'retry', 'delete', 'whyWaiting', 'getBatch'].map((name) => () => jobs[name](job)),
      ...[jobs, events, schedules, switches, integrations, eventLog].map((service) => () => service.list()),
      () => schedules.pause(nightly.jobTypeId),
      () => switches.disable(work),
      () => integrations.install(ERP, GIVEN),
      () => eventLog.write('Hello'),
      () => from.store(id).erase({ values: ['ann@example.com'] }),
      () => from.tenants.add({ id }),
      () => from.tenants.resume(id),
      () => buffer(from.tenants.export(id)),
    ];
    async function refusedWith(code, status, says, listed) {
      for (const call of [...calls({}), ...others]) await assert.rejects(call, { code }, String(call));
      await from.platform.knex.transaction(async (transaction) => {
        for (const call of calls({ transaction })) await assert.rejects(call, { code }, String(call));
        await transaction.raw("SELECT 'The transaction can go on'");
      });
      const answer = await api(from).expect(status);
      assert.equal(answer.body.code, code);
      const page = await visitAs(from.platform, { ...ACME_ADMIN, tenantId: id }).get(`/stores/${id}`);
      assert.deepEqual([page.status, says.test(page.says)], [status, true]);
      assert.doesNotMatch(page.text + answer.text, /test_\d/);
      assert.match(
        (await visitAs(from.platform, OPERATOR).get('/')).says,
        new RegExp(`${id} ${listed} \\S+/test_\\d`),
      );
    }

    await strand(id, 'answer');
    await from.sql(
      `INSERT INTO storejobs.alerts (tenant, routing_key, data) SELECT *, 'job.failed', '{}' FROM storejobs.paused_tenants()`,
    );
    assert.deepEqual(await from.sql('SELECT storejobs.address_alerts(10)::text AS count'), [{ count: '0' }]);
    await refusedWith('tenant_moving', 503, /is being moved/, 'Paused');
    await rejectsWith('tenant_moving', from.tenants.remove(id));
    await rejectsWith('tenant_moving', startMove(id, { to: from.url }).done);
    await rejectsWith('tenant_moving', to.tenants.move(id, { to: from.url }));

    assert.deepEqual(Object.keys(await startMove(id).done), ['destination']);
    await refusedWith('tenant_moved', 410, /has moved/, 'Moved');
    await api(to).expect(200);
    assert.equal(await from.tenants.remove(id), false);
    await rejectsWith('unknown_tenant', jobs.schedule(work));
  });

  it('says that the store has moved if the old database fails once it has arrived', async () => {
    const { id } = await newStore();
    const onDeparture = () => Promise.reject(new Error('The disk is full.'));
    await rejectsWith(
      'tenant_moved',
      moveStore({ database: from.platform[CORE].database, logger: from.logger, onDeparture }, id, {
        to: to.url,
      }),
      /has moved to .*disk is full.*Run the move again/,
    );
    assert.ok(await to.tenants.get(id));
    await startMove(id).done;
    await rejectsWith('tenant_moved', from.store(id).jobs.list());
  });

  it('exports, imports, moves and abandons from the command line, for operators, with audit entries', async () => {
    const { id, jobs } = await newStore();
    const job = await jobs.schedule(work, {}, LATER);
    const trail = async ({ platform }, of) =>
      (await new AuditTrail(platform[CORE].database, of).list({ limit: 9 })).map(({ action }) => action);
    assert.throws(() => new Actions(from.platform).acrossStores(ACME_ADMIN), { code: 'unknown_tenant' });
    const project = newProject(from.url);

    await project.refuses(`stores export ${id} backups/shop.jsonl`, /no folder 'backups'/);
    await project.text(`stores export ${id} shop.jsonl`);
    assert.match(
      await project.text(`stores import shop.jsonl --database-url ${to.url}`),
      /suspended.*stores resume/,
    );
    assert.deepEqual(await trail(to, id), ['store.import', 'store.export']);
    await to.tenants.remove(id);

    await strand(id, 'request');
    await until(
      async () =>
        (
          await from.sql(
            "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'storejobs transfer'",
          )
        ).length === 0,
    );
    assert.ok(await new Actions(from.platform).acrossStores(OPERATOR).abandonMove(id));
    assert.equal((await jobs.get(job)).state, 'scheduled');

    const proxy = await startProxy(to.url);
    const url = Object.assign(new URL(proxy.url), { password: 'hunter2' }).href;
    const { code, stdout, stderr } = await project.begin(`stores move ${id} --to ${url}`).ended;
    await proxy.close();
    await rejectsWith(
      'database_unavailable',
      startMove(id, { to: url }).done,
      /^(?!.*hunter2).*to move to cannot be reached/,
    );
    assert.equal(code, 0, stderr);
    assert.match(stdout, /Moved shop-\d+ to 127.0.0.1:\d+\/test_\d+\..*refused for \d/s);
    assert.deepEqual(await trail(to, id), ['store.move', 'store.export']);
    assert.deepEqual(await trail(from, '*'), ['store.move', 'store.stay']);
    const kept = await from.sql(
      'SELECT a::text FROM storejobs.audit_trail a UNION ALL SELECT d::text FROM storejobs.departures d',
    );
    assert.doesNotMatch(stdout + stderr + JSON.stringify(kept), /hunter2/);
  });
});
