import { isDate } from 'node:util/types';
import type { Dictionary } from '../../contract/dictionary.js';
import { StoreJobsError } from '../../contract/errors.js';
import type {
  InvokeOptions,
  KeptUndo,
  StepOptions,
  Steps,
  WaitOptions,
  WantedEvent,
} from '../../contract/steps.js';
import { retryProblem } from '../../plugins/check-plugin.js';
import { filterProblem } from '../../plugins/check-subscriptions.js';
import { jobTypeIdOf } from '../../plugins/find-plugins.js';
import { isRecord } from '../../plugins/member-checks.js';
import { checkStepName } from '../../queue/job-steps.js';
import { badOption, checkDuration, checkInstant, checkOptionNames } from '../../support/checks.js';
import { Secrets } from '../../support/secrets.js';
import { show, storableText } from '../../support/text.js';
import { LONGEST_DELAY_MS } from '../../support/time.js';
import { type Begin, invalidStep, type StepRun } from './step-run.js';
import { LONGEST_WAIT_MS, type WaitRequest } from './step-store.js';
import { isOpenTransaction, WorkStep } from './work-step.js';

const MAX_QUESTION_LENGTH = 2000;
const MOST_WANTED = 100;
const MAX_WANTED_LENGTH = 20_000;
const RUN_OPTIONS = ['retry', 'timeoutMs', 'undo', 'transaction'];
const INVOKE_OPTIONS = [
  'runAt',
  'runAtLocal',
  'delayMs',
  'priority',
  'key',
  'onDuplicate',
  'orderKey',
  'onFailure',
];

function checkRunOptions(options: StepOptions): void {
  checkOptionNames(options, RUN_OPTIONS);
  const { retry, timeoutMs, undo, transaction } = options;
  const problem = retryProblem(retry);
  if (problem) throw new StoreJobsError('invalid_option', `A step's ${problem}.`);
  if (timeoutMs !== undefined && timeoutMs !== Infinity)
    checkDuration('timeoutMs', timeoutMs, 1, LONGEST_DELAY_MS);
  if (undo !== undefined && typeof undo !== 'function') throw badOption('undo', 'a function', undo);
  if (transaction !== undefined && typeof transaction?.transaction !== 'function') {
    throw badOption('transaction', 'Knex, or an open Knex transaction', transaction);
  }
}

function checkWanted(given: unknown, option: string): WantedEvent {
  const { match = {}, ...subscription } = isRecord(given) ? given : {};
  const problem = filterProblem(option, isRecord(given) ? subscription : given);
  if (problem) throw new StoreJobsError('invalid_option', `A step's ${problem}.`);
  if (!isRecord(match)) throw badOption(`${option}.match`, 'an object such as { orderId }', match);
  // An undefined value is refused: passed over, it would let any order's event answer this one's wait.
  const fields = Object.entries(match).map(([name, value]) => {
    if (typeof value !== 'string')
      throw badOption(`${option}.match.${name}`, 'a string, as data fields are', value);
    return [storableText(name, Infinity), storableText(value, Infinity)];
  });
  return JSON.parse(
    JSON.stringify({ ...subscription, ...(fields.length > 0 && { match: Object.fromEntries(fields) }) }),
  ) as WantedEvent;
}

function checkAllWanted(given: unknown): WantedEvent[] {
  if (Array.isArray(given) && (given.length === 0 || given.length > MOST_WANTED)) {
    throw badOption('wanted', `a subscription, or a list of 1 to ${MOST_WANTED}`, given);
  }
  const wanted = Array.isArray(given)
    ? Array.from(given, (each, index) => checkWanted(each, `wanted[${index}]`))
    : [checkWanted(given, 'wanted')];
  if (JSON.stringify(wanted).length <= MAX_WANTED_LENGTH) return wanted;
  throw badOption('wanted', `at most ${MAX_WANTED_LENGTH} characters as JSON`, given);
}

function timeoutOf({ timeoutMs = LONGEST_WAIT_MS }: WaitOptions): number {
  return Math.ceil(checkDuration('timeoutMs', timeoutMs, 0, LONGEST_WAIT_MS));
}

