import type { Knex } from 'knex';
import type { Dictionary } from '../contract/dictionary.js';
import { StoreJobsError } from '../contract/errors.js';
import type { IEventLog } from '../contract/event-log.js';
import type { JobFiles } from '../contract/files.js';
import type { IntegrationSettings } from '../contract/integration.js';
import type { JobRun, Middleware } from '../contract/middleware.js';
import type { Checkpoint, HostServices, JobData } from '../contract/plugin.js';
import type { Steps } from '../contract/steps.js';
import type { Tenant } from '../contract/tenant.js';
import type { LoadedType } from '../plugins/registry.js';
import type { Renewal } from '../plugins/renew-settings.js';
import { byteStream } from '../queue/files/byte-stream.js';
import { owningSources } from '../queue/files/sources.js';
import { envelopeOf, type JobMeta } from '../queue/job-meta.js';
import { Secrets } from '../support/secrets.js';
import type { Requester } from '../workflows/requests.js';
import { inCleanContext } from './clean-context.js';
import type { Interruption } from './interruption.js';
import { maskingCalls, type RunSettings } from './run-settings.js';
import type { StepHost } from './steps/step-host.js';

type StoreServices = Pick<JobData, 'jobs' | 'schedules' | 'events'>;

/** Where a run gets the services that it asks for. */
export interface JobSurroundings {
  readonly services: HostServices;
  /** Those that have an `execute` or a `step` hook. */
  readonly middleware: readonly Middleware[];
  forTenant(tenantId: string, requester: Requester | undefined): StoreServices;
  eventLogFor(tenantId: string, jobId: string | undefined, type?: number): IEventLog;
  getTenant(tenantId: string): Promise<Tenant>;
  renewSettings(renewal: Renewal): Promise<IntegrationSettings>;
}

/** One run of a job, from the queue or in process. */
export interface Run extends Interruption {
  /** An in-process run has none. */
  readonly id: number | undefined;
  readonly attempt: number;
  readonly runAt: number;
  readonly meta?: JobMeta | undefined;
  /** An in-process run has no data, and so none. */
  readonly secrets?: Secrets;
  /** Only a job with an integration has them. */
  readonly settings?: RunSettings | undefined;
  renewSettings?(renew: Renewal['renew']): Promise<IntegrationSettings>;
  /** An in-process run has none. */
  readonly steps?: Steps | undefined;
  /** Calls the plugin, and settles when the run ends, which its steps may bring about first. */
  follow?(execute: () => unknown): Promise<unknown>;
  /** Called when the run is over. An in-process run always lasts until its code ends. */
  whenOver?(callback: () => void): void;
  /** Set once it has steps. */
  readonly stepRun?: { readonly isParked: boolean; noteLateCall(): void; noteCutOff(): void } | undefined;
  /** See {@link LazyJobData.setCatchUp}. */
  catchUp?: (() => Promise<void>) | undefined;
}

/** What a run can do to its own job. Messages come with their secrets masked. */
export interface RunControls<Job extends Run = Run> {
  progress(run: Job, done: number, total: number, message: string | undefined): void;
  log(run: Job, message: string): void;
  checkpoint(run: Job): Checkpoint;
  files(run: Job): JobFiles;
  complete(run: Job, transaction: Knex.Transaction, result: unknown): Promise<void>;
  requester(run: Job): Requester | undefined;
  steps?(run: Job): Pick<StepHost, 'store' | 'settings'>;
}

function notQueued(): Promise<never> {
  return Promise.reject(
    new StoreJobsError('not_queued', 'An in-process run has no stored job to keep this on.'),
  );
}

/** An in-process run has no stored job: its notes go nowhere, and what must be durable is refused. */
const IN_PROCESS: RunControls = {
  progress() {},
  log() {},
  checkpoint: () => ({ load: notQueued, save: notQueued }),
  files: () => ({
    read: () => byteStream({ [Symbol.asyncIterator]: () => ({ next: notQueued }) }),
    write: (_name, source) => owningSources([source], notQueued),
    list: () => Promise.resolve([]),
  }),
  complete: notQueued,
  requester: () => undefined,
};

