import assert from 'node:assert/strict';
import fc from 'fast-check';
import { fromLocalTime, JobSchedule, nextRuns } from '../../platform/index.js';
import { runJob } from '../../platform/testing/index.js';
import { useShop } from '../admin/running/support.js';
import { defineJob, rejectsWith } from '../support/platform.js';
import { until } from '../support/until.js';

const IN_THE_GAP = { runAtLocal: '2031-03-09T02:30' };
const END_OF_GAP = new Date('2031-03-09T03:00-04:00');

describe('runAtLocal', () => {
  const later = defineJob();
  const parent = defineJob(async ({ jobs, step }) => {
    await step.run('plan', () => jobs.schedule(later, { by: 'job' }, IN_THE_GAP));
    await step.invoke('wait', later, { by: 'step' }, IN_THE_GAP);
  });
  const shop = useShop({ plugins: [later, parent] });
  const dueAt = async (id, { jobs } = shop) => (await jobs.get(id)).scheduledAt;

  it('is read in the zone that each store has at that moment', async () => {
    await shop.platform.tenants.add({ id: 'globex', timeZone: 'Asia/Tokyo' });
    const globex = shop.platform.forTenant('globex');
    const plan = async (store, runAtLocal) =>
      dueAt(await store.jobs.schedule(later, {}, { runAtLocal }), store);
    assert.deepEqual(
      await Promise.all([
        plan(shop, '2031-11-02T01:30'),
        plan(globex, ' 2031-11-02 01:30 '),
        plan(shop, '2031-11-02'),
      ]),
      ['2031-11-02T01:30-04:00', '2031-11-02T01:30+09:00', '2031-11-02T00:00-04:00'].map(
        (text) => new Date(text),
      ),
    );
    await shop.platform.tenants.update('globex', { timeZone: 'UTC' });
    assert.deepEqual(await plan(globex, '2031-11-02T01:30'), new Date('2031-11-02T01:30Z'));
  });

  it('works for lists, batches, transactions, the API, jobs and steps', async () => {
    const { jobs, platform, api } = shop;
    const ids = await jobs.scheduleMany(later, [{}, {}], IN_THE_GAP);
    await jobs.batch(async (batch) => void ids.push(await batch.schedule(later, {}, IN_THE_GAP)));
    ids.push(
      await platform.knex.transaction((transaction) =>
        jobs.schedule(later, {}, { ...IN_THE_GAP, transaction }),
      ),
    );
    ids.push((await api.post('/jobs', { jobTypeId: later.jobTypeId, ...IN_THE_GAP })).body.id);
    await jobs.schedule(parent);
    await platform.start();
    const byJobs = async () =>
      (await jobs.list({ job: later })).jobs.filter(({ id }) => Number(id) > Number(ids.at(-1)));
    await until(async () => (await byJobs()).length === 2);
    for (const id of [...ids, ...(await byJobs()).map((job) => job.id)])
      assert.deepEqual(await dueAt(id), END_OF_GAP);
  });

  it('refuses what is no time on a clock, and a second time beside it', async () => {
    const schedule = (options) => shop.jobs.schedule(later, {}, options);
    for (const runAtLocal of [
      '2031-03-09T02:30Z',
      '2031-02-30T09:00',
      '09/03/2031',
      '0031-03-09',
      '',
      new Date(),
    ])
      await rejectsWith('invalid_option', schedule({ runAtLocal }), /"runAtLocal"/);
    for (const other of [{ runAt: END_OF_GAP }, { delayMs: 0 }])
      await rejectsWith('invalid_option', schedule({ ...IN_THE_GAP, ...other }), /not both/);
    await rejectsWith(
      'unknown_tenant',
      shop.platform.forTenant('nobody').jobs.schedule(later, {}, IN_THE_GAP),
    );
  });

  it('is checked and recorded by the test kit', async () => {
    const planning = defineJob(({ jobs, data }) => jobs.schedule(later, {}, data));
    assert.deepEqual((await runJob(planning, IN_THE_GAP)).scheduled[0].options, IN_THE_GAP);
    assert.equal((await runJob(planning, { runAtLocal: 'Friday' })).error.code, 'invalid_option');
  });

  it('agrees with a daily schedule on the days when clocks change', () => {
    const changes = fc.constantFrom(
      ['America/New_York', '2031-03-09'],
      ['America/New_York', '2031-11-02'],
      ['Australia/Lord_Howe', '2031-04-06'],
      ['Australia/Lord_Howe', '2031-10-05'],
    );
    const property = fc.property(
      changes,
      fc.nat(3),
      fc.constantFrom('00', '15', '30', '59'),
      ([timeZone, day], hour, minute) => {
        const time = `0${hour}:${minute}`;
        const after = new Date(fromLocalTime(day, timeZone).getTime() - 1);
        const [run] = nextRuns(JobSchedule.daily(time), { timeZone, after, count: 1 });
        assert.deepEqual(fromLocalTime(`${day}T${time}`, timeZone), run);
      },
    );
    fc.assert(property, { seed: 20, numRuns: 100 });
  });
});
