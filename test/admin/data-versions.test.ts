import assert from 'node:assert/strict';
import { ACME_ADMIN, visitAs } from '../support/admin.js';
import { migratedDatabase } from '../support/cluster.js';
import { defineJob, inState } from '../support/platform.js';
import { answers, refuses, useApi } from './api/support.js';
import { useProjects } from './cli/command.js';

describe("a job's data version", () => {
  const serve = useApi();
  const newProject = useProjects();

  it('shows on its page, in the API and on the command line', async () => {
    const job = defineJob(undefined, { dataVersion: 3 });
    const database = await migratedDatabase();
    const { store, platform } = await serve({ plugins: [job], database });
    const id = await store.jobs.schedule(job);
    assert.equal((await answers(200, store.get(`/jobs/${id}`))).dataVersion, 3);
    const { tenantId } = await store.jobs.get(id);
    const page = await visitAs(platform, { ...ACME_ADMIN, tenantId }).get(`/stores/${tenantId}/jobs/${id}`);
    assert.match(page.says, /Data version 3/);
    assert.match(await newProject(database).text(`jobs show ${id} -s ${tenantId}`), /Data version +3/);
  });

  it('can be stated by a caller, whose older data is then upgraded', async () => {
    const job = defineJob(({ data }) => data.cents, {
      dataVersion: 2,
      dataSchema: { type: 'object', required: ['cents'] },
      upgradeData: ({ euros }) => (euros ? { cents: `${euros}00` } : {}),
    });
    const { jobTypeId } = job;
    const database = await migratedDatabase();
    const { store, platform } = await serve({ plugins: [job], database });
    await platform.start();
    const [data, dataVersion] = [{ euros: '5' }, 1];
    const id = await store.jobs.schedule(jobTypeId, data, { dataVersion });
    const { tenantId } = await store.jobs.get(id);
    const ids = [
      id,
      (await answers(201, store.post('/jobs', { jobTypeId, data, dataVersion }))).id,
      ...(await answers(201, store.post('/jobs/bulk', { jobTypeId, items: [data], dataVersion }))).ids,
      ...(await newProject(database).json(`schedule ${jobTypeId} euros=5 --data-version 1 -s ${tenantId}`))
        .ids,
    ];
    await store.jobs.batch(async (batch) => ids.push(await batch.schedule(job, data, { dataVersion })));
    for (const each of ids) assert.equal((await inState(store.jobs, each, 'succeeded')).result, '500');

    const unfit = await inState(store.jobs, await store.jobs.schedule(job, {}, { dataVersion }), 'failed');
    assert.equal(unfit.errors[0].code, 'invalid_data');
    await refuses(422, 'invalid_data', store.post('/jobs', { jobTypeId, data, dataVersion: 2 }));
    await refuses(422, 'invalid_option', store.post('/jobs', { jobTypeId, data, dataVersion: 3 }));
    assert.equal((await answers(200, store.get('/job-types'))).jobTypes[0].dataVersion, 2);
  });
});
