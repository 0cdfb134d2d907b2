import { NextRunCache } from '../calendar/next-run-cache.js';
import type { Core } from '../host/core.js';
import { createSurroundings } from '../host/tenant-services.js';
import { type LoadedType, runsInProcess } from '../plugins/registry.js';
import { InProcessJob } from '../schedules/in-process-job.js';
import { inProcessPlan, type RecentRun } from '../schedules/in-process-plan.js';
import { inProcessSchedules, inProcessVersions, recordRuns } from '../schedules/in-process.js';
import type { ScheduleRow } from '../schedules/schedules.js';

const keyOf = ({ tenant, type }: ScheduleRow) => `${tenant} ${type}`;

/** A schedule's next run, and one that a change of zone has brought. One that cannot be evaluated has neither. */
function plan(row: ScheduleRow, now: number): { next: number; recent?: RecentRun | undefined } {
  try {
    const { runAfter, recent } = inProcessPlan(row, now, new NextRunCache());
    return { next: runAfter(now), recent };
  } catch {
    return { next: Infinity };
  }
}

/** A web node times its in-process jobs by its own clock. This runs them by the test's. */
export class InProcessRuns {
  /** When the next one is due, as of the last `runDue`. */
  nextAt = Infinity;
  private readonly types: readonly LoadedType[];
  /** By store and type. The clock stands still, so only its wall time tells one recent run from another. */
  private readonly seen = new Map<
    string,
    { triggers: number; dueAt: number; wallTime: number | undefined }
  >();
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
    const due: [row: ScheduleRow, scheduledAt: number][] = [];
    this.nextAt = Infinity;

    for (const { row } of await inProcessSchedules(database, versions)) {
      const key = keyOf(row);
      const { triggers = 0, dueAt: wasDueAt, wallTime } = this.seen.get(key) ?? {};
      const { next, recent } = plan(row, now);
      const askedFor = this.askedFor.get(key) ?? 0;
      const isCarriedOver = recent?.cameAt === now && recent.wallTime !== wallTime && askedFor <= now;
      if (isCarriedOver) due.push([row, recent.scheduledAt]);
      else if (wasDueAt === now || row.triggers > triggers) due.push([row, now]);
      const dueAt = next !== Infinity && askedFor > now ? askedFor : next;
      this.seen.set(key, { triggers: row.triggers, dueAt, wallTime: recent?.wallTime });
      this.nextAt = Math.min(this.nextAt, dueAt);
    }
    await Promise.all(due.map(([row, scheduledAt]) => this.run(row, scheduledAt, now)));
    return due.length > 0;
  }

  private async run(row: ScheduleRow, scheduledAt: number, now: number): Promise<void> {
    const { database, settings } = this.core;
    const job = new InProcessJob(
      this.types.find((type) => type.no === row.type)!,
      row,
      {
        settings: { ...settings, concurrency: 1 },
        surroundings: createSurroundings(this.core),
        changed() {},
      },
      now,
    );
    job.dueAt = scheduledAt;
    await job.run(now);
    if (job.askedForMs !== undefined) this.askedFor.set(keyOf(row), now + Math.ceil(job.askedForMs));
    const [node] = await database.query<{ id: number }>('SELECT min(id) AS id FROM storejobs.nodes');
    await database.call(recordRuns, { node: node!.id, runs: [{ ...job.last!, finishedAt: now }] });
  }
}
