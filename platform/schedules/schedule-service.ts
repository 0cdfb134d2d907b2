import { checkSchedule } from '../calendar/check-schedule.js';
import { StoreJobsError } from '../contract/errors.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import type { IfUnchanged, ScheduleService } from '../contract/schedule-service.js';
import type { Session } from '../database/session.js';
import { InstalledCheck } from '../plugins/installed-check.js';
import type { JobType } from '../plugins/registry.js';
import { checkQueued } from '../queue/job-maker.js';
import type { JobServiceParts } from '../queue/queue-service.js';
import { badOption, checkInstant, checkInteger, checkOptionNames, unknownTenant } from '../support/checks.js';
import { isLabel, isUuid, show } from '../support/text.js';
import { refuseAbsent } from '../tenants/departures.js';
import { type Bounds, boundsOf, isTooFrequent, requiredFileOf, tooFrequent } from './effective-schedule.js';
import { isInProcess, scheduleInfo } from './schedule-info.js';
import * as stored from './schedules.js';

const MAX_ID_LENGTH = 200;
const MAX_INT = 2 ** 31 - 1;

/** Gives a schedule in its clean form, unless it is more frequent than the bounds of the job with this name allow. */
export function checkAllowed(name: string, value: unknown, bounds: Bounds): JobSchedule {
  const schedule = checkSchedule(value);
  if (isTooFrequent(schedule, bounds)) throw tooFrequent(`"${name}"`, bounds);
  return schedule;
}

/** Refuses a type whose jobs must be given a file, since a schedule has none to give. */
export function checkNeedsNoFile(type: JobType): void {
  const name = requiredFileOf(type);
  if (name === undefined) return;
  throw new StoreJobsError(
    'schedule_not_allowed',
    `"${type.name}" needs the file ${show(name)}, which a schedule cannot give it. Schedule a job with the file each time.`,
  );
}

/** Checks the id and the schedule given to `addOrUpdate`, and returns the schedule in its clean form. */
export function checkNamedSchedule(id: string, type: JobType, schedule: unknown): JobSchedule {
  // A UUID is refused because a plugin's own schedule has its type ID as its id.
  if (!isLabel(id, MAX_ID_LENGTH) || isUuid(id)) {
    throw badOption('id', `a name of at most ${MAX_ID_LENGTH} characters that is not a bare UUID`, id);
  }
  checkNeedsNoFile(type);
  return checkAllowed(type.name, schedule, boundsOf(type));
}

function editableBounds(row: stored.ScheduleRow): Bounds {
  const bounds = boundsOf(row);
  if (bounds.editable) return bounds;
  throw new StoreJobsError(
    'schedule_not_allowed',
    `The schedule of "${row.name}" is fixed by its plugin, so it cannot be changed or paused.`,
  );
}

/** Refuses to trigger a stopped in-process schedule. Unlike a queued job, its run has nowhere to wait. */
function checkCanRunInProcess({ name, stoppedBy }: stored.ScheduleRow): void {
  if (stoppedBy === null) return;
  const cause =
    stoppedBy === 'suspended' ? 'the store is suspended. Resume it first' : 'it is disabled. Enable it first';
  throw new StoreJobsError('schedule_not_allowed', `"${name}" cannot run while ${cause}.`);
}

/** The refusal of an edit that was made to an earlier revision. */
export function scheduleChanged(name: string): StoreJobsError {
  return new StoreJobsError(
    'schedule_changed',
    `Someone else has changed the schedule of "${name}". Read it again before you edit it.`,
  );
}

function optionalCount(name: string, value: unknown): number | undefined {
  return value === undefined ? undefined : checkInteger(name, value, 0, MAX_INT);
}

