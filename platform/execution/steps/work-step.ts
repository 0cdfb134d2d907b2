import type { Knex } from 'knex';
import { finalError, isStoreJobsError } from '../../contract/errors.js';
import type { StepContext, StepOptions } from '../../contract/steps.js';
import type { StoredError } from '../../queue/stored-error.js';
import { show } from '../../support/text.js';
import { storableResult } from '../storable.js';
import { judgeStepSuccess } from '../verdict.js';
import { StepAttempt, type WorkEnding } from './step-attempt.js';
import type { StepCall } from './step-host.js';
import type { StepRun } from './step-run.js';
import type { Receipt, StepWrite, StoredStep } from './step-store.js';
import type { Turn } from './turns.js';
import { failureOf, isCutShort, perform } from './work.js';

/** A step is stored as running only once it has taken this long, so that a quick one costs one write. */
const SHOWN_AFTER_MS = 250;
/** Each wake reads all of a job's results. */
const MOST_RESULT_LENGTH = 50_000_000;

/** Thrown through the step's transaction, so that it rolls back. */
const CUT_SHORT = new Error('The step was cut short.');

/** Whether the option `transaction` is an open transaction, as opposed to Knex itself. */
export function isOpenTransaction(value: StepOptions['transaction']): value is Knex.Transaction {
  return value?.isTransaction === true;
}

/** One call of `step.run`: its attempts, until one succeeds or the last has failed. */
export class WorkStep {
  private startedAt = 0;
  private turn: Turn | undefined;
  /** Set if its work stands although the step fails, so that it must be undone like one that has succeeded. */
  private hasLostResult = false;

  constructor(
    private readonly run: StepRun,
    private readonly call: StepCall,
    private readonly no: number,
    private readonly work: (context: StepContext) => unknown,
    private readonly options: StepOptions,
  ) {}

  async begin(stored: StoredStep | undefined): Promise<void> {
    const { run, call, options } = this;
    let used = (stored?.attempts ?? 0) - (stored?.state === 'running' ? 1 : 0);
    if (stored?.state === 'retrying' && stored.wakeAt! > run.now && !(await this.pause(stored.wakeAt!)))
      return;
    if (options.transaction && !run.accepts(await run.host.store.prepareForTransaction())) return;

    while (run.mayStartWork) {
      const attempt = new StepAttempt(
        { job: run.host.job, name: call.name, round: stored?.round ?? 0, isUndo: false },
        used + 1,
      );
      this.startedAt = performance.now();
      try {
        return await (options.transaction
          ? this.succeedIn(options.transaction, attempt)
          : this.succeed(attempt));
      } catch (thrown) {
        if (this.turn) run.turns.fill(this.turn);
        if (thrown === CUT_SHORT) break;
        if (options.transaction && isStoreJobsError(thrown, 'job_lost'))
          return void run.accepts({ fence: 'lost', now: 0 });
        const { error, attempts, delayMs, isHeld } = failureOf(run, attempt, thrown, options.retry);
        const detail = JSON.stringify(error);
        const write = this.report(delayMs === undefined ? 'failed' : 'retrying', attempts, detail, delayMs);
        const receipt = await run.host.store.write(write);
        if (delayMs === undefined) return this.give(receipt, write);
        if (!run.accepts(receipt)) return;
        used = attempts;
        run.retryError = detail;
        if (isHeld) return this.giveWay();
        if ((delayMs > 0 || call.holdsTransaction) && !(await this.pause(receipt.now + delayMs))) return;
      }
    }
  }

  /** Makes one attempt and stores its result, or throws what the work threw. */
  private async succeed(attempt: StepAttempt): Promise<void> {
    const { run } = this;
    let showing: Promise<unknown> | undefined;
    const timer = setTimeout(() => void (showing = this.showRunning(attempt)), SHOWN_AFTER_MS);
    const ending = await perform(run, attempt, this.work, this.options);
    clearTimeout(timer);
    if (showing) await showing;
    const write = this.success(attempt, ending);
    this.give(await run.host.store.write(write), write);
  }

