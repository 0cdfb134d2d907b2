import type pg from 'pg';
import type { Logger } from '../contract/logger.js';
import { Loop } from '../support/loop.js';
import { withErrorCode } from './database-errors.js';
import type { ConnectionSettings } from './connection-settings.js';
import { sever } from './connection.js';
import { CHANNEL, type Hints } from './hints.js';
import { type Connection, openConnection } from './open-connection.js';

/** A dead listening connection is noticed within the sum of these two times. */
const TIMEOUTS = { checkEveryMs: 10_000, answerWithinMs: 5000 };

/** Keeps one connection listening for other nodes' hints, and replaces it if it drops or goes silent. */
export class Listener {
  private readonly loop: Loop;
  private connection: Connection | undefined;
  private opening: AbortController | undefined;
  private starting: Promise<void> | undefined;
  private stopped = false;

  /** With `settings` undefined, the listener never connects. */
  constructor(
    private readonly settings: ConnectionSettings | undefined,
    private readonly hints: Hints,
    private readonly logger: Logger,
    private readonly timeouts = TIMEOUTS,
  ) {
    this.loop = new Loop('Listening for notifications', logger, () => this.listen());
  }

  /** Resolves after the first try to connect, even a failed one: nodes also poll, so they work without a listener. */
  start(): Promise<void> {
    this.starting ??= this.listen()
      .catch(() => 0)
      .then((restMs) => (this.stopped ? this.disconnect() : this.loop.start(restMs)));
    return this.starting;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    const stopped = this.loop.stop();
    this.disconnect();
    await stopped;
  }

  private async listen(): Promise<number> {
    if (this.settings === undefined) return Infinity;
    try {
      if (this.connection?.hasExpired()) this.disconnect();
      const client = this.connection?.client ?? (await this.connect(this.settings));
      // Repeating LISTEN changes nothing, and proves that the connection still answers.
      await client.query(`LISTEN ${CHANNEL}`);
      return this.timeouts.checkEveryMs;
    } catch (error) {
      this.disconnect();
      throw withErrorCode(error);
    }
  }

  private async connect(settings: ConnectionSettings): Promise<pg.Client> {
    this.opening = new AbortController();
    this.connection = await openConnection(settings, {
      signal: this.opening.signal,
      queryTimeoutMs: this.timeouts.answerWithinMs,
      onError: (broken) => {
        if (this.connection?.client !== broken) return;
        this.disconnect();
        this.loop.wake();
      },
    });
    const { client } = this.connection;
    client.on('notification', ({ payload = '' }) => {
      try {
        this.hints.receive(payload);
      } catch (error) {
        this.logger.warn({ err: error }, `Ignored a notification on "${CHANNEL}" that is not ours`);
      }
    });
    return client;
  }

  private disconnect(): void {
    this.opening?.abort();
    if (this.connection) sever(this.connection.client);
    this.connection = undefined;
  }
}
