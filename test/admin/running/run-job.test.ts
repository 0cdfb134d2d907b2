import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { DEFAULT_PATH } from '../../../admin/index.js';
import { formOn } from '../../support/admin.js';
import { defineJob, gate, inState } from '../../support/platform.js';
import { useProjects } from '../cli/command.js';
import { defineExport, useShop } from './support.js';

describe('running a job from the admin', () => {
  const exporting = defineExport();
  const bare = defineJob(undefined, { name: 'Tidy up', secretFields: ['token'] });
  const refund = defineJob(undefined, {
    name: 'Refund',
    merchantsMay: ['see'],
    dataSchema: { required: ['orderId'] },
  });
  const importing = defineExport({
    name: 'Import',
    files: { list: { title: 'List', required: true }, notes: {} },
  });
  const ending = gate();
  const slow = defineJob(() => ending.opened, { name: 'Slow' });
  const shop = useShop({ plugins: [exporting, bare, refund, importing, slow], maxFileBytes: 1000 });
  const newProject = useProjects();
  afterEach(() => assert.deepEqual(shop.logger.lines, []));

  const formPath = ({ jobTypeId }, again?) =>
    `/stores/acme/run/${jobTypeId}${again ? `?again=${again}` : ''}`;
  const jobOn = (page) => shop.jobs.get(/jobs\/(\d+)$/.exec(page.req.path)?.[1] ?? assert.fail(page.says));
  const countJobs = async () => (await shop.jobs.list()).jobs.length;

  /** Opens a form and sends it. */
  async function run(path, fields, visitor = shop.admin) {
    return visitor.post(path, { ...formOn(await visitor.get(path)), ...fields });
  }

  async function endedJob(type, data) {
    const id = await shop.jobs.schedule(type, data);
    await shop.jobs.cancel(id);
    return id;
  }

  it('offers merchants what they may run, and operators everything', async () => {
    assert.doesNotMatch((await shop.admin.get('/stores/acme/run')).says, /Refund/);
    assert.equal((await shop.admin.get(formPath(refund))).status, 403);
    const page = await run(formPath(refund), { field_orderId: '7' }, shop.operator);
    assert.deepEqual((await jobOn(page)).data, { orderId: '7' });
  });

  it('makes one job of a form that is sent twice, and never shows its secret', async () => {
    const before = await countJobs();
    const fields = {
      ...formOn(await shop.admin.get(formPath(exporting))),
      field_shop: ' North ',
      field_day: '2031/3/9',
      field_format: 'csv',
      secret_key: 'hunter22',
    };
    const pages = await Promise.all([1, 2].map(() => shop.admin.post(formPath(exporting), fields)));
    assert.equal(await countJobs(), before + 1);
    for (const page of pages) {
      assert.deepEqual((await jobOn(page)).data, {
        shop: 'North',
        day: '2031-03-09',
        format: 'csv',
        key: 'hunter22',
      });
      assert.doesNotMatch(page.text, /hunter22/);
    }
  });

  it('shows every error by its field, and keeps all that was typed but secrets', async () => {
    const before = await countJobs();
    const note = 'long '.repeat(700);
    const page = await run(formPath(exporting), {
      field_shop: '<',
      field_note: note,
      secret_key: 'tiny1',
      when: 'later',
      date: '2020-01-01',
      time: '9 pm',
    });
    assert.equal(page.status, 422);
    assert.match(
      page.says,
      /Shop Too short.* 2\..*key \(optional\) Too short.* 6\..*Date That time has passed/,
    );
    for (const kept of ['value="&lt;"', note, 'value="9 pm"', 'value="later" checked'])
      assert.ok(page.text.includes(kept), kept);
    assert.doesNotMatch(page.text, /tiny1/);
    assert.equal(await countJobs(), before);
  });

  it("plans it on the store's clock, from where it can be run now", async () => {
    const page = await run(formPath(exporting), {
      field_shop: 'North',
      when: 'later',
      date: '2031-03-09',
      time: '2:30 am',
    });
    const { id, scheduledAt } = await jobOn(page);
    assert.deepEqual(scheduledAt, new Date('2031-03-09T03:00-04:00'));
    assert.match(page.says, /is planned for .*03:00/);
    assert.doesNotMatch(page.text, /http-equiv="refresh"/);
    await shop.admin.post('/stores/acme/selected-jobs/run', { id });
    assert.equal((await shop.jobs.get(id)).state, 'enqueued');
  });

  it("plans it on the store's clock from the command line", async () => {
    const { ids } = await newProject(shop.database).json(
      'schedule tidy-up --at-local 2031-11-02T01:30 --store acme',
    );
    assert.deepEqual((await shop.jobs.get(ids[0])).scheduledAt, new Date('2031-11-02T01:30-04:00'));
  });

  it('takes lines of name=value for a type with no schema', async () => {
    const page = await run(formPath(bare), { otherData: 'a = 1=2\r\n\r\n名＝值', secret_token: 'hunter22' });
    assert.deepEqual((await jobOn(page)).data, { a: '1=2', 名: '值', token: 'hunter22' });
    assert.match((await run(formPath(bare), { otherData: 'a=1\noops' })).says, /Line 2 needs a name/);
    assert.match((await run(formPath(bare), { otherData: 'a=1\na=2' })).says, /“a” is given twice/);
  });

  it("starts again from an old job's data, without its secrets", async () => {
    const large = 'x'.repeat(100_000);
    const old = await endedJob(exporting, {
      shop: 'North',
      format: 'xml',
      key: 'hunter22',
      extra: 'a\nb',
      large,
    });
    assert.match(
      (await shop.admin.get(`/stores/acme/jobs/${old}`)).says,
      /Run again with changes.* Shop North /,
    );
    const form = await shop.admin.get(formPath(exporting, old));
    assert.match(form.text, /value="North"[^]*value="xml" selected/);
    assert.match(form.says, /secrets are not copied.*kept unchanged: large/);
    assert.doesNotMatch(form.text, /hunter22/);
    const fields = { field_shop: 'South', field_format: 'xml', field_extra: 'a\r\nb' };
    const again = await run(formPath(exporting, old), fields);
    assert.deepEqual((await jobOn(again)).data, { shop: 'South', format: 'xml', extra: 'a\nb', large });

    await shop.jobs.delete(old);
    const refused = await shop.admin.post(formPath(exporting, old), { ...formOn(form), ...fields });
    assert.match(refused.says, /no longer there/);
  });

  /** Sends a form as a browser does, with its files in the order of their inputs. */
  async function upload(path, form, fields, ...contents) {
    const request = shop.admin.agent.post(DEFAULT_PATH + path).field({ ...formOn(form), ...fields });
    const inputs = [...form.text.matchAll(/type="file"[^>]* name="(\w+)"/g)];
    for (const [index, content] of contents.entries())
      request.attach(inputs[index][1], Buffer.from(content), `${index}.csv`);
    return shop.admin.get((await request).headers.location.slice(DEFAULT_PATH.length));
  }

  async function filesOn(page) {
    const { id, files } = await jobOn(page);
    return Promise.all(files.map(async ({ name }) => `${name}: ${await text(shop.jobs.readFile(id, name))}`));
  }

  it('takes the files that a job asks for, once, and says which are missing or to choose again', async () => {
    const [path, before] = [formPath(importing), await countJobs()];
    const form = await shop.admin.get(path);
    assert.match((await upload(path, form, { field_shop: 'North' })).says, /List Choose a file/);
    assert.match(
      (await upload(path, form, { field_shop: 'N' }, 'a,b')).says,
      /Choose 0.csv again.*Too short/,
    );
    assert.match(
      (await upload(path, form, { field_shop: 'North' }, 'x'.repeat(1001))).says,
      /List This is too large/,
    );
    const pages = await Promise.all([1, 2].map(() => upload(path, form, { field_shop: 'North' }, 'a,b')));
    for (const page of pages) assert.deepEqual(await filesOn(page), ['list: a,b']);
    assert.equal(await countJobs(), before + 1);
  });

  it("keeps an old job's files, unless one is replaced or left out", async () => {
    const old = await shop.jobs.schedule(
      importing,
      { shop: 'North' },
      { files: { list: 'old', notes: 'note' } },
    );
    const path = formPath(importing, old);
    const form = await shop.admin.get(path);
    const kept = await upload(path, form, { field_shop: 'South' });
    const without = /name="(without_\w+)"/.exec(form.text)[1];
    const replaced = await upload(path, form, { field_shop: 'South', [without]: 'yes' }, 'new');
    await shop.jobs.delete(old);
    assert.deepEqual(await filesOn(kept), ['list: old', 'notes: note']);
    assert.deepEqual(await filesOn(replaced), ['list: new']);
  });

  it("does not start from another type's job, or another store's", async () => {
    await shop.platform.tenants.add({ id: 'globex' });
    const theirs = await shop.platform.forTenant('globex').jobs.schedule(exporting, { shop: 'Theirs' });
    for (const id of [theirs, await endedJob(refund, { orderId: '1', shop: 'Theirs' })])
      assert.doesNotMatch((await shop.admin.get(formPath(exporting, id))).text, /Theirs/);
  });

  it("reloads the job's page without scripts, until the job has ended", async () => {
    await shop.platform.start({ only: [slow] });
    const page = await run(formPath(slow), {});
    const { id } = await jobOn(page);
    await inState(shop.jobs, id, 'processing');
    assert.match((await shop.admin.reload(page)).text, /<noscript><meta http-equiv="refresh"/);
    ending.open();
    await inState(shop.jobs, id, 'succeeded');
    assert.doesNotMatch((await shop.admin.reload(page)).text, /http-equiv="refresh"/);
  });
});
