import { checkTimeZone } from '../calendar/time-zone.js';
import { StoreJobsError } from '../contract/errors.js';
import { PLATFORM_TENANT_ID, type Tenant, type TenantService } from '../contract/tenant.js';
import type { Queryable, Session } from '../database/session.js';
import { badOption, checkInteger, checkOptionNames, unknownTenant } from '../support/checks.js';
import { isLabel, show } from '../support/text.js';
import { refuseAbsent } from './departures.js';
import * as stored from './tenants.js';

const MAX_LENGTH = 200;

/** Whether some store could have this id. */
export function isTenantId(id: unknown): id is string {
  return isLabel(id, MAX_LENGTH) && id === id.trim() && id !== PLATFORM_TENANT_ID;
}

function checkName(name: unknown): string {
  if (isLabel(name, MAX_LENGTH)) return name.trim();
  throw badOption('name', `one line of at most ${MAX_LENGTH} characters`, name, 'invalid_tenant');
}

/** The platform's `tenants`. */
export function createTenantService(database: Session & Queryable): TenantService {
  async function change(id: string, columns: stored.TenantChange): Promise<Tenant> {
    if (!isTenantId(id)) throw unknownTenant(id);
    return (await database.call(stored.changeTenant, { id, change: columns })) ?? refuseAbsent(database, id);
  }

  return {
    async add(details) {
      checkOptionNames(details, ['id', 'name', 'timeZone'], 'invalid_tenant');
      const { id } = details;
      if (!isTenantId(id)) {
        const wanted = `text of at most ${MAX_LENGTH} characters with no space at either end, and not "*"`;
        throw badOption('id', wanted, id, 'invalid_tenant');
      }
      const name = checkName(details.name ?? id);
      const timeZone = checkTimeZone(details.timeZone ?? 'UTC');
      const tenant = await database.call(stored.addTenant, { id, name, timeZone });
      const nameDiffers = details.name !== undefined && tenant.name !== name;
      if (nameDiffers || (details.timeZone !== undefined && tenant.timeZone !== timeZone)) {
        throw new StoreJobsError(
          'tenant_exists',
          `The store ${show(id)} already exists with another name or zone. Change it with tenants.update.`,
        );
      }
      return tenant;
    },

    get: async (id) => (isTenantId(id) ? stored.findTenant(database, id) : undefined),

    async list(options = {}) {
      checkOptionNames(options, ['after', 'limit']);
      const { after, limit } = options;
      if (after !== undefined && !isTenantId(after)) throw badOption('after', "a store's id", after);
      const most = limit === undefined ? null : checkInteger('limit', limit, 1, 1_000_000);
      return stored.listTenants(database, after ?? '', most);
    },

    async update(id, details) {
      checkOptionNames(details, ['name', 'timeZone', 'weight', 'maxConcurrency'], 'invalid_tenant');
      const { name, timeZone, weight, maxConcurrency: cap } = details;
      return change(id, {
        name: name === undefined ? undefined : checkName(name),
        time_zone: timeZone === undefined ? undefined : checkTimeZone(timeZone),
        weight: weight === undefined ? undefined : checkInteger('weight', weight, 1, 100, 'invalid_tenant'),
        max_concurrency:
          cap === undefined || cap === null
            ? cap
            : checkInteger('maxConcurrency', cap, 1, 1_000_000, 'invalid_tenant'),
      });
    },

    suspend: (id) => change(id, { suspended: true }),

    resume: (id) => change(id, { suspended: false }),

    async remove(id) {
      const no = isTenantId(id) ? await database.call(stored.removeTenant, { id }) : null;
      if (no === null) return false;
      await database.call(stored.forgetAlertCopies, { id });
      await stored.purgeTenant(database, no);
      return true;
    },
  };
}
