import type { Dictionary } from '../contract/plugin.js';
import type { JobMeta } from '../queue/job-meta.js';
import type { ClaimedRow } from './claim.js';
import type { Attempt } from './settle.js';
import { Secrets } from '../support/secrets.js';
import { Interruption } from '../execution/interruption.js';
import type { Lane } from './lane.js';

/** A job that this node has claimed. */
export class HeldJob extends Interruption implements Attempt {
  readonly tenant: number;
  readonly priority: number;
  readonly id: number;
  readonly attempt: number;
  readonly runAt: number;
  meta: JobMeta | undefined;
  /** Null until large data has been read. */
  data: Dictionary | null;
  /** What it adds to its store's load. */
  load = 0;
  /** When it began to wait for a slot, and later when it started. */
  since = 0;
  /** Its index among the running jobs, while it is one. */
  place: number | undefined = undefined;
  /** How many replies it is waiting for. Meanwhile it has no slot. */
  repliesAwaited = 0;
  /** Resolves when the progress and log lines that it has given so far are stored. */
  notesWritten: Promise<unknown> | undefined = undefined;
  /** Its calls of `complete`. Once it has made one, only a commit makes it succeed. */
  completions: Promise<void>[] | undefined = undefined;
  /** Called when the node is done with it. */
  onEnd: (() => void) | undefined = undefined;
  private knownSecrets: Secrets | undefined = undefined;

  constructor(
    readonly lane: Lane,
    readonly node: number,
    readonly claim: number,
    row: ClaimedRow,
  ) {
    super();
    this.tenant = lane.tenant;
    this.priority = lane.priority;
    this.id = row[1];
    this.attempt = row[2];
    this.runAt = row[3];
    this.data = row[4];
    this.meta = row[5];
  }

  noteCompletion(call: Promise<void>): Promise<void> {
    (this.completions ??= []).push(call);
    return call;
  }

  /** The values that must not show in what is stored about it. They are as its data had them when first asked for. */
  get secrets(): Secrets {
    if (this.data === null) return Secrets.NONE;
    const ofType = this.lane.served.secretFields;
    const ofEvent = this.meta?.secretFields;
    return (this.knownSecrets ??= Secrets.of(this.data, ofEvent ? [...ofType, ...ofEvent] : ofType));
  }
}
