import { createHash } from 'node:crypto';
import { NonRetryableError, RetryLaterError, StoreJobsError } from '../../contract/errors.js';
import type { Subscription } from '../../contract/events.js';
import type { IJob, JobData } from '../../contract/plugin.js';
import { show } from '../../support/text.js';
import type { BrokerConnection } from './broker-connection.js';
import { SOURCE_HEADER, writeMessage } from './messages.js';
import { Sender } from './sender.js';

const SHORTEST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 60_000;

/** The type ID of the job that forwards to an exchange: a UUID made from its name, so the same on every node. */
function typeIdFor(exchange: string): string {
  const hex = createHash('sha256').update(`storejobs.rabbitmq.forward\n${exchange}`).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}

/** Sends the events that it subscribes to on to one of the broker's exchanges. */
export class ForwardJob implements IJob {
  readonly jobTypeId: string;
  readonly name: string;
  readonly description = "Sends an event to one of the broker's exchanges, and waits for it to be confirmed.";
  readonly timeoutMs = 30_000;
  /** Retries last about a day in all, for someone to put the broker's exchanges and queues right. */
  readonly retry = { maxAttempts: 35, delayMs: (attempt: number) => Math.min(500 * 2 ** attempt, 3_600_000) };
  private readonly sender: Sender;

  constructor(
    private readonly exchange: string,
    readonly subscriptions: readonly Subscription[],
    private readonly appId: string,
    private readonly link: BrokerConnection,
  ) {
    this.jobTypeId = typeIdFor(exchange);
    this.name = `Forward to RabbitMQ: ${exchange}`;
    this.sender = new Sender(link, exchange);
  }

  async execute({ tenantId, event, data, signal }: JobData): Promise<string> {
    if (event === undefined) throw new NonRetryableError('This job forwards events. Publish one instead.');
    if (SOURCE_HEADER in event.headers) return 'Not sent back: the event came from RabbitMQ.';
    if (this.link.downForMs !== undefined) throw this.waitOutOutage();

    const aborted = new Promise<never>((_, reject) =>
      signal.addEventListener('abort', () => reject(signal.reason)),
    );
    const message = writeMessage(this.appId, tenantId, event, data);
    const answer = await this.link.unlessBlocked(Promise.race([this.sender.send(message), aborted]));
    if (answer === 'blocked') throw this.waitOutOutage();
    if (answer) return `Sent as ${message.properties.messageId}`;
    throw new StoreJobsError(
      'unroutable',
      `RabbitMQ has no queue for ${show(event.routingKey)} on the exchange ${show(this.exchange)}. Bind one.`,
    );
  }

  /** Puts the job off while the broker is down, using no attempt. The longer the outage, the longer the delay. */
  private waitOutOutage(): RetryLaterError {
    const { downForMs = 0 } = this.link;
    return new RetryLaterError(Math.min(Math.max(downForMs / 2, SHORTEST_WAIT_MS), LONGEST_WAIT_MS));
  }
}
