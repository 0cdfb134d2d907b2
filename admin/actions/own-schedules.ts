import type { Dictionary } from '../../platform/contract/dictionary.js';
import { StoreJobsError } from '../../platform/contract/errors.js';
import type { IfUnchanged, ScheduleInfo } from '../../platform/contract/schedule-service.js';
import type { Session } from '../../platform/database/session.js';
import type { StoredType } from '../../platform/plugins/job-types.js';
import { storeHasType } from '../../platform/plugins/plugin-service.js';
import { runsInProcess } from '../../platform/plugins/registry.js';
import { boundsOf } from '../../platform/schedules/effective-schedule.js';
import { type OwnSchedule, OwnSchedules, ownerFor } from '../../platform/schedules/own-schedules.js';
import { scheduleChanged } from '../../platform/schedules/schedule-service.js';
import { maskedSchedule } from '../../platform/support/mask-data.js';
import { MASK } from '../../platform/support/secrets.js';
import { isMerchant, noSuchJobType } from '../access/rights.js';
import type { ActionContext } from './context.js';
import { aboutSchedule, permittedSchedule } from './schedule-rights.js';

export { isSchedulable, LONGEST_LABEL } from '../../platform/schedules/own-schedules.js';
export type { OwnSchedule };

/** The data, with the stored secret in the place of each mask. */
function unmasked(data: Dictionary, old: ScheduleInfo): Dictionary {
  const isKept = (name: string) => data[name] === MASK && old.secretFields.includes(name);
  const entries = Object.keys(data).map((name) => [name, isKept(name) ? old.data[name] : data[name]]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Dictionary;
}

function changedFields(before: Dictionary, after: Dictionary): string[] {
  return Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
}

/** Adding, changing and removing the schedules that are not code's. */
export function ownScheduleActions(context: ActionContext) {
  const { actor, core, tenantId } = context;
  const most = core.settings.maxOwnSchedules;
  const stored = (transaction: Session) => new OwnSchedules(transaction, core.dataChecker, tenantId);
  const ownerOfNew = (type: StoredType) => (isMerchant(actor) ? 'store' : ownerFor(tenantId, type));

  async function owned(
    transaction: Session,
    id: string,
    action: 'set' | 'remove',
    { ifRevision }: IfUnchanged,
  ) {
    const info = await permittedSchedule(context, transaction, id, action);
    if (info.owner === undefined) {
      throw new StoreJobsError(
        'schedule_not_allowed',
        `This schedule of "${info.name}" comes from the platform's code, so it cannot be removed, renamed or ` +
          'given other data. Pause it, or add one of your own.',
      );
    }
    if (ifRevision !== undefined && ifRevision !== info.revision) throw scheduleChanged(info.name);
    return info;
  }

  return {
    /** How many a store may have. */
    most,

    ownerOfNew,

    /** The bounds that a new schedule of this type would have. */
    boundsOfNew: (type: StoredType) => boundsOf({ ...type, owner: ownerOfNew(type) }),

    add: (jobTypeId: string, details: OwnSchedule) =>
      context.change('admin', async (transaction, record) => {
        await context.requireRight('run', jobTypeId);
        const type = await core.registry.resolve(jobTypeId, transaction);
        if (!storeHasType(tenantId, type) || runsInProcess(type)) throw noSuchJobType(jobTypeId);
        const id = await stored(transaction).add(type, ownerOfNew(type), details, most);
        const added = await permittedSchedule(context, transaction, id);
        await record(transaction, {
          action: 'schedule.add',
          ...aboutSchedule(added),
          after: { schedule: added.schedule },
        });
        return maskedSchedule(added);
      }),

    /** `data` replaces all the data, but a secret that is given as its mask stays as it is. */
    change: (id: string, details: OwnSchedule & IfUnchanged) =>
      context.change('admin', async (transaction, record) => {
        const old = await owned(transaction, id, 'set', details);
        const type = await core.registry.resolve(old.jobTypeId, transaction);
        const data = details.data && unmasked(details.data, old);
        await stored(transaction).change(old, type, { ...details, data });
        const now = await permittedSchedule(context, transaction, id);
        if (now.revision !== old.revision) {
          const isRenamed = now.label !== old.label;
          const valueOf = ({ label, schedule }: ScheduleInfo) => ({
            schedule,
            ...(isRenamed && { name: label! }),
          });
          await record(transaction, {
            action: 'schedule.set',
            ...aboutSchedule(old),
            before: valueOf(old),
            after: { ...valueOf(now), fields: changedFields(old.data, now.data) },
          });
        }
        return maskedSchedule(now);
      }),

    /** Gives it as it was. A run that it has already made goes ahead. */
    remove: (id: string, options: IfUnchanged = {}) =>
      context.change('admin', async (transaction, record) => {
        const old = await owned(transaction, id, 'remove', options);
        await stored(transaction).remove(old);
        await record(transaction, {
          action: 'schedule.remove',
          ...aboutSchedule(old),
          before: { schedule: old.schedule },
        });
        return maskedSchedule(old);
      }),
  };
}
