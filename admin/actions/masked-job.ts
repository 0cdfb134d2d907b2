import type { ErrorCause, Job } from '../../platform/contract/job.js';
import { maskData } from '../../platform/support/mask-data.js';
import { MASK, Secrets } from '../../platform/support/secrets.js';

/** Masks value by value: masking the JSON text could leave something that is no longer JSON. */
function maskResult(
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

/**
 * The job without its type's secrets or its event's, wherever it has repeated them. Its result is stored whole, and its
 * errors and log lines may have been stored before a field became secret.
 */
export function maskedJob(job: Job, type: { secretFields: readonly string[] }): Job {
  const secretFields = [...type.secretFields, ...job.eventSecretFields];
  if (secretFields.length === 0) return job;
  const secrets = Secrets.of(job.data, secretFields);
  const mask = <Text extends string | undefined>(text: Text) => text && secrets.mask(text);
  const maskError = ({ name, message, code }: ErrorCause) => ({
    name: mask(name),
    message: mask(message),
    code: mask(code),
  });
  return {
    ...job,
    data: maskData(job.data, secretFields),
    result: maskResult(job.result, secretFields, mask),
    error: mask(job.error),
    errors: job.errors.map((error) => ({
      ...error,
      ...maskError(error),
      stack: mask(error.stack),
      causes: error.causes.map(maskError),
    })),
    progress: job.progress && { ...job.progress, message: mask(job.progress.message) },
    logs: job.logs.map((line) => ({ ...line, message: mask(line.message) })),
    key: mask(job.key),
    orderKey: mask(job.orderKey),
  };
}
