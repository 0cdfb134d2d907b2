import { isStoreJobsError, StoreJobsError } from '../contract/errors.js';
import { JobContext } from '../contract/job-context.js';
import { HELD_JOB_CHOICES, type JobTypeInfo, type PluginService } from '../contract/plugin-service.js';
import { PLATFORM_TENANT_ID } from '../contract/tenant.js';
import type { Database } from '../database/database.js';
import { badOption, checkOptionNames } from '../support/checks.js';
import { refuseAbsent } from '../tenants/departures.js';
import { countHeldJobs, discardHeldJobs } from './held-jobs.js';
import { enablePlugin, listTypes, type StoredType } from './job-types.js';
import { merchantRightsOf } from './merchant-rights.js';
import { type Registry, runsInProcess } from './registry.js';

/** A stored type as callers see it. */
export function describeType({ type, served }: { type: StoredType; served: boolean }): JobTypeInfo {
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
    merchantsMay: merchantRightsOf(type),
    served,
  };
}

/** A type that recurs for the whole platform belongs to the platform, and any other to every store. */
export function storeHasType(tenantId: string, type: StoredType): boolean {
  return (type.recurring?.scope === 'platform') === (tenantId === PLATFORM_TENANT_ID);
}

/** Code may also queue a type where it does not belong, and so must be able to turn it off there. */
function canSwitch(tenantId: string, type: StoredType): boolean {
  return storeHasType(tenantId, type) || !runsInProcess(type) || tenantId === PLATFORM_TENANT_ID;
}

/** One store's `plugins`. */
export function createPluginService(database: Database, registry: Registry, tenantId: string): PluginService {
  async function switchableType(job: unknown): Promise<StoredType> {
    const type = await registry.resolve(job, database);
    if (!canSwitch(tenantId, type)) {
      throw new StoreJobsError(
        'invalid_option',
        `"${type.name}" runs once on each node, not for each store. Turn it on or off under platform.system.`,
      );
    }
    return type;
  }

  async function setEnabled(type: StoredType, enabled: boolean): Promise<void> {
    const changed = await database.call(enablePlugin, { tenantId, type: type.no, enabled });
    if (changed === null) return refuseAbsent(database, tenantId);
  }

  async function discard(type: StoredType): Promise<number> {
    let discarded = 0;
    try {
      await discardHeldJobs(database, tenantId, type.no, (count) => {
        discarded += count;
        return true;
      });
      return discarded;
    } catch (error) {
      if (!isStoreJobsError(error, 'job_locked')) throw error;
      throw new StoreJobsError(
        'job_locked',
        `An open transaction has locked a held job of "${type.name}" for 30 s, so the plugin is still disabled. ` +
          `Jobs discarded so far: ${discarded}. Enable it again when that transaction has ended.`,
      );
    }
  }

  return {
    async list() {
      const [rows, heldOf] = await Promise.all([
        listTypes(database, tenantId),
        countHeldJobs(database, tenantId),
      ]);
      return rows
        .filter((row) => row.installed && canSwitch(tenantId, row.type))
        .map((row) => ({ ...describeType(row), enabled: row.enabled, ...heldOf(row.type.no) }));
    },

    disable: async (job) => setEnabled(await switchableType(job), false),

    async enable(job, options = {}) {
      checkOptionNames(options, ['heldJobs']);
      const { heldJobs = 'run' } = options;
      if (!HELD_JOB_CHOICES.includes(heldJobs)) throw badOption('heldJobs', '"run" or "discard"', heldJobs);
      const type = await switchableType(job);
      const discarded = heldJobs === 'discard' ? await discard(type) : 0;
      await setEnabled(type, true);
      return { discarded };
    },
  };
}
