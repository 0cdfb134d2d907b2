import { Batcher, type BatchLimit, countThatFit } from '../support/batcher.js';
import { Turns } from '../support/turns.js';
import { unlessLocked, untilUnlocked } from './until-unlocked.js';

/** What a {@link KeyedBatcher} needs to know. */
export interface KeyedWrites<Item, Result> {
  /** Gives one result for each item. It must fail quickly, with a lock timeout, if a key is locked. */
  write(items: Item[]): Promise<Result[]>;
  tenantOf(item: Item): string;
  /** The key, with its store in it. */
  keyOf(item: Item): string;
}

interface Line<Item, Result> {
  readonly items: Item[];
  readonly answers: ((result: Result | Promise<Result>) => void)[];
}

/**
 * A batcher for writes under keys that a caller's open transaction may hold. When a shared write meets a lock, each
 * of its keys gets a line of its own, which later calls for that key join, and which tries again after a pause.
 * A store's lines take turns on one connection, so however many of its calls wait, other stores' do not.
 */
export class KeyedBatcher<Item, Result> {
  private readonly shared: Batcher<Item, Result | Promise<Result>>;
  private readonly lines = new Map<string, Line<Item, Result>>();
  private readonly turns = new Turns(Infinity);

  constructor(
    private readonly writes: KeyedWrites<Item, Result>,
    private readonly limit: BatchLimit<Item>,
  ) {
    this.shared = new Batcher((items) => this.writeShared(items), limit);
  }

  /** Rejects with `job_locked` if the key stays locked for 30 s. */
  async add(item: Item): Promise<Result> {
    return this.shared.add(item);
  }

  private async writeShared(items: Item[]): Promise<(Result | Promise<Result>)[]> {
    const hasLine = items.map((item) => this.lines.has(this.writes.keyOf(item)));
    const free = items.filter((_, index) => !hasLine[index]);
    const results = free.length > 0 ? await unlessLocked(this.writes.write(free)) : [];
    let taken = 0;
    return items.map((item, index) => (results && !hasLine[index] ? results[taken++]! : this.joinLine(item)));
  }

  private joinLine(item: Item): Promise<Result> {
    const key = this.writes.keyOf(item);
    const isNew = !this.lines.has(key);
    if (isNew) this.lines.set(key, { items: [], answers: [] });
    const line = this.lines.get(key)!;
    line.items.push(item);
    const result = new Promise<Result>((resolve) => line.answers.push(resolve));
    if (isNew) void this.serve(key, this.writes.tenantOf(item), line);
    return result;
  }

  private async serve(key: string, tenantId: string, { items, answers }: Line<Item, Result>): Promise<void> {
    const writeFront = () => unlessLocked(this.writes.write(items.slice(0, countThatFit(items, this.limit))));
    try {
      while (items.length > 0) {
        const results = await untilUnlocked(() => this.turns.take(tenantId, writeFront));
        items.splice(0, results.length);
        answers.splice(0, results.length).forEach((answer, index) => answer(results[index]!));
      }
    } catch (error) {
      for (const answer of answers) answer(Promise.reject(error));
    }
    this.lines.delete(key);
  }
}
