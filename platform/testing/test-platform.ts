import type { Knex } from 'knex';
import { StoreJobsError } from '../contract/errors.js';
import type { AnyJobRef } from '../contract/job-ref.js';
import { type Job, JOB_STATES, type JobState } from '../contract/job.js';
import { CORE, type Platform } from '../host/platform.js';
import type { TenantServices } from '../host/tenant-services.js';
import { findJob } from '../queue/find-job.js';
import { badOption, checkDuration, checkInstant, checkOptionNames } from '../support/checks.js';
import { LONGEST_DELAY_MS } from '../support/time.js';
import type { Driver } from './driver.js';
import type { LoggedLine } from './memory-logger.js';
import { allJobs, type JobAddress, startedJobs } from './pending-work.js';

const DEFAULT_TIMEOUT_MS = 15_000;

/** How long a call may take. */
export interface DrainOptions {
  /** In real time. After it, the call rejects with `not_settled`. 15 s by default. */
  timeoutMs?: number | undefined;
}

/** How time passes. */
export interface AdvanceOptions extends DrainOptions {
  /** True runs nothing on the way, as if every node had been down until the new time. */
  outage?: boolean | undefined;
}

/** Which jobs to find. An absent field allows any. */
export interface JobFilter {
  job?: AnyJobRef | undefined;
  state?: JobState | undefined;
  tenantId?: string | undefined;
}

/** What a test platform is put together from. */
interface TestPlatformParts {
  platform: Platform;
  store: TenantServices;
  databaseUrl: string;
  logs: readonly LoggedLine[];
  clock: { readonly now: number };
  driver: Driver;
  close: () => Promise<void>;
}

/**
 * A real platform on a database of its own. Its clock stands still and its jobs wait, until `drain` or `advance`.
 * Those resolve to the jobs that they ran, as they are afterwards: a job that fails is a result, not a rejection.
 */
export class TestPlatform {
  readonly platform: Platform;
  /** The services of the first store. */
  readonly store: TenantServices;
  /** For transactions, and for the host's own tables. */
  readonly knex: Knex;
  readonly databaseUrl: string;
  /** What the platform and its hosted services have logged, unless they were given a logger. */
  readonly logs: readonly LoggedLine[];

  readonly #parts: TestPlatformParts;
  #isBusy = false;
  #closing: Promise<void> | undefined;

  /** Use `createTestPlatform`. */
  constructor(parts: TestPlatformParts) {
    this.#parts = parts;
    this.platform = parts.platform;
    this.store = parts.store;
    this.knex = parts.platform.knex;
    this.databaseUrl = parts.databaseUrl;
    this.logs = parts.logs;
  }

  /** The time by the database's clock. */
  now(): Date {
    return new Date(this.#parts.clock.now);
  }

  /** Runs jobs until none is due, with all that they give rise to. */
  async drain(options: DrainOptions = {}): Promise<Job[]> {
    checkOptionNames(options, ['timeoutMs']);
    return this.advance(0, options);
  }

  /** Moves the clock forward. Whatever becomes due on the way runs at its own time. */
  async advance(ms: number, options: AdvanceOptions = {}): Promise<Job[]> {
    const to = this.#parts.clock.now + Math.ceil(checkDuration('ms', ms, 0, LONGEST_DELAY_MS));
    return this.advanceTo(new Date(to), options);
  }

  /** `advance`, to a time. Text must be ISO 8601 with an offset. */
  async advanceTo(time: Date | string, options: AdvanceOptions = {}): Promise<Job[]> {
    checkOptionNames(options, ['timeoutMs', 'outage']);
    const { outage = false } = options;
    const timeoutMs = checkDuration('timeoutMs', options.timeoutMs ?? DEFAULT_TIMEOUT_MS, 1, Infinity);
    const to = checkInstant('time', time);
    if (typeof outage !== 'boolean') throw badOption('outage', 'true or false', outage);
    if (to < this.#parts.clock.now) throw badOption('time', `${this.now().toISOString()} or later`, time);
    if (this.#isBusy) {
      throw new StoreJobsError('invalid_option', 'Another drain or advance is under way. Await it first.');
    }

    this.#isBusy = true;
    try {
      await this.#parts.driver.advanceTo({ to, outage, timeoutMs });
      return await this.#read(await startedJobs(this.platform[CORE].database));
    } finally {
      this.#isBusy = false;
    }
  }

  /** The jobs of all stores, oldest first. */
  async findJobs(filter: JobFilter = {}): Promise<Job[]> {
    checkOptionNames(filter, ['job', 'state', 'tenantId']);
    const { job, state, tenantId } = filter;
    if (state !== undefined && !JOB_STATES.includes(state)) {
      throw badOption('state', `one of ${JOB_STATES.join(', ')}`, state);
    }
    const { database, registry } = this.platform[CORE];
    const type = job === undefined ? undefined : (await registry.resolve(job, database)).no;
    return this.#read(await allJobs(database, { tenantId, type, state }));
  }

  /** Stops the platform and deletes its database. Until then the process does not exit by itself. */
  close(): Promise<void> {
    return (this.#closing ??= this.#parts.close());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #read(addresses: readonly JobAddress[]): Promise<Job[]> {
    const { database } = this.platform[CORE];
    const jobs: Job[] = [];
    for (const { tenantId, id } of addresses) {
      const job = await findJob(database, tenantId, Number(id));
      if (job) jobs.push(job);
    }
    return jobs;
  }
}
