import type { Dictionary } from '../contract/dictionary.js';
import type { ScheduleInfo } from '../contract/schedule-service.js';
import { MASK, Secrets } from './secrets.js';

/** The data with the values of its secret fields masked. */
export function maskData(data: Dictionary, secretFields: readonly string[]): Dictionary {
  return Object.fromEntries(
    Object.entries(data).map(([name, value]) => [name, secretFields.includes(name) ? MASK : value]),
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
