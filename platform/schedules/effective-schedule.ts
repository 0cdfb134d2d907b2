import { shortestGapMs } from '../calendar/shortest-gap.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import type { Recurrence } from '../plugins/job-types.js';

/** What a plugin lets stores do to a schedule. */
export interface Bounds {
  readonly editable: boolean;
  readonly minIntervalMs: number;
}

/** A plugin's bounds, which apply to its own schedule and to the named schedules that run it. */
export function boundsOf(recurring: Recurrence | null): Bounds {
  return { editable: recurring?.editable ?? true, minIntervalMs: recurring?.minIntervalMs ?? 0 };
}

/** Whether two runs of a schedule can come closer together than the plugin allows. */
export function isTooFrequent(schedule: JobSchedule, { minIntervalMs }: Bounds): boolean {
  return minIntervalMs > 0 && shortestGapMs(schedule) < minIntervalMs;
}

/** The store's override, unless it has none or the plugin has since ruled it out. Otherwise the default. */
export function effectiveSchedule(stored: {
  recurring: Recurrence | null;
  base: JobSchedule | null;
  override: JobSchedule | null;
}): JobSchedule {
  const { recurring, base, override } = stored;
  const bounds = boundsOf(recurring);
  if (override !== null && bounds.editable && !isTooFrequent(override, bounds)) return override;
  return base ?? recurring!.schedule;
}

/** What spreads this schedule's intervals apart from other stores'. Changing it would move them all. */
export function spreadKeyOf(tenantId: string, scheduleId: string): string {
  return `${tenantId}/${scheduleId}`;
}
