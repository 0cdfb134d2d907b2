/** A day of the week. */
export type Weekday = 'mon' | 'tue' | 'wed' | 'thu' | 'fri' | 'sat' | 'sun';

/** When a recurring job runs, as plain data. Without a `timeZone`, the store's zone applies. */
export type JobSchedule =
  | { readonly kind: 'interval'; readonly every: number; readonly unit: 'seconds' | 'minutes' | 'hours' }
  | { readonly kind: 'daily'; readonly time: string; readonly timeZone?: string }
  | {
      readonly kind: 'weekly';
      readonly days: readonly Weekday[];
      readonly time: string;
      readonly timeZone?: string;
    }
  | { readonly kind: 'monthly'; readonly day: number; readonly time: string; readonly timeZone?: string }
  | { readonly kind: 'cron'; readonly expression: string; readonly timeZone?: string };

/** Options of the schedules that go by the clock. */
export interface ScheduleZone {
  /** An IANA zone, such as `Europe/Istanbul`, to use instead of the store's. */
  readonly timeZone?: string;
}
