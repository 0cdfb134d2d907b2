import assert from 'node:assert/strict';
import { CORE } from '../../platform/host/platform.js';
import { JobContext, JobSchedule, SettingsRejectedError } from '../../platform/index.js';
import { pluginProblems } from '../../platform/plugins/check-plugin.js';
import { forgetUninstalled } from '../../platform/plugins/integration-service.js';
import { aborted, defineJob, gate, inState, rejectsWith, usePlatforms } from '../support/platform.js';
import { parkedIn, statesOf } from '../support/steps.js';
import { until } from '../support/until.js';
import { ERP, erpJob, GIVEN, KEY, SECRET } from './support.js';

const NIGHTLY = { defaultSchedule: JobSchedule.daily('03:00'), supportedContext: JobContext.Service };

describe('installing an integration', () => {
  const open = usePlatforms();

  it('gives its jobs, schedules and subscriptions only to the stores that have it, until they uninstall it', async () => {
    const job = erpJob(({ signal }) => aborted(signal), { subscriptions: [{ topic: 'order.paid' }] });
    const nightly = erpJob(undefined, { ...NIGHTLY, name: 'Nightly' });
    const plain = defineJob();
    const { acme, globex, platform, sql } = await open({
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
    await platform[CORE].database.call(forgetUninstalled, {});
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

  it('keeps the settings for the undos of the jobs that uninstalling cancels, and for nothing else', async () => {
    const [refunds, begun, charging, refunding] = [[], gate(), gate(), gate()];
    const job = erpJob(async ({ step, data, renewSettings }) => {
      const undo = async () => {
        await refunding.opened;
        refunds.push((await renewSettings(({ apiKey }) => ({ apiKey: `${apiKey}+` }))).apiKey);
      };
      const charge = async () => {
        if (!data.slow) return;
        begun.open();
        await charging.opened;
      };
      await step.run('charge', charge, { undo });
      await step.sleep('wait', 1e9);
    });
    const { integrations, jobs, platform, sql } = await open({
      plugins: [job],
      encryptionKeys: [KEY],
      start: true,
    });
    await integrations.install(ERP, GIVEN);
    const [parked, running] = await jobs.scheduleMany(job, [{}, { slow: 'yes' }]);
    const later = await jobs.schedule(job, {}, { delayMs: 1e9 });
    await parkedIn(jobs, parked, 'wait');
    await begun.opened;

    assert.deepEqual(await integrations.uninstall(ERP), { cancelled: 3 });
    await platform[CORE].database.call(forgetUninstalled, {});
    const [{ installed, settings, secrets }] = await integrations.list();
    assert.deepEqual([installed, settings, secrets], [false, {}, []]);
    await rejectsWith('not_installed', jobs.schedule(job));
    await rejectsWith(
      'invalid_settings',
      integrations.install(ERP, { account: 'a2' }),
      /"apiKey" is required/,
    );
    await jobs.retry(later);
    assert.match((await inState(jobs, later, 'failed')).error, /has not installed/);

    await until(async () => (await jobs.get(running)).stopRequested);
    charging.open();
    refunding.open();
    for (const id of [parked, running])
      assert.equal(statesOf(await inState(jobs, id, 'cancelled')).charge, 'undone');
    assert.deepEqual(
      refunds.map((key) => key.startsWith(`${SECRET}+`)),
      [true, true],
    );
    await platform[CORE].database.call(forgetUninstalled, {});
    assert.deepEqual(await sql('SELECT * FROM storejobs.installations'), []);
  });

  it('gives undos whose kept settings are refused those of a new install, or fails them after a week', async () => {
    const job = erpJob(async ({ step, settings }) => {
      const undo = () => {
        if (settings.apiKey === SECRET) throw new SettingsRejectedError('Revoked');
      };
      await step.run('charge', () => 1, { undo });
      await step.sleep('wait', 1e9);
    });
    const { acme, globex, platform, sql } = await open({
      plugins: [job],
      encryptionKeys: [KEY],
      start: true,
    });
    const [mended, left] = await Promise.all(
      [acme, globex].map(async ({ integrations, jobs }) => {
        await integrations.install(ERP, GIVEN);
        const id = await jobs.schedule(job);
        await parkedIn(jobs, id, 'wait');
        await integrations.uninstall(ERP);
        return id;
      }),
    );
    await until(
      async () =>
        (await sql(`SELECT FROM storejobs.integration_holds WHERE reason = 'settings'`)).length === 2,
    );
    await acme.integrations.install(ERP, { ...GIVEN, apiKey: 'another-key' });
    await sql(`UPDATE storejobs.installations SET uninstalled_at = uninstalled_at - interval '7 days'`);
    await platform[CORE].database.call(forgetUninstalled, {});

    assert.deepEqual(await sql('SELECT tenant FROM storejobs.installations'), [{ tenant: 1 }]);
    assert.equal(statesOf(await inState(acme.jobs, mended, 'cancelled')).charge, 'undone');
    const [{ state, error }] = (await inState(globex.jobs, left, 'cancelled')).steps;
    assert.equal(state, 'undoFailed');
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
