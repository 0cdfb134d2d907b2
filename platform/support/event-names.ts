import { isLabel } from './text.js';

/** AMQP's limit on a routing key, and on the name of an exchange or a header. */
const MAX_BYTES = 255;

/** What {@link isRoutingKey} asks for, in an error's words. */
export const ROUTING_KEY_RULE = `one line of text, of at most ${MAX_BYTES} bytes`;
/** What {@link isName} asks for, in an error's words. */
export const NAME_RULE = `a name of 1 to ${MAX_BYTES} bytes, on one line`;

/** Whether a value can be a routing key or a topic pattern. It may be empty. */
export function isRoutingKey(value: unknown): value is string {
  return (
    typeof value === 'string' &&
    Buffer.byteLength(value) <= MAX_BYTES &&
    !/[\p{Cc}\p{Surrogate}]/u.test(value)
  );
}

/** Whether a value can name an exchange, a header or a queue. */
export function isName(value: unknown): value is string {
  return isLabel(value, MAX_BYTES) && isRoutingKey(value);
}
