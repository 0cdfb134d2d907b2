import type { Guest } from './guest.js';
import type { Suspicions } from './suspicions.js';
import type { Task } from './task.js';

/** Jobs of a type that takes less than this on average are hardly ever under way when another begins to block. */
export const QUICK_MS = 10;

/** A job that has run for this long may well be under way then. */
export const SLOW_MS = 30;

/** The most guests that jobs share at one time. The others are for jobs that are kept apart, or are blocked. */
export const mostShared = (maxProcesses: number) => Math.max(Math.floor(maxProcesses / 2), 2);

const hasStore = (guest: Guest, tenantId: string) =>
  [...guest.tasks.values()].some((task) => task.tenantId === tenantId);

/**
 * Chooses guests for one round of waiting tasks.
 *
 * Quick jobs go to one guest that has no slow job, where they share writes. Slow ones are spread, store by store,
 * so that a loop holds up as few other stores' jobs as can be.
 *
 * Two kinds get a guest to themselves: a suspect, and the jobs of a store
 * that is blocking a guest or lately has. These never take the last open guest, nor more than half of all for one store.
 */
export class Placement {
  /** Set if a task that is kept apart found no empty guest. */
  wantsAnother = false;
  private readonly open: Guest[];
  /** Those that have a job which has turned out to be slow, whatever its type's average. */
  private readonly slowGuests = new Set<Guest>();
  private readonly slowStores = new Set<string>();
  private readonly blockingStores: Set<string | undefined>;

  constructor(
    private readonly guests: readonly Guest[],
    private readonly maxProcesses: number,
    private readonly suspicions: Suspicions,
  ) {
    this.open = guests.filter((guest) => guest.isOpen && guest.reservedFor === undefined);
    this.blockingStores = new Set(guests.map((guest) => guest.blocker?.tenantId));
    for (const guest of this.open) {
      for (const task of guest.tasks.values()) {
        if (task.usedMs < SLOW_MS) continue;
        this.slowGuests.add(guest);
        this.slowStores.add(task.tenantId);
      }
    }
  }

  /** `undefined` if the task must wait. */
  guestFor(task: Task): Guest | undefined {
    const { tenantId } = task;
    if (this.suspicions.isSuspect(task)) return this.reserve(`job ${task.key}`, tenantId);
    if (!this.blockingStores.has(tenantId) && !this.suspicions.hasTroubled(tenantId)) return this.share(task);
    const name = `store ${tenantId}`;
    return (
      this.guests.find((guest) => guest.reservedFor === name && guest.isOpen) ?? this.reserve(name, tenantId)
    );
  }

  private share(task: Task): Guest | undefined {
    if (task.type.averageMs < QUICK_MS && !this.slowStores.has(task.tenantId)) {
      const guest = this.open.find((each) => !this.slowGuests.has(each));
      if (guest) return guest;
    }
    // A guest that gets no more tasks becomes empty in time, for a task that waits for one.
    const count = Math.min(
      mostShared(this.maxProcesses),
      Math.max(this.open.length - Number(this.wantsAnother), 1),
    );
    const shared = this.open.slice(0, count);
    return (
      shared.find((guest) => hasStore(guest, task.tenantId)) ??
      shared.sort((a, b) => a.tasks.size - b.tasks.size)[0]
    );
  }

  private reserve(name: string, tenantId: string): Guest | undefined {
    const held = this.guests.filter((guest) =>
      guest.reservedFor === undefined ? guest.blocker?.tenantId === tenantId : hasStore(guest, tenantId),
    );
    if (held.length >= Math.floor(this.maxProcesses / 2)) return undefined;
    const index = this.open.length > 1 ? this.open.findLastIndex((guest) => guest.tasks.size === 0) : -1;
    if (index === -1) {
      this.wantsAnother = true;
      return undefined;
    }
    const [guest] = this.open.splice(index, 1);
    guest!.reservedFor = name;
    return guest;
  }
}
