import { defineJob, openPlatform } from '../product.js';
import { countdown, fromCallers, secondsFor, settleDatabase, STORES, times, waitUntil } from '../tools.js';

const CONTENDERS = { 'two lookup fields': ['orderId', 'email'], none: [] };

const order = (n) => ({ orderId: String(1_000_000 + n), email: `shopper${(n * 7919) % 50_021}@example.com` });

/** No job server runs while the jobs are scheduled, so all the indexing falls into the drain and after it. */
function scenario(name, title, { count, perCall, callers }) {
  return {
    name,
    title: `${count.toLocaleString('en')} jobs scheduled ${title}, and then drained at concurrency 24`,
    contenders: Object.keys(CONTENDERS),
    async run(url, contender) {
      const { tick, reached } = countdown(count);
      const job = defineJob(0, async () => tick(), { lookupFields: CONTENDERS[contender] });
      const { platform, stores, recorded, sql } = await openPlatform(url, [job], STORES);
      const add = (call) =>
        stores[call % STORES].jobs.scheduleMany(
          job,
          times(perCall, (n) => order(call * perCall + n)),
        );
      const scheduling = await secondsFor(() => fromCallers(callers, count / perCall, add));
      await settleDatabase(url);
      const draining = await secondsFor(async () => {
        await platform.start({ concurrency: 24 });
        await reached;
        await recorded();
      });
      const isIndexed = async () => (await sql('SELECT FROM storejobs.lookup_backlog LIMIT 1')).length === 0;
      const catchingUp = await secondsFor(() => waitUntil(isIndexed, 20));
      await platform.stop();
      return {
        'drained/s': count / draining,
        'scheduled/s': count / scheduling,
        'scheduled, drained and indexed/s': count / (scheduling + draining + catchingUp),
      };
    },
  };
}

export const lookups = [
  scenario('lookups-bulk', '1,000 a call', { count: 100_000, perCall: 1000, callers: 4 }),
  scenario('lookups-single', 'one a call by 64 callers', { count: 50_000, perCall: 1, callers: 64 }),
];
