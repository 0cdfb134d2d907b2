import type { HoldReason } from './wait-reason.js';

/** The topic exchange on which the platform reports trouble, in the store that it concerns. */
export const ALERT_EXCHANGE = 'storejobs';

/** The topic exchange on which it reports every store's trouble again, as platform-wide work. */
export const PLATFORM_ALERT_EXCHANGE = 'storejobs.platform';

/** The data of an alert on {@link PLATFORM_ALERT_EXCHANGE}. `tenantId` is the store that it concerns. */
export type PlatformAlert<Alert> = Alert & { tenantId: string };

/** The data of the event `job.failed`: a job has used up its attempts. */
export interface JobFailedAlert {
  jobId: string;
  jobTypeId: string;
  name: string;
  attempts: string;
  error: string;
}

/** The data of the event `job.undo_failed`: the undo of a step has used up its attempts. */
export interface UndoFailedAlert {
  jobId: string;
  jobTypeId: string;
  name: string;
  step: string;
  error: string;
}

/** The data of the event `job.late`: a store's jobs of one type have begun to be over five minutes late. */
export interface JobLateAlert {
  /** The one that has waited longest. */
  jobId: string;
  jobTypeId: string;
  name: string;
  /** The plugin is disabled, no live node runs it, the job keeps putting itself off, or it has not had its turn. */
  reason: 'disabled' | 'unserved' | 'putOff' | 'late';
  /** When that job became due, or first put itself off. ISO 8601. */
  since: string;
}

/** The data of the event `schedule.overdue`: five minutes after an occurrence, its run has not started. */
export interface ScheduleOverdueAlert {
  scheduleId: string;
  jobTypeId: string;
  name: string;
  /** ISO 8601. */
  dueAt: string;
}

/** The data of the events `integration.held` and `integration.resumed`: a hold on a store's integration has begun or ended. */
export interface IntegrationAlert {
  integrationId: string;
  name: string;
  reason: HoldReason;
  /** When the hold began. ISO 8601. */
  since: string;
  /** How many jobs were waiting for it at that moment, counted up to 10,000. */
  jobs: string;
  /** One of its job types. */
  jobTypeId: string;
  /** The error that began the hold. */
  error?: string;
}

/** The data of the event `erasure.incomplete`: a merchant's erasure has left work of a type that only an operator may cancel. */
export interface ErasureIncompleteAlert {
  erasureId: string;
  jobTypeId: string;
  name: string;
  /** How many of its jobs still have a value. */
  jobs: string;
  /** The ids of the first 50, with commas between them. */
  jobIds: string;
  /** How many of its named schedules do. */
  schedules: string;
}
