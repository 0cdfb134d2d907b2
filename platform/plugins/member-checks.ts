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
