import { join } from 'node:path';
import type { Knex } from 'knex';
import { createMailer } from './mailer.js';
import { Payments } from './payments.js';
import type { DemoServices } from './services.js';
import { Shop } from './shop.js';
import { createTables } from './tables.js';
import { Warehouse } from './warehouse.js';

/** Where the demo store keeps its files, and how it sends mail. */
export interface DemoOptions {
  /** Gets the folder `mail`. */
  readonly folder: string;
  readonly smtpUrl?: string | undefined;
}

/** The demo store on a database, with no data in it yet. */
export async function openDemoServices(knex: Knex, { folder, smtpUrl }: DemoOptions): Promise<DemoServices> {
  await createTables(knex);
  return {
    shop: new Shop(knex),
    warehouse: new Warehouse(knex),
    payments: new Payments(knex),
    mailer: createMailer({ smtpUrl, folder: join(folder, 'mail') }),
  };
}
