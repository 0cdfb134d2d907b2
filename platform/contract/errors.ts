import { shareAcrossCopies } from './across-copies.js';
import { retryAfterMs } from './retry-after.js';

/** The stable codes of the errors that this package throws. */
export type ErrorCode =
  | 'invalid_config'
  | 'invalid_plugin'
  | 'invalid_tenant'
  | 'invalid_data'
  | 'invalid_option'
  | 'invalid_schedule'
  | 'invalid_time_zone'
  | 'data_too_large'
  | 'file_too_large'
  | 'storage_full'
  | 'missing_file'
  | 'unknown_file'
  | 'unknown_tenant'
  | 'unknown_job_type'
  | 'unknown_schedule'
  | 'unknown_parent'
  | 'unknown_exchange'
  | 'unknown_step'
  | 'invalid_step'
  | 'unknown_integration'
  | 'not_installed'
  | 'invalid_settings'
  | 'no_encryption_key'
  | 'wrong_encryption_key'
  | 'step_timed_out'
  | 'unknown_user'
  | 'forbidden'
  | 'rate_limited'
  | 'exchange_conflict'
  | 'unroutable'
  | 'idempotency_conflict'
  | 'backlog_full'
  | 'tenant_exists'
  | 'tenant_moving'
  | 'tenant_moved'
  | 'tenant_busy'
  | 'invalid_export'
  | 'import_conflict'
  | 'batch_closed'
  | 'order_passed'
  | 'parent_gone'
  | 'job_erased'
  | 'unknown_erasure'
  | 'work_done'
  | 'job_locked'
  | 'job_lost'
  | 'not_queued'
  | 'not_committed'
  | 'request_failed'
  | 'request_timed_out'
  | 'schedule_not_allowed'
  | 'schedule_changed'
  | 'too_many_schedules'
  | 'job_type_served'
  | 'schema_mismatch'
  | 'hosted_service_failed'
  | 'database_unavailable'
  | 'postgres_missing'
  | 'platform_stopped'
  | 'already_started'
  | 'job_cancelled'
  | 'job_timed_out'
  | 'job_interrupted'
  | 'needs_database'
  | 'needs_host'
  | 'out_of_memory'
  | 'not_settled'
  | 'job_crashed';

/** An error with a stable `code`, and a message that names the cause and the way out. */
export class StoreJobsError extends Error {
  static {
    shareAcrossCopies(this, 'StoreJobsError');
  }

  override readonly name = 'StoreJobsError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Tells this package's errors from others, also when a plugin has loaded its own copy of the package. */
export function isStoreJobsError(error: unknown, code?: ErrorCode): error is StoreJobsError {
  const candidate = error as Partial<StoreJobsError> | null | undefined;
  return candidate?.name === 'StoreJobsError' && (code === undefined || candidate.code === code);
}

/** An error that fails a job at once, since no later attempt would mend it. */
export function finalError(code: ErrorCode, message: string): StoreJobsError {
  return Object.assign(new StoreJobsError(code, message), { retryable: false });
}

/** Throw this from a job to fail it at once. Any error with `retryable: false` has the same effect. */
export class NonRetryableError extends Error {
  static {
    shareAcrossCopies(this, 'NonRetryableError');
  }

  override readonly name: string = 'NonRetryableError';
  readonly retryable = false;
}

/** Throw this from a job to put it back until later, as after a 429 answer. The attempt is not counted. */
export class RetryLaterError extends Error {
  static {
    shareAcrossCopies(this, 'RetryLaterError');
  }

  override readonly name: string = 'RetryLaterError';
  readonly retryLaterMs: number;
  readonly retryLaterScope: 'job' | 'integration';

  /**
   * Takes a number of milliseconds, a time, or a `Retry-After` header as it comes, even if it is absent. With
   * `scope: 'integration'`, none of the store's jobs of the same integration starts before then.
   */
  constructor(
    when: number | Date | string | null | undefined,
    { scope = 'job' }: { readonly scope?: 'job' | 'integration' } = {},
  ) {
    super('The job asked to be run again later.');
    if (typeof when === 'number') this.retryLaterMs = when;
    else if (typeof when === 'string' || when === null || when === undefined)
      this.retryLaterMs = retryAfterMs(when);
    else this.retryLaterMs = typeof when.getTime === 'function' ? when.getTime() - Date.now() : NaN;
    if (Number.isNaN(this.retryLaterMs)) {
      throw new StoreJobsError(
        'invalid_option',
        'RetryLaterError takes a number of milliseconds, a valid Date, or the text of a Retry-After header.',
      );
    }
    if (scope !== 'job' && scope !== 'integration') {
      throw new StoreJobsError('invalid_option', `The scope of a RetryLaterError is 'job' or 'integration'.`);
    }
    this.retryLaterScope = scope;
  }
}

/**
 * Throw this from a job when the other side refuses the store's settings, as with a 401 answer. The store's jobs of
 * the integration are held, with their attempts unspent, until the settings are saved again. Merchants read the message.
 */
export class SettingsRejectedError extends Error {
  static {
    shareAcrossCopies(this, 'SettingsRejectedError');
  }

  override readonly name: string = 'SettingsRejectedError';
  readonly settingsRejected = true;

  constructor(message = 'The settings were refused.', options?: ErrorOptions) {
    super(message, options);
  }
}

/** Why `jobs.request` gave no result. The job itself can be read by its id. */
export class RequestError extends StoreJobsError {
  static {
    shareAcrossCopies(this, 'RequestError');
  }

  constructor(
    code: 'request_failed' | 'request_timed_out',
    readonly jobId: string,
    message: string,
  ) {
    super(code, message);
  }
}

/**
 * What a step that has failed for good rejects with. It has the name, message and code of the step's last error, and
 * is the same on every replay. Unless the job catches it, the job fails at once.
 */
export class StepError extends Error {
  static {
    shareAcrossCopies(this, 'StepError');
  }

  readonly retryable = false;
  readonly code: string | undefined;

  constructor(
    /** The step's name. */
    readonly step: string,
    error: { name: string; message: string; code?: string | undefined; stack?: string | undefined },
    options?: ErrorOptions,
  ) {
    super(error.message, options);
    this.name = error.name;
    this.code = error.code;
    this.stack = error.stack ?? `${error.name}: ${error.message}`;
  }
}

/** The refusal of one job's or event's data. `index` is its place in a list, if it is in one. */
export class DataError extends StoreJobsError {
  /** The message for a caller that names the place in its own way. */
  readonly messageWithoutIndex: string;

  constructor(
    code: 'invalid_data' | 'data_too_large',
    noun: string,
    readonly index: number | undefined,
    rest: string,
  ) {
    super(code, `The ${noun}${index === undefined ? '' : ` at index ${index}`} ${rest}`);
    this.messageWithoutIndex = `The ${noun} ${rest}`;
  }
}

/** The one `schema_mismatch` that migrating mends. */
export class MigrationNeeded extends StoreJobsError {
  constructor() {
    super(
      'schema_mismatch',
      'The storejobs schema is missing or out of date, and "migrate" is false. Start once with it on.',
    );
  }
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  return typeof message === 'string' ? message : String(error);
}
