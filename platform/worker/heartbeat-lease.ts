import type pg from 'pg';
import { messageOf } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import type { ConnectionSettings } from '../database/connection-settings.js';
import { sever } from '../database/connection.js';
import { openConnection } from '../database/open-connection.js';
import { giveUpStatement, leaseStatement } from './nodes.js';

const ANSWER_WITHIN_MS = 5000;

interface LeaseOptions {
  /** How long the lease outlasts its last renewal. */
  readonly longestMs: number;
  readonly logger: Logger;
  /** Called when a new connection answers where the old one was silent. */
  onSilence(): void;
}

/**
 * Beats in place of the heartbeat thread where that cannot connect. It keeps a lock on a connection of its own,
 * and other nodes beat for a node that has one. The lock outlasts a blocked main thread, but not the process.
 */
export class HeartbeatLease {
  private client: pg.Client | undefined;
  private opening: AbortController | undefined;
  private renewing: Promise<void> | undefined;
  private hasFailed = false;
  private metSilence = false;
  private isStopped = false;

  constructor(
    private readonly settings: ConnectionSettings,
    private readonly options: LeaseOptions,
  ) {}

  /** It never rejects. After a failure, the next beat tries again. */
  renew(node: number): Promise<void> {
    if (this.isStopped) return Promise.resolve();
    return (this.renewing ??= this.hold(node).finally(() => (this.renewing = undefined)));
  }

  /**
   * Gives the node up while the event loop is blocked. The statement is written straight to the socket, since the
   * client may be waiting for an answer that it will never read.
   */
  giveUp(node: number, job: number): void {
    const { client } = this;
    if (client === undefined) return;
    this.client = undefined;
    client.connection.stream.pause();
    client.connection.query(giveUpStatement(node, job));
    setImmediate(() => sever(client));
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.disconnect();
    await this.renewing;
  }

  private async hold(node: number): Promise<void> {
    try {
      const client = this.client ?? (await this.connect());
      await client.query(leaseStatement(node, this.options.longestMs));
      if (this.metSilence) this.options.onSilence();
      this.hasFailed = this.metSilence = false;
    } catch (err) {
      this.metSilence ||= messageOf(err) === 'Query read timeout';
      this.disconnect();
      if (!this.hasFailed && !this.isStopped)
        this.options.logger.warn({ err }, "The node's lease could not be renewed");
      this.hasFailed = true;
    }
  }

  private async connect(): Promise<pg.Client> {
    this.opening = new AbortController();
    const { client } = await openConnection(this.settings, {
      signal: this.opening.signal,
      queryTimeoutMs: ANSWER_WITHIN_MS,
      onError: (broken) => this.client === broken && this.disconnect(),
    });
    this.client = client;
    await client.query('BEGIN');
    return client;
  }

  private disconnect(): void {
    this.opening?.abort();
    if (this.client) sever(this.client);
    this.client = undefined;
  }
}
