import assert from 'node:assert/strict';
import pg from 'pg';
import { drain, fillEvenly } from '../drain.js';
import { defineJob, openPlatform } from '../product.js';
import {
  countdown,
  fromCallers,
  median,
  order,
  secondsFor,
  sleep,
  sql,
  STORES,
  times,
  waitUntil,
} from '../tools.js';

const noop = async () => {};

/** Calls a second, from this many callers. `work` gets the opened platform, its job and the call's number. */
async function callRate(url, { callers, count, start = false }, work) {
  const job = defineJob(0, noop);
  const opened = await openPlatform(url, [job], STORES);
  if (start) await opened.platform.start();
  const call = (n) => work({ ...opened, job, jobs: opened.stores[n % STORES].jobs }, n);
  await fromCallers(callers, count / 10, (n) => call(count + n));
  const seconds = await secondsFor(() => fromCallers(callers, count, call));
  await opened.platform.stop();
  return { 'calls/s': count / seconds };
}

/** It is held until the measurement's process ends. */
async function holdSnapshot(url) {
  const holder = new pg.Client(url);
  await holder.connect();
  await holder.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM storejobs.tenants');
}

/** Workflows that are measured with and without an old snapshot, which keeps every dead row. */
const LINKED = {
  continuations: {
    title: '1,000 chains of 30 continuations',
    count: 30_000,
    fill: ({ stores, types: [job] }) =>
      fromCallers(64, 1000, async (chain) => {
        let after;
        for (let n = 0; n < 30; n += 1)
          after = await stores[chain % STORES].jobs.schedule(job, order(n), { after });
      }),
  },
  ordered: {
    title: '1,000 ordering keys with 50 jobs each',
    count: 50_000,
    fill: ({ stores, types: [job] }) =>
      fromCallers(16, 1000, (key) =>
        stores[key % STORES].jobs.scheduleMany(job, times(50, order), { orderKey: `sku-${key}` }),
      ),
  },
  'ordered-long': {
    title: '100 ordering keys in one store with 300 jobs each',
    count: 30_000,
    fill: ({ stores: [{ jobs }], types: [job] }) =>
      fromCallers(16, 100, (key) => jobs.scheduleMany(job, times(300, order), { orderKey: `sku-${key}` })),
  },
  batches: {
    title: '2,000 batches of 25 jobs',
    count: 50_000,
    fill: ({ stores, types: [job] }) =>
      fromCallers(8, 2000, (n) =>
        stores[n % STORES].jobs.batch((batch) => batch.scheduleMany(job, times(25, order))),
      ),
    after: ({ sql }) =>
      waitUntil(
        async () =>
          (await sql('SELECT 1 FROM storejobs.batches WHERE finished_at IS NULL LIMIT 1')).length === 0,
      ),
  },
};

