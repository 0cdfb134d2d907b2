import { checkWallTime } from '../calendar/local-time.js';
import { StoreJobsError } from '../contract/errors.js';
import type { ContinuationOptions, ScheduleOptions } from '../contract/job-options.js';
import { badOption, checkDuration, checkInstant, checkInteger } from '../support/checks.js';
import { isLabel, parseId, show } from '../support/text.js';
import { LONGEST_DELAY_MS } from '../support/time.js';
import type { NewJobs } from './add-jobs.js';
import type { JobMeta } from './job-meta.js';
import { MAX_KEY_LENGTH } from './order-keys.js';

const MAX_PRIORITY = 1000;

/** The options that a batch's member can have. */
export const MEMBER_OPTIONS = [
  'runAt',
  'runAtLocal',
  'delayMs',
  'priority',
  'after',
  'afterBatch',
  'runIf',
  'orderKey',
  'onFailure',
  'dataVersion',
];
/** The options of `scheduleMany`. */
export const MANY_OPTIONS = [...MEMBER_OPTIONS, 'transaction'];
/** The options of `schedule`. */
export const SINGLE_OPTIONS = [...MANY_OPTIONS, 'key', 'onDuplicate', 'files'];

/** The part of a call that its options decide. `wallTime` is `runAtLocal`, which has yet to be read in the store's zone. */
export type Placement = Omit<NewJobs, 'tenantId' | 'type' | 'data'> & { wallTime: number | undefined };

function conflict(message: string): StoreJobsError {
  return new StoreJobsError('invalid_option', message);
}

/** The error for a parent that the store does not have. */
export function unknownParent(option: 'after' | 'afterBatch', id: unknown, hint = ''): StoreJobsError {
  const kind = option === 'after' ? 'job' : 'batch';
  return new StoreJobsError(
    'unknown_parent',
    `"${option}" names ${show(id)}, but this store has no such ${kind}.${hint}`,
  );
}

/** Returns the value if it can be a key or an ordering key. */
export function checkKey(name: string, value: unknown): string {
  if (isLabel(value, MAX_KEY_LENGTH)) return value;
  throw badOption(name, `one line of text, of at most ${MAX_KEY_LENGTH} characters`, value);
}

/** The meta that names a parent, or none. */
export function checkContinuation({ after, afterBatch, runIf }: ContinuationOptions): JobMeta | null {
  if (after === undefined && afterBatch === undefined) {
    if (runIf !== undefined) throw conflict('"runIf" needs "after" or "afterBatch".');
    return null;
  }
  if (after !== undefined && afterBatch !== undefined)
    throw conflict('Give either "after" or "afterBatch", not both.');
  if (runIf !== undefined && runIf !== 'succeeded' && runIf !== 'ended') {
    throw badOption('runIf', '"succeeded" or "ended"', runIf);
  }
  const [option, text] =
    after === undefined ? (['afterBatch', afterBatch] as const) : (['after', after] as const);
  if (typeof text !== 'string') throw badOption(option, 'an id, as a string', text);
  const id = parseId(text);
  if (id === undefined) throw unknownParent(option, text);
  return {
    after: id,
    ...(after === undefined && { afterBatch: true }),
    ...(runIf === 'ended' && { always: true }),
  };
}

function checkLocalStart(runAtLocal: unknown): number {
  const wallTime = checkWallTime('runAtLocal', runAtLocal);
  const year = new Date(wallTime).getUTCFullYear();
  if (year > 1970 && year < 9999) return wallTime;
  throw badOption('runAtLocal', 'in the years 1971 to 9998', runAtLocal);
}

/** Throws `invalid_option` for any value that is not as documented. */
export function checkScheduleOptions(options: Omit<ScheduleOptions, 'files'>): Placement {
  const { runAt, runAtLocal, delayMs, priority = 0, key, onDuplicate, orderKey, onFailure } = options;
  if (runAt !== undefined && delayMs !== undefined)
    throw conflict('Give either "runAt" or "delayMs", not both.');
  if (runAtLocal !== undefined && (runAt !== undefined || delayMs !== undefined))
    throw conflict(`Give either "runAtLocal" or "${runAt === undefined ? 'delayMs' : 'runAt'}", not both.`);

  let meta = checkContinuation(options);
  if (onDuplicate !== undefined) {
    if (onDuplicate !== 'keep' && onDuplicate !== 'replace')
      throw badOption('onDuplicate', '"keep" or "replace"', onDuplicate);
    if (key === undefined) throw conflict('"onDuplicate" needs a "key".');
    if (onDuplicate === 'replace' && meta)
      throw conflict('A job that replaces another cannot have a parent of its own.');
  }
  if (key !== undefined) meta = { ...meta, key: checkKey('key', key) };
  if (orderKey !== undefined) meta = { ...meta, order: checkKey('orderKey', orderKey) };
  if (onFailure !== undefined) {
    if (onFailure !== 'continue' && onFailure !== 'hold')
      throw badOption('onFailure', '"continue" or "hold"', onFailure);
    if (orderKey === undefined) throw conflict('"onFailure" needs an "orderKey".');
    if (onFailure === 'hold') meta = { ...meta, hold: true };
  }

  return {
    runAt: runAt === undefined ? null : checkInstant('runAt', runAt),
    wallTime: runAtLocal === undefined ? undefined : checkLocalStart(runAtLocal),
    delayMs: delayMs === undefined ? 0 : checkDuration('delayMs', delayMs, 0, LONGEST_DELAY_MS),
    priority: checkInteger('priority', priority, -MAX_PRIORITY, MAX_PRIORITY),
    replace: onDuplicate === 'replace',
    meta,
  };
}
