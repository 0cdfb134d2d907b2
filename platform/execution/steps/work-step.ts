import type { Knex } from 'knex';
import { isStoreJobsError, StoreJobsError } from '../../contract/errors.js';
import type { StepContext, StepOptions } from '../../contract/steps.js';
import { show } from '../../support/text.js';
import { storableResult } from '../storable.js';
import type { StepAttempt } from './step-attempt.js';
import type { StepCall } from './step-host.js';
import type { StepRun } from './step-run.js';
import type { Receipt, StepWrite, StoredStep } from './step-store.js';
import type { Turn } from './turns.js';
import { failureOf, isCutShort, newAttempt, perform } from './work.js';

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

  constructor(
    private readonly run: StepRun,
    private readonly call: StepCall,
    private readonly no: number,
    private readonly work: (context: StepContext) => unknown,
    private readonly options: StepOptions,
  ) {}

  async begin(stored: StoredStep | undefined): Promise<void> {
    const { run, call, options } = this;
    const id = { name: call.name, round: stored?.round ?? 0, isUndo: false };
    let used = (stored?.attempts ?? 0) - (stored?.state === 'running' ? 1 : 0);
    if (stored?.state === 'retrying' && stored.wakeAt! > run.now && !(await this.pause(stored.wakeAt!)))
      return;
    if (options.transaction && !run.accepts(await run.host.store.prepareForTransaction())) return;

    while (run.mayStartWork) {
      const attempt = newAttempt(run, id, used + 1);
      this.startedAt = performance.now();
      try {
        return await this.succeed(attempt);
      } catch (thrown) {
        if (this.turn) run.turns.fill(this.turn);
        if (thrown === CUT_SHORT) break;
        if (options.transaction && isStoreJobsError(thrown, 'job_lost'))
          return void run.accepts({ fence: 'lost', now: 0 });
        const { error, attempts, delayMs } = failureOf(run, attempt, thrown, options.retry);
        const detail = JSON.stringify(error);
        if (delayMs === undefined) {
          const receipt = await run.host.store.write(this.final('failed', attempts, detail));
          return this.give(receipt, {
            state: 'failed',
            result: null,
            error: JSON.parse(detail) as typeof error,
          });
        }
        const receipt = await run.host.store.write({
          ...this.progress('retrying', attempts, detail),
          delayMs,
        });
        if (!run.accepts(receipt)) return;
        used = attempts;
        run.retryError = detail;
        if ((delayMs > 0 || call.holdsTransaction) && !(await this.pause(receipt.now + delayMs))) return;
      }
    }
  }

  /** Makes one attempt and stores its result, or throws what the work threw. */
  private async succeed(attempt: StepAttempt): Promise<void> {
    const { store } = this.run.host;
    const { transaction } = this.options;
    let write!: StepWrite;
    const workIn = async (open: Knex.Transaction) => {
      attempt.transaction = open;
      return store.writeIn(open, (write = await this.attempt(attempt)));
    };
    let receipt: Receipt;
    if (transaction === undefined) {
      receipt = await store.write((write = await this.showingItRun(attempt)));
    } else if (isOpenTransaction(transaction)) {
      receipt = await workIn(transaction);
      this.holdUntilEnded(transaction);
    } else {
      receipt = await transaction.transaction(workIn);
    }
    this.give(receipt, { state: 'succeeded', result: write.detail || null, error: null });
  }

  private async showingItRun(attempt: StepAttempt): Promise<StepWrite> {
    let showing: Promise<unknown> | undefined;
    const show = () => {
      const writing = this.run.host.store.write(this.progress('running', attempt.attempt, ''));
      showing = writing.then(
        (receipt) => this.run.accepts(receipt),
        () => {},
      );
    };
    const timer = setTimeout(show, SHOWN_AFTER_MS);
    try {
      return await this.attempt(attempt);
    } finally {
      clearTimeout(timer);
      if (showing) await showing;
    }
  }

  private async attempt(attempt: StepAttempt): Promise<StepWrite> {
    const ending = await perform(this.run, attempt, this.work, this.options);
    const isUndoable = this.options.undo !== undefined;
    if (isCutShort(this.run, attempt, ending, isUndoable)) throw CUT_SHORT;
    if ('error' in ending) throw ending.error;
    return { ...this.final('succeeded', attempt.attempt, this.storable(ending.value)), isUndoable };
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
      return json;
    }
    const message = `The step ${show(this.call.name)} did its work, but its result cannot be kept. ${problem}`;
    throw Object.assign(new StoreJobsError('data_too_large', message), { retryable: false });
  }

  private progress(state: StepWrite['state'], attempts: number, detail: string): StepWrite {
    return {
      name: this.call.name,
      no: this.no,
      state,
      attempts,
      detail,
      ranMs: performance.now() - this.startedAt,
    };
  }

  private final(state: 'succeeded' | 'failed', attempts: number, detail: string): StepWrite {
    this.turn = this.run.turns.reserve();
    return { ...this.progress(state, attempts, detail), turn: this.turn.turn };
  }

  private give(receipt: Receipt, outcome: Pick<StoredStep, 'state' | 'result' | 'error'>): void {
    const { run, call } = this;
    if (run.accepts(receipt))
      run.turns.fill(this.turn!, () => run.answer(call, { kind: 'run', data: null, ...outcome }));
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

  /** The job does not park with the transaction open. After a rollback the step has not happened, so its name is free. */
  private holdUntilEnded(transaction: Knex.Transaction): void {
    let outermost = transaction;
    while (outermost.parentTransaction) outermost = outermost.parentTransaction;
    transaction.executionPromise.catch(() => this.run.names.delete(this.call.name));
    void this.run.track(outermost.executionPromise.catch(() => this.run.names.delete(this.call.name)));
  }
}
