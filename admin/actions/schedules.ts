import { StoreJobsError } from '../../platform/contract/errors.js';
import { JobContext } from '../../platform/contract/job-context.js';
import type { JobSchedule } from '../../platform/contract/job-schedule.js';
import type { IfUnchanged, ScheduleInfo, StopCause } from '../../platform/contract/schedule-service.js';
import { triggerSchedule } from '../../platform/schedules/schedules.js';
import { maskedSchedule } from '../../platform/support/mask-data.js';
import type { AuditValue } from '../access/audit-trail.js';
import type { ActionContext } from './context.js';
import { ownScheduleActions } from './own-schedules.js';
import {
  aboutSchedule,
  permittedSchedule,
  type ScheduleEdit,
  schedulesOn,
  shownSchedules,
  unknownSchedule,
} from './schedule-rights.js';

export type { ScheduleEdit, ShownSchedule } from './schedule-rights.js';

/** `schedule` is for `set`, and `until` for `pause`. */
export type EditDetails = IfUnchanged & { schedule?: JobSchedule; until?: Date | string };

const STOPPED: Record<StopCause, string> = {
  suspended: 'the store is suspended. Resume it first',
  disabled: 'it is disabled. Enable it first',
  forbidden: "its plugin does not let merchants run it. Schedule a job instead of the store's own schedule",
};

/** Refuses "Run now" for a schedule that is stopped. */
export class ScheduleStopped extends StoreJobsError {
  constructor(
    readonly stoppedBy: StopCause,
    name: string,
  ) {
    super('schedule_not_allowed', `"${name}" cannot run while ${STOPPED[stoppedBy]}.`);
  }
}

function valueOf(edit: ScheduleEdit, { schedule, paused, pausedUntil }: ScheduleInfo): AuditValue {
  if (edit === 'set' || edit === 'reset') return { schedule };
  return { status: paused ? 'paused' : 'active', until: pausedUntil?.toISOString() };
}

/** A store's schedules, with their secrets masked. */
export function scheduleActions(context: ActionContext) {
  const { database } = context;
  const own = ownScheduleActions(context);

  const editInPlace = (edit: ScheduleEdit, id: string, { schedule, ...options }: EditDetails) =>
    context.change('admin', async (transaction, record) => {
      const service = schedulesOn(context, transaction);
      const old = await permittedSchedule(context, transaction, id, edit);
      const edited = await (edit === 'set'
        ? service.set(id, schedule!, options)
        : service[edit](id, options));
      if (edited.revision !== old.revision) {
        const [before, after] = [valueOf(edit, old), valueOf(edit, edited)];
        await record(transaction, { action: `schedule.${edit}`, ...aboutSchedule(old), before, after });
      }
      return maskedSchedule(edited);
    });

  return {
    own,

    list: async () => shownSchedules(context, await schedulesOn(context, database).list()),

    get: async (id: string) =>
      (await shownSchedules(context, [await permittedSchedule(context, database, id)]))[0]!,

    /** Gives the schedule as it now is. Its `revision` stays if it already was as asked. */
    async edit(edit: ScheduleEdit, id: string, details: EditDetails = {}) {
      // One that has an owner has no default, and so needs no override.
      const isOwn =
        edit === 'set' && (await permittedSchedule(context, database, id, edit)).owner !== undefined;
      return isOwn ? own.change(id, details) : editInPlace(edit, id, details);
    },

    /** Makes a run, or hurries one that waits for a retry. `started` is false if a run is already on its way. */
    runNow: (id: string) =>
      context.change('admin', async (transaction, record) => {
        const old = await permittedSchedule(context, transaction, id, 'run');
        if (old.stoppedBy) throw new ScheduleStopped(old.stoppedBy, old.name);
        const run = await transaction.call(triggerSchedule, {
          tenantId: context.tenantId,
          id: old.id,
          triggers: undefined,
          inProcess: old.context === JobContext.InProcess,
        });
        if (run === null) throw unknownSchedule(id);
        const started = run.did !== 'nothing';
        if (started) await record(transaction, { action: 'schedule.trigger', ...aboutSchedule(old) });
        return { jobId: run.jobId ?? undefined, started, hurried: run.did === 'hurried' };
      }),
  };
}
