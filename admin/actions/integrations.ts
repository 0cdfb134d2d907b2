import type { Session } from '../../platform/database/session.js';
import {
  findIntegration,
  type ListedIntegration,
  listIntegrations,
  unknownIntegration,
} from '../../platform/plugins/installations.js';
import {
  install,
  integrationInfo,
  unfinishedJobIds,
  uninstall,
} from '../../platform/plugins/integration-service.js';
import { listSchedules } from '../../platform/schedules/schedules.js';
import type { ActionContext } from './context.js';
import { CountedJobs } from './counted-jobs.js';
import { onlyVisible } from './hidden-jobs.js';

export { InvalidSettings } from '../../platform/plugins/settings-schema.js';

/** The audit entry is for everyone who can see the integration. */
function auditedTypes({ types }: ListedIntegration): string[] {
  const shown = types.filter(({ hidden }) => !hidden);
  return (shown.length > 0 ? shown : types).map(({ id }) => id);
}

/** A store's integrations. Someone sees one if they may see any of its job types. */
export function integrationActions(context: ActionContext) {
  const { database, tenantId } = context;
  const { keys } = context.core;

  /** With only the job types that the actor may see. `undefined` if it has some and they may see none. */
  async function asSeen(listed: ListedIntegration): Promise<ListedIntegration | undefined> {
    const rights = await context.rights();
    const types = listed.types.filter(({ id }) => rights.may('see', id));
    return types.length > 0 || listed.types.length === 0 ? { ...listed, types } : undefined;
  }

  async function find(session: Session, id: string) {
    const whole = await findIntegration(session, tenantId, id);
    const seen = await asSeen(whole);
    if (seen === undefined) throw unknownIntegration(id);
    return { whole, seen };
  }

  /** Settings reach all an integration's jobs, so a token that is kept to some work may not change them. */
  const requireUnscoped = () => context.requireWholeStore('change integrations');

  const describe = (seen: ListedIntegration) => ({
    ...integrationInfo(seen),
    jobTypes: seen.types.map(({ id, name }) => ({ id, name })),
  });

  return {
    /** Whether secrets can be saved here. */
    hasKey: keys.ids.length > 0,

    async list() {
      const all = await Promise.all((await listIntegrations(database, tenantId)).map(asSeen));
      return all.filter((seen) => seen !== undefined).map(describe);
    },

    get: async (id: string) => describe((await find(database, id)).seen),

    /** Installs it, or changes its settings. The audit trail gets the names of the settings, and no values. */
    async install(id: string, settings: unknown) {
      requireUnscoped();
      return context.change('admin', async (transaction, record) => {
        const { whole, seen } = await find(transaction, id);
        const { info, isNew, changed } = await install(transaction, keys, tenantId, id, settings);
        await record(transaction, {
          action: isNew ? 'integration.install' : 'integration.set',
          subject: info.name,
          after: { settings: changed },
          jobTypeIds: auditedTypes(whole),
        });
        return { ...info, jobTypeIds: seen.types.map((type) => type.id), isNew };
      });
    },

    /** What uninstalling it would cancel and remove, as far as the actor may know. */
    async countLosses(id: string, budgetMs: number) {
      requireUnscoped();
      const { types } = (await find(database, id)).seen;
      async function* parts() {
        for await (const ids of unfinishedJobIds(database, tenantId, types)) yield { tenantId, ids };
      }
      const counted = await new CountedJobs(database, 'integration.uninstall').count(parts(), {
        budgetMs,
        endsThem: true,
      });
      const schedules = (await database.call(listSchedules, { tenantId, id: null })) ?? [];
      return {
        jobs: counted.count,
        isAll: counted.isAll,
        schedules: schedules.filter(({ row }) => types.some(({ no }) => no === row.type)).length,
        dependants: await onlyVisible(context, counted.dependants, (job) => job.id),
      };
    },

    /** `cancelled` counts the jobs that the actor may see. */
    async uninstall(id: string) {
      requireUnscoped();
      return context.change('admin', async (transaction, record) => {
        const { whole, seen } = await find(transaction, id);
        const counts = await uninstall(transaction, tenantId, whole);
        const { name } = whole.integration;
        if (counts === undefined) return { name, wasInstalled: false, cancelled: 0 };
        const countOf = (ids: string[]) =>
          counts.reduce(
            (sum, { jobTypeId, cancelled }) => sum + (ids.includes(jobTypeId) ? cancelled : 0),
            0,
          );
        const jobTypeIds = auditedTypes(whole);
        await record(transaction, {
          action: 'integration.uninstall',
          subject: name,
          after: { cancelled: countOf(jobTypeIds) },
          jobTypeIds,
        });
        return { name, wasInstalled: true, cancelled: countOf(seen.types.map((type) => type.id)) };
      });
    },
  };
}
