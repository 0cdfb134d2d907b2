import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import pg from 'pg';
import { drain, fillEvenly } from '../drain.js';
import { defineJob, openPlatform } from '../product.js';
import { median, order, secondsFor, settleDatabase, sleep, STORES, waitUntil } from '../tools.js';

/** Rows for any stage's table, spread over the stores. `more` is the columns that follow a job's own. */
function jobRows(count, runAt, more = '') {
  return `
    SELECT nextval('storejobs.job_ids'), now(), ${runAt}, 1 + n % ${STORES}, 1, 0, 0, '{"orderId":"1000000"}', NULL ${more}
    FROM generate_series(1, ${count}) n`;
}

/** Milliseconds from the call to the start of a job on a server that has nothing else to do. */
export async function pickUps({ stores }, probe, count, options = {}) {
  const waits = [];
  for (let n = 0; n < count; n += 1) {
    const started = new Promise((resolve) => (probe.started = resolve));
    const calledAt = performance.now();
    await stores[n % stores.length].jobs.schedule(probe.job, order(n), options);
    waits.push((await started) - calledAt);
    await sleep(10);
  }
  return waits;
}

async function withOldSnapshot(url, isHeld, options = {}) {
  const count = 1_000_000;
  const probe = { started: undefined, job: undefined };
  let done = 0;
  probe.job = defineJob(0, async () => (probe.started ? probe.started(performance.now()) : void (done += 1)));
  const opened = await openPlatform(url, [probe.job], STORES);
  const holder = new pg.Client(url);
  await holder.connect();
  await fillEvenly({ ...opened, types: [probe.job], count, options });
  await settleDatabase(url);
  if (isHeld)
    await holder.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM storejobs.tenants');

  const seconds = await secondsFor(async () => {
    await opened.platform.start();
    await waitUntil(() => done === count);
  });
  const waitMs = median(await pickUps(opened, probe, 200, options));
  await Promise.all([holder.end(), opened.platform.stop()]);
  return { 'jobs/s': count / seconds, 'ms pick-up afterwards': waitMs };
}

/** Removes 9 million successes in an old partition and 1 million failures, while jobs keep being picked up. */
async function whileExpiring(url) {
  const probe = { started: undefined, job: defineJob(0, async () => probe.started(performance.now())) };
  const opened = await openPlatform(url, [probe.job], STORES);
  const { sql, platform } = opened;
  await sql(`
    CREATE TABLE storejobs.history_succeeded_20200101 (LIKE storejobs.history);
    INSERT INTO storejobs.history_succeeded_20200101 ${jobRows(9e6, 'now()', ", 'succeeded', now(), '2020-01-01Z'")};
    ALTER TABLE storejobs.history_succeeded ATTACH PARTITION storejobs.history_succeeded_20200101
      FOR VALUES FROM ('2020-01-01Z') TO ('2020-01-02Z');
    INSERT INTO storejobs.history ${jobRows(1e6, 'now()', ", 'failed', now(), '2020-01-01Z'")};
    UPDATE storejobs.retention_lease SET until = now()`);
  await settleDatabase(url);

  const waits = [];
  const isDone = "SELECT 1 FROM storejobs.retention_lease WHERE until > now() + interval '1 hour'";
  const seconds = await secondsFor(async () => {
    await platform.start();
    while ((await sql(isDone)).length === 0) waits.push(...(await pickUps(opened, probe, 50)));
  });
  assert.deepEqual(await sql("SELECT 1 FROM storejobs.history WHERE finished_at < '2021-01-01' LIMIT 1"), []);
  await platform.stop();
  return { 's to remove': seconds, 'ms median pick-up': median(waits), 'ms longest': Math.max(...waits) };
}

/** The command line sets this flag itself. A host that embeds the library has Node's defaults unless it does too. */
const NODE_FLAGS = { storejobs: ['--heap-growing-percent=20'], 'default-heap': [] };

