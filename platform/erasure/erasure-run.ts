import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../database/database.js';
import { sweepContents } from '../queue/files/contents.js';
import {
  countStopping,
  dropFindings,
  finishErasure,
  type LeasedErasure,
  noteFindings,
  renewLease,
} from './erasures.js';
import { Marks } from './marks.js';
import { Owned } from './owned.js';
import { type Effects, Pass, type Request } from './pass.js';
import { writeOwnData, writeRows } from './row-writer.js';
import { Values } from './values.js';

/** The first pass reads everything, and later ones only what has been written since. */
const PERCENT_OF_FIRST_PASS = 90;
/** If the store keeps getting the values anew, the erasure is done once a pass this late has erased all that it met. */
const MOST_PASSES = 8;
/** Such a pass may have found keys, whose copies only a later one can erase. So many more are made for those. */
const MOST_EXTRA_PASSES = 4;
const PROGRESS_EVERY_MS = 250;
const FIRST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 1000;
/** A cancelled job that is retried at once is never seen to end, so waiting for it also ends after this long. */
const LONGEST_WAIT_MS = 300_000;
const FINDINGS_PER_DELETE = 5000;

/** Carries out one erasure while this process has its lease. Every step can be repeated, so another can start over. */
export class ErasureRun implements Effects {
  /** Resolves once a pass has erased all that it could, and has cancelled jobs or locks to wait for. */
  readonly isWaiting: Promise<void>;
  percent = 0;
  /** Whether pass after pass has met rows that it cannot erase yet, such as those that an open transaction holds. */
  isHeldUp = false;
  private onWaiting!: () => void;
  private readonly ending = new AbortController();
  private readonly key: { tenant: number; id: string; lease: string };
  private renewedAt = performance.now();

  /** `reader` is for the scans, which can be long. */
  constructor(
    private readonly database: Database,
    private readonly reader: Database,
    private readonly erasure: LeasedErasure,
    private readonly leaseMs: number,
  ) {
    this.key = { tenant: erasure.tenant, id: erasure.id, lease: erasure.lease };
    this.isWaiting = new Promise((resolve) => (this.onWaiting = resolve));
  }

  /** Resolves when the erasure is done, or is no longer this run's to do. */
  async run(): Promise<void> {
    const renewing = setInterval(() => this.renew(), this.leaseMs / 3).unref();
    try {
      await this.passUntilClean();
    } catch (error) {
      if (!this.ending.signal.aborted) throw error;
    } finally {
      clearInterval(renewing);
    }
  }

  /** Stops, and lets another node go on at once. */
  async handOn(): Promise<void> {
    this.ending.abort();
    await this.database.call(renewLease, { ...this.key, leaseMs: 0, percent: this.percent });
    this.database.announce([['erasures']]);
  }

  note: Effects['note'] = async (findings, toCancel) => {
    const noted = await this.database.call(noteFindings, { ...this.key, findings, toCancel });
    if (noted === null) this.ending.abort();
    this.ending.signal.throwIfAborted();
    return noted!.stopping;
  };

  write: Effects['write'] = (...what) => writeRows(this.database, ...what);

  giveOwnData: Effects['giveOwnData'] = (...what) => writeOwnData(this.database, ...what);

  private progress(share: number): void {
    this.percent = Math.max(this.percent, Math.floor(share * PERCENT_OF_FIRST_PASS));
    if (performance.now() - this.renewedAt > PROGRESS_EVERY_MS) this.renew();
  }

  /** Jobs go on writing while a pass reads, so only one that finds nothing shows that nothing is left. */
  private async passUntilClean(): Promise<void> {
    const { signal } = this.ending;
    const request: Request = {
      ...this.erasure,
      values: new Values(this.erasure.wanted),
      owned: new Owned(this.erasure.owned),
    };
    const marks = new Marks();
    let extraPasses = 0;
    for (let passes = 1; ; passes += 1) {
      // A job that ends during a pass may write where that has already read.
      const hadStopping = (await this.database.call(countStopping, this.key)) > 0;
      const pass = await Pass.begin(this.reader, request, this);
      await pass.run(marks, signal, passes === 1 ? (share) => this.progress(share) : undefined);
      const isEnough = passes < MOST_PASSES ? pass.isClean && passes > 1 : pass.isComplete;
      if (isEnough && !hadStopping) {
        if (!pass.mayKnowMore || extraPasses === MOST_EXTRA_PASSES) return this.finish(pass);
        extraPasses += 1;
      }
      this.isHeldUp = passes >= MOST_PASSES && !pass.isComplete;
      if (this.isHeldUp) this.onWaiting();
      await this.untilJobEnds();
      if (passes > 2)
        await sleep(Math.min(FIRST_PAUSE_MS * 2 ** (passes - 3), LONGEST_PAUSE_MS), undefined, { signal });
    }
  }

  private async untilJobEnds(): Promise<void> {
    const stopping = await this.database.call(countStopping, this.key);
    if (stopping === 0) return;
    this.renew();
    this.onWaiting();
    const givesUpAt = performance.now() + LONGEST_WAIT_MS;
    for (let pauseMs = FIRST_PAUSE_MS; performance.now() < givesUpAt; pauseMs *= 1.1) {
      // A script may exit meanwhile. A job server then takes over.
      await sleep(Math.min(pauseMs, LONGEST_PAUSE_MS), undefined, { signal: this.ending.signal, ref: false });
      if ((await this.database.call(countStopping, this.key)) < stopping) return;
    }
  }

  private async finish({ left, unsure, formsLeft }: Pass): Promise<void> {
    let more = true;
    while (more) more = await this.database.call(sweepContents, {});
    const keys = { unsure: unsure.length, unsureHidden: unsure.filter(({ hidden }) => hidden).length };
    if ((await this.database.call(finishErasure, { ...this.key, left, formsLeft, ...keys })) === null) return;
    more = true;
    while (more) more = await this.database.call(dropFindings, { ...this.key, most: FINDINGS_PER_DELETE });
  }

  /** A renewal that fails is made up for by the next. If the lease has been lost by then, the run ends. */
  private renew(): void {
    if (this.ending.signal.aborted) return;
    this.renewedAt = performance.now();
    this.database.call(renewLease, { ...this.key, leaseMs: this.leaseMs, percent: this.percent }).then(
      (isHeld) => isHeld || this.ending.abort(),
      () => {},
    );
  }
}
