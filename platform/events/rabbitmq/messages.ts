import { createHash, randomUUID } from 'node:crypto';
import type { Message } from 'amqplib';
import type { Dictionary } from '../../contract/dictionary.js';
import { StoreJobsError } from '../../contract/errors.js';
import type { EventEnvelope, PublishOptions } from '../../contract/events.js';
import { unknownTenant } from '../../support/checks.js';
import { isName } from '../../support/event-names.js';
import { isTenantId } from '../../tenants/tenant-service.js';
import { headerText, isTimestamp, isUnambiguous } from './header-text.js';
import type { RabbitMqSource } from './options.js';
import type { Outgoing } from './sender.js';

/** The header of a message that names its store. */
const TENANT_HEADER = 'tenant-id';
/** The header of an event that came from the broker. It names the queue. */
export const SOURCE_HEADER = 'x-rabbitmq-queue';

/** The arguments of `publish` for one message. */
export interface Incoming {
  tenantId: string;
  routingKey: string;
  data: unknown;
  options: PublishOptions;
  /** The names of its timestamp headers, which a sender may set anew when it sends the message again. */
  timestamps: string[];
}

/** Parses a message's body. The errors of `JSON.parse` are replaced: they quote the text, which may hold a secret. */
function parseJson(body: Buffer): unknown {
  if (body.length === 0) return {};
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(body));
  } catch {
    throw new StoreJobsError(
      'invalid_data',
      'The body is not JSON in UTF-8. Mend the sender, or give "parse".',
    );
  }
}

/** A message's headers as text, without the broker's "x-" headers, of which some change with each delivery. */
function textHeaders(headers: Record<string, unknown>): Dictionary {
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => {
      const text = name.startsWith('x-') ? undefined : headerText(name, value);
      return text === undefined ? [] : [[name, text]];
    }),
  );
}

function tenantNamedBy(header: unknown): string {
  if (header === undefined || header === null) {
    throw new StoreJobsError(
      'unknown_tenant',
      `The message names no store. Send a "${TENANT_HEADER}" header, or give the queue a "tenantId".`,
    );
  }
  if (!isUnambiguous(header)) {
    throw new StoreJobsError(
      'unknown_tenant',
      `The "${TENANT_HEADER}" header does not name one store for certain. Send it as text in UTF-8, or as an integer.`,
    );
  }
  const tenantId = headerText(TENANT_HEADER, header);
  if (!isTenantId(tenantId)) throw unknownTenant(tenantId);
  return tenantId;
}

const digestOf = (text: string) => createHash('sha256').update(text).digest('base64url');

/** A message's idempotency key. One without an id gets a random key, so that a retry on this node is harmless. */
function keyOf(queue: string, { properties }: Message): string {
  const id = (properties.messageId as string | undefined) || randomUUID();
  return `rabbitmq:${digestOf(`${queue}\n${id}`)}`;
}

/** Reads a message as the arguments of `publish`, which checks them further. Throws if it cannot be an event. */
export function readMessage(source: RabbitMqSource, message: Message): Incoming {
  const { queue, exchange, parse = parseJson } = source;
  const { [TENANT_HEADER]: named, ...headers } = message.properties.headers ?? {};
  return {
    tenantId: source.tenantId ?? tenantNamedBy(named),
    routingKey: message.fields.routingKey,
    data: parse(message.content),
    options: {
      exchange,
      headers: { ...textHeaders(headers), [SOURCE_HEADER]: queue },
      idempotencyKey: keyOf(queue, message),
    },
    timestamps: Object.keys(headers).filter((name) => isTimestamp(headers[name])),
  };
}

/** The id of a forwarded message. AMQP allows 255 bytes, so a store's id that is too long is replaced by a digest. */
function messageIdOf(appId: string, tenantId: string, eventId: string): string {
  const id = `${appId}:${tenantId}:${eventId}`;
  return isName(id) ? id : `${appId}:${digestOf(tenantId)}:${eventId}`;
}

/** The message for an event. Each try has the same id, so that a consumer can drop a repeat. */
export function writeMessage(
  appId: string,
  tenantId: string,
  event: EventEnvelope,
  data: Dictionary,
): Outgoing {
  return {
    routingKey: event.routingKey,
    body: Buffer.from(JSON.stringify(data)),
    properties: {
      appId,
      messageId: messageIdOf(appId, tenantId, event.id),
      contentType: 'application/json',
      headers: { ...event.headers, [TENANT_HEADER]: tenantId },
    },
  };
}
