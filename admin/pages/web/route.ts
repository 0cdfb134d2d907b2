import { PLATFORM_TENANT_ID, type Tenant } from '../../../platform/contract/tenant.js';
import { hasRole, type Rank } from '../../access/access.js';
import type { StoreActions } from '../../actions/index.js';
import type { Page } from './page.js';
import { found, Refusal } from './refusal.js';

type Address = `${'GET' | 'POST'} /${string}`;
type Handled = void | Promise<void>;

/** One page or action. */
export interface Route {
  readonly method: string;
  readonly path: string;
  readonly needs: Rank;
  /** Whether its form only sets cookies, so that repeats are harmless and it needs no database. */
  readonly isBrowserOnly?: boolean;
  /** Set if its form may be multipart. It throws to refuse the form before any of its files is stored. */
  readonly beforeFiles?: (page: Page, scope: Scope) => unknown;
  handle(page: Page): Handled;
}

/** The store that a request is about, and what the visitor can read and do in it. */
export type Scope = StoreActions & { readonly store: Tenant };

/** A route that is about no one store. */
export function route(address: Address, needs: Rank, handle: (page: Page) => Handled): Route {
  const [method, path] = address.split(' ') as [string, string];
  return {
    method,
    path,
    needs,
    handle(page) {
      if (!hasRole(page.access, needs)) throw new Refusal('forbidden');
      return handle(page);
    },
  };
}

/** A route under `/stores/:store`. To anyone but an operator, no store exists but their own. */
export function storeRoute(
  address: Address,
  needs: Exclude<Rank, 'anyone'>,
  handle: (page: Page, scope: Scope) => Handled,
): Route {
  const inStore = address.replace(' /', ' /stores/:store/').replace(/\/$/, '') as Address;
  return route(inStore, needs, async (page) => handle(page, await enterStore(page, page.param('store'))));
}

/** A `storeRoute` for something that a store has and the platform has not. */
export const storeOnlyRoute: typeof storeRoute = (address, needs, handle) =>
  storeRoute(address, needs, (page, scope) => {
    if (scope.store.id === PLATFORM_TENANT_ID) throw new Refusal('not_found');
    return handle(page, scope);
  });

/**
 * Lets a store's route take a multipart form, whose files it finds in `page.uploads`. The form's CSRF field must come
 * before its file inputs.
 */
export function takingFiles(inStore: Route, beforeFiles: NonNullable<Route['beforeFiles']>): Route {
  return { ...inStore, beforeFiles };
}

/** Makes a store the one that the page is about. */
export async function enterStore(page: Page, id: string): Promise<Scope> {
  const { actions } = page.site;
  const inStore = actions.inStore(page.access!, id);
  page.store = found(await actions.findStore(id));
  return { ...inStore, store: page.store };
}
