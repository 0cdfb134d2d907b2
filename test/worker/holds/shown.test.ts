import assert from 'node:assert/strict';
import { SettingsRejectedError } from '../../../platform/index.js';
import { scriptedJob, useFolder, useGuestPlatform } from '../../execution/isolation/guest-project.js';
import { ACME_ADMIN, OPERATOR, visitAs } from '../../support/admin.js';
import { databaseWithClock } from '../../support/database-clock.js';
import { defineJob, times, usePlatforms } from '../../support/platform.js';
import { HOUR } from '../../support/test-kit.js';
import { until } from '../../support/until.js';
import { alertListener, ERP, install, otherSide } from './support.js';

describe('what is shown of a hold', () => {
  const open = usePlatforms();

  /** Has ten jobs of the first of two types meet the trouble. */
  async function hold(trouble, first = {}, second = {}) {
    const side = Object.assign(otherSide(), { trouble });
    const job = defineJob(side.call, { name: 'Export', integration: ERP, ...first });
    const sibling = defineJob(side.call, { name: 'Import', integration: ERP, ...second });
    const { alerts, job: listener } = alertListener();
    const { database, clock } = await databaseWithClock();
    const plugins = [job, sibling, listener];
    const shop = await open({ database, plugins, heartbeatTimeoutMs: 24 * HOUR });
    const { platform, jobs, sql } = shop;
    await platform.tenants.add({ id: 'acme', name: 'Acme' });
    await install(platform, ['acme']);
    const ids = await jobs.scheduleMany(job, times(10));
    await platform.start({ concurrency: 2 });
    await until(async () => (await jobs.whyWaiting(ids[9]))?.integration);
    await until(
      async () =>
        (await sql('SELECT FROM storejobs.running UNION ALL SELECT FROM storejobs.alerts')).length === 0,
    );
    const page = (path = '', who = ACME_ADMIN) => visitAs(platform, who).get(`/stores/acme${path}`);
    return { ...shop, ids, clock, alerts, page };
  }

  it('refused settings: one message that links to the form, and no lateness beside it', async () => {
    const { platform, jobs, ids, clock, page, sql } = await hold(new SettingsRejectedError('Unknown <key>.'));
    await clock.advance(HOUR);
    const { says, text } = await page();
    assert.match(
      says,
      /Acme ERP has not accepted your settings since .* save them again.*Unknown <key>\. Open the settings Sch/,
    );
    assert.match(text, /href="[^"]*\/stores\/acme\/integrations\/erp"/);
    assert.match((await page(`/jobs/${ids[9]}`)).says, /Acme ERP does not accept the store’s settings/);
    assert.deepEqual((await platform.metrics()).match(/(?<=^storejobs_concerns).* 1$/gm), [
      '{job_type="Export",kind="settings"} 1',
      '{job_type="Import",kind="settings"} 1',
    ]);
    assert.deepEqual(await sql('SELECT FROM storejobs.late_alerts'), []);

    await jobs.cancel(ids[0]);
    assert.match((await page()).says, /Acme ERP has not accepted your settings/);
  });

  it('an outage: the overview, the job and the list of stores name it', async () => {
    const { platform, ids, page } = await hold(new Error('It answered 503.'));
    assert.match(
      (await page()).says,
      /Acme ERP has not been working since .* It answered 503\. Take a look Sch/,
    );
    assert.match((await page(`/jobs/${ids[9]}`)).says, /Acme ERP is not working.* one will be tried at/);
    assert.match((await visitAs(platform, OPERATOR).get('?sort=health')).says, /Acme Outage/);
  });

  it("a merchant learns neither a hidden type's error nor its count", async () => {
    const { page, alerts } = await hold(new SettingsRejectedError('For staff.'), { merchantsMay: [] });
    assert.match((await page()).says, /Acme ERP has not accepted/);
    assert.doesNotMatch((await page()).says, /For staff/);
    assert.match((await page('', OPERATOR)).says, /For staff/);
    await until(() => alerts.length > 0);
    assert.deepEqual([alerts[0].jobs, alerts[0].error], ['0', undefined]);
  });

  it('a merchant learns nothing if every type is hidden', async () => {
    const hidden = { merchantsMay: [] };
    const { page, events } = await hold(new SettingsRejectedError(), hidden, hidden);
    assert.match((await page()).says, /All jobs are on time/);
    assert.deepEqual(await events.list(), []);
  });
});

describe('an isolated plugin', () => {
  const project = useFolder({
    'guest/index.mjs': `
      import * as storejobs from 'storejobs';
      export default [${scriptedJob(1, 'Scripted', `integration: ${JSON.stringify(ERP)},`)}];`,
  });
  const host = useGuestPlatform(project);

  for (const [reason, error] of [
    ['settings', 'new storejobs.SettingsRejectedError()'],
    ['putOff', "new storejobs.RetryLaterError(60000, { scope: 'integration' })"],
  ]) {
    it(`can hold its integration with ${error}, in a job or a step`, async () => {
      for (const code of [
        `() => { throw ${error} }`,
        `({ step }) => step.run('call', () => { throw ${error} })`,
      ]) {
        const store = await host.newStore();
        await install(host.platform, [store.tenantId]);
        const first = await store.begin(code);
        await until(
          async () =>
            (await store.jobs.get(first)).errors.length > 0 ||
            (await store.jobs.get(first)).state === 'scheduled',
        );
        assert.equal((await store.jobs.whyWaiting(await store.begin('() => {}'))).reason, reason);
      }
    });
  }
});
