import { defineJob, openPlatform } from '../product.js';
import { median, order, settleDatabase, sleep, times } from '../tools.js';

export const dataVersions = [
  {
    name: 'behind-newer',
    title:
      'from the call to the start of a job on an old node, behind 100,000 of its type that are too new for it',
    async run(url) {
      let started;
      const job = defineJob(0, () => started(performance.now()));
      const { platform, stores } = await openPlatform(url, [job], 1);
      const [{ jobs }] = stores;
      await jobs.scheduleMany({ ...job, dataVersion: 2 }, times(100_000, order));
      await settleDatabase(url);
      await platform.start();
      const waits = [];
      for (let n = 0; n < 200; n += 1) {
        const start = new Promise((resolve) => (started = resolve));
        const calledAt = performance.now();
        await jobs.schedule(job, order(n));
        waits.push((await start) - calledAt);
        await sleep(10);
      }
      await platform.stop();
      return { 'ms median wait': median(waits), 'ms longest': Math.max(...waits) };
    },
  },
];
