import assert from 'node:assert/strict';
import { ACME_ADMIN, visitAs } from '../support/admin.js';
import { migratedDatabase } from '../support/cluster.js';
import { defineJob } from '../support/platform.js';
import { answers, useApi } from './api/support.js';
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
});
