import type { Dictionary } from '../contract/dictionary.js';
import type { ScheduleInfo } from '../contract/schedule-service.js';
import { MASK, Secrets } from './secrets.js';

/** The data with the values of its secret fields masked. */
export function maskData(data: Dictionary, secretFields: readonly string[]): Dictionary {
  return Object.fromEntries(
    Object.entries(data).map(([name, value]) => [name, secretFields.includes(name) ? MASK : value]),
  );
}

/** Masks value by value: masking the JSON text could leave something that is no longer JSON. */
export function maskResult(
  value: unknown,
  secretFields: readonly string[],
  mask: (text: string) => string,
): unknown {
  if (typeof value === 'string') return mask(value);
  if (typeof value === 'number') return mask(String(value)).includes(MASK) ? MASK : value;
  if (typeof value !== 'object' || value === null) return value;
  const inner = (each: unknown) => maskResult(each, secretFields, mask);
  if (Array.isArray(value)) return value.map(inner);
  return Object.fromEntries(
    Object.entries(value).map(([name, each]) => [
      mask(name),
      secretFields.includes(name) ? MASK : inner(each),
    ]),
  );
}

/** The schedule without its secrets, in its data or in its last error. */
export function maskedSchedule(info: ScheduleInfo): ScheduleInfo {
  const { data, secretFields, lastError } = info;
  return {
    ...info,
    data: maskData(data, secretFields),
    lastError: lastError && Secrets.of(data, secretFields).mask(lastError),
  };
}
