import type { Arrival } from './arrival.js';
import { blocksOfLines } from './lines.js';
import type { Snapshot } from './snapshot.js';
import type { StoreTable } from './store-tables.js';

/** Copies a live store to its new database: all of it once, and then again and again what has changed. */
export class Copier {
  constructor(
    /** What the new database has, once a copy has ended. */
    public snapshot: Snapshot,
    private readonly arrival: Arrival,
    private readonly tables: readonly StoreTable[],
  ) {}

  async copyAll(): Promise<void> {
    for (const table of this.tables) await this.copy(table);
  }

  /** Brings the copy up to a later snapshot, and closes the earlier. Gives about how many rows had changed. */
  async catchUp(later: Snapshot): Promise<number> {
    const earlier = this.snapshot;
    this.snapshot = later;
    let changed = 0;
    try {
      await this.arrival.renumbering.learn(later.header);
      for (const table of this.tables) {
        const pages = table.key ? later.keysChangedSince(earlier, table) : [undefined];
        for await (const keys of pages) {
          await this.arrival.remove(table, keys);
          await this.copy(table, keys);
          changed += keys?.length ?? 0;
        }
      }
      return changed;
    } finally {
      earlier.transaction.close();
    }
  }

  private async copy(table: StoreTable, keys?: readonly string[]): Promise<void> {
    for await (const lines of blocksOfLines(this.snapshot.rows(table, keys)))
      await this.arrival.add(table, lines);
  }
}
