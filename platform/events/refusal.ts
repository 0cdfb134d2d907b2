import { type ErrorCode, isStoreJobsError } from '../contract/errors.js';

const FAULTS_OF_THE_EVENT: readonly ErrorCode[] = [
  'invalid_data',
  'invalid_option',
  'data_too_large',
  'unknown_tenant',
  'tenant_moved',
  'idempotency_conflict',
];

/**
 * Whether `publish` refused an event for what the event is, so that trying again cannot help. A middleware says
 * so with `NonRetryableError`. Any other error, known or not, may be an outage, and the event must be kept.
 */
export function isRefusal(error: unknown): boolean {
  if (isStoreJobsError(error) && FAULTS_OF_THE_EVENT.includes(error.code)) return true;
  return (error as { retryable?: unknown } | null | undefined)?.retryable === false;
}
