import type { LoadedType } from '../plugins/registry.js';
import type { Hint } from '../storage/hints.js';
import { inProcessSchedules, recordInProcessRuns } from '../storage/in-process.js';
import type { Session } from '../storage/session.js';
import { Loop } from '../support/loop.js';
import { endsWithin } from '../support/time.js';
import { abortReasons } from '../worker/interruption.js';
import type { JobSurroundings } from '../worker/job-data.js';
import type { Membership } from '../worker/membership.js';
import { InProcessJob, type InProcessSettings } from './in-process-job.js';

/** Each tick looks at every schedule, so due times that are this close share one. */
const SHORTEST_TICK_MS = 20;
/** The wall clock can be set while a timer runs, so it is read again at least this often. */
const LONGEST_TICK_MS = 1000;
const REPORT_AFTER_MS = 100;

/** What the runner works with. */
export interface InProcessParts {
  engine: Session;
  membership: Membership;
  types: readonly LoadedType[];
  surroundings: JobSurroundings;
}

/** Runs this node's in-process jobs from timers of its own, so they go on while the database is away. */
export class InProcessRunner {
  private jobs = new Map<string, InProcessJob>();
  private stamp: string | undefined;
  private readMs = 0;
  /** Due, in the order that they became so, and waiting for room. */
  private readonly waiting = new Set<InProcessJob>();
  private readonly runs = new Map<InProcessJob, Promise<void>>();
  private readonly unreported = new Set<InProcessJob>();
  private readonly reader: Loop;
  private readonly ticker: Loop;
  private readonly reporter: Loop;

  constructor(
    private readonly parts: InProcessParts,
    private readonly settings: InProcessSettings,
  ) {
    const { logger } = settings;
    this.reader = new Loop('Reading in-process schedules', logger, () => this.read());
    this.ticker = new Loop('Running in-process jobs', logger, () => Promise.resolve(this.tick()));
    this.reporter = new Loop('Recording in-process runs', logger, () => this.report());
  }

  start(): void {
    this.reader.start();
    this.ticker.start(Infinity);
    this.reporter.start(Infinity);
  }

  hear(hint: Hint): void {
    if (hint[0] === 'schedules') this.reader.wake(10 * this.readMs);
  }

  /** Nothing depends on an in-process run finishing, so signals abort at once. */
  async stop(timeoutMs: number): Promise<void> {
    const loops = [this.reader, this.ticker, this.reporter].map((loop) => loop.stop());
    this.waiting.clear();
    for (const job of this.runs.keys()) job.current?.abort(abortReasons.stopping());
    await endsWithin(Promise.all([...loops, ...this.runs.values()]), timeoutMs);
  }

  private async read(): Promise<number> {
    const { engine, types } = this.parts;
    const began = performance.now();
    const numbers = types.map((type) => type.no);
    const changed = await inProcessSchedules(engine, numbers, this.stamp);
    if (changed) {
      const before = this.jobs;
      this.jobs = new Map();
      for (const row of changed.rows) {
        const key = `${row.tenant} ${row.type}`;
        const job =
          before.get(key) ?? new InProcessJob(row, types[numbers.indexOf(row.type)]!, this.settings);
        job.update(row);
        before.delete(key);
        this.jobs.set(key, job);
      }
      for (const job of before.values()) {
        job.retire();
        this.waiting.delete(job);
      }
      this.stamp = changed.stamp;
      this.ticker.wake();
    }
    this.readMs = performance.now() - began;
    return Math.max(2 * this.settings.pollIntervalMs, 10 * this.readMs);
  }

  private tick(): number {
    const now = Date.now();
    let nextAt = now + LONGEST_TICK_MS;
    for (const job of this.jobs.values()) {
      if (job.isDue(now) && job.current) {
        job.skip(now);
        this.changed(job);
      } else if (job.isDue(now)) this.waiting.add(job);
    }
    this.startWaiting();
    for (const { dueAt } of this.jobs.values()) nextAt = Math.min(nextAt, dueAt);
    return Math.max(nextAt - Date.now(), SHORTEST_TICK_MS);
  }

  private startWaiting(): void {
    for (const job of this.waiting) {
      if (this.runs.size >= this.settings.concurrency) return;
      this.waiting.delete(job);
      const now = Date.now();
      if (job.isDue(now)) this.runs.set(job, this.run(job, now));
    }
  }

  private async run(job: InProcessJob, now: number): Promise<void> {
    this.changed(job);
    await job.run(now, this.parts.surroundings);
    this.runs.delete(job);
    this.changed(job);
    // Requests get a turn between runs, however many stores are due.
    if (this.waiting.size > 0) setImmediate(() => this.startWaiting());
  }

  private changed(job: InProcessJob): void {
    this.unreported.add(job);
    this.reporter.wake(REPORT_AFTER_MS);
  }

  private async report(): Promise<number> {
    const { engine, membership } = this.parts;
    if (membership.id === undefined) return LONGEST_TICK_MS;
    const jobs = [...this.unreported];
    this.unreported.clear();
    try {
      await recordInProcessRuns(
        engine,
        membership.id,
        jobs.flatMap((job) => job.last ?? []),
      );
    } catch (error) {
      for (const job of jobs) this.unreported.add(job);
      throw error;
    }
    return Infinity;
  }
}
