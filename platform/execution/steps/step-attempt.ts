import { AsyncLocalStorage } from 'node:async_hooks';
import { hash } from 'node:crypto';
import type { Knex } from 'knex';
import { finalError, type StoreJobsError } from '../../contract/errors.js';
import type { StepContext } from '../../contract/steps.js';
import { show } from '../../support/text.js';
import { abandonedError, abortReasons, Interruption, type Limits } from '../interruption.js';

/** An AsyncLocalStorage slows every promise in the process a little, so it is turned off this long after its last use. */
const IDLE_MS = 1000;

const enclosing = new AsyncLocalStorage<StepAttempt>();
let working = 0;
let wasUsed = false;
let idleTimer: NodeJS.Timeout | undefined;

function turnOffIfIdle(): void {
  if (working === 0 && !wasUsed) {
    enclosing.disable();
    clearInterval(idleTimer);
    idleTimer = undefined;
  }
  wasUsed = false;
}

/** What a piece of work returned or threw. */
export type WorkEnding = { readonly value: unknown } | { readonly error: unknown };

/** Names a step's work, or its undo, among all that any job does. */
export interface WorkId {
  readonly job: {
    readonly tenantId: string;
    readonly id: number;
    readonly served: { readonly loaded: { readonly id: string } };
  };
  readonly name: string;
  readonly round: number;
  readonly isUndo: boolean;
}

/** What the work gets. Its members are made on request, and reading `signal` counts as having taken it. */
class LazyContext implements StepContext {
  readonly #of: StepAttempt;

  constructor(of: StepAttempt) {
    this.#of = of;
  }

  get idempotencyKey() {
    const { job, name, round, isUndo } = this.#of.id;
    return hash(
      'sha256',
      JSON.stringify([job.tenantId, job.served.loaded.id, job.id, name, round, isUndo]),
    ).slice(0, 32);
  }

  get signal() {
    return this.#of.signal;
  }

  get attempt() {
    return this.#of.attempt;
  }

  get transaction() {
    if (this.#of.transaction) return this.#of.transaction;
    const message = `The step ${show(this.#of.id.name)} has no transaction here. Only the work of a step with the option "transaction" has one.`;
    throw finalError('invalid_step', message);
  }
}

/** One attempt at a step's work, or at its undo. */
export class StepAttempt extends Interruption {
  transaction: Knex.Transaction | undefined = undefined;
  isWorking = false;
  private timeout: StoreJobsError | undefined = undefined;

  constructor(
    readonly id: WorkId,
    readonly attempt: number,
  ) {
    super();
  }

  /** The step of this job whose work the caller is part of, if any. */
  static around(job: WorkId['job']): string | undefined {
    const attempt = enclosing.getStore();
    return attempt?.isWorking && attempt.id.job === job ? attempt.id.name : undefined;
  }

  /** As with a job, work that outlasts its timeout has failed, and is given up if it also outlasts the grace time. */
  async run(
    work: (context: StepContext) => unknown,
    limits: Limits,
    underWay: Set<StepAttempt>,
  ): Promise<WorkEnding> {
    underWay.add(this);
    this.isWorking = true;
    working += 1;
    wasUsed = true;
    idleTimer ??= setInterval(turnOffIfIdle, IDLE_MS).unref();
    try {
      const start = () => enclosing.run(this, () => Promise.resolve(work(new LazyContext(this))));
      return {
        value: await (limits.timeoutMs === Infinity ? start() : this.within(limits, async () => start())),
      };
    } catch (error) {
      return { error };
    } finally {
      underWay.delete(this);
      this.isWorking = false;
      working -= 1;
    }
  }

  protected override timedOut(timeoutMs: number): StoreJobsError {
    this.timeout = abortReasons.stepTimedOut(this.id, timeoutMs);
    return this.timeout;
  }

  private async within(limits: Limits, start: () => Promise<unknown>): Promise<unknown> {
    let running!: Promise<unknown>;
    const hasEnded = await this.supervise(() => (running = start()), limits, { keepsProcessAlive: true });
    if (hasEnded) return this.timeout ? Promise.reject(this.timeout) : running;
    throw abandonedError(this.abortReason!, limits.abortGraceMs);
  }
}
