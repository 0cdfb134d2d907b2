import type { ConfirmChannel, Message, Options } from 'amqplib';
import type { BrokerConnection } from './broker-connection.js';

/** A message to send. */
export interface Outgoing {
  routingKey: string;
  body: Buffer;
  properties: Options.Publish;
}

interface Unconfirmed {
  routingKey: string;
  messageId: string | undefined;
  isReturned: boolean;
}

/** The broker reads these as further routing keys, and closes the channel if they are not lists. */
const ROUTING_HEADERS = ['CC', 'BCC'];

/** Sends to one exchange, on a channel of its own: the broker closes a channel whose exchange is missing. */
export class Sender {
  private opening: Promise<ConfirmChannel> | undefined;
  private readonly unconfirmed = new Set<Unconfirmed>();
  /** Why the broker closed the channel, which says more than the errors of the messages on it. */
  private fault: Error | undefined;

  constructor(
    private readonly link: BrokerConnection,
    private readonly exchange: string,
  ) {}

  /** Resolves when the broker has confirmed the message: to true if a queue has it, or false if none took it. */
  async send({ routingKey, body, properties }: Outgoing): Promise<boolean> {
    const channel = await this.channel();
    const headers = Object.entries(properties.headers ?? {}).filter(
      ([name]) => !ROUTING_HEADERS.includes(name),
    );
    const options = {
      ...properties,
      headers: Object.fromEntries(headers),
      persistent: true,
      mandatory: true,
    };
    const sent = { routingKey, messageId: properties.messageId, isReturned: false };
    this.unconfirmed.add(sent);
    try {
      await new Promise<void>((resolve, reject) => {
        channel.publish(this.exchange, routingKey, body, options, (error: Error | null) =>
          error ? reject(this.fault ?? error) : resolve(),
        );
      });
    } finally {
      this.unconfirmed.delete(sent);
    }
    return !sent.isReturned;
  }

  /** Makes a durable queue. */
  async declareQueue(queue: string): Promise<void> {
    await (await this.channel()).assertQueue(queue, { durable: true });
  }

  private channel(): Promise<ConfirmChannel> {
    this.opening ??= this.openChannel().catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    });
    return this.opening;
  }

  private async openChannel(): Promise<ConfirmChannel> {
    const channel = await (await this.link.open()).createConfirmChannel();
    this.fault = undefined;
    return channel
      .on('error', (error) => (this.fault = error))
      .on('close', () => (this.opening = undefined))
      .on('return', (message) => this.noteReturn(message));
  }

  /** Notes that no queue took a message. A return has no delivery tag, so each unconfirmed match is marked. */
  private noteReturn({ fields, properties }: Message): void {
    for (const sent of this.unconfirmed) {
      sent.isReturned ||= sent.routingKey === fields.routingKey && sent.messageId === properties.messageId;
    }
  }
}
