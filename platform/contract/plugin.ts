import type { Knex } from 'knex';
import type { Dictionary, StringValues } from './dictionary.js';
import type { IEventLog } from './event-log.js';
import type { EventEnvelope, EventService, Subscription } from './events.js';
import type { FileField, JobFiles } from './files.js';
import type { Integration, IntegrationSettings } from './integration.js';
import { JobContext } from './job-context.js';
import type { InTransaction } from './job-options.js';
import type { JobSchedule } from './job-schedule.js';
import type { JobService } from './job-service.js';
import type { Logger } from './logger.js';
import type { RetryPolicy } from './retry-policy.js';
import type { MerchantRight } from './merchant-rights.js';
import type { ScheduleService } from './schedule-service.js';
import type { Steps } from './steps.js';
import type { Tenant } from './tenant.js';

/**
 * The host's own services, as jobs see them. A host declares its members once:
 *
 * ```ts
 * declare module 'storejobs' {
 *   interface HostServices { mailer: Mailer }
 * }
 * ```
 */
export interface HostServices {}

/** What every plugin has. */
export interface IPlugin {
  readonly name: string;
  readonly description: string;
  /** Called once in each process, when the platform loads the plugin. */
  initialize?(): void | Promise<void>;
}

export type { RetryPolicy };

/** Limits that hold exactly, over all workers. */
export interface JobLimits {
  /** The most that run at once in one store. */
  readonly concurrency?: number;
  /** The most that start in one store within any period of this length. */
  readonly rate?: { readonly max: number; readonly perMs: number };
  /** The most that run at once over all stores. */
  readonly globalConcurrency?: number;
  /** The most that start over all stores within any period of this length. */
  readonly globalRate?: { readonly max: number; readonly perMs: number };
}

/** How the job or batch that a job continues has ended. A batch's result is its counts. */
export interface ParentOutcome {
  readonly id: string;
  readonly state: 'succeeded' | 'failed' | 'cancelled' | 'deleted';
  readonly result: unknown;
  readonly error: string | undefined;
}

/** Where a long job keeps its place, so that a later attempt need not start over. */
export interface Checkpoint {
  /** What was last saved, by this attempt or an earlier one. */
  load<Value = unknown>(): Promise<Value | undefined>;
  /**
   * Stores a JSON value. As the last step of a transaction, it is saved if and only if the work is.
   * Rejects with `job_lost` if the job has been given to another worker.
   */
  save(value: unknown, options?: InTransaction): Promise<void>;
}

/** What a job gets when it runs. Its services reach only the job's own store. */
export interface JobData<Data = Dictionary, Settings = IntegrationSettings> {
  readonly data: Data;
  readonly jobId: string;
  readonly tenantId: string;
  /** Reads the job's store as it is now, for its name or time zone. */
  readonly getTenant: () => Promise<Tenant>;
  /** 1 on the first run. A run that a deploy or a crash cut short does not count. */
  readonly attempt: number;
  /** When this attempt became due. For a recurring job's first attempt, that is the occurrence. It stays as it is once the job has a step. */
  readonly scheduledAt: Date;
  /** Aborts when the job is cancelled, times out or is taken from this process. Its reason says which. */
  readonly signal: AbortSignal;
  readonly jobs: JobService;
  readonly schedules: ScheduleService;
  readonly events: EventService;
  readonly eventLog: IEventLog;
  readonly services: HostServices;
  /** The event that made this job, if one did. */
  readonly event: EventEnvelope | undefined;
  /** How the job's parent ended, if the job is a continuation. */
  readonly parent: ParentOutcome | undefined;
  /** What the host's middleware attached when the job was scheduled. */
  readonly context: Readonly<Dictionary>;
  /** The store's settings for the job's integration, secrets included. Empty for a job that has none. */
  readonly settings: Settings;
  /**
   * Saves the changes that `renew` returns, such as a new access token, and gives the settings as they then are. One
   * job renews at a time. If another has replaced the secrets meanwhile, `renew` is not called and those are given.
   */
  renewSettings(
    this: void,
    renew: (settings: Settings) => Partial<Settings> | Promise<Partial<Settings>>,
  ): Promise<Settings>;
  readonly checkpoint: Checkpoint;
  /** The files that the job was given, and those that it writes. */
  readonly files: JobFiles;
  /** Work that is done once, and waits that hold no slot. */
  readonly step: Steps;
  /** Shows how far the job has come, out of 100 unless a total is given. Call it as often as you like. */
  readonly progress: (done: number, total?: number, message?: string) => void;
  /** Keeps a line on the job. */
  readonly log: (message: string) => void;
  /**
   * As the last step of the job's own transaction, makes the job succeed if and only if that commits.
   * If the job has been cancelled or given to another worker, it rejects and the transaction cannot commit.
   */
  readonly complete: (transaction: Knex.Transaction, result?: unknown) => Promise<void>;
}

