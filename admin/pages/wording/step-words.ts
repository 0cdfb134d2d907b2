import type { JobStep, WantedEvent } from '../../../platform/contract/steps.js';
import type { StepWaitCause } from '../../../platform/contract/wait-reason.js';
import { storableText } from '../../../platform/support/text.js';
import type { Words } from './words.js';

/** A wait may name a hundred events, each with long values. */
const LONGEST_WANTED = 400;

function eventInWords(words: Words, wanted: WantedEvent): string {
  const key = 'topic' in wanted ? wanted.topic : 'direct' in wanted ? wanted.direct : undefined;
  const name = key ?? words.t('steps.onExchange', { name: wanted.exchange });
  const values = Object.entries(wanted.match ?? {}).map((pair) => pair.join(' = '));
  return values.length > 0 ? `${name} (${values.join(', ')})` : name;
}

function wantedInWords(words: Words, wanted: readonly WantedEvent[]): string {
  const events = wanted.map((each) => eventInWords(words, each));
  return storableText(words.list(events, 'disjunction'), LONGEST_WANTED);
}

/** Why a job that is parked in a step waits. */
export function stepWaitInWords(words: Words, cause: StepWaitCause): string {
  const text = words.t(`wait.${cause.reason}`, {
    step: cause.step,
    ...(cause.reason === 'invoke' ? { id: cause.jobId } : { time: words.moment(cause.until) }),
    ...(cause.reason === 'event' && { events: wantedInWords(words, cause.wanted) }),
  });
  return cause.otherSteps > 0 ? `${text} ${words.t('wait.otherSteps', { count: cause.otherSteps })}` : text;
}

/** What a step is for, beyond its name. */
export function purposeInWords(words: Words, { question, wanted }: JobStep): string | undefined {
  return question ?? (wanted && wantedInWords(words, wanted));
}

/** When a step goes on by itself, if it is going to. */
export function untilInWords(words: Words, { kind, state, until }: JobStep): string | undefined {
  const name = state !== 'waiting' ? 'nextAttempt' : kind === 'sleep' ? 'sleep' : 'givesUp';
  return until && words.t(`steps.until.${name}`, { time: words.moment(until) });
}
