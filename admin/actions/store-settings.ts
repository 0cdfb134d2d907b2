import { isDeepStrictEqual } from 'node:util';
import type { Tenant, TenantService } from '../../platform/contract/tenant.js';
import { createTenantService } from '../../platform/tenants/tenant-service.js';
import type { AuditAction, AuditValue } from '../access/audit-trail.js';
import type { ActionContext } from './context.js';

/** A store's name and zone. */
export type StoreDetails = { name?: string; timeZone?: string };

const detailsOf = ({ name, timeZone }: Tenant) => ({ name, timeZone });
const limitsOf = ({ maxConcurrency, weight }: Tenant) => ({ maxConcurrency, weight });
const statusOf = ({ suspended }: Tenant): AuditValue => ({ status: suspended ? 'suspended' : 'active' });

/** What only an operator can change about a store. Each gives the store as it now is. */
export function settingsActions(context: ActionContext) {
  const id = context.tenantId;

  function change(
    action: AuditAction,
    valueOf: (store: Tenant) => AuditValue,
    make: (tenants: TenantService) => Promise<Tenant>,
  ) {
    return context.change('operator', async (transaction, record) => {
      const tenants = createTenantService(transaction);
      const old = await tenants.get(id);
      const store = await make(tenants);
      const [before, after] = [old && valueOf(old), valueOf(store)];
      if (!isDeepStrictEqual(before, after))
        await record(transaction, { action, subject: store.name, before, after });
      return store;
    });
  }

  return {
    add: (details: StoreDetails) =>
      change('store.add', detailsOf, (tenants) => tenants.add({ id, ...details })),
    setDetails: (details: StoreDetails) =>
      change('store.set', detailsOf, (tenants) => tenants.update(id, details)),
    setLimits: (limits: Pick<Tenant, 'maxConcurrency' | 'weight'>) =>
      change('store.limits', limitsOf, (tenants) => tenants.update(id, limits)),
    suspend: () => change('store.suspend', statusOf, (tenants) => tenants.suspend(id)),
    resume: () => change('store.resume', statusOf, (tenants) => tenants.resume(id)),
  };
}