  /** {@link succeed}, in a transaction. That may keep to one snapshot, so the step is not stored as running beside it. */
  private async succeedIn(given: Knex | Knex.Transaction, attempt: StepAttempt): Promise<void> {
    let write!: StepWrite;
    const workIn = async (transaction: Knex.Transaction) => {
      attempt.transaction = transaction;
      write = this.success(attempt, await perform(this.run, attempt, this.work, this.options));
      return this.run.host.store.writeIn(transaction, write);
    };
    const receipt = await (isOpenTransaction(given) ? workIn(given) : given.transaction(workIn));
    if (isOpenTransaction(given)) this.holdUntilEnded(given);
    this.give(receipt, write);
  }

  private showRunning({ attempt }: StepAttempt): Promise<unknown> {
    const writing = this.run.host.store.write(this.report('running', attempt, ''));
    return writing.then(
      (receipt) => this.run.accepts(receipt),
      () => {},
    );
  }

  private success(attempt: StepAttempt, ending: WorkEnding): StepWrite {
    if (isCutShort(this.run, attempt, ending, this.options.undo !== undefined)) throw CUT_SHORT;
    if ('error' in ending) throw ending.error;
    judgeStepSuccess(this.run.host.job);
    return this.report('succeeded', attempt.attempt, this.storable(ending.value));
  }

  /** A result that cannot be kept fails the step for good. Its work is done, and another attempt would do it again. */
  private storable(result: unknown): string {
    const json = result === undefined ? '' : storableResult(result, this.run.host.settings.maxDataBytes);
    let problem: string | undefined;
    if (json.startsWith('{"$unstored":')) problem = (JSON.parse(json) as { $unstored: string }).$unstored;
    else if (this.run.resultLength + json.length > MOST_RESULT_LENGTH) {
      problem = `The results of a job's steps may take ${MOST_RESULT_LENGTH} characters in all.`;
    }
    if (problem === undefined) {
      this.run.resultLength += json.length;
      return this.run.host.job.settings?.maskJson(json) ?? json;
    }
    this.hasLostResult = this.options.transaction === undefined;
    const message = `The step ${show(this.call.name)} did its work, but its result cannot be kept. ${problem}`;
    throw finalError('data_too_large', message);
  }

  /** A step that has ended takes the next turn. */
  private report(state: StepWrite['state'], attempts: number, detail: string, delayMs?: number): StepWrite {
    this.turn = state === 'succeeded' || state === 'failed' ? this.run.turns.reserve() : undefined;
    return {
      name: this.call.name,
      no: this.no,
      state,
      attempts,
      detail,
      ranMs: Math.round(performance.now() - this.startedAt),
      turn: this.turn?.turn,
      delayMs,
      isUndoable: (state === 'succeeded' || this.hasLostResult) && this.options.undo !== undefined,
    };
  }

  private give(receipt: Receipt, { state, detail }: StepWrite): void {
    const { run, call } = this;
    const [result, error] =
      state === 'failed' ? [null, JSON.parse(detail) as StoredError] : [detail || null, null];
    if (run.accepts(receipt))
      run.turns.fill(this.turn!, () => run.answer(call, { kind: 'run', state, result, error, data: null }));
  }

  /** False if the step cannot go on in this run, because the next attempt needs a new transaction. */
  private async pause(wakeAt: number): Promise<boolean> {
    const { run, call } = this;
    if (!call.holdsTransaction) {
      await run.idleUntil(new Promise((resume) => run.waits.add({ call, wakeAt, resume }, run.now)));
      return true;
    }
    run.waits.add({ call, wakeAt }, run.now);
    run.unwind(call);
    this.holdUntilEnded(this.options.transaction as Knex.Transaction);
    return false;
  }

  /** Has the job go back to the queue, where its integration's hold applies. */
  private giveWay(): void {
    this.run.giveWay();
    if (!this.call.holdsTransaction) return;
    this.run.unwind(this.call);
    this.holdUntilEnded(this.options.transaction as Knex.Transaction);
  }

  /** The job does not park with the transaction open. After a rollback the step has not happened, so its name is free. */
  private holdUntilEnded(transaction: Knex.Transaction): void {
    let outermost = transaction;
    while (outermost.parentTransaction) outermost = outermost.parentTransaction;
    transaction.executionPromise.catch(() => this.run.names.delete(this.call.name));
    void this.run.track(outermost.executionPromise.catch(() => this.run.names.delete(this.call.name)));
  }
}
