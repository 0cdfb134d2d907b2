// Named schedules that people and tokens add. Each function takes several statements, so call it in a transaction.
import { randomBytes } from 'node:crypto';
import type { Dictionary } from '../contract/dictionary.js';
import { StoreJobsError } from '../contract/errors.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import type { ScheduleInfo, ScheduleOwner } from '../contract/schedule-service.js';
import { PLATFORM_TENANT_ID } from '../contract/tenant.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { InstalledCheck } from '../plugins/installed-check.js';
import type { StoredType } from '../plugins/job-types.js';
import { merchantRightsOf } from '../plugins/merchant-rights.js';
import type { JobType } from '../plugins/registry.js';
import type { DataChecker } from '../queue/data-checker.js';
import { checkQueued } from '../queue/job-maker.js';
import { badOption } from '../support/checks.js';
import { isLabel } from '../support/text.js';
import { refuseAbsent } from '../tenants/departures.js';
import { boundsOf, requiredFileOf } from './effective-schedule.js';
import { checkAllowed, checkNeedsNoFile, scheduleChanged } from './schedule-service.js';
import { changeSchedule, putSchedule, removeSchedule } from './schedules.js';

/** The most characters in the name that an owner gives a schedule. */
export const LONGEST_LABEL = 100;

const countOwnSchedules = defineRoutine('count_own_schedules', {
  tenantId: 'text',
  owner: 'text',
}).returning<number>();

const lockSchedule = defineRoutine('lock_schedule', {
  tenantId: 'text',
  id: 'text',
  revision: 'int',
}).returning<boolean>();

/** What an owner chooses. In a change, what is left out stays as it is. */
export interface OwnSchedule {
  /** The job's name, if it is empty. */
  label?: string | undefined;
  schedule?: JobSchedule | undefined;
  data?: Dictionary | undefined;
}

/** Whose a schedule of a type is if an operator adds it. */
export function ownerFor(tenantId: string, type: StoredType): ScheduleOwner {
  return tenantId !== PLATFORM_TENANT_ID && merchantRightsOf(type).includes('run') ? 'store' : 'operator';
}

/** Whether anyone can add a schedule of a queued type. */
export function isSchedulable(type: StoredType): boolean {
  return boundsOf(type).editable && requiredFileOf(type) === undefined;
}

function checkSchedulable(type: JobType): void {
  checkNeedsNoFile(checkQueued(type));
  if (boundsOf(type).editable) return;
  throw new StoreJobsError(
    'schedule_not_allowed',
    `The schedule of "${type.name}" is fixed by its plugin, so it can have no other.`,
  );
}

function checkLabel(given: string | undefined, type: JobType): string {
  const label = given?.trim();
  if (!label) return type.name;
  if (isLabel(label, LONGEST_LABEL)) return label;
  throw badOption('label', `one line of at most ${LONGEST_LABEL} characters`, given);
}

/** The schedules that have an owner, in one store. */
export class OwnSchedules {
  constructor(
    private readonly transaction: Session,
    private readonly dataChecker: DataChecker,
    private readonly tenantId: string,
  ) {}

  /** Adds one, unless its owner already has `most`. Gives its id, which is random so that it is never one of code's. */
  async add(
    type: JobType,
    owner: ScheduleOwner,
    { label, schedule, data = {} }: OwnSchedule,
    most: number,
  ): Promise<string> {
    const { transaction, tenantId } = this;
    checkSchedulable(type);
    const row = {
      tenantId,
      id: `own-${randomBytes(6).toString('hex')}`,
      type: type.no,
      owner,
      label: checkLabel(label, type),
      base: checkAllowed(type.name, schedule, boundsOf({ ...type, owner })),
      data: this.dataChecker.toJson(type, data),
      dataVersion: type.dataVersion,
    };
    const count = await transaction.call(countOwnSchedules, { tenantId, owner });
    await new InstalledCheck(transaction).require(tenantId, type);
    if (count >= most) {
      throw new StoreJobsError(
        'too_many_schedules',
        `A store may add at most ${most} schedules, and this one has ${count}. Remove one first.`,
      );
    }
    if (!(await transaction.call(putSchedule, row))) await refuseAbsent(transaction, tenantId);
    return row.id;
  }

  /** Throws `schedule_changed` if it is no longer as `old` has it. */
  async change(old: ScheduleInfo, type: JobType, { label, schedule, data }: OwnSchedule): Promise<void> {
    const { transaction, tenantId } = this;
    const { id, owner } = old;
    checkSchedulable(type);
    const row = {
      tenantId,
      id,
      type: type.no,
      owner,
      label: label === undefined ? old.label : checkLabel(label, type),
      base: checkAllowed(type.name, schedule ?? old.schedule, old),
      data: data ? this.dataChecker.toJson(type, data) : JSON.stringify(old.data),
      dataVersion: data ? type.dataVersion : old.dataVersion,
    };
    await this.lock(old);
    // Code may have overridden it, which would hide the new times.
    await transaction.call(changeSchedule, { tenantId, id, revision: undefined, change: { override: null } });
    await transaction.call(putSchedule, row);
  }

  /** Throws `schedule_changed` if it is no longer as `old` has it. */
  async remove(old: ScheduleInfo): Promise<void> {
    await this.lock(old);
    await this.transaction.call(removeSchedule, { tenantId: this.tenantId, id: old.id });
  }

  private async lock({ id, revision, name }: ScheduleInfo): Promise<void> {
    if (!(await this.transaction.call(lockSchedule, { tenantId: this.tenantId, id, revision })))
      throw scheduleChanged(name);
  }
}
