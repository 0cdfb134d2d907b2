import assert from 'node:assert/strict';
import { defineJob, rejectsWith, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

describe("the limit on a store's backlog", () => {
  const open = usePlatforms();
  const job = defineJob(undefined, { subscriptions: [{ topic: '#' }] });

  it('stops a runaway at the limit, spares other stores, and lifts as the jobs run', async () => {
    const { jobs, events, globex, platform } = await open({ plugins: [job], maxBacklog: 100 });
    await jobs.scheduleMany(job, times(40), { delayMs: 1e6 });
    let accepted = 40;
    const runaway = async () => {
      for (; accepted < 1000; accepted += 1) await jobs.schedule(job);
    };
    await rejectsWith('backlog_full', runaway(), /'acme' may have at most 100 jobs waiting/);
    assert.equal(accepted, 100);
    await rejectsWith('backlog_full', events.publish('order.paid'));
    await rejectsWith(
      'backlog_full',
      jobs.batch((batch) => batch.schedule(job)),
    );
    await rejectsWith('backlog_full', globex.jobs.scheduleMany(job, times(101)));
    await globex.jobs.scheduleMany(job, times(100));

    await platform.start();
    await until(() => jobs.scheduleMany(job, times(60)).catch(() => false));
  });

  it('sees what other processes have added, within a tenth of the limit', async () => {
    const first = await open({ plugins: [job], maxBacklog: 100 });
    const { jobs } = await open({ database: first.database, maxBacklog: 100 });
    await first.jobs.scheduleMany(job, times(100));
    const answers = [];
    for (let call = 0; call < 20; call += 1)
      answers.push(
        await jobs.schedule(job).then(
          () => 'stored',
          ({ code }) => code,
        ),
      );
    assert.deepEqual(answers, [...times(10, () => 'stored'), ...times(10, () => 'backlog_full')]);
  });
});
