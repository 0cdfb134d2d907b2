import type { JobContext } from './job-context.js';
import type { AnyJobRef } from './job-ref.js';
import type { MerchantRight } from './merchant-rights.js';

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
  /** As the plugin says, or else the default. */
  readonly merchantsMay: readonly MerchantRight[];
  /** Whether any live node runs it. */
  readonly served: boolean;
}

/** A job type as it stands in one store. */
export interface PluginInfo extends JobTypeInfo {
  readonly enabled: boolean;
  /** How many jobs enabling it would set going, counted up to 1,000. It is 0 while the plugin is enabled. */
  readonly heldJobs: number;
  /** Whether the count stopped early, so that there may be more. */
  readonly heldJobsCapped: boolean;
}

/** What enabling a plugin can do with its held jobs. */
export const HELD_JOB_CHOICES = ['run', 'discard'] as const;

/** How to enable a plugin. */
export interface EnableOptions {
  /** `run` by default. `discard` cancels them first, and leaves the jobs that are due later. */
  heldJobs?: (typeof HELD_JOB_CHOICES)[number] | undefined;
}

/** Turns plugins on and off for one store. */
export interface PluginService {
  list(): Promise<PluginInfo[]>;
  /** Stops the plugin's schedules and holds its jobs, also those that events make. Those already running finish. */
  disable(job: AnyJobRef): Promise<void>;
  /** Says how many held jobs it discarded. It does nothing to a plugin that is enabled already. */
  enable(job: AnyJobRef, options?: EnableOptions): Promise<{ discarded: number }>;
}

/** The job types of the whole platform. */
export interface JobTypeService {
  list(): Promise<JobTypeInfo[]>;
  /** The types that no live node runs, but that still have waiting jobs or schedules. */
  unserved(): Promise<(JobTypeInfo & { readonly waitingJobs: number; readonly schedules: number })[]>;
  /** Deletes every store's waiting jobs, schedules and subscriptions of a type that no live node runs. */
  purge(job: AnyJobRef): Promise<{ jobs: number; schedules: number }>;
}
