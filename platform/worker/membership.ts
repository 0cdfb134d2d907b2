import { EventEmitter } from 'node:events';
import { isStoreJobsError } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import { isSilence } from '../database/database-errors.js';
import type { Database } from '../database/database.js';
import { Loop } from '../support/loop.js';
import { addNode, type Beat, beat, type NewNode, retireNode } from './nodes.js';

/** A node beats this many times within its timeout. */
export const BEATS_PER_TIMEOUT = 6;
const LEAST_PATIENCE_MS = 2000;

/** How long a beat may take before its connection counts as silent. */
export function patienceFor(timeoutMs: number): number {
  return Math.max(timeoutMs / 3, LEAST_PATIENCE_MS);
}

interface Events {
  /** The database has just seen this node alive. */
  alive: [node: number];
  beat: [beat: Beat];
  /** The others have taken this node's jobs. It will join again under a new id. */
  presumedDead: [];
}

/** Keeps this process on the list of live nodes, and takes back the jobs of nodes that have gone silent. */
export class Membership extends EventEmitter<Events> {
  /** None before joining, and between being presumed dead and joining again. */
  id: number | undefined;
  /** Reported with each beat. */
  busySlots = () => 0;
  /** Called after each beat, and waited for on joining. It must not reject. */
  prepareForBlocks = (_node: number) => Promise.resolve();
  private readonly loop: Loop;
  private readonly database: Database;
  private metSilence = false;

  constructor(
    private readonly engine: Database,
    private readonly node: NewNode,
    private readonly logger: Logger,
  ) {
    super();
    this.database = engine.share({
      kind: 'background',
      connections: 1,
      timeoutMs: patienceFor(node.timeoutMs),
    });
    this.loop = new Loop('Heartbeat', logger, () => this.beatOnce());
  }

  async join(): Promise<void> {
    const id = await addNode(this.database, this.node);
    await this.prepareForBlocks(id);
    this.id = id;
    this.emit('alive', id);
  }

  start(): void {
    this.loop.start();
  }

  beatNow(): void {
    this.loop.wake();
  }

  presumedDead(id: number): void {
    if (this.id !== id) return;
    this.id = undefined;
    this.logger.warn({ node: id }, 'This node was presumed dead and has lost its jobs. It is joining again');
    this.emit('presumedDead');
    this.loop.wake();
  }

  /** Hands back whatever the database still has as this node's. */
  async leave(): Promise<void> {
    await this.loop.stop();
    if (this.id !== undefined) await this.database.call(retireNode, { node: this.id, died: false });
  }

  private async beatOnce(): Promise<number> {
    if (this.id === undefined) await this.join();
    const id = this.id!;
    const answer = await this.send(id);
    if (answer === null) {
      this.presumedDead(id);
      return 0;
    }
    void this.prepareForBlocks(id);
    this.emit('alive', id);
    this.emit('beat', answer);

    for (const silent of answer.silent) {
      this.logger.warn({ node: silent }, 'A node has gone silent. Taking back its jobs');
      await this.database.call(retireNode, { node: silent, died: true });
    }
    return this.node.timeoutMs / BEATS_PER_TIMEOUT;
  }

  /**
   * If a new connection answers where the old one was silent, the server is well, and the node's other
   * connections are most likely silent too. Cutting them saves each loop its own, much longer, timeout.
   */
  private async send(id: number): Promise<Beat | null> {
    const answer = await this.database
      .call(beat, { node: id, busy: this.busySlots() })
      .catch((error: unknown) => {
        this.metSilence ||= isSilence(error);
        // A newer release has migrated the database, which it does only once this node has gone silent.
        if (isStoreJobsError(error, 'schema_mismatch')) this.emit('presumedDead');
        throw error;
      });
    if (this.metSilence) this.engine.severAll();
    this.metSilence = false;
    return answer;
  }
}
