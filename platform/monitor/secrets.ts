import type { Dictionary } from '../contract/plugin.js';
import type { ScheduleInfo } from '../contract/schedule-service.js';
import { MASK, maskSecrets } from '../support/secrets.js';

/** The data with the values of its secret fields masked. */
export function maskData(data: Dictionary, secretFields: readonly string[]): Dictionary {
  return Object.fromEntries(
    Object.entries(data).map(([name, value]) => [name, secretFields.includes(name) ? MASK : value]),
  );
}

/** Masks the data's secret values wherever a job has repeated them. */
export function maskText(text: string, data: Dictionary, secretFields: readonly string[]): string {
  return maskSecrets(
    text,
    secretFields.map((name) => data[name]),
  );
}

/** The schedule without its secrets, in its data or in its last error. */
export function maskedSchedule(info: ScheduleInfo): ScheduleInfo {
  const { data, secretFields, lastError } = info;
  return {
    ...info,
    data: maskData(data, secretFields),
    lastError: lastError && maskText(lastError, data, secretFields),
  };
}
