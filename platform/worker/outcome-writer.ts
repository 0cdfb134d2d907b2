import type { Logger } from '../contract/logger.js';
import type { Session } from '../database/session.js';
import type { Outcome } from '../execution/outcomes.js';
import { type BatchLimit, countThatFit } from '../support/batcher.js';
import { Loop } from '../support/loop.js';
import type { HeldJob } from './held-job.js';
import type { Lane } from './lane.js';
import { type Attempt, settle } from './settle.js';

/** It keeps nothing else of the job, whose data may be large. */
interface Ending {
  readonly attempt: Attempt;
  readonly lane: Lane;
  readonly outcome: Outcome;
}

const WRITE_LIMIT: BatchLimit<Ending> = {
  max: 4_000_000,
  sizeOf: ({ outcome }) => outcome.detail.length + 1000,
};

/** Writes outcomes in batches, and repeats a write until it gets through. */
export class OutcomeWriter {
  private readonly unwritten: Ending[] = [];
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

  add({ tenant, id, claim, node, lane }: HeldJob, outcome: Outcome): void {
    const ending = { attempt: { tenant, id, claim, node }, lane, outcome };
    this.unwritten.push(ending);
    this.unwrittenSize += WRITE_LIMIT.sizeOf(ending);
    this.loop.wake();
  }

  /** Resolves when every outcome added so far is committed. */
  flush(): Promise<void> {
    if (this.unwritten.length === 0) return Promise.resolve();
    return new Promise((resolve) =>
      this.flushes.push({ upTo: this.written + this.unwritten.length, resolve }),
    );
  }

  stop(): Promise<void> {
    return this.loop.stop();
  }

  private async write(): Promise<number> {
    const node = this.unwritten[0]?.attempt.node;
    if (node === undefined) return Infinity;
    const endings = this.unwritten.slice(0, countThatFit(this.unwritten, WRITE_LIMIT));
    // A process that was presumed dead has rejoined under a new id, and may have outcomes of both.
    const otherNode = endings.findIndex(({ attempt }) => attempt.node !== node);
    if (otherNode !== -1) endings.length = otherNode;

    await settle(this.database, node, endings);

    this.unwritten.splice(0, endings.length);
    this.written += endings.length;
    for (const ending of endings) this.unwrittenSize -= WRITE_LIMIT.sizeOf(ending);
    while (this.flushes[0] && this.flushes[0].upTo <= this.written) this.flushes.shift()!.resolve();
    this.onWritten(endings.map(({ lane }) => lane));
    return this.unwritten.length > 0 ? 0 : Infinity;
  }
}
