import {
  NonRetryableError,
  RequestError,
  RetryLaterError,
  SettingsRejectedError,
  StepError,
  StoreJobsError,
} from '../../contract/errors.js';
import { ScheduleError } from '../../contract/schedule-error.js';
import { directCauses, readThrown } from '../storable.js';

/** Well over what is stored, since the node masks secrets before it cuts. */
const LONGEST_TEXT = 100_000;
const MOST_CAUSES = 16;

/** The classes that `instanceof` still knows on the other side, each before its base. */
const CLASSES = Object.entries({
  RequestError,
  ScheduleError,
  StoreJobsError,
  NonRetryableError,
  RetryLaterError,
  SettingsRejectedError,
  StepError,
  TypeError,
  RangeError,
  SyntaxError,
});

/** Fields that an error may have by a getter or on its prototype. */
const TELLING_FIELDS = ['code', 'retryable', 'retryLaterMs', 'retryLaterScope', 'settingsRejected'];
/** Fields by which a driver's error says where it was connecting to. */
const ADDRESS_FIELDS = ['address', 'port', 'host', 'hostname', 'path'];

/** Something that was thrown, on its way between a node and a guest. */
export interface CrossingError {
  readonly className?: string | undefined;
  /** Its name and message, and those of its other fields that are text, numbers or booleans. */
  readonly fields: Readonly<Record<string, unknown>>;
  readonly causes?: readonly CrossingError[];
  /** The number under which the sender remembers it. */
  readonly number?: number;
  /** Set if it is the receiver's own error coming back: the number that it left under. */
  readonly returning?: number | undefined;
  /** What the function of the guest's retry policy gave for it. */
  readonly retryDelayMs?: number;
}

const retryDelays = new WeakMap<object, number>();

/** Acts on the node for a guest's `retry.delayMs` function. It gives no number for an error that the guest never saw. */
export function delayAskedFor(_attempt: number, error: unknown): number {
  return retryDelays.get(error as object) ?? NaN;
}

function simpleFields(thrown: unknown): Record<string, unknown> {
  const fields: Record<string, unknown> = {};
  if (Object(thrown) !== thrown) return fields;
  try {
    for (const name of [...TELLING_FIELDS, ...Object.keys(thrown as object)]) {
      const value: unknown = Reflect.get(thrown as object, name);
      if (typeof value === 'string') fields[name] = value.slice(0, LONGEST_TEXT);
      // JSON has no Infinity, which is a delay that a job may ask for.
      if (typeof value === 'number') fields[name] = value === Infinity ? Number.MAX_VALUE : value;
      if (typeof value === 'boolean') fields[name] = value;
    }
    if (thrown instanceof ScheduleError) fields['details'] = thrown.details;
  } catch {
    // Anything can be thrown, and its getters can throw.
  }
  return fields;
}

function describe(thrown: unknown, depth: number) {
  const { name, message, stack } = readThrown(thrown, depth);
  const texts = { name, message: message.slice(0, LONGEST_TEXT), stack: stack?.slice(0, LONGEST_TEXT) };
  const fields: Record<string, unknown> = { ...simpleFields(thrown), ...texts };
  return { className: CLASSES.find(([, type]) => thrown instanceof type)?.[0], fields };
}

/** A guest's error, with its stack and causes. `numberOf` recognises the errors that came from the node. */
export function describeForHost(
  thrown: unknown,
  numberOf: (error: unknown) => number | undefined = () => undefined,
): CrossingError {
  const seen = new Set<unknown>();
  const visit = (error: unknown): CrossingError => {
    const depth = seen.size === 0 ? 2 : 0;
    seen.add(error);
    const causes = directCauses(error).flatMap((cause) =>
      seen.has(cause) || seen.size > MOST_CAUSES ? [] : [visit(cause)],
    );
    return { ...describe(error, depth), causes, returning: numberOf(error) };
  };
  return visit(thrown);
}

/** A node's error, without the stack, causes and addresses that would tell a guest about the host. */
export function describeForGuest(
  thrown: unknown,
  numberOf: (error: unknown) => number | undefined = () => undefined,
): CrossingError {
  const { className, fields } = describe(thrown, 0);
  for (const name of ['stack', ...ADDRESS_FIELDS]) delete fields[name];
  if (fields['code'] === 'database_unavailable') {
    fields['message'] =
      'PostgreSQL is unavailable. A write that was under way may or may not have been stored.';
  }
  return { className, fields, returning: numberOf(thrown) };
}

/** An error like the one described. `own` holds the receiver's errors that may be coming back, by number. */
export function reviveError(described: CrossingError, own?: ReadonlyMap<number, unknown>): unknown {
  const { returning, retryDelayMs } = described;
  const error = returning !== undefined && own?.has(returning) ? own.get(returning) : copyOf(described, own);
  if (retryDelayMs !== undefined && error instanceof Object) retryDelays.set(error, retryDelayMs);
  return error;
}

function copyOf(
  { className, fields, causes = [] }: CrossingError,
  own?: ReadonlyMap<number, unknown>,
): Error {
  const { name, message, stack, ...others } = fields;
  const [cause, ...errors] = causes.slice(0, MOST_CAUSES).map((each) => reviveError(each, own));
  const type = CLASSES.find(([known]) => known === className)?.[1] ?? Error;
  const error = Reflect.construct(
    Error,
    [String(message), cause === undefined ? {} : { cause }],
    type,
  ) as Error;
  const all = { name, stack, ...others, ...(errors.length > 0 && { errors }) };
  for (const [key, value] of Object.entries(all)) {
    Object.defineProperty(error, key, {
      value,
      writable: true,
      configurable: true,
      enumerable: key in others,
    });
  }
  return error;
}
