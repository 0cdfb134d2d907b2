import {
  countHeldJobs,
  discardHeldJobs,
  type DiscardStep,
  heldJobIds,
} from '../../platform/plugins/held-jobs.js';
import { enablePlugin, listTypes, type StoredType } from '../../platform/plugins/job-types.js';
import { merchantRightsOf } from '../../platform/plugins/merchant-rights.js';
import { storeHasType } from '../../platform/plugins/plugin-service.js';
import { runsInProcess } from '../../platform/plugins/registry.js';
import type { AuditValue } from '../access/audit-trail.js';
import type { ActionContext } from './context.js';
import { type Confirmation, CountedJobs } from './counted-jobs.js';
import { onlyVisible } from './hidden-jobs.js';
import { noteCancelled } from './job-rights.js';

export { MOST_HELD_COUNTED } from '../../platform/plugins/held-jobs.js';

type Plugin = Pick<StoredType, 'no' | 'id' | 'name'>;
type DiscardOptions = { budgetMs: number; thenEnable: boolean };

/** A store's job types, and turning them on and off. */
export function pluginActions(context: ActionContext) {
  const { database, tenantId } = context;

  /** Those that the actor may see. `rights` is what else they may do with each. */
  async function types() {
    const rights = await context.rights();
    return (await listTypes(database, tenantId))
      .filter(({ type }) => storeHasType(tenantId, type) && rights.may('see', type.id))
      .map(({ type, ...standing }) => ({
        ...type,
        ...standing,
        isQueued: !runsInProcess(type),
        merchantsMay: merchantRightsOf(type),
        rights: rights.over(type.id),
      }));
  }

  /** False if the plugin was that way already. */
  async function setEnabled(
    plugin: Plugin,
    enabled: boolean,
    more: AuditValue = {},
    record = context.beginSteps('admin'),
  ) {
    await context.requireRight('disable', plugin.id);
    return database.atomically(async (transaction) => {
      if (!(await transaction.call(enablePlugin, { tenantId, type: plugin.no, enabled }))) return false;
      await record(transaction, {
        action: enabled ? 'plugin.enable' : 'plugin.disable',
        subject: plugin.name,
        before: { status: enabled ? 'disabled' : 'enabled' },
        after: { status: enabled ? 'enabled' : 'disabled', ...more },
        jobTypeIds: [plugin.id],
      });
      return true;
    });
  }

  const countedFor = (plugin: Plugin) => new CountedJobs(database, `plugin.discard ${plugin.no} ${tenantId}`);

  return {
    types,

    /** The types, each with its count of held jobs. */
    async list() {
      const [all, heldOf] = await Promise.all([types(), countHeldJobs(database, tenantId)]);
      return all.filter(({ installed }) => installed).map((type) => ({ ...type, ...heldOf(type.no) }));
    },

    disable: async (plugin: Plugin) => setEnabled(plugin, false),

    /** Leaves the held jobs to run. */
    enable: async (plugin: Plugin & { heldJobs: number }) =>
      setEnabled(plugin, true, plugin.heldJobs > 0 ? { heldJobsKept: true } : {}),

    /** Counts the held jobs, for a question. */
    async countHeld(plugin: Plugin, budgetMs: number) {
      await context.requireRight('disable', plugin.id);
      async function* parts() {
        for await (const ids of heldJobIds(database, tenantId, plugin.no)) yield { tenantId, ids };
      }
      const counted = await countedFor(plugin).count(parts(), { budgetMs, endsThem: true });
      return { ...counted, dependants: await onlyVisible(context, counted.dependants, ({ id }) => id) };
    },

    /**
     * Discards the held jobs that a question counted. If the time runs out, or without `thenEnable`, the plugin stays
     * disabled, and the audit entry is one of cancelled jobs.
     */
    async discard(plugin: Plugin, confirmation: Confirmation, { budgetMs, thenEnable }: DiscardOptions) {
      const record = context.beginSteps('admin');
      await context.requireRight('disable', plugin.id);
      await context.requireRight('cancel', plugin.id);
      const parts = await countedFor(plugin).open(confirmation);
      let next = confirmation;
      let idsInHand: number[] = [];
      async function* counted() {
        for await (const { ids, question, part } of parts) {
          next = { question, part };
          idsInHand = ids;
          yield ids;
        }
      }
      const endsAt = performance.now() + budgetMs;
      let discarded = 0;
      // Gives each statement of the discard a transaction, in which the entry is brought up to date.
      const audited: DiscardStep = (discard) =>
        database.atomically(async (transaction) => {
          const answer = await discard(transaction);
          if (!answer?.discarded) return answer;
          discarded += answer.discarded;
          await noteCancelled(context, transaction, idsInHand);
          await record(transaction, {
            action: 'job.cancel',
            subject: plugin.name,
            after: { jobs: discarded },
            jobTypeIds: [plugin.id],
          });
          return answer;
        });
      const hasTime = () => performance.now() < endsAt;
      if (!(await discardHeldJobs(database, tenantId, plugin.no, hasTime, audited, counted()))) {
        return { outcome: 'unfinished', discarded, next } as const;
      }
      if (!thenEnable) return { outcome: 'discarded', discarded } as const;
      const isChanged = await setEnabled(plugin, true, { discarded }, record);
      return { outcome: isChanged ? 'enabled' : 'enabledMeanwhile', discarded } as const;
    },
  };
}
