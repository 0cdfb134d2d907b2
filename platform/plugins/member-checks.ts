import { messageOf } from '../contract/errors.js';
import { show } from '../support/text.js';

/** A plugin as it arrives: any member may be missing or hold anything. */
export type Unchecked = Readonly<Record<string, unknown>>;

/** Says what is wrong with one member, if anything is. */
export type Check = (plugin: Unchecked) => string | undefined;

/** Unless the value is right, says what it is and what it must be. */
export function expect(member: string, value: unknown, wanted: string, isRight: boolean): string | undefined {
  if (isRight) return undefined;
  return `${member} is ${value === undefined ? 'missing' : show(value)}: it must be ${wanted}`;
}

/** `expect`, for a whole number from 1 to `max`. */
export function expectCount(member: string, value: unknown, max: number): string | undefined {
  const isCount = isNumber(value) && Number.isInteger(value) && value >= 1 && value <= max;
  return expect(member, value, `a whole number from 1 to ${max.toLocaleString('en')}`, isCount);
}

/** `expect`, for a method. */
export function expectFunction(member: string, value: unknown): string | undefined {
  return expect(member, value, 'a function', typeof value === 'function');
}

/** A problem for each misspelt setting, which would otherwise be ignored in silence. */
export function unknownSettings(member: string, value: Unchecked, known: readonly string[]): string[] {
  const list = new Intl.ListFormat('en-GB').format(known);
  return Object.keys(value)
    .filter((key) => !known.includes(key))
    .map((key) => `${member}.${key} is unknown: the settings are ${list}`);
}

/** Says what is wrong with a value, if anything is. `member` is its name, such as `limits.rate`. */
export type Rule = (member: string, value: unknown) => string | undefined;

/** The rule that a value passes a test. `wanted` continues the words "it must be". */
export function must(wanted: string, isRight: (value: unknown) => boolean): Rule {
  return (member, value) => expect(member, value, wanted, isRight(value));
}

/** A rule that also lets the value be absent. */
export function optional(rule: Rule): Rule {
  return (member, value) => (value === undefined ? undefined : rule(member, value));
}

/** The rule for an object that has these settings and no others. */
export function settingsRule(wanted: string, rules: Readonly<Record<string, Rule>>): Rule {
  return (member, value) => {
    if (!isRecord(value)) return expect(member, value, wanted, false);
    const problems = Object.entries(rules).map(([name, rule]) => rule(`${member}.${name}`, value[name]));
    return joined(...problems, ...unknownSettings(member, value, Object.keys(rules)));
  };
}

export const DURATION = must('a number of milliseconds above 0', (value) => isNumber(value) && value > 0);
export const SOME_TEXT = must('some text', (value) => typeof value === 'string' && value.trim() !== '');
export const OPTIONAL_TEXT = optional(must('text', (value) => typeof value === 'string'));

/** The problems of one member's parts, as one. */
export function joined(...problems: (string | undefined)[]): string | undefined {
  return problems.filter(Boolean).join('; ') || undefined;
}

/** What a check throws, as a member's problem. */
export function thrownBy(member: string, check: () => unknown): string | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    return `${member} is not valid: ${messageOf(error)}`;
  }
}

/** Whether a value is an object other than an array. */
export function isRecord(value: unknown): value is Unchecked {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Whether a value is a finite number. */
export function isNumber(value: unknown): value is number {
  return Number.isFinite(value);
}
