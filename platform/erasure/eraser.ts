import type { Logger } from '../contract/logger.js';
import type { Database } from '../database/database.js';
import type { Hint } from '../database/hint.js';
import { Loop } from '../support/loop.js';
import { endsWithin } from '../support/time.js';
import { ErasureRun } from './erasure-run.js';
import { countStopping, type LeasedErasure, takeErasure } from './erasures.js';

/** One statement reads all of a store's unfinished jobs. */
const SCAN_TIMEOUT_MS = 600_000;
const SCAN_CONNECTIONS = 2;
/** How long a caller waits for cancelled jobs to end. The caller may itself be what one of them is waiting for. */
const PATIENCE_MS = 2000;

/** An erasure that this process is carrying out. */
export interface Underway {
  /** Resolves when it is done, or when all that is left is to wait for cancelled jobs that are slow to stop, or for locks. */
  readonly settled: () => Promise<void>;
  readonly percent: () => number;
}

/** Carries out the erasures that this process has the lease on. */
export class Eraser {
  /** An erasure whose process has been silent for this long is taken over. */
  readonly leaseMs: number;
  /** For scans, so that they take turns on a few connections and leave the rest to other work. */
  readonly reader: Database;
  private readonly logger: Logger;
  private readonly runs = new Set<ErasureRun>();

  constructor(
    private readonly database: Database,
    settings: { heartbeatTimeoutMs: number; logger: Logger },
  ) {
    this.leaseMs = settings.heartbeatTimeoutMs;
    this.logger = settings.logger;
    this.reader = database.share({
      kind: 'background',
      connections: SCAN_CONNECTIONS,
      timeoutMs: SCAN_TIMEOUT_MS,
    });
  }

  /** If the run fails, a job server starts it over when the lease has run out. */
  carryOut(erasure: LeasedErasure): Underway {
    const run = new ErasureRun(this.database, this.reader, erasure, this.leaseMs);
    this.runs.add(run);
    const ended = run.run().finally(() => this.runs.delete(run));
    ended.catch((error: unknown) => {
      // The error's message may quote a row.
      const { name, code } = Object(error) as { name?: string; code?: string };
      const details = { tenantId: erasure.tenantId, erasureId: erasure.id, name, code };
      this.logger.error(details, 'An erasure failed, and will be tried again');
    });
    const settled = async () => {
      await Promise.race([ended, run.isWaiting]);
      // Once the jobs have ended, the last passes take as long as they need.
      while (!(await endsWithin(ended, PATIENCE_MS))) {
        if (run.isHeldUp || (await this.database.call(countStopping, erasure)) > 0) return;
      }
      return ended;
    };
    return { settled, percent: () => run.percent };
  }

  /** The background process with which a job server takes over the erasures of processes that have gone. */
  createRescuer(database: Database) {
    const loop = new Loop('Taking over erasures', this.logger, async () => {
      const erasure = await database.call(takeErasure, { leaseMs: this.leaseMs });
      if (erasure === null) return this.leaseMs;
      this.carryOut(erasure);
      return 0;
    });
    return Object.assign(loop, {
      hear(hint: Hint) {
        if (hint[0] === 'erasures') loop.wake();
      },
    });
  }

  /** Hands on what is unfinished. */
  async stop(): Promise<void> {
    await Promise.allSettled([...this.runs].map((run) => run.handOn()));
  }
}
