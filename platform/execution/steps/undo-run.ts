import { StoreJobsError } from '../../contract/errors.js';
import type { KeptUndo, StepOptions } from '../../contract/steps.js';
import { resultOf } from '../../queue/job-steps.js';
import { show } from '../../support/text.js';
import { startTimer } from '../../support/time.js';
import { abandonedError } from '../interruption.js';
import { type Outcome, RELEASED } from '../outcome.js';
import { judgeStepSuccess } from '../verdict.js';
import { stayMs } from './lingering.js';
import { StepAttempt, type WorkEnding } from './step-attempt.js';
import type { StepCall, StepHost } from './step-host.js';
import { type Begin, StepRun } from './step-run.js';
import type { StoredStep } from './step-store.js';
import { failureOf, isCutShort, perform } from './work.js';

/** The job ends as it was going to before its steps were undone. */
const UNDONE: Outcome = { kind: 'failed', detail: '', delayMs: null };
/** How long a replay that has come to a halt is given to reach a step all the same. */
const PATIENCE_MS = 500;

/**
 * The run of a job that has failed or been cancelled. It replays the job only to learn the `undo` of each finished step, and
 * runs those, the last first. No step's work starts, and the replay stops as soon as all are known.
 */
export class UndoRun extends StepRun {
  private readonly options = new Map<string, StepOptions>();
  private readonly kept = new Map<string, KeptUndo>();
  /** The steps to undo whose results the replay has not been given. */
  private readonly unreached = new Set<string>();
  /** The steps that the job began after all those to undo, and that the replay has not called yet. */
  private readonly ahead = new Set<string>();
  private hasPassedOver = false;
  private replayEnding: WorkEnding | undefined;
  private onReplayed: (() => void) | undefined;
  private hasTriedUndo = false;
  private onTimeout: ((reason: StoreJobsError) => void) | undefined;

  constructor(host: StepHost) {
    super(host);
    this.isStopping = true;
    void this.track(this.opening!.then(() => this.undoAll()));
  }

  override noteOptions(name: string, options: StepOptions): void {
    this.options.set(name, options);
  }

  override keepUndo(name: string, kept: KeptUndo): void {
    this.kept.set(name, kept);
    this.reach(name);
  }

  override executed(ending: WorkEnding): void {
    this.replayEnding = ending;
    this.onReplayed?.();
  }

  override aborted(reason: StoreJobsError): void {
    super.aborted(reason);
    if (reason.code === 'job_timed_out') this.onTimeout?.(reason);
  }

  override answer(...given: Parameters<StepRun['answer']>): void {
    super.answer(...given);
    this.reach(given[0].name);
  }

  protected override take(call: StepCall, begin: Begin): void {
    if (this.host.job.isOver) return super.take(call, begin);
    if (this.unreached.size === 0) return;
    const isLater = this.ahead.delete(call.name);
    // Past the job's last step is code that it may never have run, and that no made-up result may lead into.
    if (isLater && this.ahead.size === 0 && this.hasPassedOver) return this.review();
    if (isLater && this.ahead.size > 0 && this.hasFailedEarly(call)) return this.passOver(call);
    super.take(call, begin);
  }

  /**
   * The replay has halted short of a step. Those that hold it up are passed over, but only while a later step of the
   * job is known to lie ahead.
   */
  protected override rest(): void {
    if (this.onReplayed === undefined || this.host.job.abortReason) return super.rest();
    if (this.unanswered.size === 0) return;
    // A step that the job had begun may only be waiting beside slow code, which will yet reach the others.
    const areAllAdded = [...this.unanswered].every(({ name }) => !this.stored.has(name));
    if (
      !(areAllAdded && this.ahead.size > 0) &&
      !this.hasLingered(Math.max(stayMs(this.lingering, this.runTime), PATIENCE_MS))
    )
      return;
    if (this.ahead.size === 0) return this.onReplayed();
    for (const call of this.unanswered) this.passOver(call);
  }

  /** The undos start when the job has taken the last result in, since one may use the variable that it is kept in. */
  private reach(name: string): void {
    if (this.unreached.delete(name) && this.unreached.size === 0)
      this.turns.fill(this.turns.reserve(), this.onReplayed);
  }

  /** Whether a deploy has put this step, which has failed, before one that is to be undone. */
  private hasFailedEarly({ name }: StepCall): boolean {
    const hasFailed = this.stored.get(name)!.state === 'failed';
    return hasFailed && [...this.unreached].some((other) => !this.names.has(other));
  }

