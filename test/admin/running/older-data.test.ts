import assert from 'node:assert/strict';
import { JobSchedule } from '../../../platform/index.js';
import { formOn } from '../../support/admin.js';
import { defineJob } from '../../support/platform.js';
import { useProjects } from '../cli/command.js';
import { useShop } from './support.js';

describe('data of an older version, when it is edited', () => {
  // Version 1 has the amount in dollars, and version 2 in cents.
  const credit = defineJob(undefined, {
    name: 'Credit',
    merchantsMay: ['see', 'run'],
    secretFields: ['key'],
    dataVersion: 2,
    upgradeData: (data) => ({ ...data, amount: String(BigInt(data.amount) * 100n) }),
  });
  const before = { ...credit, dataVersion: 1 };
  const shop = useShop({ plugins: [credit] });
  const newProject = useProjects();

  const amountOn = (page) => /value="([^"]*)"[^>]*name="field_amount"/.exec(page.text)?.[1];

  async function formFrom(data) {
    const id = await shop.jobs.schedule(before, data);
    return shop.admin.get(`/stores/acme/run/${credit.jobTypeId}?again=${id}`);
  }

  async function oldSchedule(label) {
    const schedule = JobSchedule.daily('04:00');
    const { jobTypeId } = credit;
    const { body } = await shop.api.post('/schedules', {
      jobTypeId,
      label,
      schedule,
      data: { amount: '12' },
    });
    await shop.platform.knex('storejobs.schedules').where({ id: body.id }).update({ data_version: 1 });
    return body.id;
  }

  it('is upgraded for "Run again with changes"', async () => {
    const page = await formFrom({ amount: '12', key: 'hunter22' });
    assert.equal(amountOn(page), '1200');
    assert.match(page.says, /not copied: key\./);
    assert.doesNotMatch(page.text, /hunter22/);
  });

  it('is left out, and named, if it cannot be upgraded', async () => {
    const page = await formFrom({ amount: 'twelve' });
    assert.equal(amountOn(page), undefined);
    assert.match(page.says, /another version of the job.*amount/);
  });

  it("is upgraded when a store's own schedule is saved", async () => {
    const id = await oldSchedule('On the page');
    assert.equal((await shop.api.get(`/schedules/${id}`)).body.dataVersion, 1);
    const path = `/stores/acme/schedules/${id}/edit`;
    const page = await shop.admin.get(path);
    await shop.admin.post(path, {
      ...formOn(page),
      kind: 'weekly',
      days: 'fri',
      weeklyTime: '05:00',
      field_amount: amountOn(page),
    });
    const { data, dataVersion } = await shop.schedules.get(id);
    assert.deepEqual([data, dataVersion], [{ amount: '1200' }, 2]);
  });

  it('is not mixed with new data by a command that lacks the plugin', async () => {
    const id = await oldSchedule('Nightly');
    await newProject(shop.database).refuses('schedules edit Nightly -d note=x', /another version.*amount/);
    assert.equal((await shop.schedules.get(id)).dataVersion, 1);
  });
});
