import { inspect } from 'node:util';

const MAX_SHOWN_LENGTH = 60;
const MAX_WORD_LENGTH = 100;

/** Undoes what keyboards and pasting add: full-width forms, invisible marks and extra white space. */
export function tidy(text: string): string {
  return text
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** A short input, such as a time or a name, tidied and in lower case. Anything else gives ''. */
export function tidyWord(value: unknown): string {
  return typeof value === 'string' && value.length <= MAX_WORD_LENGTH ? tidy(value).toLowerCase() : '';
}

/** Whether a field was left out or left empty. */
export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === 'string' && value.trim() === '');
}

/** Any input as short text, to quote in a message. */
export function show(value: unknown): string {
  const text = typeof value === 'string' ? value.trim() : inspect(value, { depth: 0, breakLength: Infinity });
  // Cutting between the halves of an emoji would leave text that PostgreSQL's JSON refuses.
  const start = text.slice(0, MAX_SHOWN_LENGTH).replace(/[\p{Cc}\p{Cs}]/gu, ' ');
  return text.length > MAX_SHOWN_LENGTH ? `${start}…` : start;
}

/** A whole number, given as one or as the digits that a form sends. Anything else gives `undefined`. */
export function wholeNumber(value: unknown): number | undefined {
  if (typeof value === 'number') return Number.isInteger(value) ? value : undefined;
  const digits = tidyWord(value);
  return /^\d+$/.test(digits) ? Number(digits) : undefined;
}