/** A kind of background work. */
export interface IJob<Data extends StringValues<Data> = Dictionary, Result = unknown> extends IPlugin {
  /** A UUID. It is the stored identity, so it must stay the same when the class or the name changes. */
  readonly jobTypeId: string;
  /** A JSON Schema that the data must meet: when a job is scheduled, or else when it starts. */
  readonly dataSchema?: object;
  /** The files that its form asks for, by name. Code may give it others too. */
  readonly files?: Readonly<Record<string, FileField>>;
  /**
   * A whole number, 1 by default, that is stored with each job and named schedule. Raise it when the data changes
   * shape. A node leaves alone the jobs of a later version than its own.
   */
  readonly dataVersion?: number;
  /** Gives data that was stored under an earlier `dataVersion` in today's shape. It is called before each attempt. */
  upgradeData?(data: Dictionary, fromVersion: number): Dictionary | Data | Promise<Dictionary | Data>;
  /** Fields of the data that are masked in pages, in the HTTP API and in errors. */
  readonly secretFields?: readonly string[];
  /** Fields of the data by which people look for its jobs, such as an order's number. They are indexed. */
  readonly lookupFields?: readonly string[];
  /**
   * What a store's own users and tokens may do with it. Without `see` they may do nothing. By default they may see
   * and retry it, and do everything with a recurring plugin that is editable. The type takes any text, so that a
   * class needs no `as const`; the words are checked when the plugin is loaded.
   */
  readonly merchantsMay?: readonly (MerchantRight | (string & {}))[];
  /** The shortest time between two runs of a schedule. Without it, those that a store adds itself need an hour. */
  readonly minIntervalMs?: number;
  readonly retry?: RetryPolicy;
  /** After this long the job's signal aborts and the attempt counts as failed. */
  readonly timeoutMs?: number;
  readonly limits?: JobLimits;
  /** The outside service that it works with. It then exists only in the stores that have installed that. */
  readonly integration?: Integration;
  /** An event that matches one or more of these makes one job, with the event's data. */
  readonly subscriptions?: readonly Subscription[];
  /** Does the work. What it returns is kept, as JSON, as the job's result. It may say which type its settings have. */
  // oxlint-disable-next-line typescript/no-explicit-any -- nothing narrower lets each job name its own settings
  execute(jobData: JobData<Data, any>): Result | Promise<Result>;
}

/**
 * What becomes of occurrences that fell while nothing was running: one run makes up for them all, they are
 * dropped, or each of the latest `all` gets its own run.
 */
export type MissedRuns = 'once' | 'skip' | { readonly all: number };

/** A job that runs on a schedule. */
export interface IRecurringJobPlugin<
  Data extends StringValues<Data> = Dictionary,
  Result = unknown,
> extends IJob<Data, Result> {
  /** Applies to each store that has not chosen its own schedule. */
  readonly defaultSchedule: JobSchedule;
  readonly supportedContext: JobContext;
  /** For each store, or once for the platform. The default is `tenant` for a service job, else `platform`. */
  readonly scope?: 'tenant' | 'platform';
  /** False keeps everyone from changing or pausing the schedule. */
  readonly editable?: boolean;
  /** `once` by default. */
  readonly missedRuns?: MissedRuns;
}

/** Something that lives as long as the node does. Services start in order and stop in reverse. */
export interface IHostedService extends IPlugin {
  /** Resolves once the service is up. The signal aborts when the platform begins to stop. */
  start(signal: AbortSignal, host: { logger: Logger; services: HostServices }): void | Promise<void>;
  /** The signal aborts when the shutdown timeout has passed. */
  stop(signal: AbortSignal): void | Promise<void>;
}
