import { spawnSync } from 'node:child_process';
import { CONTENDERS, openContender } from '../contenders/index.js';
import {
  countdown,
  fromCallers,
  median,
  order,
  secondsFor,
  settleDatabase,
  sleep,
  STORES,
  times,
} from '../tools.js';

const hasRedis = spawnSync('redis-server', ['--version']).status === 0;
const contenders = CONTENDERS.filter((name) => hasRedis || name !== 'bullmq-redis');
/** Tuning changes only how graphile-worker runs jobs, not how it adds them. */
const writers = contenders.filter((name) => name !== 'graphile-default');

/** These would take minutes over the full number, and go no faster for it. */
const ONE_AT_A_TIME = ['graphile-default', 'bullmq-postgres'];
const WRITE_SECONDS = 3;

function addThousands(queue, count) {
  return fromCallers(1, count / 1000, (call) =>
    queue.addMany(
      call % STORES,
      times(1000, (n) => order(call * 1000 + n)),
    ),
  );
}

/** Jobs a second from callers that schedule one at a time, after a warm-up. */
async function scheduleRate(url, name, callers) {
  const queue = await openContender(name, url);
  const addFor = async (seconds) => {
    const endsAt = performance.now() + seconds * 1000;
    let added = 0;
    const caller = async () => {
      while (performance.now() < endsAt) await queue.add(added % STORES, order(added++));
    };
    const took = await secondsFor(() => Promise.all(times(callers, caller)));
    return added / took;
  };
  await addFor(1);
  const rate = await addFor(WRITE_SECONDS);
  await queue.close();
  return { 'jobs/s': rate };
}

export const peers = [
  {
    name: 'drain',
    title: '200,000 no-op jobs over 100 stores, concurrency 24, from start until every outcome is committed',
    contenders,
    async run(url, name) {
      const count = ONE_AT_A_TIME.includes(name) ? 20_000 : 200_000;
      const { tick, reached } = countdown(count);
      const queue = await openContender(name, url, tick);
      await addThousands(queue, count);
      await settleDatabase(url);
      const seconds = await secondsFor(async () => {
        await queue.work(24);
        await reached;
        await queue.recorded();
      });
      await queue.close();
      return { 'jobs/s': count / seconds };
    },
  },
  {
    name: 'schedule-many',
    title: '200,000 jobs, 1,000 a call, from one caller',
    contenders: writers,
    async run(url, name) {
      const queue = await openContender(name, url);
      const seconds = await secondsFor(() => addThousands(queue, 200_000));
      await queue.close();
      return { 'jobs/s': 200_000 / seconds };
    },
  },
  {
    name: 'schedule-64',
    title: 'one job a call, from 64 callers',
    contenders: writers,
    run: (url, name) => scheduleRate(url, name, 64),
  },
  {
    name: 'schedule-1',
    title: 'one job a call, from one caller',
    contenders: writers,
    run: (url, name) => scheduleRate(url, name, 1),
  },
  {
    name: 'pick-up',
    title: 'from the call to the start of the job on an idle worker in the same process, median of 300',
    contenders,
    lowerIsBetter: true,
    async run(url, name) {
      let started;
      const queue = await openContender(name, url, () => started(performance.now()));
      await queue.work(24);
      await sleep(500);
      const waits = [];
      for (let n = 0; n < 400; n += 1) {
        const start = new Promise((resolve) => (started = resolve));
        const calledAt = performance.now();
        await queue.add(n % STORES, order(n));
        waits.push((await start) - calledAt);
        await sleep(10);
      }
      await queue.close();
      return { ms: median(waits.slice(100)) };
    },
  },
];
