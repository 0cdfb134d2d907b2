import { show } from '../../platform/calendar/typed-text.js';
import { StoreJobsError } from '../../platform/contract/errors.js';
import { JobContext } from '../../platform/contract/job-context.js';
import type { JobSchedule } from '../../platform/contract/job-schedule.js';
import type { MerchantRight } from '../../platform/contract/merchant-rights.js';
import type { IfUnchanged, ScheduleInfo } from '../../platform/contract/schedule-service.js';
import type { Session } from '../../platform/database/session.js';
import { createScheduleService } from '../../platform/schedules/schedule-service.js';
import { triggerSchedule } from '../../platform/schedules/schedules.js';
import { maskedSchedule } from '../../platform/support/mask-data.js';
import type { AuditValue } from '../access/audit-trail.js';
import type { ActionContext } from './context.js';

/** The ways in which a store can edit a schedule. */
export type ScheduleEdit = 'set' | 'reset' | 'pause' | 'resume';

/** What each action on a schedule needs. Whoever chooses its times can have it run at once, or as good as never. */
const RIGHTS_NEEDED: Record<ScheduleEdit | 'run', readonly MerchantRight[]> = {
  set: ['run', 'disable'],
  reset: ['run', 'disable'],
  pause: ['disable'],
  resume: ['disable'],
  run: ['run'],
};

/** A schedule with its secrets masked, and which actions the actor has the rights for. */
export type ShownSchedule = ScheduleInfo & { may: Record<'edit' | 'pause' | 'run', boolean> };

/** `schedule` is for `set`, and `until` for `pause`. */
export type EditDetails = IfUnchanged & { schedule?: JobSchedule; until?: Date | string };

/** Refuses "Run now" for a schedule whose run could only wait. */
export class ScheduleStopped extends StoreJobsError {
  constructor(
    readonly stoppedBy: 'suspended' | 'disabled',
    name: string,
  ) {
    const cause = stoppedBy === 'suspended' ? 'the store is suspended. Resume' : 'it is disabled. Enable';
    super('schedule_not_allowed', `"${name}" cannot run while ${cause} it first.`);
  }
}

const unknownSchedule = (id: string) =>
  new StoreJobsError('unknown_schedule', `This store has no schedule "${show(id)}".`);

function valueOf(edit: ScheduleEdit, { schedule, paused, pausedUntil }: ScheduleInfo): AuditValue {
  if (edit === 'set' || edit === 'reset') return { schedule };
  return { status: paused ? 'paused' : 'active', until: pausedUntil?.toISOString() };
}

/** A store's schedules, with their secrets masked. */
export function scheduleActions(context: ActionContext) {
  const serviceOn = (database: Session) =>
    createScheduleService({ ...context.core, database }, context.tenantId);

  /** Those of these schedules that the actor may see. */
  async function shown(all: readonly ScheduleInfo[]): Promise<ShownSchedule[]> {
    const rights = await context.rights();
    return all
      .filter((info) => rights.may('see', info.jobTypeId))
      .map((info) => {
        const may = (action: ScheduleEdit | 'run') =>
          RIGHTS_NEEDED[action].every((right) => rights.may(right, info.jobTypeId));
        return { ...maskedSchedule(info), may: { edit: may('set'), pause: may('pause'), run: may('run') } };
      });
  }

  /** Given an action, it throws unless the actor may take it. */
  async function read(session: Session, id: string, action?: ScheduleEdit | 'run'): Promise<ShownSchedule> {
    const stored = await serviceOn(session).get(id);
    const [info] = await shown(stored ? [stored] : []);
    if (info === undefined) throw unknownSchedule(id);
    for (const right of action ? RIGHTS_NEEDED[action] : [])
      await context.requireRight(right, info.jobTypeId);
    return info;
  }

  return {
    list: async () => shown(await serviceOn(context.database).list()),

    get: (id: string) => read(context.database, id),

    /** Gives the schedule as it now is. Its `revision` stays if it already was as asked. */
    edit: (edit: ScheduleEdit, id: string, { schedule, ...options }: EditDetails = {}) =>
      context.change('admin', async (transaction, record) => {
        const service = serviceOn(transaction);
        const old = await read(transaction, id, edit);
        const edited = await (edit === 'set'
          ? service.set(id, schedule!, options)
          : service[edit](id, options));
        if (edited.revision !== old.revision) {
          const [before, after] = [valueOf(edit, old), valueOf(edit, edited)];
          await record(transaction, {
            action: `schedule.${edit}`,
            subject: old.name,
            before,
            after,
            jobTypeIds: [old.jobTypeId],
          });
        }
        return maskedSchedule(edited);
      }),

    /** Makes a run, or hurries one that waits for a retry. `started` is false if a run is already on its way. */
    runNow: (id: string) =>
      context.change('admin', async (transaction, record) => {
        const old = await read(transaction, id, 'run');
        if (old.stoppedBy) throw new ScheduleStopped(old.stoppedBy, old.name);
        const run = await transaction.call(triggerSchedule, {
          tenantId: context.tenantId,
          id: old.id,
          triggers: undefined,
          inProcess: old.context === JobContext.InProcess,
        });
        if (run === null) throw unknownSchedule(id);
        const started = run.did !== 'nothing';
        if (started)
          await record(transaction, {
            action: 'schedule.trigger',
            subject: old.name,
            jobTypeIds: [old.jobTypeId],
          });
        return { jobId: run.jobId ?? undefined, started, hurried: run.did === 'hurried' };
      }),
  };
}
