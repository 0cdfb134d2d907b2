import { deserialize, serialize } from 'node:v8';
import { messageOf, StoreJobsError } from '../../contract/errors.js';
import { type CrossingError, type describeForHost, reviveError } from './crossing-errors.js';

/** Older errors still cross, but come back as copies. */
const MOST_ERRORS_KEPT = 1000;

/** A path such as `['jobs', 'schedule']`, or the number of a function that was an argument. */
type Target = readonly string[] | number;

/** Arguments and results are in V8's format, as base64, so that dates and buffers survive. */
export type LinkMessage =
  | [kind: 'call', id: number, target: Target, args: string]
  | [kind: 'answer', id: number, result: string]
  | [kind: 'refusal', id: number, error: CrossingError]
  | [kind: 'abort', signal: number, reason: CrossingError];

/** What one side of a link supplies. */
export interface LinkEnd {
  /** False if an answer is not worth encoding. */
  isListening(): boolean;
  post(message: LinkMessage): void;
  /** Carries out a call that the other side has made by its path. */
  serve(path: readonly string[], args: unknown[]): unknown;
  readonly describeError: typeof describeForHost;
}

/** Stands in for an argument that cannot be copied. */
type Handle = { $function: number } | { $signal: number; reason: CrossingError | undefined };

type Callback = (...args: unknown[]) => unknown;

/** Whether a value is an object literal. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** Replaces each argument, and each member of an argument that is a plain object. */
export function mapArguments(args: readonly unknown[], replace: (value: unknown) => unknown): unknown[] {
  return args.map(replace).map((arg) => {
    if (!isPlainObject(arg)) return arg;
    return Object.fromEntries(Object.entries(arg).map(([key, value]) => [key, replace(value)]));
  });
}

/** Starts a value that is one buffer. Through V8's serializer, the pieces of a file are freed much later. */
const BUFFER_MARK = '#';

function encode(value: unknown, what: string): string {
  if (Buffer.isBuffer(value)) return BUFFER_MARK + value.toString('base64');
  try {
    return serialize(value).toString('base64');
  } catch (error) {
    const reason = error instanceof Error && /could not be cloned/.test(error.message);
    throw new StoreJobsError(
      'needs_host',
      `Only data can pass between an isolated plugin and the host, and ${what} ` +
        (reason ? 'holds a function or some other live object.' : `cannot be read: ${messageOf(error)}`),
    );
  }
}

function decode(text: string): unknown {
  if (text.startsWith(BUFFER_MARK)) return Buffer.from(text.slice(1), 'base64');
  return deserialize(Buffer.from(text, 'base64'));
}

const nameOf = (target: Target) => (typeof target === 'number' ? 'a callback' : target.join('.'));

/**
 * The calls between one job and the node, in both directions. Functions and signals among the arguments go on
 * working, and an error that is thrown back to where it came from is the same object again. All that it
 * remembers goes when the job does.
 */
export class Link {
  private readonly waiting = new Map<
    number,
    { resolve(result: unknown): void; reject(error: unknown): void }
  >();
  private readonly functions = new Map<number, Callback>();
  private readonly sentSignals = new WeakMap<AbortSignal, number>();
  private readonly receivedSignals = new Map<number, AbortController>();
  private readonly sentErrors = new Map<number, unknown>();
  private readonly receivedErrors = new WeakMap<object, { number: number; message: string }>();
  private lastNumber = 0;
  private closedBy: Error | undefined;

  constructor(private readonly end: LinkEnd) {}

  get isClosed(): boolean {
    return this.closedBy !== undefined;
  }

  call(target: Target, args: readonly unknown[]): Promise<unknown> {
    if (this.closedBy) return Promise.reject(this.closedBy);
    return new Promise((resolve, reject) => {
      const id = ++this.lastNumber;
      const packed = mapArguments(args, (value) => this.toHandle(value));
      this.end.post(['call', id, target, encode(packed, `an argument of ${nameOf(target)}`)]);
      this.waiting.set(id, { resolve, reject });
    });
  }

  receive(message: LinkMessage): void {
    if (message[0] === 'call') return void this.answer(message[1], message[2], message[3]);
    if (message[0] === 'abort') return this.receivedSignals.get(message[1])?.abort(this.revive(message[2]));
    const call = this.waiting.get(message[1]);
    if (message[0] === 'answer') call?.resolve(decode(message[2]));
    else call?.reject(this.revive(message[2]));
    this.waiting.delete(message[1]);
  }

  /** For when the other side is gone: fails the calls to it, and stops the work that it gave a signal to. */
  close(reason: Error): void {
    this.closedBy = reason;
    for (const call of this.waiting.values()) call.reject(reason);
    this.waiting.clear();
    for (const controller of this.receivedSignals.values()) controller.abort(reason);
  }

  describe(thrown: unknown): CrossingError {
    const number = ++this.lastNumber;
    this.sentErrors.set(number, thrown);
    if (this.sentErrors.size > MOST_ERRORS_KEPT) this.sentErrors.delete(this.sentErrors.keys().next().value!);
    const numberOf = (error: unknown) => {
      const received = this.receivedErrors.get(error as object);
      // An error that has been given a new message is no longer the same.
      return received && received.message === messageOf(error) ? received.number : undefined;
    };
    return { ...this.end.describeError(thrown, numberOf), number };
  }

  revive(described: CrossingError): unknown {
    const error = reviveError(described, this.sentErrors);
    if (error instanceof Error && described.number !== undefined) {
      this.receivedErrors.set(error, { number: described.number, message: error.message });
    }
    return error;
  }

  private async answer(id: number, target: Target, packed: string): Promise<void> {
    try {
      const args = mapArguments(decode(packed) as unknown[], (value) => this.fromHandle(value));
      const result = await (typeof target === 'number'
        ? this.functions.get(target)!(...args)
        : this.end.serve(target, args));
      if (this.end.isListening())
        this.end.post(['answer', id, encode(result, `the result of ${nameOf(target)}`)]);
    } catch (error) {
      this.end.post(['refusal', id, this.describe(error)]);
    }
  }

  private toHandle(value: unknown): unknown {
    if (typeof value === 'function') {
      this.functions.set(++this.lastNumber, value as Callback);
      return { $function: this.lastNumber } satisfies Handle;
    }
    if (!(value instanceof AbortSignal)) return value;
    if (!this.sentSignals.has(value)) {
      const number = ++this.lastNumber;
      this.sentSignals.set(value, number);
      value.addEventListener('abort', () => this.end.post(['abort', number, this.describe(value.reason)]));
    }
    const reason = value.aborted ? this.describe(value.reason) : undefined;
    return { $signal: this.sentSignals.get(value)!, reason } satisfies Handle;
  }

  private fromHandle(value: unknown): unknown {
    if (!isPlainObject(value)) return value;
    const { $function, $signal, reason } = value;
    if (typeof $function === 'number') return (...args: unknown[]) => this.call($function, args);
    if (typeof $signal !== 'number') return value;
    const controller = this.receivedSignals.get($signal) ?? new AbortController();
    this.receivedSignals.set($signal, controller);
    if (reason) controller.abort(this.revive(reason as CrossingError));
    return controller.signal;
  }
}
