import { finalError, StepError, StoreJobsError } from '../../contract/errors.js';
import type { KeptUndo, StepKind, StepOptions } from '../../contract/steps.js';
import { resultOf } from '../../queue/job-steps.js';
import { show } from '../../support/text.js';
import { startTimer } from '../../support/time.js';
import { abortReasons } from '../interruption.js';
import { type Outcome, RELEASED } from '../outcome.js';
import { type Lingering, lingerMsAfter, type RunTime, stayMs } from './lingering.js';
import { OpenWaits } from './open-waits.js';
import { StepAttempt, type WorkEnding } from './step-attempt.js';
import type { StepCall, StepHost } from './step-host.js';
import { secretsOfEvent } from './step-secrets.js';
import type { Receipt, StoredStep } from './step-store.js';
import { Turns } from './turns.js';

const MOST_STEPS = 10_000;

/** Starts a step that has no outcome yet, or goes on with one that an earlier run began. */
export type Begin = (call: StepCall, no: number, stored: StoredStep | undefined) => Promise<void>;

/** The error for a misuse of steps, which no later attempt would mend. */
export function invalidStep(message: string): StoreJobsError {
  return finalError('invalid_step', message);
}

/** The steps of one run of a job: answers finished ones from storage, starts the others, and parks the job when all wait. */
export class StepRun {
  readonly turns = new Turns(
    () => this.review(),
    () => this.host.job.catchUp?.(),
  );
  readonly waits: OpenWaits;
  /** The attempts at work that are under way. */
  readonly attempts = new Set<StepAttempt>();
  /** In the order of their turns. */
  readonly stored = new Map<string, StoredStep & { rank: number }>();
  /** The names that this run has used. */
  readonly names = new Set<string>();
  /** The length of all the results that the job has. */
  resultLength = 0;
  /** The store's time at its last answer. */
  now = 0;
  lingering: Lingering = { ms: 0, deaths: 0 };
  /** The latest error of a step that is to be tried again, as JSON. */
  retryError = '';
  /** Resolves when the stored steps have been read. */
  opening: Promise<void> | undefined;
  protected readonly unanswered = new Set<StepCall>();
  /** Once set, no further work starts. */
  protected isStopping = false;
  private thrown: { error: unknown } | undefined;
  private isUnwinding = false;
  private isGivingWay = false;
  private lastNo = 0;
  private stepCount = 0;
  private busy = 0;
  /** How many readings of answers are under way or asked for. */
  private collections = 0;
  private activeAt = 0;
  /** When the job's timeout began to count, which may be long before its first step. */
  private readonly beganAt: number;
  private parkedAt: number | undefined;
  private isReviewing = false;
  private lingerTimer: NodeJS.Timeout | undefined;

  constructor(readonly host: StepHost) {
    this.beganAt = host.job.since ?? performance.now();
    this.waits = new OpenWaits(() => this.collectSoon());
    if (host.job.meta?.steps !== undefined) this.opening = this.track(this.open());
  }

  get mayStartWork(): boolean {
    return !this.isStopping && this.host.job.abortReason === undefined;
  }

  /** Whether the job has been parked, and nothing has been heard of its code since. */
  get isParked(): boolean {
    return this.parkedAt !== undefined;
  }

  /** The promise never settles if the run ends first. */
  call<Result>(name: string, kind: StepKind, begin: Begin, holdsTransaction = false): Promise<Result> {
    const outer = StepAttempt.around(this.host.job);
    if (outer !== undefined) {
      throw invalidStep(
        `The step ${show(name)} was called inside the step ${show(outer)}. Call one after the other.`,
      );
    }
    if (this.names.has(name)) {
      throw invalidStep(
        `The step name ${show(name)} is used twice in one run. In a loop, put the item's id in the name.`,
      );
    }
    this.names.add(name);
    const promise = new Promise<unknown>((resolve, rejectOpenly) => {
      // A job may await a step long after it has failed, and that is no forgotten promise.
      const reject = (error: unknown) => {
        queueMicrotask(() => void promise.catch(() => {}));
        rejectOpenly(error);
      };
      const call = { name, kind, holdsTransaction, resolve, reject };
      this.unanswered.add(call);
      if (this.opening) void this.opening.then(() => this.take(call, begin));
      else this.take(call, begin);
    });
    return promise as Promise<Result>;
  }

  /** Told the options of each `step.run` before the call itself. */
  noteOptions(_name: string, _options: StepOptions): void {}

