import pg from 'pg';
import type { Logger } from '../contract/logger.js';
import { Loop } from '../support/loop.js';
import { explain } from './database-errors.js';
import { clientConfig, sever } from './database.js';
import { CHANNEL, type Hints } from './hints.js';

/** A silent connection is noticed within the sum of these. */
const PATIENCE = { checkEveryMs: 10_000, answerWithinMs: 5000 };

/** Keeps one connection listening for other nodes' hints, and replaces it if it drops or goes silent. */
export class Listener {
  private readonly loop: Loop;
  private client: pg.Client | undefined;
  private starting: Promise<void> | undefined;
  private stopped = false;

  /** Without settings, it never listens. */
  constructor(
    private readonly settings: pg.ClientConfig | undefined,
    private readonly hints: Hints,
    private readonly logger: Logger,
    private readonly patience = PATIENCE,
  ) {
    this.loop = new Loop('Listening for notifications', logger, () => this.listen());
  }

  /** Resolves after the first try, whether or not it worked: polling does without a listener. */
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
      const client = this.client ?? (await this.connect(this.settings));
      // Repeating LISTEN changes nothing, and proves that the connection still answers.
      await client.query(`LISTEN ${CHANNEL}`);
      return this.patience.checkEveryMs;
    } catch (error) {
      this.disconnect();
      throw explain(error);
    }
  }

  private async connect(settings: pg.ClientConfig): Promise<pg.Client> {
    const client = new pg.Client({ ...clientConfig(settings), query_timeout: this.patience.answerWithinMs });
    this.client = client;
    client.on('notification', ({ payload = '' }) => {
      try {
        this.hints.receive(payload);
      } catch (error) {
        this.logger.warn({ err: error }, `Ignored a notification on "${CHANNEL}" that is not ours`);
      }
    });
    client.on('error', () => {
      if (this.client !== client) return;
      this.disconnect();
      this.loop.wake();
    });
    await client.connect();
    return client;
  }

  /** Not by `end()`: after that, pg never settles a `connect()` that is under way. */
  private disconnect(): void {
    if (this.client) sever(this.client);
    this.client = undefined;
  }
}
