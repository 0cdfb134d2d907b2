import { AsyncResource } from 'node:async_hooks';
import { StoreJobsError } from '../../contract/errors.js';
import { abortReasons, type Limits } from '../interruption.js';
import { LazyJobData, type Run } from '../job-data.js';
import { type CrossingError, describeForGuest } from './crossing-errors.js';
import { type Death, inFull } from './guest-process.js';
import { callJobData } from './job-calls.js';
import { Link, type LinkMessage } from './link.js';
import type { RunOrder } from './protocol.js';

/** A guest that has not started a task this soon is taken to be blocked, and another gets the task. */
const FIRST_PATIENCE_MS = 10;
/** A job that is blocking its process cannot hear its signal, so it gets no more grace than this. */
const BLOCKING_GRACE_MS = 1000;

/** An isolated job type, as its tasks need it. */
export interface GuestType {
  readonly id: string;
  readonly limits: Limits;
  readonly services: readonly string[];
  /** Of its latest runs. */
  averageMs: number;
}

/** One attempt at an isolated job, on the node: what its guest may do, its clock, and how it ends. */
export class Task {
  readonly result: Promise<unknown>;
  readonly run: Run;
  /** Doubles each time that the task is taken back, so that it starts however slow the machine is. */
  patienceMs = FIRST_PATIENCE_MS;
  /** The `machineTime` after which its guest will not start it. */
  startBy = 0;
  hasStarted = false;
  /** How long it has run, without the time during which other code blocked its process. */
  usedMs = 0;
  /** Reaches the guest that it was last sent to. */
  post: (message: LinkMessage) => void = () => {};
  private abortedAtMs: number | undefined = undefined;
  private ownLink: Link | undefined = undefined;
  /** The guest's calls run in what the host's middleware has set up around this attempt. */
  private readonly context = new AsyncResource('storejobs.task');
  private resolve!: (result: unknown) => void;
  private reject!: (error: unknown) => void;

  constructor(
    readonly type: GuestType,
    readonly jobData: LazyJobData,
  ) {
    this.run = LazyJobData.runOf(jobData);
    this.result = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
  }

  get tenantId(): string {
    return this.jobData.tenantId;
  }

  /** The same for each attempt at a job, and for each run of an in-process one. */
  get key(): number | string {
    return this.run.id ?? `${this.type.id} ${this.tenantId}`;
  }

  get order(): RunOrder {
    const { jobData } = this;
    const { data, jobId, tenantId, attempt } = jobData;
    const { runAt, meta } = this.run;
    const order = { jobTypeId: this.type.id, data, jobId, tenantId, attempt, runAt };
    if (meta === undefined) return order;
    return {
      ...order,
      spent: meta.spent,
      event: jobData.event,
      parent: jobData.parent,
      context: jobData.context,
    };
  }

  get link(): Link {
    return (this.ownLink ??= new Link({
      post: (message) => this.post(message),
      serve: (path, args) => callJobData(this.jobData, this.type.services, path, args),
      describeError: describeForGuest,
    }));
  }

  receive(message: LinkMessage): void {
    this.context.runInAsyncScope(() => this.link.receive(message));
  }

  /** Aborts a run that has outlasted its timeout. Gives the reason once, when the guest is to hear of any abort. */
  newAbortReason(): StoreJobsError | undefined {
    const { run, type } = this;
    if (this.abortedAtMs !== undefined) return undefined;
    if (this.usedMs >= type.limits.timeoutMs) run.abort(abortReasons.timedOut(type.limits.timeoutMs));
    if (run.abortReason) this.abortedAtMs = this.usedMs;
    return run.abortReason;
  }

  hasIgnoredAbort(isBlocking: boolean): boolean {
    const graceMs = Math.min(this.type.limits.abortGraceMs, isBlocking ? BLOCKING_GRACE_MS : Infinity);
    return this.abortedAtMs !== undefined && this.usedMs - this.abortedAtMs > graceMs;
  }

  returned(json: string, tookSignal: boolean): void {
    // Whether a job could have known of its abort decides how much of its work counts as done.
    if (tookSignal && this.run.abortReason) this.run.takeSignal();
    this.resolve(json === '' ? undefined : JSON.parse(json));
  }

  threw(error: CrossingError): void {
    this.reject(this.link.revive(error));
  }

  fail(error: StoreJobsError): void {
    this.ownLink?.abortSignals(error);
    this.reject(error);
  }

  /** Ends the attempt as one that nobody knows the progress of. Unless it was aborted before, it is not counted. */
  interrupt(reason = abortReasons.guestEnded()): void {
    this.run.abort(reason);
    this.ownLink?.abortSignals(reason);
    this.returned('', true);
  }

  /** Ends the attempt as the one that is to blame for the end of its process. */
  blame(death: Death): void {
    const { code, cause } = death;
    const reason = this.run.abortReason;
    const message = `The job's process ${inFull(death)}.`;
    if (reason === undefined) {
      return this.fail(new StoreJobsError(code ?? 'job_crashed', message, cause ? { cause } : undefined));
    }
    // The engine stores the reason for the abort, whatever the job goes on to do.
    if (reason.code === 'job_timed_out') reason.message += ` ${message}`;
    this.interrupt();
  }
}