  /** Only a run that undoes has a use for it. */
  keepUndo(_name: string, _kept: KeptUndo): void {}

  /** Leaves a call waiting. Its answer may have been collected while the wait was being stored. */
  addWait(call: StepCall, wakeAt: number): void {
    if (typeof this.stored.get(call.name)?.turn === 'number') return this.answerFromStorage(call);
    this.waits.add({ call, wakeAt }, this.now);
    if (call.kind === 'sleep' && wakeAt <= this.now) this.collectSoon();
  }

  /** Keeps the job from parking or ending until the work has. A failure of it is the job's. */
  async track(work: Promise<unknown>): Promise<void> {
    this.busy += 1;
    try {
      await work;
    } catch (error) {
      this.host.end({ error });
    }
    this.busy -= 1;
    this.review();
  }

  /** Lets the job park while the tracked caller waits for the promise. */
  async idleUntil(promise: Promise<void>): Promise<void> {
    this.busy -= 1;
    this.review();
    await promise;
    this.busy += 1;
  }

  /** Whether a write was made. If not, the run ends. */
  accepts({ fence, now }: Receipt): boolean {
    this.now = Math.max(this.now, now);
    if (fence === 'cancelled') this.host.job.abort(abortReasons.cancelled());
    if (fence === 'held' || fence === 'cancelled') return true;
    this.host.job.abort(abortReasons.presumedDead());
    this.leave(RELEASED);
    return false;
  }

  /** Gives the job the outcome of a step. */
  answer(call: StepCall, step: Pick<StoredStep, 'kind' | 'state' | 'result' | 'data' | 'error'>): void {
    if (this.host.job.isOver) return;
    this.unanswered.delete(call);
    this.activeAt = performance.now();
    if (step.kind === 'event') this.host.job.addSecrets(secretsOfEvent(step, this.host.job));
    if (step.state === 'failed') call.reject(new StepError(call.name, step.error!));
    else call.resolve(resultOf(step));
  }

  /** Rejects a call that has made no step. */
  refuse(call: StepCall, error: unknown): void {
    this.unanswered.delete(call);
    call.reject(error);
  }

  /** Rejects a call so that the transaction around it rolls back. Whatever the job does about that, it does no more steps. */
  unwind(call: StepCall): void {
    this.isStopping = this.isUnwinding = true;
    const message = `The step ${show(call.name)} cannot go on in this transaction. The job will be run again.`;
    call.reject(new StoreJobsError('job_interrupted', message));
  }

  /** Starts no further work, and hands the job back once the work that is under way has ended. */
  giveWay(): void {
    this.isStopping = this.isGivingWay = true;
  }

  /** The job's own code has ended. After an error, the work that is under way is awaited, so that it can be undone. */
  executed(ending: WorkEnding): void {
    if (this.host.job.isOver) return this.noteLateCall();
    this.isStopping = true;
    if (this.isUnwinding) return this.review();
    if ('value' in ending) return this.host.end(ending);
    this.thrown ??= ending;
    this.review();
  }

  aborted(reason: StoreJobsError): void {
    for (const attempt of this.attempts) attempt.abort(reason);
    this.review();
  }

  /** Reads what has answered the job's waits. One reading is under way at a time. */
  collectSoon(): void {
    if (this.collections === 2) return;
    if ((this.collections += 1) === 1) void this.track(this.collectAll());
  }

  private async collectAll(): Promise<void> {
    for (await this.opening; this.collections > 0 && this.mayStartWork; this.collections -= 1)
      await this.collect();
  }

  private async collect(): Promise<void> {
    const reserved = this.turns.reserve();
    try {
      const receipt = await this.host.store.collect(reserved.turn);
      if (!this.accepts(receipt)) return;
      this.remember(receipt.steps);
      for (const { name } of receipt.steps) {
        const call = this.waits.remove(name);
        if (call) this.answerFromStorage(call);
      }
      this.waits.passTime(receipt.now);
    } finally {
      this.turns.fill(reserved);
    }
  }

  /** The run is over, however that came about. */
  close(): void {
    this.isStopping = true;
    this.waits.stop();
    clearTimeout(this.lingerTimer);
    if (this.attempts.size > 0)
      this.aborted(new StoreJobsError('job_interrupted', 'The job has ended without this step.'));
    for (const call of this.unanswered) if (call.holdsTransaction) this.unwind(call);
  }