/** Drains in a plain Node process that holds nothing but a job server, and reads its peak memory. */
async function serverMemory(url, contender, { count, stores, types, bytes, lines = 0 }) {
  const plugins = Array.from({ length: types }, (_, n) => defineJob(n, () => {}));
  const opened = await openPlatform(url, plugins, stores);
  const filler = Array.from({ length: bytes / 8 }, () => Math.random().toString(36).slice(2, 10)).join('');
  await fillEvenly({ ...opened, types: plugins, count, data: (n) => ({ ...order(n), filler }) });
  await opened.platform.stop();
  const server = fork(new URL('../bare-server.js', import.meta.url), [url, types, count, lines], {
    execArgv: NODE_FLAGS[contender],
  });
  const [figures] = await once(server, 'message');
  await once(server, 'exit');
  return figures;
}

export const scale = [
  { name: 'stores-1', title: 'the plain drain in one store', run: (url) => drain(url, { stores: 1 }) },
  {
    name: 'stores-100',
    title: 'the plain drain: 200,000 no-op jobs over 100 stores',
    run: (url) => drain(url, {}),
  },
  {
    name: 'timeouts',
    title: 'the same, and every job has a timeout',
    run: (url) => drain(url, { job: { timeoutMs: 30_000 } }),
  },
  { name: 'stores-10000', title: 'over 10,000 stores', run: (url) => drain(url, { stores: 10_000 }) },
  { name: 'types-200', title: 'over 100 stores and 200 job types', run: (url) => drain(url, { types: 200 }) },
  {
    name: 'backlog',
    title: 'a backlog of 2 million, to its end',
    run: (url) => drain(url, { count: 2_000_000 }),
  },
  {
    name: 'future',
    title: 'beside 5 million future jobs',
    run: (url) =>
      drain(url, {
        before: ({ sql }) =>
          sql(`INSERT INTO storejobs.scheduled ${jobRows(5e6, "now() + n * interval '1 s' + '1 day'")}`),
      }),
  },
  {
    name: 'history',
    title: 'with 10 million jobs in history, all from today',
    run: (url) =>
      drain(url, {
        before: ({ sql }) =>
          sql(`SELECT storejobs.add_history_partitions(1);
               INSERT INTO storejobs.history ${jobRows(1e7, 'now()', ", 'succeeded', now(), now() - interval '10 min'")}`),
      }),
  },
  {
    name: 'snapshot-none',
    title: '1 million jobs, then the idle pick-up',
    run: (url) => withOldSnapshot(url, false),
  },
  {
    name: 'snapshot-held',
    title: 'the same with an old snapshot held open',
    run: (url) => withOldSnapshot(url, true),
  },
  {
    name: 'snapshot-delayed',
    title: 'the same, and every job has a delay of 1 ms',
    run: (url) => withOldSnapshot(url, true, { delayMs: 1 }),
  },
  { name: 'retention', title: 'ten million records expire', run: whileExpiring },
  {
    name: 'io-bound',
    title: '300,000 jobs that wait 10 ms, at concurrency 500, where the ideal is 50,000 a second',
    run: (url) => drain(url, { count: 300_000, concurrency: 500, execute: () => sleep(10) }),
  },
  {
    name: 'memory-backlog',
    title: 'a job server with 1 million jobs over 10,000 stores and 10 types',
    contenders: Object.keys(NODE_FLAGS),
    lowerIsBetter: true,
    run: (url, contender) =>
      serverMemory(url, contender, { count: 1_000_000, stores: 10_000, types: 10, bytes: 0 }),
  },
  {
    name: 'memory-payloads',
    title: 'a job server with 10,000 jobs of 100 KB',
    contenders: Object.keys(NODE_FLAGS),
    lowerIsBetter: true,
    run: (url, contender) =>
      serverMemory(url, contender, { count: 10_000, stores: STORES, types: 1, bytes: 100_000 }),
  },
  {
    name: 'memory-logs',
    title: 'a job server with 48 jobs that each log 10,000 lines of 2,000 characters',
    contenders: Object.keys(NODE_FLAGS),
    lowerIsBetter: true,
    run: (url, contender) =>
      serverMemory(url, contender, { count: 48, stores: 48, types: 1, bytes: 0, lines: 10_000 }),
  },
];
