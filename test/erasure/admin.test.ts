import assert from 'node:assert/strict';
import { JobSchedule } from '../../platform/index.js';
import { answers, refuses, useApi } from '../admin/api/support.js';
import { useProjects } from '../admin/cli/command.js';
import { fail, useTokens } from '../admin/rights/support.js';
import { formOn, OPERATOR, visitAs } from '../support/admin.js';
import { defineJob, inState } from '../support/platform.js';
import { until } from '../support/until.js';
import { ANN, done, LATER, useStores } from './support.js';

describe('erasing, in the admin', () => {
  const openStore = useStores();
  const serve = useTokens();
  const openApi = useApi();
  const newProject = useProjects();
  const mail = defineJob(undefined, { name: 'Mail' });

  it('is previewed, confirmed and audited on the pages, and neither an address nor a stored form keeps the values', async () => {
    const { platform, jobs, sql, tenantId, email, traces, logger } = await openStore({ plugins: [mail] });
    const failed = await fail({ jobs }, sql, await jobs.schedule(mail, { email }, LATER));
    await jobs.schedule(mail, { name: 'Ann Lee' }, LATER);
    const owner = visitAs(platform, { role: 'admin', name: 'owner', tenantId });
    const path = `/stores/${tenantId}/erasures`;

    const refused = await owner.post(path, { values: `${email}\r\n\r\nAnn` });
    assert.match(refused.says, /Value 2 is too short/);
    const question = await owner.post(path, { values: `${email}\r\nann lee\r\n` });
    assert.match(question.says, /Found now: 2 jobs\. 1 unfinished job will be cancelled/);
    assert.deepEqual(await traces(), ['history']);

    const page = await owner.post(path, formOn(question));
    await until(async () => /Done .* Jobs 2 Jobs cancelled 1 /.test((await owner.reload(page)).says));
    assert.deepEqual(await traces(), []);
    for (const earlier of [refused, question, page]) {
      assert.ok(!earlier.req.path.includes('example'));
      assert.ok(!(await owner.reload(earlier)).text.includes(email));
    }
    const audit = await owner.get(`/stores/${tenantId}/audit`);
    assert.match(audit.says, /Erased a customer [\w-]+ 2 jobs · 1 cancelled owner/);
    const job = await owner.get(`/stores/${tenantId}/jobs/${failed}`);
    assert.match(job.says, /has been erased, so it cannot be retried/);
    assert.doesNotMatch(job.text, /selected-jobs\/retry/);
    const inChinese = await visitAs(platform, { ...OPERATOR, language: 'zh-CN' }).get(path);
    assert.match(inChinese.says, /已完成 2 个作业 · 取消 1 个/);
    assert.deepEqual(logger.lines, []);
  });

  it('leaves whole what a merchant may not cancel, tells the operator, and shows no trace of hidden types', async () => {
    const alerts = [];
    const subscriptions = [{ topic: 'order.paid' }];
    const receipt = defineJob(undefined, { name: 'Receipt', subscriptions });
    const refund = defineJob(({ data }) => data, { name: 'Refund', merchantsMay: ['see'], subscriptions });
    const fraud = defineJob(({ eventLog, data }) => eventLog.write(data.email), {
      name: 'Fraud',
      merchantsMay: [],
    });
    const pager = defineJob(({ data }) => void alerts.push(data), {
      subscriptions: [{ exchange: 'storejobs.platform', topic: 'erasure.incomplete' }],
    });
    const plugins = [receipt, refund, fraud, pager];
    const opened = await openStore({ plugins, start: { only: [fraud, pager] } });
    const { platform, store, jobs, events, schedules, tenantId, email, traces } = opened;
    const checked = await inState(jobs, await jobs.schedule(fraud, { email }), 'succeeded');
    const hidden = await jobs.schedule(fraud, { email }, LATER);
    const order = { email, lines: `${'"x" '.repeat(400)}${email}` };
    await events.publish('order.paid', order);
    const [kept] = (await jobs.list({ job: refund })).jobs;
    const parent = await jobs.schedule(receipt, { email }, LATER);
    const child = await jobs.schedule(refund, {}, { after: parent });
    await schedules.addOrUpdate('monthly', refund, JobSchedule.cron('0 4 29 2 *'), { email });

    const api = await (await serve(platform)).withToken({ tenantId });
    const seen = { jobs: 1, cancelled: 1, events: 1, schedules: 0, eventLogLines: 0, left: 3 };
    const preview = await answers(200, api.post('/erasures/preview', { values: [email] }));
    assert.deepEqual(preview, { ...preview, ...seen });
    const { id } = await answers(201, api.post('/erasures', { values: [email] }));
    const whole = await done(store, id);
    assert.deepEqual([whole.jobs, whole.eventLogLines, whole.left], [2, 1, 4]);
    const shown = await answers(200, api.get(`/erasures/${id}`));
    assert.deepEqual(shown, { ...shown, ...seen });
    const owner = visitAs(platform, { role: 'admin', name: 'owner', tenantId });
    const page = await owner.get(`/stores/${tenantId}/erasures/${id}`);
    assert.match(
      page.says,
      /Partly done .* not counted here.* 3 jobs or schedules still had the values.* even after they have ended/,
    );
    assert.match((await owner.get(`/stores/${tenantId}/erasures`)).says, /Partly done/);
    const audit = await owner.get(`/stores/${tenantId}/audit`);
    assert.match(audit.says, / 1 job · 1 cancelled · 1 event · 3 left for the operator /);

    assert.deepEqual((await jobs.get(checked.id)).data, { email: '[erased]' });
    assert.equal((await events.list())[0].data.email, '[erased]');
    assert.deepEqual(await traces(), ['ready', 'scheduled', 'schedules']);
    for (const each of [hidden, parent, child]) assert.notEqual((await jobs.get(each)).state, 'cancelled');
    await until(() => alerts.length === 3);
    assert.deepEqual(alerts.map(({ name, jobIds, schedules: count }) => [name, jobIds, count]).sort(), [
      ['Fraud', hidden, '0'],
      ['Receipt', parent, '0'],
      ['Refund', kept.id, '1'],
    ]);
    assert.match((await platform.system.eventLog.list())[0].message, /left work of .* may not cancel/);

    await openStore({ plugins, start: { only: [refund] } });
    assert.deepEqual((await inState(jobs, kept.id, 'succeeded')).result, order);
    await done(store, (await store.erase({ values: [email] })).id);
    assert.deepEqual(await traces(), []);
  });

  it('lists the keys that it will leave, without secrets or hidden types, and is then partly done', async () => {
    const login = defineJob(undefined, { secretFields: ['token'], subscriptions: [{ topic: 'login.#' }] });
    const fraud = defineJob(undefined, { merchantsMay: [] });
    const { platform, store, jobs, events, tenantId, email } = await openStore({ plugins: [login, fraud] });
    const token = 'open-sesame-42';
    await jobs.schedule(login, { token }, { key: `${token}-${email}` });
    const [made] = await events.publish(`login.${token}.${email}`, { token });
    await jobs.cancel(made);
    await jobs.delete(made);
    await jobs.schedule(fraud, {}, { key: `suspect-${email}` });
    const owner = visitAs(platform, { role: 'admin', name: 'owner', tenantId });
    const path = `/stores/${tenantId}/erasures`;

    const question = await owner.post(path, { values: email });
    assert.match(question.says, /2 keys will be left.* login\.\S+@example\.com \S+-ann\S+ Erase/);
    assert.doesNotMatch(question.text, /sesame|suspect|Nothing that/);
    const page = await owner.post(path, formOn(question));
    await until(async () => /Partly done .* 2 keys were left/.test((await owner.reload(page)).says));
    const inChinese = await visitAs(platform, { ...OPERATOR, language: 'zh-CN' }).get(path);
    assert.match(inChinese.says, /部分完成 3 个键待核实/);
    assert.match((await platform.system.eventLog.list())[0].message, /may not see\. Keys: 1\./);
    assert.equal((await store.erasures.preview({ values: [email] })).unsureKeys[2], `suspect-${email}`);
  });

  it('follows the OpenAPI document, and keeps no record of the request', async () => {
    const { store: api, sql } = await openApi();
    await refuses(422, 'invalid_option', api.post('/erasures', { values: ['ann'] }), /too short/);
    await refuses(404, 'unknown_erasure', api.get('/erasures/1'));
    await answers(200, api.post('/erasures/preview', { values: [ANN] }));
    const { id } = await answers(
      201,
      api.post('/erasures', { values: [ANN] }, { 'Idempotency-Key': 'forget-1' }),
    );
    await until(async () => (await answers(200, api.get(`/erasures/${id}`))).state === 'done');
    assert.equal((await answers(200, api.get('/erasures'))).erasures.length, 1);
    assert.deepEqual(await sql(`SELECT FROM storejobs.idempotency_keys WHERE key = 'forget-1'`), []);
  });

  it('is a preview on the command line, until --yes', async () => {
    const { database, jobs, tenantId, email, traces } = await openStore({ plugins: [mail] });
    await jobs.schedule(mail, { email }, LATER);
    await jobs.schedule(mail, {}, { key: `cart-${email}` });
    const { text, json } = newProject(database);
    const preview = await text(`erase ${email} -s ${tenantId}`);
    assert.match(preview, /Jobs cancelled +1\n[^]*1 key will be left.*\n  cart-ann[^]*Add --yes/);
    assert.deepEqual(await traces(), ['job_keys', 'ready', 'scheduled']);
    const erasure = await json(`erase -f - -s ${tenantId} --yes`, {
      input: `\ufeff${email}\r\ncart-${email}`,
    });
    assert.deepEqual([erasure.state, erasure.cancelled, await traces()], ['done', 2, []]);
  });
});