  /** Ends the run without its code, which is left waiting for ever. */
  leave(outcome: Outcome): void {
    this.host.end({ outcome });
  }

  /** The job was busy with something that is no step when it was parked. Left there, it would never reach its next step, or its end. */
  noteLateCall(): void {
    if (this.parkedAt !== undefined)
      this.host.store.linger(lingerMsAfter(performance.now() - this.parkedAt, this.runTime));
    this.parkedAt = undefined;
  }

  /** The process that the parked job's code was in has gone, so that code can make no late call. */
  noteCutOff(): void {
    if (this.isParked) this.host.store.cutOff?.();
    this.parkedAt = undefined;
  }

  protected take(call: StepCall, begin: Begin): void {
    if (this.host.job.isOver) return this.takeLate(call);
    this.activeAt = performance.now();
    const stored = this.stored.get(call.name);
    const isBegun = stored !== undefined && stored.state !== 'reset';
    if (isBegun && stored.kind !== call.kind) {
      const message = `The step ${show(call.name)} began as "${stored.kind}", and is now "${call.kind}". Give it a new name.`;
      return this.refuse(call, invalidStep(message));
    }
    if (isBegun && stored.turn !== null) return this.answerFromStorage(call);
    if (!this.mayStartWork) return this.review();
    if (stored === undefined && (this.stepCount += 1) > MOST_STEPS) {
      return this.refuse(
        call,
        invalidStep(`A job may have at most ${MOST_STEPS} steps. Give the rest to other jobs.`),
      );
    }
    void this.track(begin(call, isBegun ? stored.no : (this.lastNo += 1), stored));
  }

  protected answerFromStorage(call: StepCall): void {
    const stored = this.stored.get(call.name)!;
    this.turns.add(stored.turn!, stored.rank, () => this.answer(call, stored));
  }

  /** Nothing is under way, and the job has had its chance to call another step. */
  protected rest(): void {
    const { abortReason } = this.host.job;
    if (this.thrown) return this.host.end(this.thrown);
    if (abortReason) return this.unanswered.size > 0 ? this.host.end({ error: abortReason }) : undefined;
    if (this.isGivingWay) return this.leave({ ...RELEASED, detail: this.retryError });
    if (this.waits.isEmpty || !this.hasLingered(stayMs(this.lingering, this.runTime))) return;
    this.parkedAt = this.isUnwinding ? undefined : this.activeAt;
    this.leave({ ...this.waits.parking(), detail: this.retryError });
  }

  /** Whether the job has been quiet for this long. If not, it is looked at again when it has. */
  protected hasLingered(ms: number): boolean {
    const leftMs = this.activeAt + ms - performance.now();
    clearTimeout(this.lingerTimer);
    if (leftMs > 0) this.lingerTimer = startTimer(() => this.review(), leftMs);
    return leftMs <= 0;
  }

  protected review(): void {
    const { job } = this.host;
    const isQuiet = () => this.busy === 0 && this.turns.isEmpty && !job.isOver;
    if (this.isReviewing || !isQuiet() || (this.unanswered.size === 0 && !this.isStopping)) return;
    this.isReviewing = true;
    const { activeAt } = this;
    const look = () => {
      this.isReviewing = false;
      if (activeAt !== this.activeAt) this.review();
      else if (isQuiet()) this.rest();
    };
    setImmediate(() => (job.catchUp ? void job.catchUp().then(look, look) : look()));
  }

  protected get runTime(): RunTime {
    const { job, settings } = this.host;
    const timeoutMs = job.served.loaded.plugin.timeoutMs ?? settings.timeoutMs;
    return { timeoutMs, usedMs: this.activeAt - this.beganAt };
  }

  private takeLate(call: StepCall): void {
    this.noteLateCall();
    if (call.holdsTransaction) this.unwind(call);
  }

  private async open(): Promise<void> {
    const receipt = await this.host.store.collect(null);
    if (this.accepts(receipt)) this.remember(receipt.steps);
    this.stepCount = this.stored.size;
    this.opening = undefined;
  }

  private remember(steps: readonly StoredStep[]): void {
    steps.forEach((step, rank) => {
      this.turns.last = Math.max(this.turns.last, step.turn ?? 0);
      this.lastNo = Math.max(this.lastNo, step.no);
      this.resultLength += step.result?.length ?? 0;
      if (step.kind === 'linger') this.lingering = { ms: Number(step.result), deaths: step.attempts };
      else this.stored.set(step.name, { ...step, rank });
    });
  }
}
