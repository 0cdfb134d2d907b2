import type { Dictionary } from '../contract/dictionary.js';
import { QueuedRun } from '../execution/queued-run.js';
import type { JobMeta } from '../queue/job-meta.js';
import type { ClaimedRow } from './claim.js';
import type { Lane } from './lane.js';
import type { Attempt } from './settle.js';
import type { CollectedRows } from './step-routines.js';

/** A job that this node has claimed. */
export class HeldJob extends QueuedRun implements Attempt {
  readonly tenant: number;
  readonly priority: number;
  /** What it adds to its store's load. */
  load = 0;
  /** Whether it may start although its store is in every other slot. */
  mayUseLastSlot = false;
  /** Whether it was claimed to find out if its integration's outage is over. */
  isProbe = false;
  /** When it began to wait for a slot, and later when it started. */
  since = 0;
  /** Its index among the running jobs, while it is one. */
  place: number | undefined = undefined;
  /** How many replies it is waiting for. Meanwhile it has no slot. */
  repliesAwaited = 0;
  /** Resolves when the progress and log lines that it has given so far are stored. */
  notesWritten: Promise<unknown> | undefined = undefined;
  /** Its stored steps, if they came with the claim. */
  claimedSteps: CollectedRows | undefined = undefined;
  /** Called when the node is done with it. */
  onEnd: (() => void) | undefined = undefined;

  constructor(
    readonly lane: Lane,
    readonly node: number,
    readonly claim: number,
    row: ClaimedRow,
    data: Dictionary | string,
    meta: JobMeta | undefined,
  ) {
    super(lane.served, lane.share.id, row[1], row[2], row[3], data, meta);
    this.tenant = lane.tenant;
    this.priority = lane.priority;
  }
}
