import type { ErrorCause, Job } from '../../platform/contract/job.js';
import { maskData, maskResult } from '../../platform/support/mask-data.js';
import { Secrets } from '../../platform/support/secrets.js';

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
    steps: job.steps.map((step) => ({
      ...step,
      result: maskResult(step.result, secretFields, mask),
      error: mask(step.error),
      question: mask(step.question),
      wanted: maskResult(step.wanted, secretFields, mask) as typeof step.wanted,
    })),
    key: mask(job.key),
    orderKey: mask(job.orderKey),
  };
}
