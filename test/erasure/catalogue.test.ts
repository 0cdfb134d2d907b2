import assert from 'node:assert/strict';
import { Actions } from '../../admin/actions/index.js';
import { RECORDS, SOURCES, STAGES, UNFINISHED } from '../../platform/erasure/places.js';
import { CORE } from '../../platform/host/platform.js';
import { JobSchedule, NonRetryableError } from '../../platform/index.js';
import { lookupHash } from '../../platform/queue/search-text.js';
import { purgeRemovedTenants } from '../../platform/tenants/tenants.js';
import { addUser, logIn } from '../support/admin.js';
import { useTokens } from '../admin/rights/support.js';
import { aborted, defineJob, followedUp, inState, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';
import { ANN, done, dump, LATER, TABLES, tablesWith, useStores } from './support.js';

/** Text that an erasure reaches otherwise than by searching it. */
const REACHED = {
  'it goes with its job, which is cancelled': ['awaiting.order_key'],
  'it goes with the files of the jobs concerned': ['file_chunks.data'],
  'it is encrypted, and is emptied': ['sent_forms.answer'],
  'it is forgotten at the end': ['erasures.wanted'],
};

/** Text that is not about a store's customers. A table's name stands for all its columns. */
const EXEMPT = {
  "it is the platform's or a plugin's": `
    migrations oldest_release routine_sets nodes dead_nodes job_types integrations exchanges subscriptions load_survey
    wait_shapes`,
  'it is about the store itself, or about its staff': `
    tenants departures users user_sessions login_attempts api_tokens installations audit_trail.actor`,
  'it is a word of ours, a number, a time or a hash': `
    alerts.routing_key alerts.exchange audit_trail.action concerns.kind counted_jobs.subject dead_node_jobs.outcome
    erasure_findings.kind erasures.counts erasures.merchant_counts event_log.event_type follow_ups.kind history.state
    idempotency_keys.fingerprint integration_holds.reason job_steps.kind job_steps.state job_steps.undo sent_forms.id
    schedules.base schedules.owner schedules.override schedules.last_skip_cause schedules.zone_rules
    schedules.past_spans erasures.forms_left`,
};

const COLUMNS_WITH_TEXT = `
  SELECT name, attname::text AS column FROM (${TABLES}) t
  JOIN pg_attribute ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped
  WHERE format_type(atttypid, NULL) !~ '^(bigint|integer|boolean|uuid|interval|timestamp|double|pg_snapshot)'`;

/** Does whatever its data says, and repeats its customer everywhere that a job can. */
const worker = defineJob(
  async ({ data, log, progress, checkpoint, eventLog, files, step, signal }) => {
    const { email, act } = data;
    log(`Writing to <${email.toUpperCase()}>`);
    progress(1, 2, email);
    await checkpoint.save({ [email]: 1 });
    if (act !== 'steps') await eventLog.write(`Line 1\n${email}`, { category: email });
    await files.write('receipt', `To ${email}`, { fileName: `${email}.txt` });
    if (act === 'hang') await aborted(signal);
    if (act === 'fail') throw new NonRetryableError(`No mailbox ${email}`, { cause: new Error(email) });
    if (act === 'steps') {
      await step.run(`mail ${email}`, () => ({ to: [email] }));
      await step.run('bounce', () => Promise.reject(new NonRetryableError(email))).catch(() => {});
      await step.waitForEvent('opened', { topic: 'mail.opened', match: { email } });
      await step.waitForApproval('ask', { question: `Refund ${email}?` });
    }
    return { url: `https://crm.example/?q=${encodeURIComponent(email)}` };
  },
  {
    name: 'Worker',
    lookupFields: ['email'],
    secretFields: ['secret'],
    subscriptions: [{ topic: 'order.#' }],
  },
);
const pager = defineJob(undefined, {
  name: 'Pager',
  subscriptions: [{ exchange: 'storejobs.platform', topic: '#' }],
});
const unserved = defineJob(undefined, { name: 'Unserved' });

describe("a store's rows, by the catalogue of tables", () => {
  const open = usePlatforms();
  const openStore = useStores();
  const serve = useTokens();

  /** Puts a customer wherever the product's own calls can. */
  async function trade({ platform, sql }, tenantId, email) {
    const { jobs, events, schedules } = platform.forTenant(tenantId);
    const data = { email };
    const large = { ...data, order: `${'"x" '.repeat(400)}${email}` };
    const parent = await jobs.schedule(worker, large, { key: email, files: { scan: `Of ${email}` } });
    const failed = await jobs.schedule(worker, { email, act: 'fail' }, { orderKey: email });
    const stepped = await jobs.schedule(worker, { email, act: 'steps' }, { after: parent });
    const running = await jobs.schedule(worker, { email, act: 'hang' });
    const options = { headers: { from: email }, idempotencyKey: email };
    const [subscriber] = await events.publish(`order.for:${email}`, large, options);
    await events.publish('mail.opened', data);
    await jobs.batch((batch) => batch.schedule(worker, { email: 'none', secret: email }, LATER), {
      name: `For ${email}`,
    });
    await jobs.schedule(unserved, data, { orderKey: `line ${email}` });
    await jobs.schedule(unserved, data, { orderKey: `line ${email}` });
    await schedules.addOrUpdate(`remind ${email}`, worker, JobSchedule.cron('0 4 29 2 *'), data);

    const api = await (await serve(platform)).withToken({ tenantId });
    await api
      .post('/jobs', { jobTypeId: worker.jobTypeId, data, ...LATER })
      .set('Idempotency-Key', email)
      .expect(201);
    const actions = new Actions(platform).inStore({ role: 'operator', name: 'ops' }, tenantId);
    await until(async () => (await jobs.get(stepped)).steps.at(-1)?.name === 'ask');
    await actions.approvals.decide(stepped, 'ask', { approved: true, comment: `Told ${email}` });

    for (const id of [parent, stepped, subscriber]) await inState(jobs, id, 'succeeded');
    await inState(jobs, failed, 'failed');
    await until(
      async () => (await jobs.get(running)).files?.length > 0 && (await jobs.get(running)).progress,
    );
    await followedUp(sql);
  }

  async function twoStores() {
    const opened = await open({ plugins: [worker, pager, unserved], start: { only: [worker, pager] } });
    await Promise.all([trade(opened, 'acme', ANN), trade(opened, 'globex', ANN)]);
    const isPaged = async () =>
      (await opened.platform.system.jobs.list({ state: 'succeeded' })).jobs.length === 2;
    await until(isPaged);
    await until(async () => (await opened.sql('TABLE storejobs.lookup_backlog')).length === 0);
    return opened;
  }

  it('have no column of text that erasing does not know of', async () => {
    const { sql } = await openStore();
    const places = [...SOURCES, ...RECORDS, ...STAGES.map((table) => ({ ...UNFINISHED, table }))];
    const searched = places.flatMap(({ table, columns }) =>
      Object.keys(columns).map((name) => `${table}.${name}`),
    );
    const exempt = Object.values(EXEMPT).flatMap((names) => names.trim().split(/\s+/));
    const known = new Set([...searched, ...Object.values(REACHED).flat(), ...exempt]);
    const columns = await sql(COLUMNS_WITH_TEXT);
    assert.deepEqual(
      columns.filter(({ name, column }) => !known.has(name) && !known.has(`${name}.${column}`)),
      [],
      'Add each to platform/erasure/places.ts, or say here why it cannot hold a value',
    );
    const existing = columns.flatMap(({ name, column }) => [name, `${name}.${column}`]);
    assert.deepEqual(
      [...known].filter((name) => !existing.includes(name)),
      [],
    );
  });

  it("have no trace of an erased customer, and then of the removed store, while another store's stay as they were", async () => {
    const { platform, sql, acme, logger } = await twoStores();
    const isAnn = /(?<!jo)ann(@|%40)example\.com/i;
    const isGlobex = ({ tenant, text }) => tenant === 2 || (tenant === 0 && text.includes('globex'));
    const ofGlobex = async () => (await dump(sql)).filter((row) => isGlobex(row) && isAnn.test(row.text));
    const others = async () => (await dump(sql)).filter((row) => !isGlobex(row));
    const joann = await acme.jobs.schedule(worker, { email: `jo${ANN}` }, LATER);

    // These rows last a moment, or need a fault.
    await sql(`UPDATE storejobs.schedules SET error = ? WHERE tenant = 1`, [ANN]);
    await sql(
      `INSERT INTO storejobs.in_process_runs SELECT id, 1, 1, now(), now(), 0, ? FROM storejobs.nodes`,
      [ANN],
    );
    await sql(`INSERT INTO storejobs.follow_ups (tenant, kind, keys) VALUES (1, 'order', ARRAY[?])`, [ANN]);
    await sql(`INSERT INTO storejobs.alerts (tenant, routing_key, data) VALUES (1, 'job.late', ?)`, [
      { error: ANN },
    ]);
    const planted = (await others()).filter(({ text }) => isAnn.test(text)).map(({ name }) => name);
    const searched = [...[...SOURCES, ...RECORDS].map(({ table }) => table), ...STAGES];
    assert.deepEqual(
      searched.filter((table) => !planted.includes(table) && !['follow_ups', 'alerts'].includes(table)),
      [],
      'Put the customer in each of these tables too',
    );

    const theirs = await ofGlobex();
    const runs = async () => (await acme.jobs.list({ count: true })).count.value;
    const [jobs, preview] = [await runs(), await acme.erasures.preview({ values: [ANN] })];
    const expected = {
      jobs: 9,
      cancelled: 5,
      files: 6,
      events: 2,
      batches: 1,
      schedules: 1,
      eventLogLines: 4,
      auditEntries: 1,
      left: 0,
      unsure: 0,
    };
    assert.deepEqual(preview, { ...expected, unsureKeys: [] });
    const erasure = await done(acme, (await acme.erase({ values: [ANN] })).id);
    assert.deepEqual(erasure, { ...erasure, ...expected, percent: 100, stopping: 0 });

    assert.deepEqual(
      (await others()).filter(({ name, text }) => isAnn.test(text) && name !== 'file_chunks'),
      [],
    );
    assert.deepEqual(await sql('SELECT FROM storejobs.file_chunks WHERE tenant = 1'), []);
    assert.deepEqual(
      await sql('SELECT FROM storejobs.job_lookups WHERE ? = ANY (hashes)', [lookupHash(1, ANN)]),
      [],
    );
    assert.deepEqual(await sql('SELECT FROM storejobs.job_steps WHERE tenant = 1 AND keys IS NOT NULL'), []);
    assert.deepEqual(await ofGlobex(), theirs);
    assert.equal(await runs(), jobs);
    assert.deepEqual((await acme.jobs.get(joann)).data, { email: `jo${ANN}` });
    for (const { id } of (await acme.jobs.list()).jobs) assert.ok((await acme.jobs.get(id)).data.email);
    assert.deepEqual(
      logger.lines.filter(({ erasureId }) => erasureId),
      [],
    );

    await addUser(platform, { name: 'globex-owner', role: 'admin', tenantId: 'globex' });
    await (await logIn(platform, 'globex-owner')).post('/stores/globex/erasures', { values: ANN });
    await platform.tenants.remove('globex');
    await until(async () => (await sql('SELECT FROM storejobs.running WHERE tenant = 2')).length === 0);
    // Maintenance comes back within a minute for what was in flight.
    await purgeRemovedTenants(platform[CORE].database);
    assert.deepEqual((await dump(sql)).filter(isGlobex), []);
    assert.deepEqual(await tablesWith(sql, isAnn), []);
    assert.deepEqual(await sql('TABLE storejobs.user_sessions'), []);
  });
});
