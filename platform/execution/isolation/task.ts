import { AsyncResource } from 'node:async_hooks';
import { StoreJobsError } from '../../contract/errors.js';
import type { Secrets } from '../../support/secrets.js';
import { abortReasons, type Limits } from '../interruption.js';
import { LazyJobData, type Run } from '../job-data.js';
import { type CrossingError, describeForGuest } from './crossing-errors.js';
import { FileRelay } from './crossing-files.js';
import { type Death, inFull } from './guest-process.js';
import { callJobData } from './job-calls.js';
import { Link, type LinkMessage } from './link.js';
import type { RunOrder } from './protocol.js';
import { StepRelay } from './step-relay.js';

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

/** The guest that a task has been sent to, as the task needs it. */
export interface TaskPlace {
  isListening(): boolean;
  post(message: LinkMessage): void;
  /** The job's steps have ended the run, whether or not its code has ended. */
  over(): void;
}

function orderFor(type: GuestType, jobData: LazyJobData, fromVersion: number | undefined): RunOrder {
  const { data, jobId, tenantId, attempt } = jobData;
  const { runAt, meta, settings } = LazyJobData.runOf(jobData);
  const order = {
    jobTypeId: type.id,
    data,
    jobId,
    tenantId,
    attempt,
    runAt,
    fromVersion,
    ...(settings && { settings: settings.values }),
  };
  if (!meta) return order;
  const { event, parent, context, scheduledAt } = jobData;
  return { ...order, runAt: scheduledAt.getTime(), spent: meta.spent, event, parent, context };
}

/** One attempt at an isolated job, on the node: what its guest may do, its clock, and how it ends. */
export class Task {
  readonly result: Promise<unknown>;
  readonly run: Run;
  /** A {@link RunOrder} as JSON. It is made at once, so that data which middleware has spoilt fails only this job. */
  readonly order: string;
  /** Doubles each time that the task is taken back, so that it starts however slow the machine is. */
  patienceMs = FIRST_PATIENCE_MS;
  /** The `machineTime` after which its guest will not start it. */
  startBy = 0;
  hasStarted = false;
  /** How long it has run, without the time during which other code blocked its process. */
  usedMs = 0;
  /** Where it was last sent. */
  place: TaskPlace | undefined = undefined;
  isOver = false;
  /** Made at its first call of `step`. From then on it stays in its guest until the run is over, to do the undoing. */
  steps: StepRelay | undefined = undefined;
  private files: FileRelay | undefined = undefined;
  private hasCodeEnded = false;
  private abortedAtMs: number | undefined = undefined;
  private ownLink: Link | undefined = undefined;
  /** The guest's calls run in what the host's middleware has set up around this attempt. */
  private readonly context = new AsyncResource('storejobs.task');
  private resolve!: (result: unknown) => void;
  private reject!: (error: unknown) => void;

  /** With `fromVersion`, it only upgrades the job's data. */
  constructor(
    readonly type: GuestType,
    readonly jobData: LazyJobData,
    fromVersion?: number,
  ) {
    this.run = LazyJobData.runOf(jobData);
    this.order = JSON.stringify(orderFor(type, jobData, fromVersion));
    this.result = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    if (this.run.meta?.steps !== undefined && fromVersion === undefined) this.followSteps();
  }

  get isParked(): boolean {
    return !this.hasCodeEnded && this.run.stepRun?.isParked === true;
  }

  get secrets(): Secrets {
    return LazyJobData.secretsOf(this.jobData);
  }

  get tenantId(): string {
    return this.jobData.tenantId;
  }

  /** The same for each attempt at a job, and for each run of an in-process one. */
  get key(): number | string {
    return this.run.id ?? `${this.type.id} ${this.tenantId}`;
  }

  get link(): Link {
    return (this.ownLink ??= new Link({
      isListening: () => this.place?.isListening() ?? false,
      post: (message) => this.place?.post(message),
      serve: (path, args) => this.serve(path, args),
      describeError: describeForGuest,
    }));
  }

