import { inspect } from 'node:util';
import { configure } from 'safe-stable-stringify';
import type { StoredError } from '../storage/settle.js';
import { maskSecrets, type Secrets } from '../support/secrets.js';
import { storableText } from '../support/text.js';

const MAX_MESSAGE_LENGTH = 2000;
const MAX_STACK_LENGTH = 8000;
const MAX_NAME_LENGTH = 100;
const PREVIEW_LENGTH = 1000;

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

/** Text that can be stored and shown, with these values masked. */
export function maskedText(text: string, maxLength: number, secrets: Secrets): string {
  return storableText(maskSecrets(text, secrets), maxLength);
}

/** Anything that was thrown, as an error that can be stored and shown, with these values masked. */
export function storableError(thrown: unknown, secrets: Secrets = []): StoredError {
  const clean = (text: string, maxLength: number) => maskedText(text, maxLength, secrets);
  try {
    const { name, message, code } = Object(thrown) as Record<string, unknown>;
    const shown = () => (typeof thrown === 'string' ? thrown : inspect(thrown, { breakLength: Infinity }));
    const stack = stackWithCauses(thrown);
    return {
      name: typeof name === 'string' ? clean(name, MAX_NAME_LENGTH) : 'Error',
      message: clean(
        typeof message === 'string' ? message || String(code ?? name) : shown(),
        MAX_MESSAGE_LENGTH,
      ),
      code: typeof code === 'string' ? clean(code, MAX_NAME_LENGTH) : undefined,
      stack: stack === undefined ? undefined : clean(stack, MAX_STACK_LENGTH),
    };
  } catch {
    return { name: 'Error', message: 'The job threw something that could not be read.' };
  }
}

function stackWithCauses(error: unknown, depth = 3): string | undefined {
  const { stack, cause } = Object(error) as Record<string, unknown>;
  if (typeof stack !== 'string') return undefined;
  const causes = depth > 0 ? stackWithCauses(cause, depth - 1) : undefined;
  return causes === undefined ? stack : `${stack}\nCaused by: ${causes}`;
}
