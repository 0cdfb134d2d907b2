import type { Death } from './guest-process.js';
import { NO_JOB } from './protocol.js';
import type { Task } from './task.js';

/** How long a job or a store is kept apart after it has, or may have, harmed a process. */
const REMEMBER_MS = 10 * 60_000;

/** Keys that are forgotten some time after they were last added. */
class Recent<Key> {
  private readonly addedAt = new Map<Key, number>();

  add(key: Key): void {
    this.addedAt.delete(key);
    this.addedAt.set(key, performance.now());
  }

  has(key: Key): boolean {
    if (this.addedAt.size === 0) return false;
    for (const [oldest, at] of this.addedAt) {
      if (performance.now() - at < REMEMBER_MS) break;
      this.addedAt.delete(oldest);
    }
    return this.addedAt.has(key);
  }
}

/** Decides which job is to blame when a process ends, and remembers who must be kept apart from others. */
export class Suspicions {
  private readonly jobs = new Recent<Task['key']>();
  private readonly stores = new Recent<string>();

  /** Whether a job must run in a process of its own, where the blame for another death would be clear. */
  isSuspect(task: Task): boolean {
    return this.jobs.has(task.key);
  }

  /** Whether a store's jobs must not share a process with another store's. */
  hasTroubled(tenantId: string): boolean {
    return this.stores.has(tenantId);
  }

  noteTrouble(task: Task): void {
    this.stores.add(task.tenantId);
  }

  /**
   * The job whose code ended the process, or else the only one that was running, unless the code of an earlier job
   * did it. If there is no such job, all that were running become suspects.
   */
  culpritOf({ ticket = NO_JOB }: Death, running: ReadonlyMap<number, Task>): Task | undefined {
    const culprit = ticket === NO_JOB && running.size === 1 ? [...running.values()][0] : running.get(ticket);
    if (culprit) this.noteTrouble(culprit);
    for (const task of culprit ? [culprit] : running.values()) this.jobs.add(task.key);
    return culprit;
  }
}
