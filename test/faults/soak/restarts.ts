import { createReadStream } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const HELD = `
  SELECT nodes.name, array_agg(running.id::text) AS ids
  FROM storejobs.running JOIN storejobs.nodes ON nodes.id = running.node
  WHERE nodes.name = ANY ($1) GROUP BY 1`;

async function* startsIn(folder) {
  for (const file of await readdir(folder)) {
    for await (const line of createInterface(createReadStream(join(folder, file)))) yield line.split(' ');
  }
}

/** Measures the time from a kill until each job that the process held is running in a handler again. */
export class Restarts {
  /** `{ name, at, ids, isKill, isOver }` for each kill and each freeze. */
  #holds = [];

  /** Call this when the process, which was signalled `at` some moment, has gone. */
  killed(name, at) {
    this.#holds.push({ name, at, goneAt: Date.now(), ids: new Set(), isKill: true, isOver: false });
  }

  /** Returns the function to call when the process wakes. */
  frozen(name) {
    const hold = { name, at: Date.now(), ids: new Set(), isKill: false, isOver: false };
    this.#holds.push(hold);
    return () => void (hold.isOver = true);
  }

  /** Notes what the killed and frozen processes hold. Call it several times in each heartbeat timeout. */
  async look(servers) {
    const open = this.#holds.filter(({ isOver }) => !isOver);
    if (open.length === 0) return;
    const rows = await servers.sql(HELD, [open.map(({ name }) => name)]);
    for (const hold of open) {
      const ids = rows.find(({ name }) => name === hold.name)?.ids ?? [];
      for (const id of ids) hold.ids.add(id);
      hold.isOver ||= hold.isKill && ids.length === 0 && Date.now() - hold.at > 1000;
    }
  }

  /**
   * Reads the processes' files of starts. Gives how many starts there were, and `{ id, killedAt, startedAt,
   * wasHitAgain }` for each job of a killed process. A job is hit again if another process takes it, and is
   * itself killed or frozen before the job starts.
   */
  async read(folder) {
    const startsOf = new Map(this.#holds.flatMap(({ ids }) => [...ids].map((id) => [id, []])));
    let starts = 0;
    for await (const [id, at] of startsIn(folder)) {
      starts += 1;
      startsOf.get(id)?.push(Number(at));
    }

    const restarts = [];
    for (const { at: killedAt, goneAt, ids } of this.#holds.filter(({ isKill }) => isKill)) {
      for (const id of ids) {
        const startedAt = Math.min(...startsOf.get(id).filter((at) => at > goneAt));
        // Its outcome was on its way, or a newer job had taken its key.
        if (startedAt === Infinity) continue;
        const wasHitAgain = this.#holds.some(({ at, ids }) => at > killedAt && at < startedAt && ids.has(id));
        restarts.push({ id, killedAt, startedAt, wasHitAgain });
      }
    }
    return { starts, restarts };
  }
}
