import { spawnSync } from 'node:child_process';
import { Queue, Worker } from 'bullmq';
import { startRedis } from '../contenders/bullmq.js';
import { fillEvenly } from '../drain.js';
import guestJob from '../guests/storejobs.js';
import { defineJob, openPlatform } from '../product.js';
import {
  countdown,
  median,
  order,
  secondsFor,
  settleDatabase,
  sleep,
  STORES,
  times,
  waitUntil,
} from '../tools.js';

const guest = {
  source: new URL('../guests/storejobs.js', import.meta.url),
  isolated: { services: ['bench'] },
};
const hasRedis = spawnSync('redis-server', ['--version']).status === 0;
const machineTime = () => Number(process.hrtime.bigint()) / 1e6;

/** The time includes starting the processes. */
async function drainOurs(url, source) {
  const count = 200_000;
  const { platform, stores, sql } = await openPlatform(url, [source], STORES);
  await fillEvenly({ stores, types: [guestJob.jobTypeId], count });
  await settleDatabase(url);
  const unfinished = 'SELECT 1 FROM storejobs.running UNION ALL SELECT 1 FROM storejobs.ready LIMIT 1';
  const seconds = await secondsFor(async () => {
    await platform.start({ concurrency: 24 });
    await waitUntil(async () => (await sql(unfinished)).length === 0, 50);
  });
  const [{ succeeded }] = await sql('SELECT count(*)::int AS succeeded FROM storejobs.history_succeeded');
  await platform.stop();
  if (succeeded !== count) throw new Error(`Only ${succeeded} of ${count} jobs succeeded.`);
  return { 'jobs/s': count / seconds };
}

/** BullMQ starts a process for each slot, so it is timed only once those are warm. */
async function drainBullMq(concurrency) {
  const [warmUp, count] = [3000, 10_000];
  const connection = await startRedis();
  const queue = new Queue('job', { connection });
  await queue.addBulk(times(warmUp + count, (n) => ({ name: 'job', data: order(n) })));
  const [warm, done] = [countdown(warmUp), countdown(warmUp + count)];
  const worker = new Worker('job', new URL('../guests/bullmq.js', import.meta.url), {
    connection,
    concurrency,
    workerForkOptions: { execArgv: [] },
  });
  worker.on('completed', warm.tick).on('completed', done.tick);
  await warm.reached;
  const seconds = await secondsFor(() => done.reached);
  await worker.close();
  await queue.close();
  return { 'jobs/s': count / seconds };
}

const DRAINS = {
  storejobs: (url) => drainOurs(url, guest),
  'in process': (url) => drainOurs(url, guestJob),
  ...(hasRedis && { 'bullmq-24': () => drainBullMq(24), 'bullmq-8': () => drainBullMq(8) }),
};

/**
 * One store's job begins to loop, ten times over. Each time, another store at once schedules a job of the same type,
 * and then more of those and of a type that is not isolated.
 */
async function besideLoop(url) {
  let started;
  const plain = defineJob(1, () => started(machineTime()));
  const services = { bench: { started: (at) => started(at) } };
  const { platform, stores } = await openPlatform(url, [guest, plain], 11, { services, abortGraceMs: 0 });
  const [quiet, ...looping] = stores;
  async function waitFor({ jobs }, type, more = {}) {
    const start = new Promise((resolve) => (started = resolve));
    const calledAt = machineTime();
    const id = await jobs.schedule(type.jobTypeId, { tells: 'yes', ...more });
    return { id, ms: (await start) - calledAt };
  }
  await platform.start();
  await waitFor(quiet, guestJob);

  const waits = { first: [], later: [], plain: [] };
  for (const store of looping) {
    await sleep(700);
    const { id } = await waitFor(store, guestJob, { loops: 'yes' });
    waits.first.push((await waitFor(quiet, guestJob)).ms);
    for (let n = 0; n < 10; n += 1) {
      await sleep(37);
      waits.later.push((await waitFor(quiet, guestJob)).ms);
      waits.plain.push((await waitFor(quiet, plain)).ms);
    }
    await store.jobs.cancel(id);
  }
  await platform.stop({ timeoutMs: 0 });
  return {
    'ms longest': Math.max(...Object.values(waits).flat()),
    'ms median as the loop begins': median(waits.first),
    'ms median later': median(waits.later),
    'ms median if not isolated': median(waits.plain),
  };
}

export const isolation = [
  {
    name: 'isolated-drain',
    title:
      "no-op jobs in child processes, beside the same in process and BullMQ's sandboxed processors on Redis",
    contenders: Object.keys(DRAINS),
    run: (url, name) => DRAINS[name](url),
  },
  {
    name: 'beside-loop',
    title: "from the call to the start of a job, while another store's isolated job loops",
    run: besideLoop,
  },
];
