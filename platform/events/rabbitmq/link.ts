import type { Channel, connect, ConfirmChannel, RecoveringChannelModel } from 'amqplib';
import type { Logger } from '../../contract/logger.js';
import { endsWithin } from '../../support/time.js';
import type { RabbitMqOptions } from './options.js';

const CONNECT_TIMEOUT_MS = 10_000;
const LONGEST_PAUSE_MS = 5000;

/** A connection to the broker that comes back by itself. Each outage is logged once. */
export class Link {
  private readonly severed = new AbortController();
  private model: Promise<RecoveringChannelModel> | undefined;
  private downSince: number | undefined = performance.now();
  private isReported = false;

  constructor(
    private readonly connectTo: typeof connect,
    private readonly options: RabbitMqOptions,
    private readonly purpose: 'consuming' | 'publishing',
    private readonly logger: Logger,
  ) {}

  /** How long the broker has been out of reach, or refusing messages. `undefined` while all is well. */
  get downForMs(): number | undefined {
    return this.downSince === undefined ? undefined : performance.now() - this.downSince;
  }

  /** Begins to connect. Asking for a channel does too. */
  open(): Promise<RecoveringChannelModel> {
    return (this.model ??= this.connect());
  }

  /** Waits for the connection. */
  async channel(): Promise<Channel> {
    return (await this.open()).createChannel();
  }

  /** Waits for the connection. */
  async confirmChannel(): Promise<ConfirmChannel> {
    return (await this.open()).createConfirmChannel();
  }

  /** Cuts the connection if the broker does not answer in time. */
  async close(timeoutMs: number): Promise<void> {
    if (this.model) await endsWithin((await this.model).close(), timeoutMs);
    this.severed.abort();
  }

  private async connect(): Promise<RecoveringChannelModel> {
    const socketOptions = {
      ...this.options.tls,
      noDelay: true,
      timeout: CONNECT_TIMEOUT_MS,
      signal: this.severed.signal,
      clientProperties: { connection_name: `storejobs, ${this.purpose}` },
      recovery: { waitForConnect: false, maxDelay: LONGEST_PAUSE_MS },
    };
    const model = await this.connectTo(this.options.url, socketOptions);
    return (
      model
        .on('connect', () => this.cameUp())
        .on('unblocked', () => this.cameUp())
        .on('connect-failed', (error) => this.wentDown(error))
        .on('disconnect', (error) => this.wentDown(error))
        .on('blocked', (reason) => this.wentDown(new Error(`The broker has blocked publishers: ${reason}`)))
        // "disconnect" follows, with the same error.
        .on('error', () => {})
    );
  }

  private cameUp(): void {
    if (this.isReported) this.logger.info({ link: this.purpose }, 'RabbitMQ is available again');
    this.downSince = undefined;
    this.isReported = false;
  }

  private wentDown(err: Error): void {
    this.downSince ??= performance.now();
    if (this.isReported) return;
    this.isReported = true;
    this.logger.error({ link: this.purpose, err }, 'RabbitMQ is unavailable, and will be tried again');
  }
}
