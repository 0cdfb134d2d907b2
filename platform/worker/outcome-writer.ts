import type { Logger } from '../contract/logger.js';
import { isLockTimeout } from '../database/database-errors.js';
import type { Session } from '../database/session.js';
import type { Outcome } from '../execution/outcome.js';
import { type BatchLimit, countThatFit } from '../support/batcher.js';
import { Loop } from '../support/loop.js';
import type { HeldJob } from './held-job.js';
import type { Lane } from './lane.js';
import { attemptStates, type Ending as Settled, fences, settle } from './settle.js';

/** It keeps nothing else of the job, whose data may be large. */
interface Ending extends Settled {
  readonly lane: Lane;
}

const WRITE_LIMIT: BatchLimit<Ending> = {
  max: 4_000_000,
  sizeOf: ({ outcome }) => outcome.detail.length + 1000,
};

const LOCKED_PAUSE_MS = 50;

/** Writes outcomes in batches, and repeats a write until it gets through. A job whose row is locked waits apart. */
export class OutcomeWriter {
  private readonly unwritten: Ending[] = [];
  private locked: Ending[] = [];
  private lookAtLockedAt = 0;
  private readonly loop: Loop;
  private written = 0;
  private flushes: { upTo: number; resolve: () => void }[] = [];
  private unwrittenSize = 0;

  constructor(
    private readonly database: Session,
    logger: Logger,
    private readonly onWritten: (lanes: readonly Lane[]) => void,
  ) {
    this.loop = new Loop('Writing outcomes', logger, () => this.write());
    this.loop.start(Infinity);
  }

  /** While this holds, claiming more would only pile up work that a crash would repeat. */
  get isBehind(): boolean {
    return this.unwrittenSize > WRITE_LIMIT.max;
  }

  /** The outcome may wait for `withinMs`, to share a write with those that follow. */
  add({ tenant, id, claim, node, lane, verdict, isProbe }: HeldJob, outcome: Outcome, withinMs = 0): void {
    this.enqueue({ attempt: { tenant, id, claim, node }, lane, outcome, verdict, isProbe });
    this.loop.wake(withinMs);
  }

  /** Resolves when every outcome added so far is committed, or found to be locked. */
  flush(): Promise<void> {
    if (this.unwritten.length === 0) return Promise.resolve();
    this.loop.wake();
    return new Promise((resolve) =>
      this.flushes.push({ upTo: this.written + this.unwritten.length, resolve }),
    );
  }

  stop(): Promise<void> {
    return this.loop.stop();
  }

  private enqueue(ending: Ending): void {
    this.unwritten.push(ending);
    this.unwrittenSize += WRITE_LIMIT.sizeOf(ending);
  }

  private async write(): Promise<number> {
    if (this.locked.length > 0 && performance.now() >= this.lookAtLockedAt) {
      const { free, locked } = await this.sortByLock(this.locked);
      this.locked = locked;
      for (const ending of free) this.enqueue(ending);
    }
    const node = this.unwritten[0]?.attempt.node;
    if (node === undefined) return this.locked.length > 0 ? LOCKED_PAUSE_MS : Infinity;
    const endings = this.unwritten.slice(0, countThatFit(this.unwritten, WRITE_LIMIT));
    // A process that was presumed dead has rejoined under a new id, and may have outcomes of both.
    const otherNode = endings.findIndex(({ attempt }) => attempt.node !== node);
    if (otherNode !== -1) endings.length = otherNode;

    const hasMore = endings.length < this.unwritten.length;
    await this.settleUnlocked(node, endings);

    this.unwritten.splice(0, endings.length);
    this.written += endings.length;
    for (const ending of endings) this.unwrittenSize -= WRITE_LIMIT.sizeOf(ending);
    while (this.flushes[0] && this.flushes[0].upTo <= this.written) this.flushes.shift()!.resolve();
    this.onWritten(endings.map(({ lane }) => lane));
    return hasMore || this.locked.length > 0 ? 0 : Infinity;
  }

  private async settleUnlocked(node: number, endings: Ending[]): Promise<void> {
    const setAside: Ending[] = [];
    for (let left = endings; left.length > 0;) {
      try {
        await settle(this.database, node, left);
        break;
      } catch (error) {
        if (!isLockTimeout(error)) throw error;
        const { free, locked } = await this.sortByLock(left);
        setAside.push(...locked);
        left = free;
      }
    }
    this.locked.push(...setAside);
  }

  private async sortByLock(endings: Ending[]) {
    const states = await this.database.call(attemptStates, fences(endings.map(({ attempt }) => attempt)));
    this.lookAtLockedAt = performance.now() + LOCKED_PAUSE_MS;
    return {
      free: endings.filter((_, index) => states[index] !== 'locked'),
      locked: endings.filter((_, index) => states[index] === 'locked'),
    };
  }
}
