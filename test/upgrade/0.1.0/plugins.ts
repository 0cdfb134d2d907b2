// The plugins of the shop whose database is in dump.sql. The script that made the dump and the test that opens it
// give them different work to do, but declare them alike, as a shop does that upgrades storejobs and nothing else.

const HOUR_MS = 3_600_000;

function declare(n, name, more = {}) {
  const jobTypeId = `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`;
  return { jobTypeId, name, description: `${name}, for the upgrade tests.`, ...more };
}

const recurring = (defaultSchedule, more = {}) => ({ defaultSchedule, supportedContext: 'Service', ...more });

export const TYPES = {
  receipt: declare(1, 'Send receipt', {
    retry: { maxAttempts: 2, delayMs: HOUR_MS },
    secretFields: ['token'],
    dataSchema: { type: 'object', required: ['label'], properties: { label: { type: 'string' } } },
  }),
  stock: declare(2, 'Update stock', { retry: { maxAttempts: 1 } }),
  import: declare(3, 'Import catalogue', { retry: { maxAttempts: 3, delayMs: HOUR_MS } }),
  supplier: declare(4, 'Call supplier', { limits: { concurrency: 1, rate: { max: 1, perMs: HOUR_MS } } }),
  invoice: declare(5, 'Make invoice', { subscriptions: [{ topic: 'order.*.paid' }], secretFields: ['card'] }),
  customs: declare(6, 'Declare customs', {
    subscriptions: [{ exchange: 'parcels', allHeaders: { abroad: 'yes' } }],
  }),
  alarm: declare(7, 'Report failure', { subscriptions: [{ exchange: 'storejobs', topic: 'job.failed' }] }),
  report: declare(8, 'Sales report', recurring({ kind: 'daily', time: '04:00' })),
  tidy: declare(9, 'Tidy carts', recurring({ kind: 'daily', time: '02:00' })),
  rates: declare(
    10,
    'Fetch rates',
    recurring({ kind: 'cron', expression: '15 3 * * *' }, { scope: 'platform' }),
  ),
  memory: declare(
    11,
    'Watch memory',
    recurring({ kind: 'interval', every: 1, unit: 'seconds' }, { supportedContext: 'InProcess' }),
  ),
};

/** A plugin that the shop has since removed. It has left a job behind. */
export const REMOVED_TYPE = declare(12, 'Send fax');

/** The type ID of each plugin, by its key in `TYPES`. */
export const ID = Object.fromEntries(Object.entries(TYPES).map(([key, type]) => [key, type.jobTypeId]));

/** Every plugin, each of which runs `execute(jobData, key)`. */
export function pluginsThat(execute) {
  return Object.entries(TYPES).map(([key, type]) => ({
    ...type,
    execute: (jobData) => execute(jobData, key),
  }));
}
