import { type Outcome, RELEASED } from '../execution/outcome.js';
import { loadOf, SLOT, slotsForOneTenant, SLOW_MS } from './fair-share.js';
import type { HeldJob } from './held-job.js';
import type { KeptSlots } from './kept-slots.js';
import { insertByPriority, type TenantShare } from './lane.js';
import { Rotation } from './rotation.js';

/** Quick jobs follow each other without a break for at most this long. Then timers and sockets get a turn. */
const SLICE_MS = 2;

/** Prefetched jobs go back long before this. One that has not was held by a frozen process, which may have lost it. */
const STALE_AFTER_MS = 1000;

/** A job that has lent its slot still counts a little, which bounds how many of them can pile up. */
const LENDER_LOAD = SLOT / 200;

const rankOf = ({ running, weight }: TenantShare) => Math.floor(running / weight);

/** What the slots need done. */
export interface SlotWork {
  /** Runs a job, and calls {@link Slots.end} when it is over, but not before returning. */
  run(job: HeldJob): void;
  /** Told how long a job that has ended ran. */
  ran(job: HeldJob, outcome: Outcome, elapsedMs: number): void;
  /** Takes a job that has left, once. */
  ended(job: HeldJob, outcome: Outcome): void;
}

/** The jobs that a node holds. A free slot goes to the store that has the fewest for its weight. */
export class Slots {
  /** An array, since a Set that changes this fast drags its members into the garbage collector's old space. */
  private readonly started: HeldJob[] = [];
  /** How many slots are in use. */
  busy = 0;
  /** Jobs that have lent their slots. The value is set once the job wants one back. */
  private readonly lenders = new Map<HeldJob, (() => void) | undefined>();
  private readonly returning: HeldJob[] = [];
  /** Each store's jobs that are claimed but not started, highest priority first. */
  private readonly waiting = new Map<TenantShare, HeldJob[]>();
  private readonly withWaiting = new Rotation<TenantShare>();
  private readonly mostForOneTenant: number;
  private load = 0;
  private held = 0;
  private sliceEndsAt = Infinity;

  constructor(
    private readonly concurrency: number,
    private readonly keptSlots: KeptSlots,
    private readonly work: SlotWork,
  ) {
    this.mostForOneTenant = slotsForOneTenant(concurrency);
  }

  /** The jobs that have started, including those that have lent their slots. */
  get running(): HeldJob[] {
    return [...this.started];
  }

  /** How much more the node should claim. */
  get freeLoad(): number {
    return this.concurrency * SLOT - this.load;
  }

  /** Whether enough jobs are prefetched to keep the slots busy for a while. */
  get isStocked(): boolean {
    return this.held - this.started.length >= this.concurrency / 2;
  }

  get isEmpty(): boolean {
    return this.load === 0;
  }

  /** Starts as many of the jobs as there is room for. The rest wait. */
  add(jobs: readonly HeldJob[]): void {
    const now = performance.now();
    this.held += jobs.length;
    for (const job of jobs) {
      const { share } = job.lane;
      job.since = now;
      job.mayUseLastSlot = this.keptSlots.mayUseLast(job.lane);
      this.setLoad(job, loadOf(job.lane, this.concurrency));
      let waiting = this.waiting.get(share);
      if (waiting === undefined) this.waiting.set(share, (waiting = []));
      if (waiting.length === 0) this.withWaiting.add(share);
      insertByPriority(waiting, job);
    }
    this.fill();
  }

  /** Frees a running job's slot. A job that has already left is ignored. */
  end(job: HeldJob, outcome: Outcome): void {
    if (job.place === undefined) return;
    const last = this.started.pop()!;
    if (last !== job) this.started[(last.place = job.place)] = last;
    job.place = undefined;

    const now = performance.now();
    if (this.lenders.has(job)) this.endLoan(job);
    else this.occupy(job, -1);
    job.lane.observe(now - job.since);
    this.work.ran(job, outcome, now - job.since);
    this.leave(job, outcome);
    if (now < this.sliceEndsAt) this.fill();
  }

