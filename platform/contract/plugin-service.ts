import type { AnyJobRef } from './job-service.js';
import type { JobContext } from './plugin.js';

/** A job type that some process has registered. */
export interface JobTypeInfo {
  readonly jobTypeId: string;
  readonly name: string;
  readonly description: string;
  readonly recurring: boolean;
  readonly context: JobContext;
  /** `platform` if it recurs once for the whole platform, rather than in each store. */
  readonly scope: 'tenant' | 'platform';
  readonly secretFields: readonly string[];
  /** Whether any live node runs it. */
  readonly served: boolean;
}

/** Turns plugins on and off for one store. */
export interface PluginService {
  list(): Promise<(JobTypeInfo & { readonly enabled: boolean })[]>;
  /** Stops the plugin's schedules and holds its jobs. Those already running finish. */
  disable(job: AnyJobRef): Promise<void>;
  enable(job: AnyJobRef): Promise<void>;
}

/** The job types of the whole platform. */
export interface JobTypeService {
  list(): Promise<JobTypeInfo[]>;
  /** The types that no live node runs, but that still have waiting jobs or schedules. */
  unserved(): Promise<(JobTypeInfo & { readonly waitingJobs: number; readonly schedules: number })[]>;
  /** Deletes every store's waiting jobs, schedules and subscriptions of a type that no live node runs. */
  purge(job: AnyJobRef): Promise<{ jobs: number; schedules: number }>;
}
