import { NextRunCache } from '../calendar/next-run-cache.js';
import type { Session } from '../database/session.js';
import type { LoadedType } from '../plugins/registry.js';
import { Loop } from '../support/loop.js';
import { type InProcessHost, InProcessJob } from './in-process-job.js';
import { inProcessSchedules, inProcessVersions, type ScheduleVersion } from './in-process.js';
import type { ScheduleRow } from './schedules.js';

/** Schedules are read in pages of this size, so that the web node can serve requests in between. */
const PAGE_SIZE = 250;
/** Looking for edits grows with the number of stores, so the reader rests this many times as long as it took. */
const REST_FACTOR = 10;

interface Known {
  readonly job: InProcessJob;
  readonly version: string;
  readonly triggers: number;
}

const keyOf = (tenant: number, type: number) => `${tenant} ${type}`;

/** Keeps this node's in-process jobs in step with their stored schedules, reading only those that changed. */
export class InProcessReader extends Loop {
  /** This node's in-process jobs, as of the last complete reading. */
  jobs: readonly InProcessJob[] = [];
  private readonly known = new Map<string, Known>();
  private stamp: string | undefined;
  private startedAt = 0;
  /** When the last complete reading began. A schedule that it did not find is this node's from then on. */
  private readAt = 0;
  private restMs = 0;

  constructor(
    private readonly database: Session,
    private readonly types: readonly LoadedType[],
    private readonly host: InProcessHost,
    private readonly onChange: () => void,
  ) {
    super('Reading in-process schedules', host.settings.logger, () => this.read());
  }

  override start(): void {
    this.startedAt = performance.now();
    this.readAt = Date.now();
    super.start();
  }

  readSoon(): void {
    this.wake(this.restMs);
  }

  private async read(): Promise<number> {
    const began = performance.now();
    const readAt = Date.now();
    const numbers = this.types.map((type) => type.no);
    const changed = await this.database.call(inProcessVersions, { types: numbers, stamp: this.stamp });
    const { pollIntervalMs } = this.host.settings;
    // The rest is capped, so that one slow answer from the database does not delay edits for long.
    this.restMs = Math.min(REST_FACTOR * (performance.now() - began), 2 * pollIntervalMs);
    if (changed) {
      this.retireAllBut(changed.versions);
      await this.fetch(changed.versions.filter((version) => !this.has(version)));
      this.jobs = Array.from(this.known.values(), ({ job }) => job);
      this.stamp = changed.stamp;
      this.onChange();
    }
    this.readAt = readAt;
    return Math.max(pollIntervalMs, this.restMs);
  }

  private has([tenant, type, version]: ScheduleVersion): boolean {
    return this.known.get(keyOf(tenant, type))?.version === version;
  }

  private retireAllBut(versions: readonly ScheduleVersion[]): void {
    const kept = new Set(versions.map(([tenant, type]) => keyOf(tenant, type)));
    for (const [key, { job }] of this.known) {
      if (kept.has(key)) continue;
      job.retire();
      this.known.delete(key);
    }
  }

  private async fetch(wanted: readonly ScheduleVersion[]): Promise<void> {
    const nextRunCache = new NextRunCache();
    for (let from = 0; from < wanted.length; from += PAGE_SIZE) {
      const page = await inProcessSchedules(this.database, wanted.slice(from, from + PAGE_SIZE));
      for (const { version, row } of page) this.follow(row, version, nextRunCache);
    }
  }

  private follow(row: ScheduleRow, version: string, nextRunCache: NextRunCache): void {
    const { tenant, tenantId, triggers } = row;
    const key = keyOf(tenant, row.type);
    const before = this.known.get(key);
    const job =
      before?.job ?? new InProcessJob(this.typeOf(row), { tenant, tenantId }, this.host, this.readAt);
    if (before ? triggers !== before.triggers : this.isTriggeredSinceStart(row)) job.trigger();
    job.update(row, nextRunCache);
    this.known.set(key, { job, version, triggers });
  }

  private typeOf(row: ScheduleRow): LoadedType {
    return this.types.find((type) => type.no === row.type)!;
  }

  /** A schedule can be triggered before it is first read: just after the node starts, or its store is added. */
  private isTriggeredSinceStart({ triggeredMsAgo }: ScheduleRow): boolean {
    return triggeredMsAgo !== null && triggeredMsAgo <= performance.now() - this.startedAt;
  }
}
