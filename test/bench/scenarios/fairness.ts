import { defineJob, openPlatform } from '../product.js';
import { median, order, sleep, times } from '../tools.js';

const CONCURRENCY = 24;

/**
 * A quiet store schedules a job now and then, while each busy store has a backlog of jobs that take this long.
 * With a priority, the first busy store schedules it instead.
 */
async function beside(url, busyJobsMs, priority = 0) {
  let started;
  let busySlots = 0;
  const job = defineJob(0, async ({ data }) => {
    if (data.ms === undefined) return started(performance.now());
    busySlots += 1;
    await sleep(Number(data.ms));
    busySlots -= 1;
  });
  const { platform, stores } = await openPlatform(url, [job], busyJobsMs.length + 1);
  const [quiet, ...busy] = stores;
  for (const [index, { jobs }] of busy.entries()) {
    await jobs.scheduleMany(
      job,
      times(100_000, () => ({ ms: `${busyJobsMs[index]}` })),
    );
  }
  await platform.start({ concurrency: CONCURRENCY });
  await sleep(500);

  const samples = [];
  const sampler = setInterval(() => samples.push(busySlots), 3);
  const waits = [];
  for (let n = 0; n < 100; n += 1) {
    const start = new Promise((resolve) => (started = resolve));
    const calledAt = performance.now();
    await (priority > 0 ? busy[0] : quiet).jobs.schedule(job, order(n), { priority });
    waits.push((await start) - calledAt);
    await sleep(37);
  }
  clearInterval(sampler);
  await platform.stop({ timeoutMs: 0 });
  const share = samples.reduce((sum, slots) => sum + slots, 0) / samples.length / CONCURRENCY;
  return {
    'ms median wait': median(waits),
    'ms longest': Math.max(...waits),
    '% of slots busy': share * 100,
  };
}

export const fairness = [
  {
    name: 'beside-backlog',
    title: 'a quiet store beside 100,000 jobs of 10 ms',
    run: (url) => beside(url, [10]),
  },
  { name: 'beside-slow', title: 'a quiet store beside jobs of 20 s', run: (url) => beside(url, [20_000]) },
  {
    name: 'beside-both',
    title: 'a quiet store beside both at once',
    run: (url) => beside(url, [10, 20_000]),
  },
  {
    name: 'beside-two-slow',
    title: 'a quiet store beside two with jobs of 20 s',
    run: (url) => beside(url, [20_000, 20_000]),
  },
  {
    name: 'urgent',
    title: "a job of priority 1000 beside its own store's jobs of 20 s",
    run: (url) => beside(url, [20_000], 1000),
  },
];
