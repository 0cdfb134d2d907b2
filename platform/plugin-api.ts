// The values that plugins import. The loader gives them to plugin files in place of a second copy of the package.
export {
  isStoreJobsError,
  NonRetryableError,
  RequestError,
  RetryLaterError,
  SettingsRejectedError,
  StepError,
  StoreJobsError,
} from './contract/errors.js';
export { ALERT_EXCHANGE, PLATFORM_ALERT_EXCHANGE } from './contract/alerts.js';
export { DEFAULT_EXCHANGE } from './contract/events.js';
export { JOB_STATES } from './contract/job.js';
export { MERCHANT_RIGHTS } from './contract/merchant-rights.js';
export { JobSchedule } from './calendar/job-schedule.js';
export { JobContext } from './contract/job-context.js';
export { isScheduleError, ScheduleError } from './contract/schedule-error.js';
export { PLATFORM_TENANT_ID } from './contract/tenant.js';
export { fromLocalTime, toLocalTime } from './calendar/local-time.js';
export { nextRuns } from './calendar/next-runs.js';
