import assert from 'node:assert/strict';
import { JobSchedule } from '../../../platform/index.js';
import { ACME_ADMIN, OPERATOR, visitAs } from '../../support/admin.js';
import { defineJob, defineRecurring, followedUp, times, usePlatforms } from '../../support/platform.js';

const DELETE = '/stores/acme/matching-jobs/delete';
const LATER = { delayMs: 3_600_000 };

describe('a question about jobs', () => {
  const open = usePlatforms();
  const [job, next] = ['Export', 'Mail'].map((name) => defineJob(undefined, { name }));

  async function openShop(...more) {
    const opened = await open({ plugins: [job, next, ...more] });
    const statesOf = (ids) => Promise.all(ids.map(async (id) => (await opened.jobs.get(id))?.state));
    return { ...opened, statesOf, owner: visitAs(opened.platform, ACME_ADMIN) };
  }

  it('is not answered for older jobs that have come to match since, nor for those that no longer do', async () => {
    const { jobs, owner, statesOf } = await openShop();
    const older = await jobs.scheduleMany(job, times(7), LATER);
    const [counted, movedOn] = await jobs.scheduleMany(job, times(2));
    const { says, hidden } = await owner.get(`${DELETE}?state=enqueued`);
    assert.match(says, /Delete 2 jobs\?/);
    for (const id of older) await jobs.retry(id);
    await jobs.cancel(movedOn);

    assert.match(
      (await owner.post(DELETE, hidden)).says,
      /The job has been deleted\. 1 job had changed since/,
    );
    assert.deepEqual(await statesOf([counted, movedOn]), [undefined, 'cancelled']);
    assert.deepEqual(new Set(await statesOf(older)), new Set(['enqueued']));
  });

  it('has no answer for another action or store, or after 12 hours', async () => {
    const { platform, jobs, owner, sql, statesOf } = await openShop();
    const id = await jobs.schedule(job);
    const { question } = (await owner.get(DELETE)).hidden;
    const operator = visitAs(platform, OPERATOR);
    const refuses = async (path, fields = { question }) =>
      assert.match((await operator.post(path, fields)).says, /This form has expired/);
    await refuses('/stores/acme/matching-jobs/cancel');
    await refuses('/stores/globex/matching-jobs/delete');
    await refuses(DELETE, { question: 'nonsense' });
    await sql(`UPDATE storejobs.counted_jobs SET created_at = now() - interval '13 h'`);
    await refuses(DELETE);
    assert.deepEqual(await statesOf([id]), ['enqueued']);
  });

  it('keeps the jobs that are not due yet out of a delete by date, and says so', async () => {
    const { jobs, owner, statesOf } = await openShop();
    const [old, ...future] = await jobs.scheduleMany(job, times(3), LATER);
    await jobs.cancel(old);
    const { says, hidden } = await owner.get(`${DELETE}?to=2999-01-01`);
    assert.match(says, /Delete this job\?.* 2 jobs from those dates are not due yet, and are kept/);
    await owner.post(DELETE, hidden);
    assert.deepEqual(await statesOf([old, ...future]), [undefined, 'scheduled', 'scheduled']);
    assert.match((await owner.get(`${DELETE}?period=day`)).says, /Nothing was deleted/);
  });

  it('names exactly the continuations that then get cancelled, through children and batches', async () => {
    const { platform, jobs, owner, sql } = await openShop();
    let parent;
    const batch = await jobs.batch(async (members) => (parent = await members.schedule(job, {}, LATER)));
    const child = await jobs.schedule(next, {}, { after: parent });
    const grandchild = await jobs.schedule(next, {}, { after: child });
    const afterBatch = await jobs.schedule(next, {}, { afterBatch: batch });
    let member;
    const second = await jobs.batch(async (members) => (member = await members.schedule(next)), {
      after: grandchild,
    });
    const last = await jobs.schedule(next, {}, { afterBatch: second });
    await jobs.schedule(next, {}, { after: parent, runIf: 'ended' });
    const doomed = [child, grandchild, afterBatch, member, last];

    const questions = [
      await owner.post('/stores/acme/selected-jobs/delete', { id: parent }),
      await owner.post(`/stores/acme/batches/${batch}/cancel`),
      await owner.get('/stores/acme/matching-jobs/cancel?state=scheduled'),
    ];
    for (const { says } of questions) {
      assert.match(says, /5 other jobs are waiting for this, and would be cancelled/);
      assert.deepEqual(new Set([...says.matchAll(/Mail #(\d+)/g)].map(([, id]) => id)), new Set(doomed));
    }
    assert.doesNotMatch((await owner.get(DELETE)).says, /other job/);

    await owner.post('/stores/acme/selected-jobs/delete', questions[0].hidden);
    await platform.start();
    await followedUp(sql);
    const cancelled = await sql('SELECT id::text FROM storejobs.history_cancelled');
    assert.deepEqual(new Set(cancelled.map(({ id }) => id)), new Set(doomed));
  });

  it('counts every held job, and discards none that came later', async () => {
    const { jobs, plugins, owner, statesOf } = await openShop();
    await plugins.disable(job);
    const [first] = await jobs.scheduleMany(job, times(1200));
    await jobs.scheduleMany(next, times(11), { after: first });
    const enable = `/stores/acme/plugins/${job.jobTypeId}/enable`;
    const { says, hidden } = await owner.post(enable);
    assert.match(says, /1,200 jobs held Discarding would also cancel 11 other jobs: Mail × 11/);
    const newcomer = await jobs.schedule(job);
    assert.match(
      (await owner.post(enable, { ...hidden, heldJobs: 'discard' })).says,
      /1,200 held jobs were discarded/,
    );
    assert.deepEqual(await statesOf([first, newcomer]), ['cancelled', 'enqueued']);
  });

  it("counts a purged type's jobs in every store, names their dependants, and leaves later ones", async () => {
    const { platform, jobs, globex, statesOf } = await openShop();
    const ours = await jobs.schedule(job);
    const child = await globex.jobs.schedule(next, {}, { after: await globex.jobs.schedule(job) });
    const [operator, purge] = [visitAs(platform, OPERATOR), `/unserved/${job.jobTypeId}/purge`];
    const { says, hidden } = await operator.post(purge);
    assert.match(says, new RegExp(`waiting jobs \\(2\\).* 1 other job is waiting .* Mail #${child}`));
    const newcomer = await jobs.schedule(job);
    assert.match((await operator.post(purge, hidden)).says, /Waiting jobs deleted: 2\./);
    assert.deepEqual(await statesOf([ours, newcomer]), [undefined, 'enqueued']);
  });

  it('leaves a purged platform-wide type out of the stores, and lets it come back', async () => {
    const rates = defineRecurring(JobSchedule.daily('01:00'), undefined, {
      name: 'Rates',
      scope: 'platform',
    });
    const { platform, database, owner } = await openShop(rates);
    assert.deepEqual(await platform.jobTypes.purge(rates), { jobs: 0, schedules: 1 });
    assert.doesNotMatch((await owner.get('/stores/acme/plugins')).says, /Rates/);
    assert.deepEqual(await platform.jobTypes.unserved(), []);
    await open({ database, plugins: [rates] });
    assert.ok((await platform.system.schedules.get(rates)).nextRunAt);
  });
});
