import type { ConnectionOptions } from 'node:tls';
import type { Dictionary } from '../../contract/dictionary.js';
import { StoreJobsError } from '../../contract/errors.js';
import type { Subscription } from '../../contract/events.js';
import { subscriptionProblem } from '../../plugins/check-subscriptions.js';
import {
  expect,
  expectCount,
  expectFunction,
  isRecord,
  joined,
  optional,
  unknownSettings,
} from '../../plugins/member-checks.js';
import { isName, NAME_RULE } from '../../support/event-names.js';
import { isLabel } from '../../support/text.js';
import { isTenantId } from '../../tenants/tenant-service.js';

const SOURCE_SETTINGS = ['queue', 'tenantId', 'exchange', 'parse', 'deadLetterQueue', 'prefetch'];
const MOST_PREFETCH = 10_000;
/** `appId` must fit in a message id beside a digest of the store's id and the event's id. */
const MAX_APP_ID_LENGTH = 30;

/** A queue on the broker whose messages become events. */
export interface RabbitMqSource {
  queue: string;
  /** The store that gets them. By default, each message names its own in a `tenant-id` header. */
  tenantId?: string | undefined;
  /** The exchange here, not on the broker, that they are published to. */
  exchange?: string | undefined;
  /** Gives the event's data. By default, the body is a JSON object of strings. If it throws, the message is dead. */
  parse?: ((body: Buffer) => Dictionary) | undefined;
  /**
   * Where a message goes that cannot become an event: `<queue>.dead` by default. With `false` it is rejected, and
   * the broker drops it unless the queue has a dead-letter exchange.
   */
  deadLetterQueue?: string | false | undefined;
  /** How many messages a node works on at once. 250 by default. */
  prefetch?: number | undefined;
}

/** Events to send to the broker: a subscription, and in `to` the broker's exchange. */
export type RabbitMqForward = Subscription & { readonly to: string };

/** Connects the platform's events to a RabbitMQ broker. It needs the `amqplib` package. */
export interface RabbitMqOptions {
  /** Such as `amqps://user:password@host/vhost`. */
  url: string;
  /** Certificates and the like, for `amqps`. */
  tls?: ConnectionOptions | undefined;
  /** Begins each forwarded message's id, so platforms that share a broker need different ones. */
  appId?: string | undefined;
  consume?: readonly RabbitMqSource[] | undefined;
  forward?: readonly RabbitMqForward[] | undefined;
}

/** The queue that a source's dead letters go to, if they go to one. */
export function deadLetterQueueOf(source: RabbitMqSource): string | false {
  return source.deadLetterQueue ?? `${source.queue}.dead`;
}

function sourceProblem(member: string, value: unknown): string | undefined {
  if (!isRecord(value)) return expect(member, value, "an object such as { queue: 'orders' }", false);
  const { queue, tenantId, exchange, parse, prefetch = 1 } = value;
  const dead = value['deadLetterQueue'] ?? deadLetterQueueOf({ queue: String(queue) });
  const canTakeDead = dead === false || (isName(dead) && dead !== queue);
  return joined(
    expect(`${member}.queue`, queue, NAME_RULE, isName(queue)),
    expect(`${member}.tenantId`, tenantId, "a store's id", tenantId === undefined || isTenantId(tenantId)),
    expect(`${member}.exchange`, exchange, NAME_RULE, exchange === undefined || isName(exchange)),
    optional(expectFunction)(`${member}.parse`, parse),
    expect(`${member}.deadLetterQueue`, dead, 'the name of another queue, or false', canTakeDead),
    expectCount(`${member}.prefetch`, prefetch, MOST_PREFETCH),
    ...unknownSettings(member, value, SOURCE_SETTINGS),
  );
}

function forwardProblem(member: string, value: unknown): string | undefined {
  if (!isRecord(value)) return expect(member, value, "an object such as { topic: '#', to: 'shop' }", false);
  const { to, ...subscription } = value;
  return joined(
    expect(`${member}.to`, to, "the name of the broker's exchange", isName(to)),
    subscriptionProblem(member, subscription),
  );
}

function listProblem(member: string, value: unknown, check: typeof sourceProblem): string | undefined {
  if (!Array.isArray(value)) return expect(member, value, 'a list', false);
  return joined(...Array.from(value, (each, index) => check(`${member}[${index}]`, each)));
}

function tlsProblem(tls: unknown, url: unknown): string | undefined {
  if (tls === undefined) return undefined;
  if (!isRecord(tls)) return 'rabbitmq.tls must be an object of TLS options';
  // With an amqp:// URL, amqplib would ignore the TLS options in silence and connect unencrypted.
  const isClear = typeof url === 'string' && /^\s*amqp:/i.test(url);
  return isClear ? 'rabbitmq.tls has no effect unless the url begins with amqps://' : undefined;
}

/** What is wrong with the `rabbitmq` option, if anything is. No message shows the URL, which holds a password. */
function optionsProblem(value: unknown): string | undefined {
  if (!isRecord(value)) return 'rabbitmq must be an object with a url';
  const { url, tls, appId, consume = [], forward = [] } = value;
  const isUrl = typeof url === 'string' && /^amqps?:\/\/[^/]/i.test(url.trim()) && URL.canParse(url);
  const isAppId = appId === undefined || isLabel(appId, MAX_APP_ID_LENGTH);
  return joined(
    isUrl ? undefined : 'rabbitmq.url must be a URL that begins with amqp:// or amqps://',
    tlsProblem(tls, url),
    expect('rabbitmq.appId', appId, `a name of at most ${MAX_APP_ID_LENGTH} characters`, isAppId),
    listProblem('rabbitmq.consume', consume, sourceProblem),
    listProblem('rabbitmq.forward', forward, forwardProblem),
    ...unknownSettings('rabbitmq', value, ['url', 'tls', 'appId', 'consume', 'forward']),
  );
}

/** Throws `invalid_config` for anything that is not as documented. Having no bridge is fine. */
export function checkRabbitMqOptions(options: RabbitMqOptions | undefined): RabbitMqOptions | undefined {
  const problem = options === undefined ? undefined : optionsProblem(options);
  if (problem !== undefined) throw new StoreJobsError('invalid_config', `${problem}.`);
  return options;
}
