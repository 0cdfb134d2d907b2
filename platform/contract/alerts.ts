/** The topic exchange on which the platform reports trouble, in the store that it concerns. */
export const ALERT_EXCHANGE = 'storejobs';

/** The data of the event `job.failed`: a job has used up its attempts. */
export interface JobFailedAlert {
  jobId: string;
  jobTypeId: string;
  name: string;
  attempts: string;
  error: string;
}

/** The data of the event `schedule.overdue`: five minutes after an occurrence, its run has not started. */
export interface ScheduleOverdueAlert {
  scheduleId: string;
  jobTypeId: string;
  name: string;
  /** ISO 8601. */
  dueAt: string;
}
