import type { Dictionary } from '../contract/dictionary.js';
import type { Decision, WantedEvent } from '../contract/steps.js';
import { EventChecker } from '../events/publisher.js';
import { LONGEST_WAIT_MS } from '../execution/steps/step-store.js';
import type { DataChecker } from '../queue/data-checker.js';
import type { JobMeta } from '../queue/job-meta.js';
import { decodeData } from '../queue/large-data.js';
import { badOption, checkDuration } from '../support/checks.js';
import { LONGEST_DELAY_MS } from '../support/time.js';
import { decisionJson } from '../workflows/steps/decide.js';
import { isSubscribed, type TestEvent } from './event-meta.js';

/** What the world does while a job's steps run. Time moves on by itself whenever they all wait. */
export interface StepScript {
  /** Events for `step.waitForEvent`. Each is published `afterMs` after the job was scheduled, by default at once. */
  events?: readonly (TestEvent & { data?: Dictionary; afterMs?: number })[];
  /** Answers for `step.waitForApproval`, by the step's name. Each comes `afterMs` after the question. */
  approvals?: Readonly<Record<string, Omit<Decision, 'by'> & { by?: string; afterMs?: number }>>;
  /** Stand-ins for the jobs of `step.invoke`, by the step's name. */
  invoked?: Readonly<Record<string, (data: Dictionary) => unknown>>;
  /** Cancels the job when it begins to wait in the step of this name. */
  cancelAt?: string;
  /** Runs the job from the top again after every step, as a crash at that moment would. */
  replay?: boolean;
}

export const SCRIPT_OPTIONS = ['events', 'approvals', 'invoked', 'cancelAt', 'replay'];

/** An event of a script, as it would be stored. */
export interface ScriptedEvent {
  readonly at: number;
  readonly meta: JobMeta;
  readonly data: string;
  answers(wanted: WantedEvent): boolean;
}

/** The script's events, in the order of their times. */
export function scriptedEvents(
  { events = [] }: StepScript,
  start: number,
  checker: DataChecker,
): ScriptedEvent[] {
  if (!Array.isArray(events)) throw badOption('events', 'a list', events);
  const checked = (events as NonNullable<StepScript['events']>).map(
    ({ routingKey: key, data = {}, afterMs = 0, ...options }, index) => {
      const event = new EventChecker(checker).check('', key, data, options);
      const { exchange, routingKey, json } = event;
      const fields = decodeData(json.data);
      return {
        at: start + checkDuration('afterMs', afterMs, 0, LONGEST_DELAY_MS),
        meta: { event: index + 2, exchange, routingKey, headers: json.headers },
        data: json.data,
        answers: ({ match = {}, ...subscription }: WantedEvent) =>
          isSubscribed([subscription], event) &&
          Object.entries(match).every(([name, value]) => fields[name] === value),
      };
    },
  );
  return checked.sort((a, b) => a.at - b.at);
}

/** The script's answer to an approval, as it would be stored, and how long it takes. */
export function scriptedDecision({ approvals = {} }: StepScript, name: string) {
  if (!Object.hasOwn(approvals, name)) return undefined;
  const { afterMs = 0, by = 'tester', ...decision } = approvals[name]!;
  return {
    json: decisionJson({ ...decision, by }),
    afterMs: checkDuration('afterMs', afterMs, 0, LONGEST_WAIT_MS),
  };
}
