import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Channel, Message } from 'amqplib';
import { messageOf } from '../../contract/errors.js';
import type { Logger } from '../../contract/logger.js';
import { Loop } from '../../support/loop.js';
import type { Publisher } from '../publisher.js';
import { isRefusal } from '../refusal.js';
import type { BrokerConnection } from './broker-connection.js';
import { type DeadLetter, isAccessRefused, sendDeadLetter } from './dead-letters.js';
import { type Incoming, readMessage } from './messages.js';
import { deadLetterQueueOf, type RabbitMqSource } from './options.js';
import type { Sender } from './sender.js';

const DEFAULT_PREFETCH = 250;
const REOPEN_MS = 200;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
const REPORT_EVERY_MS = 60_000;

/** What a consumer works with. */
interface ConsumerParts {
  link: BrokerConnection;
  /** Sends dead letters through the broker's nameless exchange, which routes by the queue's name. */
  deadLetters: Sender;
  /** Stores a dead letter that the broker's user may not send. */
  keep: (letter: DeadLetter) => Promise<unknown>;
  publisher: Pick<Publisher, 'publish'>;
  logger: Logger;
}

/**
 * Turns one queue's messages into events. A message is acknowledged only when its event or its dead letter is stored.
 * After a passing failure it is retried here, not sent back to the broker, which would deliver it again at once.
 */
export class Consumer {
  private readonly loop: Loop;
  private readonly inProgress = new Set<Promise<void>>();
  private current: { channel: Channel; ended: AbortController } | undefined;
  private isStopping = false;
  private reportedAt = -Infinity;

  constructor(
    private readonly source: RabbitMqSource,
    private readonly parts: ConsumerParts,
  ) {
    this.loop = new Loop(`Consuming the RabbitMQ queue "${source.queue}"`, parts.logger, () =>
      this.consume(),
    );
  }

  start(): void {
    this.loop.start();
  }

  /** Stops consuming, and waits for the tries under way. The broker takes back the unacknowledged messages. */
  async stop(): Promise<void> {
    this.isStopping = true;
    // Not awaited: the loop may be waiting for the broker, and then ends only when the connection is closed.
    void this.loop.stop();
    this.current?.ended.abort();
    await Promise.all(this.inProgress);
    await this.current?.channel.close();
  }

  private async consume(): Promise<number> {
    const { queue, prefetch = DEFAULT_PREFETCH } = this.source;
    const channel = await (await this.parts.link.open()).createChannel();
    const ended = new AbortController();
    setMaxListeners(prefetch, ended.signal);
    this.current = { channel, ended };
    // A channel's error is only logged here, since the call that the broker refused rejects with it too.
    channel.on('error', (err) => this.parts.logger.debug({ queue, err }, 'RabbitMQ closed a channel'));
    channel.on('close', () => {
      ended.abort();
      this.loop.wake(REOPEN_MS);
    });

    await channel.prefetch(prefetch);
    await channel.consume(queue, (message) => {
      if (this.isStopping) return;
      // No message means that the queue has been deleted or has moved.
      const work = message ? this.take(message, channel, ended.signal) : channel.close();
      // The work fails only when the channel has ended, and then the broker delivers the message again.
      const done = work.catch(() => {}).finally(() => this.inProgress.delete(done));
      this.inProgress.add(done);
    });
    return Infinity;
  }

  private async take(message: Message, channel: Channel, signal: AbortSignal): Promise<void> {
    const { publisher, logger } = this.parts;
    const publish = ({ tenantId, routingKey, data, options, timestamps }: Incoming) =>
      publisher.publish(tenantId, routingKey, data, options, { varyingHeaders: timestamps });
    try {
      const event = readMessage(this.source, message);
      await this.retryUntilDone(() => publish(event), signal, isRefusal);
    } catch (error) {
      signal.throwIfAborted();
      const { queue } = this.source;
      const reason = messageOf(error);
      const { messageId } = message.properties;
      const fields = { queue, messageId, routingKey: message.fields.routingKey, reason };
      logger.warn(fields, 'A RabbitMQ message cannot become an event, and is dead-lettered');
      const deadLetterQueue = deadLetterQueueOf(this.source);
      if (deadLetterQueue === false) return channel.reject(message, false);
      const letter = { message, reason, queue: deadLetterQueue };
      // Rejecting lets the broker pass the message to the queue's own dead-letter exchange, if it has one.
      if (!(await this.sendOrKeep(letter, signal))) return channel.reject(message, false);
    }
    channel.ack(message);
  }

  /** False if the broker's user may not send the letter, so that it has been stored instead. */
  private async sendOrKeep(letter: DeadLetter, signal: AbortSignal): Promise<boolean> {
    const { deadLetters, keep } = this.parts;
    try {
      await this.retryUntilDone(() => sendDeadLetter(deadLetters, letter), signal, isAccessRefused);
      return true;
    } catch {
      signal.throwIfAborted();
      await this.retryUntilDone(() => keep(letter), signal);
      return false;
    }
  }

  /** Repeats the work until it succeeds, its error is final, or the channel ends. */
  private async retryUntilDone(
    work: () => Promise<unknown>,
    signal: AbortSignal,
    isFinal?: typeof isRefusal,
  ) {
    for (let tries = 1; ; tries += 1) {
      try {
        return await work();
      } catch (error) {
        if (signal.aborted || isFinal?.(error)) throw error;
        this.reportWaiting(error);
        await sleep(Math.min(FIRST_PAUSE_MS * 2 ** (tries - 1), LONGEST_PAUSE_MS), undefined, { signal });
      }
    }
  }

  private reportWaiting(err: unknown): void {
    if (performance.now() - this.reportedAt < REPORT_EVERY_MS) return;
    this.reportedAt = performance.now();
    this.parts.logger.error(
      { queue: this.source.queue, err },
      'RabbitMQ messages are held, and will be tried again. To refuse one, a middleware throws NonRetryableError',
    );
  }
}
