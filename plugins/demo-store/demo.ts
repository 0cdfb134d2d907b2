import { type HostServices, JobSchedule, type Platform, type PluginSource } from 'storejobs';
import { Carrier } from './carrier.js';
import { DEMO_STORES, RECEIVER } from './demo-data.js';
import { LiveTrade, visit } from './live-trade.js';
import { type DemoOptions, openDemoServices } from './open.js';
import type { DemoServices } from './services.js';
import { hasTables } from './tables.js';

const SAMPLE_DYNAMIC_JOB = '5d1f0a3e-8c47-4b6a-9e21-7a3c5b9d0f12';
const IMPORT_CATALOGUE = 'a5f17d3c-9e62-48b0-8c74-6d2b0e9f1c35';

/** A few stores with a little live trade. */
export interface Demo {
  /** For `createPlatform`, beside the `plugins` folder. */
  readonly plugins: readonly PluginSource[];
  /** For `createPlatform`. It is empty until `prepare`. */
  readonly services: HostServices;
  /** Call this before `start`. A database that has stores of its own is left as it is. */
  readonly prepare: (platform: Platform, options: DemoOptions) => Promise<void>;
}

async function addStores(platform: Platform, { shop }: DemoServices): Promise<void> {
  const types = await platform.jobTypes.list();
  const has = (id: string) => types.some(({ jobTypeId }) => jobTypeId === id);
  for (const [index, { tenant, currency, products, priceList }] of DEMO_STORES.entries()) {
    if (await shop.findSettings(tenant.id)) continue;
    await platform.tenants.add(tenant);
    await shop.saveProducts(tenant.id, products);
    await shop.saveSettings(tenant.id, { email: `${tenant.id}@example.com`, currency });

    const store = platform.forTenant(tenant.id);
    if (has(SAMPLE_DYNAMIC_JOB)) await store.jobs.schedule(SAMPLE_DYNAMIC_JOB, { Id: String(1001 + index) });
    const catalogue = { source: priceList.join('\n'), fileName: 'prices.csv', contentType: 'text/csv' };
    if (has(IMPORT_CATALOGUE)) await store.jobs.schedule(IMPORT_CATALOGUE, {}, { files: { catalogue } });
    await visit(shop, store, { pays: true, isLarge: true });
    await visit(shop, store, { pays: false });
    await store.schedules.addOrUpdate('live-trade', LiveTrade, JobSchedule.everyMinutes(1));
  }
}

/** What `npm start` adds to the platform. */
export function createDemo(): Demo {
  const services: HostServices = {};
  return {
    plugins: [LiveTrade, Carrier],
    services,
    async prepare(platform, options) {
      const hasStores = (await platform.tenants.list({ limit: 1 })).length > 0;
      if (hasStores && !(await hasTables(platform.knex))) return;
      services.demo = await openDemoServices(platform.knex, options);
      services.webhooks = {
        allows: (address, port) => address === RECEIVER.address && port === RECEIVER.port,
      };
      await addStores(platform, services.demo);
    },
  };
}
