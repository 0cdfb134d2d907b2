import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Logger } from '../contract/logger.js';
import type { Database } from '../database/database.js';
import type { Outcome } from '../execution/outcome.js';
import type { QueuedRun } from '../execution/queued-run.js';
import { type LoadedType, runsInProcess } from '../plugins/registry.js';
import { countConcerns, refreshConcerns } from './health-watch.js';
import { queueDepths } from './queue-depths.js';
import { BUCKETS, RunTimes } from './run-times.js';
import { CONCERN_KINDS } from './store-health.js';

const UNFINISHED = ['scheduled', 'awaiting', 'enqueued', 'processing'] as const;
/** Counting the queue reads every waiting job, so the counts are reused for this many times as long as that took. */
const REUSE_FACTOR = 50;

/** The content type of {@link Metrics.read}. */
export const METRICS_CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/** Prometheus metrics. Their labels are job types and states, never stores or jobs, so their number is bounded. */
export class Metrics {
  private readonly registry = new Registry();
  private readonly common = { registers: [this.registry], labelNames: ['job_type'] };
  private readonly runTimes = new RunTimes();
  private readonly failures = new Counter({
    ...this.common,
    name: 'storejobs_failures_total',
    help: 'Attempts on this node that failed, by whether the job will be tried again.',
    labelNames: ['job_type', 'final'],
  });
  private readonly lateness = new Histogram({
    ...this.common,
    name: 'storejobs_schedule_lateness_seconds',
    help: 'How long after its occurrence a recurring job started on this node.',
    buckets: BUCKETS,
  });
  private readonly depth = new Gauge({
    ...this.common,
    name: 'storejobs_jobs',
    help: 'Unfinished jobs in the database.',
    labelNames: ['job_type', 'state'],
  });
  private readonly oldestWait = new Gauge({
    ...this.common,
    name: 'storejobs_oldest_wait_seconds',
    help: 'How long the oldest enqueued job has been due.',
  });
  private readonly overdue = new Gauge({
    ...this.common,
    name: 'storejobs_schedule_overdue_seconds',
    help: 'How long the most overdue schedule has been without its job.',
  });
  private readonly concerns = new Gauge({
    ...this.common,
    name: 'storejobs_concerns',
    help: 'Stores whose overview names this concern about the job type.',
    labelNames: ['job_type', 'kind'],
  });
  private readonly databaseUp = new Gauge({
    registers: [this.registry],
    name: 'storejobs_database_up',
    help: 'Whether this node could read the gauges from the database.',
  });
  private reading: Promise<void> | undefined;
  private freshUntil = 0;

  constructor(
    private readonly database: Database,
    types: readonly LoadedType[],
    private readonly logger: Logger,
  ) {
    // Prometheus sees no increase in a series that first appears at 1.
    for (const { name, recurring } of types.filter((type) => !runsInProcess(type))) {
      for (const final of ['true', 'false']) this.failures.inc({ job_type: name, final }, 0);
      if (recurring) this.lateness.zero({ job_type: name });
      this.runTimes.zero(name);
    }
  }

  /** Notes an attempt that has ended on this node. */
  ran(job: QueuedRun, { kind, detail }: Outcome, elapsedMs: number): void {
    const labels = { job_type: job.served.loaded.name };
    this.runTimes.observe(labels.job_type, elapsedMs / 1000);
    // A job that is being undone has been counted already, and its last run has no error.
    if (kind === 'retry' || ((kind === 'failed' || kind === 'parked:retry') && detail !== ''))
      this.failures.inc({ ...labels, final: `${kind === 'failed' && !job.meta?.undoing}` });
    if (job.meta?.schedule !== undefined && job.attempt === 1 && job.meta.steps === undefined) {
      this.lateness.observe(labels, Math.max(Date.now() - elapsedMs - job.runAt, 0) / 1000);
    }
  }

  /** The text that Prometheus scrapes. */
  async read(): Promise<string> {
    if (performance.now() >= this.freshUntil) {
      await (this.reading ??= this.readGauges().finally(() => (this.reading = undefined)));
    }
    return `${await this.registry.metrics()}\n${this.runTimes.text()}`;
  }

  private async readDatabase() {
    const depths = await queueDepths(this.database);
    await refreshConcerns(this.database, this.logger);
    return { depths, concerns: await countConcerns(this.database) };
  }

  private async readGauges(): Promise<void> {
    const began = performance.now();
    const read = await this.readDatabase().catch((err: unknown) => {
      this.logger.warn({ err }, 'The metrics could not be read from the database');
    });
    this.databaseUp.set(read ? 1 : 0);
    for (const gauge of [this.depth, this.oldestWait, this.overdue, this.concerns]) gauge.reset();
    if (!read) return;
    this.freshUntil = began + (performance.now() - began) * REUSE_FACTOR;
    for (const { name, jobs, oldestWaitSeconds, overdueSeconds } of read.depths) {
      for (const state of UNFINISHED) this.depth.set({ job_type: name, state }, jobs?.[state] ?? 0);
      for (const kind of CONCERN_KINDS) this.concerns.set({ job_type: name, kind }, 0);
      this.oldestWait.set({ job_type: name }, oldestWaitSeconds);
      this.overdue.set({ job_type: name }, overdueSeconds);
    }
    for (const { name, kind, stores } of read.concerns) this.concerns.set({ job_type: name, kind }, stores);
  }
}
