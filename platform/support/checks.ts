import { isDate } from 'node:util/types';
import { DateTime } from 'luxon';
import { type ErrorCode, StoreJobsError } from '../contract/errors.js';
import { show } from './text.js';

const END_OF_TIME = Date.UTC(10_000, 0, 1);

/** The error for an option that is not what it must be. */
export function badOption(name: string, wanted: string, value: unknown, code: ErrorCode = 'invalid_option') {
  return new StoreJobsError(code, `"${name}" must be ${wanted}, not ${show(value)}.`);
}

/** The error for a store that does not exist. */
export function unknownTenant(id: unknown): StoreJobsError {
  return new StoreJobsError(
    'unknown_tenant',
    `There is no store ${show(id)}. Add it with tenants.add first.`,
  );
}

/** Refuses a misspelt option, which would otherwise be ignored in silence. */
export function checkOptionNames(
  options: unknown,
  known: readonly string[],
  code: ErrorCode = 'invalid_option',
) {
  if (typeof options !== 'object' || options === null || Array.isArray(options) || isDate(options)) {
    throw badOption('options', 'an object', options, code);
  }
  for (const name of Object.keys(options)) {
    if (known.includes(name)) continue;
    throw new StoreJobsError(code, `There is no option ${show(name)}. The options are ${known.join(', ')}.`);
  }
}

/** Returns the value if it is a whole number within the bounds. */
export function checkInteger(
  name: string,
  value: unknown,
  min: number,
  max: number,
  code?: ErrorCode,
): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
  throw badOption(name, `a whole number from ${min} to ${max}`, value, code);
}

/** Returns the value if it is a length of time within the bounds. */
export function checkDuration(
  name: string,
  value: unknown,
  min: number,
  max: number,
  code?: ErrorCode,
): number {
  if (typeof value === 'number' && value >= min && value <= max) return value;
  throw badOption(name, `a number of milliseconds from ${min} to ${max}`, value, code);
}

/** Reads a time as milliseconds since the epoch. Text without an offset is refused: it could be in any zone. */
export function checkInstant(name: string, value: unknown): number {
  let instant = NaN;
  if (isDate(value)) instant = value.getTime();
  if (typeof value === 'string') {
    const text = value.trim().toUpperCase().replace(' ', 'T');
    if (/T.*(Z|[+-]\d\d(:?\d\d)?)$/.test(text)) instant = DateTime.fromISO(text).toMillis();
  }
  if (instant >= 0 && instant < END_OF_TIME) return instant;
  const wanted =
    'a valid Date, or text with an offset such as 2030-01-31T09:00+01:00, in the years 1970 to 9999';
  throw badOption(name, wanted, value);
}
