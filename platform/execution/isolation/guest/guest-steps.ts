import { finalError } from '../../../contract/errors.js';
import type { RetryPolicy } from '../../../contract/retry-policy.js';
import type { StepContext, StepOptions } from '../../../contract/steps.js';
import { isRecord } from '../../../plugins/member-checks.js';
import { ASKED_IN_GUEST, type WorkAnswer, type WorkOrder } from '../protocol.js';
import type { GuestRun } from './guest-run.js';

/** The node is told when the work takes its signal, since work that has not cannot have been cut short by it. */
function contextFor(run: GuestRun, { idempotencyKey, attempt, takeSignals }: WorkOrder): StepContext {
  let controller: AbortController | undefined;
  const follow = (...signals: AbortSignal[]) => {
    for (const signal of signals) {
      if (signal.aborted) controller!.abort(signal.reason);
      else signal.addEventListener('abort', () => controller!.abort(signal.reason));
    }
  };
  return {
    idempotencyKey,
    attempt,
    get signal() {
      if (controller === undefined) {
        controller = new AbortController();
        if (run.abortReason) controller.abort(run.abortReason);
        void takeSignals(follow);
      }
      return controller.signal;
    },
    get transaction(): never {
      const message =
        "An isolated plugin has no connection to the host's database, so its steps have no transaction.";
      throw finalError('needs_host', message);
    },
  };
}

/** Work as the node calls it: its result crosses as JSON, and its error with the wait before the next attempt. */
function callable(
  run: GuestRun,
  policy: RetryPolicy | undefined,
  work: (context: StepContext, earlierResult: unknown) => unknown,
) {
  return async (order: WorkOrder, earlierResult: unknown): Promise<WorkAnswer> => {
    try {
      return {
        json: run.toJson(await run.inWork(order.no, () => work(contextFor(run, order), earlierResult))),
      };
    } catch (thrown) {
      return { error: run.describeFailure(thrown, policy, order.attempt) };
    }
  };
}

/** The arguments of a call of `step`, in the form that the node's relay takes. Mistaken ones stay as they are. */
export function relayedArguments(run: GuestRun, method: string, args: unknown[]): unknown[] {
  if (method !== 'run' && method !== 'keepUndo') return args;
  const [name, work] = args;
  const given = args[method === 'run' ? 2 : 1];
  const options: Record<string, unknown> = { ...(isRecord(given) && given) };
  const { retry, undo } = options as StepOptions;
  const policy = retry?.delayMs === undefined ? run.plugin.retry : retry;
  if (typeof retry?.delayMs === 'function') options['retry'] = { ...retry, delayMs: ASKED_IN_GUEST };
  if (typeof undo === 'function') {
    options['undo'] = callable(run, policy, async (context, result) => {
      await undo(result, context);
    });
  }
  const relayedOptions = isRecord(given) ? options : given;
  if (method === 'keepUndo') return [name, relayedOptions];
  const relayed = typeof work === 'function' ? callable(run, policy, (context) => work(context)) : work;
  return [name, relayed, relayedOptions];
}