/** One store's `schedules`. */
export function createScheduleService(
  {
    database,
    registry,
    dataChecker,
  }: Pick<JobServiceParts, 'registry' | 'dataChecker'> & { database: Session },
  tenantId: string,
): ScheduleService {
  async function list(id?: string): Promise<stored.ListedSchedule[]> {
    const schedules = await database.call(stored.listSchedules, { tenantId, id });
    if (schedules === null) throw unknownTenant(tenantId);
    return schedules;
  }

  async function find(ref: unknown): Promise<stored.ListedSchedule | undefined> {
    const id = typeof ref === 'string' && !isUuid(ref) ? ref : registry.idOf(ref);
    return isLabel(id, MAX_ID_LENGTH) ? (await list(id))[0] : undefined;
  }

  function unknownSchedule(ref: unknown): StoreJobsError {
    const name = show(registry.known(ref)?.name ?? ref);
    return new StoreJobsError(
      'unknown_schedule',
      `The store ${show(tenantId)} has no schedule for ${name}. Name a recurring plugin that runs for each ` +
        'store, or an id given to addOrUpdate. Platform-wide schedules are under platform.system.',
    );
  }

  async function mustFind(ref: unknown): Promise<stored.ListedSchedule> {
    const found = await find(ref);
    if (found === undefined) throw unknownSchedule(ref);
    return found;
  }

  async function edit(
    ref: unknown,
    { ifRevision }: IfUnchanged,
    changeOf: (row: stored.ScheduleRow, now: number) => stored.ScheduleChange,
  ) {
    const { row, now } = await mustFind(ref);
    const done = await database.call(stored.changeSchedule, {
      tenantId,
      id: row.id,
      revision: optionalCount('ifRevision', ifRevision),
      change: changeOf(row, now),
    });
    const edited = scheduleInfo(await mustFind(ref));
    if (done) return edited;
    throw scheduleChanged(row.name);
  }

  return {
    list: async () => (await list()).map(scheduleInfo),

    async get(ref) {
      const found = await find(ref);
      return found && scheduleInfo(found);
    },

    async set(ref, to, options = {}) {
      checkOptionNames(options, ['ifRevision']);
      return edit(ref, options, (row) => ({ override: checkAllowed(row.name, to, editableBounds(row)) }));
    },

    async reset(ref, options = {}) {
      checkOptionNames(options, ['ifRevision']);
      return edit(ref, options, () => ({ override: null }));
    },

    async pause(ref, options = {}) {
      checkOptionNames(options, ['ifRevision', 'until']);
      const until = options.until === undefined ? undefined : new Date(checkInstant('until', options.until));
      return edit(ref, options, (row, now) => {
        if (until && until.getTime() <= now) throw badOption('until', 'in the future', options.until);
        editableBounds(row);
        return { pausedUntil: until?.toISOString() ?? 'infinity' };
      });
    },

    async resume(ref, options = {}) {
      checkOptionNames(options, ['ifRevision']);
      return edit(ref, options, () => ({ pausedUntil: null }));
    },

    async trigger(ref, options = {}) {
      checkOptionNames(options, ['ifTriggers']);
      const triggers = optionalCount('ifTriggers', options.ifTriggers);
      const { row } = await mustFind(ref);
      const inProcess = isInProcess(row);
      if (inProcess) checkCanRunInProcess(row);
      const run = await database.call(stored.triggerSchedule, { tenantId, id: row.id, triggers, inProcess });
      if (run === null) throw unknownSchedule(ref);
      return run.jobId ?? undefined;
    },

    async addOrUpdate(id: string, job: unknown, schedule: JobSchedule, data: unknown = {}) {
      const type = checkQueued(await registry.resolve(job, database));
      const base = checkNamedSchedule(id, type, schedule);
      await new InstalledCheck(database).require(tenantId, type);
      const { no, dataVersion } = type;
      const named = { tenantId, id, type: no, base, data: dataChecker.toJson(type, data), dataVersion };
      const isPut = await database.call(stored.putSchedule, { ...named, owner: undefined, label: undefined });
      if (!isPut) await refuseAbsent(database, tenantId);
    },

    remove: async (id) =>
      isLabel(id, MAX_ID_LENGTH) && database.call(stored.removeSchedule, { tenantId, id }),
  };
}
