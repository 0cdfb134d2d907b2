/** A day of the week. */
export type Weekday = 'mon' | 'tue' | 'wed' | 'thu' | 'fri' | 'sat' | 'sun';

/** A day of the month that goes by the week, such as `first mon`. A `weekday` is any of Monday to Friday. */
export type NamedDayOfMonth = `${'first' | 'second' | 'third' | 'fourth' | 'last'} ${Weekday | 'weekday'}`;

/** When a recurring job runs, as plain data. Without a `timeZone`, the store's zone applies. */
export type JobSchedule =
  | { readonly kind: 'interval'; readonly every: number; readonly unit: 'seconds' | 'minutes' | 'hours' }
  | { readonly kind: 'daily'; readonly time: string; readonly timeZone?: string }
  | {
      readonly kind: 'weekly';
      readonly days: readonly Weekday[];
      readonly time: string;
      readonly everyWeeks?: number;
      readonly from?: string;
      readonly timeZone?: string;
    }
  | {
      readonly kind: 'monthly';
      readonly day: number | NamedDayOfMonth;
      readonly time: string;
      readonly timeZone?: string;
    }
  | { readonly kind: 'cron'; readonly expression: string; readonly timeZone?: string };

/** Options of the schedules that go by the clock. */
export interface ScheduleZone {
  /** An IANA zone, such as `Europe/Istanbul`, to use instead of the store's. */
  readonly timeZone?: string;
}

/** Options of a weekly schedule. */
export interface WeeklyOptions extends ScheduleZone {
  /** 2 for every other week, and so on up to 52. It needs `from`. Default: 1. */
  readonly everyWeeks?: number;
  /** A date in the first week, such as `2031-01-31`. Weeks go from Monday to Sunday, and earlier ones have no runs. */
  readonly from?: string;
}
