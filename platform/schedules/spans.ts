import type { JobSchedule } from '../contract/job-schedule.js';

/** A time for which a schedule was running, and of which no scheduler has left a mark on its row. */
export interface Span {
  readonly from: number;
  readonly until: number;
  /** The store's zone during it. */
  readonly timeZone: string;
  readonly override: JobSchedule | null;
  readonly endedByZoneChange: boolean;
}
