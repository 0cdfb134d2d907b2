import type { IEventLog } from '../contract/event-log.js';
import type { Dictionary, HostServices, JobData } from '../contract/plugin.js';
import type { Interruption } from './interruption.js';

/** Where a run gets the services that it asks for. */
export interface JobSurroundings {
  readonly services: HostServices;
  forTenant(tenantId: string): Pick<JobData, 'jobs' | 'schedules'>;
  eventLogFor(tenantId: string, jobId: string | undefined): IEventLog;
}

/** One run of a job, from the queue or in process. */
export interface Run extends Interruption {
  /** An in-process run has none. */
  readonly id: number | undefined;
  readonly attempt: number;
  readonly runAt: number;
}

/** What `execute` gets. Most jobs use little of it, so all but the data is made on request. */
export class LazyJobData implements JobData {
  readonly #run: Run;
  readonly #tenantId: string;
  readonly #surroundings: JobSurroundings;

  constructor(
    readonly data: Dictionary,
    tenantId: string,
    run: Run,
    surroundings: JobSurroundings,
  ) {
    this.#run = run;
    this.#tenantId = tenantId;
    this.#surroundings = surroundings;
  }

  get jobId() {
    return String(this.#run.id ?? 'in-process');
  }

  get tenantId() {
    return this.#tenantId;
  }

  get attempt() {
    return this.#run.attempt;
  }

  get scheduledAt() {
    return new Date(this.#run.runAt);
  }

  get signal() {
    return this.#run.signal;
  }

  get jobs() {
    return this.#surroundings.forTenant(this.#tenantId).jobs;
  }

  get schedules() {
    return this.#surroundings.forTenant(this.#tenantId).schedules;
  }

  get eventLog() {
    return this.#surroundings.eventLogFor(this.#tenantId, this.#run.id?.toString());
  }

  get services() {
    return this.#surroundings.services;
  }
}
