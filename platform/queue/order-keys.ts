import { hash } from 'node:crypto';
import { isLabel } from '../support/text.js';

export const MAX_KEY_LENGTH = 500;

/** No caller's key has a control character. */
const SEPARATOR = '\x1f';

/**
 * The stored ordering key of a subscriber's job. Each job type has lines of its own, so that one subscriber's trouble
 * holds up no other. A value that could not be a key is stood for by its hash.
 */
export function subscriberOrderKey(type: number, value: string): string {
  return `${type}${SEPARATOR}${isLabel(value, MAX_KEY_LENGTH) ? value : hash('sha256', JSON.stringify(value))}`;
}

/** A stored ordering key as callers know it. */
export function shownOrderKey(stored: string): string {
  return stored.slice(stored.indexOf(SEPARATOR) + 1);
}
