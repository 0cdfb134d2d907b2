import assert from 'node:assert/strict';
import { JobSchedule } from '../../platform/index.js';
import { defineJob, inState, rejectsWith, usePlatforms } from '../support/platform.js';

describe('two versions of a plugin', () => {
  const open = usePlatforms();
  const needing = (field) => ({ type: 'object', required: [field] });

  for (const [before, dataSchema] of [
    ['another schema', needing('net')],
    ['no schema', undefined],
  ]) {
    it(`fail a job at once whose data was stored under ${before}, and run those that fit`, async () => {
      const ran = [];
      const old = defineJob(({ data }) => void ran.push(data), { dataSchema });
      const { jobs, schedules, database } = await open({ plugins: [old] });
      const early = await jobs.schedule(old, { net: '10' });
      await open({ database, plugins: [{ ...old, dataSchema: needing('gross') }], start: true });
      const late = await jobs.schedule(old, { net: '10' });
      await schedules.addOrUpdate('nightly', old, JobSchedule.daily('03:00'), { net: '10' });

      for (const id of [early, late, await schedules.trigger('nightly')]) {
        const { attempts, errors } = await inState(jobs, id, 'failed');
        assert.deepEqual([attempts, errors[0].code], [1, 'invalid_data']);
        assert.match(errors[0].message, /"gross" is required/);
      }
      await inState(jobs, await jobs.schedule(old, { net: '10', gross: '12' }), 'succeeded');
      assert.deepEqual(ran, [{ net: '10', gross: '12' }]);
    });
  }

  it('do not check data again under a schema that has never changed', async () => {
    const job = defineJob(undefined, { dataSchema: needing('net') });
    const { jobs, database, sql } = await open({ plugins: [job] });
    const id = await jobs.schedule(job, { net: '10' });
    await sql("UPDATE storejobs.ready SET data = '{}'");
    await open({ database, plugins: [job], start: true });
    await inState(jobs, id, 'succeeded');
  });

  for (const seen of ['has been loaded before', 'was never loaded']) {
    it(`keep the newer schema and its secrets from an older copy that ${seen}`, async () => {
      const old = defineJob(({ data, log }) => log(`Using ${data.apiKey}`));
      const newer = { ...old, secretFields: ['apiKey'], dataSchema: needing('apiKey') };
      const { jobs, platform, database } = await open({ plugins: seen === 'was never loaded' ? [] : [old] });
      const id = await (
        await open({ database, plugins: [newer] })
      ).jobs.schedule(newer, { apiKey: 'sk-live-1234' });
      await open({ database, plugins: [old], start: true });

      assert.deepEqual((await platform.jobTypes.list())[0].secretFields, ['apiKey']);
      assert.equal((await inState(jobs, id, 'succeeded')).logs[0].message, 'Using ••••');
      const client = await open({ database });
      await rejectsWith('invalid_data', client.jobs.schedule(old.jobTypeId, {}), /"apiKey" is required/);
    });
  }

  it('go back to the older schema, but keep the secrets, once nobody has the newer', async () => {
    const old = defineJob();
    const { database, sql } = await open({ plugins: [old] });
    await open({ database, plugins: [{ ...old, secretFields: ['apiKey'], dataSchema: needing('apiKey') }] });
    await sql("UPDATE storejobs.registrations SET renewed_at = now() - interval '2 minutes'");
    await open({ database, plugins: [old] });
    const client = await open({ database });
    await client.jobs.schedule(old.jobTypeId, {});
    assert.deepEqual((await client.platform.jobTypes.list())[0].secretFields, ['apiKey']);
  });
});
