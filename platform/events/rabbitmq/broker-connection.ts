import { unescape } from 'node:querystring';
import type { connect, credentials, RecoveringChannelModel } from 'amqplib';
import type { Logger } from '../../contract/logger.js';
import { endsWithin } from '../../support/time.js';
import { keepHeadersExact } from './exact-headers.js';
import type { RabbitMqOptions } from './options.js';

const CONNECT_TIMEOUT_MS = 10_000;
const LONGEST_PAUSE_MS = 5000;

/** What is used of amqplib, which is loaded only if there is a bridge. */
interface Amqp {
  connect: typeof connect;
  credentials: typeof credentials;
}

/** The credentials in a URL. amqplib would decode them as Latin-1, and so garble any that are not ASCII. */
function loginOf(amqp: Amqp, url: string) {
  const { username, password } = new URL(url);
  return username ? { credentials: amqp.credentials.plain(unescape(username), unescape(password)) } : {};
}

/** A connection to the broker that comes back by itself. Each outage is logged once. */
export class BrokerConnection {
  private readonly severed = new AbortController();
  private readonly blockListeners = new Set<() => void>();
  private model: Promise<RecoveringChannelModel> | undefined;
  private downSince: number | undefined = performance.now();
  private isReported = false;

  constructor(
    private readonly amqp: Amqp,
    private readonly options: RabbitMqOptions,
    private readonly purpose: 'consuming' | 'publishing',
    private readonly logger: Logger,
  ) {}

  /** How long the broker has been out of reach, or refusing messages. `undefined` while all is well. */
  get downForMs(): number | undefined {
    return this.downSince === undefined ? undefined : performance.now() - this.downSince;
  }

  /** Begins to connect, unless that has begun already. Its channels open once the broker is connected. */
  open(): Promise<RecoveringChannelModel> {
    return (this.model ??= this.connect());
  }

  /** Gives up on the work if the broker blocks publishers, since it then reads nothing until its alarm ends. */
  unlessBlocked<Result>(work: Promise<Result>): Promise<Result | 'blocked'> {
    return new Promise((resolve, reject) => {
      const giveUp = () => resolve('blocked');
      this.blockListeners.add(giveUp);
      void work.then(resolve, reject).finally(() => this.blockListeners.delete(giveUp));
    });
  }

  /** Closes the connection, and cuts it if the broker does not answer in time. */
  async close(timeoutMs: number): Promise<void> {
    if (this.model) await endsWithin((await this.model).close(), timeoutMs);
    this.severed.abort();
  }

  private async connect(): Promise<RecoveringChannelModel> {
    const socketOptions = {
      ...loginOf(this.amqp, this.options.url),
      ...this.options.tls,
      noDelay: true,
      timeout: CONNECT_TIMEOUT_MS,
      signal: this.severed.signal,
      clientProperties: { connection_name: `storejobs, ${this.purpose}` },
      recovery: { waitForConnect: false, maxDelay: LONGEST_PAUSE_MS },
    };
    const model = await this.amqp.connect(this.options.url, socketOptions);
    return (
      model
        .on('connect', ({ connection }) => {
          keepHeadersExact(connection);
          this.cameUp();
        })
        .on('unblocked', () => this.cameUp())
        .on('connect-failed', (error) => this.lostSocket(error))
        .on('disconnect', (error) => this.lostSocket(error))
        .on('blocked', (reason) => this.wasBlocked(reason))
        // "disconnect" follows, with the same error.
        .on('error', () => {})
    );
  }

  private cameUp(): void {
    if (this.isReported) this.logger.info({ link: this.purpose }, 'RabbitMQ is available again');
    this.downSince = undefined;
    this.isReported = false;
  }

  /**
   * Frees the socket of a failed connection. amqplib leaves a silent one half open, and Node keeps even a closed one
   * until its abort signal fires. Later connections share the signal, so the event is sent without aborting it.
   */
  private lostSocket(error: Error): void {
    this.severed.signal.dispatchEvent(new Event('abort'));
    this.wentDown(error);
  }

  private wasBlocked(reason: string): void {
    this.wentDown(new Error(`The broker has blocked publishers: ${reason}`));
    for (const giveUp of this.blockListeners) giveUp();
  }

  private wentDown(err: Error): void {
    this.downSince ??= performance.now();
    if (this.isReported) return;
    this.isReported = true;
    this.logger.error({ link: this.purpose, err }, 'RabbitMQ is unavailable, and will be tried again');
  }
}
