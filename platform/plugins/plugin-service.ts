import { StoreJobsError } from '../contract/errors.js';
import { JobContext } from '../contract/plugin.js';
import type { JobTypeInfo, JobTypeService, PluginService } from '../contract/plugin-service.js';
import { PLATFORM_TENANT_ID } from '../contract/tenant.js';
import type { Database } from '../storage/database.js';
import { retireSubscriptions } from '../storage/event-routing.js';
import { listTypes, type StoredType } from '../storage/job-types.js';
import { enablePlugin } from '../storage/tenants.js';
import { countLeftovers, purgeType } from '../storage/unserved-types.js';
import { unknownTenant } from '../support/checks.js';
import { type Registry, runsInProcess } from './registry.js';

function describe({ type, served }: { type: StoredType; served: boolean }): JobTypeInfo {
  const { id, name, description, recurring, secretFields } = type;
  const { context = JobContext.Service, scope = 'tenant' } = recurring ?? {};
  return {
    jobTypeId: id,
    name,
    description,
    recurring: recurring !== null,
    context,
    scope,
    secretFields,
    served,
  };
}

/** A node-wide job has no schedule in a store, and cannot be queued there either. */
function concerns(tenantId: string, type: StoredType): boolean {
  return tenantId === PLATFORM_TENANT_ID || !runsInProcess(type) || type.recurring?.scope === 'tenant';
}

/** One store's `plugins`. */
export function createPluginService(database: Database, registry: Registry, tenantId: string): PluginService {
  async function setEnabled(job: unknown, enabled: boolean): Promise<void> {
    const type = await registry.resolve(job, database);
    if (!concerns(tenantId, type)) {
      throw new StoreJobsError(
        'invalid_option',
        `"${type.name}" runs once on each node, not for each store. Turn it on or off under platform.system.`,
      );
    }
    if (!(await enablePlugin(database, tenantId, type.no, enabled))) throw unknownTenant(tenantId);
  }

  return {
    async list() {
      const rows = await listTypes(database, tenantId);
      return rows
        .filter((row) => concerns(tenantId, row.type))
        .map((row) => ({ ...describe(row), enabled: row.enabled }));
    },
    disable: (job) => setEnabled(job, false),
    enable: (job) => setEnabled(job, true),
  };
}

/** The platform's `jobTypes`. */
export function createJobTypeService(database: Database, registry: Registry): JobTypeService {
  return {
    list: async () => (await listTypes(database, null)).map(describe),

    async unserved() {
      const unserved = (await listTypes(database, null)).filter((row) => !row.served);
      const counts = await countLeftovers(
        database,
        unserved.map((row) => row.type.no),
      );
      return unserved.flatMap((row) => {
        const leftovers = counts.get(row.type.no);
        return leftovers ? [{ ...describe(row), ...leftovers }] : [];
      });
    },

    async purge(job) {
      const type = await registry.resolve(job, database);
      const rows = await listTypes(database, null);
      if (rows.some((row) => row.type.no === type.no && row.served)) {
        throw new StoreJobsError(
          'job_type_served',
          `A live node still runs "${type.name}". Remove the plugin from every node before purging it.`,
        );
      }
      await retireSubscriptions(database, type.no);
      return purgeType(database, type.no);
    },
  };
}
