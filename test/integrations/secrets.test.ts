import assert from 'node:assert/strict';
import { Actions } from '../../admin/actions/index.js';
import { SettingsRejectedError } from '../../platform/index.js';
import { newEncryptionKey } from '../../platform/support/key-ring.js';
import { runJob } from '../../platform/testing/index.js';
import { typeId, useFolder } from '../execution/isolation/guest-project.js';
import { OPERATOR, visitAs } from '../support/admin.js';
import { defineJob, gate, inState, rejectsWith, times, usePlatforms } from '../support/platform.js';
import { runTool } from '../support/postgres-tools.js';
import { until } from '../support/until.js';
import { ERP, erpJob, GIVEN, KEY, SECRET } from './support.js';

const RENEWED = 'tok-8Hn2Vd60RsYe5uJa';

describe("an integration's secrets", () => {
  const open = usePlatforms();
  const project = useFolder({
    'guest.js': `export default {
      jobTypeId: '${typeId(1)}', name: 'Guest', description: '', integration: ${JSON.stringify(ERP)},
      async execute(job) {
        const before = job.settings.apiKey;
        await job.renewSettings(({ apiKey }) => ({ apiKey: apiKey + '-2' }));
        return [before.length, job.settings.apiKey.length, job.settings.apiKey];
      },
    };`,
  });

  it('are in no dump or log, whatever a job says or stores', async () => {
    const child = defineJob();
    const job = erpJob(
      async (run) => {
        if (run.data.refused) throw new SettingsRejectedError(`Bad key ${run.settings.apiKey}`);
        await run.renewSettings(() => ({ apiKey: RENEWED }));
        const text = `${SECRET} then ${run.settings.apiKey}`;
        if (run.attempt === 1) throw new Error(text, { cause: Buffer.from(RENEWED).toString('base64') });
        const said = `Used ${run.settings.apiKey}`;
        run.log(said);
        run.progress(1, 2, said);
        await run.eventLog.write(said);
        await run.checkpoint.save({ said });
        await run.step.run('call', () => ({ said }));
        await run.jobs.schedule(child, { said });
        await run.jobs.batch((batch) => batch.schedule(child, { said }));
        await run.events.publish('said', { said });
        await run.schedules.addOrUpdate('again', child, { kind: 'daily', time: '03:00' }, { said });
        return { said };
      },
      { retry: { delayMs: 0 } },
    );
    const { platform, database, jobs, logger } = await open({
      plugins: [job, child],
      encryptionKeys: [KEY],
      start: true,
    });
    await visitAs(platform, OPERATOR).post('/stores/acme/integrations/erp', {
      field_account: 'a1',
      secret_apiKey: SECRET,
    });
    const done = await inState(jobs, await jobs.schedule(job), 'succeeded');
    assert.deepEqual(done.result, { said: 'Used ••••' });
    const refused = await jobs.schedule(job, { refused: 'yes' });
    await until(async () => (await jobs.whyWaiting(refused))?.reason === 'settings');

    const all = JSON.stringify([await runTool('pg_dump', database), logger.lines]);
    assert.match(all, /•••• then ••••/);
    for (const secret of [SECRET, RENEWED, KEY]) {
      for (const form of ['utf8', 'base64', 'hex'])
        assert.ok(!all.includes(Buffer.from(secret).toString(form)), secret);
    }
  });

  it('hold their jobs until a node has the key, and can be moved to a new one', async () => {
    const job = erpJob(({ settings }) => settings.apiKey === SECRET);
    const newKey = newEncryptionKey();
    const keyless = await open({ plugins: [job] });
    const { database, jobs } = keyless;
    await rejectsWith('no_encryption_key', keyless.integrations.install(ERP, GIVEN));
    await rejectsWith('invalid_config', open({ database, encryptionKeys: ['short'] }), /number 1 is not/);
    const both = await open({ database, encryptionKeys: [KEY, newKey] });
    await both.integrations.install(ERP, GIVEN);

    const wrong = await open({ database, plugins: [job], encryptionKeys: [newKey], start: true });
    const id = await jobs.schedule(job);
    await until(async () => (await jobs.whyWaiting(id))?.reason === 'encryptionKey');
    await rejectsWith(
      'wrong_encryption_key',
      wrong.integrations.install(ERP, { region: 'us' }),
      /again: apiKey/,
    );

    const right = await open({ database, plugins: [job], encryptionKeys: [newKey, KEY], start: true });
    const done = await inState(jobs, id, 'succeeded');
    assert.deepEqual([done.result, done.attempts], [true, 1]);

    const reEncrypt = () => new Actions(right.platform).acrossStores(OPERATOR).reEncrypt();
    assert.deepEqual(await reEncrypt(), { reEncrypted: 1, unreadable: [] });
    assert.deepEqual(await reEncrypt(), { reEncrypted: 0, unreadable: [] });
    await right.platform.stop();
    assert.equal(await jobs.request(job), true);
  });

  it("do not open in another store's row, whose jobs wait until they are entered again", async () => {
    const job = erpJob();
    const { acme, globex, sql } = await open({ plugins: [job], encryptionKeys: [KEY], start: true });
    for (const store of [acme, globex]) await store.integrations.install(ERP, GIVEN);
    await sql(
      'UPDATE storejobs.installations SET secrets = (SELECT secrets FROM storejobs.installations WHERE tenant = 1)',
    );
    const id = await globex.jobs.schedule(job);
    await until(async () => (await globex.jobs.whyWaiting(id))?.reason === 'encryptionKey');
    await globex.integrations.install(ERP, { apiKey: RENEWED });
    assert.equal((await inState(globex.jobs, id, 'succeeded')).attempts, 1);
  });

  it('are renewed once when many jobs find them stale, and give way to what a person enters meanwhile', async () => {
    let [started, renewals] = [0, 0];
    const [allStarted, entered] = [gate(), gate()];
    const job = erpJob(async ({ renewSettings, data }) => {
      if ((started += 1) === 8) allStarted.open();
      await allStarted.opened;
      const { apiKey } = await renewSettings(async () => {
        renewals += 1;
        if (data.slow) await entered.opened;
        return { apiKey: RENEWED + renewals };
      });
      return apiKey.at(-1);
    });
    const { integrations, jobs } = await open({ plugins: [job], encryptionKeys: [KEY], start: true });
    await integrations.install(ERP, GIVEN);
    assert.deepEqual(
      await Promise.all(times(8, () => jobs.request(job))),
      times(8, () => '1'),
    );

    const slow = jobs.request(job, { slow: 'yes' });
    await until(() => renewals === 2);
    await integrations.install(ERP, { apiKey: 'typed-by-a-person!' });
    entered.open();
    assert.equal(await slow, '!');
  });

  it('reach an isolated plugin, which can renew them, and the test kit', async () => {
    const run = await runJob({ source: `${project.folder}/guest.js`, isolated: {} }, {}, { settings: GIVEN });
    assert.deepEqual(run.result, [SECRET.length, SECRET.length + 2, '••••']);
    assert.deepEqual(run.settings, { account: 'a1', apiKey: `${SECRET}-2`, region: 'eu', sandbox: true });
    await rejectsWith('invalid_settings', runJob(erpJob()), /"apiKey" is required/);
  });
});
