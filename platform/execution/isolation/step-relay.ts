import { AsyncResource } from 'node:async_hooks';
import { RetryLaterError, type StoreJobsError } from '../../contract/errors.js';
import type { KeptUndo, StepContext, StepOptions, Steps } from '../../contract/steps.js';
import { isNumber, isRecord } from '../../plugins/member-checks.js';
import { LONGEST_DELAY_MS } from '../../support/time.js';
import { abortReasons } from '../interruption.js';
import { delayAskedFor } from './crossing-errors.js';
import type { Link } from './link.js';
import { ASKED_IN_GUEST, type WorkAnswer, type WorkOrder } from './protocol.js';

/** A guest's `work` or `undo`, as the node calls it. */
type GuestWork = (order: WorkOrder, earlierResult?: unknown) => Promise<WorkAnswer>;

/** One attempt at a step's work or undo that is under way in the guest. */
interface Work {
  /** What the step's middleware has set up, and what tells a step that it is inside another. */
  readonly context: AsyncResource;
  readonly timeout: AbortController;
  /** By the task's clock. */
  readonly deadlineMs: number;
  readonly timedOut: () => StoreJobsError;
}

/** The timeout in a step's options, if it has a valid one. */
function limitOf(options: unknown): number {
  const ms = isRecord(options) && options['timeoutMs'];
  return isNumber(ms) && ms >= 1 && ms <= LONGEST_DELAY_MS ? ms : Infinity;
}

/**
 * Connects a guest's `step.run` to the job's real steps, which stay in charge and call back for the work. A step's
 * timeout goes by the task's clock, so that no step times out because another job blocked the process.
 */
export class StepRelay {
  private readonly works = new Map<number, Work>();
  private lastNo = 0;

  constructor(private readonly task: { readonly link: Link; readonly usedMs: number }) {}

  run(steps: Steps, [name, work, given]: unknown[]): Promise<unknown> {
    const relayed = (context: StepContext) =>
      this.perform(work as GuestWork, context, { name: String(name), isUndo: false }, limitOf(given));
    return steps.run(
      name as string,
      (typeof work === 'function' ? relayed : work) as typeof relayed,
      this.relayedOptions(name, given) as StepOptions,
    );
  }

  keepUndo(steps: Steps, [name, given]: unknown[]): Promise<void> {
    return steps.keepUndo(name as string, this.relayedOptions(name, given) as KeptUndo);
  }

  /** The context of the work that has this number, while it is under way. */
  contextOf(no: number): AsyncResource | undefined {
    return this.works.get(no)?.context;
  }

  /** Aborts the work that has outlasted its timeout. Gives the reason of any that has outlasted the grace time too. */
  ignoredTimeout(graceMs: number): StoreJobsError | undefined {
    const { usedMs } = this.task;
    for (const { deadlineMs, timeout, timedOut } of this.works.values()) {
      if (usedMs >= deadlineMs && !timeout.signal.aborted) timeout.abort(timedOut());
      else if (usedMs > deadlineMs + graceMs) return timeout.signal.reason as StoreJobsError;
    }
    return undefined;
  }

  /** Anything that is not as it should be is passed on as it is, for the steps to refuse in their own words. */
  private relayedOptions(name: unknown, given: unknown): unknown {
    if (!isRecord(given)) return given;
    const options = { ...given };
    const { undo, retry } = given;
    const limitMs = limitOf(given);
    if (limitMs < Infinity) delete options['timeoutMs'];
    if (isRecord(retry) && retry['delayMs'] === ASKED_IN_GUEST)
      options['retry'] = { ...retry, delayMs: delayAskedFor };
    if (typeof undo === 'function') {
      options['undo'] = (result: unknown, context: StepContext) =>
        this.perform(undo as GuestWork, context, { name: String(name), isUndo: true }, limitMs, result);
    }
    return options;
  }

  private async perform(
    work: GuestWork,
    context: StepContext,
    step: { name: string; isUndo: boolean },
    limitMs: number,
    earlierResult?: unknown,
  ): Promise<unknown> {
    const { link, usedMs } = this.task;
    // The process has died during an earlier undo. This one has not been tried, so it is to use no attempt.
    if (link.isClosed) throw new RetryLaterError(0);
    const no = ++this.lastNo;
    const timeout = new AbortController();
    this.works.set(no, {
      context: new AsyncResource('storejobs.work'),
      timeout,
      deadlineMs: usedMs + limitMs,
      timedOut: () => abortReasons.stepTimedOut(step, limitMs),
    });
    try {
      const { idempotencyKey, attempt } = context;
      const takeSignals: WorkOrder['takeSignals'] = (receive) => receive(context.signal, timeout.signal);
      const answer = await work({ no, idempotencyKey, attempt, takeSignals }, earlierResult);
      timeout.signal.throwIfAborted();
      if ('error' in answer) throw link.revive(answer.error);
      return answer.json === '' ? undefined : JSON.parse(answer.json);
    } finally {
      this.works.delete(no);
    }
  }
}
