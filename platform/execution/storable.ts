import { inspect } from 'node:util';
import { configure } from 'safe-stable-stringify';
import { StepError, StoreJobsError } from '../contract/errors.js';
import type { ErrorCause } from '../contract/job.js';
import type { StoredError } from '../queue/stored-error.js';
import { badOption } from '../support/checks.js';
import { Secrets } from '../support/secrets.js';
import { storableText } from '../support/text.js';

const MAX_MESSAGE_LENGTH = 2000;
const MAX_CAUSE_LENGTH = 500;
const MAX_STACK_LENGTH = 8000;
const MAX_NAME_LENGTH = 100;
const MOST_CAUSES = 16;
const PREVIEW_LENGTH = 1000;

/** How many lines of one attempt's log are kept. */
export const MOST_LINES_PER_ATTEMPT = 10_000;

const stringify = configure({ deterministic: false, circularValue: '[Circular]' });

/** Stands in for a result that could not be kept. */
export interface UnstoredResult {
  $unstored: string;
  preview?: string;
}

/** A result as JSON, or '' for none. Cycles are cut and bigints become text. */
export function storableResult(result: unknown, maxBytes: number): string {
  let unstored: UnstoredResult;
  try {
    const json =
      stringify(result, (_, value: unknown) => (typeof value === 'bigint' ? `${value}` : value)) ?? '';
    const bytes = Buffer.byteLength(json);
    if (bytes <= maxBytes) return json;
    const $unstored = `The result takes ${bytes} bytes as JSON, and the limit is ${maxBytes}.`;
    unstored = { $unstored, preview: storableText(json, PREVIEW_LENGTH) };
  } catch (error) {
    unstored = { $unstored: `The result could not be turned into JSON: ${storableError(error).message}` };
  }
  return JSON.stringify(unstored);
}

/** What a thrown value says of itself, whole and not yet masked. */
interface Reading extends ErrorCause {
  readonly stack: string | undefined;
}

const textOrNone = (value: unknown) => (typeof value === 'string' ? value : undefined);

/** `depth` is how far to look into a value that is no error. Anything can be thrown, and its getters can throw. */
export function readThrown(thrown: unknown, depth: number): Reading {
  try {
    const { name, message, code, stack } = Object(thrown) as Record<string, unknown>;
    const shown = () => textOrNone(thrown) ?? inspect(thrown, { depth, breakLength: Infinity });
    return {
      name: textOrNone(name) ?? 'Error',
      message: typeof message === 'string' ? message || String(code ?? name) : shown(),
      code: textOrNone(code),
      stack: textOrNone(stack),
    };
  } catch {
    const message = 'The job threw something that could not be read.';
    return { name: 'Error', message, code: undefined, stack: undefined };
  }
}

/** An error's `cause`, and then its `errors`, as an AggregateError has. */
export function directCauses(error: unknown): unknown[] {
  try {
    const { cause, errors } = Object(error) as Record<string, unknown>;
    const members: unknown[] = Array.isArray(errors) ? errors.slice(0, MOST_CAUSES) : [];
    return [cause, ...members].filter((each) => each !== undefined && each !== null);
  } catch {
    return [];
  }
}

/** The first of the errors behind this one, each once, and each followed by those behind it. */
function causesOf(thrown: unknown): unknown[] {
  const seen = new Set([thrown]);
  const visit = (error: unknown) => {
    for (const cause of directCauses(error)) {
      if (seen.size > MOST_CAUSES || seen.has(cause)) continue;
      seen.add(cause);
      visit(cause);
    }
  };
  visit(thrown);
  return [...seen].slice(1);
}

/** The step that the first of these errors to come from one names. */
function stepOf(errors: readonly unknown[]): string | undefined {
  try {
    const step = errors.find((error) => error instanceof StepError)?.step;
    return step && storableText(step, MAX_MESSAGE_LENGTH);
  } catch {
    return undefined;
  }
}

/** Anything that was thrown, as an error that can be stored and shown, with its causes and without the secrets. */
export function storableError(thrown: unknown, secrets = Secrets.NONE): StoredError {
  // Masking comes first, since a cut could leave a piece of a secret that is too short to be recognised.
  const clean = (text: string, maxLength: number) => storableText(secrets.mask(text), maxLength);
  const summary = ({ name, message, code }: Reading, maxLength: number): ErrorCause => ({
    name: clean(name, MAX_NAME_LENGTH),
    message: clean(message, maxLength),
    code: code && clean(code, MAX_NAME_LENGTH),
  });
  const error = readThrown(thrown, 2);
  // A cause may be a whole response or request, whose inner objects hold the host's own credentials.
  const behind = causesOf(thrown);
  const causes = behind.map((cause) => readThrown(cause, 0));
  const stacks = [error, ...causes].flatMap(({ stack }) => stack ?? []);

  const stored: StoredError = summary(error, MAX_MESSAGE_LENGTH);
  if (stacks.length > 0) stored.stack = clean(stacks.join('\nCaused by: '), MAX_STACK_LENGTH);
  if (causes.length > 0) stored.causes = causes.map((cause) => summary(cause, MAX_CAUSE_LENGTH));
  const step = stepOf([thrown, ...behind]);
  if (step !== undefined) stored.step = step;
  return stored;
}

/** A cause as people read it: its message, with its name and code where they add to that. */
export function describeCause({ name, message, code }: ErrorCause): string {
  const named = name === 'Error' || name === message ? message : `${name}: ${message}`;
  return code === undefined || message.includes(code) ? named : `${named} (${code})`;
}

/** An error as one text, for an in-process run, of which only a text is kept. */
export function messageWithCauses({ message, causes = [] }: StoredError): string {
  return storableText([message, ...causes.map(describeCause)].join('\nCaused by: '), MAX_MESSAGE_LENGTH);
}

/** A progress report as it is kept. */
export function checkProgress(done: number, total: number, message: string | undefined) {
  if (!Number.isFinite(done) || done < 0) throw badOption('done', 'a number from 0', done);
  if (!Number.isFinite(total) || total < 0) throw badOption('total', 'a number from 0', total);
  if (message !== undefined && typeof message !== 'string') throw badOption('message', 'a string', message);
  return { done: Math.min(done, total), total, message };
}

/** A checkpoint is refused rather than cut short: the job would resume from the wrong place. */
export function checkpointJson(value: unknown, maxDataBytes: number): string {
  const json = JSON.stringify(value) as string | undefined;
  if (json === undefined) throw badOption('checkpoint', 'a JSON value', value, 'invalid_data');
  if (Buffer.byteLength(json) <= maxDataBytes) return json;
  throw new StoreJobsError('data_too_large', `A checkpoint may take at most ${maxDataBytes} bytes as JSON.`);
}
