import { defineJob, openPlatform } from './product.js';
import { countdown, fromCallers, order, secondsFor, settleDatabase, STORES, times } from './tools.js';

/** Schedules `count` jobs, spread evenly over the stores and types, at most 1,000 a call. */
export function fillEvenly({ stores, types, count, options = {}, data = order }) {
  const lanes = stores.length * types.length;
  const perCall = Math.min(Math.ceil(count / lanes), 1000);
  return fromCallers(16, count / perCall, (call) => {
    const { jobs } = stores[call % stores.length];
    const type = types[Math.floor(call / stores.length) % types.length];
    return jobs.scheduleMany(
      type,
      times(perCall, (n) => data(call * perCall + n)),
      options,
    );
  });
}

/**
 * Jobs a second from `start` until `count` have run and their outcomes are committed.
 * `fill` schedules them, and `before` sets up whatever else is to be in the database.
 */
export async function drain(
  url,
  {
    count = 200_000,
    stores = STORES,
    types = 1,
    concurrency = 24,
    execute = (_jobData): unknown => undefined,
    job = {},
    others = [],
    options = {},
    before = (_opened): unknown => undefined,
    fill = (opened): unknown => fillEvenly(opened),
    after = (opened): unknown => opened.recorded(),
  },
) {
  const { tick, reached } = countdown(count);
  const run = async (jobData) => {
    const waiting = execute(jobData);
    if (waiting instanceof Promise) await waiting;
    tick();
  };
  const plugins = times(types, (n) => defineJob(n, run, job));
  const opened = {
    ...(await openPlatform(url, [...plugins, ...others], stores, options)),
    types: plugins,
    count,
  };
  await before(opened);
  await fill(opened);
  await settleDatabase(url);

  const seconds = await secondsFor(async () => {
    await opened.platform.start({ concurrency });
    await reached;
    await after(opened);
  });
  await opened.platform.stop();
  return { 'jobs/s': count / seconds };
}
