interface Waiting<Item, Result> {
  item: Item;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/** How much one write may carry, in the unit that `sizeOf` gives. */
export interface BatchLimit<Item> {
  max: number;
  sizeOf: (item: Item) => number;
}

/** How many items from the front fit in one write. Always at least one. */
export function countThatFit<Item>(
  items: readonly Item[],
  { max, sizeOf }: BatchLimit<Item>,
  from = 0,
): number {
  let end = from;
  for (let size = 0; end < items.length && size < max; end += 1) size += sizeOf(items[end]!);
  return end - from;
}

/**
 * Lets calls share writes without a timer: whatever is added while one write is in flight goes in the
 * next, in the order added.
 */
export class Batcher<Item, Result> {
  private waiting: Waiting<Item, Result>[] = [];
  private isWriting = false;
  private latest: Promise<unknown> | undefined;
  private readonly limit: BatchLimit<Waiting<Item, Result>>;

  /** `write` gives one result for each item, in order. */
  constructor(
    private readonly write: (items: Item[]) => Promise<Result[]>,
    { max, sizeOf }: BatchLimit<Item>,
  ) {
    this.limit = { max, sizeOf: ({ item }) => sizeOf(item) };
  }

  add(item: Item): Promise<Result> {
    const result = new Promise<Result>((resolve, reject) => this.waiting.push({ item, resolve, reject }));
    this.latest = result;
    if (!this.isWriting) void this.writeAll();
    return result;
  }

  /** Resolves when every item added so far has its answer. */
  async flush(): Promise<void> {
    await this.latest?.catch(() => {});
  }

  private async writeAll(): Promise<void> {
    this.isWriting = true;
    do {
      // Wait one turn of the event loop, so that callers whom the last write answered can join the next.
      await new Promise(setImmediate);
      const batch = this.waiting.splice(0, countThatFit(this.waiting, this.limit));
      try {
        const results = await this.write(batch.map(({ item }) => item));
        batch.forEach(({ resolve }, index) => resolve(results[index]!));
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    } while (this.waiting.length > 0);
    this.isWriting = false;
  }
}
