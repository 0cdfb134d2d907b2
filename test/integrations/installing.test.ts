import assert from 'node:assert/strict';
import { JobContext, JobSchedule } from '../../platform/index.js';
import { pluginProblems } from '../../platform/plugins/check-plugin.js';
import { aborted, defineJob, inState, rejectsWith, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';
import { ERP, erpJob, GIVEN, KEY } from './support.js';

const NIGHTLY = { defaultSchedule: JobSchedule.daily('03:00'), supportedContext: JobContext.Service };

describe('installing an integration', () => {
  const open = usePlatforms();

  it('gives its jobs, schedules and subscriptions only to the stores that have it, until they uninstall it', async () => {
    const job = erpJob(({ signal }) => aborted(signal), { subscriptions: [{ topic: 'order.paid' }] });
    const nightly = erpJob(undefined, { ...NIGHTLY, name: 'Nightly' });
    const plain = defineJob();
    const { acme, globex, sql } = await open({
      plugins: [job, nightly, plain],
      encryptionKeys: [KEY],
      start: true,
    });
    await acme.integrations.install(ERP, GIVEN);

    await rejectsWith('not_installed', globex.jobs.schedule(job), /'globex' has not installed "Acme ERP"/);
    await rejectsWith('not_installed', globex.schedules.addOrUpdate('own', job, NIGHTLY.defaultSchedule));
    assert.deepEqual(await globex.events.publish('order.paid', {}), []);
    assert.deepEqual(await globex.schedules.list(), []);
    assert.deepEqual(
      (await globex.plugins.list()).map(({ name }) => name),
      ['Test job'],
    );
    await until(async () => (await acme.schedules.get(nightly)).nextRunAt);
    const due = () => sql('SELECT tenant FROM storejobs.schedules WHERE due_at IS NOT NULL');
    assert.deepEqual(await due(), [{ tenant: 1 }]);

    await acme.schedules.addOrUpdate('own', job, NIGHTLY.defaultSchedule);
    const [running] = await acme.events.publish('order.paid', {});
    const later = await acme.jobs.schedule(job, {}, { delayMs: 1e9 });
    const other = await acme.jobs.schedule(plain, {}, { delayMs: 1e9 });
    await inState(acme.jobs, running, 'processing');

    assert.deepEqual(await acme.integrations.uninstall('erp'), { cancelled: 2 });
    await inState(acme.jobs, running, 'cancelled');
    assert.equal((await acme.jobs.get(later)).error, 'Its integration was uninstalled.');
    assert.equal((await acme.jobs.get(other)).state, 'scheduled');
    assert.deepEqual([await due(), await sql('SELECT * FROM storejobs.installations')], [[], []]);
    assert.deepEqual(await acme.integrations.uninstall('erp'), { cancelled: 0 });

    await acme.jobs.retry(later);
    assert.match((await inState(acme.jobs, later, 'failed')).error, /has not installed/);
  });

  it("checks settings, keeps those left out, and brings a change to another node's next job", async () => {
    const seen = [];
    const job = erpJob(({ settings }) => void seen.push(settings));
    const { database } = await open({ plugins: [job], encryptionKeys: [KEY], start: true });
    const { integrations, jobs } = await open({ database, encryptionKeys: [KEY] });

    await rejectsWith('unknown_integration', integrations.install('crm'));
    await rejectsWith(
      'invalid_settings',
      integrations.install(ERP, { account: 'a', apikey: 'x', region: 'asia' }),
      /"apikey" is not one of its settings; "apiKey" is required; "account" must .*"region" must be one of/,
    );
    const info = await integrations.install(ERP, { ...GIVEN, 'page.size': 5 });
    assert.deepEqual(info.settings, { account: 'a1', region: 'eu', sandbox: true, 'page.size': 5 });
    assert.deepEqual(info.secrets, ['apiKey']);
    await jobs.request(job.jobTypeId);
    await Promise.all([
      integrations.install(ERP, { region: 'us' }),
      integrations.install(ERP, { 'page.size': null }),
    ]);
    await jobs.request(job.jobTypeId);
    assert.deepEqual(seen, [
      { ...info.settings, ...GIVEN },
      { ...GIVEN, region: 'us', sandbox: true },
    ]);
  });

  it('ends a job with steps to undo when it is uninstalled, and says that they were not undone', async () => {
    let undone = 0;
    const job = erpJob(async ({ step }) => {
      await step.run('book', () => 1, { undo: () => void (undone += 1) });
      await step.sleep('wait', 1e9);
    });
    const { integrations, jobs } = await open({ plugins: [job], encryptionKeys: [KEY], start: true });
    await integrations.install(ERP, GIVEN);
    const id = await jobs.schedule(job);
    await until(async () => (await jobs.whyWaiting(id))?.reason === 'sleep');
    await integrations.uninstall(ERP);
    const [{ state, error }] = (await inState(jobs, id, 'cancelled')).steps;
    assert.deepEqual([state, undone], ['undoFailed', 0]);
    assert.match(error, /has not installed/);
  });

  it('refuses a plugin whose integration could not work, or would leave a secret in the clear', () => {
    const problemOf = (more) => pluginProblems(erpJob(undefined, more)).join();
    const nested = { properties: { auth: { type: 'object', properties: { key: { writeOnly: true } } } } };
    assert.match(problemOf({ integration: { ...ERP, id: 'a/b' } }), /integration\.id is/);
    assert.match(problemOf({ integration: { ...ERP, settingsSchema: nested } }), /Mark the whole property/);
    assert.match(problemOf({ ...NIGHTLY, scope: 'platform' }), /only for queued jobs of a store/);
  });
});
