import { keptSlots, type SlowRoom, SLOW_MS, slotsForOneTenant } from './fair-share.js';
import type { HeldJob } from './held-job.js';
import type { Lane } from './lane.js';

/**
 * Jobs that take this long on average are known to be slow. The bar is higher than {@link SLOW_MS}, or a backlog
 * of emails would wait beside idle slots for as long as another store's imports take.
 */
const LONG_MS = 500;

/**
 * Counts a node's slow jobs, to keep the last tenth of its slots from them. The others are its open slots. A kept slot
 * is for quick jobs, and for one job of a lane that holds no slow one and is not known to be slow.
 */
export class KeptSlots implements SlowRoom<Lane> {
  private readonly keptInAll: number;
  private readonly openInAll: number;
  private readonly mostForOneTenant: number;
  private inOpenSlots = 0;
  /** The slow jobs that are in kept slots, oldest first. */
  private readonly guests = new Set<HeldJob>();
  private gaveLastToGuest = false;

  constructor(concurrency: number) {
    this.keptInAll = keptSlots(concurrency);
    this.openInAll = concurrency - this.keptInAll;
    this.mostForOneTenant = slotsForOneTenant(concurrency);
  }

  get open(): number {
    return this.openInAll - this.inOpenSlots;
  }

  get kept(): number {
    return this.keptInAll - this.guests.size;
  }

  mayUseKept(lane: Lane, keptLeft: number): boolean {
    if (lane.holdsSlowJob || (lane.averageMs ?? 0) >= LONG_MS) return false;
    if (lane.runMs < SLOW_MS) return true;
    // A type may be slow in other stores and quick in this one. It gets its chance, but not the last of several slots.
    const isLikelyLong = lane.runMs >= LONG_MS;
    return keptLeft > (isLikelyLong && this.keptInAll > 1 ? 1 : 0);
  }

  mayUseLast(lane: Lane): boolean {
    const { slowLanes } = lane.share;
    if (slowLanes.length < this.mostForOneTenant) return false;
    return lane.runMs < SLOW_MS || slowLanes.every(({ priority }) => priority < lane.priority);
  }

  /** Whether a job that was prefetched as quick, on the word of other lanes, must wait for an open slot. */
  holdsBack({ lane }: HeldJob, busySlots: number): boolean {
    return busySlots >= this.openInAll && lane.running > 0 && (lane.averageMs ?? SLOW_MS) >= SLOW_MS;
  }

  /** Counts a job as slow. */
  add(job: HeldJob): void {
    job.lane.share.slowLanes.push(job.lane);
    if (this.open > 0) this.inOpenSlots += 1;
    else this.guests.add(job);
  }

  /**
   * An open slot that comes free goes to a guest, which frees a kept one. That is so only every other time, or a
   * stream of guests would leave nothing for the lanes that can use only open slots.
   */
  remove(job: HeldJob): void {
    const { slowLanes } = job.lane.share;
    slowLanes.splice(slowLanes.indexOf(job.lane), 1);
    if (this.guests.delete(job)) return;
    const [guest] = this.guests;
    this.gaveLastToGuest = guest !== undefined && !this.gaveLastToGuest;
    if (this.gaveLastToGuest) this.guests.delete(guest!);
    else this.inOpenSlots -= 1;
  }
}
