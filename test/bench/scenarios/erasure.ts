import assert from 'node:assert/strict';
import { defineJob, openPlatform } from '../product.js';
import { median, secondsFor, settleDatabase } from '../tools.js';
import { pickUps } from './scale.js';

const FINISHED = 1_000_000;
const WAITING = 10_000;

/** Rows of the first store's jobs. They belong to this many customers in turn. */
function jobRows(count, customers, runAt, more = '') {
  return `
    SELECT nextval('storejobs.job_ids'), now(), ${runAt}, 1, 1, 0, 0,
           format('{"orderId":"%s","email":"shopper%s@example.com","name":"Shopper %2$s"}', 1000000 + n, n % ${customers}),
           NULL ${more}
    FROM generate_series(1, ${count}) n`;
}

/** Erases one customer, while jobs keep being picked up in that store and in another. */
async function erase(url, customers) {
  const probe = { started: undefined, job: defineJob(0, async () => probe.started(performance.now())) };
  const opened = await openPlatform(url, [probe.job], 2);
  const { sql, platform, stores } = opened;
  const ending = `, 'succeeded', now(), now() - n * interval '1 ms', '{"sent":true}'`;
  await sql(`
    INSERT INTO storejobs.history ${jobRows(FINISHED, customers, 'now()', ending)};
    INSERT INTO storejobs.scheduled ${jobRows(WAITING, customers, "now() + interval '1 day'")}`);
  await settleDatabase(url);
  await platform.start();
  const idle = await pickUps(opened, probe, 200);

  const values = ['shopper7@example.com', 'Shopper 7'];
  const previewing = await secondsFor(() => stores[0].erasures.preview({ values }));
  const waits = [];
  let erasure;
  const erasing = secondsFor(async () => (erasure = await stores[0].erase({ values })));
  const isDone = () => erasure !== undefined;
  while (!isDone()) waits.push(...(await pickUps(opened, probe, 10)));
  assert.equal(erasure.jobs, FINISHED / customers + Math.ceil(WAITING / customers));
  await platform.stop();
  return {
    's to erase': await erasing,
    's to preview': previewing,
    'ms median pick-up': median(waits),
    'ms longest': Math.max(...waits),
    'ms median before': median(idle),
    'ms longest before': Math.max(...idle),
  };
}

export const erasure = [
  {
    name: 'erase',
    title: 'erasing a customer who has 21 of a store’s million finished and 10,000 waiting jobs',
    run: (url) => erase(url, 50_000),
  },
  {
    name: 'erase-many',
    title: 'the same, if the values are in 50,500 of them',
    run: (url) => erase(url, 20),
  },
];
