import { randomUUID } from 'node:crypto';
import type { Message, Options } from 'amqplib';
import { storableText } from '../../support/text.js';
import { textHeaders } from './messages.js';
import type { Outgoing, Sender } from './sender.js';

const MAX_REASON_LENGTH = 1000;
/** amqplib can read headers that it cannot write: very large ones, and some odd values. */
const MOST_HEADER_BYTES = 30_000;
const TRIES_WITH_ALL_PROPERTIES = 3;

/** A message that cannot become an event, and where it is to go. */
export interface DeadLetter {
  message: Message;
  reason: string;
  queue: string;
}

/** The copy must not expire, and the broker would refuse it under the sender's user id. */
function keptProperties(message: Message, tries: number): Options.Publish {
  if (tries > TRIES_WITH_ALL_PROPERTIES) return { headers: textHeaders(message) };
  const { expiration: _expiration, userId: _userId, ...kept } = message.properties;
  return kept;
}

function copyOf({ message, reason, queue }: DeadLetter, tries: number): Outgoing {
  const { headers = {}, messageId = randomUUID(), ...kept } = keptProperties(message, tries);
  const fits = Buffer.byteLength(JSON.stringify(headers)) <= MOST_HEADER_BYTES;
  return {
    routingKey: queue,
    body: message.content,
    properties: {
      ...kept,
      messageId,
      headers: {
        ...(fits && headers),
        'x-dead-reason': storableText(reason, MAX_REASON_LENGTH),
        'x-dead-exchange': message.fields.exchange,
        'x-dead-routing-key': message.fields.routingKey,
      },
    },
  };
}

/**
 * Resolves when the queue has a copy of the message. The queue is made only if it turns out to be missing, so
 * that an operator can make it beforehand with any settings.
 */
export async function sendDeadLetter(sender: Sender, letter: DeadLetter, tries: number): Promise<void> {
  const copy = copyOf(letter, tries);
  while (!(await sender.send(copy))) await sender.declareQueue(letter.queue);
}
