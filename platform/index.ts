export * from './plugin-api.js';
export { createPlatform } from './host/create-platform.js';

export type * from './contract/alerts.js';
export type * from './contract/batch.js';
export type {
  EraseOptions,
  Erasure,
  ErasureCounts,
  ErasurePreview,
  ErasureService,
} from './contract/erasure.js';
export type { ErrorCode } from './contract/errors.js';
export type { EventLogEntry, EventType, IEventLog } from './contract/event-log.js';
export type {
  EventEnvelope,
  EventFilter,
  EventService,
  ExchangeInfo,
  ExchangeKind,
  ExchangeService,
  PublishedEvent,
  PublishOptions,
  Subscription,
} from './contract/events.js';
export type * from './contract/files.js';
export type * from './contract/integration.js';
export type * from './contract/isolation.js';
export type {
  AttemptError,
  ErrorCause,
  Job,
  JobLogLine,
  JobProgress,
  JobState,
  WorkDone,
} from './contract/job.js';
export type {
  Count,
  JobMatch,
  JobPage,
  JobSummary,
  ListJobsOptions,
  MatchPlace,
  SearchScope,
} from './contract/job-list.js';
export type { NamedDayOfMonth, ScheduleZone, Weekday, WeeklyOptions } from './contract/job-schedule.js';
export type * from './contract/job-options.js';
export type { AnyJobRef, DataAndOptions, JobRef } from './contract/job-ref.js';
export type { JobService } from './contract/job-service.js';
export type { Logger } from './contract/logger.js';
export type { MerchantRight } from './contract/merchant-rights.js';
export type * from './contract/middleware.js';
export type * from './contract/plugin.js';
export type { Dictionary } from './contract/dictionary.js';
export type {
  EnableOptions,
  JobTypeInfo,
  JobTypeService,
  PluginInfo,
  PluginService,
} from './contract/plugin-service.js';
export type { ScheduleProblem, ScheduleProblemDetails } from './contract/schedule-error.js';
export type * from './contract/schedule-service.js';
export type {
  AwaitedEvent,
  Decision,
  InvokeOptions,
  KeptUndo,
  JobStep,
  StepContext,
  StepKind,
  StepOptions,
  Steps,
  StepState,
  WaitOptions,
  WantedEvent,
} from './contract/steps.js';
export type { NewTenant, Tenant, TenantService, TenantUpdate } from './contract/tenant.js';
export type * from './contract/tenant-transfer.js';
export type * from './contract/wait-reason.js';
export type { RabbitMqForward, RabbitMqOptions, RabbitMqSource } from './events/rabbitmq/options.js';
export type { Retention } from './contract/retention.js';
export type { Readiness } from './monitoring/readiness.js';
export type { StopReport } from './host/hosted-services.js';
export type { Platform } from './host/platform.js';
export type { PlatformOptions, StartOptions } from './host/settings.js';
export type { TenantServices } from './host/tenant-services.js';
export type { PluginSource } from './plugins/loader.js';
export type { NextRunsOptions } from './calendar/next-runs.js';
