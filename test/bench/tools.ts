import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

export { sleep };

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export function times(count, make) {
  return Array.from({ length: count }, (_, index) => make(index));
}

export async function sql(url, text, values = []) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** Gives every contender fresh statistics, and no checkpoint in the middle of its turn. */
export async function settleDatabase(url) {
  await sql(url, 'VACUUM ANALYZE');
  await sql(url, 'CHECKPOINT');
}

export async function secondsFor(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

/** `reached` resolves on the `count`th call of `tick`. */
export function countdown(count) {
  let resolve;
  const reached = new Promise((done) => (resolve = done));
  return { reached, tick: () => (--count === 0 ? resolve() : undefined) };
}

export async function waitUntil(condition, everyMs = 2) {
  while (!(await condition())) await sleep(everyMs);
}

/** Calls `call(n)` `count` times in all, from this many callers that each wait for their answer. */
export function fromCallers(callers, count, call) {
  let next = 0;
  return Promise.all(
    times(callers, async () => {
      while (next < count) await call(next++);
    }),
  );
}

/** The data of every benchmark job. */
export function order(n) {
  return { orderId: String(1_000_000 + n) };
}

/** Work is spread over this many stores. The peers have none, and put it all in one queue. */
export const STORES = 100;
