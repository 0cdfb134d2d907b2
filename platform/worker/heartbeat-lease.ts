import pg from 'pg';
import type { Logger } from '../contract/logger.js';
import { clientConfig, sever } from '../database/database.js';
import { LONGEST_BLOCK_MS } from './heartbeat-thread.js';
import { leaseStatement } from './nodes.js';

const ANSWER_WITHIN_MS = 5000;

/**
 * Does the work of a `HeartbeatThread` where a thread cannot connect. It keeps a lock on a connection of its own,
 * and other nodes beat for a node that has one. The lock outlasts a blocked main thread, but not the process.
 */
export class HeartbeatLease {
  private client: pg.Client | undefined;
  private renewing: Promise<void> | undefined;
  private hasFailed = false;
  private isStopped = false;

  constructor(
    private readonly settings: pg.ClientConfig,
    private readonly logger: Logger,
  ) {}

  /** It never rejects. After a failure, the next beat tries again. */
  renew(node: number): Promise<void> {
    if (this.isStopped) return Promise.resolve();
    return (this.renewing ??= this.hold(node).finally(() => (this.renewing = undefined)));
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.disconnect();
    await this.renewing;
  }

  private async hold(node: number): Promise<void> {
    try {
      const client = this.client ?? (await this.connect());
      await client.query(leaseStatement(node, LONGEST_BLOCK_MS));
      this.hasFailed = false;
    } catch (err) {
      this.disconnect();
      if (!this.hasFailed && !this.isStopped)
        this.logger.warn({ err }, "The node's lease could not be renewed");
      this.hasFailed = true;
    }
  }

  private async connect(): Promise<pg.Client> {
    const client = new pg.Client({ ...clientConfig(this.settings), query_timeout: ANSWER_WITHIN_MS });
    this.client = client;
    client.on('error', () => this.client === client && this.disconnect());
    await client.connect();
    await client.query('BEGIN');
    return client;
  }

  private disconnect(): void {
    if (this.client) sever(this.client);
    this.client = undefined;
  }
}
