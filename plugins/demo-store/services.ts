// What the worked plugins need from their host. This folder has no index file, so it is not loaded as a plugin.
import { type HostServices, NonRetryableError } from 'storejobs';
import type { Mailer } from './mailer.js';
import type { Payments } from './payments.js';
import type { Shop } from './shop.js';
import type { Warehouse } from './warehouse.js';

/** The demo store, as jobs see it. */
export interface DemoServices {
  readonly shop: Shop;
  readonly warehouse: Warehouse;
  readonly payments: Payments;
  readonly mailer: Mailer;
}

declare module 'storejobs' {
  interface HostServices {
    /** Optional, so that a host without the demo store can still load these plugins. */
    demo?: DemoServices;
  }
}

/** Fails the job, for good, on a host that has no demo store. */
export function demoOf({ demo }: HostServices): DemoServices {
  if (demo) return demo;
  throw new NonRetryableError('This job needs the demo store. Give it to createPlatform as services.demo.');
}