  /** Answers with no result, which to a wait means that it has timed out. */
  private passOver(call: StepCall): void {
    this.hasPassedOver = true;
    this.answer(call, { kind: 'run', state: 'succeeded', result: null, data: null, error: null });
    this.review();
  }

  private async undoAll(): Promise<void> {
    if (this.opening) return;
    const steps = [...this.stored.values()].filter(({ state }) => state !== 'reset');
    const toUndo = steps.filter(({ undo }) => undo === 'pending').reverse();
    const lastNo = Math.max(...toUndo.map(({ no }) => no));
    for (const { name, no } of steps) if (no > lastNo) this.ahead.add(name);
    for (const { name } of toUndo) if (!this.kept.has(name)) this.unreached.add(name);
    if (this.unreached.size > 0 && this.replayEnding === undefined) {
      await this.idleUntil(new Promise((resolve) => (this.onReplayed = resolve)));
    }
    this.onReplayed = undefined;
    this.unreached.clear();
    for (const step of toUndo) if (!(await this.undo(step))) return;
    this.leave(UNDONE);
  }

  /**
   * False if the run ends here. The job's timeout counts only against the first undo of a run, which has had all of it.
   * The others go on in a new run, so that neither their number nor one that hangs keeps any from being tried.
   */
  private async undo(step: StoredStep): Promise<boolean> {
    const { job, store } = this.host;
    const { name, round } = step;
    if ((step.wakeAt ?? 0) > this.now) return this.park(step.wakeAt!, '');
    const isFirst = !this.hasTriedUndo;
    if (job.abortReason && isFirst) throw job.abortReason;
    if (job.abortReason) return this.goOnInNewRun();
    this.hasTriedUndo = true;

    const { undo, ...options } = this.kept.get(name) ?? this.options.get(name) ?? {};
    const attempt = new StepAttempt({ job, name, round, isUndo: true }, (step.undoAttempts ?? 0) + 1);
    let ending = undo
      ? await this.unlessHung(perform(this, attempt, (context) => undo(resultOf(step), context), options))
      : { error: this.notReached(name) };
    if (isCutShort(this, attempt, ending) && !('isHung' in ending)) {
      const reason = this.host.job.abortReason;
      if (!isFirst || reason?.code !== 'job_timed_out') return this.goOnInNewRun();
      ending = { error: reason };
    }
    if ('value' in ending) {
      judgeStepSuccess(job);
      return this.accepts(await store.writeUndo({ name, undo: 'done', attempts: attempt.attempt }));
    }

    const { attempts, delayMs, ...failure } = failureOf(this, attempt, ending.error, options.retry);
    const error = JSON.stringify(failure.error);
    const receipt = await store.writeUndo({
      name,
      undo: delayMs === undefined ? 'failed' : 'pending',
      attempts,
      delayMs,
      error,
    });
    return this.accepts(receipt) && (delayMs === undefined || this.park(receipt.now + delayMs, error));
  }

  /** Gives up on an undo that ignores the job's timeout, before the whole run would be. An isolated one is killed instead. */
  private async unlessHung(work: Promise<WorkEnding>): Promise<WorkEnding & { isHung?: true }> {
    if (this.host.job.catchUp) return work;
    let timer: NodeJS.Timeout | undefined;
    const hung = new Promise<{ error: unknown; isHung: true }>((resolve) => {
      this.onTimeout = (reason) => {
        const graceMs = this.host.settings.abortGraceMs / 2;
        timer ??= startTimer(
          () => resolve({ error: abandonedError(reason, graceMs), isHung: true }),
          graceMs,
        );
      };
    });
    try {
      return await Promise.race([work, hung]);
    } finally {
      this.onTimeout = undefined;
      clearTimeout(timer);
    }
  }

  private goOnInNewRun(): false {
    this.leave(RELEASED);
    return false;
  }

  private park(wakeAt: number, error: string): false {
    this.leave({ kind: 'parked:retry', detail: error, delayMs: wakeAt });
    return false;
  }

  private notReached(name: string): StoreJobsError {
    const why = this.options.has(name) ? 'gives it no "undo" any more' : 'no longer reaches it';
    const cause =
      this.replayEnding && 'error' in this.replayEnding ? { cause: this.replayEnding.error } : undefined;
    return new StoreJobsError(
      'invalid_step',
      `The step ${show(name)} cannot be undone: the job's code ${why}. Give its undo to step.keepUndo, at the top of the job.`,
      cause,
    );
  }
}
