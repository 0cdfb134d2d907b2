import { randomUUID } from 'node:crypto';
import type { Message, Options } from 'amqplib';
import { isName } from '../../support/event-names.js';
import { storableText } from '../../support/text.js';
import type { Typed } from './exact-headers.js';
import { mayBeRounded } from './header-text.js';
import type { Sender } from './sender.js';

export const MAX_REASON_LENGTH = 1000;
/** amqplib writes at most 64 KiB of headers, and a dead letter adds some of its own. */
const MOST_HEADER_BYTES = 60_000;
/** The most bytes that AMQP's encoding adds to a header's name and text. */
const BYTES_PER_HEADER = 10;

/** A message that cannot become an event, and where it is to go. */
export interface DeadLetter {
  message: Message;
  reason: string;
  queue: string;
}

/** Whether the broker has refused because its user lacks a permission. */
export function isAccessRefused(error: unknown): boolean {
  return (error as { code?: unknown }).code === 403;
}

function isTableOrList(value: unknown): boolean {
  if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) return false;
  return ((value as Partial<Typed>)['!'] ?? 'table') === 'table';
}

function sizeOf([name, value]: [string, unknown]): number {
  const textBytes = typeof value === 'string' || Buffer.isBuffer(value) ? Buffer.byteLength(value) : 0;
  return Buffer.byteLength(name) + textBytes + BYTES_PER_HEADER;
}

/** As many of the plain headers as can be written, the smallest first. */
function headersThatFit(headers: Record<string, unknown>): Record<string, unknown> {
  let bytes = 0;
  const fitting = Object.entries(headers)
    .filter(([name, value]) => isName(name) && !isTableOrList(value) && !mayBeRounded(value))
    .toSorted((one, other) => sizeOf(one) - sizeOf(other))
    .filter((header) => (bytes += sizeOf(header)) <= MOST_HEADER_BYTES);
  return { ...Object.fromEntries(fitting), 'x-dead-incomplete': true };
}

/** Properties to try for a dead letter, the most complete first: amqplib can read some that it cannot write. */
function* propertiesToTry({ properties }: Message): Generator<Options.Publish> {
  // A dead letter must not expire, and the broker would refuse it under the original sender's user id.
  const { expiration: _expiration, userId: _userId, ...kept } = properties;
  // A rounded number in the copy would pass for exact, and could name another store.
  if (!Object.values(kept.headers ?? {}).some(mayBeRounded)) yield kept;
  const headers = headersThatFit(kept.headers ?? {});
  yield { ...kept, headers };
  yield { headers };
}

function marked({ message, reason }: DeadLetter, properties: Options.Publish): Options.Publish {
  return {
    ...properties,
    messageId: properties.messageId ?? randomUUID(),
    headers: {
      ...properties.headers,
      'x-dead-reason': storableText(reason, MAX_REASON_LENGTH),
      'x-dead-exchange': message.fields.exchange,
      'x-dead-routing-key': message.fields.routingKey,
    },
  };
}

/**
 * Resolves when the queue has a copy of the message. The queue is made only if it turns out to be missing, so
 * that an operator can make it beforehand with any settings.
 */
export async function sendDeadLetter(sender: Sender, letter: DeadLetter): Promise<void> {
  const { message, queue } = letter;
  let unwritable: unknown;
  for (const properties of propertiesToTry(message)) {
    const copy = { routingKey: queue, body: message.content, properties: marked(letter, properties) };
    try {
      while (!(await sender.send(copy))) await sender.declareQueue(queue);
      return;
    } catch (error) {
      // Only amqplib's encoder throws these errors. For any other, sending fewer properties would not help.
      if (!(error instanceof RangeError || error instanceof TypeError)) throw error;
      unwritable = error;
    }
  }
  throw unwritable;
}
