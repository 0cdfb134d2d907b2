import { isStoreJobsError } from '../../platform/contract/errors.js';

/** The status of every error that the API gives, by its stable code. */
export const STATUSES = {
  malformed_body: 400,
  unauthorized: 401,
  read_only_token: 403,
  forbidden: 403,
  unknown_route: 404,
  unknown_job: 404,
  unknown_file: 404,
  unknown_schedule: 404,
  unknown_integration: 404,
  unknown_erasure: 404,
  method_not_allowed: 405,
  wrong_state: 409,
  order_passed: 409,
  parent_gone: 409,
  job_erased: 409,
  work_done: 409,
  schedule_changed: 409,
  too_many_schedules: 409,
  not_installed: 409,
  no_encryption_key: 409,
  wrong_encryption_key: 409,
  busy: 409,
  tenant_moved: 410,
  body_too_large: 413,
  batch_too_large: 413,
  data_too_large: 413,
  file_too_large: 413,
  storage_full: 413,
  unsupported_media_type: 415,
  invalid_request: 422,
  invalid_data: 422,
  missing_file: 422,
  invalid_option: 422,
  invalid_settings: 422,
  invalid_schedule: 422,
  invalid_time_zone: 422,
  schedule_not_allowed: 422,
  unknown_job_type: 422,
  unknown_parent: 422,
  unknown_step: 422,
  unknown_exchange: 422,
  unroutable: 422,
  idempotency_key_reused: 422,
  rate_limited: 429,
  backlog_full: 429,
  internal_error: 500,
  database_unavailable: 503,
  platform_stopped: 503,
  tenant_moving: 503,
} as const;
export type ProblemCode = keyof typeof STATUSES;

/** One thing that is wrong with a request. `field` is a parameter's name, or a JSON pointer into the body. */
export interface FieldError {
  field: string;
  detail: string;
}

/** An answer other than success, with what it adds to the response. */
export class Problem extends Error {
  constructor(
    readonly code: ProblemCode,
    detail: string,
    readonly extras: { headers?: Record<string, string>; errors?: FieldError[] } = {},
  ) {
    super(detail);
  }
}

/** A problem that may have passed after this many seconds. */
export function tryLater(code: ProblemCode, detail: string, seconds = 1): Problem {
  return new Problem(code, detail, { headers: { 'Retry-After': String(seconds) } });
}

const refusedToken = (detail: string) =>
  new Problem('unauthorized', detail, { headers: { 'WWW-Authenticate': 'Bearer error="invalid_token"' } });

/** The same answer whether a token never existed, is revoked or has lost its store. */
export function invalidToken(): Problem {
  return refusedToken('The token is not valid. It may have been revoked: create another.');
}

/** Only someone who has the secret gets this answer. */
export function expiredToken(at: Date): Problem {
  return refusedToken(`The token expired at ${at.toISOString()}. Create another.`);
}

const KEY_REUSED =
  'This Idempotency-Key has been used for a different request. Give each request a key of its own.';
const REPEAT = 'A change may or may not have been stored. Repeat the request with the same Idempotency-Key.';

/** What a caller is told of an error. Messages that speak of the host's own setup are left to the log. */
export function problemOf(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (isStoreJobsError(error)) {
    const code: string = error.code;
    if (code === 'unknown_tenant') return invalidToken();
    if (code === 'tenant_moving')
      return tryLater(code, 'The store is being moved. Repeat the request in a moment.');
    if (code === 'tenant_moved')
      return new Problem(
        code,
        "The store is now served elsewhere. Repeat the request, or ask the platform's operator for its address.",
      );
    if (code === 'rate_limited') return tryLater(code, error.message);
    if (code === 'idempotency_conflict') return new Problem('idempotency_key_reused', KEY_REUSED);
    if (code === 'unknown_schedule') return new Problem(code, `${error.message} GET /schedules lists them.`);
    if (code === 'unknown_job_type')
      return new Problem(code, `${error.message} GET /job-types lists those it has.`);
    if (code === 'job_locked') return tryLater('busy', 'Another change holds the job or the key. Try again.');
    if (code === 'backlog_full')
      return tryLater(code, 'The store has too many jobs waiting. Let them run.', 10);
    if (code === 'database_unavailable') return tryLater(code, `The database is unavailable. ${REPEAT}`, 5);
    if (code === 'platform_stopped') return tryLater(code, `The server is stopping. ${REPEAT}`, 5);
    if (code === 'no_encryption_key')
      return new Problem(code, 'The platform is not set up to keep secrets. Ask its operator.');
    if (code === 'wrong_encryption_key')
      return new Problem(code, 'The stored secrets cannot be read. Give them all again.');
    if (code in STATUSES) return new Problem(code as ProblemCode, error.message);
  }
  return new Problem('internal_error', `The request failed, and the server has logged why. ${REPEAT}`);
}
