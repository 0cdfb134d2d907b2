import { Duration } from 'luxon';
import { shortestGapMs } from '../calendar/shortest-gap.js';
import { StoreJobsError } from '../contract/errors.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import type { ScheduleOwner } from '../contract/schedule-service.js';
import type { Recurrence, StoredType } from '../plugins/job-types.js';

/** For the schedules that a store adds itself, if their plugin states none. */
const STORES_MIN_INTERVAL_MS = 3_600_000;

/** What a plugin lets stores do to a schedule. */
export interface Bounds {
  readonly editable: boolean;
  readonly minIntervalMs: number;
}

/** What a schedule's bounds follow from: its job type, and its owner if it has one. */
interface Bounded {
  recurring: Recurrence | null;
  minIntervalMs: number | null;
  owner?: ScheduleOwner | null;
}

/** A plugin's bounds, which apply to its own schedule and to the named schedules that run it. */
export function boundsOf({ recurring, minIntervalMs, owner }: Bounded): Bounds {
  const unstated = owner === 'store' ? STORES_MIN_INTERVAL_MS : 0;
  // An earlier release stores it only in `recurring`, where 0 also stands for none.
  return {
    editable: recurring?.editable ?? true,
    minIntervalMs: recurring?.minIntervalMs || (minIntervalMs ?? unstated),
  };
}

/** Whether two runs of a schedule can come closer together than the plugin allows. */
export function isTooFrequent(
  schedule: JobSchedule,
  { minIntervalMs }: Pick<Bounds, 'minIntervalMs'>,
): boolean {
  return minIntervalMs > 0 && shortestGapMs(schedule) < minIntervalMs;
}

/** The name of a file that a type's jobs must be given, if there is one. */
export function requiredFileOf({ files }: Pick<StoredType, 'files'>): string | undefined {
  return Object.keys(files ?? {}).find((name) => files![name]!.required);
}

/** The refusal of a schedule that {@link isTooFrequent}. `subject` names its job. */
export function tooFrequent(subject: string, { minIntervalMs }: Bounds): StoreJobsError {
  const least = Duration.fromMillis(minIntervalMs, { locale: 'en' }).rescale().toHuman();
  return new StoreJobsError(
    'schedule_not_allowed',
    `${subject} needs at least ${least} between runs. Choose a less frequent schedule.`,
  );
}

/**
 * The store's override, unless it has none or the plugin has since ruled it out. Otherwise the default. One with an
 * owner has no default to fall back on, so this throws if the plugin has since ruled that out. So it does for any named
 * schedule of a job that has come to need a file.
 */
export function effectiveSchedule(
  stored: Bounded & Pick<StoredType, 'files'> & { base: JobSchedule | null; override: JobSchedule | null },
): JobSchedule {
  const { recurring, owner, base, override } = stored;
  const bounds = boundsOf(stored);
  if (base !== null && requiredFileOf(stored) !== undefined)
    throw new StoreJobsError(
      'schedule_not_allowed',
      'The job now needs a file, which a schedule cannot give it.',
    );
  if (override !== null && bounds.editable && !isTooFrequent(override, bounds)) return override;
  if (owner && !bounds.editable)
    throw new StoreJobsError('schedule_not_allowed', 'The job now runs only on the schedule of its plugin.');
  if (owner && isTooFrequent(base!, bounds)) throw tooFrequent('The job now', bounds);
  return base ?? recurring!.schedule;
}

/** What spreads this schedule's intervals apart from other stores'. Changing it would move them all. */
export function spreadKeyOf(tenantId: string, scheduleId: string): string {
  return `${tenantId}/${scheduleId}`;
}
