import { inspect } from 'node:util';

/** Text as PostgreSQL can hold it: no NUL, no half of a surrogate pair, and at most `maxLength` long. */
export function storableText(text: string, maxLength: number): string {
  const capped = text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;
  return capped.replace(/[\0\p{Surrogate}]/gu, '\ufffd');
}

/** Whether a value can serve as a name or an id: some text, not too long, with no control characters. */
export function isLabel(value: unknown, maxLength: number): value is string {
  return (
    typeof value === 'string' &&
    value.length <= maxLength &&
    value.trim() !== '' &&
    !/[\p{Cc}\p{Surrogate}]/u.test(value)
  );
}

/** A short picture of a caller's value, for an error message. */
export function show(value: unknown): string {
  return inspect(value, { depth: 0, maxStringLength: 80, maxArrayLength: 5, breakLength: Infinity });
}

/** The number behind an id, or `undefined` for anything that cannot be one of our ids. */
export function parseId(id: unknown): number | undefined {
  return typeof id === 'string' && /^[1-9]\d{0,14}$/.test(id) ? Number(id) : undefined;
}

/** Whether a value is a UUID in its usual form, in either letter case. */
export function isUuid(value: unknown): value is string {
  return typeof value === 'string' && /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(value);
}
