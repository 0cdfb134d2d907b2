import { shareAcrossCopies } from './across-copies.js';
import { isStoreJobsError, StoreJobsError } from './errors.js';

type Shown = { value: string };
type InCronField = Shown & { field: string };
/** What to type for the other dialect's meaning, and for the meaning that the fields have here. */
type TwoReadings = { theirs: string; ours: string };
type NoDetails = Record<string, never>;

/**
 * Each thing that can be wrong with a schedule or a zone, and the details that a translated message can use.
 * `value` is the offending input, cut short. A cron `field` is one of `second`, `minute`, `hour`,
 * `dayOfMonth`, `month` and `dayOfWeek`.
 */
export interface ScheduleProblemDetails {
  not_a_schedule: Shown;
  unknown_kind: Shown;
  unknown_field: Shown & { kind: string };
  unknown_unit: Shown;
  interval_not_whole: Shown;
  interval_too_long: Shown & { max: number; unit: string };
  time_missing: NoDetails;
  time_unreadable: Shown;
  time_ambiguous: Shown;
  time_impossible: Shown;
  time_has_seconds: Shown;
  weekdays_missing: NoDetails;
  weekday_unknown: Shown;
  weeks_invalid: Shown & { max: number };
  from_missing: { everyWeeks: number };
  from_unreadable: Shown;
  day_of_month_invalid: Shown;
  cron_missing: NoDetails;
  cron_too_long: { max: number };
  cron_too_few_fields: { count: number };
  cron_too_many_fields: { count: number };
  cron_unknown_macro: Shown;
  cron_unsupported: InCronField;
  cron_bad_value: InCronField & { min: number; max: number };
  cron_backwards_range: InCronField;
  cron_bad_step: InCronField & { max: number };
  cron_never_runs: Shown;
  cron_aws_order: Shown & TwoReadings;
  cron_quartz_weekday: Shown & TwoReadings;
  cron_unclear: Shown & { expression: string };
  cron_has_year: Shown & { expression: string };
  zone_missing: NoDetails;
  zone_misspelt: Shown & { suggestion: string };
  zone_not_a_place: Shown;
  zone_unknown: Shown;
}

/** The stable name of what is wrong with a schedule or a zone. */
export type ScheduleProblem = keyof ScheduleProblemDetails;

/** A refused schedule or time zone. `problem` and `details` say the same as the message, for translation. */
export class ScheduleError<Problem extends ScheduleProblem = ScheduleProblem> extends StoreJobsError {
  static {
    shareAcrossCopies(this, 'ScheduleError');
  }

  readonly details: Readonly<Record<string, string | number>>;

  constructor(
    readonly problem: Problem,
    details: ScheduleProblemDetails[Problem],
    message: string,
  ) {
    super(problem.startsWith('zone_') ? 'invalid_time_zone' : 'invalid_schedule', message);
    this.details = details;
  }
}

/** Recognises a `ScheduleError`, also from a plugin's own copy of the package. */
export function isScheduleError(error: unknown): error is ScheduleError {
  return isStoreJobsError(error) && 'problem' in error && 'details' in error;
}
