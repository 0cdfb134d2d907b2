import { PLATFORM_TENANT_ID, type Tenant } from '../../../platform/contract/tenant.js';
import type { Database } from '../../../platform/database/database.js';
import type { TenantServices } from '../../../platform/host/tenant-services.js';
import { isTenantId } from '../../../platform/tenants/tenant-service.js';
import { findTenant } from '../../../platform/tenants/tenants.js';
import { type AuditChange, AuditTrail } from '../../access/audit-trail.js';
import type { Page } from './page.js';
import { found, Refusal } from './refusal.js';

/** The least that a visitor must be. Each may also do what those before it may. */
const RANKS = ['anyone', 'viewer', 'admin', 'operator'] as const;
export type Rank = (typeof RANKS)[number];

type Address = `${'GET' | 'POST'} /${string}`;
type Answer = void | Promise<void>;

/** One page or action. */
export interface Route {
  readonly method: string;
  readonly path: string;
  readonly needs: Rank;
  handle(page: Page): Answer;
}

/** The store that a request is about, which the visitor has been found to have a right to. */
export interface Scope {
  readonly store: Tenant;
  readonly services: TenantServices;
  readonly database: Database;
  /** Adds to the store's audit trail, in the visitor's name. */
  readonly record: (change: AuditChange) => Promise<void>;
}

/** A route that is about no one store. */
export function route(address: Address, needs: Rank, handle: (page: Page) => Answer): Route {
  const [method, path] = address.split(' ') as [string, string];
  return {
    method,
    path,
    needs,
    handle(page) {
      if (RANKS.indexOf(page.access?.role ?? 'anyone') < RANKS.indexOf(needs)) throw new Refusal('forbidden');
      return handle(page);
    },
  };
}

/** A route under `/stores/:store`. To anyone but an operator, no store exists but their own. */
export function storeRoute(
  address: Address,
  needs: Exclude<Rank, 'anyone'>,
  handle: (page: Page, scope: Scope) => Answer,
): Route {
  const inStore = address.replace(' /', ' /stores/:store/').replace(/\/$/, '') as Address;
  return route(inStore, needs, async (page) => handle(page, await enter(page, page.param('store'))));
}

/** A `storeRoute` for something that a store has and the platform has not. */
export const storeOnlyRoute: typeof storeRoute = (address, needs, handle) =>
  storeRoute(address, needs, (page, scope) => {
    if (scope.store.id === PLATFORM_TENANT_ID) throw new Refusal('not_found');
    return handle(page, scope);
  });

/** Makes a store the one that the page is about. */
export async function enter(page: Page, id: string): Promise<Scope> {
  const { platform, core } = page.site;
  const access = page.access!;
  const isPlatform = id === PLATFORM_TENANT_ID;
  const isAllowed = access.role === 'operator' ? isPlatform || isTenantId(id) : access.tenantId === id;
  const store = found(isAllowed ? await findTenant(core.database, id) : undefined);
  page.store = store;
  return {
    store,
    services: isPlatform ? platform.system : platform.forTenant(id),
    database: core.database,
    record: (change) => new AuditTrail(core.database, id).record(access.name, change),
  };
}
