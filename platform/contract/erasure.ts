/** What stands where an erased value was. */
export const ERASED = '[erased]';

/** Which values to erase. */
export interface EraseOptions {
  /** Such as a customer's mail address, phone number and name. Each is matched as a search matches, but `*` is only a star. */
  values: readonly string[];
}

/** How much an erasure has changed, or would change. */
export interface ErasureCounts {
  /** The jobs that had a value anywhere, in any state, without those that are `left`. */
  jobs: number;
  /** The jobs that were cancelled. Those that only waited for one of them are cancelled too, and are not counted. */
  cancelled: number;
  /** The files of those jobs, which are deleted. */
  files: number;
  events: number;
  batches: number;
  /** The named schedules that were removed. */
  schedules: number;
  eventLogLines: number;
  auditEntries: number;
  /** The jobs and schedules that a merchant's request has left whole. They keep the values until those are erased again. */
  left: number;
  /**
   * The keys that were left because they may be someone else's. Each has a value as a part of a longer word, as
   * `cart-ann@example.com` and `mary-ann@example.com` have, and something that has it is not known to be the customer's.
   */
  unsure: number;
}

/** What an erasure would change and leave. */
export interface ErasurePreview extends ErasureCounts {
  /** The first 20 of the `unsure` keys, with secrets masked. To erase one with all that has it, add it to the values. */
  unsureKeys: string[];
}

/** An erasure, with its counts so far. It never has the values. */
export interface Erasure extends ErasureCounts {
  id: string;
  state: 'running' | 'done';
  /** Roughly how far it is, from 0 to 100. */
  percent: number;
  /** The cancelled jobs that it is waiting for, because they are still running or undoing their steps. */
  stopping: number;
  startedAt: Date;
  finishedAt: Date | undefined;
}

/** Erases values from everything that a store has here. */
export interface ErasureService {
  /** Counts what an erasure would change now, and changes nothing. */
  preview(options: EraseOptions): Promise<ErasurePreview>;
  /** Stores the request and returns at once. From then on it is finished even if this process dies. */
  start(options: EraseOptions): Promise<Erasure>;
  get(id: string): Promise<Erasure | undefined>;
  /** The latest 50, newest first. */
  list(): Promise<Erasure[]>;
}
