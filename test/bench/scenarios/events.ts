import assert from 'node:assert/strict';
import { defineJob, openPlatform } from '../product.js';
import { order, secondsFor, STORES, times } from '../tools.js';

const SUBSCRIBERS = ['order.*.paid', 'order.#', '#.paid'];
/** These share words and wildcards with the key, but do not match it. */
const NEAR_MISSES = [(n) => `order.*.step-${n}`, (n) => `#.step-${n}`, (n) => `order.region-${n}.#`];

/** Three job types that get the event, and one more for each of the other bindings, up to 100. */
function pluginsWith(bindings) {
  const others = times(bindings - SUBSCRIBERS.length, (n) => NEAR_MISSES[n % NEAR_MISSES.length](n));
  const shared = times(Math.min(others.length, 100), (type) => others.filter((_, n) => n % 100 === type));
  return [...SUBSCRIBERS.map((topic) => [topic]), ...shared].map((topics, n) =>
    defineJob(n, () => {}, { subscriptions: topics.map((topic) => ({ topic })) }),
  );
}

/** Calls a second, from callers that each wait for their answer. */
async function callRate(callers, seconds, call) {
  const endsAt = performance.now() + seconds * 1000;
  let calls = 0;
  const caller = async () => {
    while (performance.now() < endsAt) await call(calls++);
  };
  const took = await secondsFor(() => Promise.all(times(callers, caller)));
  return calls / took;
}

/** `within` wraps each call, and gives it its options. The two kinds of call take turns, after a warm-up. */
async function compare(url, { bindings, callers, within = (_platform, call) => call({}), keyed = false }) {
  const plugins = pluginsWith(bindings);
  const { platform, stores } = await openPlatform(url, plugins, STORES);
  let keys = 0;
  const schedule = (n) =>
    within(platform, (options) => stores[n % STORES].jobs.schedule(plugins[0], order(n), options));
  const publish = (n) =>
    within(platform, (options) => {
      const all = keyed ? { idempotencyKey: `payment-${keys++}` } : options;
      return stores[n % STORES].events.publish('order.eu.paid', order(n), all);
    });
  assert.equal((await publish(0)).length, SUBSCRIBERS.length);

  const turns = 3;
  for (const call of [schedule, publish]) await callRate(callers, 0.5, call);
  let [scheduled, published] = [0, 0];
  for (let turn = 0; turn < turns; turn += 1) {
    scheduled += (await callRate(callers, 1, schedule)) / turns;
    published += (await callRate(callers, 1, publish)) / turns;
  }
  await platform.stop();
  const jobs = published * SUBSCRIBERS.length;
  return { 'jobs/s by publish': jobs, 'jobs/s by schedule': scheduled, 'times the rate': jobs / scheduled };
}

export const events = [
  ...[10, 1000].map((bindings) => ({
    name: `publish-${bindings}`,
    title: `publishing to 3 subscribers among ${bindings.toLocaleString('en')} bindings, from 64 callers`,
    run: (url) => compare(url, { bindings, callers: 64 }),
  })),
  {
    name: 'publish-alone',
    title: 'the same among 1,000 bindings, from one caller',
    run: (url) => compare(url, { bindings: 1000, callers: 1 }),
  },
  {
    name: 'publish-keyed',
    title: 'the same from 64 callers, each event with an idempotency key',
    run: (url) => compare(url, { bindings: 1000, callers: 64, keyed: true }),
  },
  {
    name: 'publish-transactions',
    title: 'the same, each call in a transaction, from 10 connections',
    run: (url) =>
      compare(url, {
        bindings: 1000,
        callers: 10,
        within: (platform, call) => platform.knex.transaction((transaction) => call({ transaction })),
      }),
  },
];