function beginWait(run: StepRun, request: WaitRequest): Begin {
  return async (call, no, stored) => {
    // An invoked job has no timeout, so its caller merely looks again after the longest wait.
    let wakeAt = request.kind === 'invoke' ? run.now + LONGEST_WAIT_MS : stored?.wakeAt;
    if (stored?.state !== 'waiting') {
      try {
        const receipt = await run.host.store.begin({
          ...request,
          name: call.name,
          no,
          beganAfter: run.turns.given,
        });
        if (!run.accepts(receipt)) return;
        wakeAt = receipt.wakeAt;
        if (wakeAt > receipt.now + LONGEST_WAIT_MS)
          throw invalidStep(`The step ${show(call.name)} would sleep for more than a year.`);
      } catch (error) {
        return run.refuse(call, error);
      }
    }
    run.addWait(call, wakeAt!);
  };
}

/** A mistake in the arguments rejects the call, and no later attempt of the job would mend it. */
function checked<Arguments extends unknown[], Result>(call: (...args: Arguments) => Promise<Result>) {
  return (...args: Arguments): Promise<Result> => {
    try {
      return call(...args);
    } catch (error) {
      return Promise.reject(Object.assign(error as Error, { retryable: false }));
    }
  };
}

/** What a job gets as `step`. It checks each call, and hands it to the run. */
export function stepCalls(run: StepRun): Steps {
  const { job } = run.host;
  const wait = <Result>(name: string, request: WaitRequest) =>
    run.call<Result>(checkStepName('name', name), request.kind, beginWait(run, request));

  return {
    run: checked((name, work, given) => {
      checkStepName('name', name);
      if (typeof work !== 'function') throw badOption('work', 'a function', work);
      const options = (given ?? {}) as StepOptions;
      if (given !== undefined) checkRunOptions(options);
      run.noteOptions(name, options);
      const begin: Begin = (call, no, stored) => new WorkStep(run, call, no, work, options).begin(stored);
      return run.call(name, 'run', begin, isOpenTransaction(options.transaction));
    }),

    keepUndo: checked((name, kept) => {
      checkStepName('name', name);
      checkOptionNames(kept, ['undo', 'retry', 'timeoutMs']);
      if (kept.undo === undefined) throw badOption('undo', 'a function', undefined);
      checkRunOptions(kept as KeptUndo);
      run.keepUndo(name, kept as KeptUndo);
      return Promise.resolve();
    }),

    sleep: checked((name, until) => {
      if (isDate(until)) return wait(name, { kind: 'sleep', until: checkInstant('until', until) });
      // A time that is worked out from the clock may have passed.
      const ms = typeof until === 'number' && until < 0 ? 0 : until;
      return wait(name, { kind: 'sleep', delay: Math.ceil(checkDuration('until', ms, 0, LONGEST_WAIT_MS)) });
    }),

    waitForEvent: checked((name, wanted, options = {}) => {
      checkOptionNames(options, ['timeoutMs']);
      const asked = { wanted: checkAllWanted(wanted), afterEvent: job.meta?.event };
      return wait(name, { kind: 'event', delay: timeoutOf(options), asked });
    }),

    waitForApproval: checked((name, options) => {
      checkOptionNames(options, ['question', 'timeoutMs']);
      const { question } = options;
      if (typeof question !== 'string' || question.trim() === '' || question.length > MAX_QUESTION_LENGTH) {
        throw badOption('question', `text of 1 to ${MAX_QUESTION_LENGTH} characters`, question);
      }
      const asked = { question: storableText(job.secrets.mask(question), Infinity) };
      return wait(name, { kind: 'approval', delay: timeoutOf(options), asked });
    }),

    invoke: checked((name: string, other: unknown, data: unknown = {}, options: InvokeOptions = {}) => {
      checkOptionNames(options, INVOKE_OPTIONS);
      if (options.orderKey !== undefined && options.orderKey === job.meta?.order) {
        throw invalidStep(
          `The step ${show(name)} invokes a job with its own ordering key, which could never have its turn.`,
        );
      }
      if (options.key !== undefined && options.key === job.meta?.key && isOwnType(other, job.served.loaded)) {
        throw invalidStep(
          `The step ${show(name)} invokes its own type with its own key, which could never start.`,
        );
      }
      if (isRecord(data))
        job.addSecrets(Secrets.of(data as Dictionary, run.host.store.secretFieldsOf(other)));
      const invocation = { job: other, data, options };
      return wait(name, { kind: 'invoke', delay: LONGEST_WAIT_MS, asked: { key: options.key }, invocation });
    }) as Steps['invoke'],
  };
}

function isOwnType(ref: unknown, { id, name }: StepRun['host']['job']['served']['loaded']): boolean {
  return ref === name || jobTypeIdOf(ref) === id;
}
