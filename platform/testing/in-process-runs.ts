import type { Core } from '../host/core.js';
import { createSurroundings } from '../host/tenant-services.js';
import { type LoadedType, runsInProcess } from '../plugins/registry.js';
import { InProcessJob } from '../schedules/in-process-job.js';
import { inProcessSchedules, inProcessVersions, recordRuns } from '../schedules/in-process.js';
import { scheduleInfo } from '../schedules/schedule-info.js';
import type { ScheduleRow } from '../schedules/schedules.js';

const keyOf = ({ tenant, type }: ScheduleRow) => `${tenant} ${type}`;

/** A web node times its in-process jobs by its own clock. This runs them by the test's. */
export class InProcessRuns {
  /** When the next one is due, as of the last `runDue`. */
  nextAt = Infinity;
  private readonly types: readonly LoadedType[];
  /** By store and type. */
  private readonly seen = new Map<string, { triggers: number; dueAt: number }>();
  /** The times that jobs have asked to run again at, under the same keys. */
  private readonly askedFor = new Map<string, number>();

  constructor(private readonly core: Core) {
    this.types = core.registry.loaded.filter(runsInProcess);
  }

  /** Runs those that are due at this very time, or have been triggered. True if there were any. */
  async runDue(now: number): Promise<boolean> {
    if (this.types.length === 0) return false;
    const { database } = this.core;
    const numbers = this.types.map((type) => type.no);
    const { versions } = (await database.call(inProcessVersions, { types: numbers, stamp: null }))!;
    const due: ScheduleRow[] = [];
    this.nextAt = Infinity;

    for (const { row } of await inProcessSchedules(database, versions)) {
      const key = keyOf(row);
      const { triggers = 0, dueAt: wasDueAt } = this.seen.get(key) ?? {};
      if (wasDueAt === now || row.triggers > triggers) due.push(row);
      const { nextRunAt } = scheduleInfo({ row, now, served: true, lastJob: null, nodeRuns: [] });
      const askedFor = this.askedFor.get(key) ?? 0;
      const dueAt = nextRunAt && askedFor > now ? askedFor : (nextRunAt?.getTime() ?? Infinity);
      this.seen.set(key, { triggers: row.triggers, dueAt });
      this.nextAt = Math.min(this.nextAt, dueAt);
    }
    await Promise.all(due.map((row) => this.run(row, now)));
    return due.length > 0;
  }

  private async run(row: ScheduleRow, now: number): Promise<void> {
    const { database, settings } = this.core;
    const job = new InProcessJob(
      this.types.find((type) => type.no === row.type)!,
      row,
      {
        settings: { ...settings, concurrency: 1 },
        surroundings: createSurroundings(this.core),
        changed() {},
      },
    );
    await job.run(now);
    if (job.askedForMs !== undefined) this.askedFor.set(keyOf(row), now + Math.ceil(job.askedForMs));
    const [node] = await database.query<{ id: number }>('SELECT min(id) AS id FROM storejobs.nodes');
    await database.call(recordRuns, { node: node!.id, runs: [{ ...job.last!, finishedAt: now }] });
  }
}
