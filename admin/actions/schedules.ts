import { show } from '../../platform/calendar/typed-text.js';
import { StoreJobsError } from '../../platform/contract/errors.js';
import { JobContext } from '../../platform/contract/job-context.js';
import type { JobSchedule } from '../../platform/contract/job-schedule.js';
import type { IfUnchanged, ScheduleInfo } from '../../platform/contract/schedule-service.js';
import type { Session } from '../../platform/database/session.js';
import { createScheduleService } from '../../platform/schedules/schedule-service.js';
import { triggerSchedule } from '../../platform/schedules/schedules.js';
import { maskedSchedule } from '../../platform/support/mask-data.js';
import type { AuditValue } from '../access/audit-trail.js';
import type { ActionContext } from './context.js';

/** The ways in which a store can edit a schedule. */
export type ScheduleEdit = 'set' | 'reset' | 'pause' | 'resume';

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

  async function read(session: Session, id: string): Promise<ScheduleInfo> {
    const info = await serviceOn(session).get(id);
    if (info) return maskedSchedule(info);
    throw unknownSchedule(id);
  }

  return {
    list: async () => (await serviceOn(context.database).list()).map(maskedSchedule),

    get: (id: string) => read(context.database, id),

    /** Gives the schedule as it now is. Its `revision` stays if it already was as asked. */
    edit: (edit: ScheduleEdit, id: string, { schedule, ...options }: EditDetails = {}) =>
      context.change('admin', async (transaction, record) => {
        const service = serviceOn(transaction);
        const old = await read(transaction, id);
        const edited = await (edit === 'set'
          ? service.set(id, schedule!, options)
          : service[edit](id, options));
        if (edited.revision !== old.revision) {
          const [before, after] = [valueOf(edit, old), valueOf(edit, edited)];
          await record(transaction, { action: `schedule.${edit}`, subject: old.name, before, after });
        }
        return maskedSchedule(edited);
      }),

    /** Makes a run, or hurries one that waits for a retry. `started` is false if a run is already on its way. */
    runNow: (id: string) =>
      context.change('admin', async (transaction, record) => {
        const old = await read(transaction, id);
        if (old.stoppedBy) throw new ScheduleStopped(old.stoppedBy, old.name);
        const run = await transaction.call(triggerSchedule, {
          tenantId: context.tenantId,
          id: old.id,
          triggers: undefined,
          inProcess: old.context === JobContext.InProcess,
        });
        if (run === null) throw unknownSchedule(id);
        const started = run.did !== 'nothing';
        if (started) await record(transaction, { action: 'schedule.trigger', subject: old.name });
        return { jobId: run.jobId ?? undefined, started, hurried: run.did === 'hurried' };
      }),
  };
}
