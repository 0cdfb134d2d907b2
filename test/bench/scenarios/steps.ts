import { ENGINES } from '../contenders/engines.js';
import { fillEvenly } from '../drain.js';
import { realOrder } from '../orders.js';
import { defineJob, openPlatform } from '../product.js';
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
  waitUntil,
} from '../tools.js';

function fiveSteps(name, what, result) {
  return {
    name,
    title: `runs of five steps ${what}, concurrency 24, from start until every end is committed`,
    contenders: Object.keys(ENGINES),
    async run(url, contender) {
      const count = contender === 'storejobs' ? 30_000 : 1200;
      const { tick, reached } = countdown(count);
      const engine = await ENGINES[contender](url, async ({ run }) => {
        for (let n = 0; n < 5; n += 1) await run(`step ${n}`, () => result(n));
        tick();
      });
      await engine.add(count);
      await settleDatabase(url);
      const seconds = await secondsFor(async () => {
        await engine.work(24);
        await reached;
        await engine.recorded();
      });
      await engine.close();
      return { 'runs/s': count / seconds };
    },
  };
}

async function wakeUps(url, contender) {
  let woken;
  const engine = await ENGINES[contender](url, async ({ run, receive }) => {
    await run('before', () => 1);
    await receive();
    await run('after', () => woken(performance.now()));
  });
  await engine.work(24);
  const waits = [];
  // The first rounds only warm the process up.
  for (let n = 0; n < 1000; n += 1) {
    const id = await engine.begin(n);
    await sleep(n < 700 ? 0 : 10);
    const started = new Promise((resolve) => (woken = resolve));
    const sentAt = performance.now();
    await engine.send(id);
    waits.push((await started) - sentAt);
  }
  await engine.close();
  return { 'ms from the call to the woken step': median(waits.slice(700)) };
}

const parcel = ({ step, data }) =>
  step.waitForEvent('sent', { topic: 'parcel.*.sent', match: { orderId: data.orderId } });

/** Copies a parked job, with its step and its entry among the waits, so that a million need not be run. */
const crowdOf = (count) => `
  CREATE TEMPORARY TABLE crowd AS
  SELECT nextval('storejobs.job_ids') AS id, 1 + n % ${STORES} AS tenant, gen_random_uuid() AS key FROM generate_series(1, ${count}) n;
  INSERT INTO storejobs.job_steps (tenant, job, no, name, kind, state, attempts, started_at, wake_at, began_after, asked, keys)
  SELECT c.tenant, c.id, no, name, kind, state, attempts, started_at, wake_at, began_after, asked, ARRAY[c.key]
  FROM crowd c, (TABLE storejobs.job_steps LIMIT 1) s;
  INSERT INTO storejobs.event_waits (tenant, key, job, no) SELECT tenant, key, id, 1 FROM crowd;
  INSERT INTO storejobs.awaiting
  SELECT c.id, created_at, run_at, c.tenant, type, attempts, priority, data, meta, NULL, NULL, false
  FROM crowd c, (TABLE storejobs.awaiting LIMIT 1) a;
  SELECT 1`;

/** Parks jobs, and then publishes each one's event while others go on waiting. */
async function parkAndWake(url, others) {
  const count = 20_000;
  const { tick, reached } = countdown(count);
  const job = defineJob(0, (jobData) => parcel(jobData).then(tick));
  const opened = await openPlatform(url, [job], STORES);
  const { platform, stores, sql } = opened;
  const isQuiet = async () =>
    (
      await sql(
        'SELECT FROM storejobs.ready UNION ALL SELECT FROM storejobs.running UNION ALL SELECT FROM storejobs.follow_ups LIMIT 1',
      )
    ).length === 0;
  await Promise.all(
    stores.map(({ jobs }, store) =>
      jobs.scheduleMany(
        job,
        times(count / STORES, (n) => order(n * STORES + store)),
      ),
    ),
  );
  const parking = await secondsFor(() => platform.start().then(() => waitUntil(isQuiet, 20)));
  if (others > 0) await platform.knex.raw(crowdOf(others));
  await settleDatabase(url);

  const publishAll = (from) =>
    fromCallers(64, count, (n) => stores[n % STORES].events.publish('parcel.dhl.sent', order(from + n)));
  const idle = await secondsFor(() => publishAll(count).then(() => waitUntil(isQuiet, 20)));
  const waking = await secondsFor(() =>
    publishAll(0)
      .then(() => reached)
      .then(opened.recorded),
  );
  await platform.stop();
  return {
    'events/s that wake nothing': count / idle,
    'events/s that each wake a job, to its end': count / waking,
    'jobs parked/s': count / parking,
  };
}

async function replays(url, count) {
  const took = [];
  const job = defineJob(0, async ({ step }) => {
    const began = performance.now();
    for (let n = 0; n < count - 5; n += 1) await step.run(`step ${n}`, () => n);
    took.push(performance.now() - began);
    for (let n = 0; n < 5; n += 1) await step.sleep(`nap ${n}`, 100);
  });
  const { platform, stores } = await openPlatform(url, [job], 1);
  await platform.start();
  await stores[0].jobs.request(job, {}, { timeoutMs: 120_000 });
  await platform.stop();
  return { 'ms a replay': median(took.slice(1)), 'steps/s in a job alone': (1000 * count) / took[0] };
}

async function invocations(url) {
  const count = 10_000;
  const { tick, reached } = countdown(count);
  const child = defineJob(1, () => 'label');
  const job = defineJob(0, ({ step }) => step.invoke('label', child).then(tick));
  const opened = await openPlatform(url, [job, child], STORES);
  await fillEvenly({ ...opened, types: [job], count });
  const seconds = await secondsFor(() =>
    opened.platform
      .start()
      .then(() => reached)
      .then(opened.recorded),
  );
  await opened.platform.stop();
  return { 'runs/s': count / seconds };
}

const orders = times(5, (n) => realOrder(n, 2048));

export const steps = [
  fiveSteps('steps-5', 'that do nothing', (n) => n),
  fiveSteps('steps-2k', 'that each give an order of 2 KB', (n) => orders[n]),
  {
    name: 'steps-wake',
    title: 'an event for a waiting run, when idle',
    contenders: ['storejobs', 'dbos'],
    lowerIsBetter: true,
    run: wakeUps,
  },
  {
    name: 'steps-events',
    title: '20,000 jobs that wait for an event each, 64 publishers',
    run: (url) => parkAndWake(url, 0),
  },
  {
    name: 'steps-crowd',
    title: 'the same beside a million others that wait',
    run: (url) => parkAndWake(url, 1_000_000),
  },
  { name: 'steps-invoke', title: '10,000 jobs that each invoke another', run: invocations },
  ...[1000, 10_000].map((count) => ({
    name: `steps-replay-${count}`,
    title: `a job with ${count} steps`,
    run: (url) => replays(url, count),
  })),
];
