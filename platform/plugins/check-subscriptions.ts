import { DEFAULT_EXCHANGE } from '../contract/events.js';
import { isName, isRoutingKey, NAME_RULE, ROUTING_KEY_RULE } from '../support/event-names.js';
import { expect, isRecord, joined, must, optional, type Rule, unknownSettings } from './member-checks.js';

const ROUTING_KEY = must(ROUTING_KEY_RULE, isRoutingKey);
const ON_FAILURE = optional(
  must('"continue" or "hold"', (value) => value === 'continue' || value === 'hold'),
);

const FORMS: Readonly<Record<string, Rule>> = {
  topic: ROUTING_KEY,
  direct: ROUTING_KEY,
  fanout: must('true', (value) => value === true),
  allHeaders: headersProblem,
  anyHeaders: (member, value) =>
    headersProblem(member, value) ??
    expect(member, value, 'at least one header, or it could never match', Object.keys(value!).length > 0),
};

function headersProblem(member: string, value: unknown): string | undefined {
  const isPlain = isRecord(value) && Object.prototype.toString.call(value) === '[object Object]';
  if (!isPlain) return expect(member, value, "an object such as { format: 'pdf' }", false);
  return joined(
    ...Object.entries(value).map(([name, wanted]) => {
      if (name.startsWith('x-')) return `${member}.${name} cannot be matched: routing ignores "x-" headers`;
      return (
        expect(`a header in ${member}`, name, NAME_RULE, isName(name)) ??
        ROUTING_KEY(`${member}.${name}`, wanted)
      );
    }),
  );
}

/** What is wrong with one subscription, if anything is. */
export function subscriptionProblem(member: string, value: unknown): string | undefined {
  const problem = filterProblem(member, value, ['orderBy', 'onFailure']);
  if (problem !== undefined) return problem;
  const { orderBy, onFailure } = value as Record<string, unknown>;
  if (orderBy === undefined) return onFailure === undefined ? undefined : `${member}.onFailure needs orderBy`;
  return joined(
    expect(`${member}.orderBy`, orderBy, 'the name of a data field', isName(orderBy)),
    ON_FAILURE(`${member}.onFailure`, onFailure),
  );
}

/** What is wrong with the part of a subscription that chooses events, if anything is. It may also have the `others`. */
export function filterProblem(
  member: string,
  value: unknown,
  others: readonly string[] = [],
): string | undefined {
  if (!isRecord(value)) return expect(member, value, "an object such as { topic: 'order.*.paid' }", false);
  const names = Object.keys(FORMS);
  const unknown = joined(...unknownSettings(member, value, ['exchange', ...names, ...others]));
  if (unknown) return unknown;

  const [form, ...more] = names.filter((name) => value[name] !== undefined);
  if (form === undefined || more.length > 0) return `${member} must have exactly one of ${names.join(', ')}`;
  const { exchange = DEFAULT_EXCHANGE } = value;
  if (form !== 'topic' && exchange === DEFAULT_EXCHANGE) {
    return `${member} must name an exchange of its own: the default one is a topic exchange`;
  }
  return joined(
    expect(`${member}.exchange`, exchange, NAME_RULE, isName(exchange)),
    FORMS[form]!(`${member}.${form}`, value[form]),
  );
}

/** What is wrong with a job's `subscriptions`, if anything is. Having none is fine. */
export function subscriptionsProblem(value: unknown, runsInProcess: boolean): string | undefined {
  if (value === undefined) return undefined;
  if (!Array.isArray(value)) {
    return expect('subscriptions', value, "a list such as [{ topic: 'order.*.paid' }]", false);
  }
  if (runsInProcess && value.length > 0) {
    return 'subscriptions need the queue, so supportedContext must be JobContext.Service';
  }
  return joined(...Array.from(value, (each, index) => subscriptionProblem(`subscriptions[${index}]`, each)));
}