export const workflows = [
  {
    name: 'plain',
    title: '200,000 no-op jobs over 100 stores, as the measure for the rest',
    run: (url) => drain(url, {}),
  },
  {
    name: 'batch',
    title: 'one batch of 100,000 members, until its continuation has run',
    async run(url) {
      let runs = 0;
      let made = 0;
      const { tick, reached } = countdown(1);
      const last = defineJob(1, () => ((runs += 1), tick()));
      async function fill({ stores: [{ jobs }], types: [job] }) {
        let afterBatch;
        made = await secondsFor(async () => {
          afterBatch = await jobs.batch(async (batch) => {
            for (let n = 0; n < 100_000; n += 1) await batch.schedule(job, order(n));
          });
        });
        await jobs.schedule(last, {}, { afterBatch });
      }
      const rate = await drain(url, { count: 100_000, others: [last], fill, after: () => reached });
      assert.equal(runs, 1);
      return { ...rate, 'members/s created': 100_000 / made };
    },
  },
  {
    name: 'held-back',
    title: 'the plain drain beside 100,000 jobs that a rate limit holds back',
    run(url) {
      const held = defineJob(1, noop, { limits: { rate: { max: 1, perMs: 3_600_000 } } });
      const before = ({ stores }) => fillEvenly({ stores, types: [held], count: 100_000 });
      return drain(url, { others: [held], before });
    },
  },
  {
    name: 'limited',
    title: '50,000 jobs of a type with concurrency 5 in each of 100 stores',
    run: (url) => drain(url, { count: 50_000, job: { limits: { concurrency: 5 } } }),
  },
  ...Object.entries(LINKED).map(([name, { title, ...options }]) => ({
    name,
    title,
    contenders: ['storejobs', 'old-snapshot'],
    run: (url, contender) =>
      drain(url, { ...options, before: () => contender === 'old-snapshot' && holdSnapshot(url) }),
  })),
  {
    name: 'cancel-batch',
    title: 'cancelling a batch of 10,000 jobs over 2,000 priorities',
    lowerIsBetter: true,
    async run(url) {
      const job = defineJob(0, noop);
      const { platform, stores } = await openPlatform(url, [job], 1);
      const id = await stores[0].jobs.batch((batch) =>
        Promise.all(times(10_000, (n) => batch.schedule(job, order(n), { priority: (n % 2000) - 1000 }))),
      );
      const seconds = await secondsFor(() => stores[0].jobs.cancelBatch(id));
      await platform.stop();
      return { s: seconds };
    },
  },
  {
    name: 'beside-locked-key',
    title: "another store's keyed calls, while 60 wait for a key that an open transaction holds",
    lowerIsBetter: true,
    async run(url) {
      const job = defineJob(0, noop);
      const { platform, stores } = await openPlatform(url, [job], 2);
      const [locked, other] = stores.map(({ jobs }) => jobs);
      await other.schedule(job, {}, { key: 'warm' });
      const transaction = await platform.knex.transaction();
      await locked.schedule(job, {}, { key: 'held', transaction });
      const waiting = times(60, (n) => sleep(n * 5).then(() => locked.schedule(job, {}, { key: 'held' })));
      const waits = [];
      for (let n = 0; n < 1000; n += 1)
        waits.push(1000 * (await secondsFor(() => other.schedule(job, {}, { key: `${n}` }))));
      await transaction.commit();
      await Promise.all(waiting);
      await platform.stop();
      return { 'ms longest': Math.max(...waits), 'ms median': median(waits) };
    },
  },
  {
    name: 'delayed',
    title: '200,000 delayed jobs that are all due',
    run: (url) =>
      drain(url, {
        async fill(opened) {
          await fillEvenly({ ...opened, options: { delayMs: 500 } });
          await sleep(500);
        },
      }),
  },
  {
    name: 'retry-storm',
    title: '50,000 jobs that each fail once and are retried after 100 ms',
    run: (url) =>
      drain(url, {
        count: 50_000,
        job: { retry: { delayMs: 100 } },
        execute: ({ attempt }) => assert.notEqual(attempt, 1, 'The supplier is down'),
      }),
  },
  {
    name: 'keys',
    title: 'debouncing 5,000 keys from 64 callers',
    run: (url) =>
      callRate(url, { callers: 64, count: 30_000 }, ({ jobs, job }, n) =>
        jobs.schedule(job, order(n), { key: `cart-${n % 5000}`, onDuplicate: 'replace', delayMs: 3_600_000 }),
      ),
  },
  {
    name: 'transactions',
    title: 'a transaction that schedules one job, or only inserts a row, from 10 connections',
    contenders: ['storejobs', 'bare-insert'],
    async run(url, contender) {
      await sql(url, 'CREATE TABLE notes (id bigserial PRIMARY KEY, note json)');
      return callRate(url, { callers: 10, count: 10_000 }, ({ platform, jobs, job }, n) =>
        platform.knex.transaction((transaction) =>
          contender === 'storejobs'
            ? jobs.schedule(job, order(n), { transaction })
            : transaction('notes').insert({ note: order(n) }),
        ),
      );
    },
  },
  {
    name: 'requests',
    title: 'request and reply from 64 callers, and then from one',
    async run(url) {
      const rate = await callRate(url, { callers: 64, count: 30_000, start: true }, ({ jobs, job }) =>
        jobs.request(job),
      );
      const job = defineJob(0, noop);
      const { platform, stores, sql } = await openPlatform(url, [job], 1);
      await platform.start();
      await waitUntil(async () => (await sql('SELECT 1 FROM storejobs.ready')).length === 0);
      const waits = [];
      for (let n = 0; n < 500; n += 1) waits.push(await secondsFor(() => stores[0].jobs.request(job)));
      await platform.stop();
      return { ...rate, 'ms alone': median(waits) * 1000 };
    },
  },
];
