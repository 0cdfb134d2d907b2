import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { SearchTimeout } from '../../../platform/queue/job-finder.js';
import { QuestionExpired } from '../../actions/counted-jobs.js';

const STATUSES = {
  bad_request: 400,
  forbidden: 403,
  no_access: 403,
  stale_form: 403,
  not_found: 404,
  unanswered: 409,
  stale_answer: 410,
  moved: 410,
  too_large: 413,
  too_slow: 422,
  fault: 500,
  unavailable: 503,
  moving: 503,
} as const;

/** Ends a request with a page that says why. The reason names a message under `refusal` in the catalogues. */
export class Refusal extends Error {
  readonly status: number;

  constructor(readonly reason: keyof typeof STATUSES) {
    super(reason);
    this.status = STATUSES[reason];
  }
}

/** The value, or else a "not found" page. Another store's things are not found either. */
export function found<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new Refusal('not_found');
  return value;
}

/** What to tell the visitor about an error. */
export function refusalOf(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof SearchTimeout) return new Refusal('too_slow');
  if (error instanceof QuestionExpired) return new Refusal('stale_form');
  if (!isStoreJobsError(error)) return new Refusal('fault');
  if (error.code === 'forbidden') return new Refusal('forbidden');
  if (error.code === 'tenant_moving') return new Refusal('moving');
  if (error.code === 'tenant_moved') return new Refusal('moved');
  if (error.code === 'database_unavailable' || error.code === 'platform_stopped')
    return new Refusal('unavailable');
  return new Refusal(error.code.startsWith('unknown_') ? 'not_found' : 'fault');
}
