import { hash } from 'node:crypto';

/** What an idempotency key looks like. */
export const KEY_SCHEMA = { type: 'string', minLength: 1, maxLength: 255, pattern: '^[ -~]*$' };

/** One spelling for each JSON value. A string is given by its length, as escaping it would take far longer. */
function canonical(value: unknown): string {
  if (typeof value === 'string') return `${value.length}"${value}`;
  if (typeof value !== 'object' || value === null) return `${JSON.stringify(value)};`;
  if (Array.isArray(value)) return `[${value.map(canonical).join('')}]`;
  const fields = value as Record<string, unknown>;
  const names = Object.keys(fields).sort();
  return `{${names.map((name) => canonical(name) + canonical(fields[name])).join('')}}`;
}

/** Tells requests apart. The order of their fields and the white space between them make no difference. */
export function fingerprintOf(operation: string, id: string, input: unknown): string {
  // UTF-8 would make all halves of surrogate pairs alike.
  return hash('sha256', Buffer.from(canonical([operation, id, input]), 'utf16le'), 'base64url');
}