  /** Lets other jobs use a running job's slot while it waits for one of them. */
  lend(job: HeldJob): void {
    if (job.place === undefined) return;
    if (!this.lenders.has(job)) this.occupy(job, -1);
    this.lenders.get(job)?.();
    this.lenders.set(job, undefined);
    this.setLoad(job, LENDER_LOAD);
    this.fill();
  }

  /** Resolves when a job that has lent its slot has one again. */
  reclaim(job: HeldJob): Promise<void> {
    if (!this.lenders.has(job)) return Promise.resolve();
    return new Promise((resolve) => {
      this.lenders.set(job, resolve);
      this.returning.push(job);
      this.setLoad(job, SLOT);
      this.fill();
    });
  }

  /** Takes out the waiting jobs that are chosen, and ends them without running them. */
  dropWaiting(isChosen: (job: HeldJob) => boolean, outcome: Outcome): void {
    for (const share of this.withWaiting) {
      const waiting = this.waiting.get(share)!;
      const chosen = new Set(waiting.filter(isChosen));
      if (chosen.size === 0) continue;
      this.waiting.set(
        share,
        waiting.filter((job) => !chosen.has(job)),
      );
      if (chosen.size === waiting.length) this.withWaiting.remove(share);
      for (const job of chosen) this.leave(job, outcome);
    }
  }

  /** Counts a job that was expected to be quick, and is not, as the whole slot that it takes. */
  reweigh(job: HeldJob, now: number): void {
    if (job.load === SLOT || now - job.since < SLOW_MS || this.lenders.has(job)) return;
    job.lane.observe(now - job.since);
    this.setLoad(job, SLOT);
  }

  private fill(): void {
    while (this.busy < this.concurrency) {
      const lender = this.returning.shift();
      if (lender !== undefined) {
        if (this.lenders.get(lender) !== undefined) this.occupy(this.endLoan(lender), 1);
        continue;
      }
      const share = this.nextShare();
      if (share === undefined) return;
      const waiting = this.waiting.get(share)!;
      const job = waiting.shift()!;
      if (waiting.length === 0) this.withWaiting.remove(share);
      else this.withWaiting.moveOn();

      const now = performance.now();
      if (now - job.since > STALE_AFTER_MS) {
        this.leave(job, RELEASED);
        continue;
      }
      job.since = now;
      if (this.sliceEndsAt === Infinity) this.beginSlice(job.since);
      this.occupy(job, 1);
      job.place = this.started.push(job) - 1;
      this.work.run(job);
    }
  }

  /** The store with the fewest slots can nearly always start its next job, so the others are asked only if not. */
  private nextShare(): TenantShare | undefined {
    const first = this.withWaiting.turnTo(rankOf);
    if (first === undefined || this.mayStart(first)) return first;
    return this.withWaiting.turnTo((share) => (this.mayStart(share) ? rankOf(share) : Infinity));
  }

  private mayStart(share: TenantShare): boolean {
    const next = this.waiting.get(share)![0]!;
    if (share.running >= this.mostForOneTenant && !next.mayUseLastSlot) return false;
    return next.load === SLOT || !this.keptSlots.holdsBack(next, this.busy);
  }

  private occupy(job: HeldJob, slots: 1 | -1): void {
    this.busy += slots;
    job.lane.running += slots;
    job.lane.share.running += slots;
  }

  private endLoan(job: HeldJob): HeldJob {
    this.lenders.get(job)?.();
    this.lenders.delete(job);
    return job;
  }

  private beginSlice(now: number): void {
    this.sliceEndsAt = now + SLICE_MS;
    setImmediate(() => {
      this.sliceEndsAt = Infinity;
      this.fill();
    });
  }

  private leave(job: HeldJob, outcome: Outcome): void {
    this.held -= 1;
    this.setLoad(job, 0);
    this.work.ended(job, outcome);
  }

  private setLoad(job: HeldJob, load: number): void {
    if (load === SLOT && job.load !== SLOT) this.keptSlots.add(job);
    else if (load !== SLOT && job.load === SLOT) this.keptSlots.remove(job);
    job.lane.share.load += load - job.load;
    this.load += load - job.load;
    job.load = load;
  }
}
