import { isDeepStrictEqual } from 'node:util';
import { StoreJobsError } from '../../platform/contract/errors.js';
import type { Tenant, TenantService } from '../../platform/contract/tenant.js';
import { createTenantService } from '../../platform/tenants/tenant-service.js';
import type { AuditAction, AuditValue } from '../access/audit-trail.js';
import type { ActionContext } from './context.js';

/** A store's name and zone. */
export type StoreDetails = { name?: string; timeZone?: string };

/** A store's share of the job servers. */
export type Limits = Pick<Tenant, 'maxConcurrency' | 'weight'>;

/** Refuses to change a limit that someone else has changed since it was read. */
export class LimitsChanged extends StoreJobsError {
  constructor(readonly current: Limits) {
    super('invalid_option', "Someone else has changed the store's limits. Read them again first.");
  }
}

/** The limits that someone has changed from those that they saw. */
function editsOf(wanted: Limits, seen: Limits, current: Limits): Partial<Limits> {
  const edited = (['maxConcurrency', 'weight'] as const).filter((name) => wanted[name] !== seen[name]);
  if (edited.some((name) => current[name] !== seen[name] && current[name] !== wanted[name]))
    throw new LimitsChanged(current);
  return Object.fromEntries(edited.map((name) => [name, wanted[name]]));
}

const detailsOf = ({ name, timeZone }: Tenant) => ({ name, timeZone });
const limitsOf = ({ maxConcurrency, weight }: Tenant) => ({ maxConcurrency, weight });
const statusOf = ({ suspended }: Tenant): AuditValue => ({ status: suspended ? 'suspended' : 'active' });

/** What only an operator can change about a store. Each gives the store as it now is. */
export function settingsActions(context: ActionContext) {
  const id = context.tenantId;

  function change(
    action: AuditAction,
    valueOf: (store: Tenant) => AuditValue,
    make: (tenants: TenantService, old: Tenant | undefined) => Promise<Tenant>,
  ) {
    return context.change('operator', async (transaction, record) => {
      const tenants = createTenantService(transaction);
      const old = await tenants.get(id);
      const store = await make(tenants, old);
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
    /** Given the limits that the actor saw, it changes only those that they have edited. */
    setLimits: (limits: Limits, seen?: Limits) =>
      change('store.limits', limitsOf, (tenants, old) =>
        tenants.update(id, seen && old ? editsOf(limits, seen, limitsOf(old)) : limits),
      ),
    suspend: () => change('store.suspend', statusOf, (tenants) => tenants.suspend(id)),
    resume: () => change('store.resume', statusOf, (tenants) => tenants.resume(id)),
  };
}
