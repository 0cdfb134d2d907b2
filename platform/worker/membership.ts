import { EventEmitter } from 'node:events';
import type { Logger } from '../contract/logger.js';
import type { Database } from '../storage/database.js';
import { addNode, type Beat, beat, type NewNode, retireNode } from '../storage/nodes.js';
import { Loop } from '../support/loop.js';

/** A node beats this many times within its timeout. */
export const BEATS_PER_TIMEOUT = 6;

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
  private readonly loop: Loop;
  private beatAt = performance.now();
  private mayJudgeAt = 0;

  constructor(
    private readonly database: Database,
    private readonly node: NewNode,
    private readonly logger: Logger,
  ) {
    super();
    this.loop = new Loop('Heartbeat', logger, () => this.beatOnce());
  }

  async join(): Promise<void> {
    this.id = await addNode(this.database, this.node);
    this.beatAt = performance.now();
    this.emit('alive', this.id);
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
    if (this.id !== undefined) await retireNode(this.database, this.id, { died: false });
  }

  private async beatOnce(): Promise<number> {
    if (this.id === undefined) await this.join();
    const id = this.id!;
    const answer = await beat(this.database, id, this.busySlots());
    if (answer === null) {
      this.presumedDead(id);
      return 0;
    }
    this.emit('alive', id);
    this.emit('beat', answer);

    // What kept this node from the database may have kept the others too, so they get time to come back.
    const now = performance.now();
    if (now - this.beatAt > this.node.timeoutMs / 2) this.mayJudgeAt = now + this.node.timeoutMs / 2;
    this.beatAt = now;
    for (const silent of now >= this.mayJudgeAt ? answer.silent : []) {
      this.logger.warn({ node: silent }, 'A node has gone silent. Taking back its jobs');
      await retireNode(this.database, silent, { died: true });
    }
    return this.node.timeoutMs / BEATS_PER_TIMEOUT;
  }
}
