import assert from 'node:assert/strict';
import { createPlatform, JobSchedule } from '../../../platform/index.js';
import { formOn } from '../../support/admin.js';
import { defineJob, defineRecurring, times } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { useProjects } from '../cli/command.js';
import { defineExport, useShop } from './support.js';

const DAILY = JobSchedule.daily('04:00');

describe("a store's own schedules", () => {
  const exporting = defineExport();
  const quick = defineJob(({ data }) => data.word, {
    name: 'Quick',
    merchantsMay: ['see', 'run'],
    minIntervalMs: 1000,
  });
  const fixed = defineRecurring(DAILY, undefined, { name: 'Bill', editable: false });
  const refund = defineJob(undefined, { name: 'Refund', merchantsMay: ['see', 'disable'] });
  const importing = defineJob(undefined, { name: 'Import', files: { list: { required: true } } });
  const shop = useShop({ plugins: [exporting, quick, fixed, refund, importing], maxOwnSchedules: 3 });
  const newProject = useProjects();

  const owned = async () => (await shop.schedules.list()).filter(({ owner }) => owner);
  const add = ({ jobTypeId }, more = {}) =>
    shop.api.post('/schedules', { jobTypeId, schedule: DAILY, data: { shop: 'North' }, ...more });
  const outcome = ({ status, body }) => `${status} ${body.code}`;
  const submit = async (path, fields, visitor = shop.admin) =>
    visitor.post(path, { ...formOn(await visitor.get(path)), ...fields });
  const deploy = async (...plugins) =>
    (await createPlatform({ database: shop.database, logger: shop.logger, plugins })).stop();

  afterEach(async () => {
    for (const { id } of await shop.schedules.list()) await shop.schedules.remove(id);
    assert.deepEqual(shop.logger.lines, []);
  });

  it('are added, edited and removed on the pages, with their secrets kept and each change audited', async () => {
    const weekly = { kind: 'weekly', days: 'fri', weeklyTime: '17:00', everyWeeks: '2', from: '2031-03-07' };
    const path = `/stores/acme/new-schedule/${exporting.jobTypeId}`;
    const refused = await submit(path, { kind: 'interval', every: '59', unit: 'minutes', label: 'Mine' });
    assert.match(refused.says, /Shop Fill this in\..*too often.*1 h between/);
    assert.match(refused.text, /value="Mine"/);

    await submit(path, { ...weekly, label: 'Fridays', field_shop: 'North', secret_key: 'hunter22' });
    const [{ id, schedule }] = await owned();
    assert.deepEqual(schedule, JobSchedule.weekly(['fri'], '17:00', { everyWeeks: 2, from: '2031-03-07' }));

    const own = `/stores/acme/schedules/${id}`;
    const form = await shop.admin.get(`${own}/edit`);
    const change = { ...weekly, label: 'Fridays', field_shop: 'South', field_format: 'csv' };
    await shop.schedules.pause(id);
    const stale = await shop.admin.post(`${own}/edit`, { ...formOn(form), ...change });
    assert.match(stale.says, /Someone else changed/);
    const saved = await shop.admin.post(`${own}/edit`, { ...formOn(stale), ...change });
    assert.deepEqual((await shop.schedules.get(id)).data, { shop: 'South', format: 'csv', key: 'hunter22' });

    assert.match((await shop.admin.post(`${own}/remove`)).says, /Remove the schedule Fridays\?/);
    await shop.admin.post(`${own}/remove`, { confirmed: 'yes' });
    assert.deepEqual(await owned(), []);
    const audit = await shop.admin.get('/stores/acme/audit');
    assert.match(
      audit.says,
      /Removed a schedule Fridays.*Changed a schedule.*Data changed: shop.*Added a schedule Fridays/,
    );
    for (const page of [form, stale, saved, audit]) assert.doesNotMatch(page.text, /hunter22/);
  });

  it("keep to the plugin's bounds in the API, also when they are edited", async () => {
    const often = { schedule: JobSchedule.cron('0,30 * * * *') };
    assert.equal(outcome(await add(exporting, often)), '422 schedule_not_allowed');
    assert.equal(outcome(await add(fixed)), '422 schedule_not_allowed');
    assert.equal(outcome(await add(exporting, { data: {} })), '422 invalid_data');
    assert.equal((await add(quick, often)).status, 201);

    const { id, data, label } = (await add(exporting, { data: { shop: 'North', key: 'hunter22' } })).body;
    assert.deepEqual([label, data.key], ['Export orders', '••••']);
    assert.equal(outcome(await shop.api.put(`/schedules/${id}`, often)), '422 schedule_not_allowed');
    await shop.api.post(`/schedules/${id}/edit`, { data: { ...data, shop: 'South' } });
    await shop.api.put(`/schedules/${id}`, { schedule: JobSchedule.daily('05:00') });
    const edited = await shop.schedules.get(id);
    assert.deepEqual(
      [edited.data, edited.defaultSchedule.time],
      [{ shop: 'South', key: 'hunter22' }, '05:00'],
    );
  });

  it('cannot be of a job that needs a file', async () => {
    assert.match((await add(importing)).body.detail, /needs the file 'list'/);
    await assert.rejects(shop.schedules.addOrUpdate('nightly', importing, DAILY), {
      code: 'schedule_not_allowed',
    });
    assert.doesNotMatch((await shop.admin.get('/stores/acme/new-schedule')).says, /Import|Bill|Refund/);
  });

  it('never pass their number, however many are added at once', async () => {
    await shop.schedules.addOrUpdate('not-counted', quick, DAILY);
    const byPage = () =>
      shop.admin.post(`/stores/acme/new-schedule/${quick.jobTypeId}`, {
        kind: 'cron',
        expression: '0 4 * * *',
      });
    await shop.admin.post('/preferences');
    const answers = await Promise.all([...times(4, () => add(quick)), ...times(4, byPage)]);
    assert.equal((await owned()).length, 3);
    assert.equal(answers.filter(({ status }) => status === 409).length, 5);
    assert.equal(outcome(await add(quick)), '409 too_many_schedules');
  });

  it("give no way to change or remove one of code's, or of an operator's", async () => {
    await shop.schedules.addOrUpdate('own-nightly', exporting, DAILY, { shop: 'Code' });
    await submit(
      `/stores/acme/new-schedule/${refund.jobTypeId}`,
      { kind: 'cron', expression: '* * * * *' },
      shop.operator,
    );
    const before = await shop.schedules.list();
    const [operators] = await owned();
    assert.deepEqual([operators.owner, operators.stoppedBy], ['operator', undefined]);
    for (const id of ['own-nightly', operators.id, fixed.jobTypeId]) {
      for (const verb of ['edit', 'remove']) {
        const body = verb === 'edit' ? { data: { shop: 'Mine' } } : {};
        assert.match(outcome(await shop.api.post(`/schedules/${id}/${verb}`, body)), /forbidden|not_allowed/);
        const form = { kind: 'cron', expression: '0 5 * * *', field_shop: 'Mine', confirmed: 'yes' };
        await shop.admin.post(`/stores/acme/schedules/${id}/${verb}`, form);
      }
      assert.match(
        outcome(await shop.api.put(`/schedules/${id}`, { schedule: JobSchedule.daily('05:00') })),
        /forbidden|not_allowed/,
      );
    }
    assert.deepEqual(await shop.schedules.list(), before);
  });

  it('are added and edited on the command line', async () => {
    const { text, json } = newProject(shop.database);
    await text(
      'schedules add export-orders daily 04:00 --label Nightly -d shop=North -d key=hunter22 -d note=x',
    );
    const edited = await json('schedules edit nightly daily 05:00 -d shop=South --unset note');
    assert.deepEqual([edited.owner, edited.schedule.time], ['store', '05:00']);
    assert.deepEqual((await owned())[0].data, { shop: 'South', key: 'hunter22' });
  });

  it('run with their data, but only while the plugin allows them', async () => {
    const { id } = (await add(quick, { schedule: JobSchedule.everySeconds(1), data: { word: 'hello' } }))
      .body;
    await shop.schedules.addOrUpdate('codes', quick, DAILY);
    const info = () => shop.schedules.get(id);

    await deploy({ ...quick, merchantsMay: ['see'] });
    assert.deepEqual([(await info()).stoppedBy, (await info()).nextRunAt], ['forbidden', undefined]);
    assert.ok((await shop.schedules.get('codes')).nextRunAt);
    assert.match(
      (await shop.admin.get('/stores/acme/schedules')).says,
      /Stores may no longer start this job/,
    );
    await shop.plugins.disable(quick);
    await shop.plugins.enable(quick);
    assert.equal((await info()).nextRunAt, undefined);

    await deploy({ ...quick, files: importing.files });
    assert.match((await info()).error, /now needs a file/);

    await deploy({ ...quick, minIntervalMs: 60_000 });
    await shop.platform.start();
    const storedError = () => shop.platform.knex('storejobs.schedules').where({ id }).first('error');
    assert.match(await until(async () => (await storedError()).error), /now needs at least 1 minute/);
    assert.equal((await info()).lastJobId, undefined);

    await deploy(quick);
    const { lastJobId } = await until(async () => (await info()).lastJobId && info());
    assert.deepEqual((await shop.jobs.get(lastJobId)).data, { word: 'hello' });
  });
});
