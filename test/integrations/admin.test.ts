import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { addPrivateKey, privateKeys } from '../../admin/cli/private-keys.js';
import { useProjects } from '../admin/cli/command.js';
import { LATER, useTokens } from '../admin/rights/support.js';
import { ACME_ADMIN, ACME_VIEWER, formOn, visitAs } from '../support/admin.js';
import { usePlatforms } from '../support/platform.js';
import { ERP, erpJob, GIVEN, KEY, SECRET } from './support.js';

const PAGE = '/stores/acme/integrations/erp';

describe('integrations in the admin', () => {
  const open = usePlatforms();
  const serve = useTokens();
  const newProject = useProjects();

  it('are installed, changed and uninstalled on a page that never shows a secret', async () => {
    const job = erpJob();
    const hidden = erpJob(undefined, { merchantsMay: [], integration: { id: 'billing', name: 'Billing' } });
    const { platform, integrations, jobs, logger } = await open({
      plugins: [job, hidden],
      encryptionKeys: [KEY],
    });
    const admin = visitAs(platform, ACME_ADMIN);
    const settings = async () => (await integrations.list())[0].settings;
    assert.doesNotMatch((await admin.get('/stores/acme/integrations')).says, /Billing/);
    assert.equal((await admin.post('/stores/acme/integrations/billing')).status, 404);
    assert.equal((await visitAs(platform, ACME_VIEWER).post(PAGE)).status, 403);
    assert.match((await admin.get(PAGE)).text, /<option value="eu" selected>/);
    assert.match(
      (await visitAs(platform, { ...ACME_ADMIN, language: 'zh-CN' }).get(PAGE)).says,
      /账号.*Page size（选填）/,
    );

    const typed = {
      field_account: '<b>',
      secret_apiKey: SECRET,
      field_region: 'us',
      'field_page-46-size': '１２',
    };
    const refused = await admin.post(PAGE, { ...typed, field_region: 'asia', 'field_page-46-size': 'ten' });
    assert.match(
      refused.says,
      /Region eu us Choose from the list\. Page size \(optional\) Enter a whole number\./,
    );
    assert.match(refused.text, /value="&lt;b&gt;"/);
    const installed = await admin.post(PAGE, typed);
    assert.match(installed.says, /Acme ERP is installed\./);
    assert.deepEqual(await settings(), { account: '<b>', region: 'us', sandbox: false, 'page.size': 12 });

    await integrations.install(ERP, { region: 'eu' });
    const edit = { ...formOn(installed), ...typed, secret_apiKey: '', 'field_page-46-size': '' };
    await admin.post(PAGE, edit);
    await admin.post(PAGE, edit);
    assert.deepEqual(await settings(), { account: '<b>', region: 'eu', sandbox: false });

    await jobs.scheduleMany(job, [{}, {}], LATER);
    const question = await admin.post(`${PAGE}/uninstall`);
    assert.match(question.says, /Its 2 unfinished jobs will be cancelled/);
    assert.match(
      (await admin.post(`${PAGE}/uninstall`, formOn(question))).says,
      /is uninstalled.*2 jobs were cancelled/,
    );
    const audit = await admin.get('/stores/acme/audit');
    assert.deepEqual(audit.says.match(/\w+ an integration/g), [
      'Uninstalled an integration',
      'Saved an integration',
      'Installed an integration',
    ]);
    for (const page of [refused, installed, audit]) assert.ok(!page.text.includes(SECRET));
    assert.deepEqual(logger.lines, []);
  });

  it('take a long key, several choices and JSON on their page, and let an optional secret be removed', async () => {
    const properties = {
      pem: { type: 'string', contentMediaType: 'application/x-pem-file', writeOnly: true },
      topics: { type: 'array', minItems: 1, items: { enum: ['paid', 'sent'] } },
      mapping: { type: 'object' },
    };
    const job = erpJob(({ settings }) => settings.pem.length, {
      integration: { ...ERP, settingsSchema: { properties } },
    });
    const { platform, integrations, jobs } = await open({
      plugins: [job],
      encryptionKeys: [KEY],
      start: true,
    });
    const admin = visitAs(platform, ACME_ADMIN);
    const typed = {
      secret_pem: 'line\r\n'.repeat(1000),
      field_topics: ['paid', 'sent'],
      field_mapping: '{"a": 1}',
    };
    assert.match((await admin.post(PAGE, { field_mapping: '{a' })).says, /not the JSON that is needed/);
    assert.match((await admin.post(PAGE, typed)).text, /value="sent" checked/);
    assert.deepEqual((await integrations.list())[0].settings, {
      topics: ['paid', 'sent'],
      mapping: { a: 1 },
    });
    assert.equal(await jobs.request(job), 5000);
    await admin.post(PAGE, { remove_pem: 'yes' });
    const [{ settings, secrets }] = await integrations.list();
    assert.deepEqual([settings, secrets], [{}, []]);
  });

  it('are installed over HTTP by a token that is not kept to some work', async () => {
    const job = erpJob();
    const { platform } = await open({ plugins: [job], encryptionKeys: [KEY] });
    const { withToken } = await serve(platform);
    const api = await withToken();
    const scoped = await withToken({ name: 'Scoped', jobTypeIds: [job.jobTypeId] });
    assert.equal((await scoped.put('/integrations/erp', { settings: GIVEN })).status, 403);
    assert.equal((await api.post('/jobs', { jobTypeId: job.jobTypeId })).body.code, 'not_installed');
    const refused = await api.put('/integrations/erp', { settings: { account: 'a1' } });
    assert.deepEqual(refused.body.errors, [{ field: '/settings/apiKey', detail: '"apiKey" is required' }]);

    await api.put('/integrations/erp', { settings: { ...GIVEN, 'page.size': 3 } }).expect(200);
    await api.put('/integrations/erp', { settings: { 'page.size': null } }).expect(200);
    const [listed] = (await api.get('/integrations')).body.integrations;
    assert.deepEqual(
      [listed.settings, listed.secrets],
      [{ account: 'a1', region: 'eu', sandbox: true }, ['apiKey']],
    );
    await api.post('/jobs', { jobTypeId: job.jobTypeId }).expect(201);
    assert.deepEqual((await api.post('/integrations/erp/uninstall')).body, {
      wasInstalled: true,
      cancelled: 1,
    });
  });

  it('count and name only the job types that a merchant may see', async () => {
    const [shown, hidden] = [erpJob(), erpJob(undefined, { name: 'Meter usage', merchantsMay: [] })];
    const { platform, integrations, jobs } = await open({ plugins: [shown, hidden], encryptionKeys: [KEY] });
    await integrations.install(ERP, GIVEN);
    const [, hiddenId] = [await jobs.schedule(shown), await jobs.schedule(hidden)];
    const admin = visitAs(platform, ACME_ADMIN);
    assert.doesNotMatch((await admin.get(PAGE)).says, /Meter usage/);
    const question = await admin.post(`${PAGE}/uninstall`);
    assert.match(question.says, /Its 1 unfinished job /);
    assert.match((await admin.post(`${PAGE}/uninstall`, formOn(question))).says, /1 job was cancelled/);
    assert.match((await admin.get('/stores/acme/audit')).says, /1 job cancelled/);
    assert.equal((await jobs.get(hiddenId)).state, 'cancelled');
  });

  it('are installed on the command line, which reads secrets from standard input', async () => {
    const { database } = await open({ plugins: [erpJob()] });
    const project = newProject(database, {
      'storejobs.config.js': `export default { encryptionKeys: ['${KEY}'] };`,
    });
    const input = JSON.stringify({ apiKey: SECRET });
    const said = await project.text('integrations install erp account=a1 page.size=7 -s acme --file -', {
      input,
    });
    assert.match(said, /installed +region=eu sandbox=true account=a1 page\.size=7 apiKey=••••/);
  });

  it('have a key for the private database that is made once, and kept when a new one is added', async () => {
    const { folder } = newProject();
    const [first, second] = await Promise.all([privateKeys(folder), privateKeys(folder)]);
    assert.deepEqual(first, second);
    await addPrivateKey(folder);
    assert.deepEqual(readFileSync(`${folder}/encryption-keys`, 'utf8').trim().split('\n').slice(1), first);
    assert.equal(statSync(`${folder}/encryption-keys`).mode & 0o777, 0o600);
  });
});
