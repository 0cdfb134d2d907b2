import { JobContext, JobSchedule, NonRetryableError } from '../../platform/index.js';
import { defineJob, defineRecurring, inState } from './platform.js';
import { until } from './until.js';

const HOUR_MS = 3_600_000;

/** A shop's plugins. The supplier is down until `supplier.isUp` is set. */
export function shopPlugins() {
  const supplier = { isUp: false };
  const recurring = (name, description, schedule, execute = (_jobData) => {}, more = {}) =>
    defineRecurring(schedule, execute, { name, description, ...more });
  const jobs = {
    receipt: defineJob(
      ({ data, eventLog }) =>
        eventLog.write(`Sent the receipt for order ${data.orderId}.`, { category: 'Orders' }),
      {
        name: 'Send receipt',
        description: 'Mails the receipt for a paid order.',
        subscriptions: [{ topic: 'order.paid' }],
      },
    ),
    points: defineJob(undefined, {
      name: 'Award points',
      description: 'Adds loyalty points for a paid order.',
      subscriptions: [{ topic: 'order.paid' }],
      secretFields: ['card'],
    }),
    reminder: defineJob(undefined, {
      name: 'Cart reminder',
      description: 'Reminds a shopper of a cart left behind.',
    }),
    stock: defineJob(
      async ({ data, eventLog, log, progress }) => {
        log(`Connecting to the supplier with the key ${data.apiKey}`);
        progress(40, 120, 'Reading stock levels');
        if (supplier.isUp) return { updated: 120 };
        await eventLog.write('The supplier is not answering.', { category: 'Stock', eventType: 'Error' });
        throw new Error(`The supplier answered 503 for product ${data.sku}.`);
      },
      {
        name: 'Supplier sync',
        description: 'Fetches stock levels from the supplier.',
        secretFields: ['apiKey'],
        retry: { maxAttempts: 2, delayMs: 0 },
      },
    ),
    importRow: defineJob(
      ({ data }) => {
        if (data.price === '') throw new NonRetryableError(`Row ${data.row} has no price.`);
      },
      { name: 'Import product', description: 'Adds one row of a catalogue file.' },
    ),
    report: recurring(
      'Daily sales report',
      'Mails yesterday’s sales to the owner.',
      JobSchedule.daily('07:00'),
    ),
    sweep: recurring(
      'Clear old carts',
      'Deletes carts that nobody has touched for a month.',
      JobSchedule.everyHours(6),
    ),
    feed: recurring(
      'Product feed',
      'Sends the catalogue to shopping sites.',
      JobSchedule.weekly(['mon', 'thu'], '04:30'),
      undefined,
      {
        minIntervalMs: HOUR_MS,
      },
    ),
    invoice: recurring(
      'Monthly invoice',
      'Bills the store for the past month.',
      JobSchedule.monthly(1, '06:00'),
      undefined,
      {
        editable: false,
      },
    ),
    rates: recurring(
      'Exchange rates',
      'Fetches the day’s rates for all stores.',
      JobSchedule.daily('01:00'),
      undefined,
      {
        scope: 'platform',
      },
    ),
    cache: recurring(
      'Refresh the cache',
      'Reloads settings on each web node.',
      JobSchedule.everyMinutes(5),
      undefined,
      {
        supportedContext: JobContext.InProcess,
      },
    ),
  };
  return { ...jobs, supplier, plugins: Object.values(jobs) };
}

/** Gives a store on a started platform something on every page. Each piece of its data contains `mark`. */
export async function trade({ events, jobs, schedules }, shop, mark) {
  const paid = await jobs.schedule(shop.receipt, { orderId: `${mark}-1001`, email: 'shopper@example.com' });
  const failed = await jobs.schedule(
    shop.stock,
    { sku: `${mark}-204`, apiKey: `sk_${mark}_hidden` },
    { files: { levels: { source: mark, fileName: `sk_${mark}_hidden.csv`, contentType: 'text/csv' } } },
  );
  const awaiting = await jobs.schedule(shop.receipt, { orderId: `${mark}-1002` }, { after: failed });
  const later = await jobs.schedule(
    shop.reminder,
    { cartId: `${mark}-88` },
    { delayMs: 2 * HOUR_MS, key: `cart-${mark}` },
  );
  const rows = ['12.50', '', '8.00', '19.90'].map((price, row) => ({
    file: `${mark}.csv`,
    row: String(row + 1),
    price,
  }));
  const batch = await jobs.batch((members) => members.scheduleMany(shop.importRow, rows), {
    name: `Import of ${mark}.csv`,
  });
  const nextBatch = await jobs.batch((members) => members.schedule(shop.reminder, { cartId: `${mark}-89` }), {
    name: `After ${mark}.csv`,
    afterBatch: batch,
  });
  const caused = await events.publish(
    'order.paid',
    { orderId: `${mark}-1003`, card: `${mark}_hidden` },
    { headers: { channel: 'web' } },
  );
  const [{ id: event }] = await events.list();
  await schedules.addOrUpdate(`digest-${mark}`, shop.receipt, JobSchedule.weekly(['fri'], '17:00'), {
    orderId: mark,
  });
  await inState(jobs, await schedules.trigger(shop.report), 'succeeded');
  for (const id of [paid, ...caused]) await inState(jobs, id, 'succeeded');
  await inState(jobs, failed, 'failed');
  await until(async () => (await jobs.getBatch(batch)).state === 'failed');
  return {
    paid,
    failed,
    awaiting,
    later,
    batch,
    nextBatch,
    event,
    schedule: `digest-${mark}`,
    file: 'levels',
  };
}