const NO_SETTINGS: IntegrationSettings = Object.freeze({});

const NO_STEPS: Steps = {
  run: notQueued,
  keepUndo: notQueued,
  sleep: notQueued,
  waitForEvent: notQueued,
  waitForApproval: notQueued,
  invoke: notQueued,
};

/** Runs one attempt, in an AsyncLocalStorage context of its own that starts empty. */
export function execute<Job extends Run>(
  type: LoadedType,
  jobData: LazyJobData<Job>,
  surroundings: JobSurroundings,
): Promise<unknown> {
  // A result such as a Knex query starts its work when it is resolved, so that too happens in the context.
  return inCleanContext(() => {
    LazyJobData.clockOf(jobData)?.enter();
    return Promise.resolve(callPlugin(type, jobData, surroundings));
  });
}

/** What middleware is told of a run. */
export function describeRun<Job extends Run>(type: LoadedType, jobData: LazyJobData<Job>): JobRun {
  const mask = (text: string) => LazyJobData.secretsOf(jobData).mask(text);
  return { jobTypeId: type.id, name: type.name, jobData, mask };
}

/** Calls the work through those of the host's middleware that have a hook. */
export async function throughMiddleware(
  middleware: readonly Middleware[],
  hook: (each: Middleware, next: () => Promise<unknown>) => unknown,
  work: () => unknown,
): Promise<unknown> {
  let called = false;
  const next = async (index: number): Promise<unknown> => {
    const each = middleware[index];
    if (each) return hook(each, () => next(index + 1));
    called = true;
    return work();
  };
  const result = await next(0);
  if (called) return result;
  throw new StoreJobsError(
    'invalid_config',
    'A middleware returned without calling next, so the job did not run.',
  );
}

function callPlugin<Job extends Run>(
  type: LoadedType,
  jobData: LazyJobData<Job>,
  { middleware }: JobSurroundings,
): unknown {
  const work = () => LazyJobData.follow(jobData, () => type.plugin.execute(jobData));
  if (middleware.length === 0) return work();
  const run = describeRun(type, jobData);
  return throughMiddleware(
    middleware,
    (each, next) => (each.execute ? each.execute(run, next) : next()),
    work,
  );
}

/** Leaves anything but text as it is, for the receiver to refuse in its own words. */
function masked<Value>(value: Value, secrets: Secrets): Value | string {
  return typeof value === 'string' ? secrets.mask(value) : value;
}

function maskingEventLog(eventLog: IEventLog, secretsNow: () => Secrets): IEventLog {
  return {
    write(message, options) {
      const secrets = secretsNow();
      const safe = options?.category ? { ...options, category: masked(options.category, secrets) } : options;
      return eventLog.write(masked(message, secrets), safe);
    },
    list: (options) => eventLog.list(options),
  };
}

/**
 * What `execute` gets. Most jobs use little of it, so all but the data is made on request.
 * Whatever a job says through it is masked here, for the queue and the test kit alike.
 */
export class LazyJobData<Job extends Run = Run> implements JobData {
  readonly #run: Job;
  readonly #tenantId: string;
  readonly #surroundings: JobSurroundings;
  readonly #controls: RunControls<Job>;
  #services: StoreServices | undefined;

  constructor(
    readonly data: Dictionary,
    tenantId: string,
    run: Job,
    surroundings: JobSurroundings,
    controls: RunControls<Job> = IN_PROCESS,
  ) {
    this.#run = run;
    this.#tenantId = tenantId;
    this.#surroundings = surroundings;
    this.#controls = controls;
  }

  /** Static, so that it is no member of what plugins get. */
  static secretsOf<Job extends Run>(jobData: LazyJobData<Job>): Secrets {
    return jobData.#secrets;
  }

  static runOf<Job extends Run>(jobData: LazyJobData<Job>): Job {
    return jobData.#run;
  }

