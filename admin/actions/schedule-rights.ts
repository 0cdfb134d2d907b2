// Which actions someone can take on a schedule, by whose it is and their rights.
import { show } from '../../platform/calendar/typed-text.js';
import { StoreJobsError } from '../../platform/contract/errors.js';
import type { MerchantRight } from '../../platform/contract/merchant-rights.js';
import type { ScheduleInfo } from '../../platform/contract/schedule-service.js';
import type { Session } from '../../platform/database/session.js';
import { createScheduleService } from '../../platform/schedules/schedule-service.js';
import { maskedSchedule } from '../../platform/support/mask-data.js';
import { hasRole } from '../access/access.js';
import { isMerchant } from '../access/rights.js';
import type { ActionContext } from './context.js';

/** The ways in which a store can edit a schedule. */
export type ScheduleEdit = 'set' | 'reset' | 'pause' | 'resume';
type ScheduleAction = ScheduleEdit | 'run' | 'remove';
type RightsNeeded = Record<ScheduleAction, readonly MerchantRight[]>;

/** For the platform's schedules. Whoever chooses the times of one can have it run at once, or as good as never. */
const OVER_THE_PLATFORMS: RightsNeeded = {
  set: ['run', 'disable'],
  reset: ['run', 'disable'],
  pause: ['disable'],
  resume: ['disable'],
  run: ['run'],
  remove: ['run'],
};

/** A store can always stop what it has added itself. */
const OVER_ITS_OWN: RightsNeeded = {
  set: ['run'],
  reset: ['run'],
  pause: [],
  resume: ['run'],
  run: ['run'],
  remove: [],
};

/** A schedule with its secrets masked, and which actions the actor has the rights for. */
export type ShownSchedule = ScheduleInfo & {
  may: Record<'edit' | 'pause' | 'resume' | 'run' | 'remove', boolean>;
};

/** The refusal of an id that the store does not have, or that the actor may not see. */
export const unknownSchedule = (id: string) =>
  new StoreJobsError('unknown_schedule', `This store has no schedule "${show(id)}".`);

/** The store's schedules as the library has them. */
export const schedulesOn = ({ core, tenantId }: ActionContext, database: Session) =>
  createScheduleService({ ...core, database }, tenantId);

const rightsFor = (action: ScheduleAction, { owner }: ScheduleInfo) =>
  (owner === 'store' ? OVER_ITS_OWN : OVER_THE_PLATFORMS)[action];

function isLeftToOperators({ actor }: ActionContext, action: ScheduleAction, { owner }: ScheduleInfo) {
  return owner === 'operator' && isMerchant(actor) && ['set', 'reset', 'remove'].includes(action);
}

/** Those of these schedules that the actor may see. */
export async function shownSchedules(
  context: ActionContext,
  all: readonly ScheduleInfo[],
): Promise<ShownSchedule[]> {
  const rights = await context.rights();
  return all
    .filter((info) => rights.may('see', info.jobTypeId))
    .map((info) => {
      const may = (action: ScheduleAction) =>
        hasRole(context.actor, 'admin') &&
        !isLeftToOperators(context, action, info) &&
        rightsFor(action, info).every((right) => rights.may(right, info.jobTypeId));
      const remove = info.owner !== undefined && may('remove');
      return {
        ...maskedSchedule(info),
        may: { edit: may('set'), pause: may('pause'), resume: may('resume'), run: may('run'), remove },
      };
    });
}

/** A schedule that the actor may see, secrets included. Given an action, it throws unless they may take it. */
export async function permittedSchedule(
  context: ActionContext,
  session: Session,
  id: string,
  action?: ScheduleAction,
): Promise<ScheduleInfo> {
  const info = await schedulesOn(context, session).get(id);
  if (info === undefined || !(await context.rights()).may('see', info.jobTypeId)) throw unknownSchedule(id);
  if (action === undefined) return info;
  context.require('admin');
  for (const right of rightsFor(action, info)) await context.requireRight(right, info.jobTypeId);
  if (isLeftToOperators(context, action, info))
    throw new StoreJobsError(
      'forbidden',
      `An operator added the schedule "${show(id)}", so only one can change it.`,
    );
  return info;
}

/** How an audit entry names a schedule. */
export function aboutSchedule({ label, name, jobTypeId }: ScheduleInfo) {
  return { subject: label ?? name, jobTypeIds: [jobTypeId] };
}
