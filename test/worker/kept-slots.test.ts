import assert from 'node:assert/strict';
import { heldJobs } from '../support/held-jobs.js';
import { defineJob, inState, times, usePlatforms } from '../support/platform.js';
import { useProcessClock } from '../support/process-clock.js';
import { until } from '../support/until.js';

const LONG_MS = 1000;
const QUICK = { quick: 'yes' };

describe('the slots that a node keeps from slow jobs', () => {
  const stopClock = useProcessClock();
  const open = usePlatforms();

  /** Three stores, and two job types whose jobs run until they are released, unless their data says `quick`. */
  async function shop() {
    const clock = stopClock();
    const held = heldJobs();
    const [job, other] = times(2, () =>
      defineJob((jobData) => (jobData.data.quick ? undefined : held.execute(jobData))),
    );
    const opened = await open({ plugins: [job, other] });
    await opened.platform.tenants.add({ id: 'initech' });
    const runsQuick = async ({ jobs }, type, options = {}) =>
      inState(jobs, await jobs.schedule(type, QUICK, options), 'succeeded', 5000);
    return { ...opened, initech: opened.platform.forTenant('initech'), clock, held, job, other, runsQuick };
  }

  for (const [concurrency, forSlow] of [
    [4, 3],
    [24, 22],
  ]) {
    it(`let a third store past two that have filled ${forSlow} of ${concurrency}`, async () => {
      const { platform, acme, globex, initech, held, job, other, runsQuick } = await shop();
      for (const { jobs } of [acme, globex]) await jobs.scheduleMany(job, times(50));
      await platform.start({ concurrency });
      await until(() => held.count() >= forSlow);
      for (const type of [job, other, other]) await runsQuick(initech, type);
      assert.equal(held.count(), forSlow);
    });

    it(`let an urgent job past its own store's ${forSlow} slow ones`, async () => {
      const { platform, acme, held, job, runsQuick } = await shop();
      await acme.jobs.scheduleMany(job, times(50));
      await platform.start({ concurrency });
      await until(() => held.count() >= forSlow);
      await runsQuick(acme, job, { priority: 1000 });
      assert.equal(held.count(), forSlow);
    });
  }

  it('are not taken by slow jobs that come one at a time', async () => {
    const { platform, acme, globex, initech, held, job, other, runsQuick } = await shop();
    await platform.start({ concurrency: 20 });
    for (let n = 0; n < 30; n += 1) await [acme, globex][n % 2].jobs.schedule(job);
    await until(() => held.count() >= 18);
    await runsQuick(initech, other);
    assert.equal(held.count(), 18);
  });

  it('are not taken by slow jobs of a type that has been quick', async () => {
    const { platform, acme, globex, initech, clock, held, job, other, runsQuick } = await shop();
    await platform.start({ concurrency: 20 });
    await runsQuick(initech, job);
    await platform.knex.transaction(async (transaction) => {
      for (const { jobs } of [acme, globex]) await jobs.scheduleMany(job, times(50), { transaction });
    });
    await until(() => held.count() >= 18);
    clock.advance(LONG_MS);
    await runsQuick(initech, other);
    assert.ok(held.count() <= 19);
  });

  it('are never all taken by one store with slow jobs of one priority', async () => {
    const { platform, acme, initech, held, job, other, runsQuick } = await shop();
    await acme.jobs.scheduleMany(job, times(50));
    await platform.start({ concurrency: 4 });
    await until(() => held.count() >= 3);
    await acme.jobs.scheduleMany(other, times(50));
    await runsQuick(initech, job);
    assert.equal(held.count(), 3);
  });

  it('come back when a job that took one turns out slow, and another slow job ends', async () => {
    const { platform, acme, globex, initech, clock, held, job, other, runsQuick } = await shop();
    await acme.jobs.scheduleMany(job, times(50));
    await platform.start({ concurrency: 4 });
    await until(() => held.count() >= 3);
    await globex.jobs.scheduleMany(job, times(50));
    await until(() => held.count('globex') === 1);

    clock.advance(LONG_MS);
    held.release('acme', 1);
    await runsQuick(initech, other);
    assert.equal(held.count(), 3);
  });

  it('do not let a stream of newcomers starve a backlog of long jobs', async () => {
    const { platform, acme, clock, held, job, other } = await shop();
    await acme.jobs.scheduleMany(job, times(50));
    await platform.start({ concurrency: 2 });
    await until(() => held.count() === 1);
    // Each newcomer is there before a slot comes free, and would be let into a kept one.
    for (let n = 0; n < 8; n += 1) {
      await platform.tenants.add({ id: `new-${n}` });
      await platform.forTenant(`new-${n}`).jobs.schedule(other);
      await until(() => held.count() === 2);
      clock.advance(LONG_MS);
      held.release(held.started[n], 1);
    }
    assert.ok(held.started.filter((tenantId) => tenantId === 'acme').length >= 2);
  });
});
