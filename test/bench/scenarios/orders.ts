import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import pg from 'pg';
import { openContender } from '../contenders/index.js';
import { realOrder } from '../orders.js';
import { countdown, fromCallers, secondsFor, settleDatabase, times } from '../tools.js';

const STORES = 53;
const PER_CALL = 50;

async function behindProxy(url) {
  const { host, port, user, database } = new pg.Client(url);
  const proxy = fork(new URL('../delaying-proxy.js', import.meta.url), [`${host}/.s.PGSQL.${port}`], {
    execArgv: [],
  });
  const [proxyPort] = await once(proxy, 'message');
  return `postgres://${user}@127.0.0.1:${proxyPort}/${database}`;
}

/** The same order with a field for each of its values, so that no value is long. */
function inFields({ order, ...rest }) {
  const fields = JSON.parse(order).lines.flatMap((line, n) =>
    ['sku', 'title', 'quantity', 'price'].map((name) => [`lines.${n}.${name}`, String(line[name])]),
  );
  return { ...rest, ...Object.fromEntries(fields) };
}

function drainOrders(name, title, { count, data, isFar = false }) {
  return {
    name,
    title: `${count.toLocaleString('en')} jobs with ${title}, over ${STORES} stores, concurrency 24`,
    contenders: ['storejobs', 'graphile-tuned', 'pg-boss'],
    async run(url, contender) {
      const { tick, reached } = countdown(count);
      const handler = ({ orderId, email }) => (assert.ok(orderId && email), tick());
      const queue = await openContender(contender, isFar ? await behindProxy(url) : url, handler);
      const add = (call) =>
        queue.addMany(
          call % STORES,
          times(PER_CALL, (n) => data(call * PER_CALL + n)),
        );
      const filling = await secondsFor(() => fromCallers(4, count / PER_CALL, add));
      await settleDatabase(url);
      const seconds = await secondsFor(async () => {
        await queue.work(24);
        await reached;
        await queue.recorded();
      });
      await queue.close();
      return { 'jobs/s': count / seconds, 'made and stored/s': count / filling };
    },
  };
}

const ofSize = (bytes) => (n) => realOrder(n, bytes);

export const orders = [
  drainOrders('orders-2k', 'an order of 2 KB', { count: 120_000, data: ofSize(2048) }),
  drainOrders('orders-8k', 'an order of 8 KB', { count: 25_000, data: ofSize(8192) }),
  drainOrders('orders-64k', 'an order of 64 KB', { count: 4000, data: ofSize(65_536) }),
  drainOrders('orders-8k-far', 'an order of 8 KB, 2 ms from the database and back', {
    count: 25_000,
    data: ofSize(8192),
    isFar: true,
  }),
  drainOrders('orders-fields', 'an order of 2 KB in about 70 short fields', {
    count: 40_000,
    data: (n) => inFields(realOrder(n, 3000)),
  }),
];
