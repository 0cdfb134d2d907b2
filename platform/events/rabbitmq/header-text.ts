import { isUtf8 } from 'node:buffer';
import { StoreJobsError } from '../../contract/errors.js';
import { show } from '../../support/text.js';
import type { Decimal, Typed } from './exact-headers.js';

/** From this number on, several whole numbers share one 32-bit float. */
const FLOAT_ROUNDS_FROM = 2 ** 24;

/** A header's value with its AMQP type, or with its JavaScript type if it came without one. */
function typed(header: unknown): Typed {
  const hasType = typeof header === 'object' && header !== null && '!' in header;
  return hasType ? (header as Typed) : { '!': typeof header, value: header };
}

/** A decimal header as text. Its digits are a signed integer, though amqplib reads them as unsigned. */
function decimalText({ places, digits }: Decimal): string {
  const signed = digits | 0;
  const text = String(Math.abs(signed)).padStart(places + 1, '0');
  const point = text.length - places;
  return `${signed < 0 ? '-' : ''}${text.slice(0, point)}${places > 0 ? '.' : ''}${text.slice(point)}`;
}

/** Whether a header's AMQP type is a timestamp. */
export function isTimestamp(header: unknown): boolean {
  return typed(header)['!'] === 'timestamp';
}

/** Whether a header is an integer that amqplib has read as a JavaScript number, and is too large for one. */
export function mayBeRounded(header: unknown): boolean {
  const { '!': type, value } = typed(header);
  return type !== 'float' && type !== 'double' && Number.isInteger(value) && !Number.isSafeInteger(value);
}

/** A header's value as text, or `undefined` for a table, a list or a void. Throws rather than round a number. */
export function headerText(name: string, header: unknown): string | undefined {
  const { '!': type, value } = typed(header);
  if (type === 'decimal') return decimalText(value as Decimal);
  if (Buffer.isBuffer(value)) return value.toString();
  if (typeof value === 'object') return undefined;
  if (mayBeRounded(header)) {
    throw new StoreJobsError(
      'invalid_data',
      `The header ${show(name)} holds a number that is too large to be read exactly. Send it as text.`,
    );
  }
  return String(value as string | number | bigint | boolean);
}

/** Whether a header's text can only be what its sender meant, as the id of a store must be. */
export function isUnambiguous(header: unknown): boolean {
  const { '!': type, value } = typed(header);
  switch (type) {
    case 'double':
      return Number.isSafeInteger(value);
    // A number that came without its type may have been a float.
    case 'number':
    case 'float':
      return Number.isInteger(value) && Math.abs(value as number) < FLOAT_ROUNDS_FROM;
    // Clients disagree on what the highest bit means.
    case 'decimal':
      return (value as Decimal).digits < 2 ** 31;
    case 'object':
      return Buffer.isBuffer(value) && isUtf8(value);
    default:
      return type !== 'table';
  }
}