  static clockOf<Job extends Run>(jobData: LazyJobData<Job>): Run['clock'] {
    return jobData.#run.clock;
  }

  static follow<Job extends Run>(jobData: LazyJobData<Job>, execute: () => unknown): unknown {
    return jobData.#run.follow ? jobData.#run.follow(execute) : execute();
  }

  /** Calls back when the run is over. Its code may then never end, as when the job has been parked. */
  static whenOver<Job extends Run>(jobData: LazyJobData<Job>, callback: () => void): void {
    jobData.#run.whenOver?.(callback);
  }

  /**
   * For a job whose code runs in another process. Before the job is parked, `catchUp` is awaited: it must resolve when every
   * call of `step` that the code can make with the answers given so far has arrived.
   */
  static setCatchUp<Job extends Run>(jobData: LazyJobData<Job>, catchUp: () => Promise<void>): void {
    jobData.#run.catchUp = catchUp;
  }

  /** Reading `signal` instead would count as the job having taken it. */
  static isAborted<Job extends Run>(jobData: LazyJobData<Job>): boolean {
    return jobData.#run.abortReason !== undefined;
  }

  get jobId() {
    return String(this.#run.id ?? 'in-process');
  }

  get tenantId() {
    return this.#tenantId;
  }

  get getTenant(): JobData['getTenant'] {
    return () => this.#surroundings.getTenant(this.#tenantId);
  }

  get attempt() {
    return this.#run.attempt;
  }

  get scheduledAt() {
    return new Date(this.#run.meta?.steps ?? this.#run.runAt);
  }

  get signal() {
    return this.#run.signal;
  }

  get jobs() {
    return this.#masking(this.#store.jobs);
  }

  get schedules() {
    return this.#masking(this.#store.schedules);
  }

  get events() {
    return this.#masking(this.#store.events);
  }

  get event() {
    return envelopeOf(this.#run.meta);
  }

  get eventLog() {
    const eventLog = this.#surroundings.eventLogFor(this.#tenantId, this.#run.id?.toString());
    return maskingEventLog(eventLog, () => this.#secrets);
  }

  get services() {
    return this.#surroundings.services;
  }

  get parent(): JobData['parent'] {
    const { after, parent } = this.#run.meta ?? {};
    if (parent === undefined) return undefined;
    const result: unknown = typeof parent.result === 'string' ? JSON.parse(parent.result) : undefined;
    return { id: `${after}`, state: parent.state, result, error: parent.error ?? undefined };
  }

  get context() {
    return JSON.parse(this.#run.meta?.context ?? '{}') as Dictionary;
  }

  get settings() {
    return this.#run.settings?.values ?? NO_SETTINGS;
  }

  get renewSettings(): JobData['renewSettings'] {
    return (renew) => this.#run.renewSettings?.(renew) ?? notQueued();
  }

  get checkpoint() {
    return this.#controls.checkpoint(this.#run);
  }

  get files() {
    return this.#controls.files(this.#run);
  }

  get step() {
    return this.#masking(this.#run.steps ?? NO_STEPS);
  }

  get progress(): JobData['progress'] {
    return (done, total = 100, message?) =>
      this.#controls.progress(this.#run, done, total, masked(message, this.#secrets));
  }

  get log(): JobData['log'] {
    return (message) => this.#controls.log(this.#run, masked(message, this.#secrets));
  }

  get complete(): JobData['complete'] {
    return (transaction, result) => this.#controls.complete(this.#run, transaction, result);
  }

  /** Steps and renewed settings can add to them while the job runs. */
  get #secrets(): Secrets {
    return this.#run.secrets ?? Secrets.NONE;
  }

  /** Keeps the store's secret settings out of the jobs, events and schedules that the job makes. */
  #masking<Service extends object>(service: Service): Service {
    return this.#run.settings ? maskingCalls(service, () => this.#run.settings!) : service;
  }

  get #store(): StoreServices {
    return (this.#services ??= this.#surroundings.forTenant(
      this.#tenantId,
      this.#controls.requester(this.#run),
    ));
  }
}