  /** `work` is the number of the step's work that the message comes from, if any. */
  receive(message: LinkMessage, work: number): void {
    (this.steps?.contextOf(work) ?? this.context).runInAsyncScope(() => this.link.receive(message));
  }

  /** Aborts a run that has outlasted its timeout. Gives the reason once, when the guest is to hear of any abort. */
  newAbortReason(): StoreJobsError | undefined {
    const { run, type } = this;
    if (this.abortedAtMs !== undefined) return undefined;
    if (this.usedMs >= type.limits.timeoutMs) run.abort(abortReasons.timedOut(type.limits.timeoutMs));
    if (run.abortReason) this.abortedAtMs = this.usedMs;
    return run.abortReason;
  }

  /** The end that its process deserves, if the job or one of its steps has ignored its signal for the grace time. */
  overrun(isBlocking: boolean): Death | undefined {
    const graceMs = Math.min(this.type.limits.abortGraceMs, isBlocking ? BLOCKING_GRACE_MS : Infinity);
    if (this.abortedAtMs !== undefined && this.usedMs - this.abortedAtMs > graceMs) {
      return { how: 'was killed, because the job ignored its signal' };
    }
    const cause = this.steps?.ignoredTimeout(graceMs);
    return cause && { how: 'was killed, because a step ignored its signal', code: 'step_timed_out', cause };
  }

  returned(json: string, tookSignal: boolean): void {
    // Whether a job could have known of its abort decides how much of its work counts as done.
    if (tookSignal && this.run.abortReason) this.run.takeSignal();
    this.hasCodeEnded = true;
    this.resolve(json === '' ? undefined : JSON.parse(json));
  }

  threw(error: CrossingError): void {
    this.hasCodeEnded = true;
    this.reject(this.link.revive(error));
  }

  fail(error: StoreJobsError): void {
    this.reject(error);
    this.ownLink?.close(error);
  }

  /** Ends the attempt as one that nobody knows the progress of. Unless it was aborted before, it is not counted. */
  interrupt(reason = abortReasons.guestEnded()): void {
    this.run.abort(reason);
    this.ownLink?.close(reason);
    this.returned('', true);
  }

  /** Ends the attempt as the one that is to blame for the end of its process. */
  blame(death: Death): void {
    const { code, cause } = death;
    const reason = this.run.abortReason;
    const message = `The job's process ${inFull(death).replace(/\.$/, '')}.`;
    if (reason === undefined) {
      return this.fail(new StoreJobsError(code ?? 'job_crashed', message, cause ? { cause } : undefined));
    }
    // The engine stores the reason for the abort, whatever the job goes on to do.
    if (reason.code === 'job_timed_out') reason.message += ` ${message}`;
    this.interrupt();
  }

  private serve(path: readonly string[], args: unknown[]): unknown {
    if (path[0] === 'step' && this.steps === undefined) {
      this.steps = new StepRelay(this);
      if (this.run.meta?.steps === undefined) this.followSteps();
    }
    if (path[0] === 'step' && path[1] === 'run') return this.steps!.run(this.jobData.step, args);
    if (path[0] === 'step' && path[1] === 'keepUndo') return this.steps!.keepUndo(this.jobData.step, args);
    if (path[0] === 'files') return (this.files ??= new FileRelay(this.jobData)).serve(path[1], args);
    return callJobData(this.jobData, this.type.services, path, args);
  }

  private followSteps(): void {
    const catchUp = async () => {
      // The answer that was just given is sent first. The guest answers this call when it has done all it can with that.
      await new Promise(setImmediate);
      if (this.steps && !this.isOver) await this.link.call([], []).catch(() => {});
    };
    LazyJobData.setCatchUp(this.jobData, catchUp);
    LazyJobData.whenOver(this.jobData, () => {
      this.isOver = true;
      this.place?.over();
    });
  }
}
